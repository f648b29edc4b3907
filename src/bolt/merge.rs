//! Adding BOLT profiles of either encoding, but not of both.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;

use super::{YAML, fdata, yaml};
use crate::error::Result;
use crate::family::{MergeOptions, Merger, Origin, Profile, conflict};
use crate::monitor::Monitor;

/// The things that all inputs must agree on, each with the first input that had a say.
#[derive(Default)]
pub(super) struct Agreement(Vec<(&'static str, String, Arc<str>)>);

impl Agreement {
    /// Notes that an input has `value` for `key`, and fails if an earlier one had another.
    pub fn check(&mut self, key: &'static str, value: impl Display, origin: &Origin) -> Result<()> {
        let value = value.to_string();
        match self.0.iter().find(|(known, ..)| *known == key) {
            Some((_, first, file)) if *first != value => {
                return Err(conflict(
                    (file, format!("has {key}: {first}")),
                    (&origin.name, format!("has {key}: {value}")),
                ));
            }
            Some(_) => {}
            None => self.0.push((key, value, origin.name.clone())),
        }
        Ok(())
    }
}

/// The parts of all `lists`, sorted and each once.
pub(super) fn united(lists: &[&str], separator: &str) -> String {
    let parts = lists.iter().flat_map(|list| list.split(separator)).filter(|part| !part.is_empty());
    Vec::from_iter(parts.collect::<BTreeSet<_>>()).join(separator)
}

pub(super) struct BoltMerger {
    agreement: Agreement,
    yaml: yaml::YamlMerger,
    fdata: Option<fdata::FdataMerger>,
}

impl BoltMerger {
    pub fn new(options: &MergeOptions) -> BoltMerger {
        BoltMerger {
            agreement: Agreement::default(),
            yaml: yaml::YamlMerger::new(options),
            fdata: None,
        }
    }
}

impl Merger for BoltMerger {
    fn add(&mut self, profile: Box<dyn Profile>, origin: &Origin) -> Result<()> {
        self.agreement.check("the encoding", profile.encoding().name, origin)?;
        match profile.encoding() {
            YAML => self.yaml.add(*crate::family::downcast(profile)?, origin, &mut self.agreement),
            _ => self.fdata.get_or_insert_default().add(
                *crate::family::downcast(profile)?,
                origin,
                &mut self.agreement,
            ),
        }
    }

    fn finish(self: Box<Self>, monitor: &dyn Monitor) -> Result<Box<dyn Profile>> {
        Ok(match self.fdata {
            Some(fdata) => Box::new(fdata.finish()),
            None => Box::new(self.yaml.finish(monitor)),
        })
    }
}
