//! How a wire value stands for a value in the user's shape.
//!
//! The file under `lower/` that gives a node its [`Carry`] also holds both directions of the
//! mapping. A stream uses that same mapping, and asks [`Carry::streaming`] how long to wait first.

use crate::json::Json;
use crate::types::Types;

/// How a wire property relates to the user's object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Presence {
    /// It is there exactly when the user's property is.
    Plain,
    /// It is always there, and `null` means that the user's property is absent.
    NullIsAbsent,
    /// Like `NullIsAbsent`, for a property that may itself be `null`. That too comes back absent.
    NullByDefault,
    /// It is a list of what has no field of its own: an object's undeclared members, or the items
    /// after a tuple's last position.
    Spread,
}

impl Presence {
    pub fn reads_null_as_absence(self) -> bool {
        self != Presence::Plain
    }
}

/// How a wire value stands for the user's value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Carry<'a> {
    /// As itself, part by part.
    #[default]
    Itself,
    /// A string holds the JSON text of a value of these types.
    Text(Types),
    /// Strings stand for other literals. Each pair is an alias and the user's literal.
    Aliases(&'a [(&'a str, Json<'a>)]),
    /// An array of key and value entries stands for an object's members. With a pattern, it holds
    /// only those whose keys match.
    Entries(Option<&'a str>),
    /// An object with a field per position stands for an array.
    Tuple,
    /// An object stands for the value of its one field.
    Wrapped,
    /// An object stands for an explicit `null`.
    NullMarker,
    /// An array of at most one item stands for that item.
    Listed(Emptiness),
}

/// What a list with no item stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Emptiness {
    /// The property is left out.
    Absent,
    /// The value is `null`.
    Null,
    /// Nothing: the list must have its item.
    Forbidden,
}

/// How a value that is still arriving reaches the user's shape.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Streaming {
    /// It grows as it comes.
    PartByPart,
    /// Its one field or item takes its place, and grows there.
    Unwrapped,
    /// Each entry becomes a member, which grows once its key is known.
    EntryByEntry,
    /// Each field becomes the next item of an array.
    PositionByPosition,
    /// It is held back, and mapped once it has closed.
    Whole,
}

impl<'a> Carry<'a> {
    pub fn streaming(self) -> Streaming {
        match self {
            Carry::Itself => Streaming::PartByPart,
            Carry::Wrapped | Carry::Listed(_) => Streaming::Unwrapped,
            Carry::Entries(_) => Streaming::EntryByEntry,
            Carry::Tuple => Streaming::PositionByPosition,
            Carry::Text(_) | Carry::Aliases(_) | Carry::NullMarker => Streaming::Whole,
        }
    }

    /// The user's literal that a wire literal stands for.
    pub fn meaning(self, literal: Json<'a>) -> Json<'a> {
        let Carry::Aliases(aliases) = self else {
            return literal;
        };
        aliases
            .iter()
            .find(|&&(alias, _)| Json::String(alias) == literal)
            .map_or(literal, |&(_, meaning)| meaning)
    }

    /// The type of the wire values that it applies to.
    pub fn wire_type(self) -> Types {
        match self {
            Carry::Itself => Types::NONE,
            Carry::Text(_) | Carry::Aliases(_) => Types::STRING,
            Carry::Entries(_) | Carry::Listed(_) => Types::ARRAY,
            Carry::Tuple | Carry::Wrapped | Carry::NullMarker => Types::OBJECT,
        }
    }
}
