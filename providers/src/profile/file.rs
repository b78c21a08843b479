//! The TOML form of a profile.

use schemalect_normalizer::Fact;
use serde::Deserialize;

use super::Purpose;

/// A profile's file, or one of its `[[models]]` tables.
///
/// `Api` is the typed table where the file is checked, and a plain one where it is merged.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct File<Api> {
    pub format: Option<u32>,
    pub name: Option<String>,
    pub title: Option<String>,
    pub extends: Option<String>,
    pub verbatim: Option<bool>,
    pub sources: Vec<String>,
    pub api: Api,
    /// In a `[[models]]` table: patterns of model names, in which `*` is any text.
    pub matching: Vec<String>,
    pub models: Vec<File<Api>>,
    all: Vec<Fact>,
    strict: Vec<Fact>,
    plain: Vec<Fact>,
    output: Vec<Fact>,
    tools: Vec<Fact>,
}

impl<Api> File<Api> {
    /// The facts for a use, from the general to the particular.
    pub fn facts(&self, purpose: Purpose) -> [&[Fact]; 3] {
        match purpose {
            Purpose::Output => [&self.all, &self.strict, &self.output],
            Purpose::Tool => [&self.all, &self.strict, &self.tools],
            Purpose::PlainTool => [&self.all, &self.plain, &self.tools],
        }
    }

    pub fn matches(&self, model: &str) -> bool {
        self.matching
            .iter()
            .any(|pattern| wildmatch::WildMatch::new_case_insensitive(pattern).matches(model))
    }
}
