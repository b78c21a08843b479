//! The providers and files that a run works on.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use schemalect_normalizer::Options;
use schemalect_providers::{Assumptions, Document, Profile, Purpose, Strictness};

use crate::allow::Allowed;
use crate::diff::Judges;
use crate::error::{Error, Result};
use crate::input::Selection;
use crate::servers::ServerSettings;
use crate::settings::{Deny, SETTINGS_FILE, Settings};

/// A caller's settings, completed by `schemalect.toml`, with the profiles loaded.
#[derive(Debug)]
pub struct Project {
    /// The folder of `schemalect.toml`, or else the working folder. It is a path such as `../..`,
    /// which keeps the names in reports short, and is empty for the working folder.
    pub(crate) folder: PathBuf,
    pub(crate) settings: Settings,
    /// Whether the caller named the paths, which may then be only some of the project's.
    pub(crate) has_given_paths: bool,
    /// Whether the caller picked operations, in place of those that the project picks.
    pub(crate) has_given_selection: bool,
    /// Whether a diff takes every schema for that of a response, so that its old readers count.
    pub guards_readers: bool,
    pub(crate) allowed: Allowed,
    targets: Vec<String>,
    profiles: Vec<Profile>,
}

/// Which strictness a report assumed, and what the other would give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Otherwise {
    /// The strictness of the report.
    pub assumed: Strictness,
    /// The other.
    pub other: Strictness,
    /// How many schemas would be refused under the other or, in a diff, newly refused.
    #[serde(rename = "refused_under_other")]
    pub refused: usize,
}

impl Project {
    /// Completes the settings by the nearest `schemalect.toml`, from the working folder upwards.
    /// There need not be one.
    ///
    /// ```
    /// use schemalect_project::{Project, Settings};
    ///
    /// let targets = vec!["openai".to_owned()];
    /// let project = Project::find(Settings { targets, ..Settings::default() })?;
    /// assert_eq!(project.profiles()[0].name(), "openai");
    /// # Ok::<(), schemalect_project::Error>(())
    /// ```
    pub fn find(given: Settings) -> Result<Self> {
        let has_given_paths = given.paths.is_some();
        let has_given_selection = !given.tags.is_empty() || !given.operations.is_empty();
        let folder = find_settings_folder()?;
        let settings = match &folder {
            Some(folder) => given.or(Settings::read_in(folder)?),
            None => given,
        };
        Ok(Project {
            has_given_selection,
            ..Project::in_folder(folder.unwrap_or_default(), settings, has_given_paths)?
        })
    }

    /// A project of these settings alone.
    pub fn new(settings: Settings) -> Result<Self> {
        Project::in_folder(PathBuf::new(), settings, true)
    }

    fn in_folder(folder: PathBuf, settings: Settings, has_given_paths: bool) -> Result<Self> {
        let targets = distinct_targets(&settings);
        let profiles = load_profiles(&targets, &settings)?;
        let allowed = Allowed::new(&settings.allow, &folder)?;
        Ok(Project {
            folder,
            settings,
            has_given_paths,
            has_given_selection: false,
            guards_readers: false,
            allowed,
            targets,
            profiles,
        })
    }

    /// The folder of `schemalect.toml`; empty for the working folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The MCP servers that it names.
    pub fn servers(&self) -> &BTreeMap<String, ServerSettings> {
        &self.settings.mcp
    }

    /// The OpenAPI operations to work on.
    pub fn selection(&self) -> Selection {
        Selection {
            tags: self.settings.tags.clone(),
            operations: self.settings.operations.clone(),
        }
    }

    /// What fails a run besides errors and breaks.
    pub fn denied(&self) -> &[Deny] {
        &self.settings.deny
    }

    /// What a change to this file is judged by.
    pub(crate) fn judges<'p>(&'p self, file: &'p Path) -> Judges<'p> {
        Judges {
            profiles: self.named_profiles(),
            assumptions: self.assumptions(),
            guards_readers: self.guards_readers,
            allowed: &self.allowed,
            file,
        }
    }

    /// The files and folders to work on, for [`Inputs::load`](crate::Inputs::load).
    pub fn paths(&self) -> &[PathBuf] {
        self.settings.paths.as_deref().unwrap_or_default()
    }

    /// The targets as they were named, in the order of [`profiles`](Self::profiles).
    pub fn targets(&self) -> &[String] {
        &self.targets
    }

    /// The profiles of the targets, or all built-in ones if no target is named.
    pub fn profiles(&self) -> &[Profile] {
        &self.profiles
    }

    /// The profiles of the targets, or none if no target is named.
    pub fn named_profiles(&self) -> &[Profile] {
        if self.settings.targets.is_empty() {
            &[]
        } else {
            &self.profiles
        }
    }

    /// What is assumed of the inputs as they are written.
    pub fn assumptions(&self) -> Assumptions {
        self.settings.assumptions()
    }

    /// The other strictness that a report on these documents is worth comparing with.
    pub fn other_assumptions<'d>(
        &self,
        documents: impl Iterator<Item = &'d Document>,
    ) -> Assumptions {
        let mut subjects = documents.flat_map(|document| &document.subjects);
        let has_plain = subjects.any(|subject| {
            matches!(
                subject.placement.purpose(Assumptions::default()),
                Purpose::PlainOutput | Purpose::PlainTool
            )
        });
        self.settings
            .assumptions_with(match self.assumptions().strictness {
                Strictness::Plain => Strictness::Strict,
                _ if !has_plain => Strictness::Plain,
                Strictness::AsWritten => Strictness::Strict,
                Strictness::Preferred | Strictness::Strict => Strictness::AsWritten,
            })
    }
}

fn find_settings_folder() -> Result<Option<PathBuf>> {
    let levels_up = std::env::current_dir()?
        .ancestors()
        .position(|folder| folder.join(SETTINGS_FILE).is_file());
    Ok(levels_up.map(|levels| std::iter::repeat_n("..", levels).collect()))
}

fn distinct_targets(settings: &Settings) -> Vec<String> {
    if settings.targets.is_empty() {
        return Profile::names().map(str::to_owned).collect();
    }
    let mut seen = HashSet::new();
    let targets = settings.targets.iter();
    targets.filter(|name| seen.insert(*name)).cloned().collect()
}

fn load_profiles(targets: &[String], settings: &Settings) -> Result<Vec<Profile>> {
    let options = Options {
        nulls: settings.nulls.unwrap_or_default(),
        // Reading an input already refuses what is no schema, unless the caller says it is one.
        refuses_lookalikes: false,
        ..Options::default()
    };
    let mut profiles = Vec::new();
    for target in targets {
        let profile = Profile::load(target)?.with_options(options);
        profiles.push(match &settings.model {
            Some(model) => profile.for_model(model),
            None => profile,
        });
    }
    let names: HashSet<&str> = profiles.iter().map(Profile::name).collect();
    if names.len() != profiles.len() {
        return Err(Error::SameTargetName);
    }
    Ok(profiles)
}
