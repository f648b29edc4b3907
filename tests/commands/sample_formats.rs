//! Sample encodings that we do not write, assembled field by field, and the limits of each.

use profpipe::names::name_hash;

use crate::support::{Assembly, Scratch, assert_says};
use crate::{CONTEXTS, PLAIN};

const SMALL: &str = "main:15:2\n 1: 10 foo:7\n 3.1: foo:5\n  2: 5\n";

/// `SMALL` as a record, with `foo` at index 0 and `main` at 1.
const RECORD: [u64; 21] = [2, 1, 15, 1, 1, 0, 10, 1, 0, 7, 1, 3, 1, 0, 5, 1, 2, 0, 5, 0, 0];

fn new() -> Assembly {
    Assembly::default()
}

fn header(format: u8, version: u64) -> Assembly {
    new().ulebs(&[u64::from_be_bytes(*b"SPROF42\0") | u64::from(format), version])
}

fn summary() -> Assembly {
    new().ulebs(&[15, 10, 2, 2, 1, 0])
}

fn names() -> Assembly {
    new().ulebs(&[2]).bytes("foo\0main\0")
}

fn extbinary(version: u64, sections: &[(u64, u64, Assembly)]) -> Assembly {
    let mut file = header(4, version).u64s(&[sections.len() as u64]);
    let mut offset = (file.0.len() + 32 * sections.len()) as u64;
    for (kind, flags, payload) in sections {
        file = file.u64s(&[*kind, *flags, offset, payload.0.len() as u64]);
        offset += payload.0.len() as u64;
    }
    sections.iter().fold(file, |file, section| file.bytes(&section.2))
}

fn sections() -> Vec<(u64, u64, Assembly)> {
    vec![
        (1, 0, summary()),
        (2, 0, names()),
        (4, 0, new().ulebs(&[1, 1, 0])),
        (32, 0, new().ulebs(&RECORD)),
    ]
}

fn with_file(file: Assembly) -> Scratch {
    let dir = Scratch::with(&[("small", SMALL)]);
    dir.write("a", file);
    dir
}

#[test]
fn binary_102_to_104_are_read_and_others_refused_by_number() {
    for (version, summary) in [(102, new()), (103, summary()), (104, summary())] {
        let dir = with_file(header(0xff, version).bytes(summary).bytes(names()).ulebs(&RECORD));
        assert_eq!(dir.ok("prof-encode a --format text"), SMALL);
        assert_eq!(dir.json("prof-detect --check --json a")["version"], version);
    }
    with_file(header(0xff, 105)).fails("prof-json a", &["version 105"]);
}

#[test]
fn a_binary_cut_between_records_is_noticed() {
    let dir = with_file(header(0xff, 103).bytes(summary()).bytes(names()));
    dir.fails("prof-json a", &["1 functions that the summary lists, found 0"]);
}

#[test]
fn every_form_of_hashed_name_table_is_read() {
    let hashes = [name_hash(b"foo"), name_hash(b"main")];
    let compact = header(2, 103).bytes(summary()).ulebs(&[2]).ulebs(&hashes);
    let start = compact.0.len() as u64 + 8;
    let compact = compact.u64s(&[start + RECORD.len() as u64]).ulebs(&RECORD).ulebs(&[1, 1, start]);
    let with_table = |version, flags: u64, table| {
        let mut sections = sections();
        sections[1] = (2, flags << 32, table);
        if flags & 8 != 0 {
            sections[2] = (4, 2 << 32, new().u32s(&[0]));
        }
        extbinary(version, &sections)
    };
    for file in [
        compact,
        with_table(103, 1, new().ulebs(&[2]).ulebs(&hashes)),
        with_table(104, 3, new().ulebs(&[2]).u64s(&hashes)),
        with_table(104, 11, new().ulebs(&[1, 0, 1]).u64s(&hashes)),
    ] {
        let dir = with_file(file);
        assert_eq!(dir.bytes("prof-encode a"), dir.bytes("prof-encode small --use-md5"));
        assert_says(&dir.ok("prof-detect --check a"), &["; ok"]);
    }
}

