//! `schemalect snapshot`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use schemalect_project::escape::inert;
use schemalect_project::snapshot::{self, Mismatch};
use schemalect_project::{Project, Settings};
use serde_json::json;

use super::Outcome;
use super::io::{self, counted};
use super::options::TextOrJson;
use super::project::ProjectOptions;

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
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

impl Snapshot {
    pub(super) fn run(self) -> Result<Outcome> {
        let project = Project::find(Settings {
            snapshots: self.dir.clone(),
            recordings: self.recordings.clone(),
            ..self.project.settings()
        })?;
        let inputs = self
            .project
            .required_inputs(&project, &self.project.read_options())?;
        let report = if self.update {
            snapshot::update(&project, &inputs)?
        } else {
            snapshot::compare(&project, &inputs)?
        };
        let of_reading = io::note_failures(&inputs.failures);
        let of_taking = io::note_failures(&report.failures);

        let count = inputs.read.len();
        let failed = inputs.failures.len() + report.failures.len();
        match self.format {
            TextOrJson::Text => io::print(inert(&self.text(&report.mismatches, count, failed)))?,
            TextOrJson::Json => io::print_json(&json!({
                "snapshots": count,
                "updated": self.update,
                "failed": failed,
                "mismatches": report.mismatches,
            }))?,
        }
        let of_comparing = Outcome::finding_if(!self.update && !report.mismatches.is_empty());
        Ok(of_reading.worse(of_taking).worse(of_comparing))
    }

    fn text(&self, mismatches: &[Mismatch], count: usize, failed: usize) -> String {
        let mut text = String::new();
        for mismatch in mismatches {
            text += &format!(
                "{} [{}]\n{}\n",
                mismatch.snapshot, mismatch.cause, mismatch.explanation
            );
        }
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
        text + &clauses.join(", and ")
    }
}
