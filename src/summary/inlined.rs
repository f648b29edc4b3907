//! The instances of each inlined function, and whether they behave alike.

use std::cmp::Reverse;

use hashbrown::HashMap;

use crate::diff::fraction;
use crate::error::{Error, Result};
use crate::family::{Item, Profile, Row, RowKind, View};
use crate::filter::Pattern;
use crate::names::demangle;
use crate::sheet::{Field, Sheet, Table, Value};

/// A function inside one caller, in one context, or standing alone.
struct Instance<'a, 'v> {
    name: &'v [u8],
    /// The function that it lies in, and the inlinees that lead to it, with itself last.
    item: &'a Item<'v>,
    path: &'a [&'a Row<'v>],
    /// Its own counts.
    counts: &'a [&'a Row<'v>],
    weight: u64,
}

fn each_instance<'v>(view: &'v dyn View, mut visit: impl FnMut(Instance<'_, 'v>)) -> Result<()> {
    let mut rows = Vec::new();
    for (index, item) in view.items().iter().enumerate() {
        view.rows(index, &mut rows)?;
        let (mut path, mut counts) = (Vec::<&Row<'v>>::new(), Vec::<&Row<'v>>::new());
        // A node's own rows come before its first inlinee.
        for node in rows.chunk_by(|_, next| next.kind != RowKind::Inlinee) {
            if node[0].kind == RowKind::Inlinee {
                path.truncate(node[0].depth.into());
                path.push(&node[0]);
            }
            counts.clear();
            counts.extend(node.iter().filter(|row| row.kind == RowKind::Count && row.value > 0));
            let weight = counts.iter().map(|row| row.value).fold(0, u64::saturating_add);
            if weight > 0 {
                visit(Instance {
                    name: path.last().map_or(item.name, |inlinee| inlinee.name),
                    item,
                    path: &path,
                    counts: &counts,
                    weight,
                });
            }
        }
    }
    Ok(())
}

/// All instances of a function, added up.
#[derive(Default)]
struct Pooled {
    counts: HashMap<[u64; 2], u64>,
    weight: u64,
    instances: u64,
    has_callers: bool,
    /// The sum of each instance's weight times its similarity.
    agreeing: f64,
}

impl Pooled {
    /// How much of an instance's spread over the lines is also that of all instances, from 0 to 1.
    fn similarity(&self, instance: &Instance<'_, '_>) -> f64 {
        let common = |row: &&Row<'_>| {
            fraction(row.value, instance.weight).min(fraction(self.counts[&row.place], self.weight))
        };
        instance.counts.iter().map(common).sum::<f64>().min(1.0)
    }
}

fn call_path(view: &dyn View, instance: &Instance<'_, '_>) -> String {
    let context = (!instance.item.context.is_empty())
        .then(|| String::from_utf8_lossy(instance.item.context).into_owned());
    let callers =
        std::iter::once(instance.item.name).chain(instance.path.iter().map(|inlinee| inlinee.name));
    let frames = callers
        .zip(instance.path)
        .map(|(caller, inlinee)| format!("{}:{}", demangle(caller), view.place(inlinee.place)));
    Some(Vec::from_iter(context.into_iter().chain(frames)).join(" @ "))
        .filter(|path| !path.is_empty())
        .unwrap_or("(not inlined)".into())
}

/// The `top` inlined functions that differ most by caller, and the `top` instances of each. With
/// `patterns`, only functions that match one.
pub fn inlined(profile: &dyn Profile, patterns: &[Pattern], top: usize) -> Result<Sheet> {
    let view = profile.view()?;
    if !view.traits().is_sampled {
        return Err(Error::usage(format!(
            "{} profiles do not record inlining",
            profile.family().name()
        )));
    }
    let mut functions = HashMap::<&[u8], Pooled>::new();
    each_instance(&*view, |instance| {
        let pooled = functions.entry(instance.name).or_default();
        instance.counts.iter().for_each(|row| {
            _ = crate::count::add_weighted(
                pooled.counts.entry(row.place).or_default(),
                row.value,
                1,
            )
        });
        (pooled.weight, pooled.instances) =
            (pooled.weight.saturating_add(instance.weight), pooled.instances + 1);
        pooled.has_callers |= !instance.path.is_empty() || !instance.item.context.is_empty();
    })?;
    functions.retain(|name, pooled| {
        pooled.has_callers && (patterns.is_empty() || Pattern::any_names(patterns, name))
    });
    each_instance(&*view, |instance| {
        functions.get_mut(instance.name).into_iter().for_each(|pooled| {
            pooled.agreeing += instance.weight as f64 * pooled.similarity(&instance)
        });
    })?;
    let mut sheet = Sheet::default();
    sheet.add("inlined_functions", "Inlined functions", Value::Count(functions.len() as u64));
    let mut ranked: Vec<_> = functions.iter().collect();
    ranked.sort_by_key(|(name, pooled)| {
        (
            Reverse((pooled.weight as f64 - pooled.agreeing).round() as u64),
            Reverse(pooled.weight),
            *name,
        )
    });
    ranked.truncate(top);

    let mut listed: HashMap<&[u8], Vec<(u64, String, f64)>> =
        ranked.iter().map(|(name, _)| (**name, Vec::new())).collect();
    let heaviest = |instances: &mut Vec<(u64, String, f64)>| {
        instances.sort_by(|a, b| (b.0, &a.1).cmp(&(a.0, &b.1)));
        instances.truncate(top);
    };
    each_instance(&*view, |instance| {
        let Some(instances) = listed.get_mut(instance.name) else { return };
        if instances.len() < top || instances.last().is_some_and(|last| last.0 <= instance.weight) {
            instances.push((
                instance.weight,
                call_path(&*view, &instance),
                functions[instance.name].similarity(&instance),
            ));
            heaviest(instances);
        }
    })?;
    let names = |name: &[u8]| [Value::text(name), Value::text(demangle(name))];
    let (weight, similarity) = (Field("weight", "Weight"), Field("similarity", "Similarity"));
    let named = [Field("name", ""), Field("demangled", "Function")];
    let rows = ranked.iter().map(|(name, pooled)| {
        [
            &[
                Value::Count(pooled.weight),
                Value::share(pooled.agreeing, pooled.weight as f64),
                Value::Count(pooled.instances),
            ][..],
            &names(name),
        ]
        .concat()
    });
    let columns = [&[weight, similarity, Field("instances", "Instances")][..], &named].concat();
    sheet.tables.push(Table {
        field: Field("functions", "Those that differ most by caller"),
        columns,
        rows: rows.collect(),
    });
    let rows = ranked.iter().flat_map(|(name, _)| {
        listed[*name].iter().map(|(weight, path, alike)| {
            [
                &[Value::Count(*weight), Value::Percent(100.0 * alike)][..],
                &names(name),
                &[Value::text(path)],
            ]
            .concat()
        })
    });
    let columns = [&[weight, similarity][..], &named, &[Field("path", "Call path")]].concat();
    sheet.tables.push(Table {
        field: Field("instances", "Their heaviest instances"),
        columns,
        rows: rows.collect(),
    });
    Ok(sheet)
}
