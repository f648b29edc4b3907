//! Reading raw profiles, versions 4 to 11.

mod addresses;
mod correlate;
mod dwarf;
mod header;
mod module;
mod record;

use std::sync::Arc;

pub use correlate::debug_functions;
pub use dwarf::DebugFunction;
pub(in crate::instr) use header::MAGICS;
use header::{RawHeader, Sections};
use module::{CountMap, Module, first_stray};
use record::{Bases, Format, RawRecord};

use super::blocks;
use super::names::Chunks;
use crate::error::{Error, Result};
use crate::family::{Recent, Session, Source, conflict};
use crate::instr::RAW;
use crate::instr::part::Part;
use crate::instr::profile::{Header, InstrProfile};
use crate::instr::release::Label;
use crate::instr::traces::{Trace, Traces};
use crate::io::{Bytes, Cursor};

/// The version word and build ids, as far as the file has them.
pub(in crate::instr) fn identify(file: &Bytes) -> (Option<u64>, Vec<Vec<u8>>) {
    let mut cursor = file.cursor();
    let ids = RawHeader::read(&mut cursor).and_then(|header| header.build_ids(&mut cursor));
    (header::opening(&mut file.cursor()).ok().map(|(_, word)| word), ids.unwrap_or_default())
}

/// Words for what is unusual about the file.
pub(in crate::instr) fn traits(file: &Bytes) -> impl Iterator<Item = &'static str> {
    let words = RawHeader::read(&mut file.cursor()).ok().map(|header| {
        let machine = header.machine;
        [
            (machine.pointer_bytes == 4, "32_bit"),
            (machine.order.is_big_endian, "big_endian"),
            (header.is_correlated(), "correlated"),
        ]
    });
    words.into_iter().flatten().filter_map(|(is_so, word)| is_so.then_some(word))
}

/// A module, with all that a file must have in common with it.
struct Known {
    kind: (header::Machine, u64),
    section_sizes: [usize; 3],
    names: [Box<[u8]>; 2],
    records: Box<[u8]>,
    bases: Bases,
    module: Arc<Module>,
}

#[derive(Default)]
struct Memory {
    modules: Recent<Known>,
    chunks: Chunks,
}

pub(super) fn read(source: &Source, session: &Session) -> Result<InstrProfile> {
    let mut reader = Reader {
        session,
        memory: session.memory(),
        header: Header::default(),
        parts: Vec::new(),
        timestamps: Vec::new(),
    };
    let mut cursor = source.bytes.cursor();
    // A program and each of its shared libraries append a profile of their own.
    while !cursor.is_at_end() {
        reader.profile(&mut cursor, &source.name)?;
        let zeros = cursor.rest().iter().take_while(|&&byte| byte == 0).count();
        cursor.take(zeros as u64, "padding")?;
    }
    let Reader { mut header, parts, mut timestamps, .. } = reader;
    if !timestamps.is_empty() {
        timestamps.sort_unstable();
        let trace =
            Trace { weight: 1, functions: timestamps.into_iter().map(|(_, hash)| hash).collect() };
        header.traces = Traces { kept: vec![trace], seen: 1 };
    }
    let file_version = header::opening(&mut source.bytes.cursor())?.1;
    Ok(InstrProfile { file_version, ..InstrProfile::new(RAW, source.name.clone(), header, parts) })
}

struct Reader<'a> {
    session: &'a Session,
    memory: Arc<Memory>,
    header: Header,
    parts: Vec<Part>,
    timestamps: Vec<(u64, u64)>,
}

