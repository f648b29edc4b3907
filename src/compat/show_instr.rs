//! `show` of an instrumentation profile.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use bstr::ByteSlice;

use super::inputs::threshold;
use super::options::{Options, Table, parse_value};
use super::show::{put_cutoffs, put_figures};
use crate::distribution::{LLVM_CUTOFFS, MILLION};
use crate::error::Result;
use crate::family::Profile;
use crate::instr::{
    Flag, InstrProfile, Record, Statistics, TEXT, Targets, ValueKind, put_text_record,
};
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

/// A kind of value: its flag, and what its number of sites, its values and its statistics are called.
const KINDS: [(ValueKind, &str, [&str; 3]); 3] = [
    (
        ValueKind::Call,
        "ic-targets",
        ["Indirect Call Site Count", "Indirect Target", "indirect call sites"],
    ),
    (ValueKind::Vtable, "show-vtables", ["Number of instrumented vtables", "VTable", "vtable"]),
    (
        ValueKind::Size,
        "memop-sizes",
        [
            "Number of Memory Intrinsics Calls",
            "Memory Intrinsic Size",
            "memory intrinsic calls sizes",
        ],
    ),
];

struct Printer<'a> {
    is_ir: bool,
    shows_counts: bool,
    kinds: Vec<(ValueKind, [&'static str; 3])>,
    targets: Option<Targets<'a>>,
}

fn largest(record: &Record<'_>) -> u64 {
    record.counts.iter().copied().max().unwrap_or(0)
}

fn put_each(
    records: &[Record<'_>],
    out: Sink<'_>,
    put: impl Fn(&Record<'_>, &mut Vec<u8>) + Sync,
) -> Result<()> {
    let sizes = records.iter().map(|record| 100 + record.name.len() + 4 * record.counts.len());
    parallel::render_each(sizes, out, |index, out| put(&records[index], out))
}

pub(super) fn run(profile: &InstrProfile, options: &Options, out: Sink<'_>) -> Result<()> {
    let header = &profile.header;
    let (is_ir, wants_cs) = (header.flags.has(Flag::IR), options.flag("showcs"));
    let records = profile
        .parts()
        .iter()
        .flat_map(|part| part.records())
        .filter(|record| !is_ir || record.has_context_bit() == wants_cs);
    let (shows_all, part_of_name) = (
        options.flag("all-functions"),
        options.get("function").map(|name| name.as_encoded_bytes()),
    );
    let is_asked_for = |record: &Record<'_>| {
        shows_all || part_of_name.is_some_and(|part| record.name.contains_str(part))
    };
    let (cutoff, lists_below) =
        (options.parsed("value-cutoff")?.unwrap_or(0u64), options.flag("list-below-cutoff"));
    if options.flag("text") {
        out.write_all(if is_ir { b":ir\n" } else { b"" })?;
        let targets = profile.targets();
        return put_each(&Vec::from_iter(records.filter(is_asked_for)), out, |record, out| {
            put_text_record(record, &targets, out)
        });
    }
    if lists_below {
        writeln!(out, "The list of functions with the maximum counter less than {cutoff}:")?;
    }
    if options.flag("covered") {
        let covered = records.filter(|record| largest(record) > 0);
        return put_each(&Vec::from_iter(covered), out, |record, out| {
            out.put([record.name, b"\n"].concat())
        });
    }

    let is_below = |record: &Record<'_>| cutoff > 0 && largest(record) < cutoff;
    let below: Vec<_> = records.clone().take_while(|_| cutoff > 0).filter(is_below).collect();
    if lists_below {
        put_each(&below, out, |record, out| {
            out.put(
                [
                    b"  ",
                    record.name,
                    format!(": (Max = {} Sum = {})\n", largest(record), record.total()).as_bytes(),
                ]
                .concat(),
            );
        })?;
    }
    let listed =
        records.clone().filter(|record| record.is_marked() || !(lists_below || is_below(record)));
    let shown: Vec<_> = listed
        .clone()
        .take_while(|_| shows_all || part_of_name.is_some())
        .filter(is_asked_for)
        .collect();
    let kinds: Vec<_> = KINDS
        .into_iter()
        .filter(|(_, flag, _)| options.flag(flag))
        .map(|(kind, _, words)| (kind, words))
        .collect();
    let targets = (!kinds.is_empty()).then(|| profile.targets());
    let printer = Printer { is_ir, shows_counts: options.flag("counts"), kinds, targets };
    out.write_all(if shown.is_empty() { b"" } else { b"Counters:\n" })?;
    put_each(&shown, out, |record, out| printer.function(record, out))?;

    let mut text = Vec::from(if is_ir {
        "Instrumentation level: IR"
    } else {
        "Instrumentation level: Front-end"
    });
    for (flag, key) in
        [(Flag::ENTRY_FIRST, "entry_first"), (Flag::LOOP_ENTRIES, "instrument_loop_entries")]
            .into_iter()
            .filter(|_| is_ir)
    {
        text.put(format!("  {key} = {}", u8::from(header.flags.has(flag))));
    }
    text.push(b'\n');
    if shows_all || part_of_name.is_some() {
        text.put(format!("Functions shown: {}\n", shown.len()));
    }
    let Statistics { counters, functions, max_entry, max_internal } = Statistics::of(records);
    put_figures(
        [functions, max_entry, max_internal, counters.counts(), counters.total()],
        &mut text,
    );
    for (relation, count) in [("<", below.len() as u64), (">=", functions - below.len() as u64)]
        .into_iter()
        .filter(|_| cutoff > 0)
    {
        text.put(format!(
            "Number of functions with maximum count ({relation} {cutoff}): {count}\n"
        ));
    }
    put_hottest(listed, options, |cutoff| counters.threshold(cutoff), &mut text)?;
    printer.statistics(&shown, &mut text);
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
            &mut text,
        );
    }
    put_header(profile, options, &mut text);
    Ok(out.write_all(&text)?)
}

