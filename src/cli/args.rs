//! Flags that several commands share.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;

use crate::encode::{Target, writable_encodings};
use crate::error::{Error, Result};
use crate::family::{ReadOptions, WriteOptions, llvm_major};
use crate::io::{Input, Output, inputs};
use crate::load::{self, LoadOptions, Loaded};
use crate::monitor::Monitor;
use crate::sheet::{Sheet, SheetFormat};
use crate::stream::STREAM;
use crate::text::percent;

/// What to read.
#[derive(clap::Args)]
pub struct Inputs {
    /// Files, directories, pipes, or - for standard input, which is the default
    #[arg(value_name = "INPUT")]
    paths: Vec<PathBuf>,

    /// Read more inputs from LIST, one a line
    #[arg(short = 'f', long = "input-files", value_name = "LIST")]
    lists: Vec<PathBuf>,

    #[command(flatten)]
    pub(super) common: Common,
}

/// The flags that every command has.
#[derive(clap::Args)]
pub struct Common {
    /// Use at most N threads [default: one a core]
    #[arg(short, long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    pub(super) jobs: u16,

    /// The debug information behind raw profiles built with -profile-correlate=debug-info; may repeat
    #[arg(long, value_name = "FILE", help_heading = INSTR)]
    debug_info: Vec<PathBuf>,

    /// The unstripped binary behind raw profiles built with -profile-correlate=binary; may repeat
    #[arg(long, value_name = "FILE", help_heading = INSTR)]
    binary_file: Vec<PathBuf>,

    /// Read the counts of an indexed profile and leave its MemProf section behind
    #[arg(long, help_heading = INSTR)]
    drop_memprof: bool,
}

const INSTR: &str = "Reading instrumentation profiles";

impl Common {
    /// The one profile at `path`.
    pub(super) fn one(&self, path: &Path, monitor: &dyn Monitor) -> Result<Loaded> {
        load::one(&inputs::expand(vec![Input::new(path)], None)?, &self.load_options(), monitor)
    }

    pub(super) fn load_options(&self) -> LoadOptions {
        let binaries = [&self.debug_info[..], &self.binary_file].concat();
        LoadOptions {
            skip_bad: None,
            family: None,
            read: ReadOptions {
                binaries,
                drop_memprof: self.drop_memprof,
                ..ReadOptions::default()
            },
        }
    }
}

impl Inputs {
    pub(super) fn is_only_stdin(&self) -> bool {
        self.lists.is_empty() && self.paths.iter().all(|path| path.as_os_str() == "-")
    }

    /// All files to read, in order: plain arguments, `weighted` ones, then those of lists.
    pub(super) fn resolve_weighted(
        &self,
        weighted: &[Input],
        output: Option<&Path>,
    ) -> Result<Vec<Input>> {
        let mut all: Vec<Input> =
            self.paths.iter().map(Input::new).chain(weighted.iter().cloned()).collect();
        if all.is_empty() && self.lists.is_empty() {
            all.push(Input::new("-"));
        }
        for list in &self.lists {
            all.extend(inputs::read_list(&Input::new(list))?);
        }
        inputs::expand(all, output)
    }

    /// All files to read, for a command that has no use for weights.
    pub(super) fn resolve(&self, output: Option<&Path>) -> Result<Vec<Input>> {
        let all = self.resolve_weighted(&[], output)?;
        match all.iter().find(|input| input.weight != 1) {
            Some(input) => Err(Error::usage("only a merge takes weights")
                .in_file(input)
                .advise("give the list to prof-merge")),
            None => Ok(all),
        }
    }

    /// The one profile of a command that needs exactly one.
    pub(super) fn one(&self, output: Option<&Path>, monitor: &dyn Monitor) -> Result<Loaded> {
        load::one(&self.resolve(output)?, &self.common.load_options(), monitor)
    }
}

/// What a bad input means.
#[derive(clap::Args)]
pub struct SkipBad {
    /// Go on without bad inputs, if they are at most PERCENT of all and one good input is left
    #[arg(long, value_name = "PERCENT", num_args = 0..=1, require_equals = true, default_missing_value = "100", value_parser = percent)]
    skip_bad: Option<f64>,
}

impl SkipBad {
    pub(super) fn load_options(&self, inputs: &Inputs) -> LoadOptions {
        LoadOptions { skip_bad: self.skip_bad, ..inputs.common.load_options() }
    }
}

/// Where to write.
#[derive(clap::Args)]
pub struct OutputPath {
    /// Write to FILE, which is replaced only on success; - is standard output
    #[arg(short, long = "output", value_name = "FILE")]
    output: Option<PathBuf>,
}

impl OutputPath {
    pub(super) fn path(&self) -> Option<&Path> {
        self.output.as_deref()
    }
}

/// Where and how to print figures.
#[derive(clap::Args)]
pub struct SheetOutput {
    /// How to print the figures
    #[arg(long, value_enum, default_value_t)]
    format: SheetFormat,

    #[command(flatten)]
    pub(super) output: OutputPath,
}

impl SheetOutput {
    pub(super) fn write(&self, sheet: &Sheet, monitor: &dyn Monitor) -> Result<()> {
        let mut output = Output::create(self.output.path(), monitor)?;
        output.write_all(&sheet.render(self.format)?)?;
        output.commit()
    }
}

/// Where and how to write a profile.
#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Destination {
    #[command(flatten)]
    output: OutputPath,

    /// The encoding [default: what FILE's name says, else the family's native one]
    #[arg(long, value_name = "ENCODING", value_parser = PossibleValuesParser::new(writable_encodings()))]
    format: Option<String>,

    /// Leave out what the encoding cannot hold, instead of refusing
    #[arg(long)]
    lossy: bool,

    /// Compress the sections of an extbinary profile
    #[arg(long)]
    compress: bool,

    /// Store MD5 hashes instead of names in an extbinary profile
    #[arg(long)]
    use_md5: bool,

    /// Leave the functions that never ran out of an instrumentation profile
    #[arg(long)]
    sparse: bool,

    /// Write an instrumentation profile for this LLVM release [default: $PROF_LLVM, else the one
    /// behind the inputs]
    #[arg(long, value_name = "MAJOR", value_parser = llvm_major)]
    llvm: Option<u32>,
}

impl Destination {
    /// The target of a stage that writes the stream unless it is given a file.
    pub(super) fn target_or_stream(&self) -> Result<Target> {
        let mut target = self.target()?;
        if target.path.is_none() {
            target.format.get_or_insert(STREAM.name.into());
        }
        Ok(target)
    }

    pub(super) fn target(&self) -> Result<Target> {
        let Destination { lossy, compress, use_md5, sparse, llvm, .. } = *self;
        let options = WriteOptions {
            lossy,
            compress,
            use_md5,
            sparse,
            llvm,
            ..WriteOptions::from_environment()?
        };
        Ok(Target { path: self.output.output.clone(), format: self.format.clone(), options })
    }
}
