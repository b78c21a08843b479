//! Readable names that a dialect takes and that collide with nothing.

use std::borrow::Cow;

use bumpalo::Bump;
use foldhash::HashMap;

use crate::dialect::Dialect;
use crate::shape::Shape;

/// A name is never cut below this many bytes, so that there is room for a suffix such as `_2`.
const MIN_LENGTH_LIMIT: usize = 8;

/// The names in use in one namespace.
#[derive(Clone, Default)]
pub(crate) struct Names<'a> {
    /// Each name, with the last number that was tried as its suffix.
    taken: HashMap<&'a str, usize>,
}

impl<'a> FromIterator<&'a str> for Names<'a> {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Self {
        Names {
            taken: names.into_iter().map(|name| (name, 1)).collect(),
        }
    }
}

impl<'a> Names<'a> {
    /// Takes `wish`, or failing that `wish_2`, `wish_3` and so on, cut to `limit` bytes.
    pub fn claim(&mut self, arena: &'a Bump, wish: &str, limit: usize) -> &'a str {
        let cut = |limit: usize| &wish[..wish.floor_char_boundary(limit)];
        let mut name = Cow::Borrowed(cut(limit));
        while self.taken.contains_key(&*name) {
            let number = match self.taken.get_mut(cut(limit)) {
                Some(last_tried) => {
                    *last_tried += 1;
                    *last_tried
                }
                None => 2,
            };
            let suffix = format!("_{number}");
            name = format!("{}{suffix}", cut(limit.saturating_sub(suffix.len()))).into();
        }
        let name = arena.alloc_str(&name);
        self.taken.insert(name, 1);
        name
    }

    /// Takes a name that needs no escaping in a `$ref`, since not every provider reads escapes.
    pub fn claim_definition(&mut self, arena: &'a Bump, wish: &str) -> &'a str {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_.-".contains(letter);
        if !wish.is_empty() && wish.chars().all(is_plain) {
            return self.claim(arena, wish, usize::MAX);
        }
        self.claim(arena, &respell(wish, is_plain, "Definition"), usize::MAX)
    }

    /// Takes the nearest name to `wish` that the dialect takes. `rule` says which kind of name it
    /// is: [`Shape::PropertyName`] or [`Shape::ToolName`].
    pub fn claim_legal(
        &mut self,
        arena: &'a Bump,
        wish: &str,
        dialect: &Dialect,
        rule: Shape,
    ) -> &'a str {
        let objections = || dialect.facts(rule).filter(|fact| !fact.verdict.is_safe());
        let is_allowed = |letter| objections().all(|fact| fact.allows(letter));
        let mut name = respell(wish, is_allowed, "field");
        let is_good_start = |first: char| first.is_ascii_alphabetic() || first == '_';
        if objections().any(|fact| fact.letter_first) && !name.starts_with(is_good_start) {
            // Some providers' errors ask a tool's name for a letter, and not for `_`.
            let prefix = if rule == Shape::ToolName {
                "tool_"
            } else {
                "_"
            };
            name.insert_str(0, prefix);
        }
        if !dialect.takes_word(Shape::ReservedName, &name) {
            name.push('_');
        }
        let limit = usize::try_from(dialect.limit(rule))
            .unwrap_or(usize::MAX)
            .max(MIN_LENGTH_LIMIT);
        self.claim(arena, &shorten(name, limit), limit)
    }
}

/// Keeps the allowed characters, with one `_` for each run of others between them:
/// `price (net)` becomes `price_net`.
fn respell(name: &str, allows: impl Fn(char) -> bool, fallback: &str) -> String {
    let words: Vec<&str> = name
        .split(|letter| !allows(letter))
        .filter(|word| !word.is_empty())
        .collect();
    if words.is_empty() {
        fallback.to_owned()
    } else {
        words.join("_")
    }
}

/// Cuts from the middle, since long names tend to differ at their ends.
fn shorten(name: String, limit: usize) -> String {
    if name.len() <= limit {
        return name;
    }
    let head = name.floor_char_boundary(limit / 2);
    let tail = name.ceil_char_boundary(name.len() - (limit - head - 1));
    format!("{}_{}", &name[..head], &name[tail..])
}
