//! What would happen to a document, as written, at each of several providers.

mod advice;
mod finding;
mod fixes;

use std::collections::{HashMap, HashSet};

use schemalect_normalizer::{
    Arena, Change, Compiled, Feature, Json, SchemaError, Treatment, Verdict, lint,
};

pub use advice::{advice, rule_summary};
pub use finding::{Concern, Finding, MISSPELT, Severity, UNREADABLE};

use crate::request::{Breach, Circumstances, RequestBody, SentSchemas};
use crate::{
    Assumptions, Document, DocumentError, MessagesMethod, Profile, RequestRule, Slip, Wire,
};
use fixes::Fixes;

/// Checks a document. A request is judged whole by the providers that [serve its wire](wire_for).
///
/// ```
/// use schemalect_providers::check::{Severity, check};
/// use schemalect_providers::{Assumptions, Document, Profile};
///
/// let document = Document::parse(r#"{"type": "array", "items": {"type": "string"}}"#, None)?;
/// let findings = check(&document, &[Profile::load("openai")?], Assumptions::default());
/// assert_eq!(findings[0].rule, "root-not-object");
/// assert_eq!(findings[0].severity, Severity::Error);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn check(document: &Document, profiles: &[Profile], assumptions: Assumptions) -> Vec<Finding> {
    let arena = Arena::new();
    let schemas = document.schemas(&arena);
    let body = document.request.as_ref().map(|request| {
        request.body_in(Json::parse(&arena, &document.text).expect("it has been parsed before"))
    });
    let mut requests = HashMap::new();
    let mut report = Report {
        document,
        findings: Vec::new(),
        positions: HashMap::new(),
    };
    for given in profiles {
        let profile = &document.narrowed(given);
        if let Some((wire, body)) = wire_for(document, given, profiles).zip(body.as_ref()) {
            let request = requests
                .entry(wire)
                .or_insert_with(|| RequestBody::read(&arena, body.value, wire));
            for breach in request.breaches(profile, Circumstances::default()) {
                report.add_breach(profile, &body.pointer, breach);
            }
        } else {
            report.add_malformed_tool(profile);
        }
        report.add_schemas(profile, &schemas, assumptions);
    }
    report.findings.sort_by_key(|finding| finding.subject);
    report.findings
}

/// The wire on which one of the `profiles` judges a request. With `None`, it judges only the schemas.
///
/// If none of them serves the wire that the body seems to be on, the body is still meant for
/// them, and is judged on a wire of theirs that has its conversation under the same key.
pub fn wire_for(document: &Document, profile: &Profile, profiles: &[Profile]) -> Option<Wire> {
    if profiles
        .iter()
        .any(|other| document.wire_at(other).is_some())
    {
        return document.wire_at(profile);
    }
    let conversation = document.wires().first()?.places().conversation;
    // A cloud's provider also takes the bodies of other APIs, so a foreign body proves nothing there.
    let is_telling = |wire: &Wire| match wire {
        Wire::BedrockConverse | Wire::GeminiInteractions => false,
        Wire::AnthropicMessages => profile.api().messages_method == MessagesMethod::Messages,
        _ => true,
    };
    let mut wires = profile.served_wires().iter().copied().filter(is_telling);
    wires.find(|wire| wire.places().conversation == conversation)
}

/// How many of a document's schemas some provider would refuse, by rules other than the `allowed`.
pub fn count_refused(
    document: &Document,
    profiles: &[Profile],
    assumptions: Assumptions,
    allowed: &[String],
) -> usize {
    let arena = Arena::new();
    let schemas = document.schemas(&arena);
    let mut refused = HashSet::new();
    for profile in profiles {
        if refused.len() == document.subjects.len() {
            break;
        }
        for (subject, finding) in schemas.findings(&document.narrowed(profile), assumptions) {
            if finding.is_refusal() && !allowed.iter().any(|rule| rule == finding.rule.name()) {
                refused.insert(subject);
            }
        }
    }
    refused.len()
}

