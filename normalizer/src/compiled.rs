//! A schema compiled for one dialect: the wire schema, the changes, and both mappings of values.

use std::sync::{Arc, OnceLock};

use bumpalo::Bump;
use self_cell::MutBorrow;
use serde_json::Value;

use crate::change::{Change, Entry, spell_out};
use crate::dialect::{Dialect, Role};
use crate::error::{DecodeError, EncodeError, FieldError, Layer, SchemaError};
use crate::json::{Inexact, Json, text_of, value_of};
use crate::lower::{Decoder, Encoder, Fault};
use crate::pipeline::{Lowered, with_arena};
use crate::place::Place;
use crate::read::{Document, Edition};
use crate::reply::{Decoded, Repair, Seal, extract};
use crate::schema::{Carry, Id, Presence, Rigour, Tree};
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
    seal: OnceLock<Result<Seal, String>>,
}

pub(crate) struct Program<'a> {
    text: &'a str,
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
    /// Compiles a schema.
    pub fn new(schema: &Value, dialect: &Dialect) -> Result<Self, SchemaError> {
        Compiled::from_text(&text_of(schema)?, dialect)
    }

    /// Compiles a schema from its JSON text.
    pub fn from_text(schema: &str, dialect: &Dialect) -> Result<Self, SchemaError> {
        let mut wire_text = String::with_capacity(schema.len());
        let cell = Cell::try_new(MutBorrow::new(Bump::new()), |owner| {
            let arena: &Bump = owner.borrow_mut();
            let text = &*arena.alloc_str(schema.trim_start_matches('\u{feff}'));
            let lowered = Lowered::from_text(arena, text, dialect)?;
            lowered.write(dialect, &mut wire_text);
            let Lowered { draft, source, wire } = lowered;
            Ok::<_, SchemaError>(Program { text, tree: draft.tree, log: draft.log, source, root: wire.root })
        })?;
        let (wire, changes, plain, seal) = Default::default();
        Ok(Compiled(Arc::new(Inner {
            cell,
            dialect: dialect.clone(),
            wire_text,
            wire,
            changes,
            plain,
            seal,
        })))
    }

    /// Compiles a schema for a list, from the JSON text of the schema of one element.
    pub fn array_of(element: &str, dialect: &Dialect) -> Result<Self, SchemaError> {
        let schema = with_arena(|arena| {
            let element = Json::parse(arena, element.trim_start_matches('\u{feff}'))?;
            let edition =
                element.get("$schema").map(|uri| format!(r#""$schema":{uri},"#)).unwrap_or_default();
            let items = element.to_string();
            // Pointers start at the nearest `$id`, or else at the root, which is now one level up.
            let has_id = element
                .get(Edition::of(element).id_keyword())
                .and_then(Json::as_str)
                .is_some_and(|id| !id.is_empty() && !id.starts_with('#'))
                && element.get("$ref").is_none();
            let moved = || {
                items
                    .replace(r##""$ref":"#/"##, r##""$ref":"#/items/"##)
                    .replace(r##""$ref":"#""##, r##""$ref":"#/items""##)
            };
            Ok::<_, SchemaError>(format!(
                r#"{{{edition}"type":"array","items":{}}}"#,
                if has_id { items.clone() } else { moved() }
            ))
        })?;
        Compiled::from_text(&schema, dialect)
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
        self.0.changes.get_or_init(|| spell_out(&self.program().log))
    }

    /// Every way in which a value in the user's shape breaks the user's schema.
    pub fn validate(&self, value: &Value) -> Vec<FieldError> {
        self.seal().map_or_else(|error| error, |seal| seal.errors(value))
    }

    /// Maps a valid value to the form in which the model would give it.
    pub fn encode(&self, value: &Value) -> Result<Value, EncodeError> {
        let refused = |errors| EncodeError { errors };
        text_of(value).map_err(|error| refused(vec![FieldError::new("", error.to_string())]))?;
        let errors = self.validate(value);
        if !errors.is_empty() {
            return Err(refused(errors));
        }
        with_arena(|arena| {
            let (program, value) = (self.program(), Json::from_value(arena, value));
            let wire = Encoder { tree: &program.tree, arena }.value(program.root, value, Place::default());
            let wire = wire.map_err(|fault| refused(vec![fault.into()]))?;
            if !program.tree.admits(program.root, wire, Rigour::Shape) {
                return Err(refused(vec![FieldError::new(
                    "",
                    "the wire schema has no place for this value",
                )]));
            }
            wire.to_value().map_err(|inexact| refused(vec![inexact.into()]))
        })
    }

    /// Reads a model's reply, which may hold fences, prose and reasoning around its JSON.
    ///
    /// The value meets the user's schema, formats included. Otherwise every fault is returned.
    pub fn decode(&self, reply: &str) -> Result<Decoded, DecodeError> {
        let failed = |layer, errors| DecodeError { layer, errors, raw: reply.to_owned() };
        let extract_error = |layer, message| failed(layer, vec![FieldError::new("", message)]);
        if reply.len() > crate::MAX_REPLY_BYTES {
            return Err(DecodeError::too_long());
        }
        with_arena(|arena| {
            let expected = || self.program().tree.types_of(self.program().root);
            let wire =
                extract(arena, reply, expected).map_err(|(layer, message)| extract_error(layer, message))?;
            let (value, repairs) =
                self.decode_json(arena, wire).map_err(|errors| failed(Layer::Validate, errors))?;
            Ok(Decoded { value, repairs, raw: reply.to_owned() })
        })
    }

    /// Reads a reply that is already parsed, such as the arguments of a tool call.
    pub fn decode_value(&self, reply: &Value) -> Result<Decoded, DecodeError> {
        let too_deep = |error: SchemaError| DecodeError {
            layer: Layer::Parse,
            errors: vec![FieldError::new("", error.to_string())],
            raw: String::new(),
        };
        self.decode(&text_of(reply).map_err(too_deep)?)
    }

    fn decode_json(&self, arena: &Bump, wire: Json) -> Result<(Value, Vec<Repair>), Vec<FieldError>> {
        let mut decoder = self.decoder(arena);
        let mapped = decoder.value(self.program().root, wire, Place::default());
        let value = mapped.to_value().map_err(|inexact| vec![inexact.into()])?;
        self.sealed(value, decoder.faults, decoder.repairs)
    }

    /// Validates a value that has been mapped back, and repairs it if need be.
    pub(crate) fn sealed(
        &self,
        mut value: Value,
        faults: Vec<Fault>,
        mut repairs: Vec<Repair>,
    ) -> Result<(Value, Vec<Repair>), Vec<FieldError>> {
        let seal = self.seal()?;
        if faults.is_empty() && seal.is_valid(&value) {
            return Ok((value, repairs));
        }
        repairs.extend(seal.repair(&mut value, self.0.dialect.role == Role::Tool));
        let mut errors: Vec<FieldError> = faults.into_iter().map(FieldError::from).collect();
        let unmapped: foldhash::HashSet<String> = errors.iter().map(|error| error.path.clone()).collect();
        errors.extend(seal.errors(&value).into_iter().filter(|error| !unmapped.contains(&error.path)));
        if errors.is_empty() { Ok((value, repairs)) } else { Err(errors) }
    }

    pub(crate) fn program(&self) -> &Program<'_> {
        self.0.cell.borrow_dependent()
    }

    pub(crate) fn decoder<'v>(&'v self, arena: &'v Bump) -> Decoder<'v> {
        Decoder {
            tree: &self.program().tree,
            arena,
            plain: self.plain(),
            faults: Vec::new(),
            repairs: Vec::new(),
        }
    }

    pub(crate) fn is_plain(&self, id: Id) -> bool {
        self.plain()[id.index()]
    }

    fn plain(&self) -> &[bool] {
        self.0.plain.get_or_init(|| plain_nodes(&self.program().tree))
    }

    fn seal(&self) -> Result<&Seal, Vec<FieldError>> {
        let seal = self.0.seal.get_or_init(|| {
            let program = self.program();
            let any_rule = |test: fn(crate::Rule) -> bool| program.log.iter().any(|entry| test(entry.rule));
            // The schema as written is the judge wherever it can be, so that no pass is trusted.
            let as_written = (!any_rule(crate::Rule::loosens))
                .then(|| Seal::validator(&value_of(program.text), program.source.edition));
            let mut validators: Vec<_> = as_written.and_then(Result::ok).into_iter().collect();
            if validators.is_empty() || any_rule(crate::Rule::corrects) {
                validators.insert(0, Seal::validator(&self.mended_schema(), Edition::Draft2020)?);
            }
            Ok(Seal(validators))
        });
        seal.as_ref().map_err(|cause| {
            vec![FieldError::new("", format!("the schema cannot be used to validate: {cause}"))]
        })
    }
}

/// By node: whether nothing under it is carried or renamed.
fn plain_nodes(tree: &Tree) -> Vec<bool> {
    let mut holders = vec![Vec::new(); tree.len()];
    let (mut plain, mut pending) = (vec![true; tree.len()], Vec::new());
    for id in tree.ids() {
        let node = &tree[id];
        node.parts()
            .chain(node.union.iter().copied())
            .chain(node.reference)
            .for_each(|part| holders[part.index()].push(id));
        if node.carry != Carry::Itself
            || node.members().iter().any(|own| own.presence != Presence::Plain || own.name != own.original)
        {
            pending.push(id);
        }
    }
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut plain[id.index()], false) {
            pending.append(&mut holders[id.index()]);
        }
    }
    plain
}

impl std::fmt::Debug for Compiled {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Compiled").field(&format_args!("{}", self.wire_text())).finish()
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
            format!("{number} cannot be held without rounding; the `arbitrary-precision` feature keeps it"),
        )
    }
}
