//! The first stage: JSON of any draft, as people write it, to the typed tree.

mod keywords;
mod lookalike;
mod loops;
mod mend;
mod resolve;

use foldhash::HashMap;

use crate::change::Rule;
use crate::error::SchemaError;
use crate::feature::Keyword;
use crate::json::Json;
use crate::place::{Place, Step};
use crate::schema::{Definition, Draft, Id, Node, name_of_place};
pub use lookalike::ensure_schema;
pub(crate) use resolve::{Resolver, Scope, Target, is_meta_schema};

/// The edition of the standard that a schema declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Edition {
    Draft4,
    Draft6,
    Draft7,
    Draft2019,
    Draft2020,
}

impl Edition {
    pub const LATEST_URI: &str = "https://json-schema.org/draft/2020-12/schema";

    pub fn of(schema: Json) -> Self {
        let uri = schema
            .get("$schema")
            .and_then(Json::as_str)
            .unwrap_or_default();
        let marks = [
            ("draft-03", Edition::Draft4),
            ("draft-04", Edition::Draft4),
            ("draft-06", Edition::Draft6),
            ("draft-07", Edition::Draft7),
            ("2019-09", Edition::Draft2019),
        ];
        marks
            .iter()
            .find(|(mark, _)| uri.contains(mark))
            .map_or(Edition::Draft2020, |mark| mark.1)
    }

    pub fn id_keyword(self) -> &'static str {
        if self == Edition::Draft4 { "id" } else { "$id" }
    }

    /// The first edition in which a keyword has today's spelling.
    pub fn introducing(keyword: Keyword) -> Self {
        use Keyword::*;
        match keyword {
            Const | Contains | PropertyNames | ExclusiveMinimum | ExclusiveMaximum => {
                Edition::Draft6
            }
            If => Edition::Draft7,
            DependentRequired
            | DependentSchemas
            | UnevaluatedItems
            | UnevaluatedProperties
            | MinContains
            | MaxContains => Edition::Draft2019,
            PrefixItems => Edition::Draft2020,
            _ => Edition::Draft4,
        }
    }
}

/// A schema in a tree.
#[derive(Clone)]
pub(crate) struct Document {
    pub root: Id,
    pub edition: Edition,
    /// The keyword under which the user keeps definitions.
    pub container: Keyword,
    /// Definitions to write even if nothing refers to them.
    pub kept: Vec<Id>,
}

impl Document {
    pub fn roots(&self) -> Vec<Id> {
        std::iter::once(self.root)
            .chain(self.kept.iter().copied())
            .collect()
    }
}

/// Reads a schema. Definitions that nothing uses are left out, unless `keep_unused`.
pub(crate) fn read<'a>(
    draft: &mut Draft<'a>,
    json: Json<'a>,
    keep_unused: bool,
) -> Result<Document, SchemaError> {
    match json {
        Json::String(_) => return Err(SchemaError::NotASchema { found: "a string" }),
        Json::Number(_) => return Err(SchemaError::NotASchema { found: "a number" }),
        Json::Array([_, ..]) => return Err(SchemaError::NotASchema { found: "a list" }),
        _ => {}
    }
    let edition = Edition::of(json);
    let resolver = Resolver::new(draft.arena, json, edition);
    let mut reader = Reader {
        edition,
        draft,
        resolver,
        targets: HashMap::default(),
        pending: Vec::new(),
        own_names: HashMap::default(),
        forgives_dangling: false,
    };
    let declared = reader.reserve_names(json);
    let root = reader.enqueue(reader.resolver.root());
    reader.read_pending()?;

    let mut kept = Vec::new();
    reader.forgives_dangling = true;
    for (name, target) in declared {
        if keep_unused {
            kept.push(reader.enqueue(target));
        } else if !reader.targets.contains_key(&target.identity()) {
            reader.draft.record(Rule::UnusedDefinition, target.at, name);
        }
    }
    reader.read_pending()?;
    let targets: Vec<Id> = reader
        .draft
        .tree
        .ids()
        .filter(|id| reader.draft.tree.definitions.contains_key(id))
        .collect();
    loops::cut(draft, &targets)?;

    let is_legacy = json.get("definitions").is_some() && json.get("$defs").is_none();
    let container = if is_legacy {
        Keyword::Definitions
    } else {
        Keyword::Defs
    };
    Ok(Document {
        root,
        edition,
        container,
        kept,
    })
}

