//! Writing each encoding.

mod binary;
mod extbinary;
mod fit;
mod gcov;
pub(super) mod json;
mod survey;
mod text;
pub(super) mod walk;

use super::profile::SampleProfile;
use super::{BINARY, EXTBINARY, GCOV, JSON, TEXT};
use crate::error::{Error, Result};
use crate::family::{Encoding, Framing, WriteOptions};
use crate::io::Sink;
use crate::monitor::Monitor;

pub(super) fn write(
    profile: &SampleProfile,
    encoding: Encoding,
    options: &WriteOptions,
    monitor: &dyn Monitor,
    out: Sink<'_>,
) -> Result<()> {
    let wants_hashes =
        encoding == EXTBINARY && (options.use_md5 || profile.records.names.spells_hashes());
    let hashed = if wants_hashes { Some(profile.hashed()?) } else { None };
    let (profile, survey) =
        fit::fit(hashed.as_deref().unwrap_or(profile), encoding, options, monitor)?;
    match encoding {
        TEXT => text::write(&profile, &survey, out),
        JSON => json::write(&profile, Framing::Document { compact: false }, out),
        BINARY => binary::write(&profile, &survey, out),
        EXTBINARY => extbinary::write(&profile, &survey, options, out),
        GCOV => gcov::write(&profile, &survey, out),
        other => Err(Error::usage(format!("sample profiles cannot be written as {}", other.name))),
    }
}
