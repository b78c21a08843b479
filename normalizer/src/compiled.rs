//! A schema compiled for one dialect: the wire schema, the changes, and both mappings of values.

use std::sync::{Arc, OnceLock};

use bumpalo::Bump;
use self_cell::MutBorrow;
use serde_json::Value;

use crate::array_of::array_of;
use crate::change::{Change, Entry, Rule, spell_out};
use crate::dialect::Dialect;
use crate::error::{EncodeError, FieldError, SchemaError};
use crate::feature::Shape;
use crate::json::{Inexact, Json, text_of, value_of};
use crate::lower::{Decoder, Encoder, Fault};
use crate::pipeline::{Lowered, with_arena};
use crate::place::Place;
use crate::read::{Document, Edition, ensure_schema};
use crate::reply::{Expected, Validators};
use crate::schema::{Id, Rigour, Tree};
use crate::write::{Style, write};

/// A schema compiled for one dialect. It is cheap to clone, and serves many threads at once.
#[derive(Clone)]
pub struct Compiled(Arc<Inner>);

struct Inner {
    cell: Cell,
    dialect: Dialect,
    wire_text: String,
    // Each of these is made on first use, so that a caller pays only for what it asks.
    wire: OnceLock<Value>,
    changes: OnceLock<Vec<Change>>,
    plain: OnceLock<Vec<bool>>,
    plain_and_tagged: OnceLock<Vec<bool>>,
    validators: OnceLock<Result<Validators, SchemaError>>,
    expected: OnceLock<Expected>,
    unchecked: OnceLock<Arc<[Change]>>,
}

pub(crate) struct Program<'a> {
    text: &'a str,
    pub json: Json<'a>,
    pub tree: Tree<'a>,
    log: Vec<Entry<'a>>,
    pub source: Document,
    pub root: Id,
}

self_cell::self_cell!(
    struct Cell {
        owner: MutBorrow<Bump>,
        #[covariant]
        dependent: Program,
    }
);

impl Compiled {
    /// Compiles a schema, [ready to decode](Self::for_decoding).
    pub fn new(schema: &Value, dialect: &Dialect) -> Result<Self, SchemaError> {
        Compiled::from_text(&text_of(schema)?, dialect)?.for_decoding()
    }

    /// Compiles a schema from its JSON text. It builds no validator until one is needed.
    pub fn from_text(schema: &str, dialect: &Dialect) -> Result<Self, SchemaError> {
        let mut wire_text = String::with_capacity(schema.len());
        let cell = Cell::try_new(MutBorrow::new(Bump::new()), |owner| {
            let arena: &Bump = owner.borrow_mut();
            let text = &*arena.alloc_str(schema.trim_start_matches('\u{feff}'));
            let lowered = Lowered::from_text(arena, text, dialect)?;
            lowered.write(dialect, &mut wire_text);
            let Lowered {
                json,
                draft,
                source,
                wire,
            } = lowered;
            Ok::<_, SchemaError>(Program {
                text,
                json,
                tree: draft.tree,
                log: draft.log,
                source,
                root: wire.root,
            })
        })?;
        Ok(Compiled(Arc::new(Inner {
            cell,
            dialect: dialect.clone(),
            wire_text,
            wire: OnceLock::new(),
            changes: OnceLock::new(),
            plain: OnceLock::new(),
            plain_and_tagged: OnceLock::new(),
            validators: OnceLock::new(),
            expected: OnceLock::new(),
            unchecked: OnceLock::new(),
        })))
    }

    /// Compiles a schema for a list, from the JSON text of the schema of one element.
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

    /// Builds the validator now, so that a schema that cannot have one fails here and not on each reply.
    pub fn for_decoding(self) -> Result<Self, SchemaError> {
        self.validators().map_err(Clone::clone)?;
        Ok(self)
    }

    /// The schema to send to the provider.
    pub fn wire_schema(&self) -> &Value {
        self.0.wire.get_or_init(|| value_of(&self.0.wire_text))
    }

    /// The schema to send, as compact JSON. It is the same bytes every time.
    pub fn wire_text(&self) -> &str {
        &self.0.wire_text
    }

    /// The schema as it was given.
    pub fn source_text(&self) -> &str {
        self.program().text
    }

    /// The schema that values are held to: mended and simplified, in draft 2020-12.
    pub fn mended_schema(&self) -> Value {
        let (program, mut text) = (self.program(), String::new());
        write(&program.tree, &program.source, Style::default(), &mut text);
        let mut schema = value_of(&text);
        if let Value::Object(keywords) = &mut schema {
            keywords.retain(|keyword, _| !["$schema", "$id", "id"].contains(&keyword.as_str()));
        }
        schema
    }

    /// The dialect that it was compiled for.
    pub fn dialect(&self) -> &Dialect {
        &self.0.dialect
    }

    /// What was changed, in the order in which it was done.
    pub fn changes(&self) -> &[Change] {
        self.0
            .changes
            .get_or_init(|| spell_out(&self.program().log))
    }

