//! The edits that end a finding and keep a schema's meaning.
//!
//! An edit is made only if the schemas are then proven to allow the same values, and no provider has a
//! new kind of finding.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use schemalect_normalizer::diff::{Aspect, Compatibility, Difference, diff};
use schemalect_normalizer::{Arena, Json, Types};
use schemalect_providers::Subject;
use schemalect_providers::check::Finding;

use super::Checker;
use super::edits::{Entry, Splice, apply};
use crate::error::{Error, InFile, Result};
use crate::file;
use crate::input::{Input, Inputs, ReadOptions};

/// Finding the edits that fail can take as many tries as there are edits, and each try reads the whole file.
const MAX_TRIES: usize = 64;

/// A file that was edited.
#[derive(Debug)]
#[non_exhaustive]
pub struct Fixed {
    /// The file.
    pub path: PathBuf,
    /// How many edits were made.
    pub edits: usize,
}

/// The splices that together end one finding.
type Edit = Vec<Splice>;
/// How many findings there are by schema, rule and provider.
type Tally = HashMap<(Option<usize>, &'static str, String), usize>;

impl Checker<'_> {
    /// Edits the inputs that are plain files, and says how that went for each that had anything to edit.
    pub fn fix(&self, inputs: &Inputs) -> Vec<Result<Fixed>> {
        let mut referred_to: HashMap<PathBuf, Vec<&str>> = HashMap::new();
        for (file, pointer) in inputs
            .read
            .iter()
            .flat_map(Input::imported_parts)
            .filter(|(_, pointer)| !pointer.is_empty())
        {
            referred_to
                .entry(file.canonicalize().unwrap_or_default())
                .or_default()
                .push(pointer);
        }
        let fix = |input: &Input| {
            let shared = input
                .source
                .path()
                .canonicalize()
                .ok()
                .and_then(|file| referred_to.get(&file));
            self.fix_file(input, &inputs.options, shared.map_or(&[], Vec::as_slice))
                .transpose()
        };
        inputs
            .read
            .par_iter()
            .filter(|input| input.is_plain_file())
            .filter_map(fix)
            .collect()
    }

    /// Other files refer to the `shared` parts. The proof says nothing of those uses, so they are left alone.
    fn fix_file(
        &self,
        input: &Input,
        options: &ReadOptions,
        shared: &[&str],
    ) -> Result<Option<Fixed>> {
        let findings = self.findings(input);
        let arena = Arena::new();
        let json = Json::parse(&arena, input.source.json())?;
        let is_private = |finding: &&Finding| {
            let place = Path::new(&finding.location);
            !shared
                .iter()
                .any(|part| place.starts_with(part) || Path::new(part).starts_with(place))
        };
        let mut edits = Vec::from_iter(
            findings
                .iter()
                .filter(is_private)
                .filter_map(|finding| edit_for(finding, input, json)),
        );
        edits.sort_by_key(|edit| edit[0].0.start);
        edits.dedup();

        // All are tried together, and a group that fails is tried in halves.
        let mut best = (tally(&findings), Vec::<&Edit>::new(), String::new());
        let mut groups = vec![&edits[..]];
        for _ in 0..MAX_TRIES {
            let Some(group @ [_, ..]) = groups.pop() else {
                break;
            };
            let tried = Vec::from_iter(best.1.iter().copied().chain(group));
            match self
                .try_edits(input, options, &tried)
                .filter(|(after, _)| is_better(after, &best.0))
            {
                Some((after, text)) => best = (after, tried, text),
                None if group.len() > 1 => groups.extend(group.chunks(group.len().div_ceil(2))),
                None => {}
            }
        }
        let (_, made, text) = best;
        if made.is_empty() {
            return Ok(None);
        }
        let path = input.source.path();
        let bytes = std::fs::read(path).in_file(path)?;
        let Some(Ok(byte_order_mark)) = bytes
            .strip_suffix(input.source.text().as_bytes())
            .map(str::from_utf8)
        else {
            return Err(Error::NotEditable).in_file(path);
        };
        file::replace(path, &format!("{byte_order_mark}{text}"))?;
        Ok(Some(Fixed {
            path: path.to_owned(),
            edits: made.len(),
        }))
    }

    /// The findings and the text after the edits; `None` unless the meaning is kept.
    fn try_edits(
        &self,
        input: &Input,
        options: &ReadOptions,
        edits: &[&Edit],
    ) -> Option<(Tally, String)> {
        let text = apply(
            input.source.text(),
            edits.iter().copied().flatten().collect(),
        )?;
        let edited = input.with_text(text.clone(), options).ok()?;
        let (before, after) = (&input.document.subjects, &edited.document.subjects);
        let keeps_meaning = before.len() == after.len()
            && std::iter::zip(before, after).all(|(before, after)| mean_the_same(before, after));
        keeps_meaning.then(|| (tally(&self.findings(&edited)), text))
    }
}

