//! Raw instrumentation profiles, assembled field by field for any version and machine.

use profpipe::names::name_hash;

use super::Assembly;

pub const IR: u64 = 1 << 56;
pub const ENTRY_FIRST: u64 = 1 << 58;
pub const BYTE_COVERAGE: u64 = 1 << 60;
pub const TEMPORAL: u64 = 1 << 63;

#[derive(Clone, Default)]
pub struct Function {
    pub name: &'static str,
    pub hash: u64,
    /// As they lie in the file: bytes under byte coverage, and after any timestamp.
    pub counters: Vec<u64>,
    pub bitmap: Vec<u8>,
    pub uniform: Vec<u64>,
    /// For each kind and site its values and counts. A call is to the function with that index, and
    /// a vtable value is an offset into the vtables, which take 32 bytes each.
    pub sites: [Vec<Vec<(u64, u64)>>; 3],
}

pub fn function(name: &'static str, hash: u64, counters: &[u64]) -> Function {
    Function { name, hash, counters: counters.to_vec(), ..Function::default() }
}

#[derive(Clone)]
pub struct Raw {
    pub version: u64,
    pub flags: u64,
    pub is_big_endian: bool,
    pub pointer_bytes: usize,
    pub is_relative: bool,
    /// Where the program was loaded.
    pub base: u64,
    pub build_id: Vec<u8>,
    pub functions: Vec<Function>,
    pub vtables: Vec<&'static str>,
}

impl Raw {
    pub fn new(version: u64, flags: u64, functions: &[Function]) -> Raw {
        let (functions, is_relative) = (functions.to_vec(), version >= 8);
        Raw {
            version,
            flags,
            is_big_endian: false,
            pointer_bytes: 8,
            is_relative,
            base: 0x10_0000,
            build_id: vec![],
            functions,
            vtables: vec![],
        }
    }

    fn put(&self, out: &mut Vec<u8>, size: usize, value: u64) {
        out.resize(out.len().next_multiple_of(size), 0);
        let mut bytes = value.to_le_bytes()[..size].to_vec();
        if self.is_big_endian {
            bytes.reverse();
        }
        out.extend(bytes);
    }