#[test]
fn unknown_flags_and_profile_sections_are_refused_by_name() {
    let record = || new().ulebs(&RECORD);
    for (extra, words) in [
        ((33, 0, record()), "composite profile section (type 33)"),
        ((40, 0, record()), "unknown section of type 40"),
        ((3, 1 << 32, new().u64s(&[1])), "MD5 symbol list"),
        ((5, 1 << 40, new().ulebs(&[1])), "flag bit 40 on its function metadata section"),
        ((32, 1 << 2, record()), "flag bit 2 on its function section"),
    ] {
        let mut sections = sections();
        sections.push(extra);
        with_file(extbinary(104, &sections)).fails("prof-json a", &[words]);
    }
    let mut sections = sections();
    sections.push((9, 0, record()));
    assert_eq!(with_file(extbinary(103, &sections)).ok("prof-encode a --format text"), SMALL);
}

#[test]
fn llvm_13s_contexts_and_metadata_are_read() {
    let dir = with_file(extbinary(
        103,
        &[
            (1, 1 << 33, summary()),
            (2, 0, new().ulebs(&[1]).bytes("[main:3 @ foo]\0")),
            (32, 0, new().ulebs(&[1, 0, 9, 1, 1, 0, 9, 0, 0])),
            (5, 3 << 32, new().ulebs(&[0, 77, 1])),
        ],
    ));
    assert_eq!(
        dir.ok("prof-encode a --format text"),
        "[main:3 @ foo]:9:1\n 1: 9\n !CFGChecksum: 77\n !Attributes: 1\n"
    );
    assert_says(&dir.ok("prof-detect a"), &["LLVM 13\n"]);
}

#[test]
fn check_reports_a_wrong_summary_and_a_wrong_offset_table() {
    let mut wrong = sections();
    wrong[0].2 = new().ulebs(&[16, 10, 2, 2, 1, 1, 900_000, 10, 1]);
    wrong[2].2 = new().ulebs(&[1, 1, 3]);
    let dir = with_file(extbinary(103, &wrong));
    dir.fails(
        "prof-detect --check a",
        &["total count is 15, not 16", "cutoff 900000", "offset table"],
    );
    assert_eq!(dir.json("prof-summarize a --format json")["total"], 15);
    assert_says(&dir.ok("prof-encode a | prof-detect --check"), &["; ok"]);
}

#[test]
fn a_cut_extbinary_gives_the_size_expected_and_found() {
    let mut file = extbinary(103, &sections());
    let size = file.0.len();
    file.0.pop();
    let words = [
        "a: damaged sample profile (extbinary) at byte",
        &format!("{size} bytes"),
        &format!("found {}", size - 1),
    ];
    with_file(file).fails("prof-json a", &words);
}

fn gcov(version: u32, is_version_3: bool, functions: u32) -> Assembly {
    let string = |text: &str| match (version, is_version_3) {
        (2 | 3, _) | (_, true) => new().u32s(&[text.len() as u32 + 1]).bytes(text).bytes([0]),
        _ => {
            new().u32s(&[text.len() as u32 / 4 + 1]).bytes(text).bytes(vec![0; 4 - text.len() % 4])
        }
    };
    let only_3 = |part: Assembly| if is_version_3 { part } else { new() };
    let name = |text| string(text).bytes(only_3(new().u32s(&[0])));
    let function = new().u64s(&[2]).bytes(only_3(new().u64s(&[1234]))).u32s(&[1, 1, 1]);
    let function = function.u32s(&[1 << 16, 1]).u64s(&[10]).u32s(&[7]).u64s(&[0, 7]);
    let function = function.u32s(&[3 << 16 | 1, 0, 1, 0, 2 << 16, 0]).u64s(&[5]);
    new()
        .bytes("adcg")
        .u32s(&[version, 0])
        .bytes(only_3(
            new().u32s(&[0xa800_0000]).u64s(&[15, 10, 2, 2, 1, 1]).u32s(&[10_000]).u64s(&[10, 1]),
        ))
        .u32s(&[0xaa00_0000, 0])
        .bytes(only_3(new().u32s(&[1]).bytes(string("a.c"))))
        .u32s(&[2])
        .bytes(name("foo"))
        .bytes(name("main"))
        .u32s(&[0xac00_0000, 0, functions])
        .bytes(function.0.repeat(functions as usize))
}

