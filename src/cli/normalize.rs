//! `schemalect normalize`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use schemalect::{Change, Compiled, Rule};
use serde_json::json;

use super::options::{Format, Purpose, Target};
use super::{Outcome, io};

/// Rewrite a schema so that a provider takes it
#[derive(Args)]
#[command(after_help = "Example:\n  schemalect normalize event.json --target openai")]
pub struct Normalize {
    /// The schema, or - for standard input
    #[arg(default_value = "-")]
    path: PathBuf,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    purpose: Purpose,
    /// Read a schema a line, and print {"value": SCHEMA} or {"error": TEXT} a line
    #[arg(long, conflicts_with = "format")]
    lines: bool,
    /// With json, print {"schema", "changes"}
    #[arg(long, default_value = "text")]
    format: Format,
}

impl Normalize {
    pub(super) fn run(self) -> Result<Outcome> {
        let profile = self.target.profile()?;
        let dialect = profile.dialect(self.purpose.usage());
        if self.lines {
            return io::map_lines(&self.path, |line, out| {
                out.push_str(r#"{"value":"#);
                match schemalect::normalize_into(line, dialect, out) {
                    Ok(()) => out.push('}'),
                    Err(error) => {
                        *out = json!({"error": error.to_string()}).to_string();
                        return Outcome::Finding;
                    }
                }
                Outcome::Success
            });
        }
        let compiled =
            Compiled::from_text(&io::read(&self.path)?, dialect).with_context(|| io::name_of(&self.path))?;
        match self.format {
            Format::Json => {
                io::print_json(&json!({"schema": compiled.wire_schema(), "changes": compiled.changes()}))?
            }
            Format::Text => {
                io::print_json(compiled.wire_schema())?;
                account(compiled.changes()).iter().for_each(io::note);
            }
        }
        Ok(Outcome::Success)
    }
}

/// Each warning, and then a line for each other kind of change.
fn account(changes: &[Change]) -> Vec<String> {
    const MAX_WARNINGS: usize = 20;
    let (warnings, others): (Vec<&Change>, Vec<&Change>) = changes.iter().partition(|change| change.warning);
    let warn =
        |change: &&Change| format!("warning: #{}: {} [{}]", change.location, change.message, change.rule);
    let mut lines: Vec<String> = warnings.iter().take(MAX_WARNINGS).map(warn).collect();
    if warnings.len() > MAX_WARNINGS {
        lines.push(format!(
            "warning: {} more; --format json lists every change",
            warnings.len() - MAX_WARNINGS
        ));
    }
    for &rule in Rule::ALL {
        let mut same = others.iter().filter(|change| change.rule == rule);
        if let Some(first) = same.next() {
            let more =
                Some(same.count()).filter(|&count| count > 0).map(|count| format!(", and {count} more"));
            lines.push(format!(
                "{:>9}: #{}: {} [{rule}{}]",
                rule.effect().name(),
                first.location,
                first.message,
                more.unwrap_or_default()
            ));
        }
    }
    lines
}
