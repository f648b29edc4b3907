//! The functions of an indexed file: the entries of its hash table.

use super::super::blocks::{self, Order};
use super::opening::Opening;
use crate::error::Result;
use crate::instr::builder::Builder;
use crate::instr::part::Uniformity;
use crate::io::Cursor;

/// The name hash, name and data of an entry in the hash table.
type Entry<'a> = (u64, &'a [u8], Cursor<'a>);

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

    /// Opens each function of `stretch` in `builder`, and has `close` take it with its name and
    /// hash. Returns the number of names.
    #[inline(always)]
    pub fn decode(
        &self,
        mut stretch: Cursor<'a>,
        builder: &mut Builder,
        mut close: impl FnMut(&mut Builder, &'a [u8], u64) -> Result<()>,
    ) -> Result<u64> {
        let names = walk(&mut stretch, |_, (_, name, mut data)| {
            loop {
                let start = data;
                let hash = data.u64("a function's hash")?;
                counts(&mut data, self.version, builder)?;
                close(builder, name, hash).map_err(|error| error.at(start.place()))?;
                if data.is_at_end() {
                    return Ok(());
                }
            }
        })?;
        // Only the last stretch has padding.
        if stretch.position() + stretch.rest().len() < self.buckets.position() {
            stretch.finish("a bucket")?;
        }
        Ok(names)
    }
}

/// Shows `visit` each entry with the offset of its bucket, and counts them. Leaves the padding.
#[inline]
pub(super) fn walk<'a>(
    cursor: &mut Cursor<'a>,
    mut visit: impl FnMut(usize, Entry<'a>) -> Result<()>,
) -> Result<u64> {
    let mut count = 0;
    while cursor.rest().len() >= 8 {
        let bucket = cursor.position();
        for _ in 0..u16::from_le_bytes(*cursor.array("the size of a bucket")?) {
            let hash = cursor.u64("a name's hash")?;
            let (name_length, data_length) =
                (cursor.u64("a name's length")?, cursor.u64("the size of a function")?);
            let name = cursor.take(name_length, "a name")?;
            visit(bucket, (hash, name, cursor.split(data_length, "a function")?))?;
            count += 1;
        }
    }
    Ok(count)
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
