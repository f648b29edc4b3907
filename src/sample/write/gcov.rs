//! Writing version 2 of GCC's AutoFDO format.

use super::survey::Survey;
use super::walk::{self, Walk};
use crate::distribution::MILLION;
use crate::error::Result;
use crate::io::Sink;
use crate::names::NameId;
use crate::sample::GCOV;
use crate::sample::entry::{Entry, Kind};
use crate::sample::layout::gcov::*;
use crate::sample::profile::SampleProfile;
use crate::sample::statistics::Statistics;
use crate::text::Append;

const VERSION: u32 = 2;

/// The number of equal shares that the working set table divides the total into.
const WORKING_SETS: u32 = 128;

fn put_words(words: &[u32], out: &mut Vec<u8>) {
    words.iter().for_each(|word| out.put(word.to_le_bytes()));
}

pub(super) fn write(profile: &SampleProfile, survey: &Survey, out: Sink<'_>) -> Result<()> {
    let records = &profile.records;
    survey.check_names(&records.names, GCOV, |name, _| memchr::memchr(0, name).is_none())?;
    // GCC takes index 0 to mean "no function", so the table starts with an empty name.
    let used = survey.used(&records.names).map(|(name, _)| name);
    let mut names = Vec::new();
    put_words(&[used.clone().count() as u32 + 1], &mut names);
    for name in std::iter::once(&b""[..]).chain(used) {
        put_words(&[name.len() as u32 + 1], &mut names);
        names.put(name);
        names.push(0);
    }

    let indices: Vec<NameId> = survey.table_indices().into_iter().map(|index| index + 1).collect();
    let mut functions = Vec::new();
    put_words(&[records.functions.len() as u32], &mut functions);
    walk::render(
        records,
        &records.hottest_first(),
        64 << 10,
        &mut functions,
        |(): &mut (), function, walk, out| {
            out.put(walk.preamble(1).head.to_le_bytes());
            node(&indices, function.name, 1, walk, out);
        },
    )?;

    let shares: Vec<u32> = (1..=WORKING_SETS).map(|share| share * MILLION / WORKING_SETS).collect();
    let mut working_set = Vec::new();
    for row in Statistics::of(profile)?.lines.cutoffs(&shares) {
        put_words(&[row.counts.try_into().unwrap_or(u32::MAX)], &mut working_set);
        working_set.put(row.min_count.to_le_bytes());
    }

    let mut header = Vec::from(MAGIC);
    put_words(&[VERSION, 0], &mut header);
    for (tag, section) in [(NAMES_TAG, names), (FUNCTIONS_TAG, functions)] {
        put_words(&[tag, section.len().div_ceil(4) as u32], &mut header);
        out.write_all(&std::mem::take(&mut header))?;
        out.write_all(&section)?;
    }
    put_words(&[MODULES_TAG, 0, 0, WORKING_SET_TAG, 3 * WORKING_SETS], &mut header);
    Ok(out.write_all(&[header, working_set].concat())?)
}

fn node(indices: &[NameId], name: NameId, depth: u16, walk: &mut Walk<'_>, out: &mut Vec<u8>) {
    let location = |entry: Entry| entry.location().line << 16 | entry.location().discriminator;
    put_words(&[indices[name as usize], 0, 0], out);
    let counts = out.len() - 8;
    let (mut lines, mut inlinees) = (0u32, 0u32);
    while let Some(line) = walk.next(depth, Kind::Line) {
        let calls = walk.calls();
        put_words(&[location(line), calls.len() as u32], out);
        out.put(line.value.to_le_bytes());
        for call in calls {
            put_words(&[CALL_TARGET, indices[call.name() as usize], 0], out);
            out.put(call.value.to_le_bytes());
        }
        lines += 1;
    }
    while let Some(inlinee) = walk.next(depth, Kind::Inlinee) {
        put_words(&[location(inlinee)], out);
        walk.preamble(depth + 1);
        node(indices, inlinee.name(), depth + 1, walk, out);
        inlinees += 1;
    }
    out[counts..counts + 8]
        .copy_from_slice([lines.to_le_bytes(), inlinees.to_le_bytes()].as_flattened());
}
