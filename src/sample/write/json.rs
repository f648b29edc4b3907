//! Writing functions as JSON: LLVM's indented document, its compact form, and stream records.

use super::walk::{self, Walk};
use crate::error::Result;
use crate::family::Framing;
use crate::io::Sink;
use crate::json::write;
use crate::names::NameList;
use crate::sample::entry::{Kind, Location, MAX_DEPTH};
use crate::sample::profile::SampleProfile;
use crate::sample::records::Function;
use crate::text::{Append, decimal};

/// The stream lists deeper inlinees side by side, because jq 1.6 refuses deeper JSON.
const MOST_NESTED: u16 = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Pretty,
    /// Indented, and without the members that LLVM lacks.
    Llvm,
    Compact,
    /// One record a line, with large counts, hashes and odd names in their lossless forms.
    Stream,
}

pub(in crate::sample) fn stream_header(profile: &SampleProfile, out: &mut Vec<u8>) {
    profile.traits.words().iter().for_each(|key| write::flag(out, key, true));
    write::flag(out, "md5", profile.records.names.is_hashed);
    write::list(out, "symbols", profile.symbols.iter(), write::name);
}

pub(in crate::sample) fn write(
    profile: &SampleProfile,
    framing: Framing,
    out: Sink<'_>,
) -> Result<()> {
    let style = match framing {
        Framing::Stream => Style::Stream,
        Framing::Document { compact: true } => Style::Compact,
        Framing::Document { compact: false } => Style::Pretty,
    };
    write_styled(profile, style, out)
}

impl SampleProfile {
    /// Writes exactly the document of `llvm-profdata show --sample --json`.
    pub fn write_llvm_json(&self, out: Sink<'_>) -> Result<()> {
        write_styled(self, Style::Llvm, out)
    }
}

fn write_styled(profile: &SampleProfile, style: Style, out: Sink<'_>) -> Result<()> {
    let records = &profile.records;
    let functions = records.hottest_first();
    let names = NameList::rendered(records.names.list.iter(), |out, name| match style {
        Style::Stream if records.names.is_hashed => {
            write::hex(out, decimal(name).unwrap_or_default())
        }
        Style::Stream => write::name(out, name),
        _ => write::string(out, name),
    });
    let glue: Vec<_> = (0..MAX_DEPTH).map(|_| std::sync::OnceLock::new()).collect();
    let (batch_bytes, first, between, after_each, last) = match style {
        Style::Pretty | Style::Llvm => (8 << 10, "[\n  {", ",\n  {", "", "\n]\n"),
        Style::Compact => (32 << 10, "[{", ",{", "", "]\n"),
        Style::Stream => (32 << 10, r#"{"type":"function","#, r#"{"type":"function","#, "\n", ""),
    };
    walk::render(records, &functions, batch_bytes, out, |(): &mut (), function, walk, out| {
        out.put(if std::ptr::eq(function, functions[0]) { first } else { between });
        walk.fetch(&names);
        Writer { profile, style, names: &names, glue: &glue, out }.function(function, walk);
        out.put(after_each);
    })?;
    let is_empty_document = functions.is_empty() && style != Style::Stream;
    Ok(out.write_all(if is_empty_document { "[]\n" } else { last }.as_bytes())?)
}

/// Defines the text between the values of a node, as indented for a node whose braces are in
/// column 0. With these ready for each depth, writing a value takes one copy and one number.
macro_rules! glue {
    ($($name:ident: $text:expr,)*) => {
        struct Glue {
            $($name: Box<[u8]>,)*
        }

        impl Glue {
            fn new(style: Style, depth: u16) -> Glue {
                let newline = format!("\n{:1$}", "", 8 * usize::from(depth) - 6);
                let fit = |text: &str| match style {
                    Style::Pretty | Style::Llvm => text.replace('\n', &newline).into_bytes().into(),
                    _ => text.replace(['\n', ' '], "").into_bytes().into(),
                };
                Glue { $($name: fit($text),)* }
            }
        }
    };
}

glue! {
    name: "\n  \"name\": ",
    total: ",\n  \"total\": ",
    head: ",\n  \"head\": ",
    checksum: ",\n  \"checksum\": ",
    attributes: ",\n  \"attributes\": ",
    no_callers: ",\n  \"context\": []",
    first_caller: ",\n  \"context\": [\n    {\n      \"line\": ",
    first_line: ",\n  \"body\": [\n    {\n      \"line\": ",
    first_callsite: ",\n  \"callsites\": [\n    {\n      \"line\": ",
    first_vtable: ",\n  \"vtables\": [\n    {\n      \"line\": ",
    next_site: "\n    },\n    {\n      \"line\": ",
    last_site: "\n    }\n  ]",
    discriminator: ",\n      \"discriminator\": ",
    samples: ",\n      \"samples\": ",
    caller: ",\n      \"function\": ",
    vtable: ",\n      \"name\": ",
    first_call: ",\n      \"calls\": [\n        {\n          \"function\": ",
    next_call: "\n        },\n        {\n          \"function\": ",
    call_samples: ",\n          \"samples\": ",
    last_call: "\n        }\n      ]",
    before_inlinee: ",\n      \"samples\": [\n        {",
    after_inlinee: "\n      ]",
    close: "\n}",
}

struct Writer<'a> {
    profile: &'a SampleProfile,
    style: Style,
    /// Quoted and escaped.
    names: &'a NameList,
    glue: &'a [std::sync::OnceLock<Glue>],
    out: &'a mut Vec<u8>,
}

