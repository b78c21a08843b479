//! What has changed between two snapshots of one input, in plain text.

use schemalect_providers::Document;

use super::Cause;
use super::file::{Snapshot, WireForm};
use crate::diff::{diff_documents, text};
use crate::error::Result;
use crate::project::Project;

/// The main cause, and the lines that tell each cause.
pub(super) fn explain(
    old: &Snapshot,
    new: &Snapshot,
    project: &Project,
) -> Result<(Cause, String)> {
    let old_document = old.document();
    let schema = schema_changes(&old_document, new, project)?;
    let profile = profile_changes(old, &old_document, project)?;
    let targets = target_changes(old, new);
    let replies = reply_changes(old, new);
    let cause = if !schema.is_empty() {
        Cause::Schema
    } else if !profile.is_empty() {
        Cause::Profile
    } else if !targets.is_empty() {
        Cause::Targets
    } else {
        Cause::Replies
    };
    Ok((cause, [schema, profile, targets, replies].concat()))
}

fn schema_changes(old_document: &Document, new: &Snapshot, project: &Project) -> Result<String> {
    let new_document = new.document();
    if *old_document == new_document {
        return Ok(String::new());
    }
    let diff = diff_documents(
        old_document,
        &new_document,
        project.profiles(),
        project.assumptions().preferring_strict(),
    )?;
    Ok(format!(
        "the schema moved\n{}",
        text::render(&new.source, &diff)
    ))
}

/// Puts the old schemas through today's profiles, which shows what the profiles alone have done.
fn profile_changes(old: &Snapshot, old_document: &Document, project: &Project) -> Result<String> {
    let retaken = Snapshot::take(String::new(), old_document, project, &[], &[])?;
    let mut lines = String::new();
    for (target, new_forms) in &retaken.targets {
        let Some(old_forms) = old.targets.get(target) else {
            continue;
        };
        for (old_form, new_form) in old_forms.iter().zip(new_forms) {
            if old_form.is_same(new_form) {
                continue;
            }
            lines += &format!(
                "the profile `{target}` or Schemalect moved: \
                 the same schema has a new wire form {}\n",
                new_form.name
            );
            lines += &changes_only_in(old_form, new_form, '-');
            lines += &changes_only_in(new_form, old_form, '+');
        }
    }
    Ok(lines)
}

fn changes_only_in(form: &WireForm, other: &WireForm, sign: char) -> String {
    form.changes
        .iter()
        .filter(|change| !other.changes.contains(change))
        .map(|change| format!("  {sign} {change}\n"))
        .collect()
}

fn target_changes(old: &Snapshot, new: &Snapshot) -> String {
    let mut lines = String::new();
    for target in old.targets.keys() {
        if !new.targets.contains_key(target) {
            lines += &format!("`{target}` is no longer a target\n");
        }
    }
    for target in new.targets.keys() {
        if !old.targets.contains_key(target) {
            lines += &format!("`{target}` is a new target\n");
        }
    }
    lines
}

fn reply_changes(old: &Snapshot, new: &Snapshot) -> String {
    let mut lines = String::new();
    for reply in &new.replies {
        let change = match old
            .replies
            .iter()
            .find(|earlier| earlier.is_same_reply(reply))
        {
            Some(earlier) if earlier.decoded == reply.decoded => continue,
            Some(earlier) => format!("gave {}, and now gives {}", earlier.decoded, reply.decoded),
            None => "is new".to_owned(),
        };
        lines += &format!(
            "the recorded reply {} from {} {change}\n",
            reply.id, reply.target
        );
    }
    lines
}
