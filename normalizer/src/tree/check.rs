//! Constraints that refuse values but give them no shape. Any of them can be *deferred*: left
//! out of the wire schema, stated in the description, and checked when the reply is decoded.

use super::Id;
use crate::keyword::Keyword;
use crate::types::Types;

/// One constraint. Numbers are kept as written, so that none loses precision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Check<'a> {
    /// A bound on a number, a length or a count, or `multipleOf`.
    Bound(Keyword, &'a str),
    Pattern(&'a str),
    Format(&'a str),
    /// `uniqueItems: true`.
    Unique,
    /// `contains`, with `minContains` and `maxContains`.
    Contains {
        schema: Id,
        min: Option<&'a str>,
        max: Option<&'a str>,
    },
    PropertyNames(Id),
    /// If an object has the first name, it must have the others too.
    DependentRequired(&'a str, &'a [&'a str]),
    /// If an object has this name, the object must meet the schema.
    DependentSchema(&'a str, Id),
    Not(Id),
    /// `if`, `then` and `else`.
    If {
        condition: Id,
        then: Option<Id>,
        otherwise: Option<Id>,
    },
    /// A union that is not merged with the keywords beside it, since copying them into each branch
    /// is not worth it. An example is "has `email` or has `phone`" beside `properties`.
    Either {
        branches: &'a [Id],
        /// Whether it is a `oneOf`.
        exclusive: bool,
    },
    /// A part of an `allOf` that could not be merged exactly.
    Also(Id),
    /// `unevaluatedProperties` or `unevaluatedItems`, where the value decides what counts as
    /// evaluated, as beside an `if`.
    Unevaluated(Keyword, Id),
    /// A reference that only a validator can follow: to a meta-schema, or a dynamic one.
    Opaque(&'a str),
}

/// The values of `format` that are about numbers. All others are about strings.
const NUMBER_FORMATS: [&str; 16] = [
    "int", "int8", "int16", "int32", "int64", "int128", "uint", "uint8", "uint16", "uint32",
    "uint64", "uint128", "float", "double", "decimal", "integer",
];

impl Check<'_> {
    /// The keyword that it is written with.
    pub fn keyword(self) -> Keyword {
        match self {
            Check::Bound(keyword, _) | Check::Unevaluated(keyword, _) => keyword,
            Check::Pattern(_) => Keyword::Pattern,
            Check::Format(_) => Keyword::Format,
            Check::Unique => Keyword::UniqueItems,
            Check::Contains { .. } => Keyword::Contains,
            Check::PropertyNames(_) => Keyword::PropertyNames,
            Check::DependentRequired(..) => Keyword::DependentRequired,
            Check::DependentSchema(..) => Keyword::DependentSchemas,
            Check::Not(_) => Keyword::Not,
            Check::If { .. } => Keyword::If,
            Check::Either {
                exclusive: true, ..
            } => Keyword::OneOf,
            Check::Either { .. } => Keyword::AnyOf,
            Check::Also(_) => Keyword::AllOf,
            Check::Opaque(_) => Keyword::Ref,
        }
    }

    /// The types of value that the check says something about.
    pub fn binds(self) -> Types {
        match self {
            Check::Format(format) if NUMBER_FORMATS.contains(&format) => Types::NUMBER,
            check => check.keyword().constrains(),
        }
    }

    pub fn holds_schemas(self) -> bool {
        !matches!(
            self,
            Check::Bound(..)
                | Check::Pattern(_)
                | Check::Format(_)
                | Check::Unique
                | Check::DependentRequired(..)
                | Check::Opaque(_)
        )
    }

    /// The schemas that apply to the very value that the check is on.
    pub fn in_place(self) -> impl Iterator<Item = Id> {
        let singles = match self {
            Check::DependentSchema(_, id) | Check::Not(id) | Check::Also(id) => {
                [Some(id), None, None]
            }
            Check::If {
                condition,
                then,
                otherwise,
            } => [Some(condition), then, otherwise],
            _ => [None; 3],
        };
        let branches = match self {
            Check::Either { branches, .. } => branches,
            _ => &[],
        };
        singles
            .into_iter()
            .flatten()
            .chain(branches.iter().copied())
    }

    /// All the schemas inside it, whether they apply to the value or to its parts.
    pub fn subschemas(self) -> impl Iterator<Item = Id> {
        let for_parts = match self {
            Check::Contains { schema: id, .. }
            | Check::PropertyNames(id)
            | Check::Unevaluated(_, id) => Some(id),
            _ => None,
        };
        self.in_place().chain(for_parts)
    }
}
