//! The summary of an instrumentation profile.

use super::part::Record;
use crate::distribution::{Cutoff, Distribution, Histogram, stored_differences};
use crate::error::Result;
use crate::io::Cursor;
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

impl Statistics {
    /// The figures of `records`.
    pub fn of<'a>(records: impl Iterator<Item = Record<'a>>) -> Statistics {
        let mut histogram = Histogram::default();
        let (mut functions, mut max_entry, mut max_internal) = (0, 0, 0);
        for record in records.filter(|record| !record.is_marked()) {
            record.counts.iter().for_each(|&count| histogram.add(count));
            functions += 1;
            max_entry = record.counts[0].max(max_entry);
            max_internal = record.counts[1..].iter().copied().fold(max_internal, u64::max);
        }
        Statistics { counters: Distribution::new([histogram]), functions, max_entry, max_internal }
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

/// Adds the summary of `records` to `sheet`, with how much of the program they reach.
pub(super) fn summarize<'a>(
    records: impl Iterator<Item = Record<'a>> + Clone,
    options: &SummaryOptions,
    sheet: &mut Sheet,
) {
    let Statistics { counters, max_entry, max_internal, .. } = Statistics::of(records.clone());
    let totals: Vec<_> = records.clone().map(|record| (record.total(), record.name)).collect();
    let (functions, reached) =
        (totals.len() as u64, records.filter(Record::is_reached).count() as u64);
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
