//! Reading LLVM's text format.

use std::iter::Peekable;

use bstr::ByteSlice;

use super::STRETCH_BYTES;
use crate::error::{Error, Place, Result};
use crate::family::Source;
use crate::instr::TEXT;
use crate::instr::builder::Builder;
use crate::instr::flags::{Flag, Flags};
use crate::instr::part::{Part, ValueKind};
use crate::instr::profile::{Header, InstrProfile};
use crate::instr::release::Label;
use crate::instr::traces::{Trace, Traces};
use crate::io::parallel;
use crate::names::Interner;
use crate::text::{content_lines, decimal, line_chunks, offset_in, prefixed_hex, unexpected};

/// Stands for a call target or vtable that has no name.
pub(in crate::instr) const UNKNOWN_TARGET: &[u8] = b"** External Symbol **";

/// Each directive, with the flag that it sets or clears.
const DIRECTIVES: [(&str, Flag, bool); 8] = [
    (":fe", Flag::IR, false),
    (":ir", Flag::IR, true),
    (":csir", Flag::CONTEXT_SENSITIVE, true),
    (":entry_first", Flag::ENTRY_FIRST, true),
    (":not_entry_first", Flag::ENTRY_FIRST, false),
    (":instrument_loop_entries", Flag::LOOP_ENTRIES, true),
    (":single_byte_coverage", Flag::BYTE_COVERAGE, true),
    (":temporal_prof_traces", Flag::TEMPORAL, true),
];

fn directive(line: &[u8]) -> Option<(Flag, bool)> {
    let known = DIRECTIVES
        .iter()
        .find(|(word, ..)| word.as_bytes().eq_ignore_ascii_case(line.trim_ascii_start()));
    known.map(|&(_, flag, is_set)| (flag, is_set))
}

/// A number whose prefix picks the base, as in C.
fn any_base(text: &[u8]) -> Option<u64> {
    let in_base =
        |digits: &[u8], base| u64::from_str_radix(str::from_utf8(digits).ok()?, base).ok();
    match text {
        [b'0', b'x' | b'X', ..] => prefixed_hex(text),
        [b'0', b'b' | b'B', digits @ ..] => in_base(digits, 2),
        [b'0', b'o', digits @ ..] | [b'0', digits @ ..] if !digits.is_empty() => in_base(digits, 8),
        _ => decimal(text),
    }
}

/// The number of bitmap bytes, if `line` gives that. Swift's names start with `$` too.
fn bitmap_size(line: &[u8]) -> Option<u64> {
    any_base(line.strip_prefix(b"$")?.trim_ascii_start())
}

pub(super) fn is_text_profile(head: &[u8]) -> bool {
    let mut lines = content_lines(head).map(<[u8]>::trim_ascii_start);
    let Some(first) = lines.next().filter(|first| !first.contains(&0) && decimal(first).is_none())
    else {
        return false;
    };
    let (hash, counters) = (lines.next(), lines.next());
    directive(first).is_some()
        || head.lines().take(8).any(|line| line.starts_with(b"# Func Hash:"))
        || (hash.and_then(any_base).is_some()
            && counters.is_none_or(|line| decimal(line).is_some()))
}

/// The flags that the directives at the start of `text` give.
pub(in crate::instr) fn directives(text: &[u8]) -> Result<Flags> {
    let mut parser = Parser::new(text, content_lines(text), Builder::default());
    parser.directives().map(|header| header.flags)
}

/// Whether `text` starts with a blank line and then one that cannot continue a whole function or
/// the directives.
fn is_before_a_name(text: &[u8]) -> bool {
    let mut lines = text.lines().map(<[u8]>::trim_ascii);
    lines.next().is_some_and(<[u8]>::is_empty) && lines.next().is_some_and(reads_as_a_name)
}

/// Whether a function's name can stand in `line`, which has no white space around it.
pub(in crate::instr) fn reads_as_a_name(line: &[u8]) -> bool {
    !matches!(line.first(), None | Some(b'#' | b':'))
        && decimal(line).or(bitmap_size(line)).is_none()
}

pub(super) fn read(source: &Source) -> Result<InstrProfile> {
    let text = &source.bytes;
    let read = |stretch: &[u8]| {
        let builder = Builder::borrowing(text, stretch.len() / 128, stretch.len() / 32);
        let mut parser = Parser::new(text, content_lines(stretch), builder);
        Ok((parser.directives()?, parser.functions()?))
    };
    let stretches = line_chunks(
        text,
        text.len().div_ceil(parallel::jobs()).max(STRETCH_BYTES),
        is_before_a_name,
    );
    // A cut inside a function fails its stretch, so a failure is left to a plain reading.
    let split = (stretches.len() > 1).then(|| parallel::map(stretches.into_iter(), read));
    let read = split.and_then(Result::ok).map_or_else(|| read(text).map(|all| vec![all]), Ok)?;
    let (mut headers, parts): (Vec<_>, Vec<_>) = read.into_iter().unzip();
    let mut header = headers.swap_remove(0);
    header.label = Label::of_text(header.flags, &parts);
    Ok(InstrProfile::new(TEXT, source.name.clone(), header, parts))
}

