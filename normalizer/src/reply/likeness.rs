//! When a string that is not in an enum can only mean one of its members.

/// Words that are as short as a symbol, and mean the same in any case.
const SHORT_WORDS: [&str; 4] = ["no", "ok", "on", "up"];

/// The one option that differs from `text` only in outer spaces, or in letter case that carries no
/// meaning.
pub(crate) fn only_alike<'o>(options: impl Iterator<Item = &'o str>, text: &str) -> Option<&'o str> {
    let text = text.trim();
    let mut alike: Vec<&str> = options.filter(|option| is_alike(option, text)).collect();
    alike.dedup();
    match alike[..] {
        [only] if !case_may_matter(only.trim(), text) => Some(only),
        _ => alike.into_iter().find(|option| *option == text),
    }
}

/// Whether two strings differ at most in letter case and outer spaces.
pub(crate) fn is_alike(a: &str, b: &str) -> bool {
    a.trim().chars().flat_map(char::to_lowercase).eq(b.trim().chars().flat_map(char::to_lowercase))
}

/// Case tells symbols apart: `m` and `M`, `Mb` and `MB`, `mPa` and `MPa`, `Mbps` and `MBps`.
fn case_may_matter(option: &str, text: &str) -> bool {
    let is_symbol = words(option).all(|word| word.chars().count() <= 2)
        && !SHORT_WORDS.iter().any(|word| word.eq_ignore_ascii_case(option));
    let mut respelt = words(option).zip(words(text)).filter(|(ours, theirs)| ours != theirs);
    respelt.any(|(ours, theirs)| is_symbol || is_mixed_symbol(ours) || is_mixed_symbol(theirs))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphabetic())
}

/// A short word with a capital where no ordinary word has one.
fn is_mixed_symbol(word: &str) -> bool {
    word.chars().count() <= 4
        && word.chars().skip(1).any(char::is_uppercase)
        && word.contains(char::is_lowercase)
}
