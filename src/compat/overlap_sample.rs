//! `overlap --sample`.

use std::cmp::Reverse;
use std::path::PathBuf;

use bstr::ByteSlice;

use super::options::Options;
use super::{inputs, put_columns};
use crate::diff::{Comparison, Pair, comparable, fraction};
use crate::error::Result;
use crate::family::Origin;
use crate::io::{Sink, parallel};
use crate::load::Loaded;
use crate::text::Append;

fn percent(part: u64, whole: u64) -> String {
    format!("{:.3}%", fraction(part, whole) * 100.0)
}

pub(super) fn run(options: &Options, files: &[PathBuf; 2], out: Sink<'_>) -> Result<()> {
    let mut sides = parallel::map(files.iter(), |path| {
        let profile = inputs::sample(path, options)?;
        let hot =
            inputs::threshold(options, "hot", |cutoff| Ok(profile.summary()?.threshold(cutoff)))?;
        let origin = Origin { name: path.to_string_lossy().into(), weight: 1 };
        Ok((Loaded { profile: Box::new(profile), origin, source: None }, hot))
    })?;
    let [(base, base_hot), (test, test_hot)] = [sides.remove(0), sides.remove(0)];
    let ([base, test], hot) = (comparable([base, test])?, [base_hot, test_hot]);
    let views = [base.view()?, test.view()?];
    let comparison = Comparison::new([&*views[0], &*views[1]], hot)?;
    let (sums, names) = (comparison.sums(b""), files.each_ref().map(|path| path.display()));
    if sums.contains(&0) {
        return Ok((0..2).filter(|&side| sums[side] == 0).try_for_each(|side| {
            writeln!(out, "Sum of sample counts for profile {} is 0.", names[side])
        })?);
    }

    let sum = |figure: &dyn Fn(&Pair) -> u64| {
        comparison.pairs.iter().map(figure).fold(0, u64::saturating_add)
    };
    let smaller = sum(&|pair| pair.smaller);
    let mut text = format!(
        "Profile overlap information for base_profile: {} and test_profile: {}\nProgram level:\n  \
        Whole program profile similarity: {:.3}%\n  Whole program sample overlap: {}\n",
        names[0],
        names[1],
        comparison.similarity(b"") * 100.0,
        percent(smaller, (sums[0] - smaller).saturating_add(sums[1]))
    );
    let sides = ["base", "test"].into_iter().enumerate();
    text.extend(sides.clone().map(|(side, name)| {
        format!(
            "    percentage of samples unique in {name} profile: {}\n",
            percent(sum(&|pair| pair.unique[side]), sums[side])
        )
    }));
    text.extend(
        sides
            .clone()
            .map(|(side, name)| format!("    total samples in {name} profile: {}\n", sums[side])),
    );
    let in_each = |has: &dyn Fn(&Pair, usize) -> bool| {
        [&[0][..], &[1], &[0, 1]]
            .map(|sides| sum(&|pair| sides.iter().all(|&side| has(pair, side)).into()))
    };
    for (title, things, counts) in [
        ("Function", "functions", in_each(&|pair, side| pair.indices[side].is_some())),
        (
            "Hot-function",
            "hot functions",
            in_each(&|pair, side| pair.indices[side].is_some() && pair.maxima[side] >= hot[side]),
        ),
        ("Hot-block", "hot blocks", [0, 1, 2].map(|side| sum(&|pair| pair.hot[side]))),
    ] {
        let [base, test, both] = counts;
        text += &format!(
            "  {title} overlap: {}\n    overlap {things}: {both}\n",
            percent(both, base + test - both)
        );
        text.extend(sides.clone().map(|(side, name)| {
            format!("    {things} unique in {name} profile: {}\n", counts[side] - both)
        }));
    }
    let mut text = text.into_bytes();
    put_functions(&comparison, sums, options, &mut text)?;
    Ok(out.write_all(&text)?)
}

fn put_functions(
    comparison: &Comparison<'_>,
    sums: [u64; 2],
    options: &Options,
    out: &mut Vec<u8>,
) -> Result<()> {
    let least_count = options.parsed("value-cutoff")?.unwrap_or(u64::MAX);
    let least_similarity = options.parsed::<u64>("similarity-cutoff")?.unwrap_or(0) as f64 / 1e6;
    let name = |pair: &Pair| comparison.either(pair).0.full_name();
    let is_named = |pair: &Pair| {
        options.get("function").is_some_and(|part| name(pair).contains_str(part.as_encoded_bytes()))
    };
    let is_listed = |pair: &&Pair| match pair.indices {
        [_, None] => false,
        [base, _] => {
            pair.maxima[1] >= least_count
                || (base.is_some() && (pair.similarity(sums) < least_similarity || is_named(pair)))
        }
    };
    let mut listed: Vec<_> = comparison.pairs.iter().filter(is_listed).collect();
    listed.sort_by_cached_key(|pair| (Reverse(pair.sums[0]), name(pair)));
    const COLUMNS: [usize; 9] = [0, 15, 30, 43, 53, 67, 81, 96, 111];
    if !listed.is_empty() {
        out.put("Function-level details:\n");
        let titles = [
            "Base weight",
            "Test weight",
            "Similarity",
            "Overlap",
            "Base unique",
            "Test unique",
            "Base samples",
            "Test samples",
            "Function name",
        ];
        put_columns(out, &COLUMNS, &titles);
    }
    for pair in listed {
        let ([base, test], unique) = (pair.sums, pair.unique);
        let overlap = fraction(pair.smaller, (base - pair.smaller).saturating_add(test));
        let shares = [
            fraction(base, sums[0]),
            fraction(test, sums[1]),
            pair.similarity(sums),
            overlap,
            fraction(unique[0], base),
            fraction(unique[1], test),
        ];
        let cells = shares
            .map(|share| format!("{:.2}%", share * 100.0))
            .into_iter()
            .chain(pair.sums.map(|sum| sum.to_string()));
        put_columns(
            out,
            &COLUMNS,
            &Vec::from_iter(cells.map(String::into_bytes).chain([name(pair)])),
        );
    }
    Ok(())
}