fn mean_the_same(before: &Subject, after: &Subject) -> bool {
    let is_harmless = |difference: &Difference| {
        difference.aspect != Aspect::Annotation
            && difference
                .old_values
                .verdict
                .and(difference.old_readers.verdict)
                == Compatibility::Compatible
    };
    before.spec == after.spec
        || (before.spec.name == after.spec.name
            && diff(&before.spec.schema, &after.spec.schema)
                .is_ok_and(|found| found.iter().all(is_harmless)))
}

fn tally(findings: &[Finding]) -> Tally {
    let mut tally = Tally::new();
    for finding in findings {
        for concern in &finding.targets {
            *tally
                .entry((finding.subject, finding.rule, concern.target.clone()))
                .or_default() += 1;
        }
    }
    tally
}

fn is_better(after: &Tally, before: &Tally) -> bool {
    after != before
        && after
            .iter()
            .all(|(key, count)| before.get(key).is_some_and(|earlier| count <= earlier))
}

fn edit_for(finding: &Finding, input: &Input, json: Json) -> Option<Edit> {
    // A finding is at a keyword, or at its schema.
    let is_at_keyword = finding
        .location
        .rsplit_once('/')
        .filter(|_| !matches!(json.pointer(&finding.location), Some(Json::Object(_))));
    let node = is_at_keyword.map_or(&*finding.location, |(node, _)| node);
    let schema = json.pointer(node)?;
    let entry = |key: &str| Entry::at(&input.source, &format!("{node}/{key}"));
    match finding.rule {
        "const" if schema.get("enum").is_none() => {
            let constant = entry("const")?;
            Some(vec![
                constant.rename("enum"),
                constant.set(format!("[{}]", constant.value()?))?,
            ])
        }
        "oneOf" if schema.get("anyOf").is_none() => Some(vec![entry("oneOf")?.rename("anyOf")]),
        "untyped-enum" | "missing-type" if schema.get("type").is_none() => {
            let constant = schema.get("const");
            let literals = schema.get("enum").map_or(constant.as_slice(), Json::items);
            let types = literals
                .iter()
                .map(|&literal| Types::of(literal))
                .reduce(|all, one| all | one);
            let name = types
                .filter(|&types| types.is_single() && types != Types::NULL)?
                .name();
            let first = entry("enum").or_else(|| entry("const"))?;
            Some(vec![first.insert_before("type", &first.word(name))])
        }
        "upper-case-type" => {
            let types = entry("type")?;
            Some(vec![types.set(types.value()?.to_lowercase())?])
        }
        "nullable" if schema.get("nullable") == Some(Json::Bool(false)) => {
            Some(vec![entry("nullable")?.remove()?])
        }
        "nullable" if schema.get("type")?.as_str().is_some() => {
            let types = entry("type")?;
            Some(vec![
                types.set(format!("[{},{}\"null\"]", types.value()?, types.gap()))?,
                entry("nullable")?.remove()?,
            ])
        }
        "root-without-properties" => Some(vec![entry("type")?.insert_before("properties", "{}")]),
        // In a file of its own, an editor reads the draft from there.
        "$schema" if finding.tool.is_some() => Some(vec![entry("$schema")?.remove()?]),
        _ => None,
    }
}
