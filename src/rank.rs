//! The first few of many.

use std::cmp::Ordering;

/// Leaves the first `most` of `items` in `order`, sorted. `order` should leave no ties.
pub fn keep_first<T>(items: &mut Vec<T>, most: usize, order: impl Fn(&T, &T) -> Ordering) {
    if most < items.len() {
        // A bound from a sample rules out nearly all the rest by count, without reading their names.
        let sample = (items.len() / 32).max(most + 1);
        items[..sample].select_nth_unstable_by(most, &order);
        let mut kept = most + 1;
        for index in sample..items.len() {
            if order(&items[index], &items[most]).is_lt() {
                items.swap(kept, index);
                kept += 1;
            }
        }
        items[..kept].select_nth_unstable_by(most, &order);
        items.truncate(most);
    }
    items.sort_unstable_by(order);
}

/// At least the first few of all that it is offered, in no order.
pub struct Leaders<T> {
    items: Vec<T>,
    /// What comes after this is not among them.
    bound: Option<T>,
}

impl<T> Default for Leaders<T> {
    fn default() -> Leaders<T> {
        Leaders { items: Vec::new(), bound: None }
    }
}

impl<T: Ord + Copy> Leaders<T> {
    /// Keeps `item` if it may be one of the first `most`.
    #[inline(always)]
    pub fn offer(&mut self, item: T, most: usize) {
        if most > 0 && self.bound.is_none_or(|bound| item < bound) {
            self.items.push(item);
            if self.items.len() / 2 > most {
                keep_first(&mut self.items, most, T::cmp);
                self.bound = self.items.last().copied();
            }
        }
    }

    /// Takes in those of another thread.
    pub fn absorb(&mut self, other: Leaders<T>) {
        self.items.extend(other.items);
    }

    /// The first `most`, in order.
    pub fn into_sorted(mut self, most: usize) -> Vec<T> {
        keep_first(&mut self.items, most, T::cmp);
        self.items
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_are_those_of_a_whole_sort() {
        for (step, most) in [1, 617, 999]
            .into_iter()
            .flat_map(|step| [0, 3, 999, 1000, 2000].map(|most| (step, most)))
        {
            let mut items = Vec::from_iter((0..1000).map(|n| n * step % 1000));
            let mut leaders = Leaders::default();
            items.iter().for_each(|&item| leaders.offer(item, most));
            keep_first(&mut items, most, usize::cmp);
            assert_eq!(items, Vec::from_iter(0..most.min(1000)));
            assert_eq!(leaders.into_sorted(most), items);
        }
    }
}
