//! Adding instrumentation profiles.

use std::sync::Arc;

use super::INDEXED;
use super::flags::Flags;
use super::profile::{Header, InstrProfile};
use super::sum::Sum;
use crate::error::Result;
use crate::family::{MergeOptions, Merger, Origin, Profile, conflict, downcast};
use crate::monitor::Monitor;

pub(super) struct InstrMerger {
    options: MergeOptions,
    header: Option<Header>,
    /// The first input that has functions, and its flags. One without any fits every kind.
    first: Option<(Arc<str>, Flags)>,
    first_with_bitmaps: Option<(Arc<str>, u8)>,
    has_sampled_traces: bool,
    sum: Sum,
}

impl InstrMerger {
    pub fn new(options: &MergeOptions) -> InstrMerger {
        InstrMerger {
            options: options.clone(),
            header: None,
            first: None,
            first_with_bitmaps: None,
            has_sampled_traces: false,
            sum: Sum::new(options.on_conflict),
        }
    }

    fn check_kind(&mut self, header: &Header, origin: &Origin) -> Result<()> {
        let (first, flags) = self.first.get_or_insert_with(|| (origin.name.clone(), header.flags));
        if let Some([ours, theirs]) = flags.difference(header.flags) {
            return Err(conflict((first, ours), (&origin.name, theirs)));
        }
        if header.label.mcdc != 0 {
            let (first, mcdc) = self
                .first_with_bitmaps
                .get_or_insert_with(|| (origin.name.clone(), header.label.mcdc));
            let words = |mcdc| format!("has MC/DC bitmaps as LLVM {mcdc} defined them");
            if *mcdc != header.label.mcdc {
                return Err(conflict(
                    (first, words(*mcdc)),
                    (&origin.name, words(header.label.mcdc)),
                ));
            }
        }
        Ok(())
    }

    fn add_header(&mut self, new: Header, weight: u64) {
        let header =
            self.header.get_or_insert_with(|| Header { sparse: true, ..Header::default() });
        header.flags = header.flags.or(new.flags);
        header.label = header.label.or(new.label);
        header.build_ids.extend(new.build_ids);
        header.sparse &= new.sparse;
        header.llvm = header.llvm.into_iter().chain(new.llvm).min();
        header.traces.add(new.traces, weight);
        if header.traces.kept.len() / 2 > self.options.most_traces {
            header.traces.sample(self.options.most_traces);
            self.has_sampled_traces = true;
        }
    }
}

impl Merger for InstrMerger {
    fn add(&mut self, profile: Box<dyn Profile>, origin: &Origin) -> Result<()> {
        let profile: InstrProfile = *downcast(profile)?;
        if profile.parts().iter().any(|part| !part.is_empty()) {
            self.check_kind(&profile.header, origin)?;
        }
        profile.parts().iter().try_for_each(|part| self.sum.add(part, origin))?;
        self.sum.is_saturated |= profile.is_saturated();
        self.add_header(profile.header, origin.weight);
        Ok(())
    }

    fn finish(mut self: Box<Self>, monitor: &dyn Monitor) -> Result<Box<dyn Profile>> {
        monitor.dropped(&std::mem::take(&mut self.sum.dropped).into_values().collect::<Vec<_>>());
        let mut header = self.header.unwrap_or_default();
        if let Some((_, flags)) = self.first {
            header.flags = header.flags.meaning_as(flags);
        }
        let MergeOptions { most_traces, keep_trace_order, .. } = self.options;
        if !keep_trace_order || self.has_sampled_traces || header.traces.kept.len() > most_traces {
            header.traces.sample(most_traces);
        }
        let is_saturated = self.sum.is_saturated;
        let sum = (self.sum.finish(), is_saturated).into();
        Ok(Box::new(InstrProfile {
            sum,
            ..InstrProfile::new(INDEXED, "the sum".into(), header, Vec::new())
        }))
    }
}
