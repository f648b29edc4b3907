//! Giving each distinct name a small number.

use std::hash::{BuildHasher, Hasher};
use std::mem::take;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::{NameId, NameList};

/// Numbers names in the order first seen, keeping one copy of each.
#[derive(Default)]
pub struct Interner {
    text: Vec<u8>,
    spans: Vec<(usize, usize)>,
    table: HashTable<Slot>,
    /// Seeded at random, so that no input can be made to collide.
    hasher: DefaultHashBuilder,
    /// The hash and length of each name in `deferred_text`.
    deferred: Vec<(u32, usize)>,
    deferred_text: Vec<u8>,
}

/// With part of the hash, growing the table never reads the names. With the span, a lookup goes
/// straight to the text, which saves one cache miss in four.
#[derive(Clone, Copy)]
struct Slot {
    hash: u32,
    id: NameId,
    start: usize,
    length: usize,
}

fn widen(hash: u32) -> u64 {
    u64::from(hash) * 0x1_0000_0001
}

impl Interner {
    #[inline]
    fn hash(&self, name: &[u8]) -> u32 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(name);
        hasher.finish() as u32
    }

    /// The number of `name`.
    #[inline]
    pub fn intern(&mut self, name: &[u8]) -> NameId {
        self.intern_hashed(name, self.hash(name))
    }

    /// Sets `name` aside for [`Interner::resolve`], and returns its position among those set aside.
    #[inline]
    pub fn defer(&mut self, name: &[u8]) -> NameId {
        self.deferred.push((self.hash(name), name.len()));
        self.deferred_text.extend_from_slice(name);
        self.deferred.len() as NameId - 1
    }

    /// Replaces `ids` by the numbers of the names set aside. One by one each lookup would stall on
    /// the cache; in a run of them the misses overlap.
    pub fn resolve(&mut self, ids: &mut Vec<NameId>) {
        let (mut deferred, mut text) = (take(&mut self.deferred), take(&mut self.deferred_text));
        std::hint::black_box(deferred.iter().fold(0, |bits, &(hash, length)| {
            let start = self.table.find(widen(hash), |_| true).map_or(0, |slot| slot.start);
            let byte = |at| self.text.get(at).unwrap_or(&0);
            bits | byte(start) | byte(start + length / 2) | byte(start + length)
        }));
        let mut rest = &text[..];
        ids.clear();
        ids.extend(deferred.drain(..).map(|(hash, length)| {
            self.intern_hashed(rest.split_off(..length).unwrap_or_default(), hash)
        }));
        text.clear();
        (self.deferred, self.deferred_text) = (deferred, text);
    }

    #[inline]
    fn intern_hashed(&mut self, name: &[u8], hash: u32) -> NameId {
        let is_name =
            |slot: &Slot| slot.hash == hash && self.text[slot.start..][..slot.length] == *name;
        if let Some(slot) = self.table.find(widen(hash), is_name) {
            return slot.id;
        }
        let (id, start) = (self.spans.len() as NameId, self.text.len());
        self.spans.push((start, start + name.len()));
        self.text.extend_from_slice(name);
        self.table.insert_unique(
            widen(hash),
            Slot { hash, id, start, length: name.len() },
            |slot| widen(slot.hash),
        );
        id
    }

    /// The name that was given `id`.
    #[inline]
    pub fn get(&self, id: NameId) -> &[u8] {
        let (start, end) = self.spans[id as usize];
        &self.text[start..end]
    }

    /// How many names there are.
    pub fn count(&self) -> usize {
        self.spans.len()
    }

    /// Where the name that was given `id` starts in the [`NameList::text`] of the list.
    pub fn start(&self, id: NameId) -> usize {
        self.spans[id as usize].0
    }

    /// The names, in the order of their numbers.
    pub fn into_list(self) -> NameList {
        NameList::new(self.text.into(), self.spans)
    }
}
