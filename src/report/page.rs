//! The HTML page: the data that `page.js` draws, between fixed markup.
//!
//! The page says what it leaves out to stay quick. Counts are strings where a double would round.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::Titled;
use super::stacks::Stacks;
use crate::diff::{Comparison, Gates};
use crate::distribution::{COLD_CUTOFF, Distribution, HOT_CUTOFF, Histogram, MILLION};
use crate::error::Result;
use crate::family::{Item, Row, RowKind, View};
use crate::filter::hottest_first;
use crate::io::{Sink, parallel};
use crate::json::MAX_EXACT;
use crate::names::{Interner, demangle};
use crate::sheet::{Sheet, SummaryOptions};
use crate::summary::summarize;
use crate::text::printable;

/// The hottest functions open into their rows, until there are this many.
const MOST_ROWS: usize = 250_000;
const MOST_ROWS_OF_A_FUNCTION: usize = 5_000;
const MOST_FRAMES: usize = 40_000;

fn count(count: u64) -> Value {
    if count <= MAX_EXACT { count.into() } else { count.to_string().into() }
}

struct Page<'v> {
    view: &'v dyn View,
    items: Vec<Item<'v>>,
    names: Interner,
}

pub(super) fn write(
    (profile, title): Titled<'_>,
    base: Option<Titled<'_>>,
    out: Sink<'_>,
) -> Result<()> {
    let view = profile.view()?;
    let mut page = Page { view: &*view, items: view.items(), names: Interner::default() };
    let base_view = base.map(|(base, _)| base.view()).transpose()?;
    let comparison =
        base_view.as_deref().map(|base| Comparison::new([base, &*view], [0; 2])).transpose()?;
    let figures = |sheet: Sheet| {
        Vec::from_iter(sheet.shown_figures().map(|(label, value)| json!([label, value])))
    };
    let mut data = json!({
        "title": printable(title),
        "base": base.map(|(_, title)| printable(title)),
        "isTime": view.traits().is_time,
        "figures": figures(summarize(profile, &SummaryOptions::default())?),
        "changes": comparison.as_ref().map(|comparison| figures(comparison.report(0, &Gates::default()).0)),
        "sections": Vec::from_iter(view.sections().iter().map(|section| json!([printable(&section.name), section.weight]))),
    });
    data["curve"] = page.curve()?;
    data["flame"] =
        if view.traits().is_sampled { page.flame(base_view.as_deref())? } else { Value::Null };
    let functions = page.functions(comparison.as_ref())?;
    let names: Vec<_> = (0..page.names.count()).map(|name| page.names.get(name as u32)).collect();
    let names = parallel::map_slice(&names, |name| {
        let (mangled, plain) = (printable(name), printable(&demangle(name)).into_owned());
        if mangled == plain { json!([plain]) } else { json!([plain, mangled]) }.to_string()
    });
    let (before, after) = include_str!("page.html")
        .split_once("{{data}}")
        .expect("the markup has a place for the data");
    out.write_all(before.replace("{{style}}", include_str!("page.css")).as_bytes())?;
    // In JSON a `<` is always inside a string, so with it escaped nothing can end the element.
    let data = format!(
        r#"{{"about":{data},"names":[{}],"functions":[{}]}}"#,
        names.join(","),
        functions.join(",")
    );
    out.write_all(data.replace('<', "\\u003c").as_bytes())?;
    Ok(out.write_all(after.replace("{{script}}", include_str!("page.js")).as_bytes())?)
}

impl<'v> Page<'v> {
    /// How many of the largest counts make up each share of the total.
    fn curve(&self) -> Result<Value> {
        let main: Vec<usize> =
            (0..self.items.len()).filter(|&index| self.items[index].section == 0).collect();
        let gathered = parallel::gather(
            main.chunks(256),
            |(histogram, rows): &mut (Histogram, Vec<Row<'v>>), indices| {
                for &index in indices {
                    self.view.rows(index, rows)?;
                    rows.iter()
                        .filter(|row| row.kind == RowKind::Count)
                        .for_each(|row| histogram.add(row.value));
                }
                Ok(())
            },
        )?;
        let counts = Distribution::new(gathered.into_iter().map(|(histogram, _)| histogram));
        let cutoffs: Vec<u32> = (1..200)
            .map(|step| step * 5000)
            .chain([997_500, 999_000, 999_900, 999_990, COLD_CUTOFF, MILLION])
            .collect();
        let points = counts
            .cutoffs(&cutoffs)
            .into_iter()
            .map(|row| json!([row.cutoff, row.counts, count(row.min_count)]));
        Ok(
            json!({"points": Vec::from_iter(points), "counts": counts.counts(), "hot": HOT_CUTOFF, "cold": COLD_CUTOFF}),
        )
    }

