//! Instrumentation profiles: PGO and coverage.
//!
//! Every reader yields [`Part`]s: a layout of functions, which files of one binary share, and
//! arrays of counts. A merge adds those as they are. Everything else works on
//! [`InstrProfile::functions`], where each function occurs once.

mod builder;
mod change;
mod describe;
mod flags;
mod join;
mod merge;
mod order;
mod part;
mod profile;
mod read;
mod release;
mod scan;
mod statistics;
mod sum;
mod targets;
mod traces;
mod view;
mod write;

use std::sync::Arc;

pub use flags::{Flag, Flags};
pub use order::startup_order;
pub use part::{MAX_COUNT, Part, Record, Seen, Uniformity, Value, ValueKind};
pub use profile::{Header, InstrProfile};
pub use read::raw::{DebugFunction, debug_functions};
pub use release::Label;
pub use scan::{Chosen, Scan, Spot};
pub use statistics::{Statistics, Tally};
pub use targets::Targets;
pub use traces::{Trace, Traces};
pub use write::text::put_record as put_text_record;

use crate::error::Result;
use crate::family::{
    Assembler, Change, Description, Encoding, Family, Framing, MergeOptions, Merger, Profile,
    Session, Source, View, WriteOptions,
};
use crate::io::Sink;
use crate::json::read::Located;
use crate::monitor::Monitor;
use crate::sheet::{Sheet, SummaryOptions};

/// What an instrumented program writes.
pub const RAW: Encoding = Encoding::binary("raw").read_only();
/// What compilers and llvm-cov read.
pub const INDEXED: Encoding = Encoding::binary("indexed").with_flags(&["--sparse", "--llvm"]);
/// LLVM's text format.
pub const TEXT: Encoding = Encoding::text("text", &["txt", "proftext"]).with_flags(INDEXED.flags);

/// The family of instrumentation profiles.
pub struct Instr;

impl Family for Instr {
    fn name(&self) -> &'static str {
        "instr"
    }

    fn encodings(&self) -> &'static [Encoding] {
        &[INDEXED, RAW, TEXT]
    }

    fn recognise(&self, head: &[u8]) -> Option<Encoding> {
        read::recognise(head)
    }

    fn describe(&self, source: &Source) -> Description {
        describe::describe(source)
    }

    fn read(&self, source: &Source, session: &Session) -> Result<Box<dyn Profile>> {
        Ok(Box::new(read::read(source, session)?))
    }

    fn assembler(
        &self,
        encoding: Encoding,
        header: Located<'_>,
        name: Arc<str>,
    ) -> Result<Box<dyn Assembler>> {
        Ok(Box::new(read::stream::StreamAssembler::new(encoding, header, name)?))
    }

    fn merger(&self, options: &MergeOptions) -> Box<dyn Merger> {
        Box::new(merge::InstrMerger::new(options))
    }
}

impl Profile for InstrProfile {
    fn family(&self) -> &'static dyn Family {
        &Instr
    }

    fn encoding(&self) -> Encoding {
        self.encoding
    }

    fn native_encoding(&self) -> Encoding {
        INDEXED
    }

    fn traits(&self) -> Vec<String> {
        self.header.flags.words()
    }

    fn audit(&self) -> Result<Vec<String>> {
        read::indexed::audit(self)
    }

    fn is_saturated(&self) -> bool {
        self.sum.get().is_some_and(|(_, is_saturated)| *is_saturated)
    }

    fn write_header(&self, options: &WriteOptions, out: &mut Vec<u8>) -> Result<()> {
        write::json::header(self, options, out)
    }

    fn write_records(&self, framing: Framing, out: Sink<'_>) -> Result<()> {
        write::json::records(self, framing, out)
    }

    fn encode(
        &self,
        encoding: Encoding,
        options: &WriteOptions,
        monitor: &dyn Monitor,
        out: Sink<'_>,
    ) -> Result<()> {
        write::write(self, encoding, options, monitor, out)
    }

    fn view(&self) -> Result<Box<dyn View + '_>> {
        Ok(Box::new(view::InstrView::new(self)?))
    }

    fn changed(&self, change: &Change<'_>) -> Result<Box<dyn Profile>> {
        Ok(Box::new(self.change(change)?))
    }

    fn difference(&self, other: &dyn Profile) -> Option<[String; 2]> {
        self.header
            .flags
            .difference(other.as_a::<InstrProfile>()?.header.flags)
            .map(|words| words.map(String::from))
    }

    fn summarize(&self, options: &SummaryOptions, sheet: &mut Sheet) -> Result<()> {
        statistics::summarize(self.distinct_counters()?, &self.header, options, sheet)
    }
}
