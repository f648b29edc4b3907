//! How `show` prints a function, and the statistics of the value sites that it printed.

use std::collections::BTreeMap;

use crate::compat::options::Options;
use crate::instr::{Record, Targets, Value, ValueKind};
use crate::text::Append;

/// A kind of value: its flag, and what its number of sites, its values and its statistics are called.
const KINDS: [(ValueKind, &str, [&str; 3]); 3] = [
    (
        ValueKind::Call,
        "ic-targets",
        ["Indirect Call Site Count", "Indirect Target", "indirect call sites"],
    ),
    (ValueKind::Vtable, "show-vtables", ["Number of instrumented vtables", "VTable", "vtable"]),
    (
        ValueKind::Size,
        "memop-sizes",
        [
            "Number of Memory Intrinsics Calls",
            "Memory Intrinsic Size",
            "memory intrinsic calls sizes",
        ],
    ),
];

/// For each kind, how many sites have each number of values.
#[derive(Default)]
pub(super) struct SiteSizes([Vec<usize>; 3]);

impl SiteSizes {
    fn add(&mut self, kind: ValueKind, values: usize, sites: usize) {
        let sizes = &mut self.0[kind as usize];
        sizes.resize(sizes.len().max(values + 1), 0);
        sizes[values] += sites;
    }

    pub fn absorb(&mut self, other: SiteSizes) {
        for (kind, sizes) in ValueKind::ALL.into_iter().zip(other.0) {
            sizes.into_iter().enumerate().for_each(|(values, sites)| self.add(kind, values, sites));
        }
    }
}

pub(super) struct Printer {
    is_ir: bool,
    shows_counts: bool,
    kinds: Vec<(ValueKind, [&'static str; 3])>,
}

impl Printer {
    pub fn new(options: &Options, is_ir: bool) -> Printer {
        let asked_for = KINDS.into_iter().filter(|(_, flag, _)| options.flag(flag));
        let kinds = asked_for.map(|(kind, _, words)| (kind, words)).collect();
        Printer { is_ir, shows_counts: options.flag("counts"), kinds }
    }

    pub fn shows_targets(&self) -> bool {
        self.kinds.iter().any(|(kind, _)| *kind != ValueKind::Size)
    }

    /// Counts the sites that [`Printer::function`] prints.
    #[inline(always)]
    pub fn count_sites(&self, record: &Record<'_>, sizes: &mut SiteSizes) {
        for &(kind, _) in self.kinds.iter().filter(|_| !record.is_marked()) {
            record.sites(kind).for_each(|site| sizes.add(kind, site.len(), 1));
        }
    }

    #[inline(always)]
    pub fn function(&self, record: &Record<'_>, targets: &Targets<'_>, out: &mut Vec<u8>) {
        out.put("  ");
        out.put(record.name);
        out.put(":\n    Hash: 0x");
        out.put_hex_word(record.hash);
        out.put("\n    Counters: ");
        out.put_decimal(record.counts.len() as u64);
        if record.is_marked() {
            return out.put(if record.counts[0] == u64::MAX {
                "    <PseudoHot>\n"
            } else {
                "    <PseudoWarm>\n"
            });
        }
        out.push(b'\n');
        if !self.is_ir {
            out.put("    Function count: ");
            out.put_decimal(record.counts[0]);
            out.push(b'\n');
        }
        let kinds = self
            .kinds
            .iter()
            .filter(|(kind, _)| *kind != ValueKind::Size || record.site_counts[*kind as usize] > 0);
        for (kind, words) in kinds.clone() {
            out.put("    ");
            out.put(words[0]);
            out.put(": ");
            out.put_decimal(record.site_counts[*kind as usize]);
            out.push(b'\n');
        }
        if self.shows_counts {
            out.put("    Block counts: [");
            let counts = &record.counts[usize::from(!self.is_ir)..];
            for &count in counts {
                out.put_decimal(count);
                out.put(", ");
            }
            out.truncate(out.len() - if counts.is_empty() { 0 } else { 2 });
            out.put("]\n");
        }
        for (kind, words) in kinds {
            out.put("    ");
            out.put(words[1]);
            out.put(" Results:\n");
            record.sites(*kind).for_each(|site| put_site(site, targets, out));
        }
    }

    pub fn statistics(&self, sizes: &SiteSizes, out: &mut Vec<u8>) {
        for (kind, words) in &self.kinds {
            let of_kind = sizes.0[*kind as usize].iter().copied().enumerate();
            let mut by_values: BTreeMap<_, _> = of_kind.filter(|&(_, sites)| sites > 0).collect();
            let (all, empty) =
                (by_values.values().sum::<usize>(), by_values.remove(&0).unwrap_or(0));
            let values: usize = by_values.iter().map(|(values, sites)| values * sites).sum();
            out.put(format!(
                "Statistics for {} profile:\n  Total number of sites: {all}\n  Total number of sites with values: {}\n  \
                Total number of profiled values: {values}\n  Value sites histogram:\n\tNumTargets, SiteCount\n",
                words[2],
                all - empty
            ));
            by_values
                .into_iter()
                .for_each(|(values, sites)| out.put(format!("\t{values}, {sites}\n")));
        }
    }
}

fn put_site(site: &[Value], targets: &Targets<'_>, out: &mut Vec<u8>) {
    let all = site.iter().map(|(_, count)| *count).fold(0, u64::saturating_add).max(1);
    for &(seen, count) in site {
        out.put("\t[ ");
        put_padded(seen.site.into(), 2, out);
        out.put(", ");
        match seen.kind {
            ValueKind::Size => put_padded(seen.value, 4, out),
            _ => out.put(targets.name(seen.value).unwrap_or_default()),
        }
        out.put(", ");
        put_padded(count, 10, out);
        out.put(" ] (");
        out.put_fixed(count as f64 * 100.0 / all as f64, 2);
        out.put("%)\n");
    }
}

fn put_padded(number: u64, width: usize, out: &mut Vec<u8>) {
    let digits = number.checked_ilog10().unwrap_or(0) as usize + 1;
    out.resize(out.len() + width.saturating_sub(digits), b' ');
    out.put_decimal(number);
}
