//! The five stages in order: read, simplify, lower, fit, write.

use bumpalo::Bump;

use crate::arena::with_arena;
use crate::dialect::{Dialect, Treatment};
use crate::error::{SchemaError, SchemaErrorKind};
use crate::fit::lower_to_fit;
use crate::json::Json;
use crate::lower::verbatim_root;
use crate::read::{Unused, ensure_schema, read};
use crate::simplify::{Remainder, Satisfiable, StaleNames, simplify};
use crate::tree::{Document, TreeBuilder};
use crate::write::{Style, to_json, write};

/// The largest schema that is read, in bytes.
pub const MAX_SCHEMA_BYTES: usize = 32 << 20;

/// A schema after the two stages that are the same for every target.
pub(crate) struct Simplified<'a> {
    pub json: Json<'a>,
    pub builder: TreeBuilder<'a>,
    pub source: Document,
    satisfiable: Satisfiable,
}

impl<'a> Simplified<'a> {
    pub fn from_text(
        arena: &'a Bump,
        text: &'a str,
        dialect: &Dialect,
        stale_names: StaleNames,
    ) -> Result<Self, SchemaError> {
        if text.len() > MAX_SCHEMA_BYTES {
            let kind = SchemaErrorKind::TooLarge {
                what: "the size in bytes",
                limit: MAX_SCHEMA_BYTES,
            };
            return Err(kind.at_root());
        }
        let json = Json::parse(arena, text.trim_start_matches('\u{feff}'))?;
        Simplified::new(arena, json, dialect, stale_names)
    }

    fn new(
        arena: &'a Bump,
        json: Json<'a>,
        dialect: &Dialect,
        stale_names: StaleNames,
    ) -> Result<Self, SchemaError> {
        if dialect.options.refuses_lookalikes {
            ensure_schema(json)?;
        }
        let (unused, remainder) = match dialect.treatment {
            Treatment::Verbatim => (Unused::Kept, Remainder::AsWritten),
            Treatment::Enforced | Treatment::Advice => (Unused::Dropped, Remainder::AsChecks),
        };
        let mut builder = TreeBuilder::for_schema(arena, json);
        let source = read(&mut builder, json, unused)?;
        simplify(&mut builder, &source, remainder, stale_names)?;
        let satisfiable = Satisfiable::of(&builder.tree);
        // To a comparison, a schema that nothing meets is one like any other.
        if stale_names == StaleNames::Pruned && !satisfiable.has(source.root) {
            let culprit = satisfiable.culprit(&builder.tree, source.root);
            return Err(SchemaErrorKind::Unsatisfiable.at(culprit));
        }
        Ok(Simplified {
            json,
            builder,
            source,
            satisfiable,
        })
    }

    /// The other three stages. They add the wire schema to the tree, and its text to `out`.
    pub fn lower_into(
        &mut self,
        dialect: &Dialect,
        out: &mut String,
    ) -> Result<Document, SchemaError> {
        let wire = self.lower(dialect)?;
        write(&self.builder.tree, &wire, Style::of(dialect), out);
        Ok(wire)
    }

    fn lower(&mut self, dialect: &Dialect) -> Result<Document, SchemaError> {
        if dialect.treatment != Treatment::Verbatim {
            return lower_to_fit(&mut self.builder, &self.source, dialect, &self.satisfiable);
        }
        Ok(Document {
            root: verbatim_root(&mut self.builder, self.source.root, dialect.role),
            ..self.source.clone()
        })
    }

    fn into_wire(mut self, dialect: &Dialect) -> Result<Json<'a>, SchemaError> {
        let wire = self.lower(dialect)?;
        let TreeBuilder { arena, tree, .. } = &self.builder;
        Ok(to_json(arena, tree, &wire, Style::of(dialect)))
    }
}

/// Appends the wire schema for a schema's text, as compact JSON.
///
/// This is the fastest way in: it builds no validator and spells out no changes. For those, and to
/// map values, use [`Compiled`](crate::Compiled).
///
/// ```
/// use schemalect_normalizer::{Dialect, Role, Treatment, normalize_into};
///
/// let dialect = Dialect::new(Role::Output, Treatment::Enforced, []);
/// let mut wire = String::new();
/// normalize_into(r#"{"anyOf": [{"type": "string"}, {"type": "null"}]}"#, &dialect, &mut wire)?;
/// assert_eq!(wire, r#"{"type":["string","null"]}"#);
/// # Ok::<(), schemalect_normalizer::SchemaError>(())
/// ```
pub fn normalize_into(
    schema: &str,
    dialect: &Dialect,
    out: &mut String,
) -> Result<(), SchemaError> {
    with_arena(|arena| {
        let simplified = Simplified::from_text(arena, schema, dialect, StaleNames::Pruned)?;
        simplified.into_wire(dialect)?.print(out);
        Ok(())
    })
}

/// Like [`normalize_into`], for a caller that has no text. The result shares the schema's strings.
///
/// The schema has to be one that [`Json::parse`] could have given, for a text within the limit.
pub fn normalize_json<'a>(
    arena: &'a Bump,
    schema: Json<'a>,
    dialect: &Dialect,
) -> Result<Json<'a>, SchemaError> {
    Simplified::new(arena, schema, dialect, StaleNames::Pruned)?.into_wire(dialect)
}
