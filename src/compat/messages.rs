//! Warnings and errors in the words that scripts look for, followed by ours.

use std::fmt::Display;
use std::io::{self, Write};

use crate::error::{Error, ErrorKind};
use crate::monitor::{Dropped, Monitor};
use crate::text::printable;

pub(super) struct Messages;

fn line(text: impl Display) {
    // A closed standard error is no failure.
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

impl Messages {
    pub fn say(prefix: &str, text: impl Display) {
        line(format_args!("{prefix}: {text}"));
    }

    pub fn plain(text: &str) {
        line(printable(text));
    }

    pub fn error(error: &Error) {
        error.causes().iter().for_each(|cause| Messages::say("warning", cause));
        Messages::say("error", error);
    }
}

impl Monitor for Messages {
    fn warn(&self, message: &str) {
        let lead = if message.contains("saturate") { "counter overflow: " } else { "" };
        Messages::say("warning", format_args!("{lead}{}", printable(message)));
    }

    fn dropped(&self, dropped: &[Dropped]) {
        for (index, Dropped { function, difference, file }) in dropped.iter().enumerate() {
            let words = match *difference {
                "bitmap size" => "function bitmap size change detected (bitmap size mismatch)",
                "number of value sites" => {
                    "function value site count change detected (counter mismatch)"
                }
                "number of counters" | "hot or warm mark" => {
                    "function basic block count change detected (counter mismatch)"
                }
                _ => "Function hash mismatch",
            };
            line(format_args!("{}: {}: {words}", printable(&**file), printable(function)));
            if index == 0 {
                line(
                    "Make sure that all profile data to be merged is generated from the same binary.",
                );
            }
        }
    }
}

/// The error about an input that should have been of `family`, led by LLVM's words for it.
pub(super) fn reworded(error: Error, family: &str) -> Error {
    let text = error.to_string();
    let lead = match (error.kind(), family) {
        (ErrorKind::NotAProfile, "instr") => "unrecognized instrumentation profile encoding format",
        (ErrorKind::NotAProfile, "sample") => "Unrecognized sample profile encoding format",
        (ErrorKind::Damaged, "sample") => "Malformed sample profile data",
        (ErrorKind::Damaged, "instr") if text.contains("header") => {
            "invalid instrumentation profile data (file header is corrupt)"
        }
        (ErrorKind::Damaged, "instr")
            if text.contains("bytes are left") || text.contains("file ends") =>
        {
            "truncated profile data"
        }
        (ErrorKind::Damaged, "instr") => "malformed instrumentation profile data",
        (ErrorKind::Unsupported, "instr") if text.contains("raw profile has version") => {
            "raw profile version mismatch"
        }
        (ErrorKind::Unsupported, "instr") if text.contains("has version") => {
            "unsupported instrumentation profile format version"
        }
        _ => return error,
    };
    let error = error.led_by(lead);
    match (error.kind(), family) {
        (ErrorKind::NotAProfile, "instr") if text.contains("sample profile") => {
            error.advise("Perhaps you forgot to use the --sample option?")
        }
        _ => error,
    }
}
