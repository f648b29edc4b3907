//! Writing text and numbers to a buffer.

/// Appending to an output buffer.
pub trait Append {
    /// Appends `bytes`.
    fn put(&mut self, bytes: impl AsRef<[u8]>);
    /// Appends `value` with so many `decimals`.
    fn put_fixed(&mut self, value: f64, decimals: usize);
    /// Appends `value` in decimal.
    fn put_decimal(&mut self, value: impl Into<u64>);
    /// Appends `value` in lower-case hexadecimal, without a prefix.
    fn put_hex(&mut self, value: u64);
    /// The same with all 16 digits.
    fn put_hex_word(&mut self, value: u64);
    /// Appends `value` as unsigned LEB128.
    fn put_uleb(&mut self, value: impl Into<u64>);
    /// Appends each of `words` as 8 bytes, little endian.
    fn put_words(&mut self, words: impl IntoIterator<Item = u64>);
}

#[inline(always)]
fn hex_digit(value: u64, place: u32) -> u8 {
    b"0123456789abcdef"[(value >> (4 * place)) as usize & 15]
}

impl Append for Vec<u8> {
    #[inline(always)]
    fn put(&mut self, bytes: impl AsRef<[u8]>) {
        self.extend_from_slice(bytes.as_ref());
    }

    fn put_fixed(&mut self, value: f64, decimals: usize) {
        std::io::Write::write_fmt(self, format_args!("{value:.decimals$}"))
            .expect("a vector takes all");
    }

    #[inline(always)]
    fn put_decimal(&mut self, value: impl Into<u64>) {
        match value.into() {
            value @ 0..10 => self.push(b'0' + value as u8),
            value => self.put(itoa::Buffer::new().format(value)),
        }
    }

    #[inline]
    fn put_hex(&mut self, value: u64) {
        let digits = (0..=(value | 1).ilog2() / 4).rev();
        self.extend(digits.map(|place| hex_digit(value, place)));
    }

    #[inline]
    fn put_hex_word(&mut self, value: u64) {
        // Spreads the eight digits of a half over the bytes of a word, and spells them all at once.
        let spelled = |half: u64| {
            let x = (half | half << 16) & 0x0000_ffff_0000_ffff;
            let x = (x | x << 8) & 0x00ff_00ff_00ff_00ff;
            let digits = (x | x << 4) & 0x0f0f_0f0f_0f0f_0f0f;
            let letters = (digits + 0x0606_0606_0606_0606) >> 4 & 0x0101_0101_0101_0101;
            digits + 0x3030_3030_3030_3030 + letters * u64::from(b'a' - b'0' - 10)
        };
        self.put(spelled(value >> 32).to_be_bytes());
        self.put(spelled(value & 0xffff_ffff).to_be_bytes());
    }

    #[inline(always)]
    fn put_uleb(&mut self, value: impl Into<u64>) {
        let mut value = value.into();
        while value >= 0x80 {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }

    #[inline]
    fn put_words(&mut self, words: impl IntoIterator<Item = u64>) {
        let words = words.into_iter();
        self.reserve(8 * words.size_hint().0);
        words.for_each(|word| self.put(word.to_le_bytes()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_has_sixteen_hexadecimal_digits() {
        for value in
            (0..64).map(|bits| 0x0123_4567_89ab_cdef_u64.rotate_left(bits)).chain([0, u64::MAX])
        {
            let mut text = Vec::new();
            text.put_hex_word(value);
            assert_eq!(text, format!("{value:016x}").as_bytes());
        }
    }
}
