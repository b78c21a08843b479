//! `schemalect snapshot`.

mod file;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use rayon::prelude::*;
use schemalect::diff::diff_documents;
use schemalect::wire::Recording;
use serde_json::json;
use walkdir::WalkDir;

use super::input::Input;
use super::options::TextOrJson;
use super::project::{Project, Scope};
use super::replay::read_recordings;
use super::{Outcome, io};
use file::{Decoding, SUFFIX, Snapshot as File};

/// The folders of the snapshots of files outside the project, and of servers and standard input.
const OUTSIDE: &str = "_outside";
const NO_FILE: &str = "_live";

/// Compare schemas and their wire forms with committed snapshots, or write those
#[derive(Args)]
#[command(after_help = "Example:\n  schemalect snapshot schemas/ --target openai --update")]
pub struct Snapshot {
    #[command(flatten)]
    scope: Scope,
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

/// A snapshot that does not match.
#[derive(serde::Serialize)]
struct Mismatch {
    snapshot: String,
    /// `missing`, `left-over`, `schema`, `profile`, `targets` or `replies`.
    cause: &'static str,
    explanation: String,
}

impl Snapshot {
    pub(super) fn run(self) -> Result<Outcome> {
        let project = self.scope.targets.project()?;
        let folder = self.dir.clone().unwrap_or_else(|| {
            project.config.path(
                project
                    .config
                    .snapshots
                    .as_deref()
                    .unwrap_or("schema-snapshots".as_ref()),
            )
        });
        let (inputs, recordings) = (
            self.scope.required_inputs(&project)?,
            self.recordings(&project)?,
        );
        let home = project.config.path(".").canonicalize()?;
        let sources: Vec<String> = inputs
            .read
            .iter()
            .map(|input| input_name(input, &home))
            .collect();
        let paths: Vec<PathBuf> = sources
            .iter()
            .map(|source| folder.join(format!("{source}{SUFFIX}")))
            .collect();
        let expected: HashSet<&PathBuf> = paths.iter().collect();
        ensure!(
            expected.len() == paths.len(),
            "two inputs would have the same snapshot; name a folder that holds both"
        );

        let one = |((input, source), path): ((&Input, String), &PathBuf)| {
            self.one(input, source, path, &project, &recordings)
                .with_context(|| input.name())
        };
        let results: Vec<_> = inputs
            .read
            .par_iter()
            .zip(sources)
            .zip(&paths)
            .map(one)
            .collect();
        let (mut outcome, mut mismatches) = (inputs.report_failures(), Vec::new());
        let failed =
            inputs.failures.len() + results.iter().filter(|result| result.is_err()).count();
        for result in results {
            match result {
                Ok(mismatch) => mismatches.extend(mismatch),
                Err(error) => outcome = io::fail(&error),
            }
        }
        // The snapshot of an input that could not be read is not left over.
        let others = files_in(&folder, SUFFIX)
            .into_iter()
            .filter(|path| outcome == Outcome::Success && !expected.contains(path));
        for path in others {
            if let Some(own) =
                File::read(&path)?.filter(|own| self.covers(&own.source, &home, &folder))
            {
                if self.update {
                    std::fs::remove_file(&path).with_context(|| io::name_of(&path))?;
                }
                mismatches.push(Mismatch {
                    snapshot: io::name_of(&path),
                    cause: "left-over",
                    explanation: format!("{} is not among the inputs\n", own.source),
                });
            }
        }
        self.print(&mismatches, paths.len(), failed)?;
        Ok(outcome.max(Outcome::finding_if(!self.update && !mismatches.is_empty())))
    }

    /// Whether this run would have met the source of a snapshot, if that still existed.
    fn covers(&self, source: &str, home: &Path, folder: &Path) -> bool {
        let source = Path::new(source);
        let is_under =
            |named: &PathBuf| named.is_dir() && source.starts_with(source_name(named, named, home));
        let folder = folder.canonicalize().unwrap_or_default();
        let is_here = home.join(source).exists();
        // A snapshot that was taken from another folder names its source from there.
        let is_elsewhere = !is_here
            && folder
                .ancestors()
                .any(|other_home| other_home.join(source).exists());
        let is_gone = !is_here && !source.starts_with(OUTSIDE) && folder.starts_with(home);
        !source.starts_with(NO_FILE)
            && !is_elsewhere
            && (self.scope.names_nothing() || is_gone || self.scope.paths.iter().any(is_under))
    }

    fn print(&self, mismatches: &[Mismatch], count: usize, failed: usize) -> Result<()> {
        if self.format == TextOrJson::Json {
            return io::print_json(
                &json!({"snapshots": count, "updated": self.update, "failed": failed, "mismatches": mismatches}),
            );
        }
        let mut out: String = mismatches
            .iter()
            .map(|own| format!("{} [{}]\n{}\n", own.snapshot, own.cause, own.explanation))
            .collect();
        if failed > 0 {
            out += &format!("{} failed", io::counted(failed, "input"));
            out += if mismatches.is_empty() { "" } else { ", and " };
        }
        out += &match (mismatches.len(), self.update) {
            (0, _) if failed > 0 => String::new(),
            (0, _) => format!("{} up to date", io::counted(count, "snapshot")),
            (count, true) => format!("{} written or deleted", io::counted(count, "snapshot")),
            (count, false) => {
                format!(
                    "{} out of date; --update accepts the changes",
                    io::counted(count, "snapshot")
                )
            }
        };
        Ok(io::print(io::inert(&out))?)
    }

