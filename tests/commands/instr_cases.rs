//! Situations with instrumentation profiles in which llvm-profdata fails or is silently wrong.

use serde_json::{Value, json};

use crate::instr_formats::program;
use crate::support::Scratch;
use crate::support::raw::{BYTE_COVERAGE, ENTRY_FIRST, Function, IR, Raw, function};

fn functions(dir: &Scratch, merge: &str) -> Value {
    dir.json(&format!("prof-merge {merge} | prof-json"))["functions"].clone()
}

#[test]
fn versions_and_encodings_mix_in_one_merge() {
    let dir = Scratch::with(&[("text", ":ir\nmain\n24\n2\n100\n0\n")]);
    dir.write("old", program(8).bytes());
    dir.write("new", program(10).bytes());
    dir.ok("prof-encode old -o indexed");
    let main = &functions(&dir, "old new text indexed")[1];
    assert_eq!((&main["counts"], &main["calls"][0][0]["count"]), (&json!([103, 27]), &json!(21)));
    assert_eq!(dir.json("prof-merge indexed new -o - | prof-detect --json")["version"], 12);
}

#[test]
fn the_hashes_decide_between_clang_19_and_22_before_any_filter() {
    let dir = Scratch::with(&[]);
    let (packed, narrow, wide) = (24, 0x0fff_0000_1234_5678, 0xf0ff_0000_1234_5678);
    for (flags, hash, other, version) in [
        (0, packed, packed, 12),
        (0, narrow, packed, 13),
        (0, narrow, wide, 12),
        (IR, narrow, narrow, 12),
    ] {
        dir.write("a", Raw::new(10, flags, &[function("f", hash, &[1])]).bytes());
        dir.write("b", Raw::new(10, flags, &[function("gone", other, &[0])]).bytes());
        for line in [
            "prof-merge a b --sparse -o -",
            "prof-decode a b | grep -v gone | prof-merge | prof-encode",
        ] {
            assert_eq!(
                dir.json(&format!("{line} | prof-detect --json"))["version"],
                version,
                "{line} {hash} {other}"
            );
        }
    }
}

#[test]
fn none_of_a_cut_file_is_added() {
    let dir = Scratch::with(&[("empty", "")]);
    let whole = program(10).bytes();
    dir.write("whole", &whole);
    for (length, words) in [(300, "found 300"), (whole.len() - 8, "bytes are left")] {
        dir.write("cut", &whole[..length]);
        assert_eq!(
            dir.warns("prof-merge --skip-bad cut whole", &["cut: damaged", words]),
            dir.ok("prof-merge whole")
        );
        dir.fails("prof-merge --skip-bad cut empty -o out", &["cut: damaged"]);
    }
}

#[test]
fn a_damaged_names_length_allocates_nothing() {
    let dir = Scratch::with(&[]);
    let mut file = Raw::new(10, 0, &[function("a_name_of_some_length_", 1, &[1])]).bytes();
    let names = file.len() - 24;
    file[names..names + 7].copy_from_slice(&[0xff, 0xff, 0xff, 0xff, 0xff, 0x7f, 4]);
    file[names + 11..].fill(0);
    dir.write("a", file);
    dir.fails(
        "prof-merge a",
        &["a: damaged instr profile (raw) at byte", "compressed bytes can hold"],
    );
}

#[test]
fn an_impossible_counter_is_damage() {
    let dir = Scratch::with(&[]);
    dir.write("a", Raw::new(10, 0, &[function("f", 1, &[1, 1 << 60])]).bytes());
    dir.fails("prof-merge a", &["at byte 200", "up to 2^56"]);
}

#[test]
fn weights_reach_values_that_only_the_newcomer_has() {
    let text = |values: &str| format!(":ir\nf\n1\n1\n1\n1\n1\n1\n{values}");
    let dir = Scratch::with(&[("a", &text("1\n1:10\n")), ("b", &text("2\n1:10\n2:10\n"))]);
    assert_eq!(
        functions(&dir, "a --weighted-input 5,b")[0]["sizes"],
        json!([[{"size": 1, "count": 60}, {"size": 2, "count": 50}]])
    );
}

#[test]
fn a_site_keeps_its_255_hottest_values_only_in_native_files() {
    let values: String = (1..=300).map(|size| format!("{size}:{size}\n")).collect();
    let dir = Scratch::with(&[("a", &format!(":ir\nf\n1\n1\n1\n1\n1\n1\n300\n{values}"))]);
    assert_eq!(functions(&dir, "a")[0]["sizes"][0][299]["size"], 1);
    let site = &functions(&dir, "a -o -")[0]["sizes"][0];
    assert_eq!((&site[254]["size"], &site[255]), (&json!(46), &Value::Null));
}

#[test]
fn two_shapes_are_refused_or_the_first_is_kept_whole() {
    let dir = Scratch::with(&[
        ("two", "f\n1\n2\n1\n1\ng\n1\n1\n1\n"),
        ("three", "f\n1\n3\n5\n5\n5\ng\n1\n1\n1\n"),
    ]);
    dir.fails(
        "prof-merge two three",
        &["`f` has 2 counters in two, but 3 counters in three", "--on-conflict first"],
    );
    for jobs in [1, 4] {
        let found =
            functions(&dir, &format!("-j {jobs} --on-conflict first two three two three two"));
        assert_eq!([&found[0]["counts"], &found[1]["counts"]], [&json!([3, 3]), &json!([5])]);
    }
}

