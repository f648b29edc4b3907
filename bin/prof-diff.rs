//! The `prof-diff` command.

fn main() -> std::process::ExitCode {
    profpipe::cli::main::<profpipe::cli::diff::Diff>()
}