#[test]
fn every_gcov_version_is_read_and_written_back_as_version_2() {
    for (version, is_version_3) in
        [(1, false), (2, false), (3, true), (0x3430_372a, false), (0x3430_372a, true)]
    {
        let dir = with_file(gcov(version, is_version_3, 1));
        assert_eq!(dir.ok("prof-encode a --format text"), SMALL);
        assert_eq!(
            dir.ok("prof-decode a | prof-merge | prof-encode | prof-encode --format text"),
            SMALL
        );
        assert_says(&dir.ok("prof-merge a a | prof-encode | prof-detect"), &["gcov version 2"]);
        assert_says(&dir.ok("prof-merge a small | prof-encode | prof-detect"), &["extbinary"]);
    }
}

#[test]
fn a_gcov_alias_adds_only_its_head_count() {
    assert_eq!(
        with_file(gcov(2, false, 2)).ok("prof-encode a --format text"),
        SMALL.replace(":15:2", ":15:4")
    );
}

#[test]
fn text_in_any_order_with_repeats_is_added_up() {
    let dir = Scratch::with(&[(
        "a",
        "f:1:1\n 3: g:1\n  1: 1\n 1: 1 b:1 a:1 b:1\n 3: g:2\n      1: 2\n 1: 2\nf:2:2\n 1: 4 a:5\n",
    )]);
    assert_eq!(dir.ok("prof-encode a --format text"), "f:3:3\n 1: 7 a:6 b:2\n 3: g:3\n  1: 3\n");
}

#[test]
fn names_may_hold_colons_and_spaces() {
    let text = "[ns::a<int, b>:1 @ ns::b]:10:1\n 1: 10 x:y:7 a<b c>::d:3\n 2: op new(a::b):4\n";
    let dir = Scratch::with(&[("a", text)]);
    assert_eq!(dir.ok("prof-encode a | prof-encode --format text"), text);
    assert_eq!(dir.json("prof-json a")[0]["name"], "ns::b");
}

#[test]
fn a_name_that_would_read_back_as_another_is_refused() {
    let dir = Scratch::with(&[("a", PLAIN)]);
    for (name, format) in
        [(r"a\\nb", "text"), ("#x", "text"), ("a:1 b", "text"), (r"a\\u0000b", "extbinary")]
    {
        dir.fails(
            &format!("prof-decode a | sed 's/foo/{name}/g' | prof-encode --format {format}"),
            &["cannot hold the name"],
        );
    }
}

#[test]
fn json_is_read_back_in_both_forms() {
    for text in [PLAIN, CONTEXTS] {
        let dir = Scratch::with(&[("a", text)]);
        assert_eq!(dir.ok("prof-json a | prof-encode --format text"), text);
        assert_eq!(dir.ok("prof-json --compact a | prof-encode --format text"), text);
    }
    assert_eq!(Scratch::with(&[("a", "[]\n")]).ok("prof-encode a | prof-json"), "[]\n");
}

#[test]
fn inlining_is_read_to_its_limit_and_refused_past_it() {
    let nested = |depth: usize| {
        (1..=depth).fold(String::from("f:1:1\n"), |text, d| text + &" ".repeat(d) + "1: g:1\n")
    };
    let dir = Scratch::with(&[("deep", &nested(500)), ("deeper", &nested(501))]);
    for format in ["extbinary", "stream", "json"] {
        assert_eq!(
            dir.ok(&format!("prof-merge deep --format {format} | prof-encode --format text")),
            nested(500)
        );
    }
    dir.fails("prof-json deeper", &["line 502", "at most 500 deep"]);
    dir.write(
        "json",
        format!("[{}", r#"{"name":"f","total":1,"callsites":[{"samples":["#.repeat(100_000)),
    );
    dir.fails("prof-json json", &["at most 500 deep"]);
    let record = new().ulebs(&[0, 0, 0]).bytes([0, 1, 1, 0, 0, 0].repeat(100_000));
    with_file(header(0xff, 102).bytes(names()).bytes(record))
        .fails("prof-json a", &["at most 500 deep"]);
}
