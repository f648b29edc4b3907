//! Functions and their counts, kept apart so that the runs of one binary share the functions.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::release::digest_bits;
use crate::io::Bytes;
use crate::names::{NameList, sorted_by_name};

/// Sums stop here, because the two larger values in counter 0 mark a function as hot or warm.
pub const MAX_COUNT: u64 = u64::MAX - 2;

/// What a value site records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ValueKind {
    /// The targets of an indirect call, as name hashes. 0 is any unknown target.
    Call,
    /// The sizes of a memory operation.
    Size,
    /// The vtables of a virtual call, as name hashes.
    Vtable,
}

impl ValueKind {
    /// All kinds, by their number in LLVM's formats.
    pub const ALL: [ValueKind; 3] = [ValueKind::Call, ValueKind::Size, ValueKind::Vtable];
}

/// One value at one site of one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Seen {
    pub(super) function: u32,
    /// What the site records.
    pub kind: ValueKind,
    /// The number of the site among the function's sites of that kind.
    pub site: u32,
    /// The name hash or size.
    pub value: u64,
}

/// A value, and how often it was seen.
pub type Value = (Seen, u64);

/// Whether the threads of a GPU went through each block together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Uniformity {
    /// For each counter, how much of it was not uniform. Raw profiles have this; else empty.
    pub divergent: Vec<u64>,
    /// A bit for each counter, set if it was uniform. Indexed profiles have this; else empty.
    pub bits: Vec<u8>,
}

impl Uniformity {
    /// The bits that both forms allow. A block is uniform if nine tenths of its count are.
    pub(super) fn verdict(&self, counts: &[u64]) -> Vec<u8> {
        let mut bits = self.bits.clone();
        bits.resize(bits.len().max(self.divergent.len().div_ceil(8)), 0xff);
        for (index, (divergent, count)) in self.divergent.iter().zip(counts).enumerate() {
            bits[index / 8] &= !(u8::from(*divergent > count / 10) << (index % 8));
        }
        bits
    }
}

/// Where a name lies in the texts of a layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct NameSpan {
    pub text: u32,
    pub length: u32,
    pub start: usize,
}

/// A stretch of a part's counts or bitmaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Span {
    pub start: u32,
    pub length: u32,
}

impl Span {
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }
}

/// All about a function but its counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Function {
    pub name: NameSpan,
    pub hash: u64,
    pub counters: Span,
    pub bitmap: Span,
    pub sites: [u32; 3],
    /// Counter 0 marks it as hot or warm, and counts nothing.
    pub is_marked: bool,
}

/// The functions of a part.
#[derive(Default)]
pub(super) struct Layout {
    pub texts: Vec<Bytes>,
    pub functions: Vec<Function>,
    pub vtables: NameList,
    /// Names that values and traces may stand for, besides those of functions and vtables.
    pub symbols: NameList,
    pub digest_bits: OnceLock<u8>,
}

impl Layout {
    #[inline]
    pub fn name(&self, function: &Function) -> &[u8] {
        let NameSpan { text, start, length } = function.name;
        &self.texts[text as usize][start..start + length as usize]
    }

    pub fn digest_bits(&self) -> u8 {
        let widths = self.functions.iter().map(|function| digest_bits(function.hash));
        *self.digest_bits.get_or_init(|| widths.max().unwrap_or(0))
    }
}

/// Some functions with their counts, in the order of their file. One may occur twice.
#[derive(Clone, Default)]
pub struct Part {
    pub(super) layout: Arc<Layout>,
    pub(super) counts: Vec<u64>,
    /// No count is larger.
    pub(super) count_bound: u64,
    pub(super) bitmaps: Vec<u8>,
    /// In order of function, kind and site.
    pub(super) values: Vec<Value>,
    /// Where each function's values start, once they are all there and one is asked for.
    pub(super) value_starts: OnceLock<Vec<usize>>,
    /// In order of function.
    pub(super) uniformity: Vec<(u32, Uniformity)>,
}

/// One function and all its counts.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// Its name.
    pub name: &'a [u8],
    /// The hash of its control flow.
    pub hash: u64,
    /// Its counters; at least one.
    pub counts: &'a [u64],
    /// Its MC/DC test vectors.
    pub bitmap: &'a [u8],
    /// How many value sites it has of each kind.
    pub site_counts: [u32; 3],
    /// What those saw, in order of kind and site.
    pub values: &'a [Value],
    /// Only for GPU code.
    pub uniformity: Option<&'a Uniformity>,
}

