//! Sample profiles against llvm-profdata, clang and gcc.

use serde_json::Value;

use crate::support::{Scratch, assert_says};
use crate::{assert_same, corpus, corpus_root};

const MERGE: &str = "llvm-profdata-22 merge --sample";

fn without_our_members(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|key, _| {
                !["context", "checksum", "attributes", "vtables"].contains(&key.as_str())
            });
            members.values_mut().for_each(without_our_members);
        }
        Value::Array(elements) => elements.iter_mut().for_each(without_our_members),
        _ => {}
    }
}

#[test]
fn every_valid_corpus_file_gives_llvms_content() {
    let dir = Scratch::with(&[]);
    for file in corpus("sample").into_iter().filter(|file| file.valid == "yes") {
        let (path, oracle) = (&file.path, &file.oracle);
        let found = dir.json(&format!("prof-detect --check --json {path}"));
        assert_eq!(
            (&found["family"], &found["encoding"]),
            (&"sample".into(), &file.encoding.clone().into()),
            "{path}"
        );
        // LLVM misreads ` 1:10` as a count of 0, so it gets a copy with the space put in.
        let copy = if file.encoding == "text" {
            r"sed -E 's/^( +[0-9.]+):([0-9])/\1: \2/'"
        } else {
            "cat"
        };
        dir.ok(&format!("{copy} {path} > original"));

        dir.bytes(&format!(
            "prof-decode {path} | jq -c . | prof-encode --format extbinary -o ours"
        ));
        let text = dir.bytes(&format!("{oracle} merge --sample --text original -o -"));
        assert_same(dir.bytes(&format!("{MERGE} --text ours -o -")), &text, path);
        assert_same(dir.bytes(&format!("prof-encode --format text {path}")), &text, path);
        let summary = |file| {
            format!("llvm-profdata-22 show --sample --detailed-summary --function=none {file}")
        };
        dir.bytes(&format!("{oracle} merge --sample --extbinary original -o theirs"));
        // LLVM's total wraps where ours saturates.
        if !String::from_utf8_lossy(&text).contains(&u64::MAX.to_string()) {
            assert_same(dir.bytes(&summary("ours")), dir.bytes(&summary("theirs")), path);
        }

        let json = dir.bytes(&format!("prof-json {path} -o json && cat json"));
        assert_same(dir.bytes(&format!("prof-decode {path} | prof-json")), &json, path);
        dir.ok("python3 -c 'import json; json.load(open(\"json\", encoding=\"utf-8\"))'");
        let theirs = dir.bytes(&format!("{oracle} show --sample --json original"));
        if String::from_utf8_lossy(&text)
            .lines()
            .any(|line| line.trim_start().starts_with(['[', '!']))
        {
            let mut ours = serde_json::from_slice(&json).unwrap();
            without_our_members(&mut ours);
            assert_eq!(ours, serde_json::from_slice::<Value>(&theirs).unwrap(), "{path}");
        } else {
            assert_same(&json, theirs, path);
        }
    }
}

#[test]
fn every_invalid_corpus_file_is_refused() {
    let dir = Scratch::with(&[]);
    for file in corpus("sample").into_iter().filter(|file| file.valid == "no") {
        dir.fails(&format!("prof-json {}", file.path), &[&file.path, "sample profile"]);
    }
}

#[test]
fn the_android_profiles_merge_to_llvms_bytes() {
    let dir = Scratch::with(&[]);
    let android = corpus_root().join("sample/android").display().to_string();
    let inputs = format!("{android} --weighted-input=3,{android}/libbinder.2023-10-11.afdo");
    for format in ["extbinary", "binary"] {
        dir.bytes(&format!(
            "{MERGE} --{format} {inputs} -o theirs; prof-merge --format {format} {inputs} -o ours"
        ));
        assert_same(dir.read("ours"), dir.read("theirs"), format);
    }
    dir.ok(&format!(
        "prof-merge --compress {inputs} -o compressed; prof-decode compressed | prof-merge -o piped"
    ));
    dir.ok(&format!("{MERGE} --extbinary compressed -o theirs"));
    assert_same(dir.read("piped"), dir.read("theirs"), "compressed");
}

const PLAIN: &str =
    "main:100:1\n 1: 10 foo:7 zed:3\n 2.1: 20\n 3: foo:70\n  1: 70\nfoo:7:7\n 1: 7\n";
