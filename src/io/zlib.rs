//! The zlib streams inside LLVM's binary formats.

use std::io::{Read, Write};

use super::{Bytes, Cursor, MAX_UNPACKED_BYTES, parallel};
use crate::error::{Error, Result};

/// Inflates the rest of `packed`, which must give exactly `size` bytes.
pub fn inflate(packed: Cursor<'_>, size: u64) -> Result<Bytes> {
    // Deflate cannot shrink data further than this, so a larger size is merely a claim.
    const BEST_RATIO: u64 = 1032;
    let length = packed.rest().len() as u64;
    if size > length.saturating_mul(BEST_RATIO) {
        return Err(packed.expected(format_args!(
            "a size that {length} compressed bytes can hold, found {size}"
        )));
    }
    if size > MAX_UNPACKED_BYTES {
        let message =
            format!("a section unpacks to {size} bytes; the limit is {MAX_UNPACKED_BYTES}");
        return Err(Error::unsupported(message).at(packed.place()));
    }
    let mut plain = Vec::with_capacity(size.min(length.saturating_mul(16)) as usize + 1);
    let result =
        flate2::bufread::ZlibDecoder::new(packed.rest()).take(size + 1).read_to_end(&mut plain);
    match result {
        Ok(found) if found as u64 == size => Ok(Bytes::inflated(plain, packed.place())),
        Ok(_) => Err(packed.expected(format_args!("zlib data that unpacks to {size} bytes"))),
        Err(error) if error.kind() == std::io::ErrorKind::OutOfMemory => Err(error.into()),
        Err(error) => Err(packed.expected(format_args!("zlib data ({error})"))),
    }
}

/// Compresses the concatenation of `parts` into one zlib stream, on many threads.
///
/// Fixed pieces are deflated apart and end on a byte boundary, so they can simply be joined, and
/// the result does not depend on the number of threads.
pub fn deflate(parts: &[Vec<u8>]) -> Result<Vec<u8>> {
    const PIECE_BYTES: usize = 1 << 20;
    const HEADER: [u8; 2] = [0x78, 0x9c];
    const EMPTY_LAST_BLOCK: [u8; 2] = [0x03, 0x00];
    let plain = parts.concat();
    let mut packed = Vec::from(HEADER);
    parallel::render(plain.chunks(PIECE_BYTES), &mut packed, |(): &mut (), piece, out| {
        let mut encoder =
            flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(piece)?;
        encoder.flush()?;
        out.append(encoder.get_mut());
        Ok(())
    })?;
    packed.extend(EMPTY_LAST_BLOCK);
    packed.extend(zlib_rs::adler32::adler32(1, &plain).to_be_bytes());
    Ok(packed)
}
