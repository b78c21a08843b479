//! Finding what a reference names, within one document.

use std::borrow::Cow;

use bumpalo::Bump;
use foldhash::HashMap;
use jsonschema::uri;

use crate::draft::Draft;
use crate::json::Json;
use crate::place::{Place, pointer_steps};
use crate::subschemas::children;

/// The two parts of a `$ref`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference<'r> {
    /// The document that it names; empty for the one that it stands in.
    pub address: &'r str,
    /// What follows `#`, decoded: a JSON Pointer, or the name of an anchor.
    pub fragment: Cow<'r, str>,
}

impl<'r> Reference<'r> {
    /// `None` if the fragment's escapes spell no text.
    pub fn parse(reference: &'r str) -> Option<Self> {
        let (address, escaped) = reference.split_once('#').unwrap_or((reference, ""));
        let fragment = percent_encoding::percent_decode_str(escaped)
            .decode_utf8()
            .ok()?;
        Some(Reference { address, fragment })
    }
}

/// The schemas with an `$id` that enclose a place, innermost first.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scope<'a> {
    innermost: Option<&'a Resource<'a>>,
}

/// A schema with an `$id`.
struct Resource<'a> {
    id: &'a str,
    json: Json<'a>,
    at: Place<'a>,
    outer: Scope<'a>,
}

/// A schema in the document. Its scope is that of its parent.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub json: &'a Json<'a>,
    pub at: Place<'a>,
    pub scope: Scope<'a>,
}

impl Target<'_> {
    /// An address that is the same however the schema was reached.
    pub fn identity(&self) -> usize {
        match self.json {
            // An object may be copied, but its members stay where they are. The odd address
            // keeps it apart from the value of its first member.
            Json::Object(members @ [_, ..]) => members.as_ptr() as usize + 1,
            other => std::ptr::from_ref(other) as usize,
        }
    }
}

pub(crate) struct Resolver<'a> {
    arena: &'a Bump,
    root: Target<'a>,
    draft: Draft,
    /// Resources and anchors by URI. Few schemas need it, so it is made on first use.
    index: Option<Index<'a>>,
    /// Large objects by key, so that many references into one stay cheap.
    tables: HashMap<usize, HashMap<&'a str, usize>>,
}

#[derive(Default)]
struct Index<'a> {
    by_uri: HashMap<String, Target<'a>>,
    /// How many schemas declare each dynamic anchor. `$recursiveAnchor` has the empty name.
    dynamic_anchors: HashMap<&'a str, usize>,
}

impl<'a> Index<'a> {
    fn add_anchor(&mut self, base: &str, anchor: &str, target: Target<'a>) {
        self.by_uri
            .entry(format!("{base}#{anchor}"))
            .or_insert(target);
    }
}

/// An object with more members than this is taken for a table of schemas, and is indexed.
const LARGE_OBJECT: usize = 32;

/// The base of a document that names none.
const DEFAULT_BASE: &str = "schema:///";

impl<'a> Resolver<'a> {
    pub fn new(arena: &'a Bump, root: Json<'a>, draft: Draft) -> Self {
        let root = Target {
            json: arena.alloc(root),
            at: Place::default(),
            scope: Scope::default(),
        };
        Resolver {
            arena,
            root,
            draft,
            index: None,
            tables: HashMap::default(),
        }
    }

