//! The unit that a function is made of: one count, and a key that says what it counts.
//!
//! A function is a flat array of entries in pre-order. Keys order deeper entries first, so two
//! sorted functions can be added by walking them in step, with no recursion and no lookups.
//!
//! ```text
//! main:100:1          depth 0  Root     100
//!                     depth 1  Head       1
//!  1: 10 foo:7        depth 1  Line      10   at 1
//!                     depth 1  Call       7   at 1, foo
//!  3: bar:70          depth 1  Inlinee   70   at 3, bar
//!   1: 70             depth 2  Line      70   at 1
//! ```

use crate::names::NameId;
use crate::text::Append;

/// The deepest inlining that we read. Production profiles stay below 50.
pub const MAX_INLINE_DEPTH: u16 = 500;

/// The depth of the members of the deepest inlinee.
pub(super) const MAX_DEPTH: u16 = MAX_INLINE_DEPTH + 1;

/// The attribute of a function that the compiler should inline.
pub(super) const SHOULD_BE_INLINED: u64 = 2;

/// The attribute of an inlinee whose counts were also added to its top-level function.
pub(super) const COPIED_TO_BASE: u64 = 4;

/// A line offset from the start of a function, or a probe id, and a discriminator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    /// The line offset.
    pub line: u32,
    /// Tells apart the blocks of one line.
    pub discriminator: u32,
}

impl Location {
    /// Appends `LINE[.DISCRIMINATOR]`.
    #[inline(always)]
    pub fn put(self, out: &mut Vec<u8>) {
        out.put_decimal(self.line);
        if self.discriminator != 0 {
            out.push(b'.');
            out.put_decimal(self.discriminator);
        }
    }
}

/// What an entry holds. The members of a node come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The function's total. Always the first entry.
    Root,
    /// The checksum of the node's control flow graph, unless 0.
    Checksum,
    /// During a merge only: the input that the checksum before it came from.
    Origin,
    /// The node's attribute bits, unless 0.
    Attributes,
    /// The function's head count. Every function has one, and no inlinee.
    Head,
    /// The count of a body line.
    Line,
    /// A call target. It follows the line of its location.
    Call,
    /// The total of an inlined function. Its members follow, one level deeper.
    Inlinee,
    /// How often a virtual call saw one vtable.
    Vtable,
}

impl Kind {
    #[inline(always)]
    pub(super) fn from_bits(bits: u8) -> Kind {
        match bits {
            0 => Kind::Root,
            1 => Kind::Checksum,
            2 => Kind::Origin,
            3 => Kind::Attributes,
            4 => Kind::Head,
            5 => Kind::Line,
            6 => Kind::Call,
            7 => Kind::Inlinee,
            _ => Kind::Vtable,
        }
    }

    /// Whether the entry's value counts samples, so that it adds up and takes weights.
    #[inline(always)]
    pub fn is_count(self) -> bool {
        !matches!(self, Kind::Checksum | Kind::Origin | Kind::Attributes)
    }

    /// Whether the entry has a name.
    #[inline(always)]
    pub fn is_named(self) -> bool {
        matches!(self, Kind::Call | Kind::Inlinee | Kind::Vtable)
    }
}

/// One value of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, packed(8))]
pub struct Entry {
    /// From the top: inverted depth (16 bits), group (8), location (64), kind (8), name (32).
    key: u128,
    /// The count, checksum or attributes.
    pub value: u64,
}

impl Entry {
    /// An entry. The location and name are 0 for kinds that have none.
    #[inline(always)]
    pub fn new(depth: u16, kind: Kind, location: Location, name: NameId, value: u64) -> Entry {
        // Calls sort among the lines, not after them.
        let group = kind as u8 - u8::from(kind == Kind::Call);
        let key = u128::from(!depth) << 112
            | u128::from(group) << 104
            | u128::from(location.line) << 72
            | u128::from(location.discriminator) << 40
            | u128::from(kind as u8) << 32
            | u128::from(name);
        Entry { key, value }
    }

    /// An entry of a kind that has neither location nor name.
    #[inline(always)]
    pub fn plain(depth: u16, kind: Kind, value: u64) -> Entry {
        Entry::new(depth, kind, Location::default(), 0, value)
    }

    /// What orders the entry among the members of its node.
    #[inline(always)]
    pub(super) fn key(self) -> u128 {
        self.key
    }

    /// 0 for the root, 1 for its members, and one more inside each inlinee.
    #[inline(always)]
    pub fn depth(self) -> u16 {
        !((self.key >> 112) as u16)
    }

    /// What the entry holds.
    #[inline(always)]
    pub fn kind(self) -> Kind {
        Kind::from_bits((self.key >> 32) as u8)
    }

    /// Whether the entry is of this kind.
    #[inline(always)]
    pub fn is(self, kind: Kind) -> bool {
        (self.key >> 32) as u8 == kind as u8
    }

    /// Where in its node the entry lies.
    #[inline(always)]
    pub fn location(self) -> Location {
        Location { line: (self.key >> 72) as u32, discriminator: (self.key >> 40) as u32 }
    }

    /// The name of the call target, inlinee or vtable.
    #[inline(always)]
    pub fn name(self) -> NameId {
        self.key as u32
    }

    /// The same entry under another name.
    #[inline(always)]
    pub(super) fn named(self, name: NameId) -> Entry {
        Entry { key: self.key >> 32 << 32 | u128::from(name), ..self }
    }

    /// The same entry at another depth.
    pub fn at_depth(self, depth: u16) -> Entry {
        Entry::new(depth, self.kind(), self.location(), self.name(), self.value)
    }

    /// The same entry at another location.
    #[inline(always)]
    pub fn at(self, location: Location) -> Entry {
        Entry::new(self.depth(), self.kind(), location, self.name(), self.value)
    }
}
