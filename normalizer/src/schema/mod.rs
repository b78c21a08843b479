//! A user's schema, read and simplified: what values are held to, and what tools can look into.

mod variants;
mod view;

use std::sync::{Arc, OnceLock};

use bumpalo::Bump;
use self_cell::MutBorrow;
use serde_json::Value;

pub use view::{Annotation, Constraint, Form, Property, Subschema, Union};

use crate::arena::with_arena;
use crate::change::{LogEntry, Rule};
use crate::dialect::{Dialect, Role, Treatment};
use crate::draft::Draft;
use crate::error::SchemaError;
use crate::json::{Json, text_of, value_of};
use crate::options::Options;
use crate::pipeline::Simplified;
use crate::simplify::StaleNames;
use crate::tree::{Document, Tree};
use crate::validator::Validators;
use crate::write::{Style, write};

/// A schema of any draft, with its faults mended, its references resolved and its parts merged.
/// It cannot be changed, and is cheap to clone.
///
/// ```
/// use schemalect_normalizer::{Schema, Types};
/// use serde_json::json;
///
/// let schema = Schema::new(&json!({
///     "allOf": [{"$ref": "#/$defs/Named"}, {"required": ["name"]}],
///     "$defs": {"Named": {"properties": {"name": {"type": "string"}}}},
/// }))?;
/// let name = schema.root().property("name").unwrap();
/// assert!(name.is_required);
/// assert_eq!(name.schema.types(), Some(Types::STRING));
/// assert!(!schema.is_valid(&json!({})));
/// # Ok::<(), schemalect_normalizer::SchemaError>(())
/// ```
#[derive(Clone)]
pub struct Schema(Arc<Inner>);

struct Inner {
    program: ProgramInArena,
    options: Options,
    validators: OnceLock<Result<Validators, SchemaError>>,
}

/// What the stages made of a schema. Encoding, decoding and the view all run on it.
pub(crate) struct Program<'a> {
    pub text: &'a str,
    pub json: Json<'a>,
    pub tree: Tree<'a>,
    pub log: Vec<LogEntry<'a>>,
    pub source: Document,
    /// The same as `source`, unless the schema was compiled for a dialect.
    pub wire: Document,
}

self_cell::self_cell!(
    struct ProgramInArena {
        owner: MutBorrow<Bump>,
        #[covariant]
        dependent: Program,
    }
);

impl Schema {
    /// Reads a schema. As the standard says, any object is one.
    pub fn new(schema: &Value) -> Result<Self, SchemaError> {
        Schema::from_text(&text_of(schema)?)
    }

    /// Reads a schema from its JSON text.
    pub fn from_text(schema: &str) -> Result<Self, SchemaError> {
        Schema::read(schema, StaleNames::Pruned)
    }

    pub(crate) fn read(schema: &str, stale_names: StaleNames) -> Result<Self, SchemaError> {
        let mut lenient = Dialect::new(Role::Output, Treatment::Advice, []);
        lenient.options.refuses_lookalikes = false;
        Schema::build(schema, &lenient, stale_names, |simplified| {
            Ok(simplified.source.clone())
        })
    }

    /// Reads a schema, for which `lower` gives the wire schema.
    pub(crate) fn build(
        schema: &str,
        dialect: &Dialect,
        stale_names: StaleNames,
        lower: impl FnOnce(&mut Simplified) -> Result<Document, SchemaError>,
    ) -> Result<Self, SchemaError> {
        let program = ProgramInArena::try_new(MutBorrow::new(Bump::new()), |owner| {
            let arena: &Bump = owner.borrow_mut();
            let text = &*arena.alloc_str(schema.trim_start_matches('\u{feff}'));
            let mut simplified = Simplified::from_text(arena, text, dialect, stale_names)?;
            if !cfg!(feature = "arbitrary-precision") {
                // The validator takes a `Value`, which would round a long number.
                simplified.json.to_value()?;
            }
            let wire = lower(&mut simplified)?;
            let Simplified {
                json,
                builder,
                source,
                ..
            } = simplified;
            Ok::<_, SchemaError>(Program {
                text,
                json,
                tree: builder.tree,
                log: builder.log,
                source,
                wire,
            })
        })?;
        Ok(Schema(Arc::new(Inner {
            program,
            options: dialect.options,
            validators: OnceLock::new(),
        })))
    }

    /// The view of the whole schema.
    pub fn root(&self) -> Subschema<'_> {
        let program = self.program();
        Subschema::new(&program.tree, &program.source, program.source.root)
    }

    /// The root and every schema that it leads to, once each, nearest first.
    pub fn subschemas(&self) -> impl Iterator<Item = Subschema<'_>> {
        let program = self.program();
        let ids = program.tree.reachable(&[program.source.root]);
        ids.into_iter()
            .map(|id| Subschema::new(&program.tree, &program.source, id))
    }

    /// The schema as it was given.
    pub fn source_text(&self) -> &str {
        self.program().text
    }

    /// The schema as it is read, in draft 2020-12.
    pub fn to_value(&self) -> Value {
        let program = self.program();
        let mut text = String::new();
        write(&program.tree, &program.source, Style::default(), &mut text);
        let mut schema = value_of(&text);
        if let Value::Object(keywords) = &mut schema {
            keywords.retain(|keyword, _| !["$schema", "$id", "id"].contains(&keyword.as_str()));
        }
        schema
    }

    /// Whether a value meets it. None does if no validator can be built for it.
    pub fn is_valid(&self, value: &Value) -> bool {
        with_arena(|arena| self.allows(Json::from_value(arena, value)))
    }

    pub(crate) fn allows(&self, value: Json) -> bool {
        self.validators()
            .is_ok_and(|validators| validators.is_valid(value))
    }

    pub(crate) fn program(&self) -> &Program<'_> {
        self.0.program.borrow_dependent()
    }

    pub(crate) fn validators(&self) -> Result<&Validators, &SchemaError> {
        self.0
            .validators
            .get_or_init(|| self.build_validators())
            .as_ref()
    }

    /// The schema as written is the judge wherever it can be, so that no pass is trusted.
    fn build_validators(&self) -> Result<Validators, SchemaError> {
        let program = self.program();
        let was_applied = |test: fn(Rule) -> bool| program.log.iter().any(|entry| test(entry.rule));
        let mut validators = Validators::new(self.0.options);
        if !was_applied(Rule::loosens) {
            // If the library refuses the schema as written, the mended one stands in for it.
            _ = validators.add(&program.json.to_value()?, program.source.draft);
        }
        if validators.is_empty() || was_applied(Rule::corrects) {
            validators.add(&self.to_value(), Draft::V2020)?;
        }
        Ok(validators)
    }
}

impl std::fmt::Debug for Schema {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Schema({})", self.source_text())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_number_is_kept_or_refused() {
        let text = r#"{"const":123456789012345678901234567890}"#;
        match Schema::from_text(text) {
            Ok(schema) => assert_eq!(schema.to_value().to_string(), text),
            Err(error) => {
                assert!(!cfg!(feature = "arbitrary-precision") && error.location() == "/const")
            }
        }
    }
}
