//! What would happen to a document's schemas, as written, at each of several providers.

use std::collections::HashMap;

use schemalect_normalizer::lint::{self, Part, Written, lint_request};
use schemalect_normalizer::{
    Arena, Change, Compiled, Feature, Json, Keyword, Rule, SchemaError, Shape, Verdict,
};
use serde::Serialize;

use crate::document::dialect_of;
use crate::{Document, Profile, Purpose, Slip, Subject};

/// How grave a finding is.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, strum::Display, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Severity {
    /// A provider takes the schema but does not enforce it, or may not take it.
    Warning,
    /// A provider refuses the schema.
    Error,
}

impl Severity {
    /// The graver of two.
    pub fn graver(self, other: Severity) -> Severity {
        if self == Severity::Error { self } else { other }
    }
}

/// The rule of a schema that cannot be normalized for any provider.
pub const UNREADABLE: &str = "unreadable-schema";

/// The rule of a key, or a name in `required`, that is one slip from the right one.
pub const MISSPELT: &str = "misspelt";

/// One fault, with every provider that it concerns.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// The rule's stable name.
    pub rule: &'static str,
    /// The gravest of the providers' verdicts.
    pub severity: Severity,
    /// The index of the schema among the document's subjects.
    #[serde(skip)]
    pub subject: usize,
    /// The tool's name, if the schema is a tool's.
    pub tool: Option<String>,
    /// The JSON Pointer of the fault in the document.
    pub location: String,
    /// What was found.
    pub message: String,
    /// The providers concerned, in the order given.
    pub targets: Vec<Concern>,
}

/// What one provider does about a finding. It rests on the profile.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Concern {
    /// The profile's name.
    pub target: String,
    /// What the provider does.
    pub verdict: Verdict,
    /// How that is known.
    pub evidence: String,
    /// When it was last known to hold.
    pub date: String,
    /// What `normalize` would do about it.
    pub fix: Option<String>,
}

impl Concern {
    /// A concern that rests on the schema alone, and so is the same for any provider.
    fn of_any(profile: &Profile, verdict: Verdict) -> Self {
        let evidence = "the schema itself".to_owned();
        Concern {
            target: profile.name().to_owned(),
            verdict,
            evidence,
            date: String::new(),
            fix: None,
        }
    }

    /// How grave the verdict is.
    pub fn severity(&self) -> Severity {
        if self.verdict == Verdict::Rejected {
            Severity::Error
        } else {
            Severity::Warning
        }
    }
}

/// Checks a document. `purpose` says what a bare schema is for, and whether tools are strict.
pub fn check(document: &Document, profiles: &[Profile], purpose: Purpose) -> Vec<Finding> {
    let arena = Arena::new();
    let schemas: Vec<_> = document
        .subjects
        .iter()
        .map(|own| {
            Some(Written::new(
                &arena,
                Json::parse(&arena, &own.spec.schema).ok()?,
            ))
        })
        .collect();
    let mut report = Report {
        document,
        findings: Vec::new(),
        positions: HashMap::new(),
    };
    for profile in profiles {
        let dialect = |own: &Subject| profile.dialect(own.purpose_given(purpose));
        let parts: Vec<Part> = (document.subjects.iter().zip(&schemas))
            .map(|(own, schema)| Part {
                tool: own.is_tool().then_some(&own.spec.name),
                schema: schema.as_ref(),
                dialect: dialect(own),
            })
            .collect();
        let compiled: Vec<_> = document
            .subjects
            .iter()
            .map(|own| {
                Compiled::from_text(
                    &own.spec.schema,
                    &dialect_of(profile, own.purpose_given(purpose)),
                )
            })
            .collect();
        for (subject, result) in compiled.iter().enumerate() {
            match result {
                Ok(schema) => {
                    for change in schema.slips() {
                        report.slip(
                            subject,
                            profile,
                            &document.subjects[subject].pointer,
                            &change,
                        );
                    }
                }
                Err(error) => report.unreadable(subject, profile, error),
            }
        }
        for Slip { subject, change } in &document.slips {
            report.slip(*subject, profile, "", change);
        }
        let mut fixes: HashMap<usize, Fixes> = HashMap::new();
        for (subject, found) in lint_request(&arena, &parts) {
            let fixes = compiled[subject]
                .as_ref()
                .ok()
                .map(|own| &*fixes.entry(subject).or_insert_with(|| Fixes::new(own)));
            report.add(
                subject,
                profile,
                &found,
                fixes.map(|fixes| fixes.describe(&found)),
            );
        }
    }
    report.findings.sort_by_key(|finding| finding.subject);
    report.findings
}

struct Report<'d> {
    document: &'d Document,
    findings: Vec<Finding>,
    positions: HashMap<(&'static str, String, String), usize>,
}

