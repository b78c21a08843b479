//! From a description back to what its sentences say of one keyword.

use bumpalo::Bump;

use super::{BOUNDS, FORMAT, ONE_OF, PATTERN, UNIQUE, json_text, listed};
use crate::json::Json;
use crate::tree::{Check, Emptiness};
use crate::types::Types;

/// What one sentence says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Told<'a> {
    Check(Check<'a>),
    OneOf(&'a [Json<'a>]),
    /// The string holds the JSON text of a value of these types.
    JsonText(Types),
    /// The list has at most one item.
    Listed(Emptiness),
}

pub(crate) fn read<'a>(arena: &'a Bump, description: &'a str) -> Vec<Told<'a>> {
    let mut told = Vec::new();
    for line in description.lines() {
        if let Some(literals) = literals_in(arena, line) {
            told.push(Told::OneOf(literals));
            continue;
        }
        let mut rest = line.trim_start();
        while !rest.is_empty() {
            let (sentence, after) = rest.split_at(first_sentence_length(rest));
            told.extend(meaning_of(arena, sentence));
            rest = after.trim_start();
        }
    }
    told
}

fn literals_in<'a>(arena: &'a Bump, line: &str) -> Option<&'a [Json<'a>]> {
    let listed = line.strip_prefix(ONE_OF)?.strip_suffix('.')?;
    let literals = Json::parse(arena, arena.alloc_str(&format!("[{listed}]"))).ok()?;
    Some(literals.items())
}

fn first_sentence_length(text: &str) -> usize {
    if !text.starts_with(PATTERN) {
        return text.find(". ").map_or(text.len(), |stop| stop + 1);
    }
    // A pattern may hold full stops, so it runs up to the next sentence of ours.
    let starts_sentence = |rest: &str| {
        let leads = BOUNDS.iter().map(|bound| bound.lead);
        leads
            .chain(["Must ", FORMAT, UNIQUE])
            .any(|lead| rest.starts_with(lead))
    };
    let mut spaces = text.match_indices(' ').map(|(space, _)| space);
    spaces
        .find(|&space| starts_sentence(&text[space + 1..]))
        .unwrap_or(text.len())
}

fn meaning_of<'a>(arena: &'a Bump, sentence: &'a str) -> Option<Told<'a>> {
    let text_types = [Types::OBJECT, Types::ARRAY, Types::ALL];
    if let Some(types) = text_types
        .into_iter()
        .find(|&types| json_text(types) == sentence)
    {
        return Some(Told::JsonText(types));
    }
    let emptinesses = [Emptiness::Absent, Emptiness::Null, Emptiness::Forbidden];
    if let Some(emptiness) = emptinesses
        .into_iter()
        .find(|&emptiness| listed(emptiness) == sentence)
    {
        return Some(Told::Listed(emptiness));
    }
    check_in(arena, sentence).map(Told::Check)
}

fn check_in<'a>(arena: &'a Bump, sentence: &'a str) -> Option<Check<'a>> {
    if sentence == UNIQUE {
        return Some(Check::Unique);
    }
    if let Some(pattern) = sentence.strip_prefix(PATTERN) {
        return Some(Check::Pattern(pattern));
    }
    let words = sentence.strip_suffix('.')?;
    if let Some(format) = words.strip_prefix(FORMAT) {
        return Some(Check::Format(format));
    }
    BOUNDS.iter().find_map(|bound| {
        let limit = words.strip_prefix(bound.lead)?.split(' ').next()?;
        let is_number = matches!(Json::parse(arena, limit), Ok(Json::Number(_)));
        (is_number && bound.sentence(limit) == sentence)
            .then_some(Check::Bound(bound.keyword, limit))
    })
}
