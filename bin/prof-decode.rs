//! The `prof-decode` command.

fn main() -> std::process::ExitCode {
    profpipe::cli::main::<profpipe::cli::decode::Decode>()
}
