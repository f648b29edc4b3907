//! The `prof-detect` command.

fn main() -> std::process::ExitCode {
    profpipe::cli::main::<profpipe::cli::detect::Detect>()
}
