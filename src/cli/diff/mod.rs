//! `schemalect diff`.

mod markdown;
mod page;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use schemalect_normalizer::diff::Compatibility;
use schemalect_project::diff::{DocumentDiff, FileDiff, ImpactKind, SubjectChange, Versions, text};
use schemalect_project::escape::inert;
use schemalect_project::{Otherwise, Project};
use serde_json::{Value, json};

use super::project::ProviderOptions;
use super::{Outcome, io, strictness};

const TARGET_HELP: &str =
    "A provider to report on; may be repeated [default: those in schemalect.toml, or none]";

/// Say what a change to schemas or tools does to old values, old readers and providers
#[derive(Args)]
#[command(after_help = "Example:\n  schemalect diff old/ new/ --target openai --format markdown")]
#[command(mut_arg("targets", |option| option.help(TARGET_HELP)))]
pub struct Diff {
    /// A schema, a tool list or a folder, as it was
    old: PathBuf,
    /// The same, as it is now
    new: PathBuf,
    #[command(flatten)]
    providers: ProviderOptions,
    /// Exit 1 also where it is unknown whether old values stay valid
    #[arg(long)]
    deny: Option<Deny>,
    #[arg(long, default_value = "text")]
    format: DiffFormat,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Deny {
    Unknown,
}

#[derive(Clone, Copy, ValueEnum)]
enum DiffFormat {
    Text,
    Json,
    Markdown,
    Html,
}

impl Diff {
    pub(super) fn run(self) -> Result<Outcome> {
        let project = Project::find(self.providers.settings())?;
        let options = self.providers.schemas.files.options();
        let versions = Versions::load(&self.old, &self.new, &options);
        io::note_passed_over(&versions.old);
        io::note_passed_over(&versions.new);
        let of_old = io::note_failures(&versions.old.failures);
        let of_new = io::note_failures(&versions.new.failures);
        if of_old.worse(of_new) != Outcome::Success {
            return Ok(Outcome::BadInput);
        }

        let files = versions.compare(&project)?;
        let otherwise = versions.otherwise(&files, &project);
        let mut summary = summary(&files);
        if !files.is_empty() && !project.named_profiles().is_empty() {
            summary = strictness::sentences(otherwise, "newly refused") + "\n" + &summary;
        }
        match self.format {
            DiffFormat::Text => io::print(plain_text(&files, &summary))?,
            DiffFormat::Markdown => io::print(markdown::markdown(&files, &summary))?,
            DiffFormat::Html => io::print(page::page(&files, summary, &project).render()?)?,
            DiffFormat::Json => io::print_json(&json(&files, otherwise))?,
        }
        let has_unknown = files.iter().any(|file| file.diff.has_unknown());
        let is_denied = has_unknown && self.deny == Some(Deny::Unknown);
        Ok(Outcome::finding_if(breaks(&files) || is_denied))
    }
}

fn breaks(files: &[FileDiff]) -> bool {
    files.iter().any(|file| file.diff.breaks())
}

fn plain_text(files: &[FileDiff], summary: &str) -> String {
    let changes: String = files
        .iter()
        .map(|file| text::render(&file.file, &file.diff))
        .collect();
    inert(&(changes + summary))
}

fn json(files: &[FileDiff], otherwise: Otherwise) -> Value {
    json!({
        "breaking": breaks(files),
        "basis": "profile",
        "strictness": otherwise,
        "files": files.iter().map(json_file).collect::<Value>(),
    })
}

fn json_file(FileDiff { file, diff, .. }: &FileDiff) -> Value {
    json!({"file": file, "schemas": diff.subjects, "providers": diff.impacts})
}

fn summary(files: &[FileDiff]) -> String {
    if files.is_empty() {
        return "No change.".to_owned();
    }
    let total = |count: fn(&DocumentDiff) -> usize| -> usize {
        files.iter().map(|file| count(&file.diff)).sum()
    };
    let breaking = total(|diff| diff.count_differences(Compatibility::Breaking));
    let unknown = total(|diff| diff.count_differences(Compatibility::Unknown));
    let compatible = total(|diff| diff.count_differences(Compatibility::Compatible));
    let added = total(|diff| diff.count_subjects(SubjectChange::Added));
    let removed = total(|diff| diff.count_subjects(SubjectChange::Removed));
    let refusals = total(|diff| diff.count_impacts(ImpactKind::NewlyRefused));
    format!(
        "For old values: {breaking} breaking, {unknown} unknown, {compatible} compatible. \
         {added} added, {removed} removed. {}, by the profiles.",
        io::counted(refusals, "new refusal"),
    )
}
