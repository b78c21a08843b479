//! What a change to a schema does to the values that it describes, in both directions.
//!
//! Two schemas are walked side by side, which gives a list of edits. For each, a solver looks for a
//! value that one schema takes and the other refuses for that very edit. The edit is compatible if
//! there is provably none, and breaking if the validators of the whole schemas confirm one.

mod awareness;
mod difference;
mod edit;
mod judge;
mod local;
mod logic;
mod objects;
mod sides;
mod unions;
mod unread;
mod walk;
mod words;

pub use difference::{Aspect, Compatibility, Difference, Direction, Flow};

use crate::arena::with_arena;
use crate::error::SchemaError;
use crate::schema::Schema;
use crate::simplify::StaleNames;
use crate::solve::Solver;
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
    let old_schema = read(old)?;
    if old == new {
        return Ok(Vec::new());
    }
    let schemas = Sides {
        old: old_schema,
        new: read(new)?,
    };
    let mut differences = compare(&schemas);
    if schemas.any(unread::has_reference_loop) {
        differences.iter_mut().for_each(Difference::withdraw_proofs);
    }
    differences.extend(unread::ignored_values(&schemas));
    if let Some(by_the_draft) = unread::as_their_drafts_read_them(&schemas) {
        let mut woken = compare(&by_the_draft);
        let is_known = |found: &Difference| {
            differences
                .iter()
                .any(|known| (&known.location, &known.message) == (&found.location, &found.message))
        };
        woken.retain(|found| found.aspect == Aspect::Values && !is_known(found));
        for difference in &mut woken {
            difference.message += ", by the declared draft";
        }
        differences.extend(woken);
    }
    if differences.is_empty() {
        differences.extend(difference_in_writing(&schemas));
    }
    Ok(differences)
}

fn read(text: &str) -> Result<Schema, SchemaError> {
    Schema::read(text, StaleNames::Kept)
}

fn compare(schemas: &Sides<Schema>) -> Vec<Difference> {
    with_arena(|arena| {
        let mut solver = Solver::new(arena);
        let findings = walk::compare(&mut solver, schemas);
        judge::judge(&mut solver, schemas, findings)
    })
}

fn difference_in_writing(schemas: &Sides<Schema>) -> Option<Difference> {
    let written = schemas.as_ref().map(|schema| schema.program().json);
    if written.map(|json| json.to_string()).are_equal() {
        None
    } else if written.are_equal() {
        Some(Difference::harmless(
            "",
            Aspect::Order,
            "only the order of keys changed",
        ))
    } else if schemas
        .any(|schema| unread::has_dynamic_reference(schema) || unread::has_reference_loop(schema))
    {
        Some(Difference::undecided(
            "",
            "it is written differently, and has a reference that cannot be followed",
        ))
    } else {
        Some(Difference::harmless(
            "",
            Aspect::Layout,
            "it is written differently, and means the same",
        ))
    }
}
