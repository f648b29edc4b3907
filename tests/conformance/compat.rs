//! prof-compat beside llvm-profdata 22 and merge-fdata: the same output, status and files.

use std::collections::BTreeMap;

use crate::instr::canonical;
use crate::support::{Outcome, Scratch, assert_says};
use crate::{assert_same, corpus, corpus_root, with_programs};

/// Runs both tools, and gathers where they differ.
struct Differential {
    dir: Scratch,
    runs: usize,
    /// For each reason why the two may differ, how often they did.
    allowed: BTreeMap<&'static str, usize>,
    faults: Vec<String>,
}

fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    lines
}

/// Why our output may differ from LLVM's, if it may. docs/compat.md has these reasons for users.
fn excuse(
    arguments: &str,
    input: &str,
    ours: (&Outcome, &str),
    theirs: (&Outcome, &str),
) -> Option<&'static str> {
    let has = |word: &str| arguments.contains(word);
    let is_sample = has("-sample");
    let (has_contexts, has_metadata) =
        (input.lines().any(|line| line.starts_with('[')), input.contains(" !"));
    let has_hashes =
        input.lines().any(|line| line.bytes().take_while(u8::is_ascii_digit).count() > 15);
    let is_a_large_sum =
        |line: &str| line.split_once("count sum: ").is_some_and(|(_, sum)| sum.len() > 16);
    let reasons = [
        (theirs.0.status.is_none_or(|status| status > 1), "LLVM crashes"),
        (theirs.1.starts_with("unreadable"), "LLVM cannot read what it wrote"),
        (
            ours.0.stderr.contains("cannot merge") || ours.0.stderr.contains("cannot compare"),
            "we refuse to mix counts that mean different things",
        ),
        (
            [ours.1, input].iter().any(|text| text.contains("1844674407370955161")),
            "sums saturate where LLVM's wrap",
        ),
        (
            has("overlap") && is_sample && sorted_lines(ours.1) == sorted_lines(theirs.1),
            "functions of equal weight are listed by name, not in hash order",
        ),
        (
            has("-hot-func-list") && is_sample && sorted_lines(ours.1) == sorted_lines(theirs.1),
            "functions of equal weight are listed by name, not in hash order",
        ),
        (
            has("overlap") && !is_sample && input.contains(":csir"),
            "LLVM counts the other instrumentation's functions in, and can pass 100%",
        ),
        (
            has("-r ") && is_sample && (has_contexts || has_metadata),
            "renaming keeps contexts, checksums and attributes",
        ),
        (
            has("show") && has("-function=") && is_sample && has_contexts,
            "--function finds a context",
        ),
        (
            has("merge") && is_sample && input.contains("!Attributes"),
            "attributes are kept and united",
        ),
        (
            is_sample && has_hashes && !has("show"),
            "MD5 names stay hashes, and match the names that they stand for",
        ),
        (
            ours.0.stderr.contains("bitmap size mismatch"),
            "a function with two shapes keeps the first whole",
        ),
        (
            ours.1.starts_with("Sum of edge counts") && theirs.1.is_empty(),
            "LLVM exits before it has printed that a sum is 0",
        ),
        (theirs.1.contains("nan%"), "a share of nothing is 0%"),
        (has("overlap") && ours.1.lines().any(is_a_large_sum), "sums are exact above 2^53"),
    ];
    reasons.into_iter().find(|(applies, _)| *applies).map(|(_, reason)| reason)
}

impl Differential {
    fn new(dir: Scratch) -> Differential {
        Differential { dir, runs: 0, allowed: BTreeMap::new(), faults: Vec::new() }
    }

    /// How a tool ended, and what it printed and wrote to `out`, as text.
    fn outcome(&self, tool: &str, arguments: &str) -> (Outcome, String) {
        let outcome = self.dir.run(&format!("rm -f out; {tool} {arguments}"));
        let mut content = outcome.stdout.clone();
        if outcome.status == Some(0) && self.dir.path("out").exists() {
            let kind =
                if arguments.contains("-sample ") { "--sample" } else { "--keep-vtable-symbols" };
            let text = self.dir.run(&format!("llvm-profdata-22 merge {kind} --text out"));
            content = if text.status == Some(0) { text.stdout } else { b"unreadable".into() };
        }
        (
            outcome,
            if arguments.starts_with("merge") {
                canonical(&content)
            } else {
                String::from_utf8_lossy(&content).into_owned()
            },
        )
    }

