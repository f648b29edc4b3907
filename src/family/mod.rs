//! What a family of profiles provides, so that each operation is written once for all of them.

mod change;
mod description;
mod encoding;
mod framing;
mod merging;
mod reading;
mod view;
mod writing;

use std::any::Any;
use std::sync::Arc;

pub use change::{Arrangement, Change, Ratio, Renames};
pub use description::{Description, Releases, Version};
pub use encoding::Encoding;
pub use framing::Framing;
pub use merging::{MergeOptions, Merger, OnConflict, Origin, conflict, downcast, shape_conflict};
pub use reading::{ReadOptions, Recent, Session};
pub use view::{Item, Row, RowKind, Section, View, ViewTraits};
pub use writing::{WriteOptions, llvm_major};

use crate::error::{Error, Result};
use crate::io::{Bytes, Sink};
use crate::json::read::Located;
use crate::monitor::Monitor;
use crate::sheet::{Sheet, SummaryOptions};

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
    fn read(&self, source: &Source, session: &Session) -> Result<Box<dyn Profile>>;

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

    /// Whether it can be written in this encoding of its family.
    fn can_be(&self, _encoding: Encoding) -> bool {
        true
    }

    /// Short words for what sets it apart within its family.
    fn traits(&self) -> Vec<String>;

    /// Decodes whatever reading left for later. After success, no use finds the profile damaged.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Checks it, and lists what its file says about it that is not true.
    fn audit(&self) -> Result<Vec<String>> {
        self.check().map(|()| Vec::new())
    }

    /// Whether any sum decoded so far passed the largest count, and stopped there.
    fn is_saturated(&self) -> bool;

    /// Appends the family's own members of the `profile` record, each after a comma. They carry
    /// those of `options` that wait for the native writer.
    fn write_header(&self, options: &WriteOptions, out: &mut Vec<u8>) -> Result<()>;

    /// Writes its `function` records.
    fn write_records(&self, framing: Framing, out: Sink<'_>) -> Result<()>;

    /// Writes it as one JSON document: the members of its `profile` record, and its functions.
    fn write_json(&self, compact: bool, out: Sink<'_>) -> Result<()> {
        let mut start = format!(r#"{{"family":"{}""#, self.family().name()).into_bytes();
        self.write_header(&WriteOptions::default(), &mut start)?;
        out.write_all(&[&start[..], br#","functions":["#].concat())?;
        self.write_records(Framing::Document { compact }, out)?;
        Ok(out.write_all(if compact { b"]}\n" } else { b"\n]}\n" })?)
    }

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

    /// Its functions, as all families have them.
    fn view(&self) -> Result<Box<dyn View + '_>>;

    /// A copy with functions dropped, renamed or scaled.
    fn changed(&self, change: &Change<'_>) -> Result<Box<dyn Profile>>;

    /// A copy with its inlined functions in other places.
    fn arranged(&self, _arrangement: Arrangement) -> Result<Box<dyn Profile>> {
        Err(Error::usage(format!(
            "{} profiles have no inlined functions to flatten or nest",
            self.family().name()
        )))
    }

    /// Words for each side, if its counts do not mean the same as those of another of its family.
    fn difference(&self, _other: &dyn Profile) -> Option<[String; 2]> {
        None
    }

    /// A copy whose names can be compared with those of `other`, unless they already can.
    fn spelled_like(&self, _other: &dyn Profile) -> Result<Option<Box<dyn Profile>>> {
        Ok(None)
    }
}

impl dyn Profile {
    /// The concrete profile, if it is a `T`.
    pub fn as_a<T: Profile>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }
}

/// Builds a profile from the `function` records of a stream.
pub trait Assembler: Send + Sync {
    /// Takes a run of records. Runs arrive on many threads and in any order.
    fn add(&self, records: &[Located<'_>]) -> Result<()>;

    /// The profile, once all runs are in.
    fn finish(&self) -> Result<Box<dyn Profile>>;
}
