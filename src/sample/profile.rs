//! A whole sample profile, and the forms it can be brought into.

use std::borrow::Cow;

use super::consolidate::Edit;
use super::entry::Kind;
use super::names::{Names, has_unique_suffix};
use super::records::Records;
use super::statistics::{Statistics, StoredSummary};
use super::tree::Tree;
use crate::distribution::LLVM_CUTOFFS;
use crate::error::Result;
use crate::family::Encoding;
use crate::names::NameList;

/// What kind of sample profile it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(default)]
pub struct Traits {
    /// Functions are keyed by calling context.
    #[serde(rename = "contexts")]
    pub has_contexts: bool,
    /// Locations are pseudo-probe ids, and functions have checksums.
    #[serde(rename = "probes")]
    pub has_probes: bool,
    /// The profile says what to inline.
    #[serde(rename = "preinlined")]
    pub is_preinlined: bool,
    /// Discriminators are flow-sensitive.
    #[serde(rename = "fs_discriminators")]
    pub has_fs_discriminators: bool,
    /// A function that is missing is not known to be cold.
    #[serde(rename = "partial")]
    pub is_partial: bool,
    /// The names are hashes, and some were made of names with a `.__uniq.` suffix. The compiler
    /// has to know, or it strips the suffix before it hashes a name.
    #[serde(rename = "unique_suffixes")]
    pub hashes_unique_suffixes: bool,
}

impl Traits {
    /// Each trait with its name, which is also its key in the stream.
    fn each(&mut self) -> [(&mut bool, &'static str); 6] {
        [
            (&mut self.has_contexts, "contexts"),
            (&mut self.has_probes, "probes"),
            (&mut self.is_preinlined, "preinlined"),
            (&mut self.has_fs_discriminators, "fs_discriminators"),
            (&mut self.is_partial, "partial"),
            (&mut self.hashes_unique_suffixes, "unique_suffixes"),
        ]
    }

    /// Words for each side, if their counts do not mean the same.
    pub(super) fn difference(self, other: Traits) -> Option<[&'static str; 2]> {
        let meanings = [
            (
                [self.has_contexts, other.has_contexts],
                ["has no calling contexts", "is context-sensitive"],
            ),
            ([self.has_probes, other.has_probes], ["is line-based", "is probe-based"]),
        ];
        let (sides, words) = meanings.into_iter().find(|([ours, theirs], _)| ours != theirs)?;
        Some(sides.map(|side| words[usize::from(side)]))
    }

    /// The traits that either has.
    pub(super) fn or(mut self, mut other: Traits) -> Traits {
        self.each().into_iter().zip(other.each()).for_each(|(ours, theirs)| *ours.0 |= *theirs.0);
        self
    }

    pub(super) fn words(mut self) -> Vec<String> {
        self.each()
            .into_iter()
            .filter(|(is_set, _)| **is_set)
            .map(|(_, word)| word.into())
            .collect()
    }
}

/// A sample profile. Each name or context occurs once among its functions.
#[derive(Clone)]
pub struct SampleProfile {
    /// What kind it is.
    pub traits: Traits,
    /// Its functions.
    pub records: Records,
    /// Every function of the profiled binary, sampled or not, if the profile lists them. Sorted.
    pub symbols: NameList,
    pub(super) encoding: Encoding,
    /// Whether the summary takes each context as a function of its own, not all of a name as one.
    pub summarizes_contexts: bool,
    pub(super) stored_summary: Option<StoredSummary>,
    /// Faults of its file that do not keep it from being read.
    pub(super) findings: Vec<String>,
}

impl SampleProfile {
    /// The profile that `parts` make up between them.
    pub(super) fn new(
        encoding: Encoding,
        traits: Traits,
        parts: Vec<Records>,
    ) -> Result<SampleProfile> {
        let records = Records::settle(parts)?;
        let symbols = NameList::default();
        Ok(SampleProfile {
            traits,
            records,
            symbols,
            encoding,
            summarizes_contexts: false,
            stored_summary: None,
            findings: Vec::new(),
        })
    }

    /// A profile of nothing.
    pub fn empty() -> SampleProfile {
        SampleProfile::new(super::EXTBINARY, Traits::default(), Vec::new())
            .expect("nothing cannot be damaged")
    }

    /// The profile with this symbol list.
    pub fn with_symbols(mut self, mut symbols: NameList) -> SampleProfile {
        symbols.sort_by(|a, b| a.cmp(b));
        self.symbols = symbols;
        self
    }

    /// Whether some name has, or had before it was hashed, a `.__uniq.` suffix.
    pub fn has_unique_suffixes(&self) -> bool {
        self.traits.hashes_unique_suffixes || self.records.names.list.iter().any(has_unique_suffix)
    }

    /// The summary that its file stores, right or wrong, or else the true one.
    pub fn summary(&self) -> Result<StoredSummary> {
        self.stored_summary.clone().map_or_else(|| self.summary_at(&LLVM_CUTOFFS), Ok)
    }

    /// The true summary, with these cutoffs.
    pub fn summary_at(&self, cutoffs: &[u32]) -> Result<StoredSummary> {
        Ok(Statistics::of(self)?.to_stored(cutoffs))
    }

    /// The profile with every name replaced by its hash.
    pub(super) fn hashed(&self) -> Result<Cow<'_, SampleProfile>> {
        if self.records.names.is_hashed {
            return Ok(Cow::Borrowed(self));
        }
        let mut hashed = self.clone();
        hashed.traits.hashes_unique_suffixes = self.has_unique_suffixes();
        hashed.records.names = Names::hashed(self.records.names.hashes());
        hashed.records = Records::settle(vec![hashed.records])?;
        hashed.records.saturated = self.records.saturated.clone();
        Ok(Cow::Owned(hashed))
    }

    /// The functions with all contexts of one name added up. Checksums are dropped.
    pub(super) fn without_contexts(&self) -> Result<Cow<'_, Records>> {
        if self.records.frames.is_empty() {
            return Ok(Cow::Borrowed(&self.records));
        }
        let records = self.records.clone().with_contexts_cut();
        let drop_checksums =
            |tree: &mut Tree| tree.entries.retain(|entry| !entry.is(Kind::Checksum));
        records.consolidated(&Edit(drop_checksums)).map(Cow::Owned)
    }
}
