//! Flattening inline trees and contexts, and nesting contexts into inline trees.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::builder::Builder;
use super::consolidate::{Edit, Plainly, Rules};
use super::entry::{COPIED_TO_BASE, Entry, Kind, MAX_DEPTH};
use super::profile::SampleProfile;
use super::record::too_deep;
use super::records::{Function, Records};
use super::tree::Tree;
use crate::error::Result;
use crate::family::Arrangement;
use crate::names::NameId;

/// The members of the node that `entries` start with, each with everything below it.
pub fn members(entries: &[Entry]) -> impl Iterator<Item = &[Entry]> + Clone {
    let depth = entries[0].depth() + 1;
    entries[1..]
        .chunk_by(move |_, next| next.depth() > depth)
        .take_while(move |member| member[0].depth() == depth)
}

/// How often the node that `entries` start with was entered, judged by what comes first in it.
pub fn head_estimate(entries: &[Entry]) -> u64 {
    let first = |kind| members(entries).map(|member| member[0]).find(|entry| entry.is(kind));
    let count = match (first(Kind::Line), first(Kind::Inlinee)) {
        (Some(line), inlinee)
            if inlinee.is_none_or(|inlinee| line.location() < inlinee.location()) =>
        {
            line.value
        }
        (_, Some(inlinee)) => {
            let there = members(entries).filter(|member| {
                member[0].is(Kind::Inlinee) && member[0].location() == inlinee.location()
            });
            there.map(head_estimate).fold(0, u64::saturating_add)
        }
        _ => 0,
    };
    count.max(u64::from(entries[0].value > 0))
}

/// Makes a function of the node that `entries` start with, in which each inlinee becomes a call.
fn flatten(entries: &[Entry], name: NameId, builder: &mut Builder) {
    let mut total = entries[0].value;
    builder.open(0, 0);
    for member in members(entries) {
        let entry = member[0].at_depth(1);
        if entry.is(Kind::Inlinee) {
            let calls = head_estimate(member);
            total = total.saturating_sub(entry.value).saturating_add(calls);
            builder.entries.push(Entry::new(1, Kind::Line, entry.location(), 0, calls));
            builder.entries.push(Entry::new(1, Kind::Call, entry.location(), entry.name(), calls));
        } else {
            builder.entries.push(entry);
        }
    }
    builder.entries[0].value = total;
    builder.close(name, None);
    for inlinee in members(entries).filter(|member| member[0].is(Kind::Inlinee)) {
        flatten(inlinee, inlinee[0].name(), builder);
    }
}

struct EstimateHeads;

impl Rules for EstimateHeads {
    fn finish(&self, tree: &mut Tree) {
        let estimate = head_estimate(&tree.entries);
        tree.entries
            .iter_mut()
            .filter(|entry| entry.is(Kind::Head))
            .for_each(|head| head.value = estimate);
    }
}

/// Makes the function in `callee` an inlinee of the one in `tree`, in place of the `call` to it.
fn inline(tree: &mut Tree, call: Entry, callee: &[Entry]) -> Result<()> {
    let entries = &mut tree.entries;
    let find = |entries: &[Entry], wanted: Entry| {
        let own = entries.partition_point(|entry| {
            entry.depth() <= 1 && !matches!(entry.kind(), Kind::Inlinee | Kind::Vtable)
        });
        entries[1..own]
            .binary_search_by_key(&wanted.key(), |entry| entry.key())
            .ok()
            .map(|index| index + 1)
    };
    let mut replaced = 0;
    if let Some(line) = find(entries, Entry::new(1, Kind::Line, call.location(), 0, 0)) {
        replaced = find(entries, call)
            .map_or(0, |call| entries.remove(call).value)
            .min(entries[line].value);
        entries[line].value -= replaced;
        if entries[line].value == 0 {
            let calls = entries[line + 1..].iter().take_while(|entry| entry.is(Kind::Call)).count();
            entries.drain(line..=line + calls);
        }
    }
    entries[0].value = entries[0].value.saturating_add(callee[0].value).saturating_sub(replaced);
    entries.push(Entry::new(1, Kind::Inlinee, call.location(), call.name(), callee[0].value));
    entries.extend(
        callee[1..]
            .iter()
            .filter(|entry| !entry.is(Kind::Head))
            .map(|entry| entry.at_depth(entry.depth() + 1)),
    );
    let is_too_deep =
        |entry: &Entry| entry.depth() + u16::from(entry.is(Kind::Inlinee)) >= MAX_DEPTH;
    if callee.iter().any(is_too_deep) { Err(too_deep()) } else { Ok(()) }
}

fn nest(records: &Records, also_in_base: bool) -> Result<Builder> {
    let key = |function: &Function| (records.callers(function), function.name);
    // For each context, the callees that have been nested so far.
    let mut callees: HashMap<_, Vec<(Entry, Vec<Entry>)>> =
        records.functions.iter().map(|function| (key(function), Vec::new())).collect();
    let mut deepest_first = records.by_key();
    deepest_first.sort_by_key(|function| Reverse(function.callers.len()));
    let (mut builder, mut tree) = (Builder::default(), Tree::default());
    for function in deepest_first {
        records.unpack(function, &mut tree)?;
        for (call, callee) in
            callees.get_mut(&key(function)).map(std::mem::take).unwrap_or_default()
        {
            inline(&mut tree, call, &callee)?;
        }
        let caller = records
            .callers(function)
            .split_last()
            .and_then(|(last, outer)| Some((last, callees.get_mut(&(outer, last.name))?)));
        if caller.is_none() || also_in_base {
            builder.entries.clone_from(&tree.entries);
            builder.close(function.name, None);
        }
        if let Some((frame, siblings)) = caller {
            tree.entries
                .extend(also_in_base.then(|| Entry::plain(1, Kind::Attributes, COPIED_TO_BASE)));
            siblings.push((
                Entry::new(1, Kind::Call, frame.location, function.name, 0),
                tree.entries.clone(),
            ));
        }
    }
    Ok(builder)
}

impl SampleProfile {
    pub(super) fn arrange(&self, arrangement: Arrangement) -> Result<SampleProfile> {
        let old = &self.records;
        let records = match (arrangement, self.traits.has_contexts) {
            (Arrangement::Nested { .. }, false) => old.clone(),
            (Arrangement::Nested { also_in_base }, true) => {
                Builder::under(vec![nest(old, also_in_base)?], old).consolidated(&Plainly)?
            }
            (Arrangement::Flat, true) => {
                let drop_attributes = |tree: &mut Tree| {
                    tree.entries.retain(|entry| !entry.is(Kind::Attributes) || entry.depth() > 1)
                };
                old.clone().with_contexts_cut().consolidated(&Edit(drop_attributes))?
            }
            (Arrangement::Flat, false) => {
                let builders = old.gather(|builder: &mut Builder, function, tree| {
                    flatten(&tree.entries, function.name, builder)
                })?;
                Builder::under(builders, old).consolidated(&EstimateHeads)?
            }
        };
        let mut arranged = self.with_records(records);
        arranged.traits.has_contexts = false;
        Ok(arranged)
    }
}
