//! `schemalect diff`.

mod page;

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use schemalect_normalizer::diff::Compatibility;
use schemalect_project::diff::text::{Detail, render_items};
use schemalect_project::diff::{
    DocumentDiff, FileDiff, ImpactKind, SubjectChange, Versions, review,
};
use schemalect_project::escape::inert;
use schemalect_project::{Deny, Input, Otherwise, Project, Settings};
use serde_json::{Value, json};

use super::options::one_of;
use super::project::ProjectOptions;
use super::{Outcome, io, markdown, mcp, strictness};

const TARGET_HELP: &str =
    "A provider to report on; may be repeated [default: those in schemalect.toml, or none]";
const PATHS_HELP: &str = "The old file or folder, and the new one. With --against: those to compare [default: those in schemalect.toml]";
const MCP_HELP: &str = "An MCP server in place of the new version, or of both if given twice";

/// Say what a change to schemas or tools does to old values, old readers and providers
#[derive(Args)]
#[command(
    after_help = "Example:\n  schemalect diff old/ new/ --target openai --format markdown\n  schemalect diff --against origin/main"
)]
#[command(mut_arg("targets", |option| option.help(TARGET_HELP)))]
#[command(mut_arg("paths", |option| option.help(PATHS_HELP)))]
#[command(mut_arg("mcp", |option| option.help(MCP_HELP)))]
pub struct Diff {
    #[command(flatten)]
    project: ProjectOptions,
    /// Compare the project with what it was at this commit
    #[arg(long, value_name = "GIT_REF")]
    against: Option<String>,
    /// Exit 1 on these changes too; `unknown` includes `additive`
    #[arg(long, value_delimiter = ',', value_parser = one_of(&[Deny::Additive, Deny::Unknown]))]
    deny: Vec<Deny>,
    /// Silence a provider's rule, everywhere or as RULE@TOOL or RULE@PATH; may be repeated
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<String>,
    /// The schemas describe responses, so fail if old readers break, and not if old values do
    #[arg(long)]
    readers: bool,
    /// List every harmless change too
    #[arg(long)]
    all: bool,
    #[arg(long, default_value = "text")]
    format: DiffFormat,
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
        let mut project = Project::find(Settings {
            allow: self.allow.clone(),
            deny: self.deny.clone(),
            ..self.project.settings()
        })?;
        project.guards_readers = self.readers;
        let versions = self.versions(&project)?;
        if self.against.is_none() {
            io::note_passed_over(&versions.passed_over);
        }
        let files = versions.compare(&project);
        let of_files = files.iter().flat_map(|file| &file.failures);
        let unreadable = Vec::from_iter(
            versions
                .failures
                .iter()
                .chain(of_files)
                .map(|failure| io::describe(failure)),
        );
        unreadable
            .iter()
            .for_each(|failure| io::note(format_args!("error: {failure}")));

        let otherwise = versions.otherwise(&files, &project);
        let mut summary = summary(&files, unreadable.len());
        if !files.is_empty() && !project.named_profiles().is_empty() {
            summary = strictness::sentences(otherwise, "newly refused") + "\n" + &summary;
        }
        let items = || review::items(files.iter().map(|file| (file.file.as_str(), &file.diff)));
        let detail = if self.all {
            Detail::All
        } else {
            Detail::Gravest
        };
        match self.format {
            DiffFormat::Text => io::print(inert(&(render_items(&items(), detail) + &summary)))?,
            DiffFormat::Markdown => io::print(markdown::comment(
                "Schema changes",
                &summary,
                &unreadable,
                &items(),
            ))?,
            DiffFormat::Html => io::print(
                page::page(&files, summary, &project)
                    .with_unreadable(unreadable.clone())
                    .render()?,
            )?,
            DiffFormat::Json => io::print_json(&json(&files, otherwise, &unreadable))?,
        }
        if !unreadable.is_empty() {
            return Ok(Outcome::BadInput);
        }
        Ok(Outcome::finding_if(files.iter().any(|file| {
            file.diff.breaks() || file.diff.has_denied(project.denied())
        })))
    }

    fn versions(&self, project: &Project) -> Result<Versions> {
        let options = self.project.read_options(project);
        if let Some(reference) = &self.against {
            return Ok(Versions::against(
                reference,
                project,
                self.project.inputs_that_may_be_gone(project)?,
            )?);
        }
        let saved = |path: &PathBuf| Input::load(path, &options);
        Ok(match (&self.project.paths[..], &self.project.mcp[..]) {
            ([old, new], []) => Versions::load(old, new, &options)?,
            ([old], [new]) => Versions::of(saved(old)?, mcp::load(new, project)?),
            ([], [old, new]) => Versions::of(mcp::load(old, project)?, mcp::load(new, project)?),
            _ => bail!("name the old version and the new one, or a commit with --against"),
        })
    }
}

fn json(files: &[FileDiff], otherwise: Otherwise, unreadable: &[String]) -> Value {
    let of_file = |FileDiff { file, diff, .. }: &FileDiff| json!({"file": file, "schemas": diff.subjects, "providers": diff.impacts});
    json!({
        "breaking": files.iter().any(|file| file.diff.breaks()),
        "basis": "profile",
        "strictness": otherwise,
        "files": files.iter().map(of_file).collect::<Value>(),
        "unreadable": unreadable,
    })
}

fn summary(files: &[FileDiff], unreadable: usize) -> String {
    let total = |count: &dyn Fn(&DocumentDiff) -> usize| {
        files.iter().map(|file| count(&file.diff)).sum::<usize>()
    };
    let verdicts = [
        Compatibility::Breaking,
        Compatibility::Unknown,
        Compatibility::Additive,
        Compatibility::Compatible,
    ];
    let changes = verdicts.map(|verdict| {
        format!(
            "{} {verdict}",
            total(&|diff| diff.count_differences(verdict))
        )
    });
    let fates = [
        SubjectChange::Added,
        SubjectChange::Removed,
        SubjectChange::Renamed,
    ];
    let subjects = fates.map(|fate| format!("{} {fate}", total(&|diff| diff.count_subjects(fate))));
    let refusals = io::counted(
        total(&|diff| diff.count_impacts(ImpactKind::NewlyRefused)),
        "new refusal",
    );
    let dropped = match total(&|diff| diff.count_impacts(ImpactKind::NewlyDropped)) {
        0 => String::new(),
        count => format!(" and {}", io::counted(count, "dropped grammar")),
    };
    let counts = format!(
        "Changes: {}. {}. {refusals}{dropped}, by the profiles.",
        changes.join(", "),
        subjects.join(", ")
    );
    match unreadable {
        0 if files.is_empty() => "No change.".to_owned(),
        0 => counts,
        _ => format!(
            "{counts} {} could not be compared.",
            io::counted(unreadable, "input")
        ),
    }
}