fn put_hottest<'a>(
    records: impl Iterator<Item = Record<'a>>,
    options: &Options,
    at: impl Fn(u32) -> u64,
    out: &mut Vec<u8>,
) -> Result<()> {
    let (top, lists_hot) = (options.parsed("topn")?.unwrap_or(0), options.flag("hot-func-list"));
    let hot = lists_hot.then(|| threshold(options, "hot", |cutoff| Ok(at(cutoff)))).transpose()?;
    let mut ranked: Vec<_> = records
        .take_while(|_| top > 0 || lists_hot)
        .filter(|record| !record.is_marked())
        .enumerate()
        .map(|(index, record)| (largest(&record), index, record.name))
        .collect();
    let rank = |&(count, index, _): &(u64, usize, _)| (Reverse(count), index);
    if !lists_hot && top < ranked.len() {
        ranked.select_nth_unstable_by_key(top, rank);
        ranked.truncate(top);
    }
    ranked.sort_unstable_by_key(rank);
    if top > 0 {
        out.put(format!("Top {top} functions with the largest internal block counts: \n"));
        ranked.iter().take(top).for_each(|(count, _, name)| {
            out.put([b"  ", *name, format!(", max count = {count}\n").as_bytes()].concat())
        });
    }
    if let Some(hot) = hot {
        out.put(format!("# Hot count threshold: {hot}\n"));
        ranked
            .iter()
            .take_while(|(count, ..)| *count >= hot)
            .for_each(|(.., name)| out.put([*name, b"\n"].concat()));
    }
    Ok(())
}

fn put_header(profile: &InstrProfile, options: &Options, out: &mut Vec<u8>) {
    let header = &profile.header;
    if options.flag("binary-ids")
        && profile.encoding() != TEXT
        && (profile.encoding() == crate::instr::INDEXED || !header.build_ids.is_empty())
    {
        out.put("Binary IDs: \n");
        header.build_ids.iter().for_each(|id| out.put(hex_digits(id) + "\n"));
    }
    if options.flag("profile-version") {
        out.put(format!("Profile version: {}\n", profile.file_version));
    }
    if options.flag("temporal-profile-traces") {
        let names = profile.targets();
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

impl Printer<'_> {
    fn function(&self, record: &Record<'_>, out: &mut Vec<u8>) {
        out.put("  ");
        out.put(record.name);
        out.put(":\n    Hash: 0x");
        out.put_hex_word(record.hash);
        out.put("\n    Counters: ");
        out.put_decimal(record.counts.len() as u64);
        if record.is_marked() {
            return out.put(if record.counts[0] == u64::MAX {
                "    <PseudoHot>\n"
            } else {
                "    <PseudoWarm>\n"
            });
        }
        out.push(b'\n');
        if !self.is_ir {
            out.put("    Function count: ");
            out.put_decimal(record.counts[0]);
            out.push(b'\n');
        }
        let kinds = self
            .kinds
            .iter()
            .filter(|(kind, _)| *kind != ValueKind::Size || record.site_counts[*kind as usize] > 0);
        kinds.clone().for_each(|(kind, words)| {
            out.put(format!("    {}: {}\n", words[0], record.site_counts[*kind as usize]))
        });
        if self.shows_counts {
            out.put("    Block counts: [");
            for (index, &count) in record.counts[usize::from(!self.is_ir)..].iter().enumerate() {
                out.put(if index > 0 { ", " } else { "" });
                out.put_decimal(count);
            }
            out.put("]\n");
        }
        for (kind, words) in kinds {
            out.put(format!("    {} Results:\n", words[1]));
            for site in record.sites(*kind) {
                let all = site.iter().map(|(_, count)| *count).fold(0, u64::saturating_add).max(1);
                for &(seen, count) in site {
                    out.put(format!("\t[ {:2}, ", seen.site));
                    match self.targets.as_ref().filter(|_| *kind != ValueKind::Size) {
                        Some(targets) => out.put(targets.name(seen.value).unwrap_or_default()),
                        None => out.put(format!("{:4}", seen.value)),
                    }
                    out.put(format!(
                        ", {count:10} ] ({:.2}%)\n",
                        count as f64 * 100.0 / all as f64
                    ));
                }
            }
        }
    }

    fn statistics(&self, shown: &[Record<'_>], out: &mut Vec<u8>) {
        for (kind, words) in self.kinds.iter().filter(|_| !shown.is_empty()) {
            let mut by_values = BTreeMap::<usize, usize>::new();
            let sites = shown
                .iter()
                .filter(|record| !record.is_marked())
                .flat_map(|record| record.sites(*kind));
            sites.for_each(|site| *by_values.entry(site.len()).or_default() += 1);
            let (all, empty) =
                (by_values.values().sum::<usize>(), by_values.remove(&0).unwrap_or(0));
            let values: usize = by_values.iter().map(|(values, sites)| values * sites).sum();
            out.put(format!(
                "Statistics for {} profile:\n  Total number of sites: {all}\n  Total number of sites with values: {}\n  \
                Total number of profiled values: {values}\n  Value sites histogram:\n\tNumTargets, SiteCount\n",
                words[2],
                all - empty
            ));
            by_values
                .into_iter()
                .for_each(|(values, sites)| out.put(format!("\t{values}, {sites}\n")));
        }
    }
}
