//! Reading GCC's AutoFDO files: versions 1 to 3, and `*704`.

use hashbrown::HashSet;

use crate::error::{Error, Result};
use crate::io::{Bytes, Cursor};
use crate::names::NameId;
use crate::sample::GCOV;
use crate::sample::builder::Builder;
use crate::sample::entry::{Entry, Kind, Location, MAX_DEPTH};
use crate::sample::layout::gcov::*;
use crate::sample::profile::SampleProfile;
use crate::sample::record::too_deep;
use crate::sample::records::Provenance;

/// Tells an AutoFDO file from a `.gcda` file, which has the same magic.
pub(crate) fn is_gcov_profile(head: &[u8]) -> bool {
    let word = |index: usize| head.as_chunks().0.get(index).map(|&word| u32::from_le_bytes(word));
    let has_our_tag = matches!(word(3), Some(NAMES_TAG | SUMMARY_TAG));
    let has_our_version =
        matches!((word(1), word(3)), (Some(1..=3), _) | (Some(VERSION_704) | None, None));
    head.starts_with(MAGIC) && (has_our_tag || has_our_version)
}

/// A name, and in version 3 the index of its source file.
type Symbol = (NameId, u32);

struct Reader<'a> {
    cursor: Cursor<'a>,
    /// Version 3 has a summary, source files and timestamps.
    is_version_3: bool,
    /// What the length of a string counts: bytes, or before version 2 words.
    string_unit: u64,
    symbols: Vec<Symbol>,
    builder: Builder,
    is_saturated: bool,
}

pub(super) fn read(file: &Bytes, provenance: &Provenance) -> Result<SampleProfile> {
    let mut cursor = file.cursor();
    cursor.u32("the magic number")?;
    let version = cursor.u32("the version")?;
    if !matches!(version, 1..=3 | VERSION_704) {
        return Err(Error::unsupported(format!(
            "this gcov profile has version {version}; we read 1 to 3 and *704"
        )));
    }
    cursor.u32("the header")?;
    // AutoFDO's tools write the layout of version 3 under the stamp `*704` too.
    let is_version_3 = { cursor }.u32("a section tag")? == SUMMARY_TAG;
    let string_unit = if is_version_3 || matches!(version, 2 | 3) { 1 } else { 4 };
    let mut reader = Reader {
        cursor,
        is_version_3,
        string_unit,
        symbols: Vec::new(),
        builder: Builder::default(),
        is_saturated: false,
    };
    if is_version_3 {
        reader.skip_summary()?;
    }
    reader.names()?;
    reader.functions()?;
    let (traits, mut parts) = Builder::finish(vec![reader.builder], provenance);
    parts[0].saturated = std::sync::Arc::new(reader.is_saturated.into());
    SampleProfile::new(GCOV, traits, parts)
}

impl<'a> Reader<'a> {
    fn tag(&mut self, tag: u32, what: &str) -> Result<()> {
        let start = self.cursor;
        if self.cursor.u32(what)? == tag {
            Ok(())
        } else {
            Err(start.expected(format_args!("{what} ({tag:#x})")))
        }
    }

    fn skip_summary(&mut self) -> Result<()> {
        self.tag(SUMMARY_TAG, "the tag of the summary")?;
        self.cursor.take(5 * 8, "the summary")?;
        let cutoffs = self.cursor.u64("the number of cutoffs")?;
        self.cursor.take(cutoffs.saturating_mul(20), "the cutoffs").map(drop)
    }

    fn string(&mut self) -> Result<&'a [u8]> {
        let length = u64::from(self.cursor.u32("the length of a name")?) * self.string_unit;
        let padded = self.cursor.take(length, "a name")?;
        Ok(&padded[..memchr::memchr(0, padded).unwrap_or(padded.len())])
    }

    fn names(&mut self) -> Result<()> {
        self.tag(NAMES_TAG, "the tag of the name table")?;
        self.cursor.u32("the length of the name table")?;
        for _ in
            0..if self.is_version_3 { self.cursor.u32("the number of source files")? } else { 0 }
        {
            self.string()?;
        }
        for _ in 0..self.cursor.u32("the number of names")? {
            let name = self.string()?;
            let file = if self.is_version_3 { self.cursor.u32("a source file index")? } else { 0 };
            self.symbols.push((self.builder.names.intern(name), file));
        }
        Ok(())
    }

    fn symbol(
        &mut self,
        index: impl FnOnce(&mut Cursor<'a>, &str) -> Result<u64>,
    ) -> Result<Symbol> {
        let start = self.cursor;
        let index = index(&mut self.cursor, "a name index")?;
        start.element(&self.symbols, index, "a name index").copied()
    }

    fn location(&mut self) -> Result<Location> {
        let packed = self.cursor.u32("a location")?;
        Ok(Location { line: packed >> 16, discriminator: packed & 0xffff })
    }

    fn functions(&mut self) -> Result<()> {
        self.tag(FUNCTIONS_TAG, "the tag of the function section")?;
        self.cursor.u32("the length of the function section")?;
        let mut sampled = HashSet::new();
        for _ in 0..self.cursor.u32("the number of functions")? {
            let head = self.cursor.u64("a head count")?;
            if self.is_version_3 {
                self.cursor.u64("a timestamp")?;
            }
            let symbol = self.symbol(|cursor, what| cursor.u32(what).map(u64::from))?;
            self.builder.open(0, head);
            let total = self.members(1)?;
            // An alias repeats the body of its function, so only its head count is new.
            if sampled.contains(&symbol) {
                self.builder.open(0, head);
            } else if total > 0 {
                sampled.insert(symbol);
                self.builder.entries[0].value = total;
            }
            self.builder.close(symbol.0, None);
        }
        Ok(())
    }

    /// Reads the members of a node and returns its total, which the file does not store.
    fn members(&mut self, depth: u16) -> Result<u64> {
        let lines = self.cursor.u32("a number of lines")?;
        let inlinees = self.cursor.u32("a number of inlined functions")?;
        let mut total = 0u128;
        for _ in 0..lines {
            let location = self.location()?;
            let targets = self.cursor.u32("a number of call targets")?;
            let count = self.cursor.u64("a line's count")?;
            total += u128::from(count);
            self.builder.entries.push(Entry::new(depth, Kind::Line, location, 0, count));
            for _ in 0..targets {
                self.tag(CALL_TARGET, "the tag of a call target")?;
                let (name, _) = self.symbol(Cursor::u64)?;
                let count = self.cursor.u64("a call target's count")?;
                self.builder.entries.push(Entry::new(depth, Kind::Call, location, name, count));
            }
        }
        for _ in 0..inlinees {
            if depth >= MAX_DEPTH {
                return Err(too_deep().at(self.cursor.place()));
            }
            let location = self.location()?;
            let (name, _) = self.symbol(|cursor, what| cursor.u32(what).map(u64::from))?;
            let node = self.builder.entries.len();
            self.builder.entries.push(Entry::new(depth, Kind::Inlinee, location, name, 0));
            self.builder.entries[node].value = self.members(depth + 1)?;
            total += u128::from(self.builder.entries[node].value);
        }
        self.is_saturated |= total > u128::from(u64::MAX);
        Ok(u64::try_from(total).unwrap_or(u64::MAX))
    }
}
