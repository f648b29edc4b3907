//! Reading inputs with LLVM's rules.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::messages::{Messages, reworded};
use super::options::{Options, Table};
use crate::error::{Error, ErrorKind, Result};
use crate::family::{Family, MergeOptions, OnConflict, Profile, ReadOptions, downcast};
use crate::instr::{INDEXED, Instr, InstrProfile};
use crate::io::{Bytes, Input, inputs};
use crate::load::{self, LoadOptions};
use crate::merge::Merge;
use crate::monitor::{Monitor, Quiet};
use crate::sample::SampleProfile;

pub(super) const SAMPLE_READING: Table = &[
    ("profile-isfs", "Take the sample profile's discriminators as flow-sensitive"),
    ("fs-discriminator-pass=PASS", "Keep their bits up to Base, Pass1, Pass2, Pass3 or PassLast"),
    ("profile-summary-contextless", "With =false, summarise each context as a function"),
    ("profile-summary-cutoff-hot=PPM", "The cutoff of the hot threshold"),
    ("profile-summary-cutoff-cold=PPM", "The cutoff of the cold threshold"),
    ("profile-summary-hot-count=N", "The hot threshold itself"),
    ("profile-summary-cold-count=N", "The cold threshold itself"),
];

/// What a bad input means to a merge.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FailureMode {
    Warn,
    Any,
    All,
}

/// The files behind `named`. Every file of a directory is an input, and a missing one is fatal.
pub(super) fn resolve(named: Vec<Input>, output: Option<&Path>) -> Result<Vec<Input>> {
    if let Some(missing) = named.iter().find(|input| !input.is_stdin() && !input.path.exists()) {
        return Err(Error::new(ErrorKind::Io, "No such file or directory").in_file(missing));
    }
    Ok(inputs::expand(named, output)?
        .into_iter()
        .map(|input| Input { from_directory: false, ..input })
        .collect())
}

/// The sum of `inputs`, which should be of `family`. `None` if there is no profile among them.
pub(super) fn merge(
    inputs: &[Input],
    family: &'static str,
    (read, options): (ReadOptions, MergeOptions),
    mode: FailureMode,
) -> Result<Option<Box<dyn Profile>>> {
    let load_options = LoadOptions {
        skip_bad: (mode != FailureMode::Any).then_some(100.0),
        family: Some(family),
        read,
    };
    let options = MergeOptions { on_conflict: OnConflict::First, ..options };
    let mut merge = Merge::new(&options);
    let mut tally =
        load::each(inputs, &load_options, &Quiet, |next| merge.add(next.profile, &next.origin))?;
    let merged = tally.absorb(merge.finish(&Messages))?;
    let (can_go_on, has_good) =
        (tally.can_skip_bad(), merged.as_ref().is_some_and(Option::is_some));
    let mut bad: Vec<Error> =
        tally.into_bad().into_iter().map(|error| reworded(error, family)).collect();
    if !bad.is_empty()
        && (mode == FailureMode::Any || !can_go_on || (mode == FailureMode::All && !has_good))
    {
        return Err(match family {
            "instr" => Error::new(ErrorKind::BadInputs, "no profile can be merged").caused_by(bad),
            _ => bad.remove(0).caused_by(bad),
        });
    }
    bad.iter()
        .for_each(|error| Messages.warn(error.to_string().lines().next().unwrap_or_default()));
    Ok(merged.flatten())
}

fn one<T: Profile>(path: &Path, family: &'static str) -> Result<T> {
    // Nothing that is read here gets written again, so a MemProf section is not lost.
    let options = LoadOptions {
        family: Some(family),
        read: ReadOptions { drop_memprof: true, ..ReadOptions::default() },
        skip_bad: None,
    };
    let input = Input::new(path);
    if path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0) {
        let words = if family == "instr" {
            "empty raw profile file"
        } else {
            "Unrecognized sample profile encoding format"
        };
        return Err(Error::new(ErrorKind::Unsupported, words).in_file(&input));
    }
    let loaded = load::one(&resolve(vec![input], None)?, &options, &Quiet)
        .map_err(|error| reworded(error, family))?;
    Ok(*downcast(loaded.profile)?)
}

pub(super) fn instr(path: &Path) -> Result<InstrProfile> {
    one(path, "instr")
}

/// The bytes at `path` if they are an indexed profile in a plain file, which can be read again.
pub(super) fn indexed_file(path: &Path) -> Option<Bytes> {
    let (input, mut magic) = (Input::new(path), [0; 8]);
    let mut file = (!input.is_stdin() && path.is_file()).then(|| File::open(path))?.ok()?;
    file.read_exact(&mut magic).ok()?;
    (Instr.recognise(&magic) == Some(INDEXED)).then(|| input.open()?.into_bytes())?.ok()
}

pub(super) fn sample(path: &Path, options: &Options) -> Result<SampleProfile> {
    as_read(one(path, "sample")?, options)
}

/// `profile` after the options of [`SAMPLE_READING`].
pub(super) fn as_read(mut profile: SampleProfile, options: &Options) -> Result<SampleProfile> {
    profile.traits.has_fs_discriminators |= options.flag("profile-isfs");
    profile.summarizes_contexts = options.is_off("profile-summary-contextless");
    let passes =
        [("Base", 8), ("Pass1", 14), ("Pass2", 20), ("Pass3", 26), ("Pass4", 32), ("PassLast", 32)];
    match options.choice("fs-discriminator-pass", &passes)? {
        Some(bits @ ..32) if profile.traits.has_fs_discriminators => {
            profile.with_discriminator_bits((1 << bits) - 1)
        }
        _ => Ok(profile),
    }
}

/// The `hot` or `cold` threshold, as the options and the minimum count `at` a cutoff give it.
pub(super) fn threshold(
    options: &Options,
    which: &str,
    at: impl FnOnce(u32) -> Result<u64>,
) -> Result<u64> {
    use crate::distribution::{COLD_CUTOFF, HOT_CUTOFF, LLVM_CUTOFFS};
    let wanted = options
        .parsed(&format!("profile-summary-cutoff-{which}"))?
        .unwrap_or(if which == "hot" { HOT_CUTOFF } else { COLD_CUTOFF });
    let cutoff = LLVM_CUTOFFS.into_iter().find(|&cutoff| cutoff >= wanted).unwrap_or(COLD_CUTOFF);
    options.parsed(&format!("profile-summary-{which}-count"))?.map_or_else(|| at(cutoff), Ok)
}
