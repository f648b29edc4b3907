//! `prof-compat`.

fn main() -> std::process::ExitCode {
    profpipe::compat::main()
}
