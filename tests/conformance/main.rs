//! profpipe against the real compilers and tools, and a corpus of real files.
//!
//! Run it with `scripts/conformance CORPUS`. A missing tool or corpus fails the tests.
#![cfg(unix)]

mod bolt;
mod compat;
mod generated;
mod instr;
mod recipes;
mod report;
mod sample;
#[path = "../support/mod.rs"]
mod support;
mod timer;

use std::path::{Path, PathBuf};

/// A row of the corpus's `MANIFEST.tsv`.
struct CorpusFile {
    path: String,
    family: String,
    encoding: String,
    /// The newest LLVM tool that reads it, or `none`.
    oracle: String,
    /// `yes`, `no` or `unknown`.
    valid: String,
}

fn corpus_root() -> PathBuf {
    let root = std::env::var_os("PROFPIPE_CORPUS").expect("run this through scripts/conformance");
    Path::new(&root).canonicalize().unwrap()
}

fn corpus(family: &str) -> Vec<CorpusFile> {
    let manifest = std::fs::read_to_string(corpus_root().join("MANIFEST.tsv")).unwrap();
    let file = |line: &str| {
        let cells: Vec<&str> = line.split('\t').collect();
        let [family, encoding, oracle, valid] =
            [1, 2, 4, 5].map(|column| cells[column].to_string());
        CorpusFile {
            path: corpus_root().join(cells[0]).display().to_string(),
            family,
            encoding,
            oracle,
            valid,
        }
    };
    let files: Vec<_> =
        manifest.lines().skip(1).map(file).filter(|file| file.family == family).collect();
    assert!(!files.is_empty(), "the corpus has no {family} files");
    files
}

/// A folder with the sources of the test programs.
fn with_programs() -> support::Scratch {
    support::Scratch::with(&[
        ("shapes.cc", include_str!("../programs/shapes.cc")),
        ("collatz.rs", include_str!("../programs/collatz.rs")),
    ])
}

/// Compares outputs that may be too large to print.
#[track_caller]
fn assert_same(ours: impl AsRef<[u8]>, theirs: impl AsRef<[u8]>, what: &str) {
    let (ours, theirs) = (ours.as_ref(), theirs.as_ref());
    if ours != theirs {
        let at = ours.iter().zip(theirs).take_while(|(a, b)| a == b).count();
        let around = |bytes: &[u8]| {
            String::from_utf8_lossy(&bytes[at.saturating_sub(200)..bytes.len().min(at + 200)])
                .into_owned()
        };
        panic!(
            "{what}: differs at byte {at}\n--- ours\n{}\n--- theirs\n{}",
            around(ours),
            around(theirs)
        );
    }
}
