//! The five stages in order: read, simplify, lower, fit, write.

use std::cell::RefCell;

use bumpalo::Bump;

use crate::change::{Change, spell_out};
use crate::dialect::{Dialect, Treatment};
use crate::error::SchemaError;
use crate::json::Json;
use crate::read::{Document, ensure_schema, read};
use crate::schema::Draft;
use crate::simplify::{Inhabited, simplify};
use crate::write::{Style, write};

/// The largest schema that is read, in bytes.
pub const MAX_SCHEMA_BYTES: usize = 32 << 20;

/// A schema after the stages that build the tree.
pub(crate) struct Lowered<'a> {
    pub json: Json<'a>,
    pub draft: Draft<'a>,
    pub source: Document,
    pub wire: Document,
}

impl<'a> Lowered<'a> {
    pub fn from_text(
        arena: &'a Bump,
        text: &'a str,
        dialect: &Dialect,
    ) -> Result<Self, SchemaError> {
        if text.len() > MAX_SCHEMA_BYTES {
            return Err(SchemaError::TooLarge {
                location: String::new(),
                what: "the size in bytes",
                limit: MAX_SCHEMA_BYTES,
            });
        }
        let json = Json::parse(arena, text.trim_start_matches('\u{feff}'))?;
        if dialect.options.refuses_lookalikes {
            ensure_schema(json)?;
        }
        let mut draft = Draft::new(arena, text.len() / 40 + 8);
        let is_verbatim = dialect.treatment == Treatment::Verbatim;
        let source = read(&mut draft, json, is_verbatim)?;
        simplify(&mut draft, &source, dialect)?;
        let inhabited = Inhabited::of(&draft.tree);
        if !inhabited.has(source.root) {
            return Err(SchemaError::Unsatisfiable {
                location: inhabited.culprit(&draft.tree, source.root),
            });
        }
        let wire = match is_verbatim {
            true => Document {
                root: crate::lower::verbatim_root(&mut draft, source.root, dialect.role),
                ..source.clone()
            },
            false => crate::fit::lower_to_fit(&mut draft, &source, dialect, &inhabited)?,
        };
        Ok(Lowered {
            json,
            draft,
            source,
            wire,
        })
    }

    pub fn write(&self, dialect: &Dialect, out: &mut String) {
        write(&self.draft.tree, &self.wire, Style::of(dialect), out);
    }
}

/// Runs `work` with this thread's arena, whose memory serves one call after another.
pub(crate) fn with_arena<T>(work: impl FnOnce(&Bump) -> T) -> T {
    /// A larger arena is given back, so that one huge input does not stay paid for.
    const MAX_KEPT: usize = 16 << 20;
    thread_local!(static SPARE: RefCell<Option<Bump>> = const { RefCell::new(None) });
    let mut arena = SPARE.take().unwrap_or_default();
    let result = work(&arena);
    arena.reset();
    SPARE.set(Some(arena).filter(|arena| arena.allocated_bytes() <= MAX_KEPT));
    result
}

/// Appends the wire schema for a schema's text, as compact JSON.
///
/// This is the fastest way in: it builds no validator and spells out no changes. For those, and to
/// map values, use [`Compiled`](crate::Compiled).
pub fn normalize_into(
    schema: &str,
    dialect: &Dialect,
    out: &mut String,
) -> Result<(), SchemaError> {
    with_arena(|arena| {
        Lowered::from_text(arena, schema, dialect).map(|lowered| lowered.write(dialect, out))
    })
}

/// A rewritten schema, and the account of what changed.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Rewritten {
    /// The new schema.
    pub schema: serde_json::Value,
    /// The changes, in the order in which they were made.
    pub changes: Vec<Change>,
}

/// Reads a schema, applies one pass and writes it again.
pub(crate) fn apply(
    schema: &serde_json::Value,
    pass: impl FnOnce(&mut Draft, &Document) -> Result<(), SchemaError>,
) -> Result<Rewritten, SchemaError> {
    let text = crate::json::text_of(schema)?;
    with_arena(|arena| {
        let mut draft = Draft::new(arena, 16);
        let document = read(&mut draft, Json::parse(arena, &text)?, true)?;
        pass(&mut draft, &document)?;
        let mut out = String::new();
        write(&draft.tree, &document, Style::default(), &mut out);
        Ok(Rewritten {
            schema: crate::json::value_of(&out),
            changes: spell_out(&draft.log),
        })
    })
}
