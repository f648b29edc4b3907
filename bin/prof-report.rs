//! The `prof-report` command.

fn main() -> std::process::ExitCode {
    profpipe::cli::main::<profpipe::cli::report::Report>()
}
