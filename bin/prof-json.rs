//! The `prof-json` command.

fn main() -> std::process::ExitCode {
    profpipe::cli::main::<profpipe::cli::json::Json>()
}
