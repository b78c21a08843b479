//! The TOML form of a profile.

use schemalect_normalizer::{Fact, Verdict};
use serde::Deserialize;

use super::errors::ErrorPhrases;
use super::{Purpose, RequestFact};

/// A profile's file, or one of its `[[models]]` tables.
///
/// A user's file is read twice. With the typed [`Api`](super::Api), a mistake in `[api]` is
/// reported with its line. With a plain table, the keys that it sets can be merged over others.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct File<ApiTable> {
    pub format: Option<u32>,
    pub name: Option<String>,
    pub title: Option<String>,
    pub extends: Option<String>,
    pub verbatim: Option<bool>,
    /// A built-in profile whose facts on schemas replace those of all earlier layers.
    pub like: Option<String>,
    /// The verdict here on what that profile refuses, if it is not refused here too.
    pub like_refusals: Option<Verdict>,
    pub sources: Vec<String>,
    pub api: ApiTable,
    pub errors: ErrorPhrases,
    /// In a `[[models]]` table: patterns of model names, in which `*` is any text.
    pub matching: Vec<String>,
    pub models: Vec<File<ApiTable>>,
    pub request: Vec<RequestFact>,
    all: Vec<Fact>,
    strict: Vec<Fact>,
    plain: Vec<Fact>,
    output: Vec<Fact>,
    tools: Vec<Fact>,
}

impl<ApiTable> File<ApiTable> {
    /// The facts for a use, from the general to the particular.
    pub fn facts(&self, purpose: Purpose) -> [&[Fact]; 3] {
        match purpose {
            Purpose::Output => [&self.all, &self.strict, &self.output],
            Purpose::PlainOutput => [&self.all, &self.plain, &self.output],
            Purpose::Tool => [&self.all, &self.strict, &self.tools],
            Purpose::PlainTool => [&self.all, &self.plain, &self.tools],
        }
    }

    /// Whether this `[[models]]` table applies to a model.
    pub fn matches(&self, model: &str) -> bool {
        self.matching
            .iter()
            .any(|pattern| wildmatch::WildMatch::new_case_insensitive(pattern).matches(model))
    }
}
