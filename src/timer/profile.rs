//! Timers and statistics counters, and adding them up.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use super::exact::ExactSum;
use crate::count::add_weighted;
use crate::error::{Error, Result};
use crate::family::Encoding;
use crate::names::Interner;

/// What a timer measures, by LLVM's names: three times in seconds, bytes and instructions.
pub const METRICS: [&str; 5] = ["wall", "user", "sys", "mem", "instr"];

/// The group of the totals of `-ftime-trace`, whose spans lie inside one another.
pub(super) const TRACE_GROUP: &[u8] = b"trace";

/// A value for each of [`METRICS`] that was measured.
pub type Measures = [Option<f64>; 5];

/// One timer, added up.
#[derive(Clone, Debug)]
pub struct Timer {
    /// Its group. Different groups may measure the same time.
    pub group: Vec<u8>,
    /// Its name.
    pub name: Vec<u8>,
    /// How many measurements went into it.
    pub runs: u64,
    /// Their sums.
    pub measures: Measures,
}

impl Timer {
    /// Its wall, user and system time.
    pub fn times(&self) -> [f64; 3] {
        [0, 1, 2].map(|metric| self.measures[metric].unwrap_or(0.0))
    }
}

/// What a group of timers measures in all: their sum, or the longest if they lie inside each other.
pub(super) fn group_total(timers: &[Timer]) -> Timer {
    let total = |metric: usize| {
        let values = timers.iter().filter_map(|timer| timer.measures[metric]);
        if timers[0].group == TRACE_GROUP {
            values.reduce(f64::max)
        } else {
            values.collect::<ExactSum>().total()
        }
    };
    let runs = timers.iter().map(|timer| timer.runs).fold(0, u64::saturating_add);
    Timer {
        group: timers[0].group.clone(),
        name: b"Total".into(),
        runs,
        measures: std::array::from_fn(total),
    }
}

/// A statistics counter.
#[derive(Clone, Copy, Debug)]
pub struct Counter {
    /// Its value.
    pub value: u64,
    /// How many values went into it.
    pub runs: u64,
}

/// How the values of a counter combine.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Combine {
    Add,
    Highest,
    Lowest,
}

impl Combine {
    /// Only its name says what a counter is. One that starts with `Num` always counts something.
    pub fn of(name: &[u8]) -> Combine {
        let name = String::from_utf8_lossy(name);
        let name = name.split_once('.').map_or(&*name, |(_, name)| name);
        let words =
            name.as_bytes().chunk_by(|a, b| b.is_ascii_lowercase() && a.is_ascii_alphabetic());
        let has = |wanted: &[&str]| {
            words.clone().any(|word| {
                wanted.iter().any(|wanted| word.eq_ignore_ascii_case(wanted.as_bytes()))
            })
        };
        if name.starts_with("Num") || name.starts_with("The # ") {
            Combine::Add
        } else if has(&[
            "max",
            "maximum",
            "peak",
            "largest",
            "longest",
            "percent",
            "percentage",
            "pct",
            "%",
            "ratio",
            "avg",
            "average",
        ]) {
            Combine::Highest
        } else if has(&["min", "minimum"]) {
            Combine::Lowest
        } else {
            Combine::Add
        }
    }
}

/// Measurements as an input lists them. One timer may occur many times.
#[derive(Default)]
pub(super) struct Readings {
    text: Vec<u8>,
    /// The key is the length of the group, the group and the name.
    timers: Vec<(Range<usize>, u64, Measures)>,
    pub counters: Vec<(Vec<u8>, Counter)>,
}

impl Readings {
    pub fn push(&mut self, group: &[u8], name: &[u8], runs: u64, measures: Measures) -> Result<()> {
        // Far above any measurement, and far enough below the largest float that sums stay finite.
        if let Some(value) =
            measures.iter().flatten().find(|value| value.is_nan() || value.abs() > 1e200)
        {
            return Err(Error::expected(format_args!(
                "a measurement below 1e200, found {value:e}"
            )));
        }
        let start = self.text.len();
        for part in [&(group.len() as u32).to_le_bytes(), group, name] {
            self.text.extend_from_slice(part);
        }
        self.timers.push((start..self.text.len(), runs, measures));
        Ok(())
    }
}

