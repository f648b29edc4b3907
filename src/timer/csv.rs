//! Timers as CSV: a row for each timer, and one for each counter.

use std::io;

use bstr::ByteSlice;

use super::CSV;
use super::profile::{Counter, Measures, Readings, Totals};
use crate::error::{Error, ErrorKind, Place, Result};
use crate::sheet::csv::{from_inert, inert};
use crate::text::{decimal, offset_in, unexpected};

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

/// Spreadsheets save with the separator of their locale.
fn separator(text: &[u8]) -> u8 {
    text.iter().copied().find(|byte| b",;\t".contains(byte)).unwrap_or(b',')
}

fn reader(text: &[u8]) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new().delimiter(separator(text)).flexible(true).from_reader(text)
}

fn column(headings: &csv::ByteRecord, wanted: &str) -> Option<usize> {
    headings.iter().position(|heading| heading.trim_ascii().eq_ignore_ascii_case(wanted.as_bytes()))
}

/// The text from the line of headings on. A few lines of titles may come before it.
fn table(text: &[u8]) -> Option<&[u8]> {
    let has_ours = |headings: csv::ByteRecord| {
        ["group", "name", "wall"].iter().all(|wanted| column(&headings, wanted).is_some())
    };
    let lines = text[..text.len().min(1024)].split(|byte| b"\r\n".contains(byte));
    let headings = lines.take(20).find(|line| {
        line.windows(5).any(|word| word.eq_ignore_ascii_case(b"group"))
            && reader(line).byte_headers().cloned().is_ok_and(has_ours)
    })?;
    Some(&text[offset_in(text, headings)..])
}

pub(super) fn recognise(head: &[u8]) -> bool {
    table(head).is_some()
}

pub(super) fn read(text: &[u8]) -> Result<Readings> {
    let damaged = |error: csv::Error| Error::new(ErrorKind::Damaged, error.to_string());
    let table = table(text).unwrap_or(text);
    let mut reader = reader(table);
    let headings = reader.byte_headers().map_err(damaged)?.clone();
    let mut readings = Readings::default();
    for row in reader.byte_records() {
        let row = row.map_err(damaged)?;
        if !row.as_slice().trim_ascii().is_empty() {
            read_row(&headings, &row, separator(table) == b';', &mut readings).map_err(
                |error| {
                    let rest = &table[row.position().map_or(0, csv::Position::byte) as usize..];
                    error.at(Place::line_of(text, offset_in(text, rest.trim_ascii_start())))
                },
            )?;
        }
    }
    Ok(readings)
}

fn read_row(
    headings: &csv::ByteRecord,
    row: &csv::ByteRecord,
    has_decimal_commas: bool,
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
                // pandas makes floats of a column that has empty cells.
                decimal(cell.strip_suffix(b".0").unwrap_or(cell))
                    .ok_or_else(|| unexpected(format_args!("a whole number for {heading}"), cell))
            })
            .transpose()
    };
    let (group, name, runs) =
        (from_inert(cell("group")), from_inert(cell("name")), count("runs")?.unwrap_or(1));
    if name.is_empty() {
        return Err(Error::expected("a name").advise("remove rows of totals and notes"));
    }
    if let Some(value) = count("value")? {
        let name = if group.is_empty() { name.to_vec() } else { [group, name].join(&b'.') };
        readings.counters.push((name, Counter { value, runs }));
        return Ok(());
    }
    let mut measures = Measures::default();
    for (measure, heading) in measures.iter_mut().zip(MEASURED) {
        let parse = |cell: &[u8]| {
            let number = if has_decimal_commas { &cell.replace(",", ".") } else { cell };
            number.to_str().ok().and_then(|number| number.parse().ok()).ok_or_else(|| {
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
            if name.is_empty() {
                return Err(CSV.refuse_name(name));
            }
            let measures = measures.map(|measure| measure.map(|measure| measure.to_string()));
            let numbers = [Some(runs.to_string())]
                .into_iter()
                .chain(measures)
                .chain([value.map(|value| value.to_string())]);
            let cells = [inert(group), inert(name)]
                .into_iter()
                .chain(numbers.map(|number| number.unwrap_or_default().into_bytes()));
            Ok(writer.write_record(cells).map_err(io::Error::from)?)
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
