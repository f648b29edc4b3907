//! BOLT profiles.
//!
//! The two encodings hold different things, and only the binary can turn one into the other: fdata
//! has branches between offsets, and YAML has counts on each function's blocks.

pub mod fdata;
mod merge;
pub mod yaml;

use std::sync::Arc;

use crate::distribution::{Distribution, Histogram};
use crate::error::{Error, ErrorKind, Result};
use crate::family::{
    Assembler, Description, Encoding, Family, MergeOptions, Merger, Profile, Session, Source,
};
use crate::json::read::Located;
use crate::sheet::{Field, Sheet, SummaryOptions, Value};

/// Counts on blocks, calls and successors.
pub const YAML: Encoding = Encoding::text("yaml", &["yaml", "yml"]);
/// Branches or samples, one a line.
pub const FDATA: Encoding = Encoding::text("fdata", &["fdata"]);

/// The family of BOLT profiles.
pub struct Bolt;

impl Family for Bolt {
    fn name(&self) -> &'static str {
        "bolt"
    }

    fn encodings(&self) -> &'static [Encoding] {
        &[YAML, FDATA]
    }

    fn recognise(&self, head: &[u8]) -> Option<Encoding> {
        fdata::recognise(head).then_some(FDATA).or_else(|| yaml::recognise(head).then_some(YAML))
    }

    fn describe(&self, source: &Source) -> Description {
        if source.encoding == YAML { yaml::describe(source) } else { fdata::describe(source) }
    }

    fn read(&self, source: &Source, session: &Session) -> Result<Box<dyn Profile>> {
        Ok(if source.encoding == YAML {
            Box::new(yaml::read(source)?)
        } else {
            Box::new(fdata::read(source, session)?)
        })
    }

    fn assembler(
        &self,
        encoding: Encoding,
        header: Located<'_>,
        _: Arc<str>,
    ) -> Result<Box<dyn Assembler>> {
        Ok(if encoding == YAML {
            Box::new(yaml::StreamAssembler::new(header)?)
        } else {
            Box::new(fdata::StreamAssembler::new(header)?)
        })
    }

    fn merger(&self, options: &MergeOptions) -> Box<dyn Merger> {
        Box::new(merge::BoltMerger::new(options))
    }
}

/// Refuses to write a profile in the other encoding.
fn check_encoding(own: Encoding, wanted: Encoding) -> Result<()> {
    if own == wanted {
        return Ok(());
    }
    let message = format!(
        "a BOLT profile in {} cannot be written as {}, because that takes the binary",
        own.name, wanted.name
    );
    Err(Error::new(ErrorKind::CannotHold, message)
        .advise("convert it with `llvm-bolt EXECUTABLE -data PROFILE -w OUT -o /dev/null`"))
}

/// Words for each of two profiles, if they were recorded or numbered differently.
fn difference(first: &dyn Profile, second: &dyn Profile) -> Option<[String; 2]> {
    let words = [first, second].map(|profile| {
        let traits = profile
            .traits()
            .into_iter()
            .filter(|word| !word.starts_with("event=") && word != "memevent");
        format!("is {} ({})", profile.encoding().name, Vec::from_iter(traits).join(", "))
    });
    (words[0] != words[1]).then_some(words)
}

/// Adds the summary of the `counts` of branches or samples, and of the functions' `totals`.
fn summarize(
    counts: impl Iterator<Item = u64>,
    totals: Vec<(u64, impl AsRef<[u8]> + Ord)>,
    options: &SummaryOptions,
    sheet: &mut Sheet,
) {
    let mut histogram = Histogram::default();
    counts.for_each(|count| histogram.add(count));
    sheet.add("functions", "Functions", Value::Count(totals.len() as u64));
    sheet.add_distribution(
        &Distribution::new([histogram]),
        Field("counts", "Counts"),
        &[],
        options,
    );
    sheet.add_hottest(
        totals.iter().map(|(total, name)| (*total, name)).collect(),
        |name| name,
        options,
    );
}
