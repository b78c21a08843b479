//! What each provider would do with a project's schemas, and where in the files the causes are.

mod baseline;
mod edits;
mod fix;

use std::ops::Range;

use rayon::prelude::*;
use schemalect_providers::check::{Concern, Finding, Severity, check, count_refused, wire_for};
use schemalect_providers::{Profile, Subject};

pub use baseline::Baseline;
pub use fix::Fixed;

use crate::input::{Input, Inputs, Source};
use crate::project::{Otherwise, Project};
use crate::settings::Deny;

/// Checks inputs against a project's providers.
///
/// ```
/// use schemalect_project::check::Checker;
/// use schemalect_project::{Inputs, Project, ReadOptions, Settings};
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("event.yaml");
/// std::fs::write(&path, "type: object\nproperties:\n  note: {type: string}")?;
/// let targets = vec!["openai".to_owned()];
/// let project = Project::find(Settings { targets, ..Settings::default() })?;
/// let inputs = Inputs::load(&[path], &ReadOptions::default());
///
/// let report = Checker::new(&project).check(&inputs);
/// assert!(report.fails());
/// let optional = report.findings.last().unwrap();
/// assert_eq!(optional.finding.rule, "optional-property");
/// assert_eq!(optional.source.position(optional.span.start).line, 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Checker<'p> {
    project: &'p Project,
    /// The findings that do not count.
    pub baseline: Baseline,
}

/// The findings of a check.
#[derive(Debug)]
pub struct Report<'p> {
    /// Each schema that was checked.
    pub rows: Vec<Row<'p>>,
    /// The findings, by row and then by their place in the file.
    pub findings: Vec<Located<'p>>,
    /// How many more are left out, since the baseline has them.
    pub known: usize,
    /// How many schemas would be refused under another strictness.
    pub otherwise: Otherwise,
    inputs: &'p Inputs,
    project: &'p Project,
}

/// One schema of an input, or a request as a whole.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Row<'p> {
    /// The input.
    pub input: &'p Input,
    /// The schema. A request has a row without one if it has findings of its own, or no schema.
    pub subject: Option<&'p Subject>,
}

/// A finding, and where its cause is written.
#[derive(Debug)]
#[non_exhaustive]
pub struct Located<'p> {
    /// The finding. Its location is a JSON Pointer into `source`.
    pub finding: Finding,
    /// The index of its schema in [`Report::rows`].
    pub row: usize,
    /// The input's file, or one that it refers to.
    pub source: &'p Source,
    /// The bytes of the source's text to point at.
    pub span: Range<usize>,
}

impl<'p> Checker<'p> {
    /// A checker with an empty baseline.
    pub fn new(project: &'p Project) -> Self {
        Checker {
            project,
            baseline: Baseline::default(),
        }
    }

    /// The findings that the project does not allow.
    fn findings(&self, input: &Input) -> Vec<Finding> {
        let project = self.project;
        let mut findings = check(&input.document, project.profiles(), project.assumptions());
        findings.retain(|finding| !project.allowed.covers(finding, input.source.path()));
        findings
    }

