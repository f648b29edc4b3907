//! Finding the inputs of a command: files, directories, standard input and lists.

use std::fmt;
use std::fs::{self, File, Metadata};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::output::TEMPORARY_SUFFIX;
use super::{Content, os};
use crate::error::{Error, ErrorKind, Place, Result};
use crate::text::{content_lines, leading_decimal, offset_in};

/// One file or pipe to read. The path `-` is standard input.
#[derive(Clone, Debug)]
pub struct Input {
    /// Where to read.
    pub path: PathBuf,
    /// What a merge multiplies this input's counts by.
    pub weight: u64,
    /// Found in a directory, not named by the user.
    pub from_directory: bool,
}

impl Input {
    /// An input of weight 1.
    pub fn new(path: impl Into<PathBuf>) -> Input {
        Input { path: path.into(), weight: 1, from_directory: false }
    }

    fn from_bytes(path: &[u8]) -> Input {
        let path = path.trim_ascii_start();
        path.to_path().map_or_else(|_| Input::new(path.to_path_lossy()), Input::new)
    }

    /// Parses `WEIGHT,PATH`. `None` if `text` does not start with a number and a comma.
    pub fn weighted(text: &[u8]) -> Option<Result<Input>> {
        let (weight, path) = text.split_once_str(",")?;
        let is_number = |b: &u8| b.is_ascii_digit() || b"+-. ".contains(b);
        if !weight.iter().all(is_number) || !weight.iter().any(u8::is_ascii_digit) {
            return None;
        }
        Some(match leading_decimal(weight.trim_ascii()) {
            Some((weight @ 1.., b"")) => Ok(Input { weight, ..Input::from_bytes(path) }),
            _ => Err(Error::usage(format!(
                "a weight is a whole number from 1 to 2^64-1, not `{}`",
                weight.as_bstr()
            ))),
        })
    }

    /// Whether this is standard input.
    pub fn is_stdin(&self) -> bool {
        self.path.as_os_str() == "-"
    }

    /// Opens the input.
    pub fn open(&self) -> Result<Content> {
        let file = if !self.is_stdin() {
            File::open(&self.path)
        } else if io::stdin().is_terminal() {
            return Err(Error::usage("no input was given, and standard input is a terminal")
                .advise("name a file or directory, or pipe a profile in; --help has examples"));
        } else {
            os::as_file(io::stdin())
        };
        let opened =
            file.map_err(Error::from).and_then(|file| Content::from_file(file, self.is_stdin()));
        opened.map_err(|error| error.in_file(self))
    }

    /// Whether `error` only shows that a directory holds other files besides profiles.
    pub fn may_pass_over(&self, error: &Error) -> bool {
        error.kind() == ErrorKind::NotAProfile
            && self.from_directory
            && !self.is_named_like_a_profile()
    }

    fn is_named_like_a_profile(&self) -> bool {
        const ENDINGS: [&str; 10] = [
            "afdo", "afdotext", "binprof", "fdata", "prof", "profdata", "profraw", "proftext",
            "textprof", "jsonl",
        ];
        let name = self.path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let name = name.trim_end_matches(".gz").trim_end_matches(".zst");
        name.rsplit_once('.').is_some_and(|(_, ending)| ENDINGS.contains(&ending))
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_stdin() { f.write_str("standard input") } else { self.path.display().fmt(f) }
    }
}

/// Reads a list of inputs: `[WEIGHT,]PATH` on each line, with blank lines and `#` comments.
pub fn read_list(list: &Input) -> Result<Vec<Input>> {
    let text = list.open()?.into_bytes().map_err(|error| error.in_file(list))?;
    let entry = |line: &[u8]| {
        let plain = Input::from_bytes(line);
        // A file that is really called `2,a.prof` wins over a weight of 2.
        match Input::weighted(line).filter(|_| !plain.path.exists()) {
            Some(weighted) => weighted.map_err(|error| {
                error.at(Place::line_of(&text, offset_in(&text, line))).in_file(list)
            }),
            None => Ok(plain),
        }
    };
    content_lines(&text).map(entry).collect()
}

/// Fails if standard input is named twice.
pub fn check_stdin(inputs: &[Input]) -> Result<()> {
    match inputs.iter().filter(|input| input.is_stdin()).count() {
        0 | 1 => Ok(()),
        _ => Err(Error::usage("standard input (`-`) can be read only once")),
    }
}

/// Replaces each directory by the regular files below it, in order of name. The command's own
/// `output` file (standard output if `None`) and unfinished outputs are passed over there.
pub fn expand(inputs: Vec<Input>, output: Option<&Path>) -> Result<Vec<Input>> {
    check_stdin(&inputs)?;
    let output = match output.filter(|path| path.as_os_str() != "-") {
        Some(path) => fs::metadata(path),
        None => os::as_file(io::stdout()).and_then(|file| file.metadata()),
    };
    let output = output.ok().filter(Metadata::is_file);
    let mut expanded = Vec::with_capacity(inputs.len());
    for input in inputs {
        if !input.is_stdin() && input.path.is_dir() {
            walk(&input, output.as_ref(), &mut expanded)?;
        } else {
            expanded.push(input);
        }
    }
    Ok(expanded)
}

fn walk(directory: &Input, output: Option<&Metadata>, found: &mut Vec<Input>) -> Result<()> {
    let inside = |path: PathBuf| Input { path, weight: directory.weight, from_directory: true };
    let entries = walkdir::WalkDir::new(&directory.path).follow_links(true).sort_by_file_name();
    // No unfinished output is an input, and neither is a folder of partial sums.
    let is_finished = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().ends_with_str(TEMPORARY_SUFFIX)
    };
    for entry in entries.into_iter().filter_entry(is_finished) {
        let entry = match entry {
            Ok(entry) => entry,
            // The files of an ancestor are being listed already.
            Err(error) if error.loop_ancestor().is_some() => continue,
            // Opening it will fail in its turn, as one bad input among the others.
            Err(error) => {
                let path = error.path().map(Path::to_path_buf);
                found.push(inside(
                    path.ok_or_else(|| Error::from(io::Error::from(error)).in_file(directory))?,
                ));
                continue;
            }
        };
        let is_output =
            |output| fs::metadata(entry.path()).is_ok_and(|m| os::is_same_file(&m, output));
        if entry.file_type().is_file() && !output.is_some_and(is_output) {
            found.push(inside(entry.into_path()));
        }
    }
    Ok(())
}
