//! All that can be done with one input, for the damage tests and the fuzzers.

use profpipe::diff::{Comparison, Gates};
use profpipe::encode::Target;
use profpipe::family::{Arrangement, MergeOptions, Origin, Profile, Ratio, WriteOptions};
use profpipe::filter::Filter;
use profpipe::instr::{Scan, put_text_record};
use profpipe::io::Bytes;
use profpipe::merge::Merge;
use profpipe::monitor::Quiet;
use profpipe::report::{self, ReportFormat};
use profpipe::sheet::SummaryOptions;
use profpipe::{ErrorKind, Result, load, summary};

const NAME: &str = "the-file";

fn encode(profile: &dyn Profile, format: &str) -> Result<Vec<u8>> {
    let (mut out, options) = (Vec::new(), WriteOptions { lossy: true, ..WriteOptions::default() });
    Target { path: None, format: Some(format.into()), options }
        .write_to(profile, &Quiet, &mut out)
        .map(|()| out)
}

/// Reads what we wrote, which must be sound.
fn read_back(bytes: Vec<u8>) -> Option<Box<dyn Profile>> {
    let profile = load::from_bytes(bytes, "our output").unwrap().pop()?;
    profile.check().unwrap();
    Some(profile)
}

/// All that a scan shows of each function, unless it fails.
fn scanned(scan: &Scan<'_>) -> Option<Vec<u8>> {
    let (chosen, mut text) = (scan.gather(|(): &mut (), _, _| true).ok()?.1, Vec::new());
    let targets = scan.targets().unwrap();
    scan.write(&chosen, &mut text, |record, out| put_text_record(record, &targets, out)).unwrap();
    Some(text)
}

/// A scan of an indexed file must succeed just when reading it does, and show the same.
fn check_scan(bytes: &[u8], read: &Result<Vec<Box<dyn Profile>>>) {
    let file = Bytes::from(bytes.to_vec());
    let has_memprof =
        read.as_ref().is_err_and(|error| error.to_string().contains("has a MemProf section"));
    let Some(scan) = Scan::of_indexed(&file).filter(|_| !has_memprof) else { return };
    let profile = read.as_ref().ok().map(|profiles| profiles[0].as_a().unwrap());
    assert_eq!(scanned(&scan), profile.and_then(|profile| scanned(&Scan::of(profile))));
}

fn use_all(bytes: &[u8]) -> Result<usize> {
    let profiles = load::from_bytes(bytes.to_vec(), NAME);
    check_scan(bytes, &profiles);
    let profiles = profiles?;
    let count = profiles.len();
    for profile in profiles {
        summary::summarize(&*profile, &SummaryOptions::default())?;
        profile.audit()?;
        let copy = read_back(encode(&*profile, "stream")?).unwrap();
        // The rest may refuse a sound profile, but must not fail in any other way.
        let writable = profile.family().encodings().iter().filter(|encoding| encoding.is_writable);
        writable
            .filter_map(|encoding| encode(&*profile, encoding.name).ok())
            .for_each(|bytes| drop(read_back(bytes)));
        Comparison::new([&*profile.view()?, &*copy.view()?], [1; 2])?.report(3, &Gates::default());
        report::write((&*profile, NAME), None, ReportFormat::Folded, &mut std::io::sink())?;
        let arrangement = profile.view()?.traits().is_sampled.then_some(
            [Arrangement::Flat, Arrangement::Nested { also_in_base: true }][bytes.len() % 2],
        );
        let filtered =
            Filter { arrangement, hot: Some(90.0), scale: Some(Ratio(3, 2)), ..Filter::default() }
                .apply(copy);
        let (options, origin) = (MergeOptions::default(), Origin { name: NAME.into(), weight: 3 });
        let mut merge = Merge::new(&options);
        if [Ok(profile), filtered]
            .into_iter()
            .flatten()
            .all(|profile| merge.add(profile, &origin).is_ok())
        {
            drop(merge.finish(&Quiet));
        }
    }
    Ok(count)
}

/// The number of profiles in `bytes`; 0 if they are refused, with an error that names the file.
pub fn exercise(bytes: &[u8]) -> usize {
    profpipe::io::parallel::with_jobs(1, || use_all(bytes)).unwrap_or_else(|error| {
        assert!(error.to_string().contains(NAME) && error.kind() != ErrorKind::Io, "{error}");
        0
    })
}
