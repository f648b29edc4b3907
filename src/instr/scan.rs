//! Going through the functions of a profile in the order of its file.

use std::ops::Range;

use super::INDEXED;
use super::builder::Builder;
use super::part::{Part, Record};
use super::profile::{Header, InstrProfile};
use super::read::indexed::{Entry, MAGIC, Opening, listed_names};
use super::targets::{Targets, target_of};
use crate::error::Result;
use crate::family::Encoding;
use crate::io::{Bytes, Cursor, Sink, parallel};
use crate::names::NameList;

/// A batch and what is printed of it fit a core's cache.
const BATCH_BYTES: usize = 256 << 10;
const BATCH_FUNCTIONS: usize = 2048;

/// The functions of a profile, in batches for threads.
pub struct Scan<'a> {
    /// All but the functions. Its label may lack what only they can tell.
    pub header: Header,
    /// What the file is.
    pub encoding: Encoding,
    /// See [`InstrProfile::file_version`].
    pub file_version: u64,
    batches: Batches<'a>,
}

enum Batches<'a> {
    Decoded(&'a InstrProfile, Vec<(&'a Part, Range<usize>)>),
    Encoded(Box<Encoded<'a>>),
}

struct Encoded<'a> {
    file: &'a Bytes,
    opening: Opening<'a>,
    stretches: Vec<Cursor<'a>>,
    vtables: NameList,
}

impl<'a> Encoded<'a> {
    /// Shows `visit` the functions of `entry`. `scratch` keeps none.
    #[inline(always)]
    fn decode(
        &self,
        entry: &Entry<'a>,
        scratch: &mut Builder,
        mut visit: impl FnMut(&Record<'_>),
    ) -> Result<()> {
        entry.decode(
            self.opening.version,
            scratch,
            #[inline(always)]
            |scratch, hash| {
                visit(&scratch.open(entry.name, hash)?);
                scratch.discard();
                Ok(())
            },
        )
    }
}

/// What outlives a function's [`Record`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot<'a> {
    /// Grows in the order of the file. Functions of one name may share it.
    pub position: usize,
    /// The name.
    pub name: &'a [u8],
}

/// Some functions of a [`Scan`]: for each batch that has any, its number and their places.
pub struct Chosen(Vec<(usize, Vec<usize>)>);

impl<'a> Scan<'a> {
    /// A scan of a profile that has been read.
    pub fn of(profile: &'a InstrProfile) -> Scan<'a> {
        let batches = profile.parts().iter().flat_map(|part| {
            let starts = (0..part.len()).step_by(BATCH_FUNCTIONS);
            starts.map(move |start| (part, start..part.len().min(start + BATCH_FUNCTIONS)))
        });
        Scan {
            header: profile.header.clone(),
            encoding: profile.encoding,
            file_version: profile.file_version,
            batches: Batches::Decoded(profile, batches.collect()),
        }
    }

    /// A scan that decodes an indexed `file` on every pass and keeps nothing, which costs far less
    /// than reading it. If this is `None` or a pass fails, reading the file gives the verdict: it
    /// names any damage, and does not depend on the hash table.
    pub fn of_indexed(file: &'a Bytes) -> Option<Scan<'a>> {
        let opening = file.starts_with(&MAGIC).then(|| Opening::read(file))?.ok()?;
        Some(Scan {
            header: opening.header().ok()?,
            encoding: INDEXED,
            file_version: opening.version.into(),
            batches: Batches::Encoded(Box::new(Encoded {
                file,
                stretches: opening.stretches(file.len().div_ceil(BATCH_BYTES)).ok()?,
                vtables: opening.vtables().ok()?,
                opening,
            })),
        })
    }

    /// Shows `visit` every function, on many threads. Returns what each thread gathered, and the
    /// functions for which `visit` returned true.
    #[inline]
    pub fn gather<State: Default + Send>(
        &self,
        visit: impl Fn(&mut State, Spot<'a>, &Record<'_>) -> bool + Sync,
    ) -> Result<(Vec<State>, Chosen)> {
        let work = |state: &mut State, batch: usize| {
            let mut places = Vec::new();
            let names = match &self.batches {
                Batches::Decoded(_, batches) => {
                    let (part, indices) = batches[batch].clone();
                    for (index, position) in indices.zip(batch * BATCH_FUNCTIONS..) {
                        let record = part.record(index);
                        places.extend(
                            visit(state, Spot { position, name: record.name }, &record)
                                .then_some(index),
                        );
                    }
                    0
                }
                Batches::Encoded(encoded) => {
                    let mut scratch = Builder::default();
                    encoded.opening.walk(
                        encoded.stretches[batch],
                        #[inline(always)]
                        |_, entry| {
                            let (spot, mut is_chosen) =
                                (Spot { position: entry.offset, name: entry.name }, false);
                            encoded.decode(
                                &entry,
                                &mut scratch,
                                #[inline(always)]
                                |record| is_chosen |= visit(state, spot, record),
                            )?;
                            places.extend(is_chosen.then_some(entry.offset));
                            Ok(())
                        },
                    )?
                }
            };
            Ok((batch, places, names))
        };
        let count = match &self.batches {
            Batches::Decoded(_, batches) => batches.len(),
            Batches::Encoded(encoded) => encoded.stretches.len(),
        };
        let (mut chosen, mut names) = (Vec::new(), 0);
        let states = parallel::pipeline(0..count, work, |(batch, places, met)| {
            chosen.extend((!places.is_empty()).then_some((batch, places)));
            names += met;
            Ok(())
        })?;
        if let Batches::Encoded(encoded) = &self.batches {
            encoded.opening.check_names(names)?;
        }
        Ok((states, Chosen(chosen)))
    }

    /// Has `put` write the `chosen` functions, on many threads. It may also get others of their names.
    #[inline]
    pub fn write(
        &self,
        chosen: &Chosen,
        out: Sink<'_>,
        put: impl Fn(&Record<'_>, &mut Vec<u8>) + Sync,
    ) -> Result<()> {
        let render =
            |scratch: &mut Builder, (batch, places): &(usize, Vec<usize>), out: &mut Vec<u8>| {
                for &place in places {
                    match &self.batches {
                        Batches::Decoded(_, batches) => put(&batches[*batch].0.record(place), out),
                        Batches::Encoded(encoded) => encoded.decode(
                            &encoded.opening.entry_at(place)?,
                            scratch,
                            #[inline(always)]
                            |record| put(record, out),
                        )?,
                    }
                }
                Ok(())
            };
        parallel::render(chosen.0.iter(), out, render).map(drop)
    }

    /// See [`InstrProfile::targets`].
    pub fn targets(&self) -> Result<Targets<'_>> {
        let encoded = match &self.batches {
            Batches::Decoded(profile, _) => return Ok(profile.targets()),
            Batches::Encoded(encoded) => encoded,
        };
        let (hashes, _) = self.gather(|hashes: &mut Vec<u64>, _, record| {
            hashes.extend(record.values.iter().filter_map(target_of));
            false
        })?;
        let mut targets = Targets::wanted(hashes.into_iter().flatten(), &self.header);
        targets.learn_listed(encoded.file);
        targets.learn(encoded.vtables.iter());
        if targets.has_unknown() {
            targets.learn(listed_names(encoded.file, |_| true)?);
        }
        Ok(targets)
    }
}
