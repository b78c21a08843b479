//! The one walk over a schema as it is written, for work that comes before the typed tree or has to
//! see what a provider sees. The table of keywords says where the schemas are.
//!
//! What stands under an unknown key is searched too, since references may point there.

use bumpalo::Bump;

use crate::json::Json;
use crate::keyword::{Holds, Keyword};
use crate::place::{Place, Segment};

/// A schema directly under another.
#[derive(Clone, Copy)]
pub(crate) struct Child<'a> {
    pub keyword: Keyword,
    /// The keyword as it is written.
    key: &'a str,
    /// Its name or position, if the keyword holds several.
    pub segment: Option<Segment<'a>>,
    pub json: &'a Json<'a>,
}

impl<'a> Child<'a> {
    pub fn place(&self, arena: &'a Bump, parent: Place<'a>) -> Place<'a> {
        let at = parent.key(arena, self.key);
        match self.segment {
            Some(Segment::Key(name)) => at.key(arena, name),
            Some(Segment::Index(index)) => at.index(arena, index),
            None => at,
        }
    }
}

/// How the schemas lie in the value of a keyword.
enum Layout {
    NoSchemas,
    One,
    List,
    Table,
}

fn layout(keyword: Keyword, value: Json) -> Layout {
    match (keyword.holds(), value) {
        (Holds::Instance | Holds::Instances, _) => Layout::NoSchemas,
        // Under an unknown key such as `components`, a schema may be named `required`.
        (Holds::Names, Json::Object(_)) if value.get("$ref").is_some() => Layout::One,
        (Holds::Names, _) => Layout::NoSchemas,
        (Holds::SchemaTable | Holds::Dependencies, Json::Object(_)) => Layout::Table,
        (_, Json::Array(_)) => Layout::List,
        (_, Json::Object(_)) => Layout::One,
        (Holds::Schema | Holds::SchemaOrList, Json::Bool(_)) => Layout::One,
        _ => Layout::NoSchemas,
    }
}

/// The schemas in the value of one key.
pub(crate) fn children_under<'a>(
    key: &'a str,
    value: &'a Json<'a>,
) -> impl Iterator<Item = Child<'a>> {
    let keyword = Keyword::of(key);
    let child = move |segment, json| Child {
        keyword,
        key,
        segment,
        json,
    };
    let layout = layout(keyword, *value);
    let only = matches!(layout, Layout::One).then(|| child(None, value));
    let items = if matches!(layout, Layout::List) {
        value.items()
    } else {
        &[]
    };
    let members = if matches!(layout, Layout::Table) {
        value.members()
    } else {
        &[]
    };
    let listed = items
        .iter()
        .enumerate()
        .map(move |(index, item)| child(Some(Segment::Index(index)), item));
    let named = members
        .iter()
        .map(move |(name, json)| child(Some(Segment::Key(name)), json));
    only.into_iter().chain(listed).chain(named)
}

/// The schemas directly under a schema, in the order written.
pub(crate) fn children(schema: Json<'_>) -> impl Iterator<Item = Child<'_>> {
    schema
        .members()
        .iter()
        .flat_map(|(key, value)| children_under(key, value))
}

/// What [`rewrite_schemas`] does with one schema object.
#[derive(Clone, Copy, Debug)]
pub enum Rewrite<'a> {
    /// Takes this in its place, and goes on to the schemas under that.
    Enter(Json<'a>),
    /// Leaves it, and all that is under it, as it is.
    Skip,
}

/// Rewrites each schema object of a document, outer ones first. The values of `const`, `default` and
/// their like are no schemas, and stay as they are.
///
/// ```
/// use schemalect_normalizer::{Arena, Json, Rewrite, rewrite_schemas};
///
/// let arena = Arena::new();
/// let before = r#"{"items":{"title":"Row"},"const":{"title":"Dune"}}"#;
/// let after = rewrite_schemas(&arena, Json::parse(&arena, before)?, &mut |schema| {
///     Rewrite::Enter(schema.without(&arena, |key, _| key == "title"))
/// });
/// assert_eq!(after.to_string(), r#"{"items":{},"const":{"title":"Dune"}}"#);
/// # Ok::<(), schemalect_normalizer::SyntaxError>(())
/// ```
pub fn rewrite_schemas<'a>(
    arena: &'a Bump,
    json: Json<'a>,
    rewrite: &mut impl FnMut(Json<'a>) -> Rewrite<'a>,
) -> Json<'a> {
    match json {
        Json::Array(schemas) => {
            let rewritten = schemas
                .iter()
                .map(|&schema| rewrite_schemas(arena, schema, rewrite));
            Json::Array(arena.alloc_slice_fill_iter(rewritten))
        }
        Json::Object(_) => {
            let Rewrite::Enter(schema) = rewrite(json) else {
                return json;
            };
            schema.map_members(arena, |key, value| match layout(Keyword::of(key), value) {
                Layout::NoSchemas => value,
                Layout::One | Layout::List => rewrite_schemas(arena, value, rewrite),
                Layout::Table => {
                    value.map_members(arena, |_, named| rewrite_schemas(arena, named, rewrite))
                }
            })
        }
        _ => json,
    }
}
