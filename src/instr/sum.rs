//! Adding parts up.
//!
//! The first part with a layout is matched with the sum function by function, which gives a plan:
//! runs of counters that lie side by side in both. Every later part with that layout follows the
//! plan, and for the runs of one binary that is a single vector addition.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::builder::span;
use super::part::{
    Function, Layout, MAX_COUNT, NameSpan, Part, Seen, Span, Uniformity, Value, ValueKind,
};
use crate::count::add_weighted;
use crate::error::Result;
use crate::family::{OnConflict, Origin, shape_conflict};
use crate::io::parallel;
use crate::monitor::Dropped;
use crate::names::{Interner, NameId};
use crate::text::quoted;

/// Elements that lie side by side in two arrays.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub from: usize,
    pub to: usize,
    pub length: usize,
}

impl Run {
    /// Appends it to `runs`, as part of the last one if it continues that. `stride` is the size of
    /// an element in the unit of `from`.
    pub fn join(self, runs: &mut Vec<Run>, stride: usize) {
        match runs.last_mut() {
            _ if self.length == 0 => {}
            Some(last)
                if (last.from + last.length * stride, last.to + last.length)
                    == (self.from, self.to) =>
            {
                last.length += self.length;
            }
            _ => runs.push(self),
        }
    }

    fn between(from: Span, to: Span) -> Run {
        Run { from: from.start as usize, to: to.start as usize, length: from.length as usize }
    }

    fn pairs<'a, T: Copy>(
        self,
        sum: &'a mut [T],
        part: &'a [T],
    ) -> impl Iterator<Item = (&'a mut T, T)> {
        sum[self.to..][..self.length]
            .iter_mut()
            .zip(part[self.from..][..self.length].iter().copied())
    }
}

#[derive(Default)]
struct Plan {
    /// The sum's index of each function, unless it is dropped.
    places: Vec<Option<u32>>,
    counters: Vec<Run>,
    marked: Vec<Run>,
    bitmaps: Vec<Run>,
}

/// The things that make up a function's shape. The first two must be equal; the others may be
/// absent on one side, as when a source was built with and without MC/DC.
const ASPECTS: [(&str, &str); 6] = [
    ("number of counters", "counters"),
    ("hot or warm mark", "marks as hot or warm"),
    ("bitmap size", "bitmap bytes"),
    ("number of value sites", "indirect call sites"),
    ("number of value sites", "memory operation sites"),
    ("number of value sites", "vtable sites"),
];

fn aspects(function: &Function) -> [u32; 6] {
    let [calls, sizes, vtables] = function.sites;
    [
        function.counters.length,
        function.is_marked.into(),
        function.bitmap.length,
        calls,
        sizes,
        vtables,
    ]
}

#[derive(Default)]
pub(super) struct Sum {
    on_conflict: OnConflict,
    names: Interner,
    /// The first function of each name, and then the others by name and hash.
    first_of_name: Vec<u32>,
    namesakes: HashMap<(NameId, u64), u32>,
    functions: Vec<Function>,
    /// Which of `files` each function came from, and each aspect that it gained later.
    origins: Vec<u32>,
    later_origins: HashMap<(u32, usize), u32>,
    files: Vec<Arc<str>>,
    vtables: Interner,
    symbols: Interner,
    plans: Vec<(Weak<Layout>, Arc<Plan>)>,

    counts: Vec<u64>,
    count_bound: u64,
    bitmaps: Vec<u8>,
    values: HashMap<(Seen, u32), u64>,
    uniformity: BTreeMap<u32, Uniformity>,
    pub dropped: BTreeMap<u32, Dropped>,
    pub is_saturated: bool,
}

impl Sum {
    pub fn new(on_conflict: OnConflict) -> Sum {
        Sum { on_conflict, ..Sum::default() }
    }

    pub fn add(&mut self, part: &Part, origin: &Origin) -> Result<()> {
        let (plan, weight) = (self.plan(&part.layout, origin)?, origin.weight);
        self.add_counters(&plan, part, weight);
        for run in &plan.marked {
            run.pairs(&mut self.counts, &part.counts)
                .for_each(|(sum, count)| *sum = count.max(*sum));
        }
        for run in &plan.bitmaps {
            run.pairs(&mut self.bitmaps, &part.bitmaps).for_each(|(sum, byte)| *sum |= byte);
        }
        for site in part.values.chunk_by(|a, b| site_of(a) == site_of(b)) {
            if let Some(function) = plan.places[site[0].0.function as usize] {
                self.add_site(function, site, weight);
            }
        }
        for (function, uniformity) in &part.uniformity {
            if let Some(function) = plan.places[*function as usize] {
                self.add_uniformity(function, uniformity, weight);
            }
        }
        Ok(())
    }

