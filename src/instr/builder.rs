//! Collecting functions one at a time.

use std::sync::Arc;

use super::part::{
    Function, Layout, MAX_COUNT, NameSpan, Part, Record, Seen, Span, Uniformity, ValueKind,
};
use crate::error::{Error, Result};
use crate::io::Bytes;
use crate::names::{Interner, NameList, name_hash};
use crate::text::offset_in;

/// `length` elements from `start`, unless that passes what a profile may hold.
pub(super) fn span(start: usize, length: usize) -> Result<Span> {
    match u32::try_from(start + length) {
        Ok(_) => Ok(Span { start: start as u32, length: length as u32 }),
        Err(_) => Err(Error::unsupported(
            "a profile may have at most 2^32 counters, bitmap bytes and bytes in a name",
        )),
    }
}

#[cold]
fn no_counters() -> Error {
    Error::expected("a function with at least one counter")
}

/// Takes the counts, bitmap and values of a function, then [`Builder::close`], and so on.
#[derive(Default)]
pub(super) struct Builder {
    /// Its layout is still empty.
    pub part: Part,
    pub sites: [u32; 3],
    functions: Vec<Function>,
    /// The file that names are borrowed from; without one they are copied.
    file: Option<Bytes>,
    copied_names: Vec<u8>,
    symbols: Interner,
    symbol_hashes: Vec<u64>,
}

impl Builder {
    /// A builder for about so many functions and counters, whose names lie in `file`.
    pub fn borrowing(file: &Bytes, functions: usize, counters: usize) -> Builder {
        Builder {
            part: Part { counts: Vec::with_capacity(counters), ..Part::default() },
            functions: Vec::with_capacity(functions),
            file: Some(file.clone()),
            ..Builder::default()
        }
    }

    /// The index that the open function will have.
    pub fn index(&self) -> u32 {
        self.functions.len() as u32
    }

    /// The hash of a name that a value or trace refers to. The name is kept.
    pub fn symbol(&mut self, name: &[u8]) -> u64 {
        let id = self.symbols.intern(name) as usize;
        if id == self.symbol_hashes.len() {
            self.symbol_hashes.push(name_hash(name));
        }
        self.symbol_hashes[id]
    }

    /// Adds a value to the open function's next site of this kind.
    pub fn value(&mut self, kind: ValueKind, value: u64, count: u64) {
        let seen = Seen { function: self.index(), kind, site: self.sites[kind as usize], value };
        self.part.values.push((seen, count));
    }

    pub fn uniformity(&mut self, uniformity: Uniformity) {
        if uniformity != Uniformity::default() {
            self.part.uniformity.push((self.index(), uniformity));
        }
    }

    #[inline(always)]
    pub fn close(&mut self, name: &[u8], hash: u64) -> Result<()> {
        let last = self.functions.last().copied().unwrap_or_default();
        let after = |last: Span, end: usize| span(last.range().end, end - last.range().end);
        let counters = after(last.counters, self.part.counts.len())?;
        let Some(&first) = self.part.counts[counters.range()].first() else {
            return Err(no_counters());
        };
        let start = match &self.file {
            Some(file) => offset_in(file, name),
            None => {
                self.copied_names.extend_from_slice(name);
                self.copied_names.len() - name.len()
            }
        };
        self.functions.push(Function {
            name: NameSpan { text: 0, start, length: span(0, name.len())?.length },
            hash,
            counters,
            bitmap: after(last.bitmap, self.part.bitmaps.len())?,
            sites: std::mem::take(&mut self.sites),
            is_marked: first > MAX_COUNT,
        });
        Ok(())
    }

    /// The open function, for a reader that closes none but looks at each and discards it.
    #[inline(always)]
    pub fn open<'a>(&'a self, name: &'a [u8], hash: u64) -> Result<Record<'a>> {
        let Part { counts, bitmaps, values, uniformity, .. } = &self.part;
        if counts.is_empty() {
            return Err(no_counters());
        }
        let uniformity = uniformity.first().map(|(_, uniformity)| uniformity);
        Ok(Record {
            name,
            hash,
            counts,
            bitmap: bitmaps,
            site_counts: self.sites,
            values,
            uniformity,
        })
    }

    #[inline(always)]
    pub fn discard(&mut self) {
        self.part.counts.clear();
        self.part.bitmaps.clear();
        self.part.values.clear();
        self.part.uniformity.clear();
        self.sites = [0; 3];
    }

    /// Adds a whole function.
    pub fn push(&mut self, record: Record<'_>) -> Result<()> {
        let function = self.index();
        self.part.counts.extend_from_slice(record.counts);
        self.part.bitmaps.extend_from_slice(record.bitmap);
        self.part
            .values
            .extend(record.values.iter().map(|&(seen, count)| (Seen { function, ..seen }, count)));
        self.uniformity(record.uniformity.cloned().unwrap_or_default());
        self.sites = record.site_counts;
        self.close(record.name, record.hash)
    }

    pub fn finish(mut self, vtables: NameList) -> Part {
        // Text and JSON may list the kinds of a function in any order.
        self.part.values.sort_by_key(|(seen, _)| (seen.function, seen.kind));
        let layout = Layout {
            texts: vec![self.file.unwrap_or_else(|| self.copied_names.into())],
            functions: self.functions,
            vtables,
            symbols: self.symbols.into_list(),
            ..Layout::default()
        };
        let count_bound = self.part.counts.iter().fold(0, |bits, count| bits | count);
        Part { layout: Arc::new(layout), count_bound, ..self.part }
    }
}
