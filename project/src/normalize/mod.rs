//! `schemalect normalize`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use rayon::prelude::*;
use schemalect::{
    Change, CompiledTool, InputKind, Options, Profile, Rule, ToolsetError, Wire, tool_list,
};
use serde_json::{Value, json};

use super::input::{Input, Inputs};
use super::options::{SchemaOptions, Target, TextOrJson};
use super::{Outcome, io};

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
    #[arg(long)]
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

/// What to print for one input, and the notes that go with it.
struct Normalized {
    result: Value,
    notes: Vec<String>,
}

impl Normalize {
    pub(super) fn run(self) -> Result<Outcome> {
        let profile = self.target.profile(self.schemas.nulls.options())?;
        let is_single = matches!(&self.paths[..], [path] if !path.is_dir());
        match &self.out {
            Some(folder) => self.write_files(&profile, folder),
            None if !is_single => {
                bail!("several inputs need --out DIR, where each result becomes a file")
            }
            None if self.lines => self.map_lines(&profile),
            None => {
                let normalized = self.normalize(
                    &Input::load(&self.paths[0], &self.schemas.reading)?,
                    &profile,
                )?;
                io::print_json(&normalized.result)?;
                normalized.notes.iter().for_each(io::note);
                Ok(Outcome::Success)
            }
        }
    }

    fn map_lines(&self, profile: &Profile) -> Result<Outcome> {
        let kind = self.schemas.reading.input;
        ensure!(
            kind != Some(InputKind::Tools),
            "--lines reads schemas, and no tools"
        );
        let profile = profile.with_options(Options {
            refuses_lookalikes: kind.is_none(),
            ..profile.options()
        });
        io::map_lines(&self.paths[0], |_, line, out| {
            out.push_str(r#"{"value":"#);
            let result =
                schemalect::normalize_into(line, profile.dialect(self.schemas.purpose()), out);
            match &result {
                Ok(()) => out.push('}'),
                Err(error) => *out = json!({"error": error.to_string()}).to_string(),
            }
            Outcome::finding_if(result.is_err())
        })
    }

    fn write_files(&self, profile: &Profile, folder: &Path) -> Result<Outcome> {
        let inputs = Inputs::load(&self.paths, &self.schemas.reading);
        let read: HashSet<PathBuf> = inputs
            .read
            .iter()
            .flat_map(Input::files)
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        let named: Vec<PathBuf> = self
            .paths
            .iter()
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        let destinations: Vec<PathBuf> = inputs
            .read
            .iter()
            .map(|input| folder.join(input.relative.with_extension("json")))
            .collect();
        let mut taken = HashSet::new();
        for (input, path) in inputs.read.iter().zip(&destinations) {
            let is_input = path.canonicalize().is_ok_and(|path| {
                read.contains(&path) || named.iter().any(|own| path.starts_with(own))
            });
            ensure!(
                !is_input,
                "{} is an input, and would be overwritten; give --out a folder outside the inputs",
                path.display()
            );
            ensure!(
                taken.insert(path),
                "two inputs would both be written to {}",
                path.display()
            );
            ensure!(
                self.force || !path.exists() || self.is_earlier_result(path, input, profile),
                "{} is no earlier result of that input for this target, and would be overwritten; --force allows that",
                path.display()
            );
        }
        let write = |(input, path): (&Input, &PathBuf)| {
            let normalized = self.normalize(input, profile)?;
            io::replace_file(path, &format!("{:#}\n", normalized.result))?;
            Ok(normalized.notes)
        };
        let results: Vec<Result<Vec<String>>> = inputs
            .read
            .par_iter()
            .zip(&destinations)
            .map(write)
            .collect();
        let mut outcome = inputs.report_failures();
        for (result, path) in results.into_iter().zip(&destinations) {
            match result {
                Ok(notes) => std::iter::once(format!("wrote {}", path.display()))
                    .chain(notes)
                    .for_each(io::note),
                Err(error) => outcome = io::fail(&error),
            }
        }
        Ok(outcome)
    }

    /// A result bears no mark. But it is laid out as we print, normalizes to itself, and has a name
    /// in common with the new result.
    fn is_earlier_result(&self, path: &Path, input: &Input, profile: &Profile) -> bool {
        let text = io::read(path).unwrap_or_default().replace("\r\n", "\n");
        let Ok(value) = text.parse::<Value>() else {
            return false;
        };
        let is_report =
            value["changes"].is_array() && (value.get("schema").or(value.get("tools"))).is_some();
        let is_fixed_point = || {
            let again = Input::load(path, &self.schemas.reading)
                .and_then(|input| self.normalize(&input, profile));
            again.is_ok_and(|again| {
                again.result == value
                    || again.result["schema"] == value
                    || again.result["tools"] == value
            })
        };
        let is_related = || {
            // An input that fails is reported later, and nothing is written for it.
            self.normalize(input, profile).map_or(true, |new| {
                let earlier_names = names_in(&value);
                earlier_names.is_empty() || !earlier_names.is_disjoint(&names_in(&new.result))
            })
        };
        text == format!("{value:#}\n") && (is_report || is_fixed_point()) && is_related()
    }

    fn normalize(&self, input: &Input, profile: &Profile) -> Result<Normalized> {
        let document = &input.document;
        let compiled = document
            .compile(profile, self.schemas.purpose())
            .with_context(|| input.name())?;
        let (tools, errors) = (&compiled.toolset.tools, &compiled.toolset.errors);
        let is_skippable = |error: &ToolsetError| matches!(error, ToolsetError::Broken { .. });
        if !errors
            .iter()
            .all(|error| self.skip_broken && is_skippable(error))
        {
            let hint = if errors.iter().all(is_skippable) {
                "\n--skip-broken lets the other tools through"
            } else {
                ""
            };
            bail!(
                "{}: {}{hint}",
                input.name(),
                errors
                    .iter()
                    .map(ToString::to_string)
                    .collect::<Vec<_>>()
                    .join("\n")
            );
        }
        let mut notes: Vec<String> = errors
            .iter()
            .map(|error| format!("warning: {error}; it is left out"))
            .collect();

        let of_schema = compiled
            .schema
            .iter()
            .flat_map(|schema| schema.changes())
            .map(|change| (None, change));
        let slips = document.slips.iter().map(|slip| (None, &slip.change));
        let changes: Vec<_> = of_schema
            .chain(tools.iter().flat_map(changes_of))
            .chain(slips)
            .collect();
        let mut parts = serde_json::Map::new();
        parts.extend(
            compiled
                .schema
                .as_ref()
                .map(|schema| ("schema".to_owned(), schema.wire_schema().clone())),
        );
        if document.lists_tools {
            let mut list = tool_list(
                tools,
                self.wire.unwrap_or(profile.api().wires[0]),
                profile.api(),
            );
            list.extend(
                document
                    .hosted_tools
                    .iter()
                    .filter_map(|tool| tool.parse().ok()),
            );
            notes.extend(document.hosted_tools.iter().map(|tool| {
                format!("note: this entry has no schema, and is kept as written: {tool}")
            }));
            parts.insert("tools".to_owned(), list.into());
        }
        if self.format == TextOrJson::Text {
            notes.extend(account(&changes));
            let result = if parts.len() == 1 {
                parts.into_values().next().unwrap_or_default()
            } else {
                parts.into()
            };
            return Ok(Normalized { result, notes });
        }
        if document.lists_tools {
            parts.insert(
                "names".to_owned(),
                tools
                    .iter()
                    .map(|tool| (&tool.wire_name, tool.name.as_str()))
                    .collect(),
            );
        }
        let with_tool = |&(tool, change): &(Option<&str>, &Change)| {
            let mut change = json!(change);
            tool.into_iter()
                .for_each(|tool| change["tool"] = tool.into());
            change
        };
        parts.insert(
            "changes".to_owned(),
            changes.iter().map(with_tool).collect(),
        );
        Ok(Normalized {
            result: parts.into(),
            notes,
        })
    }
}

/// The names of the properties and tools in a result.
fn names_in(result: &Value) -> HashSet<&str> {
    let mut names = HashSet::new();
    let mut pending = vec![result];
    while let Some(value) = pending.pop() {
        names.extend(value["name"].as_str());
        names.extend(
            value["properties"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, _)| name.as_str()),
        );
        pending.extend(value.as_array().into_iter().flatten());
        pending.extend(
            value
                .as_object()
                .into_iter()
                .flatten()
                .map(|(_, member)| member),
        );
    }
    names
}

