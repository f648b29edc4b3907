//! The descriptions of counters that `-profile-correlate=debug-info` puts into DWARF.

use std::borrow::Cow;

use gimli::{
    AttributeValue, DebuggingInformationEntry, EndianSlice, Operation, RunTimeEndian, UnitRef,
};
use object::{Object, ObjectSection};

use super::record::RawRecord;
use crate::names::name_hash;

type Slice<'a> = EndianSlice<'a, RunTimeEndian>;
type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

const TAG_LLVM_ANNOTATION: gimli::DwTag = gimli::DwTag(0x6000);

/// The annotations on one `__profc_` variable.
#[derive(Default)]
struct Described<'a> {
    address: Option<u64>,
    name: Option<&'a [u8]>,
    hash: Option<u64>,
    counters: Option<u64>,
}

/// A record for each function, and their names as the text of one chunk.
pub(super) fn functions(
    file: &object::File<'_>,
    counters_address: u64,
) -> Outcome<(Vec<RawRecord>, Vec<u8>)> {
    let load = |id: gimli::SectionId| {
        file.section_by_name(id.name())
            .map_or(Ok(Cow::default()), |section| section.uncompressed_data())
    };
    let sections = gimli::DwarfSections::load(load)?;
    let order = if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
    let dwarf = sections.borrow(|section| EndianSlice::new(section, order));
    let (mut records, mut names) = (Vec::new(), Vec::new());
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let unit = dwarf.unit(header)?;
        for described in variables(unit.unit_ref(&dwarf))? {
            if let Described {
                address: Some(address),
                name: Some(name),
                hash: Some(hash),
                counters: Some(counters),
            } = described
            {
                let [offset, counters] = [address.wrapping_sub(counters_address), counters]
                    .map(|n| u32::try_from(n).unwrap_or(u32::MAX));
                records.push(RawRecord {
                    name_hash: name_hash(name),
                    hash,
                    offsets: [offset, 0, 0],
                    counters,
                    ..RawRecord::default()
                });
                names.extend_from_slice(name);
                names.push(1);
            }
        }
    }
    Ok((records, names))
}

fn variables<'a>(unit: UnitRef<'_, Slice<'a>>) -> Outcome<Vec<Described<'a>>> {
    let string = |entry: &DebuggingInformationEntry<Slice<'a>>, name| {
        Some(unit.attr_string(entry.attr_value(name)?).ok()?.slice())
    };
    let mut found: Vec<Described<'a>> = Vec::new();
    let mut is_in_counters = false;
    let mut entries = unit.entries();
    while let Some(entry) = entries.next_dfs()? {
        if entry.tag() != TAG_LLVM_ANNOTATION {
            let is_variable = entry.tag() == gimli::DW_TAG_variable && entry.has_children();
            is_in_counters = is_variable
                && string(entry, gimli::DW_AT_name)
                    .is_some_and(|name| name.starts_with(b"__profc_"));
            if is_in_counters {
                found.push(Described { address: address(unit, entry), ..Described::default() });
            }
        } else if let Some(described) = found.last_mut().filter(|_| is_in_counters) {
            let value = entry.attr_value(gimli::DW_AT_const_value);
            let number = value.and_then(|value| {
                value.udata_value().or(value.sdata_value().map(i64::cast_unsigned))
            });
            match string(entry, gimli::DW_AT_name) {
                Some(b"Function Name") => described.name = string(entry, gimli::DW_AT_const_value),
                Some(b"CFG Hash") => described.hash = number,
                Some(b"Num Counters") => described.counters = number,
                _ => {}
            }
        }
    }
    Ok(found)
}

fn address<'a>(
    unit: UnitRef<'_, Slice<'a>>,
    entry: &DebuggingInformationEntry<Slice<'a>>,
) -> Option<u64> {
    let AttributeValue::Exprloc(expression) = entry.attr_value(gimli::DW_AT_location)? else {
        return None;
    };
    match expression.operations(unit.encoding()).next().ok()?? {
        Operation::Address { address } => Some(address),
        Operation::AddressIndex { index } => unit.address(index).ok(),
        _ => None,
    }
}
