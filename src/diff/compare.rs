//! Pairing the functions of two profiles, and walking each pair in step.

use std::cmp::Ordering;

use super::pair_up;
use crate::error::Result;
use crate::family::{Item, Row, RowKind, View};
use crate::io::parallel;
use crate::text::nonempty;

/// One function in the base, in the test or in both. Arrays hold the base's value, then the test's.
#[derive(Clone, Debug, Default)]
pub struct Pair {
    /// Its index among each side's items.
    pub indices: [Option<usize>; 2],
    /// The two sides were taken from different code.
    pub is_stale: bool,
    /// The sum of its counts.
    pub sums: [u64; 2],
    /// Its largest count.
    pub maxima: [u64; 2],
    /// The sum of the counts at places that the other side lacks.
    pub unique: [u64; 2],
    /// The sum over all places of the smaller count.
    pub smaller: u64,
    /// How many counts are hot in the base, in the test, and in both.
    pub hot: [u64; 3],
    /// How alike its counts are spread, from 0 to 1.
    pub likeness: f64,
    /// The share of its section that both sides agree on.
    pub common_share: f64,
    /// The calls whose main target changed.
    pub retargeted: Vec<Retargeted>,
}

/// A call whose main target changed.
#[derive(Clone, Debug)]
pub struct Retargeted {
    /// The inlined function that it lies in, if any.
    pub inlinee: Vec<u8>,
    /// Where it lies in that.
    pub place: [u64; 2],
    /// Each side's main target, its count, and that of all targets.
    pub targets: [(Vec<u8>, u64, u64); 2],
}

