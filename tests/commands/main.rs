//! The commands as users run them, on fixtures made here.
#![cfg(unix)]

mod bolt;
mod compat;
mod detect;
mod diff;
mod faults;
mod filter;
mod inputs;
mod instr_cases;
mod instr_formats;
mod instr_large;
mod output;
mod sample_cases;
mod sample_formats;
mod stream;
mod summary;
#[path = "../support/mod.rs"]
mod support;
mod timer;

/// A sample profile in its canonical text form.
const PLAIN: &str =
    "main:100:1\n 1: 10 foo:7 zed:3\n 2.1: 20\n 3: foo:70\n  1: 70\nfoo:7:7\n 1: 7\n";

/// `PLAIN` with every count doubled.
const DOUBLED: &str =
    "main:200:2\n 1: 20 foo:14 zed:6\n 2.1: 40\n 3: foo:140\n  1: 140\nfoo:14:14\n 1: 14\n";

/// A probe-based profile with contexts, in its canonical text form.
const CONTEXTS: &str = "[main:3 @ foo]:30:3\n 1: 30\n !CFGChecksum: 18446744073709551615\n !Attributes: 2\n\
    [bar:1.2 @ foo]:20:2\n 1: 20\n !CFGChecksum: 18446744073709551615\n[main]:5:1\n 3: 5 foo:3\n !CFGChecksum: 9\n";
