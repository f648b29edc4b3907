//! The header of a raw profile, and the sections that it announces.

use super::super::blocks::{self, Order};
use crate::error::{Error, Result};
use crate::instr::flags::{Flag, Flags};
use crate::io::Cursor;

/// The machine that wrote a profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::instr) struct Machine {
    pub(super) order: Order,
    pub(super) pointer_bytes: usize,
}

const fn machine(is_big_endian: bool, pointer_bytes: usize) -> Machine {
    Machine { order: Order { is_big_endian }, pointer_bytes }
}

pub(in crate::instr) const MAGICS: [([u8; 8], Machine); 4] = [
    (*b"\x81rforpl\xff", machine(false, 8)),
    (*b"\x81Rforpl\xff", machine(false, 4)),
    (*b"\xfflprofr\x81", machine(true, 8)),
    (*b"\xfflprofR\x81", machine(true, 4)),
];

/// Reads the magic number and the version word.
pub(super) fn opening(cursor: &mut Cursor<'_>) -> Result<(Machine, u64)> {
    let start = *cursor;
    let magic = *cursor.array("the magic number of a raw profile")?;
    let Some(&(_, machine)) = MAGICS.iter().find(|(known, _)| *known == magic) else {
        return Err(
            start.expected("the end of the file, or the magic number of another raw profile")
        );
    };
    Ok((machine, machine.order.u64(*cursor.array("the version")?)))
}

/// The fields of a header. Those that its version lacks are 0.
#[derive(Clone, Copy)]
pub(super) struct RawHeader {
    pub machine: Machine,
    pub version: u32,
    pub flags: Flags,
    build_ids_size: u64,
    records: u64,
    counters: u64,
    bitmap_bytes: u64,
    uniform_counters: u64,
    /// Before the counters, and after the counters, the bitmap and the uniform counters.
    paddings: [u64; 4],
    names_size: u64,
    vtables: u64,
    vtable_names_size: u64,
    /// The addresses that records count from, for the counters, the bitmap and the uniform counters.
    pub deltas: [u64; 3],
}

/// The sections of one profile, up to its value data.
#[derive(Clone, Copy)]
pub(super) struct Sections<'a> {
    pub records: Cursor<'a>,
    pub counters: Cursor<'a>,
    pub bitmap: &'a [u8],
    pub uniform_counters: &'a [u8],
    pub names: Cursor<'a>,
    pub vtables: &'a [u8],
    pub vtable_names: Cursor<'a>,
}

impl RawHeader {
    pub fn read(cursor: &mut Cursor<'_>) -> Result<RawHeader> {
        let (machine, word) = opening(cursor)?;
        let (version, flags) = Flags::split(word);
        if !(4..=11).contains(&version) {
            return Err(Error::unsupported(format!(
                "this raw profile has version {version}; we read 4 to 11"
            ))
            .advise("convert it with the llvm-profdata that came with the compiler"));
        }
        let mut field = |is_there: bool| match is_there {
            true => cursor.array("the header").map(|&word| machine.order.u64(word)),
            false => Ok(0),
        };
        let build_ids_size = field(version >= 7)?;
        let (records, before_counters) = (field(true)?, field(version >= 5)?);
        let (counters, after_counters) = (field(true)?, field(version >= 5)?);
        let (bitmap_bytes, after_bitmap) = (field(version >= 9)?, field(version >= 9)?);
        let (uniform_counters, after_uniform) = (field(version >= 11)?, field(version >= 11)?);
        let (uniform_delta, names_size) = (field(version >= 11)?, field(true)?);
        let (counters_delta, bitmap_delta, _names_delta) =
            (field(true)?, field(version >= 9)?, field(true)?);
        let (vtables, vtable_names_size) = (field(version >= 10)?, field(version >= 10)?);
        let _last_value_kind = field(true)?;
        Ok(RawHeader {
            machine,
            version,
            flags,
            build_ids_size: build_ids_size | field(version == 6)?,
            records,
            counters,
            bitmap_bytes,
            uniform_counters,
            paddings: [before_counters, after_counters, after_bitmap, after_uniform],
            names_size,
            vtables,
            vtable_names_size,
            deltas: [counters_delta, bitmap_delta, uniform_delta],
        })
    }

    /// Whether the functions are described in the binary, not in the file.
    pub fn is_correlated(&self) -> bool {
        self.counters > 0 && (self.flags.has(Flag::CORRELATED) || self.records == 0)
    }

    pub fn counter_bytes(&self) -> usize {
        if self.flags.has(Flag::BYTE_COVERAGE) { 1 } else { 8 }
    }

    /// Reads the section that follows the header.
    pub fn build_ids(&self, cursor: &mut Cursor<'_>) -> Result<Vec<Vec<u8>>> {
        blocks::build_ids(cursor.split(self.build_ids_size, "the build ids")?, self.machine.order)
    }

    /// Reads the sections that follow the build ids.
    pub fn sections<'a>(
        &self,
        record_bytes: usize,
        cursor: &mut Cursor<'a>,
    ) -> Result<Sections<'a>> {
        let to_word = |size: u64| size.wrapping_neg() % 8;
        let vtable_bytes = self.vtables.saturating_mul(8 + 2 * self.machine.pointer_bytes as u64);
        let sizes = [
            (self.records.saturating_mul(record_bytes as u64), self.paddings[0]),
            (self.counters.saturating_mul(self.counter_bytes() as u64), self.paddings[1]),
            (self.bitmap_bytes, self.paddings[2]),
            (self.uniform_counters.saturating_mul(8), self.paddings[3]),
            (self.names_size, to_word(self.names_size)),
            (vtable_bytes, 0),
            (self.vtable_names_size, to_word(self.vtable_names_size)),
        ];
        let start = cursor.position() as u128;
        let end = start
            + sizes
                .iter()
                .map(|&(size, padding)| u128::from(size) + u128::from(padding))
                .sum::<u128>();
        let found = cursor.position() + cursor.rest().len();
        if end > found as u128 {
            let error = cursor.at(found as u64, "")?.expected(format_args!(
                "a file of at least {end} bytes, as its header says, found {found}"
            ));
            return Err(error
                .advise("the program may have been killed, or the disk was full; run it again"));
        }
        let mut sections = [*cursor; 7];
        for (section, (size, padding)) in sections.iter_mut().zip(sizes) {
            *section = cursor.split(size, "a section")?;
            cursor.take(padding, "padding")?;
        }
        let [records, counters, bitmap, uniform_counters, names, vtables, vtable_names] = sections;
        let [bitmap, uniform_counters, vtables] =
            [bitmap, uniform_counters, vtables].map(Cursor::rest);
        Ok(Sections { records, counters, bitmap, uniform_counters, names, vtables, vtable_names })
    }
}
