//! Warming up the functions that a training run missed, by what a sample profile saw of them.

use bstr::ByteSlice;
use hashbrown::HashMap;
use md5::{Digest, Md5};

use crate::distribution::{COLD_CUTOFF, HOT_CUTOFF};
use crate::error::Result;
use crate::family::Change;
use crate::instr::{InstrProfile, MAX_COUNT, Record, Statistics};
use crate::names::name_hash;
use crate::sample::{Entry, Kind, SampleProfile, head_estimate, members};

/// Which functions to adjust, and how.
#[derive(Clone, Copy, Debug)]
pub struct SupplementOptions {
    /// Functions with fewer counters are left alone: the compiler inlines them before it counts.
    pub least_counters: u64,
    /// A function with a larger share of zeros is marked as hot or warm, instead of being scaled.
    pub most_zeros: f32,
    /// Functions with a larger counter are left alone. By default, the profile's cold threshold.
    pub cold_threshold: Option<u64>,
}

/// How far above a threshold a function's largest counter is raised.
const MARGIN: u64 = 3;

const UNIQUE: &str = ".__uniq.";

/// The name that a sample profile has for the local function `name`, if it is one.
fn local_name(name: &[u8], has_suffixes: bool) -> Option<Vec<u8>> {
    let (file, symbol) = name.split_once_str(";").filter(|(_, symbol)| !symbol.is_empty())?;
    Some(match (symbol.find(UNIQUE), has_suffixes) {
        (Some(suffix), false) => symbol[..suffix].into(),
        (None, true) => [
            symbol,
            format!("{UNIQUE}{}", u128::from_be_bytes(Md5::digest(file).into())).as_bytes(),
        ]
        .concat(),
        _ => symbol.into(),
    })
}

/// For each instrumented function, the sum of its entries and its largest line.
type Heat = HashMap<usize, [u64; 2]>;

/// Adds a node of the sample profile to its function, or if that has no counters to its `owner`.
fn add_node(
    entries: &[Entry],
    function: Option<usize>,
    owner: Option<usize>,
    functions: &[Option<usize>],
    heat: &mut Heat,
) {
    if let Some(owner) = function.or(owner) {
        let [entered, largest] = heat.entry(owner).or_default();
        *entered = entered.saturating_add(function.map_or(0, |_| head_estimate(entries)));
        *largest = members(entries)
            .filter(|member| member[0].is(Kind::Line))
            .map(|line| line[0].value)
            .fold(*largest, u64::max);
    }
    for inlinee in members(entries).filter(|member| member[0].is(Kind::Inlinee)) {
        add_node(
            inlinee,
            functions[inlinee[0].name() as usize],
            function.or(owner),
            functions,
            heat,
        );
    }
}

/// `instr` with the functions raised that are cold in it, but not in `sample`.
pub fn supplement(
    instr: &InstrProfile,
    sample: &SampleProfile,
    options: SupplementOptions,
) -> Result<InstrProfile> {
    let (records, names) = (instr.functions()?.records(), sample.records.names());
    // A name that two functions have says nothing about either.
    let by_name = |name: &dyn Fn(Record<'_>) -> Option<Vec<u8>>| {
        let mut indices = HashMap::<Vec<u8>, Option<usize>>::new();
        for (index, name) in
            records.clone().enumerate().filter_map(|(index, record)| Some((index, name(record)?)))
        {
            let name = if names.is_hashed() { name_hash(&name).to_string().into() } else { name };
            indices.entry(name).and_modify(|known| *known = None).or_insert(Some(index));
        }
        indices
    };
    let has_suffixes = sample.has_unique_suffixes();
    let (global, local) = (
        by_name(&|record| Some(record.name.into())),
        by_name(&|record| local_name(record.name, has_suffixes)),
    );
    let functions: Vec<_> =
        names.iter().map(|name| global.get(name).or(local.get(name)).copied().flatten()).collect();
    let mut heat = Heat::new();
    let gathered = sample.records.gather(|heat, function, tree| {
        add_node(&tree.entries, functions[function.name as usize], None, &functions, heat)
    })?;
    for (function, [entered, largest]) in gathered.into_iter().flatten() {
        let sum = heat.entry(function).or_default();
        *sum = [sum[0].saturating_add(entered), sum[1].max(largest)];
    }

    let (counters, sampled) = (Statistics::of(records).counters, sample.summary()?);
    let cold = options.cold_threshold.unwrap_or_else(|| counters.threshold(COLD_CUTOFF));
    let hot = counters.threshold(HOT_CUTOFF);
    instr.edited(&Change::default(), |index, record, counts| {
        let largest = record.counts.iter().copied().max().unwrap_or(0);
        let heat = heat
            .get(&index)
            .map(|[entered, largest]| *entered.max(largest))
            .filter(|&heat| heat >= sampled.threshold(COLD_CUTOFF));
        if let Some(heat) =
            heat.filter(|_| largest <= cold && record.counts.len() as u64 >= options.least_counters)
        {
            let is_hot = heat >= sampled.threshold(HOT_CUTOFF);
            let zeros = record.counts.iter().filter(|&&count| count == 0).count();
            let goal = MARGIN.saturating_mul(if is_hot { hot } else { cold });
            if largest == 0 || zeros as f32 / record.counts.len() as f32 > options.most_zeros {
                counts[0] = u64::MAX - u64::from(!is_hot);
            } else if goal > largest {
                counts
                    .iter_mut()
                    .for_each(|count| *count = MAX_COUNT.min(count.saturating_mul(goal) / largest));
            }
        }
        true
    })
}
