//! Small pieces shared by everything that reads or writes text.

mod append;
mod lines;
mod numbers;

use std::borrow::Cow;
use std::fmt::Write;

pub use append::Append;
pub use lines::{content_lines, line_chunks};
pub use numbers::{any_percent, decimal, hex, leading_decimal, leading_hex, percent, prefixed_hex};

use crate::error::Error;

/// Times a byte, this is that byte in each place of a word.
const ONES: u64 = u64::from_le_bytes([1; 8]);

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

/// The error for text that is not `what` it should be.
#[cold]
pub fn unexpected(what: impl std::fmt::Display, found: &[u8]) -> Error {
    Error::expected(format_args!("{what}, found {}", quoted(found)))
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
}
