//! Instrumentation profiles against llvm-profdata, clang, llvm-cov and rustc.

use crate::support::raw::{Function, IR, Raw, function};
use crate::support::{Assembly, Scratch, assert_says};
use crate::{assert_same, corpus, corpus_root, with_programs};
use profpipe::error::Place;
use profpipe::io::{Cursor, zlib};

const RELEASES: [u32; 4] = [14, 16, 19, 22];

/// LLVM's text, less what depends on the order in which it met the values of a site: the order of
/// values with one count, and which unknown targets were added to which.
pub fn canonical(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text);
    let mut lines: Vec<String> = Vec::new();
    let mut rest = text.lines().peekable();
    let mut is_in_sites = false;
    while let Some(line) = rest.next() {
        is_in_sites = (is_in_sites && !line.is_empty() && !line.starts_with('#'))
            || line == "# NumValueSites:";
        let mut site = std::collections::BTreeMap::<&str, u64>::new();
        while let Some((value, count)) =
            rest.peek().filter(|_| is_in_sites).and_then(|line| line.rsplit_once(':'))
            && let Ok(count) = count.parse::<u64>()
        {
            *site.entry(value).or_default() += count;
            rest.next();
        }
        lines.push(if site.is_empty() { line.into() } else { format!("{site:?}") });
    }
    lines.join("\n")
}

/// The tool of the release that wrote a raw version. Debian lacks some, so those are conda-forge's.
fn reader_of_raw(version: u64) -> String {
    let conda =
        |release| format!("{}/target/llvm/{release}/bin/llvm-profdata", env!("CARGO_MANIFEST_DIR"));
    match version {
        4 => conda(9),
        5 => conda(12),
        7 => "llvm-profdata-13".into(),
        8 => "llvm-profdata-16".into(),
        9 => conda(18),
        _ => "llvm-profdata-22".into(),
    }
}

/// The reader of raw version 4 was built without zlib, so it gets a copy with the names inflated.
fn with_plain_names(file: Vec<u8>) -> Vec<u8> {
    if !file.starts_with(b"\x81rforpl\xff\x04") {
        return file;
    }
    let word = |index: usize| u64::from_le_bytes(file.as_chunks().0[index]) as usize;
    let start = 64 + 48 * word(2) + 8 * word(3);
    let mut chunks = Cursor::new(&file[start..start + word(4)], &Place::Byte(0));
    let mut names = Assembly::default();
    while !chunks.is_at_end() {
        let (size, packed) = (chunks.uleb("").unwrap(), chunks.uleb("").unwrap());
        if size > 0 {
            names = names
                .ulebs(&[size, 0])
                .bytes(&*zlib::inflate(chunks.split(packed, "").unwrap(), size).unwrap());
        }
    }
    names.0.resize(names.0.len().next_multiple_of(8), 0);
    let rest = &file[start + word(4).next_multiple_of(8)..];
    [&file[..32], &(names.0.len() as u64).to_le_bytes(), &file[40..start], &names.0, rest].concat()
}

#[test]
fn every_valid_corpus_file_equals_its_releases_reading() {
    let dir = Scratch::with(&[]);
    for file in corpus("instr").into_iter().filter(|file| file.valid == "yes") {
        let path = &file.path;
        let found = dir.json(&format!("prof-detect --json {path}"));
        assert_eq!(found["family"], "instr", "{path}");
        let is_raw = found["encoding"] == "raw";
        if is_raw && found["version"] == 1 {
            dir.fails(&format!("prof-merge {path}"), &["version 1"]);
            continue;
        }
        let oracle =
            if is_raw { reader_of_raw(found["version"].as_u64().unwrap()) } else { file.oracle };
        let keep = if oracle.ends_with("22") { "--keep-vtable-symbols" } else { "" };
        dir.write("input", with_plain_names(std::fs::read(path).unwrap()));
        dir.bytes(&format!("{oracle} merge -j 1 {keep} input -o theirs"));
        dir.bytes(&format!(
            "prof-decode {path} | jq -c . | prof-merge --on-conflict first -o ours"
        ));
        let text =
            |name| {
                canonical(&dir.bytes(&format!(
                    "llvm-profdata-22 merge --text --keep-vtable-symbols {name} -o -"
                )))
            };
        assert_same(text("ours"), text("theirs"), path);
        assert_same(
            canonical(&dir.bytes("prof-encode ours --format text")).replace(":fe", ""),
            text("theirs"),
            path,
        );
        assert_same(
            dir.bytes(&format!("prof-merge --on-conflict first {path} -o -")),
            dir.read("ours"),
            path,
        );
        dir.ok("prof-detect --check ours");
        if !is_raw {
            dir.ok(&format!("prof-detect --check {path}"));
        }
    }
}

