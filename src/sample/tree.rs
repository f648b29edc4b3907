//! One function at a time: sorting, adding and scaling its entries.

use super::entry::{Entry, Kind, MAX_DEPTH};

const LEVELS: usize = (MAX_DEPTH as usize + 2).next_power_of_two();

/// A reusable buffer for the entries of one function.
pub struct Tree {
    /// In pre-order. Once sorted, each key occurs once in its node.
    pub entries: Vec<Entry>,
    /// What combining entries ran into since this was last cleared.
    pub(super) mishaps: Mishaps,
    spare: Vec<Entry>,
    addend: Option<Box<Tree>>,
    last_keys: Box<[u128; LEVELS]>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Mishaps {
    pub is_saturated: bool,
    pub clash: Option<Clash>,
}

/// A node with two checksums.
#[derive(Clone, Copy)]
pub(super) struct Clash {
    /// The root or inlinee.
    pub node: Entry,
    /// Each checksum, with its [`Kind::Origin`] if it has one.
    pub sides: [(u64, Option<u64>); 2],
}

impl Default for Tree {
    fn default() -> Tree {
        let last_keys = Box::new([0; LEVELS]);
        Tree {
            entries: Vec::new(),
            mishaps: Mishaps::default(),
            spare: Vec::new(),
            addend: None,
            last_keys,
        }
    }
}

impl Mishaps {
    #[inline(always)]
    fn sum(&mut self, a: u64, b: u64) -> u64 {
        let (sum, overflows) = a.overflowing_add(b);
        self.is_saturated |= overflows;
        if overflows { u64::MAX } else { sum }
    }

    /// The value of two entries with one key. `None` if they are checksums that differ.
    #[inline(always)]
    fn combine(&mut self, a: Entry, b: Entry) -> Option<u64> {
        match a.kind() {
            kind if kind.is_count() => Some(self.sum(a.value, b.value)),
            Kind::Attributes => Some(a.value | b.value),
            Kind::Checksum if a.value != b.value => None,
            _ => Some(a.value),
        }
    }
}

impl Tree {
    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.mishaps = Mishaps::default();
    }

    /// Sorts the members of every node, and adds up those with one key.
    pub(super) fn sort(&mut self) {
        if self.sort_calls() {
            return;
        }
        let source = std::mem::replace(&mut self.entries, std::mem::take(&mut self.spare));
        self.entries.clear();
        let ends = subtree_ends(&source);
        self.push_sorted(&source, &ends, vec![0]);
        self.spare = source;
    }

    /// Sorts call targets, which files list by count. True if that leaves everything in order.
    fn sort_calls(&mut self) -> bool {
        let (entries, last_keys) = (&mut self.entries[..], &mut *self.last_keys);
        last_keys[0] = 0;
        let mut index = 0;
        while let Some(&entry) = entries.get(index) {
            let level = usize::from(entry.depth()) % LEVELS;
            if entry.key() <= last_keys[level] {
                let is_call = |entry: &&Entry| entry.is(Kind::Call);
                let start = index - entries[..index].iter().rev().take_while(is_call).count();
                let end = index + entries[index..].iter().take_while(is_call).count();
                if start == index || end == index {
                    return false;
                }
                let calls = &mut entries[start..end];
                calls.sort_unstable_by_key(|call| call.key());
                if !calls.is_sorted_by(|a, b| a.key() < b.key()) {
                    return false;
                }
                index = end - 1;
            }
            last_keys[level] = entries[index].key();
            last_keys[(level + 1) % LEVELS] = 0;
            index += 1;
        }
        true
    }

    /// Appends the `members` of one node, given as positions in `source`, and all below them.
    fn push_sorted(&mut self, source: &[Entry], ends: &[usize], mut members: Vec<usize>) {
        members.sort_by_key(|&member| source[member].key());
        for equal in members.chunk_by(|&a, &b| source[a].key() == source[b].key()) {
            let mut sum = source[equal[0]];
            for &other in &equal[1..] {
                match self.mishaps.combine(sum, source[other]) {
                    Some(value) => sum.value = value,
                    None => {
                        let sides = [(sum.value, None), (source[other].value, None)];
                        self.mishaps.clash = self.entries.last().map(|&node| Clash { node, sides });
                    }
                }
            }
            self.entries.push(sum);
            let children_of = |&parent: &usize| {
                let inside = move |child: usize| (child < ends[parent]).then_some(child);
                std::iter::successors(inside(parent + 1), move |&child| inside(ends[child]))
            };
            let children: Vec<usize> = equal.iter().flat_map(children_of).collect();
            if !children.is_empty() {
                self.push_sorted(source, ends, children);
            }
        }
    }

