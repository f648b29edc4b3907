//! Decoding the function and metadata records that all of LLVM's binary encodings share.

use std::ops::Range;

use super::entry::{Entry, Kind, Location, MAX_DEPTH, MAX_INLINE_DEPTH};
use super::tree::Tree;
use crate::error::{Error, Result};
use crate::io::{Bytes, Cursor};
use crate::names::NameId;

/// The largest line offset that LLVM takes for a body line.
pub(super) const MAX_LINE: u32 = 0xffff;

pub(super) fn too_deep() -> Error {
    Error::unsupported(format!("functions may be inlined at most {MAX_INLINE_DEPTH} deep"))
}

/// A cursor over `range` of `bytes`.
#[inline]
pub(super) fn select<'a>(bytes: &'a Bytes, range: &Range<usize>) -> Result<Cursor<'a>> {
    bytes.cursor().at(range.start as u64, "a record")?.split(range.len() as u64, "a record")
}

#[inline(always)]
pub(super) fn location(cursor: &mut Cursor<'_>) -> Result<Location> {
    Ok(Location {
        line: cursor.uleb32("a line offset")?,
        discriminator: cursor.uleb32("a discriminator")?,
    })
}

/// The start of a function record.
pub(super) struct Opening {
    pub head: u64,
    /// An index into the name table, or the context table if there is one.
    pub key: u64,
    pub total: u64,
}

#[inline(always)]
pub(super) fn opening(cursor: &mut Cursor<'_>) -> Result<Opening> {
    let head = cursor.wide_uleb("a function's head count")?;
    let key = cursor.wide_uleb("a function's name index")?;
    Ok(Opening { head, key, total: cursor.wide_uleb("a function's total")? })
}

/// Decodes a record that must fill `record` exactly.
pub(super) fn decode_whole(
    record: Cursor<'_>,
    names: &[NameId],
    has_vtables: bool,
    out: &mut Vec<Entry>,
) -> Result<()> {
    let rest = decode(record, names, has_vtables, |entry| out.push(entry))?;
    rest.finish("a function, where the offset table has the next")
}

/// Passes the entries of the record at `cursor` to `emit`, and returns a cursor after it.
#[inline(always)]
pub(super) fn decode<'a>(
    mut cursor: Cursor<'a>,
    names: &[NameId],
    has_vtables: bool,
    mut emit: impl FnMut(Entry),
) -> Result<Cursor<'a>> {
    let Opening { head, total, .. } = opening(&mut cursor)?;
    emit(Entry::plain(0, Kind::Root, total));
    emit(Entry::plain(1, Kind::Head, head));
    // How many inlinees each open node still has. A loop, not recursion, keeps the cursor in registers.
    let mut inlinees_left = Stack::default();
    loop {
        let depth = inlinees_left.len() as u16 + 1;
        for _ in 0..cursor.uleb("a number of body lines")? {
            let start = cursor;
            let location = location(&mut cursor)?;
            if location.line > MAX_LINE {
                return Err(start.expected(format_args!("a line offset up to {MAX_LINE}")));
            }
            emit(Entry::new(depth, Kind::Line, location, 0, cursor.wide_uleb("a line's count")?));
            for _ in 0..cursor.uleb("a number of call targets")? {
                emit(named(&mut cursor, names, depth, Kind::Call, location)?);
            }
        }
        let mut left = cursor.uleb("a number of inlined functions")?;
        while left == 0 {
            let depth = inlinees_left.len() as u16 + 1;
            for _ in 0..if has_vtables { cursor.uleb("a number of virtual calls")? } else { 0 } {
                let location = location(&mut cursor)?;
                for _ in 0..cursor.uleb("a number of vtables")? {
                    emit(named(&mut cursor, names, depth, Kind::Vtable, location)?);
                }
            }
            let Some(outer) = inlinees_left.pop() else { return Ok(cursor) };
            left = outer;
        }
        inlinees_left.push(left - 1);
        let depth = inlinees_left.len() as u16;
        if depth >= MAX_DEPTH {
            return Err(too_deep().at(cursor.place()));
        }
        let location = location(&mut cursor)?;
        emit(named(&mut cursor, names, depth, Kind::Inlinee, location)?);
    }
}

type Stack = smallvec::SmallVec<[u64; 32]>;

#[inline(always)]
fn named(
    cursor: &mut Cursor<'_>,
    names: &[NameId],
    depth: u16,
    kind: Kind,
    location: Location,
) -> Result<Entry> {
    let name = *cursor.lookup(names, "a name index")?;
    Ok(Entry::new(depth, kind, location, name, cursor.wide_uleb("a count")?))
}

/// An extbinary file's section of checksums and attributes.
#[derive(Clone)]
pub(super) struct Metadata {
    pub bytes: Bytes,
    pub has_checksums: bool,
    pub has_attributes: bool,
    /// False in context-sensitive profiles, and before LLVM 14.
    pub has_inlinees: bool,
}

impl Metadata {
    /// Passes the entries of the node at `cursor`, after its name index, to `emit`. Totals are 0.
    pub fn decode(
        &self,
        cursor: &mut Cursor<'_>,
        names: &[NameId],
        depth: u16,
        emit: &mut impl FnMut(Entry),
    ) -> Result<()> {
        let checksum = if self.has_checksums { cursor.wide_uleb("a checksum")? } else { 0 };
        let attributes = if self.has_attributes { cursor.uleb32("attributes")?.into() } else { 0 };
        for (kind, value) in [(Kind::Checksum, checksum), (Kind::Attributes, attributes)] {
            if value != 0 {
                emit(Entry::plain(depth, kind, value));
            }
        }
        for _ in
            0..if self.has_inlinees { cursor.uleb("a number of inlined functions")? } else { 0 }
        {
            if depth >= MAX_DEPTH {
                return Err(too_deep().at(cursor.place()));
            }
            let location = location(cursor)?;
            emit(Entry::new(
                depth,
                Kind::Inlinee,
                location,
                *cursor.lookup(names, "a name index")?,
                0,
            ));
            self.decode(cursor, names, depth + 1, emit)?;
        }
        Ok(())
    }

    /// Adds the node at `range` to the function in `tree`.
    pub fn apply(&self, range: &Range<usize>, names: &[NameId], tree: &mut Tree) -> Result<()> {
        let mut cursor = select(&self.bytes, range)?;
        tree.add_with(|entries| {
            entries.push(Entry::plain(0, Kind::Root, 0));
            self.decode(&mut cursor, names, 1, &mut |entry| entries.push(entry))
        })
    }
}
