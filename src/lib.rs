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
//! Start from [`load`], [`merge`] and [`encode`]. Every profile is a [`family::Profile`], and
//! [`sample`], [`instr`], [`bolt`] and [`timer`] have the details of each family.
//! `docs/architecture.md` maps the layers.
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
mod rank;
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
