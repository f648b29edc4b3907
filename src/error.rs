//! One error type that says which file, where, what was expected and what to do.

use std::{fmt, io};

use crate::text::printable;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for callers that react differently to each case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request itself is wrong.
    Usage,
    /// The operating system refused a read or a write.
    Io,
    /// Whoever was reading our output has gone.
    ClosedPipe,
    /// The input is no profile of any family.
    NotAProfile,
    /// The input is a profile of a known kind, but breaks its format.
    Damaged,
    /// The input is sound, but of a version, feature or size that we do not read.
    Unsupported,
    /// An earlier stage of the pipeline failed, or a filter dropped the envelope.
    BrokenStream,
    /// Two inputs do not mean the same thing.
    Conflict,
    /// The output encoding cannot hold the profile.
    CannotHold,
    /// Two profiles differ by more than the user allows.
    Gate,
    /// Some inputs were bad; [`Error::causes`] lists them.
    BadInputs,
}

/// Where in an input a fault lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A line, counted from 1.
    Line(u64),
    /// A byte offset, counted from 0.
    Byte(u64),
    /// A byte offset inside the unpacked form of a compressed section.
    Inflated {
        /// Where the compressed section starts in the file.
        section: u64,
        /// The offset in its unpacked bytes.
        byte: u64,
    },
}

impl Place {
    /// The line of `text` that holds the byte at `offset`.
    pub fn line_of(text: &[u8], offset: usize) -> Place {
        Place::Line(1 + memchr::memchr_iter(b'\n', &text[..offset]).count() as u64)
    }

    /// The place `bytes` further on. A line stays the same line.
    pub fn advanced(self, bytes: usize) -> Place {
        match self {
            Place::Line(_) => self,
            Place::Byte(byte) => Place::Byte(byte + bytes as u64),
            Place::Inflated { section, byte } => {
                Place::Inflated { section, byte: byte + bytes as u64 }
            }
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Line(line) => write!(f, "line {line}"),
            Place::Byte(byte) => write!(f, "byte {byte}"),
            Place::Inflated { section, byte } => {
                write!(f, "byte {byte} of the compressed section at byte {section}")
            }
        }
    }
}

/// A failure. Boxed, so that a `Result` in a decoding loop stays two words wide.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    file: Option<String>,
    subject: Option<String>,
    place: Option<Place>,
    lead: Option<&'static str>,
    note: Option<&'static str>,
    advice: Option<String>,
    causes: Vec<Error>,
}

impl Error {
    /// An error with no file or place yet.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error(Box::new(Details {
            kind,
            message: message.into(),
            file: None,
            subject: None,
            place: None,
            lead: None,
            note: None,
            advice: None,
            causes: Vec::new(),
        }))
    }

    /// A damaged input: `expected` completes the sentence "expected …".
    #[cold]
    pub fn expected(expected: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Damaged, format!("expected {expected}"))
    }

    /// A sound input that we do not read.
    pub fn unsupported(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Unsupported, message)
    }

    /// A wrong request.
    pub fn usage(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Usage, message)
    }

    /// Sums up the `bad` ones among `all` inputs.
    pub fn bad_inputs(bad: Vec<Error>, all: usize) -> Error {
        let verb = if bad.len() == 1 { "is" } else { "are" };
        Error::new(ErrorKind::BadInputs, format!("{} of {all} inputs {verb} bad", bad.len()))
            .caused_by(bad)
    }

    /// Sets the place, unless a more precise one is known.
    #[must_use]
    pub fn at(mut self, place: Place) -> Error {
        self.0.place.get_or_insert(place);
        self
    }

    /// Sets the file, unless it is known.
    #[must_use]
    pub fn in_file(mut self, file: impl fmt::Display) -> Error {
        self.0.file.get_or_insert_with(|| file.to_string());
        self
    }

    /// Says what the damaged thing is, such as "sample profile (text)", unless that is known.
    #[must_use]
    pub fn about(mut self, subject: impl fmt::Display) -> Error {
        self.0.subject.get_or_insert_with(|| subject.to_string());
        self
    }

    /// Says what the user can do.
    #[must_use]
    pub fn advise(mut self, advice: impl Into<String>) -> Error {
        self.0.advice = Some(advice.into());
        self
    }

    /// Puts words that scripts look for between the file and the message.
    #[must_use]
    pub fn led_by(mut self, lead: &'static str) -> Error {
        self.0.lead = Some(lead);
        self
    }

    /// Adds such words as a line of their own.
    #[must_use]
    pub fn noting(mut self, note: &'static str) -> Error {
        self.0.note = Some(note);
        self
    }

    /// Lists the errors that this one sums up.
    #[must_use]
    pub fn caused_by(mut self, causes: Vec<Error>) -> Error {
        self.0.causes = causes;
        self
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Where in the input, if that is known.
    pub fn place(&self) -> Option<Place> {
        self.0.place
    }

    /// The errors that this one sums up.
    pub fn causes(&self) -> &[Error] {
        &self.0.causes
    }

    /// The errors that this one sums up, or else itself.
    pub fn into_causes(self) -> Vec<Error> {
        if self.0.causes.is_empty() { vec![self] } else { self.0.causes }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { kind, message, file, subject, place, lead, note, advice, .. } = &*self.0;
        if let Some(file) = file {
            write!(f, "{}: ", printable(file))?;
        }
        lead.map_or(Ok(()), |lead| write!(f, "{lead}: "))?;
        let damaged = *kind == ErrorKind::Damaged;
        let subject = subject.as_deref().unwrap_or("input");
        match (damaged, place) {
            (true, Some(place)) => write!(f, "damaged {subject} at {place}: ")?,
            (true, None) => write!(f, "damaged {subject}: ")?,
            (false, Some(place)) => write!(f, "{place}: ")?,
            (false, None) => {}
        }
        f.write_str(&printable(message))?;
        note.map_or(Ok(()), |note| write!(f, "\nnote: {note}"))?;
        let advice = advice.as_deref().or(match place {
            _ if !damaged => None,
            Some(Place::Line(_)) => Some("correct that line, or make the file again"),
            _ => Some("copy or make the file again; it may have been cut short"),
        });
        advice.map_or(Ok(()), |advice| write!(f, "\n  hint: {}", printable(advice)))
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        match error.downcast::<Error>() {
            Ok(ours) => ours,
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                Error::new(ErrorKind::ClosedPipe, error.to_string())
            }
            Err(error) => Error::new(ErrorKind::Io, error.to_string()),
        }
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> io::Error {
        io::Error::other(error)
    }
}
