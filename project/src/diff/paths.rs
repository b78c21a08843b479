//! `schemalect diff`.

mod render;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use rayon::prelude::*;
use schemalect::Document;
use schemalect::diff::{DocumentDiff, diff_documents};
use serde_json::json;

pub use render::text;

use super::input::{Input, Inputs};
use super::project::Targets;
use super::{Outcome, io};

/// Say what a change to schemas or tools does to old values, old readers and providers
#[derive(Args)]
#[command(after_help = "Example:\n  schemalect diff old/ new/ --target openai --format markdown")]
#[command(mut_arg("targets", |own| own.help("A provider to report on; may be repeated [default: those in schemalect.toml, or none]")))]
pub struct Diff {
    /// A schema, a tool list or a folder, as it was
    old: PathBuf,
    /// The same, as it is now
    new: PathBuf,
    #[command(flatten)]
    targets: Targets,
    /// Exit 1 also where it is unknown whether old values stay valid
    #[arg(long)]
    deny: Option<Deny>,
    #[arg(long, default_value = "text")]
    format: DiffFormat,
}

#[derive(Clone, Copy, ValueEnum)]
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

/// One file, before and after. A missing one is an empty document.
struct Compared<'i> {
    file: String,
    old: &'i Document,
    new: &'i Document,
    diff: DocumentDiff,
}

impl Diff {
    pub(super) fn run(self) -> Result<Outcome> {
        let project = self.targets.project()?;
        let profiles = if project.has_own_targets {
            &project.profiles[..]
        } else {
            &[]
        };
        let [old, new] = [&self.old, &self.new].map(|path| {
            // An empty folder is a project before its first schema, or after its last.
            let mut inputs = Inputs::default();
            inputs.add(path, &self.targets.schemas.reading);
            inputs
        });
        // A file that cannot be read would count as removed.
        if old.report_failures().max(new.report_failures()) != Outcome::Success {
            return Ok(Outcome::BadInput);
        }
        ensure!(
            self.old.is_dir() == self.new.is_dir(),
            "compare two files or two folders"
        );
        let key = |input: &Input| {
            if self.old.is_dir() {
                input.relative.clone()
            } else {
                self.new.clone()
            }
        };
        let files: std::collections::BTreeSet<PathBuf> =
            old.read.iter().chain(&new.read).map(key).collect();
        let nothing = Document::default();
        let compare = |file: &PathBuf| {
            let [old, new] = [&old, &new].map(|side| {
                side.read
                    .iter()
                    .find(|input| key(input) == *file)
                    .map_or(&nothing, |input| &input.document)
            });
            let diff = diff_documents(old, new, profiles, project.purpose).with_context(|| {
                // The error does not say which side is at fault, so the old one is tried alone.
                let side = if diff_documents(old, old, &[], project.purpose).is_err() {
                    &self.old
                } else {
                    &self.new
                };
                io::name_of(&if side.is_dir() {
                    side.join(file)
                } else {
                    side.clone()
                })
            })?;
            Ok(Compared {
                file: io::name_of(Path::new(file)),
                old,
                new,
                diff,
            })
        };
        let mut compared = files.par_iter().map(compare).collect::<Result<Vec<_>>>()?;
        compared.retain(|own| own.diff != DocumentDiff::default());

        let breaks = compared.iter().any(|own| own.diff.breaks());
        match self.format {
            DiffFormat::Text => io::print(io::inert(
                &(compared
                    .iter()
                    .map(|own| text(&own.file, &own.diff))
                    .collect::<String>()
                    + &render::summary(&compared)),
            ))?,
            DiffFormat::Markdown => io::print(render::markdown(&compared))?,
            DiffFormat::Html => {
                io::print(render::page(&compared, profiles, project.purpose).render()?)?
            }
            DiffFormat::Json => {
                let file = |own: &Compared| json!({"file": own.file, "schemas": own.diff.subjects, "providers": own.diff.impacts});
                io::print_json(
                    &json!({"breaking": breaks, "basis": "profile", "files": compared.iter().map(file).collect::<Vec<_>>()}),
                )?;
            }
        }
        Ok(Outcome::finding_if(
            breaks || self.deny.is_some() && compared.iter().any(|own| own.diff.has_unknown()),
        ))
    }
}
