//! What a provider cannot enforce is told to the model in the description. Here are those sentences,
//! and their reading: a model obeys them, so the mock has to as well.

mod logic;
mod read;
mod write;

pub(crate) use logic::{having, read_logic};
pub(crate) use read::{Told, read};
pub(crate) use write::{describe, list, one_of};

use crate::keyword::Keyword;
use crate::tree::Emptiness;
use crate::types::Types;

/// A pattern gets no full stop, which would seem a part of it.
const PATTERN: &str = "Must match the pattern ";
const FORMAT: &str = "Format: ";
const UNIQUE: &str = "Items must be unique.";
const ONE_OF: &str = "One of: ";

/// The wording of a bound, as in "At least 2 items."
struct Bound {
    keyword: Keyword,
    lead: &'static str,
    singular: &'static str,
    plural: &'static str,
}

const BOUNDS: [Bound; 11] = [
    Bound::of_number(Keyword::Minimum, "At least "),
    Bound::of_number(Keyword::Maximum, "At most "),
    Bound::of_number(Keyword::ExclusiveMinimum, "Greater than "),
    Bound::of_number(Keyword::ExclusiveMaximum, "Less than "),
    Bound::of_number(Keyword::MultipleOf, "A multiple of "),
    Bound::new(Keyword::MinLength, "At least ", " character", " characters"),
    Bound::new(Keyword::MaxLength, "At most ", " character", " characters"),
    Bound::new(Keyword::MinItems, "At least ", " item", " items"),
    Bound::new(Keyword::MaxItems, "At most ", " item", " items"),
    Bound::new(
        Keyword::MinProperties,
        "At least ",
        " property",
        " properties",
    ),
    Bound::new(
        Keyword::MaxProperties,
        "At most ",
        " property",
        " properties",
    ),
];

impl Bound {
    const fn new(
        keyword: Keyword,
        lead: &'static str,
        singular: &'static str,
        plural: &'static str,
    ) -> Self {
        Bound {
            keyword,
            lead,
            singular,
            plural,
        }
    }

    const fn of_number(keyword: Keyword, lead: &'static str) -> Self {
        Bound::new(keyword, lead, "", "")
    }

    fn sentence(&self, limit: &str) -> String {
        let unit = if limit == "1" {
            self.singular
        } else {
            self.plural
        };
        format!("{}{limit}{unit}.", self.lead)
    }
}

/// The sentence for a value of these types that travels as JSON text.
pub(crate) fn json_text(types: Types) -> &'static str {
    match types {
        Types::OBJECT => "A JSON object, written as a string.",
        Types::ARRAY => "A JSON array, written as a string.",
        _ => "Any JSON value, written as a string.",
    }
}

/// The sentence for a property that travels as a list of at most one item.
pub(crate) fn listed(emptiness: Emptiness) -> &'static str {
    match emptiness {
        Emptiness::Absent => "One item, or none to leave it out.",
        Emptiness::Null => "One item, or none for null.",
        Emptiness::Forbidden => "Exactly one item.",
    }
}

#[cfg(test)]
mod tests {
    use bumpalo::Bump;

    use super::*;
    use crate::json::Json;
    use crate::tree::{Check, TreeBuilder};

    #[test]
    fn any_two_checks_are_read_back_from_one_line() {
        let arena = Bump::new();
        let tree = TreeBuilder::new(&arena, 0).tree;
        let bounds = BOUNDS
            .iter()
            .flat_map(|bound| ["1", "12", "2.5e3"].map(|limit| Check::Bound(bound.keyword, limit)));
        let others = [
            Check::Pattern(r"^Dr\. [a-z]+\.$"),
            Check::Format("date-time"),
            Check::Unique,
        ];
        let checks: Vec<Check> = bounds.chain(others).collect();
        for &first in &checks {
            for &second in &checks {
                let [first_words, second_words] =
                    [first, second].map(|check| describe(&tree, check).unwrap());
                let description = format!("The user's own words.\n{first_words} {second_words}");
                assert_eq!(
                    read(&arena, &description),
                    [Told::Check(first), Told::Check(second)],
                    "{description}"
                );
            }
        }
    }

    #[test]
    fn an_enum_is_read_back() {
        let arena = Bump::new();
        let literals = Json::parse(&arena, r#"["a. At least 2.", "b\n", 3, null]"#)
            .unwrap()
            .items();
        assert_eq!(read(&arena, &one_of(literals)), [Told::OneOf(literals)]);
    }

    #[test]
    fn carried_shapes_are_read_back() {
        let arena = Bump::new();
        for types in [Types::OBJECT, Types::ARRAY, Types::ALL] {
            assert_eq!(read(&arena, json_text(types)), [Told::JsonText(types)]);
        }
        for emptiness in [Emptiness::Absent, Emptiness::Null, Emptiness::Forbidden] {
            assert_eq!(read(&arena, listed(emptiness)), [Told::Listed(emptiness)]);
        }
    }

    #[test]
    fn words_that_only_start_alike_tell_nothing() {
        assert_eq!(
            read(&Bump::new(), "At least 2 cooks. At most times. One of: us."),
            []
        );
    }
}
