//! The command line of `merge-fdata`.

use std::cmp::Reverse;

use bstr::ByteSlice;

use super::inputs::{self, FailureMode};
use super::merge::failure;
use super::messages::Messages;
use super::options::{Options, Table};
use super::print;
use crate::bolt::yaml::{Function, YamlProfile};
use crate::encode::report_saturation;
use crate::error::{Error, Result};
use crate::family::WriteOptions;
use crate::io::Input;

pub(super) const OPTIONS: Table = &[
    (
        "print=ORDER",
        "List the functions of a YAML profile on standard error, by `exec` or `branches`",
    ),
    ("q", "Do not write the merged YAML profile"),
];

/// The column past which merge-fdata breaks lines.
const WIDTH: usize = 70;

/// What functions are ranked by, and the words for that.
type Ranking = (fn(&Function) -> u64, &'static str);

fn branches(function: &Function) -> u64 {
    function
        .blocks
        .iter()
        .flat_map(|block| &block.succ)
        .map(|edge| edge.cnt)
        .fold(0, u64::saturating_add)
}

pub(super) fn run(options: &Options, _: &str) -> Result<()> {
    let rankings: [(_, Option<Ranking>); 3] = [
        ("none", None),
        ("exec", Some((|function| function.exec, "execution count"))),
        ("branches", Some((branches, "total branch count"))),
    ];
    let ranking = options.choice("print", &rankings)?.flatten();
    let mut named = Vec::new();
    for path in &options.files {
        match path.as_os_str().as_encoded_bytes() {
            list if !path.exists() => {
                named.extend(list.split_str(",").map(|path| Input::new(path.to_path_lossy())))
            }
            _ => named.push(Input::new(path)),
        }
    }
    if named.is_empty() {
        return Err(Error::usage("Not enough positional command line arguments specified!"));
    }
    let inputs = inputs::resolve(named, options.path("output").as_deref())?;
    let merged = inputs::merge(&inputs, "bolt", Default::default(), FailureMode::Any)?
        .ok_or_else(|| failure("found no profile to read"))?;
    report_saturation(&*merged, &Messages);
    let Some(yaml) = merged.as_a::<YamlProfile>() else {
        Messages::plain("Using legacy profile format.");
        print(options, |out| {
            merged.encode(merged.encoding(), &WriteOptions::default(), &Messages, out)
        })?;
        Messages::plain(&format!("Profile from {} files merged.", inputs.len()));
        return Ok(());
    };
    inputs.iter().for_each(|input| Messages::plain(&format!("Merging data from {input}...")));
    if !options.flag("q") {
        print(options, |out| yaml.write_yaml(WIDTH, out))?;
    }
    Messages::plain(&format!(
        "Data for {} unique objects successfully merged.",
        yaml.functions.len()
    ));
    if let Some((count, words)) = ranking {
        Messages::plain(&format!("Functions sorted by {words}:"));
        let mut functions: Vec<_> = yaml
            .functions
            .iter()
            .map(|function| (count(function), function.name.as_bstr()))
            .collect();
        functions.sort_by_key(|&(count, _)| Reverse(count));
        functions
            .into_iter()
            .for_each(|(count, name)| Messages::plain(&format!("{name} : {count}")));
    }
    Ok(())
}
