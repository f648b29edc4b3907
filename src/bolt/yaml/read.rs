//! Reading YAML profiles, and their records in a stream.

use std::sync::Mutex;

use bstr::ByteSlice;
use serde::{Deserialize, Deserializer};

use super::YamlProfile;
use super::decode::Decoder;
use super::general::General;
use super::model::{Function, Header};
use super::probes::ProbeTable;
use super::scanner::Scanner;
use crate::error::{Error, Place, Result};
use crate::family::{Assembler, Description, Profile, Releases, Source, Version};
use crate::io::Bytes;
use crate::io::parallel::lock;
use crate::json::read::{Located, Number};
use crate::text::content_lines;

pub(in crate::bolt) fn recognise(head: &[u8]) -> bool {
    let has = |key: &str| head.contains_str(key);
    let first = content_lines(head)
        .find(|line| {
            !line.starts_with(b"%") && !line.starts_with(b"---") && line.trim_ascii() != b"{"
        })
        .unwrap_or_default();
    let keys = ["header", "functions", "pseudo_probe_desc"];
    let starts_with_a_key = keys
        .iter()
        .any(|key| first.trim_start_with(|c| " \t{\"'".contains(c)).starts_with_str(key));
    ((starts_with_a_key || head.starts_with(b"--- {"))
        && (has("profile-version") || has("nblocks") || (has("gh") && has("gs") && has(keys[2]))))
        || (head.starts_with(b"---") && first == b"header:" && head.len() < 32)
}

#[derive(Deserialize)]
struct Document {
    header: Versioned,
    functions: Vec<Checked>,
    #[serde(default)]
    pseudo_probe_desc: ProbeTable,
}

struct Versioned(Header);

impl<'de> Deserialize<'de> for Versioned {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Versioned, D::Error> {
        let header = Header::deserialize(deserializer)?;
        match header.version {
            Some(Number(1)) => Ok(Versioned(header)),
            Some(Number(other)) => Err(serde::de::Error::custom(format_args!(
                "expected `profile-version` 1, found {other}"
            ))),
            None => Err(serde::de::Error::missing_field("profile-version")),
        }
    }
}

struct Checked(Function);

impl<'de> Deserialize<'de> for Checked {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Checked, D::Error> {
        let function = Function::deserialize(deserializer)?;
        function.check().map(|()| Checked(function)).map_err(serde::de::Error::custom)
    }
}

fn scan(text: &Bytes) -> Result<Document> {
    let mut decoder = Decoder::new(Scanner::new(text));
    let document = Document::deserialize(&mut decoder)?;
    decoder.parser.finish().map(|()| document)
}

fn parse(text: &[u8]) -> Result<Document> {
    let text = str::from_utf8(text).map_err(|error| {
        Error::expected("text in UTF-8").at(Place::line_of(text, error.valid_up_to()))
    })?;
    let mut decoder = Decoder::new(General::new(text));
    let document = Document::deserialize(&mut decoder)
        .and_then(|document| decoder.parser.finish().map(|()| document));
    document.map_err(|error| error.at(decoder.parser.place()))
}

pub(in crate::bolt) fn read(source: &Source) -> Result<YamlProfile> {
    let text = &source.bytes;
    // Other programs may leave the end marker out, but BOLT, known by its padding, never does.
    let is_bolts =
        text.starts_with(b"---") && text[..text.len().min(128)].contains_str("binary-name:     ");
    let end = || Place::line_of(text, text.trim_ascii_end().len());
    if is_bolts && text.rfind("\n...").is_none() {
        return Err(Error::expected(
            "the line `...` that ends a profile, which may have been cut short",
        )
        .at(end())
        .advise("make the file again, or if it is whole, add that line"));
    }
    let Document { header: Versioned(mut header), functions, pseudo_probe_desc } =
        scan(text).or_else(|_| parse(text))?;
    let mut functions: Vec<Function> = functions.into_iter().map(|checked| checked.0).collect();
    header.probe_checksums =
        pseudo_probe_desc.decode(&mut functions).map_err(|error| error.at(end()))?;
    Ok(YamlProfile { header, functions, is_saturated: false })
}

