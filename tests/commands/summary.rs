//! Summaries.

use serde_json::json;

use crate::CONTEXTS;
use crate::support::{Scratch, assert_says};

const KNOWN: &str = "_Z3fooi:7711:610\n 1: 610\n 2: 600\n 3: 60000\n 4: 60351\n 5: 605\n_Z3bari:2289:1437\n 1: 1437\n";

#[test]
fn the_known_answer() {
    let dir = Scratch::with(&[("a", KNOWN)]);
    for input in ["cat a", "prof-encode a", "prof-decode a"] {
        let summary =
            dir.json(&format!("{input} | prof-summarize --format json --cutoffs 99,800000,90%,95"));
        let figures = [
            "total",
            "lines",
            "functions",
            "max_head",
            "max_count",
            "hot_threshold",
            "cold_threshold",
        ];
        assert_eq!(
            json!(figures.map(|key| &summary[key])),
            json!([123_603, 6, 2, 1437, 60351, 610, 600])
        );
        let row = |cutoff, min_count, lines| json!({"cutoff": cutoff, "min_count": min_count, "lines": lines});
        let rows = [
            row(800_000, 60000, 2),
            row(900_000, 60000, 2),
            row(950_000, 60000, 2),
            row(990_000, 610, 4),
        ];
        assert_eq!(summary["cutoffs"], json!(rows));
    }
    assert_eq!(dir.json("prof-summarize a --format json")["cutoffs"].as_array().unwrap().len(), 16);
}

#[test]
fn the_hottest_functions_are_demangled_with_their_shares() {
    let dir = Scratch::with(&[("a", KNOWN)]);
    assert_says(
        &dir.ok("prof-summarize a"),
        &["7711  77.11%   77.11%  foo(int)\n", "2289  22.89%  100.00%  bar(int)\n"],
    );
    assert!(!dir.ok("prof-summarize a --top 1").contains("bar"));
}

#[test]
fn contexts_of_one_function_are_added_first() {
    let summary = Scratch::with(&[("a", CONTEXTS)]).json("prof-summarize a --format json");
    let figures = ["functions", "contexts", "lines", "max_count", "max_head"];
    assert_eq!(json!(figures.map(|key| &summary[key])), json!([2, 3, 2, 50, 5]));
}

#[test]
fn an_inlinee_copied_to_its_base_is_not_counted_twice() {
    let dir = Scratch::with(&[(
        "a",
        "f:9:1\n 1: 1\n 2: g:6\n  1: 4\n  2: h:2\n   1: 2\n  !Attributes: 4\n 3: h:8\n  1: 8\n",
    )]);
    assert_eq!(dir.json("prof-summarize a --format json")["total"], 9);
}

#[test]
fn names_stay_text() {
    let dir = Scratch::with(&[("a", "=cmd(\"a,b\"):5:1\n 1: 5\n\x1b[2J:1:1\n")]);
    assert_says(
        &dir.ok("prof-summarize a --format csv"),
        &["summary,,total,5\n", "top,1,name,\"'=cmd(\"\"a,b\"\")\"\n"],
    );
    assert!(!dir.ok("prof-summarize a").contains('\x1b'));
}
