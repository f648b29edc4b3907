//! Situations in which llvm-profdata gives a wrong result for sample profiles, and merge rules.

use serde_json::json;

use crate::support::{Scratch, assert_says, utf16};
use crate::{CONTEXTS, DOUBLED, PLAIN};

#[test]
fn a_profile_and_its_md5_copy_add_up() {
    let dir = Scratch::with(&[("a", PLAIN), ("doubled", DOUBLED)]);
    dir.ok("prof-encode a --use-md5 -o md5");
    let expected = dir.bytes("prof-encode doubled --use-md5");
    assert_eq!(dir.bytes("prof-merge a md5 -o -"), expected);
    assert_eq!(dir.bytes("prof-merge md5 a -o -"), expected);
}

#[test]
fn a_hash_stays_a_hash_through_any_encoding() {
    let dir = Scratch::with(&[("a", PLAIN)]);
    dir.ok("prof-encode a --use-md5 -o md5");
    assert_says(&dir.ok("prof-json md5"), &["\"15822663052811949562\""]);
    for format in ["extbinary", "stream", "text", "binary", "json"] {
        for again in ["prof-encode", "prof-encode --use-md5", "prof-merge --use-md5 -o -"] {
            let line = format!("prof-merge md5 --format {format} | {again}");
            assert_eq!(dir.bytes(&line), dir.read("md5"), "{line}");
        }
    }
}

#[test]
fn hashed_names_remember_their_unique_suffixes() {
    let dir = Scratch::with(&[("a", "f.__uniq.1:1:1\n 1: 1\n"), ("b", PLAIN)]);
    dir.ok("prof-encode b --use-md5 -o md5");
    assert_says(
        &dir.ok("prof-merge a md5 | prof-encode | prof-detect"),
        &["unique_suffixes", "md5"],
    );
}

