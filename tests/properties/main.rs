//! Seeded property tests through the library: round trips, the laws of merging, and damage.

mod bolt;
mod instr;
mod laws;
mod sample;
#[path = "../support/mod.rs"]
mod support;
mod timer;

#[test]
fn what_the_fuzzers_found_stays_mended() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/regressions"));
    let files: Vec<_> = folder.unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!files.is_empty());
    for file in files {
        println!("{}", file.display());
        support::exercise::exercise(&std::fs::read(file).unwrap());
    }
}
