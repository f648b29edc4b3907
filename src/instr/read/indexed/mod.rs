//! Reading indexed profiles, versions 1 to 14.

mod entries;
mod opening;

use std::sync::Arc;

pub(in crate::instr) use entries::Entry;
pub(in crate::instr) use opening::Opening;

use super::STRETCH_BYTES;
use crate::error::{Error, Result};
use crate::family::{Recent, Session, Source};
use crate::instr::INDEXED;
use crate::instr::builder::Builder;
use crate::instr::flags::Flag;
use crate::instr::part::{Function, Layout, Part};
use crate::instr::profile::{Header, InstrProfile, Stored};
use crate::instr::release::Label;
use crate::instr::statistics::{Statistics, StoredSummary};
use crate::io::{Bytes, Cursor, parallel};
use crate::names::{NameList, name_hash};
use crate::text::quoted;

pub(in crate::instr) const MAGIC: [u8; 8] = *b"\xfflprofi\x81";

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
    let header = opening.header()?;
    let threads = parallel::jobs().min(file.len().div_ceil(STRETCH_BYTES));
    // A wrong hash table must not decide the outcome, so a failure is left to a plain walk.
    let split = (threads > 1).then(|| parts(&opening, file, &opening.stretches(threads)?, session));
    let parts = split
        .and_then(Result::ok)
        .map_or_else(|| parts(&opening, file, &[opening.entries], session), Ok)?;
    let header = Header { label: Label::of_indexed(opening.version, &parts), ..header };
    let stored = Some(Stored { file: file.clone(), summaries: opening.summaries });
    Ok(InstrProfile {
        stored,
        file_version: opening.version.into(),
        ..InstrProfile::new(INDEXED, source.name.clone(), header, parts)
    })
}

/// Reads each of `stretches` as a part, on a thread of its own.
fn parts<'a>(
    opening: &Opening<'a>,
    file: &Bytes,
    stretches: &[Cursor<'a>],
    session: &Session,
) -> Result<Vec<Part>> {
    let recent = session.memory::<Recent<Arc<Layout>>>();
    let claims = (opening.table()?.1, opening.summaries.first().map(StoredSummary::counters));
    let read = |(index, &stretch): (usize, &Cursor<'a>)| {
        // What the file claims counts only as far as it has the bytes for it.
        let room = |claim: fn(&StoredSummary) -> u64, bytes_each| {
            (opening.summaries.first().map_or(0, claim) as usize)
                .min(stretch.rest().len() / bytes_each)
        };
        let mut builder = Builder::borrowing(
            file,
            room(StoredSummary::functions, 32),
            room(StoredSummary::counters, 8),
        );
        // Names are compared with the likeliest layout's while they are in the cache.
        let fingerprint = (claims, index, stretches.len());
        let mut likeliest = recent.find(fingerprint, |_| true);
        let names = opening.walk(stretch, |_, entry| {
            entry.decode(opening.version, &mut builder, |builder, hash| {
                likeliest.take_if(|known| {
                    let function = known.functions.get(builder.index() as usize);
                    function.is_none_or(|function| known.name(function) != entry.name)
                });
                builder.close(entry.name, hash)
            })
        })?;
        let is_last = index + 1 == stretches.len();
        let part = builder.finish(if is_last { opening.vtables()? } else { NameList::default() });
        // With an earlier file's layout, a merge has a plan for this part.
        let known = recent.find(fingerprint, |known| {
            let has_its_names =
                likeliest.as_ref().is_some_and(|likeliest| Arc::ptr_eq(&**likeliest, known));
            are_same(known, &part.layout, has_its_names)
        });
        let layout =
            Arc::clone(&*known.unwrap_or_else(|| recent.keep(fingerprint, part.layout.clone())));
        Ok((Part { layout, ..part }, names))
    };
    let (parts, names): (_, Vec<u64>) =
        parallel::map(stretches.iter().enumerate(), read)?.into_iter().unzip();
    opening.check_names(names.iter().sum()).map(|()| parts)
}

fn are_same(known: &Layout, new: &Layout, has_its_names: bool) -> bool {
    known.functions.len() == new.functions.len()
        && known.vtables.iter().eq(new.vtables.iter())
        && known.functions.iter().zip(&new.functions).all(|(a, b)| {
            *a == Function { name: a.name, ..*b } && (has_its_names || known.name(a) == new.name(b))
        })
}

/// The names that `file` lists under a hash that `is_wanted`. Their true hashes may be others.
pub(in crate::instr) fn listed_names(
    file: &Bytes,
    is_wanted: impl Fn(u64) -> bool,
) -> Result<Vec<&[u8]>> {
    let (opening, mut names) = (Opening::read(file)?, Vec::new());
    opening.walk(opening.entries, |_, entry| {
        names.extend(is_wanted(entry.name_hash).then_some(entry.name));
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
    opening.walk(opening.entries, |bucket, entry| {
        entries.push((bucket as u64, entry.name_hash, entry.name));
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
