//! The inner loops, on one thread and without the file system. `scripts/bench` times whole commands.

use std::hint::black_box;
use std::io;

use criterion::{Criterion, Throughput};
use profpipe::encode::Target;
use profpipe::family::{MergeOptions, Origin, Profile};
use profpipe::io::parallel::with_jobs;
use profpipe::merge::Merge;
use profpipe::monitor::Quiet;
use profpipe::sheet::SummaryOptions;
use profpipe::{load, summary};

/// Numbers of very different sizes, the same in every run.
fn counts() -> impl FnMut() -> u64 {
    let mut state = 1u64;
    move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 40) >> (state >> 20 & 15)
    }
}

fn sample_text() -> String {
    let mut count = counts();
    let name =
        |n: u64| format!("_ZN9synthetic9namespace8functionILi{}EEEvRKNS_8argumentE", n % 5000);
    let mut text = String::new();
    for function in 0..5000 {
        text += &format!("{}:{}:{}\n", name(function), count(), count());
        for depth in 1..=4 {
            let indent = " ".repeat(depth);
            for line in 0..count() % 12 {
                let call = if count().is_multiple_of(6) {
                    format!(" {}:{}", name(count()), count())
                } else {
                    String::new()
                };
                text += &format!("{indent}{line}: {}{call}\n", count());
            }
            text += &format!("{indent}20: {}:{}\n", name(count()), count());
        }
    }
    text
}

fn read(bytes: &[u8]) -> Box<dyn Profile> {
    load::from_bytes(bytes.to_vec(), "benchmark").unwrap().remove(0)
}

/// Reads, writes, merges and summarises the profile in `text`. The first of `formats` is merged.
fn family(criterion: &mut Criterion, name: &str, text: &str, formats: &[&str]) {
    let mut group = criterion.benchmark_group(name);
    let profile = read(text.as_bytes());
    for (index, format) in formats.iter().enumerate() {
        let target = Target { format: Some(format.to_string()), ..Target::default() };
        let mut file = Vec::new();
        target.write_to(&*profile, &Quiet, &mut file).unwrap();
        group.throughput(Throughput::Bytes(file.len() as u64));
        group.bench_function(format!("read {format}"), |b| {
            b.iter(|| read(black_box(&file)).check().unwrap())
        });
        group.bench_function(format!("write {format}"), |b| {
            b.iter(|| target.write_to(&*profile, &Quiet, &mut io::sink()).unwrap())
        });
        if index > 0 {
            continue;
        }
        group.bench_function("summarize", |b| {
            b.iter(|| summary::summarize(&*read(&file), &SummaryOptions::default()).unwrap())
        });
        group.throughput(Throughput::Bytes(8 * file.len() as u64));
        group.bench_function("merge eight", |b| {
            b.iter(|| {
                let (options, origin) =
                    (MergeOptions::default(), Origin { name: "benchmark".into(), weight: 1 });
                let mut merge = Merge::new(&options);
                (0..8).for_each(|_| merge.add(read(&file), &origin).unwrap());
                merge.finish(&Quiet).unwrap()
            });
        });
    }
}

fn main() {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    with_jobs(1, || {
        family(&mut criterion, "sample", &sample_text(), &["extbinary", "text", "json", "stream"]);
    });
    criterion.final_summary();
}
