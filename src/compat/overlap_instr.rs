//! `overlap` of instrumentation profiles.

use std::path::PathBuf;

use bstr::ByteSlice;
use hashbrown::HashSet;
use smallvec::SmallVec;

use super::inputs;
use super::options::Options;
use crate::diff::{fraction, pair_up};
use crate::error::Result;
use crate::instr::{Flag, InstrProfile, Part, Record};
use crate::io::{Sink, parallel};
use crate::text::Append;

/// A figure for the counters, and one for each kind of value.
type Figures<T> = [T; 4];

const TITLES: Figures<&str> = ["Edge", "IndirectCall", "MemOP", "VTable"];

fn add(a: Figures<u64>, b: Figures<u64>) -> Figures<u64> {
    std::array::from_fn(|kind| a[kind].saturating_add(b[kind]))
}

fn sums(record: &Record<'_>) -> Figures<u64> {
    let mut sums = [record.total(), 0, 0, 0];
    record.values.iter().for_each(|(seen, count)| {
        sums[1 + seen.kind as usize] = sums[1 + seen.kind as usize].saturating_add(*count)
    });
    sums
}

/// The part of `wholes` that two records of one shape agree on.
fn common([base, test]: [&Record<'_>; 2], wholes: [Figures<u64>; 2]) -> Figures<f64> {
    let smaller = |kind: usize, a: u64, b: u64| {
        fraction(a, wholes[0][kind]).min(fraction(b, wholes[1][kind]))
    };
    let counters =
        base.counts.iter().zip(test.counts).filter(|_| !base.is_marked() && !test.is_marked());
    let mut common = [counters.fold(0.0, |sum, (&a, &b)| sum + smaller(0, a, b)), 0.0, 0.0, 0.0];
    if base.values.is_empty() || test.values.is_empty() {
        return common;
    }
    let key = |(seen, count): &crate::instr::Value| (seen.kind, seen.site, seen.value, *count);
    let [mut base, mut test] =
        [base, test].map(|record| SmallVec::<[_; 8]>::from_iter(record.values.iter().map(key)));
    [&mut base, &mut test].into_iter().for_each(|values| values.sort_unstable());
    while let (Some(&a), Some(&b)) = (base.last(), test.last()) {
        let order = (a.0, a.1, a.2).cmp(&(b.0, b.1, b.2));
        if order.is_eq() {
            common[1 + a.0 as usize] += smaller(1 + a.0 as usize, a.3, b.3);
        }
        base.truncate(base.len() - usize::from(order.is_ge()));
        test.truncate(test.len() - usize::from(order.is_le()));
    }
    common
}

/// Appends the figures of a function or the program. `others` are what did not match in each way.
fn put_figures(
    common: Figures<f64>,
    wholes: [Figures<u64>; 2],
    others: &[(bool, Figures<u64>); 2],
    out: &mut Vec<u8>,
) {
    for (kind, title) in TITLES
        .into_iter()
        .enumerate()
        .filter(|&(kind, _)| kind == 0 || wholes[0][kind] > 0 || wholes[1][kind] > 0)
    {
        let put_words =
            |words: &[&str], out: &mut Vec<u8>| words.iter().for_each(|word| out.put(word));
        put_words(&["  ", title, " profile overlap: "], out);
        put_share(common[kind], out);
        let labels = [
            ["  Mismatched count percentage (", title, "): "],
            ["  Percentage of ", title, " profile only in test_profile: "],
        ];
        for (label, (_, sums)) in labels.iter().zip(others).filter(|(_, (is_any, _))| *is_any) {
            put_words(label, out);
            put_share(fraction(sums[kind], wholes[1][kind]), out);
        }
        for (side, whole) in ["base", "test"].into_iter().zip(wholes) {
            put_words(&["  ", title, " profile ", side, " count sum: "], out);
            out.put_decimal(whole[kind]);
            out.push(b'\n');
        }
    }
}

fn put_share(share: f64, out: &mut Vec<u8>) {
    out.put_fixed(share * 100.0, 3);
    out.put("%\n");
}

/// The functions of a profile that are compared.
struct Side<'a> {
    functions: &'a Part,
    indices: Vec<usize>,
    whole: Figures<u64>,
}

impl Side<'_> {
    fn new(profile: &InstrProfile, wants_cs: bool) -> Result<Side<'_>> {
        let (functions, is_ir) = (profile.functions()?, profile.header.flags.has(Flag::IR));
        let mut side = Side { functions, indices: Vec::new(), whole: [0; 4] };
        for (index, record) in functions.records().enumerate() {
            if !is_ir || record.has_context_bit() == wants_cs {
                side.indices.push(index);
                side.whole = add(side.whole, sums(&record));
            }
        }
        Ok(side)
    }

    fn records(&self) -> impl Iterator<Item = Record<'_>> {
        self.indices.iter().map(|&index| self.functions.record(index))
    }
}

