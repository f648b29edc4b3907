//! Every version and form of instrumentation profile.

use serde_json::{Value, json};

use crate::support::raw::{BYTE_COVERAGE, Function, IR, Raw, TEMPORAL, function};
use crate::support::{Scratch, assert_says, utf16};

/// A program with all that a raw version can hold.
pub fn program(version: u64) -> Raw {
    let vtable_sites = if version >= 10 { vec![vec![(40, 6), (999, 1)]] } else { vec![] };
    let sites =
        [vec![vec![(1, 7), (77, 1), (78, 1)], vec![]], vec![vec![(8, 2), (16, 3)]], vtable_sites];
    let bitmap = if version >= 9 { vec![5, 0, 255] } else { vec![] };
    let functions = [
        Function { sites, ..function("main", 24, &[1, 9]) },
        Function { bitmap, ..function("a.c;f", 7, &[7, 0, 3]) },
    ];
    Raw {
        build_id: if version >= 6 { vec![0xab, 0xcd, 0x01] } else { vec![] },
        vtables: if version >= 10 { vec!["_ZTV1A", "_ZTV1B"] } else { vec![] },
        ..Raw::new(version, IR, &functions)
    }
}

fn expected(version: u64) -> Value {
    let mut functions = json!([
        {"name": "a.c;f", "hash": "0x0000000000000007", "counts": [7, 0, 3]},
        {"name": "main", "hash": "0x0000000000000018", "counts": [1, 9],
         "calls": [[{"name": "a.c;f", "count": 7}, {"name": null, "count": 1}, {"name": null, "count": 1}], []],
         "sizes": [[{"size": 16, "count": 3}, {"size": 8, "count": 2}]]},
    ]);
    if version >= 9 {
        functions[0]["bitmap"] = json!([5, 0, 255]);
    }
    if version >= 10 {
        functions[1]["vtables"] =
            json!([[{"name": "_ZTV1B", "count": 6}, {"name": null, "count": 1}]]);
    }
    functions
}

fn version_of(dir: &Scratch, line: &str) -> Value {
    dir.json(&format!("{line} | prof-detect --check --json"))["version"].clone()
}

#[test]
fn every_raw_version_is_read_on_every_machine() {
    let dir = Scratch::with(&[]);
    for (version, indexed) in [(4, 5), (5, 7), (6, 7), (7, 7), (8, 7), (9, 11), (10, 12), (11, 14)]
    {
        for (is_big_endian, pointer_bytes) in [(false, 8), (false, 4), (true, 8), (true, 4)] {
            dir.write("a", Raw { is_big_endian, pointer_bytes, ..program(version) }.bytes());
            for line in [
                "prof-json a",
                "prof-decode a | prof-json",
                "prof-encode a | prof-json",
                "prof-encode a --format text | prof-json",
            ] {
                assert_eq!(
                    dir.json(line)["functions"],
                    expected(version),
                    "{line}: {version} {is_big_endian} {pointer_bytes}"
                );
            }
        }
        assert_eq!(version_of(&dir, "prof-decode a | prof-encode"), indexed);
    }
}

#[test]
fn version_7_may_have_relative_pointers() {
    let dir = Scratch::with(&[]);
    dir.write("a", Raw { is_relative: true, ..program(7) }.bytes());
    assert_eq!(dir.json("prof-json a")["functions"], expected(7));
    dir.write("a", Raw { is_relative: false, ..program(10) }.bytes());
    dir.fails("prof-json a", &["at byte", "different LLVM releases"]);
}

#[test]
fn other_versions_and_unknown_flags_are_refused_by_number() {
    let dir = Scratch::with(&[]);
    for (raw, words) in [
        (Raw::new(3, 0, &[]), "version 3"),
        (Raw::new(12, 0, &[]), "version 12"),
        (Raw::new(10, 1 << 54, &[]), "bit 54"),
    ] {
        dir.write("a", raw.bytes());
        dir.fails("prof-merge a", &[words]);
    }
    dir.write("a", program(10).bytes());
    let mut indexed = dir.bytes("prof-encode a");
    indexed[8] = 15;
    dir.write("b", &indexed);
    dir.fails("prof-merge b", &["version 15"]);
}

