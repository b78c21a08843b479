//! References to files beside a schema, made into definitions of it. Nothing is fetched from a
//! network, no absolute path is followed, and no file outside the project is read.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use percent_encoding::percent_decode_str;
use schemalect::{
    Arena, Json, Keyword, Reference, Rewrite, Subject, ensure_schema, pointer_steps,
    rewrite_schemas,
};

use super::{Boundary, Source, has_schema_extension};

/// A part of another file that now stands in the document.
pub struct Import {
    pub placed_at: String,
    pub source: Arc<Source>,
    pub pointer: String,
}

/// Copies what a subject's schema names in other files into its definitions. `path` is its own file.
pub fn bundle(subject: &mut Subject, path: &Path, boundary: &Boundary) -> Result<Vec<Import>> {
    let mut references = subject.spec.schema.split(r#""$ref":""#).skip(1);
    if references.all(|reference| reference.starts_with('#')) {
        return Ok(Vec::new());
    }
    let arena = Arena::new();
    let schema = Json::parse(&arena, &subject.spec.schema)?;
    let is_legacy = schema.get("definitions").is_some() && schema.get("$defs").is_none();
    let container = if is_legacy { "definitions" } else { "$defs" };
    let own_definitions = |schema| Json::get(schema, container).map_or(&[][..], Json::members);
    let mut bundler = Bundler {
        arena: &arena,
        boundary,
        home: path
            .canonicalize()
            .ok()
            .filter(|_| subject.pointer.is_empty()),
        container,
        taken_names: own_definitions(schema)
            .iter()
            .map(|&(name, _)| name)
            .collect(),
        names: HashMap::new(),
        pending: Vec::new(),
        files: HashMap::new(),
    };
    let schema = bundler.localize(schema, Origin::Home(path));

    let mut copies = Vec::new();
    let mut imports = Vec::new();
    while let Some(wanted) = bundler.pending.pop() {
        let (source, part) = bundler.read(&wanted)?;
        copies.push((
            wanted.position,
            wanted.name,
            bundler.localize(part, Origin::Imported(&wanted.file)),
        ));
        imports.push(Import {
            placed_at: format!("{}/{container}/{}", subject.pointer, wanted.name),
            source,
            pointer: wanted.pointer,
        });
    }
    copies.sort_by_key(|&(position, ..)| position);
    let copies = copies.into_iter().map(|(_, name, copy)| (name, copy));
    let definitions = Json::object(
        &arena,
        own_definitions(schema).iter().copied().chain(copies),
    );
    let bundled = if imports.is_empty() {
        schema
    } else {
        schema.with(&arena, container, definitions)
    };
    subject.spec.schema = bundled.to_string();
    Ok(imports)
}

/// The file in which a reference is written.
#[derive(Clone, Copy)]
enum Origin<'p> {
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
    /// The real path of the file that is the schema itself.
    home: Option<PathBuf>,
    container: &'static str,
    taken_names: HashSet<&'a str>,
    /// By real path and JSON Pointer.
    names: HashMap<(PathBuf, String), &'a str>,
    pending: Vec<Wanted<'a>>,
    files: HashMap<PathBuf, (Arc<Source>, Json<'a>)>,
}

impl<'a> Bundler<'a> {
    /// The schema with each reference to a file pointing into the bundle.
    fn localize(&mut self, schema: Json<'a>, origin: Origin) -> Json<'a> {
        let arena = self.arena;
        rewrite_schemas(arena, schema, &mut |schema| {
            let reference = schema.get("$ref").and_then(Json::as_str);
            Rewrite::Enter(
                match reference.and_then(|reference| self.local_reference(reference, origin)) {
                    Some(local) => {
                        schema.with(arena, "$ref", Json::String(arena.alloc_str(&local)))
                    }
                    None => schema,
                },
            )
        })
    }

    /// `None` for a reference that names no file, which is left for the normalizer.
    fn local_reference(&mut self, written: &str, origin: Origin) -> Option<String> {
        let Reference { address, fragment } = Reference::parse(written)?;
        let relative = percent_decode_str(address).decode_utf8_lossy();
        let file = match origin {
            _ if relative.contains(':') || Path::new(&*relative).has_root() => return None,
            Origin::Home(_) if address.is_empty() => return None,
            Origin::Imported(file) if address.is_empty() => file.to_owned(),
            Origin::Home(file) | Origin::Imported(file) => file.parent()?.join(&*relative),
        };
        let real_path = file
            .canonicalize()
            .ok()
            .filter(|real| real.is_file() && has_schema_extension(real))?;
        if Some(&real_path) == self.home.as_ref() {
            return Some(format!(
                "#{}",
                written[address.len()..].trim_start_matches('#')
            ));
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

    /// A part is named after its last key, and a whole file after itself.
    fn new_name(&mut self, file: &Path, pointer: &str) -> &'a str {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let wish = pointer_steps(pointer)
            .last()
            .unwrap_or(stem)
            .replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let mut name = wish.clone();
        for number in 2.. {
            if !self.taken_names.contains(name.as_str()) {
                break;
            }
            name = format!("{wish}_{number}");
        }
        let name = &*self.arena.alloc_str(&name);
        self.taken_names.insert(name);
        name
    }

    fn read(&mut self, wanted: &Wanted) -> Result<(Arc<Source>, Json<'a>)> {
        let Wanted { file, pointer, .. } = wanted;
        if !self.files.contains_key(file) {
            ensure!(
                self.boundary.holds(&file.canonicalize()?),
                "a reference leads to {}, which is outside the project; --ref-dir allows a further folder",
                file.display()
            );
            let source = Source::read(file)?;
            let json = Json::parse(self.arena, self.arena.alloc_str(source.json()))
                .with_context(|| source.name())?;
            self.files.insert(file.clone(), (Arc::new(source), json));
        }
        let (source, json) = self.files[file].clone();
        let part = json
            .pointer(pointer)
            .with_context(|| format!("{} has nothing at #{pointer}", source.name()))?;
        // A string or a table of settings would be copied into every report.
        ensure_schema(part).map_err(|cause| {
            anyhow!(
                "a reference leads to {}{}",
                source.name(),
                cause.within(pointer)
            )
        })?;
        Ok((source, part.without(self.arena, belongs_to_its_file)))
    }
}

/// A part leaves its file's name, draft and definitions behind. What it uses of those is copied too.
fn belongs_to_its_file(key: &str, value: Json) -> bool {
    match Keyword::of(key) {
        Keyword::Schema | Keyword::Id | Keyword::LegacyId => value.as_str().is_some(),
        keyword => keyword.holds_definitions(),
    }
}
