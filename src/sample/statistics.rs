//! The summary of a sample profile, as LLVM defines it.

use std::borrow::Cow;
use std::sync::atomic::Ordering::Relaxed;

use super::entry::{COPIED_TO_BASE, Kind};
use super::profile::SampleProfile;
use super::tree::Tree;
use crate::distribution::{Cutoff, Distribution, Histogram, stored_differences};
use crate::error::Result;
use crate::io::Cursor;
use crate::names::NameId;
use crate::sheet::{Field, Sheet, SummaryOptions, Value};
use crate::text::Append;

/// What is computed from the counts. All contexts of a function count as one function.
pub(super) struct Statistics {
    /// Every body line, at any depth of inlining.
    pub lines: Distribution,
    max_head: u64,
    totals: Vec<(u64, NameId)>,
}

#[derive(Default)]
struct Partial {
    lines: Histogram,
    max_head: u64,
}

impl Partial {
    fn add(&mut self, tree: &Tree) {
        let mut entries = tree.entries.iter();
        while let Some(&entry) = entries.next() {
            if entry.is(Kind::Line) {
                self.lines.add(entry.value);
            } else if entry.is(Kind::Head) {
                self.max_head = self.max_head.max(entry.value);
            } else if entry.is(Kind::Attributes)
                && entry.value & COPIED_TO_BASE != 0
                && entry.depth() > 1
            {
                let inside =
                    entries.clone().take_while(|member| member.depth() >= entry.depth()).count();
                entries = entries.as_slice()[inside..].iter();
            }
        }
    }
}

impl Statistics {
    pub fn of(profile: &SampleProfile) -> Result<Statistics> {
        let records = if profile.summarizes_contexts {
            Cow::Borrowed(&profile.records)
        } else {
            profile.without_contexts()?
        };
        let partials = records.gather(|partial: &mut Partial, _, tree| partial.add(tree))?;
        let max_head = partials.iter().map(|partial| partial.max_head).max().unwrap_or(0);
        let lines = Distribution::new(partials.into_iter().map(|partial| partial.lines));
        records.saturated.fetch_or(lines.is_saturated(), Relaxed);
        let totals =
            records.functions.iter().map(|function| (function.total, function.name)).collect();
        Ok(Statistics { lines, max_head, totals })
    }

    pub fn add_to(self, sheet: &mut Sheet, profile: &SampleProfile, options: &SummaryOptions) {
        sheet.add("functions", "Functions", Value::Count(self.totals.len() as u64));
        if profile.traits.has_contexts {
            sheet.add("contexts", "Contexts", Value::Count(profile.records.functions.len() as u64));
        }
        let max_head = [(Field("max_head", "Largest head count"), self.max_head)];
        sheet.add_distribution(&self.lines, Field("lines", "Lines"), &max_head, options);
        sheet.add_hottest(self.totals, |name| profile.records.names.get(name), options);
    }

    pub fn to_stored(&self, cutoffs: &[u32]) -> StoredSummary {
        let lines = &self.lines;
        let figures =
            [lines.total(), lines.max(), self.max_head, lines.counts(), self.totals.len() as u64];
        StoredSummary { figures, cutoffs: lines.cutoffs(cutoffs) }
    }
}

/// The summary block of the binary encodings, which compilers take their thresholds from.
#[derive(Clone, Debug)]
pub struct StoredSummary {
    /// The total, the largest line and head counts, and the numbers of lines and functions.
    pub figures: [u64; 5],
    /// The cutoff table.
    pub cutoffs: Vec<Cutoff>,
}

const FIGURES: [&str; 5] = [
    "total count",
    "largest line count",
    "largest head count",
    "number of lines",
    "number of functions",
];

impl StoredSummary {
    pub(super) fn read(cursor: &mut Cursor<'_>) -> Result<StoredSummary> {
        let mut figures = [0; 5];
        for figure in &mut figures {
            *figure = cursor.uleb("a figure of the summary")?;
        }
        let mut cutoffs = Vec::new();
        for _ in 0..cursor.uleb("the number of cutoffs")? {
            let cutoff = cursor.uleb32("a cutoff")?;
            let min_count = cursor.uleb("a cutoff's minimum count")?;
            cutoffs.push(Cutoff {
                cutoff,
                min_count,
                counts: cursor.uleb("a cutoff's number of lines")?,
            });
        }
        Ok(StoredSummary { figures, cutoffs })
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        let rows =
            self.cutoffs.iter().flat_map(|row| [row.cutoff.into(), row.min_count, row.counts]);
        for number in self.figures.into_iter().chain([self.cutoffs.len() as u64]).chain(rows) {
            out.put_uleb(number);
        }
    }

    pub(super) fn functions(&self) -> u64 {
        self.figures[4]
    }

    /// The minimum count at the first cutoff that is at least `cutoff`.
    pub fn threshold(&self, cutoff: u32) -> u64 {
        self.cutoffs.iter().find(|row| row.cutoff >= cutoff).map_or(0, |row| row.min_count)
    }

    /// How this summary differs from the true one, if it does.
    pub(super) fn disagreement(&self, statistics: &Statistics) -> Option<String> {
        let figures = (&FIGURES[..], &self.figures[..], &statistics.to_stored(&[]).figures[..]);
        stored_differences(figures, &self.cutoffs, &statistics.lines)
    }
}
