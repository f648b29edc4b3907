//! Finding which element of one list goes with which of another.

use std::hash::{BuildHasher, Hash, RandomState};

use hashbrown::{DefaultHashBuilder, HashMap};

use crate::io::parallel;

/// The pairs of an index from `base` and one from `test` that have equal keys, in the order of
/// `test`. Equal keys are paired in turn. `key` takes the side, 0 or 1, and an index.
pub fn pair_up<Key: Hash + Eq>(
    [base, test]: [&[usize]; 2],
    key: impl Fn(usize, usize) -> Key + Sync,
) -> Vec<[usize; 2]> {
    // Two runs of one binary list their functions alike, and then nothing has to be looked up.
    let in_step = base.iter().zip(test).take_while(|&(&b, &t)| key(0, b) == key(1, t));
    let mut pairs: Vec<_> = in_step.map(|(&b, &t)| [b, t]).collect();
    let rest = [&base[pairs.len()..], &test[pairs.len()..]];
    // The second hasher is slower, but no input can make it collide again and again.
    let retried =
        || std::iter::repeat_with(RandomState::new).find_map(|hasher| by_hash(rest, &key, hasher));
    pairs.extend(
        by_hash(rest, &key, DefaultHashBuilder::default()).or_else(retried).into_iter().flatten(),
    );
    pairs
}

/// Pairs equal hashes, and only then compares the keys, which lie all over memory: so the misses of
/// the cache overlap, on many threads. `None` if two keys of one hash differ.
fn by_hash<Key: Hash + Eq>(
    lists: [&[usize]; 2],
    key: &(impl Fn(usize, usize) -> Key + Sync),
    hasher: impl BuildHasher + Sync,
) -> Option<Vec<[usize; 2]>> {
    let [base, test] = [0, 1]
        .map(|side| parallel::map_slice(lists[side], |&index| hasher.hash_one(key(side, index))));
    // For each hash, the first position that is not yet paired. Each has the next one.
    let (mut firsts, mut next) = (HashMap::with_capacity(base.len()), vec![None; base.len()]);
    for (position, hash) in base.into_iter().enumerate().rev() {
        next[position] = firsts.insert(hash, Some(position as u32)).flatten();
    }
    let pair = |(hash, &index)| {
        let first = firsts.get_mut::<u64>(hash)?;
        let position = (*first)? as usize;
        *first = next[position];
        Some([lists[0][position], index])
    };
    let pairs = Vec::from_iter(test.iter().zip(lists[1]).filter_map(pair));
    let are_equal = parallel::map(pairs.chunks(1024), |pairs| {
        let keys = Vec::from_iter(pairs.iter().map(|&[base, test]| [key(0, base), key(1, test)]));
        Ok(keys.iter().all(|[base, test]| base == test))
    });
    are_equal.is_ok_and(|batches| !batches.contains(&false)).then_some(pairs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_keys_are_paired_in_turn() {
        let (lists, all) = ([b"abxaa", b"aayba"], &[0, 1, 2, 3, 4][..]);
        let pairs = pair_up([all, all], |side, index| lists[side][index]);
        assert_eq!(pairs, [[0, 0], [3, 1], [1, 3], [4, 4]]);
    }

    #[test]
    fn keys_that_only_share_a_hash_are_not_paired() {
        #[derive(Default)]
        struct Constant;
        impl std::hash::Hasher for Constant {
            fn write(&mut self, _: &[u8]) {}
            fn finish(&self) -> u64 {
                7
            }
        }
        let hasher = std::hash::BuildHasherDefault::<Constant>::default();
        assert_eq!(by_hash([&[0], &[0]], &|side, _| side, hasher), None);
    }
}