/// Each timer and counter once.
#[derive(Clone, Default)]
pub struct Totals {
    /// In order of group and name.
    pub timers: Vec<Timer>,
    /// By their `component.Name`.
    pub counters: BTreeMap<Vec<u8>, Counter>,
    pub(super) is_saturated: bool,
}

impl Totals {
    /// The timers of each group.
    pub fn groups(&self) -> impl Iterator<Item = &[Timer]> {
        self.timers.chunk_by(|a, b| a.group == b.group)
    }

    pub(super) fn to_readings(&self) -> Result<Readings> {
        let mut readings = Readings {
            counters: self.counters.clone().into_iter().collect(),
            ..Readings::default()
        };
        self.timers.iter().try_for_each(|timer| {
            readings.push(&timer.group, &timer.name, timer.runs, timer.measures)
        })?;
        Ok(readings)
    }
}

#[derive(Default)]
pub(super) struct Sum {
    keys: Interner,
    timers: Vec<(u64, [ExactSum; 5])>,
    totals: Totals,
}

impl Sum {
    pub fn add(&mut self, readings: &Readings, weight: u64) {
        let is_saturated = &mut self.totals.is_saturated;
        for (key, runs, measures) in &readings.timers {
            let id = self.keys.intern(&readings.text[key.clone()]) as usize;
            self.timers.resize_with(self.keys.count(), Default::default);
            let (sum_of_runs, sums) = &mut self.timers[id];
            *is_saturated |= add_weighted(sum_of_runs, *runs, weight);
            for (sum, measure) in sums.iter_mut().zip(measures) {
                measure.inspect(|&value| sum.add_weighted(value, weight));
            }
        }
        for (name, Counter { value, runs }) in &readings.counters {
            let combine = Combine::of(name);
            let neutral = if combine == Combine::Lowest { u64::MAX } else { 0 };
            let sum = self
                .totals
                .counters
                .entry(name.clone())
                .or_insert(Counter { value: neutral, runs: 0 });
            *is_saturated |= add_weighted(&mut sum.runs, *runs, weight);
            match combine {
                Combine::Add => *is_saturated |= add_weighted(&mut sum.value, *value, weight),
                Combine::Highest => sum.value = sum.value.max(*value),
                Combine::Lowest => sum.value = sum.value.min(*value),
            }
        }
    }

    pub fn finish(mut self) -> Totals {
        let timer = |(key, (runs, sums)): (&[u8], (u64, [ExactSum; 5]))| {
            let (length, key) = key.split_first_chunk().expect("a key starts with a length");
            let (group, name) = key.split_at(u32::from_le_bytes(*length) as usize);
            let mut measures = sums.map(|sum| sum.total());
            // LLVM always writes the three times, and the other two unless they are 0.
            measures[..3].iter_mut().for_each(|time| _ = time.get_or_insert(0.0));
            measures[3..].iter_mut().for_each(|other| _ = other.take_if(|other| *other == 0.0));
            Timer { group: group.into(), name: name.into(), runs: runs.max(1), measures }
        };
        self.totals.timers = self.keys.into_list().iter().zip(self.timers).map(timer).collect();
        self.totals.timers.sort_by(|a, b| (&a.group, &a.name).cmp(&(&b.group, &b.name)));
        self.totals
    }
}

/// The timers and statistics of one or many compiles.
pub struct TimerProfile {
    pub(super) encoding: Encoding,
    pub(super) readings: Option<Readings>,
    /// The sum of `readings`. A merge leaves only this.
    pub(super) totals: OnceLock<Totals>,
}

impl TimerProfile {
    pub(super) fn new(encoding: Encoding, readings: Readings) -> TimerProfile {
        TimerProfile { encoding, readings: Some(readings), totals: OnceLock::new() }
    }

    /// Each timer and counter once.
    pub fn totals(&self) -> &Totals {
        self.totals.get_or_init(|| {
            let mut sum = Sum::default();
            self.readings.iter().for_each(|readings| sum.add(readings, 1));
            sum.finish()
        })
    }
}
