//! The account of what was changed in a schema, and why.

use foldhash::HashSet;
use serde::Serialize;

use crate::keyword::Keyword;
use crate::place::Place;

/// What a change does to the meaning of a schema.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    serde::Serialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::EnumMessage,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(into = "&str")]
#[non_exhaustive]
pub enum Effect {
    /// the meaning is the same
    Rewritten,
    /// the wire shape is new, and `decode` maps it back
    Carried,
    /// the description tells the model, and `decode` checks it
    Deferred,
    /// the input was faulty, or was read more narrowly than written
    Mended,
}

impl Effect {
    /// The stable name.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// What it means, in a line.
    pub fn summary(self) -> &'static str {
        strum::EnumMessage::get_documentation(&self).expect("each variant has a comment")
    }
}

/// Declares the rules once, each with its effect and whether it warns.
macro_rules! rules {
    ($($variant:ident $name:literal $effect:ident $warns:literal $summary:literal,)*) => {
        /// A kind of change. The manual's page of rules shows a schema before and after each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr)]
        #[serde(into = "&str")]
        #[non_exhaustive]
        pub enum Rule {
            $(#[doc = $summary] #[strum(serialize = $name)] $variant,)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Rule] = &[$(Rule::$variant),*];

            /// The stable name.
            pub fn name(self) -> &'static str {
                self.into()
            }

            /// What is done, in a line. `{}` stands for the keyword or name concerned.
            pub fn summary(self) -> &'static str {
                match self { $(Rule::$variant => $summary,)* }
            }

            /// What this kind of change does to the meaning.
            pub fn effect(self) -> Effect {
                match self { $(Rule::$variant => Effect::$effect,)* }
            }

            /// Whether the schema's author should look at it.
            pub fn warns(self) -> bool {
                match self { $(Rule::$variant => $warns,)* }
            }
        }
    };
}

rules! {
    // Variant, name, effect, whether it warns, summary.
    OlderSpelling "older-spelling" Rewritten false "`{}` is spelt as in draft 2020-12",
    VoidSibling "void-sibling" Rewritten false "`{}` beside `$ref` is void in the declared draft, and is left out",
    MovedDefinition "moved-definition" Rewritten false "the schema here is now the definition `{}`",
    UnusedDefinition "unused-definition" Rewritten false "the unused definition `{}` is left out",
    MergedConstraints "merged-constraints" Rewritten false "`{}` is merged with the keywords beside it",
    FoldedUnion "folded-union" Rewritten false "the union is folded into one schema",
    SpeltTypes "spelt-types" Rewritten false "several types are spelt with `{}`",
    InlinedReference "inlined-reference" Rewritten false "the reference is replaced by the schema that it names",
    WrappedReference "wrapped-reference" Rewritten false "the reference moves into `anyOf`, away from its annotations",
    DisjointOneOf "disjoint-one-of" Rewritten false "`oneOf` is spelt `anyOf`, since no value meets two branches",
    Respelt "respelt" Rewritten false "`{}` is spelt as the target takes it",
    DroppedKeyword "dropped-keyword" Rewritten false "`{}` constrains nothing here, and is left out",
    TypedEnum "typed-enum" Rewritten false "the `type` of the literals is stated",
    DescribedNote "described-annotation" Rewritten false "`{}` moves into the description",
    RestatedNote "restated-annotation" Carried false "`{}` is given in the shape and the names of the wire schema",
    RequiredTag "required-tag" Carried false "the tag `{}` is required, so that a value says which branch it is",
    OptionalAsNull "optional-as-null" Carried false "the property is required, and `null` stands for its absence",
    NullMarker "null-marker" Carried false "`null` stands for absence, and a marker for an explicit null",
    MapAsEntries "map-as-entries" Carried false "free keys travel as a list of key and value entries",
    TupleAsObject "tuple-as-object" Carried false "the tuple travels as an object with a field per position",
    WrappedRoot "wrapped-root" Carried false "the root travels in the field `{}`",
    KeyedBranch "keyed-branch" Carried false "the branch travels under the key `{}`, to tell it from the others",
    AliasedLiteral "aliased-literal" Carried false "a literal travels as the string `{}`",
    AliasedName "aliased-name" Carried false "the name travels as `{}`",
    Listed "listed" Carried false "the property travels as a list of at most one item, to stay within a limit",
    Unrolled "unrolled" Carried false "recursion through `{}` is unrolled, and travels as JSON text below that",
    JsonText "json-text" Carried false "{} travels as JSON text in a string",
    DeferredKeyword "deferred-keyword" Deferred false "`{}` moves into the description, and is checked on decoding",
    UntoldBound "untold-bound" Deferred false "`{}` is only the limit of a safe integer, and is checked on decoding",
    NotStrict "not-strict" Deferred true "the tool is not strict, to keep the request within the limit `{}`",
    DroppedField "dropped-field" Mended false "`{}` has no place in the target's form of a tool, and is left out",
    ClosedObject "closed-object" Mended false "undeclared properties are not offered to the model",
    ClosedTuple "closed-tuple" Mended false "undeclared items are not offered to the model",
    InferredType "inferred-type" Mended false "the missing `type` is taken from the other keywords",
    NoArguments "no-arguments" Mended false "a tool without `properties` takes no arguments",
    NullDefault "null-default" Mended false "`null` and absence are one, since the default is `null`",
    MergedNull "merged-null" Mended false "`null` and absence are one, by an option or a Rust `Option`",
    DeclaredRequired "declared-required" Mended false "the required property `{}` is declared",
    DeclaredConditional "declared-conditional" Mended false "`{}`, which a condition names, is offered as an optional property",
    RepeatedItem "repeated-item" Mended false "the one schema in the list under `items` is offered for every item",
    Nullable "nullable" Mended false "`nullable` is read as allowing `null`",
    WrongDraft "wrong-draft" Mended false "`{}` is written as in another draft than the schema's, and is read so",
    LaterKeyword "later-keyword" Mended false "`{}` is newer than the declared draft, and is obeyed",
    RequiredFlag "required-flag" Mended false "`required` on a property is read as its parent's `required`",
    TypeName "type-name" Mended false "the type `{}` is read as a JSON Schema type",
    MisspeltValue "misspelt-value" Mended false "the value of `{}` has the wrong JSON type, and is read as meant",
    PatternFlavor "pattern-flavor" Mended false "the pattern {} is read as JavaScript or Python reads it",
    MisspeltKeyword "misspelt-keyword" Mended true "the unknown keyword {} checks nothing",
    MisspeltAnnotation "misspelt-annotation" Mended true "the unknown keyword {} tells the model nothing",
    MisspeltRequired "misspelt-required" Mended true "`required` names {}, so that property is required",
    StraySchema "stray-schema" Mended true "what stands here is no schema, and is read as {}",
    IgnoredValue "ignored-value" Mended true "the value of `{}` makes no sense, and is ignored",
    PrunedRequired "pruned-required" Mended true "`required` names `{}`, which is not declared and is no longer required",
    Unsatisfiable "unsatisfiable" Mended true "nothing can meet this {}, so it is left out",
    ReferenceLoop "reference-loop" Mended true "the reference leads back to the schema that holds it, and is ignored",
}

