//! What all raw profiles of one binary have in common, worked out once.

use std::sync::Arc;

use super::super::names::{self, Names};
use super::header::{RawHeader, Sections};
use super::record::RawRecord;
use crate::error::{Error, Result};
use crate::instr::builder::span;
use crate::instr::flags::Flag;
use crate::instr::part::{Function, Layout, Part, Span, Uniformity};
use crate::instr::sum::Run;

/// No run counts this high, so a larger counter is damage.
const PLAUSIBLE: u64 = 1 << 56;

/// Copies of an inline function may share counters, but not without end.
const MOST_SHARING: usize = 64;

/// The functions of one binary, and where in a profile their counts lie.
pub(super) struct Module {
    pub map: CountMap,
    pub layout: Arc<Layout>,
    /// Kept, so that other binaries can share their chunks.
    _names: Names,
}

/// Where the counts lie. It needs no names, which take most of the time to work out.
pub(super) struct CountMap {
    /// Only if timestamps or uniform counters have to be found.
    records: Vec<(RawRecord, Span)>,
    /// The functions that have value sites, and how many of each kind.
    pub with_sites: Vec<(u32, [u16; 3])>,
    counters: Vec<Run>,
    bitmaps: Vec<Run>,
}

/// How many counters a temporal profile's timestamp takes up.
fn stamp_counters(header: &RawHeader) -> usize {
    if header.flags.has(Flag::TEMPORAL) { 8 / header.counter_bytes() } else { 0 }
}

/// The first record whose counters or bitmap do not lie in their section.
pub(super) fn first_stray(
    mut records: impl Iterator<Item = RawRecord>,
    header: &RawHeader,
    sections: &Sections<'_>,
) -> Option<usize> {
    records.position(|record| {
        let fits = |offset: u32, bytes: u64, section: &[u8]| {
            u64::from(offset) + bytes <= section.len() as u64
        };
        let (counters, uniform) = (u64::from(record.counters), sections.uniform_counters);
        counters <= stamp_counters(header) as u64
            || !fits(
                record.offsets[0],
                counters * header.counter_bytes() as u64,
                sections.counters.rest(),
            )
            || !fits(record.offsets[1], record.bitmap_bytes.into(), sections.bitmap)
            || !(uniform.is_empty() || fits(record.offsets[2], counters * 8, uniform))
    })
}

impl Module {
    /// Gives the functions that came with a map the `names` that their `records` ask for.
    pub fn new(
        (map, mut functions): (CountMap, Vec<Function>),
        records: impl Iterator<Item = RawRecord>,
        names: Names,
        sections: &Sections<'_>,
    ) -> Result<Module> {
        let mut finder = names.finder();
        for (function, RawRecord { name_hash, .. }) in functions.iter_mut().zip(records) {
            function.name = finder.find(name_hash).ok_or_else(|| {
                sections.names.expected(format_args!(
                    "a name with the hash {name_hash:#018x}, which a function has"
                ))
            })?;
        }
        let vtables = names::list(sections.vtable_names)?;
        let layout = Layout { texts: names.texts(), functions, vtables, ..Layout::default() };
        Ok(Module { map, layout: Arc::new(layout), _names: names })
    }
}

