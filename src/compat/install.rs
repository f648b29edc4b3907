//! `install`: links under the names of LLVM's tools, in a directory that the user chooses.

use std::{env, fs};

use super::merge::failure;
use super::options::Options;
use super::{files, print};
use crate::error::{Error, Result};
use crate::io::os;

pub(super) fn run(options: &Options, _: &str) -> Result<()> {
    let [directory] = files(options)?;
    let (program, directory) = (env::current_exe()?, std::path::absolute(directory)?);
    let links = ["llvm-profdata", "merge-fdata"]
        .map(|name| directory.join(format!("{name}{}", env::consts::EXE_SUFFIX)));
    let is_ours = |link: &std::path::PathBuf| {
        fs::read_link(link).is_ok_and(|target| target.file_name() == program.file_name())
    };
    if let Some(other) = links.iter().find(|link| link.symlink_metadata().is_ok() && !is_ours(link))
    {
        return Err(failure("this is another program, and is left alone")
            .in_file(other.display())
            .advise("choose a directory of its own"));
    }
    for link in &links {
        let make = || {
            fs::create_dir_all(&directory)?;
            is_ours(link).then(|| fs::remove_file(link)).transpose()?;
            os::link(&program, link)
        };
        make().map_err(|error| Error::from(error).in_file(link.display()))?;
    }
    let word = |path: &std::path::Path| {
        shlex::bytes::try_quote(path.as_os_str().as_encoded_bytes())
            .map(|word| String::from_utf8_lossy(&word).into_owned())
            .unwrap_or_default()
    };
    let (directory, profdata) = (word(&directory), word(&links[0]));
    print(options, |out| {
        Ok(write!(
            out,
            "# Linked llvm-profdata and merge-fdata. Nothing uses them until you set one of these:\n\
            export PATH={directory}:\"$PATH\"\nexport LLVM_PROFDATA={profdata}\n\
            # For grcov, link llvm-cov into the same directory and pass it as --llvm-path.\n"
        )?)
    })
}
