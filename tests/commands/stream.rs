//! The record stream and its envelope.

use crate::support::{Scratch, assert_says, utf16};
use crate::{DOUBLED, PLAIN};

#[test]
fn the_stream_is_as_documented() {
    let dir = Scratch::with(&[("app.prof", "main:184019:0\n 4: 534\n")]);
    let expected = r#"{"type":"begin","stream":1}
{"type":"profile","family":"sample","encoding":"text","source":"app.prof"}
{"type":"function","name":"main","total":184019,"head":0,"body":[{"line":4,"samples":534}]}
{"type":"end"}
"#;
    assert_eq!(dir.ok("prof-decode app.prof"), expected);
    assert_eq!(dir.ok("prof-decode app.prof | prof-decode"), expected);
    assert!(!dir.ok("prof-merge app.prof").contains("source"));
}

#[test]
fn large_counts_are_strings_and_odd_names_are_bytes() {
    let dir = Scratch::with(&[]);
    let text = b"a\xff:9007199254740992:9007199254740991\n 1: 1 q\"\\\x1b:1\n";
    dir.write("a", text);
    assert_says(
        &dir.ok("prof-decode a"),
        &[r#""name":[97,255],"total":"9007199254740992","head":9007199254740991"#],
    );
    assert_eq!(dir.bytes("prof-decode a | prof-encode --format text"), text);
    dir.fails("prof-encode a --format json", &["not UTF-8"]);
}

#[test]
fn any_order_spacing_and_form_of_count_is_read() {
    let stream = r#"{ "stream": 1, "type": "begin", "by": "hand" }

{"family":"sample","type":"profile"}
{
  "callsites": [ { "samples": [ { "total": "70", "name": "foo", "body": null } ], "line": 3 } ],
  "body": [ {"samples": 19.5, "discriminator": 1, "line": 2},
{"calls": [{"samples": 7, "function": "f\u00e9"}], "note": {"type": "end"}, "line": 1, "samples": 1e1} ],
  "total": 99.6, "name": "main", "type": "function"
}
{"type":"end"}"#;
    let dir = Scratch::with(&[("a", stream)]);
    dir.write("b", utf16(stream));
    for file in ["a", "b"] {
        assert_eq!(
            dir.ok(&format!("prof-encode {file} --format text")),
            "main:100:0\n 1: 10 fé:7\n 2.1: 20\n 3: foo:70\n"
        );
    }
}

#[test]
fn streams_concatenate() {
    let dir = Scratch::with(&[("a", PLAIN)]);
    assert_eq!(dir.ok("(prof-decode a; prof-merge a) | prof-merge --format text"), DOUBLED);
    dir.fails("prof-decode a a | prof-json", &["one profile", "prof-merge"]);
}

#[test]
fn a_failed_stage_fails_every_later_one() {
    let dir = Scratch::with(&[("a", PLAIN), ("out", "old")]);
    for (line, words) in [
        ("prof-decode a missing | prof-merge --skip-bad | prof-encode -o out", "no `end` record"),
        ("prof-decode -f missing | prof-merge a - --skip-bad -o out", "no `end` record"),
        ("(prof-decode a missing; prof-decode a) | prof-merge -o out", "no `end` record"),
        ("true | prof-merge a - --skip-bad -o out", "the pipe is empty"),
        ("prof-decode a | grep function | prof-encode -o out", r#"select(.type != "function" or"#),
        ("prof-decode a | grep -v profile | prof-encode -o out", "no `profile` record"),
        ("prof-decode a | sed 's/\"stream\":1/\"stream\":2/' | prof-encode -o out", "version 2"),
        (
            "prof-decode a | sed 's/\"total\":7,/\"total\":-7,/' | prof-encode -o out",
            "record stream at line 4",
        ),
        ("prof-decode a | sed 's/\"total\":7,//' | prof-encode -o out", "missing field `total`"),
    ] {
        dir.fails(line, &[words]);
        assert_eq!(dir.read("out"), b"old");
    }
}

#[test]
fn a_stream_cut_anywhere_is_never_skipped() {
    let dir = Scratch::with(&[("a", "f:1:1\n 1: 1\n")]);
    let stream = dir.bytes("prof-decode a");
    for length in 1..stream.len() - 1 {
        dir.write("cut", &stream[..length]);
        dir.fails("prof-merge --skip-bad a cut", &["cut:", "stream is cut"]);
    }
}

#[test]
fn begin_is_flushed_before_any_input_is_opened() {
    let dir = Scratch::with(&[("a", PLAIN)]);
    for command in ["prof-decode", "prof-merge"] {
        // The input is written only once `begin` has been read, so anything else would hang.
        let line = format!(
            "rm -f p; mkfifo p; {command} p | (read -r first; cat a > p; echo \"$first\"; cat) | prof-encode --format text"
        );
        assert_eq!(dir.ok(&line), PLAIN);
    }
}

/// The file has every member of version 1. It never changes: users have stored streams like it.
#[test]
fn a_stored_stream_opens_whole() {
    let stored = include_str!("../stored/stream-1.jsonl");
    assert_eq!(Scratch::with(&[("stored", stored)]).ok("prof-decode stored"), stored);
}
