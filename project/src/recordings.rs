//! Files of recorded exchanges with a provider: one JSON object a line.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use schemalect_providers::wire::Recording;

use crate::error::{Error, Result};
use crate::file;

const SUFFIX: &str = ".jsonl";

/// Every exchange of a file.
pub fn read(path: &Path) -> Result<Vec<Recording>> {
    let text = file::read(path)?;
    let mut recordings = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        if line.trim().is_empty() {
            continue;
        }
        let recording = serde_json::from_str(line)
            .map_err(|error| Error::Json(error).at(format!("{}:{number}", file::name_of(path))))?;
        recordings.push(recording);
    }
    Ok(recordings)
}

/// Every exchange of some files, and of the `.jsonl` files in some folders.
pub(crate) fn read_all(paths: &[PathBuf]) -> Result<Vec<Recording>> {
    let mut recordings = Vec::new();
    for path in paths {
        if path.is_dir() {
            for inner in file::ending_in(SUFFIX, path) {
                recordings.extend(read(&inner)?);
            }
        } else {
            recordings.extend(read(path)?);
        }
    }
    Ok(recordings)
}

/// Adds exchanges to `TARGET.jsonl` in a folder. Each is named after its line, as in `openai-3`.
#[derive(Debug)]
pub struct Recorder {
    target: String,
    path: PathBuf,
    file: File,
    line_count: usize,
}

impl Recorder {
    /// Opens the file, and makes it and its folder if need be.
    pub fn open(folder: &Path, target: &str) -> Result<Self> {
        let path = folder.join(target.replace(['/', '\\'], "-") + SUFFIX);
        let at_path = |error| Error::from(error).at(file::name_of(&path));
        std::fs::create_dir_all(folder).map_err(at_path)?;
        let earlier = file::read_or_empty(&path)?;
        let mut file = File::options()
            .create(true)
            .append(true)
            .open(&path)
            .map_err(at_path)?;
        if !earlier.is_empty() && !earlier.ends_with('\n') {
            file.write_all(b"\n").map_err(at_path)?;
        }
        Ok(Recorder {
            target: target.to_owned(),
            line_count: earlier.lines().count(),
            path,
            file,
        })
    }

    /// Adds one exchange, with one write.
    pub fn add(&mut self, mut exchange: Recording) -> Result<()> {
        self.line_count += 1;
        exchange.id = format!("{}-{}", self.target, self.line_count);
        let line = serde_json::to_string(&exchange)? + "\n";
        let written = self.file.write_all(line.as_bytes());
        written.map_err(|error| Error::from(error).at(file::name_of(&self.path)))
    }
}
