//! The blocks that raw and indexed files share: build ids and value data.

use crate::error::Result;
use crate::instr::part::{Seen, Value, ValueKind};
use crate::io::Cursor;

/// The byte order of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Order {
    pub is_big_endian: bool,
}

impl Order {
    #[inline(always)]
    pub fn u64(self, bytes: [u8; 8]) -> u64 {
        if self.is_big_endian { u64::from_be_bytes(bytes) } else { u64::from_le_bytes(bytes) }
    }

    #[inline(always)]
    pub fn u32(self, bytes: [u8; 4]) -> u32 {
        if self.is_big_endian { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) }
    }

    #[inline(always)]
    pub fn u16(self, bytes: [u8; 2]) -> u16 {
        if self.is_big_endian { u16::from_be_bytes(bytes) } else { u16::from_le_bytes(bytes) }
    }
}

/// The build ids that fill `section`.
pub(super) fn build_ids(mut section: Cursor<'_>, order: Order) -> Result<Vec<Vec<u8>>> {
    let mut ids = Vec::new();
    while !section.is_at_end() {
        let field = section;
        let length = order.u64(*section.array("the length of a build id")?);
        if length == 0 {
            return Err(field.expected("the length of a build id, found 0"));
        }
        ids.push(section.take(length, "a build id")?.to_vec());
        // The first runtimes to write ids did not pad them.
        if !section.is_at_end() {
            section.skip_padding(length)?;
        }
    }
    Ok(ids)
}

/// Appends the values in the block at `cursor`, and sets the number of sites of each kind it has.
#[inline(always)]
pub(super) fn values(
    cursor: &mut Cursor<'_>,
    order: Order,
    function: u32,
    site_counts: &mut [u32; 3],
    out: &mut Vec<Value>,
) -> Result<()> {
    let size = order.u32(*{ *cursor }.array("the size of a function's value data")?);
    let mut block = cursor.split(size.into(), "a function's value data")?;
    block.take(4, "value data of at least 8 bytes")?;

    let mut kinds = &ValueKind::ALL[..];
    for _ in 0..order.u32(*block.array("the number of value kinds")?) {
        let field = block;
        let number = order.u32(*block.array("a value kind")?);
        let Some(&kind) = kinds.iter().find(|&&kind| kind as u32 == number) else {
            return Err(
                field.expected(format_args!("the value kinds 0 to 2 in order, found {number}"))
            );
        };
        kinds = &ValueKind::ALL[kind as usize + 1..];
        let sites = order.u32(*block.array("a number of value sites")?);
        site_counts[kind as usize] = sites;
        let lengths = block.take(sites.into(), "the sizes of value sites")?;
        block.skip_padding(sites.into())?;
        for (&length, site) in lengths.iter().zip(0..).filter(|(length, _)| **length > 0) {
            let words = block.elements(length.into(), 16, "the values of a site")?.as_chunks().0;
            out.extend(words.as_chunks().0.iter().map(|&[value, count]| {
                (Seen { function, kind, site, value: order.u64(value) }, order.u64(count))
            }));
        }
    }
    block.finish("a function's value data")
}
