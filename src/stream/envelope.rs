//! The rules of the envelope: which record may follow which.

use std::collections::VecDeque;
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;

use super::VERSION;
use super::split::{Block, Splitter};
use crate::error::{Error, ErrorKind, Result};
use crate::family::Assembler;
use crate::json::read::{Located, Name};
use crate::registry;
use crate::text::{printable, quoted};

const RECIPE: &str =
    "a filter must keep the envelope, as in `jq -c 'select(.type != \"function\" or …)'`";

/// A profile whose records are still arriving.
pub(super) struct OpenProfile {
    pub assembler: Box<dyn Assembler>,
    pub source: Option<Vec<u8>>,
    pub name: Arc<str>,
}

pub(super) enum Event {
    /// A run of `function` records.
    Records(Arc<OpenProfile>, Arc<Block>, Range<usize>),
    /// The profile has no more records.
    Complete(Arc<OpenProfile>),
}

/// Turns a stream into events, and ends with an error if the envelope is broken.
pub(super) struct Events<R> {
    splitter: Splitter<R>,
    name: Arc<str>,
    ready: VecDeque<Result<Event>>,
    is_open: bool,
    profile: Option<Arc<OpenProfile>>,
    is_done: bool,
}

#[derive(Deserialize)]
struct Typed<'a> {
    #[serde(borrow, rename = "type")]
    kind: Name<'a>,
}

#[derive(Deserialize)]
struct Begin {
    stream: u64,
}

#[derive(Deserialize)]
struct Header<'a> {
    #[serde(borrow)]
    family: Name<'a>,
    encoding: Option<Name<'a>>,
    source: Option<Name<'a>>,
}

fn broken(message: &str, advice: &str) -> Error {
    Error::new(ErrorKind::BrokenStream, message).advise(advice)
}

fn cut() -> Error {
    let advice =
        format!("an earlier stage failed or was killed, so look at its message; also, {RECIPE}");
    broken("the record stream is cut: it has no `end` record", &advice)
}

/// Whether `record` starts as we, jq and Python write a function, which saves parsing it twice.
fn is_plainly_a_function(record: &[u8]) -> bool {
    let after = |text: &'_ [u8], token: &str| {
        text.trim_ascii_start().strip_prefix(token.as_bytes()).map(<[u8]>::len)
    };
    let tokens = ["{", r#""type""#, ":", r#""function""#];
    tokens
        .iter()
        .try_fold(record.len(), |left, token| after(&record[record.len() - left..], token))
        .is_some()
}

impl<R: Read> Events<R> {
    pub fn new(reader: R, name: Arc<str>) -> Events<R> {
        let splitter = Splitter::new(reader);
        Events {
            splitter,
            name,
            ready: VecDeque::new(),
            is_open: false,
            profile: None,
            is_done: false,
        }
    }

    fn read_block(&mut self) -> Result<()> {
        let block = Arc::new(self.splitter.next_block()?);
        self.is_done = block.is_last;
        for index in 0..block.len() {
            let record = block.record(index);
            let is_final = block.is_last && index + 1 == block.len();
            if is_plainly_a_function(record.text) && !is_final {
                self.function(&block, index)?;
                continue;
            }
            let Typed { kind } = match record.parse() {
                Err(_) if is_final && !has_end(record.text) => return Err(cut().at(record.place())),
                parsed => parsed?,
            };
            match &*kind {
                b"function" => self.function(&block, index),
                kind => self.envelope(kind, record),
            }
            .map_err(|error| error.at(record.place()))?;
        }
        if self.is_done && self.is_open { Err(cut()) } else { Ok(()) }
    }

    fn function(&mut self, block: &Arc<Block>, index: usize) -> Result<()> {
        let Some(profile) = &self.profile else {
            let missing = if self.is_open { "profile" } else { "begin" };
            let message = format!("a `function` record has no `{missing}` record before it");
            return Err(broken(&message, RECIPE).at(block.record(index).place()));
        };
        match self.ready.back_mut() {
            Some(Ok(Event::Records(_, _, run))) if run.end == index => run.end += 1,
            _ => self.ready.push_back(Ok(Event::Records(
                profile.clone(),
                block.clone(),
                index..index + 1,
            ))),
        }
        Ok(())
    }

    fn envelope(&mut self, kind: &[u8], record: Located<'_>) -> Result<()> {
        match (kind, self.is_open) {
            (b"begin", false) => {
                let Begin { stream } = record.parse()?;
                if !(1..=VERSION).contains(&stream) {
                    let message = format!(
                        "this is version {stream} of the record stream; we read up to {VERSION}"
                    );
                    return Err(Error::unsupported(message).advise("upgrade profpipe"));
                }
                self.is_open = true;
            }
            (b"begin", true) => return Err(cut()),
            (b"profile" | b"end", true) => {
                self.ready.extend(self.profile.take().map(|profile| Ok(Event::Complete(profile))));
                self.is_open = kind == b"profile";
                if self.is_open {
                    self.profile = Some(Arc::new(self.open_profile(record)?));
                }
            }
            (b"profile" | b"end", false) => {
                let message = format!("a {} record has no `begin` record before it", quoted(kind));
                return Err(broken(&message, RECIPE));
            }
            _ => {
                let types = "a record of type begin, profile, function or end";
                return Err(Error::expected(format_args!("{types}, found {}", quoted(kind))));
            }
        }
        Ok(())
    }

    fn open_profile(&self, record: Located<'_>) -> Result<OpenProfile> {
        let Header { family, encoding, source } = record.parse()?;
        let family = registry::family(&family).ok_or_else(|| {
            Error::unsupported(format!("unknown family {}", quoted(&family)))
                .advise("upgrade profpipe")
        })?;
        let is_named =
            |name: &str| encoding.as_deref().is_none_or(|wanted| wanted == name.as_bytes());
        let Some(&encoding) = family.encodings().iter().find(|known| is_named(known.name)) else {
            let found = quoted(&encoding.unwrap_or_default());
            return Err(Error::expected(format_args!(
                "an encoding of {} profiles, found {found}",
                family.name()
            )));
        };
        let name: Arc<str> = match &source {
            Some(source) => format!("{} (in {})", printable(&**source), self.name).into(),
            None => format!("{} (line {})", self.name, record.line).into(),
        };
        let assembler = family.assembler(encoding, record, name.clone())?;
        Ok(OpenProfile { assembler, source: source.map(|source| source.0.into_owned()), name })
    }
}

/// Whether text that does not parse has an `end` record in it, so that its fault is another.
fn has_end(text: &[u8]) -> bool {
    let is_end =
        |line| matches!(serde_json::from_slice(line), Ok(Typed { kind }) if &*kind == b"end");
    bstr::ByteSlice::lines(text).any(is_end)
}

impl<R: Read> Iterator for Events<R> {
    type Item = Result<Event>;

    fn next(&mut self) -> Option<Result<Event>> {
        while self.ready.is_empty() && !self.is_done {
            if let Err(error) = self.read_block() {
                self.ready.push_back(Err(error));
                self.is_done = true;
            }
        }
        self.ready.pop_front()
    }
}