const PROBES: &str = "main:9:1\n 1: 4 f:1\n !CFGChecksum: 7\nf:5:1\n 1: 5\n !CFGChecksum: 3\n";
const NESTED_PROBES: &str = "main:9:1\n 1: 4\n 2: f:5\n  1: 5\n  !CFGChecksum: 3\n  !Attributes: 2\n !CFGChecksum: 7\nf:1:1\n 1: 1\n !CFGChecksum: 3\n";
const CONTEXTS: &str = "[main:3.1 @ foo]:30:3\n 1: 30\n !CFGChecksum: 5\n !Attributes: 1\n[main]:5:1\n 3: 5 foo:3\n !CFGChecksum: 9\n";

#[test]
fn what_each_release_writes_is_read() {
    let dir = Scratch::with(&[("symbols", "b\na\n")]);
    for release in [13, 14, 16, 19, 22] {
        let mut cases = vec![
            (PLAIN, "--binary"),
            (
                PLAIN,
                "--extbinary --compress-all-sections --gen-partial-profile --prof-sym-list=symbols",
            ),
            (PLAIN, "--extbinary --use-md5"),
            (PROBES, "--extbinary"),
            (CONTEXTS, "--extbinary"),
            (CONTEXTS, "--text"),
        ];
        cases.extend((release <= 16).then_some((PLAIN, "--compbinary")));
        cases.extend(
            (release >= 14)
                .then_some([(NESTED_PROBES, "--extbinary"), (CONTEXTS, "--extbinary --use-md5")])
                .into_iter()
                .flatten(),
        );
        cases.extend(
            (release == 22)
                .then_some([
                    (NESTED_PROBES, "--extbinary --split-layout"),
                    (PLAIN, "--text --split-layout"),
                ])
                .into_iter()
                .flatten(),
        );
        for (text, flags) in cases {
            dir.write("text", text);
            dir.bytes(&format!("llvm-profdata-{release} merge --sample {flags} text -o file"));
            let md5 = if flags.contains("md5") || flags.contains("compbinary") {
                "--use-md5"
            } else {
                ""
            };
            let expected = dir.text(&format!("prof-encode text {md5} | prof-json"));
            assert_eq!(dir.ok("prof-json file"), expected, "{release} {flags}");
            assert_says(&dir.ok("prof-detect --check file"), &["; ok"]);
            if flags.contains("sym-list") {
                assert_says(
                    &dir.ok("prof-decode file"),
                    &[r#""partial":true,"symbols":["a","b"]"#],
                );
                let symbols = "prof-merge file -o ours; llvm-profdata-22 show --sample --show-prof-sym-list ours";
                assert_says(&dir.ok(symbols), &["list ========\na\nb\n"]);
            }
        }
    }
}

#[test]
fn detection_knows_which_releases_read_what_we_write() {
    let vtables = "f:9:1\n 1: 4\n 1: vtables _ZTV1A:5\n";
    for text in [PLAIN, NESTED_PROBES, CONTEXTS, vtables] {
        let dir = Scratch::with(&[("text", text)]);
        let readers =
            &dir.json("prof-encode text -o file && prof-detect --json file")["readers"][0];
        let oldest: u32 = readers["oldest"].as_str().unwrap().parse().unwrap();
        for release in [13, 14, 16, 19, 22] {
            let read = dir.run(&format!("llvm-profdata-{release} merge --sample --text file -o - | prof-encode --format text"));
            assert_eq!(
                read.stdout == text.as_bytes(),
                release >= oldest,
                "LLVM {release} on\n{text}"
            );
        }
    }
}

#[test]
fn llvms_vtable_counts_are_read() {
    let text =
        "f:9:1\n 1: 4\n 2: g:5\n  1: 5\n  1: vtables _ZTV1C:1\n 1: vtables _ZTV1A:5 _ZTV1B:6\n";
    let dir = Scratch::with(&[("text", text)]);
    for flags in ["--text", "--extbinary --extbinary-write-vtable-type-prof"] {
        assert_eq!(
            dir.ok(&format!("{MERGE} {flags} text -o file && prof-encode file --format text")),
            text
        );
    }
}

#[test]
fn json_escapes_every_byte_as_llvm_does() {
    let dir = Scratch::with(&[]);
    let odd = (1..=255u8).filter(|&byte| byte != b'\n').map(|byte| vec![byte]);
    let sequences = [
        &b"\xe2\x82"[..],
        b"\xf0\x9f\x98\x80",
        b"\xed\xa0\x80",
        b"\xc0\x80",
        b"\xf4\x90\x80\x80",
        b"\xf0\x9f\x98",
    ];
    let function = |name: Vec<u8>| [b"a", &name[..], b"z:18446744073709551615:0\n"].concat();
    dir.write("text", odd.chain(sequences.map(Vec::from)).flat_map(function).collect::<Vec<u8>>());
    assert_same(
        dir.bytes("prof-json text"),
        dir.bytes("llvm-profdata-22 show --sample --json text"),
        "escapes",
    );
}

const PROGRAM: &str = "void work(int);
static __attribute__((noinline)) void helper(int x) {
  work(x);
}
void hot(int x) {
  if (x > 5)
    helper(x);
  else
    work(0);
}
";

fn entry_counts(ir: &str) -> Vec<i64> {
    let count = |line: &str| {
        line.split_once("\"function_entry_count\", i64 ")?.1.split([',', '}']).next()?.parse().ok()
    };
    ir.lines().filter_map(count).collect()
}

#[test]
fn clang_applies_what_we_write() {
    let dir = Scratch::with(&[("a.c", PROGRAM)]);
    let clang = "clang-22 -O2 -g -funique-internal-linkage-names -S -emit-llvm a.c -o -";
    let plain = dir.ok(clang);
    let helper =
        plain.split(['@', '(']).find(|word| word.starts_with("_ZL6helperi.__uniq.")).unwrap();
    let unrelated: String =
        (0..300).map(|n| format!("other{n}:{}:1\n 1: {n}\n", n * 100)).collect();
    dir.write(
        "text",
        format!(
            "{unrelated}hot:9000:4000\n 1: 4000\n 2: 3000\n 4: 1000\n{helper}:3000:3000\n 1: 3000\n"
        ),
    );
    let expected = dir.ok(&format!("{clang} -fprofile-sample-use=text"));
    assert_eq!(entry_counts(&expected), [4000, 3000]);
    for flags in ["", "--compress", "--use-md5", "--format binary", "--format text"] {
        let ir = dir.ok(&format!(
            "prof-decode text | prof-encode {flags} -o file && {clang} -fprofile-sample-use=file"
        ));
        assert_same(ir, &expected, flags);
    }
}

#[test]
fn clang_applies_our_contexts_and_probes() {
    let dir = Scratch::with(&[("a.c", PROGRAM)]);
    let clang = "clang-22 -O2 -g -fpseudo-probe-for-profiling -fno-unique-internal-linkage-names -S -emit-llvm a.c -o -";
    let plain = dir.ok(clang);
    let checksum = |name: &str| {
        let descriptor = plain
            .lines()
            .find(|line| line.contains("!{i64") && line.contains(&format!("!\"{name}\"}}")));
        descriptor.unwrap().split(", i64 ").nth(1).unwrap().split(',').next().unwrap().to_string()
    };
    let (hot, helper) = (checksum("hot"), checksum("helper"));
    let functions = |key: [&str; 2]| {
        format!(
            "{}:9000:4000\n 1: 4000\n 2: 3000\n 4: 1000\n !CFGChecksum: {hot}\n{}:9999:3000\n 1: 3000\n !CFGChecksum: {helper}\n",
            key[0], key[1]
        )
    };
    for keys in [["hot", "helper"], ["[hot]", "[hot:3 @ helper]"]] {
        dir.write("text", functions(keys));
        let expected = dir.ok(&format!("{clang} -fprofile-sample-use=text"));
        assert_eq!(entry_counts(&expected), [4000, 3000]);
        for flags in ["", "--compress --use-md5"] {
            assert_same(
                dir.ok(&format!(
                    "prof-encode text {flags} -o file && {clang} -fprofile-sample-use=file"
                )),
                &expected,
                flags,
            );
        }
    }
}

#[test]
fn gcc_applies_what_we_write() {
    let dir = Scratch::with(&[("a.c", PROGRAM)]);
    let counts = |taken: u32, other: u32| {
        dir.write("text", format!("hot:9000:4000\n 0: 4000\n 1: 4000\n 2: {taken} helper:{taken}\n 4: {other}\n 5: 4000\n"));
        dir.ok("prof-encode text --format gcov -o file && gcc -O2 -g -fauto-profile=file -fdump-tree-optimized=dump -c a.c");
        dir.ok("cat dump")
    };
    assert_says(&counts(3900, 100), &["[count: 4000]", "[count: 3900]", "[count: 100]"]);
    assert_says(&counts(700, 3300), &["[count: 700]", "[count: 3300]"]);
}
