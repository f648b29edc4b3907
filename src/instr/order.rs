//! An order of functions that touches few pages at start-up, from temporal traces.
//!
//! This is recursive balanced graph partitioning (Dhulipala and others, 2016; Hoag and others,
//! 2023). Functions that share many *moments*, prefixes of a trace that double in length, end up
//! close together. The constants and tie-breaks are those that give llvm-profdata's order.

use hashbrown::HashMap;
use rand_mt::Mt;

use super::traces::Trace;

const MOST_LEVELS: u32 = 18;
const MOST_ROUNDS: usize = 40;

/// The chance that a move is skipped, which gets the search out of local optima.
const SKIP: f32 = 0.1;

struct Node {
    hash: u64,
    /// Its place in the order of earliest calls.
    rank: usize,
    moments: Vec<usize>,
    /// 0 for the left half, 1 for the right.
    side: usize,
}

/// The name hashes in `traces`, in the order to link them in.
pub fn startup_order(traces: &[Trace]) -> Vec<u64> {
    let mut functions = HashMap::<u64, (usize, Vec<usize>)>::new();
    let moment = |time: usize| (usize::BITS - time.leading_zeros()) as usize;
    let mut first_moment = 0;
    for trace in traces {
        let end = first_moment + moment(trace.functions.len().saturating_sub(1)) + 1;
        for (time, hash) in trace.functions.iter().enumerate() {
            let (earliest, moments) = functions.entry(*hash).or_insert((time, Vec::new()));
            *earliest = time.min(*earliest);
            if moments.last().is_none_or(|&last| last < first_moment) {
                moments.extend(first_moment + moment(time)..end);
            }
        }
        first_moment = end;
    }
    let mut functions = Vec::from_iter(functions);
    functions.sort_unstable_by_key(|&(hash, (earliest, _))| (earliest, hash));
    let mut nodes: Vec<_> = functions
        .into_iter()
        .enumerate()
        .map(|(rank, (hash, (_, moments)))| Node { hash, rank, moments, side: 0 })
        .collect();
    let half = nodes.len() / 2;
    keep_moments(&mut nodes, |members| (2..=half).contains(&members));
    bisect(&mut nodes, 1);
    nodes.into_iter().map(|node| node.hash).collect()
}

/// Keeps the moments whose number of members `is_telling`, renumbers them, and returns how many.
fn keep_moments(nodes: &mut [Node], is_telling: impl Fn(usize) -> bool) -> usize {
    let (mut members, mut numbers) = (HashMap::<usize, usize>::new(), HashMap::new());
    nodes
        .iter()
        .flat_map(|node| &node.moments)
        .for_each(|moment| *members.entry(*moment).or_default() += 1);
    for node in nodes {
        node.moments.retain(|moment| is_telling(members[moment]));
        for moment in &mut node.moments {
            let next = numbers.len();
            *moment = *numbers.entry(*moment).or_insert(next);
        }
    }
    numbers.len()
}

/// Moves the elements that are `is_left` to the front, by swapping from both ends.
fn partition<T>(elements: &mut [T], is_left: impl Fn(&T) -> bool) -> usize {
    let middle = elements.iter().filter(|element| is_left(element)).count();
    let (left, right) = elements.split_at_mut(middle);
    let strays = left
        .iter_mut()
        .filter(|element| !is_left(element))
        .zip(right.iter_mut().rev().filter(|element| is_left(element)));
    strays.for_each(|(a, b)| std::mem::swap(a, b));
    middle
}

/// `path` numbers the halves like the nodes of a heap.
fn bisect(nodes: &mut [Node], path: u32) {
    nodes.sort_unstable_by_key(|node| node.rank);
    let all = nodes.len();
    if all <= 1 || path.ilog2() >= MOST_LEVELS {
        return;
    }
    let mut sizes = vec![[0u32; 2]; keep_moments(nodes, |members| members > 1 && members < all)];
    for (index, node) in nodes.iter_mut().enumerate() {
        node.side = usize::from(index >= all.div_ceil(2));
        node.moments.iter().for_each(|&moment| sizes[moment][node.side] += 1);
    }
    let mut random = Mt::new(path);
    for _ in 0..MOST_ROUNDS {
        if sizes.is_empty() || !exchange(nodes, &mut sizes, &mut random) {
            break;
        }
    }
    let middle = partition(nodes, |node| node.side == 0);
    let (left, right) = nodes.split_at_mut(middle);
    bisect(left, 2 * path);
    bisect(right, 2 * path + 1);
}

/// Swaps the pairs of nodes that gain by it. `sizes` has each moment's members on each side.
fn exchange(nodes: &mut [Node], sizes: &mut [[u32; 2]], random: &mut Mt) -> bool {
    let cost = |left: u32, right: u32| {
        -[left, right]
            .map(|size| size as f32 * f64::from(size + 1).log2() as f32)
            .iter()
            .sum::<f32>()
    };
    let gains_by_side = |&[left, right]: &[u32; 2]| {
        [cost(left.saturating_sub(1), right + 1), cost(left + 1, right.saturating_sub(1))]
            .map(|after| cost(left, right) - after)
    };
    let by_moment: Vec<[f32; 2]> = sizes.iter().map(gains_by_side).collect();
    let gain = |node: &Node| {
        node.moments.iter().fold(0.0, |sum, &moment| sum + by_moment[moment][node.side])
    };
    let mut gains: Vec<(f32, usize)> = nodes.iter().map(gain).zip(0..).collect();
    let middle = partition(&mut gains, |&(_, node)| nodes[node].side == 0);
    let (left, right) = gains.split_at_mut(middle);
    [&mut *left, &mut *right].into_iter().for_each(|side| side.sort_by(|a, b| b.0.total_cmp(&a.0)));
    let mut has_moved = false;
    for (_, index) in
        left.iter().zip(&*right).take_while(|(a, b)| a.0 + b.0 > 0.0).flat_map(|(a, b)| [a, b])
    {
        if random.next_u32() as f32 / 2f32.powi(32) > SKIP {
            let node = &mut nodes[*index];
            for &moment in &node.moments {
                sizes[moment][node.side] -= 1;
                sizes[moment][1 - node.side] += 1;
            }
            (node.side, has_moved) = (1 - node.side, true);
        }
    }
    has_moved
}
