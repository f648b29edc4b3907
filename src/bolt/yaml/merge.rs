//! Adding YAML profiles.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hashbrown::HashMap;

use super::YamlProfile;
use super::model::{Block, Function, Header, Recording};
use super::probes::dialect;
use crate::bolt::merge::{Agreement, united};
use crate::count::add_weighted;
use crate::error::{Error, Result};
use crate::family::{MergeOptions, OnConflict, Origin, conflict, shape_conflict};
use crate::monitor::{Dropped, Monitor};
use crate::text::quoted;

#[derive(Default)]
pub(in crate::bolt) struct YamlMerger {
    on_conflict: OnConflict,
    header: Header,
    /// The binary names and origins.
    descriptions: BTreeSet<[String; 2]>,
    files: Vec<Arc<str>>,
    /// By `fid`, each with the first of `files` that had it.
    functions: BTreeMap<u32, (Function, usize)>,
    fids: HashMap<Vec<u8>, u32>,
    checksum_origins: HashMap<u64, usize>,
    dropped: BTreeMap<u32, Dropped>,
    adder: Adder,
}

fn different_builds(first: (&str, String), second: (&str, String)) -> Error {
    conflict(first, second)
        .advise("the profiles come from different builds; merge those of one build")
}

impl YamlMerger {
    pub fn new(options: &MergeOptions) -> YamlMerger {
        YamlMerger { on_conflict: options.on_conflict, ..YamlMerger::default() }
    }

    pub fn add(
        &mut self,
        profile: YamlProfile,
        origin: &Origin,
        agreement: &mut Agreement,
    ) -> Result<()> {
        self.files.push(origin.name.clone());
        self.add_header(profile.header, origin, agreement)?;
        if let Some(dialect) = profile.functions.iter().find_map(dialect) {
            agreement.check("pseudo probes in the dialect of", dialect, origin)?;
        }
        self.adder.is_saturated |= profile.is_saturated;
        for mut function in profile.functions {
            if origin.weight != 1 {
                function.change_counts(|count| {
                    self.adder.is_saturated |= add_weighted(count, *count, origin.weight - 1)
                });
            }
            self.add_function(function)?;
        }
        Ok(())
    }

    fn add_header(
        &mut self,
        new: Header,
        origin: &Origin,
        agreement: &mut Agreement,
    ) -> Result<()> {
        agreement.check("dfs-order", new.dfs_order, origin)?;
        agreement.check("hash-func", new.hash_function.word(), origin)?;
        for recording in new.flags.iter().filter(|&&flag| flag != Recording::Memevent) {
            agreement.check("profile-flags", recording.word(), origin)?;
        }
        if !new.events.is_empty() {
            agreement.check("profile-events", united(&[&new.events], ","), origin)?;
        }
        new.known_build_id()
            .map(|id| agreement.check("binary-build-id", id, origin))
            .transpose()?;
        let header = &mut self.header;
        if header.known_build_id().is_none() && !new.build_id.is_empty() {
            header.build_id = new.build_id;
        }
        self.descriptions.insert([new.binary_name, new.origin]);
        header.events = united(&[&header.events, &new.events], ",");
        header.flags.extend(new.flags);
        (header.dfs_order, header.hash_function) = (new.dfs_order, new.hash_function);
        for (guid, checksum) in new.probe_checksums {
            let first = *self.checksum_origins.entry(guid).or_insert(self.files.len() - 1);
            let known = *header.probe_checksums.entry(guid).or_insert(checksum);
            if known != checksum && self.on_conflict == OnConflict::Refuse {
                let words = |checksum| format!("the probe checksum {checksum:#x}");
                return Err(shape_conflict(
                    &format!("with GUID {guid:#x}"),
                    (&self.files[first], words(known)),
                    (&origin.name, words(checksum)),
                ));
            }
        }
        Ok(())
    }

