//! What a file's headers say about it.

use std::fmt;

/// What a file's headers say about it.
#[derive(Clone, Debug, Default)]
pub struct Description {
    /// The version of its encoding, if that has versions.
    pub version: Option<Version>,
    /// Short words for what sets it apart within its family.
    pub traits: Vec<String>,
    /// The builds that it was taken from.
    pub build_ids: Vec<String>,
    /// The tools that read it.
    pub readers: Vec<Releases>,
}

/// The version of an encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// The usual kind.
    Number(u64),
    /// A tag such as gcov's `*704`.
    Tag(&'static str),
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Version::Number(number) => number.fmt(f),
            Version::Tag(tag) => tag.fmt(f),
        }
    }
}

/// A range of one tool's releases. An end that is `None` is open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Releases {
    /// The tool, such as `LLVM`.
    pub tool: &'static str,
    /// The first release in the range.
    pub oldest: Option<String>,
    /// The last release in the range.
    pub newest: Option<String>,
}

impl Releases {
    /// A range of LLVM's major releases.
    pub fn llvm(oldest: u32, newest: Option<u32>) -> Releases {
        Releases {
            tool: "LLVM",
            oldest: Some(oldest.to_string()),
            newest: newest.map(|n| n.to_string()),
        }
    }
}

impl fmt::Display for Releases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.tool)?;
        match (&self.oldest, &self.newest) {
            (Some(oldest), Some(newest)) if oldest == newest => write!(f, " {oldest}"),
            (Some(oldest), Some(newest)) => write!(f, " {oldest} to {newest}"),
            (Some(oldest), None) => write!(f, " {oldest} and later"),
            (None, Some(newest)) => write!(f, " up to {newest}"),
            (None, None) => Ok(()),
        }
    }
}
