//! Writing the binary encoding, and the records and name table that extbinary shares.

use super::survey::Survey;
use super::walk::{self, Walk};
use crate::distribution::LLVM_CUTOFFS;
use crate::error::Result;
use crate::family::Encoding;
use crate::io::Sink;
use crate::names::NameId;
use crate::sample::BINARY;
use crate::sample::entry::{Entry, Kind, Location};
use crate::sample::layout::{BINARY_MAGIC, VERSION};
use crate::sample::names::Names;
use crate::sample::profile::SampleProfile;
use crate::sample::statistics::Statistics;
use crate::text::Append;

pub(super) const BATCH_BYTES: usize = 256 << 10;

pub(super) fn write(profile: &SampleProfile, survey: &Survey, out: Sink<'_>) -> Result<()> {
    let records = &profile.records;
    let mut header = Vec::from(BINARY_MAGIC);
    header.put_uleb(VERSION);
    Statistics::of(profile)?.to_stored(&LLVM_CUTOFFS).write(&mut header);
    spelled_names(&records.names, survey, BINARY, &mut header)?;
    out.write_all(&header)?;
    let encoder = Encoder { indices: &survey.table_indices(), has_vtables: false };
    walk::render(
        records,
        &records.hottest_first(),
        BATCH_BYTES,
        out,
        |(): &mut (), function, walk, out| {
            encoder.function(encoder.indices[function.name as usize], function.total, walk, out);
        },
    )
}

/// Appends a name table of strings.
pub(super) fn spelled_names(
    names: &Names,
    survey: &Survey,
    encoding: Encoding,
    out: &mut Vec<u8>,
) -> Result<()> {
    survey.check_names(names, encoding, |name, _| memchr::memchr(0, name).is_none())?;
    out.put_uleb(survey.used(names).count() as u64);
    put_strings(survey.used(names).map(|(name, _)| name), out);
    Ok(())
}

pub(super) fn put_strings<'a>(strings: impl Iterator<Item = &'a [u8]> + Clone, out: &mut Vec<u8>) {
    out.reserve(strings.clone().map(|string| string.len() + 1).sum());
    for string in strings {
        out.put(string);
        out.push(0);
    }
}

#[inline(always)]
pub(super) fn put_location(location: Location, out: &mut Vec<u8>) {
    out.put_uleb(location.line);
    out.put_uleb(location.discriminator);
}

/// Appends the number of elements, then the elements. `element` appends one, or returns `None`.
#[inline(always)]
pub(super) fn put_list(out: &mut Vec<u8>, mut element: impl FnMut(&mut Vec<u8>) -> Option<()>) {
    let start = out.len();
    out.push(0);
    let mut count = 0u64;
    while element(out).is_some() {
        count += 1;
    }
    if count < 0x80 {
        out[start] = count as u8;
    } else {
        let mut wide = Vec::new();
        wide.put_uleb(count);
        out.splice(start..=start, wide);
    }
}

/// Writes function records.
pub(super) struct Encoder<'a> {
    /// The position of each name in the file's table.
    pub indices: &'a [NameId],
    pub has_vtables: bool,
}

impl Encoder<'_> {
    pub fn function(&self, key: u32, total: u64, walk: &mut Walk<'_>, out: &mut Vec<u8>) {
        out.put_uleb(walk.preamble(1).head);
        out.put_uleb(key);
        out.put_uleb(total);
        self.members(1, walk, out);
    }

    fn members(&self, depth: u16, walk: &mut Walk<'_>, out: &mut Vec<u8>) {
        put_list(out, |out| {
            let line = walk.next(depth, Kind::Line)?;
            put_location(line.location(), out);
            out.put_uleb(line.value);
            self.targets(walk.calls(), out);
            Some(())
        });
        put_list(out, |out| {
            let inlinee = walk.next(depth, Kind::Inlinee)?;
            put_location(inlinee.location(), out);
            self.name_and_count(inlinee, out);
            walk.preamble(depth + 1);
            self.members(depth + 1, walk, out);
            Some(())
        });
        if self.has_vtables {
            let mut sites = walk.vtables(depth);
            put_list(out, |out| {
                let vtables = sites.next()?;
                put_location(vtables[0].location(), out);
                self.targets(vtables, out);
                Some(())
            });
        }
    }

    #[inline(always)]
    fn targets(&self, targets: &[Entry], out: &mut Vec<u8>) {
        out.put_uleb(targets.len() as u64);
        targets.iter().for_each(|&target| self.name_and_count(target, out));
    }

    #[inline(always)]
    fn name_and_count(&self, entry: Entry, out: &mut Vec<u8>) {
        out.put_uleb(self.indices[entry.name() as usize]);
        out.put_uleb(entry.value);
    }
}
