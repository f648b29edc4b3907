//! What the fuzz targets share.

#[path = "../tests/support/exercise.rs"]
mod exercise;

pub use exercise::exercise;
use libfuzzer_sys::Corpus;

/// Exercises `bytes` if they are of `family` and one of `encodings`, so that a target stays with its parser.
pub fn only(bytes: &[u8], family: &str, encodings: &[&str]) -> Corpus {
    match profpipe::registry::recognise(bytes) {
        Ok((found, encoding)) if found.name() == family && encodings.contains(&encoding.name) => {
            exercise(bytes);
            Corpus::Keep
        }
        _ => Corpus::Reject,
    }
}
