//! `schemalect verify --live --probe`.

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use schemalect::conform::probe::{self, Probe, Probed, profile_of};
use schemalect::{Mode, SchemaUse};
use schemalect_project::Project;
use schemalect_project::escape::one_line;
use serde_json::json;

use super::junit::{self, Ending};
use super::{Verify, VerifyFormat};
use crate::cli::html::{Cell, Note, Page, Row};
use crate::cli::table::Mark;
use crate::cli::{Outcome, io};

const MAX_SAID_BYTES: usize = 70;

impl Verify {
    pub(super) async fn probe(&self, project: &Project) -> Result<Outcome> {
        let suite = self.suite(project)?;
        let profile = suite.profile();
        let probes = self.probes()?;
        let uses = match self.project.settings().schema_use {
            Some(schema_use) => vec![schema_use],
            None if profile.api().modes.contains(&Mode::Schema) => {
                vec![SchemaUse::Output, SchemaUse::Tool]
            }
            None => vec![SchemaUse::Tool],
        };
        let calls = uses
            .iter()
            .map(|&schema_use| suite.probe_calls(&probes, schema_use))
            .sum();
        io::note(format_args!(
            "making up to {} to {}",
            io::counted(calls, "live call"),
            profile.name()
        ));

        let progress = ProgressBar::new((probes.len() * uses.len()) as u64);
        let mut results = Vec::new();
        for schema_use in uses {
            results.extend(suite.probe(&probes, schema_use, || progress.inc(1)).await?);
        }
        progress.finish_and_clear();

        let today = chrono::Utc::now().date_naive().to_string();
        match self.format {
            VerifyFormat::Text => {
                results.iter().map(line).for_each(io::note);
                io::note(summary(&results));
                io::print(profile_of(&results, profile, &project.targets()[0], &today).trim_end())?;
            }
            VerifyFormat::Json => io::print_json(&json!({
                "format": 1, "basis": "live", "target": profile.name(), "model": profile.model(),
                "date": today, "stopped": suite.cancel.is_cancelled(), "probes": results,
            }))?,
            VerifyFormat::Junit => {
                let cases = results
                    .iter()
                    .map(|probed| junit_case(probed, profile.name()));
                io::print(junit::document("live", cases)?)?;
            }
            VerifyFormat::Html => io::print(page(&results, profile.name()).render()?)?,
        }
        let recordings = results.iter().flat_map(|probed| probed.recordings.clone());
        self.options.save(profile.name(), recordings.collect())?;
        if results.iter().any(Probed::contradicts_profile) {
            return Ok(Outcome::Finding);
        }
        ensure!(
            !suite.cancel.is_cancelled(),
            "the run is incomplete: it was stopped"
        );
        let is_unclear = |probed: &&Probed| probed.live == probe::Outcome::Unclear;
        ensure!(
            results.iter().filter(is_unclear).count() * 2 <= results.len(),
            "the run is incomplete: most probes showed nothing"
        );
        Ok(Outcome::Success)
    }

    fn probes(&self) -> Result<Vec<Probe>> {
        let is_named =
            |probe: &Probe, name: &String| *name == probe.name() || name == probe.about.name();
        let all = Probe::all();
        for name in &self.only {
            ensure!(
                all.iter().any(|probe| is_named(probe, name)),
                "--only: no probe is named `{name}`"
            );
        }
        Ok(Probe::chosen(|probe| {
            self.only.is_empty() || self.only.iter().any(|name| is_named(probe, name))
        }))
    }
}

fn name(probed: &Probed) -> String {
    let word = probed
        .word
        .as_ref()
        .map(|word| format!("/{word}"))
        .unwrap_or_default();
    format!(
        "{:<7}{}{word}",
        <&str>::from(probed.schema_use),
        probed.about
    )
}

fn verdicts(probed: &Probed) -> String {
    let above = probed
        .above
        .map(|size| format!(" above {size}"))
        .unwrap_or_default();
    format!(
        "profile {:<10}live {}{above}",
        probed.profile.name(),
        probed.live
    )
}

fn line(probed: &Probed) -> String {
    let said = &probed.said[..probed.said.floor_char_boundary(MAX_SAID_BYTES)];
    let remark = match probed.live {
        _ if probed.contradicts_profile() => format!("  (differs: {said})"),
        _ if probed.differs => "  (new)".to_owned(),
        probe::Outcome::Unclear => format!("  ({said})"),
        _ => String::new(),
    };
    one_line(&format!("{:<29}{}{remark}", name(probed), verdicts(probed))).to_string()
}

fn summary(results: &[Probed]) -> String {
    let count = |is_counted: fn(&Probed) -> bool| {
        results.iter().filter(|&probed| is_counted(probed)).count()
    };
    format!(
        "{}, by live calls: {} against the profile, {} new to it, {} unclear",
        io::counted(results.len(), "probe"),
        count(Probed::contradicts_profile),
        count(|probed| probed.differs && !probed.contradicts_profile()),
        count(|probed| probed.live == probe::Outcome::Unclear),
    )
}

fn in_words(probed: &Probed) -> String {
    format!("{}: {}", verdicts(probed), probed.said)
}

fn junit_case(probed: &Probed, target: &str) -> junit::Case {
    let ending = match probed.live {
        _ if probed.contradicts_profile() => Ending::Failed(in_words(probed)),
        probe::Outcome::Unclear => Ending::Skipped(in_words(probed)),
        _ => Ending::Passed,
    };
    junit::Case {
        name: name(probed),
        target: target.to_owned(),
        ending,
    }
}

fn page(results: &[Probed], target: &str) -> Page {
    let mut page = Page::new("Probes", summary(results), [target].into_iter());
    for probed in results {
        let (mark, kind) = match probed.live {
            _ if probed.contradicts_profile() => (Mark::Bad, "failed"),
            probe::Outcome::Unclear => (Mark::Doubtful, "noted"),
            _ => (Mark::Good, "noted"),
        };
        let mut row = Row::new(name(probed), &probed.schema.to_string());
        row.push(Cell {
            mark,
            notes: vec![Note::new(None, kind, in_words(probed))],
            beside: None,
        });
        page.rows.push(row);
    }
    page
}
