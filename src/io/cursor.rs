//! The bounds-checked cursor that all binary decoding passes through.

use crate::error::{Error, Place, Result};

/// A position in borrowed bytes. Each read names its field, for the error if it fails.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    bytes: &'a [u8],
    position: usize,
    start: &'a Place,
}

impl<'a> Cursor<'a> {
    /// A cursor over `bytes`, which lie at `start` in their file.
    pub fn new(bytes: &'a [u8], start: &'a Place) -> Cursor<'a> {
        Cursor { bytes, position: 0, start }
    }

    /// The offset from the start of the bytes.
    #[inline]
    pub fn position(self) -> usize {
        self.position
    }

    /// The position, as an error gives it.
    pub fn place(self) -> Place {
        self.start.advanced(self.position)
    }

    /// The bytes not yet read.
    #[inline]
    pub fn rest(self) -> &'a [u8] {
        &self.bytes[self.position..]
    }

    /// Whether all bytes have been read.
    #[inline]
    pub fn is_at_end(self) -> bool {
        self.position == self.bytes.len()
    }

    /// An error at this position: `what` completes "expected …".
    #[cold]
    pub fn expected(self, what: impl std::fmt::Display) -> Error {
        Error::expected(what).at(self.place())
    }

    #[cold]
    fn too_short(self, length: u64, what: &str) -> Error {
        let left = self.rest().len();
        self.expected(format_args!("{what} ({length} bytes), but only {left} bytes are left"))
    }

    /// Fails unless all bytes have been read; `what` is the thing that should end here.
    pub fn finish(self, what: &str) -> Result<()> {
        match self.rest().len() {
            0 => Ok(()),
            left => Err(self.expected(format_args!("the end of {what}, found {left} more bytes"))),
        }
    }

    /// A cursor over the same bytes, at `offset` from their start.
    #[inline]
    pub fn at(self, offset: u64, what: &str) -> Result<Cursor<'a>> {
        let size = self.bytes.len();
        if offset > size as u64 {
            return Err(self.expected(format_args!(
                "{what} at offset {offset}, but there are only {size} bytes"
            )));
        }
        Ok(Cursor { position: offset as usize, ..self })
    }

    /// The next `length` bytes.
    #[inline]
    pub fn take(&mut self, length: u64, what: &str) -> Result<&'a [u8]> {
        let taken = usize::try_from(length).ok().and_then(|length| self.rest().get(..length));
        let taken = taken.ok_or_else(|| self.too_short(length, what))?;
        self.position += taken.len();
        Ok(taken)
    }

    /// A cursor over just the next `length` bytes, with the same offsets as this one.
    #[inline]
    pub fn split(&mut self, length: u64, what: &str) -> Result<Cursor<'a>> {
        let position = self.position;
        self.take(length, what)?;
        Ok(Cursor { bytes: &self.bytes[..self.position], position, start: self.start })
    }

    /// The next `N` bytes.
    #[inline]
    pub fn array<const N: usize>(&mut self, what: &str) -> Result<&'a [u8; N]> {
        let array = self.rest().first_chunk().ok_or_else(|| self.too_short(N as u64, what))?;
        self.position += N;
        Ok(array)
    }

    /// A little-endian `u32`.
    #[inline]
    pub fn u32(&mut self, what: &str) -> Result<u32> {
        self.array(what).map(|bytes| u32::from_le_bytes(*bytes))
    }

    /// A little-endian `u64`.
    #[inline]
    pub fn u64(&mut self, what: &str) -> Result<u64> {
        self.array(what).map(|bytes| u64::from_le_bytes(*bytes))
    }

    /// The next `count` elements of `size` bytes each.
    #[inline]
    pub fn elements(&mut self, count: u64, size: u64, what: &str) -> Result<&'a [u8]> {
        self.take(count.saturating_mul(size), what)
    }

    /// The next `count` little-endian `u64`s.
    #[inline]
    pub fn words(
        &mut self,
        count: u64,
        what: &str,
    ) -> Result<impl ExactSizeIterator<Item = u64> + use<'a>> {
        Ok(self
            .elements(count, 8, what)?
            .as_chunks()
            .0
            .iter()
            .map(|&word| u64::from_le_bytes(word)))
    }

    /// Skips what fills `length` bytes up to a multiple of 8.
    #[inline]
    pub fn skip_padding(&mut self, length: u64) -> Result<()> {
        self.take(length.wrapping_neg() % 8, "padding").map(drop)
    }

    /// The bytes up to the next NUL, which is skipped.
    #[inline]
    pub fn c_string(&mut self, what: &str) -> Result<&'a [u8]> {
        let rest = self.rest();
        let length = memchr::memchr(0, rest)
            .ok_or_else(|| self.expected(format_args!("{what} that ends in a NUL byte")))?;
        self.position += length + 1;
        Ok(&rest[..length])
    }

    /// An unsigned LEB128 number that is usually below 128.
    #[inline(always)]
    pub fn uleb(&mut self, what: &str) -> Result<u64> {
        match self.bytes.get(self.position) {
            Some(&byte) if byte < 0x80 => {
                self.position += 1;
                Ok(u64::from(byte))
            }
            _ => self.wide_uleb(what),
        }
    }

    /// An unsigned LEB128 number whose length is hard to predict, read without branching on it.
    #[inline(always)]
    pub fn wide_uleb(&mut self, what: &str) -> Result<u64> {
        if let Some(word) = self.bytes.get(self.position..).and_then(<[u8]>::first_chunk) {
            let word = u64::from_le_bytes(*word);
            let last_bytes = !word & 0x8080_8080_8080_8080;
            if last_bytes != 0 {
                self.position += last_bytes.trailing_zeros() as usize / 8 + 1;
                let x = word & (last_bytes ^ (last_bytes - 1));
                let x = (x & 0x007f_007f_007f_007f) | (x & 0x7f00_7f00_7f00_7f00) >> 1;
                let x = (x & 0x0000_3fff_0000_3fff) | (x & 0x3fff_0000_3fff_0000) >> 2;
                return Ok((x & 0x0fff_ffff) | (x >> 32) << 28);
            }
        }
        let (value, length) = self.bytewise_uleb(what)?;
        self.position += length;
        Ok(value)
    }

    /// For the last bytes of the input, and for numbers above 2^56.
    #[inline(never)]
    fn bytewise_uleb(self, what: &str) -> Result<(u64, usize)> {
        let mut value = 0;
        for (index, &byte) in self.rest().iter().enumerate() {
            // The tenth byte holds bit 63 alone.
            if index == 9 && byte > 1 {
                return Err(self.expected(format_args!("{what} below 2^64")));
            }
            value |= u64::from(byte & 0x7f) << (7 * index);
            if byte < 0x80 {
                return Ok((value, index + 1));
            }
        }
        Err(self.expected(format_args!("{what}, but the data ends")))
    }

    /// An unsigned LEB128 number that must fit 32 bits.
    #[inline(always)]
    pub fn uleb32(&mut self, what: &str) -> Result<u32> {
        let start = *self;
        u32::try_from(self.uleb(what)?)
            .map_err(|_| start.expected(format_args!("{what} below 2^32")))
    }

    /// The element of `table` that the next unsigned LEB128 number points to.
    #[inline(always)]
    pub fn lookup<'t, T>(&mut self, table: &'t [T], what: &str) -> Result<&'t T> {
        let start = *self;
        let index = self.wide_uleb(what)?;
        start.element(table, index, what)
    }

    /// The element of `table` at an `index` that was read at this position.
    #[inline(always)]
    pub fn element<'t, T>(self, table: &'t [T], index: u64, what: &str) -> Result<&'t T> {
        match usize::try_from(index).ok().and_then(|index| table.get(index)) {
            Some(element) => Ok(element),
            None => Err(self.out_of_range(index, table.len(), what)),
        }
    }

    #[cold]
    fn out_of_range(self, index: u64, length: usize, what: &str) -> Error {
        self.expected(format_args!("{what} below {length}, found {index}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Append;

    fn cursor(bytes: &[u8]) -> Cursor<'_> {
        Cursor::new(bytes, &Place::Byte(100))
    }

    #[test]
    fn uleb_of_every_width_reads_back_at_the_end_and_before_it() {
        for value in (0..64).flat_map(|bit| [(1u64 << bit) - 1, 1 << bit, u64::MAX >> bit]) {
            for padding in [0, 16] {
                let mut bytes = Vec::new();
                bytes.put_uleb(value);
                bytes.put(vec![0xff; padding]);
                let mut cursor = cursor(&bytes);
                assert_eq!(cursor.uleb("a number").unwrap(), value);
                assert_eq!(cursor.rest().len(), padding);
            }
        }
    }

    #[test]
    fn uleb_too_wide_or_cut_is_refused_with_its_place() {
        let wide = [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x02];
        for bytes in [&wide[..], &[0x80; 20], &[0x80], &[]] {
            let error = cursor(bytes).uleb("a number").unwrap_err();
            assert_eq!(error.place(), Some(Place::Byte(100)));
        }
    }

    #[test]
    fn a_claimed_length_is_checked_before_use() {
        let message = cursor(&[0; 4]).take(u64::MAX, "names").unwrap_err().to_string();
        assert!(message.contains("only 4 bytes are left"), "{message}");
    }
}
