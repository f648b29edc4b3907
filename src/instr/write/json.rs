//! Writing an instrumentation profile as JSON, for the stream and for `prof-json`.

use crate::error::Result;
use crate::family::{Framing, WriteOptions};
use crate::instr::part::{Part, Record, ValueKind};
use crate::instr::profile::InstrProfile;
use crate::instr::targets::Targets;
use crate::io::Sink;
use crate::json::write;
use crate::text::{Append, hex_digits};

/// Appends a target's name, or its hash if the name is not known or would be taken for a hash.
fn put_target(out: &mut Vec<u8>, hash: u64, targets: &Targets<'_>) {
    match targets.name(hash).filter(|name| !name.starts_with(b"0x") && !name.starts_with(b"0X")) {
        Some(name) => write::name(out, name),
        None => write::hex(out, hash),
    }
}

pub(in crate::instr) fn header(
    profile: &InstrProfile,
    options: &WriteOptions,
    out: &mut Vec<u8>,
) -> Result<()> {
    let header = &profile.header;
    header.flags.each().for_each(|flag| write::flag(out, flag.key, true));
    write::nonzero(out, "indexed_version", header.label.version().into());
    write::nonzero(out, "digest_bits", header.label.digest_bits.into());
    write::nonzero(out, "mcdc", header.label.mcdc.into());
    write::flag(out, "sparse", header.sparse || options.sparse);
    write::nonzero(out, "llvm", options.llvm.or(header.llvm).unwrap_or(0).into());
    write::list(out, "build_ids", &header.build_ids, |out, id| {
        write::string(out, hex_digits(id).as_bytes())
    });
    let vtables: std::collections::BTreeSet<_> =
        profile.parts().iter().flat_map(|part| part.layout.vtables.iter()).collect();
    write::list(out, "vtables", vtables, write::name);
    write::nonzero(out, "traces_seen", header.traces.seen);
    if !header.traces.kept.is_empty() {
        let targets = profile.targets();
        write::list(out, "traces", &header.traces.kept, |out, trace| {
            out.put(r#"{"weight":"#);
            write::count(out, trace.weight);
            write::member(out, "functions");
            write::array(out, &trace.functions, |out, &hash| put_target(out, hash, &targets));
            out.push(b'}');
        });
    }
    Ok(())
}

pub(in crate::instr) fn records(
    profile: &InstrProfile,
    framing: Framing,
    out: Sink<'_>,
) -> Result<()> {
    let targets = profile.targets();
    let mut write = |part: &Part, order: Vec<usize>| {
        let sizes = order.iter().map(|&index| part.size_of(index));
        framing.records(sizes, out, |position, out| {
            members(&part.record_in(&order, position), &targets, out)
        })
    };
    // A file goes into the stream as it is, so that a later merge can settle what it contradicts.
    if framing == Framing::Stream && !profile.parts.is_empty() {
        return profile.parts.iter().try_for_each(|part| write(part, (0..part.len()).collect()));
    }
    let functions = profile.functions()?;
    write(functions, functions.sorted(|_| true))
}

fn members(record: &Record<'_>, targets: &Targets<'_>, out: &mut Vec<u8>) {
    let put_count = |out: &mut Vec<u8>, count: &u64| write::count(out, *count);
    let put_byte = |out: &mut Vec<u8>, byte: &u8| out.put_decimal(*byte);
    Framing::name(out, record.name);
    write::member(out, "hash");
    write::hex(out, record.hash);
    write::list(out, "counts", record.counts, put_count);
    write::list(out, "bitmap", record.bitmap, put_byte);
    for (kind, key) in ValueKind::ALL.into_iter().zip(["calls", "sizes", "vtables"]) {
        write::list(out, key, record.sites(kind), |out, site| {
            write::array(out, site, |out, &(seen, count)| {
                out.put(if kind == ValueKind::Size { r#"{"size":"# } else { r#"{"name":"# });
                match (kind, seen.value) {
                    (ValueKind::Size, size) => write::count(out, size),
                    (_, 0) => out.put("null"),
                    (_, hash) => put_target(out, hash, targets),
                }
                write::member(out, "count");
                write::count(out, count);
                out.push(b'}');
            });
        });
    }
    if let Some(uniformity) = record.uniformity {
        write::list(out, "divergent_counts", &uniformity.divergent, put_count);
        write::list(out, "uniformity", &uniformity.bits, put_byte);
    }
}
