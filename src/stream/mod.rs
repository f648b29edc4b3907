//! The record stream: JSON Lines in an envelope that shows whether the writer got to its end.
//!
//! `docs/stream.md` specifies it. This module knows the envelope; each family reads and writes
//! its own members.

mod envelope;
mod read;
mod split;
mod write;

use std::sync::LazyLock;

use memchr::memmem::Finder;
pub use read::{Streamed, first_header, read};
pub use write::StreamWriter;

use crate::family::Encoding;

/// The version that we write, and the newest that we read.
pub const VERSION: u64 = 1;

/// The stream as an encoding of any family.
pub const STREAM: Encoding =
    Encoding::text("stream", &["jsonl"]).with_flags(&["--sparse", "--llvm"]);

const BEGIN: &str = r#"{"type":"begin""#;

/// Whether a file that starts with `head` is a stream, with or without its envelope.
pub fn is_stream(head: &[u8]) -> bool {
    static TYPE_KEY: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(br#""type""#));
    let head = head.trim_ascii_start();
    let names_a_record = |key: usize| {
        let value = head[key + TYPE_KEY.needle().len()..].trim_ascii_start().strip_prefix(b":");
        let types = [r#""begin""#, r#""profile""#, r#""function""#, r#""end""#];
        value.is_some_and(|value| {
            types.iter().any(|t| value.trim_ascii_start().starts_with(t.as_bytes()))
        })
    };
    let is_cut_in_begin = || BEGIN.as_bytes().starts_with(head);
    head.starts_with(b"{") && (TYPE_KEY.find_iter(head).any(names_a_record) || is_cut_in_begin())
}
