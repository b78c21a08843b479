//! References to files beside a schema, made into definitions of it. Nothing is fetched from a
//! network, no absolute path is followed, and no file outside the project is read.
//!
//! `{"$ref": "user.json"}` becomes `{"$ref": "#/$defs/user"}`, with a copy of that file there.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use schemalect_normalizer::{
    Arena, Json, Keyword, Member, Reference, Rewrite, ensure_schema, pointer_steps, rewrite_schemas,
};
use schemalect_providers::Subject;

use super::boundary::Boundary;
use super::source::{Source, has_schema_extension};
use crate::error::{Error, InFile, Result};

/// A part of another file that now stands in the document.
#[derive(Debug)]
pub(super) struct Import {
    /// The JSON Pointer of the copy in the document.
    pub placed_at: String,
    pub source: Arc<Source>,
    /// The JSON Pointer of the part in its source.
    pub pointer: String,
}

/// Copies what a subject's schema names in other files into its definitions. `path` is the file
/// that holds the subject.
pub(super) fn bundle(
    subject: &mut Subject,
    path: &Path,
    boundary: &Boundary,
) -> Result<Vec<Import>> {
    if !may_refer_to_files(&subject.spec.schema) {
        return Ok(Vec::new());
    }
    let arena = Arena::new();
    let schema = Json::parse(&arena, &subject.spec.schema)?;
    let mut bundler = Bundler::new(&arena, boundary, schema);
    if subject.pointer.is_empty() {
        // Standard input has no real path, and nothing can refer back to it.
        bundler.home = path.canonicalize().ok();
    }
    let container = bundler.container;
    let mut schema = bundler.localize(schema, Origin::Home(path));

    let mut copies = Vec::new();
    let mut imports = Vec::new();
    while let Some(wanted) = bundler.pending.pop() {
        let (source, part) = bundler.read(&wanted)?;
        let copy = bundler.localize(part, Origin::Imported(&wanted.file));
        copies.push((wanted.position, (wanted.name, copy)));
        imports.push(Import {
            placed_at: format!("{}/{container}/{}", subject.pointer, wanted.name),
            source,
            pointer: wanted.pointer,
        });
    }
    if !copies.is_empty() {
        copies.sort_by_key(|&(position, _)| position);
        let written = definitions(schema, container).iter().copied();
        let copied = copies.into_iter().map(|(_, definition)| definition);
        schema = schema.with(
            &arena,
            container,
            Json::object(&arena, written.chain(copied)),
        );
    }
    subject.spec.schema = schema.to_string();
    Ok(imports)
}

/// A look at the compact text, which spares most schemas from being parsed here.
fn may_refer_to_files(schema: &str) -> bool {
    let mut references = schema.split(r#""$ref":""#).skip(1);
    references.any(|reference| !reference.starts_with('#'))
}

fn definitions<'a>(schema: Json<'a>, container: &str) -> &'a [Member<'a>] {
    schema.get(container).map_or(&[], Json::members)
}

/// The file in which a reference is written.
#[derive(Clone, Copy)]
enum Origin<'p> {
    /// The subject's file.
    Home(&'p Path),
    Imported(&'p Path),
}

/// A part of a file that has a name among the definitions, and is yet to be read.
struct Wanted<'a> {
    file: PathBuf,
    pointer: String,
    name: &'a str,
    /// How many parts were named before it.
    position: usize,
}

struct Bundler<'a> {
    arena: &'a Arena,
    boundary: &'a Boundary,
    /// The real path of the subject's file, if the schema is that whole file.
    home: Option<PathBuf>,
    /// The keyword that holds the definitions.
    container: &'static str,
    taken_names: HashSet<&'a str>,
    /// The name of each part, by its real path and JSON Pointer.
    names: HashMap<(PathBuf, String), &'a str>,
    pending: Vec<Wanted<'a>>,
    files: HashMap<PathBuf, (Arc<Source>, Json<'a>)>,
}

