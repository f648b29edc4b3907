//! Generated sample profiles, against a plain model of nested maps.

use std::collections::BTreeMap;

use profpipe::family::WriteOptions;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::laws::*;

type Location = (u32, u32);
type Counts = BTreeMap<&'static str, u64>;

#[derive(Clone, Debug, Default)]
struct Node {
    total: u64,
    attributes: u32,
    lines: BTreeMap<Location, (u64, Counts)>,
    inlinees: BTreeMap<(Location, &'static str), Node>,
    vtables: BTreeMap<(Location, &'static str), u64>,
}

/// Functions by callers and name, each with its head count.
type Context = (Vec<(&'static str, Location)>, &'static str);
type Model = BTreeMap<Context, (u64, Node)>;

#[derive(Clone, Copy, Debug)]
struct Kind {
    has_contexts: bool,
    has_probes: bool,
    has_extras: bool,
}

const BARE: Kind = Kind { has_contexts: false, has_probes: false, has_extras: false };

fn kind() -> impl Strategy<Value = Kind> {
    any::<[bool; 3]>().prop_map(|[has_contexts, has_probes, has_extras]| Kind {
        has_contexts,
        has_probes,
        has_extras,
    })
}

fn name() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&["main", "a", "ab", "_Z1fv", "ns::f<a, b>", "é\"\\", "g.__uniq.7"][..])
}

fn count() -> impl Strategy<Value = u64> {
    prop_oneof![6 => 0..200u64, 3 => (0..64u32).prop_map(|bit| 1 << bit), 1 => Just(u64::MAX)]
}

fn location() -> impl Strategy<Value = Location> {
    (prop::sample::select(&[0, 1, 2, 65535][..]), prop::sample::select(&[0, 0, 1, u32::MAX][..]))
}

fn node(kind: Kind, depth: u32) -> BoxedStrategy<Node> {
    let lines = btree_map(location(), (count(), btree_map(name(), count(), 0..3)), 0..4);
    let inlinees = match depth {
        // Extbinary has no place for the checksums of inlinees inside contexts.
        _ if depth == 0 || kind.has_contexts => Just(BTreeMap::new()).boxed(),
        _ => btree_map((location(), name()), node(kind, depth - 1), 0..3).boxed(),
    };
    let vtables = btree_map((location(), name()), count(), 0..=2 * usize::from(kind.has_extras));
    (count(), 0..=7 * u32::from(kind.has_extras), lines, inlinees, vtables)
        .prop_map(|(total, attributes, lines, inlinees, vtables)| Node {
            total,
            attributes,
            lines,
            inlinees,
            vtables,
        })
        .boxed()
}

fn model(kind: Kind) -> impl Strategy<Value = Model> {
    let callers = vec((name(), location()), 0..=2 * usize::from(kind.has_contexts));
    btree_map((callers, name()), (count(), node(kind, 3)), 1..5)
}

fn models(count: std::ops::Range<usize>) -> impl Strategy<Value = (Kind, Vec<Model>)> {
    kind().prop_flat_map(move |kind| (Just(kind), vec(model(kind), count.clone())))
}

impl Node {
    fn add(&mut self, other: &Node) {
        let add = |sum: &mut u64, count: &u64| *sum = sum.saturating_add(*count);
        add(&mut self.total, &other.total);
        self.attributes |= other.attributes;
        for (location, (count, calls)) in &other.lines {
            let line = self.lines.entry(*location).or_default();
            add(&mut line.0, count);
            calls.iter().for_each(|(name, count)| add(line.1.entry(name).or_default(), count));
        }
        other
            .inlinees
            .iter()
            .for_each(|(key, node)| self.inlinees.entry(*key).or_default().add(node));
        other
            .vtables
            .iter()
            .for_each(|(key, count)| add(self.vtables.entry(*key).or_default(), count));
    }

