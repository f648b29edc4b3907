//! `order`.

use bstr::ByteSlice;
use hashbrown::{HashMap, HashSet};

use super::merge::failure;
use super::options::{Options, Table};
use super::{files, inputs, print};
use crate::error::Result;
use crate::instr::{Trace, startup_order};
use crate::text::{Append, scientific};

pub(super) const OPTIONS: Table =
    &[("num-test-traces=N", "Leave the last N traces out, and rate the order by them")];

/// The sizes of functions are not known.
const FUNCTIONS_PER_PAGE: usize = 32;

/// The number of pages that have been touched, summed over the steps of `traces`.
fn fault_area(order: &[u64], traces: &[Trace]) -> usize {
    let pages: HashMap<u64, usize> =
        order.iter().enumerate().map(|(index, &hash)| (hash, index / FUNCTIONS_PER_PAGE)).collect();
    let area = |trace: &Trace| {
        let mut touched = HashSet::new();
        let steps = trace.functions.iter().filter_map(|hash| pages.get(hash));
        steps.fold(0, |area, page| area + touched.len() + usize::from(touched.insert(page)))
    };
    traces.iter().map(area).sum()
}

pub(super) fn run(options: &Options, _: &str) -> Result<()> {
    let [path] = files(options)?;
    let profile = inputs::instr(path)?;
    let (traces, tests) =
        (&profile.header.traces.kept, options.parsed("num-test-traces")?.unwrap_or(0));
    if tests > 0 && tests >= traces.len() {
        let all = traces.len();
        return Err(failure(format!(
            "--num-test-traces must be smaller than the total number of traces: expected: < {all}, actual: {tests}"
        )));
    }
    let (training, tests) = traces.split_at(traces.len() - tests);
    let (order, names) = (startup_order(training), profile.targets());
    let mut text = format!("# Ordered {} functions\n", order.len()).into_bytes();
    if !tests.is_empty() {
        text.put(format!(
            "# Total area under the page fault curve: {}\n",
            scientific((fault_area(&order, tests) as f32).into(), 6)
        ));
    }
    text.put(
        "# Warning: Mach-O may prefix symbols with \"_\" depending on the linkage and this output does not take that into account. \
        Some post-processing may be required before passing to the linker via -order_file.\n",
    );
    for name in order.into_iter().map(|hash| names.name(hash).unwrap_or_default()) {
        match name
            .split_once_str(";")
            .filter(|(file, symbol)| !file.is_empty() && !symbol.is_empty())
        {
            Some((file, symbol)) => text.put([b"# ", file, b"\n", symbol, b"\n"].concat()),
            None => text.put([name, b"\n"].concat()),
        }
    }
    print(options, |out| Ok(out.write_all(&text)?))
}
