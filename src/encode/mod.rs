//! Choosing an output's encoding, and writing a profile there.

mod recognised;

use std::path::PathBuf;

use recognised::Recognised;

use crate::error::{Error, ErrorKind, Result};
use crate::family::{Encoding, Profile, WriteOptions};
use crate::io::{Output, Sink};
use crate::monitor::Monitor;
use crate::registry::FAMILIES;
use crate::stream::{STREAM, StreamWriter};

/// Where and how to write a profile.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// The file; `None` and `-` are standard output.
    pub path: Option<PathBuf>,
    /// The name of the encoding. Without it the file's name decides, or else the profile.
    pub format: Option<String>,
    /// The encoding's options.
    pub options: WriteOptions,
}

/// The names of all encodings that can be written.
pub fn writable_encodings() -> Vec<&'static str> {
    let all = FAMILIES.iter().flat_map(|family| family.encodings()).chain([&STREAM]);
    let mut names: Vec<_> = all.filter(|known| known.is_writable).map(|known| known.name).collect();
    names.sort_unstable();
    names.dedup();
    names
}

impl Target {
    fn asks_for(&self, encoding: &Encoding) -> bool {
        match &self.format {
            Some(format) => format == encoding.name,
            None => {
                let ending = self.path.as_ref().and_then(|path| path.extension());
                ending.is_some_and(|ending| {
                    encoding.endings.iter().any(|known| ending.eq_ignore_ascii_case(known))
                })
            }
        }
    }

    /// The encoding that `profile` will be written in.
    pub fn encoding_for(&self, profile: &dyn Profile) -> Result<Encoding> {
        let family = profile.family();
        let writable = family.encodings().iter().chain([&STREAM]).filter(|known| known.is_writable);
        let fits =
            |known: &Encoding| self.format.is_some() || *known == STREAM || profile.can_be(*known);
        match (writable.clone().find(|known| self.asks_for(known) && fits(known)), &self.format) {
            (Some(encoding), _) => Ok(*encoding),
            (None, None) => Ok(profile.native_encoding()),
            (None, Some(format)) => {
                let names: Vec<_> = writable.map(|known| known.name).collect();
                let message = format!("{} profiles cannot be written as {format}", family.name());
                Err(Error::new(ErrorKind::CannotHold, message)
                    .advise(format!("choose one of {}", names.join(", "))))
            }
        }
    }

    /// Whether it asks for the record stream.
    pub fn is_stream(&self) -> bool {
        self.asks_for(&STREAM)
    }

    /// Fails if an option does not apply to `profile` in `encoding`.
    pub fn check_flags(&self, encoding: Encoding, profile: &dyn Profile) -> Result<()> {
        let encodings = profile.family().encodings();
        let takers = |flag| encodings.iter().filter(move |known| known.flags.contains(&flag));
        let applies = |flag| encoding.flags.contains(&flag) && takers(flag).next().is_some();
        let Some(flag) = self.options.flags().find(|&flag| !applies(flag)) else {
            return Ok(());
        };
        let advice = takers(flag).fold("leave it out".to_string(), |advice, taker| {
            format!("{advice}, or write --format {}", taker.name)
        });
        let family = profile.family().name();
        Err(Error::usage(format!("{flag} does not apply to {encoding} of {family} profiles"))
            .advise(advice))
    }

    /// Writes `profile` to `out`, in the encoding that this target asks for.
    pub fn write_to(
        &self,
        profile: &dyn Profile,
        monitor: &dyn Monitor,
        out: Sink<'_>,
    ) -> Result<()> {
        let encoding = self.encoding_for(profile)?;
        self.check_flags(encoding, profile)?;
        if encoding != STREAM {
            let mut out = Recognised::new(profile.family(), encoding, out);
            profile.encode(encoding, &self.options, monitor, &mut out)?;
            return out.release();
        }
        let mut stream = StreamWriter::begin(out)?;
        stream.profile(profile, None, &self.options)?;
        stream.end()
    }

    /// Writes the profile that `produce` returns. On any failure an old file stays as it was.
    ///
    /// If the target is a stream, its `begin` goes out before `produce` runs.
    pub fn write(
        &self,
        monitor: &dyn Monitor,
        produce: impl FnOnce() -> Result<Box<dyn Profile>>,
    ) -> Result<()> {
        let (profile, output) = if self.is_stream() {
            let mut output = Output::create(self.path.as_deref(), monitor)?;
            let mut stream = StreamWriter::begin(&mut output)?;
            let profile = produce()?;
            monitor.stage("writing", None);
            self.check_flags(STREAM, &*profile)?;
            stream.profile(&*profile, None, &self.options)?;
            stream.end()?;
            (profile, output)
        } else {
            let profile = produce()?;
            let encoding = self.encoding_for(&*profile)?;
            let mut output = Output::create(self.path.as_deref(), monitor)?;
            if encoding.is_binary && output.is_terminal() {
                return Err(Error::usage(format!(
                    "the {} encoding is binary, and not for a terminal",
                    encoding.name
                ))
                .advise(
                    "write it to a file with -o, or look at it with prof-summarize or prof-json",
                ));
            }
            monitor.stage("writing", None);
            self.write_to(&*profile, monitor, &mut output)?;
            (profile, output)
        };
        output.commit()?;
        report_saturation(&*profile, monitor);
        Ok(())
    }
}

/// Tells the user if a sum stopped at the largest count. Call it once `profile` has been used.
pub fn report_saturation(profile: &dyn Profile, monitor: &dyn Monitor) {
    if profile.is_saturated() {
        monitor.warn("some sums overflow 64 bits, and saturate at the largest count");
    }
}