    fn add_function(&mut self, mut function: Function) -> Result<()> {
        let (files, file) = (&self.files, self.files.len() - 1);
        // Calls name their callee by number, so the numbers must mean the same in all inputs.
        let numbered =
            |function: &Function| format!("has {} as fid {}", quoted(&function.name), function.fid);
        let Some((sum, first)) = self.functions.get_mut(&function.fid) else {
            let fid = *self.fids.entry(function.name.clone()).or_insert(function.fid);
            if let Some((namesake, first)) =
                self.functions.get(&fid).filter(|(_, first)| *first != file)
            {
                return Err(different_builds(
                    (&files[*first], numbered(namesake)),
                    (&files[file], numbered(&function)),
                ));
            }
            self.adder.settle(&mut function.blocks);
            self.functions.insert(function.fid, (function, file));
            return Ok(());
        };
        if sum.name != function.name {
            return Err(different_builds(
                (&files[*first], numbered(sum)),
                (&files[file], numbered(&function)),
            ));
        }
        match (difference(sum, &function), self.on_conflict) {
            (None, _) => self.adder.add_function(sum, function),
            (Some((difference, _)), OnConflict::First) => {
                self.dropped.entry(function.fid).or_insert(Dropped {
                    function: function.name,
                    difference,
                    file: files[file].clone(),
                });
            }
            (Some((what, [ours, theirs])), OnConflict::Refuse) => {
                return Err(shape_conflict(
                    &quoted(&sum.name),
                    (&files[*first], format!("{what} {ours}")),
                    (&files[file], theirs),
                ));
            }
        }
        Ok(())
    }

    pub fn finish(self, monitor: &dyn Monitor) -> YamlProfile {
        monitor.dropped(&self.dropped.into_values().collect::<Vec<_>>());
        let functions = self.functions.into_values().map(|(function, _)| function).collect();
        let [binary_name, origin] = [0, 1].map(|which| {
            united(&Vec::from_iter(self.descriptions.iter().map(|both| &*both[which])), "; ")
        });
        YamlProfile {
            header: Header { binary_name, origin, ..self.header },
            functions,
            is_saturated: self.adder.is_saturated,
        }
    }
}

/// What keeps two copies of a function from being added, and each side's value. `sum` is sorted.
fn difference(sum: &Function, new: &Function) -> Option<(&'static str, [String; 2])> {
    fn clash<T: PartialEq>(a: &[T], b: &[T]) -> bool {
        !a.is_empty() && !b.is_empty() && a != b
    }
    let numbers = |what, a: u64, b: u64| {
        (a != b).then(|| {
            (what, [a, b].map(|n| if n < 1 << 20 { n.to_string() } else { format!("{n:#x}") }))
        })
    };
    let unless_absent = |what, a: u64, b: u64| numbers(what, a, b).filter(|_| a != 0 && b != 0);
    let probes = |differ: bool| {
        differ.then(|| ("set of pseudo probes", ["A".to_string(), "another".into()]))
    };
    let of_block = |(index, block): (usize, &Block)| {
        let at_same_index = sum.blocks.get(index).filter(|ours| ours.bid == block.bid);
        let ours = at_same_index.or_else(|| {
            Some(&sum.blocks[sum.blocks.binary_search_by_key(&block.bid, |ours| ours.bid).ok()?])
        })?;
        numbers("block size", ours.insns.into(), block.insns.into())
            .or_else(|| unless_absent("block hash", ours.hash, block.hash))
            .or_else(|| {
                probes(
                    clash(&ours.probes, &block.probes)
                        || clash(&ours.pseudo_probes, &block.pseudo_probes),
                )
            })
    };
    numbers("hash", sum.hash, new.hash)
        .or_else(|| numbers("nblocks", sum.nblocks.into(), new.nblocks.into()))
        .or_else(|| unless_absent("guid", sum.guid, new.guid))
        .or_else(|| {
            unless_absent("probe checksum", sum.pseudo_probe_desc_hash, new.pseudo_probe_desc_hash)
        })
        .or_else(|| probes(clash(&sum.inline_tree, &new.inline_tree)))
        .or_else(|| new.blocks.iter().enumerate().find_map(of_block))
}

