//! Output: its encoding, and that it is whole or absent.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::PLAIN;
use crate::support::Scratch;

fn large() -> String {
    (0..20_000).map(|n| format!("function_{n}:{n}:0\n 1: {n}\n")).collect()
}

#[test]
fn the_name_of_the_output_picks_its_encoding() {
    let dir = Scratch::with(&[("a", PLAIN)]);
    for (name, encoding) in [
        ("x.txt", "text"),
        ("x.proftext", "text"),
        ("x.JSON", "json"),
        ("x.jsonl", "stream"),
        ("x.csv", "extbinary"),
        ("x", "extbinary"),
    ] {
        assert_eq!(
            dir.json(&format!("prof-merge a -o {name} && prof-detect --json {name}"))["encoding"],
            encoding
        );
    }
    assert_eq!(
        dir.json("prof-merge a -o x.txt --format binary && prof-detect --json x.txt")["encoding"],
        "binary"
    );
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let dir = Scratch::with(&[("a", &large()), ("d/out", "old")]);
    dir.fails("ulimit -f 8; prof-merge a -o d/out", &["cannot write d/out"]);
    assert_eq!((dir.read("d/out"), dir.ok("ls -A d")), (b"old".to_vec(), "out\n".into()));
    dir.fails("prof-merge a -o nowhere/out", &["cannot write nowhere/out"]);
    if cfg!(target_os = "linux") {
        dir.fails("prof-json a > /dev/full", &["cannot write standard output"]);
    }
}

#[test]
fn permissions_and_links_are_kept() {
    let dir = Scratch::with(&[("a", PLAIN), ("old.txt", "")]);
    let mode = |name| fs::metadata(dir.path(name)).unwrap().permissions().mode() & 0o777;
    dir.ok("umask 027; chmod 664 old.txt; ln -s old.txt link.txt; ln -s later.txt dangling.txt; prof-merge a -o link.txt; prof-merge a -o dangling.txt");
    assert_eq!((mode("old.txt"), mode("later.txt")), (0o664, 0o640));
    assert!(dir.path("link.txt").is_symlink() && dir.path("dangling.txt").is_symlink());
    assert_eq!(dir.read("old.txt"), PLAIN.as_bytes());
}

#[test]
fn pipes_and_devices_are_written_to() {
    let dir = Scratch::with(&[("a", PLAIN), ("log", "kept\n")]);
    assert_eq!(
        dir.ok("mkfifo p; prof-merge a -o p & prof-encode p --format text; test -p p"),
        PLAIN
    );
    dir.ok("prof-merge a -o /dev/null; test -c /dev/null");
    dir.ok("prof-merge a --format text -o /dev/stdout >> log");
    assert_eq!(dir.ok("cat log"), format!("kept\n{PLAIN}"));
}

#[test]
fn a_closed_pipe_ends_the_command_silently() {
    let dir = Scratch::with(&[("a", &large())]);
    assert_eq!(dir.ok("prof-json a | head -n 1"), "[\n");
}

#[test]
fn the_bytes_do_not_depend_on_the_number_of_threads() {
    let dir = Scratch::with(&[("a", &large().repeat(4))]);
    let merged = |jobs| {
        dir.bytes(&format!("prof-decode -j {jobs} a a | prof-merge -j {jobs} --compress -o -"))
    };
    let expected = merged(1);
    assert!([2, 3, 16].into_iter().all(|jobs| merged(jobs) == expected));
}
