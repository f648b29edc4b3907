//! LLVM's text tables of timers and statistics.

use std::fmt::Write;

use bstr::ByteSlice;

use super::TEXT;
use super::profile::{Counter, Measures, Readings, Timer, Totals, group_total};
use crate::error::{Error, Place, Result};
use crate::text::{Append, decimal, leading_decimal, offset_in, unexpected};

const RULE: &str =
    "===-------------------------------------------------------------------------===";
const STATISTICS: &str = "Statistics Collected";

/// The groups of the JSON, and the titles that their tables have.
const TITLES: [(&str, &str); 9] = [
    ("pass", "Pass execution timing report"),
    ("analysis", "Analysis execution timing report"),
    ("sdag", "Instruction Selection and Scheduling"),
    ("regalloc", "Register Allocation"),
    ("irparse", "LLVM IR Parsing"),
    ("clang", "Clang time report"),
    ("frontend", "Clang front-end time report"),
    ("dwarf", "DWARF Emission"),
    ("clang-tidy", "clang-tidy checks profiling"),
];

/// Each column's heading and metric. User and system time together is none of its own.
const COLUMNS: [(&str, Option<usize>); 6] = [
    ("   ---User Time---", Some(1)),
    ("   --System Time--", Some(2)),
    ("   --User+System--", None),
    ("   ---Wall Time---", Some(0)),
    ("  ---Mem---", Some(3)),
    ("  ---Instr---", Some(4)),
];

pub(super) fn starts_table(text: &[u8]) -> bool {
    text.starts_with(RULE.as_bytes())
}

/// Takes a cell off the front of a row: a number, and for a time its share in brackets.
fn cell(row: &mut &[u8], is_time: bool) -> Option<f64> {
    let (number, mut rest) = row.trim_ascii_start().split_once_str(" ")?;
    let value = if number == b"-----" { 0.0 } else { number.to_str().ok()?.parse().ok()? };
    if is_time && number != b"-----" {
        rest = rest.trim_ascii_start().strip_prefix(b"(")?.split_once_str("%)")?.1;
    }
    *row = rest;
    Some(value)
}

/// Reads the table at `start`, and returns where it ends.
pub(super) fn read_table(text: &[u8], start: usize, readings: &mut Readings) -> Result<usize> {
    let place = |line: &[u8]| Place::line_of(text, offset_in(text, line));
    let mut lines = text[start..]
        .lines()
        .skip(1)
        .filter(|line| !line.trim_ascii().is_empty())
        .map(<[u8]>::trim_ascii)
        .peekable();
    let cut = || {
        Error::expected("the rest of a table, up to its `Total` row")
            .at(Place::line_of(text, text.trim_ascii_end().len()))
    };
    let (title, rule) = (
        lines.next().ok_or_else(cut)?.trim_with(|c| c == '.' || c == ' '),
        lines.next().ok_or_else(cut)?,
    );
    let after = |line: &[u8]| offset_in(text, line) + line.len();
    if title == STATISTICS.as_bytes() {
        let counters = lines.map_while(|line| {
            let (value, rest) = leading_decimal(line)?;
            let (component, name) = rest.strip_prefix(b" ")?.split_once_str(" - ")?;
            Some(([component.trim_ascii(), name].join(&b'.'), Counter { value, runs: 1 }))
        });
        readings.counters.extend(counters);
        return Ok(after(rule));
    }
    let group = TITLES
        .iter()
        .find(|(_, known)| known.as_bytes() == title)
        .map_or(title, |(group, _)| group.as_bytes());
    lines.next_if(|line| line.starts_with(b"Total Execution Time:"));
    let heading = lines.next().ok_or_else(cut)?;
    if !heading.ends_with(b"--- Name ---") {
        return Err(unexpected("the headings of a table of timers", heading).at(place(heading)));
    }
    let columns: Vec<_> =
        COLUMNS.iter().filter(|(known, _)| heading.contains_str(known.trim_start())).collect();
    for line in lines {
        let (mut row, mut measures) = (line, Measures::default());
        for &&(_, metric) in &columns {
            let value = cell(&mut row, metric.is_none_or(|metric| metric < 3));
            let value =
                value.ok_or_else(|| unexpected("a row of the table", line).at(place(line)))?;
            metric.inspect(|&metric| measures[metric] = Some(value));
        }
        let name = row.trim_ascii_start();
        if name == b"Total" {
            return Ok(after(line));
        }
        // Later instances of a pass are numbered.
        let name = name
            .rsplit_once_str(" #")
            .filter(|(_, number)| decimal(number).is_some())
            .map_or(name, |(name, _)| name);
        readings.push(group, name, 1, measures).map_err(|error| error.at(place(line)))?;
    }
    Err(cut())
}