/// Two profiles of one family, function by function.
pub struct Comparison<'v> {
    /// The base and the test.
    pub views: [&'v dyn View; 2],
    /// Their functions.
    pub items: [Vec<Item<'v>>; 2],
    /// Every function of either.
    pub pairs: Vec<Pair>,
}

/// `part` as a fraction of `whole`; 0 if there is no whole.
pub fn fraction(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

impl<'v> Comparison<'v> {
    /// Compares the views. A count is hot if it reaches its side's `hot` threshold.
    pub fn new(views: [&'v dyn View; 2], hot: [u64; 2]) -> Result<Comparison<'v>> {
        let mut items = parallel::map(views.into_iter(), |view| {
            view.prepare_rows();
            Ok(view.items())
        })?;
        let items = [items.remove(0), items.remove(0)];
        let mut comparison = Comparison { views, items, pairs: Vec::new() };
        let mut pairs = comparison.paired();
        parallel::gather(pairs.chunks_mut(256), |rows: &mut [Vec<Row<'v>>; 2], pairs| {
            pairs.iter_mut().try_for_each(|pair| comparison.measure(pair, hot, rows))
        })?;
        comparison.pairs = pairs;
        Ok(comparison)
    }

    fn paired(&self) -> Vec<Pair> {
        let key = |side: usize, item: &Item<'v>| {
            (
                nonempty(&self.views[side].sections()[item.section].name),
                nonempty(item.context),
                item.name,
            )
        };
        let [base, test] = &self.items;
        let mut pairs: Vec<_> = (0..test.len())
            .map(|index| Pair { indices: [None, Some(index)], ..Pair::default() })
            .collect();
        let mut is_paired = vec![false; base.len()];
        // One name may have several shapes. Equal ones go together first, and then what is left.
        for by_shape in [true, false] {
            let left_in_base = Vec::from_iter((0..base.len()).filter(|&index| !is_paired[index]));
            let left_in_test =
                Vec::from_iter((0..test.len()).filter(|&index| pairs[index].indices[0].is_none()));
            let key = |side: usize, index: usize| {
                let item = &self.items[side][index];
                (key(side, item), by_shape.then_some(item.shape))
            };
            for [ours, theirs] in pair_up([&left_in_base, &left_in_test], key) {
                let shapes = [base[ours].shape, test[theirs].shape];
                pairs[theirs].is_stale = !by_shape && !shapes.contains(&[0; 2]);
                (pairs[theirs].indices[0], is_paired[ours]) = (Some(ours), true);
            }
        }
        pairs.extend(
            (0..base.len())
                .filter(|&index| !is_paired[index])
                .map(|index| Pair { indices: [Some(index), None], ..Pair::default() }),
        );
        pairs
    }

    /// The item of a pair on one side.
    pub fn item(&self, pair: &Pair, side: usize) -> Option<&Item<'v>> {
        pair.indices[side].map(|index| &self.items[side][index])
    }

    /// The item of a pair in the test, or else in the base, and the name of its section.
    pub fn either(&self, pair: &Pair) -> (&Item<'v>, &'v [u8]) {
        let side = usize::from(pair.indices[1].is_some());
        let item = self.item(pair, side).expect("a pair has a side");
        (item, &self.views[side].sections()[item.section].name)
    }

    /// What the section of a pair weighs on each side; 0 where the pair has no function.
    pub fn wholes(&self, pair: &Pair) -> [u64; 2] {
        [0, 1].map(|side| {
            self.item(pair, side).map_or(0, |item| self.views[side].sections()[item.section].weight)
        })
    }

    fn measure(&self, pair: &mut Pair, hot: [u64; 2], rows: &mut [Vec<Row<'v>>; 2]) -> Result<()> {
        for (side, rows) in rows.iter_mut().enumerate() {
            rows.clear();
            pair.indices[side].map(|index| self.views[side].rows(index, rows)).transpose()?;
            for count in rows.iter().filter(|row| row.kind == RowKind::Count).map(|row| row.value) {
                (pair.sums[side], pair.maxima[side]) =
                    (pair.sums[side].saturating_add(count), pair.maxima[side].max(count));
                pair.hot[side] += u64::from(count >= hot[side]);
            }
        }
        let traits = self.views[0].traits();
        let [own, whole] =
            [pair.sums, self.wholes(pair)].map(|sums| sums.map(|sum| fraction(1, sum)));
        let (mut matched, mut common) = ([0u64; 2], 0.0);
        // Counters and blocks of different code cannot be compared, though sampled lines can.
        let [mut base, mut test] = if pair.is_stale && !traits.is_sampled {
            [&[][..]; 2]
        } else {
            [&rows[0][..], &rows[1][..]]
        };
        let mut inlinees: Vec<&[u8]> = vec![b""];
        while let (Some(ours), Some(theirs)) = (base.first(), test.first()) {
            let is_one_site = |row: &Row<'_>| {
                (row.depth, row.place, row.kind) == (ours.depth, ours.place, RowKind::Call)
            };
            if ours.kind == RowKind::Call && is_one_site(theirs) {
                let calls = [&mut base, &mut test].map(|rows| {
                    rows.split_off(..rows.iter().take_while(|row| is_one_site(row)).count())
                        .unwrap_or_default()
                });
                pair.retargeted.extend(retargeted(calls, inlinees[usize::from(ours.depth)]));
                continue;
            }
            let order = ours.order(theirs, traits);
            if order.is_eq() && ours.kind == RowKind::Count {
                let [b, t] = [ours.value, theirs.value];
                matched = [matched[0].saturating_add(b), matched[1].saturating_add(t)];
                pair.smaller = pair.smaller.saturating_add(b.min(t));
                pair.hot[2] += u64::from(b >= hot[0] && t >= hot[1]);
                common += (b as f64 * own[0]).min(t as f64 * own[1]);
                pair.common_share += (b as f64 * whole[0]).min(t as f64 * whole[1]);
            } else if order.is_eq() {
                inlinees.truncate(usize::from(ours.depth) + 1);
                inlinees.push(ours.name);
            }
            base = &base[usize::from(order != Ordering::Greater)..];
            test = &test[usize::from(order != Ordering::Less)..];
        }
        pair.unique = [0, 1].map(|side| pair.sums[side] - matched[side]);
        // One less half the distance between the two spreads, of which an empty one has no mass.
        let empty_sides = pair.sums.iter().filter(|&&sum| sum == 0).count();
        pair.likeness = if pair.indices.contains(&None) {
            0.0
        } else {
            (common + empty_sides as f64 / 2.0).min(1.0)
        };
        Ok(())
    }

    /// The pairs in the section called `section`.
    pub fn pairs_in(&self, section: &[u8]) -> impl Iterator<Item = &Pair> {
        self.pairs.iter().filter(move |pair| nonempty(self.either(pair).1) == nonempty(section))
    }

    /// The sum of all counts on each side, in the section called `section`.
    pub fn sums(&self, section: &[u8]) -> [u64; 2] {
        self.pairs_in(section).fold([0; 2], |sums, pair| {
            [0, 1].map(|side| sums[side].saturating_add(pair.sums[side]))
        })
    }

    /// How alike the two profiles are in a section, from 0 to 1, as `llvm-profdata overlap` has it.
    pub fn similarity(&self, section: &[u8]) -> f64 {
        let (pairs, sums) = (self.pairs_in(section), self.sums(section));
        let shares = |pair: &Pair| [0, 1].map(|side| fraction(pair.sums[side], sums[side]));
        let similarity: f64 = match self.views[0].traits().is_sampled {
            true => pairs
                .map(|pair| pair.similarity(sums) * shares(pair).iter().sum::<f64>() / 2.0)
                .sum(),
            false => pairs.map(|pair| pair.common_share).sum(),
        };
        // Adding up many shares leaves a little noise.
        let is_all_of_it = similarity > 1.0 - 1e-9 || sums == [0; 2];
        if is_all_of_it { 1.0 } else { similarity + 0.0 }
    }
}

impl Pair {
    /// Its likeness, less the change in its share of profiles whose counts have these `sums`.
    pub fn similarity(&self, sums: [u64; 2]) -> f64 {
        self.likeness
            * (1.0 - (fraction(self.sums[0], sums[0]) - fraction(self.sums[1], sums[1])).abs())
    }
}

fn retargeted(calls: [&[Row<'_>]; 2], inlinee: &[u8]) -> Option<Retargeted> {
    let [base, test] = calls.map(|calls| {
        calls.iter().rev().max_by_key(|call| call.value).filter(|call| call.value > 0)
    });
    let (base, test) = (base?, test?);
    // A target that merely shares the lead has not lost it.
    let leads = |calls: &[Row<'_>], name: &[u8], most: u64| {
        calls.iter().any(|call| call.value == most && call.name == name)
    };
    if leads(calls[1], base.name, test.value) || leads(calls[0], test.name, base.value) {
        return None;
    }
    let side = |main: &Row<'_>, calls: &[Row<'_>]| {
        (
            main.name.to_vec(),
            main.value,
            calls.iter().map(|call| call.value).fold(0, u64::saturating_add),
        )
    };
    Some(Retargeted {
        inlinee: inlinee.into(),
        place: base.place,
        targets: [side(base, calls[0]), side(test, calls[1])],
    })
}