impl<'a> Bundler<'a> {
    fn new(arena: &'a Arena, boundary: &'a Boundary, schema: Json<'a>) -> Self {
        let is_legacy = schema.get("definitions").is_some() && schema.get("$defs").is_none();
        let container = if is_legacy { "definitions" } else { "$defs" };
        let defined = definitions(schema, container);
        Bundler {
            arena,
            boundary,
            home: None,
            container,
            taken_names: defined.iter().map(|&(name, _)| name).collect(),
            names: HashMap::new(),
            pending: Vec::new(),
            files: HashMap::new(),
        }
    }

    /// The schema with each reference to a file pointing into the bundle.
    fn localize(&mut self, schema: Json<'a>, origin: Origin) -> Json<'a> {
        let arena = self.arena;
        rewrite_schemas(arena, schema, &mut |subschema| {
            if let Some(written) = subschema.get("$ref").and_then(Json::as_str)
                && let Some(local) = self.local_reference(written, origin)
            {
                let local = Json::String(arena.alloc_str(&local));
                return Rewrite::Enter(subschema.with(arena, "$ref", local));
            }
            Rewrite::Enter(subschema)
        })
    }

    /// `None` for a reference that names no file, which is left for the normalizer.
    fn local_reference(&mut self, written: &str, origin: Origin) -> Option<String> {
        let Reference { address, fragment } = Reference::parse(written)?;
        let file = file_at(address, origin)?;
        let real_path = file.canonicalize().ok()?;
        if !real_path.is_file() || !has_schema_extension(&real_path) {
            return None;
        }
        if Some(&real_path) == self.home.as_ref() {
            let written_fragment = written[address.len()..].trim_start_matches('#');
            return Some(format!("#{written_fragment}"));
        }
        let part = (real_path, fragment.to_string());
        if !self.names.contains_key(&part) {
            let name = self.new_name(&file, &fragment);
            self.pending.push(Wanted {
                file,
                pointer: fragment.into_owned(),
                name,
                position: self.names.len(),
            });
            self.names.insert(part.clone(), name);
        }
        Some(format!("#/{}/{}", self.container, self.names[&part]))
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
        let name = &*self.arena.alloc_str(&name);
        self.taken_names.insert(name);
        name
    }

    /// The wanted part, and the file that holds it.
    fn read(&mut self, wanted: &Wanted) -> Result<(Arc<Source>, Json<'a>)> {
        let Wanted { file, pointer, .. } = wanted;
        let (source, json) = self.read_file(file)?;
        let Some(part) = json.pointer(pointer) else {
            return Err(Error::ReferenceToNothing {
                file: source.name(),
                pointer: pointer.clone(),
            });
        };
        // Otherwise a string or a table of settings would be copied into every report.
        ensure_schema(part).map_err(|cause| Error::ReferenceToNoSchema {
            file: source.name(),
            cause: cause.within(pointer),
        })?;
        Ok((source, part.without(self.arena, belongs_to_its_file)))
    }

    fn read_file(&mut self, file: &Path) -> Result<(Arc<Source>, Json<'a>)> {
        if !self.files.contains_key(file) {
            if !self.boundary.holds(&file.canonicalize()?) {
                return Err(Error::ReferenceOutside(file.to_owned()));
            }
            let source = Source::read(file)?;
            let json =
                Json::parse(self.arena, self.arena.alloc_str(source.json())).in_file(file)?;
            self.files.insert(file.to_owned(), (Arc::new(source), json));
        }
        Ok(self.files[file].clone())
    }
}

/// The file that a reference's address names. A URL or an absolute path names none.
fn file_at(address: &str, origin: Origin) -> Option<PathBuf> {
    let relative = percent_decode_str(address).decode_utf8_lossy();
    if relative.contains(':') || Path::new(&*relative).has_root() {
        return None;
    }
    match origin {
        Origin::Home(_) if address.is_empty() => None,
        Origin::Imported(file) if address.is_empty() => Some(file.to_owned()),
        Origin::Home(file) | Origin::Imported(file) => Some(file.parent()?.join(&*relative)),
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
