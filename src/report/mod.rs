//! Pictures of a profile: an HTML page, pprof's format, and folded stacks.

mod page;
mod pprof;
mod stacks;

use stacks::Stacks;

use crate::error::{Error, Result};
use crate::family::Profile;
use crate::io::Sink;

/// What to draw a profile as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum ReportFormat {
    /// One page that needs no network.
    #[default]
    Html,
    /// For `pprof` and the viewers that read its files.
    Pprof,
    /// A line for each stack, for flame graph tools.
    Folded,
}

/// A profile, and what to call it.
pub type Titled<'a> = (&'a dyn Profile, &'a str);

/// Writes a report of `profile`. A page colours what changed since a comparable `base`.
pub fn write(
    profile: Titled<'_>,
    base: Option<Titled<'_>>,
    format: ReportFormat,
    out: Sink<'_>,
) -> Result<()> {
    if format == ReportFormat::Html {
        return page::write(profile, base, out);
    }
    if base.is_some() {
        return Err(Error::usage("only the HTML page can show what changed since a base")
            .advise("leave out --base, or use prof-diff"));
    }
    let view = profile.0.view()?;
    let stacks = Stacks::of(&*view)?;
    if format == ReportFormat::Pprof {
        pprof::write(&*view, &stacks, out)
    } else {
        stacks.write_folded(out)
    }
}
