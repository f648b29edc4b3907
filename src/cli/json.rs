//! `prof-json`.

use super::Command;
use super::args::{Common, Inputs, OutputPath};
use crate::encode::report_saturation;
use crate::error::Result;
use crate::io::Output;
use crate::monitor::Monitor;

/// Print one profile as one JSON document
///
/// For sample profiles it is the document of `llvm-profdata show --sample --json`, with more
/// members for contexts, checksums, attributes and vtables.
#[derive(clap::Parser)]
#[command(name = "prof-json", version, after_help = EXAMPLES)]
pub struct Json {
    #[command(flatten)]
    inputs: Inputs,

    /// Leave out all white space
    #[arg(long)]
    compact: bool,

    #[command(flatten)]
    output: OutputPath,
}

const EXAMPLES: &str = "Examples:
  prof-json app.afdo > app.json
  prof-merge fleet/ | prof-json --compact | jq '.[0].name'";

impl Command for Json {
    fn common(&self) -> &Common {
        &self.inputs.common
    }

    fn is_downstream(&self) -> bool {
        self.inputs.is_only_stdin()
    }

    fn run(&self, monitor: &dyn Monitor) -> Result<()> {
        let profile = self.inputs.one(self.output.path(), monitor)?.profile;
        let mut output = Output::create(self.output.path(), monitor)?;
        monitor.stage("writing", None);
        profile.write_json(self.compact, &mut output)?;
        report_saturation(&*profile, monitor);
        output.commit()
    }
}
