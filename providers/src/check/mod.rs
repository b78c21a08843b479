//! What would happen to a document's schemas, as written, at each of several providers.

mod finding;
mod fixes;

use std::collections::HashMap;

use schemalect_normalizer::lint::{self, Part, Written, lint_request};
use schemalect_normalizer::{Arena, Change, Compiled, Feature, Json, SchemaError, Verdict};

pub use finding::{Concern, Finding, MISSPELT, Severity, UNREADABLE};

use crate::{Document, Profile, Purpose, Slip};
use fixes::Fixes;

/// Checks a document. `purpose` says what a bare schema is for, and whether tools are strict.
///
/// ```
/// use schemalect_providers::check::{Severity, check};
/// use schemalect_providers::{Document, Profile, Purpose};
///
/// let document = Document::parse(r#"{"type": "array", "items": {"type": "string"}}"#, None)?;
/// let findings = check(&document, &[Profile::load("openai")?], Purpose::Output);
/// assert_eq!(findings[0].rule, "root-not-object");
/// assert_eq!(findings[0].severity, Severity::Error);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn check(document: &Document, profiles: &[Profile], purpose: Purpose) -> Vec<Finding> {
    let arena = Arena::new();
    // A text that is not JSON gets `None` here. It fails to compile too, and is reported then.
    let schemas: Vec<Option<Written>> = document
        .subjects
        .iter()
        .map(|subject| {
            let json = Json::parse(&arena, &subject.spec.schema).ok()?;
            Some(Written::new(&arena, json))
        })
        .collect();
    let mut report = Report {
        document,
        findings: Vec::new(),
        positions: HashMap::new(),
    };
    for profile in profiles {
        let compiled: Vec<_> = document
            .subjects
            .iter()
            .map(|subject| subject.compile(profile, purpose))
            .collect();
        report.add_schema_faults(profile, &compiled);

        let parts: Vec<Part> = std::iter::zip(&document.subjects, &schemas)
            .map(|(subject, schema)| Part {
                tool: subject.tool_name(),
                schema: schema.as_ref(),
                dialect: profile.dialect(subject.purpose_given(purpose)),
            })
            .collect();
        let mut fixes: HashMap<usize, Fixes> = HashMap::new();
        for (subject, finding) in lint_request(&arena, &parts) {
            let fix = compiled[subject].as_ref().ok().map(|schema| {
                let fixes = fixes.entry(subject).or_insert_with(|| Fixes::new(schema));
                fixes.describe(&finding)
            });
            report.add_lint(subject, profile, &finding, fix);
        }
    }
    report.findings.sort_by_key(|finding| finding.subject);
    report.findings
}

/// What makes the findings of several providers the same one.
#[derive(PartialEq, Eq, Hash)]
struct Fault {
    rule: &'static str,
    location: String,
    message: String,
}

/// The findings so far. A `subject` below is an index into the document's subjects.
struct Report<'d> {
    document: &'d Document,
    findings: Vec<Finding>,
    /// Where each fault is in `findings`.
    positions: HashMap<Fault, usize>,
}

impl Report<'_> {
    /// Adds what is wrong whatever the provider: unreadable schemas and misspelt keys.
    fn add_schema_faults(&mut self, profile: &Profile, compiled: &[Result<Compiled, SchemaError>]) {
        let document = self.document;
        for (subject, result) in compiled.iter().enumerate() {
            let pointer = &document.subjects[subject].pointer;
            match result {
                Ok(schema) => {
                    for change in schema.slips() {
                        self.add_misspelling(subject, profile, pointer, &change);
                    }
                }
                Err(error) => {
                    let fault = Fault {
                        rule: UNREADABLE,
                        location: format!("{pointer}{}", error.location()),
                        message: error.to_string(),
                    };
                    self.add(
                        subject,
                        fault,
                        Concern::of_the_schema(profile, Verdict::Rejected),
                    );
                }
            }
        }
        for Slip { subject, change } in &document.slips {
            self.add_misspelling(*subject, profile, "", change);
        }
    }

    /// `base` is the JSON Pointer at which the change's location starts.
    fn add_misspelling(&mut self, subject: usize, profile: &Profile, base: &str, change: &Change) {
        let fault = Fault {
            rule: MISSPELT,
            location: format!("{base}{}", change.location),
            message: change.message.clone(),
        };
        self.add(
            subject,
            fault,
            Concern::of_the_schema(profile, Verdict::Ignored),
        );
    }

    /// Adds a breach of one of the provider's rules.
    fn add_lint(
        &mut self,
        subject: usize,
        profile: &Profile,
        finding: &lint::Finding,
        fix: Option<String>,
    ) {
        let source = &self.document.subjects[subject];
        let location = match finding.rule {
            Feature::Shape(shape) if shape.is_of_tools() => source.name_pointer.clone(),
            _ => source.pointer.clone() + &finding.location,
        };
        let fault = Fault {
            rule: finding.rule.name(),
            location,
            message: finding.message(),
        };
        let concern = Concern {
            target: profile.name().to_owned(),
            verdict: finding.fact.verdict,
            evidence: finding.fact.evidence.clone(),
            date: finding.fact.date.clone(),
            fix,
        };
        self.add(subject, fault, concern);
    }

    /// Adds a provider's concern to the fault's finding, which is made if it is new.
    fn add(&mut self, subject: usize, fault: Fault, concern: Concern) {
        let position = *self.positions.entry(fault).or_insert_with_key(|fault| {
            self.findings.push(Finding {
                rule: fault.rule,
                severity: Severity::Warning,
                subject,
                tool: self.document.subjects[subject]
                    .tool_name()
                    .map(str::to_owned),
                location: fault.location.clone(),
                message: fault.message.clone(),
                targets: Vec::new(),
            });
            self.findings.len() - 1
        });
        let finding = &mut self.findings[position];
        finding.severity = finding.severity.graver(concern.severity());
        let is_listed = finding
            .targets
            .last()
            .is_some_and(|last| last.target == concern.target);
        if !is_listed {
            finding.targets.push(concern);
        }
    }
}
