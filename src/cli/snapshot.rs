//! `schemalect snapshot`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use schemalect_project::diff::review;
use schemalect_project::escape::inert;
use schemalect_project::snapshot::{self, Mismatch};
use schemalect_project::{Deny, Project, Settings};
use serde_json::json;

use super::io::{self, counted};
use super::options::one_of;
use super::project::ProjectOptions;
use super::{Outcome, markdown};

/// Compare schemas and their wire forms with committed snapshots, or write those
#[derive(Args)]
#[command(after_help = "Example:\n  schemalect snapshot schemas/ --target openai --update")]
pub struct Snapshot {
    #[command(flatten)]
    project: ProjectOptions,
    /// The folder of the snapshots [default: that in schemalect.toml, or schema-snapshots]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Write the snapshots, and delete those that are left over
    #[arg(long)]
    update: bool,
    /// A file or folder of recordings whose replies are to decode as before; may be repeated
    #[arg(long, value_name = "PATH")]
    recordings: Vec<PathBuf>,
    /// Exit 1 only on a break or a missing snapshot, and let other changes pass
    #[arg(long, conflicts_with = "update")]
    only_breaks: bool,
    /// With --only-breaks, count these changes too; `unknown` includes `additive`
    #[arg(long, requires = "only_breaks", value_delimiter = ',', value_parser = one_of(&[Deny::Additive, Deny::Unknown]))]
    deny: Vec<Deny>,
    #[arg(long, default_value = "text")]
    format: SnapshotFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum SnapshotFormat {
    Text,
    Json,
    Markdown,
}

impl Snapshot {
    pub(super) fn run(self) -> Result<Outcome> {
        let project = Project::find(Settings {
            snapshots: self.dir.clone(),
            recordings: self.recordings.clone(),
            deny: self.deny.clone(),
            ..self.project.settings()
        })?;
        let inputs = self
            .project
            .required_inputs(&project, &self.project.read_options(&project))?;
        let report = if self.update {
            snapshot::update(&project, &inputs)?
        } else {
            snapshot::compare(&project, &inputs)?
        };
        let of_reading = io::note_failures(&inputs.failures);
        let of_taking = io::note_failures(&report.failures);

        let count = inputs.read.len();
        let failed = inputs.failures.len() + report.failures.len();
        report
            .warnings
            .iter()
            .for_each(|warning| io::note(format_args!("warning: {warning}")));
        let summary = self.summary(&report.mismatches, count, failed);
        match self.format {
            SnapshotFormat::Text => io::print(inert(&(text(&report.mismatches) + &summary)))?,
            SnapshotFormat::Markdown => {
                let failures = inputs
                    .failures
                    .iter()
                    .chain(&report.failures)
                    .map(|failure| io::describe(failure));
                io::print(comment(
                    &report.mismatches,
                    failures.chain(report.warnings).collect(),
                    &summary,
                ))?
            }
            SnapshotFormat::Json => io::print_json(&json!({
                "snapshots": count,
                "updated": self.update,
                "failed": failed,
                "mismatches": report.mismatches,
                "warnings": report.warnings,
            }))?,
        }
        let counts = |mismatch: &Mismatch| !self.update && (mismatch.breaks || !self.only_breaks);
        let of_comparing = Outcome::finding_if(report.mismatches.iter().any(counts));
        Ok(of_reading.worse(of_taking).worse(of_comparing))
    }

    fn summary(&self, mismatches: &[Mismatch], count: usize, failed: usize) -> String {
        let mut clauses = Vec::new();
        if failed > 0 {
            clauses.push(format!("{} failed", counted(failed, "input")));
        }
        if !mismatches.is_empty() {
            let state = if self.update {
                "written or deleted"
            } else {
                "out of date; --update accepts the changes"
            };
            clauses.push(format!("{} {state}", counted(mismatches.len(), "snapshot")));
        }
        if clauses.is_empty() {
            clauses.push(format!("{} up to date", counted(count, "snapshot")));
        }
        let breaks = mismatches.iter().filter(|mismatch| mismatch.breaks).count();
        let of_breaks = if self.only_breaks && !mismatches.is_empty() {
            format!("\n{breaks} with a break")
        } else {
            String::new()
        };
        clauses.join(", and ") + &of_breaks
    }
}

/// Those with a break come first.
fn text(mismatches: &[Mismatch]) -> String {
    let mut ordered = Vec::from_iter(mismatches);
    ordered.sort_by_key(|mismatch| !mismatch.breaks);
    let explained = |mismatch: &Mismatch| {
        format!(
            "{} [{}]\n{}\n",
            mismatch.snapshot, mismatch.cause, mismatch.explanation
        )
    };
    ordered.into_iter().map(explained).collect()
}

fn comment(mismatches: &[Mismatch], mut remarks: Vec<String>, summary: &str) -> String {
    for mismatch in mismatches {
        remarks.extend(
            mismatch
                .remarks
                .lines()
                .map(|line| format!("{}: {line}", mismatch.input)),
        );
    }
    let items = review::items(
        mismatches
            .iter()
            .map(|mismatch| (mismatch.input.as_str(), &mismatch.diff)),
    );
    markdown::comment("Schema snapshots", summary, &remarks, &items)
}
