//! What a caller or `schemalect.toml` can set.

use std::path::{Path, PathBuf};

use schemalect_normalizer::Nulls;
use schemalect_providers::Purpose;
use serde::Deserialize;

use crate::error::{InFile, Result};
use crate::file;

pub(crate) const SETTINGS_FILE: &str = "schemalect.toml";

/// The keys of `schemalect.toml`. What a caller leaves unset or empty comes from that file.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The files and folders to work on.
    pub paths: Option<Vec<PathBuf>>,
    /// The names of built-in profiles, or the paths of `.toml` ones. Empty means all built-in ones.
    pub targets: Vec<String>,
    /// The model whose overrides apply.
    pub model: Option<String>,
    /// What a bare schema describes.
    #[serde(rename = "for")]
    pub schema_use: Option<SchemaUse>,
    /// With `false`, schemas are for tools that the provider does not enforce.
    pub strict: Option<bool>,
    /// Whether `null` and absence are one for an optional property.
    pub nulls: Option<Nulls>,
    /// The folder of the snapshots.
    pub snapshots: Option<PathBuf>,
    /// Files and folders of recordings for the snapshots. A caller's add to the file's.
    pub recordings: Vec<PathBuf>,
    /// The rules that a check leaves out. A caller's add to the file's.
    pub allow: Vec<String>,
    /// What fails a check besides errors. A caller's add to the file's.
    pub deny: Vec<Deny>,
}

/// What a bare schema describes.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::IntoStaticStr, strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum SchemaUse {
    /// A model's answer.
    Output,
    /// A tool's arguments.
    Tool,
}

/// What can be made to fail a check.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::IntoStaticStr, strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Deny {
    /// Findings that a provider would not refuse.
    Warnings,
}

impl Settings {
    /// The dialect that `schema_use` and `strict` choose for a bare schema.
    pub fn purpose(&self) -> Purpose {
        if self.strict == Some(false) {
            return Purpose::PlainTool;
        }
        match self.schema_use {
            Some(SchemaUse::Tool) => Purpose::Tool,
            Some(SchemaUse::Output) | None => Purpose::Output,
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
        Settings {
            paths: self.paths.or(file.paths),
            targets: if self.targets.is_empty() {
                file.targets
            } else {
                self.targets
            },
            model: self.model.or(file.model),
            schema_use: self.schema_use.or(file.schema_use),
            strict: self.strict.or(file.strict),
            nulls: self.nulls.or(file.nulls),
            snapshots: self.snapshots.or(file.snapshots),
            recordings: [file.recordings, self.recordings].concat(),
            allow: [self.allow, file.allow].concat(),
            deny: [self.deny, file.deny].concat(),
        }
    }
}
