//! Files, directories, pipes and lists, and what a bad one among them means.

use std::io::Write;

use crate::support::{Scratch, utf16};
use crate::{DOUBLED, PLAIN};

const BAD: &str = "main:100:1\n 1: 10\n 2: ten\n";

#[test]
fn every_way_of_naming_inputs_works() {
    let dir = Scratch::with(&[
        ("d/a, b", PLAIN),
        ("d/deep/2,c", PLAIN),
        ("list", "# two\n\nd/a, b\r\n  d/deep/2,c \n"),
    ]);
    dir.write("list16", utf16("2,d/a, b\n"));
    for line in [
        "prof-merge d",
        "prof-merge -f list",
        "prof-merge -f list16",
        "prof-merge -f - < list",
        "prof-merge d/deep - < 'd/a, b'",
        "prof-merge --weighted-input 2,d/deep",
        "cd d/deep; echo 2,c | prof-merge 2,c -f -",
        "mkfifo p q; (cat d/deep/* > p; cat d/deep/* > q) & prof-merge p q",
    ] {
        assert_eq!(dir.ok(&format!("{line} --format text")), DOUBLED, "{line}");
    }
}

#[test]
fn gzip_and_zstd_open_like_plain_files() {
    let dir = Scratch::with(&[]);
    let gzip = |text: &str| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    dir.write("gz", [gzip(&PLAIN[..20]), gzip(&PLAIN[20..])].concat());
    dir.write("zst", zstd::encode_all(&utf16(PLAIN)[..], 1).unwrap());
    assert_eq!(dir.ok("cat gz | prof-merge - zst --format text"), DOUBLED);
    for (file, kind) in [("gz", "gzip"), ("zst", "zstd")] {
        let packed = dir.read(file);
        dir.write("cut", &packed[..packed.len() - 3]);
        dir.fails("prof-json cut", &[&format!("cut: damaged {kind} file")]);
    }
}

#[test]
fn every_bad_input_is_listed_and_none_of_it_counts() {
    let dir = Scratch::with(&[("a", PLAIN), ("bad", BAD), ("junk", "hello\n")]);
    // Damage inside a record shows only when that record is decoded.
    let mut late = dir.bytes("prof-encode a");
    let record = late.windows(4).position(|window| window == [1, 0, 10, 2]).unwrap();
    late[record + 4] = 99;
    dir.write("late", late);
    let inputs = "late a bad junk missing a late";
    let words = [
        "late: damaged sample profile (extbinary) at byte",
        "bad: damaged sample profile (text) at line 3",
        "junk: not a profile",
        "missing: ",
        "5 of 7",
    ];
    dir.fails(&format!("prof-merge {inputs} -o out"), &words);
    assert!(!dir.path("out").exists());
    assert_eq!(
        dir.warns(&format!("prof-merge {inputs} --skip-bad --format text"), &words),
        DOUBLED
    );
    assert_eq!(
        dir.warns(&format!("prof-decode {inputs} --skip-bad | prof-merge --format text"), &words),
        DOUBLED
    );
}

#[test]
fn skip_bad_keeps_to_its_budget_and_needs_one_good_input() {
    let dir = Scratch::with(&[("a", PLAIN), ("bad", BAD), ("empty", "")]);
    dir.warns("prof-merge --skip-bad=25 a a a bad", &["skipped 1 of 4"]);
    dir.fails("prof-merge --skip-bad=24.9 a a a bad", &["24.9%"]);
    dir.fails("prof-merge --skip-bad bad empty", &["bad: damaged"]);
}

#[test]
fn empty_files_are_counted_and_are_not_enough() {
    let dir = Scratch::with(&[("a", PLAIN), ("empty", "")]);
    assert_eq!(dir.warns("prof-merge a empty empty --format text", &["2 empty files"]), PLAIN);
    dir.fails("prof-merge empty", &["no profile", "1 empty file"]);
    dir.fails("mkdir none; prof-merge none", &["no profile"]);
}

#[test]
fn a_directory_may_hold_other_files_and_the_output() {
    let dir = Scratch::with(&[
        ("d/a", PLAIN),
        ("d/b", PLAIN),
        ("d/README", "hi\n"),
        ("d/app", "\x7fELF"),
        ("d/.x.profpipe-partial", PLAIN),
    ]);
    dir.ok("mkfifo d/pipe; ln -s . d/loop");
    for line in [
        "prof-merge d -o d/all.txt",
        "prof-merge d -o ./d/../d/all.txt",
        "prof-merge d --format text > d/all.txt",
    ] {
        dir.warns(line, &["passed over 2 files"]);
        assert_eq!(dir.read("d/all.txt"), DOUBLED.as_bytes());
    }
    dir.ok("prof-merge d/a d/b -o d/a --format text");
    assert_eq!(dir.read("d/a"), DOUBLED.as_bytes());
    dir.write("d/junk.afdo", "hi\n");
    dir.fails("prof-merge d", &["junk.afdo: not a profile"]);
}

#[test]
fn many_inputs_need_few_descriptors() {
    let dir = Scratch::with(&[("a", "f:1:1\n 1: 1\n"), ("list", &"a\n".repeat(3000))]);
    assert_eq!(dir.ok("ulimit -n 32; prof-merge -f list --format text"), "f:3000:3000\n 1: 3000\n");
}

#[test]
fn wrong_usage_has_status_2() {
    let dir = Scratch::with(&[("a", PLAIN), ("weights", "2,a\n"), ("zero", "a\n0,a\n")]);
    for (line, words) in [
        ("prof-merge --weighted-input 0,a", "weight"),
        ("prof-merge --weighted-input a", "weight"),
        ("prof-merge -f zero", "zero: line 2"),
        ("prof-json -f weights", "prof-merge"),
        ("prof-merge - - < a", "only once"),
        ("prof-merge a --skip-bad=101", "percentage"),
        ("prof-encode a --format compact", "compact"),
        ("prof-encode a --format text --compress", "--compress does not apply"),
        ("prof-merge a --use-md5", "--use-md5 does not apply"),
    ] {
        dir.ends(line, 2, &[words]);
    }
}
