//! Writes the manual pages and shell completions into a folder, from the definitions of the flags.

use std::path::PathBuf;
use std::{env, fs, io};

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use profpipe::cli::{decode, detect, diff, encode, filter, json, merge, report, summarize};
use profpipe::compat;

fn main() -> io::Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or(io::Error::other("name a folder"))?);
    let commands: [Command; 10] = [
        decode::Decode::command(),
        detect::Detect::command(),
        diff::Diff::command(),
        encode::Encode::command(),
        filter::Filter::command(),
        json::Json::command(),
        merge::Merge::command(),
        report::Report::command(),
        summarize::Summarize::command(),
        compat::command(),
    ];
    for mut command in commands {
        for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
            let (name, folder) = (command.get_name().to_string(), folder.join(shell.to_string()));
            fs::create_dir_all(&folder)?;
            clap_complete::generate_to(shell, &mut command, name, folder)?;
        }
        fs::create_dir_all(folder.join("man1"))?;
        clap_mangen::generate_to(command, folder.join("man1"))?;
    }
    Ok(())
}
