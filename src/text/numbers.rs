//! Reading numbers.

use super::ONES;

/// The decimal number that `text` starts with, and the rest. `None` if it passes 2^64-1.
#[inline(always)]
pub fn leading_decimal(text: &[u8]) -> Option<(u64, &[u8])> {
    leading_number::<10>(text)
}

/// `text` as a decimal number, with no sign or spaces.
#[inline]
pub fn decimal(text: &[u8]) -> Option<u64> {
    leading_decimal(text).and_then(|(value, rest)| rest.is_empty().then_some(value))
}

/// A percentage that a user typed, of any size.
pub fn any_percent(text: &str) -> Result<f64, String> {
    let number = text.trim().trim_end_matches('%').parse().ok();
    number
        .filter(|number: &f64| number.is_finite() && *number >= 0.0)
        .ok_or_else(|| "expected a percentage".into())
}

/// A percentage of a whole.
pub fn percent(text: &str) -> Result<f64, String> {
    any_percent(text)
        .ok()
        .filter(|number| *number <= 100.0)
        .ok_or_else(|| "expected a percentage from 0 to 100".into())
}

/// `text` as `0x` and hexadecimal digits.
pub fn prefixed_hex(text: &[u8]) -> Option<u64> {
    hex(text.strip_prefix(b"0x").or_else(|| text.strip_prefix(b"0X"))?)
}

/// `text` as bare hexadecimal digits.
#[inline]
pub fn hex(text: &[u8]) -> Option<u64> {
    leading_hex(text).and_then(|(value, rest)| rest.is_empty().then_some(value))
}

/// The hexadecimal number that `text` starts with, and the rest. `None` if it passes 2^64-1.
#[inline(always)]
pub fn leading_hex(text: &[u8]) -> Option<(u64, &[u8])> {
    leading_number::<16>(text)
}

#[inline(always)]
fn leading_number<const BASE: u32>(text: &[u8]) -> Option<(u64, &[u8])> {
    match text.first_chunk().map(|word| word_of_digits::<BASE>(u64::from_le_bytes(*word))) {
        Some((_, 0)) => None,
        Some((value, length @ ..8)) => Some((value, &text[length..])),
        Some((value, length)) => more_digits::<BASE>(value, &text[length..]),
        None => more_digits::<BASE>(0, text).filter(|(_, rest)| rest.len() < text.len()),
    }
}

/// The value and number of the digits that start `word`. It does not branch on their number, which
/// is hard to predict.
#[inline(always)]
fn word_of_digits<const BASE: u32>(word: u64) -> (u64, usize) {
    // Sets the top bit of each 7-bit byte that is in the range.
    let within = |bytes: u64, low: u8, high: u8| {
        (bytes + ONES * u64::from(0x80 - low)) & !(bytes + ONES * u64::from(0x7f - high))
    };
    let ascii = word & (ONES * 0x7f);
    let letters = if BASE == 16 { within(ascii | (ONES * 0x20), b'a', b'f') } else { 0 };
    let others = (!(within(ascii, b'0', b'9') | letters) | word) & (ONES << 7);
    let length = others.trailing_zeros() / 8;
    let digits = (word & (ONES * 0xf)) + 9 * (letters >> 7 & ONES);
    let (x, base) = (digits.wrapping_shl(64 - 8 * length), u64::from(BASE));
    let x = x.wrapping_mul(base << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let x = x.wrapping_mul(base.pow(2) << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    (x.wrapping_mul(base.pow(4) << 32 | 1) >> 32, length as usize)
}

/// `value` continued by the digits that start `text`.
#[inline]
fn more_digits<const BASE: u32>(mut value: u64, mut text: &[u8]) -> Option<(u64, &[u8])> {
    while let [first, rest @ ..] = text
        && let Some(digit) = char::from(*first).to_digit(BASE)
    {
        (value, text) = (value.checked_mul(BASE.into())?.checked_add(digit.into())?, rest);
    }
    Some((value, text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_past_64_bits_are_refused() {
        assert_eq!(decimal(b"18446744073709551615"), Some(u64::MAX));
        assert_eq!(decimal(b"18446744073709551616"), None);
        assert_eq!(prefixed_hex(b"0xffffffffffffffff"), Some(u64::MAX));
        assert_eq!(prefixed_hex(b"0x10000000000000000"), None);
        assert_eq!(prefixed_hex(b"0x"), None);
    }

    #[test]
    fn a_number_of_any_length_ends_at_any_other_byte() {
        fn check<const BASE: u32>(digits: &str) {
            for (length, byte) in
                (0..digits.len()).flat_map(|length| (0..=255).map(move |byte| (length, byte)))
            {
                for rest in [&[byte][..], &[byte, b'1', 0xff, b'1', b'1', b'1', b'1', b'1', b'1']] {
                    let text = [&digits.as_bytes()[..length], rest].concat();
                    let end =
                        text.iter().take_while(|&&byte| char::from(byte).is_digit(BASE)).count();
                    let expected = u64::from_str_radix(str::from_utf8(&text[..end]).unwrap(), BASE);
                    assert_eq!(
                        leading_number::<BASE>(&text),
                        expected.ok().map(|value| (value, &text[end..]))
                    );
                }
            }
        }
        check::<10>("9081726354999999999999");
        check::<10>("0000000000000000000000019");
        check::<16>("fA09aF87bCdE654321");
    }
}
