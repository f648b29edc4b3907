//! Temporal traces: the order in which runs first entered their functions.

use crate::count::add_weighted;
use crate::names::name_hash;

/// The functions of one run, in the order of their first calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    /// How many runs it stands for.
    pub weight: u64,
    /// Name hashes.
    pub functions: Vec<u64>,
}

/// A sample of traces.
#[derive(Clone, Debug, Default)]
pub struct Traces {
    /// The sample.
    pub kept: Vec<Trace>,
    /// How many traces it was taken from.
    pub seen: u64,
}

impl Traces {
    pub(super) fn add(&mut self, other: Traces, weight: u64) {
        add_weighted(&mut self.seen, other.seen, weight);
        let weighted =
            |trace: Trace| Trace { weight: trace.weight.saturating_mul(weight), ..trace };
        self.kept.extend(other.kept.into_iter().map(weighted));
    }

    /// Adds up equal traces and keeps the `most` whose contents hash lowest. That is a fair sample,
    /// and the same one however the inputs were ordered or grouped.
    pub(super) fn sample(&mut self, most: usize) {
        let digest = |trace: &Trace| {
            name_hash(
                &trace.functions.iter().flat_map(|hash| hash.to_le_bytes()).collect::<Vec<_>>(),
            )
        };
        self.kept.sort_by_cached_key(digest);
        self.kept.dedup_by(|later, first| {
            let is_equal = later.functions == first.functions;
            add_weighted(&mut first.weight, later.weight, is_equal.into());
            is_equal
        });
        self.kept.truncate(most);
    }
}
