//! Instrumentation profiles against a plain model.

use std::collections::BTreeMap;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::laws::{check_damage, check_merge_laws, config, encode, records, stream, sum};
use crate::support::raw::{Function, IR, Raw, TEMPORAL, function};

const NAMES: [&str; 5] = ["main", "a.c;f", "$s4main3fooyyF", "é \"q\"", "x:1"];

#[derive(Clone, Debug, Default)]
struct Counts {
    counters: [u64; 3],
    bitmap: Option<u8>,
    calls: Option<BTreeMap<usize, u64>>,
}

/// By name and hash.
type Model = BTreeMap<(&'static str, u64), Counts>;

fn model() -> impl Strategy<Value = Model> {
    let count = || prop_oneof![4 => 0..1000u64, 1 => Just(1 << 62)];
    let counts = (
        [count(), count(), count()],
        any::<Option<u8>>(),
        proptest::option::of(btree_map(0..5usize, 1..99u64, 0..4)),
    );
    let counts = counts.prop_map(|(counters, bitmap, calls)| Counts { counters, bitmap, calls });
    btree_map((proptest::sample::select(&NAMES[..]), 0..3u64), counts, 1..8)
}

fn to_stream(model: &Model, trace: &[usize]) -> Vec<u8> {
    let count =
        |&count: &u64| if count < 1 << 53 { json!(count) } else { json!(count.to_string()) };
    let record = |(&(name, hash), counts): (&(&str, u64), &Counts)| {
        let counters: Vec<Value> = counts.counters[..=hash as usize].iter().map(count).collect();
        let calls = counts.calls.as_ref().map(|calls| {
            [calls
                .iter()
                .map(|(&name, count)| json!({"name": NAMES[name], "count": count}))
                .collect::<Value>()]
        });
        json!({"name": name, "hash": hash, "counts": counters, "bitmap": counts.bitmap.map(|byte| [byte]), "calls": calls})
    };
    let traces: Vec<Value> = trace
        .iter()
        .map(|&name| json!({"weight": 1, "functions": [NAMES[name], "main"]}))
        .collect();
    stream(json!({"family": "instr", "ir": true, "traces": traces}), model.iter().map(record))
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn a_merge_of_any_encodings_equals_the_models_sum(mut models in vec(model(), 1..7)) {
        let mut expected = Model::new();
        for model in &mut models {
            // The indexed encoding names a target only if it is one of the functions.
            model.extend(NAMES.map(|name| ((name, 0), Counts::default())));
            for (key, counts) in model {
                let sum = expected.entry(*key).or_default();
                sum.counters = std::array::from_fn(|i| sum.counters[i].saturating_add(counts.counters[i]).min(u64::MAX - 2));
                sum.bitmap = counts.bitmap.map(|byte| byte | sum.bitmap.unwrap_or(0)).or(sum.bitmap);
                if let Some(calls) = &counts.calls {
                    let sum = sum.calls.get_or_insert_default();
                    calls.iter().for_each(|(name, count)| *sum.entry(*name).or_default() += count);
                }
            }
        }
        let formats = ["indexed", "text", "stream"].into_iter().cycle();
        let inputs: Vec<_> = models.iter().zip(formats).map(|(model, format)| encode(&to_stream(model, &[]), format)).collect();
        prop_assert_eq!(records(&sum(&inputs)), records(&sum([&to_stream(&expected, &[])])));
    }

    #[test]
    fn merging_keeps_its_laws(models in vec((model(), vec(0..5usize, 0..3)), 2..6)) {
        check_merge_laws(&models.iter().map(|(model, trace)| to_stream(model, trace)).collect::<Vec<_>>())?;
    }
}

#[test]
fn the_sample_of_traces_does_not_depend_on_grouping() {
    let traces = |run: usize| {
        (0..60)
            .map(|n| json!({"weight": 1, "functions": [format!("f{}", 40 * run + n)]}))
            .collect::<Value>()
    };
    let inputs: Vec<_> =
        (0..6).map(|run| stream(json!({"family": "instr", "traces": traces(run)}), [])).collect();
    check_merge_laws(&inputs).unwrap();
    assert_eq!(String::from_utf8(sum(&inputs)).unwrap().matches("weight").count(), 100);
}

#[test]
fn damage_gives_a_profile_or_an_error() {
    let sites = [vec![vec![(1, 7)]], vec![vec![(8, 2)]], vec![vec![(8, 1)]]];
    let functions = [
        Function { sites, ..function("main", 24, &[1, 9]) },
        Function { bitmap: vec![5], ..function("f", 7, &[2, 3]) },
    ];
    let raw = Raw {
        build_id: vec![1, 2, 3],
        vtables: vec!["V"],
        ..Raw::new(10, IR | TEMPORAL, &functions)
    };
    let gpu = Raw::new(11, IR, &[Function { uniform: vec![1], ..function("k", 1, &[2]) }]);
    let old =
        Raw { is_big_endian: true, pointer_bytes: 4, ..Raw::new(5, 0, &[function("f", 1, &[2])]) };
    for file in [raw.bytes(), gpu.bytes(), old.bytes()] {
        check_damage(&file, true);
        check_damage(&encode(&file, "indexed"), true);
        check_damage(&encode(&file, "stream"), true);
    }
    check_damage(&encode(&raw.bytes(), "text"), false);
}
