//! Saying which strictness a report assumed.

use schemalect::Strictness;
use schemalect_project::Otherwise;

use super::io::counted;

/// What was assumed, and how many schemas would be `refused` under the other strictness.
pub fn sentences(otherwise: Otherwise, refused: &str) -> String {
    let assumed = match (otherwise.assumed, otherwise.other) {
        (Strictness::AsWritten, Strictness::Strict) => "Strict only where written so",
        (Strictness::Preferred, Strictness::AsWritten) => {
            "Taken as strict unless written otherwise"
        }
        (Strictness::Plain, _) => "Taken as not strict",
        _ => "Taken as strict",
    };
    let other = match otherwise.other {
        Strictness::AsWritten => "As written",
        Strictness::Plain => "With --no-strict",
        Strictness::Preferred | Strictness::Strict => "With --strict",
    };
    format!(
        "{assumed}. {other}, {} would be {refused}.",
        counted(otherwise.refused, "schema")
    )
}