    fn add_counters(&mut self, plan: &Plan, part: &Part, weight: u64) {
        // A file may list a function any number of times, but at most once in each run.
        let most_added =
            part.count_bound.saturating_mul(weight).saturating_mul(plan.counters.len() as u64);
        self.count_bound = self.count_bound.saturating_add(most_added);
        for run in &plan.counters {
            let pairs = run.pairs(&mut self.counts, &part.counts);
            if self.count_bound <= MAX_COUNT && weight == 1 {
                pairs.for_each(|(sum, count)| *sum += count);
                continue;
            }
            for (sum, count) in pairs.filter(|(_, count)| *count > 0) {
                let is_alone = *sum == 0 && weight == 1;
                add_weighted(sum, count, weight);
                if *sum > MAX_COUNT && !is_alone {
                    (*sum, self.is_saturated) = (MAX_COUNT, true);
                }
            }
        }
    }

    /// Unknown targets stay apart, since together they could outweigh one that can be promoted. The
    /// hottest is added to the hottest and so on, which does not depend on the order of inputs.
    fn add_site(&mut self, function: u32, site: &[Value], weight: u64) {
        let mut unknown: SmallVec<[&Value; 8]> =
            site.iter().filter(|value| is_unknown(value)).collect();
        unknown.sort_unstable_by_key(|(_, count)| Reverse(*count));
        let known = site.iter().filter(|value| !is_unknown(value)).map(|value| (value, 0));
        for (&(seen, count), rank) in known.chain(unknown.into_iter().zip(0..)) {
            let sum = self.values.entry((Seen { function, ..seen }, rank)).or_default();
            self.is_saturated |= add_weighted(sum, count, weight);
        }
    }

    fn add_uniformity(
        &mut self,
        function: u32,
        Uniformity { divergent, bits }: &Uniformity,
        weight: u64,
    ) {
        let sum = self.uniformity.entry(function).or_default();
        sum.divergent.resize(sum.divergent.len().max(divergent.len()), 0);
        for (sum, &count) in sum.divergent.iter_mut().zip(divergent) {
            self.is_saturated |= add_weighted(sum, count, weight);
        }
        sum.bits.resize(sum.bits.len().max(bits.len()), 0xff);
        sum.bits.iter_mut().zip(bits).for_each(|(sum, byte)| *sum &= byte);
    }

    fn plan(&mut self, layout: &Arc<Layout>, origin: &Origin) -> Result<Arc<Plan>> {
        if let Some((_, plan)) =
            self.plans.iter().find(|(known, _)| known.as_ptr() == Arc::as_ptr(layout))
        {
            return Ok(plan.clone());
        }
        if self.files.last() != Some(&origin.name) {
            self.files.push(origin.name.clone());
        }
        layout.vtables.iter().for_each(|name| _ = self.vtables.intern(name));
        layout.symbols.iter().for_each(|name| _ = self.symbols.intern(name));
        let mut plan =
            Plan { places: Vec::with_capacity(layout.functions.len()), ..Plan::default() };
        let mut expected = 0;
        for function in &layout.functions {
            let place = self.find(layout.name(function), function, expected)?;
            expected = place as usize + 1;
            let fits = self.fit(place, layout.name(function), function)?;
            plan.places.push(fits.then_some(place));
            if fits {
                let ours = &self.functions[place as usize];
                let runs = if function.is_marked { &mut plan.marked } else { &mut plan.counters };
                Run::between(function.counters, ours.counters).join(runs, 1);
                Run::between(function.bitmap, ours.bitmap).join(&mut plan.bitmaps, 1);
            }
        }
        let plan = Arc::new(plan);
        if Arc::strong_count(layout) > 1 {
            self.plans.retain(|(known, _)| known.strong_count() > 0);
            self.plans.push((Arc::downgrade(layout), plan.clone()));
        }
        Ok(plan)
    }

