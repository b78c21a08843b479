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
use crate::error::SchemaError;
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
    // `null` and `[]` are how some languages write an empty object.
    if !matches!(json, Json::Null | Json::Array([])) {
        lookalike::ensure_object_or_boolean(json)?;
    }
    let draft = Draft::of(json);
    let resolver = Resolver::new(builder.arena, json, draft);
    let mut reader = Reader {
        draft,
        builder,
        resolver,
        targets: HashMap::default(),
        pending: Vec::new(),
        user_definitions: HashMap::default(),
        forgives_dangling: false,
    };
    let declared = reader.reserve_names(json);
    let root = reader.enqueue(reader.resolver.root());
    reader.read_pending()?;
    let kept = reader.settle_unused(declared, unused)?;
    loops::cut(builder)?;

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
    /// The definitions that the user wrote. Their names go before any that are made up.
    user_definitions: HashMap<usize, Definition<'a>>,
    /// Set for definitions that nothing uses, where a bad reference harms nobody.
    forgives_dangling: bool,
}

impl<'a> Reader<'a, '_> {
    /// Claims the names of the root's definitions, and lists the definitions.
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
                let legal_name = self.builder.definition_names.claim_definition(arena, name);
                self.user_definitions.insert(
                    target.identity(),
                    Definition {
                        name: legal_name,
                        position: Some(declared.len()),
                    },
                );
                declared.push((*name, target));
            }
        }
        declared
    }

    /// Reads or drops the definitions that no reference has led to. Returns those to write out.
    fn settle_unused(
        &mut self,
        declared: Vec<(&'a str, Target<'a>)>,
        unused: Unused,
    ) -> Result<Vec<Id>, SchemaError> {
        self.forgives_dangling = true;
        let mut kept = Vec::new();
        for (name, target) in declared {
            if unused == Unused::Kept {
                kept.push(self.enqueue(target));
            } else if !self.targets.contains_key(&target.identity()) {
                self.builder.record(Rule::UnusedDefinition, target.at, name);
            }
        }
        self.read_pending()?;
        Ok(kept)
    }

    /// The node for the target of a reference, which is read later.
    fn enqueue(&mut self, target: Target<'a>) -> Id {
        if let Some(&id) = self.targets.get(&target.identity()) {
            return id;
        }
        let id = self.builder.add(Node::default());
        self.targets.insert(target.identity(), id);
        self.pending.push((id, target));
        if let Some(&definition) = self.user_definitions.get(&target.identity()) {
            self.builder.tree.definitions.insert(id, definition);
        } else {
            self.define_by_place(id, target.at);
        }
        id
    }

    /// Makes a definition of a schema that stands elsewhere, such as `#/properties/address`.
    fn define_by_place(&mut self, id: Id, at: Place<'a>) {
        let wish = match at.steps().next() {
            Some(Segment::Key(key)) if Keyword::of(key) != Keyword::Items => key,
            _ => name_of_place(at),
        };
        let name = self.builder.define(id, wish);
        if !at.is_root() {
            self.builder.record(Rule::MovedDefinition, at, name);
        }
    }

    fn read_pending(&mut self) -> Result<(), SchemaError> {
        while let Some((id, target)) = self.pending.pop() {
            self.builder[id] = self.node(*target.json, target.at, target.scope)?;
        }
        Ok(())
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