#[derive(Default)]
struct Adder {
    is_saturated: bool,
}

/// Adds `new` to `sum`, and leaves that sorted with each key once.
fn add_keyed<T, Key: Ord>(
    sum: &mut Box<[T]>,
    new: Box<[T]>,
    key: impl Fn(&T) -> Key,
    mut add: impl FnMut(&mut T, &mut T),
) {
    let is_settled = sum.is_sorted_by(|a, b| key(a) < key(b));
    let mut new = new.into_vec();
    new.sort_by_key(&key);
    if is_settled && (new.is_empty() || sum.iter().map(&key).eq(new.iter().map(&key))) {
        return sum.iter_mut().zip(&mut new).for_each(|(sum, new)| add(sum, new));
    }
    let mut all = std::mem::take(sum).into_vec();
    all.append(&mut new);
    all.sort_by_key(&key);
    all.dedup_by(|later, first| (key(later) == key(first)).then(|| add(first, later)).is_some());
    *sum = all.into();
}

fn fill_in<T>(sum: &mut Box<[T]>, new: &mut Box<[T]>) {
    if sum.is_empty() {
        std::mem::swap(sum, new);
    }
}

impl Adder {
    fn add<const N: usize>(&mut self, pairs: [(&mut u64, u64); N]) {
        pairs.into_iter().for_each(|(sum, count)| self.is_saturated |= add_weighted(sum, count, 1));
    }

    fn add_function(&mut self, sum: &mut Function, mut new: Function) {
        self.add([(&mut sum.exec, new.exec), (&mut sum.external, new.external)]);
        (sum.guid, sum.pseudo_probe_desc_hash) =
            (sum.guid.max(new.guid), sum.pseudo_probe_desc_hash.max(new.pseudo_probe_desc_hash));
        fill_in(&mut sum.inline_tree, &mut new.inline_tree);
        self.settle(&mut new.blocks);
        add_keyed(
            &mut sum.blocks,
            new.blocks,
            |block| block.bid,
            |sum, new| self.add_block(sum, new),
        );
    }

    /// Sorts the blocks of one input, and their edges.
    fn settle(&mut self, blocks: &mut Box<[Block]>) {
        add_keyed(blocks, Box::default(), |block| block.bid, |sum, new| self.add_block(sum, new));
        for block in blocks.iter_mut().filter(|block| block.calls.len() > 1 || block.succ.len() > 1)
        {
            self.add_edges(block, Box::default(), Box::default());
        }
    }

    fn add_block(&mut self, sum: &mut Block, new: &mut Block) {
        self.add([(&mut sum.exec, new.exec), (&mut sum.events, new.events)]);
        sum.hash = sum.hash.max(new.hash);
        fill_in(&mut sum.probes, &mut new.probes);
        fill_in(&mut sum.pseudo_probes, &mut new.pseudo_probes);
        self.add_edges(sum, std::mem::take(&mut new.calls), std::mem::take(&mut new.succ));
    }

    fn add_edges(
        &mut self,
        sum: &mut Block,
        calls: Box<[super::Call]>,
        succ: Box<[super::Successor]>,
    ) {
        add_keyed(
            &mut sum.succ,
            succ,
            |edge| edge.bid,
            |sum, new| self.add([(&mut sum.cnt, new.cnt), (&mut sum.mis, new.mis)]),
        );
        add_keyed(
            &mut sum.calls,
            calls,
            |call| (call.off, call.fid, call.disc),
            |sum, new| {
                self.add([(&mut sum.cnt, new.cnt), (&mut sum.mis, new.mis)]);
                (sum.pp, sum.ppn, sum.ind) =
                    (sum.pp, sum.ppn, sum.ind).max((new.pp, new.ppn, new.ind));
            },
        );
    }
}
