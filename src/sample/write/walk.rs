//! Going through functions, and through the members of each, in the order of LLVM's output.

use std::cmp::Reverse;

use crate::error::Result;
use crate::io::{Sink, parallel};
use crate::names::NameList;
use crate::sample::entry::{Entry, Kind};
use crate::sample::records::{Function, Records};
use crate::sample::tree::Tree;

/// The entries of one function that are still to be written.
pub struct Walk<'a>(&'a mut [Entry]);

/// The members that come before a node's lines. Each is 0 if absent.
pub struct Preamble {
    /// The checksum of its control flow graph.
    pub checksum: u64,
    /// Its attribute bits.
    pub attributes: u64,
    /// Its head count.
    pub head: u64,
}

impl<'a> Walk<'a> {
    /// Unpacks `function` and stands after its root.
    pub fn new(records: &Records, function: &Function, tree: &'a mut Tree) -> Result<Walk<'a>> {
        records.unpack(function, tree)?;
        Ok(Walk(&mut tree.entries[1..]))
    }

    /// A second walk from here, which leaves this one where it is.
    pub fn again(&mut self) -> Walk<'_> {
        Walk(self.0)
    }

    /// Has `names` fetch those that are still to come.
    pub fn fetch(&self, names: &NameList) {
        names.fetch(self.0.iter().map(|entry| entry.name()));
    }

    /// How many body lines come next.
    pub fn lines_ahead(&self) -> usize {
        let members =
            self.0.iter().take_while(|entry| entry.is(Kind::Line) || entry.is(Kind::Call));
        members.filter(|entry| entry.is(Kind::Line)).count()
    }

    /// What [`Walk::next`] would take.
    #[inline(always)]
    pub fn peek(&self, depth: u16, kind: Kind) -> Option<Entry> {
        self.0.first().copied().filter(|entry| entry.is(kind) && entry.depth() == depth)
    }

    /// The next entry, if it is a member of this kind of the node whose members are at `depth`.
    #[inline(always)]
    pub fn next(&mut self, depth: u16, kind: Kind) -> Option<Entry> {
        let entry = self.peek(depth, kind)?;
        self.0.split_off_first_mut();
        Some(entry)
    }

    /// Takes the members that come before a node's lines.
    #[inline(always)]
    pub fn preamble(&mut self, depth: u16) -> Preamble {
        let mut value = |kind| self.next(depth, kind).map_or(0, |entry| entry.value);
        Preamble {
            checksum: value(Kind::Checksum),
            attributes: value(Kind::Attributes),
            head: value(Kind::Head),
        }
    }

    /// The call targets of the line just taken, hottest first.
    #[inline(always)]
    pub fn calls(&mut self) -> &'a [Entry] {
        let calls = self.take_while(|entry| entry.is(Kind::Call));
        if calls.len() > 1 {
            calls.sort_unstable_by_key(|call| (Reverse(call.value), call.name()));
        }
        calls
    }

    /// The node's vtable counts, in a group for each location.
    #[inline(always)]
    pub fn vtables(&mut self, depth: u16) -> impl Iterator<Item = &'a [Entry]> + Clone + use<'a> {
        let vtables: &[Entry] =
            self.take_while(|entry| entry.is(Kind::Vtable) && entry.depth() == depth);
        vtables.chunk_by(|a, b| a.location() == b.location())
    }

    #[inline(always)]
    fn take_while(&mut self, belongs: impl Fn(&Entry) -> bool) -> &'a mut [Entry] {
        let length = self.0.iter().take_while(|entry| belongs(entry)).count();
        let (taken, rest) = std::mem::take(&mut self.0).split_at_mut(length);
        self.0 = rest;
        taken
    }
}

/// Cuts `functions` into runs whose compact form takes about `bytes`.
pub(super) fn batches<'f>(
    functions: &'f [&Function],
    bytes: usize,
) -> impl Iterator<Item = &'f [&'f Function]> + Send {
    parallel::batches(functions.iter().map(|function| function.bytes.len()), bytes)
        .map(|batch| &functions[batch])
}

/// Has `write` put each of `functions` into a buffer, on many threads, and sends those to `out`.
pub fn render<State: Default + Send>(
    records: &Records,
    functions: &[&Function],
    batch_bytes: usize,
    out: Sink<'_>,
    write: impl Fn(&mut State, &Function, &mut Walk<'_>, &mut Vec<u8>) + Sync,
) -> Result<()> {
    parallel::render(
        batches(functions, batch_bytes),
        out,
        |(state, tree): &mut (State, Tree), batch, buffer| {
            for function in batch {
                write(state, function, &mut Walk::new(records, function, tree)?, buffer);
            }
            Ok(())
        },
    )
    .map(drop)
}
