//! BOLT profiles, with the situations in which merge-fdata fails or is silently wrong.

use serde_json::json;

use crate::support::{Scratch, assert_says, utf16};

/// In the layout that we write.
pub const YAML: &str = "---
header:
  profile-version: 1
  binary-name:     app
  binary-build-id: '123'
  profile-flags:   [ lbr ]
  profile-origin:  branch profile reader
  profile-events:  ''
  dfs-order:       false
  hash-func:       xxh3
functions:
  - name:            main
    fid:             1
    hash:            0xAB
    exec:            1
    extern:          1
    nblocks:         3
    blocks:
      - bid:             0
        insns:           4
        hash:            0x10
        exec:            1
        calls:           [ { off: 0x4, fid: 2, cnt: 27 }, { off: 0x4, fid: 3, cnt: 27, mis: 2 }, { off: 0x4, fid: 4, cnt: 26 } ]
        succ:            [ { bid: 1, cnt: 0 }, { bid: 2, cnt: 80 } ]
  - name:            'it''s/1'
    fid:             2
    hash:            0xCD
    exec:            27
    nblocks:         1
...
";

pub const FDATA: &str = "1 a\\ b\\\\ 1f 0 [unknown] 0 0 4\n1 main 5b 1 b 0 2 27\n1 main 60 1 main 10 0 9\n4 main 3 3 [heap] 10 9\n";

fn with_probes(fid: u32, probes: &str, table: &str) -> String {
    format!(
        "header: {{profile-version: 1, profile-flags: [lbr]}}\npseudo_probe_desc: {table}\nfunctions:\n\
        - {{name: f{fid}, fid: {fid}, hash: 1, exec: 1, nblocks: 1, inline_tree: [{{g: 1}}, {{g: 0, cs: 2}}, {{p: 1, cs: 3}}],\n\
        \x20  blocks: [{{bid: 0, insns: 1, {probes}}}]}}\n"
    )
}

#[test]
fn both_encodings_survive_the_stream() {
    let dir = Scratch::with(&[
        ("yaml", YAML),
        ("fdata", FDATA),
        ("samples", "no_lbr cycles:u\nboltedcollection\n2 f/1 40 5\n"),
    ]);
    for name in ["yaml", "fdata", "samples"] {
        assert_eq!(
            dir.bytes(&format!("prof-decode {name} | prof-merge | prof-encode")),
            dir.read(name)
        );
        assert_eq!(
            dir.ok(&format!("prof-decode {name} | prof-json")),
            dir.ok(&format!("prof-json {name}"))
        );
    }
    assert_eq!(dir.json("prof-json fdata")["functions"][0]["name"], "a b\\");
    assert_eq!(
        dir.json("prof-json yaml")["functions"][0]["blocks"][0]["calls"][0]["function"],
        "it's/1"
    );
    dir.fails("prof-encode yaml --format fdata", &["llvm-bolt"]);
    assert_eq!(dir.ok("prof-encode yaml -o out.fdata; cat out.fdata"), YAML);
    dir.fails("prof-merge yaml fdata", &["yaml has the encoding: yaml", "fdata has"]);
}

#[test]
fn every_target_of_an_indirect_call_and_extern_counts_add_up() {
    let dir = Scratch::with(&[("a", YAML)]);
    let merged = dir.ok("prof-merge a a --format yaml");
    assert_says(
        &merged,
        &[
            "fid: 2, cnt: 54 }",
            "fid: 3, cnt: 54, mis: 4 }",
            "fid: 4, cnt: 52 }",
            "extern:          2",
        ],
    );
    assert_eq!(dir.ok("prof-merge --weighted-input 2,a --format yaml"), merged);
}

#[test]
fn sums_saturate() {
    let dir = Scratch::with(&[
        ("yaml", &YAML.replace("cnt: 80", "cnt: 18446744073709551615")),
        ("fdata", "1 a 0 1 b 0 0 18446744073709551615\n"),
    ]);
    for name in ["yaml", "fdata"] {
        assert_says(
            &dir.warns(&format!("prof-merge {name} {name} -o -"), &["saturate"]),
            &[" 18446744073709551615"],
        );
    }
}

