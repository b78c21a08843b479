//! The folders that a `$ref` may lead into. A schema from elsewhere must not be able to copy a
//! secret into a report or a request.

use std::path::{Path, PathBuf};

use crate::error::{InFile, Result};
use crate::settings::SETTINGS_FILE;

pub(super) struct Boundary {
    /// Real paths, with every link resolved.
    folders: Vec<PathBuf>,
}

impl Boundary {
    /// The project of a file or folder that the user named, and the `further` folders.
    ///
    /// The project is the Git repository, or else the folder of `schemalect.toml`. Without either,
    /// it is the folder of what was named together with the working folder.
    pub fn around(named: &Path, further: &[PathBuf]) -> Result<Self> {
        let working = real_path(Path::new("."))?;
        let folder = real_folder_of(named).unwrap_or_else(|| working.clone());
        let project = marked_by(".git", &folder).or_else(|| marked_by(SETTINGS_FILE, &folder));
        let mut folders = match project {
            Some(project) => vec![project.to_owned()],
            None => vec![folder, working],
        };
        for folder in further {
            folders.push(real_path(folder).map_err(|error| error.at("--ref-dir".to_owned()))?);
        }
        Ok(Boundary { folders })
    }

    pub fn holds(&self, real_path: &Path) -> bool {
        self.folders
            .iter()
            .any(|folder| real_path.starts_with(folder))
    }
}

fn real_path(path: &Path) -> Result<PathBuf> {
    path.canonicalize().in_file(path)
}

/// `None` for a path that names no folder, such as `event.json` or `-`.
fn real_folder_of(path: &Path) -> Option<PathBuf> {
    let folder = if path.is_dir() { path } else { path.parent()? };
    folder.canonicalize().ok()
}

/// The nearest folder, from this one upwards, that has an entry of this name.
fn marked_by<'p>(name: &str, folder: &'p Path) -> Option<&'p Path> {
    folder
        .ancestors()
        .find(|ancestor| ancestor.join(name).exists())
}