    fn recordings(&self, project: &Project) -> Result<Vec<Recording>> {
        let configured = project
            .config
            .recordings
            .iter()
            .map(|path| project.config.path(path));
        let files = configured
            .chain(self.recordings.iter().cloned())
            .flat_map(|path| {
                if path.is_dir() {
                    files_in(&path, ".jsonl")
                } else {
                    vec![path]
                }
            });
        Ok(files
            .map(|path| read_recordings(&path))
            .collect::<Result<Vec<_>>>()?
            .concat())
    }

    fn one(
        &self,
        input: &Input,
        source: String,
        path: &Path,
        project: &Project,
        recordings: &[Recording],
    ) -> Result<Option<Mismatch>> {
        let old = File::read(path)?;
        ensure!(
            old.is_some() || !path.exists(),
            "{} is in the way, and is no snapshot",
            path.display()
        );
        let new = File::take(
            source,
            &input.document,
            project,
            recordings,
            old.as_ref().map_or(&[], |own| &own.replies),
        )?;
        let text = new.text()?;
        let (cause, explanation) = match old {
            Some(old) if old.text()? == text => return Ok(None),
            Some(old) => explain(&old, &new, project)?,
            None => ("missing", format!("{} had no snapshot\n", new.source)),
        };
        if self.update {
            io::replace_file(path, &text)?;
        }
        Ok(Some(Mismatch {
            snapshot: io::name_of(path),
            cause,
            explanation,
        }))
    }
}

fn files_in(folder: &Path, suffix: &str) -> Vec<PathBuf> {
    let files = WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    files
        .filter(|entry| entry.file_name().to_string_lossy().ends_with(suffix))
        .map(walkdir::DirEntry::into_path)
        .collect()
}

/// A path's name in the project, the same on every machine. `named` holds it, and stands for its
/// place if that is outside.
fn source_name(path: &Path, named: &Path, home: &Path) -> String {
    let [whole, named] = [path, named].map(|own| own.canonicalize().unwrap_or_default());
    let outside = || {
        Path::new(OUTSIDE).join(
            whole
                .strip_prefix(named.parent().unwrap_or(&named))
                .unwrap_or(path),
        )
    };
    let name = whole
        .strip_prefix(home)
        .map_or_else(|_| outside(), Path::to_owned);
    name.iter()
        .map(|part| part.to_string_lossy())
        .collect::<Vec<_>>()
        .join("/")
}

fn input_name(input: &Input, home: &Path) -> String {
    let path = &input.source.path;
    match path.is_file() {
        true => source_name(
            path,
            path.ancestors().nth(input.depth).unwrap_or(path),
            home,
        ),
        false => format!("{NO_FILE}/{}", input.relative.display()),
    }
}

/// What moved, and how.
fn explain(old: &File, new: &File, project: &Project) -> Result<(&'static str, String)> {
    let (before, after) = (old.document(), new.document());
    let (mut cause, mut out) = ("replies", String::new());
    if before != after {
        cause = "schema";
        out += &format!(
            "the schema moved\n{}",
            super::diff::text(
                &new.source,
                &diff_documents(&before, &after, &project.profiles, project.purpose)?
            )
        );
    }
    // The old schemas through today's profiles show what the profiles alone have done.
    let retaken = File::take(String::new(), &before, project, &[], &[])?;
    for (target, forms) in &retaken.targets {
        let moved = old
            .targets
            .get(target)
            .into_iter()
            .flatten()
            .zip(forms)
            .filter(|(was, is)| was != is || was.text() != is.text());
        for (was, is) in moved {
            cause = if cause == "schema" { cause } else { "profile" };
            out += &format!(
                "the profile `{target}` or Schemalect moved: the same schema has a new wire form {}\n",
                is.name
            );
            for (sign, from, other) in [('-', was, is), ('+', is, was)] {
                out.extend(
                    from.changes
                        .iter()
                        .filter(|change| !other.changes.contains(change))
                        .map(|change| format!("  {sign} {change}\n")),
                );
            }
        }
    }
    for (verb, from, other) in [
        ("is no longer a target", old, new),
        ("is a new target", new, old),
    ] {
        for target in from
            .targets
            .keys()
            .filter(|target| !other.targets.contains_key(*target))
        {
            cause = if cause == "replies" { "targets" } else { cause };
            out += &format!("`{target}` {verb}\n");
        }
    }
    let said = |decoding: &Decoding| match decoding {
        Decoding::Value(value) => value.to_string(),
        Decoding::Error(error) => format!("an error ({error})"),
    };
    for reply in &new.replies {
        out += &match old.replies.iter().find(|own| own.is_same_reply(reply)) {
            Some(was) if was.decoded == reply.decoded => continue,
            Some(was) => format!(
                "the recorded reply {} from {} gave {}, and now gives {}\n",
                reply.id,
                reply.target,
                said(&was.decoded),
                said(&reply.decoded)
            ),
            None => format!(
                "the recorded reply {} from {} is new\n",
                reply.id, reply.target
            ),
        };
    }
    Ok((cause, out))
}
