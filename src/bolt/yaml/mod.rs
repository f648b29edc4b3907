//! The YAML encoding: counts on the blocks, calls and successors of each function.

mod decode;
mod emit;
mod general;
mod merge;
mod model;
mod probes;
mod read;
mod scanner;
mod view;
mod write;

pub use emit::put_scalar;
use hashbrown::HashMap;
pub(super) use merge::YamlMerger;
pub use model::{Block, Call, Function, HashFunction, Header, Recording, Successor};
pub(super) use read::{StreamAssembler, describe, read, recognise};

use super::{Bolt, YAML};
use crate::error::Result;
use crate::family::{Change, Encoding, Family, Framing, Profile, View, WriteOptions};
use crate::io::Sink;
use crate::monitor::Monitor;
use crate::sheet::{Sheet, SummaryOptions, Value};

/// A BOLT profile in YAML.
pub struct YamlProfile {
    /// All but its functions.
    pub header: Header,
    /// In the order of the file; after a merge, of their numbers.
    pub functions: Vec<Function>,
    is_saturated: bool,
}

impl Header {
    fn known_build_id(&self) -> Option<&str> {
        Some(&*self.build_id).filter(|id| !matches!(*id, "" | "<unknown>"))
    }

    fn words(&self) -> Vec<String> {
        let order = [
            format!("dfs-order={}", self.dfs_order),
            format!("hash-func={}", self.hash_function.word()),
        ];
        let events = self
            .events
            .split(',')
            .filter(|event| !event.is_empty())
            .map(|event| format!("event={event}"));
        self.flags.iter().map(|flag| flag.word().into()).chain(order).chain(events).collect()
    }
}

impl YamlProfile {
    fn names_by_fid(&self) -> HashMap<u32, &[u8]> {
        self.functions
            .iter()
            .filter(|function| function.fid != 0)
            .map(|function| (function.fid, &*function.name))
            .collect()
    }
}

impl Profile for YamlProfile {
    fn family(&self) -> &'static dyn Family {
        &Bolt
    }

    fn encoding(&self) -> Encoding {
        YAML
    }

    fn native_encoding(&self) -> Encoding {
        YAML
    }

    fn can_be(&self, encoding: Encoding) -> bool {
        encoding == YAML
    }

    fn traits(&self) -> Vec<String> {
        self.header.words()
    }

    fn is_saturated(&self) -> bool {
        self.is_saturated
    }

    fn write_header(&self, _: &WriteOptions, out: &mut Vec<u8>) -> Result<()> {
        write::stream_header(&self.header, out);
        Ok(())
    }

    fn write_records(&self, framing: Framing, out: Sink<'_>) -> Result<()> {
        write::records(self, framing, out)
    }

    fn encode(
        &self,
        encoding: Encoding,
        _: &WriteOptions,
        _: &dyn Monitor,
        out: Sink<'_>,
    ) -> Result<()> {
        super::check_encoding(YAML, encoding)?;
        self.write_yaml(usize::MAX, out)
    }

    fn view(&self) -> Result<Box<dyn View + '_>> {
        Ok(Box::new(view::YamlView::new(self)))
    }

    fn changed(&self, change: &Change<'_>) -> Result<Box<dyn Profile>> {
        Ok(Box::new(self.change(change)?))
    }

    fn difference(&self, other: &dyn Profile) -> Option<[String; 2]> {
        super::difference(self, other)
    }

    fn summarize(&self, options: &SummaryOptions, sheet: &mut Sheet) -> Result<()> {
        sheet.add("dfs_order", "Depth-first block order", Value::Flag(self.header.dfs_order));
        let totals =
            self.functions.iter().map(|function| (function.total(), &function.name)).collect();
        super::summarize(self.functions.iter().flat_map(Function::counts), totals, options, sheet);
        let blocks = self.functions.iter().map(|function| function.blocks.len() as u64).sum();
        sheet.add("blocks", "Blocks", Value::Count(blocks));
        Ok(())
    }
}