    /// The place of a function in the sum, which is likely to be the `expected` one.
    fn find(&mut self, name: &[u8], function: &Function, expected: usize) -> Result<u32> {
        let is_it =
            |ours: &Function| ours.hash == function.hash && self.names.get(ours.name.text) == name;
        if self.functions.get(expected).is_some_and(is_it) {
            return Ok(expected as u32);
        }
        let (id, new) = (self.names.intern(name), self.functions.len() as u32);
        let place = match self.first_of_name.get(id as usize) {
            None => *self.first_of_name.push_mut(new),
            Some(&first) if self.functions[first as usize].hash == function.hash => first,
            Some(_) => *self.namesakes.entry((id, function.hash)).or_insert(new),
        };
        if place == new {
            self.functions.push(Function {
                // Until the sum is finished, `text` holds the name's number.
                name: NameSpan {
                    text: id,
                    start: self.names.start(id),
                    length: function.name.length,
                },
                counters: grow(&mut self.counts, function.counters.length)?,
                bitmap: grow(&mut self.bitmaps, function.bitmap.length)?,
                ..*function
            });
            self.origins.push(self.files.len() as u32 - 1);
        }
        Ok(place)
    }

    /// Whether `function` can be added at `place`. If so, the sum takes on what only it has.
    fn fit(&mut self, place: u32, name: &[u8], function: &Function) -> Result<bool> {
        let (ours, theirs) = (aspects(&self.functions[place as usize]), aspects(function));
        if ours == theirs {
            return Ok(true);
        }
        let file = self.files.len() - 1;
        let clashes = |&aspect: &usize| {
            ours[aspect] != theirs[aspect] && (aspect < 2 || ours[aspect].min(theirs[aspect]) > 0)
        };
        if let Some(aspect) = (0..ASPECTS.len()).find(clashes) {
            let (difference, things) = ASPECTS[aspect];
            if self.on_conflict == OnConflict::First {
                let dropped = || Dropped {
                    function: name.to_vec(),
                    difference,
                    file: self.files[file].clone(),
                };
                self.dropped.entry(place).or_insert_with(dropped);
                return Ok(false);
            }
            let first =
                self.later_origins.get(&(place, aspect)).unwrap_or(&self.origins[place as usize]);
            return Err(shape_conflict(
                &quoted(name),
                (&self.files[*first as usize], format!("{} {things}", ours[aspect])),
                (&self.files[file], format!("{} {things}", theirs[aspect])),
            ));
        }
        let gained = (0..ASPECTS.len()).filter(|&aspect| ours[aspect] < theirs[aspect]);
        self.later_origins.extend(gained.map(|aspect| ((place, aspect), file as u32)));
        let sum = &mut self.functions[place as usize];
        sum.sites = std::array::from_fn(|kind| sum.sites[kind].max(function.sites[kind]));
        if sum.bitmap.length == 0 {
            sum.bitmap = grow(&mut self.bitmaps, function.bitmap.length)?;
        }
        Ok(true)
    }

    /// Each function once, with the values of each site hottest first.
    pub fn finish(mut self) -> Part {
        self.functions.iter_mut().for_each(|function| function.name.text = 0);
        let mut values: Vec<_> =
            self.values.into_iter().map(|((seen, _), count)| (seen, count)).collect();
        parallel::sort_by_key(&mut values, hottest_first);
        let mut vtables = self.vtables.into_list();
        vtables.sort_by(|a, b| a.cmp(b));
        let layout = Layout {
            texts: vec![self.names.into_list().text().clone()],
            functions: self.functions,
            vtables,
            symbols: self.symbols.into_list(),
            ..Layout::default()
        };
        Part {
            layout: Arc::new(layout),
            counts: self.counts,
            count_bound: self.count_bound,
            bitmaps: self.bitmaps,
            values,
            uniformity: self.uniformity.into_iter().collect(),
            ..Part::default()
        }
    }
}

pub(super) fn site_of((seen, _): &Value) -> (u32, ValueKind, u32) {
    (seen.function, seen.kind, seen.site)
}

pub(super) fn is_unknown((seen, _): &Value) -> bool {
    seen.value == 0 && seen.kind != ValueKind::Size
}

pub(super) fn hottest_first(value: &Value) -> impl Ord + use<> {
    (site_of(value), Reverse(value.1), value.0.value)
}

/// Appends `length` zeros, and says where they are.
fn grow<T: Default + Clone>(array: &mut Vec<T>, length: u32) -> Result<Span> {
    let added = span(array.len(), length as usize)?;
    array.resize(added.range().end, T::default());
    Ok(added)
}
