//! Reports in a real browser, and in a pprof reader that is not ours.

use serde_json::{Value, json};

use crate::corpus_root;
use crate::support::{Scratch, assert_says};

fn node(dir: &Scratch, script: &str) -> Value {
    let root = env!("CARGO_MANIFEST_DIR");
    dir.json(&format!(
        "NODE_PATH={root}/target/node/node_modules node {root}/tests/browser/{script}"
    ))
}

fn browse(dir: &Scratch, report: &str, search: &str) -> Value {
    dir.ok(&format!("prof-report {report} -o page.html"));
    let seen = node(dir, &format!("page.cjs $(command -v chromium) page.html '{search}'"));
    assert_eq!(
        json!([seen["errors"], seen["requests"], seen["injected"]]),
        json!([[], 1, 0]),
        "{report}"
    );
    seen
}

#[test]
fn the_page_loads_opens_sorts_zooms_and_searches() {
    let odd = "</script><img src=x>\"{{script}}<!--\x1b[2J";
    let profile =
        format!("main:100:1\n 1: 10 _Z3fooi:7\n 3: _Z3fooi:70\n  1: 70\n{odd}:20:1\n 1: 20\n");
    let dir = Scratch::with(&[("<b>", &profile), ("base", "main:5:1\n 1: 5\ngone:5:1\n 1: 5\n")]);
    let shown = odd.replace('\x1b', "\\u001b");
    let seen = browse(&dir, "'<b>' --base base", "IMG");
    assert_eq!(
        json!([seen["loaded"], seen["sorted"], seen["found"]]),
        json!([["main", shown, "gone"], [shown, "gone", "main"], [shown]])
    );
    assert_eq!(seen["colourless"], 0);
    assert_says(seen["opened"].as_str().unwrap(), &["7    1 calls foo(int)", "3 inlines foo(int)"]);
    assert_eq!(
        (&seen["frames"][3], &seen["zoomed"]),
        (
            &json!(["foo(int)", "70%"]),
            &json!([["all", "100%"], ["main", "100%"], ["foo(int)", "100%"]])
        )
    );
}

#[test]
fn large_profiles_say_what_is_folded_away() {
    let many: String =
        (0..200_000).map(|n| format!("f{n}:{}:0\n 1: {n}\n 2: g:1\n  1: 1\n", n + 1)).collect();
    let dir = Scratch::with(&[("many", &many)]);
    let seen = browse(&dir, "many", "f123456");
    assert_eq!(seen["found"], json!(["f123456"]));
    assert_says(&seen.to_string(), &["Showing 100 of 200,000", "200,000 narrow frames folded"]);
}

#[test]
fn every_family_has_a_page_and_pprof_totals_that_equal_the_summarys() {
    let dir = crate::with_programs();
    dir.bytes("clang++-22 -O1 -ftime-report-json -c shapes.cc 2> timers");
    let files = [
        "sample/android/libbinder.2023-10-11.afdo",
        "instr/android/hwbinder.2021-04-20.profdata",
        "bolt/bolt-tests/python3.8.6.fdata",
        "bolt/bolt-tests/bzip2.fdata",
    ];
    for file in files
        .map(|file| corpus_root().join(file).display().to_string())
        .into_iter()
        .chain(["timers".into()])
    {
        assert!(browse(&dir, &format!("{file} --base {file}"), "a")["found"][0].is_string());
        let summary = dir.json(&format!(
            "prof-report {file} --format pprof -o out; prof-summarize {file} --format json"
        ));
        let found = node(&dir, "pprof.cjs out");
        match summary["groups"][0]["wall"].as_f64() {
            Some(seconds) => {
                assert!((found["totals"][0].as_f64().unwrap() / 1e9 - seconds).abs() < 1e-6)
            }
            None => assert_eq!(found["totals"], json!([summary["total"]])),
        }
        let hottest = summary["top"][0].get("demangled").unwrap_or(&summary["top"][0]["name"]);
        assert!(found["names"].as_array().unwrap().contains(hottest), "{file}");
    }
}
