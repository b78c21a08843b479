//! `schemalect check`.

mod machine;
mod page;
mod text;

use std::ops::Range;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use rayon::prelude::*;
use schemalect::check::{Finding, MISSPELT, Severity, UNREADABLE, check};
use schemalect::{Feature, Profile};

use super::input::{Input, Inputs, Source};
use super::project::Scope;
use super::{Outcome, io};

/// Say what each provider would do with schemas and tools as they are written
#[derive(Args)]
#[command(
    after_help = "Example:\n  schemalect check schemas/ tools.json --target openai --target anthropic"
)]
pub struct Check {
    #[command(flatten)]
    scope: Scope,
    /// Silence a rule; may be repeated
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<String>,
    /// Exit 1 on these too
    #[arg(long)]
    deny: Option<Deny>,
    /// Show every finding, also where one rule has many
    #[arg(long)]
    all: bool,
    #[arg(long, default_value = "text")]
    format: CheckFormat,
}

#[derive(Clone, Copy, ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Deny {
    Warnings,
}

#[derive(Clone, Copy, ValueEnum)]
enum CheckFormat {
    Text,
    Json,
    Sarif,
    Github,
    Html,
}

/// A finding, and where it is written.
struct Located<'i> {
    finding: Finding,
    /// The row of its schema in the table.
    row: usize,
    source: &'i Source,
    span: Range<usize>,
}

struct Report<'i> {
    profiles: &'i [Profile],
    inputs: &'i Inputs,
    /// Each schema, as its input and its index there.
    rows: Vec<(&'i Input, usize)>,
    findings: Vec<Located<'i>>,
}

impl Check {
    pub(super) fn run(self) -> Result<Outcome> {
        let project = self.scope.targets.project()?;
        let allowed: Vec<&str> = self
            .allow
            .iter()
            .chain(&project.config.allow)
            .map(String::as_str)
            .collect();
        for rule in &allowed {
            ensure!(
                [UNREADABLE, MISSPELT].contains(rule) || rule.parse::<Feature>().is_ok(),
                "no rule is named `{rule}`; a finding shows its rule in brackets"
            );
        }
        let inputs = self.scope.required_inputs(&project)?;
        let found: Vec<_> = inputs
            .read
            .par_iter()
            .map(|input| check(&input.document, &project.profiles, project.purpose))
            .collect();

        let mut report = Report {
            profiles: &project.profiles,
            inputs: &inputs,
            rows: Vec::new(),
            findings: Vec::new(),
        };
        for (input, findings) in inputs.read.iter().zip(found) {
            for mut finding in findings
                .into_iter()
                .filter(|finding| !allowed.contains(&finding.rule))
            {
                let source;
                (source, finding.location) = input.origin(&finding.location);
                report.findings.push(Located {
                    row: report.rows.len() + finding.subject,
                    source,
                    span: source.span(&finding.location),
                    finding,
                });
            }
            report
                .rows
                .extend((0..input.document.subjects.len()).map(|subject| (input, subject)));
        }
        report.findings.sort_by_key(|own| (own.row, own.span.start));
        match self.format {
            CheckFormat::Text if inputs.read.is_empty() => {}
            CheckFormat::Text => text::print(&report, self.all)?,
            CheckFormat::Html => io::print(page::page(&report, project.purpose).render()?)?,
            CheckFormat::Json => io::print_json(&machine::json(&report))?,
            CheckFormat::Sarif => io::print_json(&machine::sarif(&report))?,
            CheckFormat::Github => machine::github(&report).try_for_each(io::print)?,
        }
        let least = if self.deny.is_some() || !project.config.deny.is_empty() {
            Severity::Warning
        } else {
            Severity::Error
        };
        let has_finding = report
            .findings
            .iter()
            .any(|own| own.finding.severity.graver(least) == own.finding.severity);
        Ok(inputs
            .report_failures()
            .max(Outcome::finding_if(has_finding)))
    }
}

impl Report<'_> {
    fn count(&self, severity: Severity) -> usize {
        self.findings
            .iter()
            .filter(|own| own.finding.severity == severity)
            .count()
    }

    fn summary(&self) -> String {
        let (errors, warnings) = (
            io::counted(self.count(Severity::Error), "error"),
            io::counted(self.count(Severity::Warning), "warning"),
        );
        let (schemas, targets) = (
            io::counted(self.rows.len(), "schema"),
            io::counted(self.profiles.len(), "target"),
        );
        format!("{errors} and {warnings} in {schemas}, by the profiles of {targets}")
    }

    /// The gravest finding of each schema at each provider.
    fn matrix(&self) -> Vec<Vec<Option<Severity>>> {
        let mut matrix = vec![vec![None; self.profiles.len()]; self.rows.len()];
        for own in &self.findings {
            for (cell, profile) in matrix[own.row].iter_mut().zip(self.profiles) {
                let concern = own
                    .finding
                    .targets
                    .iter()
                    .find(|concern| concern.target == profile.name());
                *cell = concern
                    .map(|concern| concern.severity())
                    .into_iter()
                    .chain(*cell)
                    .reduce(Severity::graver);
            }
        }
        matrix
    }
}

/// The providers, grouped by what is said of them, in the order in which each was first said.
fn grouped<K: PartialEq>(
    finding: &Finding,
    key: impl Fn(&schemalect::check::Concern) -> Option<K>,
) -> Vec<(K, String)> {
    let mut groups: Vec<(K, String)> = Vec::new();
    for (concern, key) in finding
        .targets
        .iter()
        .filter_map(|concern| Some((concern, key(concern)?)))
    {
        match groups.iter_mut().find(|group| group.0 == key) {
            Some(group) => group.1 += &format!(", {}", concern.target),
            None => groups.push((key, concern.target.clone())),
        }
    }
    groups
}

/// Who does what, as in "refused by openai, azure; not enforced by gemini".
fn verdicts(finding: &Finding) -> String {
    let mut groups = grouped(finding, |concern| {
        Some(match concern.verdict {
            _ if finding.rule == UNREADABLE => (0, "cannot be normalized for"),
            schemalect::Verdict::Rejected => (0, "refused by"),
            schemalect::Verdict::Ignored => (1, "not enforced by"),
            _ => (2, "uncertain at"),
        })
    });
    groups.sort();
    groups
        .iter()
        .map(|((_, verb), targets)| format!("{verb} {targets}"))
        .collect::<Vec<_>>()
        .join("; ")
}