#[test]
fn flags_and_symbol_lists_survive_a_merge_in_either_order() {
    let dir = Scratch::with(&[("plain", PLAIN)]);
    let header =
        r#"s/"source"/"partial":true,"fs_discriminators":true,"md5":true,"symbols":["z","a"],&/"#;
    dir.ok(&format!("prof-decode plain | sed '{header}' | prof-encode -o flagged"));
    for inputs in ["flagged", "flagged plain", "plain flagged"] {
        let stream = dir.ok(&format!("prof-merge {inputs} -o - | prof-decode"));
        assert_says(
            &stream,
            &[r#""fs_discriminators":true,"partial":true,"md5":true,"symbols":["a","z"]"#],
        );
    }
}

#[test]
fn json_gives_each_function_its_context() {
    let document = Scratch::with(&[("a", CONTEXTS)]).json("prof-json a");
    assert_eq!((&document[0]["name"], &document[1]["name"]), (&json!("foo"), &json!("foo")));
    assert_eq!(document[0]["context"], json!([{"function": "main", "line": 3}]));
    assert_eq!(document[1]["context"], json!([{"function": "bar", "line": 1, "discriminator": 2}]));
    assert_eq!(document[2]["context"], json!([]));
}

#[test]
fn renaming_changes_only_names() {
    let dir = Scratch::with(&[("a", CONTEXTS)]);
    let renamed =
        dir.ok("prof-decode a | sed s/foo/qux/g | prof-encode | prof-encode --format text");
    assert_eq!(renamed, CONTEXTS.replace("foo", "qux"));
}

#[test]
fn a_count_needs_no_space_before_it() {
    assert_eq!(
        Scratch::with(&[("a", "f:10:0\n 1:10\n")]).ok("prof-encode a --format text"),
        "f:10:0\n 1: 10\n"
    );
}

#[test]
fn a_summary_saturates_and_says_so() {
    let dir = Scratch::with(&[("a", "f:1:0\n 1: 18446744073709551615\n 2: 2\n")]);
    let summary = dir.warns("prof-summarize a --format json", &["saturate"]);
    assert_says(&summary, &[r#""total": "18446744073709551615""#, r#""saturated": true"#]);
}

#[test]
fn sums_and_weights_saturate_and_say_so() {
    let dir = Scratch::with(&[("a", "f:1:0\n 1: 18446744073709551614\n")]);
    for inputs in ["a a", "--weighted-input 2,a"] {
        let sum = dir.warns(&format!("prof-merge {inputs} --format text"), &["saturate"]);
        assert_eq!(sum, "f:2:0\n 1: 18446744073709551615\n");
    }
}

#[test]
fn an_encoding_that_cannot_hold_the_profile_leaves_the_old_output() {
    let vtables = "f:1:0\n 1: 1\n 1: vtables _ZTV1A:5\n";
    let dir = Scratch::with(&[
        ("cs", CONTEXTS),
        ("vt", vtables),
        ("fs", "f:1:0\n 1.65536: 1\n"),
        ("long", "f:1:0\n 65537.1: 1\n"),
    ]);
    dir.write("out", "old");
    for (input, format, what) in [
        ("cs", "binary", "contexts"),
        ("cs", "gcov", "contexts"),
        ("vt", "binary", "vtable"),
        ("fs", "gcov", "discriminators"),
        ("long", "extbinary", "line offsets"),
    ] {
        dir.fails(
            &format!("prof-merge {input} --format {format} -o out"),
            &[format, what, "--lossy"],
        );
        assert_eq!(dir.read("out"), b"old");
        dir.warns(
            &format!("prof-merge {input} --format {format} --lossy | prof-detect --check"),
            &[what],
        );
    }
    let flat = dir.text("prof-encode cs --format binary --lossy | prof-encode --format text");
    assert_eq!(flat, "foo:50:5\n 1: 50\nmain:5:1\n 3: 5 foo:3\n");
}

#[test]
fn text_as_people_save_it_reads_as_the_clean_file() {
    let dir = Scratch::with(&[]);
    for saved in [
        PLAIN.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{PLAIN}").into_bytes(),
        PLAIN.replace('\n', " \t \n").into_bytes(),
        PLAIN.replace('\n', "\n\n  \n # note\n").replace(": ", ":  ").into_bytes(),
        PLAIN.trim_end().into(),
        utf16(PLAIN),
    ] {
        dir.write("a", saved);
        assert_eq!(dir.ok("prof-encode a --format text"), PLAIN);
        assert_eq!(dir.ok("cat a | prof-encode --format text"), PLAIN);
    }
    dir.write("a", PLAIN.replace("\n ", "\n\t"));
    dir.fails("prof-json a", &["line 2", "tabs"]);
}

#[test]
fn profiles_of_different_meaning_are_refused() {
    let dir = Scratch::with(&[
        ("lines", PLAIN),
        ("cs", CONTEXTS),
        ("probes", "f:1:0\n 1: 1\n !CFGChecksum: 5\n"),
    ]);
    dir.fails("prof-merge lines cs", &["lines has no calling contexts", "cs is context-sensitive"]);
    dir.fails("prof-merge probes lines", &["probes is probe-based", "lines is line-based"]);
}

#[test]
fn a_checksum_conflict_names_the_two_files_that_have_it() {
    let probe = |inlinee: &str| format!("f:9:1\n 1: 4\n{inlinee} !CFGChecksum: 5\n");
    let inlinee = |checksum| probe(&format!(" 2: g:5\n  1: 5\n  !CFGChecksum: {checksum}\n"));
    let dir = Scratch::with(&[("none", &probe("")), ("one", &inlinee(1)), ("two", &inlinee(2))]);
    dir.fails(
        "prof-merge none one two",
        &["`g` (inlined into `f`)", "checksum 1 in one", "checksum 2 in two"],
    );
    let first = dir.warns("prof-merge one two two one --on-conflict first --format text", &["`g`"]);
    assert_eq!(first, "f:36:4\n 1: 16\n 2: g:10\n  1: 10\n  !CFGChecksum: 1\n !CFGChecksum: 5\n");
}

#[test]
fn on_conflict_first_drops_only_that_function() {
    let build = |checksum| {
        format!("f:9:1\n 1: 9\n !CFGChecksum: {checksum}\ng:2:1\n 1: 2\n !CFGChecksum: 7\n")
    };
    let dir = Scratch::with(&[("old", &build(1)), ("new", &build(2))]);
    let sum =
        dir.warns("prof-merge new old --on-conflict first --format text", &["1 function", "`f`"]);
    assert_eq!(sum, "f:9:1\n 1: 9\n !CFGChecksum: 2\ng:4:2\n 1: 4\n !CFGChecksum: 7\n");
    dir.fails("cat old new | prof-json", &["one checksum for `f`"]);
}

#[test]
fn vtable_counts_are_neither_doubled_nor_lost() {
    let text = "f:9:1\n 1: 4\n 1: g:5\n  1: 5\n  2: vtables _ZTV1C:1\n 1: vtables _ZTV1A:5 _ZTV1B:6\n 7: vtables _ZTV1A:2\n";
    let dir = Scratch::with(&[("a", text)]);
    for format in ["text", "extbinary", "json", "stream"] {
        assert_eq!(
            dir.ok(&format!("prof-encode a --format {format} | prof-encode --format text")),
            text
        );
    }
}