    /// Adds the sorted entries of `other`. A node whose checksum differs from ours is left out.
    pub(super) fn add(&mut self, other: &Tree) {
        let (a, b) = (&self.entries[..], &other.entries[..]);
        let mut mishaps = self.mishaps;
        mishaps.is_saturated |= other.mishaps.is_saturated;
        mishaps.clash = mishaps.clash.or(other.mishaps.clash);
        if self.spare.len() < a.len() + b.len() {
            self.spare.resize(a.len() + b.len(), Entry::plain(0, Kind::Root, 0));
        }
        let sum = &mut self.spare[..];
        let (mut i, mut j, mut length) = (0, 0, 0);
        while i < a.len() && j < b.len() {
            let (ours, theirs) = (a[i], b[j]);
            sum[length] = ours;
            if ours.key() < theirs.key() {
                i += 1;
            } else if ours.key() > theirs.key() {
                sum[length] = theirs;
                j += 1;
            } else if let Some(value) = mishaps.combine(ours, theirs) {
                sum[length].value = value;
                (i, j) = (i + 1, j + 1);
            } else {
                // A checksum directly follows its node, whose total has just been added.
                sum[length - 1] = a[i - 1];
                let side = |entries: &[Entry]| {
                    (
                        entries[0].value,
                        entries
                            .get(1)
                            .filter(|next| next.is(Kind::Origin))
                            .map(|origin| origin.value),
                    )
                };
                mishaps
                    .clash
                    .get_or_insert(Clash { node: a[i - 1], sides: [side(&a[i..]), side(&b[j..])] });
                i += 1;
                j += b[j..].iter().take_while(|entry| entry.depth() >= theirs.depth()).count();
            }
            length += 1;
        }
        self.spare.truncate(length);
        self.spare.extend_from_slice(&a[i..]);
        self.spare.extend_from_slice(&b[j..]);
        std::mem::swap(&mut self.entries, &mut self.spare);
        self.mishaps = mishaps;
    }

    /// Adds the entries that `fill` makes. Neither side needs to be sorted.
    pub(super) fn add_with<E>(
        &mut self,
        fill: impl FnOnce(&mut Vec<Entry>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut addend = self.addend.take().unwrap_or_default();
        addend.clear();
        fill(&mut addend.entries)?;
        addend.sort();
        self.sort();
        self.add(&addend);
        self.addend = Some(addend);
        Ok(())
    }

    /// Multiplies every count by `weight`.
    pub(super) fn scale(&mut self, weight: u64) {
        for entry in self.entries.iter_mut().filter(|entry| entry.kind().is_count()) {
            let product = entry.value.checked_mul(weight);
            self.mishaps.is_saturated |= product.is_none();
            entry.value = product.unwrap_or(u64::MAX);
        }
    }

    /// Puts a [`Kind::Origin`] after every checksum.
    pub(super) fn stamp_checksums(&mut self, origin: u64) {
        self.spare.clear();
        for &entry in &self.entries {
            self.spare.push(entry);
            if entry.is(Kind::Checksum) {
                self.spare.push(Entry::plain(entry.depth(), Kind::Origin, origin));
            }
        }
        std::mem::swap(&mut self.entries, &mut self.spare);
    }
}

/// For each entry, the position after everything below it.
fn subtree_ends(entries: &[Entry]) -> Vec<usize> {
    let mut ends = vec![entries.len(); entries.len()];
    let mut open: Vec<usize> = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        while let Some(closed) = open.pop_if(|last| entries[*last].depth() >= entry.depth()) {
            ends[closed] = index;
        }
        open.push(index);
    }
    ends
}
