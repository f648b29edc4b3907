//! LLVM's JSON of timers and counters: one flat object, whose keys may repeat.

use std::fmt;

use bstr::ByteSlice;
use hashbrown::HashMap;
use serde::de::{self, Deserializer, IgnoredAny, MapAccess, Visitor};

use super::JSON;
use super::profile::{Counter, METRICS, Measures, Readings, Totals};
use crate::error::Result;
use crate::json::read::{Count, Located, Name, Object};
use crate::json::write;
use crate::text::{Append, quoted, scientific};

/// Starts the counter that holds a timer's or counter's number of runs, unless that is 1.
const RUNS: &[u8] = b"runs.";

/// Whether `text` starts with an object of ours, and not with a brace of quoted source code.
pub(super) fn starts_object(text: &[u8]) -> bool {
    let Some(inside) = text.strip_prefix(b"{") else { return false };
    match inside.trim_ascii_start() {
        [] | [b'}', ..] => true,
        [b'"', rest @ ..] => {
            let line = rest[..rest.len().min(4096)].lines().next().unwrap_or_default();
            let Some((key, after)) = line.split_once_str("\"") else {
                return line.len() == rest.len();
            };
            let is_ours = key.contains(&b'.') || matches!(key, b"file" | b"profile" | b"timestamp");
            is_ours && matches!(after.trim_ascii_start().first(), None | Some(b':'))
        }
        _ => false,
    }
}

/// Reads the object at `start`, and returns where it ends.
pub(super) fn read_object(text: &[u8], mut start: usize, readings: &mut Readings) -> Result<usize> {
    // clang-tidy does not escape the path in its wrapper, so that is skipped.
    if text[start..].starts_with(b"{\n\"file\": \"") {
        let lines = text[start..].lines_with_terminator().take(3).map(<[u8]>::len).sum::<usize>();
        if text[start + lines..].starts_with(b"\"profile\": ") {
            start += lines + "\"profile\": ".len();
        }
    }
    let mut parser = serde_json::Deserializer::from_slice(&text[start..]);
    if let Err(error) = parser.deserialize_map(Members(readings)) {
        let line = 1 + memchr::memchr_iter(b'\n', &text[..start]).count() as u64;
        return Err(Located { text: &text[start..], line }.explain(&error));
    }
    Ok(start + parser.into_iter::<IgnoredAny>().byte_offset())
}

struct Members<'r>(&'r mut Readings);

/// The group and name in a key that starts with `time.`, less its metric.
fn group_and_name(key: &[u8]) -> Option<(&[u8], &[u8])> {
    let key = key.strip_prefix(b"time.")?;
    key.iter().position(|&byte| byte == b'.').map(|dot| (&key[..dot], &key[dot + 1..]))
}

impl Members<'_> {
    fn push<E: de::Error>(&mut self, timer: &[u8], runs: u64, measures: Measures) -> Result<(), E> {
        let (group, name) = group_and_name(timer).ok_or_else(|| {
            E::custom(format_args!("expected time.GROUP.NAME, found {}", quoted(timer)))
        })?;
        self.0
            .push(group, name, runs, measures)
            .map_err(|_| E::custom("expected measurements below 1e200"))
    }
}

impl<'de> Visitor<'de> for Members<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of timers and counters")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        let (mut timer, mut measures, mut last_metric) = (Vec::new(), Measures::default(), 0);
        let (first_counter, mut counter_runs) = (self.0.counters.len(), HashMap::new());
        while let Some(key) = map.next_key::<Name<'_>>()? {
            if key.starts_with(b"time.") {
                let dot = key.iter().rposition(|&byte| byte == b'.').unwrap_or(0);
                let Some(mut metric) =
                    METRICS.iter().position(|metric| metric.as_bytes() == &key[dot + 1..])
                else {
                    return Err(de::Error::custom(format_args!(
                        "expected a key that ends in one of {METRICS:?}, found {}",
                        quoted(&key)
                    )));
                };
                let is_same = timer == key[..dot];
                // Before LLVM 7, memory was written as a second `.sys`.
                if is_same && (metric, last_metric) == (2, 2) {
                    metric = 3;
                }
                if !is_same || measures[metric].is_some() {
                    if !timer.is_empty() {
                        self.push(
                            &timer,
                            measures[0].is_some().into(),
                            std::mem::take(&mut measures),
                        )?;
                    }
                    key[..dot].clone_into(&mut timer);
                }
                (measures[metric], last_metric) = (Some(map.next_value()?), metric);
            } else if let Some(counted) = key.strip_prefix(RUNS) {
                let runs = map.next_value::<Count>()?.0;
                match group_and_name(counted) {
                    Some(_) => self.push(counted, runs.saturating_sub(1), Measures::default())?,
                    None => drop(counter_runs.insert(counted.to_vec(), runs)),
                }
            } else if &*key == b"profile" {
                map.next_value_seed(Object(Members(self.0)))?;
            } else if matches!(&*key, b"file" | b"timestamp") {
                map.next_value::<IgnoredAny>()?;
            } else {
                self.0
                    .counters
                    .push((key.to_vec(), Counter { value: map.next_value::<Count>()?.0, runs: 1 }));
            }
        }
        for (name, counter) in &mut self.0.counters[first_counter..] {
            counter.runs = counter_runs.remove(name).unwrap_or(counter.runs);
        }
        if timer.is_empty() {
            Ok(())
        } else {
            self.push(&timer, measures[0].is_some().into(), measures)
        }
    }
}

pub(super) fn write(totals: &Totals) -> Result<Vec<u8>> {
    let (mut counters, mut runs, mut times) = (Vec::new(), Vec::new(), Vec::new());
    for (name, counter) in &totals.counters {
        if name.starts_with(b"time.")
            || name.starts_with(RUNS)
            || !name.contains(&b'.')
            || str::from_utf8(name).is_err()
        {
            return Err(JSON.refuse_name(name));
        }
        counters.push((name.clone(), counter.value.to_string()));
        runs.push((name.clone(), counter.runs));
    }
    for timer in &totals.timers {
        let key = [b"time", &timer.group[..], &timer.name].join(&b'.');
        if timer.group.contains(&b'.') || str::from_utf8(&key).is_err() {
            return Err(JSON.refuse_name(&key));
        }
        let measured =
            METRICS.iter().zip(timer.measures).filter_map(|(metric, value)| Some((metric, value?)));
        times.extend(
            measured.map(|(metric, value)| {
                ([&key, metric.as_bytes()].join(&b'.'), scientific(value, 16))
            }),
        );
        runs.push((key, timer.runs));
    }
    let runs = runs
        .into_iter()
        .filter(|(_, runs)| *runs != 1)
        .map(|(key, runs)| ([RUNS, &key].concat(), runs.to_string()));
    let mut out = Vec::from("{\n");
    for (index, (key, value)) in counters.into_iter().chain(runs).chain(times).enumerate() {
        out.put(if index > 0 { ",\n\t" } else { "\t" });
        write::string(&mut out, &key);
        out.put(format!(": {value}"));
    }
    out.put("\n}\n");
    Ok(out)
}
