//! The list of families, and recognising a file by its content.

use crate::error::{Error, ErrorKind, Result};
use crate::family::{Encoding, Family};
use crate::io::HEAD_BYTES;

/// Every family, in the order in which they are asked to recognise a file.
pub static FAMILIES: &[&dyn Family] =
    &[&crate::instr::Instr, &crate::bolt::Bolt, &crate::sample::Sample, &crate::timer::Timers];

/// The family called `name`.
pub fn family(name: &[u8]) -> Option<&'static dyn Family> {
    FAMILIES.iter().copied().find(|family| family.name().as_bytes() == name)
}

/// The family and encoding of a file that starts with `head`.
pub fn recognise(head: &[u8]) -> Result<(&'static dyn Family, Encoding)> {
    if let Some(foreign) = FOREIGN.iter().find(|foreign| (foreign.matches)(head)) {
        let message = format!("this is {}, which profpipe does not read", foreign.what);
        return Err(Error::new(foreign.kind, message).advise(foreign.instead));
    }
    FAMILIES.iter().find_map(|&family| Some((family, family.recognise(head)?))).ok_or_else(|| {
        let is_one_line = memchr::memchr2(b'\n', 0, head).is_none();
        Error::new(ErrorKind::NotAProfile, "not a profile").advise(match is_one_line {
            true if head.contains(&b'\r') => "its lines end with carriage returns alone; save it with LF or CRLF",
            true if head.len() >= HEAD_BYTES => "the first line of a text profile may be at most 64 KiB long",
            _ => "profpipe reads sample, instrumentation, BOLT and timer profiles, and its own record stream",
        })

    })
}

/// A kind of file that people mistake for one of ours.
struct Foreign {
    what: &'static str,
    /// `NotAProfile` files are passed over in a directory; `Unsupported` ones hold counts.
    kind: ErrorKind,
    instead: &'static str,
    matches: fn(&[u8]) -> bool,
}

fn starts_with_any(head: &[u8], magics: &[&[u8]]) -> bool {
    magics.iter().any(|magic| head.starts_with(magic))
}

const FOREIGN: [Foreign; 7] = [
    Foreign {
        what: "a record stream gathered into one array",
        kind: ErrorKind::Unsupported,
        instead: "take it apart again with `jq -c '.[]'`",
        matches: |head| {
            let marks = head.iter().take(256).copied().filter(|byte| !byte.is_ascii_whitespace());
            let start = br#"[{"type":"begin""#;
            marks.take(start.len()).eq(*start)
        },
    },
    Foreign {
        what: "a raw MemProf profile",
        kind: ErrorKind::Unsupported,
        instead: "use `llvm-profdata merge --profiled-binary EXECUTABLE`",
        matches: |head| starts_with_any(head, &[b"\x81rforpm\xff", b"\xffmprofr\x81"]),
    },
    Foreign {
        what: "a MemProf profile in YAML",
        kind: ErrorKind::Unsupported,
        instead: "use `llvm-profdata merge`",
        matches: |head| {
            let first = crate::text::content_lines(head).find(|line| *line != b"---");
            first.is_some_and(|line| {
                starts_with_any(line, &[b"HeapProfileRecords:", b"DataAccessProfiles:"])
            })
        },
    },
    Foreign {
        what: "a contextual profile",
        kind: ErrorKind::Unsupported,
        instead: "use `llvm-ctxprof-util`",
        matches: |head| head.starts_with(b"CTXP") && head.contains(&0),
    },
    Foreign {
        what: "a perf.data recording",
        kind: ErrorKind::NotAProfile,
        instead: "make a profile of it with `llvm-profgen`, `create_gcov` or `perf2bolt`",
        matches: |head| starts_with_any(head, &[b"PERFILE2", b"2ELIFREP", b"PERFFILE"]),
    },
    Foreign {
        what: "an executable or object file",
        kind: ErrorKind::NotAProfile,
        instead: "run the instrumented program and give the profile that it writes; `llvm-cov` reads executables",
        matches: |head| {
            let magics: [&[u8]; 5] = [
                b"\x7fELF",
                b"\xcf\xfa\xed\xfe",
                b"\xce\xfa\xed\xfe",
                b"\xca\xfe\xba\xbe",
                b"\0asm",
            ];
            starts_with_any(head, &magics) || (head.starts_with(b"MZ") && head.contains(&0))
        },
    },
    Foreign {
        what: "a .gcda or .gcno coverage file",
        kind: ErrorKind::NotAProfile,
        instead: "use `gcov`, `gcov-tool` or `llvm-cov gcov`",
        matches: |head| {
            starts_with_any(head, &[b"adcg", b"gcda", b"oncg", b"gcno"])
                && head.contains(&0)
                && !crate::sample::is_gcov_profile(head)
        },
    },
];
