//! Writing each encoding.

mod fit;
mod indexed;
pub(super) mod json;
pub(super) mod text;

use super::profile::InstrProfile;
use super::{INDEXED, TEXT};
use crate::error::{Error, Result};
use crate::family::{Encoding, WriteOptions};
use crate::io::Sink;
use crate::monitor::Monitor;

pub(super) fn write(
    profile: &InstrProfile,
    encoding: Encoding,
    options: &WriteOptions,
    monitor: &dyn Monitor,
    out: Sink<'_>,
) -> Result<()> {
    let fitted = fit::fit(profile, encoding, options, monitor)?;
    match encoding {
        INDEXED => indexed::write(&fitted, out),
        TEXT => text::write(&fitted, monitor, out),
        other => Err(Error::usage(format!(
            "instrumentation profiles cannot be written as {}",
            other.name
        ))),
    }
}
