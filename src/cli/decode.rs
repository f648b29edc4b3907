//! `prof-decode`.

use super::Command;
use super::args::{Inputs, OutputPath, SkipBad};
use crate::encode::report_saturation;
use crate::error::Result;
use crate::family::WriteOptions;
use crate::io::Output;
use crate::load;
use crate::monitor::Monitor;
use crate::stream::StreamWriter;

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
    fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    fn run(&self, monitor: &dyn Monitor) -> Result<()> {
        let mut output = Output::create(self.output.path(), monitor)?;
        let mut stream = StreamWriter::begin(&mut output)?;
        let (inputs, options) =
            (self.inputs.resolve(self.output.path())?, self.skip_bad.load_options(&self.inputs));
        let tally = load::each(&inputs, &options, monitor, |next| {
            stream.profile(&*next.profile, next.source.as_deref(), &WriteOptions::default())?;
            report_saturation(&*next.profile, monitor);
            Ok(())
        })?;
        tally.verdict(&options, monitor)?;
        stream.end()?;
        output.commit()
    }
}
