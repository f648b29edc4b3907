//! `merge`: its options, its inputs, and the steps that both kinds of profile share.

use hashbrown::HashSet;

use super::inputs::{self, FailureMode, SAMPLE_READING};
use super::messages::Messages;
use super::options::{Options, Table};
use super::{OUTPUT, merge_instr, merge_sample, print};
use crate::error::{Error, ErrorKind, Result};
use crate::family::{Change, Item, Profile, Renames};
use crate::filter::Pattern;
use crate::io::{Input, inputs::read_list, parallel};

pub(super) const TABLES: &[Table] =
    &[OUTPUT, OPTIONS, merge_instr::OPTIONS, merge_sample::OPTIONS, SAMPLE_READING, REFUSED];

const OPTIONS: Table = &[
    ("instr", "Merge instrumentation profiles (the default)"),
    ("sample", "Merge sample profiles"),
    ("extbinary", "Write the indexed or extbinary encoding (the default)"),
    ("binary", "Write the indexed or binary encoding"),
    ("text", "Write text"),
    ("gcc", "Write a sample profile for GCC"),
    ("weighted-input=WEIGHT,FILE", "Add FILE with its counts multiplied"),
    ("f|input-files=LIST", "Add the [WEIGHT,]FILE on each line of LIST"),
    ("dump-input-file-list", "Only list the inputs"),
    ("failure-mode=MODE", "Fail if `any` input is bad (the default), if `all` are, or just `warn`"),
    ("r|remapping-file=FILE", "Rename by the lines OLD NEW of FILE"),
    ("function=REGEX", "Keep only the functions that match"),
    ("no-function=REGEX", "Drop the functions that match"),
    ("j|num-threads=N", "Use at most N threads"),
];

pub(super) const NO_MEMPROF: &str = "profpipe does not read MemProf profiles";

const REFUSED: Table = &[
    ("debuginfod", "profpipe does not fetch from debuginfod"),
    ("profiled-binary=FILE", NO_MEMPROF),
    ("memprof-version=N", NO_MEMPROF),
    ("memprof-full-schema", NO_MEMPROF),
    ("memprof-random-hotness", NO_MEMPROF),
    ("memprof-random-hotness-seed=N", NO_MEMPROF),
];

/// An error that is printed as `error: …`, as LLVM does for faults that its parser does not find.
pub(super) fn failure(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unsupported, message)
}

pub(super) fn run(options: &Options, program: &str) -> Result<()> {
    options.refuse(REFUSED)?;
    let mut named: Vec<Input> = options.files.iter().map(Input::new).collect();
    for text in options.all("weighted-input") {
        let weighted = Input::weighted(text.as_encoded_bytes()).and_then(Result::ok);
        named.push(weighted.ok_or_else(|| failure("input weight must be a positive integer"))?);
    }
    if let Some(list) = options.path("input-files") {
        named.extend(read_list(&Input::new(list))?);
    }
    let inputs = inputs::resolve(named, options.path("output").as_deref())?;
    if inputs.is_empty() {
        return Err(failure(format!("no input files specified. See {program} merge -help")));
    }
    if options.flag("dump-input-file-list") {
        let line = |input: &Input| {
            [
                format!("{},", input.weight).as_bytes(),
                input.path.as_os_str().as_encoded_bytes(),
                b"\n",
            ]
            .concat()
        };
        return print(&Options::default(), |out| {
            Ok(inputs.iter().try_for_each(|input| out.write_all(&line(input)))?)
        });
    }
    let modes = [("warn", FailureMode::Warn), ("any", FailureMode::Any), ("all", FailureMode::All)];
    let mode = options.choice("failure-mode", &modes)?.unwrap_or(FailureMode::Any);
    let merge = if options.last_of(&["instr", "sample"]) == Some("sample") {
        merge_sample::run
    } else {
        merge_instr::run
    };
    let jobs = options
        .parsed::<u16>("num-threads")?
        .filter(|&jobs| jobs > 0)
        .map_or_else(parallel::jobs, usize::from);
    parallel::with_jobs(jobs, || merge(options, &inputs, mode))
}

/// The flag that says which encoding to write.
pub(super) fn encoding_flag(options: &Options) -> &'static str {
    options.last_of(&["extbinary", "binary", "text", "gcc"]).unwrap_or("extbinary")
}

pub(super) fn remapped(profile: Box<dyn Profile>, options: &Options) -> Result<Box<dyn Profile>> {
    match options.path("remapping-file") {
        Some(path) => profile.changed(&Change {
            renames: Some(&Renames::read(&Input::new(path))?),
            ..Change::default()
        }),
        None => Ok(profile),
    }
}

pub(super) fn filtered(profile: Box<dyn Profile>, options: &Options) -> Result<Box<dyn Profile>> {
    let (wanted, unwanted) =
        (options.parsed::<Pattern>("function")?, options.parsed::<Pattern>("no-function")?);
    if wanted.is_none() && unwanted.is_none() {
        return Ok(profile);
    }
    let names: Vec<_> = profile.view()?.items().iter().map(Item::full_name).collect();
    let stays = |name: &Vec<u8>| {
        wanted.iter().all(|pattern| pattern.is_in(name))
            && !unwanted.iter().any(|pattern| pattern.is_in(name))
    };
    let distinct: HashSet<_> = names.iter().collect();
    let dropped = distinct.iter().filter(|name| !stays(name)).count();
    Messages::plain(&format!(
        "{dropped} of {} functions in the original profile are filtered.",
        distinct.len()
    ));
    profile.changed(&Change {
        keep: Some(&Vec::from_iter(names.iter().map(stays))),
        ..Change::default()
    })
}
