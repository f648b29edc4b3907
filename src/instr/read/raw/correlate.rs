//! Correlated raw profiles, which hold only counters. Their binary says whose those are.

use std::path::Path;
use std::sync::{Arc, Mutex};

use hashbrown::HashMap;
use object::{Object, ObjectSection};

use super::super::names::Chunks;
use super::dwarf::{self, DebugFunction};
use super::header::{RawHeader, Sections};
use super::module::{CountMap, Module, first_stray};
use super::record::{Bases, Format, RawRecord};
use crate::error::{Error, Place, Result};
use crate::family::Session;
use crate::io::parallel::lock;
use crate::io::{Bytes, Cursor, Input};
use crate::names::name_hash;
use crate::text::{Append, hex_digits};

struct Binary {
    name: String,
    bytes: Bytes,
    build_id: Option<Vec<u8>>,
    /// The sizes of its counters and its bitmap.
    section_sizes: [u64; 2],
    /// By the version word of the profiles.
    modules: HashMap<u64, Arc<Module>>,
}

#[derive(Default)]
struct Binaries(Mutex<Vec<Binary>>);

const SECTIONS: [&str; 2] = ["__llvm_prf_cnts", "__llvm_prf_bits"];

fn parse(bytes: &[u8]) -> Result<object::File<'_>> {
    object::File::parse(bytes)
        .map_err(|error| Error::usage(format!("expected an ELF file ({error})")))
}

impl Binary {
    fn open(path: &Path) -> Result<Binary> {
        let input = Input::new(path);
        // Without its binaries the whole command is pointless, so this is no fault of one input.
        let bytes = input
            .open()
            .and_then(|content| content.into_bytes())
            .map_err(|error| Error::usage(error.to_string()).in_file("cannot correlate"))?;
        let file = parse(&bytes).map_err(|error| error.in_file(&input))?;
        let build_id = file.build_id().ok().flatten().map(<[u8]>::to_vec);
        let section_sizes =
            SECTIONS.map(|name| file.section_by_name(name).map_or(0, |section| section.size()));
        Ok(Binary {
            name: input.to_string(),
            bytes: bytes.clone(),
            build_id,
            section_sizes,
            modules: HashMap::new(),
        })
    }

    fn debug_functions(&self) -> Result<Vec<DebugFunction>> {
        let file = parse(&self.bytes)?;
        let start = file.section_by_name(SECTIONS[0]).map_or(0, |section| section.address());
        dwarf::functions(&file, start..start.saturating_add(self.section_sizes[0])).map_err(
            |error| {
                Error::unsupported(format!(
                    "{} has debug information that we cannot read ({error})",
                    self.name
                ))
                .advise("build it again")
            },
        )
    }

    fn module(&self, chunks: &Chunks, raw: &RawHeader, sections: &Sections<'_>) -> Result<Module> {
        let file = parse(&self.bytes)?;
        let [counters, bitmap] =
            SECTIONS.map(|name| file.section_by_name(name).map_or(0, |section| section.address()));
        let data = |name| {
            file.section_by_name(name).and_then(|section| section.data().ok()).unwrap_or_default()
        };
        let bases = Bases {
            deltas: [counters, bitmap, 0],
            is_relative: false,
            is_present: [true, true, false],
        };
        let mut records: Vec<_> =
            Format::new(raw.machine, raw.version).records(data("__llvm_covdata"), bases).collect();
        let mut names = data("__llvm_covnames").to_vec();
        let lacks = |what: &str, advice: &str| {
            Error::unsupported(format!("{} {what}", self.name)).advise(advice)
        };
        if records.is_empty() {
            for DebugFunction { name, hash, offset, counters, .. } in self.debug_functions()? {
                let [offset, counters] =
                    [offset, counters].map(|number| u32::try_from(number).unwrap_or(u32::MAX));
                records.push(RawRecord {
                    name_hash: name_hash(&name),
                    hash,
                    offsets: [offset, 0, 0],
                    counters,
                    ..RawRecord::default()
                });
                names.put_uleb(name.len() as u64);
                names.put([&[0], &name[..]].concat());
            }
            if !records.is_empty() && !sections.bitmap.is_empty() {
                return Err(lacks(
                    "does not describe its MC/DC bitmaps",
                    "build it with -profile-correlate=binary",
                ));
            }
        }
        // The linker leaves the descriptions of discarded functions behind, and those of their copies.
        let size = sections.counters.rest().len();
        records.retain(|record| (record.offsets[0] as usize) < size);
        let mut seen = hashbrown::HashSet::new();
        records.retain(|record| seen.insert(record.offsets[0]));
        if records.is_empty() {
            return Err(lacks(
                "does not describe its counters",
                "give the file before it was stripped, or its debug information",
            ));
        }
        if first_stray(records.iter().copied(), raw, sections).is_some() {
            return Err(lacks(
                "describes counters that this profile does not have",
                "give the binary that wrote it",
            ));
        }
        let unnamed = CountMap::new(records.iter().copied(), raw, sections)?;
        let names = chunks.names(Cursor::new(&names, &Place::Byte(0)))?;
        Module::new(unnamed, records.into_iter(), names, sections)
    }
}

