//! The functions of an indexed file: the entries of its hash table.

use super::super::blocks::{self, Order};
use super::opening::Opening;
use crate::error::Result;
use crate::instr::builder::Builder;
use crate::instr::part::Uniformity;
use crate::io::Cursor;

/// An entry in the hash table: the functions of one name.
pub(in crate::instr) struct Entry<'a> {
    /// Where in the file it starts.
    pub offset: usize,
    pub name_hash: u64,
    pub name: &'a [u8],
    data: Cursor<'a>,
}

impl<'a> Entry<'a> {
    #[inline(always)]
    fn read(cursor: &mut Cursor<'a>) -> Result<Entry<'a>> {
        let (offset, name_hash) = (cursor.position(), cursor.u64("a name's hash")?);
        let (name_length, data_length) =
            (cursor.u64("a name's length")?, cursor.u64("the size of a function")?);
        let name = cursor.take(name_length, "a name")?;
        Ok(Entry { offset, name_hash, name, data: cursor.split(data_length, "a function")? })
    }

    /// Opens each function in `builder`, and has `close` take it with its hash.
    #[inline(always)]
    pub fn decode(
        &self,
        version: u32,
        builder: &mut Builder,
        mut close: impl FnMut(&mut Builder, u64) -> Result<()>,
    ) -> Result<()> {
        let mut data = self.data;
        loop {
            let start = data;
            let hash = data.u64("a function's hash")?;
            counts(&mut data, version, builder)?;
            close(builder, hash).map_err(|error| error.at(start.place()))?;
            if data.is_at_end() {
                return Ok(());
            }
        }
    }
}

impl<'a> Opening<'a> {
    /// The entries cut into at most `count` stretches, where the hash table says that buckets start.
    pub fn stretches(&self, count: usize) -> Result<Vec<Cursor<'a>>> {
        let (buckets, mut rest, mut stretches) = (self.table()?.0, self.entries, Vec::new());
        for later in buckets.chunks(buckets.len().div_ceil(count).max(1)).skip(1) {
            let mut starts = later.iter().map(|start| u64::from_le_bytes(*start));
            if let Some(length) = starts.find_map(|start| start.checked_sub(rest.position() as u64))
            {
                stretches.push(rest.split(length, "a bucket")?);
            }
        }
        stretches.push(rest);
        Ok(stretches)
    }

    /// Fails unless the hash table counts so many `names`.
    pub fn check_names(&self, names: u64) -> Result<()> {
        match self.table()?.1 {
            claimed if claimed == names => Ok(()),
            claimed => Err(self.buckets.expected(format_args!(
                "a hash table that counts the file's {names} names, not {claimed}"
            ))),
        }
    }

    /// The entry that a walk has met at `offset`.
    #[inline(always)]
    pub fn entry_at(&self, offset: usize) -> Result<Entry<'a>> {
        Entry::read(&mut self.entries.at(offset as u64, "a function")?)
    }

    /// Shows `visit` each entry of `stretch` with the offset of its bucket, and counts them.
    #[inline(always)]
    pub fn walk(
        &self,
        mut stretch: Cursor<'a>,
        mut visit: impl FnMut(usize, Entry<'a>) -> Result<()>,
    ) -> Result<u64> {
        let mut count = 0;
        while stretch.rest().len() >= 8 {
            let bucket = stretch.position();
            for _ in 0..u16::from_le_bytes(*stretch.array("the size of a bucket")?) {
                visit(bucket, Entry::read(&mut stretch)?)?;
                count += 1;
            }
        }
        // Only the last stretch has padding.
        if stretch.position() + stretch.rest().len() < self.buckets.position() {
            stretch.finish("a bucket")?;
        }
        Ok(count)
    }
}

/// Reads all of a record after its hash.
#[inline(always)]
fn counts(data: &mut Cursor<'_>, version: u32, builder: &mut Builder) -> Result<()> {
    let counters =
        if version == 1 { data.rest().len() as u64 / 8 } else { data.u64("a number of counters")? };
    builder.part.counts.extend(data.words(counters, "a function's counters")?);
    if version >= 14 {
        let mut packed = |what| {
            let length = data.u64(what)?;
            let bytes = data.take(length, what)?;
            data.skip_padding(length).map(|()| bytes)
        };
        builder.part.bitmaps.extend_from_slice(packed("a function's bitmap")?);
        builder.uniformity(Uniformity {
            bits: packed("a function's uniformity bits")?.to_vec(),
            divergent: Vec::new(),
        });
    } else if version >= 11 {
        let length = data.u64("the size of a bitmap")?;
        builder
            .part
            .bitmaps
            .extend(data.words(length, "a function's bitmap")?.map(|word| word as u8));
    }
    if version >= 3 {
        let function = builder.index();
        blocks::values(
            data,
            Order::default(),
            function,
            &mut builder.sites,
            &mut builder.part.values,
        )?;
    }
    Ok(())
}