#[test]
fn block_order_is_always_shown_and_never_mixed() {
    let dir = Scratch::with(&[
        ("a", YAML),
        ("true", &YAML.replace("false", "true")),
        ("absent", &YAML.replace("  dfs-order:       false\n", "")),
    ]);
    for other in ["true", "absent"] {
        dir.fails(
            &format!("prof-decode a {other} | prof-merge"),
            &["a (in standard input) has dfs-order: false", other, "dfs-order: true"],
        );
    }
    assert_eq!(dir.bytes("prof-encode absent"), dir.read("true"));
    assert_says(&dir.ok("prof-detect absent"), &["dfs-order=true", "build id 123"]);
    assert_eq!(dir.json("prof-summarize a --format json")["dfs_order"], false);
}

#[test]
fn profiles_of_other_builds_or_events_are_refused() {
    let dir = Scratch::with(&[("a", &YAML.replace("events:  ''", "events: cycles"))]);
    for (old, new, words) in [
        ("xxh3", "std-hash", "hash-func"),
        ("'123'", "abc", "binary-build-id"),
        ("events:  ''", "events: instructions", "profile-events"),
        ("[ lbr ]", "[ sample ]", "profile-flags"),
        ("fid:             2", "fid: 7", "as fid 7"),
        ("name:            main", "name: other", "`other` as fid 1"),
        ("insns:           4", "insns: 5", "block size 4"),
        ("0xAB", "0xAC", "--on-conflict first"),
    ] {
        dir.write("b", YAML.replace(old, new));
        dir.fails("prof-merge a b", &[words, " a", " b"]);
    }
    let merged = dir.warns("prof-merge a b --on-conflict first -o -", &["`main`", "hash"]);
    assert_says(&merged, &["cnt: 80", "exec:            54"]);
    dir.write("b", YAML.replace("'123'", "'<unknown>'").replace("app", "./app"));
    assert_says(&dir.ok("prof-merge b a -o -"), &["'123'", "'./app; app'"]);

    dir.write("c", "no_lbr cycles:u\n1 f 0 1\n");
    for (text, words) in [
        ("no_lbr instructions:u\n", "instructions:u"),
        ("1 f 0 1 f 2 0 1\n", "no_lbr"),
        ("boltedcollection\nno_lbr\n", "boltedcollection"),
    ] {
        dir.write("d", text);
        dir.fails("prof-merge c d", &[words]);
    }
}

#[test]
fn pseudo_probes_are_kept_and_their_indices_translated() {
    let first = with_probes(
        1,
        "probes: [{}, {blk: [2], ids: [1]}]",
        "{gs: [0xA, 0xB], gh: [1, 0], hs: [0xB0, 0xA0]}",
    );
    let second = with_probes(2, "probes: [{}]", "{gs: [0xC, 0xA], gh: [0, 1], hs: [0xC0, 0xA0]}");
    let dir = Scratch::with(&[("a", &first), ("b", &second)]);
    let merged = dir.ok("prof-merge a b a | prof-encode");
    assert_says(
        &merged,
        &[
            "probes:          [ {  }, { blk: [ 2 ], ids: [ 1 ] } ]\n    inline_tree:     [ { g: 2 }, { g: 0, cs: 2 }, { p: 1, cs: 3 } ]",
            "inline_tree:     [ {  }, { g: 1, cs: 2 }, { p: 1, cs: 3 } ]",
            "gs:              [ 0xA, 0xC, 0xB ]\n  gh:              [ 2, 0, 1 ]\n  hs:              [ 0xC0, 0xB0, 0xA0 ]",
        ],
    );
    for probes in [
        "probes: [ { blx: 3, call: [ 4 ], icall: [ 5 ], id: 1 } ]",
        "pseudo_probes: [ { guid: 0xA, id: 1, type: 0 } ]",
    ] {
        dir.write("old", with_probes(3, probes, "{gs: [1, 2], gh: [0, 0], hs: [3]}"));
        assert_says(
            &dir.ok("prof-merge old old | prof-encode"),
            &[probes.split_once(' ').unwrap().1],
        );
        dir.fails("prof-merge a old", &["dialect"]);
    }
    dir.write("lost", with_probes(1, "probes: [{}]", "{gs: [], gh: [], hs: []}"));
    dir.fails("prof-merge lost", &["merge-fdata drops that table"]);
}

