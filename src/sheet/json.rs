//! A sheet as one JSON object, with a line for each figure and each row.

use super::{Field, Sheet, Value};
use crate::json::write;
use crate::text::Append;

pub(super) fn render(sheet: &Sheet) -> Vec<u8> {
    let mut out = object(sheet, "\n");
    out.push(b'\n');
    out
}

/// `newline` starts a line at the indentation of the object's braces.
fn object(sheet: &Sheet, newline: &str) -> Vec<u8> {
    let inner = format!("{newline}  ");
    let figures = sheet.figures.iter().map(|(field, figure)| member(field, value(figure)));
    let tables = sheet.tables.iter().map(|table| {
        let row = |row: &Vec<Value>| {
            let cells =
                table.columns.iter().zip(row).map(|(field, cell)| member(field, value(cell)));
            [b"{", &cells.collect::<Vec<_>>().join(&b", "[..])[..], b"}"].concat()
        };
        member(&table.field, block("[", table.rows.iter().map(row), &inner, "]"))
    });
    let parts = sheet.parts.iter().map(|(field, part)| member(field, object(part, &inner)));
    block("{", figures.chain(tables).chain(parts), newline, "}")
}

fn block(open: &str, lines: impl Iterator<Item = Vec<u8>>, newline: &str, close: &str) -> Vec<u8> {
    let mut out = Vec::from(open);
    for (index, line) in lines.enumerate() {
        out.put(format!("{}{newline}  ", if index > 0 { "," } else { "" }));
        out.put(line);
    }
    if out.len() > open.len() {
        out.put(newline);
    }
    out.put(close);
    out
}

fn member(field: &Field, value: Vec<u8>) -> Vec<u8> {
    [format!("\"{}\": ", field.0).into_bytes(), value].concat()
}

fn value(value: &Value) -> Vec<u8> {
    let mut out = Vec::new();
    match value {
        Value::Count(count) => write::count(&mut out, *count),
        Value::Percent(number) | Value::Real(number) => out.put(number.to_string()),
        Value::Cutoff(cutoff) => out.put_decimal(*cutoff),
        Value::Flag(flag) => out.put(flag.to_string()),
        Value::Text(text) => write::name(&mut out, text),
    }
    out
}
