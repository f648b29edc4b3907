//! Calling contexts in their text form, `[main:3.1 @ foo:2 @ bar]`.

use bstr::ByteSlice;

use crate::error::{Error, Result};
use crate::names::NameId;
use crate::sample::entry::Location;
use crate::sample::records::{Frame, MAX_CONTEXT_FRAMES};
use crate::text::leading_decimal;

pub(super) fn too_long() -> Error {
    Error::unsupported(format!("a calling context may have at most {MAX_CONTEXT_FRAMES} frames"))
}

/// The `LINE[.DISCRIMINATOR]` that `text` starts with, and the rest.
#[inline(always)]
pub(super) fn leading_location(text: &[u8]) -> Option<(Location, &[u8])> {
    let (line, rest) = leading_decimal(text)?;
    let (discriminator, rest) = match rest {
        [b'.', rest @ ..] => leading_decimal(rest)?,
        _ => (0, rest),
    };
    Some((
        Location { line: line.try_into().ok()?, discriminator: discriminator.try_into().ok()? },
        rest,
    ))
}

/// If `key` is a context, puts its callers into `callers` and returns its function.
pub(super) fn parse(
    key: &[u8],
    callers: &mut Vec<Frame>,
    mut intern: impl FnMut(&[u8]) -> NameId,
) -> Result<Option<NameId>> {
    let Some(frames) = key.strip_prefix(b"[").and_then(|key| key.strip_suffix(b"]")) else {
        return Ok(None);
    };
    callers.clear();
    for frame in frames.split_str(" @ ") {
        if callers.len() == MAX_CONTEXT_FRAMES {
            return Err(too_long());
        }
        // At the last colon, unlike LLVM, since a name may hold colons and a location may not.
        let located =
            frame.rsplit_once_str(":").and_then(|(name, site)| Some((name, call_site(site)?)));
        let (name, location) = located.unwrap_or((frame, Location::default()));
        callers.push(Frame { name: intern(name), location });
    }
    Ok(callers.pop().map(|leaf| leaf.name))
}

/// A call site's line may be negative, and then wraps as in LLVM.
fn call_site(text: &[u8]) -> Option<Location> {
    let unsigned = text.strip_prefix(b"-");
    let (location, b"") = leading_location(unsigned.unwrap_or(text))? else { return None };
    let line = if unsigned.is_some() { location.line.wrapping_neg() } else { location.line };
    Some(Location { line, ..location })
}