struct Reader<'a, 'd> {
    draft: &'d mut Draft<'a>,
    edition: Edition,
    resolver: Resolver<'a>,
    /// The node of each schema that a reference names.
    targets: HashMap<usize, Id>,
    /// Targets wait here, so that a chain of references does not deepen the stack.
    pending: Vec<(Id, Target<'a>)>,
    /// The user's own definitions, whose names go before any that are made up.
    own_names: HashMap<usize, Definition<'a>>,
    /// Set for definitions that nothing uses, where a bad reference harms nobody.
    forgives_dangling: bool,
}

impl<'a> Reader<'a, '_> {
    fn reserve_names(&mut self, root: Json<'a>) -> Vec<(&'a str, Target<'a>)> {
        let arena = self.draft.arena;
        let mut declared = Vec::new();
        for container in ["$defs", "definitions"] {
            let Some(definitions) = root.get(container) else {
                continue;
            };
            let at = Place::default().key(arena, container);
            for (name, json) in definitions.members() {
                let target = Target {
                    json,
                    at: at.key(arena, name),
                    scope: self.resolver.root().scope,
                };
                let legal = self.draft.definition_names.claim_definition(arena, name);
                self.own_names.insert(
                    target.identity(),
                    Definition {
                        name: legal,
                        position: Some(declared.len()),
                    },
                );
                declared.push((*name, target));
            }
        }
        declared
    }

    /// The node for the target of a reference, which is read later.
    fn enqueue(&mut self, target: Target<'a>) -> Id {
        if let Some(&id) = self.targets.get(&target.identity()) {
            return id;
        }
        let id = self.draft.add(Node::default());
        self.targets.insert(target.identity(), id);
        self.pending.push((id, target));
        if let Some(&own) = self.own_names.get(&target.identity()) {
            self.draft.tree.definitions.insert(id, own);
        } else {
            let last_key = target.at.steps().next().and_then(|step| match step {
                Step::Key(key) if Keyword::of(key) != Keyword::Items => Some(key),
                _ => None,
            });
            let name = self
                .draft
                .define(id, last_key.unwrap_or_else(|| name_of_place(target.at)));
            if target.at.steps().next().is_some() {
                self.draft.record(Rule::MovedDefinition, target.at, name);
            }
        }
        id
    }

    fn read_pending(&mut self) -> Result<(), SchemaError> {
        while let Some((id, target)) = self.pending.pop() {
            self.draft[id] = self.node(*target.json, target.at, target.scope)?;
        }
        Ok(())
    }

    /// A pattern as the validator takes it. `None` if no engine does.
    fn pattern(&mut self, written: &'a str, at: Place<'a>) -> Option<&'a str> {
        let usable = crate::pattern::usable_form(written)?;
        if usable == written {
            return Some(written);
        }
        self.draft.record(Rule::PatternFlavor, at, written);
        Some(self.draft.text(&usable))
    }

    /// Warns of an unknown key that is one slip from a keyword.
    fn note_slip(&mut self, schema: Json, key: &str, at: Place<'a>) {
        if let Some(meant) = lookalike::misspelt_keyword(schema, key) {
            let rule = if meant.is_annotation() {
                Rule::MisspeltAnnotation
            } else {
                Rule::MisspeltKeyword
            };
            self.draft.record(
                rule,
                at,
                self.draft
                    .text(&format!("`{key}` (did you mean `{meant}`?)")),
            );
        }
    }

    fn schema(
        &mut self,
        json: Json<'a>,
        at: Place<'a>,
        scope: Scope<'a>,
    ) -> Result<Id, SchemaError> {
        Ok(match json {
            Json::Bool(true) => Id::ANY,
            Json::Bool(false) => Id::NEVER,
            _ => {
                let node = self.node(json, at, scope)?;
                self.draft.add(node)
            }
        })
    }

    fn node(
        &mut self,
        json: Json<'a>,
        at: Place<'a>,
        scope: Scope<'a>,
    ) -> Result<Node<'a>, SchemaError> {
        match json {
            Json::Object(_) => crate::with_stack(|| self.keywords(json, at, scope)),
            Json::Bool(true) => Ok(Node {
                at,
                ..Node::default()
            }),
            Json::Bool(false) => Ok(Node {
                at,
                ..self.draft[Id::NEVER]
            }),
            stray => Ok(mend::stray_schema(self.draft, stray, at)),
        }
    }
}
