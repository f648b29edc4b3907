//! All functions of a profile, each still in compact form and unpacked only when used.

use std::cmp::{Ordering, Reverse};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::entry::{Kind, Location};
use super::names::Names;
use super::packed;
use super::record::{self, Metadata};
use super::tree::{Clash, Tree};
use crate::error::{Error, Result};
use crate::io::{Bytes, parallel};
use crate::names::NameId;
use crate::text::{Append, quoted};

/// The longest calling context that we read.
pub const MAX_CONTEXT_FRAMES: usize = 10_000;

/// A caller in a calling context, and where in it the call is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Frame {
    /// The calling function.
    pub name: NameId,
    /// The call site.
    pub location: Location,
}

/// A top-level function, or in a context-sensitive profile one context of it.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name.
    pub name: NameId,
    /// Its total count.
    pub total: u64,
    pub(super) callers: Range<u32>,
    pub(super) store: u32,
    pub(super) bytes: Range<usize>,
    pub(super) metadata: Range<usize>,
}

/// A buffer of functions, with its own numbering of names.
#[derive(Clone)]
pub(super) struct Store {
    pub bytes: Bytes,
    pub layout: Layout,
    /// The profile's id for each of the store's.
    pub name_ids: Vec<NameId>,
}

#[derive(Clone)]
pub(super) enum Layout {
    Packed,
    /// The records of a binary file, in place and not yet checked.
    Llvm {
        has_vtables: bool,
        metadata: Option<Metadata>,
    },
}

/// The file that a store came from and its kind, to blame if it turns out to be damaged.
#[derive(Clone)]
pub(super) struct Provenance {
    pub file: Arc<str>,
    pub kind: String,
}

impl Provenance {
    /// Of a store that no file holds.
    pub fn computed() -> Provenance {
        Provenance { file: "the result".into(), kind: "sample profile".into() }
    }
}

/// Functions and the tables that they point into.
#[derive(Clone, Default)]
pub struct Records {
    pub(super) names: Names,
    pub(super) frames: Vec<Frame>,
    pub(super) functions: Vec<Function>,
    pub(super) stores: Vec<(Store, Provenance)>,
    pub(super) saturated: Arc<AtomicBool>,
}

impl Records {
    /// The names.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The functions, in no particular order.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The callers of `function`, outermost first. Empty unless the profile has contexts.
    #[inline]
    pub fn callers(&self, function: &Function) -> &[Frame] {
        &self.frames[function.callers.start as usize..function.callers.end as usize]
    }

    /// Appends the callers of `function` as text, each followed by ` @ `.
    pub fn put_callers(&self, function: &Function, out: &mut Vec<u8>) {
        for caller in self.callers(function) {
            out.put(self.names.get(caller.name));
            out.push(b':');
            caller.location.put(out);
            out.put(" @ ");
        }
    }

    /// The callers of `function`, and then itself.
    pub(super) fn context(&self, function: &Function) -> impl Iterator<Item = Frame> {
        let leaf = Frame { name: function.name, location: Location::default() };
        self.callers(function).iter().copied().chain([leaf])
    }

    /// LLVM's order of names and contexts.
    pub(super) fn compare(&self, a: &Function, b: &Function) -> Ordering {
        if self.frames.is_empty() {
            a.name.cmp(&b.name)
        } else {
            self.context(a).cmp(self.context(b))
        }
    }

    /// The functions in order of name or context. Equal ones keep their order.
    pub(super) fn by_key(&self) -> Vec<&Function> {
        let outermost =
            |function| self.callers(function).first().map_or(function.name, |frame| frame.name);
        let mut keys: Vec<u64> = self
            .functions
            .iter()
            .zip(0..)
            .map(|(function, index)| u64::from(outermost(function)) << 32 | index)
            .collect();
        keys.sort_unstable();
        let mut sorted: Vec<_> =
            keys.into_iter().map(|key| &self.functions[key as u32 as usize]).collect();
        if !self.frames.is_empty() {
            sorted.sort_by(|a, b| self.compare(a, b));
        }
        sorted
    }