#[test]
fn every_invalid_corpus_file_is_refused() {
    let dir = Scratch::with(&[]);
    for file in corpus("instr").into_iter().filter(|file| file.valid == "no") {
        dir.fails(&format!("prof-json {}", file.path), &[&file.path, "damaged instr profile"]);
    }
    for file in corpus("memprof") {
        dir.fails(&format!("prof-json {}", file.path), &["MemProf"]);
    }
}

#[test]
fn indexed_files_are_llvms_bytes() {
    let dir = Scratch::with(&[]);
    for input in [
        "instr/cddb/default.profraw",
        "instr/romkit/default.profdata",
        "instr/llvm-19.1.4/llvm-profdata/c-general.profraw",
    ] {
        let input = corpus_root().join(input).display().to_string();
        for (llvm, flags) in [(22, ""), (22, "--sparse"), (19, "")] {
            dir.bytes(&format!("llvm-profdata-{llvm} merge {flags} {input} -o theirs; prof-merge --llvm {llvm} {flags} {input} -o ours"));
            assert_same(dir.read("ours"), dir.read("theirs"), &input);
        }
    }
}

#[test]
fn llvm_reads_our_test_fixtures_as_we_do() {
    let dir = Scratch::with(&[]);
    let functions = [
        Function { sites: [vec![], vec![vec![(8, 2)]], vec![]], ..function("main", 24, &[1, 9]) },
        function("f", 7, &[3]),
    ];
    for version in [4, 5, 7, 8, 9, 10] {
        for (is_big_endian, pointer_bytes) in [(false, 8), (false, 4), (true, 8), (true, 4)] {
            // Only the second name is compressed, which the reader of version 4 could not undo.
            let functions = &functions[..if version == 4 { 1 } else { 2 }];
            dir.write(
                "a",
                Raw { is_big_endian, pointer_bytes, ..Raw::new(version, IR, functions) }.bytes(),
            );
            let theirs = dir
                .bytes(&format!("{} merge --text a -o text && cat text", reader_of_raw(version)));
            assert_same(
                dir.bytes("prof-encode a --format text"),
                theirs,
                &format!("raw {version}"),
            );
        }
    }
}

/// Runs `program` a few times, and merges its profiles with both tools.
fn train(dir: &Scratch, llvm: u32) {
    dir.bytes("rm -rf raw; for rounds in 1000 4001 77; do LLVM_PROFILE_FILE=raw/%p.profraw ./program $rounds; done");
    dir.bytes(&format!("llvm-profdata-{llvm} merge raw -o theirs"));
    dir.ok("prof-merge raw -o ours");
}

/// What `line` prints with each of the two profiles as `used`, which must be the same.
fn same_use(dir: &Scratch, line: &str) -> String {
    let [ours, theirs] = ["ours", "theirs"].map(|side| dir.ok(&format!("cp {side} used; {line}")));
    assert_same(&ours, theirs, line);
    ours
}

#[test]
fn each_clang_gets_the_same_weights_as_through_its_own_tool() {
    let dir = with_programs();
    for llvm in RELEASES {
        for (generate, apply) in [
            ("-fprofile-instr-generate", "-fprofile-instr-use"),
            ("-fprofile-generate", "-fprofile-use"),
        ] {
            dir.ok(&format!("clang++-{llvm} -O1 {generate} shapes.cc -o program"));
            train(&dir, llvm);
            let ir = same_use(
                &dir,
                &format!(
                    "clang++-{llvm} -O1 -Werror -Wprofile-instr-missing {apply}=used -S -emit-llvm shapes.cc -o -"
                ),
            );
            assert!(ir.matches("branch_weights").count() > 5, "{llvm} {generate}");
            assert_says(&ir, &["i64 5078}"]);
        }
    }
}

