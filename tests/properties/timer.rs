//! Timers against a plain model.

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::laws::{check_damage, check_merge_laws, config, encode, records, stream, sum};

fn timers(walls: impl IntoIterator<Item = f64>) -> Vec<u8> {
    let timer = |(index, wall): (usize, f64)| json!({"name": format!("=a.b, {index}"), "group": "g", "wall": wall, "mem": -wall});
    stream(
        json!({"family": "timer", "counters": [{"name": "c.N", "value": 2}, {"name": "c.MaxN", "value": 2}]}),
        walls.into_iter().enumerate().map(timer),
    )
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn every_float_comes_back_bit_for_bit(walls in vec(any::<f64>().prop_filter("in range", |wall| wall.abs() < 1e200), 1..6)) {
        for format in ["json", "csv"] {
            let back = records(&encode(&encode(&timers(walls.clone()), format), "stream"));
            let found = back.lines().filter_map(|line| serde_json::from_str::<Value>(line).unwrap()["wall"].as_f64());
            prop_assert!(found.map(f64::to_bits).eq(walls.iter().map(|wall| wall.to_bits())), "{back}");
        }
    }

    #[test]
    fn a_sum_is_the_exact_one_rounded_once(terms in vec((0..1i64 << 53, 0..60u32), 1..12)) {
        let exact: i128 = terms.iter().map(|&(digits, shift)| i128::from(digits) << shift).sum();
        let inputs: Vec<_> = terms.iter().map(|&(digits, shift)| timers([digits as f64 * 2f64.powi(shift as i32)])).collect();
        let merged: Value = serde_json::from_str(records(&sum(&inputs)).lines().next().unwrap()).unwrap();
        prop_assert_eq!(merged["wall"].as_f64(), Some(exact as f64));
    }

    #[test]
    fn merging_keeps_its_laws(inputs in vec(vec(0..1000u32, 0..4), 2..6)) {
        check_merge_laws(&inputs.into_iter().map(|walls| timers(walls.into_iter().map(|wall| f64::from(wall) / 64.0))).collect::<Vec<_>>())?;
    }
}

#[test]
fn damage_gives_a_profile_or_an_error() {
    for (format, notices_cuts) in
        [("json", true), ("stream", true), ("text", false), ("csv", false)]
    {
        check_damage(&encode(&timers([0.5, 1e-5]), format), notices_cuts);
    }
    check_damage(br#"{"traceEvents":[{"name":"Total A","dur":5,"args":{"count":1}}]}"#, true);
}