impl Part {
    /// How many functions there are.
    pub fn len(&self) -> usize {
        self.layout.functions.len()
    }

    /// Whether there is no function.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    fn values_of(&self, index: usize) -> &[Value] {
        let starts = self.value_starts.get_or_init(|| {
            let mut starts = Vec::with_capacity(self.len() + 1);
            for (position, (seen, _)) in self.values.iter().enumerate() {
                starts.resize(seen.function as usize + 1, position);
            }
            starts.resize(self.len() + 1, self.values.len());
            starts
        });
        &self.values[starts[index]..starts[index + 1]]
    }

    /// The function at `index`.
    #[inline(always)]
    pub fn record(&self, index: usize) -> Record<'_> {
        let function = &self.layout.functions[index];
        let values = if function.sites == [0; 3] { &[] } else { self.values_of(index) };
        let uniformity =
            self.uniformity.binary_search_by_key(&index, |(function, _)| *function as usize);
        Record {
            name: self.layout.name(function),
            hash: function.hash,
            counts: &self.counts[function.counters.range()],
            bitmap: &self.bitmaps[function.bitmap.range()],
            site_counts: function.sites,
            values,
            uniformity: uniformity.ok().map(|position| &self.uniformity[position].1),
        }
    }

    /// The name and hash of the function at `index`, and its numbers of counters and sites.
    #[inline]
    pub fn shape(&self, index: usize) -> (&[u8], u64, u32, [u32; 3]) {
        let function = &self.layout.functions[index];
        (self.layout.name(function), function.hash, function.counters.length, function.sites)
    }

    /// All functions.
    #[inline]
    pub fn records(&self) -> impl ExactSizeIterator<Item = Record<'_>> + Clone {
        (0..self.len()).map(
            #[inline(always)]
            |index| self.record(index),
        )
    }

    /// The function at `order[position]`, for a writer that goes through `order`. Now and then it
    /// brings the next ones into the cache: here the misses overlap, and in the writer each stalls.
    #[inline]
    pub(super) fn record_in(&self, order: &[usize], position: usize) -> Record<'_> {
        const AHEAD: usize = 64;
        if position.is_multiple_of(AHEAD) {
            let records = order[position..].iter().take(AHEAD).map(|&index| self.record(index));
            std::hint::black_box(records.fold(0, |bits, Record { name, counts, values, .. }| {
                let ends = name.first().unwrap_or(&0) | name.last().unwrap_or(&0);
                bits | u64::from(ends) | counts[0] | values.first().map_or(0, |value| value.1)
            }));
        }
        self.record(order[position])
    }

    /// About how many bytes it takes to write the function at `index`.
    pub(super) fn size_of(&self, index: usize) -> usize {
        let function = &self.layout.functions[index];
        64 + function.name.length as usize + 4 * function.counters.length as usize
    }

    /// The indices of the functions in order of name, then hash.
    pub(super) fn sorted(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let functions = &self.layout.functions;
        let wanted = (0..self.len()).filter(|&index| is_wanted(index));
        sorted_by_name(
            wanted,
            |index| self.layout.name(&functions[index]),
            |index| functions[index].hash,
        )
    }
}

impl<'a> Record<'a> {
    /// What each site of one kind saw.
    pub fn sites(
        &self,
        kind: ValueKind,
    ) -> impl ExactSizeIterator<Item = &'a [Value]> + Clone + use<'a> {
        let mut rest = &self.values[self.values.partition_point(|(seen, _)| seen.kind < kind)..];
        (0..self.site_counts[kind as usize]).map(move |site| {
            let length =
                rest.iter().take_while(|(seen, _)| (seen.kind, seen.site) == (kind, site)).count();
            rest.split_off(..length).unwrap_or_default()
        })
    }

    /// Whether counter 0 marks the function as hot or warm, and counts nothing.
    pub fn is_marked(&self) -> bool {
        self.counts[0] > MAX_COUNT
    }

    /// Whether its hash has the bit that marks the context-sensitive records of an IR profile.
    pub fn has_context_bit(&self) -> bool {
        self.hash >> 60 & 1 != 0
    }

    /// Whether it ran.
    pub fn is_reached(&self) -> bool {
        self.counts.iter().any(|&count| count > 0) || self.bitmap.iter().any(|&byte| byte > 0)
    }

    /// The sum of its counters.
    pub fn total(&self) -> u64 {
        let counts = if self.is_marked() { &[] } else { self.counts };
        counts.iter().fold(0, |sum, &count| sum.saturating_add(count))
    }
}
