//! The table of pseudo probes, whose indices mean something in one YAML file only.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::model::{Function, InlineNode};
use crate::error::{Error, Result};
use crate::json::read::Number;

/// The `pseudo_probe_desc`: GUIDs, for each an index into the checksums, and the checksums.
#[derive(Default, serde::Deserialize)]
pub(super) struct ProbeTable {
    pub gs: Vec<Number>,
    pub gh: Vec<Number>,
    pub hs: Vec<Number>,
}

fn element(list: &[Number], index: Number, what: &str) -> Result<Number> {
    list.get(index.0 as usize).copied().ok_or_else(|| {
        Error::expected(format_args!("an entry {} in `{what}` of `pseudo_probe_desc`", index.0))
            .advise("merge-fdata drops that table; merge the original files with prof-merge")
    })
}

/// `values` by falling frequency and then falling value, as BOLT orders them, with their indices.
fn ranked(values: impl Iterator<Item = u64>) -> (Vec<Number>, HashMap<u64, u64>) {
    let mut uses = HashMap::<u64, usize>::new();
    values.for_each(|value| *uses.entry(value).or_default() += 1);
    let mut list: Vec<Number> = uses.keys().copied().map(Number).collect();
    list.sort_unstable_by_key(|value| Reverse((uses[&value.0], value.0)));
    let indices = list.iter().map(|value| value.0).zip(0..).collect();
    (list, indices)
}

impl ProbeTable {
    /// Makes the inline trees of `functions` stand alone, and returns the checksum of each GUID.
    pub fn decode(&self, functions: &mut [Function]) -> Result<BTreeMap<u64, u64>> {
        for function in functions {
            let (mut index, mut parent) = (Number(0), 0u32);
            for node in &mut function.inline_tree {
                (index, parent) = (node.guid.unwrap_or(index), parent.wrapping_add(node.parent));
                *node = InlineNode { guid: Some(element(&self.gs, index, "gs")?), parent, ..*node };
            }
        }
        let checksum = |index| element(&self.hs, element(&self.gh, Number(index), "gh")?, "hs");
        self.gs.iter().zip(0..).map(|(guid, index)| Ok((guid.0, checksum(index)?.0))).collect()
    }

    /// The table for `functions`, and the index of each GUID in it.
    pub fn encode(
        checksums: &BTreeMap<u64, u64>,
        functions: &[Function],
    ) -> (ProbeTable, HashMap<u64, u64>) {
        let used = functions
            .iter()
            .flat_map(|function| &function.inline_tree)
            .map(|node| node.guid.unwrap_or_default().0);
        let (gs, indices) = ranked(used.chain(checksums.keys().copied()));
        let checksum = |guid: &Number| checksums.get(&guid.0).copied().unwrap_or(0);
        let (hs, checksum_indices) = ranked(gs.iter().map(checksum));
        let gh = gs.iter().map(|guid| Number(checksum_indices[&checksum(guid)])).collect();
        (ProbeTable { gs, gh, hs }, indices)
    }
}

/// An inline tree as YAML has it: each node relative to the one before.
pub(super) fn relative(tree: &[InlineNode], indices: &HashMap<u64, u64>) -> Vec<InlineNode> {
    let (mut last_index, mut last_parent) = (0, 0);
    let node = |node: &InlineNode| {
        let index = indices[&node.guid.unwrap_or_default().0];
        let guid = (index != std::mem::replace(&mut last_index, index)).then_some(Number(index));
        InlineNode {
            guid,
            parent: node.parent.wrapping_sub(std::mem::replace(&mut last_parent, node.parent)),
            ..*node
        }
    };
    tree.iter().map(node).collect()
}

/// The releases whose way of writing probes `function` shows, if it shows any.
pub(super) fn dialect(function: &Function) -> Option<&'static str> {
    function.blocks.iter().find_map(|block| {
        let is_20 = |probes: &super::model::Probes| {
            probes.blx.or(probes.id).is_some() || probes.call.is_some() || probes.icall.is_some()
        };
        if !block.pseudo_probes.is_empty() {
            Some("LLVM 19")
        } else if block.probes.iter().any(is_20) {
            Some("LLVM 20 and 21")
        } else {
            let is_22 = block.probes.iter().any(|probes| probes.blk.is_none())
                || block.calls.iter().any(|call| call.pp != 0);
            is_22.then_some("LLVM 22")
        }
    })
}
