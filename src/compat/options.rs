//! LLVM's option syntax: one dash or two, `=` or a space, options among the files, and `@file`.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::str::FromStr;

use bstr::{ByteSlice, ByteVec};

use crate::error::{Error, Result};
use crate::io::Input;

/// Options, each as `name` or `alias|name`, with `=VALUE` if it takes one, and its help.
pub(super) type Table = &'static [(&'static str, &'static str)];

const GENERIC: Table = &[
    ("h|help-hidden|help-list|help-list-hidden|help", "Show this list"),
    ("version", "Show the version"),
    ("print-all-options|print-options", "Does nothing, as in LLVM"),
    ("color", "Does nothing: messages have no colour"),
];

const MOST_RESPONSE_FILES: usize = 1000;

/// A parsed command line. Of an option that repeats, the last value counts.
#[derive(Default)]
pub(super) struct Options {
    values: Vec<(&'static str, OsString)>,
    pub files: Vec<PathBuf>,
}

fn names(spelling: &'static str) -> impl DoubleEndedIterator<Item = &'static str> {
    spelling.split('=').next().unwrap_or_default().split('|')
}

fn os_string(bytes: &[u8]) -> OsString {
    bytes.to_vec().into_os_string().unwrap_or_else(|_| bytes.to_os_str_lossy().into_owned())
}

/// `arguments` with each `@file` replaced by the words in that file.
pub(super) fn expand(
    arguments: impl DoubleEndedIterator<Item = OsString>,
) -> Result<Vec<OsString>> {
    let (mut left, mut expanded, mut files) = (Vec::from_iter(arguments.rev()), Vec::new(), 0);
    while let Some(argument) = left.pop() {
        let file =
            argument.as_encoded_bytes().strip_prefix(b"@").map(|path| Input::new(os_string(path)));
        let Some(file) = file.filter(|file| file.path.exists()) else {
            expanded.push(argument);
            continue;
        };
        files += 1;
        let words = shlex::bytes::split(&file.open()?.into_bytes()?.replace("\r\n", "\n"))
            .filter(|_| files <= MOST_RESPONSE_FILES);
        let words = words.ok_or_else(|| {
            Error::usage("this response file has an unclosed quote, or includes itself")
                .in_file(&file)
        })?;
        left.extend(words.iter().rev().map(|word| os_string(word)));
    }
    Ok(expanded)
}

impl Options {
    pub fn parse(program: &str, tables: &[Table], arguments: Vec<OsString>) -> Result<Options> {
        let (mut options, mut arguments) = (Options::default(), arguments.into_iter());
        while let Some(argument) = arguments.next() {
            let word = match argument.as_encoded_bytes() {
                b"--" => break,
                [b'-', b'-', word @ ..] | [b'-', word @ ..] if !word.is_empty() => word,
                _ => {
                    options.files.push(argument.into());
                    continue;
                }
            };
            let (name, value) = word
                .split_once_str("=")
                .map_or((word, None), |(name, value)| (name, Some(os_string(value))));
            let mut spellings =
                tables.iter().copied().chain([GENERIC]).flatten().map(|(spelling, _)| *spelling);
            let Some(spelling) =
                spellings.find(|spelling| names(spelling).any(|known| known.as_bytes() == name))
            else {
                return Err(Error::usage(format!(
                    "Unknown command line argument '{}'.  Try: '{program} --help'",
                    argument.display()
                )));
            };
            let name = names(spelling).next_back().unwrap_or_default();
            let value = match (value, spelling.contains('=')) {
                (value, true) => value
                    .or_else(|| arguments.next())
                    .ok_or_else(|| invalid(name, "requires a value!".into()))?,
                (None, false) => "1".into(),
                (Some(value), false) => match value.to_str() {
                    Some("" | "true" | "TRUE" | "True" | "1") => "1".into(),
                    Some("false" | "FALSE" | "False" | "0") => "0".into(),
                    _ => {
                        return Err(invalid(
                            name,
                            format!(
                                "'{}' is invalid value for boolean argument! Try 0 or 1",
                                value.display()
                            ),
                        ));
                    }
                },
            };
            options.values.push((name, value));
        }
        options.files.extend(arguments.map(PathBuf::from));
        Ok(options)
    }

    pub fn all(&self, name: &str) -> impl DoubleEndedIterator<Item = &OsStr> {
        self.values.iter().filter(move |(known, _)| *known == name).map(|(_, value)| &**value)
    }

    /// The value of an option, unless it is absent or empty.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.all(name).next_back().filter(|value| !value.is_empty())
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from)
    }

    pub fn flag(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value == "1")
    }

    /// Whether a flag is given as false.
    pub fn is_off(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value == "0")
    }

    /// Which of these flags comes last.
    pub fn last_of(&self, flags: &[&str]) -> Option<&'static str> {
        self.values
            .iter()
            .rev()
            .find(|(name, value)| flags.contains(name) && value == "1")
            .map(|(name, _)| *name)
    }

    pub fn parsed<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        self.get(name).map(|value| parse_value(name, &value.to_string_lossy())).transpose()
    }

    /// What the option's value stands for among `choices`.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let choose = |value: &OsStr| {
            choices.iter().find(|(word, _)| value == *word).map(|(_, meaning)| *meaning)
        };
        self.get(name)
            .map(|value| {
                choose(value).ok_or_else(|| {
                    invalid(name, format!("Cannot find option named '{}'!", value.display()))
                })
            })
            .transpose()
    }

    /// Fails if any option of `table` is in use. Its help says why.
    pub fn refuse(&self, table: Table) -> Result<()> {
        let mut known = table
            .iter()
            .map(|(spelling, why)| (names(spelling).next_back().unwrap_or_default(), why));
        match known.find(|(name, _)| self.get(name).is_some() && !self.is_off(name)) {
            Some((name, why)) => Err(Error::unsupported(format!("--{name}: {why}"))
                .advise("use llvm-profdata itself for this")),
            None => Ok(()),
        }
    }
}

pub(super) fn parse_value<T: FromStr>(name: &str, value: &str) -> Result<T> {
    value.parse().map_err(|_| invalid(name, format!("'{value}' value invalid for this argument!")))
}

fn invalid(name: &str, problem: String) -> Error {
    Error::usage(format!("for the --{name} option: {problem}"))
}

/// A line for each option.
pub(super) fn help(tables: &[Table]) -> String {
    let line = |(spelling, help): &(&'static str, &str)| {
        let name = names(spelling).next_back().unwrap_or_default();
        let alias = names(spelling)
            .next()
            .filter(|alias| alias.len() == 1 && *alias != name)
            .map(|alias| format!("-{alias}, "));
        let value = spelling.split_once('=').map(|(_, value)| format!("={value}"));
        format!(
            "  {:48} {help}\n",
            format!("{}--{name}{}", alias.unwrap_or_default(), value.unwrap_or_default())
        )
    };
    tables.iter().copied().chain([GENERIC]).flatten().map(line).collect()
}

/// The options as clap describes them.
pub(super) fn arguments(tables: &'static [Table]) -> impl Iterator<Item = clap::Arg> {
    tables.iter().copied().flatten().map(|(spelling, help)| {
        let name = names(spelling).next_back().unwrap_or_default();
        let argument = clap::Arg::new(name).long(name).help(help);
        match spelling.split_once('=') {
            Some((_, value)) => argument.value_name(value),
            None => argument.action(clap::ArgAction::SetTrue),
        }
    })
}
