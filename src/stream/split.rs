//! Cutting a stream into records without parsing them.
//!
//! A record ends at a line break that has `}` before it and `{` after it, white space aside.
//! That never happens inside a JSON value, so it also holds for records spread over many lines.

use std::io::Read;
use std::ops::Range;

use crate::error::{Error, Place, Result};
use crate::json::read::Located;

/// Large enough to hide the cost of handing a block over, small enough to stay in cache.
const BLOCK_BYTES: usize = 256 << 10;

/// The longest record that we read.
pub const MAX_RECORD_BYTES: usize = 1 << 30;

/// Some whole records.
pub(super) struct Block {
    text: Vec<u8>,
    records: Vec<(Range<usize>, u64)>,
    /// Whether the input ends here. If so, the last record may be cut.
    pub is_last: bool,
}

impl Block {
    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn record(&self, index: usize) -> Located<'_> {
        let (range, line) = &self.records[index];
        Located { text: &self.text[range.clone()], line: *line }
    }
}

pub(super) struct Splitter<R> {
    reader: R,
    /// The start of a record that the last block did not finish, and its line.
    unfinished: Vec<u8>,
    line: u64,
}

impl<R: Read> Splitter<R> {
    pub fn new(reader: R) -> Splitter<R> {
        Splitter { reader, unfinished: Vec::new(), line: 1 }
    }

    pub fn next_block(&mut self) -> Result<Block> {
        let mut text = std::mem::take(&mut self.unfinished);
        let mut records = Vec::new();
        // Where the current record starts, and how far line breaks have been looked at.
        let (mut start, mut scanned) = (0, 0);
        let mut breaks = 0;
        let mut is_last = false;
        while records.is_empty() && !is_last {
            if text.len() > MAX_RECORD_BYTES {
                let message =
                    format!("a record may be at most {} GiB long", MAX_RECORD_BYTES >> 30);
                return Err(Error::unsupported(message).at(Place::Line(self.line)));
            }
            text.reserve(BLOCK_BYTES);
            is_last =
                self.reader.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut text)? < BLOCK_BYTES;
            // White space at the end waits for what follows it.
            let end = scanned + text[scanned..].trim_ascii_end().len();
            for line_break in memchr::memchr_iter(b'\n', &text[scanned..end]).map(|at| scanned + at)
            {
                breaks += 1;
                if starts_record(&text[line_break + 1..]) && ends_record(&text[start..line_break]) {
                    if !text[start..line_break].trim_ascii().is_empty() {
                        records.push((start..line_break, self.line));
                    }
                    start = line_break + 1;
                    self.line += std::mem::take(&mut breaks);
                }
            }
            scanned = end;
        }
        if !is_last {
            self.unfinished.reserve(text.len() - start + BLOCK_BYTES);
            self.unfinished.extend_from_slice(&text[start..]);
        } else if start < scanned {
            records.push((start..scanned, self.line));
        }
        Ok(Block { text, records, is_last })
    }
}

fn starts_record(line: &[u8]) -> bool {
    line.iter().find(|byte| !matches!(byte, b' ' | b'\t')) == Some(&b'{')
}

fn ends_record(before: &[u8]) -> bool {
    matches!(before.trim_ascii_end().last(), None | Some(b'}'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn records(text: &str) -> Vec<(String, u64)> {
        let mut splitter = Splitter::new(text.as_bytes());
        let mut records = Vec::new();
        loop {
            let block = splitter.next_block().unwrap();
            let found = (0..block.len()).map(|index| block.record(index));
            records.extend(
                found.map(|r| (String::from_utf8_lossy(r.text).trim().to_string(), r.line)),
            );
            if block.is_last {
                return records;
            }
        }
    }

    #[test]
    fn records_may_span_lines_and_have_blank_lines_between() {
        let found = records("\n{}\r\n\r\n {\n\"a\": [\n{},\n{}\n]\n}\n{\"cut");
        let lines: Vec<u64> = found.iter().map(|record| record.1).collect();
        assert_eq!(lines, [2, 4, 10]);
        assert_eq!(found[2].0, "{\"cut");
    }

    #[test]
    fn a_block_may_end_anywhere() {
        for padding in BLOCK_BYTES - 12..BLOCK_BYTES + 2 {
            let long = format!("{{\"{}\":1}}", "x".repeat(padding));
            let expected = [(long.clone(), 1), ("{}".into(), 3), (long.clone(), 4)];
            assert!(records(&format!("{long}\n\n{{}}\n{long}\n")) == expected, "{padding}");
        }
    }
}