fn changes_of(tool: &CompiledTool) -> impl Iterator<Item = (Option<&str>, &Change)> {
    tool.changes
        .iter()
        .chain(tool.schema.changes())
        .map(|change| (Some(tool.name.as_str()), change))
}

/// Each warning and each renamed tool, and then a line for each other kind of change.
fn account(changes: &[(Option<&str>, &Change)]) -> Vec<String> {
    const MAX_WARNINGS: usize = 20;
    let line = |label: &str, (tool, change): (Option<&str>, &Change), more: &str| {
        format!(
            "{label:>9}: {}#{}: {} [{}{more}]",
            tool.unwrap_or_default(),
            change.location,
            change.message,
            change.rule
        )
    };
    let is_of_tool = |own: &(Option<&str>, &Change)| {
        own.1.location.is_empty() && matches!(own.1.rule, Rule::NotStrict | Rule::AliasedName)
    };
    let (of_tools, changes): (Vec<_>, Vec<_>) = changes.iter().copied().partition(is_of_tool);
    let (warnings, others): (Vec<_>, Vec<_>) = changes.into_iter().partition(|own| own.1.warning);
    let mut lines: Vec<String> = of_tools
        .iter()
        .map(|&own| line(own.1.effect.name(), own, ""))
        .collect();
    lines.extend(
        warnings
            .iter()
            .take(MAX_WARNINGS)
            .map(|&own| line("warning", own, "")),
    );
    if warnings.len() > MAX_WARNINGS {
        lines.push(format!(
            "  warning: {} more; --format json lists every change",
            warnings.len() - MAX_WARNINGS
        ));
    }
    for &rule in Rule::ALL {
        let mut same = others.iter().filter(|own| own.1.rule == rule);
        if let Some(&first) = same.next() {
            let more = Some(same.count())
                .filter(|&count| count > 0)
                .map(|count| format!(", and {count} more"));
            lines.push(line(rule.effect().name(), first, &more.unwrap_or_default()));
        }
    }
    lines
}
