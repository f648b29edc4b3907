//! The common view of an instrumentation profile.

use super::part::{Part, Record, ValueKind};
use super::profile::InstrProfile;
use super::targets::Targets;
use crate::error::Result;
use crate::family::{Item, Row, Section, View};

/// The first half of the place of an indirect call. That of a counter is 0.
const CALL_SITE: u64 = 1;

pub(super) struct InstrView<'a> {
    functions: &'a Part,
    sections: Vec<Section>,
    targets: std::sync::OnceLock<Targets<'a>>,
    profile: &'a InstrProfile,
}

impl<'a> InstrView<'a> {
    pub fn new(profile: &'a InstrProfile) -> Result<InstrView<'a>> {
        let functions = profile.functions()?;
        let mut weights = [Some(0), None];
        for record in functions.records() {
            let weight =
                weights[usize::from(profile.header.is_context_sensitive(&record))].get_or_insert(0);
            *weight = record.total().saturating_add(*weight);
        }
        let section = |(name, weight): (&str, Option<u64>)| {
            Some(Section { name: name.into(), weight: weight? })
        };
        let sections =
            ["", "context-sensitive"].into_iter().zip(weights).filter_map(section).collect();
        Ok(InstrView { functions, sections, targets: Default::default(), profile })
    }

    fn targets(&self) -> &Targets<'a> {
        self.targets.get_or_init(|| self.profile.targets())
    }
}

impl View for InstrView<'_> {
    fn sections(&self) -> &[Section] {
        &self.sections
    }

    fn items<'v>(&'v self) -> Vec<Item<'v>> {
        let item = |record: Record<'v>| Item {
            name: record.name,
            section: self.profile.header.is_context_sensitive(&record).into(),
            shape: [record.hash, record.counts.len() as u64],
            weight: record.total(),
            ..Item::default()
        };
        self.functions.records().map(item).collect()
    }

    fn prepare_rows(&self) {
        self.targets();
    }

    fn rows<'v>(&'v self, index: usize, rows: &mut Vec<Row<'v>>) -> Result<()> {
        let record = self.functions.record(index);
        rows.clear();
        rows.extend(
            record
                .counts
                .iter()
                .zip(0..)
                .filter(|_| !record.is_marked())
                .map(|(&count, index)| Row::count([0, index], count)),
        );
        let mut calls =
            record.values.iter().filter(|(seen, _)| seen.kind == ValueKind::Call).peekable();
        if calls.peek().is_some() {
            let targets = self.targets();
            rows.extend(calls.map(|&(seen, count)| {
                Row::call(
                    [CALL_SITE, seen.site.into()],
                    targets.name(seen.value).unwrap_or(b"[unknown]"),
                    count,
                )
            }));
            Row::settle(rows);
        }
        Ok(())
    }

    fn place(&self, [kind, index]: [u64; 2]) -> String {
        format!("{} {index}", if kind == CALL_SITE { "indirect call" } else { "counter" })
    }
}
