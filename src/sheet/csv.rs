//! A sheet as CSV with one value a row, so that all its tables fit under one heading.

use std::io;

use super::{Sheet, Value};
use crate::error::Result;

/// `text` as a cell that no spreadsheet takes for a formula: if need be, behind an apostrophe.
pub fn inert(text: &[u8]) -> Vec<u8> {
    let is_risky = matches!(text.first(), Some(b'=' | b'+' | b'-' | b'@' | b'\''))
        || text.trim_ascii().len() < text.len();
    [if is_risky { &b"'"[..] } else { b"" }, text].concat()
}

/// The text that [`inert`] made `cell` of. Spaces around it count only behind an apostrophe.
pub fn from_inert(cell: &[u8]) -> &[u8] {
    cell.trim_ascii_start()
        .strip_prefix(b"'")
        .filter(|text| inert(text).len() > text.len())
        .unwrap_or(cell.trim_ascii())
}

pub(super) fn render(sheet: &Sheet) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(["section", "row", "field", "value"]).map_err(io::Error::from)?;
    write_rows(&mut writer, sheet, "").map_err(io::Error::from)?;
    Ok(writer.into_inner().map_err(|error| error.into_error())?)
}

fn write_rows(writer: &mut csv::Writer<Vec<u8>>, sheet: &Sheet, prefix: &str) -> csv::Result<()> {
    let mut write = |section: &str, row: &str, field: &str, value: &Value| {
        let section = format!("{prefix}{section}");
        writer.write_record([section.as_bytes(), row.as_bytes(), field.as_bytes(), &cell(value)])
    };
    for (field, value) in &sheet.figures {
        write("summary", "", field.0, value)?;
    }
    for table in &sheet.tables {
        for (row, number) in table.rows.iter().zip(1usize..) {
            for (field, value) in table.columns.iter().zip(row) {
                write(table.field.0, &number.to_string(), field.0, value)?;
            }
        }
    }
    for (field, part) in &sheet.parts {
        write_rows(writer, part, &format!("{prefix}{}.", field.0))?;
    }
    Ok(())
}

fn cell(value: &Value) -> Vec<u8> {
    match value {
        Value::Count(count) => count.to_string().into(),
        Value::Percent(number) | Value::Real(number) => number.to_string().into(),
        Value::Cutoff(cutoff) => cutoff.to_string().into(),
        Value::Flag(flag) => flag.to_string().into(),
        Value::Text(text) => inert(text),
    }
}
