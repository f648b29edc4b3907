//! Reading functions in the JSON form that LLVM, `prof-json` and the stream share.
//!
//! Entries go straight into a builder. Members may come in any order, so a node's entry is
//! pushed first and filled in when its object ends.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::context;
use crate::error::Result;
use crate::io::Bytes;
use crate::json::read::{Array, Count, Elements, Hex, Located, Name, Object};
use crate::sample::JSON;
use crate::sample::builder::Builder;
use crate::sample::entry::{Entry, Kind, Location, MAX_DEPTH};
use crate::sample::profile::SampleProfile;
use crate::sample::record::too_deep;
use crate::sample::records::{Frame, MAX_CONTEXT_FRAMES, Provenance};

pub(super) fn is_document(head: &[u8]) -> bool {
    let Some(inside) = head.trim_ascii().strip_prefix(b"[").map(<[u8]>::trim_ascii_start) else {
        return false;
    };
    let has = |key: &str| memchr::memmem::find(inside, key.as_bytes()).is_some();
    let is_function = inside.starts_with(b"{")
        && (has(r#""samples""#) || (has(r#""total""#) && has(r#""name""#)));
    inside == b"]" || is_function
}

pub(super) fn read_document(text: &Bytes, provenance: &Provenance) -> Result<SampleProfile> {
    let mut builder = Builder::default();
    Located { text, line: 1 }.parse_with(Array(Nodes { builder: &mut builder, depth: 0 }))?;
    let (traits, parts) = Builder::finish(vec![builder], provenance);
    let profile = SampleProfile::new(JSON, traits, parts)?;
    // Only hashes are ordered as numbers, so this is what prints the same document again.
    if profile.records.names.spells_hashes() {
        Ok(profile.hashed()?.into_owned())
    } else {
        Ok(profile)
    }
}

/// Adds the function in `record` to `builder`.
pub(super) fn read_function(record: Located<'_>, builder: &mut Builder) -> Result<()> {
    record.parse_with(Object(Nodes { builder, depth: 0 })).map(drop)
}

/// A function at depth 0, or an inlinee. As elements, an array of them.
struct Nodes<'b> {
    builder: &'b mut Builder,
    depth: u16,
}

/// The elements of `inlined`: inlinees in pre-order, each with its depth.
struct Flat<'b> {
    builder: &'b mut Builder,
    outermost: u16,
    last: u16,
}

/// Where an element of `inlined` says that it lies.
#[derive(Default)]
struct Placement {
    depth: Option<u16>,
    location: Location,
}

/// The elements of `body` or `callsites`: a location and what is there.
struct Sites<'b> {
    builder: &'b mut Builder,
    depth: u16,
    kind: Kind,
}

/// The elements of `calls`.
struct Calls<'b> {
    builder: &'b mut Builder,
    depth: u16,
}

#[derive(Deserialize)]
struct Caller<'a> {
    #[serde(borrow)]
    function: Name<'a>,
    line: u32,
    #[serde(default)]
    discriminator: u32,
}

#[derive(Deserialize)]
struct Vtable<'a> {
    line: u32,
    #[serde(default)]
    discriminator: u32,
    #[serde(borrow)]
    name: Name<'a>,
    samples: Count,
}

fn required<T, E: de::Error>(value: Option<T>, key: &'static str) -> Result<T, E> {
    value.ok_or_else(|| E::missing_field(key))
}

