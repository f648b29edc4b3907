//! The fdata encoding: branches, samples and memory accesses at offsets into symbols.

mod edges;
mod json;
mod read;
mod sum;
mod view;

use std::sync::OnceLock;

pub use edges::{Edge, Taken};
use edges::{Edges, Part};
pub(super) use json::StreamAssembler;
pub(super) use read::{describe, read, recognise};
pub(super) use sum::FdataMerger;
use sum::Sum;
pub use sum::Table;

use super::{Bolt, FDATA};
use crate::error::Result;
use crate::family::{Change, Encoding, Family, Framing, Profile, View, WriteOptions};
use crate::io::{Sink, parallel};
use crate::monitor::Monitor;
use crate::sheet::{Sheet, SummaryOptions, Value};
use crate::text::Append;

/// The lines before the records.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(default)]
pub struct Header {
    /// The records are samples, not branches.
    pub no_lbr: bool,
    /// What was sampled, with spaces between the events.
    pub events: String,
    /// It was taken from a binary that BOLT had already rewritten.
    #[serde(rename = "boltedcollection")]
    pub bolted: bool,
}

impl Header {
    fn words(&self) -> Vec<String> {
        let words =
            [(!self.no_lbr, "lbr"), (self.no_lbr, "no_lbr"), (self.bolted, "boltedcollection")];
        let events = self.events.split_whitespace().map(|event| format!("event={event}"));
        words
            .into_iter()
            .filter(|(is_set, _)| *is_set)
            .map(|(_, word)| word.into())
            .chain(events)
            .collect()
    }
}

/// A BOLT profile in fdata.
pub struct FdataProfile {
    /// What kind it is.
    pub header: Header,
    parts: Vec<Part>,
    /// The sum of `parts`. A merge leaves only this.
    table: OnceLock<Table>,
}

impl FdataProfile {
    fn new(header: Header, parts: Vec<Part>) -> FdataProfile {
        FdataProfile { header, parts, table: OnceLock::new() }
    }

    /// Each edge once.
    pub fn table(&self) -> &Table {
        self.table.get_or_init(|| {
            let mut sum = Sum::default();
            self.parts.iter().for_each(|part| sum.add(part, 1));
            sum.finish()
        })
    }

    fn with_parts(&self, mut visit: impl FnMut(&Part)) {
        if !self.parts.is_empty() {
            return self.parts.iter().for_each(visit);
        }
        let (table, mut edges) = (self.table(), Edges::default());
        table.names.iter().for_each(|name| _ = edges.names.intern(name));
        let lines = table.rows.iter().map(|&(edge, taken)| (edges.number(edge), taken)).collect();
        visit(&Part::new(edges, lines));
    }

    fn put_line(&self, table: &Table, (edge, taken): &(Edge, Taken), out: &mut Vec<u8>) {
        let is_branch = !self.header.no_lbr && !edge.is_memory();
        for end in 0..if is_branch || edge.is_memory() { 2 } else { 1 } {
            out.put([b'0' + edge.kinds[end], b' ']);
            out.put(table.names.get(edge.names[end]));
            out.push(b' ');
            out.put_hex(edge.offsets[end]);
            out.push(b' ');
        }
        if is_branch {
            out.put_decimal(taken.mispredicted);
            out.push(b' ');
        }
        out.put_decimal(taken.count);
        out.push(b'\n');
    }
}

/// The counts of the branches or samples among `rows`.
fn counts(rows: &[(Edge, Taken)]) -> impl Iterator<Item = u64> {
    rows.iter().filter(|(edge, _)| !edge.is_memory()).map(|(_, taken)| taken.count)
}

impl Profile for FdataProfile {
    fn family(&self) -> &'static dyn Family {
        &Bolt
    }

    fn encoding(&self) -> Encoding {
        FDATA
    }

    fn native_encoding(&self) -> Encoding {
        FDATA
    }

    fn can_be(&self, encoding: Encoding) -> bool {
        encoding == FDATA
    }

    fn traits(&self) -> Vec<String> {
        self.header.words()
    }

    fn is_saturated(&self) -> bool {
        self.table.get().is_some_and(|table| table.is_saturated)
    }

    fn write_header(&self, _: &WriteOptions, out: &mut Vec<u8>) -> Result<()> {
        json::header(&self.header, out);
        Ok(())
    }

    fn write_records(&self, framing: Framing, out: Sink<'_>) -> Result<()> {
        json::records(self, framing, out)
    }

    fn encode(
        &self,
        encoding: Encoding,
        _: &WriteOptions,
        _: &dyn Monitor,
        out: Sink<'_>,
    ) -> Result<()> {
        super::check_encoding(FDATA, encoding)?;
        let (Header { no_lbr, events, bolted }, table) = (&self.header, self.table());
        if let Some(name) = table.names.iter().find(|name| {
            matches!(name, [] | [b'\t' | b'\r', ..]) || memchr::memchr2(b'\n', 0, name).is_some()
        }) {
            return Err(FDATA.refuse_name(name));
        }
        // llvm-bolt takes the headers only in this order, and memory records only at the end.
        if *no_lbr {
            writeln!(out, "{}", format!("no_lbr {events}").trim_end())?;
        }
        if *bolted {
            writeln!(out, "boltedcollection")?;
        }
        for is_memory in [false, true] {
            let rows: Vec<_> =
                table.rows.iter().filter(|(edge, _)| edge.is_memory() == is_memory).collect();
            parallel::render_each(rows.iter().map(|_| 150), out, |index, out| {
                self.put_line(table, rows[index], out)
            })?;
        }
        Ok(())
    }

    fn view(&self) -> Result<Box<dyn View + '_>> {
        Ok(Box::new(view::FdataView::new(self)))
    }

    fn changed(&self, change: &Change<'_>) -> Result<Box<dyn Profile>> {
        Ok(Box::new(self.change(change)))
    }

    fn difference(&self, other: &dyn Profile) -> Option<[String; 2]> {
        super::difference(self, other)
    }

    fn summarize(&self, options: &SummaryOptions, sheet: &mut Sheet) -> Result<()> {
        let table = self.table();
        let total = |rows: &[(Edge, Taken)]| {
            (counts(rows).fold(0, u64::saturating_add), table.name(table.owner(&rows[0].0)))
        };
        super::summarize(
            counts(&table.rows),
            table.functions().map(total).collect(),
            options,
            sheet,
        );
        let mispredicted =
            table.rows.iter().map(|(_, taken)| taken.mispredicted).fold(0, u64::saturating_add);
        sheet.add("mispredicted", "Mispredicted", Value::Count(mispredicted));
        let memory = table.rows.iter().filter(|(edge, _)| edge.is_memory()).count() as u64;
        sheet.add("memory_records", "Memory records", Value::Count(memory));
        Ok(())
    }
}
