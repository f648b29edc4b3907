//! The data records of a raw profile, one for each function.

use super::header::Machine;

/// A data record without its run-time addresses, so that it is the same in every run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct RawRecord {
    pub name_hash: u64,
    pub hash: u64,
    /// Byte offsets into the counters, the bitmap and the uniform counters. Not yet checked.
    pub offsets: [u32; 3],
    pub counters: u32,
    pub bitmap_bytes: u32,
    pub sites: [u16; 3],
}

/// Where the fields of a record lie, for one version and machine.
#[derive(Clone, Copy)]
pub(super) struct Format {
    machine: Machine,
    version: u32,
    pub size: usize,
}

/// What the pointers in records count from.
#[derive(Clone, Copy)]
pub(super) struct Bases {
    /// For the counters, the bitmap and the uniform counters.
    pub deltas: [u64; 3],
    /// Whether a pointer counts from its own record, as since version 8.
    pub is_relative: bool,
    /// Which of those sections the profile has. Pointers to the others mean nothing.
    pub is_present: [bool; 3],
}

#[inline(always)]
fn field<const N: usize>(record: &[u8], at: usize) -> [u8; N] {
    *record[at..].first_chunk().expect("fields lie inside their record")
}

impl Machine {
    #[inline(always)]
    pub(super) fn pointer(self, record: &[u8], at: usize) -> u64 {
        match self.pointer_bytes {
            8 => self.order.u64(field(record, at)),
            _ => self.order.u32(field(record, at)).into(),
        }
    }

    /// The name hash of a vtable record, and the addresses that the vtable covers.
    pub(super) fn vtable(self, record: &[u8]) -> (u64, std::ops::Range<u64>) {
        let (start, size) =
            (self.pointer(record, 8), self.order.u32(field(record, 8 + self.pointer_bytes)));
        (self.order.u64(field(record, 0)), start..start.saturating_add(size.into()))
    }
}

impl Format {
    #[inline(always)]
    pub fn new(machine: Machine, version: u32) -> Format {
        let format = Format { machine, version, size: 0 };
        let tail = match version {
            ..9 => 8,
            9 => 12,
            _ => 16,
        };
        Format { size: (format.after_pointers() + tail).next_multiple_of(8), ..format }
    }

    #[inline(always)]
    fn after_pointers(self) -> usize {
        16 + (3 + usize::from(self.version >= 9) + usize::from(self.version >= 11))
            * self.machine.pointer_bytes
    }

    /// Which of a record's pointers leads to the counters, the bitmap or the uniform counters.
    #[inline(always)]
    fn pointer_to(self, section: usize) -> usize {
        if self.version >= 11 { [0, 2, 1][section] } else { section }
    }

    /// The address that the function had in this run, or 0.
    #[inline(always)]
    pub fn address(self, record: &[u8]) -> u64 {
        self.machine.pointer(record, self.after_pointers() - 2 * self.machine.pointer_bytes)
    }

    #[inline(always)]
    pub fn name_hash(self, record: &[u8]) -> u64 {
        self.machine.order.u64(field(record, 0))
    }

    /// Where in the counters, the bitmap or the uniform counters a record's share starts.
    #[inline(always)]
    fn offset(self, record: &[u8], position: usize, bases: Bases, section: usize) -> u32 {
        let machine = self.machine;
        let pointer =
            machine.pointer(record, 16 + self.pointer_to(section) * machine.pointer_bytes);
        let from_base = pointer.wrapping_sub(bases.deltas[section]);
        let offset = from_base.wrapping_add(if bases.is_relative { position as u64 } else { 0 });
        let wraps_early = machine.pointer_bytes == 4;
        u32::try_from(offset).unwrap_or(if wraps_early { offset as u32 } else { u32::MAX })
    }

    /// Decodes the record that lies `position` bytes into its section.
    #[inline(always)]
    fn decode(self, record: &[u8], position: usize, bases: Bases) -> RawRecord {
        let Format { machine, version, .. } = self;
        let (order, tail) = (machine.order, self.after_pointers());
        let sites = |kind: usize| order.u16(field(record, tail + 4 + 2 * kind));
        let bitmap_bytes = match version {
            ..9 => 0,
            _ => order.u32(field(record, tail + if version == 9 { 8 } else { 12 })),
        };
        RawRecord {
            name_hash: self.name_hash(record),
            hash: order.u64(field(record, 8)),
            offsets: [
                self.offset(record, position, bases, 0),
                if bitmap_bytes == 0 { 0 } else { self.offset(record, position, bases, 1) },
                if bases.is_present[2] { self.offset(record, position, bases, 2) } else { 0 },
            ],
            counters: order.u32(field(record, tail)),
            bitmap_bytes,
            sites: [sites(0), sites(1), if version >= 10 { sites(2) } else { 0 }],
        }
    }

    /// Decodes all records of a section.
    #[inline(always)]
    pub fn records(self, section: &[u8], bases: Bases) -> impl ExactSizeIterator<Item = RawRecord> {
        section.chunks_exact(self.size).enumerate().map(
            #[inline(always)]
            move |(index, record)| self.decode(record, index * self.size, bases),
        )
    }

    /// Whether two sections of one size hold the same records, whatever their run-time addresses.
    pub fn are_same(self, ours: (&[u8], Bases), theirs: (&[u8], Bases)) -> bool {
        let is_quickly_same = match self.size {
            48 => self.differ_only_by_address::<6>(ours, theirs),
            64 => self.differ_only_by_address::<8>(ours, theirs),
            72 => self.differ_only_by_address::<9>(ours, theirs),
            _ => false,
        };
        is_quickly_same || self.records(ours.0, ours.1).eq(self.records(theirs.0, theirs.1))
    }

    /// Compares records of `WORDS` words without decoding them, which is most of a merge. Each
    /// pointer into a section must have moved as far as its section did.
    fn differ_only_by_address<const WORDS: usize>(
        self,
        (ours, our_bases): (&[u8], Bases),
        (theirs, their_bases): (&[u8], Bases),
    ) -> bool {
        if self.machine != super::MAGICS[0].1 {
            return false;
        }
        let (mut moves, mut masks) = ([0; WORDS], [u64::MAX; WORDS]);
        let last_pointer = self.after_pointers() / 8 - 1;
        masks[2..=last_pointer].fill(0);
        for section in (0..3).filter(|&section| our_bases.is_present[section]) {
            let word = 2 + self.pointer_to(section);
            masks[word] = u64::MAX;
            moves[word] = our_bases.deltas[section].wrapping_sub(their_bases.deltas[section]);
        }
        let [ours, theirs] =
            [ours, theirs].map(|records| records.as_chunks().0.as_chunks::<WORDS>().0);
        let mut differences = [0; WORDS];
        for (a, b) in ours.iter().zip(theirs) {
            for word in 0..WORDS {
                let moved = u64::from_le_bytes(a[word]).wrapping_sub(u64::from_le_bytes(b[word]));
                differences[word] |= moved ^ moves[word];
            }
        }
        differences.iter().zip(masks).all(|(bits, mask)| bits & mask == 0)
    }
}
