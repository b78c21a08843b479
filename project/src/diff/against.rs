//! A project beside what it was at an earlier commit.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use schemalect_providers::Document;

use super::checkout::Checkout;
use super::versions::{Held, Pair};
use super::{Version, Versions};
use crate::error::{Error, Result};
use crate::file::name_of;
use crate::input::{Input, Inputs, Selection, fragment};
use crate::project::Project;
use crate::settings::{SETTINGS_FILE, Settings};
use crate::snapshot;

/// A project at one commit.
struct Earlier<'p> {
    checkout: Checkout<'p>,
    project: &'p Project,
    settings: Settings,
    snapshots: PathBuf,
}

impl Versions {
    /// Pairs a project's inputs with what they were at a commit of its Git repository.
    ///
    /// What the commit has no file for, such as a server's tools, is taken from its snapshots.
    pub fn against(reference: &str, project: &Project, new: Inputs) -> Result<Self> {
        let earlier = Earlier::at(reference, project)?;
        let old = earlier.inputs(&new)?;
        let checkout = &earlier.checkout;
        let file_name = |path: &Path| name_of(&checkout.name(path).unwrap_or(path.to_owned()));
        let servers = Vec::from_iter(
            new.read
                .iter()
                .filter(|input| input.is_server())
                .map(Input::name),
        );
        let shared_name = |path: &Path, version| match name_of(path) {
            name if version == Version::New
                && (servers.contains(&name) || project.servers().contains_key(&name)) =>
            {
                name
            }
            _ => file_name(path),
        };

        let old_paths = old.read.iter().map(Input::path).chain(old.unread.clone());
        let old_names: HashSet<String> = old_paths.map(|path| file_name(&path)).collect();
        let without_file = new
            .read
            .iter()
            .filter(|input| !old_names.contains(&shared_name(&input.path(), Version::New)));
        let stored = earlier.stored(without_file.collect())?;
        let stored = Vec::from_iter(
            stored
                .into_iter()
                .map(|(path, document)| (shared_name(&path, Version::New), document)),
        );

        let mut versions = Versions::pair(old, new, shared_name)?;
        for held in versions.pairs.values_mut().flat_map(|pair| &mut pair.old) {
            held.place = checkout.with_commit_for_folder(&held.place);
        }
        for (name, document) in stored.into_iter().chain(earlier.removed_servers()?) {
            let place = format!("{reference}:{name}");
            let pair: &mut Pair = versions.pairs.entry(name).or_default();
            pair.old = Some(Held { place, document });
        }
        Ok(versions)
    }
}

/// The path without a `#/pointer`.
fn file_of(path: &Path) -> PathBuf {
    fragment::split(path).map_or(path.to_owned(), |(file, _)| file)
}

impl<'p> Earlier<'p> {
    fn at(reference: &'p str, project: &'p Project) -> Result<Self> {
        let checkout = Checkout::of(
            reference,
            &Vec::from_iter(project.paths().iter().map(|path| file_of(path))),
        )?;
        let folder = checkout.earlier(&project.folder)?;
        let settings = if folder.join(SETTINGS_FILE).is_file() {
            Settings::read_in(&folder).map_err(|error| checkout.error(error))?
        } else {
            // The project is new, and picks the same operations as before for all that is known.
            Settings {
                tags: project.settings.tags.clone(),
                operations: project.settings.operations.clone(),
                ..Settings::default()
            }
        };
        let snapshots = settings
            .snapshots
            .clone()
            .unwrap_or(folder.join(snapshot::DEFAULT_FOLDER));
        Ok(Earlier {
            checkout,
            project,
            settings,
            snapshots,
        })
    }

    fn inputs(&self, new: &Inputs) -> Result<Inputs> {
        let mut paths = Vec::new();
        for path in self.project.paths() {
            let earlier = self.checkout.earlier(path)?;
            if !file_of(path).exists() && !file_of(&earlier).exists() {
                return Err(Error::Io(ErrorKind::NotFound.into()).at(name_of(path)));
            }
            paths.push(earlier);
        }
        // What the project no longer names has been removed from it.
        paths.extend(
            self.settings
                .paths
                .iter()
                .flatten()
                .filter(|_| !self.project.has_given_paths)
                .cloned(),
        );
        paths.dedup();
        let mut options = new.options.clone();
        if !self.project.has_given_selection {
            options.selection = Selection {
                tags: self.settings.tags.clone(),
                operations: self.settings.operations.clone(),
            };
        }
        let mut old = Inputs::load_version(&paths, &options);
        for input in Vec::from_iter(
            old.read
                .extract_if(.., |input| !self.checkout.holds(input.source.path())),
        ) {
            old.fail(input.path(), Error::LinkOutOfCommit.at(input.name()));
        }
        old.failures = old
            .failures
            .into_iter()
            .map(|error| self.checkout.error(error))
            .collect();
        old.passed_over.clear();
        Ok(old)
    }

    /// What the commit's snapshots say of inputs that it has no file for. The others are new.
    fn stored(&self, inputs: Vec<&Input>) -> Result<Vec<(PathBuf, Document)>> {
        let versioned = if inputs.is_empty() {
            HashSet::new()
        } else {
            self.checkout.versioned_files()?
        };
        let mut stored = Vec::new();
        for input in inputs {
            if let Some(document) = snapshot::earlier_document(self.project, &self.snapshots, input)
                .map_err(|error| self.checkout.error(error))?
            {
                stored.push((input.path(), document));
                continue;
            }
            // What no commit will ever hold would count as new on every run, and never be compared.
            let is_new = if input.is_server() {
                input.is_named_server() && !self.settings.mcp.contains_key(&input.name())
            } else {
                self.checkout
                    .real_name(input.source.path())
                    .is_some_and(|name| versioned.contains(&name))
                    || snapshot::exists_for(self.project, input)?
            };
            if !is_new {
                return Err(self.lacks(input.name()));
            }
        }
        Ok(stored)
    }

    fn removed_servers(&self) -> Result<Vec<(String, Document)>> {
        let is_removed = |name: &&String| {
            !self.project.has_given_paths && !self.project.servers().contains_key(*name)
        };
        let with_tools = |name: &String| {
            let document = snapshot::server_document(&self.snapshots, name)
                .map_err(|error| self.checkout.error(error))?;
            Ok((
                name.clone(),
                document.ok_or_else(|| self.lacks(name.clone()))?,
            ))
        };
        self.settings
            .mcp
            .keys()
            .filter(is_removed)
            .map(with_tools)
            .collect()
    }

    fn lacks(&self, input: String) -> Error {
        Error::NoEarlierVersion {
            input,
            reference: self.checkout.reference.to_owned(),
        }
    }
}
