//! Adding up the lines of fdata files.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, Weak};

use super::edges::{Edge, Edges, OUTSIDE, Part, Taken, unescaped};
use super::{FdataProfile, Header};
use crate::bolt::merge::{Agreement, united};
use crate::count::add_weighted;
use crate::error::Result;
use crate::family::{Origin, Profile};
use crate::io::parallel::{self, lock};
use crate::names::{NameId, NameList};

const UNKNOWN: u32 = u32::MAX;

/// The sum's numbers for the names and edges of one list, as far as they have been met.
struct Translation {
    of: Weak<Mutex<Edges>>,
    names: Vec<NameId>,
    edges: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Sum {
    edges: Edges,
    taken: Vec<Taken>,
    translations: Vec<Translation>,
    is_saturated: bool,
}

/// Each edge once, in order of its names and offsets.
#[derive(Default)]
pub struct Table {
    /// Sorted, and spelled as in the file.
    pub(super) names: NameList,
    /// The edges and their counts.
    pub rows: Vec<(Edge, Taken)>,
    outside: Option<NameId>,
    pub(super) is_saturated: bool,
}

impl Table {
    /// The name with this number.
    pub fn name(&self, id: NameId) -> Cow<'_, [u8]> {
        unescaped(self.names.get(id))
    }

    /// Whether `edge` enters a function from no known place.
    pub fn is_entry(&self, edge: &Edge) -> bool {
        (Some(edge.names[0]), edge.offsets[0], edge.kinds[0]) == (self.outside, 0, 0)
            && edge.kinds[1] != 0
    }

    /// The function that `edge` is listed under: the one it starts in, or else the one it enters.
    pub fn owner(&self, edge: &Edge) -> NameId {
        edge.names[usize::from(self.is_entry(edge))]
    }

    pub(super) fn has_function(&self, name: NameId) -> bool {
        self.rows.binary_search_by_key(&name, |(edge, _)| self.owner(edge)).is_ok()
    }

    /// The rows of each function.
    pub fn functions(&self) -> impl Iterator<Item = &[(Edge, Taken)]> {
        self.rows.chunk_by(|a, b| self.owner(&a.0) == self.owner(&b.0))
    }
}

impl Sum {
    pub fn add(&mut self, part: &Part, weight: u64) {
        self.translations.retain(|known| known.of.strong_count() > 0);
        let translation = match self
            .translations
            .iter()
            .position(|known| known.of.as_ptr() == Arc::as_ptr(&part.edges))
        {
            Some(position) => &mut self.translations[position],
            None => self.translations.push_mut(Translation {
                of: Arc::downgrade(&part.edges),
                names: Vec::new(),
                edges: Vec::new(),
            }),
        };
        // A reader may be adding to the list, so it is locked only if the part has a new edge.
        let mut theirs = None;
        for &(number, Taken { count, mispredicted }) in &part.lines {
            if translation.edges.get(number as usize).is_none_or(|&place| place == UNKNOWN) {
                let theirs: &Edges = theirs.get_or_insert_with(|| lock(&part.edges));
                translation.names.resize(theirs.names.count(), UNKNOWN);
                translation.edges.resize(theirs.list.len(), UNKNOWN);
                let mut edge = theirs.list[number as usize];
                for name in &mut edge.names {
                    let ours = &mut translation.names[*name as usize];
                    if *ours == UNKNOWN {
                        *ours = self.edges.names.intern(theirs.names.get(*name));
                    }
                    *name = *ours;
                }
                translation.edges[number as usize] = self.edges.number(edge);
                self.taken.resize(self.edges.list.len(), Taken::default());
            }
            let sum = &mut self.taken[translation.edges[number as usize] as usize];
            self.is_saturated |= add_weighted(&mut sum.count, count, weight)
                | add_weighted(&mut sum.mispredicted, mispredicted, weight);
        }
    }

    pub fn finish(self) -> Table {
        let mut names = self.edges.names.into_list();
        let sorted = names.sort_by(|a, b| a.cmp(b));
        let renamed =
            |edge: Edge| Edge { names: edge.names.map(|name| sorted[name as usize]), ..edge };
        let outside = names.iter().position(|name| name == OUTSIDE).map(|id| id as NameId);
        let table = Table { names, rows: Vec::new(), outside, is_saturated: self.is_saturated };
        // Each row first goes to its function's stretch, and then those are sorted.
        let mut ends = vec![0; sorted.len() + 1];
        self.edges
            .list
            .iter()
            .for_each(|&edge| ends[table.owner(&renamed(edge)) as usize + 1] += 1);
        (1..ends.len()).for_each(|name| ends[name] += ends[name - 1]);
        let mut rows = vec![Default::default(); self.taken.len()];
        for (edge, taken) in self.edges.list.into_iter().map(renamed).zip(self.taken) {
            let end = &mut ends[table.owner(&edge) as usize];
            rows[*end] = (edge, taken);
            *end += 1;
        }
        let functions = rows.chunk_by_mut(|a, b| table.owner(&a.0) == table.owner(&b.0));
        parallel::for_each(Vec::from_iter(functions).chunks_mut(1024), |functions| {
            for rows in functions {
                rows.sort_unstable_by_key(|(edge, _)| {
                    (edge.offsets[0], edge.names[1], edge.offsets[1], edge.kinds, edge.names[0])
                });
            }
        });
        Table { rows, ..table }
    }
}

#[derive(Default)]
pub(in crate::bolt) struct FdataMerger {
    header: Header,
    sum: Sum,
}

impl FdataMerger {
    pub fn add(
        &mut self,
        profile: FdataProfile,
        origin: &Origin,
        agreement: &mut Agreement,
    ) -> Result<()> {
        let Header { no_lbr, bolted, events } = &profile.header;
        agreement.check("no_lbr", no_lbr, origin)?;
        agreement.check("boltedcollection", bolted, origin)?;
        if !events.is_empty() {
            agreement.check("the events", united(&[events], " "), origin)?;
        }
        self.header =
            Header { events: united(&[events, &self.header.events], " "), ..profile.header };
        self.sum.is_saturated |= profile.is_saturated();
        profile.with_parts(|part| self.sum.add(part, origin.weight));
        Ok(())
    }

    pub fn finish(self) -> FdataProfile {
        FdataProfile { header: self.header, parts: Vec::new(), table: self.sum.finish().into() }
    }
}