/// The number and sums of the test's functions that are not in `pairs`: those that the base has in
/// another shape and that did not run, the same that did, and those that the base lacks.
fn unpaired([base, test]: [&Side<'_>; 2], pairs: &[[usize; 2]]) -> [(usize, Figures<u64>); 3] {
    let mut paired = pairs.iter().map(|pair| &pair[1]).peekable();
    let left = test.indices.iter().filter(|index| paired.next_if_eq(index).is_none());
    let left: Vec<_> = left.map(|&index| test.functions.record(index)).collect();
    let mut lacking: HashSet<&[u8]> = left.iter().map(|record| record.name).collect();
    base.records()
        .take_while(|_| !left.is_empty())
        .for_each(|record| _ = lacking.remove(record.name));
    let mut kinds = [(0, [0; 4]); 3];
    for record in &left {
        let own = sums(record);
        let kind = if lacking.contains(record.name) { 2 } else { usize::from(own[0] > 0) };
        kinds[kind] = (kinds[kind].0 + 1, add(kinds[kind].1, own));
    }
    kinds
}

fn put_function([base, test]: [&Record<'_>; 2], out: &mut Vec<u8>) {
    out.put("Function level:\n  Function: ");
    out.put(test.name);
    out.put(" (Hash=");
    out.put_decimal(test.hash);
    out.put(")\n  # of edge counters overlap: ");
    out.put_decimal(test.counts.len() as u64);
    out.push(b'\n');
    let wholes = [base, test].map(sums);
    put_figures(common([base, test], wholes), wholes, &Default::default(), out);
}

pub(super) fn run(options: &Options, files: &[PathBuf; 2], out: Sink<'_>) -> Result<()> {
    let profiles = parallel::map(files.iter(), |path| inputs::instr(path))?;
    let sides = parallel::map(profiles.iter(), |profile| Side::new(profile, options.flag("cs")))?;
    let sides = [&sides[0], &sides[1]];
    let wholes = sides.map(|side| side.whole);
    if let Some(side) = (0..2).find(|&side| wholes[side][0] == 0) {
        return Ok(writeln!(
            out,
            "Sum of edge counts for profile {} is 0.",
            files[side].display()
        )?);
    }
    let record = |side: usize, index| sides[side].functions.record(index);
    let pairs =
        pair_up(sides.map(|side| &*side.indices), |side, index| sides[side].functions.shape(index));
    let [(idle, _), others @ ..] = unpaired(sides, &pairs);
    let matched = pairs.len() + idle;
    let (least, part_of_name) =
        (options.parsed("value-cutoff")?.unwrap_or(u64::MAX), options.get("function"));
    let (mut text, mut overlap) = (Vec::new(), [0.0; 4]);
    let compare = |(): &mut (), pairs: &[[usize; 2]]| {
        let (mut text, mut parts) = (Vec::new(), Vec::with_capacity(pairs.len()));
        // Fetched in a run, since the base's may lie all over memory.
        let ran = pairs
            .iter()
            .map(|&[base, test]| (base, record(1, test)))
            .filter(|(_, test)| test.total() > 0);
        let records = Vec::from_iter(ran.map(|(base, test)| [record(0, base), test]));
        for [base, test] in &records {
            parts.push(common([base, test], wholes));
            if test.counts.iter().any(|&count| count >= least)
                || part_of_name.is_some_and(|part| test.name.contains_str(part.as_encoded_bytes()))
            {
                put_function([base, test], &mut text);
            }
        }
        Ok((text, parts))
    };
    parallel::pipeline(pairs.chunks(1024), compare, |(shown, parts)| {
        out.write_all(&shown)?;
        parts.into_iter().for_each(|part| (0..4).for_each(|kind| overlap[kind] += part[kind]));
        Ok(())
    })?;
    text.put(format!(
        "Profile overlap information for base_profile: {} and test_profile: {}\n",
        files[0].display(),
        files[1].display()
    ));
    text.put(format!("Program level:\n  # of functions overlap: {matched}\n"));
    for (words, (functions, _)) in ["mismatch", "only in test_profile"]
        .into_iter()
        .zip(others)
        .filter(|(_, (functions, _))| *functions > 0)
    {
        text.put(format!("  # of functions {words}: {functions}\n"));
    }
    put_figures(overlap, wholes, &others.map(|(functions, sums)| (functions > 0, sums)), &mut text);
    Ok(out.write_all(&text)?)
}
