//! The first stage: JSON of any draft, as people write it, to the typed tree.

mod keywords;
mod lookalike;
mod loops;
mod mend;
mod resolve;

use foldhash::HashMap;

use crate::arena::with_stack;
use crate::change::Rule;
use crate::draft::Draft;
use crate::error::{SchemaError, SchemaErrorKind};
use crate::json::Json;
use crate::keyword::Keyword;
use crate::place::{Place, Segment};
use crate::tree::{Definition, Document, Id, Node, TreeBuilder, name_of_place};
pub use lookalike::ensure_schema;
pub use resolve::Reference;
pub(crate) use resolve::{Resolver, Scope, Target, is_meta_schema};

/// What becomes of the definitions that nothing refers to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unused {
    Kept,
    Dropped,
}

/// Reads a schema into the tree.
pub(crate) fn read<'a>(
    builder: &mut TreeBuilder<'a>,
    json: Json<'a>,
    unused: Unused,
) -> Result<Document, SchemaError> {
    match json {
        Json::String(_) => return Err(SchemaErrorKind::NotASchema { found: "a string" }.at_root()),
        Json::Number(_) => return Err(SchemaErrorKind::NotASchema { found: "a number" }.at_root()),
        Json::Array([_, ..]) => {
            return Err(SchemaErrorKind::NotASchema { found: "a list" }.at_root());
        }
        _ => {}
    }
    let draft = Draft::of(json);
    let resolver = Resolver::new(builder.arena, json, draft);
    let mut reader = Reader {
        draft,
        builder,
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
        if unused == Unused::Kept {
            kept.push(reader.enqueue(target));
        } else if !reader.targets.contains_key(&target.identity()) {
            reader
                .builder
                .record(Rule::UnusedDefinition, target.at, name);
        }
    }
    reader.read_pending()?;
    let targets: Vec<Id> = reader
        .builder
        .tree
        .ids()
        .filter(|id| reader.builder.tree.definitions.contains_key(id))
        .collect();
    loops::cut(builder, &targets)?;

    let is_legacy = json.get("definitions").is_some() && json.get("$defs").is_none();
    let container = if is_legacy {
        Keyword::Definitions
    } else {
        Keyword::Defs
    };
    Ok(Document {
        root,
        draft,
        container,
        kept,
    })
}

struct Reader<'a, 'd> {
    builder: &'d mut TreeBuilder<'a>,
    draft: Draft,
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
        let arena = self.builder.arena;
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
                let legal = self.builder.definition_names.claim_definition(arena, name);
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
        let id = self.builder.add(Node::default());
        self.targets.insert(target.identity(), id);
        self.pending.push((id, target));
        if let Some(&own) = self.own_names.get(&target.identity()) {
            self.builder.tree.definitions.insert(id, own);
        } else {
            let last_key = target.at.steps().next().and_then(|step| match step {
                Segment::Key(key) if Keyword::of(key) != Keyword::Items => Some(key),
                _ => None,
            });
            let name = self
                .builder
                .define(id, last_key.unwrap_or_else(|| name_of_place(target.at)));
            if target.at.steps().next().is_some() {
                self.builder.record(Rule::MovedDefinition, target.at, name);
            }
        }
        id
    }

    fn read_pending(&mut self) -> Result<(), SchemaError> {
        while let Some((id, target)) = self.pending.pop() {
            self.builder[id] = self.node(*target.json, target.at, target.scope)?;
        }
        Ok(())
    }

    /// A pattern as the validator takes it. `None` if no engine does.
    fn pattern(&mut self, written: &'a str, at: Place<'a>) -> Option<&'a str> {
        let usable = crate::pattern::usable_form(written)?;
        if usable == written {
            return Some(written);
        }
        self.builder.record(Rule::PatternFlavor, at, written);
        Some(self.builder.text(&usable))
    }

    /// Warns of an unknown key that is one slip from a keyword.
    fn note_slip(&mut self, schema: Json, key: &str, at: Place<'a>) {
        if let Some(meant) = lookalike::misspelt_keyword(schema, key) {
            let rule = if meant.is_annotation() {
                Rule::MisspeltAnnotation
            } else {
                Rule::MisspeltKeyword
            };
            self.builder.record(
                rule,
                at,
                self.builder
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
                self.builder.add(node)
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
            Json::Object(_) => with_stack(|| self.keywords(json, at, scope)),
            Json::Bool(true) => Ok(Node {
                at,
                ..Node::default()
            }),
            Json::Bool(false) => Ok(Node {
                at,
                ..self.builder[Id::NEVER]
            }),
            stray => Ok(mend::stray_schema(self.builder, stray, at)),
        }
    }
}
