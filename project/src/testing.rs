//! The gate inside a test suite, for schemas and tools that live in code.
//!
//! A document is the JSON text of a schema, a list of tools or a request.
//!
//! ```
//! use schemalect_project::testing::assert_compatible;
//!
//! assert_compatible(r#"{"enum": ["low"]}"#, r#"{"enum": ["low", "high"]}"#, &[]);
//! ```

use std::path::Path;

use crate::diff::{Versions, text};
use crate::error::Result;
use crate::input::{Input, Source};
use crate::project::Project;
use crate::settings::Settings;
use crate::snapshot;

/// With this variable set to `1`, a snapshot is written in place of being compared.
pub const UPDATE_VARIABLE: &str = "SCHEMALECT_UPDATE";

/// Panics if the change breaks callers or readers, or if one of the targets newly refuses it.
#[track_caller]
pub fn assert_compatible(old: impl ToString, new: impl ToString, targets: &[&str]) {
    fail_on(breaks(&old.to_string(), &new.to_string(), targets));
}

/// Panics unless the file holds the snapshot of the document for these targets.
#[track_caller]
pub fn assert_snapshot(file: impl AsRef<Path>, document: impl ToString, targets: &[&str]) {
    fail_on(mismatch(file.as_ref(), &document.to_string(), targets));
}

#[track_caller]
fn fail_on(outcome: Result<Option<String>>) {
    match outcome {
        Ok(None) => {}
        Ok(Some(report)) => panic!("{report}"),
        Err(error) => panic!("{error}"),
    }
}

/// The report that [`assert_compatible`] would fail with.
pub fn breaks(old: &str, new: &str, targets: &[&str]) -> Result<Option<String>> {
    let project = project(targets)?;
    let versions = Versions::of(input("old", old)?, input("new", new)?);
    let Some(mut file) = versions.compare(&project).pop() else {
        return Ok(None);
    };
    file.failures.pop().map_or(Ok(()), Err)?;
    Ok(file
        .diff
        .breaks()
        .then(|| text::render(&file.file, &file.diff)))
}

/// The report that [`assert_snapshot`] would fail with.
pub fn mismatch(file: &Path, document: &str, targets: &[&str]) -> Result<Option<String>> {
    let updates = std::env::var(UPDATE_VARIABLE).is_ok_and(|value| value == "1");
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let input = input(name.split('.').next().unwrap_or_default(), document)?;
    let found = snapshot::of_one(&project(targets)?, &input, file, updates)?;
    let report = |found: snapshot::Mismatch| {
        format!(
            "{} [{}]\n{}{UPDATE_VARIABLE}=1 accepts the change",
            found.snapshot, found.cause, found.explanation
        )
    };
    Ok(found.filter(|_| !updates).map(report))
}

fn project(targets: &[&str]) -> Result<Project> {
    Project::new(Settings {
        targets: targets.iter().copied().map(str::to_owned).collect(),
        ..Settings::default()
    })
}

fn input(name: &str, document: &str) -> Result<Input> {
    Input::of(
        Source::new(name.into(), document.to_owned())?,
        name.into(),
        None,
    )
}
