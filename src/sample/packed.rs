//! Our own compact form of entries, for functions that did not come as LLVM's binary records.
//!
//! An entry is a 32-bit header and then its line, discriminator, name and value, each cut to the
//! bytes that are not zero. The header holds those four lengths, the kind and the depth, so
//! neither direction branches on the data. This never leaves the process.

use super::entry::{Entry, Kind, Location};
use crate::names::NameId;

/// Room for the largest entry, with every field accessed as 8 bytes.
const WINDOW: usize = 40;

/// What must follow the last entry of a buffer.
pub(super) const PADDING: [u8; WINDOW] = [0; WINDOW];

pub(super) fn pack(entries: &[Entry], out: &mut Vec<u8>) {
    // In runs, so that the room set aside stays in cache.
    for run in entries.chunks(256) {
        let mut end = out.len();
        out.resize(end + run.len() * 24 + WINDOW, 0);
        for &entry in run {
            let window: &mut [u8; WINDOW] =
                out[end..].first_chunk_mut().expect("room was set aside");
            let Location { line, discriminator } = entry.location();
            let mut header = u32::from(entry.depth()) << 20 | (entry.kind() as u32) << 16;
            let mut length = 4;
            for (index, field) in
                [line.into(), discriminator.into(), entry.name().into(), entry.value]
                    .into_iter()
                    .enumerate()
            {
                let bytes = (71 - u64::leading_zeros(field)) / 8;
                window[length..length + 8].copy_from_slice(&field.to_le_bytes());
                header |= bytes << (4 * index);
                length += bytes as usize;
            }
            window[..4].copy_from_slice(&header.to_le_bytes());
            end += length;
        }
        out.truncate(end);
    }
}

/// Appends the entries in the first `length` of `bytes`, translating names through `name_ids`.
pub(super) fn unpack(bytes: &[u8], length: usize, name_ids: &[NameId], out: &mut Vec<Entry>) {
    const MASKS: [u64; 16] = {
        let mut masks = [u64::MAX; 16];
        let mut bytes = 0;
        while bytes < 8 {
            masks[bytes] = (1 << (8 * bytes)) - 1;
            bytes += 1;
        }
        masks
    };
    let mut start = 0;
    while start < length {
        let window: &[u8; WINDOW] = bytes[start..].first_chunk().expect("the buffer is padded");
        let word =
            |at: usize| u64::from_le_bytes(*window[at..].first_chunk().expect("inside the window"));
        let header = word(0) as u32;
        let mut at = 4;
        let mut field = |bytes: u32| {
            let value = word(at) & MASKS[bytes as usize];
            at += bytes as usize;
            value
        };
        let location = Location {
            line: field(header & 7) as u32,
            discriminator: field(header >> 4 & 7) as u32,
        };
        let name = name_ids[field(header >> 8 & 7) as usize];
        let value = field(header >> 12 & 15);
        let kind = Kind::from_bits((header >> 16) as u8 & 15);
        let name = std::hint::select_unpredictable(kind.is_named(), name, 0);
        out.push(Entry::new((header >> 20) as u16, kind, location, name, value));
        start += at;
    }
}
