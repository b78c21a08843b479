//! `schemalect normalize`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::Args;
use schemalect::{InputKind, Options, Profile, Rule, ToolForm};
use schemalect_normalizer::normalize_into;
use schemalect_project::normalize::{Account, InputChange, Layout, Normalizer, Overwrite};
use schemalect_project::{Input, Inputs, ReadOptions};
use serde_json::json;

use super::options::{SchemaOptions, Target, TextOrJson, by_name};
use super::{Outcome, io, mcp};

/// How many warnings are noted one by one.
const MAX_WARNINGS: usize = 20;

/// Rewrite a schema, a list of tools or a request so that a provider takes it
#[derive(Args)]
#[command(after_help = "Example:\n  schemalect normalize event.json --target openai")]
pub struct Normalize {
    /// Schemas, tool lists, requests, OpenAPI documents or folders, or - for standard input
    #[arg(value_name = "PATH", default_value = "-")]
    paths: Vec<PathBuf>,
    /// An MCP server in their place: its name in schemalect.toml, its command line or its URL
    #[arg(long, value_name = "SERVER", conflicts_with_all = ["paths", "lines"])]
    mcp: Option<String>,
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
    /// Print the whole request or file, with only its schemas, names and earlier calls rewritten
    #[arg(long, conflicts_with = "lines")]
    body: bool,
    /// Print tools in this form; with --body, the wire that the request is on
    #[arg(long, value_parser = by_name::<ToolForm>())]
    wire: Option<ToolForm>,
    /// Leave out tools that cannot be read, and go on
    #[arg(long)]
    skip_broken: bool,
    /// Read a schema a line, and print {"value": SCHEMA} or {"error": TEXT} a line
    #[arg(long, conflicts_with_all = ["format", "out"])]
    lines: bool,
    /// With json, print {"schema", "changes"}, or {"tools" or "body", "names", "changes"}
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
        let options = ReadOptions {
            splits_batches: self.body,
            ..self.read_options()
        };
        let normalizer = self.normalizer(profile.clone());
        let inputs = match &self.mcp {
            Some(server) => vec![Ok(mcp::load_alone(server)?)],
            None if self.body => Input::load_each(path, &options)?,
            None => vec![Input::load(path, &options)],
        };
        // All lines of a batch are rewritten before any is printed, so that none goes missing.
        let mut results = Vec::new();
        for input in inputs {
            let input = input?;
            let is_on_other_wire = self.body && input.document.wire_at(&profile).is_none();
            if let Some(wire) = input.document.wires().first()
                && is_on_other_wire
                && results.is_empty()
            {
                let target = profile.name();
                io::note(format_args!(
                    "warning: the request stays on the wire {wire}, which {target} does not have"
                ));
            }
            results.push((input.title(), normalizer.normalize(&input)?));
        }
        let is_batch = results.len() > 1
            || (self.body
                && path
                    .extension()
                    .is_some_and(|extension| extension == "jsonl"));
        let mut noted = HashSet::new();
        for (title, normalized) in &mut results {
            if is_batch {
                io::print(&normalized.result)?;
                // The lines of a batch mostly share their schemas.
                normalized
                    .account
                    .changes
                    .retain(|entry| noted.insert(json!(entry).to_string()));
            } else {
                io::print_json(&normalized.result)?;
            }
            self.note_account(title, &normalized.account);
        }
        let is_refused = results
            .iter()
            .any(|(_, normalized)| !normalized.account.still_refused.is_empty());
        Ok(Outcome::finding_if(is_refused))
    }

    fn read_options(&self) -> ReadOptions {
        let wire = self.wire.filter(|_| self.body).and_then(ToolForm::wire);
        ReadOptions {
            wire,
            ..self.schemas.files.options()
        }
    }

    fn normalizer(&self, profile: Profile) -> Normalizer {
        let mut normalizer = Normalizer::new(profile, self.schemas.assumptions());
        normalizer.form = self.wire;
        normalizer.keeps_body = self.body;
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
        let dialect = profile.dialect(self.schemas.assumptions().purpose());
        io::map_lines_in_parallel(path, |line, out| {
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
        let paths = if self.mcp.is_some() {
            &[][..]
        } else {
            &self.paths
        };
        let mut inputs = Inputs::load(paths, &self.read_options());
        inputs
            .read
            .extend(self.mcp.as_deref().map(mcp::load_alone).transpose()?);
        io::note_passed_over(&inputs.passed_over);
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
                    self.note_account(&written.path.display().to_string(), &written.account);
                    outcome = outcome.worse(Outcome::finding_if(
                        !written.account.still_refused.is_empty(),
                    ));
                }
                Err(error) => outcome = io::fail(&error),
            }
        }
        Ok(outcome)
    }

    fn note_account(&self, title: &str, account: &Account) {
        for finding in &account.still_refused {
            let target = &self.target.target;
            io::note(format_args!(
                "error: {title}#{}: {}; {target} would still refuse this [{}]",
                finding.location, finding.message, finding.rule
            ));
        }
        if let Some(limit) = account.tool_limit {
            io::note(format_args!(
                "warning: one request takes at most {limit} of these tools; --tag and --operation pick some"
            ));
        }
        for fault in &account.left_out {
            io::note(format_args!("warning: {fault}; it is left out"));
        }
        for name in &account.in_conversation {
            io::note(format_args!(
                "warning: the conversation brings in `{name}`, which only --body prints"
            ));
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

/// Notes each change to a whole tool, each field that is left out, each warning, and one change of
/// each other rule.
fn note_changes(changes: &[InputChange]) {
    let mut warnings = Vec::new();
    let mut others = Vec::new();
    let mut dropped: Vec<&InputChange> = Vec::new();
    for entry in changes {
        let change = &entry.change;
        let is_to_whole_tool = change.location.is_empty()
            && matches!(change.rule, Rule::NotStrict | Rule::AliasedName);
        if is_to_whole_tool {
            note_change(change.effect.name(), entry, 0);
        } else if change.rule == Rule::DroppedField {
            dropped.push(entry);
        } else if change.warning {
            warnings.push(entry);
        } else {
            others.push(entry);
        }
    }
    dropped.sort_by_key(|entry| &entry.change.message);
    for alike in dropped.chunk_by(|first, next| first.change.message == next.change.message) {
        note_change("warning", alike[0], alike.len() - 1);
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
