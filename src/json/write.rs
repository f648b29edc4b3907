//! Writing JSON values straight into a buffer.

use super::MAX_EXACT;
use crate::text::Append;

fn needs_escape(byte: u8) -> bool {
    byte < 0x20 || byte == b'"' || byte == b'\\'
}

/// Whether `text` can stand between quotes as it is. No early exit, so that it vectorises.
pub fn is_plain(text: &[u8]) -> bool {
    !text.iter().fold(false, |found, &byte| found | needs_escape(byte) | (byte >= 0x80))
}

/// Appends `text` as a string, spelled as LLVM does: bytes that are not UTF-8 become U+FFFD.
pub fn string(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    if is_plain(text) {
        out.put(text);
    } else {
        for byte in String::from_utf8_lossy(text).bytes() {
            match byte {
                b'\t' => out.put("\\t"),
                b'\n' => out.put("\\n"),
                b'\r' => out.put("\\r"),
                b'"' | b'\\' => out.put([b'\\', byte]),
                ..0x20 => out.put(format!("\\u{byte:04x}")),
                _ => out.push(byte),
            }
        }
    }
    out.push(b'"');
}

/// Appends `name` without loss: as a string, or as an array of bytes if it is not UTF-8.
pub fn name(out: &mut Vec<u8>, name: &[u8]) {
    if name.is_ascii() || str::from_utf8(name).is_ok() {
        string(out, name);
    } else {
        array(out, name, |out, &byte| out.put_decimal(byte));
    }
}

/// Appends a count: a number, or a decimal string if a double would round it.
#[inline(always)]
pub fn count(out: &mut Vec<u8>, count: u64) {
    if count <= MAX_EXACT {
        out.put_decimal(count);
    } else {
        out.put(format!("\"{count}\""));
    }
}

/// Appends a hash or address as a string of `0x` and 16 hexadecimal digits.
pub fn hex(out: &mut Vec<u8>, value: u64) {
    out.put("\"0x");
    out.put_hex_word(value);
    out.push(b'"');
}

/// Appends an offset or hash as a string of `0x` and as few digits as it takes.
pub fn short_hex(out: &mut Vec<u8>, value: u64) {
    out.put("\"0x");
    out.put_hex(value);
    out.push(b'"');
}

/// Appends a compact array, with each element written by `element`.
#[inline]
pub fn array<T>(
    out: &mut Vec<u8>,
    elements: impl IntoIterator<Item = T>,
    mut element: impl FnMut(&mut Vec<u8>, T),
) {
    out.push(b'[');
    for (index, value) in elements.into_iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        element(out, value);
    }
    out.push(b']');
}

/// Appends `,"key":`, for a member that is not its object's first.
#[inline(always)]
pub fn member(out: &mut Vec<u8>, key: &str) {
    out.put(",\"");
    out.put(key);
    out.put("\":");
}

/// Appends a member that is an array, unless that would be empty.
#[inline]
pub fn list<T>(
    out: &mut Vec<u8>,
    key: &str,
    elements: impl IntoIterator<Item = T>,
    element: impl FnMut(&mut Vec<u8>, T),
) {
    let mut elements = elements.into_iter().peekable();
    if elements.peek().is_some() {
        member(out, key);
        array(out, elements, element);
    }
}

/// Appends a member that is a count, unless that is 0.
#[inline]
pub fn nonzero(out: &mut Vec<u8>, key: &str, value: u64) {
    if value != 0 {
        member(out, key);
        count(out, value);
    }
}

/// Appends the member `"key":true` if `is_set`.
pub fn flag(out: &mut Vec<u8>, key: &str, is_set: bool) {
    if is_set {
        member(out, key);
        out.put("true");
    }
}
