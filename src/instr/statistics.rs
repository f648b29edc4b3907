//! The summary of an instrumentation profile.

use super::flags::Flag;
use super::part::{Part, Record};
use super::profile::Header;
use crate::distribution::{Cutoff, Distribution, Histogram, stored_differences};
use crate::error::Result;
use crate::io::{Cursor, parallel};
use crate::sheet::{Field, Sheet, SummaryOptions, Value};
use crate::text::Append;

/// What is computed from the counters of some functions. Those marked hot or warm have none.
pub struct Statistics {
    /// All counters.
    pub counters: Distribution,
    /// How many functions there are.
    pub functions: u64,
    /// The largest counter 0.
    pub max_entry: u64,
    /// The largest other counter.
    pub max_internal: u64,
}

/// What one thread has seen on the way to [`Statistics`].
#[derive(Default)]
pub struct Tally {
    counters: Histogram,
    functions: u64,
    max_entry: u64,
    max_internal: u64,
}

impl Tally {
    /// Takes in one function.
    #[inline]
    pub fn add(&mut self, record: &Record<'_>) {
        if !record.is_marked() {
            record.counts.iter().for_each(|&count| self.counters.add(count));
            self.functions += 1;
            self.max_entry = record.counts[0].max(self.max_entry);
            self.max_internal =
                record.counts[1..].iter().copied().fold(self.max_internal, u64::max);
        }
    }
}

impl Statistics {
    /// The figures of `records`.
    pub fn of<'a>(records: impl Iterator<Item = Record<'a>>) -> Statistics {
        let mut tally = Tally::default();
        records.for_each(|record| tally.add(&record));
        Statistics::join(vec![tally])
    }

    /// The figures of all that `tallies` have seen.
    pub fn join(tallies: Vec<Tally>) -> Statistics {
        Statistics {
            functions: tallies.iter().map(|tally| tally.functions).sum(),
            max_entry: tallies.iter().map(|tally| tally.max_entry).fold(0, u64::max),
            max_internal: tallies.iter().map(|tally| tally.max_internal).fold(0, u64::max),
            counters: Distribution::new(tallies.into_iter().map(|tally| tally.counters)),
        }
    }

    pub(super) fn to_stored(&self, cutoffs: &[u32]) -> StoredSummary {
        let Statistics { counters, functions, max_entry, max_internal } = self;
        let figures = [
            *functions,
            counters.counts(),
            *max_entry,
            counters.max(),
            *max_internal,
            counters.total(),
        ];
        StoredSummary { figures, cutoffs: counters.cutoffs(cutoffs) }
    }
}

/// Adds the summary of `parts` to `sheet`. Context-sensitive functions get one of their own in it.
pub(super) fn summarize(
    parts: &[Part],
    header: &Header,
    options: &SummaryOptions,
    sheet: &mut Sheet,
) -> Result<()> {
    let gathered = parallel::gather(parts.iter(), |both: &mut [Reach<'_>; 2], part| {
        for record in part.records() {
            let reach = &mut both[usize::from(header.is_context_sensitive(&record))];
            reach.tally.add(&record);
            reach.totals.push((record.total(), record.name));
            reach.reached += u64::from(record.is_reached());
        }
        Ok(())
    })?;
    let (plain, sensitive): (_, Vec<_>) =
        gathered.into_iter().map(|[plain, sensitive]| (plain, sensitive)).unzip();
    add_reach(plain, options, sheet);
    if header.flags.has(Flag::CONTEXT_SENSITIVE)
        || sensitive.iter().any(|reach| !reach.totals.is_empty())
    {
        let mut part = Sheet::default();
        add_reach(sensitive, options, &mut part);
        sheet.parts.push((Field("context_sensitive", "Context-sensitive counts"), part));
    }
    Ok(())
}

/// The functions that one thread has seen, and how many of them ran.
#[derive(Default)]
struct Reach<'a> {
    tally: Tally,
    totals: Vec<(u64, &'a [u8])>,
    reached: u64,
}

fn add_reach(reaches: Vec<Reach<'_>>, options: &SummaryOptions, sheet: &mut Sheet) {
    let reached = reaches.iter().map(|reach| reach.reached).sum();
    let (tallies, totals): (_, Vec<_>) =
        reaches.into_iter().map(|reach| (reach.tally, reach.totals)).unzip();
    let Statistics { counters, max_entry, max_internal, .. } = Statistics::join(tallies);
    let totals = totals.concat();
    let functions = totals.len() as u64;
    sheet.add("functions", "Functions", Value::Count(functions));
    sheet.add("functions_reached", "Functions reached", Value::Count(reached));
    sheet.add(
        "functions_reached_share",
        "Share of functions reached",
        Value::share(reached as f64, functions as f64),
    );
    let (all, reached) = (counters.counts(), counters.nonzero_counts());
    sheet.add("counters_reached", "Counters reached", Value::Count(reached));
    sheet.add(
        "counters_reached_share",
        "Share of counters reached",
        Value::share(reached as f64, all as f64),
    );
    let maxima = [
        (Field("max_function_count", "Largest first counter"), max_entry),
        (Field("max_internal_count", "Largest other counter"), max_internal),
    ];
    sheet.add_distribution(&counters, Field("counters", "Counters"), &maxima, options);
    sheet.add_hottest(totals, |name| name, options);
}

/// The summary block of an indexed file, which compilers take their thresholds from.
pub(super) struct StoredSummary {
    figures: [u64; 6],
    cutoffs: Vec<Cutoff>,
}

const FIGURES: [&str; 6] = [
    "number of functions",
    "number of counters",
    "largest first counter",
    "largest counter",
    "largest other counter",
    "total count",
];

impl StoredSummary {
    pub fn read(cursor: &mut Cursor<'_>) -> Result<StoredSummary> {
        let (fields, rows) =
            (cursor.u64("the size of the summary")?, cursor.u64("the number of cutoffs")?);
        let mut figures = [0; 6];
        for (figure, word) in figures.iter_mut().zip(cursor.words(fields, "the summary")?) {
            *figure = word;
        }
        let rows: Vec<u64> = cursor.words(rows.saturating_mul(3), "the cutoffs")?.collect();
        let row = |&[cutoff, min_count, counts]: &[u64; 3]| Cutoff {
            cutoff: cutoff as u32,
            min_count,
            counts,
        };
        Ok(StoredSummary { figures, cutoffs: rows.as_chunks().0.iter().map(row).collect() })
    }

    pub fn functions(&self) -> u64 {
        self.figures[0]
    }

    pub fn counters(&self) -> u64 {
        self.figures[1]
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        out.put_words([self.figures.len() as u64, self.cutoffs.len() as u64]);
        out.put_words(self.figures);
        out.put_words(
            self.cutoffs.iter().flat_map(|row| [row.cutoff.into(), row.min_count, row.counts]),
        );
    }

    /// How this summary differs from the true one, if it does.
    pub fn disagreement(&self, statistics: &Statistics) -> Option<String> {
        let figures = (&FIGURES[..], &self.figures[..], &statistics.to_stored(&[]).figures[..]);
        stored_differences(figures, &self.cutoffs, &statistics.counters)
    }
}
