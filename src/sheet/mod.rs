//! Figures and tables for people and programs: described once, printed as text, JSON or CSV.

pub mod csv;
mod json;
mod summary;
mod text;

pub use summary::SummaryOptions;

use crate::error::Result;

/// How a sheet is printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum SheetFormat {
    /// Aligned text for people.
    #[default]
    Text,
    /// One JSON object.
    Json,
    /// One value a row: section, row, field, value.
    Csv,
}

/// One figure or cell.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// An exact count.
    Count(u64),
    /// A percentage.
    Percent(f64),
    /// A time, or another quantity that is measured and not counted.
    Real(f64),
    /// A cutoff in parts per million, which people see as a percentage.
    Cutoff(u32),
    /// Yes or no.
    Flag(bool),
    /// A name or other text from the input.
    Text(Vec<u8>),
}

impl Value {
    /// A text value.
    pub fn text(text: impl AsRef<[u8]>) -> Value {
        Value::Text(text.as_ref().to_vec())
    }

    /// `part` as a percentage of `whole`; 0 if there is no whole.
    pub fn share(part: f64, whole: f64) -> Value {
        Value::Percent(if whole > 0.0 { 100.0 * part / whole } else { 0.0 })
    }
}

/// What a figure, column or table is called: its key for programs, then its label for people.
/// With an empty label it is left out of the text form.
#[derive(Clone, Copy, Debug)]
pub struct Field(pub &'static str, pub &'static str);

/// Rows of values under named columns.
#[derive(Clone, Debug)]
pub struct Table {
    /// The name of the table.
    pub field: Field,
    /// The names of its columns.
    pub columns: Vec<Field>,
    /// A value for each column, in each row.
    pub rows: Vec<Vec<Value>>,
}

/// Named figures, then tables, then further sheets inside this one.
#[derive(Clone, Debug, Default)]
pub struct Sheet {
    /// The single values.
    pub figures: Vec<(Field, Value)>,
    /// The tables.
    pub tables: Vec<Table>,
    /// The sheets inside.
    pub parts: Vec<(Field, Sheet)>,
}

impl Sheet {
    /// Adds a figure.
    pub fn add(&mut self, key: &'static str, label: &'static str, value: Value) {
        self.figures.push((Field(key, label), value));
    }

    /// The figure called `key`.
    pub fn figure(&self, key: &str) -> Option<&Value> {
        self.figures.iter().find(|(field, _)| field.0 == key).map(|(_, value)| value)
    }

    /// The label and text of each figure that people see.
    pub fn shown_figures(&self) -> impl Iterator<Item = (&'static str, String)> + Clone {
        self.figures
            .iter()
            .filter(|(field, _)| !field.1.is_empty())
            .map(|(field, value)| (field.1, text::cell(value)))
    }

    /// The sheet, printed.
    pub fn render(&self, format: SheetFormat) -> Result<Vec<u8>> {
        match format {
            SheetFormat::Text => Ok(text::render(self).into_bytes()),
            SheetFormat::Json => Ok(json::render(self)),
            SheetFormat::Csv => csv::render(self),
        }
    }
}
