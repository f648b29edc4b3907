//! The `prof-filter` command.

fn main() -> std::process::ExitCode {
    profpipe::cli::main::<profpipe::cli::filter::Filter>()
}