    /// The warnings of keywords and required names that seem misspelt. Where the provider would not
    /// refuse them, values that make no sense count too.
    pub fn slips(&self) -> Vec<Change> {
        let is_slip = |entry: &Entry| match entry.rule {
            Rule::MisspeltKeyword | Rule::MisspeltAnnotation | Rule::MisspeltRequired => true,
            Rule::IgnoredValue | Rule::StraySchema => {
                entry.leaves_unchecked() && self.0.dialect.takes(Shape::InvalidSchema)
            }
            _ => false,
        };
        spell_out(
            &self
                .program()
                .log
                .iter()
                .copied()
                .filter(is_slip)
                .collect::<Vec<_>>(),
        )
    }

    /// The mends that leave a constraint of the schema as written unchecked.
    pub fn unchecked(&self) -> Arc<[Change]> {
        let find = || {
            let entries: Vec<Entry> = self
                .program()
                .log
                .iter()
                .copied()
                .filter(Entry::leaves_unchecked)
                .collect();
            spell_out(&entries).into()
        };
        Arc::clone(self.0.unchecked.get_or_init(find))
    }

    /// Maps a valid value to the form in which the model would give it.
    pub fn encode(&self, value: &Value) -> Result<Value, EncodeError> {
        self.encode_despite(value, |_| false)
    }

    /// The same for a value whose only errors are ones that the caller `forgives`.
    pub fn encode_despite(
        &self,
        value: &Value,
        forgives: impl Fn(&FieldError) -> bool,
    ) -> Result<Value, EncodeError> {
        let refused = |errors| EncodeError { errors };
        text_of(value).map_err(|error| refused(vec![FieldError::new("", error.to_string())]))?;
        let mut errors = self.validate(value);
        errors.retain(|error| !forgives(error));
        if !errors.is_empty() {
            return Err(refused(errors));
        }
        with_arena(|arena| {
            let (program, value) = (self.program(), Json::from_value(arena, value));
            if let Some(refusal) = self.expected().refusal(value) {
                return Err(refused(vec![FieldError::new(
                    "",
                    format!("as a reply it would be refused: {refusal}"),
                )]));
            }
            let wire =
                Encoder::new(&program.tree, arena).value(program.root, value, Place::default());
            let wire = wire.map_err(|fault| refused(vec![fault.into()]))?;
            if !program.tree.admits(program.root, wire, Rigour::Shape) {
                return Err(refused(vec![FieldError::new(
                    "",
                    "the wire schema has no place for this value",
                )]));
            }
            wire.to_value()
                .map_err(|inexact| refused(vec![inexact.into()]))
        })
    }

    pub(crate) fn program(&self) -> &Program<'_> {
        self.0.cell.borrow_dependent()
    }

    pub(crate) fn decoder<'v>(&'v self, arena: &'v Bump) -> Decoder<'v> {
        Decoder {
            tree: &self.program().tree,
            arena,
            plain: self.nothing_to_decode(),
            options: self.0.dialect.options,
            text_level: 0,
            faults: Vec::new(),
            repairs: Vec::new(),
            branches: Vec::new(),
        }
    }

    pub(crate) fn is_plain(&self, id: Id) -> bool {
        self.plain()[id.index()]
    }

    /// Whether a union that streams as it is has a branch to name. Only the whole reading does that.
    pub(crate) fn names_streamed_branches(&self) -> bool {
        self.nothing_to_decode() != self.plain()
    }

    /// By node: whether it is plain, and has no branch to name.
    fn nothing_to_decode(&self) -> &[bool] {
        if !self.0.dialect.options.names_branches {
            return self.plain();
        }
        let tree = &self.program().tree;
        self.0
            .plain_and_tagged
            .get_or_init(|| tree.plain_nodes_but(|id| tree.has_untagged_objects(id)))
    }

    fn plain(&self) -> &[bool] {
        self.0
            .plain
            .get_or_init(|| self.program().tree.plain_nodes())
    }

    pub(crate) fn expected(&self) -> &Expected {
        let program = self.program();
        self.0
            .expected
            .get_or_init(|| Expected::of(&program.tree, program.source.root, program.root))
    }

    pub(crate) fn validators(&self) -> Result<&Validators, &SchemaError> {
        let build = || {
            let program = self.program();
            let asserts_formats = self.0.dialect.options.asserts_formats;
            let any_rule =
                |test: fn(Rule) -> bool| program.log.iter().any(|entry| test(entry.rule));
            // The schema as written is the judge wherever it can be, so that no pass is trusted.
            let as_written = (!any_rule(Rule::loosens)).then(|| {
                Validators::build(
                    &value_of(program.text),
                    program.source.edition,
                    asserts_formats,
                )
            });
            let mut validators = Vec::from_iter(as_written.and_then(Result::ok));
            if validators.is_empty() || any_rule(Rule::corrects) {
                validators.insert(
                    0,
                    Validators::build(&self.mended_schema(), Edition::Draft2020, asserts_formats)?,
                );
            }
            Ok(Validators(validators))
        };
        self.0.validators.get_or_init(build).as_ref()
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

impl From<Fault<'_>> for FieldError {
    fn from(fault: Fault) -> Self {
        FieldError::new(fault.at.pointer(), fault.message)
    }
}

impl From<Inexact> for FieldError {
    fn from(Inexact { path, number }: Inexact) -> Self {
        FieldError::new(
            path,
            format!(
                "{number} cannot be held without rounding; the `arbitrary-precision` feature keeps it"
            ),
        )
    }
}
