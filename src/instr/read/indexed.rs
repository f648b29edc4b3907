//! Reading indexed profiles, versions 1 to 14.

use std::sync::Arc;

use super::blocks::{self, Order};
use super::names;
use crate::error::{Error, Result};
use crate::family::{Recent, Session, Source};
use crate::instr::INDEXED;
use crate::instr::builder::Builder;
use crate::instr::flags::{Flag, Flags};
use crate::instr::part::{Function, Layout, Part, Uniformity};
use crate::instr::profile::{Header, InstrProfile, Stored};
use crate::instr::release::{Label, NEWEST_INDEXED};
use crate::instr::statistics::{Statistics, StoredSummary};
use crate::instr::traces::{Trace, Traces};
use crate::io::{Bytes, Cursor, parallel};
use crate::names::{NameList, name_hash};
use crate::text::quoted;

pub(in crate::instr) const MAGIC: [u8; 8] = *b"\xfflprofi\x81";

/// Less than this is not worth a thread.
const STRETCH_BYTES: usize = 1 << 20;

/// The header and summaries of a file. A section that its version lacks is `None`.
struct Opening<'a> {
    version: u32,
    flags: Flags,
    summaries: Vec<StoredSummary>,
    entries: Cursor<'a>,
    buckets: Cursor<'a>,
    build_ids: Option<Cursor<'a>>,
    traces: Option<Cursor<'a>>,
    vtables: Option<Cursor<'a>>,
}

/// The name hash, name and data of an entry in the hash table.
type Entry<'a> = (u64, &'a [u8], Cursor<'a>);

impl<'a> Opening<'a> {
    fn read(file: &'a Bytes) -> Result<Opening<'a>> {
        let mut cursor = file.cursor().at(8, "the version")?;
        let (version, flags) = Flags::split(cursor.u64("the version")?);
        if !(1..=NEWEST_INDEXED).contains(&version) {
            let message = format!(
                "this indexed profile has version {version}; we read 1 to {NEWEST_INDEXED}"
            );
            return Err(Error::unsupported(message)
                .advise("convert it to text with the llvm-profdata that wrote it"));
        }
        cursor.u64("the header")?;
        let field = cursor;
        if cursor.u64("the hash type")? != 0 {
            return Err(field.expected("the hash type 0, for MD5"));
        }
        let mut section = |since: u32, what: &str| -> Result<Option<Cursor<'a>>> {
            let field = cursor;
            (version >= since).then(|| field.at(cursor.u64("the header")?, what)).transpose()
        };
        let buckets = section(1, "the hash table")?.expect("every version has one");
        section(8, "the MemProf section")?;
        let build_ids = section(9, "the build ids")?;
        let traces = section(10, "the temporal traces")?.filter(|_| flags.has(Flag::TEMPORAL));
        let vtables = section(12, "the vtable names")?;
        let summaries =
            if version < 4 { 0 } else { 1 + usize::from(flags.has(Flag::CONTEXT_SENSITIVE)) };
        let summaries =
            (0..summaries).map(|_| StoredSummary::read(&mut cursor)).collect::<Result<_>>()?;
        let entries = cursor
            .split(buckets.position().saturating_sub(cursor.position()) as u64, "the functions")?;
        Ok(Opening { version, flags, summaries, entries, buckets, build_ids, traces, vtables })
    }

    /// The offset of each bucket, and the number of names.
    fn table(&self) -> Result<(&'a [[u8; 8]], u64)> {
        let mut cursor = self.buckets;
        let (buckets, names) =
            (cursor.u64("the number of buckets")?, cursor.u64("the number of names")?);
        Ok((cursor.elements(buckets, 8, "the buckets")?.as_chunks().0, names))
    }

