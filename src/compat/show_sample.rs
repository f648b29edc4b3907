//! `show --sample`.

use std::cmp::Reverse;
use std::path::Path;

use super::merge::failure;
use super::messages::Messages;
use super::options::{Options, Table};
use super::show::{put_cutoffs, put_figures};
use super::{inputs, put_columns};
use crate::diff::fraction;
use crate::distribution::HOT_CUTOFF;
use crate::error::Result;
use crate::family::{Item, Profile};
use crate::io::{Input, Sink};
use crate::monitor::Monitor;
use crate::names::name_hash;
use crate::sample::{
    EXTBINARY, Entry, Function, Kind, SampleProfile, Sections, Tree, Walk, head_estimate, render,
};
use crate::text::Append;

pub(super) const OPTIONS: Table = &[
    ("show-prof-sym-list", "Show the symbol list"),
    ("show-sec-info-only", "Show only the sections of an extbinary profile"),
];

pub(super) fn run(path: &Path, as_json: bool, options: &Options, out: Sink<'_>) -> Result<()> {
    let profile = inputs::sample(path, options)?;
    if options.flag("show-sec-info-only") {
        if profile.encoding() == EXTBINARY {
            return sections(path, out);
        }
        Messages.warn("-show-sec-info-only is only supported for sample profile in extbinary format and is ignored for other formats.");
        return Ok(());
    }
    match options.get("function").filter(|_| !options.flag("all-functions")) {
        Some(_) if as_json => {
            return Err(failure(
                "the JSON format is supported only when all functions are to be printed",
            ));
        }
        None if as_json => profile.write_llvm_json(out)?,
        None => dump(&profile, &profile.records.hottest_first(), out)?,
        Some(name) => dump_one(&profile, name.as_encoded_bytes(), out)?,
    }
    let mut text = Vec::new();
    if options.flag("show-prof-sym-list") {
        text.put("======== Dump profile symbol list ========\n");
        profile.symbols.iter().for_each(|symbol| text.put([symbol, b"\n"].concat()));
    }
    if options.flag("detailed-summary") {
        let summary = profile.summary()?;
        let [total, _, max_head, lines, functions] = summary.figures;
        put_figures([functions, max_head, 0, lines, total], &mut text);
        put_cutoffs(&summary.cutoffs, lines, &mut text);
    }
    let top = options.parsed("topn")?.filter(|&top| top > 0);
    if options.flag("hot-func-list") || top.is_some() {
        put_hot_functions(&profile, top.unwrap_or(usize::MAX), &mut text)?;
    }
    Ok(out.write_all(&text)?)
}

fn dump_one(profile: &SampleProfile, name: &[u8], out: Sink<'_>) -> Result<()> {
    let (records, hash) = (&profile.records, name_hash(name).to_string());
    let is_it = |function: &&Function| {
        let own = records.names().get(function.name);
        let mut context = Vec::new();
        records.put_callers(function, &mut context);
        name.strip_prefix(&context[..]) == Some(own)
            || (records.names().is_hashed() && context.is_empty() && own == hash.as_bytes())
    };
    match records.functions().iter().find(is_it) {
        Some(function) => dump(profile, &[function], out),
        None => Ok(out.write_all(b"Function: : 0, 0, 0 sampled lines\nNo samples collected in the function's body\nNo inlined callsites in this function\n")?),
    }
}

fn dump(profile: &SampleProfile, functions: &[&Function], out: Sink<'_>) -> Result<()> {
    render(&profile.records, functions, 32 << 10, out, |(): &mut (), function, walk, out| {
        out.put("Function: ");
        profile.records.put_callers(function, out);
        out.put(profile.records.names().get(function.name));
        put_node(profile, function.total, 1, walk, out);
    })
}

/// Appends all of a node after its name.
fn put_node(
    profile: &SampleProfile,
    total: u64,
    depth: u16,
    walk: &mut Walk<'_>,
    out: &mut Vec<u8>,
) {
    let (names, preamble, lines) =
        (profile.records.names(), walk.preamble(depth), walk.lines_ahead());
    let start = |out: &mut Vec<u8>, more: usize, text: &str| {
        out.resize(out.len() + 4 * usize::from(depth - 1) + more, b' ');
        out.put(text);
    };
    let start_entry = |out: &mut Vec<u8>, entry: Entry| {
        start(out, 2, "");
        entry.location().put(out);
        out.put(": ");
    };
    out.put(": ");
    if preamble.checksum != 0 {
        out.put(format!("CFG checksum {}\n", preamble.checksum));
    }
    for (number, after) in
        [(total, ", "), (preamble.head, ", "), (lines as u64, " sampled lines\n")]
    {
        out.put_decimal(number);
        out.put(after);
    }
    start(
        out,
        0,
        if lines > 0 {
            "Samples collected in the function's body {\n"
        } else {
            "No samples collected in the function's body\n"
        },
    );
    while let Some(line) = walk.next(depth, Kind::Line) {
        start_entry(out, line);
        out.put_decimal(line.value);
        for (index, call) in walk.calls().iter().enumerate() {
            out.put(if index == 0 { ", calls: " } else { " " });
            out.put(names.get(call.name()));
            out.push(b':');
            out.put_decimal(call.value);
        }
        out.push(b'\n');
    }
    if lines > 0 {
        start(out, 0, "}\n");
    }
    let has_inlinees = walk.peek(depth, Kind::Inlinee).is_some();
    start(
        out,
        0,
        if has_inlinees {
            "Samples collected in inlined callsites {\n"
        } else {
            "No inlined callsites in this function\n"
        },
    );
    while let Some(inlinee) = walk.next(depth, Kind::Inlinee) {
        start_entry(out, inlinee);
        out.put("inlined callee: ");
        out.put(names.get(inlinee.name()));
        put_node(profile, inlinee.value, depth + 1, walk, out);
    }
    if has_inlinees {
        start(out, 0, "}\n");
    }
    walk.vtables(depth).for_each(drop);
}

