//! Names sections: chunks of names, most of them compressed.
//!
//! A chunk holds one compilation unit, so the binaries of a workspace have many in common. Each is
//! inflated and hashed once for as long as some layout uses it.

use std::cell::OnceCell;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

use crate::error::Result;
use crate::instr::part::NameSpan;
use crate::io::parallel::{self, lock};
use crate::io::{Bytes, Cursor, zlib};
use crate::names::{NameList, name_hash};
use crate::text::offset_in;

const SEPARATOR: u8 = 1;

/// Fewer compressed names than this are not worth a thread.
const BATCH_BYTES: usize = 16 << 10;

/// A chunk as it is stored.
#[derive(Clone, Copy)]
struct Packed<'a> {
    /// With its two lengths.
    whole: &'a [u8],
    payload: Cursor<'a>,
    /// `None` if the payload is plain.
    inflated_size: Option<u64>,
}

impl Packed<'_> {
    fn text(self) -> Result<Bytes> {
        match self.inflated_size {
            Some(size) => zlib::inflate(self.payload, size),
            None => Ok(self.payload.rest().to_vec().into()),
        }
    }
}

fn split(mut section: Cursor<'_>) -> Result<Vec<Packed<'_>>> {
    let mut chunks = Vec::new();
    loop {
        let zeros = section.rest().iter().take_while(|&&byte| byte == 0).count();
        section.take(zeros as u64, "padding")?;
        if section.is_at_end() {
            return Ok(chunks);
        }
        let start = section.rest();
        let size = section.uleb("the length of a chunk of names")?;
        let packed_size = section.uleb("the compressed length of a chunk of names")?;
        let payload =
            section.split(if packed_size == 0 { size } else { packed_size }, "a chunk of names")?;
        let whole = &start[..start.len() - section.rest().len()];
        chunks.push(Packed { whole, payload, inflated_size: (packed_size != 0).then_some(size) });
    }
}

fn names_in(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    bstr::ByteSlice::split_str(text, &[SEPARATOR]).filter(|name| !name.is_empty())
}

/// All names of a section.
pub(super) fn list(section: Cursor<'_>) -> Result<NameList> {
    let texts = split(section)?.into_iter().map(Packed::text).collect::<Result<Vec<_>>>()?;
    Ok(texts.iter().flat_map(|text| names_in(text)).collect())
}

/// One chunk, with the hash of each name.
struct Chunk {
    packed: Box<[u8]>,
    /// Held while the chunk is decoded, so that only one thread does that.
    decoding: Mutex<()>,
    decoded: OnceLock<(Bytes, Vec<(u64, NameSpan)>)>,
}

impl Chunk {
    fn decode(&self, packed: Packed<'_>, may_wait: bool) -> Result<()> {
        let turn =
            if may_wait { Some(lock(&self.decoding)) } else { self.decoding.try_lock().ok() };
        if turn.is_some() && self.decoded.get().is_none() {
            let text = packed.text()?;
            let hashed = |name| {
                (
                    name_hash(name),
                    NameSpan { text: 0, start: offset_in(&text, name), length: name.len() as u32 },
                )
            };
            let mut names = Vec::with_capacity(
                memchr::memchr_iter(SEPARATOR, &text).count().min(text.len() / 2) + 1,
            );
            names.extend(names_in(&text).map(hashed));
            self.decoded.get_or_init(|| (text, names));
        }
        Ok(())
    }
}

/// The chunks in use.
#[derive(Default)]
pub(super) struct Chunks {
    hasher: DefaultHashBuilder,
    by_content: Mutex<HashMap<u64, Weak<Chunk>>>,
}

/// The names of a section.
pub(super) struct Names(Vec<Arc<Chunk>>);

impl Names {
    fn decoded(&self) -> impl Iterator<Item = &(Bytes, Vec<(u64, NameSpan)>)> {
        self.0.iter().filter_map(|chunk| chunk.decoded.get())
    }

    /// What the spans of a [`Finder`] lie in.
    pub fn texts(&self) -> Vec<Bytes> {
        self.decoded().map(|(text, _)| text.clone()).collect()
    }

    pub fn finder(&self) -> Finder<'_> {
        let lists = self.decoded().map(|(_, names)| &names[..]).collect();
        Finder { lists, ..Finder::default() }
    }
}

