//! The section table of an extbinary file.

use super::binary;
use crate::error::{Error, Result};
use crate::io::{Bytes, zlib};
use crate::sample::layout::{flag, section};
use crate::sample::profile::Traits;

/// LLVM writes at most 8.
const MAX_SECTIONS: u64 = 64;

/// The length of the shortest function record.
const SHORTEST_RECORD: usize = 5;

/// An entry of the section table.
pub struct Section {
    /// Its type.
    pub kind: u64,
    /// Its flags.
    pub flags: u64,
    /// Where it starts in the file.
    pub offset: u64,
    /// Its size there.
    pub size: u64,
}

/// The section table of an extbinary file.
pub struct Sections {
    file: Bytes,
    /// In reading order, with the empty ones.
    pub table: Vec<Section>,
}

impl Sections {
    /// Reads the table.
    pub fn read(file: &Bytes) -> Result<Sections> {
        let mut cursor = file.cursor();
        binary::version(&mut cursor, 103..=104)?;
        let field = cursor;
        let count = cursor.u64("the number of sections")?;
        if count > MAX_SECTIONS {
            return Err(
                field.expected(format_args!("at most {MAX_SECTIONS} sections, found {count}"))
            );
        }
        let mut word = || cursor.u64("the section table");
        let table = (0..count)
            .map(|_| Ok(Section { kind: word()?, flags: word()?, offset: word()?, size: word()? }));
        Ok(Sections { file: file.clone(), table: table.collect::<Result<_>>()? })
    }

    /// The sections that are not empty. LLVM ignores the others, flags and all.
    pub(in crate::sample) fn all(&self) -> impl Iterator<Item = &Section> {
        self.table.iter().filter(|section| section.size > 0)
    }

    pub(in crate::sample) fn first(&self, kind: u64) -> Option<&Section> {
        self.all().find(|section| section.kind == kind)
    }

    pub(in crate::sample) fn flags(&self, kind: u64) -> u64 {
        self.first(kind).map_or(0, |section| section.flags)
    }

    /// Whether the table has this type, even as an empty section.
    pub(in crate::sample) fn lists(&self, kind: u64) -> bool {
        self.table.iter().any(|section| section.kind == kind)
    }

    /// Whether functions without inlinees have a section of their own.
    pub(in crate::sample) fn is_split(&self) -> bool {
        self.table.iter().filter(|section| section.kind == section::FUNCTIONS).count() > 1
    }

    pub(in crate::sample) fn traits(&self) -> Traits {
        let has = |kind, flags| self.flags(kind) & flags == flags;
        Traits {
            has_contexts: has(section::SUMMARY, flag::SUMMARY_CONTEXTS),
            has_probes: has(section::METADATA, flag::METADATA_CHECKSUMS),
            is_preinlined: has(section::SUMMARY, flag::SUMMARY_PREINLINED),
            has_fs_discriminators: has(section::SUMMARY, flag::SUMMARY_FS_DISCRIMINATORS),
            is_partial: has(section::SUMMARY, flag::SUMMARY_PARTIAL),
            hashes_unique_suffixes: has(
                section::NAMES,
                flag::NAMES_MD5 | flag::NAMES_UNIQUE_SUFFIX,
            ),
        }
    }

    /// The contents of `section`, inflated if need be.
    pub(in crate::sample) fn payload(&self, section: &Section) -> Result<Bytes> {
        let mut cursor =
            self.file.cursor().at(section.offset, "a section")?.split(section.size, "a section")?;
        if section.flags & flag::COMPRESSED == 0 {
            return Ok(self.file.share(cursor.rest()));
        }
        let size = cursor.uleb("a section's unpacked size")?;
        let packed_size = cursor.uleb("a section's compressed size")?;
        zlib::inflate(cursor.split(packed_size, "a compressed section")?, size)
    }

    /// The contents of the one section of this type.
    pub(in crate::sample) fn payload_of(&self, kind: u64) -> Result<Option<Bytes>> {
        self.first(kind).map(|section| self.payload(section)).transpose()
    }

    /// Fails if the file is cut, or has anything in it that we would misread or miss counts in.
    pub(in crate::sample) fn check(&self) -> Result<()> {
        let found = self.file.len() as u64;
        let size = self
            .all()
            .map(|section| section.offset.saturating_add(section.size))
            .max()
            .unwrap_or(0);
        if size > found {
            let end = self.file.cursor().at(found, "")?;
            return Err(end.expected(format_args!(
                "a file of {size} bytes, as its section table says, found {found}"
            )));
        }
        for section in self.all() {
            if let Some(unknown) = self.unknown_part(section)? {
                return Err(Error::unsupported(format!(
                    "this sample profile has {unknown}, which we do not read"
                ))
                .advise("convert it to text with the llvm-profdata that wrote it"));
            }
        }
        Ok(())
    }

    fn unknown_part(&self, section: &Section) -> Result<Option<String>> {
        use flag::*;
        let kind = section.kind;
        let (name, known_flags) = match kind {
            section::SUMMARY => (
                "summary",
                SUMMARY_PARTIAL
                    | SUMMARY_CONTEXTS
                    | SUMMARY_FS_DISCRIMINATORS
                    | SUMMARY_PREINLINED
                    | SUMMARY_VTABLES,
            ),
            section::NAMES => (
                "name table",
                NAMES_MD5 | NAMES_FIXED_LENGTH | NAMES_UNIQUE_SUFFIX | NAMES_EYTZINGER,
            ),
            section::SYMBOLS if section.flags & SYMBOLS_MD5 != 0 => {
                return Ok(Some("an MD5 symbol list (flag bit 32 of section type 3)".into()));
            }
            section::SYMBOLS => ("symbol list", 0),
            section::OFFSETS => ("offset table", OFFSETS_ORDERED | OFFSETS_EYTZINGER),
            section::METADATA => ("function metadata", METADATA_CHECKSUMS | METADATA_ATTRIBUTES),
            section::CONTEXTS => ("context table", 0),
            section::FUNCTIONS => ("function", 0),
            section::COMPOSITE_FUNCTIONS => {
                return Ok(Some("a composite profile section (type 33)".into()));
            }
            _ => {
                let is_only_content = self.first(section::FUNCTIONS).is_none();
                let may_hold_counts =
                    kind > section::FUNCTIONS && self.payload(section)?.len() >= SHORTEST_RECORD;
                return Ok((may_hold_counts || is_only_content)
                    .then(|| format!("an unknown section of type {kind}")));
            }
        };
        let may_repeat = matches!(kind, section::OFFSETS | section::FUNCTIONS);
        if !may_repeat && self.all().filter(|other| other.kind == kind).count() > 1 {
            return Ok(Some(format!("more than one {name} section")));
        }
        let unknown = section.flags & !(known_flags | COMPRESSED | FLAT);
        Ok((unknown != 0).then(|| {
            format!(
                "unknown flag bit {} on its {name} section (type {kind})",
                unknown.trailing_zeros()
            )
        }))
    }
}