    /// The functions in the order of every output: by falling total, then by name or context.
    pub fn hottest_first(&self) -> Vec<&Function> {
        let mut sorted: Vec<_> =
            self.functions.iter().map(|function| (Reverse(function.total), function)).collect();
        sorted.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| self.compare(a.1, b.1)));
        sorted.into_iter().map(|(_, function)| function).collect()
    }

    /// Whether two functions have one name or context.
    pub(super) fn has_repeats(&self) -> bool {
        if !self.frames.is_empty() {
            return !self.by_key().is_sorted_by(|a, b| self.compare(a, b).is_lt());
        }
        let mut seen = vec![false; self.names.list.len()];
        self.functions
            .iter()
            .any(|function| std::mem::replace(&mut seen[function.name as usize], true))
    }

    /// Puts the sorted entries of `function` into `tree`.
    pub fn unpack(&self, function: &Function, tree: &mut Tree) -> Result<()> {
        let (store, _) = &self.stores[function.store as usize];
        tree.clear();
        match &store.layout {
            Layout::Packed => {
                let bytes = &store.bytes[function.bytes.start..];
                packed::unpack(bytes, function.bytes.len(), &store.name_ids, &mut tree.entries);
            }
            Layout::Llvm { has_vtables, metadata } => {
                let metadata = metadata.as_ref().filter(|_| !function.metadata.is_empty());
                let mut decode = || {
                    let record = record::select(&store.bytes, &function.bytes)?;
                    record::decode_whole(record, &store.name_ids, *has_vtables, &mut tree.entries)?;
                    metadata.map_or(Ok(()), |metadata| {
                        metadata.apply(&function.metadata, &store.name_ids, tree)
                    })
                };
                decode().map_err(|error| self.blame(function, error))?;
            }
        }
        tree.sort();
        if let Some(clash) = tree.mishaps.clash {
            return Err(self.two_checksums(function, &clash));
        }
        self.note_saturation(tree);
        Ok(())
    }

    pub(super) fn note_saturation(&self, tree: &Tree) {
        if tree.mishaps.is_saturated {
            self.saturated.store(true, Relaxed);
        }
    }

    fn blame(&self, function: &Function, error: Error) -> Error {
        let (_, Provenance { file, kind }) = &self.stores[function.store as usize];
        error.about(kind).in_file(file)
    }

    /// The function or inlinee that has two checksums, for a message.
    pub(super) fn clashing_name(&self, function: &Function, clash: &Clash) -> String {
        let name = quoted(self.names.get(function.name));
        if clash.node.is(Kind::Root) {
            return name;
        }
        format!("{} (inlined into {name})", quoted(self.names.get(clash.node.name())))
    }

    /// The error for a clash inside one input.
    pub(super) fn two_checksums(&self, function: &Function, clash: &Clash) -> Error {
        let (name, [(first, _), (second, _)]) = (self.clashing_name(function, clash), clash.sides);
        let error =
            Error::expected(format_args!("one checksum for {name}, found {first} and {second}"));
        self.blame(function, error.advise("the file mixes two builds; keep the records of one"))
    }

    /// Shows every function to `visit`, on many threads, and returns what each thread gathered.
    pub fn gather<State: Default + Send>(
        &self,
        visit: impl Fn(&mut State, &Function, &Tree) + Sync,
    ) -> Result<Vec<State>> {
        let batches = parallel::batches(
            self.functions.iter().map(|function| function.bytes.len()),
            128 << 10,
        );
        let gathered = parallel::gather(batches, |(state, tree): &mut (State, Tree), batch| {
            for function in &self.functions[batch] {
                self.unpack(function, tree)?;
                visit(state, function, tree);
            }
            Ok(())
        })?;
        Ok(gathered.into_iter().map(|(state, _)| state).collect())
    }

    /// What `visit` makes of each function, in their order.
    pub fn map<T: Send>(&self, visit: impl Fn(&Function, &Tree) -> T + Sync) -> Result<Vec<T>> {
        let gathered = self.gather(|all: &mut Vec<_>, function, tree| {
            all.push((std::ptr::from_ref(function).addr(), visit(function, tree)))
        })?;
        let mut all: Vec<_> = gathered.into_iter().flatten().collect();
        all.sort_by_key(|(address, _)| *address);
        Ok(all.into_iter().map(|(_, value)| value).collect())
    }

    /// The functions without their callers. Equal ones are not added yet.
    pub(super) fn with_contexts_cut(mut self) -> Records {
        self.frames.clear();
        self.functions.iter_mut().for_each(|function| function.callers = 0..0);
        self
    }

    /// Puts `parts` side by side under one sorted name table. Equal functions are not added yet.
    pub(super) fn join(mut parts: Vec<Records>) -> Records {
        let tables = parts.iter_mut().map(|part| std::mem::take(&mut part.names)).collect();
        let (names, new_ids) = Names::union(tables);
        let mut all = Records { names, ..Records::default() };
        for (mut part, new_ids) in parts.into_iter().zip(new_ids) {
            let rename = |id: &mut NameId| *id = new_ids[*id as usize];
            part.stores.iter_mut().flat_map(|(store, _)| &mut store.name_ids).for_each(rename);
            part.frames.iter_mut().for_each(|frame| rename(&mut frame.name));
            let (stores, frames) = (all.stores.len() as u32, all.frames.len() as u32);
            for function in &mut part.functions {
                rename(&mut function.name);
                function.store += stores;
                function.callers = function.callers.start + frames..function.callers.end + frames;
            }
            all.saturated.fetch_or(part.saturated.load(Relaxed), Relaxed);
            all.stores.append(&mut part.stores);
            all.frames.append(&mut part.frames);
            if all.functions.is_empty() {
                all.functions = part.functions;
            } else {
                all.functions.append(&mut part.functions);
            }
        }
        all
    }

    /// Roughly how much memory this holds.
    pub(super) fn size(&self) -> usize {
        let stores: usize = self.stores.iter().map(|(store, _)| store.bytes.len() + 1024).sum();
        let names: usize = self.names.list.iter().map(|name| name.len() + 20).sum();
        stores + names + size_of_val(&self.functions[..]) + size_of_val(&self.frames[..])
    }
}
