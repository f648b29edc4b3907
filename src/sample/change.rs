//! Selecting, renaming, scaling and trimming a sample profile.

use hashbrown::HashMap;

use super::consolidate::{Edit, Plainly};
use super::entry::{Kind, Location};
use super::names::Names;
use super::profile::SampleProfile;
use super::records::{Function, Records};
use super::tree::Tree;
use crate::error::{Error, ErrorKind, Result};
use crate::family::{Change, Profile};
use crate::names::name_hash;
use crate::text::decimal;

/// What happens to the contexts whose total is below a threshold.
#[derive(Clone, Copy, Debug)]
pub struct ColdContexts {
    /// The threshold.
    pub below: u64,
    /// Cut them to this many frames, and add up those that become equal.
    pub merge_to_frames: Option<u32>,
    /// Drop them, unless merging made them warm or part of a warm context.
    pub trim: bool,
}

impl SampleProfile {
    /// The same kind of profile with other functions, which must not repeat.
    pub(super) fn with_records(&self, records: Records) -> SampleProfile {
        records.saturated.fetch_or(self.is_saturated(), std::sync::atomic::Ordering::Relaxed);
        SampleProfile {
            records,
            symbols: self.symbols.clone(),
            stored_summary: None,
            findings: Vec::new(),
            ..*self
        }
    }

    pub(super) fn change(&self, change: &Change<'_>) -> Result<SampleProfile> {
        let mut records = self.records.clone();
        let mut index = 0..;
        records.functions.retain(|_| index.next().is_some_and(|index| change.keeps(index)));
        if let Some(renames) = change.renames {
            let as_hash = |name: &[u8]| {
                decimal(name).unwrap_or_else(|| name_hash(name)).to_string().into_bytes()
            };
            let hashed =
                records.names.is_hashed.then(|| renames.respelled(|name| as_hash(name).into()));
            let change = Change { renames: hashed.as_ref().or(Some(renames)), ..*change };
            records.names = Names {
                list: records.names.list.iter().map(|name| change.name(name)).collect(),
                ..records.names
            };
            records = Records::settle(vec![records])?;
        }
        if change.scale.is_some() {
            records = records.consolidated(&Edit(|tree: &mut Tree| {
                for entry in tree.entries.iter_mut().filter(|entry| entry.kind().is_count()) {
                    tree.mishaps.is_saturated |= change.scale(&mut entry.value);
                }
            }))?;
        }
        Ok(self
            .with_records(records)
            .with_symbols(self.symbols.iter().map(|symbol| change.name(symbol)).collect()))
    }

    /// The profile with its cold contexts merged, dropped or both.
    pub fn without_cold(&self, cold: ColdContexts) -> Result<SampleProfile> {
        let mut records = self.records.clone();
        let is_cold = |function: &Function| function.total < cold.below;
        if let Some(frames) = cold.merge_to_frames {
            for function in records.functions.iter_mut().filter(|function| is_cold(function)) {
                function.callers.start = function
                    .callers
                    .start
                    .max(function.callers.end.saturating_sub(frames.saturating_sub(1)));
            }
        }
        if cold.trim {
            let key = |function: &Function| (self.records.callers(function), function.name);
            let mut totals = HashMap::<_, u64>::new();
            for function in &records.functions {
                totals
                    .entry(key(function))
                    .and_modify(|sum| *sum = sum.saturating_add(function.total))
                    .or_insert(function.total);
            }
            records.functions.retain(|function| totals[&key(function)] >= cold.below);
        }
        Ok(self.with_records(records.consolidated(&Plainly)?))
    }

    /// The profile with only the `bits` of each discriminator, and places that become equal added.
    pub fn with_discriminator_bits(&self, bits: u32) -> Result<SampleProfile> {
        let records = self.records.consolidated(&Edit(|tree: &mut Tree| {
            for entry in tree
                .entries
                .iter_mut()
                .filter(|entry| entry.kind().is_named() || entry.is(Kind::Line))
            {
                *entry = entry.at(Location {
                    discriminator: entry.location().discriminator & bits,
                    ..entry.location()
                });
            }
            tree.sort();
        }))?;
        Ok(self.with_records(records))
    }

    /// What `encode` makes of as many of the hottest functions as fit into `limit` bytes.
    pub fn within_size(
        &self,
        limit: usize,
        encode: impl Fn(&SampleProfile) -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let mut smaller = self.with_records(self.records.clone());
        smaller.records.functions = self.records.hottest_first().into_iter().cloned().collect();
        loop {
            let (bytes, functions) = (encode(&smaller)?, &mut smaller.records.functions);
            if bytes.len() <= limit {
                return Ok(bytes);
            }
            // Cold functions are small, so many more have to go than the excess suggests.
            let fitting = (functions.len() as f64 * (limit as f64 / bytes.len() as f64).powi(2))
                .round() as usize;
            functions.truncate(fitting.min(functions.len().saturating_sub(1)));
            if functions.is_empty() {
                return Err(Error::new(ErrorKind::CannotHold, "Too much profile data")
                    .advise("raise the size limit"));
            }
        }
    }
}
