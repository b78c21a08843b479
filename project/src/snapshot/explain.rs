//! What has changed between two snapshots of one input.

use std::collections::HashSet;

use schemalect_providers::Document;

use super::patch::Patch;
use super::replies::Decoding;
use super::taken::{Snapshot, WireForm};
use super::{Cause, Mismatch};
use crate::diff::{self, DocumentDiff};
use crate::error::Result;
use crate::input::Input;
use crate::project::Project;

/// How many steps of one wire form's change are shown.
const MAX_STEPS: usize = 10;

/// `file` is the name of the snapshot's file.
pub(super) fn explain(
    file: String,
    old: &Snapshot,
    new: &Snapshot,
    input: &Input,
    project: &Project,
) -> Result<Mismatch> {
    let (old_document, new_document) = (old.document(), new.document());
    let profile = profile_changes(old, &old_document, project)?;
    let targets = target_changes(old, new);
    let (replies, has_lost_reply) = reply_changes(old, new);
    let mut remarks = [profile.as_str(), &targets, &replies].concat();
    if old.source != new.source {
        remarks += &format!(
            "it is compared with {}; delete that snapshot if it is of this input under an earlier name\n",
            old.source
        );
    }
    let cause = if old.has_conflict {
        remarks.insert_str(0, "the file has a merge conflict, which --update mends\n");
        Cause::Conflict
    } else if old_document != new_document || old.source != new.source {
        Cause::Schema
    } else if !profile.is_empty() {
        Cause::Profile
    } else if !targets.is_empty() {
        Cause::Targets
    } else {
        Cause::Replies
    };
    let diff = diff_of(
        &old.document_as_written(),
        &new.document_as_written(),
        &input.path(),
        project,
    )?;
    let mut mismatch = Mismatch::new(file, input.name(), cause, remarks, diff, project);
    mismatch.breaks |= has_lost_reply || old.has_conflict;
    Ok(mismatch)
}

/// The impacts are those at the snapshot's targets, of the schemas as written.
pub(super) fn diff_of(
    old: &Document,
    new: &Document,
    path: &std::path::Path,
    project: &Project,
) -> Result<DocumentDiff> {
    let mut judges = project.judges(path);
    judges.profiles = project.profiles();
    let (diff, unreadable) = diff::compare(old, new, &judges);
    unreadable
        .into_iter()
        .next()
        .map_or(Ok(diff), |fault| Err(fault.cause.into()))
}

/// Puts the old schemas through today's profiles, which shows what the profiles alone have done.
fn profile_changes(old: &Snapshot, old_document: &Document, project: &Project) -> Result<String> {
    let retaken = Snapshot::take(String::new(), old_document, project, &[], &[])?;
    let mut lines = String::new();
    for (target, new_forms) in &retaken.targets {
        let old_forms = old.targets.get(target).into_iter().flatten();
        for ((old_form, new_form), written) in old_forms.zip(new_forms).zip(&old.schemas) {
            if old_form.is_same(new_form) {
                continue;
            }
            lines += &format!(
                "the profile `{target}` or Schemalect moved: the same schema has a new wire form {}\n",
                new_form.name
            );
            let [before, after] = [old_form, new_form].map(|form| steps(&written.schema, form));
            lines += &only_in(&before, &after, '-');
            lines += &only_in(&after, &before, '+');
        }
    }
    Ok(lines)
}

fn steps(source: &serde_json::Value, form: &WireForm) -> Vec<String> {
    let rules = form.rules.iter().map(|rule| format!("[{rule}]"));
    rules
        .chain(Patch::between(source, &form.schema).lines())
        .collect()
}

fn only_in(steps: &[String], others: &[String], sign: char) -> String {
    let others: HashSet<&String> = others.iter().collect();
    let own = Vec::from_iter(steps.iter().filter(|step| !others.contains(step)));
    let mut lines = String::from_iter(
        own.iter()
            .take(MAX_STEPS)
            .map(|step| format!("  {sign} {step}\n")),
    );
    if own.len() > MAX_STEPS {
        lines += &format!("  {sign} {} more\n", own.len() - MAX_STEPS);
    }
    lines
}

fn target_changes(old: &Snapshot, new: &Snapshot) -> String {
    let gone = old
        .targets
        .keys()
        .filter(|&target| !new.targets.contains_key(target));
    let added = new
        .targets
        .keys()
        .filter(|&target| !old.targets.contains_key(target) && !old.has_conflict);
    gone.map(|target| format!("`{target}` is no longer a target\n"))
        .chain(added.map(|target| format!("`{target}` is a new target\n")))
        .collect()
}

/// The lines, and whether a reply that had a value no longer gives it.
fn reply_changes(old: &Snapshot, new: &Snapshot) -> (String, bool) {
    let (mut lines, mut has_lost_one) = (String::new(), false);
    for reply in &new.replies {
        let change = match old
            .replies
            .iter()
            .find(|earlier| earlier.is_same_reply(reply))
        {
            Some(earlier) if earlier.decoded == reply.decoded => continue,
            Some(earlier) => {
                has_lost_one |= matches!(earlier.decoded, Decoding::Value(_));
                format!("gave {}, and now gives {}", earlier.decoded, reply.decoded)
            }
            None => "is new".to_owned(),
        };
        lines += &format!(
            "the recorded reply {} from {} {change}\n",
            reply.id, reply.target
        );
    }
    (lines, has_lost_one)
}
