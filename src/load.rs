//! Reading many inputs of any kind, and deciding what a bad one means.

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use crate::error::{Error, ErrorKind, Result};
use crate::family::{Family, Origin, Profile, ReadOptions, Session, Source, kind_of};
use crate::io::{Content, Input, inputs, parallel};
use crate::monitor::{Monitor, Quiet};
use crate::text::counted;
use crate::{registry, stream};

/// How to read a command's inputs.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// Go on without bad inputs, as long as they are at most this percentage of all.
    pub skip_bad: Option<f64>,
    /// Take a file of any other family for no profile.
    pub family: Option<&'static str>,
    /// How to read each file.
    pub read: ReadOptions,
}

/// A profile, and where it came from.
pub struct Loaded {
    /// The profile.
    pub profile: Box<dyn Profile>,
    /// Its name in messages, and its weight.
    pub origin: Origin,
    /// The file that it was first read from, for the stream's `source`.
    pub source: Option<Vec<u8>>,
}

/// An input whose start has been looked at.
pub(crate) enum Opened {
    /// A regular file with nothing in it.
    Empty,
    Stream(Box<dyn Read + Send>),
    File(&'static dyn Family, Source),
}

impl Opened {
    pub fn new(content: Content, name: &Arc<str>) -> Result<Opened> {
        let recognise = || {
            if content.is_blank() && !content.is_regular_file() {
                return Err(Error::new(ErrorKind::BrokenStream, "the pipe is empty")
                    .advise("the stage before this one failed, or a filter dropped every record"));
            }
            if content.is_blank() {
                return Ok(Opened::Empty);
            }
            if stream::is_stream(content.head()) {
                return Ok(Opened::Stream(content.into_reader()));
            }
            let (family, encoding) = registry::recognise(content.head())?;
            Ok(Opened::File(
                family,
                Source { name: name.clone(), encoding, bytes: content.into_bytes()? },
            ))
        };
        recognise().map_err(|error| error.in_file(name))
    }
}

/// Reads a recognised file, naming it in any error.
pub(crate) fn read_source(
    family: &dyn Family,
    source: &Source,
    session: &Session,
) -> Result<Box<dyn Profile>> {
    family
        .read(source, session)
        .map_err(|error| error.about(kind_of(family, source.encoding)).in_file(&source.name))
}

/// What became of a command's inputs.
#[derive(Default)]
#[must_use = "bad inputs fail the command only in `Tally::verdict`"]
pub struct Tally {
    good: usize,
    profiles: usize,
    empty: usize,
    passed_over: usize,
    bad: Vec<Error>,
    /// Whether a bad input has already had an effect, so that it cannot be skipped.
    is_tainted: bool,
}

enum Prepared {
    Empty,
    Stream(Box<dyn Read + Send>),
    Profile(Box<dyn Profile>),
}

/// Passes every profile of `inputs` to `consume`, in order. Files are read on many threads.
///
/// A bad input does not stop the others, so that all get listed by [`Tally::verdict`].
pub fn each(
    inputs: &[Input],
    options: &LoadOptions,
    monitor: &dyn Monitor,
    mut consume: impl FnMut(Loaded) -> Result<()> + Send,
) -> Result<Tally> {
    let session = Session::new(options.read.clone(), inputs.len());
    let prepare = |input: &Input, name: &Arc<str>| match Opened::new(input.open()?, name)? {
        Opened::Empty => Ok(Prepared::Empty),
        Opened::Stream(reader) => Ok(Prepared::Stream(reader)),
        Opened::File(family, source)
            if options.family.is_some_and(|wanted| wanted != family.name()) =>
        {
            Err(Error::new(
                ErrorKind::NotAProfile,
                format!("this is of the kind {}", kind_of(family, source.encoding)),
            )
            .in_file(name))
        }
        Opened::File(family, source) => {
            let profile = read_source(family, &source, &session)?;
            // Only an input that may be skipped has to be sound before any of it is used.
            if options.skip_bad.is_some() {
                profile.check()?;
            }
            Ok(Prepared::Profile(profile))
        }
    };
    let mut tally = Tally::default();
    monitor.stage("reading", (inputs.len() > 1).then_some(inputs.len() as u64));
    parallel::pipeline(
        inputs.iter(),
        |(): &mut (), input| {
            let name: Arc<str> = input.to_string().into();
            Ok((input, prepare(input, &name), name))
        },
        |(input, prepared, name)| {
            monitor.step();
            tally.take(input, name, prepared, &mut consume)
        },
    )?;
    Ok(tally)
}

impl Tally {
    fn take(
        &mut self,
        input: &Input,
        name: Arc<str>,
        prepared: Result<Prepared>,
        consume: &mut (impl FnMut(Loaded) -> Result<()> + Send),
    ) -> Result<()> {
        let mut pass_on = |profile, name, source| {
            self.profiles += 1;
            consume(Loaded { profile, origin: Origin { name, weight: input.weight }, source })
        };
        let used = match prepared {
            Ok(Prepared::Profile(profile)) => {
                pass_on(profile, name, Some(input.path.as_os_str().as_encoded_bytes().to_vec()))
            }
            Ok(Prepared::Stream(reader)) => {
                stream::read(reader, &name, |next| pass_on(next.profile, next.name, next.source))
            }
            Ok(Prepared::Empty) => {
                self.empty += 1;
                return Ok(());
            }
            Err(error) => {
                match error.kind() {
                    ErrorKind::Usage => return Err(error),
                    _ if input.may_pass_over(&error) => self.passed_over += 1,
                    kind => {
                        self.is_tainted |= kind == ErrorKind::BrokenStream;
                        self.bad.push(error);
                    }
                }
                return Ok(());
            }
        };
        self.good += 1;
        self.absorb(used).map(drop)
    }