fn put_hot_functions(profile: &SampleProfile, top: usize, out: &mut Vec<u8>) -> Result<()> {
    let hot = profile.summary()?.threshold(HOT_CUTOFF);
    let figures = profile.records.map(|_, tree: &Tree| {
        let values =
            |kind| tree.entries.iter().filter(move |entry| entry.is(kind)).map(|entry| entry.value);
        let head =
            values(Kind::Head).next().filter(|&head| head > 0 && profile.traits.has_contexts);
        (
            values(Kind::Line).max().unwrap_or(0),
            head.unwrap_or_else(|| head_estimate(&tree.entries)),
        )
    })?;
    let view = profile.view()?;
    let (items, whole) = (view.items(), view.sections()[0].weight);
    let mut listed: Vec<(&Item<'_>, _)> =
        items.iter().zip(figures).filter(|(_, (largest, _))| *largest >= hot).collect();
    listed.sort_by_key(|(item, _)| (Reverse(item.weight), item.context, item.name));
    let part = listed.iter().map(|(item, _)| item.weight).fold(0, u64::saturating_add);
    let percent = |part, whole| format!("{:.2}%", fraction(part, whole) * 100.0);
    let (count, all) = (listed.len() as u64, items.len() as u64);
    out.put(format!("{count} out of {all} functions with profile ({}) are considered hot functions (max sample >= {hot}).\n", percent(count, all)));
    out.put(format!(
        "{part} out of {whole} profile counts ({}) are from hot functions.\n",
        percent(part, whole)
    ));
    const COLUMNS: [usize; 4] = [1, 24, 42, 58];
    put_columns(
        out,
        &COLUMNS,
        &["Total sample (%)", "Max sample", "Entry sample", "Function name"],
    );
    for (item, (largest, entries)) in listed.into_iter().take(top) {
        let total = format!("{} ({})", item.weight, percent(item.weight, whole));
        put_columns(
            out,
            &COLUMNS,
            &[
                total.into(),
                largest.to_string().into(),
                entries.to_string().into(),
                item.full_name(),
            ],
        );
    }
    Ok(())
}

type FlagWords = &'static [(u32, &'static str)];

/// Each type of section, its name, and the words for its own flags from bit 32 up.
const SECTIONS: [(u64, &str, FlagWords); 7] = [
    (
        1,
        "ProfileSummarySection",
        &[(32, "partial"), (33, "context"), (36, "preInlined"), (34, "fs-discriminator")],
    ),
    (2, "NameTableSection", &[(33, "fixlenmd5"), (32, "md5"), (34, "uniq")]),
    (3, "ProfileSymbolListSection", &[]),
    (4, "FuncOffsetTableSection", &[(32, "ordered")]),
    (5, "FunctionMetadata", &[(32, "probe"), (33, "attr")]),
    (6, "CSNameTableSection", &[]),
    (32, "LBRProfileSection", &[]),
];

fn sections(path: &Path, out: Sink<'_>) -> Result<()> {
    let table = Sections::read(&Input::new(path).open()?.into_bytes()?)?.table;
    for section in &table {
        let (_, name, own) = SECTIONS
            .into_iter()
            .find(|(kind, ..)| *kind == section.kind)
            .unwrap_or((0, "UnknownSection", &[]));
        let flags = [(0, "compressed"), (1, "flat")]
            .iter()
            .chain(own)
            .filter(|(bit, _)| section.flags >> bit & 1 != 0);
        let words = Vec::from_iter(flags.map(|(_, word)| *word))
            .join(",")
            .replace("fixlenmd5,md5", "fixlenmd5");
        writeln!(
            out,
            "{name} - Offset: {}, Size: {}, Flags: {{{words}}}",
            section.offset, section.size
        )?;
    }
    let (header, sizes) = (
        table.first().map_or(0, |first| first.offset),
        table.iter().map(|section| section.size).fold(0, u64::saturating_add),
    );
    Ok(writeln!(
        out,
        "Header Size: {header}\nTotal Sections Size: {sizes}\nFile Size: {}",
        header.saturating_add(sizes)
    )?)
}
