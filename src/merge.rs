//! Adding up profiles of any one family.

use crate::error::Result;
use crate::family::{MergeOptions, Merger, Origin, Profile, conflict, kind_of};
use crate::io::Input;
use crate::load::{self, LoadOptions};
use crate::monitor::Monitor;

/// Sees to it that all inputs are of the family of the first.
#[derive(Default)]
pub struct OneFamily(Option<(&'static str, Origin, String)>);

impl OneFamily {
    /// Fails if `profile` is of another family, saying what each input is.
    pub fn check(&mut self, profile: &dyn Profile, origin: &Origin) -> Result<()> {
        let family = profile.family();
        let kind = || format!("is of the kind {}", kind_of(family, profile.encoding()));
        let (expected, first, first_kind) =
            self.0.get_or_insert_with(|| (family.name(), origin.clone(), kind()));
        if *expected == family.name() {
            Ok(())
        } else {
            Err(conflict((&first.name, first_kind), (&origin.name, kind())))
        }
    }
}

/// A merge in progress. It takes the family of its first input.
pub struct Merge<'a> {
    options: &'a MergeOptions,
    family: OneFamily,
    merger: Option<Box<dyn Merger>>,
}

impl<'a> Merge<'a> {
    /// A merge of nothing yet.
    pub fn new(options: &'a MergeOptions) -> Merge<'a> {
        Merge { options, family: OneFamily::default(), merger: None }
    }

    /// Adds `profile`.
    pub fn add(&mut self, profile: Box<dyn Profile>, origin: &Origin) -> Result<()> {
        self.family.check(&*profile, origin)?;
        self.merger
            .get_or_insert_with(|| profile.family().merger(self.options))
            .add(profile, origin)
    }

    /// The sum, if anything was added.
    pub fn finish(self, monitor: &dyn Monitor) -> Result<Option<Box<dyn Profile>>> {
        self.merger.map(|merger| merger.finish(monitor)).transpose()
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
