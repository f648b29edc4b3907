//! How long work tells its caller what is going on.

use std::sync::Arc;

use crate::text::{counted, quoted};

/// Receives progress and warnings, and ignores them unless it overrides the method.
pub trait Monitor: Sync {
    /// A stage begins, with this many steps if that is known.
    fn stage(&self, _label: &'static str, _steps: Option<u64>) {}

    /// One step of the stage is done.
    fn step(&self) {}

    /// Data is about to go to a terminal, where progress would be in its way.
    fn hide_progress(&self) {}

    /// Something that the user should know, though the work goes on.
    fn warn(&self, _message: &str) {}

    /// A merge kept the first shape of these functions, and dropped the counts of another.
    fn dropped(&self, dropped: &[Dropped]) {
        if let Some(Dropped { function, difference, file }) = dropped.first() {
            let functions = counted(dropped.len(), "function");
            self.warn(&format!(
                "kept only the first shape's counts for {functions}, such as {}, whose {difference} differs in {file}",
                quoted(function)
            ));
        }
    }
}

/// A function whose counts a merge left out, because an earlier input gave it another shape.
#[derive(Clone, Debug)]
pub struct Dropped {
    /// Its name.
    pub function: Vec<u8>,
    /// What differs, such as "checksum".
    pub difference: &'static str,
    /// The first input whose counts were left out.
    pub file: Arc<str>,
}

/// A monitor that ignores everything.
pub struct Quiet;

impl Monitor for Quiet {}