impl Report<'_> {
    fn unreadable(&mut self, subject: usize, profile: &Profile, error: &SchemaError) {
        let location = self.document.subjects[subject].pointer.clone() + error.location();
        self.merge(
            UNREADABLE,
            subject,
            location,
            error.to_string(),
            Concern::of_any(profile, Verdict::Rejected),
        );
    }

    /// `base` is the JSON Pointer at which the change's location starts.
    fn slip(&mut self, subject: usize, profile: &Profile, base: &str, change: &Change) {
        let location = format!("{base}{}", change.location);
        self.merge(
            MISSPELT,
            subject,
            location,
            change.message.clone(),
            Concern::of_any(profile, Verdict::Ignored),
        );
    }

    fn add(
        &mut self,
        subject: usize,
        profile: &Profile,
        found: &lint::Finding,
        fix: Option<String>,
    ) {
        let own = &self.document.subjects[subject];
        let is_of_tool = matches!(found.rule, Feature::Shape(shape) if shape.is_of_tools());
        let location = if is_of_tool {
            own.name_pointer.clone()
        } else {
            own.pointer.clone() + &found.location
        };
        let (evidence, date) = (found.fact.evidence.clone(), found.fact.date.clone());
        let concern = Concern {
            target: profile.name().to_owned(),
            verdict: found.fact.verdict,
            evidence,
            date,
            fix,
        };
        self.merge(
            found.rule.name(),
            subject,
            location,
            found.message(),
            concern,
        );
    }

    fn merge(
        &mut self,
        rule: &'static str,
        subject: usize,
        location: String,
        message: String,
        concern: Concern,
    ) {
        let position = *self
            .positions
            .entry((rule, location.clone(), message.clone()))
            .or_insert(self.findings.len());
        if position == self.findings.len() {
            let own = &self.document.subjects[subject];
            let tool = own.is_tool().then(|| own.spec.name.clone());
            self.findings.push(Finding {
                rule,
                severity: Severity::Warning,
                subject,
                tool,
                location,
                message,
                targets: Vec::new(),
            });
        }
        let finding = &mut self.findings[position];
        finding.severity = finding.severity.graver(concern.severity());
        if finding
            .targets
            .last()
            .is_none_or(|last| last.target != concern.target)
        {
            finding.targets.push(concern);
        }
    }
}

/// A schema's changes by location.
struct Fixes<'c>(HashMap<&'c str, Vec<&'c Change>>);

impl<'c> Fixes<'c> {
    fn new(compiled: &'c Compiled) -> Self {
        let mut changes: HashMap<&str, Vec<&Change>> = HashMap::new();
        compiled
            .changes()
            .iter()
            .for_each(|change| changes.entry(&change.location).or_default().push(change));
        Fixes(changes)
    }

    /// The change that answers a finding, in words.
    fn describe(&self, found: &lint::Finding) -> String {
        let at = |pointer: &str| self.0.get(pointer).into_iter().flatten().copied();
        let nearby = || at(&found.location).chain(at(&found.node));

        let (rules, otherwise) = remedy(found.rule);
        let change = nearby()
            .find(|change| change.subject == found.rule.name())
            .or_else(|| nearby().find(|change| rules.contains(&change.rule)));
        change.map_or_else(|| otherwise.to_owned(), |change| change.message.clone())
    }
}

/// The changes that can answer a rule, and what to say where none stands at that very place.
fn remedy(rule: Feature) -> (&'static [Rule], &'static str) {
    use Shape::*;
    const RESHAPED: &[Rule] = &[
        Rule::MapAsEntries,
        Rule::JsonText,
        Rule::TupleAsObject,
        Rule::ClosedObject,
        Rule::NoArguments,
    ];
    const REWRITTEN: &str = "the schema around it is rewritten into a form that the target takes";
    let shape = match rule {
        Feature::Keyword(Keyword::Ref | Keyword::Defs | Keyword::Definitions) => {
            return (&[], "references are inlined, or their container renamed");
        }
        Feature::Keyword(keyword) if keyword.is_annotation() => {
            return (
                &[],
                "the keyword is left out, or moves into the description",
            );
        }
        Feature::Keyword(_) => return (RESHAPED, REWRITTEN),
        Feature::Shape(shape) => shape,
    };
    match shape {
        OpenObject
        | Map
        | EmptyObject
        | AnyValue
        | BooleanSchema
        | ArrayWithoutItems
        | ItemsList
        | RootWithoutProperties => (RESHAPED, REWRITTEN),
        RootNotObject | RootUnion => (
            &[Rule::WrappedRoot, Rule::InferredType, Rule::DeferredKeyword],
            REWRITTEN,
        ),
        OptionalProperty => (&[Rule::OptionalAsNull], Rule::OptionalAsNull.summary()),
        UndeclaredRequired => (
            &[
                Rule::PrunedRequired,
                Rule::MisspeltRequired,
                Rule::DeclaredRequired,
            ],
            REWRITTEN,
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
            REWRITTEN,
        ),
        TypeList | TypeListEnum | TypeListContainer | MixedEnum | NullEnum => {
            (&[Rule::SpeltTypes], REWRITTEN)
        }
        NumberEnum | BooleanEnum | StructuredEnum | EmptyLiteral | QuotedLiteral => {
            (&[], "the literal gets a string alias that maps back")
        }
        EnumMismatch => (&[Rule::Unsatisfiable], REWRITTEN),
        RefSibling => (
            &[
                Rule::WrappedReference,
                Rule::MergedConstraints,
                Rule::VoidSibling,
                Rule::InlinedReference,
            ],
            REWRITTEN,
        ),
        DeepRef | RootRef => (&[], "the target becomes a top-level definition"),
        Recursion => (&[Rule::Unrolled], "the recursion is unrolled"),
        SameFirstKey | AmbiguousUnion => (&[], "each such branch goes under a key of its own"),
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
            "surplus properties travel as lists of at most one item, and surplus tools are not strict",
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
            REWRITTEN,
        ),
    }
}
