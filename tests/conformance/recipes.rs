//! What the docs tell users to run: one-liners, the Makefile, the schema and the cluster driver.

use crate::support::{Scratch, assert_says};
use crate::{assert_same, corpus, corpus_root, with_programs};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn each_one_liner_prints_what_the_page_says() {
    let block = include_str!("../../docs/recipes.md").split("```").nth(1).unwrap();
    let recipes: Vec<_> = block.trim_start_matches("sh\n").trim().split("\n\n").collect();
    assert!(recipes.len() > 5);
    for recipe in recipes {
        let expected: String = recipe
            .lines()
            .filter_map(|line| Some(format!("{}\n", line.strip_prefix("#> ")?)))
            .collect();
        assert_eq!(
            Scratch::with(&[]).text(&format!("cd {ROOT}/examples\n{recipe}")),
            expected,
            "{recipe}"
        );
    }
}

#[test]
fn the_makefile_builds_in_parallel_and_a_failure_leaves_nothing_stale() {
    let dir = with_programs();
    let make = |rest: &str| {
        format!("make -j8 -f {ROOT}/examples/pgo/Makefile CXX=clang++-22 SOURCES=shapes.cc {rest}")
    };
    dir.bytes(&make("WORKLOADS='900 1000' app accept"));
    assert_eq!(dir.ok("./app 50"), dir.ok("./instrumented 50"));
    assert!(!dir.ok(&make("WORKLOADS='900 1000'")).contains("clang"));
    for (rest, words) in
        [("WORKLOADS=3", "--min-total"), ("WORKLOADS='900 1000' CXXFLAGS=-Dmain=(", "")]
    {
        dir.ends(&make(rest).replace("=(", "='('"), 2, &[words]);
        assert!(!dir.path("app").exists() && !dir.path("checked.profdata").exists());
        dir.bytes(&format!("{} && test -x app", make("WORKLOADS='900 1000'")));
    }
}

#[test]
fn real_streams_fit_the_schema() {
    let dir = with_programs();
    let files = ["sample", "instr", "bolt"]
        .into_iter()
        .flat_map(corpus)
        .filter(|file| file.oracle != "none");
    dir.write(
        "list",
        files
            .filter(|file| std::fs::metadata(&file.path).unwrap().len() < 8_000)
            .map(|file| file.path + "\n")
            .collect::<String>(),
    );
    dir.write("check.py", "import json, sys, jsonschema\nschema = jsonschema.Draft202012Validator(json.load(open(sys.argv[1])))\nfor line in sys.stdin: schema.validate(json.loads(line))\n");
    let check = format!("{ROOT}/target/python/bin/python check.py {ROOT}/docs/stream.schema.json");
    dir.bytes(&format!("clang++-22 -save-stats -ftime-report -c shapes.cc && prof-decode -f list shapes.stats > stream && {check} < stream"));
    dir.fails(
        &format!(
            r#"echo '{{"type":"function","name":"f","hash":"0x1","counts":["x"]}}' | {check}"#
        ),
        &["ValidationError"],
    );
}

#[test]
fn a_tree_merge_gives_the_bytes_of_one_merge_even_if_a_worker_is_killed() {
    let dir = Scratch::with(&[]);
    let runs = corpus_root().join("instr/llvm-profparser/misc/multibin_merge");
    dir.ok(&format!(
        "for weight in 1 2 3 4 5; do for run in {}/*; do echo $weight,$run; done; done > list",
        runs.display()
    ));
    let expected = dir.bytes("prof-merge -f list --sparse -o -");
    // The third task kills the worker that runs it.
    let real = dir.ok("command -v prof-merge");
    dir.write("bin/prof-merge", format!("#!/bin/sh\necho >> tasks\nif [ $(wc -l < tasks) -ge 3 ] && mkdir killed 2>/dev/null; then kill -9 $PPID; fi\nexec {} \"$@\"\n", real.trim()));
    let tree = format!(
        "{ROOT}/target/python/bin/python {ROOT}/scripts/merge-tree list --leaf 3 --fan-in 2 -o out"
    );
    assert_same(
        dir.bytes(&format!(
            "chmod +x bin/*; PATH=$PWD/bin:$PATH {tree} -- --sparse && test -d killed && cat out"
        )),
        &expected,
        "the tree",
    );
    assert_says(&dir.run(&format!("echo missing >> list; {tree}")).stderr, &["missing"]);
    assert_same(dir.read("out"), expected, "the old output");
}
