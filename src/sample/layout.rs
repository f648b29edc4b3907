//! The constants of the binary encodings, shared by their readers and writers.

/// The bytes after the first of every LLVM magic: "SPROF42" and a format byte, as LEB128.
const MAGIC_TAIL: [u8; 7] = [0xd0, 0xb1, 0xf4, 0xc9, 0x94, 0xa8, 0x53];

const fn magic(first: u8, second: u8) -> [u8; 9] {
    let [c, d, e, f, g, h, i] = MAGIC_TAIL;
    [first, second, c, d, e, f, g, h, i]
}

pub const BINARY_MAGIC: [u8; 9] = magic(0xff, 0xe5);
pub const EXTBINARY_MAGIC: [u8; 9] = magic(0x84, 0xe4);
pub const COMPACT_MAGIC: [u8; 9] = magic(0x82, 0xe4);

/// The version that we write, and that every LLVM since 3.9 reads.
pub const VERSION: u64 = 103;

/// The types of extbinary sections.
pub mod section {
    pub const SUMMARY: u64 = 1;
    pub const NAMES: u64 = 2;
    pub const SYMBOLS: u64 = 3;
    pub const OFFSETS: u64 = 4;
    pub const METADATA: u64 = 5;
    pub const CONTEXTS: u64 = 6;
    /// This and all higher types hold functions.
    pub const FUNCTIONS: u64 = 32;
    pub const COMPOSITE_FUNCTIONS: u64 = 33;
}

/// The flags of extbinary sections. The upper 32 bits mean something else in each type.
pub mod flag {
    pub const COMPRESSED: u64 = 1 << 0;
    pub const FLAT: u64 = 1 << 1;

    pub const SUMMARY_PARTIAL: u64 = 1 << 32;
    pub const SUMMARY_CONTEXTS: u64 = 1 << 33;
    pub const SUMMARY_FS_DISCRIMINATORS: u64 = 1 << 34;
    pub const SUMMARY_PREINLINED: u64 = 1 << 36;
    pub const SUMMARY_VTABLES: u64 = 1 << 37;

    pub const NAMES_MD5: u64 = 1 << 32;
    pub const NAMES_FIXED_LENGTH: u64 = 1 << 33;
    pub const NAMES_UNIQUE_SUFFIX: u64 = 1 << 34;
    pub const NAMES_EYTZINGER: u64 = 1 << 35;

    pub const SYMBOLS_MD5: u64 = 1 << 32;

    pub const OFFSETS_ORDERED: u64 = 1 << 32;
    pub const OFFSETS_EYTZINGER: u64 = 1 << 33;

    pub const METADATA_CHECKSUMS: u64 = 1 << 32;
    pub const METADATA_ATTRIBUTES: u64 = 1 << 33;
}

/// GCC's AutoFDO files.
pub mod gcov {
    pub const MAGIC: &[u8; 4] = b"adcg";
    /// The version word that reads `*704` on disk.
    pub const VERSION_704: u32 = 0x3430_372a;
    pub const SUMMARY_TAG: u32 = 0xa800_0000;
    pub const NAMES_TAG: u32 = 0xaa00_0000;
    pub const FUNCTIONS_TAG: u32 = 0xac00_0000;
    pub const MODULES_TAG: u32 = 0xae00_0000;
    pub const WORKING_SET_TAG: u32 = 0xaf00_0000;
    /// The histogram type of a call target.
    pub const CALL_TARGET: u32 = 7;
}
