//! Sample profiles: AutoFDO and CSSPGO, for LLVM and GCC.
//!
//! A [`SampleProfile`] keeps each function in compact form, for a binary file in the mapped file
//! itself. Every consumer unpacks one function at a time into a [`Tree`] of sorted [`Entry`]s.

mod arrange;
mod builder;
mod change;
mod consolidate;
mod describe;
mod entry;
mod layout;
mod merge;
mod names;
mod packed;
mod profile;
mod read;
mod record;
mod records;
mod statistics;
mod tree;
mod view;
mod write;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub use arrange::{head_estimate, members};
pub use change::ColdContexts;
pub use entry::{Entry, Kind, Location, MAX_INLINE_DEPTH};
pub use names::Names;
pub use profile::{SampleProfile, Traits};
pub(crate) use read::gcov::is_gcov_profile;
pub use read::sections::{Section, Sections};
pub use records::{Frame, Function, MAX_CONTEXT_FRAMES, Records};
use statistics::Statistics;
pub use statistics::StoredSummary;
pub use tree::Tree;
pub use write::walk::{Preamble, Walk, render};

use crate::error::Result;
use crate::family::{
    Arrangement, Assembler, Change, Description, Encoding, Family, Framing, MergeOptions, Merger,
    Profile, Session, Source, View, WriteOptions,
};
use crate::io::Sink;
use crate::json::read::Located;
use crate::monitor::Monitor;
use crate::sheet::{Sheet, SummaryOptions};

/// LLVM's text format.
pub const TEXT: Encoding = Encoding::text("text", &["txt", "proftext"]);
/// LLVM's first binary format, which has no room for flags or metadata.
pub const BINARY: Encoding = Encoding::binary("binary");
/// LLVM's extensible binary format.
pub const EXTBINARY: Encoding =
    Encoding::binary("extbinary").with_flags(&["--compress", "--use-md5"]);
/// The binary format with hashed names that LLVM 17 removed.
pub const COMPACT: Encoding = Encoding::binary("compact").read_only();
/// GCC's AutoFDO format.
pub const GCOV: Encoding = Encoding::binary("gcov");
/// The JSON of `llvm-profdata show --sample --json`.
pub const JSON: Encoding = Encoding::text("json", &["json"]);

/// The family of sample profiles.
pub struct Sample;

impl Family for Sample {
    fn name(&self) -> &'static str {
        "sample"
    }

    fn encodings(&self) -> &'static [Encoding] {
        &[EXTBINARY, BINARY, COMPACT, TEXT, JSON, GCOV]
    }

    fn recognise(&self, head: &[u8]) -> Option<Encoding> {
        read::recognise(head)
    }

    fn describe(&self, source: &Source) -> Description {
        describe::describe(source)
    }

    fn read(&self, source: &Source, _: &Session) -> Result<Box<dyn Profile>> {
        Ok(Box::new(read::read(source)?))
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
        Box::new(merge::SampleMerger::new(options))
    }
}

impl Profile for SampleProfile {
    fn family(&self) -> &'static dyn Family {
        &Sample
    }

    fn encoding(&self) -> Encoding {
        self.encoding
    }

    fn native_encoding(&self) -> Encoding {
        if self.encoding == GCOV { GCOV } else { EXTBINARY }
    }

    fn traits(&self) -> Vec<String> {
        let mut words = self.traits.words();
        words.extend(self.records.names.is_hashed.then(|| "md5".into()));
        words.extend((!self.symbols.is_empty()).then(|| "symbols".into()));
        words
    }

    fn check(&self) -> Result<()> {
        self.records.gather(|(): &mut (), _, _| {}).map(drop)
    }

    fn audit(&self) -> Result<Vec<String>> {
        let statistics = Statistics::of(self)?;
        let summary =
            self.stored_summary.as_ref().and_then(|stored| stored.disagreement(&statistics));
        Ok(summary.into_iter().chain(self.findings.iter().cloned()).collect())
    }

    fn is_saturated(&self) -> bool {
        self.records.saturated.load(Relaxed)
    }

    fn write_header(&self, _: &WriteOptions, out: &mut Vec<u8>) -> Result<()> {
        write::json::stream_header(self, out);
        Ok(())
    }

    fn write_records(&self, framing: Framing, out: Sink<'_>) -> Result<()> {
        write::json::write(self, framing, out)
    }

    /// The document is LLVM's: just the array of functions.
    fn write_json(&self, compact: bool, out: Sink<'_>) -> Result<()> {
        self.write_records(Framing::Document { compact }, out)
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
        Ok(Box::new(view::SampleView::new(self)?))
    }

    fn changed(&self, change: &Change<'_>) -> Result<Box<dyn Profile>> {
        Ok(Box::new(self.change(change)?))
    }

    fn arranged(&self, arrangement: Arrangement) -> Result<Box<dyn Profile>> {
        Ok(Box::new(self.arrange(arrangement)?))
    }

    fn difference(&self, other: &dyn Profile) -> Option<[String; 2]> {
        let other = other.as_a::<SampleProfile>().filter(|other| {
            !other.records.functions.is_empty() && !self.records.functions.is_empty()
        })?;
        self.traits.difference(other.traits).map(|words| words.map(String::from))
    }

    fn spelled_like(&self, other: &dyn Profile) -> Result<Option<Box<dyn Profile>>> {
        let has_hashes = |other: &SampleProfile| {
            other.records.names.is_hashed || other.records.names.spells_hashes()
        };
        if self.records.names.is_hashed
            || !(has_hashes(self) || other.as_a().is_some_and(has_hashes))
        {
            return Ok(None);
        }
        Ok(Some(Box::new(self.hashed()?.into_owned())))
    }

    fn summarize(&self, options: &SummaryOptions, sheet: &mut Sheet) -> Result<()> {
        Statistics::of(self)?.add_to(sheet, self, options);
        Ok(())
    }
}
