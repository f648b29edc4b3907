//! Sorting long names that start alike, as mangled ones do.
//!
//! A comparison sort goes back to the text of both names at every step, and misses the cache. This
//! one sorts by a few bytes at a time, which it keeps beside each index.

use crate::io::parallel;

/// How many bytes of a name one round looks at.
const STEP: usize = 7;

/// Indices whose names are alike up to a depth, each with room for its next bytes.
type Group<'k> = (&'k mut [(u64, usize)], usize);

/// The start of `rest` as a number that orders like it. The low byte is over `STEP` if more follows.
#[inline]
fn digits(rest: &[u8]) -> u64 {
    let padded = || std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0));
    let mut bytes = rest.first_chunk().copied().unwrap_or_else(padded);
    bytes[STEP] = rest.len().min(STEP + 1) as u8;
    u64::from_be_bytes(bytes)
}

/// `indices` in order of their `name`, and those with one name in order of `tie`.
pub fn sorted_by_name<'a, Tie: Ord>(
    indices: impl Iterator<Item = usize>,
    name: impl Fn(usize) -> &'a [u8] + Sync,
    tie: impl Fn(usize) -> Tie + Sync,
) -> Vec<usize> {
    let mut keys: Vec<(u64, usize)> = indices.map(|index| (0, index)).collect();
    let (name, tie) = (&name, &tie);
    let most_for_a_thread = keys.len().div_ceil(2 * parallel::jobs()).max(4096);
    let groups = cut(vec![(&mut keys[..], 0)], most_for_a_thread, name, tie);
    let mut groups = groups.into_iter();
    let sizes = Vec::from_iter(groups.as_slice().iter().map(|(group, _)| group.len()));
    let batches = parallel::batches(sizes.into_iter(), 4096)
        .map(|batch| Vec::from_iter(groups.by_ref().take(batch.len())));
    parallel::for_each(batches, |groups| {
        for (group, depth) in cut(groups, 8, name, tie) {
            group.sort_unstable_by_key(|&(_, index)| (&name(index)[depth..], tie(index)));
        }
    });
    keys.into_iter().map(|(_, index)| index).collect()
}

/// Sorts `groups` so far that what is left to do are the groups returned, of `most` or fewer.
fn cut<'k, 'a, Tie: Ord>(
    mut groups: Vec<Group<'k>>,
    most: usize,
    name: impl Fn(usize) -> &'a [u8],
    tie: impl Fn(usize) -> Tie,
) -> Vec<Group<'k>> {
    let mut left = Vec::new();
    while let Some((group, depth)) = groups.pop() {
        if group.len() <= most {
            left.push((group, depth));
            continue;
        }
        group.iter_mut().for_each(|(key, index)| *key = digits(&name(*index)[depth..]));
        group.sort_unstable_by_key(|&(key, _)| key);
        for alike in group.chunk_by_mut(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1) {
            if usize::from(alike[0].0 as u8) > STEP {
                groups.push((alike, depth + STEP));
            } else {
                alike.sort_unstable_by_key(|&(_, index)| tie(index));
            }
        }
    }
    left
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_is_that_of_a_plain_sort() {
        // Every length around the steps, with zero bytes where a shorter name is padded.
        let name = |seed: usize| {
            let bits = seed.wrapping_mul(0x9e37_79b9) >> 7;
            Vec::from_iter((0..seed % 24).map(|at| [0, 0xff][bits >> (at / 3) & 1]))
        };
        let names: Vec<Vec<u8>> = (0..20_000).map(name).collect();
        let mut expected = Vec::from_iter(0..names.len());
        expected.sort_by_key(|&index| (&names[index], !index));
        for jobs in [1, 3] {
            let sort = || sorted_by_name(0..names.len(), |index| &names[index], |index| !index);
            assert!(parallel::with_jobs(jobs, sort) == expected);
        }
    }
}
