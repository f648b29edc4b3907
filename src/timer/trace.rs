//! The totals in the Chrome trace that `-ftime-trace` writes.

use bstr::ByteSlice;
use serde::Deserialize;

use super::profile::{Readings, TRACE_GROUP};
use crate::error::{Error, ErrorKind, Result};
use crate::json::read::{Count, Located, Name};

pub(super) fn recognise(head: &[u8]) -> bool {
    head.trim_ascii_start().starts_with(b"{")
        && head[..head.len().min(256)].contains_str("\"traceEvents\"")
}

#[derive(Deserialize)]
struct Trace<'a> {
    #[serde(rename = "traceEvents", borrow)]
    events: Vec<Event<'a>>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Event<'a> {
    #[serde(borrow)]
    name: Name<'a>,
    #[serde(rename = "dur")]
    microseconds: f64,
    args: Arguments,
}

#[derive(Deserialize, Default)]
struct Arguments {
    count: Option<Count>,
}

/// Spans nest, and short ones are left out, so only the totals say what each thing cost.
pub(super) fn read(text: &[u8]) -> Result<Readings> {
    let (mut readings, mut has_totals) = (Readings::default(), false);
    for event in (Located { text, line: 1 }).parse::<Trace<'_>>()?.events {
        if let (Some(name), Some(Count(runs))) =
            (event.name.strip_prefix(b"Total "), event.args.count)
        {
            readings.push(
                TRACE_GROUP,
                name,
                runs,
                [Some(event.microseconds / 1e6), None, None, None, None],
            )?;
            has_totals = true;
        }
    }
    if !has_totals {
        return Err(Error::new(
            ErrorKind::NotAProfile,
            "this trace has none of the totals that -ftime-trace writes",
        )
        .advise("open it in a trace viewer"));
    }
    Ok(readings)
}
