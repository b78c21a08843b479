//! `schemalect replay`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use schemalect::Profile;
use schemalect::replay::{Agreement, Replayed, replay};
use schemalect::wire::Recording;
use serde_json::json;

use super::options::TextOrJson;
use super::{Outcome, io};

/// Read recorded exchanges: how each reply reads, and whether the profile agrees with the provider
#[derive(Args)]
#[command(after_help = "Example:\n  schemalect replay recordings/llamacpp.jsonl")]
pub struct Replay {
    /// Files with an exchange a line, plain or .gz, or - for standard input
    #[arg(value_name = "FILE", required = true)]
    paths: Vec<PathBuf>,
    /// Compare with this profile, and not with the one that each recording names
    #[arg(long, short)]
    target: Option<String>,
    /// With json, print one object a line
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

impl Replay {
    pub(super) fn run(self) -> Result<Outcome> {
        let profile = self.target.as_deref().map(Profile::load).transpose()?;
        let (mut worst, mut counts) = (Outcome::Success, [0; Agreement::ALL.len()]);
        for path in &self.paths {
            let outcome = io::map_lines(path, |number, line, out| {
                let recording =
                    serde_json::from_str::<Recording>(line).map_err(|error| error.to_string());
                let (text, outcome) = match recording
                    .as_ref()
                    .map_err(Clone::clone)
                    .and_then(|own| replay(own, profile.as_ref()))
                {
                    Ok(replayed) => {
                        counts[replayed.profile as usize] += 1;
                        let text = if self.format == TextOrJson::Json {
                            json!(replayed).to_string()
                        } else {
                            in_words(&replayed)
                        };
                        (
                            text,
                            Outcome::finding_if(matches!(
                                replayed.profile,
                                Agreement::TooLax | Agreement::TooStrict
                            )),
                        )
                    }
                    Err(cause) => {
                        let (id, error) = (
                            recording.map(|own| own.id).ok(),
                            format!("{}:{number}: {cause}", io::name_of(path)),
                        );
                        (
                            if self.format == TextOrJson::Json {
                                json!({"id": id, "error": error}).to_string()
                            } else {
                                io::inert(&format!("error: {error}"))
                            },
                            Outcome::BadInput,
                        )
                    }
                };
                *out = text;
                outcome
            });
            worst = worst.max(outcome?);
        }
        let tally: Vec<String> = Agreement::ALL
            .iter()
            .zip(counts)
            .map(|(kind, count)| format!("{count} {kind}"))
            .collect();
        io::note(format_args!(
            "profiles against recordings: {}",
            tally.join(", ")
        ));
        Ok(worst)
    }
}

fn in_words(replayed: &Replayed) -> String {
    let short = |text: &str| format!("{:?}", text.chars().take(60).collect::<String>());
    let reads = match (&replayed.failure, &replayed.calls[..]) {
        (Some(failure), _) => format!(
            "{failure} {}",
            short(replayed.message.as_deref().unwrap_or_default())
        ),
        (None, []) => format!("text {}", short(&replayed.text)),
        (None, calls) => format!(
            "calls {:?}",
            calls.iter().map(|call| &call.name).collect::<Vec<_>>()
        ),
    };
    let objection = replayed
        .profile_says
        .as_deref()
        .filter(|_| replayed.profile == Agreement::TooStrict)
        .map(short)
        .unwrap_or_default();
    io::inert(
        format!(
            "{} ({}): {reads}; profile {} {objection}",
            replayed.id, replayed.basis, replayed.profile
        )
        .trim_end(),
    )
}

/// Every exchange of a file.
pub fn read_recordings(path: &Path) -> Result<Vec<Recording>> {
    let text = io::read(path)?;
    let lines = (1..)
        .zip(text.lines())
        .filter(|line| !line.1.trim().is_empty());
    lines
        .map(|(number, line)| {
            serde_json::from_str(line).with_context(|| format!("{}:{number}", io::name_of(path)))
        })
        .collect()
}
