//! Reading the extensible binary encoding, in the layouts of LLVM 10 and later.

use std::ops::Range;

use super::index::{self, Index, Key};
use super::sections::{Section, Sections};
use super::{binary, context};
use crate::error::{Error, Result};
use crate::io::Bytes;
use crate::names::{Interner, NameId};
use crate::sample::EXTBINARY;
use crate::sample::layout::{flag, section};
use crate::sample::names::Names;
use crate::sample::profile::SampleProfile;
use crate::sample::record::{self, Metadata};
use crate::sample::records::{Frame, Layout, MAX_CONTEXT_FRAMES, Provenance, Records, Store};
use crate::sample::statistics::StoredSummary;

pub(super) fn read(file: &Bytes, provenance: &Provenance) -> Result<SampleProfile> {
    let sections = Sections::read(file)?;
    sections.check()?;
    let mut traits = sections.traits();
    let summary =
        sections.payload_of(section::SUMMARY)?.map(|bytes| summary(&bytes)).transpose()?;
    let mut records = Records { names: names(&sections)?, ..Records::default() };
    let name_ids: Vec<NameId> = (0..records.names.list.len() as NameId).collect();

    let keys = if !sections.lists(section::CONTEXTS) {
        bracketed_keys(&mut records, &mut traits.has_contexts)?
    } else if traits.has_contexts {
        context_table(
            &sections.payload_of(section::CONTEXTS)?.unwrap_or_default(),
            &name_ids,
            &mut records.frames,
        )?
    } else {
        Key::plain(&records.names)
    };
    let (metadata, metadata_ranges) =
        metadata(&sections, traits.has_contexts, &keys, &name_ids)?.unzip();

    let has_vtables = sections.flags(section::SUMMARY) & flag::SUMMARY_VTABLES != 0;
    let parts = function_sections(&sections)?;
    // A table that lists fewer functions than there are would hide the rest inside other records.
    let listed: usize = parts.iter().map(|part| part.table.as_ref().map_or(0, Vec::len)).sum();
    let trusts_tables = !traits.has_contexts
        && summary.as_ref().is_some_and(|summary| summary.functions() == listed as u64);
    let mut findings = Vec::new();
    for FunctionSection { bytes, table, is_indexed_otherwise } in parts {
        let layout = Layout::Llvm { has_vtables, metadata: metadata.clone() };
        let store = Store { bytes, layout, name_ids: name_ids.clone() };
        let table = table.unwrap_or_default();
        let index = match trusts_tables.then(|| index::by_table(&store, &keys, &table)).flatten() {
            Some(index) => index,
            None => index::by_walking(&store, &keys, has_vtables)?,
        };
        if sections.lists(section::OFFSETS) && !is_indexed_otherwise && !agrees(&index, &table) {
            findings = vec![WRONG_OFFSETS.to_string()];
        }
        let store_number = records.stores.len() as u32;
        records.stores.push((store, provenance.clone()));
        records.functions.extend(index.into_iter().map(|(key, mut function)| {
            function.store = store_number;
            function.metadata = metadata_ranges.as_ref().map_or(0..0, |ranges| ranges[key].clone());
            function
        }));
    }

    let symbols = sections.payload_of(section::SYMBOLS)?.unwrap_or_default();
    let symbols = binary::strings(&symbols, &mut symbols.cursor(), None)?;
    let profile = SampleProfile::new(EXTBINARY, traits, vec![records])?.with_symbols(symbols);
    Ok(SampleProfile { stored_summary: summary, findings, ..profile })
}

const WRONG_OFFSETS: &str =
    "the offset table disagrees with the records, so a compiler would miss functions";

fn agrees(index: &Index, table: &[(usize, usize)]) -> bool {
    index.iter().map(|(key, function)| (function.bytes.start, *key)).eq(table.iter().copied())
}

fn summary(bytes: &Bytes) -> Result<StoredSummary> {
    let mut cursor = bytes.cursor();
    let summary = StoredSummary::read(&mut cursor)?;
    cursor.finish("the summary").map(|()| summary)
}

fn names(sections: &Sections) -> Result<Names> {
    let Some(bytes) = sections.payload_of(section::NAMES)? else { return Ok(Names::default()) };
    let has = |flag| sections.flags(section::NAMES) & flag != 0;
    let mut cursor = bytes.cursor();
    let names = if has(flag::NAMES_FIXED_LENGTH | flag::NAMES_EYTZINGER) {
        // The Eytzinger form has three arrays, one after another, behind their three lengths.
        let mut count = 0u64;
        for _ in 0..if has(flag::NAMES_EYTZINGER) { 3 } else { 1 } {
            count = count.saturating_add(cursor.uleb("the number of names")?);
        }
        let hashes = cursor.take(count.saturating_mul(8), "the hashes of names")?;
        Names::hashed(hashes.as_chunks().0.iter().map(|&hash| u64::from_le_bytes(hash)))
    } else if has(flag::NAMES_MD5) {
        binary::short_hashes(&mut cursor)?
    } else {
        binary::spelled_names(&bytes, &mut cursor)?
    };
    cursor.finish("the name table").map(|()| names)
}