impl Reader<'_> {
    fn profile(&mut self, cursor: &mut Cursor<'_>, name: &str) -> Result<()> {
        let start = cursor.place();
        let raw = RawHeader::read(cursor)?;
        let (flags, format) = (raw.flags.of_profile()?, Format::new(raw.machine, raw.version));
        let build_ids = raw.build_ids(cursor)?;
        let sections = raw.sections(format.size, cursor)?;
        let first_part = self.parts.len();
        if !sections.records.is_at_end() {
            // Remembering a module takes a copy of its records, and another profile needs room for them.
            let may_recur =
                self.session.has_many_files || cursor.rest().len() > sections.records.rest().len();
            let read = |map: &CountMap| {
                let mut part = map.part(&raw, &sections)?;
                values(map, &raw, cursor, &mut part)?;
                addresses::resolve(&mut part.values, raw.machine, format, &sections);
                Ok(part)
            };
            let (module, part) = self.module(&raw, format, &sections, may_recur, read)?;
            self.add(&module, part, &raw, &sections);
        }
        if raw.is_correlated() {
            let module =
                correlate::module(self.session, &self.memory.chunks, &raw, &sections, &build_ids)?;
            self.add(&module, module.map.part(&raw, &sections)?, &raw, &sections);
        }
        if first_part == 0 {
            self.header.flags = flags;
        } else if self.parts.len() > first_part {
            if let Some([first, later]) = self.header.flags.difference(flags) {
                return Err(conflict(
                    (&format!("the first profile in {name}"), first),
                    (&format!("the one at {start}"), later),
                ));
            }
            self.header.flags = self.header.flags.or(flags);
        }
        self.header.label =
            self.header.label.or(Label::of_raw(raw.version, flags, &self.parts[first_part..]));
        self.header.build_ids.extend(build_ids);
        Ok(())
    }

    fn add(&mut self, module: &Module, part: Part, raw: &RawHeader, sections: &Sections<'_>) {
        self.timestamps.extend(module.map.timestamps(raw, sections));
        self.parts.push(Part { layout: module.layout.clone(), ..part });
    }

    /// The module of this profile, and the counts that `read` finds with its map. It is an earlier
    /// file's if every record and name is the same.
    fn module(
        &self,
        raw: &RawHeader,
        format: Format,
        sections: &Sections<'_>,
        may_recur: bool,
        read: impl FnOnce(&CountMap) -> Result<Part> + Send,
    ) -> Result<(Arc<Module>, Part)> {
        let records = sections.records.rest();
        let kind = (raw.machine, raw.flags.version_word(raw.version));
        let section_sizes =
            [sections.counters.rest(), sections.bitmap, sections.uniform_counters].map(<[u8]>::len);
        let names = [sections.names.rest(), sections.vtable_names.rest()];
        let bases = |is_relative| Bases {
            deltas: raw.deltas,
            is_relative,
            is_present: section_sizes.map(|size| size > 0),
        };
        let fingerprint = (section_sizes, records.len(), names[0].len(), &records[..16]);
        let is_same = |known: &Known| {
            (known.kind, known.section_sizes) == (kind, section_sizes)
                && known.names.iter().zip(names).all(|(known, names)| **known == *names)
                && known.records.len() == records.len()
                && format.are_same(
                    (records, bases(known.bases.is_relative)),
                    (&known.records, known.bases),
                )
        };
        if let Some(known) = self.memory.modules.find(fingerprint, is_same) {
            return Ok((known.module.clone(), read(&known.module.map)?));
        }

        let count = || {
            let is_relative = are_relative(raw, sections, |is_relative| {
                format.records(records, bases(is_relative))
            })?;
            let unnamed =
                CountMap::new(format.records(records, bases(is_relative)), raw, sections)?;
            Ok((read(&unnamed.0)?, unnamed, bases(is_relative)))
        };
        let ((part, unnamed, bases), named) =
            self.memory.chunks.names_beside(sections.names, count)?;
        let module =
            Arc::new(Module::new(unnamed, format.records(records, bases), named, sections)?);
        if may_recur {
            let (names, records) = (names.map(Box::from), records.into());
            let known =
                Known { kind, section_sizes, names, records, bases, module: module.clone() };
            self.memory.modules.keep(fingerprint, known);
        }
        Ok((module, part))
    }
}

/// Whether pointers count from their records, which `decoded` gives for either answer. Fails if a
/// record is a stray.
fn are_relative<Records: Iterator<Item = RawRecord>>(
    raw: &RawHeader,
    sections: &Sections<'_>,
    decoded: impl Fn(bool) -> Records,
) -> Result<bool> {
    let check =
        |is_relative| first_stray(decoded(is_relative), raw, sections).map_or(Ok(is_relative), Err);
    // Pointers became relative some time before the version said so.
    let retry =
        |stray| if matches!(raw.version, 6 | 7) { check(true).or(Err(stray)) } else { Err(stray) };
    check(raw.version >= 8).or_else(retry).map_err(|stray| {
        let size = Format::new(raw.machine, raw.version).size;
        Error::expected("a function whose counters lie inside their section")
            .at(sections.records.place().advanced(stray * size))
            .advise("the file is damaged, or the program mixes code and a profile runtime of different LLVM releases")
    })
}

/// Reads a block of values for each function that has sites.
fn values(map: &CountMap, raw: &RawHeader, cursor: &mut Cursor<'_>, part: &mut Part) -> Result<()> {
    if cursor.is_at_end() && !map.with_sites.is_empty() {
        return Err(cursor.expected("value data, but the file ends").advise(
            "the file is cut short, or was written in continuous mode (%c), which needs `-mllvm -disable-vp`",
        ));
    }
    for &(function, sites) in &map.with_sites {
        let (start, mut found) = (*cursor, [0; 3]);
        blocks::values(cursor, raw.machine.order, function, &mut found, &mut part.values)?;
        let sites = sites.map(u32::from);
        if found != sites {
            return Err(start.expected(format_args!(
                "value data for {sites:?} sites of each kind, found {found:?}"
            )));
        }
    }
    Ok(())
}
