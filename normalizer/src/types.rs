//! Sets of JSON types.

use std::ops::{BitAnd, BitOr, Sub};

use crate::json::{Decimal, Json};

/// A set of JSON types. `NUMBER` contains `INTEGER`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Types(u8);

/// The bit of the numbers that are no integers.
const FRACTIONS: u8 = 4;

impl Types {
    /// No type, so no value.
    pub const NONE: Types = Types(0);
    /// Strings.
    pub const STRING: Types = Types(1);
    /// Numbers with no fraction.
    pub const INTEGER: Types = Types(2);
    /// All numbers.
    pub const NUMBER: Types = Types(Types::INTEGER.0 | FRACTIONS);
    /// `true` and `false`.
    pub const BOOLEAN: Types = Types(8);
    /// Objects.
    pub const OBJECT: Types = Types(16);
    /// Arrays.
    pub const ARRAY: Types = Types(32);
    /// `null`.
    pub const NULL: Types = Types(64);
    /// Objects and arrays.
    pub const CONTAINERS: Types = Types(Types::OBJECT.0 | Types::ARRAY.0);
    /// Every type.
    pub const ALL: Types = Types(127);

    const FAMILIES: [Types; 6] = [
        Types::STRING,
        Types::NUMBER,
        Types::BOOLEAN,
        Types::OBJECT,
        Types::ARRAY,
        Types::NULL,
    ];

    /// The type that `type` calls by this name.
    pub fn named(name: &str) -> Option<Types> {
        Some(match name {
            "string" => Types::STRING,
            "integer" => Types::INTEGER,
            "number" => Types::NUMBER,
            "boolean" => Types::BOOLEAN,
            "object" => Types::OBJECT,
            "array" => Types::ARRAY,
            "null" => Types::NULL,
            _ => return None,
        })
    }

    /// The name of a single type.
    pub fn name(self) -> &'static str {
        match self {
            Types::STRING => "string",
            Types::INTEGER => "integer",
            Types::NUMBER => "number",
            Types::BOOLEAN => "boolean",
            Types::OBJECT => "object",
            Types::ARRAY => "array",
            Types::NULL => "null",
            _ => "value",
        }
    }

    /// The narrowest type that a value has.
    pub fn of(value: Json) -> Types {
        match value {
            Json::Null => Types::NULL,
            Json::Bool(_) => Types::BOOLEAN,
            Json::String(_) => Types::STRING,
            Json::Array(_) => Types::ARRAY,
            Json::Object(_) => Types::OBJECT,
            Json::Number(text)
                if !text.contains(['.', 'e', 'E']) || Decimal::of(text).is_integer() =>
            {
                Types::INTEGER
            }
            Json::Number(_) => Types::NUMBER,
        }
    }

    pub(crate) fn of_all(values: &[Json]) -> Types {
        values
            .iter()
            .fold(Types::NONE, |types, &value| types | Types::of(value))
    }

    /// The single types in the set, with `null` last.
    pub fn each(self) -> impl Iterator<Item = Types> {
        Types::FAMILIES
            .into_iter()
            .map(move |family| family & self)
            .filter(|single| !single.is_empty())
    }

    /// The set, with all numbers if it has any.
    pub(crate) fn widened(self) -> Types {
        if self.meets(Types::NUMBER) {
            self | Types::NUMBER
        } else {
            self
        }
    }

    /// Whether it has no type.
    pub fn is_empty(self) -> bool {
        self == Types::NONE
    }

    /// Whether it has exactly one type.
    pub fn is_single(self) -> bool {
        self.0.is_power_of_two() || self == Types::NUMBER
    }

    pub(crate) fn has_several(self) -> bool {
        !self.is_empty() && !self.is_single()
    }

    /// Whether it has all of these types.
    pub fn contains(self, other: Types) -> bool {
        self & other == other
    }

    /// Whether it has any of these types.
    pub fn meets(self, other: Types) -> bool {
        !(self & other).is_empty()
    }
}

impl BitOr for Types {
    type Output = Types;
    fn bitor(self, other: Types) -> Types {
        Types(self.0 | other.0)
    }
}

impl BitAnd for Types {
    type Output = Types;
    fn bitand(self, other: Types) -> Types {
        Types(self.0 & other.0)
    }
}

/// Taking away `INTEGER` takes away all numbers, since no type stands for fractions alone.
impl Sub for Types {
    type Output = Types;
    fn sub(self, other: Types) -> Types {
        Types(self.0 & !other.widened().0)
    }
}