/// A chunk, and a name in it.
type Place = (u32, u32);

/// Finds names by their hashes. Functions mostly come in the order of their names, so it first tries
/// the one after the last, and builds a table only when that fails.
#[derive(Default)]
pub(super) struct Finder<'a> {
    lists: Vec<&'a [(u64, NameSpan)]>,
    next: Place,
    table: OnceCell<HashTable<Place>>,
    hasher: DefaultHashBuilder,
}

impl Finder<'_> {
    #[inline]
    pub fn find(&mut self, hash: u64) -> Option<NameSpan> {
        let has_hash = |place: &Place| self.hash_at(place) == Some(hash);
        let (list, index) =
            [self.next, (self.next.0 + 1, 0)].into_iter().find(has_hash).or_else(|| {
                let table = self.table.get_or_init(|| self.all_places());
                table.find(self.hasher.hash_one(Some(hash)), has_hash).copied()
            })?;
        self.next = (list, index + 1);
        Some(NameSpan { text: list, ..self.lists[list as usize][index as usize].1 })
    }

    #[inline]
    fn hash_at(&self, &(list, index): &Place) -> Option<u64> {
        Some(self.lists.get(list as usize)?.get(index as usize)?.0)
    }

    fn all_places(&self) -> HashTable<Place> {
        let mut table = HashTable::with_capacity(self.lists.iter().map(|names| names.len()).sum());
        let key = |place: &Place| self.hasher.hash_one(self.hash_at(place));
        for (list, names) in (0..).zip(&self.lists) {
            for place in (0..names.len() as u32).map(|index| (list, index)) {
                let is_same = |other: &Place| self.hash_at(other) == self.hash_at(&place);
                table.entry(key(&place), is_same, key).or_insert(place);
            }
        }
        table
    }
}

impl Chunks {
    fn shared(&self, packed: &[u8]) -> Arc<Chunk> {
        let key = self.hasher.hash_one(packed);
        let mut by_content = lock(&self.by_content);
        if by_content.len() == by_content.capacity() {
            by_content.retain(|_, chunk| chunk.strong_count() > 0);
            let live = by_content.len();
            by_content.reserve(live);
        }
        let known = by_content.entry(key).or_default();
        known.upgrade().filter(|chunk| *chunk.packed == *packed).unwrap_or_else(|| {
            let chunk = Arc::new(Chunk {
                packed: packed.into(),
                decoding: Mutex::new(()),
                decoded: OnceLock::new(),
            });
            *known = Arc::downgrade(&chunk);
            chunk
        })
    }

    /// Does `work` while other threads start on the names, and then helps them.
    pub fn names_beside<Done: Send>(
        &self,
        section: Cursor<'_>,
        work: impl FnOnce() -> Result<Done> + Send,
    ) -> Result<(Done, Names)> {
        let helpers = (parallel::jobs() > 1 && section.rest().len() > BATCH_BYTES).then_some(None);
        let mut results = parallel::map([Some(work)].into_iter().chain(helpers), |work| {
            Ok((work.map(|work| work()).transpose()?, self.names(section)?))
        })?;
        let (done, names) = results.swap_remove(0);
        Ok((done.expect("the first task has the work"), names))
    }

    pub fn names(&self, section: Cursor<'_>) -> Result<Names> {
        let packed = split(section)?;
        let chunks: Vec<_> = packed.iter().map(|packed| self.shared(packed.whole)).collect();
        // Threads that read files of one binary share the work: each first skips what another has begun.
        parallel::gather(
            parallel::batches(packed.iter().map(|packed| packed.whole.len()), BATCH_BYTES),
            |(): &mut (), mut batch| {
                batch.try_for_each(|index| chunks[index].decode(packed[index], false))
            },
        )?;
        chunks.iter().zip(packed).try_for_each(|(chunk, packed)| chunk.decode(packed, true))?;
        Ok(Names(chunks))
    }
}
