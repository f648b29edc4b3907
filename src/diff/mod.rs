//! What changed between two profiles of any one family.

mod compare;
mod pairing;

use std::cmp::Reverse;

pub use compare::{Comparison, Pair, Retargeted, fraction};
pub use pairing::pair_up;

use crate::error::{Error, ErrorKind, Result};
use crate::family::{Item, Profile, View, kind_of};
use crate::load::Loaded;
use crate::names::demangle;
use crate::rank::keep_first;
use crate::sheet::{Field, Sheet, Table, Value};
use crate::text::nonempty;

/// The two profiles in forms that can be compared. Fails if their counts mean different things.
pub fn comparable([base, test]: [Loaded; 2]) -> Result<[Box<dyn Profile>; 2]> {
    let kinds = [&base, &test].map(|side| {
        format!("is of the kind {}", kind_of(side.profile.family(), side.profile.encoding()))
    });
    let is_one_family = base.profile.family().name() == test.profile.family().name();
    if let Some([ours, theirs]) =
        if is_one_family { base.profile.difference(&*test.profile) } else { Some(kinds) }
    {
        let message = format!(
            "cannot compare: {} {ours}, but {} {theirs}",
            base.origin.name, test.origin.name
        );
        return Err(Error::new(ErrorKind::Conflict, message)
            .advise("compare two profiles that were taken in the same way"));
    }
    let respelled =
        [base.profile.spelled_like(&*test.profile)?, test.profile.spelled_like(&*base.profile)?];
    let [new_base, new_test] = respelled;
    Ok([new_base.unwrap_or(base.profile), new_test.unwrap_or(test.profile)])
}

/// Limits on the difference, as percentages.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
#[command(next_help_heading = "Gates, which make the exit status 1")]
pub struct Gates {
    /// Fail if the similarity is below PERCENT
    #[arg(long, value_name = "PERCENT", value_parser = crate::text::percent)]
    pub min_similarity: Option<f64>,

    /// Fail if the test's total is below PERCENT of the base's
    #[arg(long, value_name = "PERCENT", value_parser = crate::text::any_percent)]
    pub min_total: Option<f64>,

    /// Fail if the test's total is above PERCENT of the base's, as when a build got slower
    #[arg(long, value_name = "PERCENT", value_parser = crate::text::any_percent)]
    pub max_total: Option<f64>,

    /// Fail if functions whose hash changed make up more than PERCENT of either profile
    #[arg(long, value_name = "PERCENT", value_parser = crate::text::percent)]
    pub max_stale: Option<f64>,
}

/// A weight of `view` as a figure: a count, or seconds.
pub fn amount(view: &dyn View, weight: u64) -> Value {
    if view.traits().is_time { Value::Real(weight as f64 / 1e9) } else { Value::Count(weight) }
}