#[test]
fn a_memprof_section_is_dropped_only_when_asked() {
    let dir = Scratch::with(&[("a", "f\n1\n1\n5\n")]);
    let mut indexed = dir.bytes("prof-encode a");
    indexed[15] |= 0x40;
    dir.write("b", &indexed);
    dir.fails("prof-merge b -o c", &["MemProf", "--drop-memprof"]);
    assert_eq!(dir.bytes("prof-merge b --drop-memprof -o -"), dir.bytes("prof-encode a"));
}

#[test]
fn several_profiles_in_a_file_add_up() {
    let dir = Scratch::with(&[]);
    let library = Raw { build_id: vec![1], ..Raw::new(10, IR, &[function("main", 24, &[2, 1])]) };
    dir.write(
        "a",
        [program(10).bytes(), vec![0; 16], Raw::new(10, 0, &[]).bytes(), library.bytes()].concat(),
    );
    let found = dir.json("prof-json a");
    assert_eq!(
        (&found["functions"][1]["counts"], &found["build_ids"]),
        (&json!([3, 10]), &json!(["01", "abcd01"]))
    );
    dir.write("a", [program(10).bytes(), Raw { flags: 0, ..library }.bytes()].concat());
    dir.fails("prof-json a", &["IR instrumentation", "front-end"]);
}

#[test]
fn byte_coverage_and_timestamps_are_decoded() {
    let dir = Scratch::with(&[]);
    let stamped =
        |name, time: u8, last| function(name, 1, &[time.into(), 0, 0, 0, 0, 0, 0, 0, 0, last]);
    dir.write(
        "a",
        Raw::new(
            8,
            IR | BYTE_COVERAGE | TEMPORAL,
            &[stamped("late", 2, 0xff), stamped("early", 1, 0), stamped("never", 0, 1)],
        )
        .bytes(),
    );
    for line in ["", "| prof-encode", "| prof-encode --format text"] {
        let found = dir.json(&format!("prof-merge a --weighted-input 2,a {line} | prof-json"));
        assert_eq!(
            [&found["functions"][0]["counts"], &found["functions"][1]["counts"]],
            [&json!([3, 3]), &json!([3, 0])]
        );
        assert_eq!(found["traces"], json!([{"weight": 3, "functions": ["early", "late"]}]));
    }
    assert_eq!(version_of(&dir, "prof-encode a"), 10);
    dir.fails("prof-encode a --llvm 16", &["LLVM 16 cannot hold temporal traces"]);
}

#[test]
fn gpu_uniformity_is_summed_before_it_is_judged() {
    let dir = Scratch::with(&[]);
    for (name, uniform) in [("a", [100, 85, 0]), ("b", [100, 100, 90])] {
        dir.write(
            name,
            Raw::new(
                11,
                IR,
                &[Function { uniform: uniform.to_vec(), ..function("kernel", 1, &[100; 3]) }],
            )
            .bytes(),
        );
    }
    assert_eq!(
        dir.json("prof-merge a b | prof-encode | prof-json")["functions"][0]["uniformity"],
        json!([0b1111_1011])
    );
    dir.fails("prof-encode a --llvm 22", &["uniformity"]);
}

#[test]
fn a_release_gets_its_version_and_loses_nothing_unasked() {
    let dir = Scratch::with(&[]);
    dir.write("old", program(8).bytes());
    for (llvm, version) in [
        (5, 4),
        (9, 5),
        (11, 6),
        (14, 7),
        (15, 8),
        (16, 9),
        (17, 10),
        (18, 11),
        (21, 12),
        (22, 13),
        (23, 14),
    ] {
        assert_eq!(version_of(&dir, &format!("PROF_LLVM={llvm} prof-merge old -o -")), version);
        assert_eq!(
            version_of(&dir, &format!("prof-merge old --llvm {llvm} | PROF_LLVM=6 prof-encode")),
            version
        );
        assert_eq!(
            dir.json(&format!("prof-encode old --llvm {llvm} | prof-json"))["functions"],
            expected(8)
        );
    }
    dir.write("new", program(10).bytes());
    dir.fails("prof-encode new --llvm 18", &["MC/DC", "--lossy"]);
    dir.warns("prof-encode new --llvm 18 --lossy -o out", &["MC/DC", "vtable"]);
    assert_eq!(dir.json("prof-json out")["functions"], expected(8));
    dir.write("18", program(9).bytes());
    assert_eq!(version_of(&dir, "prof-encode 18 --llvm 22"), 11);
    dir.fails("prof-merge 18 new", &["18 has MC/DC bitmaps as LLVM 18", "new has"]);
    dir.ends("PROF_LLVM=x prof-encode old", 2, &["PROF_LLVM"]);
}

