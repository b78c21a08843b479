//! The findings that a project has decided to live with.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use schemalect_normalizer::Verdict;
use schemalect_providers::check::Finding;
use serde::Deserialize;

use crate::allow::plain;
use crate::error::{Error, InFile, Result};
use crate::file;

/// An earlier report in JSON. Lines and the order of tools may have moved since.
#[derive(Debug, Default)]
pub struct Baseline(HashSet<Known>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Known {
    input: PathBuf,
    tool: Option<String>,
    path: String,
    rule: String,
    target: String,
    is_error: bool,
}

#[derive(Deserialize)]
struct StoredReport {
    findings: Vec<StoredFinding>,
}

#[derive(Deserialize)]
struct StoredFinding {
    input: String,
    tool: Option<String>,
    path: String,
    rule: String,
    targets: Vec<StoredConcern>,
}

#[derive(Deserialize)]
struct StoredConcern {
    target: String,
    verdict: Verdict,
}

impl Baseline {
    /// Reads what `check --format json` printed.
    pub fn read(path: &Path) -> Result<Self> {
        let report: StoredReport = serde_json::from_str(&file::read(path)?)
            .map_err(Error::NoBaseline)
            .in_file(path)?;
        let mut known = HashSet::new();
        for finding in report.findings {
            known.extend(finding.targets.into_iter().map(|concern| Known {
                input: portable(&finding.input),
                tool: finding.tool.clone(),
                path: finding.path.clone(),
                rule: finding.rule.clone(),
                target: concern.target,
                is_error: concern.verdict.is_error(),
            }));
        }
        Ok(Baseline(known))
    }

    /// Whether it has the finding for each of its providers, and no milder.
    pub(super) fn has(&self, finding: &Finding, input: &str) -> bool {
        finding.targets.iter().all(|concern| {
            let known = |is_error| Known {
                input: portable(input),
                tool: finding.tool.clone(),
                path: finding.path.clone(),
                rule: finding.rule.to_owned(),
                target: concern.target.clone(),
                is_error,
            };
            self.0.contains(&known(true))
                || (!concern.verdict.is_error() && self.0.contains(&known(false)))
        })
    }
}

fn portable(name: &str) -> PathBuf {
    plain(Path::new(&name.replace('\\', "/")))
}
