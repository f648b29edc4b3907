//! The parts of a summary that families share.

use std::cmp::Reverse;

use super::{Field, Sheet, Table, Value};
use crate::distribution::{COLD_CUTOFF, Distribution, HOT_CUTOFF, LLVM_CUTOFFS};
use crate::names::demangle;
use crate::rank::keep_first;

/// What a summary should list.
#[derive(Clone, Debug)]
pub struct SummaryOptions {
    /// The rows of the cutoff table, in parts per million.
    pub cutoffs: Vec<u32>,
    /// How many of the hottest functions to list.
    pub top: usize,
}

impl Default for SummaryOptions {
    fn default() -> SummaryOptions {
        SummaryOptions { cutoffs: LLVM_CUTOFFS.to_vec(), top: 10 }
    }
}

impl Sheet {
    /// Adds the total, the thresholds and the cutoff table. `unit` names the things counted, and
    /// `maxima` are the family's own largest counts.
    pub fn add_distribution(
        &mut self,
        counts: &Distribution,
        unit: Field,
        maxima: &[(Field, u64)],
        options: &SummaryOptions,
    ) {
        self.figures.push((unit, Value::Count(counts.counts())));
        self.add("total", "Total count", Value::Count(counts.total()));
        if counts.is_saturated() {
            self.add("saturated", "Total saturated", Value::Flag(true));
        }
        self.add("max_count", "Largest count", Value::Count(counts.max()));
        self.figures.extend(maxima.iter().map(|&(field, count)| (field, Value::Count(count))));
        self.add("hot_threshold", "Hot threshold", Value::Count(counts.threshold(HOT_CUTOFF)));
        self.add("cold_threshold", "Cold threshold", Value::Count(counts.threshold(COLD_CUTOFF)));
        let rows = counts.cutoffs(&options.cutoffs).into_iter().map(|row| {
            vec![Value::Cutoff(row.cutoff), Value::Count(row.min_count), Value::Count(row.counts)]
        });
        self.tables.push(Table {
            field: Field("cutoffs", "Cutoffs"),
            columns: vec![Field("cutoff", "Cutoff"), Field("min_count", "Minimum count"), unit],
            rows: rows.collect(),
        });
    }

    /// Adds the hottest of `functions`: pairs of a weight and a key that orders like its `name`.
    pub fn add_hottest<Key: Ord + Copy, Name: AsRef<[u8]>>(
        &mut self,
        mut functions: Vec<(u64, Key)>,
        name: impl Fn(Key) -> Name,
        options: &SummaryOptions,
    ) {
        let whole: u128 = functions.iter().map(|&(weight, _)| u128::from(weight)).sum();
        let rank = |&(weight, key): &(u64, Key)| (Reverse(weight), key);
        keep_first(&mut functions, options.top, |a, b| rank(a).cmp(&rank(b)));
        let mut running = 0u128;
        let row = |(weight, key): (u64, Key)| {
            running += u128::from(weight);
            let name = name(key);
            vec![
                Value::Count(weight),
                Value::share(weight as f64, whole as f64),
                Value::share(running as f64, whole as f64),
                Value::text(&name),
                Value::text(demangle(name.as_ref())),
            ]
        };
        self.tables.push(Table {
            field: Field("top", "Hottest functions"),
            columns: vec![
                Field("total", "Total"),
                Field("share", "Share"),
                Field("running_share", "Running"),
                Field("name", ""),
                Field("demangled", "Function"),
            ],
            rows: functions.into_iter().map(row).collect(),
        });
    }
}
