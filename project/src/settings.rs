//! What a caller or `schemalect.toml` can set.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemalect_normalizer::Nulls;
use schemalect_providers::{Assumptions, SchemaUse, Strictness};
use serde::{Deserialize, Deserializer};

use crate::error::{InFile, Result};
use crate::file;
use crate::servers::ServerSettings;

pub(crate) const SETTINGS_FILE: &str = "schemalect.toml";

/// The keys of `schemalect.toml`. What a caller leaves unset or empty comes from that file.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The files and folders to work on.
    pub paths: Option<Vec<PathBuf>>,
    /// The MCP servers to work on, by name. A caller's add to the file's.
    pub mcp: BTreeMap<String, ServerSettings>,
    /// The tags of the OpenAPI operations to work on.
    pub tags: Vec<String>,
    /// The names of further operations to work on. With neither, it is all of them.
    pub operations: Vec<String>,
    /// The names of built-in profiles, or the paths of `.toml` ones. Empty means all built-in ones.
    pub targets: Vec<String>,
    /// The model whose overrides apply.
    pub model: Option<String>,
    /// What a bare schema describes.
    #[serde(rename = "for")]
    pub schema_use: Option<SchemaUse>,
    /// Which schemas are strict. In the file, `true` is all that do not say `strict: false`.
    #[serde(rename = "strict", deserialize_with = "strictness_of_flag")]
    pub strictness: Option<Strictness>,
    /// Whether `null` and absence are one for an optional property.
    pub nulls: Option<Nulls>,
    /// The folder of the snapshots.
    pub snapshots: Option<PathBuf>,
    /// Files and folders of recordings for the snapshots. A caller's add to the file's.
    pub recordings: Vec<PathBuf>,
    /// The rules that a check or a diff leaves out, each perhaps with `@` and a place. A caller's add to the file's.
    pub allow: Vec<String>,
    /// What fails a check or a diff besides errors and breaks. A caller's add to the file's.
    pub deny: Vec<Deny>,
}

/// What can be made to fail a check or a diff.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::IntoStaticStr, strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Deny {
    /// Findings that a provider would not refuse.
    Warnings,
    /// Changes that break only a value with a property of which its schema said nothing.
    Additive,
    /// Those, and changes with no verdict.
    Unknown,
}

fn strictness_of_flag<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<Option<Strictness>, D::Error> {
    let is_strict = bool::deserialize(deserializer)?;
    Ok(Some(if is_strict {
        Strictness::Preferred
    } else {
        Strictness::Plain
    }))
}

impl Settings {
    /// What is assumed of the inputs as they are written.
    pub fn assumptions(&self) -> Assumptions {
        self.assumptions_with(self.strictness.unwrap_or_default())
    }

    /// A plain schema that does not say what it describes is a tool's.
    pub(crate) fn assumptions_with(&self, strictness: Strictness) -> Assumptions {
        let usual = match strictness {
            Strictness::Plain => SchemaUse::Tool,
            _ => SchemaUse::Output,
        };
        Assumptions {
            bare: self.schema_use.unwrap_or(usual),
            strictness,
        }
    }

    /// Reads the file in a folder. Paths in it start there, and so get the folder put before them.
    pub(crate) fn read_in(folder: &Path) -> Result<Self> {
        let path = folder.join(SETTINGS_FILE);
        let mut settings: Settings = toml::from_str(&file::read(&path)?).in_file(&path)?;
        let paths = (settings.paths.iter_mut().flatten())
            .chain(&mut settings.snapshots)
            .chain(&mut settings.recordings);
        for path in paths {
            *path = folder.join(&path);
        }
        for target in &mut settings.targets {
            if target.ends_with(".toml") {
                *target = folder.join(&target).display().to_string();
            }
        }
        Ok(settings)
    }

    /// A caller's settings, completed by those of the file.
    pub(crate) fn or(self, file: Settings) -> Settings {
        let picks_operations = !self.tags.is_empty() || !self.operations.is_empty();
        let (tags, operations) = if picks_operations {
            (self.tags, self.operations)
        } else {
            (file.tags, file.operations)
        };
        Settings {
            paths: self.paths.or(file.paths),
            mcp: file.mcp.into_iter().chain(self.mcp).collect(),
            tags,
            operations,
            targets: if self.targets.is_empty() {
                file.targets
            } else {
                self.targets
            },
            model: self.model.or(file.model),
            schema_use: self.schema_use.or(file.schema_use),
            strictness: self.strictness.or(file.strictness),
            nulls: self.nulls.or(file.nulls),
            snapshots: self.snapshots.or(file.snapshots),
            recordings: [file.recordings, self.recordings].concat(),
            allow: [self.allow, file.allow].concat(),
            deny: [self.deny, file.deny].concat(),
        }
    }
}
