//! Selecting, renaming, scaling and rearranging, in every family.

use serde_json::{Value, json};

use crate::support::{Scratch, assert_says};
use crate::timer::{object, timer};
use crate::{CONTEXTS, DOUBLED, PLAIN};

/// In each family, the functions `_Z3bigv`, `mid` and `low` weigh 90, 9 and 1.
pub fn families() -> Scratch {
    let each = |format: fn(&str, u32, usize) -> String| {
        [("_Z3bigv", 90), ("mid", 9), ("low", 1)]
            .iter()
            .zip(1..)
            .map(|((name, count), n)| format(name, *count, n))
            .collect::<Vec<_>>()
    };
    let yaml = each(|name, count, n| {
        format!(
            "- {{name: {name}, fid: {n}, hash: 1, exec: 1, nblocks: 1, blocks: [{{bid: 0, insns: 1, events: {count}}}]}}\n"
        )
    });
    Scratch::with(&[
        ("sample", &each(|name, count, _| format!("{name}:{count}:0\n 1: {count}\n")).concat()),
        ("instr", &each(|name, count, _| format!("{name}\n1\n1\n{count}\n")).concat()),
        ("fdata", &each(|name, count, _| format!("1 {name} 1 1 {name} 2 0 {count}\n")).concat()),
        (
            "yaml",
            &format!(
                "header: {{profile-version: 1, profile-flags: [sample]}}\nfunctions:\n{}",
                yaml.concat()
            ),
        ),
        (
            "timer",
            &object(&[
                &each(|name, count, _| timer(&format!("g.{name}"), &count.to_string())).join(",\n")
            ]),
        ),
        ("map", "# old, new\r\nlow\tsome name\r\n"),
    ])
}

pub const FAMILIES: [&str; 5] = ["sample", "instr", "fdata", "yaml", "timer"];

#[test]
fn every_step_works_in_every_family() {
    let dir = families();
    for (steps, expected) in [
        ("--keep '^big\\(\\)$' --keep low", json!([["_Z3bigv", 90], ["low", 1]])),
        ("--drop _Z3", json!([["mid", 9], ["low", 1]])),
        ("--hot 90", json!([["_Z3bigv", 90]])),
        ("--hot 90.1", json!([["_Z3bigv", 90], ["mid", 9]])),
        ("--drop big --top 1", json!([["mid", 9]])),
        ("--min-count 9 --scale 2", json!([["_Z3bigv", 180], ["mid", 18]])),
        ("--rename map --keep some --normalize 500", json!([["some name", 500]])),
        ("--keep nothing", json!([])),
    ] {
        for family in FAMILIES {
            let top = &dir
                .json(&format!("prof-filter {family} {steps} | prof-summarize --format json"))["top"];
            let row = |row: &Value| json!([row["name"], row.get("total").unwrap_or(&row["wall"])]);
            assert_eq!(
                top.as_array().unwrap().iter().map(row).collect::<Value>(),
                expected,
                "{family} {steps}"
            );
        }
    }
}

#[test]
fn each_of_many_inputs_is_normalised_by_itself() {
    let dir = Scratch::with(&[("short", "a\n1\n1\n5\n"), ("long", "b\n1\n1\n5000\n")]);
    assert_says(
        &dir.ok("prof-filter short long --normalize 1e3 | prof-merge | prof-summarize"),
        &["1000  50.00%   50.00%  a"],
    );
    dir.fails("prof-filter short long -o out", &["prof-merge"]);
}

#[test]
fn renaming_reaches_targets_contexts_and_hashes() {
    let calls = ":ir\nf\n1\n1\n3\n1\n0\n1\n1\nfoo:3\nfoo\n1\n1\n3\n";
    let dir = Scratch::with(&[
        ("a", PLAIN),
        ("contexts", CONTEXTS),
        ("calls", calls),
        ("map", "foo new\n"),
        ("bad", "a b c\n"),
    ]);
    assert_eq!(
        dir.ok("prof-filter contexts --rename map --format text"),
        CONTEXTS.replace("foo", "new")
    );
    let hashed = dir.ok("prof-filter a --rename map --use-md5 -o - | prof-json");
    assert_eq!(dir.ok("prof-encode a --use-md5 | prof-filter --rename map | prof-json"), hashed);
    assert_eq!(
        dir.json("prof-encode a --use-md5 | prof-filter --keep '^foo$' | prof-json")[0]["total"],
        7
    );
    assert_eq!(
        dir.json("prof-filter calls --rename map -o - | prof-json")["functions"][0]["calls"],
        json!([[{"name": "new", "count": 3}]])
    );
    assert_eq!(dir.ok("prof-filter a --scale 4 | prof-filter --scale 0.5 --format text"), DOUBLED);
    dir.fails("prof-filter a --rename bad", &["bad: damaged rename map at line 1"]);
}

#[test]
fn flattening_and_nesting_keep_the_calls() {
    let dir = Scratch::with(&[
        ("a", PLAIN),
        (
            "contexts",
            "[main]:5:1\n 3: 5 foo:3\n[main:3 @ foo]:30:3\n 1: 30\n[gone:1 @ foo]:2:2\n 1: 2\n",
        ),
    ]);
    assert_eq!(
        dir.ok("prof-filter a --flatten --format text"),
        "main:100:10\n 1: 10 foo:7 zed:3\n 2.1: 20\n 3: 70 foo:70\nfoo:77:77\n 1: 77\n"
    );
    assert_eq!(
        dir.ok("prof-filter contexts --nest --format text"),
        "main:32:1\n 3: 2\n 3: foo:30\n  1: 30\nfoo:2:2\n 1: 2\n"
    );
    families().ends("prof-filter instr --flatten", 2, &["no inlined functions"]);
}

#[test]
fn bolts_calls_still_reach_what_stays() {
    let dir = Scratch::with(&[
        ("fdata", "1 f 0 1 f 4 0 5\n1 g 8 1 f 0 0 5\n1 g 9 1 g 0 0 1\n"),
        ("yaml", crate::bolt::YAML),
        ("map", "main it's/1\n"),
    ]);
    assert_eq!(
        dir.ok("prof-filter fdata --drop g | prof-encode"),
        "0 [unknown] 0 1 f 0 0 5\n1 f 0 1 f 4 0 5\n"
    );
    assert_says(&dir.ok("prof-filter yaml --drop main -o -"), &["fid:             2"]);
    dir.fails("prof-filter yaml --rename map", &["cannot both be called"]);
}
