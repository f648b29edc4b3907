//! The names of a sample profile, which are either all spelled out or all MD5 hashes.

use crate::names::{Interner, NameId, NameList, name_hash};
use crate::text::{Append, decimal};

/// A name table. Once sorted, ids compare as their names do in LLVM's output.
///
/// A hash is kept as its decimal digits, which is also how LLVM prints it.
#[derive(Clone, Default)]
pub struct Names {
    pub(super) list: NameList,
    pub(super) is_hashed: bool,
}

/// The hash that `name` spells, if it is one that went through an encoding with no flag for that.
/// No symbol is all digits, but a hand-written profile may well call a function `7`.
fn spelled_hash(name: &[u8]) -> Option<u64> {
    decimal(name).filter(|_| name.len() > 10 && name[0] != b'0')
}

impl Names {
    pub(super) fn spelled(list: NameList) -> Names {
        Names { list, is_hashed: false }
    }

    pub(super) fn hashed(hashes: impl IntoIterator<Item = u64>) -> Names {
        Names { list: NameList::rendered(hashes.into_iter(), Append::put_decimal), is_hashed: true }
    }

    /// The name at `id`.
    #[inline]
    pub fn get(&self, id: NameId) -> &[u8] {
        self.list.get(id)
    }

    /// The names, in the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.list.iter()
    }

    /// Whether the names are hashes.
    pub fn is_hashed(&self) -> bool {
        self.is_hashed
    }

    /// Whether the names are hashes that have lost their flag, as in text.
    pub(super) fn spells_hashes(&self) -> bool {
        !self.is_hashed
            && !self.list.is_empty()
            && self.list.iter().all(|name| spelled_hash(name).is_some())
    }

    /// The hash of each name. A hash is never hashed again.
    pub(super) fn hashes(&self) -> impl Iterator<Item = u64> {
        let known = if self.is_hashed { decimal } else { spelled_hash };
        self.list.iter().map(move |name| known(name).unwrap_or_else(|| name_hash(name)))
    }

    /// Sorts the table and drops repeats. Returns the new id of each old one.
    pub(super) fn sort(&mut self) -> Vec<NameId> {
        if self.is_hashed {
            self.list.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)))
        } else {
            self.list.sort_by(|a, b| a.cmp(b))
        }
    }

    /// One sorted table for all of `tables`, hashed if any is, and the new ids of each table's names.
    pub(super) fn union(mut tables: Vec<Names>) -> (Names, Vec<Vec<NameId>>) {
        let is_hashed = tables.iter().any(Names::is_hashed);
        for table in tables.iter_mut().filter(|table| table.is_hashed != is_hashed) {
            *table = Names::hashed(table.hashes());
        }
        if let [only] = &mut tables[..] {
            let ids = only.sort();
            return (std::mem::take(only), vec![ids]);
        }
        let mut interner = Interner::default();
        let intern = |table: Names| table.list.iter().map(|name| interner.intern(name)).collect();
        let mut ids: Vec<Vec<NameId>> = tables.into_iter().map(intern).collect();
        let mut union = Names { list: interner.into_list(), is_hashed };
        let sorted = union.sort();
        ids.iter_mut().flatten().for_each(|id| *id = sorted[*id as usize]);
        (union, ids)
    }
}

/// Whether `name` carries the suffix of `-funique-internal-linkage-names`.
pub(super) fn has_unique_suffix(name: &[u8]) -> bool {
    memchr::memchr_iter(b'.', name).any(|dot| name[dot..].starts_with(b".__uniq."))
}
