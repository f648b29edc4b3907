//! Bytes in and out: finding and opening inputs, a decoding cursor, atomic output and threads.

mod bytes;
mod cursor;
pub mod inputs;
mod open;
pub mod os;
mod output;
pub mod parallel;
pub mod zlib;

pub use bytes::Bytes;
pub use cursor::Cursor;
pub use inputs::Input;
pub use open::{Content, HEAD_BYTES, MAX_UNPACKED_BYTES, is_wrapped};
pub use output::{Output, Sink};
