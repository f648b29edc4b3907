//! `show` of an instrumentation profile.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use memchr::memmem::Finder;

use super::inputs::threshold;
use super::options::{Options, Table, parse_value};
use super::show::{put_cutoffs, put_figures};
use crate::distribution::{LLVM_CUTOFFS, MILLION};
use crate::error::Result;
use crate::family::Profile;
use crate::instr::{
    Flag, InstrProfile, Record, Statistics, TEXT, Tally, Targets, ValueKind, put_text_record,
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

/// The functions of a profile that one report is about.
struct Functions<'a> {
    profile: &'a InstrProfile,
    /// In an IR profile, whether they are the context-sensitive ones.
    has_context_bit: Option<bool>,
}

impl<'a> Functions<'a> {
    fn includes(&self, record: &Record<'_>) -> bool {
        self.has_context_bit.is_none_or(|wanted| record.has_context_bit() == wanted)
    }

    fn any(&self, test: impl Fn(&Record<'_>) -> bool) -> bool {
        let mut records = self.profile.parts().iter().flat_map(|part| part.records());
        records.any(|record| self.includes(&record) && test(&record))
    }

    /// Has `put` write each, on many threads. It is told their position in the file.
    fn put_each<State: Default + Send>(
        &self,
        out: Sink<'_>,
        put: impl Fn(&mut State, Position, &Record<'a>, &mut Vec<u8>) + Sync,
    ) -> Result<Vec<State>> {
        const BATCH: usize = 2048;
        let parts = self.profile.parts();
        let batches = parts.iter().enumerate().flat_map(|(number, part)| {
            (0..part.len()).step_by(BATCH).map(move |start| (number, start))
        });
        parallel::render(Vec::from_iter(batches).into_iter(), out, |state, (number, start), out| {
            for index in start..parts[number].len().min(start + BATCH) {
                let record = parts[number].record(index);
                if self.includes(&record) {
                    put(state, (number, index), &record, out);
                }
            }
            Ok(())
        })
    }

    fn list(&self, out: Sink<'_>, put: impl Fn(&Record<'_>, &mut Vec<u8>) + Sync) -> Result<()> {
        self.put_each(out, |(): &mut (), _, record, out| put(record, out)).map(drop)
    }
}

/// A part, and a function in it.
type Position = (usize, usize);

/// A function's largest counter and its name, in the order of the list of the hottest.
type Ranked<'a> = (Reverse<u64>, Position, &'a [u8]);

/// What one thread has found for the text after the functions.
#[derive(Default)]
struct Findings<'a> {
    tally: Tally,
    shown: u64,
    below: u64,
    hottest: BinaryHeap<Ranked<'a>>,
    sites: SiteSizes,
}

/// For each kind, how many sites have each number of values.
type SiteSizes = BTreeMap<(ValueKind, usize), usize>;

