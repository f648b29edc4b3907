//! Symbol names: interning, LLVM's name hash, and demangling. Names are bytes, not always UTF-8.

mod interner;
mod list;
mod sort;

pub use interner::Interner;
pub use list::{NameId, NameList};
use md5::{Digest, Md5};
pub use sort::sorted_by_name;
use symbolic_common::Name;
use symbolic_demangle::{Demangle, DemangleOptions};

/// LLVM's hash of a name: the first 8 bytes of its MD5 digest, little endian.
pub fn name_hash(name: &[u8]) -> u64 {
    let digest: [u8; 16] = Md5::digest(name).into();
    u128::from_le_bytes(digest) as u64
}

/// `name` as its programmer wrote it, or unchanged if it is not mangled.
pub fn demangle(name: &[u8]) -> String {
    // The demanglers recurse, and nobody reads a name this long.
    const LONGEST: usize = 4096;
    let name = String::from_utf8_lossy(name);
    if name.len() > LONGEST {
        return name.into_owned();
    }
    // Instrumentation puts `file;` or `file:` before a local function.
    let start = name.rfind([';', ':']).map_or(0, |separator| separator + 1);
    let (file, symbol) = name.split_at(start);
    let plain =
        |symbol: &str| Name::from(symbol).demangle(DemangleOptions::complete().return_type(false));
    let with_suffix = || {
        let (symbol, suffix) = symbol.split_at(symbol.find(".__uniq.")?);
        Some(format!("{} [{}]", plain(symbol)?, &suffix[1..]))
    };
    match with_suffix().or_else(|| plain(symbol)) {
        Some(plain) => format!("{file}{plain}"),
        None => name.into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_llvms() {
        assert_eq!(name_hash(b"main"), 15_822_663_052_811_949_562);
    }

    #[test]
    fn names_are_demangled_where_they_can_be() {
        for (name, plain) in [
            ("_Z3sumii", "sum(int, int)"),
            ("_ZL3sumii.__uniq.12", "sum(int, int) [__uniq.12]"),
            ("a.cc;_ZL3sumii", "a.cc;sum(int, int)"),
            ("_ZN4demo4main17h0123456789abcdefE", "demo::main"),
            ("ns::plain", "ns::plain"),
        ] {
            assert_eq!(demangle(name.as_bytes()), plain);
        }
    }
}