struct Parser<'a, Lines: Iterator> {
    text: &'a [u8],
    lines: Peekable<Lines>,
    builder: Builder,
    vtables: Interner,
}

impl<'a, Lines: Iterator<Item = &'a [u8]>> Parser<'a, Lines> {
    fn new(text: &'a [u8], lines: Lines, builder: Builder) -> Self {
        Parser { text, lines: lines.peekable(), builder, vtables: Interner::default() }
    }

    fn place(&self, line: &[u8]) -> Place {
        Place::line_of(self.text, offset_in(self.text, line))
    }

    /// What `parse` makes of the next line, which should be `what`.
    #[inline(always)]
    fn next<T>(&mut self, what: &str, parse: impl FnOnce(&'a [u8]) -> Option<T>) -> Result<T> {
        let Some(line) = self.lines.next() else {
            let end = Place::line_of(self.text, self.text.trim_ascii_end().len());
            return Err(Error::expected(format_args!("{what}, but the file ends")).at(end));
        };
        parse(line.trim_ascii_start()).ok_or_else(|| unexpected(what, line).at(self.place(line)))
    }

    fn directives(&mut self) -> Result<Header> {
        let mut header = Header::default();
        while self.lines.peek().is_some_and(|line| line.trim_ascii_start().starts_with(b":")) {
            let (flag, is_set) = self.next("a directive such as :ir", directive)?;
            header.flags.set(flag, is_set);
            match flag {
                Flag::CONTEXT_SENSITIVE => header.flags.set(Flag::IR, true),
                Flag::TEMPORAL => header.traces = self.traces()?,
                _ => {}
            }
        }
        Ok(header)
    }

    fn traces(&mut self) -> Result<Traces> {
        let (count, seen) = (
            self.next("the number of traces", any_base)?,
            self.next("the number of traces seen", any_base)?,
        );
        let trace = |_| {
            let weight = self.next("a trace's weight", any_base)?;
            let names =
                self.next("the functions of a trace", Some)?.split_str(",").map(<[u8]>::trim_ascii);
            Ok(Trace {
                weight,
                functions: names
                    .filter(|name| !name.is_empty())
                    .map(|name| self.builder.symbol(name))
                    .collect(),
            })
        };
        Ok(Traces { kept: (0..count).map(trace).collect::<Result<_>>()?, seen })
    }

    fn functions(mut self) -> Result<Part> {
        while let Some(name) = self.lines.next() {
            self.function(name).map_err(|error| error.at(self.place(name)))?;
        }
        Ok(self.builder.finish(self.vtables.into_list()))
    }

    fn function(&mut self, name: &'a [u8]) -> Result<()> {
        let hash = self.next("a function's hash", any_base)?;
        for _ in 0..self
            .next("a number of counters above 0", |line| decimal(line).filter(|&count| count > 0))?
        {
            let count = self.next("a count", decimal)?;
            self.builder.part.counts.push(count);
        }
        for _ in 0..self.optional(bitmap_size) {
            let byte = self.next("a bitmap byte", |line| u8::try_from(any_base(line)?).ok())?;
            self.builder.part.bitmaps.push(byte);
        }
        if self.lines.peek().is_some_and(|line| decimal(line.trim_ascii_start()).is_some()) {
            let what = "the next function, or a number of value kinds from 1 to 3";
            for _ in
                0..self.next(what, |line| decimal(line).filter(|kinds| (1..=3).contains(kinds)))?
            {
                self.sites()?;
            }
        }
        self.builder.close(name, hash)
    }

    /// The number in the next line if `parse` finds one; else 0, and the line stays.
    fn optional(&mut self, parse: impl Fn(&[u8]) -> Option<u64>) -> u64 {
        self.lines.next_if(|line| parse(line).is_some()).and_then(parse).unwrap_or(0)
    }

    fn sites(&mut self) -> Result<()> {
        let sites = self.builder.sites;
        let new_kind = |line| {
            ValueKind::ALL
                .into_iter()
                .find(|&kind| decimal(line) == Some(kind as u64) && sites[kind as usize] == 0)
        };
        let kind = self.next("another value kind from 0 to 2", new_kind)?;
        for _ in 0..self.next("a number of value sites", decimal)? {
            for _ in 0..self.next("the number of values at a site", decimal)? {
                let (value, size, count) = self.next("VALUE:COUNT", |line| {
                    let (value, count) = line.rsplit_once_str(":")?;
                    let size = if kind == ValueKind::Size { decimal(value)? } else { 0 };
                    Some((value, size, decimal(count.trim_ascii_start())?))
                })?;
                let is_named = kind != ValueKind::Size && value != UNKNOWN_TARGET;
                if is_named && kind == ValueKind::Vtable {
                    self.vtables.intern(value);
                }
                let value = if is_named { self.builder.symbol(value) } else { size };
                self.builder.value(kind, value, count);
            }
            self.builder.sites[kind as usize] += 1;
        }
        Ok(())
    }
}
