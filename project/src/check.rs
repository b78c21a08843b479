//! What each provider would do with a project's schemas, and where in the files the causes are.

use std::ops::Range;

use rayon::prelude::*;
use schemalect_normalizer::Feature;
use schemalect_providers::check::{Concern, Finding, MISSPELT, Severity, UNREADABLE, check};
use schemalect_providers::{Profile, Subject};

use crate::error::{Error, Result};
use crate::input::{Input, Inputs, Source};
use crate::project::Project;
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
/// let report = Checker::new(&project)?.check(&inputs);
/// assert!(report.fails());
/// let optional = report.findings.last().unwrap();
/// assert_eq!(optional.finding.rule, "optional-property");
/// assert_eq!(optional.source.position(optional.span.start).line, 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Checker<'p> {
    project: &'p Project,
}

/// The findings of a check.
#[derive(Debug)]
pub struct Report<'p> {
    /// Each schema that was checked.
    pub rows: Vec<Row<'p>>,
    /// The findings, by row and then by their place in the file.
    pub findings: Vec<Located<'p>>,
    project: &'p Project,
}

/// One schema of an input.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Row<'p> {
    /// The input.
    pub input: &'p Input,
    /// The schema.
    pub subject: &'p Subject,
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
    /// Fails if the project allows a rule that does not exist.
    pub fn new(project: &'p Project) -> Result<Self> {
        match project.settings.allow.iter().find(|name| !is_rule(name)) {
            Some(unknown) => Err(Error::UnknownRule(unknown.clone())),
            None => Ok(Checker { project }),
        }
    }

    /// Checks the inputs that could be read.
    pub fn check(&self, inputs: &'p Inputs) -> Report<'p> {
        let project = self.project;
        let findings_by_input: Vec<Vec<Finding>> = inputs
            .read
            .par_iter()
            .map(|input| check(&input.document, project.profiles(), project.purpose()))
            .collect();

        let mut rows = Vec::new();
        let mut located = Vec::new();
        for (input, findings) in inputs.read.iter().zip(findings_by_input) {
            let first_row = rows.len();
            let subjects = input.document.subjects.iter();
            rows.extend(subjects.map(|subject| Row { input, subject }));
            for finding in findings {
                if !self.allows(finding.rule) {
                    located.push(Located::new(finding, input, first_row));
                }
            }
        }
        located.sort_by_key(|located| (located.row, located.span.start));
        Report {
            rows,
            findings: located,
            project,
        }
    }

    fn allows(&self, rule: &str) -> bool {
        self.project.settings.allow.iter().any(|name| name == rule)
    }
}

fn is_rule(name: &str) -> bool {
    [UNREADABLE, MISSPELT].contains(&name) || name.parse::<Feature>().is_ok()
}

impl Report<'_> {
    /// The providers that were checked against.
    pub fn profiles(&self) -> &[Profile] {
        self.project.profiles()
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
        self.input.label(self.subject)
    }
}

impl<'p> Located<'p> {
    fn new(mut finding: Finding, input: &'p Input, first_row: usize) -> Self {
        let (source, pointer) = input.origin(&finding.location);
        finding.location = pointer;
        Located {
            row: first_row + finding.subject,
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