fn context_table(bytes: &Bytes, name_ids: &[NameId], frames: &mut Vec<Frame>) -> Result<Vec<Key>> {
    let mut cursor = bytes.cursor();
    let mut keys = Vec::new();
    for _ in 0..cursor.uleb("the number of contexts")? {
        let (start, first) = (cursor, frames.len());
        let count = cursor.uleb("a context's number of frames")?;
        if count > MAX_CONTEXT_FRAMES as u64 {
            return Err(context::too_long().at(start.place()));
        }
        for _ in 0..count {
            let name = *cursor.lookup(name_ids, "a name index")?;
            frames.push(Frame { name, location: record::location(&mut cursor)? });
        }
        let leaf = frames
            .pop()
            .filter(|_| count > 0)
            .ok_or_else(|| start.expected("a context with a frame"))?;
        keys.push(Key { name: leaf.name, callers: first as u32..frames.len() as u32 });
    }
    cursor.finish("the context table").map(|()| keys)
}

/// The keys of a file with no context table. Before LLVM 14, contexts were names in brackets.
fn bracketed_keys(records: &mut Records, has_contexts: &mut bool) -> Result<Vec<Key>> {
    let mut keys = Key::plain(&records.names);
    let old = records.names.list.clone();
    let (mut new, mut callers) = (Interner::default(), Vec::new());
    let mut found_context = false;
    for (key, name) in keys.iter_mut().zip(old.iter()) {
        if let Some(leaf) =
            context::parse(name, &mut callers, |name| old.len() as NameId + new.intern(name))?
        {
            let first = records.frames.len() as u32;
            records.frames.extend_from_slice(&callers);
            *key = Key { name: leaf, callers: first..records.frames.len() as u32 };
            found_context = true;
        }
    }
    if found_context {
        records.names.list = old.iter().chain(new.into_list().iter()).collect();
    } else if *has_contexts && !old.is_empty() {
        return Err(Error::unsupported(
            "this sample profile is context-sensitive, but its contexts were not stored",
        )
        .advise("write it again without --split-layout, and before LLVM 14 without --use-md5"));
    }
    *has_contexts |= found_context;
    Ok(keys)
}

/// The metadata section, and where in it each key's node lies.
fn metadata(
    sections: &Sections,
    has_contexts: bool,
    keys: &[Key],
    name_ids: &[NameId],
) -> Result<Option<(Metadata, Vec<Range<usize>>)>> {
    let Some(bytes) = sections.payload_of(section::METADATA)? else { return Ok(None) };
    let has = |flag| sections.flags(section::METADATA) & flag != 0;
    let read = |has_inlinees| {
        let (has_checksums, has_attributes) =
            (has(flag::METADATA_CHECKSUMS), has(flag::METADATA_ATTRIBUTES));
        let metadata =
            Metadata { bytes: bytes.clone(), has_checksums, has_attributes, has_inlinees };
        let mut ranges = vec![0..0; keys.len()];
        let mut cursor = bytes.cursor();
        while !cursor.is_at_end() {
            let field = cursor;
            let key = cursor.uleb("a function's name index")?;
            field.element(keys, key, "a function's name index")?;
            let start = cursor.position();
            metadata.decode(&mut cursor, name_ids, 1, &mut |_| {})?;
            ranges[key as usize] = start..cursor.position();
        }
        Ok(Some((metadata, ranges)))
    };
    // LLVM 14 added inlinees here together with the context table, which split files never have.
    if sections.is_split() && !has_contexts {
        read(true).or_else(|error: Error| read(false).map_err(|_| error))
    } else {
        read(!has_contexts && sections.lists(section::CONTEXTS))
    }
}

struct FunctionSection {
    bytes: Bytes,
    /// `None` if there is no offset table that we can read.
    table: Option<Vec<(usize, usize)>>,
    is_indexed_otherwise: bool,
}

/// Each section of functions, with the offset table that comes before it in the section table.
fn function_sections(sections: &Sections) -> Result<Vec<FunctionSection>> {
    let mut found = Vec::new();
    let mut offsets: Option<&Section> = None;
    for section in sections.all() {
        match section.kind {
            section::OFFSETS => offsets = Some(section),
            section::FUNCTIONS => {
                let offsets = offsets.take();
                let is_indexed_otherwise =
                    offsets.is_some_and(|offsets| offsets.flags & flag::OFFSETS_EYTZINGER != 0);
                let read = |offsets| index::offset_table(sections.payload(offsets)?.cursor());
                let table = offsets.filter(|_| !is_indexed_otherwise).map(read).transpose()?;
                found.push(FunctionSection {
                    bytes: sections.payload(section)?,
                    table,
                    is_indexed_otherwise,
                });
            }
            _ => {}
        }
    }
    Ok(found)
}