    /// Checks the inputs that could be read.
    pub fn check(&self, inputs: &'p Inputs) -> Report<'p> {
        let project = self.project;
        let findings_by_input: Vec<Vec<Finding>> = inputs
            .read
            .par_iter()
            .map(|input| self.findings(input))
            .collect();

        let mut rows = Vec::new();
        let mut located = Vec::new();
        let mut known = 0;
        for (input, mut findings) in inputs.read.iter().zip(findings_by_input) {
            let name = input.name();
            known += findings
                .extract_if(.., |finding| self.baseline.has(finding, &name))
                .count();
            let document = &input.document;
            let is_of_request = |finding: &Finding| finding.subject.is_none();
            let request_row = rows.len();
            if findings.iter().any(is_of_request)
                || (document.subjects.is_empty() && !document.wires().is_empty())
            {
                rows.push(Row {
                    input,
                    subject: None,
                });
            }
            let first_row = rows.len();
            rows.extend(document.subjects.iter().map(|subject| Row {
                input,
                subject: Some(subject),
            }));
            for finding in findings {
                let row = finding
                    .subject
                    .map_or(request_row, |subject| first_row + subject);
                located.push(Located::new(finding, input, row));
            }
        }
        located.sort_by_key(|located| (located.row, located.span.start));
        Report {
            rows,
            findings: located,
            known,
            otherwise: self.otherwise(inputs),
            inputs,
            project,
        }
    }

    fn otherwise(&self, inputs: &Inputs) -> Otherwise {
        let project = self.project;
        let other = project.other_assumptions(inputs.read.iter().map(|input| &input.document));
        let allowed = project.allowed.everywhere();
        let count =
            |input: &Input| count_refused(&input.document, project.profiles(), other, &allowed);
        Otherwise {
            assumed: project.assumptions().strictness,
            other: other.strictness,
            refused: inputs.read.par_iter().map(count).sum(),
        }
    }
}

impl Report<'_> {
    /// For a finding in a server's tools, which have no file: the server, the tool and the path.
    pub fn place_on_server(&self, located: &Located) -> Option<String> {
        let row = self.rows[located.row];
        row.input
            .is_server()
            .then(|| format!("{}#{}", row.label(), located.finding.path))
    }

    /// How many inputs could not be read.
    pub fn unreadable_count(&self) -> usize {
        self.inputs.failures.len()
    }

    /// The providers that were checked against.
    pub fn profiles(&self) -> &[Profile] {
        self.project.profiles()
    }

    /// How many of the inputs are requests.
    pub fn request_count(&self) -> usize {
        self.inputs
            .read
            .iter()
            .filter(|input| !input.document.wires().is_empty())
            .count()
    }

    /// The providers that judged only the schemas of some request, since they serve another wire.
    pub fn on_other_wires(&self) -> Vec<&Profile> {
        let profiles = self.profiles();
        let is_on_other_wire = |profile: &&Profile| {
            let mut documents = self.inputs.read.iter().map(|input| &input.document);
            documents.any(|document| {
                !document.wires().is_empty() && wire_for(document, profile, profiles).is_none()
            })
        };
        profiles.iter().filter(is_on_other_wire).collect()
    }

    /// How many findings have this severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings
            .iter()
            .filter(|located| located.finding.severity == severity)
            .count()
    }

    /// Whether there is an error, or a warning that the project denies.
    pub fn fails(&self) -> bool {
        let denies_warnings = self.project.settings.deny.contains(&Deny::Warnings);
        self.count(Severity::Error) > 0 || (denies_warnings && self.count(Severity::Warning) > 0)
    }

    /// For each row, its gravest finding at each provider.
    pub fn matrix(&self) -> Vec<Vec<Option<Severity>>> {
        let mut matrix = vec![vec![None; self.profiles().len()]; self.rows.len()];
        for located in &self.findings {
            for (cell, profile) in matrix[located.row].iter_mut().zip(self.profiles()) {
                if let Some(severity) = located.concern(profile).map(Concern::severity) {
                    *cell = Some(cell.map_or(severity, |earlier| severity.graver(earlier)));
                }
            }
        }
        matrix
    }
}

impl Row<'_> {
    /// The file's name, and the schema's if it has one.
    pub fn label(&self) -> String {
        match self.subject {
            Some(subject) => self.input.label(subject),
            None => format!("{} (request)", self.input.title()),
        }
    }
}

impl<'p> Located<'p> {
    fn new(mut finding: Finding, input: &'p Input, row: usize) -> Self {
        let (source, pointer) = input.origin(&finding.location);
        finding.location = pointer;
        Located {
            row,
            source,
            span: source.span(&finding.location),
            finding,
        }
    }

    /// What one provider does about the finding, if it minds.
    pub fn concern(&self, profile: &Profile) -> Option<&Concern> {
        let mut concerns = self.finding.targets.iter();
        concerns.find(|concern| concern.target == profile.name())
    }
}
