//! Recognising and reading each encoding.

mod binary;
mod context;
mod extbinary;
pub(super) mod gcov;
mod index;
mod json;
pub(super) mod sections;
pub(super) mod stream;
pub(super) mod text;

use super::layout::{BINARY_MAGIC, COMPACT_MAGIC, EXTBINARY_MAGIC};
use super::profile::SampleProfile;
use super::records::Provenance;
use super::{BINARY, COMPACT, EXTBINARY, GCOV, JSON, Sample, TEXT};
use crate::error::Result;
use crate::family::{Encoding, Source, kind_of};

pub(super) fn recognise(head: &[u8]) -> Option<Encoding> {
    // A file that ends inside its magic is a damaged profile too.
    let has =
        |magic: &[u8]| head.starts_with(magic) || (head.len() >= 2 && magic.starts_with(head));
    let tests: [(Encoding, &dyn Fn() -> bool); 6] = [
        (EXTBINARY, &|| has(&EXTBINARY_MAGIC)),
        (BINARY, &|| has(&BINARY_MAGIC)),
        (COMPACT, &|| has(&COMPACT_MAGIC)),
        (GCOV, &|| gcov::is_gcov_profile(head)),
        (JSON, &|| json::is_document(head)),
        (TEXT, &|| text::is_text_profile(head)),
    ];
    tests.iter().find(|(_, matches)| matches()).map(|&(encoding, _)| encoding)
}

pub(super) fn read(source: &Source) -> Result<SampleProfile> {
    let provenance =
        Provenance { file: source.name.clone(), kind: kind_of(&Sample, source.encoding) };
    match source.encoding {
        EXTBINARY => extbinary::read(&source.bytes, &provenance),
        BINARY | COMPACT => binary::read(&source.bytes, source.encoding, &provenance),
        GCOV => gcov::read(&source.bytes, &provenance),
        JSON => json::read_document(&source.bytes, &provenance),
        _ => text::read(&source.bytes, &provenance),
    }
}
