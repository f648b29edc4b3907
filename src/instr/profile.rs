//! A whole instrumentation profile.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use super::flags::{Flag, Flags};
use super::join::{repeats_a_function, without_repeats};
use super::part::{Part, Record};
use super::release::Label;
use super::statistics::StoredSummary;
use super::sum::Sum;
use super::targets::{Targets, target_of};
use super::traces::Traces;
use crate::error::Result;
use crate::family::{Encoding, Origin};
use crate::io::Bytes;

/// All about a profile but its functions.
#[derive(Clone, Debug, Default)]
pub struct Header {
    /// What kind it is.
    pub flags: Flags,
    /// The indexed version that it needs.
    pub label: Label,
    /// The binaries that it was taken from.
    pub build_ids: BTreeSet<Vec<u8>>,
    /// Its temporal traces.
    pub traces: Traces,
    /// An earlier stage was given `--sparse`, which waits for the native writer.
    pub(super) sparse: bool,
    /// The same for `--llvm`.
    pub(super) llvm: Option<u32>,
}

impl Header {
    /// Whether `record` comes from the second, context-sensitive instrumentation. In front-end
    /// profiles the bit that says so is just part of the hash.
    pub fn is_context_sensitive(&self, record: &Record<'_>) -> bool {
        self.flags.has(Flag::IR) && record.has_context_bit()
    }
}

/// An instrumentation profile.
pub struct InstrProfile {
    /// All but its functions.
    pub header: Header,
    /// The version word of its raw file, or the version of its indexed file. Else 0.
    pub file_version: u64,
    pub(super) parts: Vec<Part>,
    pub(super) encoding: Encoding,
    /// What messages call it.
    pub(super) name: Arc<str>,
    /// The sum of `parts`, and whether it saturated. A merge leaves only this.
    pub(super) sum: OnceLock<(Part, bool)>,
    pub(super) stored: Option<Stored>,
}

/// What an indexed file says about its own contents.
pub(super) struct Stored {
    pub file: Bytes,
    pub summaries: Vec<StoredSummary>,
}

impl InstrProfile {
    pub(super) fn new(
        encoding: Encoding,
        name: Arc<str>,
        header: Header,
        parts: Vec<Part>,
    ) -> InstrProfile {
        InstrProfile {
            header,
            file_version: 0,
            parts,
            encoding,
            name,
            sum: OnceLock::new(),
            stored: None,
        }
    }

    /// A profile of nothing.
    pub fn empty() -> InstrProfile {
        let header = Header { label: Label::of_text(Flags::default(), &[]), ..Header::default() };
        InstrProfile::new(super::INDEXED, "nothing".into(), header, Vec::new())
    }

    /// The functions as the file lists them. One may occur several times.
    pub fn parts(&self) -> &[Part] {
        match self.sum.get() {
            Some((sum, _)) if self.parts.is_empty() => std::slice::from_ref(sum),
            _ => &self.parts,
        }
    }

    /// Each function once. Fails if the file gives one function two shapes.
    pub fn functions(&self) -> Result<&Part> {
        if let Some((sum, _)) = self.sum.get() {
            return Ok(sum);
        }
        if let Some(sum) = without_repeats(&self.parts) {
            return Ok(&self.sum.get_or_init(|| (sum, false)).0);
        }
        let (mut sum, origin) = (Sum::default(), Origin { name: self.name.clone(), weight: 1 });
        self.parts.iter().try_for_each(|part| sum.add(part, &origin))?;
        let is_saturated = sum.is_saturated;
        Ok(&self.sum.get_or_init(|| (sum.finish(), is_saturated)).0)
    }

    /// The counters of each function once, which may be had without joining the parts.
    pub(super) fn distinct_counters(&self) -> Result<&[Part]> {
        if self.sum.get().is_none() && !repeats_a_function(&self.parts) {
            return Ok(&self.parts);
        }
        self.functions().map(std::slice::from_ref)
    }

    /// The names behind the hashes in its values and traces, as far as it has them.
    pub fn targets(&self) -> Targets<'_> {
        let values = self.parts().iter().flat_map(|part| &part.values);
        let mut targets = Targets::wanted(values.filter_map(target_of), &self.header);
        let layouts = self.parts().iter().map(|part| &*part.layout);
        if let Some(stored) = &self.stored {
            targets.learn_listed(&stored.file);
        }
        targets.learn(
            layouts.clone().flat_map(|layout| layout.symbols.iter().chain(layout.vtables.iter())),
        );
        // Hashing every name is the last resort.
        targets.learn(
            layouts
                .flat_map(|layout| layout.functions.iter().map(|function| layout.name(function))),
        );
        targets
    }
}
