//! `schemalect normalize`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::Args;
use schemalect::{InputKind, Options, Profile, Rule, Wire};
use schemalect_normalizer::normalize_into;
use schemalect_project::normalize::{Account, InputChange, Layout, Normalizer, Overwrite};
use schemalect_project::{Input, Inputs};
use serde_json::json;

use super::options::{SchemaOptions, Target, TextOrJson, by_name};
use super::{Outcome, io};

/// How many warnings are noted one by one.
const MAX_WARNINGS: usize = 20;

/// Rewrite a schema or a list of tools so that a provider takes it
#[derive(Args)]
#[command(after_help = "Example:\n  schemalect normalize event.json --target openai")]
pub struct Normalize {
    /// Schemas, tool lists or folders, or - for standard input
    #[arg(value_name = "PATH", default_value = "-")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    schemas: SchemaOptions,
    /// Write each result as a file in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// With --out, also replace files that are no earlier result for this target
    #[arg(long, requires = "out")]
    force: bool,
    /// Print tools in this wire's form, not in the target's first
    #[arg(long, value_parser = by_name::<Wire>())]
    wire: Option<Wire>,
    /// Leave out tools that cannot be read, and go on
    #[arg(long)]
    skip_broken: bool,
    /// Read a schema a line, and print {"value": SCHEMA} or {"error": TEXT} a line
    #[arg(long, conflicts_with_all = ["format", "out"])]
    lines: bool,
    /// With json, print {"schema", "changes"}, or {"tools", "names", "changes"}
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

impl Normalize {
    pub(super) fn run(self) -> Result<Outcome> {
        let profile = self.target.profile(self.schemas.nulls.options())?;
        if let Some(folder) = &self.out {
            return self.write_files(folder, profile);
        }
        let path = match &self.paths[..] {
            [path] if !path.is_dir() => path,
            _ => bail!("several inputs need --out DIR, where each result becomes a file"),
        };
        if self.lines {
            return self.map_lines(path, &profile);
        }
        let input = Input::load(path, &self.schemas.files.options())?;
        let normalized = self.normalizer(profile).normalize(&input)?;
        io::print_json(&normalized.result)?;
        self.note_account(&normalized.account);
        Ok(Outcome::Success)
    }

    fn normalizer(&self, profile: Profile) -> Normalizer {
        let mut normalizer = Normalizer::new(profile, self.schemas.purpose());
        normalizer.wire = self.wire;
        normalizer.skips_broken_tools = self.skip_broken;
        normalizer.layout = match self.format {
            TextOrJson::Text => Layout::Bare,
            TextOrJson::Json => Layout::Report,
        };
        normalizer
    }

    fn map_lines(&self, path: &Path, profile: &Profile) -> Result<Outcome> {
        let kind = self.schemas.files.options().kind;
        ensure!(
            kind != Some(InputKind::Tools),
            "--lines reads schemas, and no tools"
        );
        let profile = profile.with_options(Options {
            refuses_lookalikes: kind.is_none(),
            ..profile.options()
        });
        let dialect = profile.dialect(self.schemas.purpose());
        io::map_lines(path, |_, line, out| {
            out.push_str(r#"{"value":"#);
            match normalize_into(line, dialect, out) {
                Ok(()) => {
                    out.push('}');
                    Outcome::Success
                }
                Err(error) => {
                    *out = json!({"error": error.to_string()}).to_string();
                    Outcome::Finding
                }
            }
        })
    }

    fn write_files(&self, folder: &Path, profile: Profile) -> Result<Outcome> {
        let inputs = Inputs::load(&self.paths, &self.schemas.files.options());
        io::note_passed_over(&inputs);
        let overwrite = if self.force {
            Overwrite::AnyFile
        } else {
            Overwrite::EarlierResults
        };
        let results = self
            .normalizer(profile)
            .write_files(&inputs, folder, overwrite)?;
        let mut outcome = io::note_failures(&inputs.failures);
        for result in results {
            match result {
                Ok(written) => {
                    io::note(format_args!("wrote {}", written.path.display()));
                    self.note_account(&written.account);
                }
                Err(error) => outcome = io::fail(&error),
            }
        }
        Ok(outcome)
    }

    fn note_account(&self, account: &Account) {
        for fault in &account.left_out {
            io::note(format_args!("warning: {fault}; it is left out"));
        }
        for tool in &account.kept_as_written {
            io::note(format_args!(
                "note: this entry has no schema, and is kept as written: {tool}"
            ));
        }
        // With JSON, the result itself lists the changes.
        if self.format == TextOrJson::Text {
            note_changes(&account.changes);
        }
    }
}

/// Notes each change to a whole tool, then each warning, then one change of each other rule.
fn note_changes(changes: &[InputChange]) {
    let mut warnings = Vec::new();
    let mut others = Vec::new();
    for entry in changes {
        let change = &entry.change;
        let is_to_whole_tool = change.location.is_empty()
            && matches!(change.rule, Rule::NotStrict | Rule::AliasedName);
        if is_to_whole_tool {
            note_change(change.effect.name(), entry, 0);
        } else if change.warning {
            warnings.push(entry);
        } else {
            others.push(entry);
        }
    }
    for warning in warnings.iter().take(MAX_WARNINGS) {
        note_change("warning", warning, 0);
    }
    if warnings.len() > MAX_WARNINGS {
        let hidden = warnings.len() - MAX_WARNINGS;
        io::note(format_args!(
            "  warning: {hidden} more; --format json lists every change"
        ));
    }
    for &rule in Rule::ALL {
        let mut of_rule = others.iter().filter(|entry| entry.change.rule == rule);
        if let Some(first) = of_rule.next() {
            note_change(rule.effect().name(), first, of_rule.count());
        }
    }
}

/// `alike` is the number of further changes that the line stands for.
fn note_change(label: &str, entry: &InputChange, alike: usize) {
    let InputChange { change, tool, .. } = entry;
    let tool = tool.as_deref().unwrap_or_default();
    let more = match alike {
        0 => String::new(),
        count => format!(", and {count} more"),
    };
    io::note(format_args!(
        "{label:>9}: {tool}#{}: {} [{}{more}]",
        change.location, change.message, change.rule
    ));
}
