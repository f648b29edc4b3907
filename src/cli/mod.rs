//! The commands: their flags, progress on a terminal, and exit status.

mod args;
mod console;
pub mod decode;
pub mod detect;
pub mod diff;
pub mod encode;
pub mod filter;
pub mod json;
pub mod merge;
pub mod report;
pub mod summarize;

use std::process::ExitCode;

use console::Console;

use crate::error::{ErrorKind, Result};
use crate::io::{os, parallel};
use crate::monitor::Monitor;

/// A command's flags, and what it does with them.
pub trait Command: clap::Parser {
    /// The flags that every command has.
    fn common(&self) -> &args::Common;

    /// Whether an earlier stage feeds it.
    fn is_downstream(&self) -> bool {
        false
    }

    /// Does the work.
    fn run(&self, monitor: &dyn Monitor) -> Result<()>;
}

/// Parses the process's arguments and runs the command. Exit status: 0 done, 1 failed, 2 wrong usage.
pub fn main<C: Command>() -> ExitCode {
    os::set_up_process();
    let command = C::parse();
    // In a pipeline the first stage draws, since it alone knows how much there is to do.
    let console = Console::new(C::command().get_name(), !command.is_downstream());
    let result = match command.common().jobs {
        0 => command.run(&console),
        jobs => parallel::with_jobs(jobs.into(), || command.run(&console)),
    };
    console.hide_progress();
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.kind() == ErrorKind::ClosedPipe => ExitCode::FAILURE,
        Err(error) => {
            console.error(&error);
            ExitCode::from(if error.kind() == ErrorKind::Usage { 2 } else { 1 })
        }
    }
}
