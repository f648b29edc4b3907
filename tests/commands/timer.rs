//! Compiler timers and statistics.

use serde_json::{Value, json};

use crate::support::{Scratch, assert_says, utf16};

pub fn timer(key: &str, wall: &str) -> String {
    format!(
        "\t\"time.{key}.wall\": {wall},\n\t\"time.{key}.user\": 2.5e-01,\n\t\"time.{key}.sys\": 0.0e+00"
    )
}

pub fn object(members: &[&str]) -> String {
    format!("{{\n{}\n}}\n", members.join(",\n"))
}

fn timers(dir: &Scratch, inputs: &str) -> Value {
    dir.json(&format!("prof-merge {inputs} | prof-json"))["functions"].clone()
}

#[test]
fn repeated_keys_and_objects_are_all_counted() {
    let one = object(&[&timer("pass.a.b<c, d>", "1.0"), &timer("pass.a.b<c, d>", "2.0")]);
    let dir = Scratch::with(&[(
        "log",
        &format!("a.c:1: warning: odd\n{{ x; }}\n{one}{{\n\n}}\n1 warning.\n{one}"),
    )]);
    assert_eq!(
        timers(&dir, "log"),
        json!([{"name": "a.b<c, d>", "group": "pass", "runs": 4, "wall": 6.0, "user": 1.0, "sys": 0.0}])
    );
    assert_eq!(timers(&dir, "--weighted-input 3,log")[0]["runs"], 12);
}

#[test]
fn an_old_second_sys_is_memory() {
    let dir =
        Scratch::with(&[("a", &object(&[&timer("g.n", "1.0"), "\t\"time.g.n.sys\": 4.096e+03"]))]);
    assert_eq!(
        timers(&dir, "a"),
        json!([{"name": "n", "group": "g", "runs": 1, "wall": 1.0, "user": 0.25, "sys": 0.0, "mem": 4096.0}])
    );
}

#[test]
fn clang_tidys_wrapper_is_read_whatever_its_path() {
    let inner = object(&[&timer("clang-tidy.check", "1.0")]);
    let dir = Scratch::with(&[
        (
            "a",
            &format!(
                "{{\n\"file\": \"C:\\a\"b.c\",\n\"timestamp\": \"2027-01-02 16:49:07.1\",\n\"profile\": {inner}}}\n"
            ),
        ),
        (
            "sorted",
            r#"{"file":"x","profile":{"time.clang-tidy.check.sys":1,"time.clang-tidy.check.user":1,"time.clang-tidy.check.wall":2},"timestamp":""}"#,
        ),
    ]);
    assert_eq!(
        timers(&dir, "a sorted"),
        json!([{"name": "check", "group": "clang-tidy", "runs": 2, "wall": 3.0, "user": 1.25, "sys": 1.0}])
    );
}

#[test]
fn maxima_and_percentages_are_not_added() {
    let counters = |n: u32| {
        object(
            &["a.MaxCFGSize", "a.NumMaxBlockCountReached", "a.PercentReachableBlocks", "a.Steps"]
                .map(|key| format!("\t\"{key}\": {n}"))
                .each_ref()
                .map(|line| &**line),
        )
    };
    let dir = Scratch::with(&[("a", &counters(60)), ("b", &counters(70))]);
    let found = dir.json("prof-merge a --weighted-input 2,b -o - | prof-json");
    assert_eq!(
        found["counters"]
            .as_array()
            .unwrap()
            .iter()
            .map(|counter| counter["value"].clone())
            .collect::<Value>(),
        json!([70, 200, 70, 200])
    );
    assert_eq!(found["counters"][0]["runs"], 3);
}

