//! The name by which a snapshot calls its source. It is the same on every machine.
//!
//! | Source | Name |
//! |---|---|
//! | a file in the project | `schemas/event.json` |
//! | `/shared/api/event.json`, found by naming `/shared/api` | `_outside/api/event.json` |
//! | a part of a file | `api.yaml#/components/schemas/Pet` |
//! | a server that `schemalect.toml` names | `_mcp/memory` |
//! | any other server, or standard input | `_live/mcp-memory` |

use std::path::{Path, PathBuf};

use crate::error::{InFile, Result};
use crate::input::{Input, SNAPSHOT_SUFFIX, as_file_name};
use crate::project::Project;

const OUTSIDE: &str = "_outside";
const NO_FILE: &str = "_live";
const NAMED_SERVERS: &str = "_mcp";

pub(super) fn of_named_server(name: &str) -> String {
    format!("{NAMED_SERVERS}/{}", as_file_name(name))
}

/// Whether the source is a server that went by its own name.
pub(super) fn is_unnamed_server(source: &str) -> bool {
    source.starts_with(&format!("{NO_FILE}/mcp-"))
}

/// The path of a source's snapshot.
pub(super) fn path_in(folder: &Path, source: &str) -> PathBuf {
    let (file, pointer) = source.split_once("#/").unwrap_or((source, ""));
    let part = String::from_iter(
        pointer
            .split_terminator('/')
            .map(|step| format!(".{}", as_file_name(step))),
    );
    folder.join(format!("{file}{part}{SNAPSHOT_SUFFIX}"))
}

pub(super) struct SourceNames<'p> {
    project: &'p Project,
    /// The real path of the project's folder.
    home: PathBuf,
}

impl<'p> SourceNames<'p> {
    pub fn new(project: &'p Project) -> Result<Self> {
        let home = project.folder.join(".").canonicalize()?;
        Ok(SourceNames { project, home })
    }

    pub fn of_input(&self, input: &Input) -> Result<String> {
        let path = input.source.path();
        if input.is_named_server() {
            return Ok(of_named_server(&input.name()));
        }
        if input.is_server() || !path.is_file() {
            return Ok(format!("{NO_FILE}/{}", input.relative.display()));
        }
        let named = path.ancestors().nth(input.depth).unwrap_or(path);
        Ok(self.of_path(path, named)? + &input.fragment())
    }

    /// `named` is what the user named: the path itself, or a folder that holds it.
    pub fn of_path(&self, path: &Path, named: &Path) -> Result<String> {
        let real = path.canonicalize().in_file(path)?;
        let name = if let Ok(inside) = real.strip_prefix(&self.home) {
            inside.to_owned()
        } else {
            let named = named.canonicalize().in_file(named)?;
            let above_named = named.parent().unwrap_or(&named);
            // A link can lead out of the named folder. The path then stays as it was found.
            Path::new(OUTSIDE).join(real.strip_prefix(above_named).unwrap_or(path))
        };
        let steps: Vec<_> = name.iter().map(|step| step.to_string_lossy()).collect();
        Ok(steps.join("/"))
    }

    /// Whether a snapshot in `folder` is left over, given that its source is not among the inputs.
    /// It is not if this run was never meant to meet that source.
    pub fn is_left_over(&self, source: &str, folder: &Path) -> Result<bool> {
        let source = Path::new(source.split("#/").next().unwrap_or(source));
        if source.starts_with(NO_FILE) {
            return Ok(false);
        }
        if source.starts_with(NAMED_SERVERS) {
            return Ok(!self.project.has_given_paths);
        }
        if !self.home.join(source).exists() {
            let folder = folder.canonicalize().in_file(folder)?;
            // A run in another folder names its sources from there.
            let is_from_elsewhere = folder.ancestors().any(|home| home.join(source).exists());
            if is_from_elsewhere {
                return Ok(false);
            }
            let is_deleted = !source.starts_with(OUTSIDE) && folder.starts_with(&self.home);
            if is_deleted {
                return Ok(true);
            }
        }
        self.is_in_scope(source)
    }

    /// Whether this run is over the whole project, or over a folder that would hold the source.
    fn is_in_scope(&self, source: &Path) -> Result<bool> {
        if !self.project.has_given_paths {
            return Ok(true);
        }
        for named in self.project.paths() {
            if named.is_dir() && source.starts_with(self.of_path(named, named)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