    fn to_json(&self, name: &str, kind: Kind) -> Value {
        let at = |(line, discriminator): Location, mut site: Value| {
            (site["line"], site["discriminator"]) = (line.into(), discriminator.into());
            site
        };
        let body = self.lines.iter().map(|(&location, (count, calls))| {
            let calls: Vec<_> = calls
                .iter()
                .map(|(name, count)| json!({"function": name, "samples": count}))
                .collect();
            at(location, json!({"samples": count, "calls": calls}))
        });
        let callsites = self.inlinees.iter().rev();
        let callsites = callsites.map(|(&(location, name), node)| {
            at(location, json!({"samples": [node.to_json(name, kind)]}))
        });
        let vtables = self.vtables.iter().map(|(&(location, name), count)| {
            at(location, json!({"name": name, "samples": count}))
        });
        json!({
            "name": name,
            "total": self.total,
            "checksum": if kind.has_probes { name.len() } else { 0 },
            "attributes": self.attributes,
            "body": Value::from_iter(body),
            "callsites": Value::from_iter(callsites),
            "vtables": Value::from_iter(vtables),
        })
    }
}

fn to_stream(model: &Model, kind: Kind) -> Vec<u8> {
    let function = |((callers, name), (head, node)): (&Context, &(u64, Node))| {
        let mut function = node.to_json(name, kind);
        function["head"] = (*head).into();
        if kind.has_contexts {
            let frame = |(name, (line, discriminator)): &(&str, Location)| json!({"function": name, "line": line, "discriminator": discriminator});
            function["context"] = callers.iter().map(frame).collect();
        }
        function
    };
    encode(&stream(json!({"family": "sample"}), model.iter().map(function)), "stream")
}

fn hashed(stream: &[u8]) -> Vec<u8> {
    try_encode(
        &*read(stream),
        "extbinary",
        WriteOptions { use_md5: true, ..WriteOptions::default() },
    )
    .unwrap()
}

proptest! {
    #![proptest_config(config(96))]

    #[test]
    fn every_encoding_reads_back_as_it_was_written((kind, models) in models(1..2)) {
        let original = to_stream(&models[0], kind);
        let compressed = try_encode(&*read(&original), "extbinary", WriteOptions { compress: true, ..WriteOptions::default() });
        let files = ["text", "json", "extbinary"].map(|format| encode(&original, format));
        for file in files.into_iter().chain([compressed.unwrap()]) {
            prop_assert_eq!(records(&encode(&file, "stream")), records(&original));
            prop_assert_eq!(read(&file).audit().unwrap(), Vec::<String>::new());
        }
        prop_assert_eq!(encode(&encode(&hashed(&original), "stream"), "extbinary"), hashed(&original));
    }

    #[test]
    fn the_binary_encoding_holds_a_plain_profile(model in model(BARE)) {
        let original = to_stream(&model, BARE);
        prop_assert_eq!(records(&encode(&encode(&original, "binary"), "stream")), records(&original));
    }

    #[test]
    fn a_merge_equals_the_models_sum((kind, models) in models(1..6)) {
        let mut expected = Model::new();
        for (key, (head, node)) in models.iter().flatten() {
            let sum = expected.entry(key.clone()).or_default();
            sum.0 = sum.0.saturating_add(*head);
            sum.1.add(node);
        }
        let formats = ["extbinary", "text", "stream"].into_iter().cycle();
        let inputs: Vec<_> = models.iter().zip(formats).map(|(model, format)| encode(&to_stream(model, kind), format)).collect();
        prop_assert_eq!(records(&sum(&inputs)), records(&to_stream(&expected, kind)));
    }

    #[test]
    fn merging_keeps_its_laws((kind, models) in models(2..6), has_hashes: bool) {
        let mut inputs: Vec<_> = models.iter().map(|model| to_stream(model, kind)).collect();
        if has_hashes {
            inputs[0] = hashed(&inputs[0]);
        }
        check_merge_laws(&inputs)?;
    }
}

#[test]
fn damage_gives_a_profile_or_an_error() {
    let plain = b"main:100:1\n 1: 10 foo:7 zed:3\n 3.1: foo:70\n  1: 70\nfoo:7:7\n 1: 7\n";
    let probes = b"main:9:1\n 1: 4 f:1\n 1: vtables V:2\n 2: f:5\n  1: 5\n  !CFGChecksum: 3\n  !Attributes: 2\n !CFGChecksum: 7\n";
    let contexts = b"[main:3 @ foo]:30:3\n 1: 30\n !CFGChecksum: 5\n[main]:5:1\n 3: 5 foo:3\n !CFGChecksum: 9\n";
    for text in [&plain[..], probes, contexts] {
        check_damage(text, false);
        for format in ["extbinary", "json", "stream"] {
            check_damage(&encode(text, format), true);
        }
    }
    check_damage(&encode(plain, "binary"), true);
    // What follows the functions holds no counts, and some writers leave it out.
    let gcov = encode(plain, "gcov");
    check_damage(&gcov[..gcov.len() - 20 - 128 * 12], true);
    let options = WriteOptions { compress: true, use_md5: true, ..WriteOptions::default() };
    check_damage(&try_encode(&*read(probes), "extbinary", options).unwrap(), true);
}