    /// `input` is the text form of the inputs.
    fn compare(&mut self, arguments: &str, input: &str) {
        let (ours, theirs) =
            (self.outcome("prof-compat", arguments), self.outcome("llvm-profdata-22", arguments));
        self.runs += 1;
        if (ours.0.status, &ours.1) == (theirs.0.status, &theirs.1) {
            return;
        }
        match excuse(arguments, input, (&ours.0, &ours.1), (&theirs.0, &theirs.1)) {
            Some(reason) => *self.allowed.entry(reason).or_default() += 1,
            None => {
                let line = ours.1.lines().zip(theirs.1.lines()).take_while(|(a, b)| a == b).count();
                let [a, b] = [&ours, &theirs].map(|(outcome, text)| {
                    (outcome.status, text.lines().nth(line), outcome.stderr.lines().next())
                });
                self.faults.push(format!("{arguments}\n    ours {a:?}\n    LLVM {b:?}"));
            }
        }
    }

    fn finish(self) {
        println!("{} runs; allowed differences: {:#?}", self.runs, self.allowed);
        assert!(
            self.faults.is_empty(),
            "{} of {} runs differ:\n{}",
            self.faults.len(),
            self.runs,
            self.faults.join("\n")
        );
        assert!(
            self.allowed.values().sum::<usize>() * 5 <= self.runs,
            "too many excuses: {:#?}",
            self.allowed
        );
    }

    /// Runs each of `lines` on the small corpus files, with `@` as a file and `%` as the one before.
    fn over_corpus(family: &str, lines: &[&str]) {
        let mut both = Differential::new(Scratch::with(&[
            ("map", "main entry\nfoo bar\n_Z3bari _Z3fooi\n"),
            ("symbols", " b\na\n\n"),
        ]));
        let is_small = |path: &str| std::fs::metadata(path).unwrap().len() < 100_000;
        let mut before = None;
        for (index, file) in corpus(family)
            .into_iter()
            .filter(|file| file.oracle == "llvm-profdata-22" && is_small(&file.path))
            .enumerate()
        {
            // LLVM misreads ` 1:10` as a count of 0, so both get a copy with the space put in.
            let copy = if file.encoding == "text" {
                r"sed -E 's/^( +[0-9.]+):([0-9])/\1: \2/'"
            } else {
                "cat"
            };
            let name = format!("{index}-{}", file.path.rsplit('/').next().unwrap());
            let text = both.dir.text(&format!(
                "{copy} {} > {name}; prof-merge --on-conflict first {name} --format text",
                file.path
            ));
            let (other, other_text) = before
                .replace((name.clone(), text.clone()))
                .unwrap_or((name.clone(), text.clone()));
            // Each file gets every other line, which keeps the test quick and still tries each line widely.
            for line in lines.iter().skip(index % 2).step_by(2) {
                let input =
                    if line.contains('%') { format!("{text}{other_text}") } else { text.clone() };
                both.compare(&line.replace('@', &name).replace('%', &other), &input);
            }
        }
        both.finish();
    }
}

#[test]
fn instrumentation_profiles_of_the_corpus() {
    Differential::over_corpus(
        "instr",
        &[
            "show @",
            "show @ --all-functions --counts --ic-targets --memop-sizes --show-vtables --detailed-summary",
            "show -topn 3 -value-cutoff=2 -hot-func-list -profile-version -binary-ids -temporal-profile-traces @",
            "show @ -list-below-cutoff -value-cutoff 50 --detailed-summary --detailed-summary-cutoffs=999999,500000",
            "show @ --text --function=o",
            "show @ --covered --showcs=false",
            "show @ --showcs --all-functions",
            "merge @ @ -o out ",
            "merge -sparse -weighted-input=3,@ -output out ",
            "merge @ --text --function=a --no-function=main",
            "merge @ % -j 1 --failure-mode=all -o out ",
            "merge @ -r map --keep-vtable-symbols -o out ",
            "overlap @ @ --value-cutoff=100",
            "overlap % @ --function=foo",
            "order @",
        ],
    );
}

