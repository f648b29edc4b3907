//! Writing LLVM's text format.

use super::fit::{Fitted, hottest};
use crate::error::Result;
use crate::instr::TEXT;
use crate::instr::flags::Flag;
use crate::instr::part::{Record, ValueKind};
use crate::instr::read::text::{UNKNOWN_TARGET, reads_as_a_name};
use crate::instr::targets::Targets;
use crate::io::{Sink, parallel};
use crate::monitor::Monitor;
use crate::text::Append;

/// The format has no escapes, so some names would be read as something else.
fn is_a_line(name: &[u8]) -> bool {
    name.trim_ascii() == name
        && !matches!(name.first(), None | Some(b'#'))
        && memchr::memchr2(b'\n', 0, name).is_none()
}

pub(super) fn write(fitted: &Fitted<'_>, monitor: &dyn Monitor, out: Sink<'_>) -> Result<()> {
    let (flags, targets) = (fitted.flags, fitted.profile.targets());
    let traces = &fitted.profile.header.traces;
    let traced = |hashes: &'_ [u64]| {
        hashes.iter().filter_map(|&hash| targets.name(hash)).collect::<Vec<_>>()
    };
    let reads_as_a_function = |name: &[u8]| is_a_line(name) && reads_as_a_name(name);
    let odd_function =
        fitted.records().map(|record| record.name).find(|name| !reads_as_a_function(name));
    let odd_target = targets.known().map(|(_, name)| name).filter(|name| !is_a_line(name)).min();
    let odd_traced = traces
        .kept
        .iter()
        .flat_map(|trace| traced(&trace.functions))
        .find(|name| name.contains(&b','));
    if let Some(name) = odd_function.or(odd_target).or(odd_traced) {
        return Err(TEXT.refuse_name(name));
    }
    let omissions = [
        (flags.has(Flag::ENTRIES_ONLY), "the flag of function entry coverage"),
        (targets.has_unknown(), "the hashes of targets whose names are not known"),
    ];
    TEXT.warn_of_omissions(&omissions, monitor);

    let is_context_sensitive = flags.has(Flag::CONTEXT_SENSITIVE);
    let directives = [
        (is_context_sensitive, "# CSIR level Instrumentation Flag\n:csir\n"),
        (flags.has(Flag::IR) && !is_context_sensitive, "# IR level Instrumentation Flag\n:ir\n"),
        (
            flags.has(Flag::ENTRY_FIRST),
            "# Always instrument the function entry block\n:entry_first\n",
        ),
        (
            flags.has(Flag::LOOP_ENTRIES),
            "# Always instrument the loop entry blocks\n:instrument_loop_entries\n",
        ),
        (flags.has(Flag::BYTE_COVERAGE), "# Instrument block coverage\n:single_byte_coverage\n"),
    ];
    let mut head = Vec::new();
    directives.into_iter().filter(|(is_set, _)| *is_set).for_each(|(_, lines)| head.put(lines));
    if flags.has(Flag::TEMPORAL) {
        put_number(
            ":temporal_prof_traces\n# Num Temporal Profile Traces:\n",
            traces.kept.len() as u64,
            &mut head,
        );
        put_number("# Temporal Profile Trace Stream Size:\n", traces.seen, &mut head);
        for trace in &traces.kept {
            put_number("# Weight:\n", trace.weight, &mut head);
            head.put(traced(&trace.functions).join(&b','));
            head.put(",\n");
        }
        head.push(b'\n');
    }
    out.write_all(&head)?;
    let sizes = fitted.order.iter().map(|&index| fitted.functions.size_of(index));
    parallel::render_each(sizes, out, |position, out| {
        put_record(&fitted.record(fitted.order[position]), &targets, out)
    })
}

#[inline(always)]
fn put_number(before: &str, number: u64, out: &mut Vec<u8>) {
    out.put(before);
    out.put_decimal(number);
    out.push(b'\n');
}

/// Appends one function in the text format.
pub fn put_record(record: &Record<'_>, targets: &Targets<'_>, out: &mut Vec<u8>) {
    out.put(record.name);
    put_number("\n# Func Hash:\n", record.hash, out);
    put_number("# Num Counters:\n", record.counts.len() as u64, out);
    out.put("# Counter Values:\n");
    record.counts.iter().for_each(|&count| put_number("", count, out));
    if !record.bitmap.is_empty() {
        put_number("# Num Bitmap Bytes:\n$", record.bitmap.len() as u64, out);
        out.put("# Bitmap Byte Values:\n");
        record.bitmap.iter().for_each(|byte| out.put(format!("{byte:#x}\n")));
        out.push(b'\n');
    }
    let kinds = ValueKind::ALL.into_iter().filter(|&kind| record.site_counts[kind as usize] > 0);
    if record.site_counts != [0; 3] {
        put_number("# Num Value Kinds:\n", kinds.clone().count() as u64, out);
    }
    for kind in kinds {
        out.put("# ValueKind = ");
        put_number(
            ["IPVK_IndirectCallTarget:\n", "IPVK_MemOPSize:\n", "IPVK_VTableTarget:\n"]
                [kind as usize],
            kind as u64,
            out,
        );
        put_number("# NumValueSites:\n", record.site_counts[kind as usize].into(), out);
        for site in record.sites(kind).map(hottest) {
            put_number("", site.len() as u64, out);
            for &(seen, count) in site {
                match kind {
                    ValueKind::Size => out.put_decimal(seen.value),
                    _ => out.put(targets.name(seen.value).unwrap_or(UNKNOWN_TARGET)),
                }
                put_number(":", count, out);
            }
        }
    }
    out.push(b'\n');
}
