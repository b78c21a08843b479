//! Readable names that a dialect takes and that collide with nothing.

use bumpalo::Bump;
use foldhash::HashMap;

use crate::dialect::Dialect;
use crate::shape::Shape;

/// The names in use in one namespace, each with the last suffix that was tried for it.
#[derive(Clone, Default)]
pub(crate) struct Names<'a>(HashMap<&'a str, usize>);

impl<'a> FromIterator<&'a str> for Names<'a> {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Self {
        Names(names.into_iter().map(|name| (name, 1)).collect())
    }
}

impl<'a> Names<'a> {
    /// Takes `wish`, or failing that `wish_2`, `wish_3` and so on, cut to `limit` bytes.
    pub fn claim(&mut self, arena: &'a Bump, wish: &str, limit: usize) -> &'a str {
        let cut = |limit: usize| &wish[..wish.floor_char_boundary(limit)];
        let mut name = cut(limit).to_owned();
        while self.0.contains_key(name.as_str()) {
            let count = self.0.get_mut(cut(limit)).map_or(2, |count| {
                *count += 1;
                *count
            });
            let suffix = format!("_{count}");
            name = format!("{}{suffix}", cut(limit.saturating_sub(suffix.len())));
        }
        let name = arena.alloc_str(&name);
        self.0.insert(name, 1);
        name
    }

    /// Takes a name that needs no escape in a reference, since not every provider undoes them.
    pub fn claim_definition(&mut self, arena: &'a Bump, wish: &str) -> &'a str {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_.-".contains(letter);
        match !wish.is_empty() && wish.chars().all(is_plain) {
            true => self.claim(arena, wish, usize::MAX),
            false => self.claim(arena, &respell(wish, is_plain, "Definition"), usize::MAX),
        }
    }

    /// Takes the nearest name to `wish` that passes the dialect's rule for property or tool names.
    pub fn claim_legal(
        &mut self,
        arena: &'a Bump,
        wish: &str,
        dialect: &Dialect,
        rule: Shape,
    ) -> &'a str {
        let rules = || dialect.facts(rule).filter(|fact| !fact.verdict.is_safe());
        let mut name = respell(
            wish,
            |letter| rules().all(|fact| fact.allows(letter)),
            "field",
        );
        let needs_letter = rules().any(|fact| fact.letter_first);
        if needs_letter
            && !name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        {
            name.insert(0, '_');
        }
        if !dialect.takes_word(Shape::ReservedName, &name) {
            name.push('_');
        }
        let limit = usize::try_from(dialect.limit(rule))
            .unwrap_or(usize::MAX)
            .max(8);
        self.claim(arena, &shorten(name, limit), limit)
    }
}

/// Keeps the allowed characters, with one `_` for each run of others between them.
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
