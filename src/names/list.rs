//! A list of names that share one buffer.

use std::cmp::Ordering;

use crate::io::Bytes;

/// The position of a name in its list.
pub type NameId = u32;

/// Names as spans of one buffer, which may be the input file itself.
#[derive(Clone, Default)]
pub struct NameList {
    text: Bytes,
    spans: Vec<(usize, usize)>,
}

impl NameList {
    /// The names at the given start and end offsets of `text`.
    pub fn new(text: Bytes, spans: Vec<(usize, usize)>) -> NameList {
        NameList { text, spans }
    }

    /// The names that `render` appends to a buffer, one for each of `items`.
    pub fn rendered<T>(
        items: impl Iterator<Item = T>,
        mut render: impl FnMut(&mut Vec<u8>, T),
    ) -> NameList {
        let mut text = Vec::new();
        let span = |item| {
            let start = text.len();
            render(&mut text, item);
            (start, text.len())
        };
        let spans = items.map(span).collect();
        NameList { text: text.into(), spans }
    }

    /// The buffer that holds the names.
    pub fn text(&self) -> &Bytes {
        &self.text
    }

    /// How many names there are.
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// Whether there are no names.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// The name at `id`, which must come from this list.
    #[inline]
    pub fn get(&self, id: NameId) -> &[u8] {
        let (start, end) = self.spans[id as usize];
        &self.text[start..end]
    }

    /// Brings the names at `ids` into the cache. Here the misses overlap; in a writer each stalls it.
    #[inline]
    pub fn fetch(&self, ids: impl Iterator<Item = NameId>) {
        let text = &*self.text;
        let ends = ids.map(|id| self.spans[id as usize]).flat_map(|(start, end)| [start, end]);
        std::hint::black_box(ends.fold(0, |bits, at| bits | text.get(at).unwrap_or(&0)));
    }

    /// The names in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        let text = &*self.text;
        self.spans.iter().map(move |&(start, end)| &text[start..end])
    }

    /// Sorts the names and drops repeats. Returns the new id of each old one.
    pub fn sort_by(&mut self, order: impl Fn(&[u8], &[u8]) -> Ordering) -> Vec<NameId> {
        let mut new_ids: Vec<NameId> = (0..self.len() as NameId).collect();
        if self.iter().is_sorted_by(|a, b| order(a, b).is_lt()) {
            return new_ids;
        }
        let mut sorted: Vec<(&[u8], NameId)> = self.iter().zip(0..).collect();
        // The stable sort merges the sorted runs that several files' tables bring along.
        sorted.sort_by(|a, b| order(a.0, b.0));
        let mut spans = Vec::with_capacity(sorted.len());
        for equal in sorted.chunk_by(|a, b| a.0 == b.0) {
            for &(_, old) in equal {
                new_ids[old as usize] = spans.len() as NameId;
            }
            spans.push(self.spans[equal[0].1 as usize]);
        }
        self.spans = spans;
        new_ids
    }
}

impl<Name: AsRef<[u8]>> FromIterator<Name> for NameList {
    fn from_iter<Names: IntoIterator<Item = Name>>(names: Names) -> NameList {
        NameList::rendered(names.into_iter(), |text, name| text.extend_from_slice(name.as_ref()))
    }
}
