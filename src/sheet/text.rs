//! A sheet as aligned text.

use super::{Sheet, Table, Value};
use crate::text::printable;

/// A longer name pushes the rest of its own line aside, and not every other line.
const WIDEST: usize = 60;

pub(super) fn render(sheet: &Sheet) -> String {
    let width = sheet.shown_figures().map(|(label, _)| label.len() + 1).max().unwrap_or(0);
    let mut out: String = sheet
        .shown_figures()
        .map(|(label, value)| format!("{:width$}  {value}\n", format!("{label}:")))
        .collect();
    for table in sheet.tables.iter().filter(|table| !table.rows.is_empty()) {
        out += &format!("\n{}\n{}", table.field.1, aligned(table));
    }
    for (field, part) in &sheet.parts {
        out += &format!("\n== {} ==\n{}", field.1, render(part));
    }
    out
}

pub(super) fn cell(value: &Value) -> String {
    match value {
        Value::Count(count) => count.to_string(),
        Value::Percent(percent) => format!("{percent:.2}%"),
        Value::Real(number) => format!("{number:.4}"),
        Value::Cutoff(cutoff) => format!("{}%", f64::from(*cutoff) / 10_000.0),
        Value::Flag(flag) => (if *flag { "yes" } else { "no" }).into(),
        Value::Text(text) => printable(text).into_owned(),
    }
}

fn aligned(table: &Table) -> String {
    let mut lines = vec![String::new(); table.rows.len() + 1];
    let shown = table.columns.iter().enumerate().filter(|(index, column)| {
        !column.1.is_empty() && table.rows.iter().any(|row| row[*index] != Value::text(""))
    });
    for (index, column) in shown {
        let values = table.rows.iter().map(|row| cell(&row[index]));
        let cells: Vec<String> = std::iter::once(column.1.to_string()).chain(values).collect();
        let is_last = index + 1 == table.columns.len();
        let is_text = matches!(table.rows[0][index], Value::Text(_));
        let width = cells
            .iter()
            .map(|cell| cell.chars().count())
            .filter(|&width| width <= WIDEST)
            .max()
            .unwrap_or(0);
        for (line, cell) in lines.iter_mut().zip(cells) {
            let padding =
                if is_text && is_last { 0 } else { width.saturating_sub(cell.chars().count()) };
            let padding = " ".repeat(padding);
            *line +=
                &if is_text { format!("  {cell}{padding}") } else { format!("  {padding}{cell}") };
        }
    }
    lines.join("\n") + "\n"
}
