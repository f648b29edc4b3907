//! Building an instrumentation profile from the records of a stream.

use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::{Map, Value};
use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::family::{Assembler, Encoding, Profile, llvm_major};
use crate::instr::builder::Builder;
use crate::instr::flags::Flag;
use crate::instr::part::{Part, Uniformity, ValueKind};
use crate::instr::profile::{Header, InstrProfile};
use crate::instr::release::{Label, NEWEST_INDEXED};
use crate::instr::traces::{Trace, Traces};
use crate::io::parallel::lock;
use crate::json::read::{Count, Hex, Located, Name};
use crate::names::NameList;
use crate::text::{hex, prefixed_hex, unexpected};

#[derive(Deserialize, Default)]
#[serde(default)]
struct ProfileRecord<'a> {
    indexed_version: Option<u32>,
    digest_bits: u8,
    mcdc: u8,
    sparse: bool,
    llvm: Option<u32>,
    #[serde(borrow)]
    build_ids: Vec<Name<'a>>,
    vtables: Vec<Name<'a>>,
    traces: Vec<TraceRecord<'a>>,
    traces_seen: Count,
}

#[derive(Deserialize)]
struct TraceRecord<'a> {
    weight: Count,
    #[serde(borrow)]
    functions: Vec<Name<'a>>,
}

type Sites<'a> = Option<Vec<Vec<ValueRecord<'a>>>>;

#[derive(Deserialize)]
struct FunctionRecord<'a> {
    #[serde(borrow)]
    name: Name<'a>,
    hash: Hex,
    counts: SmallVec<[Count; 32]>,
    bitmap: Option<Vec<u8>>,
    calls: Sites<'a>,
    sizes: Sites<'a>,
    vtables: Sites<'a>,
    divergent_counts: Option<Vec<Count>>,
    uniformity: Option<Vec<u8>>,
}

#[derive(Deserialize)]
struct ValueRecord<'a> {
    #[serde(borrow)]
    name: Option<Name<'a>>,
    size: Option<Count>,
    count: Count,
}

/// The hash that `name` stands for: a name's, or the one that it spells in hexadecimal.
fn target(builder: &mut Builder, name: &[u8]) -> u64 {
    prefixed_hex(name).filter(|_| name.len() == 18).unwrap_or_else(|| builder.symbol(name))
}

pub(in crate::instr) struct StreamAssembler {
    encoding: Encoding,
    name: Arc<str>,
    header: Header,
    /// Each run of records, with its line.
    parts: Mutex<Vec<(u64, Part)>>,
}

impl StreamAssembler {
    pub fn new(encoding: Encoding, record: Located<'_>, name: Arc<str>) -> Result<StreamAssembler> {
        let (members, found): (Map<String, Value>, ProfileRecord<'_>) =
            (record.parse()?, record.parse()?);
        let mut header = Header { sparse: found.sparse, llvm: found.llvm, ..Header::default() };
        for flag in Flag::OF_PROFILES {
            let value = members.get(flag.key).map_or(Some(false), Value::as_bool);
            header.flags.set(
                flag,
                value.ok_or_else(|| {
                    Error::expected(format_args!("true or false for `{}`", flag.key))
                })?,
            );
        }
        found
            .llvm
            .map(|llvm| llvm_major(&llvm.to_string()))
            .transpose()
            .map_err(|_| Error::expected("an `llvm` from 5 to 23"))?;
        match found.indexed_version {
            Some(version @ 4..=NEWEST_INDEXED) => {
                header.label = Label::restored(version, found.digest_bits, found.mcdc)
            }
            Some(_) => {
                return Err(Error::expected(format_args!(
                    "an `indexed_version` from 4 to {NEWEST_INDEXED}"
                )));
            }
            None => {}
        }
        for id in &found.build_ids {
            let bytes = id
                .chunks(2)
                .map(|digits| hex(digits).filter(|_| digits.len() == 2).map(|byte| byte as u8));
            let bytes = bytes.collect::<Option<Vec<u8>>>().filter(|bytes| !bytes.is_empty());
            header
                .build_ids
                .insert(bytes.ok_or_else(|| unexpected("a build id in hexadecimal", id))?);
        }
        let mut builder = Builder::default();
        let trace = |trace: &TraceRecord<'_>| Trace {
            weight: trace.weight.0,
            functions: trace.functions.iter().map(|name| target(&mut builder, name)).collect(),
        };
        let seen = found.traces_seen.0.max(found.traces.len() as u64);
        header.traces = Traces { kept: found.traces.iter().map(trace).collect(), seen };
        if seen > 0 {
            header.flags.set(Flag::TEMPORAL, true);
        }
        let names = builder.finish(found.vtables.iter().map(|name| &**name).collect());
        Ok(StreamAssembler { encoding, name, header, parts: Mutex::new(vec![(0, names)]) })
    }
}

fn add_function(builder: &mut Builder, function: FunctionRecord<'_>) -> Result<()> {
    builder.part.counts.extend(function.counts.iter().map(|count| count.0));
    builder.part.bitmaps.extend(function.bitmap.unwrap_or_default());
    for (kind, sites) in
        ValueKind::ALL.into_iter().zip([function.calls, function.sizes, function.vtables])
    {
        for site in sites.unwrap_or_default() {
            for ValueRecord { name, size, count } in site {
                let value = match kind {
                    ValueKind::Size => {
                        size.ok_or_else(|| Error::expected("a `size` in each element of `sizes`"))?
                            .0
                    }
                    _ => name.map_or(0, |name| target(builder, &name)),
                };
                builder.value(kind, value, count.0);
            }
            builder.sites[kind as usize] += 1;
        }
    }
    let divergent = function.divergent_counts.iter().flatten().map(|count| count.0).collect();
    builder.uniformity(Uniformity { divergent, bits: function.uniformity.unwrap_or_default() });
    builder.close(&function.name, function.hash.0)
}

impl Assembler for StreamAssembler {
    fn add(&self, records: &[Located<'_>]) -> Result<()> {
        let mut builder = Builder::default();
        for record in records {
            add_function(&mut builder, record.parse()?)
                .map_err(|error| error.at(record.place()))?;
        }
        let part = builder.finish(NameList::default());
        lock(&self.parts).push((records.first().map_or(0, |record| record.line), part));
        Ok(())
    }

    fn finish(&self) -> Result<Box<dyn Profile>> {
        let mut parts = std::mem::take(&mut *lock(&self.parts));
        parts.sort_by_key(|(line, _)| *line);
        let parts: Vec<Part> = parts.into_iter().map(|(_, part)| part).collect();
        let mut header = self.header.clone();
        if header.label == Label::default() {
            header.label = Label::of_text(header.flags, &parts);
        }
        Ok(Box::new(InstrProfile::new(self.encoding, self.name.clone(), header, parts)))
    }
}
