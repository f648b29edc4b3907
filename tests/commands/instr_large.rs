//! Instrumentation profiles that are large enough for threads to share.

use crate::support::{Scratch, assert_says};

const FUNCTIONS: u64 = 30_000;

/// A function in the text format, with a bitmap, a call of the next one and a vtable.
fn function(n: u64) -> String {
    let (name, next) = (format!("a_name_long_enough_to_fill_megabytes_{n}"), (n + 1) % FUNCTIONS);
    let site = format!("2\n0\n1\n1\na_name_long_enough_to_fill_megabytes_{next}:{}\n", n + 1);
    let site = format!("{site}2\n1\n1\n_ZTV{}:5\n", n % 7);
    format!("{name}\n7\n2\n{n}\n1\n$1\n{}\n{site}\n", n % 256)
}

/// `a.txt`, `a.profdata`, and `wrong.profdata`, in whose hash table every offset is two bytes off.
fn profiles() -> Scratch {
    let scratch = Scratch::with(&[("a.txt", &String::from_iter((0..FUNCTIONS).map(function)))]);
    scratch.ok("prof-encode a.txt -j 1 -o a.profdata");
    let mut bytes = scratch.read("a.profdata");
    let word = |at: usize| u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap()) as usize;
    let (table, buckets) = (word(32), word(word(32)));
    for offset in bytes[table + 16..][..8 * buckets].as_chunks_mut().0 {
        *offset = (u64::from_le_bytes(*offset) + 2).to_le_bytes();
    }
    scratch.write("wrong.profdata", &bytes);
    assert!(bytes.len() > 3 << 20);
    scratch
}

#[test]
fn threads_that_share_an_indexed_file_read_what_one_does() {
    let scratch = profiles();
    let expected = scratch.ok("prof-encode a.txt -j 1 --format text");
    for line in ["a.profdata -j 1", "a.profdata -j 4", "wrong.profdata -j 4"] {
        assert!(scratch.ok(&format!("prof-encode {line} --format text")) == expected, "{line}");
    }
    scratch.fails("prof-detect --check wrong.profdata", &["the hash table does not lead to"]);
}

#[test]
fn threads_that_share_a_text_file_read_what_one_does() {
    let text = format!(":ir\n{}", String::from_iter((0..FUNCTIONS).map(function)));
    let scratch = Scratch::with(&[
        ("a.txt", &text),
        ("crlf.txt", &text.replace('\n', "\r\n")),
        // The only blank lines are inside functions, where a cut is wrong.
        ("inside.txt", &text.replace("\n\n", "\n").replace("\n0\n1\n1\n", "\n0\n1\n1\n\n")),
        ("everywhere.txt", &text.replace('\n', "\n\n")),
        ("bad.txt", &text.replace("_29000\n7\n", "_29000\nseven\n")),
    ]);
    assert!(text.len() > 3 << 20);
    let expected = scratch.ok("prof-encode a.txt -j 1 --format text");
    for file in ["a.txt", "crlf.txt", "inside.txt", "everywhere.txt"] {
        assert!(
            scratch.ok(&format!("prof-encode {file} -j 4 --format text")) == expected,
            "{file}"
        );
    }
    assert!(scratch.bytes("prof-decode a.txt -j 4") == scratch.bytes("prof-decode a.txt -j 1"));
    let line = format!("line {}", 1 + 17 * 29_000 + 2);
    scratch.fails("prof-encode bad.txt -j 4 --format text", &[&line, "a function's hash"]);
}

#[test]
fn show_prints_the_same_from_a_file_a_pipe_and_a_wrong_hash_table() {
    let scratch = profiles();
    for (options, words) in [
        (
            "--topn=2",
            &["Total functions: 30000", "_29999, max count = 29999", "_29998, max count"][..],
        ),
        ("--all-functions --counts --ic-targets", &["_78,         78 ] (100.00%)", "\t1, 30000\n"]),
        ("--function=_2999 --detailed-summary --hot-func-list", &["Functions shown: 11\n"]),
        ("--function=_2999 --text", &["_29991:29991\n"]),
        ("--value-cutoff=5 --list-below-cutoff", &["_4: (Max = 4 Sum = 5)", "(< 5): 5\n"]),
        ("--covered", &["_29999\n"]),
    ] {
        let piped = scratch.ok(&format!("cat a.profdata | prof-compat show {options} -"));
        assert_says(&piped, words);
        for file in ["a.profdata", "wrong.profdata"] {
            assert!(
                scratch.ok(&format!("prof-compat show {options} {file}")) == piped,
                "{options} {file}"
            );
        }
    }
}

#[test]
fn show_prints_nothing_of_a_file_that_is_damaged_near_its_end() {
    let scratch = profiles();
    let mut bytes = scratch.read("a.profdata");
    let name = b"a_name_long_enough";
    let last = bytes.windows(name.len()).rposition(|window| window == name).unwrap();
    bytes[last - 8..last].fill(0xff);
    scratch.write("bad.profdata", bytes);
    for options in ["", "--all-functions", "--all-functions --text", "--covered"] {
        let words = ["bad.profdata", "truncated profile data"];
        assert_eq!(scratch.fails(&format!("prof-compat show {options} bad.profdata"), &words), "");
    }
}
