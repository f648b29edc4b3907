//! Reading the binary and compact encodings, and the header and name table that extbinary shares.

use std::ops::RangeInclusive;

use super::index::{self, Key};
use crate::error::{Error, Result};
use crate::family::Encoding;
use crate::io::{Bytes, Cursor};
use crate::names::{NameId, NameList};
use crate::sample::COMPACT;
use crate::sample::names::Names;
use crate::sample::profile::{SampleProfile, Traits};
use crate::sample::records::{Layout, Provenance, Records, Store};
use crate::sample::statistics::StoredSummary;
use crate::text::offset_in;

/// Skips the magic and returns the version, which must be among the `known`.
pub(super) fn version(cursor: &mut Cursor<'_>, known: RangeInclusive<u64>) -> Result<u64> {
    cursor.take(9, "the magic number")?;
    let version = cursor.uleb("the version")?;
    if known.contains(&version) {
        return Ok(version);
    }
    let (oldest, newest) = known.into_inner();
    Err(Error::unsupported(format!(
        "this sample profile has version {version}; we read {oldest} to {newest}"
    ))
    .advise("convert it to text with the llvm-profdata that wrote it"))
}

/// Reads NUL-terminated names from `bytes`, without copying them: `count`, or all that are left.
pub(super) fn strings(
    bytes: &Bytes,
    cursor: &mut Cursor<'_>,
    count: Option<u64>,
) -> Result<NameList> {
    let mut spans = Vec::new();
    while count.map_or(!cursor.is_at_end(), |count| (spans.len() as u64) < count) {
        let name = cursor.c_string("a name")?;
        let start = offset_in(bytes, name);
        spans.push((start, start + name.len()));
    }
    Ok(NameList::new(bytes.clone(), spans))
}

/// Reads a name table of LEB128 hashes.
pub(super) fn short_hashes(cursor: &mut Cursor<'_>) -> Result<Names> {
    let hashes = (0..cursor.uleb("the number of names")?).map(|_| cursor.uleb("a name's hash"));
    Ok(Names::hashed(hashes.collect::<Result<Vec<_>>>()?))
}

/// Reads a name table of strings.
pub(super) fn spelled_names(bytes: &Bytes, cursor: &mut Cursor<'_>) -> Result<Names> {
    let count = cursor.uleb("the number of names")?;
    strings(bytes, cursor, Some(count)).map(Names::spelled)
}

pub(super) fn read(
    file: &Bytes,
    encoding: Encoding,
    provenance: &Provenance,
) -> Result<SampleProfile> {
    let mut cursor = file.cursor();
    let version = version(&mut cursor, if encoding == COMPACT { 103..=103 } else { 102..=104 })?;
    let summary = (version > 102).then(|| StoredSummary::read(&mut cursor)).transpose()?;
    let (names, records) = if encoding == COMPACT {
        (short_hashes(&mut cursor)?, compact_records(&mut cursor)?)
    } else {
        (spelled_names(file, &mut cursor)?, cursor.rest())
    };
    let store = Store {
        bytes: file.share(records),
        layout: Layout::Llvm { has_vtables: false, metadata: None },
        name_ids: (0..names.list.len() as NameId).collect(),
    };
    let functions = index::by_walking(&store, &Key::plain(&names), false)?;
    // Nothing else shows a cut between two records.
    if let Some(listed) =
        summary.as_ref().map(StoredSummary::functions).filter(|&n| n > functions.len() as u64)
    {
        let end = file.cursor().at((offset_in(file, records) + records.len()) as u64, "")?;
        return Err(end.expected(format_args!(
            "the {listed} functions that the summary lists, found {}",
            functions.len()
        )));
    }
    let functions = functions.into_iter().map(|(_, function)| function).collect();
    let records = Records {
        names,
        functions,
        stores: vec![(store, provenance.clone())],
        ..Records::default()
    };
    Ok(SampleProfile {
        stored_summary: summary,
        ..SampleProfile::new(encoding, Traits::default(), vec![records])?
    })
}

/// The records of a compact file, which end where its offset table starts.
fn compact_records<'a>(cursor: &mut Cursor<'a>) -> Result<&'a [u8]> {
    let field = *cursor;
    let table = cursor.u64("the position of the offset table")?;
    let length = table.checked_sub(cursor.position() as u64);
    let length = length.ok_or_else(|| field.expected("an offset table after the header"))?;
    let records = cursor.take(length, "the function records")?;
    for _ in 0..cursor.uleb("the size of the offset table")? {
        cursor.uleb("a name index")?;
        cursor.uleb("a function's offset")?;
    }
    Ok(records)
}
