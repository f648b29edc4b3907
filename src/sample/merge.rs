//! Adding sample profiles.
//!
//! Inputs wait, still mapped, until they make a batch. The batch and the sum so far then give a
//! new sum. Memory so follows the result, and a damaged input never leaves counts behind.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::consolidate::Rules;
use super::entry::Kind;
use super::profile::{SampleProfile, Traits};
use super::records::{Function, Records};
use super::tree::{Clash, Tree};
use super::{EXTBINARY, GCOV};
use crate::error::{Error, ErrorKind, Result};
use crate::family::{
    MergeOptions, Merger, OnConflict, Origin, Profile, conflict, downcast, shape_conflict,
};
use crate::io::parallel::lock;
use crate::monitor::{Dropped, Monitor};
use crate::names::Interner;

/// A batch holds at least this much, and at least as much as the sum, so that time stays linear.
const BATCH_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(super) struct SampleMerger {
    on_conflict: OnConflict,
    origins: Vec<Origin>,
    /// The first input that has functions, and its traits. One without any fits every kind.
    first: Option<(usize, Traits)>,
    traits: Traits,
    has_unique_suffixes: bool,
    has_other_than_gcov: bool,
    symbols: Interner,
    sum: Option<Records>,
    sum_bytes: usize,
    /// The waiting inputs, with their places in `origins`.
    batch: Vec<(usize, Records)>,
    batch_bytes: usize,
    clashing_functions: Mutex<BTreeMap<Vec<u8>, Dropped>>,
}

impl SampleMerger {
    pub fn new(options: &MergeOptions) -> SampleMerger {
        SampleMerger { on_conflict: options.on_conflict, ..SampleMerger::default() }
    }

    fn check_kind(&mut self, traits: Traits, origin: &Origin) -> Result<()> {
        let &mut (first, expected) = self.first.get_or_insert((self.origins.len(), traits));
        match expected.difference(traits) {
            Some([ours, theirs]) => {
                Err(conflict((&self.origins[first].name, ours), (&origin.name, theirs)))
            }
            None => Ok(()),
        }
    }

    fn add_batch(&mut self, is_last: bool) -> Result<()> {
        let inputs = self.batch.drain(..).map(|(origin, records)| (Some(origin), records));
        let parts = self.sum.take().map(|sum| (None, sum)).into_iter().chain(inputs);
        let (origins, parts): (Vec<_>, Vec<_>) = parts.unzip();
        let store_origins = origins
            .iter()
            .zip(&parts)
            .flat_map(|(&origin, part)| part.stores.iter().map(move |_| origin));
        let rules = Batch { merger: self, store_origins: store_origins.collect(), is_last };
        let joined = Records::join(parts);
        let sum =
            joined.consolidated(&rules).map_err(|error| rules.all_damage(&joined).unwrap_or(error));
        self.batch_bytes = 0;
        let sum = self.sum.insert(sum?);
        self.sum_bytes = sum.size();
        Ok(())
    }
}

impl Merger for SampleMerger {
    fn add(&mut self, profile: Box<dyn Profile>, origin: &Origin) -> Result<()> {
        let mut profile: SampleProfile = *downcast(profile)?;
        if !profile.records.functions.is_empty() {
            self.check_kind(profile.traits, origin)?;
        }
        if profile.records.names.spells_hashes() {
            profile = profile.hashed()?.into_owned();
        }
        self.traits = self.traits.or(profile.traits);
        self.has_unique_suffixes = self.has_unique_suffixes || profile.has_unique_suffixes();
        self.has_other_than_gcov |= profile.encoding != GCOV;
        profile.symbols.iter().for_each(|symbol| _ = self.symbols.intern(symbol));

        let is_full = self.batch_bytes >= BATCH_BYTES.max(self.sum_bytes);
        let added = if is_full { self.add_batch(false) } else { Ok(()) };
        self.batch_bytes += profile.records.size();
        self.batch.push((self.origins.len(), profile.records));
        self.origins.push(origin.clone());
        added
    }

    fn finish(mut self: Box<Self>, monitor: &dyn Monitor) -> Result<Box<dyn Profile>> {
        self.add_batch(true)?;
        let clashing = std::mem::take(&mut *lock(&self.clashing_functions));
        monitor.dropped(&clashing.into_values().collect::<Vec<_>>());
        let records = self.sum.unwrap_or_default();
        let mut traits = self.traits;
        traits.hashes_unique_suffixes = records.names.is_hashed && self.has_unique_suffixes;
        if let Some((_, first)) = self.first {
            (traits.has_contexts, traits.has_probes) = (first.has_contexts, first.has_probes);
        }
        let encoding = if self.has_other_than_gcov { EXTBINARY } else { GCOV };
        Ok(Box::new(
            SampleProfile::new(encoding, traits, vec![records])?
                .with_symbols(self.symbols.into_list()),
        ))
    }
}

struct Batch<'a> {
    merger: &'a SampleMerger,
    /// The input that each store belongs to; `None` for the sum so far.
    store_origins: Vec<Option<usize>>,
    is_last: bool,
}

impl Batch<'_> {
    /// The first fault of each damaged input, if there is any.
    fn all_damage(&self, joined: &Records) -> Option<Error> {
        let origin = |function: &Function| self.store_origins[function.store as usize];
        let mut tree = Tree::default();
        let first_fault = |input: &[Function]| {
            input.iter().find_map(|function| joined.unpack(function, &mut tree).err())
        };
        let faults: Vec<Error> = joined
            .functions
            .chunk_by(|a, b| origin(a) == origin(b))
            .filter_map(first_fault)
            .collect();
        (!faults.is_empty())
            .then(|| Error::new(ErrorKind::BadInputs, "some inputs are damaged").caused_by(faults))
    }
}

impl Rules for Batch<'_> {
    fn prepare(&self, copy: &Function, tree: &mut Tree) {
        let Some(origin) = self.store_origins[copy.store as usize] else { return };
        let weight = self.merger.origins[origin].weight;
        if weight != 1 {
            tree.scale(weight);
        }
        if self.merger.traits.has_probes {
            tree.stamp_checksums(origin as u64);
        }
    }

    fn clash(&self, records: &Records, copy: &Function, clash: &Clash) -> Result<()> {
        if self.merger.on_conflict == OnConflict::First {
            let name = if clash.node.is(Kind::Root) { copy.name } else { clash.node.name() };
            let function = records.names.get(name).to_vec();
            let origin = self.store_origins[copy.store as usize].unwrap_or_default();
            let file = self.merger.origins[origin].name.clone();
            let dropped = Dropped { function: function.clone(), difference: "checksum", file };
            lock(&self.merger.clashing_functions).entry(function).or_insert(dropped);
            return Ok(());
        }
        let [first, second] = clash.sides.map(|(checksum, origin)| {
            let file = origin
                .map_or("an earlier input", |origin| &self.merger.origins[origin as usize].name);
            (file, format!("checksum {checksum}"))
        });
        Err(shape_conflict(&records.clashing_name(copy, clash), first, second))
    }

    fn finish(&self, tree: &mut Tree) {
        if self.is_last && self.merger.traits.has_probes {
            tree.entries.retain(|entry| !entry.is(Kind::Origin));
        }
    }
}
