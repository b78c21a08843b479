//! The folders that a `$ref` may lead into. A schema from elsewhere must not be able to copy a
//! secret into a report or a request.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::cli::project::CONFIG_FILE;

/// Real paths, with every link resolved.
pub struct Boundary(Vec<PathBuf>);

impl Boundary {
    /// The project of a file or folder that the user named, and the `further` folders.
    pub fn around(named: &Path, further: &[PathBuf]) -> Result<Self> {
        let real = |folder: &Path| {
            folder
                .canonicalize()
                .with_context(|| folder.display().to_string())
        };
        let working = real(Path::new("."))?;
        let folder = if named.is_dir() {
            Some(named)
        } else {
            named.parent()
        };
        let folder = folder
            .and_then(|folder| folder.canonicalize().ok())
            .unwrap_or_else(|| working.clone());
        let mut folders =
            match marked_by(".git", &folder).or_else(|| marked_by(CONFIG_FILE, &folder)) {
                Some(project) => vec![project.to_owned()],
                None => vec![folder.clone(), working],
            };
        for folder in further {
            folders.push(real(folder).context("--ref-dir")?);
        }
        Ok(Boundary(folders))
    }

    pub fn holds(&self, real_path: &Path) -> bool {
        self.0.iter().any(|folder| real_path.starts_with(folder))
    }
}

/// The nearest folder, from this one upwards, that has an entry of this name.
fn marked_by<'p>(name: &str, folder: &'p Path) -> Option<&'p Path> {
    folder
        .ancestors()
        .find(|ancestor| ancestor.join(name).exists())
}
