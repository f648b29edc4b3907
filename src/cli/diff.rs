//! `prof-diff`.

use std::path::PathBuf;

use super::Command;
use super::args::{Common, SheetOutput};
use crate::diff::{Comparison, Gates, comparable};
use crate::error::{Error, ErrorKind, Result};
use crate::io::{Input, inputs, parallel};
use crate::monitor::Monitor;

/// Say what changed between two profiles, and fail if it is too much
#[derive(clap::Parser)]
#[command(name = "prof-diff", version, after_help = EXAMPLES)]
pub struct Diff {
    /// The profile from before
    base: PathBuf,

    /// The profile from after
    #[arg(default_value = "-")]
    test: PathBuf,

    /// List the N largest changes of each kind
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,

    #[command(flatten)]
    output: SheetOutput,

    #[command(flatten)]
    common: Common,

    #[command(flatten)]
    gates: Gates,
}

const EXAMPLES: &str = "Examples:
  prof-diff old.afdo new.afdo
  prof-merge raw/ | prof-diff shipped.profdata - --min-similarity 80 --min-total 50 --max-stale 5
  prof-diff before.json after.json --format json | jq -r '.grew[0].name'";

impl Command for Diff {
    fn common(&self) -> &Common {
        &self.common
    }

    fn run(&self, monitor: &dyn Monitor) -> Result<()> {
        let paths = [&self.base, &self.test];
        inputs::check_stdin(&paths.map(Input::new))?;
        let mut sides = parallel::map(paths.into_iter(), |path| self.common.one(path, monitor))?;
        let [base, test] = comparable([sides.remove(0), sides.remove(0)])?;
        monitor.stage("comparing", None);
        let views = parallel::map([&*base, &*test].into_iter(), |profile| profile.view())?;
        let (sheet, failures) =
            Comparison::new([&*views[0], &*views[1]], [0; 2])?.report(self.top, &self.gates);
        self.output.write(&sheet, monitor)?;
        if failures.is_empty() {
            Ok(())
        } else {
            Err(Error::new(ErrorKind::Gate, failures.join("; ")))
        }
    }
}