#[test]
fn sample_profiles_of_the_corpus() {
    Differential::over_corpus(
        "sample",
        &[
            "show --sample @ --detailed-summary",
            "show --sample @ --hot-func-list",
            "show -sample -function=main @",
            "show --sample --json @",
            "show --sample --show-sec-info-only @",
            "merge --sample @ --weighted-input=2,@ --text",
            "merge --sample @ % -o out ",
            "merge --sample @ --binary --function=a -o out ",
            "merge --sample @ --split-layout --compress-all-sections --gen-partial-profile --prof-sym-list=symbols -o out ",
            "merge --sample @ --text -r map",
            "merge --sample @ --text --convert-sample-profile-layout=flat",
            "merge --sample @ --text --convert-sample-profile-layout=nest",
            "merge --sample @ --text --convert-sample-profile-layout=nest --generate-merged-base-profiles",
            "merge --sample @ --text --sample-trim-cold-context --profile-summary-cold-count=500",
            "merge --sample @ --text --sample-merge-cold-context --sample-frame-depth-for-cold-context=2 --profile-summary-cold-count=500",
            "merge --sample @ --text --sample-merge-cold-context --sample-trim-cold-context",
            "merge --sample @ --text --profile-isfs --fs-discriminator-pass=Base",
            "merge --sample @ --output-size-limit=1000 -o out ",
            "overlap --sample @ @",
            "overlap --sample % @ --similarity-cutoff=900000",
        ],
    );
}

#[test]
fn production_profiles() {
    let mut both = Differential::new(Scratch::with(&[]));
    both.dir.ok(&format!(
        "cp {0}/sample/android/libbinder* {0}/instr/android/hwbinder.202* .",
        corpus_root().display()
    ));
    let pairs = [("--sample", "libbinder*"), ("", "hwbinder*")]
        .map(|(kind, files)| (kind, both.dir.ok(&format!("echo {files}"))));
    for (kind, files) in pairs {
        both.compare(&format!("overlap {kind} --value-cutoff=50000 {}", files.trim()), "");
        both.compare(
            &format!("show {kind} --all-functions --topn=20 {}", files.split(' ').next().unwrap()),
            "",
        );
        let theirs = both.dir.ok(&format!("llvm-profdata-22 overlap {kind} {}", files.trim()));
        let similarity =
            both.dir.json(&format!("prof-diff --format json {}", files.trim()))["similarity"]
                .as_f64()
                .unwrap();
        assert_says(
            &theirs,
            &[&format!(
                "{}: {similarity:.3}%",
                if kind.is_empty() { "Edge profile overlap" } else { "similarity" }
            )],
        );
    }
    both.compare("merge --sample --text --convert-sample-profile-layout=flat libbinder*", "");
    both.compare("merge --sample --use-md5 --split-layout libbinder* -o out ", "");
    both.finish();
}

#[test]
fn syntax_failures_and_the_rarer_features() {
    let mut both = Differential::new(with_programs());
    let zeros = "0\n".repeat(11);
    both.dir.write(
        "i",
        format!(
            ":ir\nhot\n1\n1\n90000\nmain\n1\n12\n{zeros}0\na.c;foo\n1\n12\n{}\nother\n1\n1\n50\n",
            "1\n".repeat(12)
        ),
    );
    both.dir.write("s", "main:9000:1\n 1: 5000\n 2: foo:40\n  1: 40\nzed:9:1\n 1: 9\n");
    both.dir.write("clash", ":ir\nhot\n1\n2\n1\n1\n");
    both.dir.write("arguments", "'i' \"i\"\n-text\n");
    both.dir.write("list", "# inputs\n2,i\n\n i \n");
    let mut state = 1u64;
    let mut trace = |_| {
        let names = (0..150).map(|_| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            format!("f{},", (state >> 33) % 400)
        });
        format!("1\n{}\n", names.collect::<String>())
    };
    let functions: String = (0..400).map(|n| format!("f{n}\n1\n1\n1\n")).collect();
    both.dir.write(
        "traces",
        format!(
            ":ir\n:temporal_prof_traces\n6\n6\n{}{functions}",
            (0..6).map(&mut trace).collect::<String>()
        ),
    );
    both.dir.bytes(
        ": > empty; echo junk > junk; clang++-22 -g -fprofile-generate -Wl,--build-id=0xabcdef -mllvm -profile-correlate=debug-info -mllvm -disable-vp shapes.cc -o program && \
        LLVM_PROFILE_FILE=counters ./program 9 && mkdir -p d/.build-id/ab && cp program d/.build-id/ab/cdef.debug",
    );
    for arguments in [
        "",
        "bogus",
        "merge",
        "merge --bogus i",
        "merge i -o",
        "merge --sparse=x i",
        "merge missing -o out ",
        "merge i --gcc",
        "merge --weighted-input=0,i",
        "merge @arguments",
        "merge -f list -text",
        "merge -input-files=list i --weighted-input 5,s -dump-input-file-list",
        "merge --text -- i",
        "merge i -sparse=true -sparse=false --binary --text -o ignored -o -",
        "merge empty -o out ",
        "merge empty i --text",
        "merge i clash -j=1 --text",
        "merge i junk --text",
        "merge i junk s --text --failure-mode all",
        "merge junk --text --failure-mode=all",
        "merge junk --text --failure-mode=warn",
        "merge --sample s i --text",
        "merge --sample s i --text --failure-mode=all",
        "merge i --write-prev-version -o out ",
        "merge i --supplement-instr-with-sample=s --instr-prof-cold-threshold=30 -o out ",
        "merge i --supplement-instr-with-sample=s --suppl-min-size-threshold=20 -o out ",
        "merge traces --temporal-profile-max-trace-length=7 --text",
        "order traces",
        "order traces --num-test-traces=2",
        "order traces --num-test-traces=6",
        "merge counters --debug-info=program --text",
        "merge counters --debug-file-directory=d --correlate=debug-info --text",
        "merge counters --correlate=binary",
        "show --debug-info=program --detailed-summary --show-prof-sym-list",
        "show --debug-info program --show-format=yaml",
        "show",
        "show s",
        "show --sample i",
        "show empty",
        "show i -o i",
        "show i --json",
        "show --sample s --json --function=main",
        "show i i",
        "overlap i",
    ] {
        both.compare(arguments, "");
    }
    assert!(both.allowed.is_empty(), "{:?}", both.allowed);
    both.finish();
}

