//! Turning a file or pipe into bytes: mapped or read, unpacked, and free of byte order marks.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Bytes, os};
use crate::error::{Error, ErrorKind, Result};

/// The most that a compressed file or section may unpack to, and that a pipe may hold unless it
/// carries a record stream.
pub const MAX_UNPACKED_BYTES: u64 = 8 << 30;

/// Real profiles of this size shrink to a 50th at best, so beyond it a bomb shows by its ratio.
const ANY_RATIO_BYTES: u64 = 256 << 20;
const MOST_RATIO: u64 = 500;

/// Smaller files are read: copying them costs less than mapping and unmapping.
const MAP_FROM_BYTES: u64 = 2 << 20;

/// How much of an input detection may look at.
pub const HEAD_BYTES: usize = 64 << 10;

type Reader = Box<dyn Read + Send>;

/// An opened input. Its start can be looked at before deciding how to read the rest.
pub struct Content {
    /// Everything, or just the head if there is a `rest`.
    bytes: Bytes,
    rest: Option<Reader>,
    is_regular_file: bool,
    compression: Option<&'static str>,
    /// How many compressed bytes have been read.
    packed: Option<Arc<AtomicU64>>,
}

impl Content {
    /// Opens `file` from its current position.
    pub(super) fn from_file(mut file: File, may_have_moved: bool) -> Result<Content> {
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            os::enlarge_pipe(&file);
            return Content::from_reader(Box::new(file), false, None)?.unwrapped();
        }
        let can_map =
            metadata.len() >= MAP_FROM_BYTES && !(may_have_moved && file.stream_position()? > 0);
        let bytes = match can_map.then(|| os::map(&file)) {
            Some(Ok(map)) => Bytes::mapped(map),
            _ => {
                let mut bytes = Vec::new();
                bytes.try_reserve_exact(metadata.len() as usize + 1).map_err(io::Error::from)?;
                // Through `take`, the standard library does not ask for the size again.
                file.take(u64::MAX).read_to_end(&mut bytes)?;
                bytes.into()
            }
        };
        Content::from_bytes(bytes)
    }

    /// Opens the contents of a file that are already in memory.
    pub fn from_bytes(bytes: Bytes) -> Result<Content> {
        Content { bytes, rest: None, is_regular_file: true, compression: None, packed: None }
            .unwrapped()
    }

    fn from_reader(
        mut reader: Reader,
        is_regular_file: bool,
        compression: Option<&'static str>,
    ) -> Result<Content> {
        let mut head = Vec::new();
        reader.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
        let rest = (head.len() == HEAD_BYTES).then_some(reader);
        Ok(Content { bytes: head.into(), rest, is_regular_file, compression, packed: None })
    }

    fn unwrapped(mut self) -> Result<Content> {
        let is_regular_file = self.is_regular_file;
        let compression = compression_of(self.head());
        let packed = compression.map(|_| Arc::new(AtomicU64::new(0)));
        if let Some((format, count)) = compression.zip(packed.clone()) {
            let source = Counted(self.into_reader(), count);
            let decoder: Reader = match format {
                "gzip" => Box::new(flate2::read::MultiGzDecoder::new(source)),
                _ => Box::new(zstd::Decoder::new(source)?),
            };
            let unpacker = Unpacker { decoder, format, unpacked: 0 };
            self = Content::from_reader(Box::new(unpacker), is_regular_file, compression)?;
        }
        // Without a mark the decoder would pass the bytes on unchanged, and a mapping can stay.
        if encoding_rs::Encoding::for_bom(self.head()).is_none() {
            return Ok(Content { packed, ..self });
        }
        let text = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(self.into_reader());
        Ok(Content {
            packed,
            ..Content::from_reader(Box::new(text), is_regular_file, compression)?
        })
    }

    /// The first 64 KiB, or all there is.
    pub fn head(&self) -> &[u8] {
        &self.bytes[..self.bytes.len().min(HEAD_BYTES)]
    }

    /// Whether there is nothing but white space.
    pub fn is_blank(&self) -> bool {
        self.rest.is_none() && self.bytes.trim_ascii_start().is_empty()
    }

    /// False for pipes and devices.
    pub fn is_regular_file(&self) -> bool {
        self.is_regular_file
    }

    /// `gzip` or `zstd`, if the input was packed.
    pub fn compression(&self) -> Option<&'static str> {
        self.compression
    }

    /// All the bytes at once.
    pub fn into_bytes(self) -> Result<Bytes> {
        let Some(mut rest) = self.rest else { return Ok(self.bytes) };
        let mut bytes = self.bytes.to_vec();
        loop {
            const STEP: usize = 16 << 20;
            bytes.try_reserve(STEP + 1).map_err(io::Error::from)?;
            if rest.by_ref().take(STEP as u64).read_to_end(&mut bytes)? == 0 {
                return Ok(bytes.into());
            }
            let (size, packed) =
                (bytes.len() as u64, self.packed.as_ref().map(|packed| packed.load(Relaxed)));
            let limit = if size > MAX_UNPACKED_BYTES {
                format!(
                    "a piped or compressed profile may hold at most {} GiB",
                    MAX_UNPACKED_BYTES >> 30
                )
            } else if size > ANY_RATIO_BYTES
                && packed.is_some_and(|packed| size / MOST_RATIO > packed)
            {
                format!(
                    "past {} MiB, a compressed profile may be at most {MOST_RATIO} times as large as its file",
                    ANY_RATIO_BYTES >> 20
                )
            } else {
                continue;
            };
            return Err(Error::unsupported(limit)
                .advise("unpack it to a plain file first; those have no limit"));
        }
    }

    /// The bytes in order, without holding them all.
    pub fn into_reader(self) -> Box<dyn Read + Send> {
        match self.rest {
            Some(rest) => Box::new(self.bytes.into_reader().chain(rest)),
            None => Box::new(self.bytes.into_reader()),
        }
    }
}

fn compression_of(head: &[u8]) -> Option<&'static str> {
    match head {
        [0x1f, 0x8b, ..] => Some("gzip"),
        // The second form is a skippable frame, which pzstd starts with.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some("zstd"),
        _ => None,
    }
}

/// Whether opening a file that starts with `head` would unpack it, or take off a byte order mark.
pub fn is_wrapped(head: &[u8]) -> bool {
    compression_of(head).is_some() || encoding_rs::Encoding::for_bom(head).is_some()
}

struct Counted(Reader, Arc<AtomicU64>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&length| _ = self.1.fetch_add(length as u64, Relaxed))
    }
}

/// Gives a decompressor's errors the form of ours.
struct Unpacker {
    decoder: Reader,
    format: &'static str,
    unpacked: u64,
}

impl Read for Unpacker {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.decoder.read(buffer).map_err(|error| {
            if error.raw_os_error().is_some() {
                return error;
            }
            let message = format!("{error} after {} unpacked bytes", self.unpacked);
            Error::new(ErrorKind::Damaged, message)
                .about(format_args!("{} file", self.format))
                .into()
        })?;
        self.unpacked += length as u64;
        Ok(length)
    }
}