pub(in crate::bolt) fn describe(source: &Source) -> Description {
    let text = &source.bytes;
    // Where the header comes first, it can be read without the functions, which may be damaged.
    let start = text.find("\nfunctions:").map(|end| [&text[..end], b"\nfunctions: []\n"].concat());
    let Some(document) = start.and_then(|start| parse(&start).ok()).or_else(|| parse(text).ok())
    else {
        return Description::default();
    };
    let header = document.header.0;
    let oldest = [("hash-func", 18), ("dfs-order", 17)]
        .into_iter()
        .find(|(key, _)| text[..text.len().min(4096)].contains_str(key));
    Description {
        version: Some(Version::Number(1)),
        traits: header.words(),
        build_ids: header.known_build_id().map(String::from).into_iter().collect(),
        readers: vec![Releases::llvm(oldest.map_or(14, |(_, release)| release), None)],
    }
}

pub(in crate::bolt) struct StreamAssembler {
    header: Header,
    /// Each run of records, with its line.
    runs: Mutex<Vec<(u64, Vec<Function>)>>,
}

impl StreamAssembler {
    pub fn new(record: Located<'_>) -> Result<StreamAssembler> {
        #[derive(Deserialize)]
        struct Probed {
            guid: Number,
            checksum: Number,
        }
        #[derive(Deserialize)]
        struct Table {
            #[serde(default)]
            probe_checksums: Vec<Probed>,
        }
        let checksums = record
            .parse::<Table>()?
            .probe_checksums
            .into_iter()
            .map(|probed| (probed.guid.0, probed.checksum.0));
        let header = Header { probe_checksums: checksums.collect(), ..record.parse()? };
        Ok(StreamAssembler { header, runs: Mutex::default() })
    }
}

impl Assembler for StreamAssembler {
    fn add(&self, records: &[Located<'_>]) -> Result<()> {
        let functions =
            records.iter().map(|record| Ok(record.parse::<Checked>()?.0)).collect::<Result<_>>()?;
        lock(&self.runs).push((records.first().map_or(0, |record| record.line), functions));
        Ok(())
    }

    fn finish(&self) -> Result<Box<dyn Profile>> {
        let mut runs = std::mem::take(&mut *lock(&self.runs));
        runs.sort_by_key(|(line, _)| *line);
        let functions = runs.into_iter().flat_map(|(_, functions)| functions).collect();
        Ok(Box::new(YamlProfile { header: self.header.clone(), functions, is_saturated: false }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROFILE: &str = "---\nheader:\n  profile-version: 1\n  binary-name:     'a b'\n  profile-flags:   [ lbr ]\n\
        functions:\n  - name:            f.1\n    fid:             2\n    hash:            0xAB\n    exec: 3\n    nblocks: 2\n    blocks:\n\
        \x20     - bid: 0\n        insns: 1\n        calls: [ { off: 0x4, fid: 5, \n                 cnt: 1 } ]\n        probes: [ {  }, { blk: [ 1, 2 ] } ]\n\
        \x20     - bid: 1\n        insns:         4\n...\n";

    #[test]
    fn whatever_the_scanner_reads_the_general_parser_reads_alike() {
        let shown = |document: Document| {
            format!(
                "{:?}",
                (document.header.0, Vec::from_iter(document.functions.into_iter().map(|f| f.0)))
            )
        };
        let mut scanned = 0;
        for position in 0..PROFILE.len() {
            for (removed, put) in [0, 1].into_iter().flat_map(|removed| {
                ["", " ", "\n", "#", ":", "-", "'", ",", "7", "\t", "&"].map(|put| (removed, put))
            }) {
                let text = [&PROFILE[..position], put, &PROFILE[position + removed..]].concat();
                // YAML wants the lines inside brackets indented; LLVM and the scanner do not.
                let is_unindented = |error: &Error| error.to_string().contains("indent");
                match (scan(&text.clone().into_bytes().into()), parse(text.as_bytes())) {
                    (Ok(fast), Ok(general)) => {
                        assert_eq!(shown(fast), shown(general), "{text}");
                        scanned += 1;
                    }
                    (Ok(_), Err(error)) => assert!(is_unindented(&error), "{error}\n{text}"),
                    (Err(_), _) => assert_ne!(text, PROFILE),
                }
            }
        }
        assert!(scanned > 500, "{scanned}");
    }
}
