//! Selecting, renaming and scaling an instrumentation profile.

use std::sync::Arc;

use hashbrown::HashMap;

use super::builder::Builder;
use super::part::{Layout, MAX_COUNT, Record, ValueKind};
use super::profile::InstrProfile;
use crate::error::Result;
use crate::family::{Change, Profile};
use crate::names::name_hash;

impl InstrProfile {
    /// The profile of the functions for which `edit` returns true. It gets each one's index and
    /// record, and its counters and then the counts of its values, which it may change.
    pub fn edited(
        &self,
        names: &Change<'_>,
        mut edit: impl FnMut(usize, &Record<'_>, &mut [u64]) -> bool,
    ) -> Result<InstrProfile> {
        let (functions, mut builder) = (self.functions()?, Builder::default());
        let renamed = names.renames.iter().flat_map(|renames| &renames.0);
        let new_hashes: HashMap<u64, u64> =
            renamed.map(|(old, new)| (name_hash(old), name_hash(new))).collect();
        let rehash = |hash: &mut u64| *hash = new_hashes.get(hash).copied().unwrap_or(*hash);
        // A target keeps its name even if its function goes.
        self.targets().known().for_each(|(_, name)| _ = builder.symbol(names.name(name)));
        let (mut counts, mut values) = (Vec::new(), Vec::new());
        for (index, record) in functions.records().enumerate() {
            record.counts.clone_into(&mut counts);
            record.values.clone_into(&mut values);
            counts.extend(values.iter().map(|(_, count)| count));
            if edit(index, &record, &mut counts) {
                let (counts, value_counts) = counts.split_at(record.counts.len());
                values.iter_mut().zip(value_counts).for_each(|((_, count), new)| *count = *new);
                values
                    .iter_mut()
                    .filter(|(seen, _)| seen.kind != ValueKind::Size)
                    .for_each(|(seen, _)| rehash(&mut seen.value));
                builder.push(Record {
                    name: names.name(record.name),
                    counts,
                    values: &values,
                    ..record
                })?;
            }
        }
        let part =
            builder.finish(functions.layout.vtables.iter().map(|name| names.name(name)).collect());
        let mut header = self.header.clone();
        header.traces.kept.iter_mut().flat_map(|trace| &mut trace.functions).for_each(rehash);
        InstrProfile::new(self.encoding, self.name.clone(), header, vec![part])
            .settled(self.is_saturated())
    }

    /// The same with each function once, as after a merge.
    fn settled(mut self, is_saturated: bool) -> Result<InstrProfile> {
        self.functions()?;
        self.parts.clear();
        self.sum.get_mut().into_iter().for_each(|sum| sum.1 |= is_saturated);
        Ok(self)
    }

    pub(super) fn change(&self, change: &Change<'_>) -> Result<InstrProfile> {
        let mut is_saturated = false;
        let mut changed = self.edited(change, |index, record, counts| {
            for count in counts.iter_mut().filter(|_| change.scale.is_some() && !record.is_marked())
            {
                is_saturated |= change.scale(count) || *count > MAX_COUNT;
                *count = MAX_COUNT.min(*count);
            }
            change.keeps(index)
        })?;
        let uniformity = changed.sum.get_mut().into_iter().flat_map(|sum| &mut sum.0.uniformity);
        uniformity
            .flat_map(|(_, uniformity)| &mut uniformity.divergent)
            .for_each(|count| _ = change.scale(count));
        changed.settled(is_saturated)
    }

    /// Forgets the names of vtables. Their counts stay, under their hashes.
    pub fn drop_vtable_names(&mut self) -> Result<()> {
        self.functions()?;
        self.parts.clear();
        if let Some((sum, _)) = self.sum.get_mut().filter(|(sum, _)| !sum.layout.vtables.is_empty())
        {
            let Layout { texts, functions, vtables, symbols, .. } = &*sum.layout;
            let vtables: std::collections::BTreeSet<_> = vtables.iter().collect();
            let symbols = symbols.iter().filter(|name| !vtables.contains(name)).collect();
            let layout = Layout {
                texts: texts.clone(),
                functions: functions.clone(),
                symbols,
                ..Layout::default()
            };
            sum.layout = Arc::new(layout);
        }
        Ok(())
    }
}
