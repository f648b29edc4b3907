//! The ways of storing a profile.

use crate::error::{Error, ErrorKind};
use crate::monitor::Monitor;
use crate::text::quoted;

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
    /// The flags of [`WriteOptions`](super::WriteOptions) that apply to it.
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

    /// Tells the user of the things that are there, but that this encoding has no place for.
    pub fn warn_of_omissions(self, things: &[(bool, &str)], monitor: &dyn Monitor) {
        let omitted: Vec<_> =
            things.iter().filter_map(|&(is_there, thing)| is_there.then_some(thing)).collect();
        if !omitted.is_empty() {
            monitor.warn(&format!("{self} has no place for {}", omitted.join(", ")));
        }
    }

    /// The error for a name that would not be read back from this encoding as itself.
    pub fn refuse_name(self, name: &[u8]) -> Error {
        Error::new(ErrorKind::CannotHold, format!("{self} cannot hold the name {}", quoted(name)))
            .advise("write another encoding, or rename it with prof-filter")
    }
}

impl std::fmt::Display for Encoding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the {} encoding", self.name)
    }
}
