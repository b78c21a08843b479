//! Telling a misspelt name from another name.

/// The one known name that `word` is a slip from: one letter added, lost, changed or swapped, or the
/// same letters in another case or with other separators.
///
/// ```
/// use schemalect_normalizer::near_miss;
///
/// assert_eq!(near_miss("emial", ["name", "email"]), Some("email"));
/// assert_eq!(near_miss("line2", ["line1"]), None);
/// ```
pub fn near_miss<'k>(word: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    let alphabet = letters_used(word);
    // Nearly every name is ruled out by its length or its letters, at no cost.
    let is_close = |name: &&str| {
        name.len().abs_diff(word.len()) <= MAX_SEPARATORS
            && (letters_used(name) ^ alphabet).count_ones() <= 2
    };
    let mut near = known
        .into_iter()
        .filter(is_close)
        .filter(|&name| name != word && is_slip(word, name));
    near.next().filter(|_| near.next().is_none())
}

const MAX_SEPARATORS: usize = 4;

/// One bit for each ASCII letter.
fn letters_used(name: &str) -> u32 {
    name.bytes()
        .filter(u8::is_ascii_alphabetic)
        .fold(0, |bits, letter| bits | 1 << (letter % 32))
}

fn is_slip(written: &str, meant: &str) -> bool {
    let letters = |name: &str| name.replace(['_', '-', ' '], "").to_lowercase();
    let digits = |name: &str| name.replace(|letter: char| !letter.is_ascii_digit(), "");
    digits(written) == digits(meant) && is_same_word(&letters(written), &letters(meant))
}

/// Short words are a changed letter from many others (`min_x` and `min_y`, `date` and `rate`), so a
/// changed letter counts only in a long word, and not at either end.
fn is_same_word(written: &str, meant: &str) -> bool {
    let length = meant.chars().count();
    if length < 4 || strsim::osa_distance(written, meant) != 1 {
        return written == meant;
    }
    let is_changed_letter = strsim::hamming(written, meant) == Ok(1);
    let has_same_ends = written.chars().next() == meant.chars().next()
        && written.chars().last() == meant.chars().last();
    !is_changed_letter || length >= 6 && has_same_ends
}
