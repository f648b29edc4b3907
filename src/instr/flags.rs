//! The kind of instrumentation, as the upper half of the version word gives it.

use crate::error::{Error, Result};

/// What kind of instrumentation profile it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u64);

/// One bit of [`Flags`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flag {
    bit: u32,
    /// Its key in the stream, and its word among the traits.
    pub key: &'static str,
    /// The first release of LLVM that knows it.
    pub since: u32,
}

impl Flag {
    /// The counters are on the IR, not placed by the front end.
    pub const IR: Flag = Flag { bit: 56, key: "ir", since: 4 };
    /// Some records come from a second, context-sensitive instrumentation.
    pub const CONTEXT_SENSITIVE: Flag = Flag { bit: 57, key: "context_sensitive", since: 9 };
    /// Counter 0 is the entry block's.
    pub const ENTRY_FIRST: Flag = Flag { bit: 58, key: "entry_first", since: 12 };
    /// The entries of loops have counters.
    pub const LOOP_ENTRIES: Flag = Flag { bit: 55, key: "loop_entries", since: 20 };
    /// A run counts 1 for whatever it reached.
    pub const BYTE_COVERAGE: Flag = Flag { bit: 60, key: "byte_coverage", since: 14 };
    /// Only the entries of functions have counters.
    pub const ENTRIES_ONLY: Flag = Flag { bit: 61, key: "entries_only", since: 14 };
    /// The order in which functions first ran is recorded.
    pub const TEMPORAL: Flag = Flag { bit: 63, key: "temporal", since: 17 };
    pub(super) const CORRELATED: Flag = Flag { bit: 59, key: "correlated", since: 14 };
    pub(super) const MEMPROF: Flag = Flag { bit: 62, key: "memprof", since: 15 };

    /// The flags that describe a profile, and not just the file that it is in.
    pub(super) const OF_PROFILES: [Flag; 7] = [
        Flag::IR,
        Flag::CONTEXT_SENSITIVE,
        Flag::ENTRY_FIRST,
        Flag::LOOP_ENTRIES,
        Flag::BYTE_COVERAGE,
        Flag::ENTRIES_ONLY,
        Flag::TEMPORAL,
    ];
}

/// The flags that change what a counter means, with words for a profile without and with each.
const MEANINGS: [(Flag, [&str; 2]); 5] = [
    (Flag::IR, ["has front-end instrumentation", "has IR instrumentation"]),
    (Flag::ENTRIES_ONLY, ["counts blocks", "has function entry coverage only (entries_only)"]),
    (Flag::BYTE_COVERAGE, ["has execution counts", "has single-byte coverage (byte_coverage)"]),
    (Flag::ENTRY_FIRST, ["has ordinary counters", "counts the entry block first (entry_first)"]),
    (Flag::LOOP_ENTRIES, ["has ordinary counters", "counts loop entries (loop_entries)"]),
];

impl Flags {
    /// The version and the flags in a file's version word.
    pub(super) fn split(word: u64) -> (u32, Flags) {
        (word as u32, Flags(word >> 32 << 32))
    }

    pub(super) fn version_word(self, version: u32) -> u64 {
        self.0 | u64::from(version)
    }

    /// Whether `flag` is set.
    #[inline]
    pub fn has(self, flag: Flag) -> bool {
        self.0 >> flag.bit & 1 != 0
    }

    pub(super) fn set(&mut self, flag: Flag, is_set: bool) {
        self.0 = self.0 & !(1 << flag.bit) | u64::from(is_set) << flag.bit;
    }

    pub(super) fn or(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }

    pub(super) fn each(self) -> impl Iterator<Item = Flag> {
        let of_files = [Flag::CORRELATED, Flag::MEMPROF];
        Flag::OF_PROFILES.into_iter().chain(of_files).filter(move |&flag| self.has(flag))
    }

    pub(super) fn words(self) -> Vec<String> {
        let level = (!self.has(Flag::IR)).then_some("front_end");
        level.into_iter().chain(self.each().map(|flag| flag.key)).map(String::from).collect()
    }

    /// The flags of the profile in a file with these. An unknown one might change any meaning.
    pub(super) fn of_profile(mut self) -> Result<Flags> {
        let unknown = self.each().fold(self.0, |rest, flag| rest & !(1 << flag.bit));
        if unknown != 0 {
            let bit = unknown.trailing_zeros();
            return Err(Error::unsupported(format!(
                "this profile has the unknown flag bit {bit} in its version word"
            ))
            .advise("upgrade profpipe, or use the llvm-profdata that came with the compiler"));
        }
        self.set(Flag::CORRELATED, false);
        self.set(Flag::MEMPROF, false);
        Ok(self)
    }

    /// These flags, with counters that mean what those of `other` do.
    pub(super) fn meaning_as(mut self, other: Flags) -> Flags {
        MEANINGS.into_iter().for_each(|(flag, _)| self.set(flag, other.has(flag)));
        self.set(Flag::CONTEXT_SENSITIVE, self.has(Flag::CONTEXT_SENSITIVE) && self.has(Flag::IR));
        self
    }

    /// Words for each side, if their counters do not mean the same.
    pub fn difference(self, other: Flags) -> Option<[&'static str; 2]> {
        let (flag, words) =
            MEANINGS.into_iter().find(|(flag, _)| self.has(*flag) != other.has(*flag))?;
        Some([self, other].map(|side| words[usize::from(side.has(flag))]))
    }
}
