//! Reading LLVM's text format.

use super::context::{self, leading_location};
use crate::error::{Place, Result};
use crate::io::Bytes;
use crate::io::parallel::{self, Pool};
use crate::names::NameId;
use crate::sample::TEXT;
use crate::sample::builder::Builder;
use crate::sample::entry::{Entry, Kind, Location, MAX_DEPTH};
use crate::sample::profile::SampleProfile;
use crate::sample::record::{MAX_LINE, too_deep};
use crate::sample::records::{Frame, Provenance};
use crate::text::{content_lines, decimal, leading_decimal, line_chunks, offset_in, unexpected};

const CHUNK_BYTES: usize = 1 << 20;

pub(super) fn is_text_profile(head: &[u8]) -> bool {
    let mut lines = content_lines(head);
    let Some(first) = lines.next() else { return false };
    let is_body = |line: &[u8]| {
        let location = leading_location(line.trim_ascii_start());
        line[0].is_ascii_whitespace() && matches!(location, Some((_, [b':', ..])))
    };
    // With a bad first line it is still a profile, a damaged one, if a body follows.
    !first.contains(&0)
        && (header(first).is_some() || (first.contains(&b':') && lines.next().is_some_and(is_body)))
}

pub(super) fn read(text: &Bytes, provenance: &Provenance) -> Result<SampleProfile> {
    let builders = Pool::<Builder>::default();
    let chunks = line_chunks(text, CHUNK_BYTES, |line| line[0] > b' ' && line[0] != b'#');
    parallel::gather(chunks.into_iter(), |(): &mut (), chunk| {
        let mut parser = Parser { builder: builders.take(), ..Parser::default() };
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', chunk).chain([chunk.len()]) {
            let place = || Place::line_of(text, offset_in(text, chunk) + start);
            parser.line(chunk[start..end].trim_ascii_end()).map_err(|error| error.at(place()))?;
            start = end + 1;
        }
        parser.close_function();
        builders.put(parser.builder);
        text.release(chunk);
        Ok(())
    })?;
    let (traits, parts) = Builder::finish(builders.take_all(), provenance);
    SampleProfile::new(TEXT, traits, parts)
}

/// Splits `NAME:COUNT` at its last colon.
#[inline(always)]
fn name_and_count(text: &[u8]) -> Option<(&[u8], u64)> {
    let colon = text.iter().rposition(|&byte| byte == b':')?;
    Some((&text[..colon], decimal(&text[colon + 1..])?))
}

/// The key, total and head count of a function header.
fn header(line: &[u8]) -> Option<(&[u8], u64, u64)> {
    let (rest, head) = name_and_count(line)?;
    let (key, total) = name_and_count(rest)?;
    Some((key, total, head))
}

/// The first `NAME:COUNT` of a list, and the rest. The name runs up to the first colon that has a
/// whole number after it, so it may hold spaces and other colons.
#[inline]
pub(in crate::sample) fn first_target(list: &[u8]) -> Option<(&[u8], u64, &[u8])> {
    memchr::memchr_iter(b':', list).find_map(|colon| match leading_decimal(&list[colon + 1..])? {
        (count, rest @ ([] | [b' ', ..])) => Some((&list[..colon], count, rest)),
        _ => None,
    })
}

#[derive(Default)]
struct Parser {
    builder: Builder,
    /// The function and the inlinees that lines may still belong to.
    open: Vec<OpenNode>,
    name: NameId,
    is_context: bool,
    callers: Vec<Frame>,
}

#[derive(Default)]
struct OpenNode {
    entry: usize,
    checksum: u64,
    attributes: u64,
}

