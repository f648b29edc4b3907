//! A whole instrumentation profile.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;

use super::flags::{Flag, Flags};
use super::join::{repeats_a_function, without_repeats};
use super::part::{Part, Record, ValueKind};
use super::read::indexed::listed_names;
use super::release::Label;
use super::statistics::StoredSummary;
use super::sum::Sum;
use super::traces::Traces;
use crate::error::Result;
use crate::family::{Encoding, Origin};
use crate::io::{Bytes, parallel};
use crate::names::name_hash;

/// All about a profile but its functions.
#[derive(Clone, Debug, Default)]
pub struct Header {
    /// What kind it is.
    pub flags: Flags,
    /// The indexed version that it needs.
    pub label: Label,
    /// The binaries that it was taken from.
    pub build_ids: BTreeSet<Vec<u8>>,
    /// Its temporal traces.
    pub traces: Traces,
    /// An earlier stage was given `--sparse`, which waits for the native writer.
    pub(super) sparse: bool,
    /// The same for `--llvm`.
    pub(super) llvm: Option<u32>,
}

impl Header {
    /// Whether `record` comes from the second, context-sensitive instrumentation. In front-end
    /// profiles the bit that says so is just part of the hash.
    pub fn is_context_sensitive(&self, record: &Record<'_>) -> bool {
        self.flags.has(Flag::IR) && record.has_context_bit()
    }
}

/// An instrumentation profile.
pub struct InstrProfile {
    /// All but its functions.
    pub header: Header,
    /// The version word of its raw file, or the version of its indexed file. Else 0.
    pub file_version: u64,
    pub(super) parts: Vec<Part>,
    pub(super) encoding: Encoding,
    /// What messages call it.
    pub(super) name: Arc<str>,
    /// The sum of `parts`, and whether it saturated. A merge leaves only this.
    pub(super) sum: OnceLock<(Part, bool)>,
    pub(super) stored: Option<Stored>,
}

/// What an indexed file says about its own contents.
pub(super) struct Stored {
    pub file: Bytes,
    pub summaries: Vec<StoredSummary>,
}

impl InstrProfile {
    pub(super) fn new(
        encoding: Encoding,
        name: Arc<str>,
        header: Header,
        parts: Vec<Part>,
    ) -> InstrProfile {
        InstrProfile {
            header,
            file_version: 0,
            parts,
            encoding,
            name,
            sum: OnceLock::new(),
            stored: None,
        }
    }

    /// A profile of nothing.
    pub fn empty() -> InstrProfile {
        let header = Header { label: Label::of_text(Flags::default(), &[]), ..Header::default() };
        InstrProfile::new(super::INDEXED, "nothing".into(), header, Vec::new())
    }

    /// The functions as the file lists them. One may occur several times.
    pub fn parts(&self) -> &[Part] {
        match self.sum.get() {
            Some((sum, _)) if self.parts.is_empty() => std::slice::from_ref(sum),
            _ => &self.parts,
        }
    }

    /// Each function once. Fails if the file gives one function two shapes.
    pub fn functions(&self) -> Result<&Part> {
        if let Some((sum, _)) = self.sum.get() {
            return Ok(sum);
        }
        if let Some(sum) = without_repeats(&self.parts) {
            return Ok(&self.sum.get_or_init(|| (sum, false)).0);
        }
        let (mut sum, origin) = (Sum::default(), Origin { name: self.name.clone(), weight: 1 });
        self.parts.iter().try_for_each(|part| sum.add(part, &origin))?;
        let is_saturated = sum.is_saturated;
        Ok(&self.sum.get_or_init(|| (sum.finish(), is_saturated)).0)
    }

    /// The counters of each function once, which may be had without joining the parts.
    pub(super) fn distinct_counters(&self) -> Result<&[Part]> {
        if self.sum.get().is_none() && !repeats_a_function(&self.parts) {
            return Ok(&self.parts);
        }
        self.functions().map(std::slice::from_ref)
    }

    /// The names behind the hashes in its values and traces, as far as it has them.
    pub fn targets<'a>(&'a self) -> Targets<'a> {
        let values = self.parts().iter().flat_map(|part| &part.values);
        let named =
            values.filter(|(seen, _)| seen.kind != ValueKind::Size).map(|(seen, _)| seen.value);
        let traced =
            self.header.traces.kept.iter().flat_map(|trace| trace.functions.iter().copied());
        let mut names: HashMap<u64, Option<&[u8]>> =
            named.chain(traced).map(|hash| (hash, None)).collect();
        names.remove(&0);
        let layouts = self.parts().iter().map(|part| &*part.layout);
        // Hashing every name is the last resort.
        let stored = self.stored.as_ref().filter(|_| !names.is_empty());
        let listed = stored
            .and_then(|stored| listed_names(&stored.file, |hash| names.contains_key(&hash)).ok());
        let mut learn = |candidates: &mut dyn Iterator<Item = &'a [u8]>| {
            if names.values().any(Option::is_none) {
                let candidates = Vec::from_iter(candidates);
                let hashes = parallel::map_slice(&candidates, |name| name_hash(name));
                for (hash, name) in hashes.into_iter().zip(candidates) {
                    names.entry(hash).and_modify(|known| *known = Some(name));
                }
            }
        };
        learn(&mut listed.into_iter().flatten());
        learn(
            &mut layouts
                .clone()
                .flat_map(|layout| layout.symbols.iter().chain(layout.vtables.iter())),
        );
        learn(
            &mut layouts
                .flat_map(|layout| layout.functions.iter().map(|function| layout.name(function))),
        );
        Targets(names)
    }
}

/// Names by their hashes.
pub struct Targets<'a>(HashMap<u64, Option<&'a [u8]>>);

impl<'a> Targets<'a> {
    /// The name with this hash, if the profile has it.
    pub fn name(&self, hash: u64) -> Option<&'a [u8]> {
        self.0.get(&hash).copied().flatten()
    }

    /// Each known name with its hash, in no order.
    pub fn known(&self) -> impl Iterator<Item = (u64, &'a [u8])> {
        self.0.iter().filter_map(|(&hash, &name)| Some((hash, name?)))
    }

    /// Whether some hash has no name.
    pub(super) fn has_unknown(&self) -> bool {
        self.0.values().any(Option::is_none)
    }
}
