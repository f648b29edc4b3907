//! What a YAML profile holds, under BOLT's own keys. YAML and the stream are both read into this.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
use smallvec::SmallVec;

use crate::json::read::{Name, Number};

fn number<'de, D: Deserializer<'de>, T: TryFrom<u64>>(deserializer: D) -> Result<T, D::Error> {
    let Number(number) = Number::deserialize(deserializer)?;
    T::try_from(number).map_err(|_| {
        serde::de::Error::custom(format_args!("expected a number below 2^32, found {number}"))
    })
}

fn name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    Ok(Name::deserialize(deserializer)?.0.into_owned())
}

/// A short list in an allocation of just its size. Shrinking a vector would leave a hole behind.
fn short<'de, D: Deserializer<'de>, T: Deserialize<'de> + Copy>(
    deserializer: D,
) -> Result<Box<[T]>, D::Error> {
    Ok(SmallVec::<[T; 8]>::deserialize(deserializer)?[..].into())
}

fn yes() -> bool {
    true
}

/// The `header`. The stream spells its keys with underscores.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Header {
    #[serde(rename = "profile-version", default)]
    pub(super) version: Option<Number>,
    /// The name of the profiled binary.
    #[serde(rename = "binary-name", alias = "binary_name", default)]
    pub binary_name: String,
    /// Its build id, `<unknown>` or nothing.
    #[serde(rename = "binary-build-id", alias = "build_id", default)]
    pub build_id: String,
    /// What was recorded.
    #[serde(rename = "profile-flags", alias = "flags")]
    pub flags: std::collections::BTreeSet<Recording>,
    /// What made the profile.
    #[serde(rename = "profile-origin", alias = "origin", default)]
    pub origin: String,
    /// The events, with commas between them.
    #[serde(rename = "profile-events", alias = "events", default)]
    pub events: String,
    /// Blocks are numbered depth first, not in the order of their layout.
    #[serde(rename = "dfs-order", alias = "dfs_order", default = "yes")]
    pub dfs_order: bool,
    /// How functions and blocks were hashed.
    #[serde(rename = "hash-func", alias = "hash_func", default)]
    pub hash_function: HashFunction,
    /// The checksum of each function that has pseudo probes, by its GUID.
    #[serde(skip)]
    pub probe_checksums: BTreeMap<u64, u64>,
}

/// One of the `profile-flags`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Recording {
    /// Taken branches.
    Lbr,
    /// Plain samples.
    Sample,
    /// Memory accesses.
    Memevent,
}

impl Recording {
    pub(super) fn word(self) -> &'static str {
        ["lbr", "sample", "memevent"][self as usize]
    }
}

/// The `hash-func`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HashFunction {
    /// The C++ library's, before LLVM 18.
    #[default]
    StdHash,
    /// XXH3.
    Xxh3,
}

impl HashFunction {
    pub(super) fn word(self) -> &'static str {
        ["std-hash", "xxh3"][self as usize]
    }
}

/// A function.
#[derive(Clone, Debug, Deserialize)]
pub struct Function {
    /// Its name.
    #[serde(deserialize_with = "name")]
    pub name: Vec<u8>,
    /// Its number in the binary, by which calls refer to it.
    #[serde(deserialize_with = "number")]
    pub fid: u32,
    /// The hash of its code.
    #[serde(deserialize_with = "number")]
    pub hash: u64,
    /// How often it was entered.
    #[serde(deserialize_with = "number")]
    pub exec: u64,
    /// How often it was entered from outside the binary.
    #[serde(rename = "extern", default, deserialize_with = "number")]
    pub external: u64,
    /// How many blocks it has, listed or not.
    #[serde(deserialize_with = "number")]
    pub nblocks: u32,
    /// Those that are listed.
    #[serde(default)]
    pub blocks: Box<[Block]>,
    #[serde(default, deserialize_with = "number")]
    pub(super) guid: u64,
    #[serde(default, deserialize_with = "number")]
    pub(super) pseudo_probe_desc_hash: u64,
    #[serde(default)]
    pub(super) inline_tree: Box<[InlineNode]>,
}