impl Rule {
    /// Whether the mend lets through a value that the schema as written would refuse.
    pub(crate) fn loosens(self) -> bool {
        matches!(
            self,
            Rule::Nullable
                | Rule::WrongDraft
                | Rule::PatternFlavor
                | Rule::MisspeltRequired
                | Rule::PrunedRequired
                | Rule::ReferenceLoop
                | Rule::StraySchema
        )
    }

    /// Whether the mend changes which values are valid, so that decoding must check the mended
    /// schema.
    pub(crate) fn corrects(self) -> bool {
        self.loosens()
            || matches!(
                self,
                Rule::LaterKeyword
                    | Rule::RequiredFlag
                    | Rule::TypeName
                    | Rule::MisspeltValue
                    | Rule::IgnoredValue
            )
    }
}

/// One change to a schema.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// Where, as a JSON Pointer into the schema as written.
    pub location: String,
    /// The kind of change.
    pub rule: Rule,
    /// What it does to the meaning.
    pub effect: Effect,
    /// Whether the schema's author should look at it.
    pub warning: bool,
    /// What was done, in a sentence.
    pub message: String,
    /// The keyword or name that the sentence is about; empty if there is none.
    #[serde(skip)]
    pub subject: String,
}

impl Change {
    /// A change by a rule, whose summary is completed with `subject`.
    pub fn new(location: String, rule: Rule, subject: &str) -> Self {
        let message = rule.summary().replacen("{}", subject, 1);
        Change {
            location,
            rule,
            effect: rule.effect(),
            warning: rule.warns(),
            message,
            subject: subject.to_owned(),
        }
    }
}

/// A change as the passes note it. Its message is written only if someone asks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LogEntry<'a> {
    pub rule: Rule,
    pub at: Place<'a>,
    pub subject: &'a str,
}

impl LogEntry<'_> {
    /// Whether the mend gives up a constraint that the schema's author may count on.
    pub fn leaves_unchecked(&self) -> bool {
        match self.rule {
            Rule::IgnoredValue => !self.subject.parse().is_ok_and(Keyword::is_annotation),
            Rule::MisspeltKeyword
            | Rule::PrunedRequired
            | Rule::ReferenceLoop
            | Rule::StraySchema => true,
            _ => false,
        }
    }
}

/// Writes the entries as changes. A change to a part that was copied is reported once.
pub(crate) fn spell_out(entries: &[LogEntry]) -> Vec<Change> {
    let mut seen = HashSet::default();
    let located = entries
        .iter()
        .map(|entry| (entry.at.pointer(), entry.rule, entry.subject));
    let unique = located.filter(|key| seen.insert(key.clone()));
    unique
        .map(|(location, rule, subject)| Change::new(location, rule, subject))
        .collect()
}
