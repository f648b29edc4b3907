//! Output that is either whole or absent.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::os;
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::text::escape_controls;

/// Ends the name of an output until it is complete.
pub(super) const TEMPORARY_SUFFIX: &str = ".profpipe-partial";

/// Anything that a profile can be written to.
pub type Sink<'a> = &'a mut (dyn Write + Send);

/// A command's output. A regular file changes only in [`Output::commit`], by one rename; pipes
/// and devices are written to directly.
pub struct Output {
    file: BufWriter<File>,
    name: String,
    is_terminal: bool,
    rename: Option<(TempPath, PathBuf)>,
}

impl Output {
    /// Opens `path` for writing; `None` and `-` are standard output.
    pub fn create(path: Option<&Path>, monitor: &dyn Monitor) -> Result<Output> {
        let path = path.filter(|path| path.as_os_str() != "-");
        let name = path.map_or("standard output".into(), |path| path.display().to_string());
        let opened = match path {
            Some(path) => open(path),
            None => os::as_file(io::stdout()).map(|file| (file, None)),
        };
        let (file, rename) = opened.map_err(|error| write_error(error, &name))?;
        os::enlarge_pipe(&file);
        let is_terminal = file.is_terminal();
        if is_terminal {
            monitor.hide_progress();
        }
        Ok(Output { file: BufWriter::with_capacity(32 << 10, file), name, is_terminal, rename })
    }

    /// Whether a person is looking. Control characters are then spelled out, not sent.
    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// Completes the output. Dropping it instead leaves an old file as it was.
    pub fn commit(mut self) -> Result<()> {
        self.flush()?;
        drop(self.file);
        match self.rename {
            Some((temporary, target)) => {
                temporary.persist(target).map_err(|failure| write_error(failure.error, &self.name))
            }
            None => Ok(()),
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = if self.is_terminal {
            self.file.write_all(escape_controls(bytes, &['\n', '\t']).as_bytes())
        } else {
            self.file.write_all(bytes)
        };
        written.map_err(|error| write_error(error, &self.name))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(self.file.flush().map_err(|error| write_error(error, &self.name))?)
    }
}

fn write_error(error: io::Error, name: &str) -> Error {
    Error::from(error).in_file(format_args!("cannot write {name}"))
}

fn open(path: &Path) -> io::Result<(File, Option<(TempPath, PathBuf)>)> {
    let old = match fs::metadata(path) {
        Ok(old) => Some(old),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let target = follow_links(path).filter(|_| old.as_ref().is_none_or(fs::Metadata::is_file));
    let Some(target) = target else {
        return Ok((File::options().append(true).open(path)?, None));
    };
    let directory = target.parent().filter(|parent| !parent.as_os_str().is_empty());
    // Unlike tempfile's own files, this one gets the usual permissions.
    let temporary = tempfile::Builder::new()
        .prefix(".")
        .suffix(TEMPORARY_SUFFIX)
        .make_in(directory.unwrap_or(Path::new(".")), |path| File::create_new(path))?;
    let (file, temporary) = temporary.into_parts();
    if let Some(old) = old {
        file.set_permissions(old.permissions())?;
    }
    Ok((file, Some((temporary, target))))
}

/// The file to replace so that links to it stay links. `None` for a name such as `/dev/stdout`,
/// which stands for an open descriptor that a rename would leave behind.
fn follow_links(path: &Path) -> Option<PathBuf> {
    const MOST_LINKS: usize = 64;
    let mut path = path.to_path_buf();
    for _ in 0..MOST_LINKS {
        if path.starts_with("/proc") || path.starts_with("/dev/fd") {
            return None;
        }
        let Ok(link) = fs::read_link(&path) else { return Some(path) };
        path.pop();
        path.push(link);
    }
    None
}