/// The functions that the debug information at `path` describes, and the size of their counters.
pub fn debug_functions(path: &Path) -> Result<(Vec<DebugFunction>, u64)> {
    let binary = Binary::open(path)?;
    Ok((binary.debug_functions()?, binary.section_sizes[0]))
}

/// The module of the binary that wrote a profile.
pub(super) fn module(
    session: &Session,
    chunks: &Chunks,
    raw: &RawHeader,
    sections: &Sections<'_>,
    build_ids: &[Vec<u8>],
) -> Result<Arc<Module>> {
    let memory = session.memory::<Binaries>();
    let mut binaries = lock(&memory.0);
    if binaries.is_empty() {
        *binaries = session
            .options
            .binaries
            .iter()
            .map(|path| Binary::open(path))
            .collect::<Result<_>>()?;
    }
    for id in build_ids {
        let name = format!(".build-id/{}/{}.debug", hex_digits(&id[..1]), hex_digits(&id[1..]));
        if !binaries.iter().any(|binary| binary.build_id.as_ref() == Some(id)) {
            let mut paths =
                session.options.debug_directories.iter().map(|directory| directory.join(&name));
            binaries.extend(
                paths.find(|path| path.exists()).map(|path| Binary::open(&path)).transpose()?,
            );
        }
    }
    let sizes = [sections.counters.rest().len() as u64, sections.bitmap.len() as u64];
    let is_its = |binary: &&mut Binary| {
        binary.section_sizes == sizes
            && (build_ids.is_empty()
                || binary.build_id.as_ref().is_some_and(|id| build_ids.contains(id)))
    };
    let candidates: Vec<_> = binaries.iter_mut().filter(is_its).collect();
    if build_ids.is_empty() && candidates.len() > 1 {
        return Err(Error::unsupported(
            "this correlated profile has no build id, and several of the binaries would fit it",
        )
        .advise("merge each binary's profiles by themselves, or link with -Wl,--build-id"));
    }
    let wanted = match build_ids.first() {
        Some(id) => format!("the binary with build id {}", hex_digits(id)),
        None => format!("its binary, which has {} bytes of counters", sizes[0]),
    };
    let mut outcome = Err(Error::unsupported(format!(
        "this correlated profile holds only counters, and needs {wanted}"
    ))
    .advise("name that file with --binary-file, or its debug information with --debug-info"));
    // A stripped binary and its debug information have one id, and only one of them will do.
    for binary in candidates {
        let key = raw.flags.version_word(raw.version);
        outcome = binary
            .modules
            .get(&key)
            .cloned()
            .map_or_else(|| binary.module(chunks, raw, sections).map(Arc::new), Ok);
        if let Ok(module) = &outcome {
            binary.modules.insert(key, module.clone());
            break;
        }
    }
    outcome
}