#[test]
fn the_side_with_bitmaps_or_value_sites_keeps_them() {
    let dir = Scratch::with(&[]);
    let plain = function("f", 1, &[1]);
    let with_bitmap = |bitmap: &[u8]| Function { bitmap: bitmap.to_vec(), ..plain.clone() };
    let with_sites = Function { sites: [vec![], vec![vec![(8, 2)]], vec![]], ..plain.clone() };
    for (name, function) in [
        ("a", plain.clone()),
        ("b", with_bitmap(&[1])),
        ("c", with_sites),
        ("d", with_bitmap(&[4])),
        ("e", with_bitmap(&[1, 1])),
    ] {
        dir.write(name, Raw::new(10, IR, &[function]).bytes());
    }
    let expected = json!([{"name": "f", "hash": "0x0000000000000001", "counts": [4], "bitmap": [5], "sizes": [[{"size": 8, "count": 2}]]}]);
    assert_eq!(
        [functions(&dir, "a b c d"), functions(&dir, "d c b a")],
        [expected.clone(), expected]
    );
    dir.fails("prof-merge a b c e", &["1 bitmap bytes in b", "2 bitmap bytes in e"]);
}

#[test]
fn counters_that_mean_different_things_are_refused() {
    let dir = Scratch::with(&[("sample", crate::PLAIN)]);
    dir.write("a", Raw::new(10, IR, &[function("f", 1, &[1])]).bytes());
    for (flags, words) in [
        (0, "b has front-end"),
        (IR | ENTRY_FIRST, "entry_first"),
        (IR | BYTE_COVERAGE, "byte_coverage"),
    ] {
        dir.write("b", Raw::new(10, flags, &[function("f", 1, &[1])]).bytes());
        dir.fails("prof-merge a b", &["cannot merge: a ", "but b ", words]);
    }
    dir.fails(
        "prof-merge a sample",
        &["a is of the kind instr profile (raw)", "sample is of the kind sample profile (text)"],
    );
}

#[test]
fn sums_never_turn_into_hot_and_warm_marks() {
    let text = |count: u64| format!("f\n1\n1\n{count}\n");
    let dir = Scratch::with(&[
        ("huge", &text(u64::MAX - 3)),
        ("hot", &text(u64::MAX)),
        ("warm", &text(u64::MAX - 1)),
    ]);
    assert!(dir.warns("prof-merge huge huge", &["saturate"]).contains(&(u64::MAX - 2).to_string()));
    assert_eq!(
        functions(&dir, "warm --weighted-input 3,hot")[0]["counts"][0],
        u64::MAX.to_string()
    );
    dir.fails("prof-merge huge hot", &["hot or warm"]);
}

#[test]
fn a_file_that_only_looks_like_an_earlier_one_is_read_for_itself() {
    let dir = Scratch::with(&[]);
    let first = [function("a", 1, &[1]), function("b", 2, &[10, 10]), function("c", 3, &[100])];
    let changes: [fn(&mut [Function]); 3] = [
        |f| f[2].hash = 4,
        |f| f[1].name = "d",
        |f| (f[1].hash, f[2].hash, f[1].counters, f[2].counters) = (5, 6, vec![7], vec![8, 9]),
    ];
    dir.write("a", Raw::new(10, 0, &first).bytes());
    for change in changes {
        let mut second = first.clone();
        change(&mut second);
        dir.write("b", Raw::new(10, 0, &second).bytes());
        dir.ok("prof-encode a -o ia; prof-encode b -o ib");
        let apart = dir.json("for file in a b a; do prof-decode $file; done | prof-merge | prof-json")["functions"].clone();
        assert_eq!(
            [functions(&dir, "-j 1 a b a"), functions(&dir, "-j 1 ia ib ia")],
            [apart.clone(), apart]
        );
    }
}

#[test]
fn call_targets_are_resolved_in_each_runs_own_addresses() {
    let dir = Scratch::with(&[]);
    for version in [5, 10] {
        (0..6).for_each(|run| {
            dir.write(
                &format!("{version}/{run}"),
                Raw { base: 0x10_0000 + 16 * run, ..program(version) }.bytes(),
            )
        });
        assert_eq!(
            functions(&dir, &version.to_string())[1]["calls"][0][0],
            json!({"name": "a.c;f", "count": 42})
        );
    }
}

#[test]
fn a_correlated_file_without_its_binary_is_refused_with_the_build_id() {
    let dir = Scratch::with(&[]);
    let header =
        [0xff6c_7072_6f66_7281, 10, 16, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 2, 0xcdab, 5];
    dir.write("a", crate::support::Assembly::default().u64s(&header));
    dir.fails("prof-merge a", &["build id abcd", "--binary-file", "--debug-info"]);
}

#[test]
fn swift_names_survive_text() {
    let dir = Scratch::with(&[("a", "$s4main3baryyF\n1\n1\n5\n$s4main3fooyyF\n1\n1\n7\n")]);
    assert_eq!(
        functions(&dir, "a --format text")[1],
        json!({"name": "$s4main3fooyyF", "hash": "0x0000000000000001", "counts": [7]})
    );
    dir.write("b", Raw::new(10, 0, &[function("12", 1, &[1])]).bytes());
    dir.fails("prof-encode b --format text", &["cannot hold the name `12`"]);
}

#[test]
fn a_directory_that_holds_the_output_and_pipes_work() {
    let dir = Scratch::with(&[]);
    dir.write("d/a, b.profraw", program(10).bytes());
    let once = dir.bytes("cat d/a* | prof-merge /dev/stdin -o - | cat");
    assert_eq!(
        dir.bytes(
            "prof-merge d -o d/all.profdata; prof-merge d -o d/all.profdata; cat d/all.profdata"
        ),
        once
    );
    dir.write("list", "d/a, b.profraw\n".repeat(3000));
    assert_eq!(
        dir.json("ulimit -n 64; prof-merge -f list | prof-json")["functions"][1]["counts"][0],
        3000
    );
}
