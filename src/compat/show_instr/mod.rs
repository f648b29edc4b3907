//! `show` of an instrumentation profile.

mod function;
mod survey;

use std::cmp::Reverse;
use std::path::Path;

use survey::{Listing, Ranked, Request, Survey, largest};

use super::inputs::{self, threshold};
use super::options::{Options, Table, parse_value};
use super::show::{put_cutoffs, put_figures};
use crate::distribution::{LLVM_CUTOFFS, MILLION};
use crate::error::Result;
use crate::instr::{Flag, INDEXED, Scan, Statistics, TEXT, Targets, put_text_record};
use crate::io::{Sink, parallel};
use crate::text::{Append, hex_digits};

pub(super) const OPTIONS: Table = &[
    ("counts", "Show the counters"),
    ("ic-targets", "Show the targets of indirect calls"),
    ("show-vtables", "Show the vtables of virtual calls"),
    ("memop-sizes", "Show the sizes of memory operations"),
    ("text", "Show the functions in the text format"),
    ("covered", "Only name the functions that ran"),
    ("showcs", "Show the context-sensitive counts"),
    ("value-cutoff=N", "Leave out the functions whose counters are all below N"),
    ("list-below-cutoff", "List just those"),
    ("detailed-summary-cutoffs=PPM,...", "The rows of the cutoff table"),
    ("binary-ids", "Show the build ids"),
    ("profile-version", "Show the version"),
    ("temporal-profile-traces", "Show the temporal traces"),
];

pub(super) fn run(path: &Path, options: &Options, out: Sink<'_>) -> Result<()> {
    if let Some(scan) = inputs::indexed_file(path).as_ref().and_then(Scan::of_indexed) {
        let request = Request::new(options, &scan)?;
        if let Ok(survey) = request.survey(&scan) {
            return print(&scan, &request, survey, options, out);
        }
    }
    let profile = inputs::instr(path)?;
    let scan = Scan::of(&profile);
    let request = Request::new(options, &scan)?;
    print(&scan, &request, request.survey(&scan)?, options, out)
}

fn print(
    scan: &Scan<'_>,
    request: &Request<'_>,
    survey: Survey<'_>,
    options: &Options,
    out: Sink<'_>,
) -> Result<()> {
    let names_targets = request.listing == Listing::Text || request.printer.shows_targets();
    let needs_targets =
        (names_targets && survey.found.shown > 0) || options.flag("temporal-profile-traces");
    let targets = if needs_targets { scan.targets()? } else { Targets::default() };
    list(scan, request, &survey, &targets, out)?;
    if request.listing != Listing::Report {
        return Ok(());
    }
    let mut text = Vec::new();
    put_summary(scan, request, survey, options, &mut text)?;
    put_header(scan, &targets, options, &mut text);
    Ok(out.write_all(&text)?)
}

/// Prints the functions.
fn list(
    scan: &Scan<'_>,
    request: &Request<'_>,
    Survey { found, chosen, .. }: &Survey<'_>,
    targets: &Targets<'_>,
    out: Sink<'_>,
) -> Result<()> {
    if request.listing == Listing::Text {
        out.write_all(if scan.header.flags.has(Flag::IR) { b":ir\n" } else { b"" })?;
    } else if request.lists_below {
        writeln!(
            out,
            "The list of functions with the maximum counter less than {}:",
            request.cutoff
        )?;
    }
    if request.listing == Listing::Report && request.lists_below {
        scan.write(chosen, out, |record, out| {
            if request.includes(record) && request.is_below(record) {
                out.put("  ");
                out.put(record.name);
                out.put(": (Max = ");
                out.put_decimal(largest(record));
                out.put(" Sum = ");
                out.put_decimal(record.total());
                out.put(")\n");
            }
        })?;
    }
    if found.shown == 0 {
        return Ok(());
    }
    if request.listing == Listing::Report {
        out.write_all(b"Counters:\n")?;
    }
    scan.write(
        chosen,
        out,
        #[inline(always)]
        |record, out| match request.listing {
            _ if !(request.includes(record) && request.shows(record)) => {}
            Listing::Text => put_text_record(record, targets, out),
            Listing::Covered => {
                out.put(record.name);
                out.push(b'\n');
            }
            Listing::Report => request.printer.function(record, targets, out),
        },
    )
}

