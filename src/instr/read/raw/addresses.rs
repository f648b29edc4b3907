//! Turning the run-time addresses among a profile's values into name hashes.
//!
//! Addresses change from run to run, so this uses the profile's own records every time.

use hashbrown::HashMap;

use super::header::{Machine, Sections};
use super::record::Format;
use crate::instr::part::{Value, ValueKind};

pub(super) fn resolve(
    values: &mut [Value],
    machine: Machine,
    format: Format,
    sections: &Sections<'_>,
) {
    let has = |kind| values.iter().any(|(seen, _)| seen.kind == kind);
    let functions =
        if has(ValueKind::Call) { called(values, format, sections) } else { HashMap::new() };
    let vtables = if has(ValueKind::Vtable) { sections.vtables } else { &[] };
    let mut vtables: Vec<_> = vtables
        .chunks_exact(8 + 2 * machine.pointer_bytes)
        .map(|record| machine.vtable(record))
        .collect();
    vtables.sort_unstable_by_key(|(hash, range)| (range.start, range.end, *hash));
    for (seen, _) in values {
        seen.value = match seen.kind {
            ValueKind::Call => functions.get(&seen.value).copied().flatten().unwrap_or(0),
            ValueKind::Size => seen.value,
            ValueKind::Vtable => {
                let before =
                    &vtables[..vtables.partition_point(|(_, range)| range.start <= seen.value)];
                before
                    .last()
                    .filter(|(_, range)| range.contains(&seen.value))
                    .map_or(0, |(hash, _)| *hash)
            }
        };
    }
}

/// The name hash at each address that was called. Of several functions there, the lowest wins.
fn called(values: &[Value], format: Format, sections: &Sections<'_>) -> HashMap<u64, Option<u64>> {
    // Few functions are called indirectly, and this bit set rules out the others without a lookup.
    let words = values.len().next_power_of_two().max(512);
    let mut may_be_called = vec![0u64; words];
    let bit = |address: u64| ((address >> 10) as usize & (words - 1), 1u64 << (address >> 4 & 63));
    let mut hashes = HashMap::with_capacity(values.len());
    for (seen, _) in
        values.iter().filter(|(seen, _)| seen.kind == ValueKind::Call && seen.value != 0)
    {
        let (word, mask) = bit(seen.value);
        may_be_called[word] |= mask;
        hashes.insert(seen.value, None);
    }
    for record in sections.records.rest().chunks_exact(format.size) {
        let address = format.address(record);
        let (word, mask) = bit(address);
        if may_be_called[word] & mask != 0
            && let Some(hash) = hashes.get_mut(&address)
        {
            *hash = Some(format.name_hash(record).min(hash.unwrap_or(u64::MAX)));
        }
    }
    hashes
}
