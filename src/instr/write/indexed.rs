//! Writing indexed profiles, versions 4 to 14.
//!
//! All offsets are worked out first, so the output need not be seekable.

use super::fit::{Fitted, hottest};
use crate::distribution::LLVM_CUTOFFS;
use crate::error::{Error, ErrorKind, Result};
use crate::instr::INDEXED;
use crate::instr::flags::Flag;
use crate::instr::part::{Record, ValueKind};
use crate::instr::read::indexed::MAGIC;
use crate::instr::statistics::Statistics;
use crate::io::{Sink, parallel, zlib};
use crate::names::name_hash;
use crate::text::Append;

/// Counts bytes instead of keeping them, so that one function gives a record's size and its bytes.
trait Out {
    fn bytes(&mut self, bytes: &[u8]);
    fn words(&mut self, words: impl ExactSizeIterator<Item = u64>);

    fn word(&mut self, word: u64) {
        self.bytes(&word.to_le_bytes());
    }

    fn padded(&mut self, bytes: &[u8]) {
        self.bytes(bytes);
        self.bytes(&[0; 8][..bytes.len().wrapping_neg() % 8]);
    }

    fn counted(&mut self, bytes: &[u8]) {
        self.word(bytes.len() as u64);
        self.padded(bytes);
    }
}

impl Out for Vec<u8> {
    fn bytes(&mut self, bytes: &[u8]) {
        self.put(bytes);
    }

    fn words(&mut self, words: impl ExactSizeIterator<Item = u64>) {
        self.put_words(words);
    }
}

impl Out for usize {
    fn bytes(&mut self, bytes: &[u8]) {
        *self += bytes.len();
    }

    fn words(&mut self, words: impl ExactSizeIterator<Item = u64>) {
        *self += 8 * words.len();
    }
}

fn two_halves(low: usize, high: usize) -> u64 {
    low as u64 | (high as u64) << 32
}

fn put_record(record: &Record<'_>, version: u32, out: &mut impl Out) {
    out.words([record.hash, record.counts.len() as u64].into_iter());
    out.words(record.counts.iter().copied());
    if version >= 14 {
        out.counted(record.bitmap);
        out.counted(
            &record
                .uniformity
                .map(|uniformity| uniformity.verdict(record.counts))
                .unwrap_or_default(),
        );
    } else if version >= 11 {
        out.word(record.bitmap.len() as u64);
        out.words(record.bitmap.iter().map(|&byte| byte.into()));
    }
    let mut size = 8;
    put_values(record, &mut size);
    out.word(two_halves(size, record.site_counts.iter().filter(|&&sites| sites > 0).count()));
    put_values(record, out);
}

fn put_values(record: &Record<'_>, out: &mut impl Out) {
    for kind in ValueKind::ALL.into_iter().filter(|&kind| record.site_counts[kind as usize] > 0) {
        let sites = record.sites(kind).map(hottest);
        out.word(two_halves(kind as usize, sites.len()));
        out.padded(
            &sites.clone().map(|site| site.len() as u8).collect::<smallvec::SmallVec<[u8; 64]>>(),
        );
        sites.flatten().for_each(|&(seen, count)| out.words([seen.value, count].into_iter()));
    }
}

/// The indices of `hashes`, bucket after bucket, and the number of buckets.
///
/// Readers take any order inside a bucket. This is the one that LLVM's table ends up with, which
/// grows by doubling and puts each name at the front of its bucket, so that the files are equal.
fn bucket_order(hashes: &[u64]) -> (Vec<u32>, usize) {
    // A stable counting sort of `order` backwards, which is what moving to the fronts comes to.
    let resized = |order: &[u32], buckets: usize| {
        let bucket = |name: u32| hashes[name as usize] as usize & (buckets - 1);
        let mut ends = vec![0u32; buckets];
        order.iter().for_each(|&name| ends[bucket(name)] += 1);
        (1..buckets).for_each(|index| ends[index] += ends[index - 1]);
        let mut sorted = vec![0; order.len()];
        for &name in order {
            ends[bucket(name)] -= 1;
            sorted[ends[bucket(name)] as usize] = name;
        }
        sorted
    };
    let (mut order, mut buckets) = (Vec::new(), 64);
    loop {
        let fitting = hashes.len().min(3 * buckets / 4 - 1);
        order.extend(order.len() as u32..fitting as u32);
        order = resized(&order, buckets);
        if fitting == hashes.len() {
            break;
        }
        buckets *= 2;
    }
    let wanted = if hashes.len() <= 2 { 1 } else { (hashes.len() * 4 / 3 + 1).next_power_of_two() };
    (if wanted == buckets { order } else { resized(&order, wanted) }, wanted)
}

