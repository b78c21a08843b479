//! A schema compiled for one dialect: the wire schema, the changes, and both mappings of values.

mod decode;
mod encode;

use std::sync::{Arc, OnceLock};

use bumpalo::Bump;
use serde_json::Value;

pub use decode::DecodedText;
pub(crate) use decode::Mapped;

use crate::arena::with_arena;
use crate::array_of::array_of;
use crate::change::{Change, LogEntry, Rule, spell_out};
use crate::dialect::Dialect;
use crate::error::SchemaError;
use crate::json::{Json, text_of, value_of};
use crate::lower::Decoder;
use crate::pipeline::Simplified;
use crate::read::ensure_schema;
use crate::reply::Expected;
use crate::schema::{Program, Schema};
use crate::shape::Shape;
use crate::simplify::StaleNames;
use crate::tree::Id;

/// A schema compiled for one dialect. It is cheap to clone, and serves many threads at once.
#[derive(Clone)]
pub struct Compiled {
    inner: Arc<Inner>,
}

struct Inner {
    schema: Schema,
    dialect: Dialect,
    wire_text: String,
    // Each of these is made on first use, so that a caller pays only for what it asks.
    wire: OnceLock<Value>,
    changes: OnceLock<Vec<Change>>,
    /// By node: whether its wire value is the user's value, with nothing to map back.
    plain: OnceLock<Vec<bool>>,
    /// The same, but false above a union whose branch has to be named.
    plain_and_tagged: OnceLock<Vec<bool>>,
    expected: OnceLock<Expected>,
    unchecked: OnceLock<Arc<[Change]>>,
}

