//! Adding up profiles of any one family.

use crate::error::Result;
use crate::family::{MergeOptions, Merger, Origin, Profile, conflict, kind_of};
use crate::io::Input;
use crate::load::{self, LoadOptions};
use crate::monitor::Monitor;

/// A merge in progress. It takes the family of its first input.
pub struct Merge<'a> {
    options: &'a MergeOptions,
    started: Option<Started>,
}

struct Started {
    merger: Box<dyn Merger>,
    family: &'static str,
    first: Origin,
    first_kind: String,
}

impl<'a> Merge<'a> {
    /// A merge of nothing yet.
    pub fn new(options: &'a MergeOptions) -> Merge<'a> {
        Merge { options, started: None }
    }

    /// Adds `profile`.
    pub fn add(&mut self, profile: Box<dyn Profile>, origin: &Origin) -> Result<()> {
        let family = profile.family();
        let kind = || format!("is of the kind {}", kind_of(family, profile.encoding()));
        let started = self.started.get_or_insert_with(|| Started {
            merger: family.merger(self.options),
            family: family.name(),
            first: origin.clone(),
            first_kind: kind(),
        });
        if started.family != family.name() {
            return Err(conflict(
                (&started.first.name, &started.first_kind),
                (&origin.name, kind()),
            ));
        }
        started.merger.add(profile, origin)
    }

    /// The sum, if anything was added.
    pub fn finish(self, monitor: &dyn Monitor) -> Result<Option<Box<dyn Profile>>> {
        self.started.map(|started| started.merger.finish(monitor)).transpose()
    }
}

/// The sum of all profiles in `inputs`.
pub fn merge(
    inputs: &[Input],
    load_options: &LoadOptions,
    options: &MergeOptions,
    monitor: &dyn Monitor,
) -> Result<Box<dyn Profile>> {
    let mut merge = Merge::new(options);
    let mut tally =
        load::each(inputs, load_options, monitor, |next| merge.add(next.profile, &next.origin))?;
    monitor.stage("merging", None);
    let merged = tally.absorb(merge.finish(monitor))?;
    tally.verdict(load_options, monitor)?;
    Ok(merged.flatten().expect("the verdict fails if the merge did, or had no input"))
}
