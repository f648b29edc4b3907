//! Saying what a file is.

use serde_json::json;

use crate::support::{Scratch, assert_says};
use crate::{CONTEXTS, PLAIN};

#[test]
fn content_decides_not_the_name() {
    let dir = Scratch::with(&[("a", CONTEXTS)]);
    dir.ok("prof-encode a --compress -o b.profraw");
    let expected = "b.profraw: sample profile, extbinary version 103 (contexts, probes, preinlined, compressed); read by LLVM 14 and later\n";
    assert_eq!(dir.ok("prof-detect b.profraw"), expected);
    for (line, fields) in [
        ("prof-detect --json a", json!(["a", "sample", "text", null])),
        ("prof-detect --json b.profraw", json!(["b.profraw", "sample", "extbinary", 103])),
        ("prof-decode a | prof-detect --json", json!(["-", "sample", "stream", 1])),
    ] {
        let found = dir.json(line);
        assert_eq!(
            json!([found["path"], found["family"], found["encoding"], found["version"]]),
            fields
        );
    }
}

#[test]
fn only_check_reads_it_all() {
    let dir = Scratch::with(&[("a", &format!("{PLAIN} 2: oops\n")), ("good", PLAIN)]);
    assert_says(&dir.ok("prof-detect a"), &["sample profile, text"]);
    let report = dir.fails(
        "prof-detect --check a good",
        &["a: damaged sample profile (text) at line 8", "`oops`"],
    );
    assert_says(&report, &["good: sample profile, text", "; ok"]);
}

#[test]
fn neighbouring_formats_are_refused_by_name_with_the_tool_to_use() {
    let dir = Scratch::with(&[]);
    for (bytes, words) in [
        (&b"\x81rforpm\xff\x05\0\0\0\0\0\0\0"[..], ["MemProf", "llvm-profdata"]),
        (b"---\nHeapProfileRecords:\n", ["MemProf", "llvm-profdata"]),
        (b"CTXP\x01\0\0\0", ["contextual", "llvm-ctxprof-util"]),
        (b"PERFILE2h\0\0\0", ["perf.data", "llvm-profgen"]),
        (b"\x7fELF\x02\x01", ["executable", "run the instrumented program"]),
        (b"adcg*22B\x11\x22\x33\x44\0\0\0\xa1", [".gcda", "gcov"]),
        (b"[\n {\"type\": \"begin\"}]", ["one array", "jq -c"]),
        (b"main:1:1\r 1: 1\r", ["carriage returns", "LF"]),
        (b"1 main 0 1 main 4 0 1\r1 main 4 1 main 8 0 1\r", ["carriage returns", "LF"]),
        (b"Dear reader,\nhello\n", ["not a profile", "profpipe reads"]),
    ] {
        dir.write("a", bytes);
        dir.fails("prof-detect a", &words);
        dir.fails("prof-merge a", &words);
    }
}

#[test]
fn terminal_escapes_in_paths_and_content_stay_text() {
    let dir = Scratch::with(&[("d/\x1b[2Ja", "f:1:1\n 1: \x1b[2J\n")]);
    let outcome = dir.run("prof-detect --check d");
    assert_says(&outcome.stderr, &["d/\\u001b[2Ja", "`\\u001b[2J`"]);
    assert!(!outcome.stderr.contains('\x1b') && !outcome.stdout.contains(&0x1b));
}
