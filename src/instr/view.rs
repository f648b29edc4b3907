//! The common view of an instrumentation profile.

use super::part::{Part, ValueKind};
use super::profile::{InstrProfile, Targets};
use crate::error::Result;
use crate::family::{Item, Row, Section, View};

/// The first half of the place of an indirect call. That of a counter is 0.
const CALL_SITE: u64 = 1;

pub(super) struct InstrView<'a> {
    functions: &'a Part,
    items: Vec<Item<'a>>,
    sections: Vec<Section>,
    targets: std::sync::OnceLock<Targets<'a>>,
    profile: &'a InstrProfile,
}

impl InstrView<'_> {
    pub fn new(profile: &InstrProfile) -> Result<InstrView<'_>> {
        let functions = profile.functions()?;
        let items: Vec<_> = (functions.records())
            .map(|record| Item {
                name: record.name,
                section: profile.header.is_context_sensitive(&record).into(),
                shape: [record.hash, record.counts.len() as u64],
                weight: record.total(),
                ..Item::default()
            })
            .collect();
        let weights = |section| {
            items.iter().filter(move |item| item.section == section).map(|item| item.weight)
        };
        let mut sections = Section::whole(weights(0));
        if weights(1).next().is_some() {
            sections.push(Section {
                name: b"context-sensitive".into(),
                ..Section::whole(weights(1)).remove(0)
            });
        }
        Ok(InstrView { functions, items, sections, targets: Default::default(), profile })
    }
}

impl View for InstrView<'_> {
    fn sections(&self) -> &[Section] {
        &self.sections
    }

    fn items(&self) -> Vec<Item<'_>> {
        self.items.clone()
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
            let targets = self.targets.get_or_init(|| self.profile.targets());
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
