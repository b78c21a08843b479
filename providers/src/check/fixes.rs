//! Saying what `normalize` would do about a finding.

use std::collections::HashMap;

use schemalect_normalizer::{Change, Compiled, Feature, Keyword, Rule, Shape, lint};

/// The changes that compiling made to one schema.
pub(super) struct Fixes<'c> {
    by_location: HashMap<&'c str, Vec<&'c Change>>,
}

impl<'c> Fixes<'c> {
    pub fn new(compiled: &'c Compiled) -> Self {
        let mut by_location: HashMap<&str, Vec<&Change>> = HashMap::new();
        for change in compiled.changes() {
            by_location
                .entry(&change.location)
                .or_default()
                .push(change);
        }
        Fixes { by_location }
    }

    /// The message of the change that fixes a finding, or general words if none is at its place.
    pub fn describe(&self, finding: &lint::Finding) -> String {
        let changes_at =
            |pointer: &str| self.by_location.get(pointer).into_iter().flatten().copied();
        let nearby = || changes_at(&finding.location).chain(changes_at(&finding.node));

        let (rules, general_words) = remedy(finding.rule);
        // A rule about a pattern's syntax is fixed by a change to the keyword.
        let is_about_pattern =
            matches!(finding.rule, Feature::Shape(shape) if shape.is_of_patterns());
        let subject = if is_about_pattern {
            Keyword::Pattern.name()
        } else {
            finding.rule.name()
        };
        let fix = nearby()
            .find(|change| change.subject == subject)
            .or_else(|| nearby().find(|change| rules.contains(&change.rule)))
            .or_else(|| {
                outward(&finding.node)
                    .flat_map(changes_at)
                    .find(|change| SWALLOWING.contains(&change.rule))
            });
        match fix {
            Some(change) => change.message.clone(),
            None => general_words.to_owned(),
        }
    }
}

/// The rules whose changes can fix a finding, and what to say if there is no such change.
type Remedy = (&'static [Rule], &'static str);

/// The rules that give an object or an array another form on the wire.
const RESHAPED: &[Rule] = &[
    Rule::MapAsEntries,
    Rule::JsonText,
    Rule::TupleAsObject,
    Rule::ClosedObject,
    Rule::NoArguments,
];
/// The rules that do away with all that is below their place.
const SWALLOWING: &[Rule] = &[Rule::JsonText, Rule::Unsatisfiable];
const DEFERRED: &str = "it is merged, respelt, or told in the description and checked on decoding";

/// A JSON Pointer, and those of its parents.
fn outward(pointer: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(pointer), |pointer| Some(pointer.rsplit_once('/')?.0))
}

fn remedy(feature: Feature) -> Remedy {
    match feature {
        Feature::Keyword(Keyword::Ref | Keyword::Defs | Keyword::Definitions) => {
            (&[], "references are inlined, or their container renamed")
        }
        Feature::Keyword(keyword) if keyword.is_annotation() => (
            &[],
            "the keyword is left out, or moves into the description",
        ),
        Feature::Keyword(Keyword::OneOf) => (
            &[Rule::DisjointOneOf, Rule::JsonText],
            "it is spelt `anyOf`, and decoding checks that only one branch holds",
        ),
        Feature::Keyword(_) => (RESHAPED, DEFERRED),
        Feature::Shape(shape) => shape_remedy(shape),
    }
}

fn shape_remedy(shape: Shape) -> Remedy {
    use Shape::*;
    match shape {
        OpenObject
        | Map
        | EmptyObject
        | AnyValue
        | BooleanSchema
        | ArrayWithoutItems
        | ItemsList
        | RootWithoutProperties => (
            RESHAPED,
            "it gets declared keys and items, or travels as entries or JSON text",
        ),
        RootNotObject | RootUnion | RootBranchNotObject => (
            &[Rule::WrappedRoot, Rule::InferredType, Rule::DeferredKeyword],
            "the root becomes one object",
        ),
        OptionalProperty => (&[Rule::OptionalAsNull], Rule::OptionalAsNull.summary()),
        UndeclaredRequired => (
            &[
                Rule::PrunedRequired,
                Rule::MisspeltRequired,
                Rule::DeclaredRequired,
            ],
            "the name is declared, or no longer required",
        ),
        PropertyName | RootPropertyName | ReservedName | ToolName | DuplicateTool => (
            &[Rule::AliasedName],
            "it gets a legal, unique alias that maps back",
        ),
        MissingType | UntypedEnum => (&[], "the type is stated"),
        InvalidSchema | UpperCaseType => (
            &[
                Rule::TypeName,
                Rule::WrongDraft,
                Rule::OlderSpelling,
                Rule::RequiredFlag,
                Rule::MisspeltValue,
                Rule::StraySchema,
                Rule::IgnoredValue,
            ],
            "the value is read as it was meant, or left out",
        ),
        TypeList | TypeListEnum | TypeListContainer | TypeListSibling | MixedEnum | NullEnum => (
            &[Rule::SpeltTypes],
            "the types are spelt as the target takes them",
        ),
        NumberEnum | BooleanEnum | StructuredEnum | EmptyLiteral | QuotedLiteral => {
            (&[], "the literal gets a string alias that maps back")
        }
        ForbiddenProperty => (&[Rule::Unsatisfiable], "the property is left out"),
        EnumMismatch => (&[Rule::Unsatisfiable], "the value is left out"),
        RefSibling => (
            &[
                Rule::WrappedReference,
                Rule::MergedConstraints,
                Rule::VoidSibling,
                Rule::InlinedReference,
            ],
            "the reference is merged with its neighbours, or moved away from them",
        ),
        UnusedDefinition => (&[], "unused definitions are dropped"),
        DeepRef | RootRef => (&[], "the target becomes a top-level definition"),
        Recursion => (&[Rule::Unrolled], "the recursion is unrolled"),
        SameFirstKey | AmbiguousUnion => (&[], "each such branch goes under a key of its own"),
        TotalDepth => (&[], "the deepest parts travel as JSON text"),
        Depth => (
            &[],
            "the deep parts move into definitions, or travel as JSON text",
        ),
        EnumValues | LongEnum | Characters | MaxItemsSum => (
            &[],
            "the largest move into the description, and are checked on decoding",
        ),
        OptionalsPerObject | UnionsPerObject => (
            &[],
            "the surplus properties travel as lists of at most one item",
        ),
        OptionalCount | UnionCount => (
            &[],
            "surplus properties travel as lists of at most one item, \
             and surplus tools are not strict",
        ),
        StrictToolCount => (&[], "the surplus tools are not strict"),
        ToolCount => (&[], "nothing; send fewer tools"),
        _ => (
            &[
                Rule::DeferredKeyword,
                Rule::Respelt,
                Rule::DroppedKeyword,
                Rule::MergedConstraints,
            ],
            DEFERRED,
        ),
    }
}
