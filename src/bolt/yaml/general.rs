//! The parser for any spelling of YAML.

use std::borrow::Cow;
use std::ops::Range;

use hashbrown::HashMap;
use saphyr_parser::{Event, ScalarStyle, StrInput};

use super::decode::Parser;
use crate::error::{Error, ErrorKind, Place, Result};

/// How many events aliases may stand for, for each byte of the file.
const MOST_REPEATS: usize = 16;

#[derive(Clone)]
enum Token<'a> {
    Null,
    Scalar(Cow<'a, [u8]>),
    Open { is_map: bool },
    Close,
    End,
}

pub(super) struct General<'a> {
    events: saphyr_parser::Parser<'a, StrInput<'a>>,
    line: usize,
    /// Tokens that are next, in reverse.
    pending: Vec<Token<'a>>,
    /// The tokens of all nodes that have an anchor, and where each node lies in them.
    anchored: Vec<Token<'a>>,
    anchors: HashMap<usize, Range<usize>>,
    /// The anchor and start of each open node; 0 if it has none.
    open: Vec<(usize, usize)>,
    repeats_left: usize,
}

impl<'a> General<'a> {
    pub fn new(text: &'a str) -> General<'a> {
        General {
            events: saphyr_parser::Parser::new_from_str(text),
            line: 1,
            pending: Vec::new(),
            anchored: Vec::new(),
            anchors: HashMap::new(),
            open: Vec::new(),
            repeats_left: MOST_REPEATS * text.len(),
        }
    }

    pub fn place(&self) -> Place {
        Place::Line(self.line as u64)
    }

    /// Fails unless the file ends here.
    pub fn finish(&mut self) -> Result<()> {
        match self.next()? {
            Token::End => Ok(()),
            _ => Err(Error::expected("one YAML document")
                .advise("give each profile as a file of its own")),
        }
    }

    fn next(&mut self) -> Result<Token<'a>> {
        while self.pending.is_empty() {
            self.read_event()?;
        }
        Ok(self.pending.pop().unwrap_or(Token::End))
    }

    fn read_event(&mut self) -> Result<()> {
        let (event, span) = self
            .events
            .next_event()
            .unwrap_or(Ok((Event::StreamEnd, Default::default())))
            .map_err(|error| {
                Error::new(ErrorKind::Damaged, error.info())
                    .at(Place::Line(error.marker().line() as u64))
            })?;
        self.line = self.line.max(span.start.line());
        let (token, anchor) = match event {
            Event::Scalar(text, ScalarStyle::Plain, anchor, _)
                if matches!(&*text, "" | "~" | "null" | "Null" | "NULL") =>
            {
                (Token::Null, anchor)
            }
            Event::Scalar(Cow::Borrowed(text), _, anchor, _) => {
                (Token::Scalar(text.as_bytes().into()), anchor)
            }
            Event::Scalar(Cow::Owned(text), _, anchor, _) => {
                (Token::Scalar(text.into_bytes().into()), anchor)
            }
            Event::SequenceStart(anchor, _) => (Token::Open { is_map: false }, anchor),
            Event::MappingStart(anchor, _) => (Token::Open { is_map: true }, anchor),
            Event::SequenceEnd | Event::MappingEnd => (Token::Close, 0),
            Event::StreamEnd => (Token::End, 0),
            Event::Alias(anchor) => return self.repeat(anchor),
            _ => return Ok(()),
        };
        if !matches!(token, Token::Close) {
            self.open.push((anchor, self.anchored.len()));
        }
        if self.open.iter().any(|&(anchor, _)| anchor != 0) {
            self.anchored.push(token.clone());
        }
        if !matches!(token, Token::Open { .. })
            && let Some((anchor @ 1.., start)) = self.open.pop()
        {
            self.anchors.insert(anchor, start..self.anchored.len());
        }
        self.pending.push(token);
        Ok(())
    }

    fn repeat(&mut self, anchor: usize) -> Result<()> {
        let node = self
            .anchors
            .get(&anchor)
            .cloned()
            .ok_or_else(|| Error::expected("an alias of a finished node"))?;
        let size =
            |token: &Token<'_>| if let Token::Scalar(text) = token { 1 + text.len() } else { 1 };
        let left =
            self.repeats_left.checked_sub(self.anchored[node.clone()].iter().map(size).sum());
        self.repeats_left = left.ok_or_else(|| {
            Error::unsupported(format!(
                "aliases may make a file at most {MOST_REPEATS} times as large"
            ))
        })?;
        self.pending.extend(self.anchored[node.clone()].iter().rev().cloned());
        if self.open.iter().any(|&(anchor, _)| anchor != 0) {
            self.anchored.extend_from_within(node);
        }
        Ok(())
    }
}

impl<'a> Parser<'a> for General<'a> {
    type Level = ();

    fn open(&mut self, is_map: bool) -> Result<()> {
        match self.next()? {
            Token::Open { is_map: found } if found == is_map => {}
            Token::Null => self.pending.push(Token::Close),
            _ => {
                return Err(Error::expected(if is_map {
                    "a map of keys and values"
                } else {
                    "a list"
                }));
            }
        }
        Ok(())
    }

    fn has_more(&mut self, (): &mut ()) -> Result<bool> {
        let token = self.next()?;
        let has_more = !matches!(token, Token::Close);
        self.pending.extend(has_more.then_some(token));
        Ok(has_more)
    }

    fn key(&mut self) -> Result<Cow<'a, [u8]>> {
        self.scalar()
    }

    fn scalar(&mut self) -> Result<Cow<'a, [u8]>> {
        match self.next()? {
            Token::Scalar(text) => Ok(text),
            Token::Null => Ok(Cow::default()),
            _ => Err(Error::expected("a single value, not a list or map")),
        }
    }
}
