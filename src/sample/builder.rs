//! Collecting functions from an encoding that spells its names in place: text, JSON and gcov.

use super::entry::{Entry, Kind, SHOULD_BE_INLINED};
use super::names::Names;
use super::packed;
use super::profile::Traits;
use super::records::{Frame, Function, Provenance, Records, Store};
use crate::names::{Interner, NameId};

/// Takes functions one at a time. Each thread fills one of its own.
#[derive(Default)]
pub(super) struct Builder {
    pub names: Interner,
    /// The open function, in pre-order but otherwise as the input has it.
    pub entries: Vec<Entry>,
    /// What the functions so far show of the profile.
    pub traits: Traits,
    ids: Vec<NameId>,
    frames: Vec<Frame>,
    functions: Vec<Function>,
    bytes: Vec<u8>,
}

impl Builder {
    /// Opens a function, dropping one that an error left open.
    #[inline]
    pub fn open(&mut self, total: u64, head: u64) {
        self.entries.clear();
        self.entries
            .extend([Entry::plain(0, Kind::Root, total), Entry::plain(1, Kind::Head, head)]);
    }

    /// Gives the node at `entries[node]` its checksum and attributes. Moves all later entries.
    #[inline]
    pub fn annotate(&mut self, node: usize, checksum: u64, attributes: u64) {
        if checksum == 0 && attributes == 0 {
            return;
        }
        self.traits.has_probes |= checksum != 0;
        self.traits.is_preinlined |= attributes & SHOULD_BE_INLINED != 0;
        let depth = self.entries[node].depth() + 1;
        let members = [
            Entry::plain(depth, Kind::Checksum, checksum),
            Entry::plain(depth, Kind::Attributes, attributes),
        ];
        self.entries
            .splice(node + 1..node + 1, members.into_iter().filter(|member| member.value != 0));
    }

    /// Closes the open function. It has `callers`, even if none, if it was given as a context.
    pub fn close(&mut self, name: NameId, callers: Option<&[Frame]>) {
        let (first_frame, start) = (self.frames.len() as u32, self.bytes.len());
        self.traits.has_contexts |= callers.is_some();
        self.frames.extend_from_slice(callers.unwrap_or_default());
        packed::pack(&self.entries, &mut self.bytes);
        self.functions.push(Function {
            name,
            total: self.entries[0].value,
            callers: first_frame..self.frames.len() as u32,
            store: 0,
            bytes: start..self.bytes.len(),
            metadata: 0..0,
        });
    }

    /// The same for a function all of whose names came from [`Interner::defer`].
    pub fn close_deferred(&mut self, name: NameId, callers: Option<&[Frame]>) {
        self.names.resolve(&mut self.ids);
        let id = |deferred: NameId| self.ids[deferred as usize];
        for entry in &mut self.entries {
            let name =
                std::hint::select_unpredictable(entry.kind().is_named(), id(entry.name()), 0);
            *entry = entry.named(name);
        }
        let frame = |caller: &Frame| Frame { name: id(caller.name), ..*caller };
        let callers = callers.map(|callers| Vec::from_iter(callers.iter().map(frame)));
        self.close(id(name), callers.as_deref());
    }

    /// What `builders` collected under the names of `records`. Equal functions are not added yet.
    pub fn under(builders: Vec<Builder>, records: &Records) -> Records {
        let mut all = Records {
            names: records.names.clone(),
            saturated: records.saturated.clone(),
            ..Records::default()
        };
        for (builder, store) in builders.into_iter().zip(0..) {
            all.functions.extend(
                builder.functions.into_iter().map(|function| Function { store, ..function }),
            );
            all.stores
                .push((Store::packed(builder.bytes, all.names.list.len()), Provenance::computed()));
        }
        all
    }

    /// What `builders` collected between them, still to be settled.
    pub fn finish(builders: Vec<Builder>, provenance: &Provenance) -> (Traits, Vec<Records>) {
        let traits = builders.iter().fold(Traits::default(), |all, builder| all.or(builder.traits));
        let records = |builder: Builder| {
            let names = builder.names.into_list();
            Records {
                stores: vec![(Store::packed(builder.bytes, names.len()), provenance.clone())],
                names: Names::spelled(names),
                frames: builder.frames,
                functions: builder.functions,
                ..Records::default()
            }
        };
        (traits, builders.into_iter().map(records).collect())
    }
}
