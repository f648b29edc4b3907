//! What an encoding and a release can hold, and what happens to the rest.

use hashbrown::HashSet;

use crate::error::Result;
use crate::family::{Encoding, WriteOptions};
use crate::instr::flags::{Flag, Flags};
use crate::instr::part::{Part, Record, Value, ValueKind};
use crate::instr::profile::InstrProfile;
use crate::instr::release::{NEWEST_INDEXED, OLD_BITMAPS, indexed_version_of};
use crate::instr::{INDEXED, TEXT};
use crate::monitor::Monitor;

/// The most values that LLVM's formats hold for one site.
const MOST_VALUES: usize = 255;

/// The values of a site that are written.
pub(super) fn hottest(site: &[Value]) -> &[Value] {
    &site[..site.len().min(MOST_VALUES)]
}

/// A profile as it is going to be written.
pub(super) struct Fitted<'a> {
    pub profile: &'a InstrProfile,
    pub functions: &'a Part,
    /// Which of the functions to write, in order of name and hash.
    pub order: Vec<usize>,
    pub version: u32,
    pub flags: Flags,
    keeps_bitmaps: bool,
    keeps_vtables: bool,
}

impl<'a> Fitted<'a> {
    #[inline(always)]
    pub fn record(&self, index: usize) -> Record<'a> {
        let mut record = self.functions.record(index);
        if !self.keeps_bitmaps {
            record.bitmap = &[];
        }
        if !self.keeps_vtables {
            record.site_counts[ValueKind::Vtable as usize] = 0;
        }
        record
    }

    pub fn records(&self) -> impl Iterator<Item = Record<'a>> + Clone {
        self.order.iter().map(|&index| self.record(index))
    }

    /// The same as they lie in memory, which is faster to go through.
    pub fn unsorted(&self) -> impl Iterator<Item = Record<'a>> {
        let mut is_written = vec![false; self.functions.len()];
        self.order.iter().for_each(|&index| is_written[index] = true);
        (0..is_written.len())
            .filter(move |&index| is_written[index])
            .map(|index| self.record(index))
    }
}

pub(super) fn fit<'a>(
    profile: &'a InstrProfile,
    encoding: Encoding,
    options: &WriteOptions,
    monitor: &dyn Monitor,
) -> Result<Fitted<'a>> {
    let (functions, header) = (profile.functions()?, &profile.header);
    let llvm = options.llvm.or(header.llvm).or(options.default_llvm);
    let has_bitmaps = !functions.bitmaps.is_empty();
    let has_uniformity = !functions.uniformity.is_empty();
    let needs = [
        (header.flags.has(Flag::TEMPORAL), 10),
        (has_bitmaps, OLD_BITMAPS),
        (has_uniformity, NEWEST_INDEXED),
    ];
    let needed = needs.into_iter().filter_map(|(is_used, version)| is_used.then_some(version));
    let mut version =
        llvm.map_or_else(|| needed.fold(header.label.version(), u32::max), indexed_version_of);
    if header.label.mcdc == 18 && has_bitmaps {
        version = version.min(OLD_BITMAPS);
    }

    let knows = |since: u32| llvm.is_none_or(|llvm| llvm >= since);
    let keeps_bitmaps = knows(if header.label.mcdc == 19 { 19 } else { 18 });
    let has_vtable_counts = functions.values.iter().any(|(seen, _)| seen.kind == ValueKind::Vtable);
    let mut flags = header.flags;
    let lose = |what: &str, since: u32| {
        let holder = llvm.map_or(encoding.to_string(), |llvm| format!("a profile for LLVM {llvm}"));
        options.allow_loss(holder, what, &format!("it for LLVM {since} or later"), monitor)
    };
    for flag in header.flags.each().filter(|flag| !knows(flag.since)) {
        match flag {
            Flag::TEMPORAL if header.traces.kept.is_empty() => {}
            Flag::TEMPORAL => lose("temporal traces", flag.since)?,
            _ => lose(
                &format!("the trait {}, which gives the counters their meaning", flag.key),
                flag.since,
            )?,
        }
        flags.set(flag, false);
    }
    if !keeps_bitmaps && functions.bitmaps.iter().any(|&byte| byte != 0) {
        lose("these MC/DC bitmaps", header.label.mcdc.max(18).into())?;
    }
    if !knows(19) && has_vtable_counts {
        lose("vtable counts", 19)?;
    }
    if has_uniformity && encoding == TEXT {
        options.allow_loss(TEXT, "GPU uniformity data", INDEXED.name, monitor)?;
    } else if has_uniformity && version < NEWEST_INDEXED {
        lose("GPU uniformity data", 23)?;
    }

    let order = if options.sparse || header.sparse {
        // As in LLVM, a function that never ran stays if another of its name did.
        let reached: HashSet<&[u8]> =
            functions.records().filter(Record::is_reached).map(|record| record.name).collect();
        functions.sorted(|index| reached.contains(functions.record(index).name))
    } else {
        functions.sorted(|_| true)
    };
    Ok(Fitted {
        profile,
        functions,
        order,
        version,
        flags,
        keeps_bitmaps,
        keeps_vtables: knows(19),
    })
}
