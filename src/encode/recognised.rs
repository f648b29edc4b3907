//! Seeing to it that a text file which we write is later taken for what it is.
//!
//! Text has no magic number, so an odd first name can make it look like something else.

use std::io::{self, Write};

use crate::error::{Error, ErrorKind, Result};
use crate::family::{Encoding, Family};
use crate::io::{HEAD_BYTES, Sink, is_wrapped};
use crate::{registry, stream};

/// Holds back the start of an output until detection has seen it.
pub(super) struct Recognised<'a> {
    family: &'static dyn Family,
    encoding: Encoding,
    /// `None` once it has been passed on.
    head: Option<Vec<u8>>,
    out: Sink<'a>,
}

impl<'a> Recognised<'a> {
    pub fn new(family: &'static dyn Family, encoding: Encoding, out: Sink<'a>) -> Recognised<'a> {
        Recognised { family, encoding, head: (!encoding.is_binary).then(Vec::new), out }
    }

    /// Checks what is still held back, and passes it on.
    pub fn release(&mut self) -> Result<()> {
        let Some(head) = self.head.take() else { return Ok(()) };
        let found = registry::recognise(&head).map(|(family, encoding)| (family.name(), encoding));
        let is_right = found.is_ok_and(|found| found == (self.family.name(), self.encoding))
            && !is_wrapped(&head)
            && !stream::is_stream(&head);
        if !is_right && !head.trim_ascii().is_empty() {
            let message = format!(
                "in {}, the first names would make this profile look like another kind of file",
                self.encoding
            );
            return Err(Error::new(ErrorKind::CannotHold, message)
                .advise("write another encoding, or rename them with prof-filter"));
        }
        Ok(self.out.write_all(&head)?)
    }
}

impl Write for Recognised<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(head) = &mut self.head else { return self.out.write(bytes) };
        let taken = bytes.len().min(HEAD_BYTES - head.len());
        head.extend_from_slice(&bytes[..taken]);
        if head.len() == HEAD_BYTES {
            self.release()?;
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
