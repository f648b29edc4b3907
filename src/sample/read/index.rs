//! Finding where each function's record lies in a binary file.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::io::{Cursor, parallel};
use crate::names::NameId;
use crate::sample::names::Names;
use crate::sample::record;
use crate::sample::records::{Function, Store};

/// What the index at the start of a function's record stands for.
#[derive(Clone)]
pub(super) struct Key {
    pub name: NameId,
    pub callers: Range<u32>,
}

impl Key {
    /// The keys of a profile without contexts.
    pub fn plain(names: &Names) -> Vec<Key> {
        (0..names.list.len() as NameId).map(|name| Key { name, callers: 0..0 }).collect()
    }
}

/// Each function with the index of its key, in the order of the records.
pub(super) type Index = Vec<(usize, Function)>;

fn function(record: Cursor<'_>, end: usize, keys: &[Key]) -> Result<(usize, Function)> {
    let opening = record::opening(&mut { record })?;
    let Key { name, callers } =
        record.element(keys, opening.key, "a function's name index")?.clone();
    let bytes = record.position()..end;
    Ok((
        opening.key as usize,
        Function { name, total: opening.total, callers, store: 0, bytes, metadata: 0..0 },
    ))
}

/// Walks all records, which also checks them.
pub(super) fn by_walking(store: &Store, keys: &[Key], has_vtables: bool) -> Result<Index> {
    let mut index = Vec::new();
    let mut cursor = store.bytes.cursor();
    while !cursor.is_at_end() {
        let next = record::decode(cursor, &store.name_ids, has_vtables, |_| {})?;
        index.push(function(cursor, next.position(), keys)?);
        cursor = next;
    }
    Ok(index)
}

/// The offsets and key indices of an offset table, in the order of the records.
pub(super) fn offset_table(mut cursor: Cursor<'_>) -> Result<Vec<(usize, usize)>> {
    let mut table = Vec::new();
    for _ in 0..cursor.uleb("the size of the offset table")? {
        let key = cursor.wide_uleb("a name index")?;
        table.push((cursor.wide_uleb("a function's offset")? as usize, key as usize));
    }
    cursor.finish("the offset table")?;
    table.sort_unstable();
    Ok(table)
}

/// Takes the records from an offset table, so that they can be decoded later and on many threads.
/// `None` unless each entry points at a record of its own function.
pub(super) fn by_table(store: &Store, keys: &[Key], table: &[(usize, usize)]) -> Option<Index> {
    if table.first()?.0 != 0 {
        return None;
    }
    let find = |(): &mut (), batch: Range<usize>| {
        // Each record and key misses the cache. Here the misses overlap; one by one each would stall.
        std::hint::black_box(table[batch.clone()].iter().fold(0, |bits, &(start, key)| {
            let byte = store.bytes.get(start).copied().unwrap_or(0);
            bits | u32::from(byte) | keys.get(key).map_or(0, |key| key.name)
        }));
        let one = |entry: usize| {
            let (start, key) = table[entry];
            let end = table.get(entry + 1).map_or(store.bytes.len(), |next| next.0);
            let record = record::select(&store.bytes, &(start..end)).ok()?;
            function(record, end, keys).ok().filter(|found| found.0 == key)
        };
        batch
            .map(one)
            .collect::<Option<Index>>()
            .ok_or_else(|| Error::expected("a true offset table"))
    };
    let mut index = Vec::with_capacity(table.len());
    parallel::pipeline(parallel::batches(table.iter().map(|_| 1), 1024), find, |found| {
        index.extend(found);
        Ok(())
    })
    .ok()?;
    Some(index)
}