impl Compiled {
    /// Compiles a schema, [ready to decode](Self::for_decoding).
    ///
    /// ```
    /// # use schemalect_normalizer::{Compiled, Dialect, Role, Treatment};
    /// # use serde_json::json;
    /// # let dialect = Dialect::new(Role::Output, Treatment::Enforced, []);
    /// let schema = json!({"type": "object", "properties": {"age": {"type": "integer"}}});
    /// let compiled = Compiled::new(&schema, &dialect)?;
    /// assert!(compiled.is_valid(&json!({"age": 36})));
    /// assert!(Compiled::new(&json!({"$ref": "#/nowhere"}), &dialect).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn new(schema: &Value, dialect: &Dialect) -> Result<Self, SchemaError> {
        Compiled::from_text(&text_of(schema)?, dialect)?.for_decoding()
    }

    /// Compiles a schema from its JSON text. It builds no validator until one is needed.
    ///
    /// ```
    /// # use schemalect_normalizer::{Compiled, Dialect, Role, Treatment};
    /// # let dialect = Dialect::new(Role::Output, Treatment::Enforced, []);
    /// let compiled = Compiled::from_text(r#"{"type": "int"}"#, &dialect)?;
    /// assert_eq!(compiled.wire_text(), r#"{"type":"integer"}"#);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_text(schema: &str, dialect: &Dialect) -> Result<Self, SchemaError> {
        let mut wire_text = String::with_capacity(schema.len());
        let lower = |simplified: &mut Simplified| simplified.lower_into(dialect, &mut wire_text);
        let schema = Schema::build(schema, dialect, StaleNames::Pruned, lower)?;
        let inner = Inner {
            schema,
            dialect: dialect.clone(),
            wire_text,
            wire: OnceLock::new(),
            changes: OnceLock::new(),
            plain: OnceLock::new(),
            plain_and_tagged: OnceLock::new(),
            expected: OnceLock::new(),
            unchecked: OnceLock::new(),
        };
        Ok(Compiled {
            inner: Arc::new(inner),
        })
    }

    /// Compiles a schema for a list, from the JSON text of the schema of one element.
    ///
    /// ```
    /// # use schemalect_normalizer::{Compiled, Dialect, Role, Treatment};
    /// # use serde_json::json;
    /// # let dialect = Dialect::new(Role::Output, Treatment::Enforced, []);
    /// let compiled = Compiled::array_of(r#"{"type": "integer"}"#, &dialect)?;
    /// assert_eq!(compiled.decode("[1, 2]")?.value, json!([1, 2]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn array_of(element: &str, dialect: &Dialect) -> Result<Self, SchemaError> {
        let schema = with_arena(|arena| {
            let element = Json::parse(arena, element.trim_start_matches('\u{feff}'))?;
            if dialect.options.refuses_lookalikes {
                ensure_schema(element)?;
            }
            Ok::<_, SchemaError>(array_of(arena, element).to_string())
        })?;
        Compiled::from_text(&schema, dialect)?.for_decoding()
    }

    /// Builds the validator now. A schema that cannot have one then fails here, not on each reply.
    pub fn for_decoding(self) -> Result<Self, SchemaError> {
        self.schema().validators().map_err(Clone::clone)?;
        Ok(self)
    }

    /// The schema to send to the provider.
    ///
    /// ```
    /// # use schemalect_normalizer::{Compiled, Dialect, Fact, Role, Treatment};
    /// # use serde_json::json;
    /// # let facts: Vec<Fact> = serde_json::from_value(json!([{"verdict": "rejected",
    /// #     "about": ["optional-property"], "evidence": "example", "date": "2027-01"}]))?;
    /// # let dialect = Dialect::new(Role::Output, Treatment::Enforced, [&facts[..]]);
    /// // This dialect takes no optional properties.
    /// let schema = json!({"type": "object", "properties": {"note": {"type": "string"}}});
    /// let compiled = Compiled::new(&schema, &dialect)?;
    /// let wire = compiled.wire_schema();
    /// assert_eq!(wire["required"], json!(["note"]));
    /// assert_eq!(wire["properties"]["note"], json!({"type": ["string", "null"]}));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn wire_schema(&self) -> &Value {
        self.inner
            .wire
            .get_or_init(|| value_of(&self.inner.wire_text))
    }

    /// The schema to send, as compact JSON. It is the same bytes every time.
    pub fn wire_text(&self) -> &str {
        &self.inner.wire_text
    }

    /// The user's schema, which values are held to.
    pub fn schema(&self) -> &Schema {
        &self.inner.schema
    }

    /// The dialect that it was compiled for.
    pub fn dialect(&self) -> &Dialect {
        &self.inner.dialect
    }

    /// What was changed, in the order in which it was done.
    ///
    /// ```
    /// # use schemalect_normalizer::{Compiled, Dialect, Fact, Role, Treatment};
    /// # use serde_json::json;
    /// # use schemalect_normalizer::Rule;
    /// # let facts: Vec<Fact> = serde_json::from_value(json!([{"verdict": "rejected",
    /// #     "about": ["optional-property"], "evidence": "example", "date": "2027-01"}]))?;
    /// # let dialect = Dialect::new(Role::Output, Treatment::Enforced, [&facts[..]]);
    /// // This dialect takes no optional properties.
    /// let schema = json!({"type": "object", "properties": {"note": {"type": "string"}}});
    /// let compiled = Compiled::new(&schema, &dialect)?;
    /// let change = compiled.changes().iter().find(|change| change.rule == Rule::OptionalAsNull);
    /// assert_eq!(change.unwrap().location, "/properties/note");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn changes(&self) -> &[Change] {
        self.inner
            .changes
            .get_or_init(|| spell_out(&self.program().log))
    }

    /// The warnings of keywords and required names that seem misspelt. Where the provider would not
    /// refuse them, values that make no sense count too.
    pub fn slips(&self) -> Vec<Change> {
        self.changes_where(|entry| match entry.rule {
            Rule::MisspeltKeyword | Rule::MisspeltAnnotation | Rule::MisspeltRequired => true,
            Rule::IgnoredValue | Rule::StraySchema => {
                entry.leaves_unchecked() && self.inner.dialect.takes(Shape::InvalidSchema)
            }
            _ => false,
        })
    }

    /// The mends that leave a constraint of the schema as written unchecked.
    pub fn unchecked(&self) -> Arc<[Change]> {
        let find = || self.changes_where(|entry| entry.leaves_unchecked()).into();
        Arc::clone(self.inner.unchecked.get_or_init(find))
    }

    fn changes_where(&self, is_wanted: impl Fn(&LogEntry) -> bool) -> Vec<Change> {
        let log = self.program().log.iter().copied();
        let entries: Vec<LogEntry> = log.filter(|entry| is_wanted(entry)).collect();
        spell_out(&entries)
    }

    pub(crate) fn program(&self) -> &Program<'_> {
        self.schema().program()
    }

    pub(crate) fn decoder<'v>(&'v self, arena: &'v Bump) -> Decoder<'v> {
        Decoder {
            tree: &self.program().tree,
            arena,
            plain: self.nothing_to_decode(),
            options: self.inner.dialect.options,
            text_level: 0,
            faults: Vec::new(),
            repairs: Vec::new(),
            branches: Vec::new(),
        }
    }

    pub(crate) fn is_plain(&self, id: Id) -> bool {
        self.plain()[id.index()]
    }

    /// Whether a stream passes over a union whose branch has to be named. Only `decode` names it.
    pub(crate) fn names_streamed_branches(&self) -> bool {
        self.nothing_to_decode() != self.plain()
    }

    /// By node: whether it is plain, and has no branch to name.
    fn nothing_to_decode(&self) -> &[bool] {
        if !self.inner.dialect.options.names_branches {
            return self.plain();
        }
        let tree = &self.program().tree;
        self.inner
            .plain_and_tagged
            .get_or_init(|| tree.plain_nodes_but(|id| tree.has_untagged_objects(id)))
    }

    fn plain(&self) -> &[bool] {
        self.inner
            .plain
            .get_or_init(|| self.program().tree.plain_nodes())
    }

    pub(crate) fn expected(&self) -> &Expected {
        let program = self.program();
        self.inner
            .expected
            .get_or_init(|| Expected::of(&program.tree, program.source.root, program.wire.root))
    }
}

impl std::fmt::Debug for Compiled {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_tuple("Compiled")
            .field(&format_args!("{}", self.wire_text()))
            .finish()
    }
}
