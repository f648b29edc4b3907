//! What changed between two profiles.

use serde_json::json;

use crate::PLAIN;
use crate::filter::{FAMILIES, families};
use crate::support::{Scratch, assert_says};

#[test]
fn every_family_says_what_grew_shrank_appeared_and_vanished() {
    let dir = families();
    for family in FAMILIES {
        assert_eq!(
            dir.json(&format!(
                "prof-diff {family} {family} --min-similarity 100 --max-stale 0 --format json"
            ))["similarity"],
            100
        );
        let found = dir.json(&format!(
            "sed 's/low/new/; s/90/40/g; s/9/59/g' {family} | prof-diff {family} --format json"
        ));
        let names =
            ["grew", "shrank", "appeared", "vanished"].map(|list| &found[list][0]["demangled"]);
        assert_eq!(
            json!([names, found["grew"][0]["change"].as_f64().unwrap().round()]),
            json!([["mid", "big()", "new", "low"], 50.0]),
            "{family}"
        );
    }
    dir.fails("prof-diff sample instr", &["cannot compare", "sample profile", "instr profile"]);
    dir.fails("prof-diff yaml fdata", &["cannot compare"]);
}

#[test]
fn gates_fail_with_their_reason_after_the_report() {
    let dir = Scratch::with(&[
        ("base", "f\n1\n2\n60\n20\ng\n1\n1\n20\n"),
        ("test", "f\n2\n2\n6\n2\ng\n1\n1\n2\n"),
    ]);
    assert_says(
        &dir.fails("prof-diff base test --max-stale 79", &["stale share is 80.000%"]),
        &["Stale: their hash changed"],
    );
    dir.fails(
        "prof-diff base test --min-similarity 21 --min-total 11",
        &["similarity is 20.000%", "total is 10.000%"],
    );
    dir.fails("prof-diff test base --max-total 110", &["1000.000%"]);
    dir.ok("prof-diff base test --max-stale 80 --min-similarity 19.99 --min-total 10");
}

#[test]
fn a_call_whose_main_target_changed_is_listed() {
    let dir = Scratch::with(&[("a", PLAIN), ("b", &PLAIN.replace("zed:3", "zed:21"))]);
    let site = &dir.json("prof-diff a b --format json")["retargeted"][0];
    assert_eq!(
        json!([
            site["name"],
            site["place"],
            site["base_target"],
            site["test_target"],
            site["test_share"]
        ]),
        json!(["main", "1", "foo", "zed", 75])
    );
    assert_eq!(
        dir.json("prof-encode a --use-md5 | prof-diff - a --format json")["similarity"],
        100
    );
}

#[test]
fn each_input_has_its_share_and_says_what_it_reached() {
    let dir = Scratch::with(&[
        ("d/a", "f\n1\n1\n75\ng\n1\n1\n0\n"),
        ("d/b", "f\n1\n1\n5\ng\n1\n1\n20\n"),
    ]);
    let found = dir.json("prof-decode d | prof-summarize --reached '^g' --format json");
    assert_eq!(
        found["inputs"][0],
        json!({"share": 75, "total": 75, "functions_reached": 1, "input": "d/a"})
    );
    assert_eq!(
        found["reached"],
        json!([{"share": 100, "total": 20, "input": "d/b", "name": "g", "demangled": "g"}])
    );
}

#[test]
fn inlined_functions_that_differ_by_caller_come_first() {
    let text = "a:0:0\n 1: odd:0\n  1: 30\n 2: even:0\n  1: 500\n  2: 500\nb:0:0\n 4.1: even:0\n  1: 5\n  2: 5\n  3: odd:0\n   2: 10\n";
    let found = Scratch::with(&[("a", text)]).json("prof-summarize a --inlined --format json");
    let rows = found["functions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| json!([row["name"], row["weight"], row["similarity"]]));
    assert_eq!(json!(Vec::from_iter(rows)), json!([["odd", 40, 62.5], ["even", 1010, 100]]));
    assert_eq!(
        json!([found["instances"][1]["path"], found["instances"][1]["similarity"]]),
        json!(["b:4.1 @ even:3", 25])
    );
}

#[test]
fn folded_stacks_add_up_to_the_summarys_total() {
    let dir = Scratch::with(&[
        ("a", PLAIN),
        ("contexts", crate::CONTEXTS),
        ("odd", "a;\x1b[2J</script>:1:1\n 1: 1\n"),
    ]);
    assert_eq!(dir.ok("prof-report a --format folded"), "main 30\nmain;foo 70\nfoo 7\n");
    assert_eq!(dir.ok("prof-report contexts --format folded"), "main 5\nmain;foo 30\nbar;foo 20\n");
    assert_eq!(dir.ok("prof-report odd --format folded"), "a:\\u001b[2J</script> 1\n");
    let page = dir.ok("prof-report odd --base a");
    assert_eq!((page.matches("</script>").count(), page.contains('\x1b')), (2, false));
}
