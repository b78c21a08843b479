//! What a provider would do with a schema as it is written.
//!
//! The lint observes features, and the [`Dialect`] judges them. It reads the JSON itself, because
//! the typed tree has already mended what a provider would see.

mod cycles;
mod keywords;
mod limits;
mod request;
mod shapes;
mod unions;
mod unused;

use std::borrow::Cow;

use bumpalo::Bump;

pub use limits::Written;
pub use request::{Part, count_request, lint_request};

use crate::dialect::{Dialect, Fact, Verdict};
use crate::draft::Draft;
use crate::feature::Feature;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::place::{Place, push_step};
use crate::read::{Resolver, Scope};
use crate::shape::Shape;

/// A longer word is left out of a message.
const MAX_QUOTED_BYTES: usize = 70;

/// A use of a feature that a provider refuses, ignores, or is not known to take.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding<'d> {
    /// The feature, whose name is the rule's.
    pub rule: Feature,
    /// What is known of this use of it.
    pub fact: Cow<'d, Fact>,
    /// The JSON Pointer of the schema object.
    pub node: String,
    /// The JSON Pointer of the keyword or name at fault, at or under `node`. For an unused
    /// definition it is that of the definition, and `node` is the cause inside it.
    pub location: String,
    /// The keyword, name or value concerned.
    pub word: String,
    /// The count or bound concerned.
    pub amount: u64,
    /// The `type` of the schema object, as written.
    pub type_name: String,
    subject: Subject,
}

/// What a finding is about, where its rule and word do not say it all.
#[derive(Clone, Debug)]
enum Subject {
    /// One use of a feature, as it is written.
    Use,
    /// A count that passes its limit only if references are expanded.
    ExpandedCount,
    /// The unused definition of this name.
    UnusedDefinition(String),
    /// So many unused definitions.
    UnusedDefinitions(usize),
}

impl Finding<'_> {
    /// Whether the provider would refuse the request.
    pub fn is_refusal(&self) -> bool {
        self.fact.verdict == Verdict::Rejected
    }

    /// What was found, in a line that is the same for every provider.
    pub fn message(&self) -> String {
        match &self.subject {
            Subject::Use => self.describe_use(),
            Subject::ExpandedCount => {
                self.describe_use() + ", if a definition counts each time that it is used"
            }
            Subject::UnusedDefinition(name) => format!("an unused definition: `{name}`"),
            Subject::UnusedDefinitions(count) => format!("{count} unused definitions"),
        }
    }

    fn describe_use(&self) -> String {
        let word = &self.word;
        match self.rule {
            Feature::Keyword(Keyword::Format) if word != "format" => format!("the format `{word}`"),
            Feature::Keyword(_) => format!("the keyword `{word}`"),
            Feature::Shape(shape) if shape.is_count() => {
                format!("{}: {}", shape.summary(), self.amount)
            }
            Feature::Shape(shape) if word.is_empty() || word.len() > MAX_QUOTED_BYTES => {
                shape.summary().to_owned()
            }
            Feature::Shape(shape) => format!("{}: `{word}`", shape.summary()),
        }
    }
}

/// A schema object, and where it stands.
#[derive(Clone, Copy)]
struct Site<'a> {
    json: Json<'a>,
    at: Place<'a>,
    scope: Scope<'a>,
    /// Whether it only adds to the schema that holds it, and so needs no type of its own.
    is_fragment: bool,
}

impl<'a> Site<'a> {
    fn get(&self, keyword: Keyword) -> Option<Json<'a>> {
        self.json.get(keyword.name())
    }

    fn is_root(&self) -> bool {
        self.at.is_root()
    }

    fn has(&self, keyword: Keyword) -> bool {
        self.get(keyword).is_some()
    }
}

struct Linter<'a, 'd> {
    arena: &'a Bump,
    dialect: &'d Dialect,
    resolver: Resolver<'a>,
    findings: Vec<Finding<'d>>,
    has_reference: bool,
}

impl<'a, 'd> Linter<'a, 'd> {
    fn run(arena: &'a Bump, schema: &Written<'a>, dialect: &'d Dialect) -> Vec<Finding<'d>> {
        let root = Site {
            json: schema.json,
            at: Place::default(),
            scope: Scope::default(),
            is_fragment: false,
        };
        let mut linter = Linter {
            arena,
            dialect,
            resolver: Resolver::new(arena, schema.json, Draft::of(schema.json)),
            findings: Vec::new(),
            has_reference: false,
        };
        linter.root(&root);
        linter.schema(root);
        if linter.has_reference {
            linter.cycles(&root);
        }
        let from_unused = linter.limits(schema, &root);
        linter.fold_unused(&root, from_unused);
        linter.findings
    }

    /// Asks the dialect about one use of a feature. `keys` lead from the schema to the fault.
    fn observe(
        &mut self,
        feature: impl Into<Feature>,
        site: &Site<'a>,
        keys: &[&str],
        word: &str,
        amount: u64,
    ) {
        let rule = feature.into();
        let Some(fact) = self.dialect.objection(rule, word, amount) else {
            return;
        };
        // An annotation that is ignored leaves nothing unenforced.
        if fact.verdict == Verdict::Ignored
            && matches!(rule, Feature::Keyword(keyword) if keyword.is_annotation())
        {
            return;
        }
        let node = site.at.pointer();
        let mut location = node.clone();
        for key in keys {
            push_step(&mut location, key);
        }
        let type_name = site.get(Keyword::Type).map(without_quotes);
        self.findings.push(Finding {
            rule,
            fact: Cow::Borrowed(fact),
            node,
            location,
            word: word.to_owned(),
            amount,
            type_name: type_name.unwrap_or_default(),
            subject: Subject::Use,
        });
    }

    /// Observes a shape at a keyword, or at the schema object if that lacks the keyword.
    fn shape(&mut self, shape: Shape, site: &Site<'a>, keyword: Keyword, word: &str) {
        let keys: &[&str] = if site.has(keyword) {
            &[keyword.name()]
        } else {
            &[]
        };
        self.observe(shape, site, keys, word, word.len() as u64);
    }
}

/// A string as itself, and any other value as JSON.
fn without_quotes(value: Json) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}
