//! `schemalect replay`.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use schemalect::Profile;
use schemalect::conform::Check;
use schemalect::replay::{Agreement, Replayed, replay};
use schemalect::wire::Recording;
use schemalect_project::escape::inert;
use schemalect_project::file::name_of;
use serde_json::json;

use super::options::{TextOrJson, Tolerance};
use super::{Outcome, io};

const MAX_QUOTED_CHARACTERS: usize = 60;

/// Read recorded exchanges: how each reply reads, which checks it fails, and whether the profile agrees
#[derive(Args)]
#[command(after_help = "Example:\n  schemalect replay recordings/llamacpp.jsonl")]
pub struct Replay {
    /// Files with an exchange a line, plain or .gz, or - for standard input
    #[arg(value_name = "FILE", required = true)]
    paths: Vec<PathBuf>,
    /// Compare with this profile, and not with the one that each recording names
    #[arg(long, short)]
    target: Option<String>,
    #[command(flatten)]
    tolerance: Tolerance,
    /// With json, print one object a line
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

/// Why a line could not be replayed.
struct BadLine {
    /// The recording's name, if the line is a recording at all.
    id: Option<String>,
    cause: String,
}

impl Replay {
    pub(super) fn run(self) -> Result<Outcome> {
        let profile = self.target.as_deref().map(Profile::load).transpose()?;
        let mut worst = Outcome::Success;
        let mut counts: HashMap<Agreement, usize> = HashMap::new();
        let mut failing = Vec::new();
        let denied = &self.tolerance.deny;
        for path in &self.paths {
            let outcome = io::map_lines(path, |number, line, out| {
                match replay_line(line, profile.as_ref()) {
                    Ok(mut replayed) => {
                        replayed.allow(&self.tolerance.allow);
                        failing.extend(
                            replayed
                                .findings
                                .iter()
                                .filter(|finding| finding.counts(denied))
                                .map(|finding| finding.check),
                        );
                        *counts.entry(replayed.profile).or_default() += 1;
                        *out = self.show(&replayed);
                        Outcome::finding_if(replayed.fails(denied))
                    }
                    Err(bad) => {
                        *out = self.show_bad(&bad, &format!("{}:{number}", name_of(path)));
                        Outcome::BadInput
                    }
                }
            })?;
            worst = worst.worse(outcome);
        }
        let tally: Vec<String> = Agreement::ALL
            .iter()
            .map(|agreement| format!("{} {agreement}", counts.get(agreement).unwrap_or(&0)))
            .collect();
        io::note(format_args!(
            "profiles against recordings: {}",
            tally.join(", ")
        ));
        for check in Check::ALL {
            let count = failing.iter().filter(|&failed| failed == check).count();
            if count > 0 {
                io::note(format_args!(
                    "{check} failed {}: {}",
                    io::counted(count, "time"),
                    check.reason()
                ));
            }
        }
        Ok(worst)
    }

    fn show(&self, replayed: &Replayed) -> String {
        match self.format {
            TextOrJson::Json => json!(replayed).to_string(),
            TextOrJson::Text => inert(&in_words(replayed)),
        }
    }

    fn show_bad(&self, bad: &BadLine, place: &str) -> String {
        let error = format!("{place}: {}", bad.cause);
        match self.format {
            TextOrJson::Json => json!({"id": bad.id, "error": error}).to_string(),
            TextOrJson::Text => inert(&format!("error: {error}")),
        }
    }
}

fn replay_line(line: &str, profile: Option<&Profile>) -> Result<Replayed, BadLine> {
    let recording: Recording = serde_json::from_str(line).map_err(|error| BadLine {
        id: None,
        cause: error.to_string(),
    })?;
    replay(&recording, profile).map_err(|error| BadLine {
        id: Some(recording.id),
        cause: error.to_string(),
    })
}

fn in_words(replayed: &Replayed) -> String {
    let reading = match (&replayed.failure, &replayed.calls[..]) {
        (Some(failure), _) => {
            let message = replayed.message.as_deref().unwrap_or_default();
            format!("{failure} {}", quoted(message))
        }
        (None, []) => format!("text {}", quoted(&replayed.text)),
        (None, calls) => {
            let names: Vec<_> = calls.iter().map(|call| &call.name).collect();
            format!("calls {names:?}")
        }
    };
    let mut line = format!(
        "{} ({}): {reading}; profile {}",
        replayed.id, replayed.basis, replayed.profile
    );
    if replayed.profile == Agreement::TooStrict
        && let Some(objection) = &replayed.profile_says
    {
        line += &format!(" {}", quoted(objection));
    }
    for finding in &replayed.findings {
        line += &format!("\n  {finding}");
    }
    line
}

/// The start of a text, in quotes.
fn quoted(text: &str) -> String {
    let start: String = text.chars().take(MAX_QUOTED_CHARACTERS).collect();
    format!("{start:?}")
}
