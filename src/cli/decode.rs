//! `prof-decode`.

use super::Command;
use super::args::{Common, Inputs, OutputPath, SkipBad};
use crate::encode::{Target, report_saturation};
use crate::error::Result;
use crate::family::Profile;
use crate::io::Output;
use crate::load::{self, LoadOptions};
use crate::monitor::Monitor;
use crate::stream::{STREAM, StreamWriter};

/// Turn profiles of any kind into the record stream, one JSON object a line
#[derive(clap::Parser)]
#[command(name = "prof-decode", version, after_help = EXAMPLES)]
pub struct Decode {
    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    skip_bad: SkipBad,

    #[command(flatten)]
    output: OutputPath,
}

const EXAMPLES: &str = r#"Examples:
  prof-decode app.afdo | jq -r 'select(.type == "function") | .name'
  prof-decode app.afdo | jq -c 'select(.type != "function" or .total > 100)' | prof-encode -o hot.afdo"#;

impl Command for Decode {
    fn common(&self) -> &Common {
        &self.inputs.common
    }

    fn is_downstream(&self) -> bool {
        self.inputs.is_only_stdin()
    }

    fn run(&self, monitor: &dyn Monitor) -> Result<()> {
        let target = Target { path: self.output.path().map(Into::into), ..Target::default() };
        stream_each(&self.inputs, &self.skip_bad.load_options(&self.inputs), &target, monitor, Ok)
    }
}

/// Writes what `change` makes of each profile of `inputs`, all into one stream.
pub(super) fn stream_each(
    inputs: &Inputs,
    options: &LoadOptions,
    target: &Target,
    monitor: &dyn Monitor,
    change: impl Fn(Box<dyn Profile>) -> Result<Box<dyn Profile>> + Sync,
) -> Result<()> {
    let mut output = Output::create(target.path.as_deref(), monitor)?;
    let mut stream = StreamWriter::begin(&mut output)?;
    let tally = load::each(&inputs.resolve(target.path.as_deref())?, options, monitor, |next| {
        let profile = change(next.profile).map_err(|error| error.in_file(&next.origin.name))?;
        target.check_flags(STREAM, &*profile)?;
        stream.profile(&*profile, next.source.as_deref(), &target.options)?;
        report_saturation(&*profile, monitor);
        Ok(())
    })?;
    tally.verdict(options, monitor)?;
    stream.end()?;
    output.commit()
}
