//! Results written as files, without overwriting anyone's work.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::Value;

use super::{Account, Normalizer};
use crate::error::{Error, Result};
use crate::file;
use crate::input::{Input, Inputs};

/// Which files a result may replace. It never replaces an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overwrite {
    /// Only what seems to be an earlier result of the same input, for the same target.
    EarlierResults,
    /// Any other file too.
    AnyFile,
}

/// A result that is now a file.
#[derive(Debug)]
#[non_exhaustive]
pub struct WrittenFile {
    /// The file.
    pub path: PathBuf,
    /// What was done to its input.
    pub account: Account,
}

impl Normalizer {
    /// Writes each input's result into a folder, and says for each how that went.
    ///
    /// If any result would replace a file that it may not, this fails and writes nothing.
    pub fn write_files(
        &self,
        inputs: &Inputs,
        folder: &Path,
        overwrite: Overwrite,
    ) -> Result<Vec<Result<WrittenFile>>> {
        let destinations = self.safe_destinations(inputs, folder, overwrite)?;
        let write = |(input, path): (&Input, PathBuf)| {
            let normalized = self.normalize(input)?;
            file::replace(&path, &file_text(&normalized.result))?;
            Ok(WrittenFile {
                path,
                account: normalized.account,
            })
        };
        Ok(inputs
            .read
            .par_iter()
            .zip(destinations)
            .map(write)
            .collect())
    }

    fn safe_destinations(
        &self,
        inputs: &Inputs,
        folder: &Path,
        overwrite: Overwrite,
    ) -> Result<Vec<PathBuf>> {
        let read_files = real_paths(inputs.read.iter().flat_map(Input::files));
        let named_paths = real_paths(inputs.named.iter().map(PathBuf::as_path));
        let is_input = |real: PathBuf| {
            read_files.contains(&real) || named_paths.iter().any(|named| real.starts_with(named))
        };
        let mut destinations = Vec::new();
        let mut taken = HashSet::new();
        for input in &inputs.read {
            let path = folder.join(input.relative.with_extension("json"));
            if path.canonicalize().is_ok_and(is_input) {
                return Err(Error::OverwritesInput(path));
            }
            if !taken.insert(path.clone()) {
                return Err(Error::SameDestination(path));
            }
            if overwrite == Overwrite::EarlierResults
                && path.exists()
                && !self.is_earlier_result(&path, input, inputs)
            {
                return Err(Error::OverwritesOtherFile(path));
            }
            destinations.push(path);
        }
        Ok(destinations)
    }

    /// A result carries no marker, so this goes by three signs: the file is formatted as we write,
    /// it is a report or already normalized, and it shares a name with the new result.
    fn is_earlier_result(&self, path: &Path, input: &Input, inputs: &Inputs) -> bool {
        let Ok(text) = file::read(path) else {
            return false;
        };
        let text = text.replace("\r\n", "\n");
        let Ok(earlier) = text.parse::<Value>() else {
            return false;
        };
        text == file_text(&earlier)
            && (is_report(&earlier) || self.is_normalized(path, &earlier, inputs))
            && self.shares_a_name(&earlier, input)
    }

    /// Whether a file that holds `value`, read as the inputs were, normalizes to itself.
    fn is_normalized(&self, path: &Path, value: &Value, inputs: &Inputs) -> bool {
        let again = Input::load(path, &inputs.options).and_then(|input| self.normalize(&input));
        again.is_ok_and(|again| {
            let result = &again.result;
            [result, &result["schema"], &result["tools"]].contains(&value)
        })
    }

    fn shares_a_name(&self, earlier: &Value, input: &Input) -> bool {
        let Ok(new) = self.normalize(input) else {
            // The input's error is reported later, and nothing is written for it.
            return true;
        };
        let other_names = names_in(earlier);
        other_names.is_empty() || !other_names.is_disjoint(&names_in(&new.result))
    }
}

fn file_text(result: &Value) -> String {
    format!("{result:#}\n")
}

/// Standard input and missing files have no real path, and are left out.
fn real_paths<'p>(paths: impl Iterator<Item = &'p Path>) -> HashSet<PathBuf> {
    paths.filter_map(|path| path.canonicalize().ok()).collect()
}

fn is_report(value: &Value) -> bool {
    value["changes"].is_array()
        && ["schema", "tools", "body"]
            .iter()
            .any(|key| value.get(key).is_some())
}

/// The names of the properties and tools in a result.
fn names_in(result: &Value) -> HashSet<&str> {
    let mut names = HashSet::new();
    let mut pending = vec![result];
    while let Some(value) = pending.pop() {
        if let Some(name) = value["name"].as_str() {
            names.insert(name);
        }
        if let Some(properties) = value["properties"].as_object() {
            names.extend(properties.keys().map(String::as_str));
        }
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(members) => pending.extend(members.values()),
            _ => {}
        }
    }
    names
}
