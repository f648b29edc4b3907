//! Writing a stream.

use super::{BEGIN, VERSION};
use crate::error::Result;
use crate::family::{Framing, Profile, WriteOptions};
use crate::io::Sink;
use crate::json::write;
use crate::text::Append;

/// An open stream. If it is dropped without [`StreamWriter::end`], every later stage fails.
pub struct StreamWriter<'a> {
    out: Sink<'a>,
}

impl<'a> StreamWriter<'a> {
    /// Writes and flushes `begin`. Call it before opening any input.
    pub fn begin(out: Sink<'a>) -> Result<StreamWriter<'a>> {
        writeln!(out, r#"{BEGIN},"stream":{VERSION}}}"#)?;
        out.flush()?;
        Ok(StreamWriter { out })
    }

    /// Writes a profile. `source` is the file it came from; a merged profile has none.
    pub fn profile(
        &mut self,
        profile: &dyn Profile,
        source: Option<&[u8]>,
        options: &WriteOptions,
    ) -> Result<()> {
        let (family, encoding) = (profile.family().name(), profile.encoding().name);
        let mut record =
            format!(r#"{{"type":"profile","family":"{family}","encoding":"{encoding}""#)
                .into_bytes();
        if let Some(source) = source {
            write::member(&mut record, "source");
            write::name(&mut record, source);
        }
        profile.write_header(options, &mut record)?;
        record.put("}\n");
        self.out.write_all(&record)?;
        profile.write_records(Framing::Stream, self.out)
    }

    /// Writes `end`, which vouches for everything before it.
    pub fn end(self) -> Result<()> {
        self.out.write_all(b"{\"type\":\"end\"}\n")?;
        Ok(self.out.flush()?)
    }
}
