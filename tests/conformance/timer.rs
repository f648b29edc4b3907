//! Timers against the output of clang and clang-tidy.

use crate::support::{Scratch, assert_says};
use crate::with_programs;

/// Each timer's runs and wall time in `files`, as plain Python adds them.
const SUMS: &str = r#"
import collections, json, math, re, sys
walls = collections.defaultdict(list)
for path in sys.argv[1:]:
    for key, value in re.findall(r'"time\.(.*)\.wall": ([^,\n]*)', open(path).read()):
        walls[key].append(float(value))
print(json.dumps({key: [len(values), math.fsum(values)] for key, values in walls.items()}))
"#;

fn assert_sums(dir: &Scratch, files: &str) {
    dir.write("sums.py", SUMS);
    let expected = dir.json(&format!("python3 sums.py {files}"));
    assert!(expected.as_object().unwrap().len() > 3);
    for format in ["stream", "json", "csv"] {
        let found = dir.json(&format!("prof-merge {files} --format {format} | prof-json"));
        let entry = |timer: &serde_json::Value| {
            (
                format!("{}.{}", timer["group"].as_str().unwrap(), timer["name"].as_str().unwrap()),
                serde_json::json!([timer["runs"], timer["wall"]]),
            )
        };
        assert_eq!(
            found["functions"].as_array().unwrap().iter().map(entry).collect::<serde_json::Value>(),
            expected
        );
    }
}

#[test]
fn clangs_json_adds_up_as_in_python() {
    let dir = with_programs();
    dir.bytes("clang++-22 -O1 -Weverything -ftime-report-json -c shapes.cc 2> log");
    dir.bytes("for level in 0 2; do clang++-22 -O$level -ftime-report-json -mllvm -info-output-file=appended -c shapes.cc; done");
    dir.bytes("clang++-22 -O1 -save-stats -ftime-report -mllvm -track-memory -c shapes.cc; mv shapes.stats new; clang++-14 -save-stats -ftime-report -c shapes.cc");
    assert_sums(&dir, "log appended new shapes.stats");
}

#[test]
fn clang_tidys_checks_add_up_as_in_python() {
    let dir = with_programs();
    let tidy = "clang-tidy-22 --checks='-*,bugprone-s*' --enable-check-profile shapes.cc";
    dir.bytes(&format!(
        "for run in 1 2; do {tidy} --store-check-profile=checks --; done; {tidy} -- 2> table"
    ));
    assert_sums(&dir, "checks/*");
    let names = |input: &str| dir.ok(&format!("prof-merge {input} | jq -c '[.group, .name]'"));
    assert_eq!(names("table"), names("checks"));
}

#[test]
fn tables_keep_their_rows_and_their_layout() {
    let dir = with_programs();
    for llvm in [14, 22] {
        let table =
            dir.text(&format!("clang++-{llvm} -O1 -ftime-report -c shapes.cc 2> table; cat table"));
        let rows = table
            .lines()
            .filter(|line| line.contains("%)  ") && !line.ends_with("  Total"))
            .count();
        assert_eq!(dir.json("prof-json table | jq '[.functions[].runs] | add'"), rows);
    }
    let shape = |file: &str| {
        dir.ok(&format!("sed -n '/Clang time report/,/ Total$/p' {file} | sed -E 's/\\(.....%\\)/(share)/g; s/[0-9]/0/g' | sort"))
    };
    dir.ok("prof-encode table -o ours.txt");
    assert_eq!(shape("ours.txt"), shape("table"));
    assert_says(&shape("ours.txt"), &["Front end"]);
}

#[test]
fn a_trace_gives_its_totals() {
    let dir = with_programs();
    dir.ok("clang++-22 -O1 -ftime-trace -c shapes.cc");
    let theirs = dir.json(r#"jq '.traceEvents[] | select(.name == "Total Frontend") | [.dur / 1e6, .args.count]' shapes.json"#);
    assert_eq!(dir.json(r#"prof-json shapes.json | jq '.functions[] | select(.name == "Frontend") | [.wall, .runs]'"#), theirs);
}
