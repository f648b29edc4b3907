//! Seeded property tests through the library: round trips, the laws of merging, and damage.

mod laws;
mod sample;
