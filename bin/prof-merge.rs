//! The `prof-merge` command.

fn main() -> std::process::ExitCode {
    profpipe::cli::main::<profpipe::cli::merge::Merge>()
}
