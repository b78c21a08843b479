//! What a provider would do with a schema as it is written.
//!
//! The lint observes features, and the [`Dialect`] judges them. It reads the JSON itself, because
//! the typed tree has already mended what a provider would see.

mod cycles;
mod keywords;
mod request;
mod shapes;

use bumpalo::Bump;

pub use request::{Part, lint_request};

use crate::dialect::{Dialect, Fact, Verdict};
use crate::feature::{Feature, Keyword, Shape};
use crate::json::Json;
use crate::place::Place;
use crate::read::{Edition, Resolver, Scope};

/// A use of a feature that a provider refuses, ignores, or is not known to take.
#[derive(Clone, Debug)]
pub struct Finding<'d> {
    /// The feature, whose name is the rule's.
    pub rule: Feature,
    /// What is known of it.
    pub fact: &'d Fact,
    /// The JSON Pointer of the schema object.
    pub node: String,
    /// The JSON Pointer of the keyword or name at fault, at or under `node`.
    pub location: String,
    /// The keyword, name or value concerned.
    pub word: String,
    /// The count or bound concerned.
    pub amount: u64,
    /// The `type` of the schema object, as written.
    pub type_name: String,
}

impl Finding<'_> {
    /// Whether the provider would refuse the request.
    pub fn is_refusal(&self) -> bool {
        self.fact.verdict == Verdict::Rejected
    }

    /// What was found, in a line that is the same for every provider.
    pub fn message(&self) -> String {
        let word = &self.word;
        match self.rule {
            Feature::Keyword(Keyword::Format) if word != "format" => format!("the format `{word}`"),
            Feature::Keyword(_) => format!("the keyword `{word}`"),
            Feature::Shape(shape) if (Shape::Depth..=Shape::StrictToolCount).contains(&shape) => {
                format!("{}: {}", shape.summary(), self.amount)
            }
            Feature::Shape(shape) if word.is_empty() || word.len() > 70 => {
                shape.summary().to_owned()
            }
            Feature::Shape(shape) => format!("{}: `{word}`", shape.summary()),
        }
    }
}

/// What providers count in a schema as it is written.
pub fn counts<'a>(arena: &'a Bump, schema: Json<'a>) -> [(Shape, u64); 6] {
    let lenient = Dialect::new(crate::Role::Output, crate::Treatment::Advice, []);
    let Linter {
        counts, deepest, ..
    } = Linter::run(arena, schema, &lenient);
    [
        (Shape::Depth, deepest.0),
        (Shape::PropertyCount, counts.properties),
        (Shape::EnumValues, counts.enum_values),
        (Shape::Characters, counts.characters),
        (Shape::OptionalCount, counts.optionals),
        (Shape::UnionCount, counts.unions),
    ]
}

/// The sums that providers limit.
#[derive(Clone, Copy, Default)]
struct Counts {
    properties: u64,
    enum_values: u64,
    characters: u64,
    max_items: u64,
    optionals: u64,
    unions: u64,
}

/// A schema object, and where it stands.
#[derive(Clone, Copy)]
struct Site<'a> {
    json: Json<'a>,
    at: Place<'a>,
    scope: Scope<'a>,
    /// Steps through `properties` and `items`, within one definition.
    depth: u64,
    /// Whether it only adds to the schema that holds it, and so needs no type of its own.
    is_fragment: bool,
}

impl<'a> Site<'a> {
    fn get(&self, keyword: Keyword) -> Option<Json<'a>> {
        self.json.get(keyword.name())
    }

    fn is_root(&self) -> bool {
        self.at.steps().next().is_none()
    }
}

struct Linter<'a, 'd> {
    arena: &'a Bump,
    dialect: &'d Dialect,
    resolver: Resolver<'a>,
    findings: Vec<Finding<'d>>,
    counts: Counts,
    deepest: (u64, Site<'a>),
    has_reference: bool,
}

impl<'a, 'd> Linter<'a, 'd> {
    fn run(arena: &'a Bump, schema: Json<'a>, dialect: &'d Dialect) -> Self {
        let resolver = Resolver::new(arena, schema, Edition::of(schema));
        let root = Site {
            json: schema,
            at: Place::default(),
            scope: Scope::default(),
            depth: 0,
            is_fragment: false,
        };
        let (findings, counts) = Default::default();
        let mut linter = Linter {
            arena,
            dialect,
            resolver,
            findings,
            counts,
            deepest: (0, root),
            has_reference: false,
        };
        linter.root(&root);
        linter.schema(root);
        if linter.has_reference {
            linter.cycles(&root);
        }
        let (
            Counts {
                properties,
                enum_values,
                characters,
                max_items,
                ..
            },
            (depth, deepest),
        ) = (linter.counts, linter.deepest);
        linter.count(Shape::Depth, &deepest, depth);
        linter.count(Shape::PropertyCount, &root, properties);
        linter.count(Shape::EnumValues, &root, enum_values);
        linter.count(Shape::Characters, &root, characters);
        linter.count(Shape::MaxItemsSum, &root, max_items);
        linter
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
        keys.iter()
            .for_each(|key| crate::push_step(&mut location, key));
        let type_name = site
            .get(Keyword::Type)
            .map(|own| own.as_str().map_or_else(|| own.to_string(), str::to_owned));
        self.findings.push(Finding {
            rule,
            fact,
            node,
            location,
            word: word.to_owned(),
            amount,
            type_name: type_name.unwrap_or_default(),
        });
    }

    /// Observes a shape that shows at one keyword.
    fn shape(&mut self, shape: Shape, site: &Site<'a>, keyword: Keyword, word: &str) {
        let keys = site.get(keyword).map(|_| keyword.name());
        self.observe(shape, site, keys.as_slice(), word, word.len() as u64);
    }

    fn shape_if(&mut self, holds: bool, shape: Shape, site: &Site<'a>, keyword: Keyword) {
        if holds {
            self.shape(shape, site, keyword, "");
        }
    }

    fn count(&mut self, shape: Shape, site: &Site<'a>, amount: u64) {
        self.observe(shape, site, &[], "", amount);
    }
}
