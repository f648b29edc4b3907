//! The summary of a profile of any family.

mod inlined;
mod inputs;

pub use inlined::inlined;
pub use inputs::ByInput;

use crate::error::Result;
use crate::family::Profile;
use crate::sheet::{Sheet, SummaryOptions, Value};

/// Totals, the cutoff table and the hottest functions of `profile`, computed from its counts.
pub fn summarize(profile: &dyn Profile, options: &SummaryOptions) -> Result<Sheet> {
    let mut sheet = Sheet::default();
    sheet.add("family", "Family", Value::text(profile.family().name()));
    let traits = profile.traits().join(", ");
    sheet.add("traits", if traits.is_empty() { "" } else { "Traits" }, Value::text(traits));
    profile.summarize(options, &mut sheet)?;
    Ok(sheet)
}
