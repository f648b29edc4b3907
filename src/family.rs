//! What a family of profiles provides, so that each operation is written once for all of them.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::error::{Error, ErrorKind, Result};
use crate::io::{Bytes, Sink};
use crate::json::read::Located;
use crate::monitor::Monitor;
use crate::sheet::{Sheet, SummaryOptions};

/// One way of storing a family's profiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    /// As `--format` and the stream spell it.
    pub name: &'static str,
    /// Whether it must be kept off terminals.
    pub is_binary: bool,
    /// Whether we write it.
    pub is_writable: bool,
    /// The endings of an output's name that ask for it.
    pub endings: &'static [&'static str],
    /// The flags of [`WriteOptions`] that apply to it.
    pub flags: &'static [&'static str],
}

impl Encoding {
    /// A writable text encoding.
    pub const fn text(name: &'static str, endings: &'static [&'static str]) -> Encoding {
        Encoding { name, is_binary: false, is_writable: true, endings, flags: &[] }
    }

    /// A writable binary encoding.
    pub const fn binary(name: &'static str) -> Encoding {
        Encoding { is_binary: true, ..Encoding::text(name, &[]) }
    }

    /// The same, but only read.
    pub const fn read_only(self) -> Encoding {
        Encoding { is_writable: false, ..self }
    }

    /// The same, with these write flags.
    pub const fn with_flags(self, flags: &'static [&'static str]) -> Encoding {
        Encoding { flags, ..self }
    }
}

/// A family of profiles: how to recognise, read and merge them.
pub trait Family: Sync {
    /// As the stream spells it.
    fn name(&self) -> &'static str;

    /// Its encodings, other than the stream.
    fn encodings(&self) -> &'static [Encoding];

    /// The encoding of a file that starts with `head`, even if it is damaged further on.
    fn recognise(&self, head: &[u8]) -> Option<Encoding>;

    /// What a file's headers say about it, as far as they are sound.
    fn describe(&self, source: &Source) -> Description;

    /// Reads a file. Parts of it may be decoded only on use; see [`Profile::check`].
    fn read(&self, source: &Source) -> Result<Box<dyn Profile>>;

    /// Starts a profile from its `profile` record in a stream.
    fn assembler(
        &self,
        encoding: Encoding,
        header: Located<'_>,
        name: Arc<str>,
    ) -> Result<Box<dyn Assembler>>;

    /// Starts a merge.
    fn merger(&self, options: &MergeOptions) -> Box<dyn Merger>;
}

/// A file that a family has recognised.
pub struct Source {
    /// What messages call it.
    pub name: Arc<str>,
    /// Its encoding.
    pub encoding: Encoding,
    /// All of it.
    pub bytes: Bytes,
}

/// What kind of file a profile is, for messages: "sample profile (text)".
pub fn kind_of(family: &dyn Family, encoding: Encoding) -> String {
    format!("{} profile ({})", family.name(), encoding.name)
}

/// One profile of any family.
pub trait Profile: Any + Send + Sync {
    /// Its family.
    fn family(&self) -> &'static dyn Family;

    /// The encoding it was read from. For a merged profile, its native one.
    fn encoding(&self) -> Encoding;

    /// The encoding to write when the user names none.
    fn native_encoding(&self) -> Encoding;

    /// Short words for what sets it apart within its family.
    fn traits(&self) -> Vec<String>;

    /// Decodes whatever reading left for later. After success, no use finds the profile damaged.
    fn check(&self) -> Result<()>;

    /// Checks it, and lists what its file says about it that is not true.
    fn audit(&self) -> Result<Vec<String>> {
        self.check().map(|()| Vec::new())
    }

    /// Whether any sum decoded so far passed the largest count, and stopped there.
    fn is_saturated(&self) -> bool;

    /// Appends the family's own members of the `profile` record, each after a comma.
    fn write_header(&self, out: &mut Vec<u8>);

    /// Writes its `function` records.
    fn write_records(&self, out: Sink<'_>) -> Result<()>;

    /// Writes it as one JSON document.
    fn write_json(&self, compact: bool, out: Sink<'_>) -> Result<()>;

    /// Writes it in one of its family's encodings. A refusal comes before the first byte.
    fn encode(
        &self,
        encoding: Encoding,
        options: &WriteOptions,
        monitor: &dyn Monitor,
        out: Sink<'_>,
    ) -> Result<()>;

    /// Adds its figures to `sheet`.
    fn summarize(&self, options: &SummaryOptions, sheet: &mut Sheet) -> Result<()>;
}

/// Builds a profile from the `function` records of a stream.
pub trait Assembler: Send + Sync {
    /// Takes a run of records. Runs arrive on many threads and in any order.
    fn add(&self, records: &[Located<'_>]) -> Result<()>;

    /// The profile, once all runs are in.
    fn finish(&self) -> Result<Box<dyn Profile>>;
}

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
#[derive(Clone, Debug, Default)]
pub struct MergeOptions {
    /// What to do when one function has two shapes.
    pub on_conflict: OnConflict,
}

/// How to write a native file.
#[derive(Clone, Debug, Default)]
pub struct WriteOptions {
    /// Leave out what the encoding cannot hold, instead of refusing.
    pub lossy: bool,
    /// Compress the sections.
    pub compress: bool,
    /// Store the hashes of names instead of the names.
    pub use_md5: bool,
}

impl WriteOptions {
    /// The flags that are set and apply to some encodings only.
    pub fn flags(&self) -> impl Iterator<Item = &'static str> {
        let flags = [("--compress", self.compress), ("--use-md5", self.use_md5)];
        flags.into_iter().filter_map(|(flag, is_set)| is_set.then_some(flag))
    }

    /// Allows the loss of `what` only if the user asked for that. `instead` can hold it.
    pub fn allow_loss(
        &self,
        encoding: Encoding,
        what: &str,
        instead: &str,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let message = format!("the {} encoding cannot hold {what}", encoding.name);
        if !self.lossy {
            let advice = format!("write {instead} instead, or accept the loss with --lossy");
            return Err(Error::new(ErrorKind::CannotHold, message).advise(advice));
        }
        monitor.warn(&message);
        Ok(())
    }
}

/// What a file's headers say about it.
#[derive(Clone, Debug, Default)]
pub struct Description {
    /// The version of its encoding, if that has versions.
    pub version: Option<Version>,
    /// Short words for what sets it apart within its family.
    pub traits: Vec<String>,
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
