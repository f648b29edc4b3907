//! `show`: its options, the summary that both kinds of profile have, and debug information.

use std::path::Path;

use super::merge::{NO_MEMPROF, failure};
use super::messages::Messages;
use super::options::{Options, Table};
use super::{OUTPUT, files, inputs, print, show_instr, show_sample};
use crate::bolt::yaml::put_scalar;
use crate::distribution::Cutoff;
use crate::error::{Error, ErrorKind, Result};
use crate::instr::debug_functions;
use crate::io::Sink;
use crate::monitor::Monitor;
use crate::text::Append;

pub(super) const TABLES: &[Table] =
    &[OUTPUT, OPTIONS, show_instr::OPTIONS, show_sample::OPTIONS, inputs::SAMPLE_READING, REFUSED];

const OPTIONS: Table = &[
    ("instr", "Show an instrumentation profile (the default)"),
    ("sample", "Show a sample profile"),
    ("debug-info=FILE", "Show the instrumented functions that FILE describes"),
    (
        "max-debug-info-correlation-warnings=N",
        "At most N warnings while reading it; there are none",
    ),
    ("show-format=FORMAT", "`text`, `json` for samples, or `yaml` for debug information"),
    ("json", "The same as --show-format=json"),
    ("all-functions", "Show every function"),
    ("function=NAME", "Show the functions that match"),
    ("detailed-summary", "Show the cutoff table"),
    ("hot-func-list", "List the hot functions"),
    ("topn=N", "List the N hottest functions"),
];

const REFUSED: Table = &[("memory", NO_MEMPROF), ("profiled-binary=FILE", NO_MEMPROF)];

pub(super) fn run(options: &Options, _: &str) -> Result<()> {
    options.refuse(REFUSED)?;
    let format =
        options.choice("show-format", &[("text", "text"), ("json", "JSON"), ("yaml", "YAML")])?;
    let format = if options.flag("json") { "JSON" } else { format.unwrap_or("text") };
    let unsupported = |what| Err(failure(format!("{format} output is not supported for {what}")));
    if let Some(path) = options.path("debug-info") {
        return if format == "JSON" {
            unsupported("debug info correlation")
        } else {
            print(options, |out| debug_info(&path, format, options, out))
        };
    }
    if options.files.is_empty() {
        return Err(failure(
            "the positional argument '<profdata-file>' is required unless '--debug-info' is provided",
        ));
    }
    let [path] = files(options)?;
    if options.path("output").is_some_and(|output| output == *path && output != Path::new("-")) {
        return Err(Error::usage("Input file name cannot be the same as the output file name!"));
    }
    if options.flag("all-functions") && options.get("function").is_some() {
        Messages.warn("-function argument ignored: showing all functions");
    }
    match (options.last_of(&["instr", "sample"]), format) {
        (Some("sample"), "YAML") => unsupported("sample profiles"),
        (Some("sample"), _) => {
            print(options, |out| show_sample::run(path, format == "JSON", options, out))
        }
        (_, "text") => print(options, |out| show_instr::run(path, options, out)).map_err(|error| {
            match error.kind() {
                ErrorKind::NotAProfile => {
                    error.noting("Perhaps you forgot to use the --sample or --memory option?")
                }
                _ => error,
            }
        }),
        _ => unsupported("instr profiles"),
    }
}

/// Appends the numbers of functions, the largest first and other counts, the blocks and the total.
pub(super) fn put_figures(figures: [u64; 5], out: &mut Vec<u8>) {
    let labels = [
        "Total functions",
        "Maximum function count",
        "Maximum internal block count",
        "Total number of blocks",
        "Total count",
    ];
    labels
        .into_iter()
        .zip(figures)
        .for_each(|(label, figure)| out.put(format!("{label}: {figure}\n")));
}

pub(super) fn put_cutoffs(cutoffs: &[Cutoff], blocks: u64, out: &mut Vec<u8>) {
    out.put("Detailed summary:\n");
    for Cutoff { cutoff, min_count, counts } in cutoffs {
        let share = if blocks == 0 { 0.0 } else { 100.0 * *counts as f32 / blocks as f32 };
        let cutoff = f64::from(*cutoff) / 1e4;
        out.put(format!("{counts} blocks ({share:.2}%) with count >= {min_count} account for {cutoff}% of the total counts.\n"));
    }
}

fn debug_info(path: &Path, format: &str, options: &Options, out: Sink<'_>) -> Result<()> {
    let (functions, counter_bytes) = debug_functions(path)?;
    if functions.is_empty() {
        return Err(failure(
            "unable to correlate profile: could not find any profile metadata in debug info",
        )
        .in_file(path.display()));
    }
    let mut text = Vec::new();
    if format == "YAML" {
        text.put("---\nProbes:");
        for function in &functions {
            let mut put_text = |key: &str, value: &[u8]| {
                text.put(key);
                put_scalar(value, &mut text);
            };
            put_text("\n  - Function Name:   ", &function.name);
            put_text("\n    Linkage Name:    ", &function.linkage_name);
            let crate::instr::DebugFunction { hash, offset, counters, .. } = function;
            let numbers = format!(
                "\n    CFG Hash:        {hash:#X}\n    Counter Offset:  {offset:#X}\n    Num Counters:    {counters}"
            );
            put_text(&format!("{numbers}\n    File:            "), &function.file);
            text.put(format!("\n    Line:            {}", function.line));
        }
        return Ok(out.write_all(&[&text[..], b"\n...\n"].concat())?);
    }
    if options.flag("show-prof-sym-list") {
        let names: std::collections::BTreeSet<_> =
            functions.iter().map(|function| &function.name).collect();
        names.into_iter().for_each(|name| text.put([name, &b"\n"[..]].concat()));
    }
    if options.flag("detailed-summary") {
        text.put(format!("Counters section size: {counter_bytes:#x} bytes\n"));
    }
    text.put(format!("Found {} functions\n", functions.len()));
    Ok(out.write_all(&text)?)
}
