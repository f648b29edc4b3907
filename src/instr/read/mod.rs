//! Recognising and reading each encoding.

mod blocks;
pub(super) mod indexed;
mod names;
pub(super) mod raw;
pub(super) mod stream;
pub(super) mod text;

use super::profile::InstrProfile;
use super::{INDEXED, RAW, TEXT};
use crate::error::Result;
use crate::family::{Encoding, Session, Source};

/// Less of a file than this is not worth a thread.
const STRETCH_BYTES: usize = 1 << 20;

pub(super) fn recognise(head: &[u8]) -> Option<Encoding> {
    // A file that ends inside its magic is a damaged profile too.
    let has =
        |magic: &[u8; 8]| head.starts_with(magic) || (head.len() >= 2 && magic.starts_with(head));
    if raw::MAGICS.iter().any(|(magic, _)| has(magic)) {
        Some(RAW)
    } else if has(&indexed::MAGIC) {
        Some(INDEXED)
    } else {
        text::is_text_profile(head).then_some(TEXT)
    }
}

pub(super) fn read(source: &Source, session: &Session) -> Result<InstrProfile> {
    match source.encoding {
        RAW => raw::read(source, session),
        INDEXED => indexed::read(source, session),
        _ => text::read(source),
    }
}
