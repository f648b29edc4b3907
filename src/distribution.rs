//! How counts are distributed: the cutoff table that compilers take their thresholds from.

/// The cutoffs that LLVM stores, in parts per million.
pub const LLVM_CUTOFFS: [u32; 16] = [
    10_000, 100_000, 200_000, 300_000, 400_000, 500_000, 600_000, 700_000, 800_000, 900_000,
    950_000, 990_000, 999_000, 999_900, 999_990, 999_999,
];

/// The whole, in the unit of cutoffs.
pub const MILLION: u32 = 1_000_000;

/// LLVM calls a count hot if it is at least the minimum count at this cutoff.
pub const HOT_CUTOFF: u32 = 990_000;

/// LLVM calls a count cold if it is at most the minimum count at this cutoff.
pub const COLD_CUTOFF: u32 = 999_999;

/// Counts below this are tallied in a table, the rest listed.
const SMALL: usize = 1 << 14;

/// Gathers counts.
pub struct Histogram {
    small: Box<[u64; SMALL]>,
    large: Vec<u64>,
}

impl Default for Histogram {
    fn default() -> Histogram {
        let small = vec![0; SMALL].try_into().expect("the length is SMALL");
        Histogram { small, large: Vec::new() }
    }
}

impl Histogram {
    /// Adds one count.
    #[inline(always)]
    pub fn add(&mut self, count: u64) {
        if count < SMALL as u64 {
            self.small[count as usize] += 1;
        } else {
            self.large.push(count);
        }
    }
}

/// One row of the cutoff table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cutoff {
    /// The share of the total, in parts per million.
    pub cutoff: u32,
    /// The largest counts, down to this one, make up that share.
    pub min_count: u64,
    /// How many counts that takes.
    pub counts: u64,
}

/// The distinct counts of a profile, from the largest down, with how often each occurs.
pub struct Distribution {
    values: Vec<(u64, u64)>,
    total: u128,
}

impl Distribution {
    /// Joins the histograms of several workers.
    pub fn new(histograms: impl IntoIterator<Item = Histogram>) -> Distribution {
        let mut histograms = histograms.into_iter();
        let mut all = histograms.next().unwrap_or_default();
        for other in histograms {
            all.small.iter_mut().zip(other.small.iter()).for_each(|(sum, times)| *sum += times);
            all.large.extend(other.large);
        }
        all.large.sort_unstable();
        let small =
            (0..SMALL).map(|count| (count as u64, all.small[count])).filter(|value| value.1 > 0);
        let large = all.large.chunk_by(|a, b| a == b).map(|equal| (equal[0], equal.len() as u64));
        let values: Vec<_> = small.chain(large).rev().collect();
        let total =
            values.iter().map(|&(count, times)| u128::from(count) * u128::from(times)).sum();
        Distribution { values, total }
    }

    /// The sum of all counts, or 2^64-1 if it is larger.
    pub fn total(&self) -> u64 {
        u64::try_from(self.total).unwrap_or(u64::MAX)
    }

    /// Whether the true sum is larger than [`Distribution::total`].
    pub fn is_saturated(&self) -> bool {
        self.total > u128::from(u64::MAX)
    }

    /// The largest count.
    pub fn max(&self) -> u64 {
        self.values.first().map_or(0, |&(count, _)| count)
    }

    /// How many counts there are, zeros included.
    pub fn counts(&self) -> u64 {
        self.values.iter().map(|&(_, times)| times).sum()
    }

    /// How many counts are not zero.
    pub fn nonzero_counts(&self) -> u64 {
        self.values.iter().filter(|&&(count, _)| count > 0).map(|&(_, times)| times).sum()
    }

    /// The row for each of `cutoffs`, in ascending order.
    pub fn cutoffs(&self, cutoffs: &[u32]) -> Vec<Cutoff> {
        let mut cutoffs = cutoffs.to_vec();
        cutoffs.sort_unstable();
        let mut values = self.values.iter();
        let (mut sum, mut min_count, mut counts) = (0u128, 0, 0);
        let row = |cutoff: u32| {
            let goal = self.total * u128::from(cutoff) / u128::from(MILLION);
            while sum < goal
                && let Some(&(count, times)) = values.next()
            {
                sum += u128::from(count) * u128::from(times);
                min_count = count;
                counts += times;
            }
            Cutoff { cutoff, min_count, counts }
        };
        cutoffs.into_iter().map(row).collect()
    }

    /// The minimum count at one cutoff.
    pub fn threshold(&self, cutoff: u32) -> u64 {
        self.cutoffs(&[cutoff])[0].min_count
    }
}

/// How a summary that a file stores differs from its `counts`, if it does. `figures` has the names,
/// the stored values and the true values of its single figures.
pub fn stored_differences(
    figures: (&[&str], &[u64], &[u64]),
    cutoffs: &[Cutoff],
    counts: &Distribution,
) -> Option<String> {
    let mut differences: Vec<String> = (figures.0.iter().zip(figures.1).zip(figures.2))
        .filter(|((_, stored), computed)| stored != computed)
        .map(|((name, stored), computed)| format!("{name} is {computed}, not {stored}"))
        .collect();
    let mut stored = cutoffs.to_vec();
    stored.sort_by_key(|row| row.cutoff);
    let computed =
        counts.cutoffs(&stored.iter().map(|row| row.cutoff.min(MILLION)).collect::<Vec<_>>());
    differences.extend(stored.iter().zip(&computed).find(|(a, b)| a != b).map(
        |(stored, computed)| {
            format!(
                "cutoff {} takes {} counts down to {}, not {} down to {}",
                stored.cutoff, computed.counts, computed.min_count, stored.counts, stored.min_count
            )
        },
    ));
    (!differences.is_empty()).then(|| {
        format!("the stored summary disagrees with the counts: {}", differences.join(", "))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn distribution(counts: &[u64]) -> Distribution {
        Distribution::new(counts.chunks(2).map(|counts| {
            let mut histogram = Histogram::default();
            counts.iter().for_each(|&count| histogram.add(count));
            histogram
        }))
    }

    #[test]
    fn rows_take_whole_groups_of_equal_counts() {
        let rows =
            distribution(&[200, 70, 50, 20, 10, 0]).cutoffs(&[990_000, 500_000, 700_000, 950_000]);
        let rows: Vec<_> = rows.iter().map(|row| (row.min_count, row.counts)).collect();
        assert_eq!(rows, [(200, 1), (70, 2), (20, 4), (10, 5)]);
        assert_eq!(distribution(&[90_000; 3]).cutoffs(&[10_000])[0].counts, 3);
    }

    #[test]
    fn a_goal_of_zero_takes_nothing() {
        assert_eq!(distribution(&[5]).threshold(100_000), 0);
    }

    #[test]
    fn the_total_saturates_but_the_shares_stay_exact() {
        let huge = distribution(&[u64::MAX, u64::MAX - 1, 2]);
        assert_eq!((huge.total(), huge.is_saturated()), (u64::MAX, true));
        assert_eq!(huge.threshold(900_000), u64::MAX - 1);
    }
}
