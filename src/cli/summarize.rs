//! `prof-summarize`.

use super::Command;
use super::args::{Common, Inputs, SheetOutput};
use crate::distribution::{LLVM_CUTOFFS, MILLION};
use crate::encode::report_saturation;
use crate::error::Result;
use crate::filter::Pattern;
use crate::load;
use crate::monitor::Monitor;
use crate::sheet::SummaryOptions;
use crate::summary::{ByInput, inlined, summarize};
use crate::text::percent;

/// Show a profile's totals, cutoff table, hot and cold thresholds and hottest functions
#[derive(clap::Parser)]
#[command(name = "prof-summarize", version, after_help = EXAMPLES)]
pub struct Summarize {
    #[command(flatten)]
    inputs: Inputs,

    /// The rows of the cutoff table: percentages up to 100, or parts per million as in LLVM
    /// [default: LLVM's 16]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = cutoff)]
    cutoffs: Vec<u32>,

    /// List the N hottest functions
    #[arg(long, value_name = "N", default_value_t = SummaryOptions::default().top)]
    top: usize,

    /// Instead, list each of many inputs with its share of the total
    #[arg(long, conflicts_with_all = ["cutoffs", "inlined"])]
    by_input: bool,

    /// The same, and which inputs reached the functions that match; may repeat
    #[arg(long, value_name = "REGEX", conflicts_with_all = ["cutoffs", "inlined"])]
    reached: Vec<Pattern>,

    /// Instead, list the inlined functions that differ most by caller, or those that match
    #[arg(long, value_name = "REGEX", num_args = 0..=1, require_equals = true, conflicts_with = "cutoffs")]
    inlined: Option<Vec<Pattern>>,

    #[command(flatten)]
    output: SheetOutput,
}

const EXAMPLES: &str = "Examples:
  prof-summarize --top 20 app.afdo
  prof-merge fleet/ | prof-summarize --cutoffs 80,99,99.9 --format json
  prof-summarize raw/ --reached parse_header
  prof-summarize app.afdo --inlined=push_back";

fn cutoff(text: &str) -> Result<u32, String> {
    match (percent(text), text.trim().parse()) {
        (Ok(percent), _) => Ok((percent * f64::from(MILLION / 100)).round() as u32),
        (_, Ok(parts @ ..=MILLION)) => Ok(parts),
        _ => Err("expected a percentage such as 99.9, or parts per million such as 999000".into()),
    }
}

impl Command for Summarize {
    fn common(&self) -> &Common {
        &self.inputs.common
    }

    fn is_downstream(&self) -> bool {
        self.inputs.is_only_stdin()
    }

    fn run(&self, monitor: &dyn Monitor) -> Result<()> {
        let path = self.output.output.path();
        if self.by_input || !self.reached.is_empty() {
            let (mut by_input, options) =
                (ByInput::new(self.reached.clone()), self.inputs.common.load_options());
            load::each(&self.inputs.resolve(path)?, &options, monitor, |next| by_input.add(next))?
                .verdict(&options, monitor)?;
            return self.output.write(&by_input.finish(), monitor);
        }
        let profile = self.inputs.one(path, monitor)?.profile;
        let cutoffs = if self.cutoffs.is_empty() { &LLVM_CUTOFFS } else { &self.cutoffs[..] };
        monitor.stage("summarizing", None);
        let sheet = match &self.inlined {
            Some(patterns) => inlined(&*profile, patterns, self.top)?,
            None => {
                summarize(&*profile, &SummaryOptions { cutoffs: cutoffs.to_vec(), top: self.top })?
            }
        };
        self.output.write(&sheet, monitor)?;
        report_saturation(&*profile, monitor);
        Ok(())
    }
}
