//! Arithmetic on counts, which saturates and says so.

/// Adds `count` times `weight` to `sum`. True if that stopped at the largest count.
#[inline(always)]
pub fn add_weighted(sum: &mut u64, count: u64, weight: u64) -> bool {
    let exact = count.checked_mul(weight).and_then(|product| product.checked_add(*sum));
    *sum = exact.unwrap_or(u64::MAX);
    exact.is_none()
}
