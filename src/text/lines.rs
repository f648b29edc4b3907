//! Cutting text into lines.

use super::ONES;

/// The lines of `text` that are neither blank nor `#` comments, without trailing white space.
#[inline]
pub fn content_lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            while !text.is_empty() {
                let (line, rest) = text.split_at(line_length(text));
                text = rest.get(1..).unwrap_or_default();
                if !matches!(line.trim_ascii_start().first(), None | Some(b'#')) {
                    return Some(line.trim_ascii_end());
                }
            }
            None
        },
    )
}

/// The length of the first line of `text`. A call of `memchr` costs more than a short line.
#[inline(always)]
fn line_length(text: &[u8]) -> usize {
    let words = text.as_chunks().0.iter().take(3).map(|&word| u64::from_le_bytes(word));
    for (index, word) in words.map(|word| word ^ (ONES * u64::from(b'\n'))).enumerate() {
        let zeros = word.wrapping_sub(ONES) & !word & (ONES << 7);
        if zeros != 0 {
            return 8 * index + zeros.trailing_zeros() as usize / 8;
        }
    }
    memchr::memchr(b'\n', text).unwrap_or(text.len())
}

/// Cuts `text` into pieces of about `size`, each before a line that `may_start` one. That is
/// given the text from there on.
pub fn line_chunks(mut text: &[u8], size: usize, may_start: impl Fn(&[u8]) -> bool) -> Vec<&[u8]> {
    let mut chunks = Vec::new();
    while !text.is_empty() {
        let from = text.len().min(size);
        let mut starts = memchr::memchr_iter(b'\n', &text[from..]).map(|at| from + at + 1);
        let end = starts.find(|&start| start == text.len() || may_start(&text[start..]));
        chunks.extend(text.split_off(..end.unwrap_or(text.len())));
    }
    chunks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_of_every_length_end_at_their_line_feed() {
        let lines = Vec::from_iter((1..40).map(|length| {
            "\u{8a}\t\x0b".chars().cycle().take(length).chain(['x']).collect::<String>()
        }));
        for end in ["\n", "\r\n", " \n\n # note\n"] {
            assert!(
                content_lines(lines.join(end).as_bytes()).eq(lines.iter().map(String::as_bytes))
            );
        }
    }
}
