//! The `prof-encode` command.

fn main() -> std::process::ExitCode {
    profpipe::cli::main::<profpipe::cli::encode::Encode>()
}
