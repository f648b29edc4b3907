//! Going through the functions of a profile in the order of its file.

use std::ops::Range;

use super::INDEXED;
use super::builder::Builder;
use super::part::{Part, Record};
use super::profile::{Header, InstrProfile};
use super::read::indexed::{MAGIC, Opening, listed_names};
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

/// Where a function is, in the order of the file. This outlives its [`Record`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot<'a> {
    /// The number of its batch.
    pub batch: usize,
    index: usize,
    /// Its name.
    pub name: &'a [u8],
}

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

    fn batch_numbers(&self) -> Range<usize> {
        match &self.batches {
            Batches::Decoded(_, batches) => 0..batches.len(),
            Batches::Encoded(encoded) => 0..encoded.stretches.len(),
        }
    }

    /// Shows `visit` the functions of one batch. Returns the number of names that it decoded.
    #[inline(always)]
    fn visit(&self, batch: usize, mut visit: impl FnMut(Spot<'a>, &Record<'_>)) -> Result<u64> {
        match &self.batches {
            Batches::Decoded(_, batches) => {
                let (part, indices) = batches[batch].clone();
                for index in indices {
                    let record = part.record(index);
                    visit(Spot { batch, index, name: record.name }, &record);
                }
                Ok(0)
            }
            Batches::Encoded(encoded) => {
                let mut index = 0;
                encoded.opening.decode(
                    encoded.stretches[batch],
                    &mut Builder::default(),
                    #[inline(always)]
                    |builder, name, hash| {
                        index += 1;
                        visit(Spot { batch, index, name }, &builder.open(name, hash)?);
                        builder.discard();
                        Ok(())
                    },
                )
            }
        }
    }

    /// Shows `visit` every function, on many threads, and returns what each thread gathered.
    #[inline]
    pub fn gather<State: Default + Send>(
        &self,
        visit: impl Fn(&mut State, Spot<'a>, &Record<'_>) + Sync,
    ) -> Result<Vec<State>> {
        let mut names = 0;
        let states = parallel::pipeline(
            self.batch_numbers(),
            |state, batch| {
                self.visit(
                    batch,
                    #[inline(always)]
                    |spot, record| visit(state, spot, record),
                )
            },
            |met| {
                names += met;
                Ok(())
            },
        )?;
        if let Batches::Encoded(encoded) = &self.batches {
            encoded.opening.check_names(names)?;
        }
        Ok(states)
    }

    /// Has `put` write the functions of `batches`, on many threads. Only [`Scan::gather`] shows
    /// that the whole file is sound, so it should come first.
    #[inline]
    pub fn write(
        &self,
        batches: &[usize],
        out: Sink<'_>,
        put: impl Fn(&Record<'_>, &mut Vec<u8>) + Sync,
    ) -> Result<()> {
        let render = |(): &mut (), batch, out: &mut Vec<u8>| {
            self.visit(
                batch,
                #[inline(always)]
                |_, record| put(record, out),
            )
            .map(drop)
        };
        parallel::render(batches.iter().copied(), out, render).map(drop)
    }

    /// See [`InstrProfile::targets`].
    pub fn targets(&self) -> Result<Targets<'_>> {
        let encoded = match &self.batches {
            Batches::Decoded(profile, _) => return Ok(profile.targets()),
            Batches::Encoded(encoded) => encoded,
        };
        let hashes = self.gather(|hashes: &mut Vec<u64>, _, record| {
            hashes.extend(record.values.iter().filter_map(target_of))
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
