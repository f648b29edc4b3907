//! Adding up the functions that have one name or context, and rewriting them on the way.
//!
//! A function's copies are unpacked and added one after another while they are in cache, and
//! only the sum is kept. Merging, hashing names and dropping contexts all come down to this.

use super::packed;
use super::records::{Function, Layout, Provenance, Records, Store};
use super::tree::{Clash, Tree};
use crate::error::Result;
use crate::io::parallel::{self, Pool};
use crate::names::NameId;

/// What a consolidation does besides adding.
pub(super) trait Rules: Sync {
    /// Changes one copy before it is added. Must leave it sorted.
    fn prepare(&self, _copy: &Function, _tree: &mut Tree) {}

    /// Decides about a copy with another checksum than those before it. `Ok` leaves that node out.
    fn clash(&self, records: &Records, copy: &Function, clash: &Clash) -> Result<()> {
        Err(records.two_checksums(copy, clash))
    }

    /// Changes the sum.
    fn finish(&self, _tree: &mut Tree) {}
}

/// Only adds.
pub(super) struct Plainly;

impl Rules for Plainly {}

/// Changes each copy with a closure.
pub(super) struct Edit<F>(pub F);

impl<F: Fn(&mut Tree) + Sync> Rules for Edit<F> {
    fn prepare(&self, _copy: &Function, tree: &mut Tree) {
        self.0(tree);
    }
}

impl Records {
    /// The same functions, each name or context once, in one packed store.
    pub(super) fn consolidated(&self, rules: &impl Rules) -> Result<Records> {
        let sorted = self.by_key();
        let groups: Vec<&[&Function]> =
            sorted.chunk_by(|a, b| self.compare(a, b).is_eq()).collect();
        let sizes = groups.iter().map(|copies| copies.iter().map(|copy| copy.bytes.len()).sum());
        let buffers = Pool::<Vec<u8>>::default();
        let add_up = |trees: &mut Vec<Tree>, batch: std::ops::Range<usize>| {
            let mut bytes = buffers.take();
            bytes.clear();
            let mut sums = Vec::with_capacity(batch.len());
            for copies in &groups[batch] {
                let sum = self.sum(copies, rules, trees)?;
                let start = bytes.len();
                packed::pack(&sum.entries, &mut bytes);
                sums.push(Function {
                    total: sum.entries[0].value,
                    bytes: start..bytes.len(),
                    ..copies[0].clone()
                });
            }
            Ok((bytes, sums))
        };

        let (mut bytes, mut frames, mut functions) =
            (Vec::new(), Vec::new(), Vec::with_capacity(groups.len()));
        let append = |(batch, sums): (Vec<u8>, Vec<Function>)| {
            for sum in sums {
                let first_frame = frames.len() as u32;
                frames.extend_from_slice(self.callers(&sum));
                functions.push(Function {
                    callers: first_frame..frames.len() as u32,
                    store: 0,
                    bytes: bytes.len() + sum.bytes.start..bytes.len() + sum.bytes.end,
                    metadata: 0..0,
                    ..sum
                });
            }
            bytes.extend_from_slice(&batch);
            buffers.put(batch);
            Ok(())
        };
        parallel::pipeline(parallel::batches(sizes, 256 << 10), add_up, append)?;
        Ok(Records {
            stores: vec![(Store::packed(bytes, self.names.list.len()), Provenance::computed())],
            names: self.names.clone(),
            frames,
            functions,
            saturated: self.saturated.clone(),
        })
    }

    fn sum<'t>(
        &self,
        copies: &[&Function],
        rules: &impl Rules,
        trees: &'t mut Vec<Tree>,
    ) -> Result<&'t Tree> {
        let levels = copies.len().ilog2() as usize + 2;
        trees.resize_with(trees.len().max(levels), Tree::default);
        self.sum_by_halves(copies, rules, trees)?;
        if trees[0].mishaps.clash.is_some() {
            // Which checksum wins, and whom to blame, depends on the order. So do it in order.
            let (sum, spare) = trees.split_at_mut(1);
            self.sum_by_halves(&copies[..1], rules, sum)?;
            for copy in &copies[1..] {
                self.sum_by_halves(&[copy], rules, spare)?;
                sum[0].add(&spare[0]);
                if let Some(clash) = sum[0].mishaps.clash.take() {
                    rules.clash(self, copy, &clash)?;
                }
            }
        }
        rules.finish(&mut trees[0]);
        self.note_saturation(&trees[0]);
        Ok(&trees[0])
    }

    /// Leaves the sum in `trees[0]`. Halving keeps many small, disjoint copies from taking
    /// quadratic time.
    fn sum_by_halves(
        &self,
        copies: &[&Function],
        rules: &impl Rules,
        trees: &mut [Tree],
    ) -> Result<()> {
        if let [only] = copies {
            self.unpack(only, &mut trees[0])?;
            rules.prepare(only, &mut trees[0]);
            return Ok(());
        }
        let (first, second) = copies.split_at(copies.len().div_ceil(2));
        self.sum_by_halves(first, rules, trees)?;
        let (sum, spare) = trees.split_at_mut(1);
        self.sum_by_halves(second, rules, spare)?;
        sum[0].add(&spare[0]);
        Ok(())
    }

    /// One profile's worth of `parts`: under one name table, and each name or context once.
    pub(super) fn settle(parts: Vec<Records>) -> Result<Records> {
        let joined = Records::join(parts);
        if joined.has_repeats() { joined.consolidated(&Plainly) } else { Ok(joined) }
    }
}

impl Store {
    /// A store of packed entries that use the ids of a table of `names` names.
    pub(super) fn packed(mut bytes: Vec<u8>, names: usize) -> Store {
        bytes.extend_from_slice(&packed::PADDING);
        Store {
            bytes: bytes.into(),
            layout: Layout::Packed,
            name_ids: (0..names as NameId).collect(),
        }
    }
}
