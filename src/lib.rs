//! Read, merge, summarise and write compiler profiles.
//!
//! ```
//! use profpipe::sheet::{SummaryOptions, Value};
//!
//! let text = b"main:30:1\n 1: 10\n 2: 20 helper:20\n".to_vec();
//! let profiles = profpipe::load::from_bytes(text, "example")?;
//! let sheet = profpipe::summary::summarize(&*profiles[0], &SummaryOptions::default())?;
//! assert_eq!(sheet.figure("total"), Some(&Value::Count(30)));
//! # Ok::<(), profpipe::Error>(())
//! ```
//!
//! The layers, with imports going only downward:
//!
//! | layer | modules |
//! |---|---|
//! | commands | [`cli`] |
//! | operations on any family | [`detect`], [`merge`], [`summary`], [`encode`], [`load`] |
//! | the record stream | [`stream`] |
//! | the list of families | [`registry`] |
//! | families | [`sample`], [`instr`], [`bolt`], [`timer`] |
//! | what a family provides | [`family`] |
//! | shared vocabulary | [`sheet`], [`distribution`], [`json`], [`names`] |
//! | bytes and threads | [`io`], [`text`], [`monitor`], [`error`] |

pub mod bolt;
pub mod cli;
pub mod compat;
pub mod count;
pub mod detect;
pub mod diff;
pub mod distribution;
pub mod encode;
pub mod error;
pub mod family;
pub mod filter;
pub mod instr;
pub mod io;
pub mod json;
pub mod load;
pub mod merge;
pub mod monitor;
pub mod names;
pub mod registry;
pub mod report;
pub mod sample;
pub mod sheet;
pub mod stream;
pub mod summary;
pub mod supplement;
pub mod text;
pub mod timer;

pub use error::{Error, ErrorKind, Result};
