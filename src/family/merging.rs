//! What the merges of all families share.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::Profile;
use crate::error::{Error, ErrorKind, Result};
use crate::monitor::Monitor;

/// Adds up profiles of one family.
pub trait Merger: Send {
    /// Adds a profile of the merger's family, in the order of the command line.
    ///
    /// Damage may come to light in a later call, or in `finish`. The merger stays usable after
    /// that, so that all damaged inputs get listed.
    fn add(&mut self, profile: Box<dyn Profile>, origin: &Origin) -> Result<()>;

    /// The sum.
    fn finish(self: Box<Self>, monitor: &dyn Monitor) -> Result<Box<dyn Profile>>;
}

/// The concrete profile behind `profile`, for a [`Merger`].
pub fn downcast<T: Profile>(profile: Box<dyn Profile>) -> Result<Box<T>> {
    let family = profile.family().name();
    let any: Box<dyn Any> = profile;
    any.downcast()
        .map_err(|_| Error::usage(format!("a {family} profile went to another family's merge")))
}

/// Where an input of a merge came from.
#[derive(Clone, Debug)]
pub struct Origin {
    /// What messages call it.
    pub name: Arc<str>,
    /// What its counts are multiplied by.
    pub weight: u64,
}

/// Two inputs that do not mean the same thing. Each description completes "the input …".
pub fn conflict(first: (&str, impl fmt::Display), second: (&str, impl fmt::Display)) -> Error {
    let message = format!("cannot merge: {} {}, but {} {}", first.0, first.1, second.0, second.1);
    Error::new(ErrorKind::Conflict, message).advise("merge each kind into a profile of its own")
}

/// One function with two shapes. Each description completes "the function has …".
pub fn shape_conflict(
    function: &str,
    first: (&str, impl fmt::Display),
    second: (&str, impl fmt::Display),
) -> Error {
    let message = format!(
        "cannot merge: function {function} has {} in {}, but {} in {}",
        first.1, first.0, second.1, second.0
    );
    Error::new(ErrorKind::Conflict, message).advise(
        "the profiles come from different builds; merge those of one build, \
         or keep each function's first shape with `prof-merge --on-conflict first`",
    )
}

/// What to do when one function has two shapes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum OnConflict {
    /// Fail, naming both files.
    #[default]
    Refuse,
    /// Keep the shape that comes first on the command line, and drop that function's others.
    First,
}

/// How to merge.
#[derive(Clone, Debug)]
pub struct MergeOptions {
    /// What to do when one function has two shapes.
    pub on_conflict: OnConflict,
    /// How many temporal traces to keep.
    pub most_traces: usize,
    /// While no trace has to go, list them as the inputs do instead of adding up equal ones.
    pub keep_trace_order: bool,
}

impl Default for MergeOptions {
    fn default() -> MergeOptions {
        MergeOptions {
            on_conflict: OnConflict::default(),
            most_traces: 100,
            keep_trace_order: false,
        }
    }
}