pub(super) fn run(profile: &InstrProfile, options: &Options, out: Sink<'_>) -> Result<()> {
    let header = &profile.header;
    let is_ir = header.flags.has(Flag::IR);
    let all = Functions { profile, has_context_bit: is_ir.then(|| options.flag("showcs")) };
    let (shows_all, part_of_name) = (
        options.flag("all-functions"),
        options.get("function").map(|name| Finder::new(name.as_encoded_bytes())),
    );
    let is_asked_for = |record: &Record<'_>| {
        shows_all || part_of_name.as_ref().is_some_and(|part| part.find(record.name).is_some())
    };
    let (cutoff, lists_below) =
        (options.parsed("value-cutoff")?.unwrap_or(0u64), options.flag("list-below-cutoff"));
    if options.flag("text") {
        out.write_all(if is_ir { b":ir\n" } else { b"" })?;
        let targets = profile.targets();
        return all.list(out, |record, out| {
            if is_asked_for(record) {
                put_text_record(record, &targets, out);
            }
        });
    }
    if lists_below {
        writeln!(out, "The list of functions with the maximum counter less than {cutoff}:")?;
    }
    if options.flag("covered") {
        return all.list(out, |record, out| {
            if largest(record) > 0 {
                out.put(record.name);
                out.push(b'\n');
            }
        });
    }

    let is_below = |record: &Record<'_>| cutoff > 0 && largest(record) < cutoff;
    if lists_below {
        all.list(out, |record, out| {
            if is_below(record) {
                out.put("  ");
                out.put(record.name);
                out.put(format!(": (Max = {} Sum = {})\n", largest(record), record.total()));
            }
        })?;
    }
    let is_listed = |record: &Record<'_>| record.is_marked() || !(lists_below || is_below(record));
    let kinds: Vec<_> = KINDS
        .into_iter()
        .filter(|(_, flag, _)| options.flag(flag))
        .map(|(kind, _, words)| (kind, words))
        .collect();
    let targets = (!kinds.is_empty()).then(|| profile.targets());
    let printer = Printer { is_ir, shows_counts: options.flag("counts"), kinds, targets };
    let asks_for_some = shows_all || part_of_name.is_some();
    let shows_some = asks_for_some && all.any(|record| is_listed(record) && is_asked_for(record));
    out.write_all(if shows_some { b"Counters:\n" } else { b"" })?;
    let top = options.parsed("topn")?.unwrap_or(0);
    let most_ranked = if options.flag("hot-func-list") { usize::MAX } else { top };
    let findings = all.put_each(out, |found: &mut Findings<'_>, position, record, out| {
        found.tally.add(record);
        found.below += u64::from(is_below(record));
        if most_ranked > 0 && is_listed(record) && !record.is_marked() {
            let ranked = (Reverse(largest(record)), position, record.name);
            if found.hottest.len() < most_ranked {
                found.hottest.push(ranked);
            } else if let Some(mut coldest) =
                found.hottest.peek_mut().filter(|coldest| ranked < **coldest)
            {
                *coldest = ranked;
            }
        }
        if shows_some && is_listed(record) && is_asked_for(record) {
            found.shown += 1;
            printer.function(record, &mut found.sites, out);
        }
    })?;
    let (mut tallies, mut hottest, mut sites) = (Vec::new(), Vec::new(), SiteSizes::new());
    let (mut shown, mut below) = (0, 0);
    for found in findings {
        tallies.push(found.tally);
        hottest.extend(found.hottest);
        found.sites.into_iter().for_each(|(key, count)| *sites.entry(key).or_default() += count);
        (shown, below) = (shown + found.shown, below + found.below);
    }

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
    if asks_for_some {
        text.put(format!("Functions shown: {shown}\n"));
    }
    let Statistics { counters, functions, max_entry, max_internal } = Statistics::join(tallies);
    put_figures(
        [functions, max_entry, max_internal, counters.counts(), counters.total()],
        &mut text,
    );
    for (relation, count) in
        [("<", below), (">=", functions - below)].into_iter().filter(|_| cutoff > 0)
    {
        text.put(format!(
            "Number of functions with maximum count ({relation} {cutoff}): {count}\n"
        ));
    }
    let at = |cutoff| Ok(counters.threshold(cutoff));
    let hot = options.flag("hot-func-list").then(|| threshold(options, "hot", at)).transpose()?;
    put_hottest(hottest, top, hot, &mut text);
    if shows_some {
        printer.statistics(&sites, &mut text);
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
            &mut text,
        );
    }
    put_header(profile, options, &mut text);
    Ok(out.write_all(&text)?)
}

fn put_hottest(mut ranked: Vec<Ranked<'_>>, top: usize, hot: Option<u64>, out: &mut Vec<u8>) {
    parallel::sort_by_key(&mut ranked, |&(count, position, _)| (count, position));
    if top > 0 {
        out.put(format!("Top {top} functions with the largest internal block counts: \n"));
        ranked.iter().take(top).for_each(|(Reverse(count), _, name)| {
            out.put([b"  ", *name, format!(", max count = {count}\n").as_bytes()].concat())
        });
    }
    if let Some(hot) = hot {
        out.put(format!("# Hot count threshold: {hot}\n"));
        ranked
            .iter()
            .take_while(|(Reverse(count), ..)| *count >= hot)
            .for_each(|(.., name)| out.put([*name, b"\n"].concat()));
    }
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
    #[inline]
    fn function(&self, record: &Record<'_>, sites: &mut SiteSizes, out: &mut Vec<u8>) {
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
                *sites.entry((*kind, site.len())).or_default() += 1;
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

    fn statistics(&self, sites: &SiteSizes, out: &mut Vec<u8>) {
        for (kind, words) in &self.kinds {
            let of_kind = sites.range((*kind, 0)..=(*kind, usize::MAX));
            let mut by_values: BTreeMap<_, _> =
                of_kind.map(|(&(_, values), &sites)| (values, sites)).collect();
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
