//! The rules that a project allows, everywhere or in one place.

use std::path::{Component, Path, PathBuf};

use schemalect_providers::check::{Finding, rule_summary};

use crate::error::{Error, Result};

/// Entries of the form `RULE`, `RULE@WHERE` or `RULE@WHERE#/pointer`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Allowed(Vec<Allowance>);

#[derive(Clone, Debug)]
struct Allowance {
    rule: String,
    /// A tool, a server, a file or a folder; empty for all.
    place: String,
    /// The place as a path from the working folder, and from that of `schemalect.toml`.
    paths: [PathBuf; 2],
    /// A JSON Pointer from the root of a schema.
    pointer: String,
}

/// The path without `./`, so that two spellings of it are equal.
pub(crate) fn plain(path: &Path) -> PathBuf {
    path.components()
        .filter(|step| *step != Component::CurDir)
        .collect()
}

impl Allowed {
    /// `folder` is that of `schemalect.toml`.
    pub fn new(entries: &[String], folder: &Path) -> Result<Self> {
        let parse = |entry: &String| {
            let (rule, scope) = entry.split_once('@').unwrap_or((entry, ""));
            let (place, pointer) = scope.split_once('#').unwrap_or((scope, ""));
            rule_summary(rule).ok_or_else(|| Error::UnknownRule(rule.to_owned()))?;
            let paths = [plain(Path::new(place)), plain(&folder.join(place))];
            Ok(Allowance {
                rule: rule.to_owned(),
                place: place.to_owned(),
                paths,
                pointer: pointer.to_owned(),
            })
        };
        entries
            .iter()
            .map(parse)
            .collect::<Result<_>>()
            .map(Allowed)
    }

    /// Whether a finding in this file, or of the server of this name, is allowed.
    pub fn covers(&self, finding: &Finding, file: &Path) -> bool {
        self.0.iter().any(|allowance| {
            allowance.rule == finding.rule
                && finding
                    .path
                    .strip_prefix(&allowance.pointer)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
                && (finding.tool.as_ref() == Some(&allowance.place)
                    || allowance.place.is_empty()
                    || allowance.holds(file))
        })
    }

    /// The rules that are allowed everywhere.
    pub fn everywhere(&self) -> Vec<String> {
        let unscoped = self
            .0
            .iter()
            .filter(|allowance| allowance.place.is_empty() && allowance.pointer.is_empty());
        unscoped.map(|allowance| allowance.rule.clone()).collect()
    }
}

impl Allowance {
    fn holds(&self, file: &Path) -> bool {
        let file = plain(file);
        self.paths.iter().any(|path| file.starts_with(path))
    }
}
