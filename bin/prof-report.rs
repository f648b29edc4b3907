//! The `prof-report` command.

use profpipe::io::os::Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> std::process::ExitCode {
    profpipe::cli::main::<profpipe::cli::report::Report>()
}
