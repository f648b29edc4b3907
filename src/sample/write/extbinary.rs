//! Writing the extensible binary encoding, in the layout of LLVM 14 and later.
//!
//! All sections are made before the first byte goes out, so the output need not be seekable.

use super::binary::{self, BATCH_BYTES, Encoder, put_list, put_location};
use super::survey::Survey;
use super::walk::{self, Walk};
use crate::distribution::LLVM_CUTOFFS;
use crate::error::Result;
use crate::family::WriteOptions;
use crate::io::{Sink, parallel, zlib};
use crate::names::NameId;
use crate::sample::EXTBINARY;
use crate::sample::entry::Kind;
use crate::sample::layout::{EXTBINARY_MAGIC, VERSION, flag, section};
use crate::sample::names::has_unique_suffix;
use crate::sample::profile::SampleProfile;
use crate::sample::records::{Function, Records};
use crate::sample::statistics::Statistics;
use crate::sample::tree::Tree;
use crate::text::{Append, decimal};

/// The order in which a compiler must read the sections, as positions in the file.
const READING_ORDER: &[usize] = &[0, 1, 2, 5, 3, 4, 6];
const SPLIT_READING_ORDER: &[usize] = &[0, 1, 3, 2, 5, 4, 6, 7];

struct Section {
    kind: u64,
    flags: u64,
    parts: Vec<Vec<u8>>,
}

impl Section {
    fn new(kind: u64, flags: &[(bool, u64)], parts: Vec<Vec<u8>>) -> Section {
        Section {
            kind,
            flags: flags.iter().map(|&(is_set, flag)| u64::from(is_set) * flag).sum(),
            parts,
        }
    }

    fn size(&self) -> u64 {
        self.parts.iter().map(|part| part.len() as u64).sum()
    }

    fn compressed(self) -> Result<Section> {
        let flags = self.flags | flag::COMPRESSED;
        if self.size() == 0 {
            return Ok(Section { flags, ..self });
        }
        let packed = zlib::deflate(&self.parts)?;
        let mut sizes = Vec::new();
        sizes.put_uleb(self.size());
        sizes.put_uleb(packed.len() as u64);
        Ok(Section { kind: self.kind, flags, parts: vec![sizes, packed] })
    }
}

pub(super) fn write(
    profile: &SampleProfile,
    survey: &Survey,
    options: &WriteOptions,
    out: Sink<'_>,
) -> Result<()> {
    let indices = survey.table_indices();
    let by_context =
        if profile.traits.has_contexts { profile.records.by_key() } else { Vec::new() };
    let writer = Writer {
        profile,
        encoder: Encoder { indices: &indices, has_vtables: survey.has(Kind::Vtable) },
        has_attributes: profile.traits.has_contexts
            || profile.traits.is_preinlined
            || survey.has(Kind::Attributes),
        by_context: &by_context,
    };
    let (summary, names, symbols) = (writer.summary()?, writer.names(survey)?, writer.symbols()?);
    let order = profile.records.hottest_first();
    // The split layout has no place for a context table.
    let (mut sections, reading_order) = if options.split && !profile.traits.has_contexts {
        let nested = profile.records.map(|function, tree| {
            tree.entries.iter().any(|entry| entry.is(Kind::Inlinee)).then_some(function.name)
        })?;
        let nested: hashbrown::HashSet<_> = nested.into_iter().flatten().collect();
        let (nested, flat): (Vec<_>, Vec<_>) =
            order.into_iter().partition(|function| nested.contains(&function.name));
        let ([functions, offsets, mut metadata], flat) =
            (writer.functions(&nested)?, writer.functions(&flat)?);
        let [flat_functions, flat_offsets, more] =
            flat.map(|section| Section { flags: section.flags | flag::FLAT, ..section });
        metadata.parts.extend(more.parts);
        (
            vec![
                summary,
                names,
                functions,
                offsets,
                flat_functions,
                flat_offsets,
                symbols,
                metadata,
            ],
            SPLIT_READING_ORDER,
        )
    } else {
        let [functions, offsets, metadata] = writer.functions(&order)?;
        (
            vec![summary, names, writer.contexts(), functions, symbols, offsets, metadata],
            READING_ORDER,
        )
    };
    if options.compress {
        sections = sections.into_iter().map(Section::compressed).collect::<Result<_>>()?;
    }

    let mut header = Vec::from(EXTBINARY_MAGIC);
    header.put_uleb(VERSION);
    header.put((sections.len() as u64).to_le_bytes());
    let first = (header.len() + 32 * sections.len()) as u64;
    for &position in reading_order {
        let offset = first + sections[..position].iter().map(Section::size).sum::<u64>();
        let section = &sections[position];
        for word in [section.kind, section.flags, offset, section.size()] {
            header.put(word.to_le_bytes());
        }
    }
    out.write_all(&header)?;
    Ok(sections
        .iter()
        .flat_map(|section| &section.parts)
        .try_for_each(|part| out.write_all(part))?)
}

struct Writer<'a> {
    profile: &'a SampleProfile,
    encoder: Encoder<'a>,
    has_attributes: bool,
    /// The context table; empty if the profile has no contexts.
    by_context: &'a [&'a Function],
}

/// The part of each section that a run of functions makes.
#[derive(Default)]
struct Batch {
    records: Vec<u8>,
    /// Keys, and offsets into `records`.
    offsets: Vec<(u32, usize)>,
    metadata: Vec<u8>,
}

