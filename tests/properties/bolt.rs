//! BOLT profiles against a plain model.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::laws::{check_damage, check_merge_laws, config, encode, records, stream, sum};

const NAMES: [&str; 4] = ["main", "a b\\/1", "é'", "123"];

/// The function, block or offset, and target of an edge, and its count.
type Edge = ((usize, u32, usize), u64);

fn inputs() -> impl Strategy<Value = Vec<Vec<Edge>>> {
    vec(
        vec(
            ((0..4usize, 0..3u32, 0..4usize), prop_oneof![9 => 0..99u64, 1 => Just(1 << 63)]),
            1..12,
        ),
        2..6,
    )
}

fn fdata(edges: &[Edge]) -> Vec<u8> {
    let function = |&((from, offset, to), count): &Edge| json!({"name": NAMES[from], "branches": [{"offset": offset, "to": NAMES[to], "to_offset": 0, "count": count, "mispredicted": count}]});
    encode(
        &stream(json!({"family": "bolt", "encoding": "fdata"}), edges.iter().map(function)),
        "fdata",
    )
}

fn yaml(edges: &[Edge]) -> Vec<u8> {
    let function = |own: &[Edge]| {
        let block = |&((_, bid, to), cnt): &Edge| json!({"bid": bid, "insns": 1, "calls": [{"off": 0, "fid": to, "cnt": cnt}], "succ": [{"bid": to, "cnt": cnt}]});
        let fid = own[0].0.0;
        json!({"name": NAMES[fid], "fid": fid, "hash": 7, "exec": 0, "nblocks": 4, "blocks": own.iter().map(block).collect::<Value>()})
    };
    let functions = edges.chunk_by(|a, b| a.0.0 == b.0.0).map(function);
    encode(
        &stream(json!({"family": "bolt", "encoding": "yaml", "flags": ["lbr"]}), functions),
        "yaml",
    )
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn a_merge_equals_the_models_sum_and_keeps_its_laws(inputs in inputs()) {
        let mut expected = BTreeMap::<_, u64>::new();
        for &(key, count) in inputs.iter().flatten() {
            expected.entry(key).and_modify(|sum| *sum = sum.saturating_add(count)).or_insert(count);
        }
        for write in [fdata, yaml] {
            let files: Vec<_> = inputs.iter().map(|edges| write(edges)).collect();
            prop_assert_eq!(records(&sum(&files)), records(&sum([&write(&Vec::from_iter(expected.clone()))])));
            check_merge_laws(&files)?;
        }
    }
}

#[test]
fn damage_gives_a_profile_or_an_error() {
    let edges = [((0, 0, 1), 5), ((0, 1, 2), 50), ((1, 0, 0), 7)];
    check_damage(&yaml(&edges), true);
    check_damage(&fdata(&edges), false);
    for file in [yaml(&edges), fdata(&edges)] {
        check_damage(&encode(&file, "stream"), true);
    }
}
