//! Selecting, renaming, rearranging and scaling a profile of any family.

use std::cmp::Reverse;

use regex::bytes::Regex;

use crate::error::{Error, ErrorKind, Result};
use crate::family::{Arrangement, Change, Item, Profile, Ratio, Renames, View};
use crate::io::parallel;
use crate::names::{demangle, name_hash};

/// A regular expression for functions.
#[derive(Clone, Debug)]
pub struct Pattern {
    regex: Regex,
    /// The hash in decimal of the name that it spells, anchored or not.
    hash: String,
}

impl std::str::FromStr for Pattern {
    type Err = regex::Error;

    fn from_str(text: &str) -> Result<Pattern, regex::Error> {
        let name = text.trim_start_matches('^').trim_end_matches('$').replace('\\', "");
        Ok(Pattern { regex: Regex::new(text)?, hash: name_hash(name.as_bytes()).to_string() })
    }
}

impl Pattern {
    /// Whether it is found in `name` as it is stored, or is the name of which that is the hash.
    pub fn is_in(&self, name: &[u8]) -> bool {
        self.regex.is_match(name) || name == self.hash.as_bytes()
    }

    /// Whether one of `patterns` is found in `name`, mangled or demangled.
    pub fn any_names(patterns: &[Pattern], name: &[u8]) -> bool {
        let is_in = |name: &[u8]| patterns.iter().any(|pattern| pattern.is_in(name));
        !patterns.is_empty() && (is_in(name) || is_in(demangle(name).as_bytes()))
    }
}

/// What to do to a profile. The steps run in the order of the fields.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// New names.
    pub renames: Option<Renames>,
    /// Where inlined functions go.
    pub arrangement: Option<Arrangement>,
    /// Keep only the functions that match one of these, if there are any.
    pub keep: Vec<Pattern>,
    /// Drop those that match one of these.
    pub drop: Vec<Pattern>,
    /// Drop those that weigh less. For timers, in seconds.
    pub least: Option<f64>,
    /// Of the rest, keep the hottest that make up this percentage.
    pub hot: Option<f64>,
    /// And at most this many.
    pub top: Option<usize>,
    /// Scale the counts so that they have this total. For timers, in seconds.
    pub normalize: Option<f64>,
    /// Multiply the counts.
    pub scale: Option<Ratio>,
}

impl Filter {
    /// `profile` after all steps.
    pub fn apply(&self, mut profile: Box<dyn Profile>) -> Result<Box<dyn Profile>> {
        if self.renames.is_some() {
            profile =
                profile.changed(&Change { renames: self.renames.as_ref(), ..Change::default() })?;
        }
        if let Some(arrangement) = self.arrangement {
            profile = profile.arranged(arrangement)?;
        }
        let keep = self.selection(&*profile.view()?);
        if keep.contains(&false) {
            profile = profile.changed(&Change { keep: Some(&keep), ..Change::default() })?;
        }
        let to_total = self.normalize.map(|goal| to_total(&*profile.view()?, goal)).transpose()?;
        for scale in [to_total, self.scale].into_iter().filter(Option::is_some) {
            profile = profile.changed(&Change { scale, ..Change::default() })?;
        }
        Ok(profile)
    }

    fn selection(&self, view: &dyn View) -> Vec<bool> {
        let (items, least) = (view.items(), in_units(view, self.least.unwrap_or(0.0)));
        let is_wanted = |item: &Item<'_>| {
            item.weight >= least
                && (self.keep.is_empty() || Pattern::any_names(&self.keep, item.name))
                && !Pattern::any_names(&self.drop, item.name)
        };
        let mut keep = parallel::map_slice(&items, is_wanted);
        if self.hot.is_none() && self.top.is_none() {
            return keep;
        }
        let ranked: Vec<usize> =
            hottest_first(&items).into_iter().filter(|&index| keep[index]).collect();
        for section in ranked.chunk_by(|&a, &b| items[a].section == items[b].section) {
            let whole: u128 = section.iter().map(|&index| u128::from(items[index].weight)).sum();
            let goal = self.hot.map_or(u128::MAX, |percent| {
                (whole * (percent * 1e4).round() as u128).div_ceil(1_000_000)
            });
            let mut before = 0;
            for (rank, &index) in section.iter().enumerate() {
                keep[index] = before < goal && self.top.is_none_or(|top| rank < top);
                before += u128::from(items[index].weight);
            }
        }
        keep
    }
}

/// The indices of `items`, section by section, by falling weight.
pub fn hottest_first(items: &[Item<'_>]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..items.len()).collect();
    parallel::sort_by_key(&mut order, |&index| {
        let Item { section, weight, name, context, shape } = items[index];
        (section, Reverse(weight), name, context, shape)
    });
    order
}

fn in_units(view: &dyn View, amount: f64) -> u64 {
    if view.traits().is_time { (amount * 1e9).round() as u64 } else { amount.ceil() as u64 }
}

fn to_total(view: &dyn View, goal: f64) -> Result<Ratio> {
    match view.total()? {
        0 => Err(Error::new(
            ErrorKind::CannotHold,
            "a profile whose total is 0 cannot be scaled to another",
        )
        .advise("leave that input out")),
        total => Ok(Ratio(in_units(view, goal), total)),
    }
}
