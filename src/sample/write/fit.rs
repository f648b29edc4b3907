//! What each encoding can hold, and what happens to the rest.
//!
//! Losing counts, or what gives them their meaning, is refused unless the user allows it. Losing
//! anything else draws a warning.

use std::borrow::Cow;

use super::survey::Survey;
use crate::error::Result;
use crate::family::{Encoding, WriteOptions};
use crate::monitor::Monitor;
use crate::sample::consolidate::Edit;
use crate::sample::entry::{Kind, Location};
use crate::sample::profile::{SampleProfile, Traits};
use crate::sample::record::MAX_LINE;
use crate::sample::tree::Tree;
use crate::sample::{BINARY, EXTBINARY, GCOV, JSON};

/// GCC packs a line and a discriminator into 16 bits each.
const GCOV_FIELD: u32 = 0xffff;

/// `profile` as `encoding` can hold it, and its survey.
pub(super) fn fit<'p>(
    profile: &'p SampleProfile,
    encoding: Encoding,
    options: &WriteOptions,
    monitor: &dyn Monitor,
) -> Result<(Cow<'p, SampleProfile>, Survey)> {
    let survey = Survey::of(&profile.records)?;
    let (traits, names) = (profile.traits, &profile.records.names);
    let is_bare = matches!(encoding, BINARY | GCOV);
    let has_long_lines = match encoding {
        GCOV => survey.line_bits > GCOV_FIELD,
        _ => encoding.is_binary && survey.body_line_bits > MAX_LINE,
    };
    let has_broken_utf8 =
        encoding == JSON && survey.used(names).any(|(name, _)| str::from_utf8(name).is_err());
    let losses = [
        (is_bare && traits.has_contexts, "calling contexts", "extbinary"),
        (is_bare && traits.has_probes, "the checksums of a probe-based profile", "extbinary"),
        (is_bare && survey.has(Kind::Vtable), "vtable counts", "extbinary"),
        (has_long_lines, "line offsets above 65535", "text"),
        (
            encoding == GCOV && survey.discriminator_bits > GCOV_FIELD,
            "discriminators above 65535",
            "extbinary",
        ),
        (
            encoding == GCOV && names.is_hashed,
            "MD5 names in a form that GCC can match",
            "extbinary",
        ),
        (has_broken_utf8, "names that are not UTF-8", "the stream"),
    ];
    let mut is_lossy = false;
    for (_, what, instead) in losses.into_iter().filter(|loss| loss.0) {
        options.allow_loss(encoding, what, instead, monitor)?;
        is_lossy = true;
    }
    warn_of_omissions(profile, &survey, encoding, monitor);
    if !is_lossy || encoding == JSON {
        return Ok((Cow::Borrowed(profile), survey));
    }

    let records =
        if is_bare { profile.without_contexts()? } else { Cow::Borrowed(&profile.records) };
    let records = records.consolidated(&Edit(|tree: &mut Tree| {
        tree.entries
            .retain(|entry| !is_bare || !matches!(entry.kind(), Kind::Checksum | Kind::Vtable));
        for entry in &mut tree.entries {
            // A compiler keeps only the low bits when it looks a line up.
            let Location { line, discriminator } = entry.location();
            let discriminator =
                if encoding == GCOV { discriminator & GCOV_FIELD } else { discriminator };
            *entry = entry.at(Location { line: line & MAX_LINE, discriminator });
        }
        tree.sort();
    }))?;
    let traits = if is_bare { Traits::default() } else { traits };
    let survey = Survey::of(&records)?;
    Ok((Cow::Owned(SampleProfile { traits, records, ..profile.clone() }), survey))
}

fn warn_of_omissions(
    profile: &SampleProfile,
    survey: &Survey,
    encoding: Encoding,
    monitor: &dyn Monitor,
) {
    let traits = profile.traits;
    let has_no_flags = encoding != EXTBINARY;
    let omissions = [
        (has_no_flags && traits.has_fs_discriminators, "the FS discriminator flag"),
        (has_no_flags && traits.is_partial, "the partial flag"),
        (has_no_flags && !profile.symbols.is_empty(), "the symbol list"),
        (
            has_no_flags && profile.records.names.is_hashed,
            "the MD5 flag (a compiler will not match the hashes)",
        ),
        (matches!(encoding, BINARY | GCOV) && survey.has(Kind::Attributes), "attributes"),
        (
            encoding == EXTBINARY && traits.has_contexts && survey.has_inlinee_metadata,
            "the metadata of inlinees inside contexts",
        ),
    ];
    encoding.warn_of_omissions(&omissions, monitor);
}
