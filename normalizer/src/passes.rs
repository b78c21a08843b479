//! The three passes that every target shares, for those who want one and nothing else.
//!
//! Each also mends what it cannot read as written, and says so in its changes.

use serde_json::Value;

use crate::arena::with_arena;
use crate::change::{Change, spell_out};
use crate::error::SchemaError;
use crate::json::{Json, text_of, value_of};
use crate::read::{Unused, read};
use crate::simplify;
use crate::tree::{Document, TreeBuilder};
use crate::write::{Style, write};

/// A rewritten schema, and the account of what changed.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Rewritten {
    /// The new schema.
    pub schema: Value,
    /// The changes, in the order in which they were made.
    pub changes: Vec<Change>,
}

/// Folds nullable and primitive unions into one schema with several types.
///
/// Each branch's `enum`, bounds and description move up with it. A union stays if one branch's
/// constraint would then bind another.
///
/// ```
/// # use schemalect_normalizer::passes::fold_nullable;
/// # use serde_json::json;
/// let before = json!({"anyOf": [{"type": "integer", "minimum": 1, "maximum": 10}, {"type": "null"}]});
/// let after = json!({"type": ["integer", "null"], "minimum": 1, "maximum": 10});
/// assert_eq!(fold_nullable(&before)?.schema, after);
/// # Ok::<(), schemalect_normalizer::SchemaError>(())
/// ```
pub fn fold_nullable(schema: &Value) -> Result<Rewritten, SchemaError> {
    apply(schema, |builder, _| {
        simplify::fold(builder);
        Ok(())
    })
}

/// Merges `allOf`, and the keywords beside `$ref` and beside unions, keeping the meaning exact.
/// Parts that no one schema can express, such as two patterns, stay as they are.
///
/// ```
/// # use schemalect_normalizer::passes::merge_constraints;
/// # use serde_json::json;
/// let before = json!({"allOf": [{"type": "number", "minimum": 0}, {"type": "integer", "minimum": 5}]});
/// assert_eq!(merge_constraints(&before)?.schema, json!({"type": "integer", "minimum": 5}));
/// # Ok::<(), schemalect_normalizer::SchemaError>(())
/// ```
pub fn merge_constraints(schema: &Value) -> Result<Rewritten, SchemaError> {
    apply(schema, |builder, document| {
        simplify::merge(builder, document, simplify::Remainder::AsWritten)
    })
}

/// Removes from `required` the names that an object does not declare, if it declares others and
/// no extras. An emptied `required` is removed. Nothing is pruned under `not`, `if` or `allOf`.
///
/// ```
/// # use schemalect_normalizer::passes::prune_required;
/// # use serde_json::json;
/// let before = json!({"properties": {"city": {"type": "string"}}, "required": ["town"]});
/// assert_eq!(prune_required(&before)?.schema, json!({"properties": {"city": {"type": "string"}}}));
/// # Ok::<(), schemalect_normalizer::SchemaError>(())
/// ```
pub fn prune_required(schema: &Value) -> Result<Rewritten, SchemaError> {
    apply(schema, |builder, document| {
        simplify::prune(builder, document);
        Ok(())
    })
}

/// Reads a schema, applies one pass and writes it again.
fn apply(
    schema: &Value,
    pass: impl FnOnce(&mut TreeBuilder, &Document) -> Result<(), SchemaError>,
) -> Result<Rewritten, SchemaError> {
    let text = text_of(schema)?;
    with_arena(|arena| {
        let json = Json::parse(arena, &text)?;
        let mut builder = TreeBuilder::for_schema(arena, json);
        let document = read(&mut builder, json, Unused::Kept)?;
        pass(&mut builder, &document)?;
        let mut out = String::new();
        write(&builder.tree, &document, Style::default(), &mut out);
        Ok(Rewritten {
            schema: value_of(&out),
            changes: spell_out(&builder.log),
        })
    })
}
