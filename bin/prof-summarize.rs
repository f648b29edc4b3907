//! The `prof-summarize` command.

fn main() -> std::process::ExitCode {
    profpipe::cli::main::<profpipe::cli::summarize::Summarize>()
}
