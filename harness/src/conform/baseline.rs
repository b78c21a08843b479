//! Comparing a run with an earlier one.

use serde::Deserialize;

use super::run::{FORMAT, share};
use super::{Blame, Check, Run};

impl Run {
    /// Lets only those causes fail the run that are new, or more frequent than in the baseline.
    pub fn compare_with(&mut self, baseline: &Baseline) {
        for cell in &mut self.cells {
            let Some(earlier) = baseline
                .cells
                .iter()
                .find(|earlier| earlier.name == cell.name)
            else {
                continue;
            };
            for cause in &mut cell.causes {
                let kind = (cause.finding.check, cause.finding.blame, &cause.finding.at);
                let same = earlier
                    .causes
                    .iter()
                    .filter(|known| is_same_kind(known, kind));
                let count_before = same.map(|known| known.count).max().unwrap_or(0);
                cause.fails &= share(cause.count, cell.runs) > share(count_before, earlier.runs);
            }
        }
    }
}

/// The number of an event or of a call differs from run to run, so only the last key is compared.
fn is_same_kind(known: &EarlierCause, (check, blame, at): (Check, Blame, &String)) -> bool {
    let last_key = |at: &str| {
        at.rsplit_once('/')
            .map(|(_, key)| key.replace(char::is_numeric, ""))
    };
    known.check == check.to_string() && known.blame == blame && last_key(&known.at) == last_key(at)
}

/// An earlier run's report, as far as a comparison needs it.
#[derive(Clone, Debug, Deserialize)]
pub struct Baseline {
    cells: Vec<EarlierCase>,
}

#[derive(Clone, Debug, Deserialize)]
struct EarlierCase {
    name: String,
    runs: usize,
    causes: Vec<EarlierCause>,
}

#[derive(Clone, Debug, Deserialize)]
struct EarlierCause {
    /// A string, so that a report outlives the renaming of a check.
    check: String,
    blame: Blame,
    at: String,
    count: usize,
}

/// Why a text is no baseline.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BaselineError {
    /// It is not JSON, or not a report.
    #[error("it is not the JSON report of a live run")]
    NoReport(#[from] serde_json::Error),
    /// A later release wrote it.
    #[error("its format is {0}, and this release reads {FORMAT}")]
    Format(u32),
}

impl std::str::FromStr for Baseline {
    type Err = BaselineError;

    fn from_str(text: &str) -> Result<Self, BaselineError> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        match serde_json::from_str::<Header>(text)?.format {
            FORMAT => Ok(serde_json::from_str(text)?),
            other => Err(BaselineError::Format(other)),
        }
    }
}
