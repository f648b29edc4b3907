//! Writing a YAML profile, as YAML and as JSON.

use hashbrown::HashMap;

use super::YamlProfile;
use super::emit::{Emit, Json, Yaml};
use super::model::{Block, Function, HashFunction, Header, Probes};
use super::probes::{ProbeTable, relative};
use crate::bolt::YAML;
use crate::error::Result;
use crate::family::Framing;
use crate::io::{Sink, parallel};
use crate::json::read::Number;
use crate::text::Append;

fn put_text(out: &mut impl Emit, key: &str, text: impl AsRef<[u8]>) {
    out.key(key);
    out.text(text.as_ref());
}

/// Writes the members of the header under the `keys` of YAML or of the stream.
fn put_header(header: &Header, keys: [&str; 7], out: &mut impl Emit) {
    put_text(out, keys[0], &header.binary_name);
    put_text(out, keys[1], &header.build_id);
    out.key(keys[2]);
    out.list(&Vec::from_iter(&header.flags), |out, flag| out.text(flag.word().as_bytes()));
    put_text(out, keys[3], &header.origin);
    put_text(out, keys[4], &header.events);
    out.key(keys[5]);
    out.word(if header.dfs_order { "true" } else { "false" });
    if header.hash_function != HashFunction::default() {
        put_text(out, keys[6], header.hash_function.word());
    }
}

/// Writes all of a function but its inline tree. `callee` may add to each call.
fn put_function<E: Emit>(function: &Function, callee: &impl Fn(&mut E, u32), out: &mut E) {
    put_text(out, "name", &function.name);
    out.put("fid", function.fid);
    out.put_hex("hash", function.hash);
    out.put("exec", function.exec);
    out.put_nonzero("extern", function.external);
    out.put("nblocks", function.nblocks);
    if !function.blocks.is_empty() {
        out.key("blocks");
        out.long_list(&function.blocks, |out, block| put_block(block, callee, out));
    }
    for (key, value) in
        [("guid", function.guid), ("pseudo_probe_desc_hash", function.pseudo_probe_desc_hash)]
    {
        if value != 0 {
            out.put_hex(key, value);
        }
    }
}

fn put_block<E: Emit>(block: &Block, callee: &impl Fn(&mut E, u32), out: &mut E) {
    out.put("bid", block.bid);
    out.put("insns", block.insns);
    if block.hash != 0 {
        out.put_hex("hash", block.hash);
    }
    out.put_nonzero("exec", block.exec);
    out.put_nonzero("events", block.events);
    out.put_maps("calls", &block.calls, |out, call| {
        out.put_hex("off", call.off);
        out.put("fid", call.fid);
        callee(out, call.fid);
        out.put_nonzero("disc", call.disc);
        out.put("cnt", call.cnt);
        out.put_nonzero("mis", call.mis);
        out.put_nonzero("pp", call.pp);
        out.put_nonzero("ppn", call.ppn);
        if call.ind {
            out.key("ind");
            out.word("true");
        }
    });
    out.put_maps("succ", &block.succ, |out, edge| {
        out.put("bid", edge.bid);
        out.put("cnt", edge.cnt);
        out.put_nonzero("mis", edge.mis);
    });
    out.put_maps("probes", &block.probes, put_probes);
    out.put_maps("pseudo_probes", &block.pseudo_probes, |out, probe| {
        out.put_hex("guid", probe.guid.0);
        out.put("id", probe.id.0);
        out.put("type", probe.kind.0);
    });
}

fn put_probes<E: Emit>(out: &mut E, probes: &Probes) {
    let list = |out: &mut E, key, list: &Option<Box<[Number]>>| {
        if let Some(list) = list {
            out.key(key);
            out.list(list, |out, number| out.number(number.0));
        }
    };
    probes.blx.into_iter().for_each(|bits| out.put("blx", bits.0));
    list(out, "blk", &probes.blk);
    list(out, "call", &probes.call);
    list(out, "icall", &probes.icall);
    probes.id.into_iter().for_each(|node| out.put("id", node.0));
    list(out, "ids", &probes.ids);
}

fn sizes(profile: &YamlProfile) -> impl Iterator<Item = usize> {
    profile.functions.iter().map(|function| 200 + 120 * function.blocks.len())
}

impl YamlProfile {
    /// Writes it as YAML. What is in brackets goes on in a new line once it is past `width`.
    pub fn write_yaml(&self, width: usize, out: Sink<'_>) -> Result<()> {
        if let Some(function) =
            self.functions.iter().find(|function| str::from_utf8(&function.name).is_err())
        {
            return Err(YAML.refuse_name(&function.name));
        }
        let mut text = Vec::from("---\nheader:");
        let mut yaml = Yaml::new(&mut text, 2, width);
        yaml.put("profile-version", 1u8);
        let keys = [
            "binary-name",
            "binary-build-id",
            "profile-flags",
            "profile-origin",
            "profile-events",
            "dfs-order",
            "hash-func",
        ];
        put_header(&self.header, keys, &mut yaml);
        text.put(if self.functions.is_empty() { "\nfunctions:       []" } else { "\nfunctions:" });
        out.write_all(&std::mem::take(&mut text))?;

        let (table, indices) = ProbeTable::encode(&self.header.probe_checksums, &self.functions);
        parallel::render_each(sizes(self), out, |index, out| {
            let function = &self.functions[index];
            Yaml::new(out, 0, width).element(|out| {
                put_function(function, &|_, _| {}, out);
                out.put_maps(
                    "inline_tree",
                    &relative(&function.inline_tree, &indices),
                    |out, node| {
                        node.guid.into_iter().for_each(|index| out.put("g", index.0));
                        out.put_nonzero("p", node.parent);
                        out.put_nonzero("cs", node.cs);
                    },
                );
            });
        })?;
        if !table.gs.is_empty() {
            text.put("\npseudo_probe_desc:");
            let mut yaml = Yaml::new(&mut text, 2, width);
            for (key, list) in [("gs", table.gs), ("gh", table.gh), ("hs", table.hs)] {
                yaml.key(key);
                yaml.list(&list, |out, number| {
                    if key == "gh" { out.number(number.0) } else { out.hex(number.0) }
                });
            }
        }
        text.put("\n...\n");
        Ok(out.write_all(&text)?)
    }
}

pub(super) fn stream_header(header: &Header, out: &mut Vec<u8>) {
    let mut json = Json { out, is_first: false };
    put_header(
        header,
        ["binary_name", "build_id", "flags", "origin", "events", "dfs_order", "hash_func"],
        &mut json,
    );
    json.put_maps(
        "probe_checksums",
        &Vec::from_iter(&header.probe_checksums),
        |out, &(guid, checksum)| {
            out.put_hex("guid", *guid);
            out.put_hex("checksum", *checksum);
        },
    );
}

pub(super) fn records(profile: &YamlProfile, framing: Framing, out: Sink<'_>) -> Result<()> {
    let names: HashMap<u32, &[u8]> = profile.names_by_fid();
    framing.records(sizes(profile), out, |index, out| {
        let (function, mut json) = (&profile.functions[index], Json { out, is_first: true });
        put_function(
            function,
            &|out, fid| {
                names.get(&fid).into_iter().for_each(|name| put_text(out, "function", name))
            },
            &mut json,
        );
        json.put_maps("inline_tree", &function.inline_tree, |out, node| {
            out.put_hex("guid", node.guid.unwrap_or_default().0);
            out.put("parent", node.parent);
            out.put_nonzero("cs", node.cs);
        });
    })
}
