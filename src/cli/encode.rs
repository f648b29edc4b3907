//! `prof-encode`.

use super::Command;
use super::args::{Common, Destination, Inputs};
use crate::error::Result;
use crate::monitor::Monitor;

/// Write one profile as a file that compilers and LLVM's tools read
#[derive(clap::Parser)]
#[command(name = "prof-encode", version, after_help = EXAMPLES)]
pub struct Encode {
    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    destination: Destination,
}

const EXAMPLES: &str = "Examples:
  prof-encode app.afdo --format text | less
  prof-encode app.prof --compress -o app.afdo
  prof-encode app.afdo --format gcov -o app.gcov";

impl Command for Encode {
    fn common(&self) -> &Common {
        &self.inputs.common
    }

    fn is_downstream(&self) -> bool {
        self.inputs.is_only_stdin()
    }

    fn run(&self, monitor: &dyn Monitor) -> Result<()> {
        let target = self.destination.target()?;
        target.write(monitor, || Ok(self.inputs.one(target.path.as_deref(), monitor)?.profile))
    }
}