#[test]
fn merge_fdata_prints_the_same() {
    let dir = crate::bolt::instrumented_runs("");
    dir.bytes("prof-compat install bin; llvm-bolt-22 program -data runs/77.fdata -w one.yaml -o /dev/null; prof-merge one.yaml -o sorted.yaml");
    for (arguments, then) in [
        ("runs", "| sort"),
        ("runs/77.fdata,runs/1000.fdata -o out 2>&1", "; sort out"),
        ("sorted.yaml", ""),
        ("-q -print=exec sorted.yaml sorted.yaml 2>&1", "| sort"),
    ] {
        assert_same(
            dir.bytes(&format!("bin/merge-fdata {arguments} {then}")),
            dir.bytes(&format!("merge-fdata-22 {arguments} {then}")),
            arguments,
        );
    }
}

#[test]
fn cargo_llvm_cov_and_grcov_give_the_same_reports() {
    let dir = with_programs();
    dir.write("Cargo.toml", "[package]\nname = \"collatz\"\nedition = \"2024\"\n[[bin]]\nname = \"collatz\"\npath = \"collatz.rs\"\n");
    // Debian's grcov has no --llvm-path, and looks in the sysroot that rustc names.
    dir.write("sysroot", "#!/bin/sh\n[ $1 = --print ] && echo $SYSROOT || rustc \"$@\"\n");
    dir.bytes(
        "set -e; chmod +x sysroot; prof-compat install ours
        mkdir theirs; ln -s $(command -v llvm-profdata-22) theirs/llvm-profdata
        for side in ours theirs; do
            ln -s $(command -v llvm-cov-22) $side/llvm-cov
            tools=$side/lib/rustlib/$(rustc --print host-tuple); mkdir -p $tools; ln -s $PWD/$side $tools/bin
        done",
    );
    let start = format!(
        "export PATH={}/target/callers/bin:$PATH CARGO_TARGET_DIR=$PWD/target",
        env!("CARGO_MANIFEST_DIR")
    );
    for line in [
        "LLVM_PROFDATA=$PWD/SIDE/llvm-profdata LLVM_COV=$PWD/SIDE/llvm-cov cargo llvm-cov run --lcov -- 100 | grep :",
        "RUSTC=$PWD/sysroot SYSROOT=$PWD/SIDE grcov target/llvm-cov-target --binary-path target/llvm-cov-target/debug/collatz -s . -t lcov | sort",
    ] {
        let [ours, theirs] = ["ours", "theirs"]
            .map(|side| dir.text(&format!("{start}; {}", line.replace("SIDE", side))));
        assert_says(&ours, &["DA:4,99"]);
        assert_eq!(ours, theirs);
    }
}
