//! Finding JSON objects and tables among whatever else a compiler printed.

use bstr::ByteSlice;

use super::profile::Readings;
use super::{JSON, TEXT, llvm_json, table};
use crate::error::Result;
use crate::family::Encoding;

/// Where in `text` the next report starts, from `from` on, and its kind. `from` starts a line.
fn next_report(text: &[u8], from: usize) -> Option<(usize, Encoding)> {
    let mut starts = std::iter::once(from)
        .chain(memchr::memchr_iter(b'\n', &text[from..]).map(|at| from + at + 1));
    starts.find_map(|start| {
        let indent = text[start..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let rest = &text[start + indent..];
        let encoding = if llvm_json::starts_object(rest) {
            JSON
        } else {
            table::starts_table(rest).then_some(TEXT)?
        };
        Some((start + indent, encoding))
    })
}

pub(super) fn recognise(head: &[u8]) -> Option<Encoding> {
    let (start, encoding) =
        next_report(head, 0).filter(|(start, _)| !head[..*start].contains(&0))?;
    let has_timers = head[start..].contains_str("\"time.") && head[start..].contains_str(".wall\"");
    // Settings files have keys with dots too, so counters alone must look just as LLVM's do.
    let has_counters = || {
        start == 0
            && (head.starts_with(b"{\n\t\"")
                || head.starts_with(b"{\n\n}")
                || read(head).is_ok_and(|found| !found.counters.is_empty()))
    };
    let is_empty_tidy_report =
        || head.contains_str("\"timestamp\"") && head.contains_str("\"profile\"");
    (encoding == TEXT || has_timers || has_counters() || is_empty_tidy_report()).then_some(encoding)
}

pub(super) fn read(text: &[u8]) -> Result<Readings> {
    let (mut readings, mut position) = (Readings::default(), 0);
    while let Some((start, encoding)) = next_report(text, position) {
        position = match encoding {
            JSON => llvm_json::read_object(text, start, &mut readings)?,
            _ => table::read_table(text, start, &mut readings)?,
        };
    }
    Ok(readings)
}
