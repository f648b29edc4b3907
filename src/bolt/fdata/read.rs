//! Reading fdata.

use std::sync::{Arc, Mutex};

use bstr::ByteSlice;

use super::edges::{Edge, Edges, MEMORY, Part, Taken, escaped, unescaped};
use super::{FdataProfile, Header};
use crate::error::{Error, Place, Result};
use crate::family::{Description, Session, Source};
use crate::io::parallel::{self, Pool, lock};
use crate::names::NameId;
use crate::text::{
    content_lines, leading_decimal, leading_hex, line_chunks, offset_in, unexpected,
};

/// Takes in `line` if it is a header.
fn header_line(line: &[u8], header: &mut Header) -> bool {
    let mut words = line.fields_with(|c| c.is_ascii_whitespace());
    match words.next() {
        Some(b"no_lbr") => {
            (header.no_lbr, header.events) =
                (true, bstr::join(" ", words).to_str_lossy().into_owned())
        }
        Some(b"boltedcollection") if words.next().is_none() => header.bolted = true,
        _ => return false,
    }
    true
}

/// The headers, and the text after them.
fn split_header(text: &[u8]) -> (Header, &[u8]) {
    let mut header = Header::default();
    let first_record = content_lines(text).find(|line| !header_line(line, &mut header));
    (header, &text[first_record.map_or(text.len(), |line| offset_in(text, line))..])
}

pub(in crate::bolt) fn recognise(head: &[u8]) -> bool {
    // Lines that end in carriage returns alone are left to the message that says so.
    if !head.contains(&b'\n') && head.contains(&b'\r') {
        return false;
    }
    let (header, records) = split_header(head);
    let mut line = Line(records.lines().next().unwrap_or_default());
    let mut edges = Edges::default();
    let starts_with_a_place =
        line.place(&mut edges, 0, None).is_ok() && matches!(line.0, [b'0'..=b'9', ..]);
    header.no_lbr
        || header.bolted
        || (starts_with_a_place && !records[..records.len().min(256)].contains(&0))
}

pub(in crate::bolt) fn describe(source: &Source) -> Description {
    Description { traits: split_header(&source.bytes).0.words(), ..Description::default() }
}

pub(in crate::bolt) fn read(source: &Source, session: &Session) -> Result<FdataProfile> {
    let text = &source.bytes;
    let (header, records) = split_header(text);
    if !text[text.trim_ascii_end().len()..].contains(&b'\n') {
        return Err(Error::expected(
            "a line break after the last line, whose count may be cut short",
        )
        .at(Place::line_of(text, text.len()))
        .advise("make the file again, or if the line is whole, end it with a line break"));
    }
    let lists = session.memory::<Pool<Arc<Mutex<Edges>>>>();
    let parts = parallel::map(line_chunks(records, 4 << 20, |_| true).into_iter(), |chunk| {
        let edges = lists.take();
        let lines = lines(chunk, &header, &mut lock(&edges));
        lists.put(edges.clone());
        text.release(chunk);
        let lines =
            lines.map_err(|(line, error)| error.at(Place::line_of(text, offset_in(text, line))))?;
        Ok(Part { edges, lines })
    })?;
    Ok(FdataProfile::new(header, parts))
}

/// An error, with the text that it is about.
type Fault<'a> = (&'a [u8], Error);

fn lines<'a>(
    chunk: &'a [u8],
    header: &Header,
    edges: &mut Edges,
) -> Result<Vec<(u32, Taken)>, Fault<'a>> {
    let mut lines = Vec::with_capacity(chunk.len() / 128);
    let (mut rest, mut last) = (chunk.trim_ascii_start(), None);
    while !rest.is_empty() {
        let mut line = Line(rest);
        match line.record(header.no_lbr, edges, &mut last) {
            Ok((edge, taken)) => lines.push((edges.number(edge), taken)),
            Err(what) => {
                let whole = rest.lines().next().unwrap_or_default();
                // Files that were joined with `cat` repeat their headers.
                let mut again = header.clone();
                let is_repeat = header_line(whole, &mut again) && again.words() == header.words();
                if !is_repeat && !whole.starts_with(b"#") {
                    return Err((rest, unexpected(what, whole)));
                }
                line.0 = &rest[whole.len()..];
            }
        }
        rest = line.0.trim_ascii_start();
    }
    Ok(lines)
}

/// The number of a name, and how the file spells it.
type Name<'a> = (NameId, &'a [u8]);

/// The text from some point in a line onwards. A failure says what was expected.
struct Line<'a>(&'a [u8]);