pub(super) fn write(fitted: &Fitted<'_>, out: Sink<'_>) -> Result<()> {
    let version = fitted.version;
    let name = |index: usize| fitted.record(index).name;
    let namesakes: Vec<&[usize]> = fitted.order.chunk_by(|&a, &b| name(a) == name(b)).collect();
    // For each name its hash, its length and the size of its records.
    let entries = parallel::map_slice(&namesakes, |indices| {
        let mut size = 0;
        indices.iter().for_each(|&index| put_record(&fitted.record(index), version, &mut size));
        [name_hash(name(indices[0])), name(indices[0]).len() as u64, size as u64]
    });
    let hashes: Vec<u64> = entries.iter().map(|[hash, ..]| *hash).collect();
    let (order, bucket_count) = bucket_order(&hashes);
    let number = |name: u32| hashes[name as usize] as usize & (bucket_count - 1);
    let buckets: Vec<&[u32]> = order.chunk_by(|&a, &b| number(a) == number(b)).collect();
    if buckets.iter().any(|names| names.len() > u16::MAX.into()) {
        return Err(Error::new(
            ErrorKind::CannotHold,
            format!("{INDEXED} cannot hold so many names whose hashes end alike"),
        ));
    }

    let mut summaries = Vec::new();
    for has_context_bit in
        [false, true].into_iter().take(1 + usize::from(fitted.flags.has(Flag::CONTEXT_SENSITIVE)))
    {
        let counted =
            fitted.unsorted().filter(|record| record.has_context_bit() == has_context_bit);
        Statistics::of(counted).to_stored(&LLVM_CUTOFFS).write(&mut summaries);
    }
    let header_words = 5 + [8, 9, 10, 12].into_iter().filter(|&since| version >= since).count();
    let mut end = 8 * header_words + summaries.len();
    let (mut offsets, mut sizes) = (vec![0; bucket_count], Vec::with_capacity(buckets.len()));
    for names in &buckets {
        let entries = names.iter().map(|&name| entries[name as usize]);
        let size = 2 + entries.map(|[_, name, data]| (24 + name + data) as usize).sum::<usize>();
        offsets[number(names[0])] = end as u64;
        end += *sizes.push_mut(size);
    }

    let mut tail = vec![0; end.wrapping_neg() % 8];
    let table = (end + tail.len()) as u64;
    tail.put_words([bucket_count as u64, namesakes.len() as u64]);
    tail.put_words(offsets);
    let [build_ids, vtables, traces] =
        put_sections(fitted, &mut tail)?.map(|start| start.map_or(0, |start| (end + start) as u64));
    let mut header = Vec::from(MAGIC);
    header.put_words(
        [fitted.flags.version_word(version), 0, 0, table, 0, build_ids, traces, vtables]
            .into_iter()
            .take(header_words - 1),
    );
    out.write_all(&[header, summaries].concat())?;
    parallel::render_each(sizes.into_iter(), out, |bucket, out| {
        out.put((buckets[bucket].len() as u16).to_le_bytes());
        for &entry in buckets[bucket] {
            let indices = namesakes[entry as usize];
            out.put_words(entries[entry as usize]);
            out.put(name(indices[0]));
            indices.iter().for_each(|&index| put_record(&fitted.record(index), version, out));
        }
    })?;
    Ok(out.write_all(&tail)?)
}

/// Appends the build ids, vtable names and traces that the version has, and says where each starts.
fn put_sections(fitted: &Fitted<'_>, out: &mut Vec<u8>) -> Result<[Option<usize>; 3]> {
    let header = &fitted.profile.header;
    let mut starts = [None; 3];
    if fitted.version >= 9 {
        starts[0] = Some(out.len());
        let mut ids = Vec::new();
        header.build_ids.iter().for_each(|id| ids.counted(id));
        out.counted(&ids);
    }
    if fitted.version >= 12 {
        starts[1] = Some(out.len());
        let names: Vec<&[u8]> = fitted.functions.layout.vtables.iter().collect();
        if let Some(name) = names.iter().find(|name| name.is_empty() || name.contains(&1)) {
            return Err(INDEXED.refuse_name(name));
        }
        let mut chunk = Vec::new();
        if !names.is_empty() {
            let plain = [names.join(&1)];
            let packed = zlib::deflate(&plain)?;
            chunk.put_uleb(plain[0].len() as u64);
            chunk.put_uleb(packed.len() as u64);
            chunk.put(packed);
        }
        out.counted(&chunk);
    }
    if fitted.flags.has(Flag::TEMPORAL) {
        starts[2] = Some(out.len());
        out.put_words([header.traces.kept.len() as u64, header.traces.seen]);
        for trace in &header.traces.kept {
            out.put_words([trace.weight, trace.functions.len() as u64]);
            out.put_words(trace.functions.iter().copied());
        }
    }
    Ok(starts)
}
