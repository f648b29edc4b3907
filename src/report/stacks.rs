//! A profile as a tree of stacks: sections, calling contexts, functions and their inlinees.

use hashbrown::HashMap;

use crate::error::Result;
use crate::family::{RowKind, View};
use crate::io::{Sink, parallel};
use crate::names::{Interner, NameId, demangle};
use crate::text::{Append, printable};

/// One stack: a frame on top of its parent's stack.
pub(super) struct Node {
    /// `None` at the bottom. A parent comes before its children.
    pub parent: Option<u32>,
    pub name: NameId,
    pub section: usize,
    /// The counts of the frame itself.
    pub own: u64,
}

#[derive(Default)]
pub(super) struct Stacks {
    pub nodes: Vec<Node>,
    pub names: Interner,
    pub index: HashMap<(Option<u32>, NameId, usize), u32>,
}

impl Stacks {
    pub fn of(view: &dyn View) -> Result<Stacks> {
        let (mut stacks, mut rows, items) = (Stacks::default(), Vec::new(), view.items());
        for index in crate::filter::hottest_first(&items) {
            let item = &items[index];
            let section =
                Some(&*view.sections()[item.section].name).filter(|name| !name.is_empty());
            let frames = section.into_iter().chain(view.callers(index)).chain([item.name]);
            let mut open = Vec::from_iter(
                frames.fold(None, |parent, name| Some(stacks.child(parent, name, item.section))),
            );
            view.rows(index, &mut rows)?;
            for row in &rows {
                open.truncate(usize::from(row.depth) + 1);
                let top = open[usize::from(row.depth)];
                match row.kind {
                    RowKind::Count => {
                        _ = crate::count::add_weighted(
                            &mut stacks.nodes[top as usize].own,
                            row.value,
                            1,
                        )
                    }
                    RowKind::Inlinee => open.push(stacks.child(Some(top), row.name, item.section)),
                    RowKind::Call => {}
                }
            }
        }
        Ok(stacks)
    }

    fn child(&mut self, parent: Option<u32>, name: &[u8], section: usize) -> u32 {
        let name = self.names.intern(name);
        *self.index.entry((parent, name, section)).or_insert_with(|| {
            self.nodes.push(Node { parent, name, section, own: 0 });
            self.nodes.len() as u32 - 1
        })
    }

    /// The frames of a stack, from the top down.
    pub fn frames<'s>(&'s self, top: &'s Node) -> impl Iterator<Item = NameId> {
        std::iter::successors(Some(top), |node| Some(&self.nodes[node.parent? as usize]))
            .map(|node| node.name)
    }

    /// The counts of each stack and all on top of it.
    pub fn totals(&self) -> Vec<u64> {
        let mut totals: Vec<u64> = self.nodes.iter().map(|node| node.own).collect();
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if let Some(parent) = node.parent {
                totals[parent as usize] = totals[parent as usize].saturating_add(totals[index]);
            }
        }
        totals
    }

    /// Each name as people read it.
    pub fn demangled(&self) -> Vec<String> {
        let names: Vec<_> =
            (0..self.names.count()).map(|name| self.names.get(name as NameId)).collect();
        parallel::map_slice(&names, |name| printable(&demangle(name)).into_owned())
    }

    /// Writes a line for each stack: its frames with `;` between them, and its count.
    pub fn write_folded(&self, out: Sink<'_>) -> Result<()> {
        let names: Vec<String> =
            self.demangled().into_iter().map(|name| name.replace(';', ":")).collect();
        let counted: Vec<&Node> = self.nodes.iter().filter(|node| node.own > 0).collect();
        parallel::render_each(counted.iter().map(|_| 500), out, |index, out| {
            for (depth, name) in
                Vec::from_iter(self.frames(counted[index])).into_iter().rev().enumerate()
            {
                out.put(if depth > 0 { ";" } else { "" });
                out.put(&names[name as usize]);
            }
            out.put(format!(" {}\n", counted[index].own));
        })
    }
}
