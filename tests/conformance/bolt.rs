//! BOLT profiles against merge-fdata and llvm-bolt.

use crate::support::{Scratch, assert_says};
use crate::{assert_same, corpus, with_programs};

/// A profile in a fixed order, but for what merge-fdata adds wrongly: YAML's calls, and the
/// successors of blocks that list one twice, which are in the functions named in `odd`.
fn content(dir: &Scratch, file: &str, is_yaml: bool) -> Vec<u8> {
    let yaml = format!("prof-merge {file} | grep -vFf odd | jq -c 'del(.blocks[]?.calls)'");
    dir.bytes(&if is_yaml {
        yaml
    } else {
        format!("sed 's/^no_lbr.*/no_lbr/' {file} | LC_ALL=C sort")
    })
}

#[test]
fn every_corpus_file_survives_the_stream_and_merges_as_in_llvm() {
    let dir = Scratch::with(&[]);
    for file in corpus("bolt") {
        let (path, is_yaml) = (&file.path, file.encoding.starts_with("yaml"));
        dir.ok(&format!("zstd -dcf {path} > original; prof-decode {path} | prof-encode -o copy"));
        assert_same(dir.bytes("prof-json copy"), dir.bytes("prof-json original"), path);
        dir.bytes("merge-fdata-22 original original -o theirs && prof-merge original copy -o ours");
        if is_yaml {
            dir.ok("prof-decode copy | jq 'select(any(.blocks[]?.succ // []; length > (map(.bid) | unique | length))) | .name' > odd");
        }
        assert_same(content(&dir, "ours", is_yaml), content(&dir, "theirs", is_yaml), path);
        if is_yaml {
            assert_same(
                dir.bytes("merge-fdata-22 copy"),
                dir.bytes("merge-fdata-22 original"),
                path,
            );
        }
    }
}

/// Builds the test program with `flags`, and leaves the profiles of three runs in `runs`.
pub fn instrumented_runs(flags: &str) -> Scratch {
    let dir = with_programs();
    dir.bytes(&format!(
        "clang++-22 -O1 {flags} -Wl,-q shapes.cc -o program && mkdir runs && \
        llvm-bolt-22 program -instrument --runtime-instrumentation-lib=$(llvm-config-22 --libdir)/libbolt_rt_instr.a \
            --instrumentation-file=$PWD/run -o counting && \
        for rounds in 1000 4001 77; do ./counting $rounds && mv run runs/$rounds.fdata; done"
    ));
    dir
}

#[test]
fn llvm_bolt_optimises_with_what_we_merge() {
    let dir = instrumented_runs("");
    let optimise = |profile: &str, flags: &str| {
        let log = dir.text(&format!("llvm-bolt-22 program -data {profile} {flags} -reorder-blocks=ext-tsp -dyno-stats -o fast 2>&1"));
        assert!(
            !log.contains("stale") && !log.contains("invalid") && !log.contains("WARNING"),
            "{log}"
        );
        assert_says(&log, &["modified layout of"]);
        assert_eq!(dir.ok("./fast 500"), dir.ok("./program 500"));
        log.lines().filter(|line| line.contains(" : ")).collect::<Vec<_>>().join("\n")
    };
    dir.bytes("merge-fdata-22 runs -o theirs.fdata && prof-decode runs | prof-merge -o ours.fdata");
    let expected = optimise("theirs.fdata", "");
    assert_says(&expected, &["taken branches"]);
    assert_eq!(optimise("ours.fdata", ""), expected);
    for (flags, is_dfs) in [("", false), ("--profile-use-dfs", true)] {
        dir.bytes(&format!("mkdir -p {is_dfs}; for run in runs/*; do llvm-bolt-22 program -data $run {flags} -w {is_dfs}/${{run#*/}} -o /dev/null; done"));
        assert_says(
            &dir.ok(&format!(
                "prof-decode {is_dfs} | jq -S . | prof-merge -o ours.yaml; prof-detect ours.yaml"
            )),
            &[&format!("dfs-order={is_dfs}")],
        );
        dir.bytes(&format!(
            "llvm-bolt-22 program -data theirs.fdata {flags} -w theirs.yaml -o /dev/null"
        ));
        assert_eq!(optimise("ours.yaml", flags), optimise("theirs.yaml", flags));
        assert_same(
            dir.bytes(&format!("prof-encode {is_dfs}/77.fdata")),
            dir.read(&format!("{is_dfs}/77.fdata")),
            "the layout",
        );
    }
    dir.fails("prof-merge true false", &["dfs-order"]);
}

#[test]
fn llvm_bolt_matches_by_the_probes_that_we_merge() {
    let dir = instrumented_runs("-g -fpseudo-probe-for-profiling");
    // llvm-bolt may abort or hang once it has written the whole profile.
    dir.run("mkdir yaml; for run in runs/*; do timeout -s KILL 3 llvm-bolt-22 program -data $run --profile-write-pseudo-probes -w yaml/${run#*/} -o /dev/null; done");
    assert_says(
        &dir.ok("prof-merge yaml | prof-encode -o ours.yaml; cat ours.yaml"),
        &["inline_tree", "pseudo_probe_desc"],
    );
    let probes = |file: &str| {
        dir.ok(&format!("prof-json {file} | jq -c '[.probe_checksums, (.functions[] | [.inline_tree, .blocks[0].probes])]'"))
    };
    assert_eq!(probes("ours.yaml"), probes("yaml/4001.fdata"));
    let log = dir.run("timeout -s KILL 10 llvm-bolt-22 program -data ours.yaml --infer-stale-profile --stale-matching-with-pseudo-probes --profile-ignore-hash -o /dev/null");
    assert_says(&String::from_utf8_lossy(&log.stdout), &["have non-empty execution profile"]);
}
