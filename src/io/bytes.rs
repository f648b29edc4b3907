//! Shared, immutable bytes that are either mapped or owned.

use std::io::{self, Read};
use std::ops::{Deref, Range};
use std::sync::Arc;

use memmap2::Mmap;

use super::{Cursor, os};
use crate::error::Place;
use crate::text::offset_in;

enum Storage {
    Mapped(Mmap),
    Owned(Vec<u8>),
}

/// A slice of an input that keeps the input alive and knows where in the file it lies.
#[derive(Clone)]
pub struct Bytes {
    storage: Arc<Storage>,
    range: Range<usize>,
    start: Place,
}

impl Bytes {
    pub(super) fn mapped(map: Mmap) -> Bytes {
        Bytes {
            range: 0..map.len(),
            storage: Arc::new(Storage::Mapped(map)),
            start: Place::Byte(0),
        }
    }

    /// The unpacked form of the compressed section at `section`.
    pub fn inflated(bytes: Vec<u8>, section: Place) -> Bytes {
        let (Place::Byte(section) | Place::Inflated { section, .. } | Place::Line(section)) =
            section;
        Bytes { start: Place::Inflated { section, byte: 0 }, ..bytes.into() }
    }

    /// Shares `part`, which must be a slice of these bytes.
    pub fn share(&self, part: &[u8]) -> Bytes {
        let offset = offset_in(self, part);
        let start = self.range.start + offset;
        assert!(offset + part.len() <= self.len());
        Bytes {
            storage: Arc::clone(&self.storage),
            range: start..start + part.len(),
            start: self.start.advanced(offset),
        }
    }

    /// A cursor at the start.
    pub fn cursor(&self) -> Cursor<'_> {
        Cursor::new(self, &self.start)
    }

    /// Says that `part`, a slice of these bytes, will not be read again soon.
    pub fn release(&self, part: &[u8]) {
        if let Storage::Mapped(map) = &*self.storage {
            let start = offset_in(map, part);
            os::release(map, start..start + part.len());
        }
    }

    /// Reads the bytes in order, releasing them on the way.
    pub(super) fn into_reader(self) -> impl Read + Send {
        Reader { bytes: self, position: 0, released: 0 }
    }
}

impl Default for Bytes {
    fn default() -> Bytes {
        Vec::new().into()
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Bytes {
        Bytes {
            range: 0..bytes.len(),
            storage: Arc::new(Storage::Owned(bytes)),
            start: Place::Byte(0),
        }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        let all: &[u8] = match &*self.storage {
            Storage::Mapped(map) => map,
            Storage::Owned(bytes) => bytes,
        };
        &all[self.range.clone()]
    }
}

struct Reader {
    bytes: Bytes,
    position: usize,
    released: usize,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = (&self.bytes[self.position..]).read(buffer)?;
        self.position += length;
        if self.position - self.released > 4 << 20 {
            self.bytes.release(&self.bytes[self.released..self.position]);
            self.released = self.position;
        }
        Ok(length)
    }
}
