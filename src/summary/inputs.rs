//! What each input contributes, and which inputs reached a function.

use std::cmp::Reverse;

use crate::diff::amount;
use crate::error::Result;
use crate::family::Origin;
use crate::filter::Pattern;
use crate::load::Loaded;
use crate::merge::OneFamily;
use crate::names::demangle;
use crate::sheet::{Field, Sheet, Table, Value};

/// The inputs so far.
#[derive(Default)]
pub struct ByInput {
    reached: Vec<Pattern>,
    family: OneFamily,
    /// Each input's total, and its row without the share.
    inputs: Vec<(u64, Vec<Value>)>,
    reaching: Vec<(u64, Vec<Value>)>,
    /// Whether each name that was met matches, since demangling it takes a while.
    matches: hashbrown::HashMap<Vec<u8>, bool>,
}

impl ByInput {
    /// Also lists where the functions that match one of `reached` ran.
    pub fn new(reached: Vec<Pattern>) -> ByInput {
        ByInput { reached, ..ByInput::default() }
    }

    /// Adds an input.
    pub fn add(&mut self, loaded: Loaded) -> Result<()> {
        self.family.check(&*loaded.profile, &loaded.origin)?;
        let (view, Origin { name, .. }) = (loaded.profile.view()?, &loaded.origin);
        let input = Value::text(loaded.source.as_deref().unwrap_or(name.as_bytes()));
        let (total, mut items) = (view.total()?, view.items());
        items.retain(|item| item.weight > 0);
        self.inputs.push((
            total,
            vec![amount(&*view, total), Value::Count(items.len() as u64), input.clone()],
        ));
        for item in items.into_iter().filter(|_| !self.reached.is_empty()) {
            if *self
                .matches
                .entry_ref(item.name)
                .or_insert_with(|| Pattern::any_names(&self.reached, item.name))
            {
                self.reaching.push((
                    item.weight,
                    vec![
                        amount(&*view, item.weight),
                        input.clone(),
                        Value::text(item.full_name()),
                        Value::text(demangle(item.name)),
                    ],
                ));
            }
        }
        Ok(())
    }

    /// The tables.
    pub fn finish(self) -> Sheet {
        let table = |field, columns: &[Field], mut rows: Vec<(u64, Vec<Value>)>| {
            let whole: f64 = rows.iter().map(|(weight, _)| *weight as f64).sum();
            rows.sort_by_key(|(weight, _)| Reverse(*weight));
            let rows = rows
                .into_iter()
                .map(|(weight, cells)| [vec![Value::share(weight as f64, whole)], cells].concat());
            Table {
                field,
                columns: [&[Field("share", "Share"), Field("total", "Total")], columns].concat(),
                rows: rows.collect(),
            }
        };
        let mut sheet = Sheet::default();
        sheet.add("profiles", "Profiles", Value::Count(self.inputs.len() as u64));
        let input = Field("input", "Input");
        sheet.tables.push(table(
            Field("inputs", "Inputs"),
            &[Field("functions_reached", "Functions reached"), input],
            self.inputs,
        ));
        if !self.reached.is_empty() {
            sheet.add("matches", "Times reached", Value::Count(self.reaching.len() as u64));
            sheet.tables.push(table(
                Field("reached", "Reached by"),
                &[input, Field("name", ""), Field("demangled", "Function")],
                self.reaching,
            ));
        }
        sheet
    }
}
