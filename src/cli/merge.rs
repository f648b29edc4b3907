//! `prof-merge`.

use std::ffi::OsString;

use clap::builder::{OsStringValueParser, TypedValueParser};

use super::Command;
use super::args::{Common, Destination, Inputs, SkipBad};
use crate::error::{Error, Result};
use crate::family::{MergeOptions, OnConflict};
use crate::io::Input;
use crate::merge::merge;
use crate::monitor::Monitor;

/// Add up profiles of one family
///
/// Writes the record stream, or with -o a file that compilers read. The result does not depend on
/// the order of the inputs or the number of threads.
#[derive(clap::Parser)]
#[command(name = "prof-merge", version, after_help = EXAMPLES)]
pub struct Merge {
    #[command(flatten)]
    inputs: Inputs,

    /// Add INPUT with every count multiplied by WEIGHT; a line of a LIST may have the same form
    #[arg(long, value_name = "WEIGHT,INPUT", value_parser = OsStringValueParser::new().try_map(weighted))]
    weighted_input: Vec<Input>,

    #[command(flatten)]
    skip_bad: SkipBad,

    /// What to do when one function has two shapes
    #[arg(long, value_enum, value_name = "ACTION", default_value_t)]
    on_conflict: OnConflict,

    #[command(flatten)]
    destination: Destination,
}

const EXAMPLES: &str = "Examples:
  prof-merge -o all.afdo fleet/
  prof-merge -o all.afdo old.afdo --weighted-input 3,new.afdo
  prof-merge --skip-bad=5 -f inputs.txt | prof-summarize";

fn weighted(text: OsString) -> Result<Input> {
    Input::weighted(text.as_encoded_bytes()).unwrap_or_else(|| {
        Err(Error::usage("expected a weight, a comma and a path, such as 3,app.prof"))
    })
}

impl Command for Merge {
    fn common(&self) -> &Common {
        &self.inputs.common
    }

    fn is_downstream(&self) -> bool {
        self.inputs.is_only_stdin() && self.weighted_input.is_empty()
    }

    fn run(&self, monitor: &dyn Monitor) -> Result<()> {
        let target = self.destination.target_or_stream()?;
        target.write(monitor, || {
            let inputs =
                self.inputs.resolve_weighted(&self.weighted_input, target.path.as_deref())?;
            let options = MergeOptions { on_conflict: self.on_conflict, ..MergeOptions::default() };
            merge(&inputs, &self.skip_bad.load_options(&self.inputs), &options, monitor)
        })
    }
}
