//! References to files beside a schema, made into definitions of it. Nothing is fetched from a
//! network, no absolute path is followed, and no file outside the project is read.
//!
//! `{"$ref": "user.json"}` becomes `{"$ref": "#/$defs/user"}`, with a copy of that file there.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use schemalect_normalizer::{
    Arena, Json, Keyword, Member, Reference, Rewrite, ensure_schema, pointer_steps, rewrite_schemas,
};
use schemalect_providers::Subject;

use super::boundary::Boundary;
use super::files::{Files, Origin, Part};
use crate::error::{Error, Result};

/// Where the parts of a document were written, by their JSON Pointers in it.
pub(super) type Origins = HashMap<String, Origin>;

/// Changes one schema object of a file before its references are looked at.
pub(super) type Adapter<'a> = fn(&mut Files<'a>, &Path, Json<'a>) -> Json<'a>;

/// Copies what a subject's schema names in other files into its definitions. `path` is the file
/// that holds the subject.
pub(super) fn bundle(subject: &mut Subject, path: &Path, boundary: &Boundary) -> Result<Origins> {
    if !may_refer_to_files(&subject.spec.schema) {
        return Ok(Origins::new());
    }
    let arena = Arena::new();
    let schema = Json::parse(&arena, &subject.spec.schema)?;
    let mut bundler = Bundler::new(Files::new(&arena, boundary), schema);
    if subject.pointer.is_empty() {
        // Standard input has no real path, and nothing can refer back to it.
        bundler.root = path.canonicalize().ok().map(|file| (file, String::new()));
    }
    let mut needs = Needs::new();
    let schema = bundler.localize(schema, path, Locals::Stay, &mut needs);
    let (schema, origins) = bundler.with_definitions(schema, needs, &subject.pointer)?;
    subject.spec.schema = schema.to_string();
    Ok(origins)
}

/// A look at the compact text, which spares most schemas from being parsed here.
fn may_refer_to_files(schema: &str) -> bool {
    let mut references = schema.split(r#""$ref":""#).skip(1);
    references.any(|reference| !reference.starts_with('#'))
}

fn definitions<'a>(schema: Json<'a>, container: &str) -> &'a [Member<'a>] {
    schema.get(container).map_or(&[], Json::members)
}

/// What becomes of the references that start with `#`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Locals {
    /// They point into the schema itself.
    Stay,
    /// They point into the file around it, and what they name is copied too.
    AreCopied,
}

/// The indexes of the definitions that a schema refers to.
pub(super) type Needs = BTreeSet<usize>;

/// A part of a file that has a name among the definitions.
struct Definition<'a> {
    name: &'a str,
    file: PathBuf,
    pointer: String,
    /// Its copy and what that refers to, once it is read.
    copy: Option<(Json<'a>, Needs)>,
}

/// It may serve many schemas, and then reads each definition once.
pub(super) struct Bundler<'a> {
    pub files: Files<'a>,
    pub adapter: Option<Adapter<'a>>,
    /// The real path and the JSON Pointer of the part that becomes the root.
    pub root: Option<(PathBuf, String)>,
    /// The keyword that holds the definitions.
    container: &'static str,
    taken_names: HashSet<&'a str>,
    definitions: Vec<Definition<'a>>,
    /// By real path and JSON Pointer.
    indexes: HashMap<(PathBuf, String), usize>,
}

impl<'a> Bundler<'a> {
    /// The `schema` keeps the definitions that it has.
    pub fn new(files: Files<'a>, schema: Json<'a>) -> Self {
        let is_legacy = schema.get("definitions").is_some() && schema.get("$defs").is_none();
        let container = if is_legacy { "definitions" } else { "$defs" };
        Bundler {
            files,
            adapter: None,
            root: None,
            container,
            taken_names: definitions(schema, container)
                .iter()
                .map(|&(name, _)| name)
                .collect(),
            definitions: Vec::new(),
            indexes: HashMap::new(),
        }
    }