/// A basic block.
#[derive(Clone, Debug, Deserialize)]
pub struct Block {
    /// Its number, in the profile's block order.
    #[serde(deserialize_with = "number")]
    pub bid: u32,
    /// How many instructions it has.
    #[serde(deserialize_with = "number")]
    pub insns: u32,
    /// The hash of its code, or 0.
    #[serde(default, deserialize_with = "number")]
    pub hash: u64,
    /// How often it was entered from outside its function.
    #[serde(default, deserialize_with = "number")]
    pub exec: u64,
    /// Its samples, per thousand instructions.
    #[serde(default, deserialize_with = "number")]
    pub events: u64,
    /// One for each target of each call.
    #[serde(default, deserialize_with = "short")]
    pub calls: Box<[Call]>,
    /// The branches that leave it.
    #[serde(default, deserialize_with = "short")]
    pub succ: Box<[Successor]>,
    /// Probes as LLVM 20 and later write them.
    #[serde(default)]
    pub(super) probes: Box<[Probes]>,
    /// Probes as LLVM 19 wrote them.
    #[serde(default)]
    pub(super) pseudo_probes: Box<[OldProbe]>,
}

/// One target of a call.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Call {
    /// The call's offset in its block.
    #[serde(deserialize_with = "number")]
    pub off: u32,
    /// The callee, or 0 if it is not known.
    #[serde(deserialize_with = "number")]
    pub fid: u32,
    /// Which of the callee's entry points.
    #[serde(default, deserialize_with = "number")]
    pub disc: u32,
    /// How often it was called.
    #[serde(deserialize_with = "number")]
    pub cnt: u64,
    /// How often that was mispredicted.
    #[serde(default, deserialize_with = "number")]
    pub mis: u64,
    #[serde(default, deserialize_with = "number")]
    pub(super) pp: u32,
    #[serde(default, deserialize_with = "number")]
    pub(super) ppn: u32,
    #[serde(default)]
    pub(super) ind: bool,
}

/// A branch to another block.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Successor {
    /// That block.
    #[serde(deserialize_with = "number")]
    pub bid: u32,
    /// How often it was taken.
    #[serde(deserialize_with = "number")]
    pub cnt: u64,
    /// How often that was mispredicted.
    #[serde(default, deserialize_with = "number")]
    pub mis: u64,
}

/// What an absent key means differs between releases, so absent keys stay absent.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub(super) struct Probes {
    pub blx: Option<Number>,
    pub blk: Option<Box<[Number]>>,
    pub call: Option<Box<[Number]>>,
    pub icall: Option<Box<[Number]>>,
    pub id: Option<Number>,
    pub ids: Option<Box<[Number]>>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub(super) struct OldProbe {
    pub guid: Number,
    pub id: Number,
    #[serde(rename = "type")]
    pub kind: Number,
}

/// A node of a function's inline tree. In memory and in the stream it has its own GUID and its
/// parent's index; `probes.rs` translates from and to YAML, where both are relative.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub(super) struct InlineNode {
    #[serde(rename = "g", alias = "guid")]
    pub guid: Option<Number>,
    #[serde(rename = "p", alias = "parent", default, deserialize_with = "number")]
    pub parent: u32,
    #[serde(default, deserialize_with = "number")]
    pub cs: u32,
}

impl Function {
    /// The counts that its weight is made of: branches and calls, or samples.
    pub fn counts(&self) -> impl Iterator<Item = u64> {
        self.blocks.iter().flat_map(|block| {
            let edges = block
                .succ
                .iter()
                .map(|edge| edge.cnt)
                .chain(block.calls.iter().map(|call| call.cnt));
            edges.chain(Some(block.events).filter(|&events| events > 0))
        })
    }

    /// The sum of those.
    pub fn total(&self) -> u64 {
        self.counts().fold(0, u64::saturating_add)
    }

    /// Shows `change` every count.
    pub(super) fn change_counts(&mut self, mut change: impl FnMut(&mut u64)) {
        [&mut self.exec, &mut self.external].into_iter().for_each(&mut change);
        for block in &mut self.blocks {
            [&mut block.exec, &mut block.events].into_iter().for_each(&mut change);
            block
                .calls
                .iter_mut()
                .flat_map(|call| [&mut call.cnt, &mut call.mis])
                .for_each(&mut change);
            block
                .succ
                .iter_mut()
                .flat_map(|edge| [&mut edge.cnt, &mut edge.mis])
                .for_each(&mut change);
        }
    }

    /// Fails if it refers to a block that it does not have.
    pub(super) fn check(&self) -> Result<(), String> {
        let mut bids = self
            .blocks
            .iter()
            .flat_map(|block| block.succ.iter().map(|edge| edge.bid).chain([block.bid]));
        let name = || crate::text::quoted(&self.name);
        bids.find(|&bid| bid >= self.nblocks).map_or(Ok(()), |bid| {
            Err(format!("expected a `bid` below {} in {}, found {bid}", self.nblocks, name()))
        })
    }
}
