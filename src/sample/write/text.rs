//! Writing LLVM's text format.

use bstr::ByteSlice;

use super::survey::{Survey, role};
use super::walk::{self, Walk};
use crate::error::Result;
use crate::io::Sink;
use crate::sample::TEXT;
use crate::sample::entry::{Entry, Kind, MAX_DEPTH};
use crate::sample::profile::SampleProfile;
use crate::sample::read::text::first_target;
use crate::sample::record::MAX_LINE;
use crate::sample::records::Function;
use crate::text::{Append, leading_decimal};

pub(super) fn write(profile: &SampleProfile, survey: &Survey, out: Sink<'_>) -> Result<()> {
    let has_contexts = profile.traits.has_contexts;
    survey.check_names(&profile.records.names, TEXT, |name, roles| {
        reads_back(name, roles, has_contexts)
    })?;
    let functions = profile.records.hottest_first();
    walk::render(&profile.records, &functions, 64 << 10, out, |(): &mut (), function, walk, out| {
        walk.fetch(&profile.records.names.list);
        Writer { profile, out }.function(function, walk);
    })
}

/// The format has no escapes, so some names would be read as something else.
fn reads_back(name: &[u8], roles: u16, has_contexts: bool) -> bool {
    let starts_with_space = name.first().is_some_and(u8::is_ascii_whitespace);
    let as_function = || match has_contexts {
        true => {
            let ends_like_a_frame = name.rsplit_once_str(":").is_some_and(|(_, site)| {
                !site.is_empty()
                    && site.iter().all(|byte| byte.is_ascii_digit() || b"-.".contains(byte))
            });
            !name.contains_str(" @ ") && !name.ends_with(b" @") && !ends_like_a_frame
        }
        false => {
            !starts_with_space
                && !name.starts_with(b"#")
                && !name.starts_with(b"[")
                && !name.starts_with_str("\u{feff}")
        }
    };
    let as_inlinee = || {
        let starts_like_a_count = matches!(leading_decimal(name), Some((_, [b' ', ..])));
        !starts_with_space && !starts_like_a_count && !name.starts_with(b"vtables ")
    };
    let as_target =
        || !starts_with_space && first_target(name).is_none_or(|(.., rest)| rest.is_empty());
    memchr::memchr2(b'\n', 0, name).is_none()
        && (roles & role::FUNCTION == 0 || as_function())
        && (roles & role::INLINEE == 0 || as_inlinee())
        && (roles & role::TARGET == 0 || as_target())
}

struct Writer<'a> {
    profile: &'a SampleProfile,
    out: &'a mut Vec<u8>,
}

impl Writer<'_> {
    fn function(&mut self, function: &Function, walk: &mut Walk<'_>) {
        let (records, has_contexts) = (&self.profile.records, self.profile.traits.has_contexts);
        self.out.put(if has_contexts { "[" } else { "" });
        records.put_callers(function, self.out);
        self.out.put(records.names.get(function.name));
        self.out.put(if has_contexts { "]:" } else { ":" });
        self.out.put_decimal(function.total);
        self.members(1, walk);
    }

    /// Ends the line of a node, and writes what is below it.
    fn members(&mut self, depth: u16, walk: &mut Walk<'_>) {
        let preamble = walk.preamble(depth);
        if depth == 1 {
            self.out.push(b':');
            self.out.put_decimal(preamble.head);
        }
        self.out.push(b'\n');
        while let Some(line) = walk.next(depth, Kind::Line) {
            self.start_line(line);
            self.out.put_decimal(line.value);
            self.targets(walk.calls());
        }
        while let Some(inlinee) = walk.next(depth, Kind::Inlinee) {
            self.start_line(inlinee);
            self.name_and_count(inlinee);
            self.members(depth + 1, walk);
        }
        for vtables in walk.vtables(depth) {
            self.start_line(vtables[0]);
            self.out.put("vtables");
            self.targets(vtables);
        }
        if self.profile.traits.has_probes {
            self.metadata(depth, "!CFGChecksum: ", preamble.checksum);
        }
        if preamble.attributes != 0 {
            self.metadata(depth, "!Attributes: ", preamble.attributes);
        }
    }

    #[inline(always)]
    fn indent(&mut self, depth: u16) {
        static SPACES: [u8; MAX_DEPTH as usize] = [b' '; MAX_DEPTH as usize];
        self.out.put(&SPACES[..depth.into()]);
    }

    #[inline(always)]
    fn start_line(&mut self, entry: Entry) {
        self.indent(entry.depth());
        let location = entry.location();
        location.put(self.out);
        // LLVM takes a large line offset only if a discriminator follows.
        self.out.put(if location.line > MAX_LINE && location.discriminator == 0 {
            ".0: "
        } else {
            ": "
        });
    }

    #[inline(always)]
    fn name_and_count(&mut self, entry: Entry) {
        self.out.put(self.profile.records.names.get(entry.name()));
        self.out.push(b':');
        self.out.put_decimal(entry.value);
    }

    #[inline(always)]
    fn targets(&mut self, targets: &[Entry]) {
        for &target in targets {
            self.out.push(b' ');
            self.name_and_count(target);
        }
        self.out.push(b'\n');
    }

    fn metadata(&mut self, depth: u16, label: &str, value: u64) {
        self.indent(depth);
        self.out.put(label);
        self.out.put_decimal(value);
        self.out.push(b'\n');
    }
}