    /// The entries cut into at most `count` stretches, where the hash table says that buckets start.
    fn stretches(&self, count: usize) -> Result<Vec<Cursor<'a>>> {
        let (buckets, mut rest, mut stretches) = (self.table()?.0, self.entries, Vec::new());
        for later in buckets.chunks(buckets.len().div_ceil(count).max(1)).skip(1) {
            let mut starts = later.iter().map(|start| u64::from_le_bytes(*start));
            if let Some(length) = starts.find_map(|start| start.checked_sub(rest.position() as u64))
            {
                stretches.push(rest.split(length, "a bucket")?);
            }
        }
        stretches.push(rest);
        Ok(stretches)
    }

    /// Reads each of `stretches` as a part, on a thread of its own.
    fn parts(&self, file: &Bytes, stretches: &[Cursor<'a>]) -> Result<Vec<Part>> {
        let read = |(index, &(mut stretch)): (usize, &Cursor<'a>)| {
            // What the file claims counts only as far as it has the bytes for it.
            let room = |claim: fn(&StoredSummary) -> u64, bytes_each| {
                (self.summaries.first().map_or(0, claim) as usize)
                    .min(stretch.rest().len() / bytes_each)
            };
            let mut builder = Builder::borrowing(
                file,
                room(StoredSummary::functions, 32),
                room(StoredSummary::counters, 8),
            );
            let names = walk(&mut stretch, |_, (_, name, data)| {
                records(name, data, self.version, &mut builder)
            })?;
            let vtables = match index + 1 == stretches.len() {
                true => self.vtables()?,
                false => stretch.finish("a bucket").map(|()| NameList::default())?,
            };
            Ok((builder.finish(vtables), names))
        };
        let (parts, names): (_, Vec<u64>) =
            parallel::map(stretches.iter().enumerate(), read)?.into_iter().unzip();
        let (names, claimed) = (names.iter().sum::<u64>(), self.table()?.1);
        if names != claimed {
            return Err(self.buckets.expected(format_args!(
                "a hash table that counts the file's {names} names, not {claimed}"
            )));
        }
        Ok(parts)
    }

    fn build_ids(&self) -> Result<Vec<Vec<u8>>> {
        let Some(mut cursor) = self.build_ids else { return Ok(Vec::new()) };
        let size = cursor.u64("the size of the build ids")?;
        blocks::build_ids(cursor.split(size, "the build ids")?, Order::default())
    }

    fn vtables(&self) -> Result<NameList> {
        let Some(mut cursor) = self.vtables else { return Ok(NameList::default()) };
        let size = cursor.u64("the size of the vtable names")?;
        let names = names::list(cursor.split(size, "the vtable names")?)?;
        cursor.skip_padding(size).map(|()| names)
    }

    fn traces(&self) -> Result<Traces> {
        let Some(mut cursor) = self.traces else { return Ok(Traces::default()) };
        let (count, seen) =
            (cursor.u64("the number of traces")?, cursor.u64("the number of traces seen")?);
        let trace = |_| {
            let (weight, length) =
                (cursor.u64("a trace's weight")?, cursor.u64("a trace's length")?);
            Ok(Trace { weight, functions: cursor.words(length, "a trace")?.collect() })
        };
        Ok(Traces { kept: (0..count).map(trace).collect::<Result<_>>()?, seen })
    }
}

/// Shows `visit` each entry with the offset of its bucket, and counts them. Leaves the padding.
#[inline]
fn walk<'a>(
    cursor: &mut Cursor<'a>,
    mut visit: impl FnMut(usize, Entry<'a>) -> Result<()>,
) -> Result<u64> {
    let mut count = 0;
    while cursor.rest().len() >= 8 {
        let bucket = cursor.position();
        for _ in 0..u16::from_le_bytes(cursor.array("the size of a bucket")?) {
            let hash = cursor.u64("a name's hash")?;
            let (name_length, data_length) =
                (cursor.u64("a name's length")?, cursor.u64("the size of a function")?);
            let name = cursor.take(name_length, "a name")?;
            visit(bucket, (hash, name, cursor.split(data_length, "a function")?))?;
            count += 1;
        }
    }
    Ok(count)
}

/// The version word and build ids, as far as the file has them.
pub(in crate::instr) fn identify(file: &Bytes) -> (Option<u64>, Vec<Vec<u8>>) {
    let word = file.cursor().at(8, "").and_then(|mut cursor| cursor.u64(""));
    (word.ok(), Opening::read(file).and_then(|opening| opening.build_ids()).unwrap_or_default())
}

pub(super) fn read(source: &Source, session: &Session) -> Result<InstrProfile> {
    let file = &source.bytes;
    let opening = Opening::read(file)?;
    if opening.flags.has(Flag::MEMPROF) && !session.options.drop_memprof {
        return Err(Error::unsupported(
            "this indexed profile has a MemProf section, which profpipe does not carry",
        )
        .advise(
            "use `llvm-profdata merge` to keep it, or read just the counts with --drop-memprof",
        ));
    }
    let flags = opening.flags.of_profile()?;
    let threads = parallel::jobs().min(file.len().div_ceil(STRETCH_BYTES));
    // A wrong hash table must not decide the outcome, so a failure is left to a plain walk.
    let split = (threads > 1).then(|| opening.parts(file, &opening.stretches(threads)?));
    let mut parts =
        split.and_then(Result::ok).map_or_else(|| opening.parts(file, &[opening.entries]), Ok)?;
    parts.iter_mut().for_each(|part| part.layout = shared(&part.layout, session));
    let header = Header {
        flags,
        label: Label::of_indexed(opening.version, &parts),
        build_ids: opening.build_ids()?.into_iter().collect(),
        traces: opening.traces()?,
        ..Header::default()
    };
    let stored = Some(Stored { file: file.clone(), summaries: opening.summaries });
    Ok(InstrProfile {
        stored,
        file_version: opening.version.into(),
        ..InstrProfile::new(INDEXED, source.name.clone(), header, parts)
    })
}

