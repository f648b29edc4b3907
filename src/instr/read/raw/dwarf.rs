//! The descriptions of counters that `-profile-correlate=debug-info` puts into DWARF.

use std::borrow::Cow;
use std::ops::Range;

use gimli::{
    AttributeValue, DebuggingInformationEntry, EndianSlice, Operation, RunTimeEndian, UnitRef,
};
use object::{Object, ObjectSection};

type Slice<'a> = EndianSlice<'a, RunTimeEndian>;
type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

const TAG_LLVM_ANNOTATION: gimli::DwTag = gimli::DwTag(0x6000);

/// A function as its debug information describes it.
#[derive(Clone, Debug, Default)]
pub struct DebugFunction {
    /// Its name in profiles.
    pub name: Vec<u8>,
    /// Its name in the binary.
    pub linkage_name: Vec<u8>,
    /// The hash of its control flow.
    pub hash: u64,
    /// Where its counters start in their section.
    pub offset: u64,
    /// How many it has.
    pub counters: u64,
    /// Its source file.
    pub file: Vec<u8>,
    /// Its line there.
    pub line: u64,
}

/// The functions whose counters lie in the section at the addresses `counters`, each once.
pub(super) fn functions(
    file: &object::File<'_>,
    counters: Range<u64>,
) -> Outcome<Vec<DebugFunction>> {
    let load = |id: gimli::SectionId| {
        file.section_by_name(id.name())
            .map_or(Ok(Cow::default()), |section| section.uncompressed_data())
    };
    let sections = gimli::DwarfSections::load(load)?;
    let order = if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
    let dwarf = sections.borrow(|section| EndianSlice::new(section, order));
    let (mut functions, mut seen) = (Vec::new(), hashbrown::HashSet::new());
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        variables(dwarf.unit(header)?.unit_ref(&dwarf), &mut functions)?;
    }
    // The linker leaves the descriptions of discarded functions behind, and those of their copies.
    functions.retain(|function| {
        function.counters > 0 && counters.contains(&function.offset) && seen.insert(function.offset)
    });
    functions.iter_mut().for_each(|function| function.offset -= counters.start);
    Ok(functions)
}

/// Appends a function for each `__profc_` variable, with its address as its offset.
fn variables<'a>(unit: UnitRef<'_, Slice<'a>>, found: &mut Vec<DebugFunction>) -> Outcome<()> {
    type Entry<'a> = DebuggingInformationEntry<Slice<'a>>;
    let text =
        |value: Option<AttributeValue<Slice<'a>>>| Some(unit.attr_string(value?).ok()?.slice());
    let string = |entry: &Entry<'a>, name| text(entry.attr_value(name));
    let number = |entry: &Entry<'a>, name| {
        entry
            .attr_value(name)
            .and_then(|value| value.udata_value().or(value.sdata_value().map(i64::cast_unsigned)))
    };
    let (mut subprogram, mut is_in_counters) = (None, false);
    let mut entries = unit.entries();
    while let Some(entry) = entries.next_dfs()? {
        if entry.tag() == gimli::DW_TAG_subprogram {
            subprogram = Some(entry.offset());
        }
        if entry.tag() != TAG_LLVM_ANNOTATION {
            let is_variable = entry.tag() == gimli::DW_TAG_variable && entry.has_children();
            is_in_counters = is_variable
                && string(entry, gimli::DW_AT_name)
                    .is_some_and(|name| name.starts_with(b"__profc_"));
            if is_in_counters {
                let function = found.push_mut(DebugFunction {
                    offset: address(unit, entry).unwrap_or(0),
                    ..DebugFunction::default()
                });
                // A definition leaves some attributes to its declaration.
                let declaration = |entry: &Entry<'a>| match entry
                    .attr_value(gimli::DW_AT_specification)
                    .or(entry.attr_value(gimli::DW_AT_abstract_origin))
                {
                    Some(AttributeValue::UnitRef(offset)) => unit.entry(offset).ok(),
                    _ => None,
                };
                let owners = Vec::from_iter(
                    std::iter::successors(
                        subprogram.and_then(|offset| unit.entry(offset).ok()),
                        declaration,
                    )
                    .take(3),
                );
                let attribute = |name| owners.iter().find_map(|owner| owner.attr_value(name));
                let file = match attribute(gimli::DW_AT_decl_file) {
                    Some(AttributeValue::FileIndex(index)) => {
                        unit.line_program.as_ref().and_then(|lines| lines.header().file(index))
                    }
                    _ => None,
                };
                function.linkage_name =
                    text(attribute(gimli::DW_AT_linkage_name).or(attribute(gimli::DW_AT_name)))
                        .unwrap_or_default()
                        .into();
                function.file =
                    text(file.map(gimli::FileEntry::path_name)).unwrap_or_default().into();
                function.line = attribute(gimli::DW_AT_decl_line)
                    .and_then(|line| line.udata_value())
                    .unwrap_or(0);
            }
        } else if let Some(function) = found.last_mut().filter(|_| is_in_counters) {
            match string(entry, gimli::DW_AT_name) {
                Some(b"Function Name") => {
                    function.name =
                        string(entry, gimli::DW_AT_const_value).unwrap_or_default().into()
                }
                Some(b"CFG Hash") => {
                    function.hash = number(entry, gimli::DW_AT_const_value).unwrap_or(0)
                }
                Some(b"Num Counters") => {
                    function.counters = number(entry, gimli::DW_AT_const_value).unwrap_or(0)
                }
                _ => {}
            }
        }
    }
    Ok(())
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