#[test]
fn any_spelling_of_yaml_is_read() {
    let respelled = "%YAML 1.2\n---\nfunctions:\n- blocks:\n  - bid: 0\n    calls:\n    - {cnt: &n 27, fid: 2, off: 4}\n    \
        - cnt: *n # again\n      fid: 3\n      mis: 2\n      off: 4\n    - {\"cnt\": 26, fid: 4, off: 4}\n    exec: 1\n    hash: 16\n    insns: 4\n    \
        succ: [{bid: 1, cnt: 0},\n      {bid: 2, cnt: 0x50}]\n  exec: 1\n  extern: 1\n  fid: 1\n  hash: 171\n  name: >-\n    main\n  nblocks: 3\n\
        - {name: \"it's\\x2f1\", fid: 2, hash: 205, exec: 27, nblocks: 1, blocks: }\nheader:\n  binary-build-id: 123\n  binary-name: !!str app\n  \
        dfs-order: False\n  hash-func: 'xxh3'\n  profile-events:\n  profile-flags:\n  - lbr\n  profile-origin: branch\n    profile reader\n  profile-version: 1\n";
    let dir = Scratch::with(&[]);
    for saved in [
        respelled.into(),
        utf16(YAML),
        format!("# a comment\n\n{YAML}").into(),
        YAML.replace('\n', "  \r\n\r\n").into(),
    ] {
        dir.write("a", saved);
        assert_eq!(dir.ok("prof-encode a"), YAML);
    }
}

#[test]
fn damage_is_named_with_its_line_and_can_be_skipped() {
    let dir = Scratch::with(&[("fdata", FDATA), ("yaml", YAML)]);
    for (good, text, words) in [
        ("fdata", "1 a 1 1 b 0 0 3\n1 a 1 1 b 0 0 3", ["line 2", "line break"]),
        ("fdata", "1 a 1 1 b 0 0 3\n1 a 1 1 b 0 3\n", ["line 2", "a count"]),
        ("yaml", YAML.strip_suffix("...\n").unwrap(), ["line 29", "cut short"]),
        ("yaml", &YAML.replace("extern:", "heat:"), ["line 16", "unknown key `heat`"]),
        ("yaml", &YAML.replace("cnt: 80", "cnt: -1"), ["line 24", "-1"]),
        ("yaml", &YAML.replace("bid: 2", "bid: 3"), ["line 2", "below 3"]),
    ] {
        dir.write("bad", text);
        assert_eq!(
            dir.warns(&format!("prof-merge --skip-bad bad {good} -o -"), &words).as_bytes(),
            dir.read(good)
        );
    }
}

#[test]
fn fdata_as_people_save_it_reads_as_the_clean_file() {
    let dir = Scratch::with(&[]);
    let reversed: String = FDATA.lines().rev().map(|line| format!("{line}\n")).collect();
    for saved in [
        utf16(FDATA),
        FDATA.replace('\n', " \r\n\n").into(),
        reversed.replace("main 5b", "main  05B").into(),
    ] {
        dir.write("a", saved);
        assert_eq!(dir.ok("prof-encode a"), FDATA);
    }
}

#[test]
fn the_summary_has_cutoffs_and_hottest_functions() {
    let dir = Scratch::with(&[("fdata", FDATA), ("yaml", YAML)]);
    for (name, figures) in
        [("fdata", json!([40, 27, "main", 36])), ("yaml", json!([160, 80, "main", 160]))]
    {
        let found = dir.json(&format!("prof-summarize {name} --cutoffs 50 --format json"));
        assert_eq!(
            json!([
                found["total"],
                found["cutoffs"][0]["min_count"],
                found["top"][0]["name"],
                found["top"][0]["total"]
            ]),
            figures
        );
    }
}