impl<'de> Visitor<'de> for Nodes<'_> {
    type Value = Placement;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a function")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Placement, A::Error> {
        let Nodes { builder, depth } = self;
        if depth >= MAX_DEPTH {
            return Err(de::Error::custom(too_deep()));
        }
        let node = if depth == 0 { 0 } else { builder.entries.len() };
        match depth {
            0 => builder.open(0, 0),
            _ => builder.entries.push(Entry::plain(depth, Kind::Inlinee, 0)),
        }
        let (mut name, mut total, mut callers) = (None, None, None);
        let (mut checksum, mut attributes, mut place) = (0, 0, Placement::default());
        while let Some(key) = map.next_key::<Name<'_>>()? {
            match &*key {
                b"name" => name = Some(builder.names.defer(&map.next_value::<Name<'_>>()?)),
                b"total" => total = Some(map.next_value::<Count>()?.0),
                b"body" => map.next_value_seed(Array(Sites {
                    builder,
                    depth: depth + 1,
                    kind: Kind::Line,
                }))?,
                b"callsites" => map.next_value_seed(Array(Sites {
                    builder,
                    depth: depth + 1,
                    kind: Kind::Inlinee,
                }))?,
                b"head" if depth == 0 => builder.entries[1].value = map.next_value::<Count>()?.0,
                b"context" if depth == 0 => callers = read_callers(builder, &mut map)?,
                b"inlined" => {
                    map.next_value_seed(Array(Flat { builder, outermost: depth + 1, last: depth }))?
                }
                b"depth" => place.depth = Some(map.next_value()?),
                b"line" => place.location.line = map.next_value()?,
                b"discriminator" => place.location.discriminator = map.next_value()?,
                b"checksum" => checksum = map.next_value::<Hex>()?.0,
                b"attributes" => attributes = map.next_value::<u32>()?,
                b"vtables" => read_vtables(builder, depth + 1, &mut map)?,
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        let (name, total) = (required(name, "name")?, required(total, "total")?);
        builder.annotate(node, checksum, attributes.into());
        if depth == 0 {
            builder.entries[0].value = total;
            builder.close_deferred(name, callers.as_deref());
        } else {
            builder.entries[node] = Entry::new(depth, Kind::Inlinee, place.location, name, total);
        }
        Ok(place)
    }
}

#[inline(never)]
fn read_callers<'de, A: MapAccess<'de>>(
    builder: &mut Builder,
    map: &mut A,
) -> Result<Option<Vec<Frame>>, A::Error> {
    let Some(callers) = map.next_value::<Option<Vec<Caller<'_>>>>()? else { return Ok(None) };
    if callers.len() >= MAX_CONTEXT_FRAMES {
        return Err(de::Error::custom(context::too_long()));
    }
    let frame = |Caller { function, line, discriminator }| Frame {
        name: builder.names.defer(&function),
        location: Location { line, discriminator },
    };
    Ok(Some(callers.into_iter().map(frame).collect()))
}

#[inline(never)]
fn read_vtables<'de, A: MapAccess<'de>>(
    builder: &mut Builder,
    depth: u16,
    map: &mut A,
) -> Result<(), A::Error> {
    for Vtable { line, discriminator, name, samples } in
        map.next_value::<Option<Vec<_>>>()?.unwrap_or_default()
    {
        let name = builder.names.defer(&name);
        builder.entries.push(Entry::new(
            depth,
            Kind::Vtable,
            Location { line, discriminator },
            name,
            samples.0,
        ));
    }
    Ok(())
}

impl<'de> Visitor<'de> for Sites<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object with `line` and `samples`")
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Sites { builder, depth, kind } = self;
        let start = builder.entries.len();
        if kind == Kind::Line {
            builder.entries.push(Entry::plain(depth, Kind::Line, 0));
        }
        let (mut line, mut discriminator, mut samples) = (None, 0, None);
        while let Some(key) = map.next_key::<Name<'_>>()? {
            match (&*key, kind) {
                (b"line", _) => line = Some(map.next_value()?),
                (b"discriminator", _) => discriminator = map.next_value()?,
                (b"samples", Kind::Line) => {
                    builder.entries[start].value = map.next_value::<Count>()?.0;
                    samples = Some(());
                }
                (b"samples", _) => {
                    samples = Some(map.next_value_seed(Array(Nodes { builder, depth }))?)
                }
                (b"calls", Kind::Line) => map.next_value_seed(Array(Calls { builder, depth }))?,
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        required(samples, "samples")?;
        let location = Location { line: required(line, "line")?, discriminator };
        for entry in builder.entries[start..].iter_mut().filter(|entry| entry.depth() == depth) {
            *entry = entry.at(location);
        }
        Ok(())
    }
}

impl<'de> Elements<'de> for Nodes<'_> {
    #[inline]
    fn next<A: SeqAccess<'de>>(&mut self, array: &mut A) -> Result<bool, A::Error> {
        Ok(array.next_element_seed(Object(Nodes { builder: self.builder, ..*self }))?.is_some())
    }
}

impl<'de> Elements<'de> for Flat<'_> {
    fn next<A: SeqAccess<'de>>(&mut self, array: &mut A) -> Result<bool, A::Error> {
        let (start, node) =
            (self.builder.entries.len(), Nodes { builder: self.builder, depth: self.outermost });
        let Some(place) = array.next_element_seed(Object(node))? else { return Ok(false) };
        let (depth, depths) = (required(place.depth, "depth")?, self.outermost..=self.last + 1);
        if !depths.contains(&depth) {
            return Err(de::Error::custom(format_args!(
                "expected a `depth` in {depths:?}, found {depth}"
            )));
        }
        for entry in &mut self.builder.entries[start..] {
            *entry = entry.at_depth(entry.depth() + depth - self.outermost);
            if entry.depth() + u16::from(entry.is(Kind::Inlinee)) > MAX_DEPTH {
                return Err(de::Error::custom(too_deep()));
            }
        }
        self.last = depth;
        Ok(true)
    }
}

impl<'de> Elements<'de> for Sites<'_> {
    #[inline]
    fn next<A: SeqAccess<'de>>(&mut self, array: &mut A) -> Result<bool, A::Error> {
        Ok(array.next_element_seed(Object(Sites { builder: self.builder, ..*self }))?.is_some())
    }
}

impl<'de> Elements<'de> for Calls<'_> {
    #[inline]
    fn next<A: SeqAccess<'de>>(&mut self, array: &mut A) -> Result<bool, A::Error> {
        #[derive(Deserialize)]
        struct Call<'a> {
            #[serde(borrow)]
            function: Name<'a>,
            samples: Count,
        }
        let Some(Call { function, samples }) = array.next_element()? else { return Ok(false) };
        let name = self.builder.names.defer(&function);
        self.builder.entries.push(Entry::new(
            self.depth,
            Kind::Call,
            Location::default(),
            name,
            samples.0,
        ));
        Ok(true)
    }
}
