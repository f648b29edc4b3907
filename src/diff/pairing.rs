//! Finding which element of one list goes with which of another.

use std::hash::{BuildHasher, Hash};

use hashbrown::{DefaultHashBuilder, HashTable};

/// The pairs of an index from `base` and one from `test` that have equal keys, in the order of
/// `test`. Equal keys are paired in turn. `key` takes the side, 0 or 1, and an index.
pub fn pair_up<Key: Hash + Eq>(
    [base, test]: [&[usize]; 2],
    key: impl Fn(usize, usize) -> Key,
) -> Vec<[usize; 2]> {
    // Two runs of one binary list their functions alike, and then nothing has to be looked up.
    let in_step = base.iter().zip(test).take_while(|&(&b, &t)| key(0, b) == key(1, t));
    let mut pairs: Vec<_> = in_step.map(|(&b, &t)| [b, t]).collect();
    let (base, test) = (&base[pairs.len()..], &test[pairs.len()..]);

    // For each key its hash, one position that has it, and the first that is not yet paired.
    let mut table = HashTable::<(u64, u32, Option<u32>)>::with_capacity(base.len());
    let (hasher, mut next) = (DefaultHashBuilder::default(), vec![None; base.len()]);
    let has = |wanted: &Key, hash, &(other, position, _): &(u64, u32, _)| {
        other == hash && key(0, base[position as usize]) == *wanted
    };
    for (position, &index) in base.iter().enumerate().rev() {
        let wanted = key(0, index);
        let hash = hasher.hash_one(&wanted);
        let entry = table.entry(hash, |entry| has(&wanted, hash, entry), |entry| entry.0);
        let (.., first) = entry.or_insert((hash, position as u32, None)).into_mut();
        next[position] = first.replace(position as u32);
    }
    pairs.extend(test.iter().filter_map(|&index| {
        let wanted = key(1, index);
        let hash = hasher.hash_one(&wanted);
        let (.., first) = table.find_mut(hash, |entry| has(&wanted, hash, entry))?;
        let position = (*first)? as usize;
        *first = next[position];
        Some([base[position], index])
    }));
    pairs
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
}
