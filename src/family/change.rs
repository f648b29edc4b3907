//! The changes that every family can make to a profile.

use std::borrow::Cow;

use bstr::ByteSlice;
use hashbrown::HashMap;

use crate::error::{Error, Place, Result};
use crate::io::Input;
use crate::text::{content_lines, offset_in, quoted, unexpected};

/// What to change. The default changes nothing.
#[derive(Clone, Copy, Default)]
pub struct Change<'a> {
    /// For each item of the profile's view, whether it stays.
    pub keep: Option<&'a [bool]>,
    /// New names. Functions that end up with one name are added up.
    pub renames: Option<&'a Renames>,
    /// What all counts are multiplied by.
    pub scale: Option<Ratio>,
}

impl<'a> Change<'a> {
    /// Whether the item at `index` stays.
    pub fn keeps(&self, index: usize) -> bool {
        self.keep.is_none_or(|keep| keep[index])
    }

    /// What `name` becomes.
    pub fn name<'n>(&self, name: &'n [u8]) -> &'n [u8]
    where
        'a: 'n,
    {
        self.renames.and_then(|renames| renames.0.get(name)).map_or(name, |new| new)
    }

    /// Scales `count`. True if it stopped at the largest count.
    pub fn scale(&self, count: &mut u64) -> bool {
        let Some(Ratio(above, below)) = self.scale else { return false };
        let exact = (u128::from(*count) * u128::from(above) + u128::from(below / 2))
            / u128::from(below.max(1));
        *count = exact.try_into().unwrap_or(u64::MAX);
        exact > u128::from(*count)
    }
}

/// A factor, as a numerator and a denominator. Products are rounded to the nearest count.
#[derive(Clone, Copy, Debug)]
pub struct Ratio(pub u64, pub u64);

/// How a sample profile keeps inlined functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    /// Every function stands alone, with no inlinees or contexts.
    Flat,
    /// Contexts become inlinees of their callers.
    Nested {
        /// Each of those is also added to its top-level function.
        also_in_base: bool,
    },
}

/// Old names and their new ones.
#[derive(Clone, Debug, Default)]
pub struct Renames(pub HashMap<Vec<u8>, Vec<u8>>);

impl Renames {
    /// Reads lines of `OLD NEW`, or with a tab between names that hold spaces.
    pub fn read(input: &Input) -> Result<Renames> {
        let text = input.open()?.into_bytes().map_err(|error| error.in_file(input))?;
        let mut renames = Renames::default();
        for line in content_lines(&text) {
            let blame = |error: Error| {
                error
                    .at(Place::line_of(&text, offset_in(&text, line)))
                    .about("rename map")
                    .in_file(input)
            };
            let separator = if line.trim_ascii().contains(&b'\t') { "\t" } else { " " };
            let words: Vec<_> = line
                .split_str(separator)
                .map(<[u8]>::trim_ascii)
                .filter(|word| !word.is_empty())
                .collect();
            let [old, new] = words[..] else {
                return Err(blame(unexpected(
                    "an old and a new name, with a space or a tab between them",
                    line,
                )));
            };
            if renames.0.insert(old.into(), new.into()).is_some_and(|earlier| earlier != new) {
                return Err(blame(Error::expected(format_args!(
                    "one new name for {}, found a second",
                    quoted(old)
                ))));
            }
        }
        Ok(renames)
    }

    /// The same, with each name spelled by `spell`.
    pub fn respelled(&self, spell: impl Fn(&[u8]) -> Cow<'_, [u8]>) -> Renames {
        Renames(self.0.iter().map(|(old, new)| (spell(old).into(), spell(new).into())).collect())
    }
}