fn put_summary<'a>(
    scan: &Scan<'a>,
    request: &Request<'_>,
    Survey { statistics, found, .. }: Survey<'a>,
    options: &Options,
    text: &mut Vec<u8>,
) -> Result<()> {
    let (flags, cutoff, below) = (scan.header.flags, request.cutoff, found.below);
    let is_ir = flags.has(Flag::IR);
    text.put(if is_ir { "Instrumentation level: IR" } else { "Instrumentation level: Front-end" });
    for (flag, key) in
        [(Flag::ENTRY_FIRST, "entry_first"), (Flag::LOOP_ENTRIES, "instrument_loop_entries")]
            .into_iter()
            .filter(|_| is_ir)
    {
        text.put(format!("  {key} = {}", u8::from(flags.has(flag))));
    }
    text.push(b'\n');
    if request.asks_for_some() {
        text.put(format!("Functions shown: {}\n", found.shown));
    }
    let Statistics { counters, functions, max_entry, max_internal } = statistics;
    put_figures([functions, max_entry, max_internal, counters.counts(), counters.total()], text);
    for (relation, count) in
        [("<", below), (">=", functions - below)].into_iter().filter(|_| cutoff > 0)
    {
        text.put(format!(
            "Number of functions with maximum count ({relation} {cutoff}): {count}\n"
        ));
    }
    if request.top > 0 {
        put_top(found.hottest.into_sorted(request.top), request.top, text);
    }
    if request.lists_hot {
        let hot = threshold(options, "hot", |cutoff| Ok(counters.threshold(cutoff)))?;
        let mut ranked = found.reached;
        ranked.extend(if hot == 0 { request.idle(scan)? } else { Vec::new() });
        put_hot(ranked, hot, text);
    }
    if found.shown > 0 {
        request.printer.statistics(&found.sites, text);
    }
    if options.flag("detailed-summary") {
        let mut cutoffs = Vec::new();
        for list in options.all("detailed-summary-cutoffs") {
            for cutoff in list.to_string_lossy().split(',') {
                cutoffs.push(parse_value::<u32>("detailed-summary-cutoffs", cutoff)?.min(MILLION));
            }
        }
        put_cutoffs(
            &counters.cutoffs(if cutoffs.is_empty() { &LLVM_CUTOFFS } else { &cutoffs }),
            counters.counts(),
            text,
        );
    }
    Ok(())
}

fn put_top(ranked: Vec<Ranked<'_>>, top: usize, out: &mut Vec<u8>) {
    out.put(format!("Top {top} functions with the largest internal block counts: \n"));
    for (Reverse(count), spot) in ranked {
        out.put("  ");
        out.put(spot.name);
        out.put(", max count = ");
        out.put_decimal(count);
        out.push(b'\n');
    }
}

fn put_hot(mut ranked: Vec<Ranked<'_>>, hot: u64, out: &mut Vec<u8>) {
    ranked.retain(|(Reverse(count), _)| *count >= hot);
    parallel::sort_by_key(&mut ranked, |&(count, spot)| (count, spot.position));
    out.put(format!("# Hot count threshold: {hot}\n"));
    for (_, spot) in ranked {
        out.put(spot.name);
        out.push(b'\n');
    }
}

fn put_header(scan: &Scan<'_>, names: &Targets<'_>, options: &Options, out: &mut Vec<u8>) {
    let header = &scan.header;
    if options.flag("binary-ids")
        && scan.encoding != TEXT
        && (scan.encoding == INDEXED || !header.build_ids.is_empty())
    {
        out.put("Binary IDs: \n");
        header.build_ids.iter().for_each(|id| out.put(hex_digits(id) + "\n"));
    }
    if options.flag("profile-version") {
        out.put(format!("Profile version: {}\n", scan.file_version));
    }
    if options.flag("temporal-profile-traces") {
        out.put(format!(
            "Temporal Profile Traces (samples={} seen={}):\n",
            header.traces.kept.len(),
            header.traces.seen
        ));
        for (index, trace) in header.traces.kept.iter().enumerate() {
            out.put(format!(
                "  Temporal Profile Trace {index} (weight={} count={}):\n",
                trace.weight,
                trace.functions.len()
            ));
            trace.functions.iter().for_each(|&hash| {
                out.put([b"    ", names.name(hash).unwrap_or_default(), b"\n"].concat())
            });
        }
    }
}