    pub fn root(&self) -> Target<'a> {
        self.root
    }

    /// The scope inside a schema.
    pub fn enter(&self, json: Json<'a>, at: Place<'a>, outer: Scope<'a>) -> Scope<'a> {
        let Some(id) = self.draft.base_of(json) else {
            return outer;
        };
        let resource = Resource {
            id,
            json,
            at,
            outer,
        };
        Scope {
            innermost: Some(self.arena.alloc(resource)),
        }
    }

    pub fn resolve(&mut self, reference: &str, scope: Scope<'a>) -> Option<Target<'a>> {
        let Reference { address, fragment } = Reference::parse(reference)?;
        let is_pointer = fragment.is_empty() || fragment.starts_with('/');
        if address.is_empty() && is_pointer {
            let enclosing = scope.innermost.map(|resource| Target {
                json: self.arena.alloc(resource.json),
                at: resource.at,
                scope: resource.outer,
            });
            // Generators put an `id` on every node, and still mean pointers from the root.
            return enclosing
                .and_then(|start| self.follow(start, &fragment))
                .or_else(|| self.follow(self.root, &fragment));
        }
        let address = join(&base_of(scope), address);
        if is_pointer {
            let resource = *self.index().by_uri.get(&address)?;
            return self.follow(resource, &fragment);
        }
        self.index()
            .by_uri
            .get(&format!("{address}#{fragment}"))
            .copied()
    }

    /// Whether the target of a dynamic reference can depend on the path that led to it.
    pub fn is_truly_dynamic(&mut self, reference: &str) -> bool {
        let anchor = reference.split_once('#').map_or("", |(_, anchor)| anchor);
        self.index()
            .dynamic_anchors
            .get(anchor)
            .is_some_and(|&count| count > 1)
    }

    /// The schemas that a schema's `allOf`, `anyOf`, `oneOf` and `$ref` apply to the same value.
    pub fn applied_by(&mut self, target: Target<'a>) -> Vec<Target<'a>> {
        let scope = self.enter(*target.json, target.at, target.scope);
        let reference = target.json.get("$ref").and_then(Json::as_str);
        let mut applied =
            Vec::from_iter(reference.and_then(|reference| self.resolve(reference, scope)));
        for keyword in ["allOf", "anyOf", "oneOf"] {
            let at = target.at.key(self.arena, keyword);
            let parts = target
                .json
                .get(keyword)
                .map(Json::items)
                .unwrap_or_default();
            applied.extend(parts.iter().zip(0..).map(|(json, index)| Target {
                json,
                at: at.index(self.arena, index),
                scope,
            }));
        }
        applied
    }

    /// The schema at a JSON Pointer under another.
    pub fn follow(&mut self, mut target: Target<'a>, pointer: &str) -> Option<Target<'a>> {
        for step in pointer_steps(pointer) {
            let scope = if target.json.members().len() > LARGE_OBJECT {
                target.scope
            } else {
                self.enter(*target.json, target.at, target.scope)
            };
            target = match *target.json {
                Json::Array(items) => {
                    let index: usize = step.parse().ok()?;
                    Target {
                        json: items.get(index)?,
                        at: target.at.index(self.arena, index),
                        scope,
                    }
                }
                Json::Object(members) => {
                    let (key, json) = &members[self.position_of(&step, target)?];
                    Target {
                        json,
                        at: target.at.key(self.arena, key),
                        scope,
                    }
                }
                _ => return None,
            };
        }
        Some(target)
    }

    /// The position of a key among the members of an object.
    fn position_of(&mut self, key: &str, object: Target<'a>) -> Option<usize> {
        let members = object.json.members();
        let mut keys = members.iter().map(|&(key, _)| key);
        if members.len() <= LARGE_OBJECT {
            return keys.position(|written| written == key);
        }
        let table = self.tables.entry(object.identity());
        table
            .or_insert_with(|| keys.zip(0..).collect())
            .get(key)
            .copied()
    }

    fn index(&mut self) -> &Index<'a> {
        if self.index.is_none() {
            let mut index = Index::default();
            index.by_uri.insert(DEFAULT_BASE.to_owned(), self.root);
            self.collect(self.root, DEFAULT_BASE, &mut index);
            self.index = Some(index);
        }
        self.index.get_or_insert_default()
    }

    /// Adds the resources and anchors at and under a schema.
    fn collect(&self, target: Target<'a>, base: &str, index: &mut Index<'a>) {
        let json = *target.json;
        let mut base = Cow::Borrowed(base);
        if let Some(id) = self.draft.id_of(json) {
            let (address, anchor) = id.split_once('#').unwrap_or((id, ""));
            base = join(&base, address).into();
            index.by_uri.entry(base.to_string()).or_insert(target);
            if !anchor.is_empty() {
                index.add_anchor(&base, anchor, target);
            }
        }
        if let Some(Json::String(anchor)) = json.get("$anchor") {
            index.add_anchor(&base, anchor, target);
        }
        if let Some(Json::String(anchor)) = json.get("$dynamicAnchor") {
            index.add_anchor(&base, anchor, target);
            *index.dynamic_anchors.entry(anchor).or_default() += 1;
        } else if json.get("$recursiveAnchor") == Some(Json::Bool(true)) {
            *index.dynamic_anchors.entry("").or_default() += 1;
        }
        let scope = self.enter(json, target.at, target.scope);
        for child in children(json) {
            let inner = Target {
                json: child.json,
                at: child.place(self.arena, target.at),
                scope,
            };
            self.collect(inner, &base, index);
        }
    }
}

/// The URI that references within a scope are relative to.
fn base_of(scope: Scope) -> String {
    let Some(Resource { id, outer, .. }) = scope.innermost else {
        return DEFAULT_BASE.to_owned();
    };
    let address = id.split_once('#').map_or(*id, |(address, _)| address);
    join(&base_of(*outer), address)
}

/// Resolves a URI reference. One that is not valid stands for itself.
fn join(base: &str, address: &str) -> String {
    if address.is_empty() {
        return base.to_owned();
    }
    let joined = uri::from_str(base).and_then(|base| uri::resolve_against(&base.borrow(), address));
    joined.map_or_else(|_| address.to_owned(), |uri| uri.into_string())
}

/// Whether a reference names a meta-schema, which every validator knows without a network.
pub(crate) fn is_meta_schema(reference: &str) -> bool {
    let address = reference
        .trim_start_matches("https://")
        .trim_start_matches("http://");
    address.starts_with("json-schema.org/draft")
}
