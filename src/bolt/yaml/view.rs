//! The common view of a YAML profile, and changes to it.

use hashbrown::HashMap;

use super::{Function, YamlProfile};
use crate::error::{Error, ErrorKind, Result};
use crate::family::{Change, Item, Row, Section, View};
use crate::text::quoted;

/// In the second half of a place: a call's offset has this bit, and samples have all.
const CALL: u64 = 1 << 32;
const SAMPLES: u64 = u64::MAX;

pub(super) struct YamlView<'a> {
    functions: &'a [Function],
    names: HashMap<u32, &'a [u8]>,
    sections: Vec<Section>,
}

impl YamlView<'_> {
    pub fn new(profile: &YamlProfile) -> YamlView<'_> {
        let sections = Section::whole(profile.functions.iter().map(Function::total));
        YamlView { functions: &profile.functions, names: profile.names_by_fid(), sections }
    }
}

impl View for YamlView<'_> {
    fn sections(&self) -> &[Section] {
        &self.sections
    }

    fn items(&self) -> Vec<Item<'_>> {
        let shape = |function: &Function| [function.hash, function.nblocks.into()];
        self.functions
            .iter()
            .map(|function| Item {
                name: &function.name,
                shape: shape(function),
                weight: function.total(),
                ..Item::default()
            })
            .collect()
    }

    fn rows<'v>(&'v self, index: usize, rows: &mut Vec<Row<'v>>) -> Result<()> {
        rows.clear();
        for block in &self.functions[index].blocks {
            let bid = block.bid.into();
            rows.extend(block.succ.iter().map(|edge| Row::count([bid, edge.bid.into()], edge.cnt)));
            for call in &block.calls {
                let (place, callee) =
                    ([bid, CALL | u64::from(call.off)], self.names.get(&call.fid).copied());
                rows.extend([
                    Row::count(place, call.cnt),
                    Row::call(place, callee.unwrap_or(b"[unknown]"), call.cnt),
                ]);
            }
            rows.extend((block.events > 0).then(|| Row::count([bid, SAMPLES], block.events)));
        }
        Row::settle(rows);
        Ok(())
    }

    fn place(&self, [block, rest]: [u64; 2]) -> String {
        match rest {
            SAMPLES => format!("block {block}"),
            CALL.. => format!("block {block} +{:#x}", rest - CALL),
            _ => format!("block {block} to {rest}"),
        }
    }
}

impl YamlProfile {
    /// Functions keep their numbers, so calls go on reaching their callees, listed or not.
    pub(super) fn change(&self, change: &Change<'_>) -> Result<YamlProfile> {
        let mut changed = YamlProfile {
            header: self.header.clone(),
            functions: Vec::new(),
            is_saturated: self.is_saturated,
        };
        let mut old_names = HashMap::new();
        for (_, function) in
            self.functions.iter().enumerate().filter(|(index, _)| change.keeps(*index))
        {
            let name = change.name(&function.name);
            if let Some(other) =
                old_names.insert(name, &function.name).filter(|other| **other != function.name)
            {
                let message = format!(
                    "{} and {} cannot both be called {}",
                    quoted(other),
                    quoted(&function.name),
                    quoted(name)
                );
                return Err(Error::new(ErrorKind::Conflict, message)
                    .advise("BOLT's functions cannot be added up; drop one of them"));
            }
            let function =
                changed.functions.push_mut(Function { name: name.into(), ..function.clone() });
            function.change_counts(|count| changed.is_saturated |= change.scale(count));
        }
        Ok(changed)
    }
}