/// Reads the functions called `name`.
#[inline(always)]
fn records(name: &[u8], mut data: Cursor<'_>, version: u32, builder: &mut Builder) -> Result<()> {
    loop {
        let start = data;
        let hash = data.u64("a function's hash")?;
        counts(&mut data, version, builder)?;
        builder.close(name, hash).map_err(|error| error.at(start.place()))?;
        if data.is_at_end() {
            return Ok(());
        }
    }
}

/// Reads all of a record after its hash.
#[inline(always)]
fn counts(data: &mut Cursor<'_>, version: u32, builder: &mut Builder) -> Result<()> {
    let counters =
        if version == 1 { data.rest().len() as u64 / 8 } else { data.u64("a number of counters")? };
    builder.part.counts.extend(data.words(counters, "a function's counters")?);
    if version >= 14 {
        let mut packed = |what| {
            let length = data.u64(what)?;
            let bytes = data.take(length, what)?;
            data.skip_padding(length).map(|()| bytes)
        };
        builder.part.bitmaps.extend_from_slice(packed("a function's bitmap")?);
        builder.uniformity(Uniformity {
            bits: packed("a function's uniformity bits")?.to_vec(),
            divergent: Vec::new(),
        });
    } else if version >= 11 {
        let length = data.u64("the size of a bitmap")?;
        builder
            .part
            .bitmaps
            .extend(data.words(length, "a function's bitmap")?.map(|word| word as u8));
    }
    if version >= 3 {
        builder.sites =
            blocks::values(data, Order::default(), builder.index(), &mut builder.part.values)?;
    }
    Ok(())
}

/// An earlier file's layout if it is the same as this one, so that a merge has a plan for it.
fn shared(layout: &Arc<Layout>, session: &Session) -> Arc<Layout> {
    let recent = session.memory::<Recent<Arc<Layout>>>();
    let fingerprint =
        (layout.functions.len(), layout.functions.last().map(|last| last.counters.start));
    let is_same = |known: &Arc<Layout>| {
        known.functions.len() == layout.functions.len()
            && known.vtables.iter().eq(layout.vtables.iter())
            && known.functions.iter().zip(&layout.functions).all(|(a, b)| {
                *a == Function { name: a.name, ..*b } && known.name(a) == layout.name(b)
            })
    };
    let found = recent.find(fingerprint, is_same);
    Arc::clone(&found.unwrap_or_else(|| recent.keep(fingerprint, layout.clone())))
}

/// The names that `file` lists under a hash that `is_wanted`. Their true hashes may be others.
pub(in crate::instr) fn listed_names(
    file: &Bytes,
    is_wanted: impl Fn(u64) -> bool,
) -> Result<Vec<&[u8]>> {
    let mut names = Vec::new();
    walk(&mut Opening::read(file)?.entries, |_, (hash, name, _)| {
        names.extend(is_wanted(hash).then_some(name));
        Ok(())
    })?;
    Ok(names)
}

/// What the summaries and the hash table of an indexed file say that is not true.
pub(in crate::instr) fn audit(profile: &InstrProfile) -> Result<Vec<String>> {
    let Some(Stored { file, summaries }) = &profile.stored else { return Ok(Vec::new()) };
    let records = profile.parts.iter().flat_map(Part::records);
    let mut findings = Vec::new();
    for (summary, has_context_bit) in summaries.iter().zip([false, true]) {
        let finding = summary.disagreement(&Statistics::of(
            records.clone().filter(|record| record.has_context_bit() == has_context_bit),
        ));
        // Before LLVM 9 that bit meant nothing, and the one summary covered all functions.
        findings.extend(
            finding.filter(|_| summary.disagreement(&Statistics::of(records.clone())).is_some()),
        );
    }
    let opening = Opening::read(file)?;
    let (buckets, mut entries) = (opening.table()?.0, Vec::new());
    walk(&mut { opening.entries }, |bucket, (hash, name, _)| {
        entries.push((bucket as u64, hash, name));
        Ok(())
    })?;
    let lost = parallel::map_slice(&entries, |&(bucket, hash, name)| {
        let listed = buckets.get(hash as usize & buckets.len().wrapping_sub(1));
        hash != name_hash(name) || listed != Some(&bucket.to_le_bytes())
    });
    let lost = entries.iter().zip(lost).find_map(|(&(.., name), is_lost)| is_lost.then_some(name));
    findings.extend(lost.map(|name| {
        format!("the hash table does not lead to {}, so a compiler would miss it", quoted(name))
    }));
    Ok(findings)
}
