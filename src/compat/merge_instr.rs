//! `merge` of instrumentation profiles.

use std::path::PathBuf;

use super::inputs::{self, FailureMode};
use super::merge::{encoding_flag, failure, filtered, remapped};
use super::messages::Messages;
use super::options::{Options, Table};
use crate::encode::Target;
use crate::error::Result;
use crate::family::{MergeOptions, ReadOptions, WriteOptions, downcast};
use crate::instr::{INDEXED, InstrProfile, TEXT};
use crate::io::Input;
use crate::supplement::{SupplementOptions, supplement};

pub(super) const OPTIONS: Table = &[
    ("sparse", "Leave out the functions that never ran"),
    ("keep-vtable-symbols", "Keep the names of vtables"),
    ("write-prev-version", "Write indexed version 11"),
    ("debug-info=FILE", "Correlate raw profiles with this debug information"),
    ("binary-file=FILE", "Correlate raw profiles with this binary"),
    ("debug-file-directory=DIR", "Look for either under DIR/.build-id"),
    ("correlate=KIND", "What to find there: debug-info or binary"),
    (
        "max-debug-info-correlation-warnings=N",
        "At most N warnings while correlating; there are none",
    ),
    ("temporal-profile-trace-reservoir-size=N", "Keep at most N temporal traces (100)"),
    ("temporal-profile-max-trace-length=N", "Cut each to N functions (10000)"),
    ("supplement-instr-with-sample=FILE", "Warm up the functions that this sample profile saw"),
    ("suppl-min-size-threshold=N", "Only those with at least N counters (10)"),
    ("zero-counter-threshold=RATIO", "Mark them instead of scaling if more counters are 0 (0.7)"),
    ("instr-prof-cold-threshold=N", "Only those with no counter above N"),
];

fn read_options(options: &Options) -> Result<ReadOptions> {
    let paths = |name| options.all(name).map(PathBuf::from);
    let debug_directories: Vec<_> = paths("debug-file-directory").collect();
    options.parsed::<u32>("max-debug-info-correlation-warnings")?;
    match (
        options.choice("correlate", &[("debug-info", ()), ("binary", ())])?,
        debug_directories.is_empty(),
    ) {
        (Some(()), true) => Err(failure(
            "Expected --debuginfod or --debug-file-directory when --correlate is provided",
        )),
        (None, false) => {
            Err(failure("Expected --correlate when --debug-file-directory is provided"))
        }
        _ => Ok(ReadOptions {
            binaries: paths("debug-info").chain(paths("binary-file")).collect(),
            debug_directories,
            drop_memprof: false,
        }),
    }
}

pub(super) fn run(options: &Options, inputs: &[Input], mode: FailureMode) -> Result<()> {
    let encoding = match encoding_flag(options) {
        "gcc" => return Err(failure("unknown format is specified")),
        "text" => TEXT,
        _ => INDEXED,
    };
    let llvm = options.flag("write-prev-version").then_some(18);
    let write = WriteOptions {
        lossy: true,
        sparse: options.flag("sparse"),
        llvm,
        ..WriteOptions::from_environment()?
    };
    let most_traces = options.parsed("temporal-profile-trace-reservoir-size")?.unwrap_or(100);
    let longest_trace = options.parsed("temporal-profile-max-trace-length")?.unwrap_or(10_000);
    let merging = MergeOptions { most_traces, keep_trace_order: true, ..MergeOptions::default() };
    let target =
        Target { path: options.path("output"), format: Some(encoding.name.into()), options: write };
    target.write(&Messages, || {
        let merged = inputs::merge(inputs, "instr", (read_options(options)?, merging), mode)?;
        let merged = merged.unwrap_or_else(|| Box::new(InstrProfile::empty()));
        let mut profile: InstrProfile = *downcast(filtered(remapped(merged, options)?, options)?)?;
        profile
            .header
            .traces
            .kept
            .iter_mut()
            .for_each(|trace| trace.functions.truncate(longest_trace));
        if !options.flag("keep-vtable-symbols") {
            profile.drop_vtable_names()?;
        }
        let Some(sample) = options.path("supplement-instr-with-sample") else {
            return Ok(Box::new(profile));
        };
        let supplementing = SupplementOptions {
            least_counters: options.parsed("suppl-min-size-threshold")?.unwrap_or(10),
            most_zeros: options.parsed("zero-counter-threshold")?.unwrap_or(0.7),
            cold_threshold: options
                .parsed("instr-prof-cold-threshold")?
                .filter(|&threshold| threshold > 0),
        };
        Ok(Box::new(supplement(&profile, &inputs::sample(&sample, options)?, supplementing)?))
    })
}