    fn values(&self, function: &Function, out: &mut Vec<u8>) {
        let kinds = function.sites.iter().enumerate().filter(|(_, sites)| !sites.is_empty());
        let mut block = Vec::new();
        for (kind, sites) in kinds.clone() {
            self.put(&mut block, 4, kind as u64);
            self.put(&mut block, 4, sites.len() as u64);
            block.extend(padded(sites.iter().map(|site| site.len() as u8).collect()));
            for &(value, count) in sites.iter().flatten() {
                self.put(
                    &mut block,
                    8,
                    [self.base + 16 * value, value, self.base + 0x800 + value][kind],
                );
                self.put(&mut block, 8, count);
            }
        }
        if !block.is_empty() {
            self.put(out, 4, block.len() as u64 + 8);
            self.put(out, 4, kinds.count() as u64);
            out.extend(block);
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let (version, pointer) = (self.version, self.pointer_bytes);
        let width = if self.flags & BYTE_COVERAGE != 0 { 1 } else { 8 };
        let [mut records, mut counters, mut bitmap, mut uniform, mut vtables, mut values, mut ids] =
            [const { Vec::new() }; 7];
        // The sections lie below the records, so that relative pointers are negative.
        let data = if self.is_relative { self.base + 0x9000 } else { 0 };
        let [counters_at, bitmap_at, uniform_at] =
            [0x1000, 0x2000, 0x3000].map(|offset| (self.base + offset).wrapping_sub(data));
        for (function, index) in self.functions.iter().zip(0..) {
            let own = if self.is_relative { records.len() as u64 } else { 0 };
            let at = |section: u64, used: &Vec<u8>| {
                section.wrapping_add(used.len() as u64).wrapping_sub(own)
            };
            let fields = [
                (true, 8, name_hash(function.name.as_bytes())),
                (true, 8, function.hash),
                (true, pointer, at(counters_at, &counters)),
                (version >= 11, pointer, at(uniform_at, &uniform)),
                (version >= 9, pointer, at(bitmap_at, &bitmap)),
                (true, pointer, self.base + 16 * index),
                (true, pointer, self.base + 0x7777),
                (true, 4, function.counters.len() as u64),
                (true, 2, function.sites[0].len() as u64),
                (true, 2, function.sites[1].len() as u64),
                (version >= 10, 2, function.sites[2].len() as u64),
                (version >= 9, 4, function.bitmap.len() as u64),
            ];
            fields
                .into_iter()
                .filter(|field| field.0)
                .for_each(|(_, size, value)| self.put(&mut records, size, value));
            records = padded(records);
            function.counters.iter().for_each(|&count| self.put(&mut counters, width, count));
            function.uniform.iter().for_each(|&count| self.put(&mut uniform, 8, count));
            bitmap.extend(&function.bitmap);
            self.values(function, &mut values);
        }
        for (name, index) in self.vtables.iter().zip(0..) {
            self.put(&mut vtables, 8, name_hash(name.as_bytes()));
            self.put(&mut vtables, pointer, self.base + 0x800 + 32 * index);
            self.put(&mut vtables, 4, 32);
        }
        if !self.build_id.is_empty() {
            self.put(&mut ids, 8, self.build_id.len() as u64);
            ids.extend(padded(self.build_id.clone()));
        }
        let names = chunks(self.functions.iter().rev().map(|function| function.name));
        let vtable_names = chunks(self.vtables.iter().copied());
        let (size, gap) = (
            |bytes: &Vec<u8>| bytes.len() as u64,
            |bytes: &Vec<u8>| bytes.len().wrapping_neg() as u64 % 8,
        );
        let narrow = |delta: u64| delta & u64::MAX >> (64 - 8 * pointer);
        let header = [
            (true, if pointer == 8 { 0xff6c_7072_6f66_7281 } else { 0xff6c_7072_6f66_5281 }),
            (true, version | self.flags),
            (version >= 7, size(&ids)),
            (true, self.functions.len() as u64),
            (version >= 5, 0),
            (true, size(&counters) / width as u64),
            (version >= 5, gap(&counters)),
            (version >= 9, size(&bitmap)),
            (version >= 9, gap(&bitmap)),
            (version >= 11, size(&uniform) / 8),
            (version >= 11, 0),
            (version >= 11, narrow(uniform_at)),
            (true, size(&names)),
            (true, narrow(counters_at)),
            (version >= 9, narrow(bitmap_at)),
            (true, self.base),
            (version >= 10, self.vtables.len() as u64),
            (version >= 10, size(&vtable_names)),
            (true, 1),
            (version == 6, size(&ids)),
        ];
        let mut file = Vec::new();
        header
            .into_iter()
            .filter(|field| field.0)
            .for_each(|(_, word)| self.put(&mut file, 8, word));
        file.extend(
            [ids, records, counters, bitmap, uniform, names, vtables, vtable_names, values]
                .map(padded)
                .concat(),
        );
        file
    }
}

fn padded(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    bytes
}

/// A chunk for each name, every other one compressed.
fn chunks<'a>(names: impl Iterator<Item = &'a str>) -> Vec<u8> {
    let chunk = |(index, name): (usize, &str)| {
        let packed = if index % 2 == 1 {
            profpipe::io::zlib::deflate(&[name.into()]).unwrap()
        } else {
            Vec::new()
        };
        let lengths = Assembly::default().ulebs(&[name.len() as u64, packed.len() as u64]);
        lengths.bytes(if packed.is_empty() { name.as_bytes() } else { &packed }).0
    };
    names.enumerate().flat_map(chunk).collect()
}
