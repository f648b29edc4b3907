//! What a sample profile's headers say about it, and which compilers read it.

use bstr::ByteSlice;

use super::layout::{flag, gcov, section};
use super::profile::Traits;
use super::read::sections::Sections;
use super::{BINARY, COMPACT, EXTBINARY, GCOV, TEXT};
use crate::family::{Description, Releases, Source, Version};
use crate::text::content_lines;

pub(super) fn describe(source: &Source) -> Description {
    let number = source.bytes.cursor().at(9, "").and_then(|mut cursor| cursor.uleb("")).ok();
    let binary = |readers: Option<Releases>| Description {
        version: number.map(Version::Number),
        readers: readers.into_iter().collect(),
        ..Description::default()
    };
    match (source.encoding, number) {
        (TEXT, _) => text(&source.bytes),
        (GCOV, _) => gcov(source),
        (BINARY, Some(103)) => binary(Some(Releases::llvm(4, None))),
        (COMPACT, Some(103)) => binary(Some(Releases::llvm(7, Some(16)))),
        (BINARY, Some(104)) => binary(Some(Releases::llvm(23, None))),
        (EXTBINARY, Some(version)) => match Sections::read(&source.bytes) {
            Ok(sections) => extbinary(&sections, version),
            Err(_) => binary(None),
        },
        (BINARY | COMPACT | EXTBINARY, _) => binary(None),
        _ => Description::default(),
    }
}

/// The latest of the releases that brought the features in use.
fn newest_need(needs: &[(bool, u32)]) -> u32 {
    needs.iter().filter(|(is_used, _)| *is_used).map(|&(_, release)| release).max().unwrap_or(4)
}

fn text(text: &[u8]) -> Description {
    let traits = Traits {
        has_contexts: content_lines(text).next().is_some_and(|line| line.starts_with(b"[")),
        has_probes: text.contains_str(" !CFGChecksum:"),
        ..Traits::default()
    };
    let has_vtables = text.contains_str(": vtables ");
    let oldest = newest_need(&[
        (traits.has_contexts || traits.has_probes, 12),
        (text.contains_str(" !Attributes:"), 13),
        (text.contains_str("  !CFGChecksum:") || text.contains_str("  !Attributes:"), 14),
        (text.contains_str(" !Flat"), 20),
        (has_vtables, 22),
    ]);
    let mut words = traits.words();
    words.extend(has_vtables.then(|| "vtables".into()));
    Description {
        traits: words,
        readers: vec![Releases::llvm(oldest, None)],
        ..Description::default()
    }
}

fn gcov(source: &Source) -> Description {
    let word =
        |offset| source.bytes.cursor().at(offset, "").and_then(|mut cursor| cursor.u32("")).ok();
    let gcc = |oldest: Option<&str>, newest: Option<&str>| {
        vec![Releases {
            tool: "GCC",
            oldest: oldest.map(Into::into),
            newest: newest.map(Into::into),
        }]
    };
    let (version, readers) = match word(4) {
        Some(gcov::VERSION_704) if word(12) == Some(gcov::NAMES_TAG) => {
            (Some(Version::Tag("*704")), vec![Releases::llvm(4, None)])
        }
        Some(gcov::VERSION_704) => (Some(Version::Tag("*704")), Vec::new()),
        Some(1) => (Some(Version::Number(1)), gcc(None, Some("11"))),
        Some(2) => (Some(Version::Number(2)), gcc(Some("12"), Some("15"))),
        other => (other.map(|number| Version::Number(number.into())), Vec::new()),
    };
    Description { version, readers, ..Description::default() }
}

fn extbinary(sections: &Sections, version: u64) -> Description {
    let traits = sections.traits();
    let has = |kind, flag| sections.flags(kind) & flag != 0;
    let is_split = sections.is_split();
    let is_compressed = sections.all().any(|section| section.flags & flag::COMPRESSED != 0);
    let has_vtables = has(section::SUMMARY, flag::SUMMARY_VTABLES);
    let is_md5 = has(section::NAMES, flag::NAMES_MD5);
    let has_symbols = sections.first(section::SYMBOLS).is_some();

    let mut words = traits.words();
    let more = [
        (is_md5, "md5"),
        (has_symbols, "symbols"),
        (has_vtables, "vtables"),
        (is_split, "split"),
        (is_compressed, "compressed"),
        (!sections.lists(section::OFFSETS), "no_offset_table"),
    ];
    words.extend(more.into_iter().filter(|(is_set, _)| *is_set).map(|(_, word)| word.to_string()));

    let has_metadata = traits.has_contexts || sections.first(section::METADATA).is_some();
    let is_old_layout = !sections.lists(section::CONTEXTS) && !is_split;
    let oldest = newest_need(&[
        (true, 10),
        (is_md5, 11),
        (has(section::NAMES, flag::NAMES_FIXED_LENGTH) || is_split || has_metadata, 12),
        (has(section::METADATA, flag::METADATA_ATTRIBUTES), 13),
        ((has_metadata && !is_old_layout) || sections.first(section::CONTEXTS).is_some(), 14),
        (has_vtables, 22),
        (version > 103 || has(section::NAMES, flag::NAMES_EYTZINGER), 23),
    ]);
    let readers = vec![Releases::llvm(oldest, (has_metadata && is_old_layout).then_some(13))];
    Description {
        version: Some(Version::Number(version)),
        traits: words,
        readers,
        build_ids: Vec::new(),
    }
}
