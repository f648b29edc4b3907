//! Numbering the edges of fdata files, so that the counts of a file are a list of small records.
//!
//! Files of one binary list their edges in nearly the same order. Each edge remembers the one that
//! followed it last time, and that guess saves most lookups.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex};

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::names::{Interner, NameId};

/// The kind of a place in a symbol; 0 is outside any, and 2 in a local one.
pub(super) const SYMBOL: u8 = 1;

/// The name of a place outside the binary.
pub(super) const OUTSIDE: &[u8] = b"[unknown]";

/// Added to the kinds of a memory record.
pub(super) const MEMORY: u8 = 3;

/// A branch or memory access from one place to another. A sample has its one place twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Edge {
    /// Each end's name, as the file spells it.
    pub names: [NameId; 2],
    /// Each end's offset.
    pub offsets: [u64; 2],
    /// Each end's kind.
    pub kinds: [u8; 2],
}

impl Edge {
    /// Whether it is a memory access.
    pub fn is_memory(&self) -> bool {
        self.kinds[0] >= MEMORY
    }
}

/// How often an edge was taken.
#[derive(Clone, Copy, Debug, Default)]
pub struct Taken {
    /// In all.
    pub count: u64,
    /// Against the processor's prediction.
    pub mispredicted: u64,
}

#[derive(Default)]
pub(super) struct Edges {
    pub names: Interner,
    pub list: Vec<Edge>,
    successors: Vec<u32>,
    last: u32,
    /// For each name, the edges from it. Files list those together, so a table stays in the cache.
    tables: Vec<HashTable<u32>>,
    hasher: DefaultHashBuilder,
}

impl Edges {
    /// The edge that is likely to come next.
    #[inline(always)]
    pub fn expected(&self) -> Option<&Edge> {
        self.list.get(*self.successors.get(self.last as usize)? as usize)
    }

    #[inline(always)]
    pub fn number(&mut self, edge: Edge) -> u32 {
        self.last = if self.expected() == Some(&edge) {
            self.successors[self.last as usize]
        } else {
            self.look_up(edge)
        };
        self.last
    }

    fn look_up(&mut self, edge: Edge) -> u32 {
        let Edges { list, successors, tables, hasher, .. } = self;
        tables.resize_with(tables.len().max(edge.names[0] as usize + 1), HashTable::new);
        let hash = |edge: &Edge| hasher.hash_one((edge.names[1], edge.offsets[0], edge.offsets[1]));
        let entry = tables[edge.names[0] as usize].entry(
            hash(&edge),
            |&number| list[number as usize] == edge,
            |&number| hash(&list[number as usize]),
        );
        let number = *entry.or_insert(list.len() as u32).get();
        if number as usize == list.len() {
            list.push(edge);
            successors.push(number);
        }
        successors[self.last as usize] = number;
        number
    }
}

/// Some lines of a file. Their edges are numbered in a list that later files go on adding to.
pub(super) struct Part {
    pub edges: Arc<Mutex<Edges>>,
    pub lines: Vec<(u32, Taken)>,
}

impl Part {
    pub fn new(edges: Edges, lines: Vec<(u32, Taken)>) -> Part {
        Part { edges: Arc::new(Mutex::new(edges)), lines }
    }
}

/// `name` as fdata spells it, with a backslash before each space and backslash.
pub(super) fn escaped(name: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr2(b' ', b'\\', name).is_none() {
        return name.into();
    }
    name.iter()
        .flat_map(|byte| matches!(byte, b' ' | b'\\').then_some(b'\\').into_iter().chain([*byte]))
        .collect()
}

/// The name that `spelled` stands for.
pub(super) fn unescaped(spelled: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\\', spelled).is_none() {
        return spelled.into();
    }
    let mut bytes = spelled.iter().copied();
    std::iter::from_fn(|| {
        bytes.next().and_then(|byte| if byte == b'\\' { bytes.next() } else { Some(byte) })
    })
    .collect()
}
