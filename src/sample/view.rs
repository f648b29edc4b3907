//! The common view of a sample profile.

use super::entry::{Kind, Location};
use super::profile::SampleProfile;
use super::statistics::Statistics;
use super::tree::Tree;
use crate::error::Result;
use crate::family::{Item, Row, RowKind, Section, View, ViewTraits};
use crate::io::parallel::Pool;
use crate::names::NameList;

pub(super) struct SampleView<'a> {
    profile: &'a SampleProfile,
    sections: Vec<Section>,
    contexts: NameList,
    checksums: Vec<u64>,
    trees: Pool<Tree>,
}

impl SampleView<'_> {
    pub fn new(profile: &SampleProfile) -> Result<SampleView<'_>> {
        let records = &profile.records;
        let contexts = NameList::rendered(records.functions.iter(), |out, function| {
            records.put_callers(function, out);
            out.truncate(out.len() - if function.callers.is_empty() { 0 } else { " @ ".len() });
        });
        let checksum = |_: &_, tree: &Tree| {
            tree.entries
                .get(1)
                .filter(|entry| entry.is(Kind::Checksum))
                .map_or(0, |entry| entry.value)
        };
        let checksums = if profile.traits.has_probes {
            records.map(checksum)?
        } else {
            vec![0; records.functions.len()]
        };
        let sections = Section::whole(records.functions.iter().map(|function| function.total));
        Ok(SampleView { profile, sections, contexts, checksums, trees: Pool::default() })
    }
}

impl View for SampleView<'_> {
    fn traits(&self) -> ViewTraits {
        ViewTraits {
            is_sampled: true,
            is_hashed: self.profile.records.names.is_hashed,
            is_time: false,
        }
    }

    fn sections(&self) -> &[Section] {
        &self.sections
    }

    fn items(&self) -> Vec<Item<'_>> {
        let records = &self.profile.records;
        let all = records.functions.iter().zip(self.contexts.iter()).zip(&self.checksums);
        all.map(|((function, context), &checksum)| Item {
            name: records.names.get(function.name),
            context,
            section: 0,
            shape: [checksum, 0],
            weight: function.total,
        })
        .collect()
    }

    fn rows<'v>(&'v self, index: usize, rows: &mut Vec<Row<'v>>) -> Result<()> {
        let (records, mut tree) = (&self.profile.records, self.trees.take());
        records.unpack(&records.functions[index], &mut tree)?;
        rows.clear();
        rows.extend(tree.entries.iter().filter_map(|entry| {
            let (kind, name) = match entry.kind() {
                Kind::Line => (RowKind::Count, &b""[..]),
                Kind::Call => (RowKind::Call, records.names.get(entry.name())),
                Kind::Inlinee => (RowKind::Inlinee, records.names.get(entry.name())),
                _ => return None,
            };
            let Location { line, discriminator } = entry.location();
            Some(Row {
                depth: entry.depth() - 1,
                kind,
                place: [line.into(), discriminator.into()],
                name,
                value: entry.value,
            })
        }));
        self.trees.put(tree);
        Ok(())
    }

    fn callers(&self, index: usize) -> Vec<&[u8]> {
        let records = &self.profile.records;
        records
            .callers(&records.functions[index])
            .iter()
            .map(|caller| records.names.get(caller.name))
            .collect()
    }

    fn place(&self, [line, discriminator]: [u64; 2]) -> String {
        let mut text = Vec::new();
        Location { line: line as u32, discriminator: discriminator as u32 }.put(&mut text);
        String::from_utf8_lossy(&text).into_owned()
    }

    fn total(&self) -> Result<u64> {
        Ok(Statistics::of(self.profile)?.lines.total())
    }
}
