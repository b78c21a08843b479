//! Files of recorded exchanges with a provider: one JSON object a line.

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
pub fn append(folder: &Path, target: &str, exchanges: Vec<Recording>) -> Result<()> {
    let path = folder.join(target.replace(['/', '\\'], "-") + SUFFIX);
    let earlier = file::read_or_empty(&path)?;
    let mut lines: Vec<String> = earlier.lines().map(str::to_owned).collect();
    for mut exchange in exchanges {
        exchange.id = format!("{target}-{}", lines.len() + 1);
        lines.push(serde_json::to_string(&exchange)?);
    }
    file::replace(&path, &(lines.join("\n") + "\n"))
}
