//! The schema files of an earlier commit, in a folder that goes away afterwards.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::{Error, Result};

const ENDINGS: [&str; 4] = [".json", ".yaml", ".yml", ".toml"];
/// How `git ls-files --stage` starts the entry of a symbolic link.
const LINK_MODE: &str = "120000";

pub(super) struct Checkout<'r> {
    pub reference: &'r str,
    _folder: tempfile::TempDir,
    /// The real paths of the commit's files, of the repository and of the working folder.
    tree: PathBuf,
    repository: PathBuf,
    working: PathBuf,
}

impl<'r> Checkout<'r> {
    /// It has the commit's links, its JSON, YAML and TOML files, and the old versions of the `named`
    /// files. The repository's index and files are left alone.
    pub fn of(reference: &'r str, named: &[PathBuf]) -> Result<Self> {
        let top = git(
            Command::new("git").args(["rev-parse", "--show-toplevel"]),
            "",
        )?;
        let folder = tempfile::tempdir()?;
        let index = folder.path().join("index");
        let checkout = Checkout {
            reference,
            tree: folder.path().canonicalize()?.join("tree"),
            _folder: folder,
            repository: Path::new(top.trim_end_matches(['\r', '\n'])).canonicalize()?,
            working: std::env::current_dir()?.canonicalize()?,
        };
        // This also marks how far a `$ref` may lead.
        std::fs::create_dir_all(checkout.tree.join(".git"))?;
        let in_commit = |arguments: &[&str], input: &str| {
            git(
                checkout.git().env("GIT_INDEX_FILE", &index).args(arguments),
                input,
            )
        };
        in_commit(&["read-tree", "--end-of-options", reference], "")?;

        let named: HashSet<PathBuf> = named
            .iter()
            .filter_map(|path| checkout.real_name(path).or_else(|| checkout.name(path)))
            .collect();
        let mut wanted = String::new();
        for (stage, name) in in_commit(&["ls-files", "--stage", "-z"], "")?
            .split('\0')
            .filter_map(|entry| entry.split_once('\t'))
        {
            let has_ending = ENDINGS
                .into_iter()
                .any(|ending| name.to_lowercase().ends_with(ending));
            if has_ending || stage.starts_with(LINK_MODE) || named.contains(Path::new(name)) {
                wanted.extend([name, "\0"]);
            }
        }
        in_commit(
            &[
                "checkout-index",
                "-z",
                "--stdin",
                &format!("--prefix={}/", checkout.tree.display()),
            ],
            &wanted,
        )?;
        Ok(checkout)
    }

    fn git(&self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.repository);
        command
    }

    /// A path of either version, from the root of the repository.
    pub fn name(&self, path: &Path) -> Option<PathBuf> {
        let mut absolute = PathBuf::new();
        for step in self.working.join(path).components() {
            match step {
                Component::ParentDir => _ = absolute.pop(),
                step => absolute.push(step),
            }
        }
        let inside = absolute
            .strip_prefix(&self.tree)
            .or(absolute.strip_prefix(&self.repository));
        inside.ok().map(Path::to_owned)
    }

    /// The same for where its links lead.
    pub fn real_name(&self, path: &Path) -> Option<PathBuf> {
        self.name(&path.canonicalize().ok()?)
    }

    /// Where the old version of a path is.
    pub fn earlier(&self, path: &Path) -> Result<PathBuf> {
        let name = self
            .name(path)
            .ok_or_else(|| Error::OutsideRepository(path.to_owned()))?;
        Ok(self.tree.join(name))
    }

    /// Whether a file is the commit's own. An absolute link leads to today's.
    pub fn holds(&self, path: &Path) -> bool {
        path.canonicalize()
            .is_ok_and(|real| real.starts_with(&self.tree))
    }

    /// The names of today's files that a commit could have: not those that are ignored or in a submodule.
    pub fn versioned_files(&self) -> Result<HashSet<PathBuf>> {
        let listed = git(
            self.git().args([
                "ls-files",
                "-z",
                "--cached",
                "--others",
                "--exclude-standard",
            ]),
            "",
        )?;
        Ok(listed.split('\0').map(PathBuf::from).collect())
    }

    /// A message must not name a folder that is gone by the time it is read.
    pub fn with_commit_for_folder(&self, text: &str) -> String {
        text.replace(
            &format!("{}{MAIN_SEPARATOR}", self.tree.display()),
            &format!("{}:", self.reference),
        )
    }

    pub fn error(&self, error: Error) -> Error {
        Error::InCommit(self.with_commit_for_folder(&error.to_string()))
    }
}

fn git(command: &mut Command, input: &str) -> Result<String> {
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
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output()
    })?;
    if !output.status.success() {
        return Err(Error::Git(
            String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        ));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
