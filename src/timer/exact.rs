//! Sums of floats that are rounded only once, so that their order does not matter.

use smallvec::SmallVec;

/// An exact sum: floats that do not overlap, from the smallest up (Shewchuk's expansions).
#[derive(Clone, Default)]
pub(super) struct ExactSum(SmallVec<[f64; 3]>);

/// The rounded sum of two floats, and what the rounding left out.
#[inline(always)]
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

impl ExactSum {
    #[inline]
    fn add(&mut self, mut value: f64) {
        let (parts, mut kept) = (&mut self.0[..], 0);
        for index in 0..parts.len() {
            let error;
            (value, error) = two_sum(value, parts[index]);
            parts[kept] = error;
            kept += usize::from(error != 0.0);
        }
        self.0.truncate(kept);
        self.0.push(value);
    }

    #[inline]
    pub fn add_weighted(&mut self, value: f64, weight: u64) {
        if weight == 1 {
            return self.add(value);
        }
        // Each half of the weight is exact as a float, and so is the error of each product.
        for factor in [(weight & 0xffff_ffff) as f64, (weight >> 32 << 32) as f64] {
            self.add(value * factor);
            self.add(value.mul_add(factor, -(value * factor)));
        }
    }

    /// The float nearest to the sum, if anything was added.
    pub fn total(&self) -> Option<f64> {
        let mut parts = self.0.iter().rev().copied();
        let mut total = parts.next()?;
        while let Some(part) = parts.next() {
            let error;
            (total, error) = two_sum(total, part);
            if error != 0.0 {
                // That rounding was a tie if twice the error is one step, and the rest then breaks it.
                let is_tie = (total + 2.0 * error) - total == 2.0 * error;
                let pulls_on = parts.next().is_some_and(|rest| (rest > 0.0) == (error > 0.0));
                return Some(if is_tie && pulls_on { total + 2.0 * error } else { total });
            }
        }
        Some(total)
    }
}

impl FromIterator<f64> for ExactSum {
    fn from_iter<Values: IntoIterator<Item = f64>>(values: Values) -> ExactSum {
        let mut sum = ExactSum::default();
        values.into_iter().for_each(|value| sum.add(value));
        sum
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn total(values: &[f64]) -> f64 {
        values.iter().copied().collect::<ExactSum>().total().unwrap()
    }

    #[test]
    fn only_the_result_is_rounded() {
        assert_eq!(total(&[0.1; 10]), 1.0);
        assert_eq!(total(&[1e100, 1.0, -1e100]), 1.0);
        let half_step = f64::EPSILON / 2.0;
        assert_eq!(
            [0.0, 1e-40, -1e-40].map(|nudge| total(&[1.0, half_step, nudge])),
            [1.0, 1.0 + f64::EPSILON, 1.0]
        );
    }

    #[test]
    fn a_weight_equals_that_many_copies() {
        let mut sum = ExactSum::default();
        sum.add_weighted(0.1, 3);
        sum.add_weighted(0.7, 7);
        assert_eq!(sum.total(), Some(total(&[[0.1; 3].as_slice(), &[0.7; 7]].concat())));
    }
}
