//! Small pieces shared by everything that reads or writes text.

use std::borrow::Cow;
use std::fmt::Write;

use crate::error::Error;

/// `text` as it may be shown to a person: control characters are spelled out as `\u001b`.
pub fn printable(text: &(impl AsRef<[u8]> + ?Sized)) -> Cow<'_, str> {
    escape_controls(text.as_ref(), &[])
}

/// Like [`printable`], but the characters in `keep` pass.
pub fn escape_controls<'a>(text: &'a [u8], keep: &[char]) -> Cow<'a, str> {
    let text = String::from_utf8_lossy(text);
    let is_escaped = |c: char| c.is_control() && !keep.contains(&c);
    if !text.contains(is_escaped) {
        return text;
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_escaped(c) {
            let _ = write!(shown, "\\u{:04x}", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// The start of `text` in backquotes, for a message.
pub fn quoted(text: &[u8]) -> String {
    const SHOWN: usize = 200;
    let more = if text.len() > SHOWN { "…" } else { "" };
    format!("`{}{more}`", printable(&text[..text.len().min(SHOWN)]))
}

/// "1 file", "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The decimal number that `text` starts with, and the rest. `None` if it passes 2^64-1.
#[inline(always)]
pub fn leading_decimal(text: &[u8]) -> Option<(u64, &[u8])> {
    let mut value = 0u64;
    let mut length = 0;
    while let Some(digit) = text.get(length).map(|b| b.wrapping_sub(b'0')).filter(|d| *d < 10) {
        value = value.wrapping_mul(10).wrapping_add(u64::from(digit));
        length += 1;
    }
    match length {
        0 => None,
        1..20 => Some((value, &text[length..])),
        _ => Some((long_decimal(&text[..length])?, &text[length..])),
    }
}

/// For as many digits as can overflow.
#[cold]
fn long_decimal(digits: &[u8]) -> Option<u64> {
    str::from_utf8(digits).ok()?.parse().ok()
}

/// `text` as a decimal number, with no sign or spaces.
#[inline]
pub fn decimal(text: &[u8]) -> Option<u64> {
    leading_decimal(text).and_then(|(value, rest)| rest.is_empty().then_some(value))
}

/// A percentage that a user typed, of any size.
pub fn any_percent(text: &str) -> Result<f64, String> {
    let number = text.trim().trim_end_matches('%').parse().ok();
    number
        .filter(|number: &f64| number.is_finite() && *number >= 0.0)
        .ok_or_else(|| "expected a percentage".into())
}

/// A percentage of a whole.
pub fn percent(text: &str) -> Result<f64, String> {
    any_percent(text)
        .ok()
        .filter(|number| *number <= 100.0)
        .ok_or_else(|| "expected a percentage from 0 to 100".into())
}

/// `text` as `0x` and hexadecimal digits.
pub fn prefixed_hex(text: &[u8]) -> Option<u64> {
    hex(text.strip_prefix(b"0x").or_else(|| text.strip_prefix(b"0X"))?)
}

/// `text` as bare hexadecimal digits.
#[inline]
pub fn hex(text: &[u8]) -> Option<u64> {
    leading_hex(text).and_then(|(value, rest)| rest.is_empty().then_some(value))
}

/// The hexadecimal number that `text` starts with, and the rest. `None` if it passes 2^64-1.
#[inline]
pub fn leading_hex(text: &[u8]) -> Option<(u64, &[u8])> {
    const DIGITS: [u8; 256] = {
        let mut digits = [16; 256];
        let mut byte = 0;
        while byte < 256 {
            if let Some(digit) = (byte as u8 as char).to_digit(16) {
                digits[byte] = digit as u8;
            }
            byte += 1;
        }
        digits
    };
    let (mut value, mut length) = (0u64, 0);
    while let Some(digit) =
        text.get(length).map(|&byte| DIGITS[usize::from(byte)]).filter(|&digit| digit < 16)
    {
        value = value.checked_mul(16)? | u64::from(digit);
        length += 1;
    }
    (length > 0).then(|| (value, &text[length..]))
}

/// `value` as C's `%e` prints it. 16 decimals restore every double.
pub fn scientific(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
}

/// `bytes` as lower-case hexadecimal digits.
pub fn hex_digits(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Appending to an output buffer.
pub trait Append {
    /// Appends `bytes`.
    fn put(&mut self, bytes: impl AsRef<[u8]>);
    /// Appends formatted text, without the allocation of `format!`.
    fn put_format(&mut self, text: std::fmt::Arguments<'_>);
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

    fn put_format(&mut self, text: std::fmt::Arguments<'_>) {
        std::io::Write::write_fmt(self, text).expect("a vector takes all");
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

/// The error for text that is not `what` it should be.
#[cold]
pub fn unexpected(what: impl std::fmt::Display, found: &[u8]) -> Error {
    Error::expected(format_args!("{what}, found {}", quoted(found)))
}

/// The lines of `text` that are neither blank nor `#` comments, without trailing white space.
#[inline]
pub fn content_lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            while !text.is_empty() {
                let (line, rest) = text.split_at(line_length(text));
                text = rest.get(1..).unwrap_or_default();
                if !matches!(line.trim_ascii_start().first(), None | Some(b'#')) {
                    return Some(line.trim_ascii_end());
                }
            }
            None
        },
    )
}

/// The length of the first line of `text`. A call of `memchr` costs more than a short line.
#[inline(always)]
fn line_length(text: &[u8]) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let words = text.as_chunks().0.iter().take(3).map(|&word| u64::from_le_bytes(word));
    for (index, word) in words.map(|word| word ^ (ONES * u64::from(b'\n'))).enumerate() {
        let zeros = word.wrapping_sub(ONES) & !word & (ONES << 7);
        if zeros != 0 {
            return 8 * index + zeros.trailing_zeros() as usize / 8;
        }
    }
    memchr::memchr(b'\n', text).unwrap_or(text.len())
}

/// Cuts `text` into pieces of about `size`, each before a line that `may_start` one. That is
/// given the text from there on.
pub fn line_chunks(mut text: &[u8], size: usize, may_start: impl Fn(&[u8]) -> bool) -> Vec<&[u8]> {
    let mut chunks = Vec::new();
    while !text.is_empty() {
        let from = text.len().min(size);
        let mut starts = memchr::memchr_iter(b'\n', &text[from..]).map(|at| from + at + 1);
        let end = starts.find(|&start| start == text.len() || may_start(&text[start..]));
        chunks.extend(text.split_off(..end.unwrap_or(text.len())));
    }
    chunks
}

/// Where `part`, a slice of `whole`, starts in it.
#[inline]
pub fn offset_in(whole: &[u8], part: &[u8]) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

/// `text` unless it is empty, for hot comparisons. Given the dangling address of an empty slice,
/// glibc's `memcmp` for AVX-512 takes many times as long as for a real name.
#[inline(always)]
pub fn nonempty(text: &[u8]) -> Option<&[u8]> {
    (!text.is_empty()).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\u{9b}é"), "a\\u001b[2J\\u009bé");
    }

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

    #[test]
    fn lines_of_every_length_end_at_their_line_feed() {
        let lines = Vec::from_iter((1..40).map(|length| {
            "\u{8a}\t\x0b".chars().cycle().take(length).chain(['x']).collect::<String>()
        }));
        for end in ["\n", "\r\n", " \n\n # note\n"] {
            assert!(
                content_lines(lines.join(end).as_bytes()).eq(lines.iter().map(String::as_bytes))
            );
        }
    }

    #[test]
    fn numbers_past_64_bits_are_refused() {
        assert_eq!(decimal(b"18446744073709551615"), Some(u64::MAX));
        assert_eq!(decimal(b"18446744073709551616"), None);
        assert_eq!(prefixed_hex(b"0xffffffffffffffff"), Some(u64::MAX));
        assert_eq!(prefixed_hex(b"0x10000000000000000"), None);
        assert_eq!(prefixed_hex(b"0x"), None);
    }
}
