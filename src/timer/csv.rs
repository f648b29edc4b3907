//! Timers as CSV: a row for each timer, and one for each counter.

use std::io;

use bstr::ByteSlice;

use super::profile::{Counter, Measures, Readings, Totals};
use crate::error::{Error, ErrorKind, Place, Result};
use crate::sheet::csv::{from_inert, inert};
use crate::text::{decimal, unexpected};

const HEADINGS: [&str; 10] = [
    "group",
    "name",
    "runs",
    "user",
    "system",
    "process",
    "wall",
    "memory",
    "instructions",
    "value",
];

/// The heading of each metric.
const MEASURED: [&str; 5] = ["wall", "user", "system", "memory", "instructions"];

fn reader(text: &[u8]) -> csv::Reader<&[u8]> {
    // Spreadsheets save with the separator of their locale.
    let delimiter = text.iter().copied().find(|byte| b",;\t".contains(byte)).unwrap_or(b',');
    csv::ReaderBuilder::new().delimiter(delimiter).flexible(true).from_reader(text)
}

fn column(headings: &csv::ByteRecord, wanted: &str) -> Option<usize> {
    headings.iter().position(|heading| heading.trim_ascii().eq_ignore_ascii_case(wanted.as_bytes()))
}

pub(super) fn recognise(head: &[u8]) -> bool {
    let first =
        head.trim_ascii_start().lines().next().filter(|line| line.len() < 256).unwrap_or_default();
    let has_ours = |headings| {
        ["group", "name", "wall"].iter().all(|wanted| column(headings, wanted).is_some())
    };
    first.to_ascii_lowercase().contains_str("wall")
        && reader(first).byte_headers().is_ok_and(has_ours)
}

pub(super) fn read(text: &[u8]) -> Result<Readings> {
    let damaged = |error: csv::Error| Error::new(ErrorKind::Damaged, error.to_string());
    let mut reader = reader(text);
    let headings = reader.byte_headers().map_err(damaged)?.clone();
    let mut readings = Readings::default();
    for row in reader.byte_records() {
        let row = row.map_err(damaged)?;
        if !row.as_slice().trim_ascii().is_empty() {
            let line = row.position().map_or(1, csv::Position::line);
            read_row(&headings, &row, &mut readings)
                .map_err(|error| error.at(Place::Line(line)))?;
        }
    }
    Ok(readings)
}

fn read_row(
    headings: &csv::ByteRecord,
    row: &csv::ByteRecord,
    readings: &mut Readings,
) -> Result<()> {
    if row.len() != headings.len() {
        return Err(Error::expected(format_args!(
            "{} cells, as in the first line, found {}",
            headings.len(),
            row.len()
        )));
    }
    let cell = |heading| column(headings, heading).map_or(&b""[..], |column| &row[column]);
    let filled = |heading| Some(cell(heading).trim_ascii()).filter(|cell| !cell.is_empty());
    let count = |heading| {
        filled(heading)
            .map(|cell| {
                decimal(cell)
                    .ok_or_else(|| unexpected(format_args!("a whole number for {heading}"), cell))
            })
            .transpose()
    };
    let (group, name, runs) =
        (from_inert(cell("group")), from_inert(cell("name")), count("runs")?.unwrap_or(1));
    if let Some(value) = count("value")? {
        let name = if group.is_empty() { name.to_vec() } else { [group, name].join(&b'.') };
        readings.counters.push((name, Counter { value, runs }));
        return Ok(());
    }
    let mut measures = Measures::default();
    for (measure, heading) in measures.iter_mut().zip(MEASURED) {
        let parse = |cell: &[u8]| {
            cell.to_str().ok().and_then(|cell| cell.parse().ok()).ok_or_else(|| {
                unexpected(
                    format_args!("a number for {heading}, with a decimal point and no comma"),
                    cell,
                )
            })
        };
        *measure = filled(heading).map(parse).transpose()?;
    }
    readings.push(group, name, runs, measures)
}

pub(super) fn write(totals: &Totals) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(HEADINGS).map_err(io::Error::from)?;
    let mut put =
        |group: &[u8], name: &[u8], runs: u64, measures: [Option<f64>; 6], value: Option<u64>| {
            let measures = measures.map(|measure| measure.map(|measure| measure.to_string()));
            let numbers = [Some(runs.to_string())]
                .into_iter()
                .chain(measures)
                .chain([value.map(|value| value.to_string())]);
            let cells = [inert(group), inert(name)]
                .into_iter()
                .chain(numbers.map(|number| number.unwrap_or_default().into_bytes()));
            writer.write_record(cells).map_err(io::Error::from)
        };
    for timer in &totals.timers {
        let ([wall, user, system], [.., memory, instructions]) = (timer.times(), timer.measures);
        put(
            &timer.group,
            &timer.name,
            timer.runs,
            [Some(user), Some(system), Some(user + system), Some(wall), memory, instructions],
            None,
        )?;
    }
    for (name, counter) in &totals.counters {
        let (component, name) = name
            .split_once_str(".")
            .filter(|(component, _)| !component.is_empty())
            .unwrap_or((b"", name));
        put(component, name, counter.runs, [None; 6], Some(counter.value))?;
    }
    Ok(writer.into_inner().map_err(|error| error.into_error())?)
}
