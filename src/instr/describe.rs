//! What an instrumentation profile's headers say about it, and which releases read it.

use super::flags::{Flag, Flags};
use super::read::{indexed, raw, text};
use super::release::{indexed_readers, raw_readers};
use super::{INDEXED, RAW};
use crate::family::{Description, Source, Version};
use crate::text::hex_digits;

pub(super) fn describe(source: &Source) -> Description {
    let file = &source.bytes;
    let (word, build_ids) = match source.encoding {
        RAW => raw::identify(file),
        INDEXED => indexed::identify(file),
        _ => {
            let flags = text::directives(file).unwrap_or_default();
            return Description {
                traits: flags.words(),
                readers: indexed_readers(1, flags),
                ..Description::default()
            };
        }
    };
    let Some((version, flags)) = word.map(Flags::split) else { return Description::default() };
    let mut traits = flags.words();
    let readers = if source.encoding == RAW {
        traits.extend(
            raw::traits(file)
                .filter(|word| *word != Flag::CORRELATED.key || !flags.has(Flag::CORRELATED))
                .map(String::from),
        );
        raw_readers(version, flags)
    } else {
        indexed_readers(version, flags)
    };
    let build_ids = build_ids.iter().map(|id| hex_digits(id)).collect();
    Description { version: Some(Version::Number(version.into())), traits, build_ids, readers }
}
