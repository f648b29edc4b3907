//! What real callers pass to llvm-profdata and merge-fdata.

use crate::instr_formats::program;
use crate::support::{Scratch, assert_says};
use crate::{DOUBLED, PLAIN};

fn runs() -> Scratch {
    let dir = Scratch::with(&[("list", "raw/a\nraw/b\n"), ("sample", PLAIN)]);
    ["raw/a", "raw/b"].iter().for_each(|name| dir.write(name, program(8).bytes()));
    dir
}

#[test]
fn every_callers_command_line_works() {
    let dir = runs();
    let expected = dir.bytes("prof-merge raw -o -");
    for line in [
        "-sparse -f list -o out -failure-mode=all",
        "-f - -sparse -o out < list",
        "-sparse raw -o out",
        "-output=out raw/a raw/b",
        "-o out -sparse=true -f list",
        "-output out raw/a raw/b",
        "-j=1 -sparse raw/a raw/b -o out",
    ] {
        assert_eq!(
            dir.ok(&format!("rm -f out; prof-compat merge {line}; cat out")),
            String::from_utf8_lossy(&expected),
            "{line}"
        );
    }
    assert_says(
        &dir.ok("prof-compat merge -sparse raw out -o out; prof-compat show -topn 1000 out"),
        &["Maximum internal block count: 36\n"],
    );
    assert_says(&dir.ok("prof-compat --version").to_lowercase(), &["profpipe", "llvm version 22."]);
}

#[test]
fn show_counts_idle_and_marked_functions_where_they_belong() {
    let warm = u64::MAX - 1;
    let scratch = Scratch::with(&[(
        "a.txt",
        &format!(":ir\nidle\n1\n1\n0\n\nran\n1\n1\n900\n\nmarked\n1\n1\n{warm}\n"),
    )]);
    scratch.ok("prof-encode a.txt -o a.profdata");
    for file in ["a.txt", "a.profdata"] {
        let show = |options: &str| scratch.ok(&format!("prof-compat show {options} {file}"));
        assert!(show("--hot-func-list").ends_with("threshold: 900\nran\n"));
        assert!(
            show("--hot-func-list --profile-summary-hot-count=0")
                .ends_with("threshold: 0\nran\nidle\n")
        );
        assert!(show(&format!("--value-cutoff={}", u64::MAX)).ends_with("551615): 0\n"));
    }
}

#[test]
fn failures_have_llvms_words_and_status() {
    let dir = runs();
    dir.write("cut", &program(8).bytes()[..200]);
    dir.fails(
        "prof-compat merge raw cut -o out",
        &["warning: cut: invalid instrumentation profile data", "error: no profile can be merged"],
    );
    assert!(!dir.path("out").exists());
    assert_eq!(
        dir.warns("prof-compat merge raw cut --failure-mode=all --text", &["cut"]),
        dir.ok("prof-compat merge raw --text")
    );
    dir.fails(
        "prof-compat show sample",
        &["Perhaps you forgot to use the --sample option?", "--sample or --memory"],
    );
    dir.fails("prof-compat merge raw --memprof-version=3", &["--memprof-version", "MemProf"]);
    dir.fails("prof-compat merge raw --debuginfod", &["debuginfod"]);
    dir.fails("prof-compat merge raw --sprase", &["Unknown command line argument '--sprase'"]);
}

#[test]
fn a_conflict_warns_but_different_meanings_are_refused() {
    let dir = Scratch::with(&[
        ("two", "f\n1\n2\n1\n1\n"),
        ("three", "f\n1\n3\n1\n1\n1\n"),
        ("ir", ":ir\ng\n1\n1\n1\n"),
    ]);
    let words =
        ["three: f: function basic block count change detected (counter mismatch)\nMake sure"];
    assert_eq!(
        dir.warns("prof-compat merge two three --text", &words),
        dir.ok("prof-compat merge two --text")
    );
    dir.fails("prof-compat merge two ir --failure-mode=warn --text", &["front-end", "IR"]);
}

#[test]
fn links_act_as_the_tools_and_never_replace_one() {
    let dir = Scratch::with(&[
        ("a", PLAIN),
        ("b", crate::bolt::YAML),
        ("real/merge-fdata", "the real one"),
    ]);
    assert_says(
        &dir.ok("prof-compat install 'my bin' > /dev/null; prof-compat install 'my bin'"),
        &["LLVM_PROFDATA='", "PATH"],
    );
    assert_eq!(dir.ok("my*/llvm-profdata merge -sample a a -text"), DOUBLED);
    assert_says(&dir.warns("my*/merge-fdata b b", &["2 unique objects"]), &["fid: 4, cnt: 52"]);
    dir.fails("prof-compat install real", &["left alone"]);
    assert_eq!(dir.ok("ls real; cat real/*"), "merge-fdata\nthe real one");
}