#[test]
fn every_float_and_run_comes_back_from_every_lossless_encoding() {
    let members = [
        &timer("g.=cmd()", "8.1062316894531250e-06"),
        &timer("g.'x,y", "4.9406564584124654e-324"),
        "\t\"time.g.'x,y.mem\": -3.2e+01",
        &timer("h.z", "0.1"),
        &timer("h.z", "0.2"),
        "\t\"c.N\": 3",
    ];
    let dir = Scratch::with(&[("a", &object(&members))]);
    let expected = dir.ok("prof-merge a");
    assert_says(&expected, &["8.106231689453125e-6", "5e-324", "0.30000000000000004"]);
    for format in ["json", "csv", "stream"] {
        assert_eq!(dir.ok(&format!("prof-encode a --format {format} | prof-merge")), expected);
    }
    assert_says(&dir.ok("prof-encode a"), &["\t\"time.g.=cmd().wall\": 8.1062316894531250e-06,\n"]);
    let csv = dir.ok("prof-encode a --format csv");
    assert_says(
        &csv,
        &["group,name,runs,user,system,process,wall,memory,", "g,'=cmd(),1,0.25,0,0.25,"],
    );
    for saved in [
        utf16(&csv),
        format!("\u{feff}{csv},,,,,,,,,\n\n").into(),
        csv.replace(',', ";").replace("x;y", "x,y").replace("0.25", "0,25").into(),
        format!("sep=,\nBuild times\n\n{}", csv.replace("g,", " g , ").replace(", \"", ",\""))
            .into(),
        csv.replace('\n', "\r").replace(",3\r", ",3.0\r").into(),
    ] {
        dir.write("b", saved);
        assert_eq!(dir.ok("prof-merge b"), expected);
    }
    dir.write("b", "group\tname\twall\ng\tn\t1,500\n");
    dir.fails("prof-merge b", &["line 2", "decimal point"]);
    dir.write("b", "Title\r\ngroup,name,wall\r\ng,n,1\r\nTotal,,1\r\n");
    dir.fails("prof-merge b", &["line 4", "rows of totals"]);
}

#[test]
fn times_are_summed_exactly_in_any_order() {
    let dir = Scratch::with(&[
        ("big", &object(&[&timer("g.n", "1e16")])),
        ("one", &object(&[&timer("g.n", "1.0")])),
    ]);
    for inputs in ["big one one", "one big one", "--weighted-input 2,one big"] {
        assert_eq!(timers(&dir, inputs)[0]["wall"], 1e16 + 2.0);
    }
}

const TABLE: &str =
    "===-------------------------------------------------------------------------===
                          Pass execution timing report
===-------------------------------------------------------------------------===
  Total Execution Time: 0.5000 seconds (4.0000 wall clock)

   ---User Time---   --User+System--   ---Wall Time---  ---Mem---  --- Name ---
   0.2500 ( 50.0%)   0.2500 ( 50.0%)   3.0000 ( 75.0%)        -32  Slow (very) pass
   0.2500 ( 50.0%)   0.2500 ( 50.0%)   1.0000 ( 25.0%)          0  Quick
   0.5000 (100.0%)   0.5000 (100.0%)   4.0000 (100.0%)        -32  Total

";

#[test]
fn tables_are_rebuilt_from_the_records_and_read_back() {
    let json = object(&[
        &timer("pass.Quick", "1"),
        &timer("pass.Slow (very) pass", "3"),
        "\"time.pass.Slow (very) pass.mem\": -32",
    ]);
    let dir = Scratch::with(&[
        ("json", &json),
        ("table", &format!("a.c: note\n{TABLE}")),
        ("numbered", &TABLE.replace("Slow (very) pass", "Quick #2")),
    ]);
    assert_eq!(dir.ok("prof-encode json --format text"), TABLE);
    assert_eq!(timers(&dir, "table"), timers(&dir, "json"));
    assert_eq!(timers(&dir, "numbered")[0]["runs"], 2);
    dir.write("cut", &TABLE[..TABLE.find("   0.5000 (100").unwrap()]);
    dir.fails("prof-merge cut", &["cut: damaged timer profile (text) at line 8", "Total"]);
}

#[test]
fn groups_and_nested_trace_totals_are_never_added_to_each_other() {
    let total = |name: &str, microseconds: u32| json!({"ph": "X", "name": format!("Total {name}"), "dur": microseconds, "args": {"count": 2}});
    let trace = json!({"traceEvents": [{"ph": "X", "name": "Frontend", "dur": 9, "args": {"detail": "a"}}, total("Frontend", 500_000), total("ExecuteCompiler", 2_000_000)]});
    let dir = Scratch::with(&[("d/trace", &trace.to_string()), ("d/table", TABLE)]);
    let found = dir.json("prof-merge d | prof-summarize --format json");
    assert_eq!(
        json!([found["groups"][0]["wall"], found["groups"][1]["wall"], found["total"]]),
        json!([4, 2, null])
    );
    assert_eq!(
        json!([found["top"][3]["name"], found["top"][3]["share"], found["top"][3]["runs"]]),
        json!(["Frontend", 25, 2])
    );
}

#[test]
fn other_json_is_no_profile() {
    let dir = Scratch::with(&[]);
    for text in [
        "{}",
        "{\n  \"name\": \"x\"\n}\n",
        "{\n  \"editor.font\": \"mono\"\n}\n",
        "{\"traceEvents\":[]}",
    ] {
        dir.write("d/a.json", text);
        dir.write("d/table", TABLE);
        dir.warns("prof-merge d", &["passed over 1 file"]);
    }
}
