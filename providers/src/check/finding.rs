//! What a check reports.

use schemalect_normalizer::Verdict;
use serde::Serialize;

use crate::Profile;

/// How grave a finding is.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, strum::Display, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Severity {
    /// A provider takes the schema but does not enforce it, or may not take it.
    Warning,
    /// A provider refuses the schema, or drops all of it.
    Error,
}

impl Severity {
    /// The graver of two.
    pub fn graver(self, other: Severity) -> Severity {
        if self == Severity::Error { self } else { other }
    }
}

/// The rule of a schema that cannot be normalized for any provider.
pub const UNREADABLE: &str = "unreadable-schema";

/// The rule of a key, or a name in `required`, that looks like a typo.
pub const MISSPELT: &str = "misspelt";

const THE_SCHEMA_ITSELF: &str = "the schema itself";

/// One fault, with every provider that it concerns.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The rule's stable name.
    pub rule: &'static str,
    /// The gravest of the providers' verdicts.
    pub severity: Severity,
    /// The index of the schema among the document's subjects; `None` for the request as a whole.
    #[serde(skip)]
    pub subject: Option<usize>,
    /// The tool's name, if the schema is a tool's.
    pub tool: Option<String>,
    /// The JSON Pointer of the fault in the document.
    pub location: String,
    /// The same from the root of its schema; empty for a fault outside any.
    pub path: String,
    /// What was found.
    pub message: String,
    /// What to change in the source.
    pub advice: &'static str,
    /// The providers concerned, in the order given.
    pub targets: Vec<Concern>,
}

/// What one provider does about a finding, according to its profile.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Concern {
    /// The profile's name.
    pub target: String,
    /// What the provider does.
    pub verdict: Verdict,
    /// The most that it takes, if the finding is about a count or a length.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u64>,
    /// How that is known.
    pub evidence: String,
    /// The date of that evidence; empty if it has none.
    pub date: String,
    /// What `normalize` would do about it.
    pub fix: Option<String>,
}

impl Concern {
    /// A concern that follows from the schema alone, and so is the same for every provider.
    pub(super) fn of_the_schema(profile: &Profile, verdict: Verdict) -> Self {
        Concern {
            target: profile.name().to_owned(),
            verdict,
            limit: None,
            evidence: THE_SCHEMA_ITSELF.to_owned(),
            date: String::new(),
            fix: None,
        }
    }

    /// Whether it rests on a fact of the profile, and not on the schema alone.
    pub fn has_fact(&self) -> bool {
        self.evidence != THE_SCHEMA_ITSELF
    }

    /// How grave the verdict is.
    pub fn severity(&self) -> Severity {
        if self.verdict.is_error() {
            Severity::Error
        } else {
            Severity::Warning
        }
    }
}
