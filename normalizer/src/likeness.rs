//! When a string that is not in an enum can only mean one of its members.

/// The longest word that counts as a symbol by its length alone, as `kg` does.
const MAX_SYMBOL_LETTERS: usize = 2;
/// The longest word that counts as a symbol by an inner capital, as `MBps` does.
const MAX_MIXED_SYMBOL_LETTERS: usize = 4;

/// Words that are as short as a symbol, and mean the same in any case.
const SHORT_WORDS: [&str; 12] = [
    "no", "ok", "on", "up", "in", "to", "of", "by", "is", "or", "do", "go",
];

/// Units that are long enough to pass for words. Before one, `m` is milli and `M` mega.
const UNITS: [&str; 14] = [
    "bar", "ohm", "mol", "cal", "bit", "bps", "byte", "watt", "volt", "pa", "hz", "wh", "ev", "sv",
];

/// The one option that differs from `text` only in outer spaces, or in letter case that carries no
/// meaning.
pub(crate) fn only_alike<'o>(
    options: impl Iterator<Item = &'o str>,
    text: &str,
) -> Option<&'o str> {
    let text = text.trim();
    let mut alike: Vec<&str> = options.filter(|option| is_alike(option, text)).collect();
    alike.dedup();
    match alike[..] {
        [only] if !case_may_matter(only.trim(), text) => Some(only),
        _ => alike.into_iter().find(|option| *option == text),
    }
}

/// Whether two strings differ at most in letter case and outer spaces.
pub(crate) fn is_alike(left: &str, right: &str) -> bool {
    folded(left).eq(folded(right))
}

/// A text in lower case, without its outer spaces.
pub(crate) fn folded(text: &str) -> impl Iterator<Item = char> {
    text.trim().chars().flat_map(char::to_lowercase)
}

/// Case tells symbols apart: `m` and `M`, `Mb` and `MB`, `mPa` and `MPa`, `Mbps` and `MBps`.
fn case_may_matter(option: &str, text: &str) -> bool {
    let respelt: Vec<(&str, &str)> = words(option)
        .zip(words(text))
        .filter(|(listed, written)| listed != written)
        .collect();
    let is_symbol = if option.contains('/') {
        // In a rate such as `Mb/sec`, one short word is enough.
        !is_alike(option, "n/a") && respelt.iter().any(|(listed, _)| could_be_symbol(listed))
    } else {
        // In `EU_WEST` for `eu_west`, the long word shows that the short one is no symbol.
        !respelt.is_empty() && respelt.iter().all(|(listed, _)| could_be_symbol(listed))
    };
    is_symbol
        || respelt.iter().any(|(listed, written)| {
            is_unit(listed) || is_mixed_symbol(listed) || is_mixed_symbol(written)
        })
}

fn could_be_symbol(word: &str) -> bool {
    word.chars().count() <= MAX_SYMBOL_LETTERS
        && !SHORT_WORDS.iter().any(|known| is_alike(known, word))
}

/// A unit whose first letter means something else in the other case, as in `mbar` and `Cal`.
fn is_unit(word: &str) -> bool {
    let word = word.to_lowercase();
    word == "cal"
        || word
            .strip_prefix(['m', 'p'])
            .is_some_and(|unit| UNITS.contains(&unit))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphabetic())
}

/// A short word with a capital where no ordinary word has one.
fn is_mixed_symbol(word: &str) -> bool {
    word.chars().count() <= MAX_MIXED_SYMBOL_LETTERS
        && word.chars().skip(1).any(char::is_uppercase)
        && word.contains(char::is_lowercase)
}
