//! fdata as JSON: a record for each function, with the edges that start in it.

use serde::Deserialize;

use super::edges::{Edge, Edges, MEMORY, OUTSIDE, Part, SYMBOL, Taken, escaped};
use super::{FdataProfile, Header};
use crate::error::{Error, Result};
use crate::family::{Assembler, Framing, Profile};
use crate::io::Sink;
use crate::io::parallel::Pool;
use crate::json::read::{Count, Hex, Located, Name};
use crate::json::write;
use crate::text::Append;

pub(super) fn header(header: &Header, out: &mut Vec<u8>) {
    write::flag(out, "no_lbr", header.no_lbr);
    if !header.events.is_empty() {
        write::member(out, "events");
        write::string(out, header.events.as_bytes());
    }
    write::flag(out, "boltedcollection", header.bolted);
}

pub(super) fn records(profile: &FdataProfile, framing: Framing, out: Sink<'_>) -> Result<()> {
    let (table, no_lbr) = (profile.table(), profile.header.no_lbr);
    let put_row = |out: &mut Vec<u8>, (edge, taken): &(Edge, Taken), has_two_ends: bool| {
        out.put(r#"{"offset":"#);
        write::short_hex(out, edge.offsets[0]);
        if edge.names[1] != edge.names[0] {
            write::member(out, "to");
            write::name(out, &table.name(edge.names[1]));
        }
        if has_two_ends {
            write::member(out, "to_offset");
            write::short_hex(out, edge.offsets[1]);
        }
        for (key, kind) in
            ["kind", "to_kind"].into_iter().zip(edge.kinds).take(1 + usize::from(has_two_ends))
        {
            if kind % MEMORY != SYMBOL {
                write::member(out, key);
                out.put_decimal(kind % MEMORY);
            }
        }
        write::member(out, "count");
        write::count(out, taken.count);
        write::nonzero(out, "mispredicted", taken.mispredicted);
        out.push(b'}');
    };
    let functions: Vec<_> = table.functions().collect();
    framing.records(functions.iter().map(|rows| 100 * rows.len()), out, |index, out| {
        let rows = functions[index];
        Framing::name(out, &table.name(table.owner(&rows[0].0)));
        let entries = rows.iter().filter(|row| table.is_entry(&row.0));
        write::list(out, "entries", entries, |out, &(edge, taken)| {
            put_row(
                out,
                &(
                    Edge {
                        names: [edge.names[1]; 2],
                        offsets: [edge.offsets[1]; 2],
                        kinds: [edge.kinds[1]; 2],
                    },
                    taken,
                ),
                false,
            );
        });
        let put_row = |out: &mut Vec<u8>, row: &(Edge, Taken)| {
            put_row(out, row, row.0.is_memory() || !no_lbr)
        };
        write::list(
            out,
            if no_lbr { "samples" } else { "branches" },
            rows.iter().filter(|row| !row.0.is_memory() && !table.is_entry(&row.0)),
            put_row,
        );
        write::list(out, "memory", rows.iter().filter(|row| row.0.is_memory()), put_row);
    })
}

#[derive(Deserialize)]
struct FunctionRecord<'a> {
    #[serde(borrow)]
    name: Name<'a>,
    entries: Option<Vec<Row<'a>>>,
    branches: Option<Vec<Row<'a>>>,
    samples: Option<Vec<Row<'a>>>,
    memory: Option<Vec<Row<'a>>>,
}

#[derive(Clone, Deserialize)]
struct Row<'a> {
    offset: Hex,
    #[serde(borrow)]
    to: Option<Name<'a>>,
    to_offset: Option<Hex>,
    kind: Option<u8>,
    to_kind: Option<u8>,
    count: Count,
    #[serde(default)]
    mispredicted: Count,
}

pub(in crate::bolt) struct StreamAssembler {
    header: Header,
    builders: Pool<(Edges, Vec<(u32, Taken)>)>,
}

impl StreamAssembler {
    pub fn new(header: Located<'_>) -> Result<StreamAssembler> {
        let mut header: Header = header.parse()?;
        header.events = Vec::from_iter(header.events.split_whitespace()).join(" ");
        Ok(StreamAssembler { header, builders: Pool::default() })
    }

    fn add_function(
        &self,
        function: FunctionRecord<'_>,
        (edges, lines): &mut (Edges, Vec<(u32, Taken)>),
    ) -> Result<()> {
        let FunctionRecord { name, entries, branches, samples, memory } = function;
        let no_lbr = self.header.no_lbr;
        let (rows, others) =
            if no_lbr { (samples, branches.or(entries.clone())) } else { (branches, samples) };
        if others.is_some_and(|others| !others.is_empty()) {
            return Err(Error::expected(
                "`samples` in a profile with `no_lbr`, and `branches` in others",
            ));
        }
        let from = edges.names.intern(&escaped(&name));
        for (rows, is_memory, enters) in
            [(rows, false, false), (memory, true, false), (entries, false, true)]
        {
            for row in rows.unwrap_or_default() {
                let kinds = [row.kind, row.to_kind].map(|kind| kind.unwrap_or(SYMBOL));
                if kinds.iter().any(|&kind| kind >= MEMORY) {
                    return Err(Error::expected("a `kind` and a `to_kind` from 0 to 2"));
                }
                let kinds = kinds.map(|kind| kind + if is_memory { MEMORY } else { 0 });
                let mut edge =
                    Edge { names: [from; 2], offsets: [row.offset.0; 2], kinds: [kinds[0]; 2] };
                if enters {
                    (edge.names[0], edge.offsets[0], edge.kinds[0]) =
                        (edges.names.intern(OUTSIDE), 0, 0);
                } else if is_memory || !no_lbr {
                    edge.names[1] = row.to.map_or(from, |to| edges.names.intern(&escaped(&to)));
                    edge.offsets[1] =
                        row.to_offset.ok_or_else(|| Error::expected("a `to_offset`"))?.0;
                    edge.kinds = kinds;
                }
                lines.push((
                    edges.number(edge),
                    Taken { count: row.count.0, mispredicted: row.mispredicted.0 },
                ));
            }
        }
        Ok(())
    }
}

impl Assembler for StreamAssembler {
    fn add(&self, records: &[Located<'_>]) -> Result<()> {
        let mut builder = self.builders.take();
        for record in records {
            self.add_function(record.parse()?, &mut builder)
                .map_err(|error| error.at(record.place()))?;
        }
        self.builders.put(builder);
        Ok(())
    }

    fn finish(&self) -> Result<Box<dyn Profile>> {
        let parts =
            self.builders.take_all().into_iter().map(|(edges, lines)| Part::new(edges, lines));
        Ok(Box::new(FdataProfile::new(self.header.clone(), parts.collect())))
    }
}
