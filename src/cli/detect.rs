//! `prof-detect`.

use std::io::Write;

use super::Command;
use super::args::{Common, Inputs};
use crate::detect::detect;
use crate::error::{Error, ErrorKind, Result};
use crate::family::Session;
use crate::io::{Output, parallel};
use crate::monitor::Monitor;
use crate::text::counted;

/// Say what each file is: family, encoding, version, traits and the releases that read it
#[derive(clap::Parser)]
#[command(name = "prof-detect", version, after_help = EXAMPLES)]
pub struct Detect {
    #[command(flatten)]
    inputs: Inputs,

    /// Read each file whole, and compare its stored summary and index with its counts
    #[arg(long)]
    check: bool,

    /// Print a JSON object for each file
    #[arg(long)]
    json: bool,
}

const EXAMPLES: &str = r#"Examples:
  prof-detect app.afdo
  prof-detect --check --json fleet/ | jq -r 'select(.error) | .path'"#;

impl Command for Detect {
    fn common(&self) -> &Common {
        &self.inputs.common
    }

    fn is_downstream(&self) -> bool {
        self.inputs.is_only_stdin()
    }

    fn run(&self, monitor: &dyn Monitor) -> Result<()> {
        let inputs = self.inputs.resolve_weighted(&[], None)?;
        let session = Session::new(self.inputs.common.load_options().read, inputs.len());
        let mut output = Output::create(None, monitor)?;
        let (mut bad, mut passed_over) = (Vec::new(), 0);
        monitor.stage("reading", Some(inputs.len() as u64));
        parallel::pipeline(
            inputs.iter(),
            |(): &mut (), input| Ok((input, detect(input, self.check, &session))),
            |(input, detection)| {
                monitor.step();
                match &detection.error {
                    Some(error) if input.may_pass_over(error) => {
                        passed_over += 1;
                        return Ok(());
                    }
                    Some(error) if error.kind() == ErrorKind::Usage => {}
                    _ if self.json => output.write_all(&detection.to_json())?,
                    _ => output.write_all(detection.to_text().as_bytes())?,
                }
                bad.extend(detection.error);
                Ok(())
            },
        )?;
        output.commit()?;
        if passed_over > 0 {
            monitor.warn(&format!(
                "passed over {} that held no profile",
                counted(passed_over, "file")
            ));
        }
        match inputs.len() - passed_over {
            0 => Err(Error::new(ErrorKind::NotAProfile, "found no profile")),
            _ if bad.is_empty() => Ok(()),
            1 => Err(bad.remove(0)),
            all => Err(Error::bad_inputs(bad, all)),
        }
    }
}
