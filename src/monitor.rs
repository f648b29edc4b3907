//! How long work tells its caller what is going on.

/// Receives progress and warnings. Every method does nothing unless overridden.
pub trait Monitor: Sync {
    /// A stage begins, with this many steps if that is known.
    fn stage(&self, _label: &'static str, _steps: Option<u64>) {}

    /// One step of the stage is done.
    fn step(&self) {}

    /// Data is about to go to a terminal, where progress would be in its way.
    fn hide_progress(&self) {}

    /// Something that the user should know, though the work goes on.
    fn warn(&self, _message: &str) {}
}

/// A monitor that ignores everything.
pub struct Quiet;

impl Monitor for Quiet {}