impl<'a> Line<'a> {
    /// Moves on to `rest`, which must start with a space or end the line, and past its spaces.
    #[inline(always)]
    fn end_field(&mut self, rest: &'a [u8]) -> Option<()> {
        if let [b' ', b'!'..=0xff, ..] = rest {
            self.0 = &rest[1..];
            return Some(());
        }
        self.0 = rest;
        while let [b' ' | b'\t' | b'\r', rest @ ..] = self.0 {
            self.0 = rest;
        }
        (self.0.len() < rest.len() || matches!(rest, [] | [b'\n', ..])).then_some(())
    }

    #[inline(always)]
    fn number(
        &mut self,
        parse: impl Fn(&'a [u8]) -> Option<(u64, &'a [u8])>,
        what: &'static str,
    ) -> Result<u64, &'static str> {
        parse(self.0).and_then(|(number, rest)| self.end_field(rest).map(|()| number)).ok_or(what)
    }

    /// Whether `name` comes next. If so, moves past it.
    #[inline(always)]
    fn skips(&mut self, name: &[u8]) -> bool {
        self.0.get(name.len()) == Some(&b' ')
            && self.0.starts_with(name)
            && self.end_field(&self.0[name.len()..]).is_some()
    }

    /// Reads the name at this `end` of an edge. Most likely it is the `last` one again.
    #[inline(always)]
    fn name(&mut self, edges: &mut Edges, end: usize, last: Option<Name<'a>>) -> Option<Name<'a>> {
        if last.is_some_and(|(_, spelled)| self.skips(spelled)) {
            return last;
        }
        let (start, expected) = (self.0, edges.expected().map(|edge| edge.names[end]));
        match expected.map(|id| (id, edges.names.get(id))) {
            Some((id, name)) if self.skips(name) => Some((id, &start[..name.len()])),
            _ => self.new_name(edges),
        }
    }

    fn new_name(&mut self, edges: &mut Edges) -> Option<Name<'a>> {
        let (mut end, mut has_escapes) = (0, false);
        loop {
            end += memchr::memchr3(b' ', b'\\', b'\n', self.0.get(end..)?)?;
            match self.0[end..] {
                [b' ', ..] => break,
                [b'\\', next, ..] if next != b'\n' => (end, has_escapes) = (end + 2, true),
                _ => return None,
            }
        }
        let (name, rest) = self.0.split_at(end);
        // A crash leaves blocks of zeros in place of lines.
        self.end_field(rest).filter(|()| memchr::memchr(0, name).is_none())?;
        let id = if has_escapes {
            edges.names.intern(&escaped(&unescaped(name)))
        } else {
            edges.names.intern(name)
        };
        Some((id, name))
    }

    #[inline(always)]
    fn place(
        &mut self,
        edges: &mut Edges,
        end: usize,
        last: Option<Name<'a>>,
    ) -> Result<(u8, Name<'a>, u64), &'static str> {
        let kind = |text: &'a [u8]| {
            text.split_first()
                .map(|(digit, rest)| (u64::from(digit.wrapping_sub(b'0')), rest))
                .filter(|(kind, _)| *kind <= 5)
        };
        let kind = self.number(kind, "the kind of a place, from 0 to 5")? as u8;
        let name = self.name(edges, end, last).ok_or("a name and an offset")?;
        Ok((kind, name, self.number(leading_hex, "an offset in hexadecimal")?))
    }

    #[inline(always)]
    fn record(
        &mut self,
        no_lbr: bool,
        edges: &mut Edges,
        last: &mut Option<Name<'a>>,
    ) -> Result<(Edge, Taken), &'static str> {
        let from = self.place(edges, 0, *last)?;
        *last = Some(from.1);
        let is_memory = from.0 >= MEMORY;
        let to = if no_lbr && !is_memory { from } else { self.place(edges, 1, *last)? };
        if (to.0 >= MEMORY) != is_memory {
            return Err("two places of kinds 0 to 2, or two of kinds 3 to 5");
        }
        let mispredicted = if no_lbr || is_memory {
            0
        } else {
            self.number(leading_decimal, "a number of mispredictions")?
        };
        let count = self.number(leading_decimal, "a count")?;
        if self.0.first() != Some(&b'\n') {
            return Err("the end of the line after its count");
        }
        Ok((
            Edge { kinds: [from.0, to.0], names: [from.1.0, to.1.0], offsets: [from.2, to.2] },
            Taken { count, mispredicted },
        ))
    }
}
