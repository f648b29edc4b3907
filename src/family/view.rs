//! A profile as filters, comparisons and pictures see it, whatever its family.

use std::cmp::{Ordering, Reverse};

use crate::error::Result;
use crate::text::nonempty;

/// Functions whose weights may be added up. Different sections may measure the same thing twice.
#[derive(Clone, Debug, Default)]
pub struct Section {
    /// Empty if it is the profile's main or only one.
    pub name: Vec<u8>,
    /// What its functions weigh in all.
    pub weight: u64,
}

impl Section {
    /// The one section of functions with these `weights`.
    pub fn whole(weights: impl Iterator<Item = u64>) -> Vec<Section> {
        vec![Section { name: Vec::new(), weight: weights.fold(0, u64::saturating_add) }]
    }
}

/// A function, one calling context of it, or a timer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Item<'a> {
    /// Its name.
    pub name: &'a [u8],
    /// Its callers as text, if the profile has contexts.
    pub context: &'a [u8],
    /// An index into the sections.
    pub section: usize,
    /// What must be equal for its counts to fit the code: a hash and a size. 0 if not known.
    pub shape: [u64; 2],
    /// What ranks it, as in the summary.
    pub weight: u64,
}

impl Item<'_> {
    /// Its name after its context.
    pub fn full_name(&self) -> Vec<u8> {
        if self.context.is_empty() {
            self.name.into()
        } else {
            [self.context, self.name].join(&b" @ "[..])
        }
    }
}

/// What a row holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RowKind {
    /// The count of a line, block or branch. These make up the profile's total.
    Count,
    /// How often a call went to one target.
    Call,
    /// An inlined function. Its rows follow, one level deeper.
    Inlinee,
}

/// One value inside a function.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    /// How many inlined functions it lies in.
    pub depth: u16,
    /// What it holds.
    pub kind: RowKind,
    /// Where it lies; see [`View::place`].
    pub place: [u64; 2],
    /// The target or inlined function.
    pub name: &'a [u8],
    /// Its count.
    pub value: u64,
}

impl<'a> Row<'a> {
    /// A count in the function itself.
    pub fn count(place: [u64; 2], value: u64) -> Row<'a> {
        Row { depth: 0, kind: RowKind::Count, place, name: b"", value }
    }

    /// A call in the function itself.
    pub fn call(place: [u64; 2], name: &'a [u8], value: u64) -> Row<'a> {
        Row { depth: 0, kind: RowKind::Call, place, name, value }
    }

    /// The order of rows, in which two functions can be walked in step.
    #[inline]
    pub fn order(&self, other: &Row<'_>, traits: ViewTraits) -> Ordering {
        let key =
            |row: &Row<'_>| (Reverse(row.depth), row.kind == RowKind::Inlinee, row.place, row.kind);
        let length = |row: &Row<'_>| if traits.is_hashed { row.name.len() } else { 0 };
        key(self).cmp(&key(other)).then_with(|| {
            (length(self), nonempty(self.name)).cmp(&(length(other), nonempty(other.name)))
        })
    }

    /// Sorts rows that have no inlinees among them, and adds up equal ones.
    pub fn settle(rows: &mut Vec<Row<'a>>) {
        let order = |a: &Row<'_>, b: &Row<'_>| a.order(b, ViewTraits::default());
        rows.sort_by(order);
        rows.dedup_by(|later, first| {
            order(later, first)
                .is_eq()
                .then(|| first.value = first.value.saturating_add(later.value))
                .is_some()
        });
    }
}

/// What sets a view apart.
#[derive(Clone, Copy, Debug, Default)]
pub struct ViewTraits {
    /// Weights and counts are nanoseconds.
    pub is_time: bool,
    /// Counts are statistical, and may lie in inlined functions.
    pub is_sampled: bool,
    /// Names are hashes in decimal, and are ordered as numbers.
    pub is_hashed: bool,
}

/// The functions of a profile, and what is inside each.
pub trait View: Send + Sync {
    /// What sets it apart.
    fn traits(&self) -> ViewTraits {
        ViewTraits::default()
    }

    /// The sections, the main one first. There is at least one.
    fn sections(&self) -> &[Section];

    /// All functions. Other methods take an index into these.
    fn items(&self) -> Vec<Item<'_>>;

    /// Does ahead what the first call of [`View::rows`] would do while other threads wait for it.
    fn prepare_rows(&self) {}

    /// Replaces `rows` by those of a function, in [`Row::order`].
    fn rows<'v>(&'v self, index: usize, rows: &mut Vec<Row<'v>>) -> Result<()>;

    /// The callers in a function's context, outermost first.
    fn callers(&self, _index: usize) -> Vec<&[u8]> {
        Vec::new()
    }

    /// The place of a row, for people.
    fn place(&self, place: [u64; 2]) -> String;

    /// The sum of the counts in the main section.
    fn total(&self) -> Result<u64> {
        Ok(self.sections()[0].weight)
    }
}