impl Parser {
    #[inline(always)]
    fn line(&mut self, line: &[u8]) -> Result<()> {
        let indent = line.iter().take_while(|&&byte| byte == b' ').count();
        let rest = &line[indent..];
        match rest.first() {
            None | Some(b'#') => return Ok(()),
            Some(b'\t') if rest.trim_ascii_start().starts_with(b"#") => return Ok(()),
            Some(b'\t') => {
                return Err(unexpected("one space for each level of indentation, not tabs", line));
            }
            _ if indent == 0 => return self.function(line),
            _ if self.open.is_empty() => {
                return Err(unexpected("a function header in the first column", line));
            }
            _ => self.close_nodes(indent),
        }
        let depth = self.open.len() as u16;
        let Some((location, [b':', value @ ..])) = leading_location(rest) else {
            return self.metadata(rest);
        };
        let has_discriminator = || rest[..rest.len() - value.len()].contains(&b'.');
        if location.line > MAX_LINE && !has_discriminator() {
            return Err(unexpected(format_args!("a line offset up to {MAX_LINE}"), rest));
        }
        let value = value.trim_ascii_start();
        if let Some((count, targets @ ([] | [b' ', ..]))) = leading_decimal(value) {
            self.builder.entries.push(Entry::new(depth, Kind::Line, location, 0, count));
            return self.targets(targets, Kind::Call, location);
        }
        if let Some(vtables) = value.strip_prefix(b"vtables ") {
            return self.targets(vtables, Kind::Vtable, location);
        }
        let (name, total) = name_and_count(value).ok_or_else(|| {
            unexpected("a count from 0 to 2^64-1, or an inlined function's NAME:TOTAL", value)
        })?;
        if depth >= MAX_DEPTH {
            return Err(too_deep());
        }
        self.open.push(OpenNode { entry: self.builder.entries.len(), ..OpenNode::default() });
        let name = self.builder.names.defer(name);
        self.builder.entries.push(Entry::new(depth, Kind::Inlinee, location, name, total));
        Ok(())
    }

    #[inline(always)]
    fn targets(&mut self, mut list: &[u8], kind: Kind, location: Location) -> Result<()> {
        while !list.is_empty() {
            list = list.trim_ascii_start();
            let (name, count, rest) =
                first_target(list).ok_or_else(|| unexpected("a target's NAME:COUNT", list))?;
            let name = self.builder.names.defer(name);
            self.builder.entries.push(Entry::new(
                self.open.len() as u16,
                kind,
                location,
                name,
                count,
            ));
            list = rest;
        }
        Ok(())
    }

    fn metadata(&mut self, line: &[u8]) -> Result<()> {
        let node = self.open.last_mut().expect("an indented line has a function");
        let (field, most, value) = if let Some(value) = line.strip_prefix(b"!CFGChecksum:") {
            (&mut node.checksum, u64::MAX, value)
        } else if let Some(value) = line.strip_prefix(b"!Attributes:") {
            (&mut node.attributes, u32::MAX.into(), value)
        } else if line == b"!Flat" {
            return Ok(());
        } else if line.starts_with(b"!") {
            return Err(unexpected("!CFGChecksum, !Attributes or !Flat", line));
        } else {
            return Err(unexpected("LINE[.DISCRIMINATOR] and a colon", line));
        };
        let number = decimal(value.trim_ascii_start()).filter(|&number| number <= most);
        *field =
            number.ok_or_else(|| unexpected(format_args!("a number from 0 to {most}"), value))?;
        Ok(())
    }

    fn function(&mut self, line: &[u8]) -> Result<()> {
        self.close_function();
        let (key, total, head) =
            header(line).ok_or_else(|| unexpected("a function header NAME:TOTAL:HEAD", line))?;
        // Files that were saved with a byte order mark and then concatenated have one in the middle.
        let key = key.strip_prefix("\u{feff}".as_bytes()).unwrap_or(key);
        let names = &mut self.builder.names;
        let leaf = context::parse(key, &mut self.callers, |name| names.defer(name))?;
        self.is_context = leaf.is_some();
        self.name = leaf.unwrap_or_else(|| names.defer(key));
        self.builder.open(total, head);
        self.open.push(OpenNode::default());
        Ok(())
    }

    /// Closes all but the outermost `keep` nodes.
    #[inline(always)]
    fn close_nodes(&mut self, keep: usize) {
        while self.open.len() > keep
            && let Some(node) = self.open.pop()
        {
            self.builder.annotate(node.entry, node.checksum, node.attributes);
        }
    }

    fn close_function(&mut self) {
        if !self.open.is_empty() {
            self.close_nodes(0);
            self.builder.close_deferred(self.name, self.is_context.then_some(&self.callers));
        }
    }
}
