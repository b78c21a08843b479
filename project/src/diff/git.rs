//! A project as it was at an earlier commit.

use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use super::versions::{Held, Pair};
use super::{Version, Versions};
use crate::error::{Error, Result};
use crate::file::name_of;
use crate::input::{Inputs, fragment};
use crate::project::Project;
use crate::settings::{SETTINGS_FILE, Settings};
use crate::snapshot;

const FILES: [&str; 4] = [
    ":(icase)*.json",
    ":(icase)*.yaml",
    ":(icase)*.yml",
    "*.toml",
];

/// The JSON, YAML and TOML files of one commit, in a folder that goes away with this.
struct Checkout {
    folder: tempfile::TempDir,
    /// The real path of the repository.
    repository: PathBuf,
    /// The real path of the working folder.
    working: PathBuf,
}

impl Checkout {
    /// It leaves the repository's index and files alone.
    fn of(reference: &str) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let top = git(
            Command::new("git").args(["rev-parse", "--show-toplevel"]),
            &[],
        )?;
        let repository = Path::new(String::from_utf8_lossy(&top).trim_end_matches(['\r', '\n']))
            .canonicalize()?;
        let tree = folder.path().join("tree");
        // It also marks how far a `$ref` may lead.
        std::fs::create_dir_all(tree.join(".git"))?;
        let in_repository = || {
            let mut command = Command::new("git");
            command
                .current_dir(&repository)
                .env("GIT_INDEX_FILE", folder.path().join("index"));
            command
        };
        git(
            in_repository().args(["read-tree", "--end-of-options", reference]),
            &[],
        )?;
        let names = git(
            in_repository().args(["ls-files", "-z", "--"]).args(FILES),
            &[],
        )?;
        git(
            in_repository()
                .args(["checkout-index", "-z", "--stdin"])
                .arg(format!("--prefix={}/", tree.display())),
            &names,
        )?;
        Ok(Checkout {
            folder,
            repository,
            working: std::env::current_dir()?.canonicalize()?,
        })
    }

    fn tree(&self) -> PathBuf {
        self.folder.path().join("tree")
    }

    /// A path of either version, from the root of the repository.
    fn name(&self, path: &Path) -> Option<PathBuf> {
        let mut absolute = PathBuf::new();
        for step in self.working.join(path).components() {
            match step {
                Component::ParentDir => _ = absolute.pop(),
                step => absolute.push(step),
            }
        }
        let inside = absolute
            .strip_prefix(self.tree())
            .or(absolute.strip_prefix(&self.repository));
        inside.ok().map(Path::to_owned)
    }

    /// Where the old version of a path is.
    fn earlier(&self, path: &Path) -> Result<PathBuf> {
        let name = self
            .name(path)
            .ok_or_else(|| Error::OutsideRepository(path.to_owned()))?;
        Ok(self.tree().join(name))
    }
}

fn git(command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    let started = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    let mut child =
        started.map_err(|error| Error::Git(format!("it cannot be started: {error}")))?;
    let mut stdin = child.stdin.take().expect("the input is piped");
    // If it stops reading, its status tells why.
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output()
    })?;
    if !output.status.success() {
        return Err(Error::Git(
            String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        ));
    }
    Ok(output.stdout)
}

impl Versions {
    /// Pairs a project's inputs with what they were at a commit of its Git repository.
    ///
    /// What the commit has no file for, such as a server's tools, is taken from its snapshots.
    pub fn against(reference: &str, project: &Project, new: Inputs) -> Result<Self> {
        let checkout = Checkout::of(reference)?;
        // A message must not name a folder that is gone by the time it is read.
        let in_commit = |text: String| {
            text.replace(
                &format!("{}{}", checkout.tree().display(), std::path::MAIN_SEPARATOR),
                &format!("{reference}:"),
            )
        };
        let of_commit = |error: Error| Error::InCommit(in_commit(error.to_string()));
        let old_folder = checkout.earlier(&project.folder)?;
        let old_settings = match old_folder.join(SETTINGS_FILE).is_file() {
            true => Settings::read_in(&old_folder).map_err(of_commit)?,
            false => Settings::default(),
        };
        let mut old_paths = project
            .paths()
            .iter()
            .map(|path| checkout.earlier(path))
            .collect::<Result<Vec<_>>>()?;
        // What the project no longer names has been removed from it.
        old_paths.extend(
            old_settings
                .paths
                .iter()
                .flatten()
                .filter(|_| !project.has_given_paths)
                .cloned(),
        );
        let mut old = Inputs::load_version(&old_paths, &new.options);
        for (path, earlier) in project.paths().iter().zip(&old_paths) {
            let file_of =
                |path: &Path| fragment::split(path).map_or(path.to_owned(), |(file, _)| file);
            if !file_of(path).exists() && !file_of(earlier).exists() {
                return Err(
                    Error::from(std::io::Error::from(std::io::ErrorKind::NotFound))
                        .at(name_of(path)),
                );
            }
        }
        old.failures = old.failures.into_iter().map(of_commit).collect();
        old.passed_over.clear();

        let old_snapshots = old_settings
            .snapshots
            .clone()
            .unwrap_or(old_folder.join(snapshot::DEFAULT_FOLDER));
        let name_of_path = |path: &Path| {
            checkout
                .name(path)
                .map_or_else(|| name_of(path), |name| name_of(&name))
        };
        let servers = Vec::from_iter(
            new.read
                .iter()
                .filter(|input| input.is_server())
                .map(|input| input.path()),
        );
        let is_server = |path: &Path| {
            servers.iter().any(|server| server == path)
                || project.settings.mcp.contains_key(&name_of(path))
        };
        let shared_name = |path: &Path, version| {
            if version == Version::New && is_server(path) {
                name_of(path)
            } else {
                name_of_path(path)
            }
        };
        let no_tools_of = |server| Error::NoEarlierTools {
            server,
            reference: reference.to_owned(),
        };
        let mut stored = Vec::new();
        for input in &new.read {
            let earlier =
                snapshot::earlier_document(project, &old_snapshots, input).map_err(of_commit)?;
            if earlier.is_none()
                && input.is_server()
                && (!input.is_named_server() || old_settings.mcp.contains_key(&input.name()))
            {
                return Err(no_tools_of(input.name()));
            }
            stored.extend(
                earlier.map(|document| (shared_name(&input.path(), Version::New), document)),
            );
        }

        let mut versions = Versions::pair(old, new, shared_name)?;
        for held in versions.pairs.values_mut().flat_map(|pair| &mut pair.old) {
            held.place = in_commit(std::mem::take(&mut held.place));
        }
        let held = |name: &str, document| Held {
            place: format!("{reference}:{name}"),
            document,
        };
        for (name, document) in stored {
            if let Some(pair) = versions.pairs.get_mut(&name) {
                pair.old.get_or_insert(held(&name, document));
            }
        }
        for name in old_settings
            .mcp
            .keys()
            .filter(|&name| !project.has_given_paths && !project.settings.mcp.contains_key(name))
        {
            let document = snapshot::server_document(&old_snapshots, name).map_err(of_commit)?;
            let old = Some(held(
                name,
                document.ok_or_else(|| no_tools_of(name.clone()))?,
            ));
            versions.pairs.insert(name.clone(), Pair { old, new: None });
        }
        Ok(versions)
    }
}
