//! Which release of LLVM goes with which version, and which indexed version a profile needs.
//!
//! The indexed version is more than a layout: clang picks its function hash by it, and llvm-cov
//! the meaning of MC/DC bitmaps. So a profile remembers the one that its compiler understands.

use super::flags::{Flag, Flags};
use super::part::Part;
use crate::family::Releases;

pub(super) const NEWEST_INDEXED: u32 = 14;

/// The indexed version of LLVM 18, whose MC/DC bitmaps mean something else than later ones.
pub(super) const OLD_BITMAPS: u32 = 11;

struct Release {
    llvm: u32,
    raw: u32,
    indexed: u32,
    /// The minor version of the first Rust release on this LLVM.
    rust: u32,
}

#[rustfmt::skip]
const RELEASES: [Release; 15] = {
    const fn row(llvm: u32, raw: u32, indexed: u32, rust: u32) -> Release { Release { llvm, raw, indexed, rust } }
    [
        row(5, 4, 4, 25), row(6, 4, 5, 25), row(10, 5, 5, 45), row(11, 5, 6, 47), row(12, 5, 7, 52),
        row(13, 7, 7, 56), row(14, 8, 7, 60), row(15, 8, 8, 65), row(16, 8, 9, 70), row(17, 8, 10, 73),
        row(18, 9, 11, 78), row(19, 10, 12, 82), row(20, 10, 12, 87), row(22, 10, 13, 95), row(23, 11, 14, 99),
    ]
};

/// The newest indexed version that a release reads, which is the one that it writes.
pub(super) fn indexed_version_of(llvm: u32) -> u32 {
    RELEASES.iter().rfind(|release| release.llvm <= llvm).unwrap_or(&RELEASES[0]).indexed
}

/// The LLVM and Rust releases that `accept` a file. They are always a range.
fn readers(accepts: impl Fn(&Release) -> bool) -> Vec<Releases> {
    let Some(first) = RELEASES.iter().position(&accepts) else { return Vec::new() };
    let (oldest, next) =
        (&RELEASES[first], RELEASES[first..].iter().find(|release| !accepts(release)));
    let rust = |minor: u32| format!("1.{minor}");
    vec![
        Releases::llvm(oldest.llvm, next.map(|next| next.llvm - 1)),
        Releases {
            tool: "Rust",
            oldest: Some(rust(oldest.rust)),
            newest: next.map(|next| rust(next.rust - 1)),
        },
    ]
}

fn knows(release: &Release, flags: Flags) -> bool {
    flags.each().all(|flag| flag.since <= release.llvm)
}

pub(super) fn raw_readers(version: u32, flags: Flags) -> Vec<Releases> {
    readers(|release| release.raw == version && knows(release, flags))
}

pub(super) fn indexed_readers(version: u32, flags: Flags) -> Vec<Releases> {
    readers(|release| release.indexed >= version && version > 0 && knows(release, flags))
}

/// What is known about the indexed version that a profile needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Label {
    /// The version, leaving `digest_bits` aside.
    pub(super) base: u32,
    /// The width of the widest hash that is a digest: 60 or 64, or 0 if there is none or the version
    /// does not hang on it. Clang 19 to 22 write one raw version, but only 22 cuts its digests.
    pub(super) digest_bits: u8,
    /// The release whose meaning the MC/DC bitmaps have: 18 or 19, or 0 if that is not known.
    pub(super) mcdc: u8,
}

/// Clang packs up to ten kinds of statement, numbered 1 to 32, into a hash; more give a digest.
pub(super) fn digest_bits(hash: u64) -> u8 {
    let mut groups =
        std::iter::successors(Some(hash), |rest| Some(rest >> 6)).take_while(|&rest| rest != 0);
    match hash >> 60 {
        0 if groups.all(|rest| (1..=32).contains(&(rest & 63))) => 0,
        0 => 60,
        _ => 64,
    }
}

impl Label {
    pub(super) fn of_raw(version: u32, flags: Flags, parts: &[Part]) -> Label {
        match version {
            4 => Label::of_indexed(5, parts),
            5..=8 => Label::of_indexed(if flags.has(Flag::TEMPORAL) { 10 } else { 7 }, parts),
            9 => Label::of_indexed(OLD_BITMAPS, parts),
            10 => Label {
                digest_bits: Label::of_text(flags, parts).digest_bits,
                ..Label::of_indexed(12, parts)
            },
            _ => Label::of_indexed(NEWEST_INDEXED, parts),
        }
    }

    pub(super) fn of_indexed(version: u32, parts: &[Part]) -> Label {
        let has_bitmaps = parts.iter().any(|part| !part.bitmaps.is_empty());
        let mcdc = if version == OLD_BITMAPS { 18 } else { 19 };
        Label { base: version.max(4), digest_bits: 0, mcdc: if has_bitmaps { mcdc } else { 0 } }
    }

    pub(super) fn of_text(flags: Flags, parts: &[Part]) -> Label {
        let widest = parts
            .iter()
            .filter(|_| !flags.has(Flag::IR))
            .map(|part| part.layout.digest_bits())
            .max();
        Label { base: 12, digest_bits: widest.unwrap_or(0), mcdc: 0 }
    }

    /// The label whose [`Label::version`] and other fields are these.
    pub(super) fn restored(version: u32, digest_bits: u8, mcdc: u8) -> Label {
        let base = if (version, digest_bits) == (13, 60) { 12 } else { version };
        Label { base, digest_bits, mcdc }.or(Label::default())
    }

    /// The label of a mixture. At most one side's bitmaps may have the old meaning.
    pub(super) fn or(self, other: Label) -> Label {
        let mcdc = self.mcdc.max(other.mcdc);
        let base = if mcdc == 18 { OLD_BITMAPS } else { self.base.max(other.base) };
        Label {
            base,
            digest_bits: if base == 12 { self.digest_bits.max(other.digest_bits) } else { 0 },
            mcdc,
        }
    }

    /// The indexed version that the compiler behind the profile understands.
    pub fn version(self) -> u32 {
        self.base + u32::from(self.digest_bits == 60)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digests_are_told_from_packed_statements() {
        let packed = [0, 24, 10 << 6 | 24, (0..10).fold(0, |hash, _| hash << 6 | 32)];
        assert_eq!(packed.map(digest_bits), [0; 4]);
        assert_eq!(
            [33, 1 << 12 | 1, (1 << 60) - 1, 1 << 60 | 24].map(digest_bits),
            [60, 60, 60, 64]
        );
    }

    #[test]
    fn one_wide_digest_rules_out_clang_22() {
        let label = |digest_bits| Label { base: 12, digest_bits, mcdc: 0 };
        assert_eq!([0, 60, 64].map(|bits| label(60).or(label(bits)).version()), [13, 13, 12]);
    }
}
