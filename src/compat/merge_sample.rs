//! `merge --sample`.

use bstr::ByteSlice;

use super::inputs::{self, FailureMode};
use super::merge::{encoding_flag, failure, filtered, remapped};
use super::messages::Messages;
use super::options::{Options, Table};
use super::print;
use crate::encode::Target;
use crate::error::Result;
use crate::family::{Arrangement, Profile, WriteOptions, downcast};
use crate::io::Input;
use crate::monitor::{Monitor, Quiet};
use crate::sample::{BINARY, ColdContexts, EXTBINARY, GCOV, SampleProfile, TEXT};

pub(super) const OPTIONS: Table = &[
    ("compress-all-sections", "Compress an extbinary profile"),
    ("use-md5", "Store hashes instead of names in it"),
    ("gen-partial-profile", "Mark it as partial"),
    ("split-layout", "Give its functions without inlinees a section of their own"),
    ("prof-sym-list=FILE", "Add the names in FILE to its symbol list"),
    ("drop-profile-symbol-list", "Drop the symbol lists of the inputs"),
    ("extbinary-write-vtable-type-prof", "Write vtable counts, which is always done"),
    (
        "convert-sample-profile-layout=LAYOUT",
        "Make the sample profile `flat`, or `nest` its contexts",
    ),
    ("generate-merged-base-profiles", "Also add each nested context to its top-level function"),
    ("sample-merge-cold-context", "Cut cold contexts short and add them up"),
    ("sample-frame-depth-for-cold-context=N", "To N frames (1)"),
    ("sample-trim-cold-context", "Drop cold contexts"),
    ("output-size-limit=BYTES", "Drop cold functions until the sample profile fits"),
];

fn shaped(merged: Box<dyn Profile>, options: &Options) -> Result<SampleProfile> {
    let mut profile = inputs::as_read(*downcast(remapped(merged, options)?)?, options)?;
    let (merges, trim) =
        (options.flag("sample-merge-cold-context"), options.flag("sample-trim-cold-context"));
    if merges || trim {
        let below =
            inputs::threshold(options, "cold", |cutoff| Ok(profile.summary()?.threshold(cutoff)))?;
        let frames = options.parsed("sample-frame-depth-for-cold-context")?.unwrap_or(1);
        profile = profile.without_cold(ColdContexts {
            below,
            merge_to_frames: merges.then_some(frames),
            trim,
        })?;
    }
    let layouts = [
        ("flat", Arrangement::Flat),
        (
            "nest",
            Arrangement::Nested { also_in_base: options.flag("generate-merged-base-profiles") },
        ),
    ];
    let arranged = match options.choice("convert-sample-profile-layout", &layouts)? {
        Some(arrangement) => profile.arranged(arrangement)?,
        None => Box::new(profile),
    };
    let mut profile: SampleProfile = *downcast(filtered(arranged, options)?)?;
    let inherited = if options.flag("drop-profile-symbol-list") {
        Default::default()
    } else {
        std::mem::take(&mut profile.symbols)
    };
    let list = options
        .path("prof-sym-list")
        .map(|path| Input::new(path).open()?.into_bytes())
        .transpose()?
        .unwrap_or_default();
    let listed = list.lines().map(<[u8]>::trim_ascii).filter(|name| !name.is_empty());
    Ok(profile.with_symbols(inherited.iter().chain(listed).collect()))
}

pub(super) fn run(options: &Options, inputs: &[Input], mode: FailureMode) -> Result<()> {
    if options.get("supplement-instr-with-sample").is_some() {
        return Err(failure("-supplement-instr-with-sample can only work with -instr. "));
    }
    if options.is_off("extbinary-write-vtable-type-prof") {
        return Err(failure(
            "--extbinary-write-vtable-type-prof=false: profpipe never drops vtable counts silently",
        ));
    }
    let encoding = match encoding_flag(options) {
        "binary" => BINARY,
        "text" => TEXT,
        "gcc" => GCOV,
        _ => EXTBINARY,
    };
    let [compress, use_md5, split, is_partial] =
        ["compress-all-sections", "use-md5", "split-layout", "gen-partial-profile"].map(|flag| {
            if options.flag(flag) && encoding != EXTBINARY {
                Messages.warn(&format!("-{flag} is ignored. Specify -extbinary to enable it"));
            }
            options.flag(flag) && encoding == EXTBINARY
        });
    let merged = inputs::merge(inputs, "sample", Default::default(), mode)?;
    let mut profile = shaped(merged.unwrap_or_else(|| Box::new(SampleProfile::empty())), options)?;
    profile.traits.is_partial |= is_partial;
    // As in LLVM, a profile is not stripped of what gives its counts their meaning.
    let lossy = !profile.traits.has_contexts && !profile.traits.has_probes;
    let write = WriteOptions { lossy, compress, use_md5, split, ..WriteOptions::default() };
    let target =
        Target { path: options.path("output"), format: Some(encoding.name.into()), options: write };
    if split && profile.traits.has_contexts {
        Messages.warn("-split-layout is ignored, because that layout cannot hold contexts");
    }
    let Some(limit) = options.parsed("output-size-limit")?.filter(|&limit| limit > 0) else {
        return target.write(&Messages, || Ok(Box::new(profile)));
    };
    let is_first = std::cell::Cell::new(true);
    let bytes = profile.within_size(limit, |profile| {
        let (mut bytes, monitor): (_, &dyn Monitor) =
            (Vec::new(), if is_first.take() { &Messages } else { &Quiet });
        target.write_to(profile, monitor, &mut bytes).map(|()| bytes)
    })?;
    print(options, |out| Ok(out.write_all(&bytes)?))
}