impl CountMap {
    /// The map, and the functions without their names. No record may be a stray.
    pub fn new(
        records: impl ExactSizeIterator<Item = RawRecord>,
        header: &RawHeader,
        sections: &Sections<'_>,
    ) -> Result<(CountMap, Vec<Function>)> {
        let (width, stamp) = (header.counter_bytes(), stamp_counters(header));
        let (mut counters, mut bitmaps) = (Vec::new(), Vec::new());
        let mut functions = Vec::with_capacity(records.len());
        let mut last = Function::default();
        let keeps_records = stamp > 0 || !sections.uniform_counters.is_empty();
        let (mut kept, mut with_sites) = (Vec::new(), Vec::new());
        for record in records {
            last = Function {
                hash: record.hash,
                counters: span(last.counters.range().end, record.counters as usize - stamp)?,
                bitmap: span(last.bitmap.range().end, record.bitmap_bytes as usize)?,
                sites: record.sites.map(u32::from),
                ..Function::default()
            };
            let [to, bits] = [last.counters.range(), last.bitmap.range()];
            Run {
                from: record.offsets[0] as usize + stamp * width,
                to: to.start,
                length: to.len(),
            }
            .join(&mut counters, width);
            Run { from: record.offsets[1] as usize, to: bits.start, length: bits.len() }
                .join(&mut bitmaps, 1);
            if record.sites != [0; 3] {
                with_sites.push((functions.len() as u32, record.sites));
            }
            if keeps_records {
                kept.push((record, last.counters));
            }
            functions.push(last);
        }
        let used = last.counters.range().end * width + last.bitmap.range().end;
        if used
            > MOST_SHARING * (sections.counters.rest().len() + sections.bitmap.len()) + (1 << 20)
        {
            return Err(sections.records.expected("functions with counters of their own"));
        }
        Ok((CountMap { records: kept, with_sites, counters, bitmaps }, functions))
    }

    /// The counts of one profile, without its layout and values.
    pub fn part(&self, header: &RawHeader, sections: &Sections<'_>) -> Result<Part> {
        let (bytes, order) = (sections.counters.rest(), header.machine.order);
        let mut counts =
            Vec::with_capacity(self.counters.last().map_or(0, |last| last.to + last.length));
        for &Run { from, length, .. } in &self.counters {
            if header.counter_bytes() == 1 {
                // A byte starts at 0xff, and running the code clears it.
                counts.extend(bytes[from..][..length].iter().map(|&byte| u64::from(byte == 0)));
            } else {
                counts.extend(
                    bytes[from..][..8 * length].as_chunks().0.iter().map(|&word| order.u64(word)),
                );
            }
        }
        let count_bound = counts.iter().fold(0, |bits, count| bits | count);
        if count_bound >= PLAUSIBLE
            && let Some(index) = counts.iter().position(|&count| count > PLAUSIBLE)
        {
            let run = self.counters[self.counters.partition_point(|run| run.to <= index) - 1];
            let place = sections.counters.place().advanced(run.from + 8 * (index - run.to));
            return Err(Error::expected(format_args!(
                "a counter up to 2^56, found {}",
                counts[index]
            ))
            .at(place)
            .advise("the program may have overwritten its own counters; run it again"));
        }
        let bitmaps = self.bitmaps.iter().map(|run| &sections.bitmap[run.from..][..run.length]);
        let mut part = Part {
            counts,
            count_bound,
            bitmaps: bitmaps.collect::<Vec<_>>().concat(),
            ..Part::default()
        };
        if !sections.uniform_counters.is_empty() {
            let uniformity = |(index, (record, counters)): (usize, &(RawRecord, Span))| {
                let uniform = sections.uniform_counters[record.offsets[2] as usize..]
                    .as_chunks()
                    .0
                    .iter()
                    .skip(stamp_counters(header));
                let pairs = part.counts[counters.range()].iter().zip(uniform);
                let divergent = pairs
                    .map(|(count, &uniform)| count.saturating_sub(order.u64(uniform)))
                    .collect();
                (index as u32, Uniformity { divergent, bits: Vec::new() })
            };
            part.uniformity = self.records.iter().enumerate().map(uniformity).collect();
        }
        Ok(part)
    }

    /// When each function that ran was first called, with its name hash.
    pub fn timestamps(
        &self,
        header: &RawHeader,
        sections: &Sections<'_>,
    ) -> impl Iterator<Item = (u64, u64)> {
        let stamped = if header.flags.has(Flag::TEMPORAL) { &self.records[..] } else { &[] };
        let stamp = |(record, _): &(RawRecord, Span)| {
            let time = header
                .machine
                .order
                .u64(*sections.counters.rest()[record.offsets[0] as usize..].first_chunk()?);
            (time != 0 && time != u64::MAX).then_some((time, record.name_hash))
        };
        stamped.iter().filter_map(stamp)
    }
}
