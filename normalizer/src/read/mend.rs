//! What people write where a type, a number, a flag or a schema belongs, and what they mean.

use bumpalo::Bump;

use crate::change::Rule;
use crate::json::{Json, exact_number};
use crate::place::Place;
use crate::tree::{Check, Node, TreeBuilder};
use crate::types::Types;

/// A longer text is a description, and no type's name.
const MAX_TYPE_NAME_BYTES: usize = 80;

/// What a type's name from a programming language stands for.
#[derive(Clone, Copy)]
pub(super) struct TypeName<'a> {
    types: Types,
    format: Option<&'static str>,
    /// The type of the items, as in `list[str]`.
    item: Option<&'a str>,
}

impl<'a> TypeName<'a> {
    /// Reads names such as `STRING`, `int64`, `Optional[str]`, `string[]` and `number | null`.
    pub fn of(name: &'a str) -> Option<Self> {
        let name = name.trim();
        if name.len() > MAX_TYPE_NAME_BYTES {
            return None;
        }
        if let Some(item) = name.strip_suffix("[]") {
            return Some(TypeName::list_of(item));
        }
        let (head, parameter) = split_generic(name);
        // The `|` in `list[int | str]` belongs to the parameter.
        if let Some((first, second)) = name.rsplit_once('|')
            && (parameter.is_none() || head.contains('|'))
        {
            return Some(TypeName::of(first)?.or(TypeName::of(second)?));
        }
        match (head.to_ascii_lowercase().as_str(), parameter) {
            ("optional" | "option" | "nullable", Some(inner)) => {
                Some(TypeName::of(inner)?.or(TypeName::plain(Types::NULL)))
            }
            ("array" | "list" | "set" | "vec" | "sequence", Some(item)) => {
                Some(TypeName::list_of(item))
            }
            ("array" | "list" | "set" | "vec" | "sequence" | "tuple" | "arraylist", _) => {
                Some(TypeName::plain(Types::ARRAY))
            }
            (
                "object" | "dict" | "dictionary" | "map" | "hashmap" | "hash" | "record"
                | "mapping",
                _,
            ) => Some(TypeName::plain(Types::OBJECT)),
            (word, None) => TypeName::of_word(word),
            _ => None,
        }
    }

    /// Reads a name in lower case that takes no parameter.
    fn of_word(word: &str) -> Option<Self> {
        Some(match word {
            "string" | "str" | "text" | "char" | "varchar" | "enum" => {
                TypeName::plain(Types::STRING)
            }
            "number" | "float" | "double" | "decimal" | "real" | "numeric" | "f32" | "f64"
            | "float32" | "float64" => TypeName::plain(Types::NUMBER),
            "integer" | "long" | "short" | "bigint" | "usize" => TypeName::plain(Types::INTEGER),
            _ if is_integer_name(word) => TypeName::plain(Types::INTEGER),
            "boolean" | "bool" => TypeName::plain(Types::BOOLEAN),
            "null" | "none" | "nonetype" | "nil" | "undefined" | "void" => {
                TypeName::plain(Types::NULL)
            }
            "any" | "unknown" | "mixed" | "json" => TypeName::plain(Types::ALL),
            "date" => TypeName::string_in("date"),
            "datetime" | "date-time" => TypeName::string_in("date-time"),
            "uuid" | "guid" => TypeName::string_in("uuid"),
            _ => return None,
        })
    }

    fn plain(types: Types) -> Self {
        TypeName {
            types,
            format: None,
            item: None,
        }
    }

    fn string_in(format: &'static str) -> Self {
        TypeName {
            format: Some(format),
            ..TypeName::plain(Types::STRING)
        }
    }

    fn list_of(item: &'a str) -> Self {
        TypeName {
            item: Some(item),
            ..TypeName::plain(Types::ARRAY)
        }
    }

    fn or(self, other: Self) -> Self {
        TypeName {
            types: self.types | other.types,
            format: self.format.or(other.format),
            item: self.item.or(other.item),
        }
    }

    /// Gives a node this type, and the items that come with it.
    pub fn apply(self, builder: &mut TreeBuilder<'a>, node: &mut Node<'a>) {
        node.types = Some(self.types).filter(|&types| types != Types::ALL);
        if node.items.is_none()
            && let Some(item_type) = self.item.and_then(TypeName::of)
        {
            let mut item = Node {
                at: node.at,
                ..Node::default()
            };
            item_type.apply(builder, &mut item);
            node.items = Some(builder.add(item));
        }
        let is_format = |check: &Check| matches!(check, Check::Format(_));
        if let Some(format) = self.format
            && !node.checks.iter().any(is_format)
        {
            node.checks =
                builder.collect(node.checks.iter().copied().chain([Check::Format(format)]));
        }
    }

    /// Reads a name, or a list of names in which `null` may lack its quotes.
    pub fn of_json(json: Json<'a>) -> Option<Self> {
        match json {
            Json::String(name) => TypeName::of(name),
            Json::Array(names) => {
                let name_of = |name: &Json<'a>| {
                    if name.is_null() {
                        Some("null")
                    } else {
                        name.as_str()
                    }
                };
                let mut meanings = names.iter().map(|name| TypeName::of(name_of(name)?));
                let first = meanings.next()??;
                meanings.try_fold(first, |all, next| Some(all.or(next?)))
            }
            _ => None,
        }
    }
}

/// `list[str]` and `List<str>` have a head and a parameter. Any other name is all head.
fn split_generic(name: &str) -> (&str, Option<&str>) {
    let unclosed = name.strip_suffix([']', '>']);
    match unclosed.and_then(|unclosed| unclosed.split_once(['[', '<'])) {
        Some((head, parameter)) => (head, Some(parameter)),
        None => (name, None),
    }
}

/// `int`, `uint8`, `i32` and their like.
fn is_integer_name(name: &str) -> bool {
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    matches!(stem, "int" | "uint") || (matches!(stem, "i" | "u") && stem != name)
}

/// Reads what stands in the place of a schema: a type's name, a description, or nothing.
pub(super) fn stray_schema<'a>(
    builder: &mut TreeBuilder<'a>,
    stray: Json<'a>,
    at: Place<'a>,
) -> Node<'a> {
    let mut node = Node {
        at,
        ..Node::default()
    };
    let reading = match (TypeName::of_json(stray), stray) {
        (Some(meaning), _) => {
            meaning.apply(builder, &mut node);
            "the name of a type"
        }
        (None, Json::String(text)) if !text.trim().is_empty() => {
            node.description = Some(text);
            "the description of any value"
        }
        _ => "any value",
    };
    builder.record(Rule::StraySchema, at, reading);
    node
}

/// A number, which may be in quotes.
pub(super) fn number<'a>(arena: &'a Bump, json: Json<'a>) -> Option<&'a str> {
    match json {
        Json::Number(text) => Some(text),
        Json::String(text) => match Json::parse(arena, text) {
            Ok(Json::Number(text)) if exact_number(text).is_some() => Some(text),
            _ => None,
        },
        _ => None,
    }
}

/// A boolean, which may be in quotes.
pub(super) fn flag(json: Json) -> Option<bool> {
    match json {
        Json::Bool(flag) => Some(flag),
        Json::String(text) => match text.to_ascii_lowercase().as_str() {
            "true" | "yes" => Some(true),
            "false" | "no" => Some(false),
            _ => None,
        },
        _ => None,
    }
}