impl Comparison<'_> {
    fn weights(&self, pair: &Pair) -> [u64; 2] {
        [0, 1].map(|side| self.item(pair, side).map_or(0, |item| item.weight))
    }

    /// The percentage of its section that a function has on each side.
    pub fn shares(&self, pair: &Pair) -> [f64; 2] {
        let (weights, wholes) = (self.weights(pair), self.wholes(pair));
        [0, 1].map(|side| 100.0 * fraction(weights[side], wholes[side]))
    }

    /// By how much a function changed: in seconds for a timer, else in points of its share.
    fn change(&self, pair: &Pair) -> f64 {
        let [base, test] = if self.views[0].traits().is_time {
            self.weights(pair).map(|time| time as f64 / 1e9)
        } else {
            self.shares(pair)
        };
        test - base
    }

    fn table(&self, field: Field, mut pairs: Vec<(f64, &Pair)>, top: usize) -> Table {
        let key = |pair| {
            Some(self.either(pair)).map(|(item, section)| {
                (nonempty(section), item.name, nonempty(item.context), item.shape)
            })
        };
        let order =
            |a: &(f64, _), b: &(f64, _)| b.0.total_cmp(&a.0).then_with(|| key(a.1).cmp(&key(b.1)));
        keep_first(&mut pairs, top, order);
        let is_time = self.views[0].traits().is_time;
        let row = |(_, pair): (f64, &Pair)| {
            let (item, section) = self.either(pair);
            let change = if is_time { Value::Real } else { Value::Percent }(self.change(pair));
            let names =
                [section, item.context, item.name, demangle(item.name).as_bytes()].map(Value::text);
            [
                &[change][..],
                &self.shares(pair).map(Value::Percent),
                &self.weights(pair).map(|weight| amount(self.views[0], weight)),
                &names,
            ]
            .concat()
        };
        let columns = [
            Field("change", "Change"),
            Field("base_share", "Base share"),
            Field("test_share", "Test share"),
            Field("base", "Base"),
            Field("test", "Test"),
            Field("group", "Group"),
            Field("context", "Context"),
            Field("name", ""),
            Field("demangled", if is_time { "Timer" } else { "Function" }),
        ];
        Table { field, columns: columns.into(), rows: pairs.into_iter().map(row).collect() }
    }

    fn retargeted<'s>(&'s self, top: usize) -> Table {
        let mut sites: Vec<_> = self
            .pairs
            .iter()
            .flat_map(|pair| pair.retargeted.iter().map(move |site| (self.either(pair).0, site)))
            .enumerate()
            .collect();
        let key = |&(position, (item, site)): &(usize, (&'s Item<'_>, &Retargeted))| {
            (Reverse(site.targets[1].2), item.name, nonempty(item.context), position)
        };
        keep_first(&mut sites, top, |a, b| key(a).cmp(&key(b)));
        let row = |(_, (item, site)): (usize, (&Item<'_>, &Retargeted))| {
            let [base, test] = site.targets.each_ref().map(|(name, main, all)| {
                [Value::share(*main as f64, *all as f64), Value::text(demangle(name))]
            });
            let place = self.views[0].place(site.place);
            let place = if site.inlinee.is_empty() {
                place
            } else {
                format!("{place} in {}", demangle(&site.inlinee))
            };
            let start = [
                Value::Count(site.targets[1].2),
                Value::text(item.name),
                Value::text(demangle(item.name)),
                Value::text(place),
            ];
            [&start[..], &base, &test].concat()
        };
        let columns = [
            Field("calls", "Calls"),
            Field("name", ""),
            Field("demangled", "Function"),
            Field("place", "Place"),
            Field("base_share", "Had"),
            Field("base_target", "Base target"),
            Field("test_share", "Has"),
            Field("test_target", "Test target"),
        ];
        Table {
            field: Field("retargeted", "Calls whose main target changed"),
            columns: columns.into(),
            rows: sites.into_iter().map(row).collect(),
        }
    }

    /// The figures, the `top` changes of each kind, and the reason for each gate that fails.
    pub fn report(&self, top: usize, gates: &Gates) -> (Sheet, Vec<String>) {
        let (view, main) = (self.views[0], &self.views[0].sections()[0].name);
        let group_weight = |view: &dyn View| {
            view.sections()
                .iter()
                .find(|section| section.name == *main)
                .map_or(0, |section| section.weight)
        };
        let totals =
            if view.traits().is_time { self.views.map(group_weight) } else { self.sums(main) };
        let similarity = 100.0 * self.similarity(main);
        let total = if totals[0] == totals[1] {
            100.0
        } else {
            100.0 * totals[1] as f64 / totals[0].max(1) as f64
        };
        let stale = self.pairs_in(main).filter(|pair| pair.is_stale).map(|pair| self.shares(pair));
        let [base_stale, test_stale] =
            stale.fold([0.0; 2], |sum, shares| [sum[0] + shares[0], sum[1] + shares[1]]);
        let stale = base_stale.max(test_stale).min(100.0);

        let mut sheet = Sheet::default();
        if !main.is_empty() {
            sheet.add("group", "Longest group", Value::text(main));
        }
        sheet.add("similarity", "Similarity", Value::Percent(similarity));
        sheet.add("base_total", "Base total", amount(view, totals[0]));
        sheet.add("test_total", "Test total", amount(view, totals[1]));
        sheet.add("total_ratio", "Test total against base", Value::Percent(total));
        sheet.add("stale_share", "Share that is stale", Value::Percent(stale));
        let words = if view.traits().is_time { ["Slower", "Faster"] } else { ["Grew", "Shrank"] };
        let fields = [
            (Field("grew", words[0]), Field("grew_count", words[0])),
            (Field("shrank", words[1]), Field("shrank_count", words[1])),
            (Field("appeared", "Appeared"), Field("appeared_count", "Appeared")),
            (Field("vanished", "Vanished"), Field("vanished_count", "Vanished")),
            (Field("stale", "Stale: their hash changed"), Field("stale_count", "Stale")),
        ];
        let mut lists = [const { Vec::new() }; 5];
        for pair in &self.pairs {
            let (change, [base, test]) = (self.change(pair), self.shares(pair));
            match self.weights(pair) {
                [0, 0] => {}
                _ if pair.is_stale => lists[4].push((base.max(test), pair)),
                [0, _] => lists[2].push((change, pair)),
                [_, 0] => lists[3].push((-change, pair)),
                _ if change.abs() > 1e-12 => {
                    lists[usize::from(change < 0.0)].push((change.abs(), pair))
                }
                _ => {}
            }
        }
        for ((table, count), pairs) in fields.into_iter().zip(lists) {
            sheet.figures.push((count, Value::Count(pairs.len() as u64)));
            sheet.tables.push(self.table(table, pairs, top));
        }
        sheet.tables.push(self.retargeted(top));

        let checks = [
            (
                gates.min_similarity.filter(|&least| similarity < least),
                format!("the similarity is {similarity:.3}%, below --min-similarity"),
            ),
            (
                gates.min_total.filter(|&least| total < least),
                format!("the total is {total:.3}% of the base's, below --min-total"),
            ),
            (
                gates.max_total.filter(|&most| total > most),
                format!("the total is {total:.3}% of the base's, above --max-total"),
            ),
            (
                gates.max_stale.filter(|&most| stale > most),
                format!("the stale share is {stale:.3}%, above --max-stale"),
            ),
        ];
        (
            sheet,
            checks
                .into_iter()
                .filter_map(|(limit, reason)| Some(format!("{reason} {}", limit?)))
                .collect(),
        )
    }
}
