//! The command lines of `llvm-profdata` 22 and `merge-fdata`: flags and printing over the library.

mod inputs;
mod install;
mod merge;
mod merge_fdata;
mod merge_instr;
mod merge_sample;
mod messages;
mod options;
mod order;
mod overlap_instr;
mod overlap_sample;
mod show;
mod show_instr;
mod show_sample;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use messages::Messages;
use options::{Options, Table};

use crate::error::{Error, ErrorKind, Result};
use crate::io::{Output, Sink, os};
use crate::monitor::Quiet;

/// The release of LLVM whose tools these mirror.
const MIRRORED: &str = "22.1.8";

const EXAMPLES: &str = "Examples:
  prof-compat merge -sparse -o app.profdata raw/
  prof-compat show --all-functions app.profdata
  prof-compat install ~/llvm-shims";

const OUTPUT: Table = &[("o|output=FILE", "Write to FILE, not to standard output")];

const OVERLAP: Table = &[
    ("instr", "Compare instrumentation profiles (the default)"),
    ("sample", "Compare sample profiles"),
    ("cs", "Compare the context-sensitive counts"),
    ("function=TEXT", "List the functions whose name holds TEXT"),
    ("value-cutoff=N", "List the functions whose largest test count reaches N"),
    ("similarity-cutoff=PPM", "List the sampled functions that are less alike than this"),
];

struct Subcommand {
    name: &'static str,
    usage: &'static str,
    tables: &'static [Table],
    run: fn(&Options, &str) -> Result<()>,
}

const SUBCOMMANDS: [Subcommand; 5] = [
    Subcommand { name: "merge", usage: "<filename...>", tables: merge::TABLES, run: merge::run },
    Subcommand {
        name: "order",
        usage: "<profdata-file>",
        tables: &[OUTPUT, order::OPTIONS],
        run: order::run,
    },
    Subcommand {
        name: "overlap",
        usage: "<base profile file> <test profile file>",
        tables: &[OUTPUT, OVERLAP, inputs::SAMPLE_READING],
        run: overlap,
    },
    Subcommand { name: "show", usage: "<profdata-file>", tables: show::TABLES, run: show::run },
    Subcommand { name: "install", usage: "<directory>", tables: &[], run: install::run },
];

const MERGE_FDATA: Subcommand = Subcommand {
    name: "",
    usage: "<fdata1> [<fdata2>]...",
    tables: &[OUTPUT, merge_fdata::OPTIONS],
    run: merge_fdata::run,
};

/// Runs the tool that the process's name and arguments ask for. Exit status: 0 done, 1 failed.
pub fn main() -> ExitCode {
    os::set_up_process();
    let mut arguments = std::env::args_os();
    let program = arguments.next().unwrap_or_default();
    let program = Path::new(&program).file_name().unwrap_or_default().to_string_lossy();
    match options::expand(arguments).and_then(|arguments| run(&program, arguments)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            match error.kind() {
                ErrorKind::ClosedPipe => {}
                ErrorKind::Usage => Messages::say(&program, &error),
                _ => Messages::error(&error),
            }
            ExitCode::FAILURE
        }
    }
}

fn run(program: &str, mut arguments: Vec<OsString>) -> Result<()> {
    let named = arguments
        .first()
        .and_then(|first| SUBCOMMANDS.iter().find(|subcommand| first == subcommand.name));
    let subcommand = if program.contains("merge-fdata") {
        Some(&MERGE_FDATA)
    } else {
        named.inspect(|_| drop(arguments.remove(0)))
    };
    let options =
        Options::parse(program, subcommand.map_or(&[], |subcommand| subcommand.tables), arguments)?;
    let text = match subcommand {
        _ if options.flag("version") => {
            format!("profpipe {}, mirroring LLVM version {MIRRORED}\n", env!("CARGO_PKG_VERSION"))
        }
        Some(Subcommand { name, usage, tables, .. }) if options.flag("help") => {
            format!(
                "USAGE: {} [options] {usage}\n\nOPTIONS:\n{}\n{EXAMPLES}\n",
                format!("{program} {name}").trim_end(),
                options::help(tables)
            )
        }
        None if options.flag("help") => overview(program),
        Some(subcommand) => return (subcommand.run)(&options, program),
        None => {
            return Err(Error::usage(match options.files.first() {
                Some(word) => {
                    format!("Unknown subcommand '{}'.  Try: '{program} --help'", word.display())
                }
                None => "No subcommand specified! Run llvm-profdata --help for usage.".into(),
            }));
        }
    };
    print(&Options::default(), |out| Ok(out.write_all(text.as_bytes())?))
}

fn overview(program: &str) -> String {
    let usages: String = SUBCOMMANDS
        .iter()
        .map(|Subcommand { name, usage, .. }| format!("  {program} {name} [options] {usage}\n"))
        .collect();
    format!(
        "OVERVIEW: {}\n\nUSAGE:\n{usages}\nEach subcommand has its own --help.\n\n{EXAMPLES}\n",
        command().get_about().unwrap_or_default()
    )
}

/// The subcommands and their options, for the manual page and the completions.
pub fn command() -> clap::Command {
    let subcommand = |Subcommand { name, usage, tables, .. }: &Subcommand| {
        let files =
            clap::Arg::new("files").help(usage).num_args(0..).value_hint(clap::ValueHint::AnyPath);
        clap::Command::new(name).args(options::arguments(tables)).arg(files)
    };
    let about = "Stand in for llvm-profdata, and under the name merge-fdata for merge-fdata";
    clap::Command::new("prof-compat")
        .about(about)
        .after_help(EXAMPLES)
        .disable_help_subcommand(true)
        .subcommands(SUBCOMMANDS.iter().map(subcommand))
}

/// Has `write` fill the output that `options` name.
fn print(options: &Options, write: impl FnOnce(Sink<'_>) -> Result<()>) -> Result<()> {
    let mut output = Output::create(options.path("output").as_deref(), &Quiet)?;
    write(&mut output)?;
    output.flush()?;
    output.commit()
}

/// The `N` files of a command that takes just so many.
fn files<const N: usize>(options: &Options) -> Result<&[std::path::PathBuf; N]> {
    let problem = if options.files.len() < N {
        "Not enough positional command line arguments specified!"
    } else {
        "Too many positional arguments specified!"
    };
    options.files[..].try_into().map_err(|_| Error::usage(problem))
}

fn overlap(options: &Options, _: &str) -> Result<()> {
    let run = if options.last_of(&["instr", "sample"]) == Some("sample") {
        overlap_sample::run
    } else {
        overlap_instr::run
    };
    let files = files(options)?;
    print(options, |out| run(options, files, out))
}

/// Appends `cells` as a line, each from its column on and at least one space after the last.
fn put_columns(out: &mut Vec<u8>, columns: &[usize], cells: &[impl AsRef<[u8]>]) {
    let start = out.len();
    for (&column, cell) in columns.iter().zip(cells) {
        let least = if out.len() == start { 0 } else { out.len() + 1 };
        out.resize(least.max(start + column), b' ');
        out.extend_from_slice(cell.as_ref());
    }
    out.push(b'\n');
}
