//! Seeded property tests through the library: round trips, the laws of merging, and damage.

mod bolt;
mod instr;
mod laws;
mod sample;
#[path = "../support/mod.rs"]
mod support;
mod timer;