/// What `normalize` would do about a rule of requests. It leaves most of them to the user.
fn fix_for(rule: RequestRule) -> Option<&'static str> {
    match rule {
        RequestRule::ToolForm => Some("without --body, it prints the tools in the target's form"),
        RequestRule::StrictFlag => Some("the flag is left out"),
        RequestRule::MixedStrictness => Some("every tool is strict"),
        RequestRule::OutputName => Some("with --body, the output gets a legal name"),
        _ => None,
    }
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
    fn add_breach(&mut self, profile: &Profile, body_pointer: &str, breach: Breach) {
        let concern = Concern {
            target: profile.name().to_owned(),
            verdict: breach.fact.verdict,
            limit: None,
            evidence: breach.fact.evidence.clone(),
            date: breach.fact.date.clone(),
            fix: fix_for(breach.rule).map(str::to_owned),
        };
        let fault = Fault {
            rule: breach.rule.name(),
            location: format!("{body_pointer}{}", breach.location),
            message: breach.message,
        };
        self.add(None, fault, concern);
    }

    /// A provider that judges only the schemas would otherwise pass a tool that it has not read.
    fn add_malformed_tool(&mut self, profile: &Profile) {
        let request = self.document.request.as_ref();
        if let Some(DocumentError::NotATool { location, cause }) =
            request.and_then(|request| request.malformed_tool.as_ref())
        {
            let fault = Fault {
                rule: RequestRule::ToolForm.name(),
                location: location.clone(),
                message: (*cause).to_owned(),
            };
            self.add(
                None,
                fault,
                Concern::of_the_schema(profile, Verdict::Rejected),
            );
        }
    }

    fn add_schemas(&mut self, profile: &Profile, schemas: &SentSchemas, assumptions: Assumptions) {
        let subjects = self.document.subjects.iter();
        let compiled: Vec<_> = subjects
            .map(|subject| {
                let dialect = subject.dialect(profile, assumptions);
                // Requests repeat their schemas, and files of schemas do not.
                match self.document.request {
                    Some(_) => profile.compile_cached(&subject.spec.schema, &dialect),
                    None => Compiled::from_text(&subject.spec.schema, &dialect),
                }
            })
            .collect();
        self.add_schema_faults(profile, &compiled);

        let mut fixes: HashMap<usize, Fixes> = HashMap::new();
        for (subject, finding) in schemas.findings(profile, assumptions) {
            let fix = compiled[subject].as_ref().ok().map(|schema| {
                let is_of_tools =
                    matches!(finding.rule, Feature::Shape(shape) if shape.is_of_tools());
                if schema.dialect().treatment == Treatment::Verbatim && !is_of_tools {
                    return "nothing, since the profile is `verbatim`".to_owned();
                }
                fixes
                    .entry(subject)
                    .or_insert_with(|| Fixes::new(schema))
                    .describe(&finding)
            });
            self.add_lint(subject, profile, &finding, fix);
        }
    }

    /// Adds what is wrong whatever the provider: unreadable schemas and misspelt keys.
    fn add_schema_faults(&mut self, profile: &Profile, compiled: &[Result<Compiled, SchemaError>]) {
        let document = self.document;
        // Of a request, an error says that the provider refuses it, which only its facts can tell.
        let unreadable = match document.request {
            Some(_) => Verdict::Unknown,
            None => Verdict::Rejected,
        };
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
                        Some(subject),
                        fault,
                        Concern::of_the_schema(profile, unreadable),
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
            Some(subject),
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
            limit: finding.fact.above.filter(|&limit| finding.amount > limit),
            evidence: finding.fact.evidence.clone(),
            date: finding.fact.date.clone(),
            fix,
        };
        self.add(Some(subject), fault, concern);
    }

    /// Adds a provider's concern to the fault's finding, which is made if it is new.
    fn add(&mut self, subject: Option<usize>, fault: Fault, concern: Concern) {
        let position = *self.positions.entry(fault).or_insert_with_key(|fault| {
            let path = subject.and_then(|index| {
                fault
                    .location
                    .strip_prefix(&self.document.subjects[index].pointer)
            });
            self.findings.push(Finding {
                rule: fault.rule,
                severity: Severity::Warning,
                subject,
                tool: subject
                    .and_then(|index| self.document.subjects[index].tool_name())
                    .map(str::to_owned),
                location: fault.location.clone(),
                path: path.unwrap_or_default().to_owned(),
                message: fault.message.clone(),
                advice: advice(fault.rule),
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