impl Writer<'_> {
    fn records(&self) -> &Records {
        &self.profile.records
    }

    fn index(&self, name: NameId) -> NameId {
        self.encoder.indices[name as usize]
    }

    fn summary(&self) -> Result<Section> {
        let traits = self.profile.traits;
        let mut bytes = Vec::new();
        Statistics::of(self.profile)?.to_stored(&LLVM_CUTOFFS).write(&mut bytes);
        let flags = [
            (traits.is_partial, flag::SUMMARY_PARTIAL),
            (traits.has_contexts, flag::SUMMARY_CONTEXTS),
            (traits.has_fs_discriminators, flag::SUMMARY_FS_DISCRIMINATORS),
            (traits.is_preinlined, flag::SUMMARY_PREINLINED),
            (self.encoder.has_vtables, flag::SUMMARY_VTABLES),
        ];
        Ok(Section::new(section::SUMMARY, &flags, vec![bytes]))
    }

    fn names(&self, survey: &Survey) -> Result<Section> {
        let names = &self.records().names;
        let used = survey.used(names).map(|(name, _)| name);
        let mut bytes = Vec::new();
        if names.is_hashed {
            bytes.put_uleb(used.clone().count() as u64);
            used.clone()
                .for_each(|hash| bytes.put(decimal(hash).unwrap_or_default().to_le_bytes()));
        } else {
            binary::spelled_names(names, survey, EXTBINARY, &mut bytes)?;
        }
        let has_suffixes =
            self.profile.traits.hashes_unique_suffixes || used.clone().any(has_unique_suffix);
        let flags = [
            (names.is_hashed, flag::NAMES_MD5 | flag::NAMES_FIXED_LENGTH),
            (has_suffixes, flag::NAMES_UNIQUE_SUFFIX),
        ];
        Ok(Section::new(section::NAMES, &flags, vec![bytes]))
    }

    fn contexts(&self) -> Section {
        let mut bytes = Vec::new();
        bytes.put_uleb(self.by_context.len() as u64);
        for function in self.by_context {
            bytes.put_uleb(function.callers.len() as u64 + 1);
            for frame in self.records().context(function) {
                bytes.put_uleb(self.index(frame.name));
                put_location(frame.location, &mut bytes);
            }
        }
        Section::new(section::CONTEXTS, &[], vec![bytes])
    }

    fn symbols(&self) -> Result<Section> {
        let symbols = self.profile.symbols.iter();
        if let Some(symbol) = symbols.clone().find(|symbol| memchr::memchr(0, symbol).is_some()) {
            return Err(EXTBINARY.refuse_name(symbol));
        }
        let mut bytes = Vec::new();
        binary::put_strings(symbols, &mut bytes);
        Ok(Section::new(section::SYMBOLS, &[], vec![bytes]))
    }

    fn key(&self, function: &Function) -> u32 {
        if !self.profile.traits.has_contexts {
            return self.index(function.name);
        }
        self.by_context.partition_point(|other| self.records().compare(other, function).is_lt())
            as u32
    }

    /// The sections of records, offsets and metadata.
    fn functions(&self, order: &[&Function]) -> Result<[Section; 3]> {
        let traits = self.profile.traits;
        let (mut records, mut offsets, mut metadata) = (Vec::new(), Vec::new(), Vec::new());
        let mut size = 0;
        let append = |batch: Batch| {
            offsets.extend(batch.offsets.iter().map(|&(key, offset)| (key, size + offset)));
            size += batch.records.len();
            records.push(batch.records);
            metadata.push(batch.metadata);
            Ok(())
        };
        parallel::pipeline(
            walk::batches(order, BATCH_BYTES),
            |tree, batch| self.batch(batch, tree),
            append,
        )?;
        // The compiler finds the contexts below a function by their order in this table.
        if traits.has_contexts {
            offsets.sort_unstable();
        }
        let mut table = Vec::new();
        table.put_uleb(offsets.len() as u64);
        for (key, offset) in offsets {
            table.put_uleb(key);
            table.put_uleb(offset as u64);
        }
        let metadata_flags = [
            (traits.has_probes, flag::METADATA_CHECKSUMS),
            (self.has_attributes, flag::METADATA_ATTRIBUTES),
        ];
        Ok([
            Section::new(section::FUNCTIONS, &[], records),
            Section::new(
                section::OFFSETS,
                &[(traits.has_contexts, flag::OFFSETS_ORDERED)],
                vec![table],
            ),
            Section::new(section::METADATA, &metadata_flags, metadata),
        ])
    }

    fn batch(&self, functions: &[&Function], tree: &mut Tree) -> Result<Batch> {
        let mut batch = Batch::default();
        batch.records.reserve(functions.iter().map(|function| function.bytes.len()).sum());
        for function in functions {
            let key = self.key(function);
            let mut walk = Walk::new(self.records(), function, tree)?;
            if self.profile.traits.has_probes || self.has_attributes {
                batch.metadata.put_uleb(key);
                self.metadata(1, &mut walk.again(), &mut batch.metadata);
            }
            batch.offsets.push((key, batch.records.len()));
            self.encoder.function(key, function.total, &mut walk, &mut batch.records);
        }
        Ok(batch)
    }

    fn metadata(&self, depth: u16, walk: &mut Walk<'_>, out: &mut Vec<u8>) {
        let preamble = walk.preamble(depth);
        if self.profile.traits.has_probes {
            out.put_uleb(preamble.checksum);
        }
        if self.has_attributes {
            out.put_uleb(preamble.attributes);
        }
        if self.profile.traits.has_contexts {
            return;
        }
        while walk.next(depth, Kind::Line).is_some() {
            walk.calls();
        }
        put_list(out, |out| {
            let inlinee = walk.next(depth, Kind::Inlinee)?;
            put_location(inlinee.location(), out);
            out.put_uleb(self.index(inlinee.name()));
            self.metadata(depth + 1, walk, out);
            Some(())
        });
        walk.vtables(depth).for_each(drop);
    }
}
