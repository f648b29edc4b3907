//! What goes around a family's function records: the stream's lines, or one document.

use crate::error::Result;
use crate::io::{Sink, parallel};
use crate::json::write;
use crate::text::Append;

/// How function records are joined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Framing {
    /// The lines of the record stream.
    Stream,
    /// The elements of a document's `functions`, one a line unless compact.
    Document {
        /// Leave out all white space.
        compact: bool,
    },
}

impl Framing {
    /// Writes a record for each of `sizes`, on many threads. `members` appends those of the record
    /// with that index, starting with [`Framing::name`]. Sizes are about the bytes that it takes.
    pub fn records(
        self,
        sizes: impl Iterator<Item = usize>,
        out: Sink<'_>,
        members: impl Fn(usize, &mut Vec<u8>) + Sync,
    ) -> Result<()> {
        let (first, later, end) = match self {
            Framing::Stream => (r#"{"type":"function","#, r#"{"type":"function","#, "}\n"),
            Framing::Document { compact: true } => ("{", ",{", "}"),
            Framing::Document { compact: false } => ("\n  {", ",\n  {", "}"),
        };
        parallel::render_each(sizes, out, |index, out| {
            out.put(if index == 0 { first } else { later });
            members(index, out);
            out.put(end);
        })
    }

    /// Appends a record's first member.
    pub fn name(out: &mut Vec<u8>, name: &[u8]) {
        out.put(r#""name":"#);
        write::name(out, name);
    }
}
