//! Telling a misspelt name from another name.

/// The one known name that `word` is a slip from: one letter added, lost, changed or swapped, or
/// the same letters in another case or with other separators.
///
/// ```
/// use schemalect_normalizer::near_miss;
///
/// assert_eq!(near_miss("emial", ["name", "email"]), Some("email"));
/// assert_eq!(near_miss("line2", ["line1"]), None);
/// ```
pub fn near_miss<'k>(word: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    let letters = Letters::of(word);
    // Nearly every name is ruled out by its length or its letters, at little cost.
    let is_close = |name: &&str| {
        name.len().abs_diff(word.len()) <= MAX_SEPARATORS && Letters::of(name).are_close_to(letters)
    };
    let mut near = known
        .into_iter()
        .filter(is_close)
        .filter(|&name| name != word && is_slip(word, name));
    let first = near.next()?;
    if near.next().is_some() {
        return None;
    }
    Some(first)
}

/// How much longer separators may make a name, as in `max_length` for `maxLength`.
const MAX_SEPARATORS: usize = 4;
/// A shorter word is too close to other words for any slip to count.
const MIN_LENGTH_FOR_SLIP: usize = 4;
const MIN_LENGTH_FOR_CHANGED_LETTER: usize = 6;

/// The set of ASCII letters that a name uses, in either case.
#[derive(Clone, Copy)]
pub(crate) struct Letters {
    bits: u32,
}

impl Letters {
    pub fn of(name: &str) -> Self {
        let letters = name.bytes().filter(u8::is_ascii_alphabetic);
        // `a` and `A` are 32 apart, and so share a bit.
        let bits = letters.fold(0, |bits, letter| bits | 1 << (letter % 32));
        Letters { bits }
    }

    /// One slip takes at most one letter out of the set, and puts at most one in.
    pub fn are_close_to(self, other: Letters) -> bool {
        (self.bits ^ other.bits).count_ones() <= 2
    }
}

fn is_slip(written: &str, meant: &str) -> bool {
    let letters = |name: &str| name.replace(['_', '-', ' '], "").to_lowercase();
    digits_of(written).eq(digits_of(meant)) && is_same_word(&letters(written), &letters(meant))
}

fn digits_of(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().filter(u8::is_ascii_digit)
}

/// Short words are a changed letter from many others (`min_x` and `min_y`, `date` and `rate`), so a
/// changed letter counts only in a long word, and not at either end.
fn is_same_word(written: &str, meant: &str) -> bool {
    let length = meant.chars().count();
    let may_be_near =
        length >= MIN_LENGTH_FOR_SLIP && length.abs_diff(written.chars().count()) <= 1;
    if !may_be_near || strsim::osa_distance(written, meant) != 1 {
        return written == meant;
    }
    let is_changed_letter = strsim::hamming(written, meant) == Ok(1);
    let has_same_ends = written.chars().next() == meant.chars().next()
        && written.chars().last() == meant.chars().last();
    !is_changed_letter || (length >= MIN_LENGTH_FOR_CHANGED_LETTER && has_same_ends)
}
