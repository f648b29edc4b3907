//! `prof-filter`.

use std::path::PathBuf;

use super::Command;
use super::args::{Common, Destination, Inputs};
use super::decode::stream_each;
use crate::error::Result;
use crate::family::{Arrangement, Ratio, Renames};
use crate::filter::{self, Pattern};
use crate::io::Input;
use crate::monitor::Monitor;
use crate::text::percent;

/// Select, rename, scale, flatten or nest the functions of each profile
///
/// Writes the record stream, or with -o one file that compilers read. The steps run in the order
/// in which they are listed here.
#[derive(clap::Parser)]
#[command(name = "prof-filter", version, after_help = EXAMPLES)]
pub struct Filter {
    #[command(flatten)]
    inputs: Inputs,

    /// Rename by the lines `OLD NEW` of MAP; functions that get one name are added up
    #[arg(long, value_name = "MAP", help_heading = STEPS)]
    rename: Option<PathBuf>,

    /// Make every inlined function and context of a sample profile stand alone
    #[arg(long, help_heading = STEPS)]
    flatten: bool,

    /// Make the contexts of a sample profile inlinees of their callers
    #[arg(long, conflicts_with = "flatten", help_heading = STEPS)]
    nest: bool,

    /// Keep only functions whose name, mangled or demangled, matches; may repeat
    #[arg(long, value_name = "REGEX", help_heading = STEPS)]
    keep: Vec<Pattern>,

    /// Drop functions whose name matches; may repeat
    #[arg(long, value_name = "REGEX", help_heading = STEPS)]
    drop: Vec<Pattern>,

    /// Drop functions whose total is below COUNT; for timers, in seconds
    #[arg(long, value_name = "COUNT", value_parser = amount, help_heading = STEPS)]
    min_count: Option<f64>,

    /// Keep the hottest functions that make up PERCENT of what is left
    #[arg(long, value_name = "PERCENT", value_parser = percent, help_heading = STEPS)]
    hot: Option<f64>,

    /// Keep the N hottest functions
    #[arg(long, value_name = "N", help_heading = STEPS)]
    top: Option<usize>,

    /// Scale each profile's counts so that they add up to TOTAL; for timers, in seconds
    #[arg(long, alias = "normalise", value_name = "TOTAL", value_parser = amount, help_heading = STEPS)]
    normalize: Option<f64>,

    /// Multiply every count by FACTOR, such as 3 or 0.25, and round it
    #[arg(long, value_name = "FACTOR", value_parser = factor, help_heading = STEPS)]
    scale: Option<Ratio>,

    #[command(flatten)]
    destination: Destination,
}

const STEPS: &str = "Steps";

const EXAMPLES: &str = "Examples:
  prof-filter app.afdo --hot 99 -o hot.afdo
  prof-filter app.profdata --drop '^std::' | prof-summarize
  prof-filter runs/ --normalize 1e9 | prof-merge -o even.profdata";

fn amount(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|amount| (0.0..=u64::MAX as f64).contains(amount))
        .ok_or("expected a number such as 1000 or 1e9")
}

/// A decimal factor, exactly.
fn factor(text: &str) -> Result<Ratio, &'static str> {
    let plain =
        if text.contains(['e', 'E']) { amount(text)?.to_string() } else { text.trim().into() };
    let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
    let ratio =
        format!("{whole}{fraction}").parse().ok().zip(10u64.checked_pow(fraction.len() as u32));
    ratio
        .filter(|(above, _)| *above > 0)
        .map(|(above, below)| Ratio(above, below))
        .ok_or("expected a factor above 0, of at most 19 digits")
}

impl Command for Filter {
    fn common(&self) -> &Common {
        &self.inputs.common
    }

    fn is_downstream(&self) -> bool {
        self.inputs.is_only_stdin()
    }

    fn run(&self, monitor: &dyn Monitor) -> Result<()> {
        let Filter { min_count: least, hot, top, normalize, scale, .. } = *self;
        let filter = filter::Filter {
            renames: self
                .rename
                .as_ref()
                .map(|path| Renames::read(&Input::new(path)))
                .transpose()?,
            arrangement: self
                .flatten
                .then_some(Arrangement::Flat)
                .or(self.nest.then_some(Arrangement::Nested { also_in_base: false })),
            keep: self.keep.clone(),
            drop: self.drop.clone(),
            least,
            hot,
            top,
            normalize,
            scale,
        };
        let target = self.destination.target_or_stream()?;
        if target.is_stream() {
            return stream_each(
                &self.inputs,
                &self.inputs.common.load_options(),
                &target,
                monitor,
                |profile| filter.apply(profile),
            );
        }
        target.write(monitor, || {
            filter.apply(self.inputs.one(target.path.as_deref(), monitor)?.profile)
        })
    }
}
