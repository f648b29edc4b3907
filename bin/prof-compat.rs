//! `prof-compat`.

use profpipe::io::os::Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> std::process::ExitCode {
    profpipe::compat::main()
}