fn put_title(title: &[u8], out: &mut Vec<u8>) {
    out.put(format!("{RULE}\n{:1$}", "", 80usize.saturating_sub(title.len()) / 2));
    out.put(title);
    out.put(format!("\n{RULE}\n"));
}

fn value(timer: &Timer, metric: Option<usize>) -> f64 {
    let [_, user, system] = timer.times();
    metric.map_or(user + system, |metric| timer.measures[metric].unwrap_or(0.0))
}

fn put_group(timers: &[Timer], out: &mut Vec<u8>) {
    let total = group_total(timers);
    put_title(
        TITLES
            .iter()
            .find(|(group, _)| group.as_bytes() == total.group)
            .map_or(&total.group, |(_, title)| title.as_bytes()),
        out,
    );
    out.put(format!(
        "  Total Execution Time: {:5.4} seconds ({:5.4} wall clock)\n\n",
        value(&total, None),
        value(&total, Some(0))
    ));
    let columns: Vec<_> = COLUMNS
        .iter()
        .filter(|&&(_, metric)| metric == Some(0) || value(&total, metric) != 0.0)
        .collect();
    columns.iter().for_each(|(heading, _)| out.put(heading));
    out.put("  --- Name ---\n");
    let mut rows: Vec<&Timer> = timers.iter().collect();
    rows.sort_by(|a, b| b.times()[0].total_cmp(&a.times()[0]));
    for timer in rows.into_iter().chain([&total]) {
        let mut row = String::new();
        for &&(_, metric) in &columns {
            let _ = match (metric, value(timer, metric), value(&total, metric)) {
                (Some(3..), part, _) => write!(row, "  {part:9.0}"),
                (_, _, ..1e-7) => write!(row, "        -----     "),
                (_, part, whole) => write!(row, "  {part:7.4} ({:5.1}%)", 100.0 * part / whole),
            };
        }
        out.put([row.as_bytes(), b"  ", &timer.name, b"\n"].concat());
    }
    out.push(b'\n');
}

pub(super) fn write(totals: &Totals) -> Result<Vec<u8>> {
    let mut names = totals
        .timers
        .iter()
        .flat_map(|timer| [&timer.group, &timer.name])
        .chain(totals.counters.keys());
    if let Some(name) = names
        .find(|name| name.trim_ascii().is_empty() || name.contains(&b'\n') || *name == b"Total")
    {
        return Err(TEXT.refuse_name(name));
    }
    let mut out = Vec::new();
    totals.groups().for_each(|timers| put_group(timers, &mut out));
    if !totals.counters.is_empty() || totals.timers.is_empty() {
        put_title(format!("... {STATISTICS} ...").as_bytes(), &mut out);
        let width = totals
            .counters
            .values()
            .map(|counter| counter.value.to_string().len())
            .max()
            .unwrap_or(0);
        for (name, counter) in &totals.counters {
            let (component, name) = name.split_once_str(".").unwrap_or((b"", name));
            out.put(
                [format!("\n{:width$} ", counter.value).as_bytes(), component, b" - ", name]
                    .concat(),
            );
        }
        out.put("\n\n");
    }
    Ok(out)
}