#[test]
fn sparse_keeps_namesakes_of_functions_that_ran() {
    let dir = Scratch::with(&[("a", "f\n1\n1\n0\nf\n2\n1\n5\ng\n1\n2\n0\n0\n")]);
    for line in ["prof-merge a --sparse -o -", "prof-merge a --sparse | prof-encode"] {
        let found = dir.ok(&format!("{line} | prof-decode"));
        assert_eq!(
            (found.matches(r#""name":"f""#).count(), found.matches(r#""name":"g""#).count()),
            (2, 0)
        );
    }
}

#[test]
fn text_as_people_save_it_reads_as_the_clean_file() {
    let dir = Scratch::with(&[]);
    dir.write("a", program(10).bytes());
    let clean = dir.ok("prof-encode a --format text");
    for saved in [
        utf16(&clean),
        clean.replace('\n', " \t\r\n\n").into(),
        format!("\u{feff}{}", clean.trim_end()).into(),
    ] {
        dir.write("b", saved);
        assert_eq!(dir.ok("prof-encode b --format text"), clean);
    }
    dir.write("b", "f\n1\n2\n5\n-1\n");
    dir.fails("prof-json b", &["b: damaged instr profile (text) at line 5", "a count", "`-1`"]);
}

#[test]
fn detect_names_the_build_and_the_releases_of_a_cut_file() {
    let dir = Scratch::with(&[]);
    dir.write("a", &program(8).bytes()[..120]);
    let line = "a: instr profile, raw version 8 (ir); build id abcd01; read by LLVM 14 to 17, Rust 1.60 to 1.77\n";
    assert_eq!(dir.ok("prof-detect a"), line);
    assert_eq!(dir.fails("prof-detect --check a", &["found 120"]), line);
}

#[test]
fn check_reports_a_wrong_summary_and_a_name_that_cannot_be_found() {
    let dir = Scratch::with(&[("a", "some_function\n1\n1\n5\n")]);
    let sound = dir.bytes("prof-encode a");
    let name = sound.windows(4).position(|bytes| bytes == b"some").unwrap();
    for (at, words) in [(88, "number of functions is 1, not 0"), (name, "a compiler would miss it")]
    {
        let mut file = sound.clone();
        file[at] ^= 1;
        dir.write("b", file);
        dir.fails("prof-detect --check b", &[words]);
    }
}

#[test]
fn the_summary_says_how_much_was_reached_in_each_instrumentation() {
    let functions = "f\n1\n3\n90\n10\n0\ng\n2\n1\n0\nf\n0x1000000000000001\n1\n7\n";
    let dir = Scratch::with(&[("cs", &format!(":csir\n{functions}")), ("fe", functions)]);
    let found = dir.json("prof-summarize cs --format json");
    let keys = [
        "functions",
        "functions_reached",
        "counters",
        "counters_reached",
        "total",
        "max_function_count",
        "max_internal_count",
    ];
    assert_eq!(json!(keys.map(|key| &found[key])), json!([2, 1, 4, 2, 100, 90, 10]));
    assert_eq!(found["context_sensitive"]["total"], 7);
    assert_says(&dir.ok("prof-summarize fe"), &["front_end", " 107\n"]);
}

#[test]
fn indexed_files_that_differ_only_in_a_name_are_not_taken_for_one_binarys() {
    let scratch = Scratch::with(&[("f.txt", "f\n7\n1\n1\n"), ("g.txt", "g\n7\n1\n10\n")]);
    scratch.ok("prof-encode f.txt -o f.profdata && prof-encode g.txt -o g.profdata");
    let inputs =
        ["f", "f", "g", "f", "g", "g", "g"].map(|name| format!("{name}.profdata")).join(" ");
    let merged = scratch.json(&format!("prof-merge -j 1 {inputs} | prof-json"))["functions"].take();
    let counts = |index: usize| (&merged[index]["name"], &merged[index]["counts"]);
    assert_eq!([counts(0), counts(1)], [(&json!("f"), &json!([3])), (&json!("g"), &json!([40]))]);
}