    /// Counts damage that came to light while inputs were in use. Other errors pass through.
    pub fn absorb<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        use ErrorKind::{BadInputs, BrokenStream, Damaged, Unsupported};
        match result {
            Ok(value) => Ok(Some(value)),
            Err(error)
                if matches!(error.kind(), BadInputs | BrokenStream | Damaged | Unsupported) =>
            {
                let causes = error.into_causes();
                self.good = self.good.saturating_sub(causes.len());
                self.bad.extend(causes);
                self.is_tainted = true;
                Ok(None)
            }
            // A bad input may well be the reason for whatever went wrong next.
            Err(error) if !self.bad.is_empty() => {
                Err(error.caused_by(std::mem::take(&mut self.bad)))
            }
            Err(error) => Err(error),
        }
    }

    /// Whether the result is whole without the bad inputs.
    pub fn can_skip_bad(&self) -> bool {
        !self.is_tainted
    }

    /// What was wrong with each bad input, for a caller that has its own verdict.
    pub fn into_bad(self) -> Vec<Error> {
        self.bad
    }

    /// Fails if bad inputs must fail the command or nothing was read; else reports what was left out.
    pub fn verdict(mut self, options: &LoadOptions, monitor: &dyn Monitor) -> Result<()> {
        let (bad, all) = (self.bad.len(), self.bad.len() + self.good);
        let budget = options.skip_bad.filter(|_| !self.is_tainted && self.good > 0);
        if bad > 0 && budget.is_none_or(|percent| 100.0 * bad as f64 > percent * all as f64) {
            if all == 1 {
                return Err(self.bad.remove(0));
            }
            let error = Error::bad_inputs(self.bad, all);
            let is_stream = |cause: &Error| cause.kind() == ErrorKind::BrokenStream;
            return Err(match budget {
                Some(percent) => {
                    error.advise(format!("that is more than the {percent}% that --skip-bad allows"))
                }
                None if options.skip_bad.is_some() && self.is_tainted => {
                    error.advise("a record stream that is cut or damaged is never skipped")
                }
                None if self.good == 0 || error.causes().iter().any(is_stream) => error,
                None => error.advise("--skip-bad goes on without bad inputs"),
            });
        }
        let (empty, others) =
            (counted(self.empty, "empty file"), counted(self.passed_over, "file"));
        if self.profiles == 0 {
            let mut message = String::from("found no profile to read");
            if self.empty > 0 {
                message += &format!("; {empty}");
            }
            if self.passed_over > 0 {
                message += &format!("; {others} of other kinds");
            }
            return Err(Error::new(ErrorKind::NotAProfile, message)
                .advise("check the paths, and that the profiled program exited normally"));
        }
        for error in &self.bad {
            monitor.warn(error.to_string().lines().next().unwrap_or_default());
        }
        for (count, message) in [
            (bad, format!("skipped {bad} of {all} inputs as bad")),
            (self.empty, format!("passed over {empty}")),
            (self.passed_over, format!("passed over {others} that held no profile")),
        ] {
            if count > 0 {
                monitor.warn(&message);
            }
        }
        Ok(())
    }
}

/// The one profile that `inputs` hold between them.
pub fn one(inputs: &[Input], options: &LoadOptions, monitor: &dyn Monitor) -> Result<Loaded> {
    let mut found: Option<Loaded> = None;
    let tally = each(inputs, options, monitor, |loaded| match &found {
        None => {
            found = Some(loaded);
            Ok(())
        }
        Some(first) => {
            let (first, second) = (&first.origin.name, loaded.origin.name);
            let message =
                format!("this command takes one profile, but got several: {first}, {second}");
            Err(Error::new(ErrorKind::Conflict, message)
                .advise("add them up first with prof-merge"))
        }
    })?;
    tally.verdict(options, monitor)?;
    Ok(found.expect("the verdict fails if there is no profile"))
}

/// The one profile in the file or directory at `path`.
pub fn open(path: impl Into<PathBuf>) -> Result<Box<dyn Profile>> {
    let inputs = inputs::expand(vec![Input::new(path)], None)?;
    Ok(one(&inputs, &LoadOptions::default(), &Quiet)?.profile)
}

/// The profiles in `bytes`, which messages will call `name`. Only a stream can hold several.
pub fn from_bytes(bytes: Vec<u8>, name: &str) -> Result<Vec<Box<dyn Profile>>> {
    let name = Arc::from(name);
    let mut profiles = Vec::new();
    match Opened::new(
        Content::from_bytes(bytes.into()).map_err(|error| error.in_file(&name))?,
        &name,
    )? {
        Opened::Empty => {}
        Opened::File(family, source) => {
            profiles.push(read_source(family, &source, &Session::default())?)
        }
        Opened::Stream(reader) => stream::read(reader, &name, |next| {
            profiles.push(next.profile);
            Ok(())
        })?,
    }
    Ok(profiles)
}