    /// For each function: name, context, section, weight, its share of the base, and its rows.
    fn functions(&mut self, comparison: Option<&Comparison<'_>>) -> Result<Vec<String>> {
        let mut before = vec![Value::Null; self.items.len()];
        let mut functions = Vec::with_capacity(self.items.len());
        let mut vanished = Vec::new();
        for (comparison, pair) in comparison
            .iter()
            .flat_map(|comparison| comparison.pairs.iter().map(move |pair| (comparison, pair)))
        {
            let base = json!([(comparison.shares(pair)[0] * 1e6).round() / 1e6, pair.is_stale]);
            match pair.indices[1] {
                Some(index) => before[index] = base,
                None => {
                    let (item, section) = comparison.either(pair);
                    let section = self
                        .view
                        .sections()
                        .iter()
                        .position(|known| known.name == section)
                        .unwrap_or(0);
                    vanished.push(
                        json!([
                            self.names.intern(item.name),
                            printable(item.context),
                            section,
                            0,
                            base,
                            [0, ""]
                        ])
                        .to_string(),
                    );
                }
            }
        }
        let (mut rows, mut rows_left) = (Vec::new(), MOST_ROWS);
        for index in hottest_first(&self.items) {
            let Item { name, context, section, weight, .. } = self.items[index];
            let mut detail = Value::Null;
            if rows_left > 0 {
                self.view.rows(index, &mut rows)?;
                let shown = rows.len().min(MOST_ROWS_OF_A_FUNCTION);
                rows_left = rows_left.saturating_sub(shown.max(1));
                // One string, which the page splits only when the function is opened.
                let line = |row: &Row<'_>| {
                    format!(
                        "{}|{}|{}|{}|{}\n",
                        row.depth,
                        row.kind as u8,
                        self.view.place(row.place),
                        self.names.intern(row.name),
                        row.value
                    )
                };
                detail =
                    json!([rows.len() - shown, rows[..shown].iter().map(line).collect::<String>()]);
            }
            functions.push(
                json!([
                    self.names.intern(name),
                    printable(context),
                    section,
                    count(weight),
                    before[index],
                    detail
                ])
                .to_string(),
            );
        }
        functions.extend(vanished);
        Ok(functions)
    }

    /// The widest frames, each after its parent: parent, name, total, the number and total of the
    /// frames on it that are left out, and its total in the base. The first is the whole profile.
    fn flame(&mut self, base: Option<&dyn View>) -> Result<Value> {
        let stacks = Stacks::of(self.view)?;
        if stacks.nodes.iter().all(|node| node.parent.is_none()) {
            return Ok(Value::Null);
        }
        let totals = stacks.totals();
        let mut widest: Vec<usize> = (0..totals.len()).filter(|&node| totals[node] > 0).collect();
        widest.sort_by_key(|&node| Reverse(totals[node]));
        let mut base = base.map(Stacks::of).transpose()?.unwrap_or_default();
        let base_totals = base.totals();
        let whole =
            |stacks: &Stacks| stacks.nodes.iter().map(|node| node.own).fold(0, u64::saturating_add);
        let mut frames =
            vec![[0, self.names.intern(b"all").into(), whole(&stacks), 0, 0, whole(&base)]];
        // For each node that is drawn, its frame and its node in the base.
        let mut places: Vec<Option<(usize, Option<u32>)>> = vec![None; totals.len()];
        for (rank, index) in widest.into_iter().enumerate() {
            let node = &stacks.nodes[index];
            let Some((parent, base_parent)) =
                node.parent.map_or(Some((0, None)), |parent| places[parent as usize])
            else {
                continue;
            };
            if rank >= MOST_FRAMES {
                frames[parent][3] += 1;
                frames[parent][4] = frames[parent][4].saturating_add(totals[index]);
                continue;
            }
            let name = stacks.names.get(node.name);
            let key = (base_parent, base.names.intern(name), node.section);
            let in_base = base
                .index
                .get(&key)
                .copied()
                .filter(|_| base_parent.is_some() || node.parent.is_none());
            places[index] = Some((frames.len(), in_base));
            frames.push([
                parent as u64,
                self.names.intern(name).into(),
                totals[index],
                0,
                0,
                in_base.map_or(0, |node| base_totals[node as usize]),
            ]);
        }
        Ok(json!(frames))
    }
}