    /// A schema that is written in `file`, with each reference to a file pointing into the bundle.
    pub fn localize(
        &mut self,
        schema: Json<'a>,
        file: &Path,
        locals: Locals,
        needs: &mut Needs,
    ) -> Json<'a> {
        let arena = self.files.arena;
        rewrite_schemas(arena, schema, &mut |mut subschema| {
            if let Some(adapt) = self.adapter {
                subschema = adapt(&mut self.files, file, subschema);
            }
            if let Some(written) = subschema.get("$ref").and_then(Json::as_str)
                && (locals == Locals::AreCopied || !written.starts_with('#'))
                && let Some(local) = self.local_reference(written, file, needs)
            {
                subschema = subschema.with(arena, "$ref", Json::String(arena.alloc_str(&local)));
            }
            Rewrite::Enter(subschema)
        })
    }

    /// `None` for a reference that names no file, which is left for the normalizer.
    fn local_reference(&mut self, written: &str, from: &Path, needs: &mut Needs) -> Option<String> {
        let Reference { address, fragment } = Reference::parse(written)?;
        let (file, real_path) = self.files.named_by(address, from)?;
        match &self.root {
            Some((root, pointer)) if *root == real_path && pointer.is_empty() => {
                return Some(format!(
                    "#{}",
                    written[address.len()..].trim_start_matches('#')
                ));
            }
            Some((root, pointer)) if *root == real_path && *pointer == fragment => {
                return Some("#".to_owned());
            }
            _ => {}
        }
        let key = (real_path, fragment.to_string());
        let index = self
            .indexes
            .get(&key)
            .copied()
            .unwrap_or(self.definitions.len());
        if index == self.definitions.len() {
            let name = self.new_name(&file, &fragment);
            self.definitions.push(Definition {
                name,
                file,
                pointer: fragment.into_owned(),
                copy: None,
            });
            self.indexes.insert(key, index);
        }
        needs.insert(index);
        Some(format!(
            "#/{}/{}",
            self.container, self.definitions[index].name
        ))
    }

    /// A part is named after its last key, and a whole file after itself. A second `user` is
    /// `user_2`.
    fn new_name(&mut self, file: &Path, pointer: &str) -> &'a str {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let preferred = pointer_steps(pointer)
            .last()
            .unwrap_or(stem)
            .replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let mut name = preferred.clone();
        let mut number = 1;
        while self.taken_names.contains(name.as_str()) {
            number += 1;
            name = format!("{preferred}_{number}");
        }
        let name = &*self.files.arena.alloc_str(&name);
        self.taken_names.insert(name);
        name
    }

    /// The schema with all that it needs as definitions, and where those are from. It stands at
    /// `pointer` in its document.
    pub fn with_definitions(
        &mut self,
        schema: Json<'a>,
        mut needs: Needs,
        pointer: &str,
    ) -> Result<(Json<'a>, Origins)> {
        let mut pending = Vec::from_iter(needs.iter().copied());
        while let Some(index) = pending.pop() {
            let further = self.needs_of(index)?;
            pending.extend(further.into_iter().filter(|&index| needs.insert(index)));
        }
        let mut needed = Vec::from_iter(needs.into_iter().map(|index| &self.definitions[index]));
        if self.adapter.is_some() {
            // Otherwise a change to one operation could reorder the definitions of another.
            needed.sort_by_key(|definition| definition.name);
        }
        let mut members = definitions(schema, self.container).to_vec();
        let mut origins = Origins::new();
        for Definition {
            name,
            file,
            pointer: written_at,
            copy,
        } in &needed
        {
            members.extend(copy.as_ref().map(|&(json, _)| (*name, json)));
            origins.insert(
                format!("{pointer}/{}/{name}", self.container),
                self.files.origin(file, written_at),
            );
        }
        if needed.is_empty() {
            return Ok((schema, origins));
        }
        let arena = self.files.arena;
        Ok((
            schema.with(arena, self.container, Json::object(arena, members)),
            origins,
        ))
    }

    /// Makes a definition's copy, unless it has one.
    fn needs_of(&mut self, index: usize) -> Result<Needs> {
        let Definition {
            file,
            pointer,
            copy,
            ..
        } = &self.definitions[index];
        if let Some((_, needs)) = copy {
            return Ok(needs.clone());
        }
        let part = self.files.part(file, pointer)?;
        let mut needs = Needs::new();
        let copy = self.copy_of(&part, &mut needs)?;
        self.definitions[index].copy = Some((copy, needs.clone()));
        Ok(needs)
    }

    /// A part of a file as a schema of the bundle.
    pub fn copy_of(&mut self, part: &Part<'a>, needs: &mut Needs) -> Result<Json<'a>> {
        // Otherwise a string or a table of settings would be copied into every report.
        ensure_schema(part.json).map_err(|cause| Error::ReferenceToNoSchema {
            file: crate::file::name_of(&part.file),
            cause: cause.within(&part.pointer),
        })?;
        let json = part.json.without(self.files.arena, belongs_to_its_file);
        Ok(self.localize(json, &part.file, Locals::AreCopied, needs))
    }
}

/// Whether a member is left out of a copy: `$schema`, `$id` and the definitions. Each definition
/// that the copy refers to is copied by itself.
fn belongs_to_its_file(key: &str, value: Json) -> bool {
    match Keyword::of(key) {
        Keyword::Schema | Keyword::Id | Keyword::LegacyId => value.as_str().is_some(),
        keyword => keyword.holds_definitions(),
    }
}
