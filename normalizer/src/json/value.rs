//! Between [`Json`] and the values of `serde_json`.

use bumpalo::Bump;
use serde_json::Value;

use super::{Json, MAX_NESTING, exact_number};
use crate::arena::{with_arena, with_stack};
use crate::place::push_step;

/// A number that a `serde_json::Value` would have to round.
#[derive(Debug)]
pub(crate) struct Inexact {
    pub path: String,
    pub number: String,
}

impl Inexact {
    /// The same number, seen from one level up.
    fn under(self, step: &str) -> Self {
        let mut path = String::new();
        push_step(&mut path, step);
        Inexact {
            path: path + &self.path,
            number: self.number,
        }
    }
}

impl<'a> Json<'a> {
    /// Views a `serde_json` value. Strings are borrowed.
    pub fn from_value(arena: &'a Bump, value: &'a Value) -> Self {
        with_stack(|| match value {
            Value::Null => Json::Null,
            Value::Bool(flag) => Json::Bool(*flag),
            Value::Number(number) => Json::Number(arena.alloc_str(&number.to_string())),
            Value::String(text) => Json::String(text),
            Value::Array(items) => {
                let items = items.iter().map(|item| Json::from_value(arena, item));
                Json::Array(arena.alloc_slice_fill_iter(items))
            }
            Value::Object(map) => {
                let members = map
                    .iter()
                    .map(|(key, value)| (key.as_str(), Json::from_value(arena, value)));
                Json::Object(arena.alloc_slice_fill_iter(members))
            }
        })
    }

    pub(crate) fn to_value(self) -> Result<Value, Inexact> {
        Ok(match self {
            Json::Null => Value::Null,
            Json::Bool(flag) => Value::Bool(flag),
            Json::String(text) => Value::String(text.to_owned()),
            Json::Number(text) => Value::Number(exact_number(text).ok_or_else(|| Inexact {
                path: String::new(),
                number: text.to_owned(),
            })?),
            Json::Array(items) => {
                let mut values = Vec::with_capacity(items.len());
                for (index, item) in items.iter().enumerate() {
                    let value = item.to_value();
                    values.push(value.map_err(|inexact| inexact.under(&index.to_string()))?);
                }
                Value::Array(values)
            }
            Json::Object(members) => {
                let mut map = serde_json::Map::with_capacity(members.len());
                for &(key, member) in members {
                    let value = member.to_value().map_err(|inexact| inexact.under(key))?;
                    map.insert(key.to_owned(), value);
                }
                Value::Object(map)
            }
        })
    }

    /// A value to show to a person. A number that would be rounded is kept as a string.
    pub(crate) fn to_shown_value(self) -> Value {
        match self {
            Json::Null => Value::Null,
            Json::Bool(flag) => Value::Bool(flag),
            Json::String(text) => text.into(),
            Json::Number(text) => exact_number(text).map_or_else(|| text.into(), Value::Number),
            Json::Array(items) => items.iter().map(|item| item.to_shown_value()).collect(),
            Json::Object(members) => members
                .iter()
                .map(|&(key, member)| (key, member.to_shown_value()))
                .collect(),
        }
    }
}

/// A value that nests past [`MAX_NESTING`], so that printing it could overflow the stack.
pub(crate) struct TooDeep;

/// The compact text of a value.
pub(crate) fn text_of(value: &Value) -> Result<String, TooDeep> {
    if !nests_at_most(value, MAX_NESTING) {
        return Err(TooDeep);
    }
    Ok(serde_json::to_string(value).expect("a value's keys are strings"))
}

fn nests_at_most(value: &Value, levels: usize) -> bool {
    let fits_below = |part| nests_at_most(part, levels - 1);
    match value {
        Value::Array(items) => levels > 0 && items.iter().all(fits_below),
        Value::Object(members) => levels > 0 && members.values().all(fits_below),
        _ => true,
    }
}

/// The value of a text that this crate wrote, from a schema whose numbers are known to be exact.
pub(crate) fn value_of(text: &str) -> Value {
    with_arena(|arena| {
        let json =
            Json::parse_at_any_depth(arena, text).expect("the text was parsed or written here");
        json.to_value().expect("the schema's numbers were checked")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shown_value_keeps_every_digit() {
        let long = "123456789012345678901234567890";
        let shown = Json::Array(&[Json::Number("1"), Json::Number(long)]).to_shown_value();
        assert_eq!(shown[0], 1);
        assert_eq!(shown[1].to_string().trim_matches('"'), long);
    }
}
