//! Timers in the record stream: a `function` record for each, and the counters in the header.

use std::sync::Mutex;

use serde::Deserialize;

use super::profile::{Counter, METRICS, Readings, TimerProfile, Totals};
use crate::error::Result;
use crate::family::{Assembler, Encoding, Framing, Profile};
use crate::io::Sink;
use crate::io::parallel::lock;
use crate::json::read::{Count, Located, Name};
use crate::json::write;
use crate::text::Append;

pub(super) fn header(totals: &Totals, out: &mut Vec<u8>) {
    write::list(out, "counters", &totals.counters, |out, (name, counter)| {
        out.push(b'{');
        Framing::name(out, name);
        write::member(out, "value");
        write::count(out, counter.value);
        write::nonzero(out, "runs", counter.runs);
        out.push(b'}');
    });
}

pub(super) fn records(totals: &Totals, framing: Framing, out: Sink<'_>) -> Result<()> {
    framing.records(totals.timers.iter().map(|_| 150), out, |index, out| {
        let timer = &totals.timers[index];
        Framing::name(out, &timer.name);
        write::member(out, "group");
        write::name(out, &timer.group);
        write::nonzero(out, "runs", timer.runs);
        for (metric, value) in METRICS
            .into_iter()
            .zip(timer.measures)
            .filter_map(|(metric, value)| Some((metric, value?)))
        {
            write::member(out, metric);
            out.put(format!("{value:?}"));
        }
    })
}

#[derive(Deserialize)]
struct ProfileRecord<'a> {
    #[serde(borrow, default)]
    counters: Vec<CounterRecord<'a>>,
}

#[derive(Deserialize)]
struct CounterRecord<'a> {
    #[serde(borrow)]
    name: Name<'a>,
    value: Count,
    runs: Option<Count>,
}

#[derive(Deserialize)]
struct TimerRecord<'a> {
    #[serde(borrow)]
    name: Name<'a>,
    group: Name<'a>,
    runs: Option<Count>,
    wall: f64,
    user: Option<f64>,
    sys: Option<f64>,
    mem: Option<f64>,
    instr: Option<f64>,
}

pub(super) struct StreamAssembler {
    encoding: Encoding,
    readings: Mutex<Readings>,
}

impl StreamAssembler {
    pub fn new(encoding: Encoding, header: Located<'_>) -> Result<StreamAssembler> {
        let mut readings = Readings::default();
        for CounterRecord { name, value, runs } in header.parse::<ProfileRecord<'_>>()?.counters {
            readings.counters.push((
                name.to_vec(),
                Counter { value: value.0, runs: runs.map_or(1, |runs| runs.0) },
            ));
        }
        Ok(StreamAssembler { encoding, readings: Mutex::new(readings) })
    }
}

impl Assembler for StreamAssembler {
    fn add(&self, records: &[Located<'_>]) -> Result<()> {
        records.iter().try_for_each(|record| {
            let TimerRecord { name, group, runs, wall, user, sys, mem, instr } = record.parse()?;
            let added = lock(&self.readings).push(
                &group,
                &name,
                runs.map_or(1, |runs| runs.0),
                [Some(wall), user, sys, mem, instr],
            );
            added.map_err(|error| error.at(record.place()))
        })
    }

    fn finish(&self) -> Result<Box<dyn Profile>> {
        Ok(Box::new(TimerProfile::new(self.encoding, std::mem::take(&mut lock(&self.readings)))))
    }
}
