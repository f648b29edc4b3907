//! The laws that hold for every family, on profiles given as streams.

use profpipe::encode::Target;
use profpipe::family::{MergeOptions, Origin, Profile, WriteOptions};
use profpipe::io::parallel::with_jobs;
use profpipe::merge::Merge;
use profpipe::monitor::Quiet;
use profpipe::names::name_hash;
use profpipe::{Result, load};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::support::exercise::exercise;

pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A stream of one profile.
pub fn stream(header: Value, functions: impl IntoIterator<Item = Value>) -> Vec<u8> {
    let typed = |kind: &str, mut record: Value| {
        record["type"] = kind.into();
        format!("{record}\n")
    };
    let functions: String =
        functions.into_iter().map(|function| typed("function", function)).collect();
    format!(
        "{{\"type\":\"begin\",\"stream\":1}}\n{}{functions}{{\"type\":\"end\"}}\n",
        typed("profile", header)
    )
    .into()
}

pub fn read(bytes: &[u8]) -> Box<dyn Profile> {
    load::from_bytes(bytes.to_vec(), "test").unwrap().pop().unwrap()
}

pub fn try_encode(profile: &dyn Profile, format: &str, options: WriteOptions) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    Target { path: None, format: Some(format.into()), options }
        .write_to(profile, &Quiet, &mut out)
        .map(|()| out)
}

pub fn encode(bytes: &[u8], format: &str) -> Vec<u8> {
    try_encode(&*read(bytes), format, WriteOptions::default()).unwrap()
}

/// The merge of weighted inputs, as a stream.
pub fn merge<'a>(inputs: impl IntoIterator<Item = (u64, &'a Vec<u8>)>) -> Vec<u8> {
    let options = MergeOptions::default();
    let mut merge = Merge::new(&options);
    for (weight, bytes) in inputs {
        merge.add(read(bytes), &Origin { name: "test".into(), weight }).unwrap();
    }
    try_encode(&*merge.finish(&Quiet).unwrap().unwrap(), "stream", WriteOptions::default()).unwrap()
}

pub fn sum<'a>(inputs: impl IntoIterator<Item = &'a Vec<u8>>) -> Vec<u8> {
    merge(inputs.into_iter().map(|input| (1, input)))
}

/// The function records of a stream, for comparing.
pub fn records(stream: &[u8]) -> String {
    String::from_utf8_lossy(stream).lines().skip(2).collect::<Vec<_>>().join("\n")
}

/// Order, grouping and threads do not matter, and weight N equals N copies.
pub fn check_merge_laws(inputs: &[Vec<u8>]) -> Result<(), TestCaseError> {
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
    let all = text(sum(inputs));
    prop_assert_eq!(&text(sum(inputs.iter().rev())), &all);
    prop_assert_eq!(&text(with_jobs(5, || sum(inputs[1..].iter().chain(&inputs[..1])))), &all);
    let (left, right) = inputs.split_at(inputs.len() / 2);
    prop_assert_eq!(&text(sum([&sum(right), &sum(left)])), &all);
    let weighted = merge([(1, &inputs[0]), (3, &inputs[1])]);
    prop_assert_eq!(text(weighted), text(sum([&inputs[1], &inputs[0], &inputs[1], &inputs[1]])));
    Ok(())
}

/// Every cut of `file`, and changes to each of its bytes, give a profile or an error with the
/// file's name. If `notices_cuts`, no cut gives a profile. `scripts/fuzz` starts from these files.
pub fn check_damage(file: &[u8], notices_cuts: bool) {
    assert_eq!(exercise(file), 1);
    if let Some(seeds) = std::env::var_os("PROFPIPE_SEEDS") {
        std::fs::write(std::path::Path::new(&seeds).join(name_hash(file).to_string()), file)
            .unwrap();
    }
    for length in 0..file.trim_ascii_end().len() {
        assert!(
            exercise(&file[..length]) == 0 || !notices_cuts,
            "a cut at {length} went unnoticed"
        );
        for byte in [0, 0xff, file[length] ^ 1, file[length].wrapping_add(0x40)] {
            let mut changed = file.to_vec();
            changed[length] = byte;
            exercise(&changed);
        }
    }
}
