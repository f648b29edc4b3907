//! The options of writing a profile.

use std::fmt::Display;

use crate::error::{Error, ErrorKind, Result};
use crate::monitor::Monitor;

/// How to write a native file.
#[derive(Clone, Debug, Default)]
pub struct WriteOptions {
    /// Leave out what the encoding cannot hold, instead of refusing.
    pub lossy: bool,
    /// Compress the sections.
    pub compress: bool,
    /// Store the hashes of names instead of the names.
    pub use_md5: bool,
    /// Give the functions that have no inlinees a section of their own.
    pub split: bool,
    /// Leave out the functions that never ran.
    pub sparse: bool,
    /// The major release of LLVM to write for.
    pub llvm: Option<u32>,
    /// The same, if neither `llvm` nor the profile names one.
    pub default_llvm: Option<u32>,
}

/// The major release in `text`, which may be a whole version such as `19.1.7`.
pub fn llvm_major(text: &str) -> Result<u32, String> {
    let major = text.trim().split('.').next().and_then(|major| major.parse().ok());
    major
        .filter(|major| (5..=23).contains(major))
        .ok_or_else(|| "expected a major release of LLVM from 5 to 23".into())
}

impl WriteOptions {
    /// The defaults, with the release that `PROF_LLVM` names.
    pub fn from_environment() -> Result<WriteOptions> {
        let value = std::env::var_os("PROF_LLVM").filter(|value| !value.is_empty());
        let major = value.map(|value| llvm_major(&value.to_string_lossy())).transpose();
        let default_llvm =
            major.map_err(|problem| Error::usage(format!("PROF_LLVM: {problem}")))?;
        Ok(WriteOptions { default_llvm, ..WriteOptions::default() })
    }

    /// The flags that are set and apply to some encodings only.
    pub fn flags(&self) -> impl Iterator<Item = &'static str> {
        let flags = [
            ("--compress", self.compress),
            ("--use-md5", self.use_md5),
            ("--sparse", self.sparse),
            ("--llvm", self.llvm.is_some()),
        ];
        flags.into_iter().filter_map(|(flag, is_set)| is_set.then_some(flag))
    }

    /// Allows the loss of `what` only if the user asked for that. `instead` can hold it, and
    /// `holder` cannot.
    pub fn allow_loss(
        &self,
        holder: impl Display,
        what: &str,
        instead: &str,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let message = format!("{holder} cannot hold {what}");
        if !self.lossy {
            let advice = format!("write {instead} instead, or accept the loss with --lossy");
            return Err(Error::new(ErrorKind::CannotHold, message).advise(advice));
        }
        monitor.warn(&message);
        Ok(())
    }
}
