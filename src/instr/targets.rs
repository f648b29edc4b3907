//! The names that the hashes in values and traces stand for.

use hashbrown::HashMap;

use super::part::{Value, ValueKind};
use super::profile::Header;
use super::read::indexed::listed_names;
use crate::io::{Bytes, parallel};
use crate::names::name_hash;

/// The name hash in a value, if it has one.
pub(super) fn target_of((seen, _): &Value) -> Option<u64> {
    (seen.kind != ValueKind::Size).then_some(seen.value)
}

/// Names by their hashes.
#[derive(Default)]
pub struct Targets<'a>(HashMap<u64, Option<&'a [u8]>>);

impl<'a> Targets<'a> {
    /// These `hashes` and those in the traces of `header`, as yet without names.
    pub(super) fn wanted(hashes: impl Iterator<Item = u64>, header: &Header) -> Targets<'a> {
        let traced = header.traces.kept.iter().flat_map(|trace| trace.functions.iter().copied());
        Targets(hashes.chain(traced).filter(|&hash| hash != 0).map(|hash| (hash, None)).collect())
    }

    /// Looks among `candidates`, unless all names are known.
    pub(super) fn learn(&mut self, candidates: impl IntoIterator<Item = &'a [u8]>) {
        if self.has_unknown() {
            let candidates = Vec::from_iter(candidates);
            let hashes = parallel::map_slice(&candidates, |name| name_hash(name));
            for (hash, name) in hashes.into_iter().zip(candidates) {
                self.0.entry(hash).and_modify(|known| *known = Some(name));
            }
        }
    }

    /// Looks among the names that an indexed `file` lists under a wanted hash.
    pub(super) fn learn_listed(&mut self, file: &'a Bytes) {
        if self.has_unknown() {
            self.learn(listed_names(file, |hash| self.0.contains_key(&hash)).unwrap_or_default());
        }
    }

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
