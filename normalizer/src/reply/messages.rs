//! The wording of a value's errors.

use super::inspect::Violation;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::sentences::list;
use crate::tree::Check;
use crate::types::Types;

/// The longest value that a message quotes, in bytes.
const MAX_QUOTED: usize = 80;
/// The most literals that a message lists.
const MAX_LISTED: usize = 20;

pub(super) fn message_for(violation: Violation, value: Json) -> String {
    match violation {
        Violation::Type(Types::NONE) => "no value is allowed here".to_owned(),
        Violation::Type(types) => {
            let names: Vec<Json> = types.each().map(Types::name).map(Json::String).collect();
            format!("{} is not of type {}", quoted(value), either(&names))
        }
        Violation::Literals(literals) => not_among(value, literals),
        Violation::Missing { .. } => "this property is required".to_owned(),
        Violation::Surplus { .. } if matches!(value, Json::Array(_)) => {
            "this item is not allowed".to_owned()
        }
        Violation::Surplus { .. } => "this property is not allowed".to_owned(),
        Violation::Check(check) => format!("{} {}", quoted(value), failure_of(check)),
    }
}

pub(super) fn quoted(value: Json) -> String {
    let text = value.to_string();
    if text.len() > MAX_QUOTED {
        return "the value".to_owned();
    }
    text
}

pub(super) fn not_among(value: Json, literals: &[Json]) -> String {
    let lead = if literals.len() == 1 {
        "is not"
    } else {
        "is not one of"
    };
    format!("{} {lead} {}", quoted(value), either(literals))
}

/// `1, 2 or 3`
fn either(options: &[Json]) -> String {
    match options {
        _ if options.len() > MAX_LISTED => {
            format!(
                "{} or {} others",
                list(&options[..MAX_LISTED - 1]),
                options.len() + 1 - MAX_LISTED
            )
        }
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", list(others)),
        _ => list(options),
    }
}

/// What is wrong with a value that fails a check, as the rest of a sentence about it.
fn failure_of(check: Check) -> String {
    match check {
        Check::Bound(keyword, limit) => failure_of_bound(keyword, limit),
        Check::Pattern(pattern) => format!("does not match the pattern {pattern}"),
        Check::Format(format) => format!("is not in the format `{format}`"),
        Check::Unique => "has repeated items".to_owned(),
        Check::Contains { .. } => {
            "does not have the right number of items that meet `contains`".to_owned()
        }
        _ => format!("is ruled out by `{}`", check.keyword()),
    }
}

fn failure_of_bound(keyword: Keyword, limit: &str) -> String {
    let noun = |singular, plural| if limit == "1" { singular } else { plural };
    let characters = noun("character", "characters");
    let items = noun("item", "items");
    let properties = noun("property", "properties");
    match keyword {
        Keyword::Minimum => format!("is less than the minimum of {limit}"),
        Keyword::Maximum => format!("is greater than the maximum of {limit}"),
        Keyword::ExclusiveMinimum => format!("is not greater than {limit}"),
        Keyword::ExclusiveMaximum => format!("is not less than {limit}"),
        Keyword::MinLength => format!("is shorter than {limit} {characters}"),
        Keyword::MaxLength => format!("is longer than {limit} {characters}"),
        Keyword::MinItems => format!("has fewer than {limit} {items}"),
        Keyword::MaxItems => format!("has more than {limit} {items}"),
        Keyword::MinProperties => format!("has fewer than {limit} {properties}"),
        Keyword::MaxProperties => format!("has more than {limit} {properties}"),
        _ => format!("is not a multiple of {limit}"),
    }
}
