//! Compiler timers and statistics: `-ftime-report`, `-save-stats`, `-ftime-trace` and clang-tidy.

mod csv;
mod exact;
mod llvm_json;
mod log;
mod profile;
mod stream;
mod summary;
mod table;
mod trace;
mod view;

use std::sync::Arc;

use profile::Sum;
pub use profile::{Counter, METRICS, Measures, Timer, TimerProfile, Totals};

use crate::error::{Error, Result};
use crate::family::{
    Assembler, Change, Description, Encoding, Family, Framing, MergeOptions, Merger, Origin,
    Profile, Session, Source, View, WriteOptions, downcast,
};
use crate::io::Sink;
use crate::json::read::Located;
use crate::monitor::Monitor;
use crate::sheet::{Sheet, SummaryOptions};

/// LLVM's flat object of timers and counters.
pub const JSON: Encoding = Encoding::text("json", &["json"]);
/// LLVM's tables.
pub const TEXT: Encoding = Encoding::text("text", &["txt"]);
/// A row for each timer and counter.
pub const CSV: Encoding = Encoding::text("csv", &["csv"]);
/// The Chrome trace of `-ftime-trace`, of which the totals are read.
pub const TRACE: Encoding = Encoding::text("trace", &[]).read_only();

/// The family of compiler timers.
pub struct Timers;

impl Family for Timers {
    fn name(&self) -> &'static str {
        "timer"
    }

    fn encodings(&self) -> &'static [Encoding] {
        &[JSON, TEXT, CSV, TRACE]
    }

    fn recognise(&self, head: &[u8]) -> Option<Encoding> {
        (trace::recognise(head).then_some(TRACE))
            .or_else(|| log::recognise(head))
            .or_else(|| csv::recognise(head).then_some(CSV))
    }

    fn describe(&self, _: &Source) -> Description {
        Description::default()
    }

    fn read(&self, source: &Source, _: &Session) -> Result<Box<dyn Profile>> {
        let readings = match source.encoding {
            CSV => csv::read(&source.bytes),
            TRACE => trace::read(&source.bytes),
            _ => log::read(&source.bytes),
        };
        Ok(Box::new(TimerProfile::new(source.encoding, readings?)))
    }

    fn assembler(
        &self,
        encoding: Encoding,
        header: Located<'_>,
        _: Arc<str>,
    ) -> Result<Box<dyn Assembler>> {
        Ok(Box::new(stream::StreamAssembler::new(encoding, header)?))
    }

    fn merger(&self, _: &MergeOptions) -> Box<dyn Merger> {
        Box::new(Sum::default())
    }
}

impl Merger for Sum {
    fn add(&mut self, profile: Box<dyn Profile>, origin: &Origin) -> Result<()> {
        let profile: Box<TimerProfile> = downcast(profile)?;
        match &profile.readings {
            Some(readings) => Sum::add(self, readings, origin.weight),
            None => Sum::add(self, &profile.totals().to_readings()?, origin.weight),
        }
        Ok(())
    }

    fn finish(self: Box<Self>, _: &dyn Monitor) -> Result<Box<dyn Profile>> {
        Ok(Box::new(TimerProfile {
            encoding: JSON,
            readings: None,
            totals: Sum::finish(*self).into(),
        }))
    }
}

impl Profile for TimerProfile {
    fn family(&self) -> &'static dyn Family {
        &Timers
    }

    fn encoding(&self) -> Encoding {
        self.encoding
    }

    fn native_encoding(&self) -> Encoding {
        JSON
    }

    fn traits(&self) -> Vec<String> {
        Vec::new()
    }

    fn is_saturated(&self) -> bool {
        self.totals.get().is_some_and(|totals| totals.is_saturated)
    }

    fn write_header(&self, _: &WriteOptions, out: &mut Vec<u8>) -> Result<()> {
        stream::header(self.totals(), out);
        Ok(())
    }

    fn write_records(&self, framing: Framing, out: Sink<'_>) -> Result<()> {
        stream::records(self.totals(), framing, out)
    }

    fn encode(
        &self,
        encoding: Encoding,
        _: &WriteOptions,
        _: &dyn Monitor,
        out: Sink<'_>,
    ) -> Result<()> {
        let bytes = match encoding {
            JSON => llvm_json::write(self.totals()),
            TEXT => table::write(self.totals()),
            CSV => csv::write(self.totals()),
            other => Err(Error::usage(format!("timers cannot be written as {}", other.name))),
        };
        Ok(out.write_all(&bytes?)?)
    }

    fn view(&self) -> Result<Box<dyn View + '_>> {
        Ok(Box::new(view::TimerView::new(self)))
    }

    fn changed(&self, change: &Change<'_>) -> Result<Box<dyn Profile>> {
        Ok(Box::new(self.change(change)?))
    }

    fn summarize(&self, options: &SummaryOptions, sheet: &mut Sheet) -> Result<()> {
        summary::summarize(self.totals(), options, sheet);
        Ok(())
    }
}