#[test]
fn each_llvm_cov_gives_the_same_report() {
    let dir = with_programs();
    for llvm in RELEASES {
        let (build, show) = if llvm >= 18 { ("-fcoverage-mcdc", "--show-mcdc") } else { ("", "") };
        dir.ok(&format!("clang++-{llvm} -fprofile-instr-generate -fcoverage-mapping {build} shapes.cc -o program"));
        train(&dir, llvm);
        let report = same_use(
            &dir,
            &format!(
                "llvm-cov-{llvm} show program -instr-profile used --show-regions --show-expansions {show}"
            ),
        );
        assert_says(&report, &["5.07k", if llvm >= 18 { "Decision: 100.00%" } else { "" }]);
    }
}

#[test]
fn vtables_traces_and_context_sensitive_counts_equal_llvms() {
    let dir = with_programs();
    for flags in [
        "-fprofile-generate -mllvm -enable-vtable-value-profiling",
        "-fprofile-use=ours -fcs-profile-generate",
        "-fprofile-generate -mllvm -pgo-block-coverage",
        "-fprofile-generate -mllvm -pgo-instrument-loop-entries -mllvm -pgo-instrument-entry",
        "-fprofile-generate -mllvm -pgo-temporal-instrumentation",
    ] {
        dir.bytes(&format!("clang++-22 -O1 {flags} shapes.cc -o program"));
        train(&dir, 22);
        let theirs = dir.bytes("llvm-profdata-22 merge -j 1 --keep-vtable-symbols raw -o theirs; prof-merge theirs --format text");
        assert_same(dir.bytes("prof-encode ours --format text"), &theirs, flags);
        assert_same(
            canonical(&dir.bytes("llvm-profdata-22 merge --keep-vtable-symbols --text ours -o -")),
            canonical(&theirs),
            flags,
        );
    }
}

#[test]
fn rustc_uses_what_we_merge() {
    let dir = with_programs();
    assert_says(&dir.ok("rustc -vV"), &["LLVM version: 22"]);
    dir.ok("rustc -O -Cprofile-generate collatz.rs -o program");
    train(&dir, 22);
    let ir = same_use(
        &dir,
        "rustc -O -Cprofile-use=$PWD/used -Cllvm-args=-pgo-warn-missing-function --emit llvm-ir=- collatz.rs",
    );
    assert_says(&ir, &["branch_weights", "i64 5075}"]);
    dir.ok("rustc -Cinstrument-coverage collatz.rs -o program");
    train(&dir, 22);
    assert_says(&same_use(&dir, "llvm-cov-22 show program -instr-profile used"), &["5.07k"]);
}

#[test]
fn correlated_files_are_paired_with_their_binaries() {
    let dir = with_programs();
    let build = |name: &str, flags: &str| {
        dir.ok(&format!(
            "clang++-22 -g -Wl,--build-id -mllvm -disable-vp {flags} shapes.cc -o {name}"
        ));
        dir.bytes(&format!("LLVM_PROFILE_FILE={name}.profraw ./{name} 100"));
    };
    let functions =
        |line: &str| dir.json(&format!("prof-merge {line} | prof-json"))["functions"].clone();
    let coverage = "-fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc";
    build("plain", coverage);
    build("binary", &format!("{coverage} -mllvm -profile-correlate=binary"));
    assert_eq!(functions("binary.profraw --binary-file binary"), functions("plain.profraw"));

    build("plain", "-O1 -fprofile-generate");
    build("a", "-O1 -fprofile-generate -mllvm -profile-correlate=binary");
    build("b", "-O1 -fprofile-generate -mllvm -profile-correlate=debug-info");
    build("c", "-O1 -fprofile-generate -mllvm -profile-correlate=debug-info -gdwarf-4 -gz");
    dir.ok("llvm-objcopy-22 --only-keep-debug b b.debug");
    let all = "plain.profraw a.profraw b.profraw c.profraw --debug-info c --debug-info b.debug --binary-file a";
    assert_eq!(functions(all), functions("--weighted-input 4,plain.profraw"));
    let id = dir.json("prof-detect --json b.profraw")["build_ids"][0].as_str().unwrap().to_string();
    dir.fails("prof-merge b.profraw --debug-info c", &[&id]);
    dir.fails("llvm-strip-22 b; prof-merge b.profraw --debug-info b", &["stripped"]);
}
