//! Reading and writing files. For reading, the path `-` is standard input.

use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, InFile, Result};

/// The largest file that is read whole.
pub const MAX_INPUT_BYTES: u64 = schemalect_normalizer::MAX_REPLY_BYTES as u64;

const BUFFER_BYTES: usize = 64 << 10;

/// Whether the path stands for standard input.
pub fn is_stdin(path: &Path) -> bool {
    path == "-"
}

/// The name by which messages call a path.
pub fn name_of(path: &Path) -> String {
    if is_stdin(path) {
        "<stdin>".to_owned()
    } else {
        path.display().to_string()
    }
}

/// Opens a file as UTF-8. It unpacks `.gz`, and converts UTF-16 that has a byte-order mark.
pub fn open(path: &Path) -> Result<BufReader<impl Read + use<>>> {
    let bytes: Box<dyn Read + Send> = if is_stdin(path) {
        Box::new(std::io::stdin())
    } else if path.extension().is_some_and(|extension| extension == "gz") {
        Box::new(MultiGzDecoder::new(File::open(path).in_file(path)?))
    } else {
        Box::new(File::open(path).in_file(path)?)
    };
    let text = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    Ok(BufReader::with_capacity(BUFFER_BYTES, text))
}

/// The whole text that [`open`] gives.
pub fn read(path: &Path) -> Result<String> {
    let mut text = String::new();
    open(path)?
        .take(MAX_INPUT_BYTES + 1)
        .read_to_string(&mut text)
        .in_file(path)?;
    if text.len() as u64 > MAX_INPUT_BYTES {
        return Err(Error::TooLarge).in_file(path);
    }
    Ok(text)
}

/// As [`read`], where a missing file counts as an empty one.
pub(crate) fn read_or_empty(path: &Path) -> Result<String> {
    if path.exists() {
        read(path)
    } else {
        Ok(String::new())
    }
}

/// Writes a file whole or not at all, and makes its folder. A link stays, and its target is
/// written.
pub(crate) fn replace(path: &Path, text: &str) -> Result<()> {
    let write = || {
        std::fs::create_dir_all(path.parent().unwrap_or(path))?;
        let target = if path.is_symlink() {
            path.canonicalize()?
        } else {
            path.to_owned()
        };
        let mut file = AtomicWriteFile::open(target)?;
        file.write_all(text.as_bytes())?;
        file.commit()
    };
    write().map_err(|cause| Error::Unwritable {
        path: path.to_owned(),
        cause,
    })
}

/// The files below a folder whose names have this end, sorted. A missing folder has none.
pub(crate) fn ending_in(suffix: &str, folder: &Path) -> Vec<PathBuf> {
    WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .filter(|entry| entry.file_name().to_string_lossy().ends_with(suffix))
        .map(DirEntry::into_path)
        .collect()
}
