//! The sum of parts that list nothing twice, as those of one file mostly do. It is the parts end
//! to end, which saves looking up and copying every name.

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

use super::builder::span;
use super::part::{Layout, Part, Seen};
use super::sum::{hottest_first, is_unknown, site_of};
use crate::io::parallel;

/// The sum of `parts`, unless a function, a value or a vtable occurs twice in them.
pub(super) fn without_repeats(parts: &[Part]) -> Option<Part> {
    let vtables = parts.iter().flat_map(|part| part.layout.vtables.iter());
    if !vtables.is_sorted_by(|a, b| a < b) || repeats_a_function(parts) {
        return None;
    }
    let mut sum = if let [part] = parts { part.clone() } else { end_to_end(parts)? };
    for site in sum.values.chunk_by_mut(|a, b| site_of(a) == site_of(b)) {
        site.sort_unstable_by_key(|(seen, _)| seen.value);
        if site.array_windows().any(|[a, b]| a.0 == b.0 && !is_unknown(a)) {
            return None;
        }
        site.sort_unstable_by_key(hottest_first);
    }
    Some(sum)
}

/// May also be true by chance.
pub(super) fn repeats_a_function(parts: &[Part]) -> bool {
    let hasher = DefaultHashBuilder::default();
    let mut met = HashTable::with_capacity(parts.iter().map(Part::len).sum());
    parts.iter().map(|part| &*part.layout).any(|layout| {
        let keys = parallel::map_slice(&layout.functions, |function| {
            hasher.hash_one((layout.name(function), function.hash))
        });
        keys.into_iter().any(|key| match met.entry(key, |&other| other == key, |&key| key) {
            Entry::Vacant(entry) => {
                entry.insert(key);
                false
            }
            Entry::Occupied(_) => true,
        })
    })
}

/// `None` if that is more than a part can hold.
fn end_to_end(parts: &[Part]) -> Option<Part> {
    let layouts = parts.iter().map(|part| &*part.layout);
    let mut layout = Layout {
        functions: Vec::with_capacity(parts.iter().map(Part::len).sum()),
        vtables: layouts.clone().flat_map(|layout| layout.vtables.iter()).collect(),
        symbols: layouts.flat_map(|layout| layout.symbols.iter()).collect(),
        ..Layout::default()
    };
    let mut all = Part::default();
    all.counts.reserve(parts.iter().map(|part| part.counts.len()).sum());
    for part in parts {
        let (first, text) = (layout.functions.len() as u32, layout.texts.len() as u32);
        let counters = span(all.counts.len(), part.counts.len()).ok()?.start;
        let bitmap = span(all.bitmaps.len(), part.bitmaps.len()).ok()?.start;
        layout.texts.extend_from_slice(&part.layout.texts);
        layout.functions.extend(part.layout.functions.iter().map(|&(mut function)| {
            function.name.text += text;
            function.counters.start += counters;
            function.bitmap.start += bitmap;
            function
        }));
        all.counts.extend_from_slice(&part.counts);
        all.count_bound = all.count_bound.max(part.count_bound);
        all.bitmaps.extend_from_slice(&part.bitmaps);
        all.values.extend(
            part.values
                .iter()
                .map(|&(seen, count)| (Seen { function: first + seen.function, ..seen }, count)),
        );
        all.uniformity.extend(
            part.uniformity.iter().map(|(function, bits)| (first + function, bits.clone())),
        );
    }
    Some(Part { layout: Arc::new(layout), ..all })
}
