//! The common view of fdata, and changes to it.

use super::edges::{Edge, OUTSIDE, Taken, escaped};
use super::sum::Table;
use super::{FdataProfile, counts};
use crate::error::Result;
use crate::family::{Change, Item, Row, Section, View};
use crate::names::NameList;

/// The second half of the place of what leaves or enters the function, and of a sample.
const LEAVES: u64 = u64::MAX - 2;
const ENTERS: u64 = u64::MAX - 1;
const SAMPLE: u64 = u64::MAX;

pub(super) struct FdataView<'a> {
    table: &'a Table,
    no_lbr: bool,
    names: NameList,
    functions: Vec<&'a [(Edge, Taken)]>,
    sections: Vec<Section>,
}

impl FdataView<'_> {
    pub fn new(profile: &FdataProfile) -> FdataView<'_> {
        let table = profile.table();
        let names = (0..table.names.len() as u32).map(|name| table.name(name)).collect();
        let sections = Section::whole(counts(&table.rows));
        FdataView {
            table,
            no_lbr: profile.header.no_lbr,
            names,
            functions: table.functions().collect(),
            sections,
        }
    }
}

impl View for FdataView<'_> {
    fn sections(&self) -> &[Section] {
        &self.sections
    }

    fn items(&self) -> Vec<Item<'_>> {
        let item = |rows: &&[(Edge, Taken)]| Item {
            name: self.names.get(self.table.owner(&rows[0].0)),
            weight: counts(rows).fold(0, u64::saturating_add),
            ..Item::default()
        };
        self.functions.iter().map(item).collect()
    }

    fn rows<'v>(&'v self, index: usize, rows: &mut Vec<Row<'v>>) -> Result<()> {
        rows.clear();
        for (edge @ Edge { names, offsets: [from, to], .. }, taken) in
            self.functions[index].iter().filter(|row| !row.0.is_memory())
        {
            let place = match () {
                () if self.no_lbr => [*from, SAMPLE],
                () if self.table.is_entry(edge) => [*to, ENTERS],
                () if names[0] == names[1] => [*from, *to],
                () => {
                    rows.push_mut(Row::call([*from, LEAVES], self.names.get(names[1]), taken.count))
                        .place
                }
            };
            rows.push(Row::count(place, taken.count));
        }
        Row::settle(rows);
        Ok(())
    }

    fn place(&self, [from, to]: [u64; 2]) -> String {
        match to {
            LEAVES | SAMPLE => format!("{from:#x}"),
            ENTERS => format!("outside to {from:#x}"),
            _ => format!("{from:#x} to {to:#x}"),
        }
    }
}

impl FdataProfile {
    pub(super) fn change(&self, change: &Change<'_>) -> FdataProfile {
        let table = self.table();
        let mut is_dropped = vec![false; table.names.len()];
        table.functions().enumerate().for_each(|(index, rows)| {
            is_dropped[table.owner(&rows[0].0) as usize] = !change.keeps(index)
        });
        let (mut changed, mut is_saturated) = (super::edges::Edges::default(), table.is_saturated);
        let names: Vec<_> = (0..table.names.len() as u32)
            .map(|name| changed.names.intern(&escaped(change.name(&table.name(name)))))
            .collect();
        let line = |&(edge, mut taken): &(Edge, Taken)| {
            let mut new = Edge { names: edge.names.map(|name| names[name as usize]), ..edge };
            if is_dropped[table.owner(&edge) as usize] {
                // BOLT takes how often a function ran from the calls to it, so those stay.
                let enters_one_that_stays = !is_dropped[edge.names[1] as usize]
                    && edge.offsets[1] == 0
                    && matches!(edge.kinds[1], 1 | 2);
                if !enters_one_that_stays || !table.has_function(edge.names[1]) {
                    return None;
                }
                (new.kinds[0], new.names[0], new.offsets[0]) =
                    (0, changed.names.intern(OUTSIDE), 0);
            }
            is_saturated |= change.scale(&mut taken.count) | change.scale(&mut taken.mispredicted);
            Some((changed.number(new), taken))
        };
        let lines = table.rows.iter().filter_map(line).collect();
        let mut profile =
            FdataProfile::new(self.header.clone(), vec![super::edges::Part::new(changed, lines)]);
        profile.table();
        profile.table.get_mut().into_iter().for_each(|table| table.is_saturated |= is_saturated);
        profile
    }
}