impl<'a> Writer<'a> {
    #[inline(always)]
    fn glue(&self, depth: u16) -> &'a Glue {
        self.glue[usize::from(depth) - 1].get_or_init(|| Glue::new(self.style, depth))
    }

    #[inline(always)]
    fn count(&mut self, glue: &[u8], count: u64) {
        self.out.put(glue);
        match self.style {
            Style::Stream => write::count(self.out, count),
            _ => self.out.put_decimal(count),
        }
    }

    #[inline(always)]
    fn name(&mut self, glue: &[u8], name: u32) {
        self.out.put(glue);
        self.out.put(self.names.get(name));
    }

    /// Writes an array of objects that start with a location, unless `next` has none.
    #[inline(always)]
    fn sites<Source, Site>(
        &mut self,
        (glue, first): (&Glue, &[u8]),
        source: &mut Source,
        next: impl Fn(&mut Source) -> Option<(Location, Site)>,
        rest: impl Fn(&mut Self, &mut Source, Site),
    ) {
        let mut is_first = true;
        while let Some((location, site)) = next(source) {
            self.out.put(if is_first { first } else { &glue.next_site });
            self.out.put_decimal(location.line);
            if location.discriminator != 0 {
                self.out.put(&glue.discriminator);
                self.out.put_decimal(location.discriminator);
            }
            rest(self, source, site);
            is_first = false;
        }
        if !is_first {
            self.out.put(&glue.last_site);
        }
    }

    fn function(&mut self, function: &Function, walk: &mut Walk<'_>) {
        let glue = self.glue(1);
        self.name(&glue.name, function.name);
        if self.style == Style::Llvm {
            return self.members(1, function.total, walk);
        }
        let callers = self.profile.records.callers(function);
        if self.profile.traits.has_contexts && callers.is_empty() {
            self.out.put(&glue.no_callers);
        }
        self.sites(
            (glue, &glue.first_caller),
            &mut callers.iter(),
            |callers| callers.next().map(|caller| (caller.location, caller.name)),
            |writer, _, name| writer.name(&glue.caller, name),
        );
        self.members(1, function.total, walk);
    }

    /// Writes all of a node after its name.
    fn members(&mut self, depth: u16, total: u64, walk: &mut Walk<'_>) {
        let glue = self.glue(depth);
        let mut preamble = walk.preamble(depth);
        if self.style == Style::Llvm {
            (preamble.checksum, preamble.attributes) = (0, 0);
        }
        self.count(&glue.total, total);
        if depth == 1 {
            self.count(&glue.head, preamble.head);
        }
        if preamble.checksum != 0 {
            self.out.put(&glue.checksum);
            write::hex(self.out, preamble.checksum);
        }
        if preamble.attributes != 0 {
            self.count(&glue.attributes, preamble.attributes);
        }
        let next = |kind| {
            move |walk: &mut Walk<'_>| walk.next(depth, kind).map(|entry| (entry.location(), entry))
        };
        self.sites((glue, &glue.first_line), walk, next(Kind::Line), |writer, walk, line| {
            writer.count(&glue.samples, line.value);
            let calls = walk.calls();
            for (index, call) in calls.iter().enumerate() {
                writer
                    .name(if index == 0 { &glue.first_call } else { &glue.next_call }, call.name());
                writer.count(&glue.call_samples, call.value);
            }
            if !calls.is_empty() {
                writer.out.put(&glue.last_call);
            }
        });
        let mut below = Vec::new();
        if self.style == Style::Stream && depth > MOST_NESTED {
            self.flat_inlinees(depth, walk, &mut below);
        } else {
            self.sites(
                (glue, &glue.first_callsite),
                walk,
                next(Kind::Inlinee),
                |writer, walk, inlinee| {
                    writer.out.put(&glue.before_inlinee);
                    writer.name(&writer.glue(depth + 1).name, inlinee.name());
                    writer.members(depth + 1, inlinee.value, walk);
                    writer.out.put(&glue.after_inlinee);
                },
            );
        }
        if self.style == Style::Llvm {
            walk.vtables(depth).for_each(drop);
        }
        self.sites((glue, &glue.first_vtable), walk, next(Kind::Vtable), |writer, _, vtable| {
            writer.name(&glue.vtable, vtable.name());
            writer.count(&glue.samples, vtable.value);
        });
        match &below[..] {
            [] => self.out.put(&glue.close),
            [_comma, list @ ..] if depth == MOST_NESTED + 1 => {
                self.out.put([br#","inlined":["#, list, b"]}"].concat())
            }
            siblings => self.out.put([b"}", siblings].concat()),
        }
    }

    /// Appends all that is inlined into a node to `out`, in pre-order and each after a comma.
    #[inline(never)]
    fn flat_inlinees(&self, depth: u16, walk: &mut Walk<'_>, out: &mut Vec<u8>) {
        while let Some(inlinee) = walk.next(depth, Kind::Inlinee) {
            let Location { line, discriminator } = inlinee.location();
            out.put(format!(r#",{{"depth":{depth},"line":{line}"#));
            write::nonzero(out, "discriminator", discriminator.into());
            let mut writer = Writer { out, ..*self };
            writer.name(br#","name":"#, inlinee.name());
            writer.members(depth + 1, inlinee.value, walk);
        }
    }
}
