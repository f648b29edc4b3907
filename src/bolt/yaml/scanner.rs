//! A fast parser for the part of YAML that BOLT writes. It gives up on anything else, and then the
//! general parser reads the file.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::decode::Parser;
use crate::error::{Error, Result};
use crate::io::Bytes;

pub(super) struct Scanner<'a> {
    file: &'a Bytes,
    rest: &'a [u8],
    /// The column of `rest`, if only indentation and dashes come before it in its line.
    column: Option<usize>,
    /// The least column of a block that opens here.
    least_column: usize,
    flow_depth: usize,
    released: usize,
}

pub(super) struct Level {
    is_map: bool,
    /// `None` between brackets.
    column: Option<usize>,
    is_first: bool,
}

#[cold]
fn unusual() -> Error {
    Error::expected("the layout that BOLT writes")
}

#[inline(always)]
fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

impl<'a> Scanner<'a> {
    pub fn new(file: &'a Bytes) -> Scanner<'a> {
        let rest = file.strip_prefix(b"---");
        let column = if rest.is_some() { None } else { Some(0) };
        Scanner {
            file,
            rest: rest.unwrap_or(file),
            column,
            least_column: 0,
            flow_depth: 0,
            released: 0,
        }
    }

    /// Fails unless the document ends here.
    pub fn finish(&self) -> Result<()> {
        if matches!(self.rest.trim_ascii_end(), b"" | b"...") { Ok(()) } else { Err(unusual()) }
    }

    #[inline(always)]
    fn skip_spaces(&mut self) -> usize {
        let start = self.rest.len();
        while let Some(word) = self.rest.first_chunk() {
            let spaces =
                (u64::from_le_bytes(*word) ^ 0x2020_2020_2020_2020).trailing_zeros() as usize / 8;
            self.rest = &self.rest[spaces..];
            if spaces < 8 {
                return start - self.rest.len();
            }
        }
        self.rest = self.rest.trim_start_with(|c| c == ' ');
        start - self.rest.len()
    }

    #[inline(always)]
    fn take_word(&mut self) -> &'a [u8] {
        let length = self.rest.iter().take_while(|&&byte| is_word(byte)).count();
        self.rest.split_off(..length).unwrap_or_default()
    }

    /// The column of what comes next, which must start a line.
    #[inline(always)]
    fn next_column(&mut self) -> Result<usize> {
        if self.column.is_none() {
            self.skip_spaces();
            while let [b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] = self.rest {
                self.rest = rest;
                self.column = Some(self.skip_spaces());
            }
        }
        self.column.ok_or_else(unusual)
    }

    fn release(&mut self) {
        let position = self.file.len() - self.rest.len();
        self.file.release(&self.file[std::mem::replace(&mut self.released, position)..position]);
    }

    fn text(&mut self) -> Result<Cow<'a, [u8]>> {
        let line = self.rest.lines().next().unwrap_or_default();
        self.rest = &self.rest[line.len()..];
        let line = line.trim_ascii_end();
        if !line.iter().fold(true, |is_printable, byte| is_printable & (b' '..=b'~').contains(byte))
        {
            return Err(unusual());
        }
        match line {
            [b'\'', inside @ .., b'\''] if !inside.contains(&b'\'') => Ok(inside.into()),
            [first, ..]
                if *first != b'-'
                    && is_word(*first)
                    && line.find_byteset(":#").is_none()
                    && !line.eq_ignore_ascii_case(b"null") =>
            {
                Ok(line.into())
            }
            _ => Err(unusual()),
        }
    }
}

impl<'a> Parser<'a> for Scanner<'a> {
    type Level = Level;

    #[inline(always)]
    fn open(&mut self, is_map: bool) -> Result<Level> {
        if let Some(rest) = self.rest.strip_prefix(if is_map { b"{" } else { b"[" }) {
            (self.rest, self.column, self.flow_depth) = (rest, None, self.flow_depth + 1);
            return Ok(Level { is_map, column: None, is_first: true });
        }
        let column = self.next_column()?;
        if self.flow_depth > 0 || column < self.least_column {
            return Err(unusual());
        }
        Ok(Level { is_map, column: Some(column), is_first: true })
    }

    #[inline(always)]
    fn has_more(&mut self, level: &mut Level) -> Result<bool> {
        let is_first = std::mem::take(&mut level.is_first);
        let Some(column) = level.column else {
            let (has_more, rest) = match (self.rest.trim_ascii_start(), level.is_map) {
                ([b'}', rest @ ..], true) | ([b']', rest @ ..], false) => (false, rest),
                (rest, _) if is_first => (true, rest),
                ([b',', rest @ ..], _) => (true, rest.trim_ascii_start()),
                _ => return Err(unusual()),
            };
            (self.rest, self.flow_depth) = (rest, self.flow_depth - usize::from(!has_more));
            return Ok(has_more);
        };
        let found = self.next_column()?;
        if found < column || matches!((self.rest, found), ([], _) | ([b'.', ..], 0)) {
            return Ok(false);
        }
        self.least_column = column + 1;
        match self.rest {
            _ if found > column => return Err(unusual()),
            _ if level.is_map => {}
            [b'-', b' ', rest @ ..] => (self.rest, self.column) = (rest, Some(column + 2)),
            _ => return Err(unusual()),
        }
        if self.file.len() - self.rest.len() - self.released > 2 << 20 {
            self.release();
        }
        Ok(true)
    }

    #[inline(always)]
    fn key(&mut self) -> Result<Cow<'a, [u8]>> {
        let key = self.take_word();
        let [b':', rest @ ..] = self.rest else { return Err(unusual()) };
        (self.rest, self.column) = (rest, None);
        if self.skip_spaces() == 0 && !matches!(rest, [b'\n' | b'\r', ..]) {
            return Err(unusual());
        }
        Ok(key.into())
    }

    #[inline(always)]
    fn scalar(&mut self) -> Result<Cow<'a, [u8]>> {
        self.column = None;
        let start = self.rest;
        if start.first().is_some_and(|&first| first.is_ascii_digit()) || self.flow_depth > 0 {
            let word = self.take_word();
            if self.flow_depth > 0 || matches!(self.rest, [b'\n', ..]) {
                return if word.is_empty() { Err(unusual()) } else { Ok(word.into()) };
            }
            self.rest = start;
        }
        self.text()
    }
}
