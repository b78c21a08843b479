//! What a change to a schema does to the values that it describes, in both directions.
//!
//! Two schemas are walked side by side. A difference is compatible where a local proof holds and
//! everything around it preserves that. It is breaking where a value is found that the validators
//! of the whole schemas confirm. Anything else is unknown.

mod difference;
mod local;
mod logic;
mod objects;
mod sides;
mod unions;
mod walk;
mod witness;

pub use difference::{Aspect, Compatibility, Difference, Direction};

use crate::error::SchemaError;
use crate::sample::Sampler;
use crate::schema::Schema;
use crate::simplify::StaleNames;
use sides::Sides;

/// Compares the JSON texts of two schemas.
///
/// ```
/// use schemalect_normalizer::diff::{Compatibility, diff};
///
/// let differences = diff(r#"{"enum": ["low", "high"]}"#, r#"{"enum": ["high"]}"#)?;
/// assert_eq!(differences[0].old_values.verdict, Compatibility::Breaking);
/// assert_eq!(differences[0].old_values.example, Some("low".into()));
/// assert_eq!(differences[0].old_readers.verdict, Compatibility::Compatible);
/// # Ok::<(), schemalect_normalizer::SchemaError>(())
/// ```
pub fn diff(old: &str, new: &str) -> Result<Vec<Difference>, SchemaError> {
    let sampler = |text| Schema::read(text, StaleNames::Kept).map(Sampler::new);
    let samplers = Sides {
        old: sampler(old)?,
        new: sampler(new)?,
    };
    if old == new {
        return Ok(Vec::new());
    }
    let mut differences = walk::compare(&samplers);
    if differences.is_empty() {
        differences.extend(difference_in_writing(&samplers));
    }
    Ok(differences)
}

fn difference_in_writing(samplers: &Sides<Sampler>) -> Option<Difference> {
    let written = samplers
        .as_ref()
        .map(|sampler| sampler.schema().program().json);
    if written.map(|json| json.to_string()).are_equal() {
        return None;
    }
    Some(if written.are_equal() {
        Difference::harmless("", Aspect::Order, "only the order of keys changed")
    } else {
        Difference::harmless(
            "",
            Aspect::Layout,
            "it is written differently, and means the same",
        )
    })
}
