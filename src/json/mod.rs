//! How counts, hashes and names are spelled in JSON, for all families.

pub mod read;
pub mod write;

/// The largest integer that jq 1.6 and JavaScript keep exact.
pub const MAX_EXACT: u64 = (1 << 53) - 1;
