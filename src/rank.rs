//! The first few of many.

use std::cmp::Ordering;

/// Leaves the first `most` of `items` in `order`, sorted. `order` should leave no ties.
pub fn keep_first<T>(items: &mut Vec<T>, most: usize, order: impl Fn(&T, &T) -> Ordering) {
    if most < items.len() {
        items.select_nth_unstable_by(most, &order);
        items.truncate(most);
    }
    items.sort_unstable_by(order);
}
