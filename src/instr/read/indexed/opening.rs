//! All of an indexed file but its functions.

use super::super::blocks::{self, Order};
use super::super::names;
use crate::error::{Error, Result};
use crate::instr::flags::{Flag, Flags};
use crate::instr::profile::Header;
use crate::instr::release::NEWEST_INDEXED;
use crate::instr::statistics::StoredSummary;
use crate::instr::traces::{Trace, Traces};
use crate::io::{Bytes, Cursor};
use crate::names::NameList;

/// The header and summaries of a file. A section that its version lacks is `None`.
pub(in crate::instr) struct Opening<'a> {
    pub version: u32,
    pub flags: Flags,
    pub summaries: Vec<StoredSummary>,
    pub entries: Cursor<'a>,
    pub buckets: Cursor<'a>,
    build_ids: Option<Cursor<'a>>,
    traces: Option<Cursor<'a>>,
    vtables: Option<Cursor<'a>>,
}

impl<'a> Opening<'a> {
    pub fn read(file: &'a Bytes) -> Result<Opening<'a>> {
        let mut cursor = file.cursor().at(8, "the version")?;
        let (version, flags) = Flags::split(cursor.u64("the version")?);
        if !(1..=NEWEST_INDEXED).contains(&version) {
            let message = format!(
                "this indexed profile has version {version}; we read 1 to {NEWEST_INDEXED}"
            );
            return Err(Error::unsupported(message)
                .advise("convert it to text with the llvm-profdata that wrote it"));
        }
        cursor.u64("the header")?;
        let field = cursor;
        if cursor.u64("the hash type")? != 0 {
            return Err(field.expected("the hash type 0, for MD5"));
        }
        let mut section = |since: u32, what: &str| -> Result<Option<Cursor<'a>>> {
            let field = cursor;
            (version >= since).then(|| field.at(cursor.u64("the header")?, what)).transpose()
        };
        let buckets = section(1, "the hash table")?.expect("every version has one");
        section(8, "the MemProf section")?;
        let build_ids = section(9, "the build ids")?;
        let traces = section(10, "the temporal traces")?.filter(|_| flags.has(Flag::TEMPORAL));
        let vtables = section(12, "the vtable names")?;
        let summaries =
            if version < 4 { 0 } else { 1 + usize::from(flags.has(Flag::CONTEXT_SENSITIVE)) };
        let summaries =
            (0..summaries).map(|_| StoredSummary::read(&mut cursor)).collect::<Result<_>>()?;
        let entries = cursor
            .split(buckets.position().saturating_sub(cursor.position()) as u64, "the functions")?;
        Ok(Opening { version, flags, summaries, entries, buckets, build_ids, traces, vtables })
    }

    /// The offset of each bucket, and the number of names.
    pub fn table(&self) -> Result<(&'a [[u8; 8]], u64)> {
        let mut cursor = self.buckets;
        let (buckets, names) =
            (cursor.u64("the number of buckets")?, cursor.u64("the number of names")?);
        Ok((cursor.elements(buckets, 8, "the buckets")?.as_chunks().0, names))
    }

    /// All of the header but its label, which depends on the functions.
    pub fn header(&self) -> Result<Header> {
        Ok(Header {
            flags: self.flags.of_profile()?,
            build_ids: self.build_ids()?.into_iter().collect(),
            traces: self.traces()?,
            ..Header::default()
        })
    }

    pub fn build_ids(&self) -> Result<Vec<Vec<u8>>> {
        let Some(mut cursor) = self.build_ids else { return Ok(Vec::new()) };
        let size = cursor.u64("the size of the build ids")?;
        blocks::build_ids(cursor.split(size, "the build ids")?, Order::default())
    }

    pub fn vtables(&self) -> Result<NameList> {
        let Some(mut cursor) = self.vtables else { return Ok(NameList::default()) };
        let size = cursor.u64("the size of the vtable names")?;
        let names = names::list(cursor.split(size, "the vtable names")?)?;
        cursor.skip_padding(size).map(|()| names)
    }

    fn traces(&self) -> Result<Traces> {
        let Some(mut cursor) = self.traces else { return Ok(Traces::default()) };
        let (count, seen) =
            (cursor.u64("the number of traces")?, cursor.u64("the number of traces seen")?);
        let trace = |_| {
            let (weight, length) =
                (cursor.u64("a trace's weight")?, cursor.u64("a trace's length")?);
            Ok(Trace { weight, functions: cursor.words(length, "a trace")?.collect() })
        };
        Ok(Traces { kept: (0..count).map(trace).collect::<Result<_>>()?, seen })
    }
}
