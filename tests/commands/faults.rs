//! Killed commands, full disks, inputs that change, and inputs of awkward size or shape.

use std::os::unix::fs::PermissionsExt;

use crate::PLAIN;
use crate::support::{Scratch, assert_says};

/// Large enough to be mapped, and to take a while.
fn large(count: u32) -> String {
    (0..60_000)
        .map(|n| format!("a_function_with_a_long_name_{n:05}:{count}:1\n 1: {count}\n"))
        .collect()
}

#[test]
fn a_killed_merge_leaves_the_old_output_or_the_whole_new_one() {
    let dir = Scratch::with(&[("d/a", &large(1)), ("d/b", &large(2))]);
    let new = dir.bytes("prof-merge d --format text");
    for milliseconds in (0..200).step_by(13) {
        dir.write("d/out.txt", PLAIN);
        dir.run(&format!(
            "prof-merge d -o d/out.txt & sleep 0.{milliseconds:03}; kill -9 $!; wait"
        ));
        assert!([PLAIN.as_bytes(), &new].contains(&&*dir.read("d/out.txt")), "{milliseconds}");
    }
    // Whatever those left behind is no input.
    assert_eq!(dir.ok("prof-merge d -o d/out.txt; cat d/out.txt").as_bytes(), new);
}

#[test]
fn two_merges_onto_one_output_leave_one_of_their_results() {
    let dir = Scratch::with(&[("a", &large(1)), ("b", &large(2))]);
    for _ in 0..3 {
        assert_eq!(dir.ok("umask 022; rm -f out.txt; prof-merge a -o out.txt & prof-merge b -o out.txt; wait $!; ls -A"), "a\nb\nout.txt\n");
        assert!([dir.read("a"), dir.read("b")].contains(&dir.read("out.txt")));
        assert_eq!(dir.path("out.txt").metadata().unwrap().permissions().mode() & 0o777, 0o644);
    }
}

#[test]
fn every_command_fails_when_the_disk_is_full_and_keeps_the_old_output() {
    let dir = Scratch::with(&[("a", PLAIN), ("out", "old")]);
    for command in [
        "decode",
        "encode",
        "merge",
        "json",
        "summarize",
        "filter",
        "diff a",
        "report",
        "compat merge --sample",
        "compat show --sample",
    ] {
        // Standard error is a pipe, which the limit on the size of files does not reach.
        dir.fails(&format!("ulimit -f 0; prof-{command} a -o out"), &["cannot write out"]);
        assert_eq!(dir.ok("cat out; ls -A"), "olda\nout\n", "{command}");
        dir.fails(
            &format!("ulimit -f 0; prof-{command} a > empty"),
            &["cannot write standard output"],
        );
        dir.ok("rm empty");
    }
}

#[test]
fn a_mapped_input_may_be_removed_but_not_shortened() {
    let dir = Scratch::with(&[("text", &large(1))]);
    let expected = dir.bytes("prof-encode text -o whole; prof-decode whole | wc -l");
    // The command waits for its reader after the first block, with most of its input still unread.
    let interrupt = |change: &str| {
        format!(
            "cp whole a; (prof-decode a; echo $? > status) | (head -c 99999; {change}; cat) > out; cat status"
        )
    };
    assert_eq!(dir.ok(&interrupt("rm a")), "0\n");
    assert_eq!(dir.bytes("cat out | wc -l"), expected);
    assert_eq!(dir.warns(&interrupt(": > a"), &["cut short"]), "1\n");
    dir.fails("prof-json out", &["cut"]);
}

#[test]
fn a_compression_bomb_is_refused_by_its_ratio() {
    let dir = Scratch::with(&[]);
    let frame =
        zstd::encode_all(format!("f:1:1\n{}", " 1: 1\n".repeat(1 << 20)).as_bytes(), 1).unwrap();
    dir.write("bomb", frame.repeat(4000));
    dir.fails("prof-merge bomb", &["bomb", "times as large", "unpack it"]);
    if cfg!(target_os = "linux") {
        dir.fails("ulimit -v 200000; prof-merge -j 1 bomb", &["bomb"]);
    }
}

#[test]
fn awkward_shapes_take_no_longer_than_their_size() {
    let repeated = |line: fn(u32) -> String| (0..100_000).rev().map(line).collect::<String>();
    let dir = Scratch::with(&[
        ("targets", &format!("f:1:1\n 1: 1{}\n", repeated(|n| format!(" t{n}:{n}")))),
        ("giant", &format!("f:1:1\n{}", repeated(|n| format!(" {n}.1: g:1\n  1: 1\n")))),
        (
            "callees",
            &format!("[f]:1:1\n 1: 1\n{}", repeated(|n| format!("[f:{n} @ g]:1:1\n 1: 1\n"))),
        ),
        ("namesakes", &repeated(|n| format!("f\n{n}\n1\n1\n"))),
        (
            "values",
            &format!(":ir\nf\n1\n1\n1\n1\n0\n1\n100000\n{}", repeated(|n| format!("t{n}:{n}\n"))),
        ),
        ("edges", &repeated(|n| format!("1 f 0 1 g{n} 0 0 1\n"))),
    ]);
    for name in ["targets", "giant", "callees", "namesakes", "values", "edges"] {
        let steps = if name == "callees" { "--nest" } else { "--scale 2" };
        let line = format!(
            "prof-merge {name} {name} | prof-filter {steps} -o out.jsonl; prof-diff out.jsonl out.jsonl"
        );
        assert_says(&dir.ok(&line), &["100.00%"]);
    }
}
