//! `overlap` of instrumentation profiles.

use std::path::PathBuf;

use bstr::ByteSlice;
use hashbrown::{HashMap, HashSet};

use super::inputs;
use super::options::Options;
use crate::diff::fraction;
use crate::error::Result;
use crate::instr::{Flag, InstrProfile, Record};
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
    let key = |(seen, count): &crate::instr::Value| (seen.kind, seen.site, seen.value, *count);
    let [mut base, mut test] =
        [base, test].map(|record| Vec::from_iter(record.values.iter().map(key)));
    [&mut base, &mut test].into_iter().for_each(|values| values.sort_unstable());
    while let (Some(&a), Some(&b)) = (base.last(), test.last()) {
        let order = (a.0, a.1, a.2).cmp(&(b.0, b.1, b.2));
        if order.is_eq() {
            common[1 + a.0 as usize] += smaller(1 + a.0 as usize, a.3, b.3);
        }
        base.pop_if(|_| order.is_ge());
        test.pop_if(|_| order.is_le());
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
        out.put(format!("  {title} profile overlap: {:.3}%\n", common[kind] * 100.0));
        let labels = [
            format!("Mismatched count percentage ({title})"),
            format!("Percentage of {title} profile only in test_profile"),
        ];
        for (label, (_, sums)) in labels.into_iter().zip(others).filter(|(_, (is_any, _))| *is_any)
        {
            out.put(format!("  {label}: {:.3}%\n", fraction(sums[kind], wholes[1][kind]) * 100.0));
        }
        out.put(format!(
            "  {title} profile base count sum: {}\n  {title} profile test count sum: {}\n",
            wholes[0][kind], wholes[1][kind]
        ));
    }
}

fn shape<'a>(record: &Record<'a>) -> (&'a [u8], u64, usize, [u32; 3]) {
    (record.name, record.hash, record.counts.len(), record.site_counts)
}

fn records(profile: &InstrProfile, wants_cs: bool) -> Result<Vec<Record<'_>>> {
    let is_ir = profile.header.flags.has(Flag::IR);
    Ok(profile
        .functions()?
        .records()
        .filter(|record| !is_ir || record.has_context_bit() == wants_cs)
        .collect())
}

pub(super) fn run(options: &Options, files: &[PathBuf; 2], out: Sink<'_>) -> Result<()> {
    let profiles = parallel::map(files.iter(), |path| inputs::instr(path))?;
    let sides = parallel::map(profiles.iter(), |profile| records(profile, options.flag("cs")))?;
    let wholes = [0, 1].map(|side| sides[side].iter().map(sums).fold([0; 4], add));
    if let Some(side) = (0..2).find(|&side| wholes[side][0] == 0) {
        return Ok(writeln!(
            out,
            "Sum of edge counts for profile {} is 0.",
            files[side].display()
        )?);
    }
    let names: HashSet<&[u8]> = sides[0].iter().map(|record| record.name).collect();
    let by_shape: HashMap<_, _> = sides[0].iter().map(|record| (shape(record), record)).collect();
    let (least, part_of_name) =
        (options.parsed("value-cutoff")?.unwrap_or(u64::MAX), options.get("function"));
    let (mut text, mut overlap, mut matched) = (Vec::new(), [0.0; 4], 0);
    // Those of another shape, and those that the base lacks.
    let mut others = [(0, [0; 4]); 2];
    for test in &sides[1] {
        let own = sums(test);
        match names.contains(test.name).then(|| by_shape.get(&shape(test))) {
            Some(_) if own[0] == 0 => matched += 1,
            Some(Some(base)) => {
                matched += 1;
                overlap
                    .iter_mut()
                    .zip(common([base, test], wholes))
                    .for_each(|(sum, part)| *sum += part);
                if test.counts.iter().any(|&count| count >= least)
                    || part_of_name
                        .is_some_and(|part| test.name.contains_str(part.as_encoded_bytes()))
                {
                    text.put([b"Function level:\n  Function: ", test.name].concat());
                    text.put(format!(
                        " (Hash={})\n  # of edge counters overlap: {}\n",
                        test.hash,
                        test.counts.len()
                    ));
                    put_figures(
                        common([base, test], [sums(base), own]),
                        [sums(base), own],
                        &Default::default(),
                        &mut text,
                    );
                }
            }
            other => {
                let (functions, sum) = &mut others[usize::from(other.is_none())];
                (*functions, *sum) = (*functions + 1, add(*sum, own));
            }
        }
    }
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
