//! `prof-summarize`.

use std::io::Write;

use super::Command;
use super::args::{Inputs, OutputPath, percent};
use crate::distribution::{LLVM_CUTOFFS, MILLION};
use crate::encode::report_saturation;
use crate::error::Result;
use crate::io::Output;
use crate::monitor::Monitor;
use crate::sheet::{SheetFormat, SummaryOptions};
use crate::summary::summarize;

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

    /// How to print the summary
    #[arg(long, value_enum, default_value_t)]
    format: SheetFormat,

    #[command(flatten)]
    output: OutputPath,
}

const EXAMPLES: &str = "Examples:
  prof-summarize --top 20 app.afdo
  prof-merge fleet/ | prof-summarize --cutoffs 80,99,99.9 --format json";

fn cutoff(text: &str) -> Result<u32, String> {
    match (percent(text), text.trim().parse()) {
        (Ok(percent), _) => Ok((percent * f64::from(MILLION / 100)).round() as u32),
        (_, Ok(parts @ ..=MILLION)) => Ok(parts),
        _ => Err("expected a percentage such as 99.9, or parts per million such as 999000".into()),
    }
}

impl Command for Summarize {
    fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    fn run(&self, monitor: &dyn Monitor) -> Result<()> {
        let profile = self.inputs.one(self.output.path(), monitor)?;
        let cutoffs = if self.cutoffs.is_empty() { &LLVM_CUTOFFS } else { &self.cutoffs[..] };
        monitor.stage("summarizing", None);
        let sheet =
            summarize(&*profile, &SummaryOptions { cutoffs: cutoffs.to_vec(), top: self.top })?;
        let mut output = Output::create(self.output.path(), monitor)?;
        output.write_all(&sheet.render(self.format)?)?;
        output.commit()?;
        report_saturation(&*profile, monitor);
        Ok(())
    }
}
