//! Stacks in pprof's format: a gzipped protocol buffer. Only the fields that we use are declared.

use std::io::Write;

use prost::Message;

use super::stacks::Stacks;
use crate::error::{Error, ErrorKind, Result};
use crate::family::View;
use crate::io::Sink;

#[derive(Message)]
struct Profile {
    #[prost(message, repeated, tag = "1")]
    sample_types: Vec<ValueType>,
    #[prost(message, repeated, tag = "2")]
    samples: Vec<Sample>,
    #[prost(message, repeated, tag = "4")]
    locations: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    functions: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    strings: Vec<String>,
    #[prost(uint64, tag = "14")]
    default_sample_type: u64,
}

#[derive(Message)]
struct ValueType {
    #[prost(uint64, tag = "1")]
    name: u64,
    #[prost(uint64, tag = "2")]
    unit: u64,
}

#[derive(Message)]
struct Sample {
    #[prost(uint64, repeated, tag = "1")]
    locations: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    values: Vec<i64>,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(message, optional, tag = "4")]
    line: Option<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = "1")]
    function: u64,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    name: u64,
    #[prost(uint64, tag = "3")]
    system_name: u64,
}

/// Each section is a type of sample of its own, so that pprof never adds two of them.
pub(super) fn write(view: &dyn View, stacks: &Stacks, out: Sink<'_>) -> Result<()> {
    let mut profile = Profile { strings: vec![String::new()], ..Profile::default() };
    let mut string = |text: &[u8]| {
        profile.strings.push(String::from_utf8_lossy(text).into_owned());
        profile.strings.len() as u64 - 1
    };
    let unit = string(if view.traits().is_time { b"nanoseconds" } else { b"count" });
    for section in view.sections() {
        profile.sample_types.push(ValueType {
            name: string(if section.name.is_empty() { b"counts" } else { &section.name }),
            unit,
        });
    }
    profile.default_sample_type = profile.sample_types[0].name;
    for (name, id) in stacks.demangled().into_iter().zip(1..) {
        profile.functions.push(Function {
            id,
            name: string(name.as_bytes()),
            system_name: string(stacks.names.get(id as u32 - 1)),
        });
        profile.locations.push(Location { id, line: Some(Line { function: id }) });
    }
    for node in stacks.nodes.iter().filter(|node| node.own > 0) {
        let mut values = vec![0; view.sections().len()];
        values[node.section] = node.own.try_into().map_err(|_| {
            Error::new(ErrorKind::CannotHold, "pprof cannot hold counts of 2^63 or more")
                .advise("scale the profile down with prof-filter")
        })?;
        profile.samples.push(Sample {
            locations: stacks.frames(node).map(|name| u64::from(name) + 1).collect(),
            values,
        });
    }
    let mut packer = flate2::write::GzEncoder::new(out, flate2::Compression::fast());
    packer.write_all(&profile.encode_to_vec())?;
    Ok(packer.try_finish()?)
}
