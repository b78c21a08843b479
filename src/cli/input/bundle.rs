//! References to files beside a schema, made into definitions of it. Nothing is fetched from a
//! network, no absolute path is followed, and no file outside the project is read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use percent_encoding::percent_decode_str;
use schemalect::{Arena, DocumentError, Json, Subject, ensure_schema, pointer_steps};
use serde_json::{Map, Value};

use super::{Boundary, Source, has_schema_extension};

/// A part of another file that now stands in the document.
pub struct Import {
    pub placed_at: String,
    pub source: Arc<Source>,
    pub pointer: String,
}

pub fn bundle(subject: &mut Subject, path: &Path, boundary: &Boundary) -> Result<Vec<Import>> {
    let text = &subject.spec.schema;
    if text
        .split(r#""$ref":""#)
        .skip(1)
        .all(|reference| reference.starts_with('#'))
    {
        return Ok(Vec::new());
    }
    let mut schema = schemalect::parse_value(text).map_err(|error| anyhow!("{error}"))?;
    let container = if schema.get("definitions").is_some() && schema.get("$defs").is_none() {
        "definitions"
    } else {
        "$defs"
    };
    let definitions = schema
        .get(container)
        .and_then(Value::as_object)
        .cloned()
        .unwrap_or_default();
    let home = path
        .canonicalize()
        .ok()
        .filter(|_| subject.pointer.is_empty());
    let mut bundler = Bundler {
        home,
        container,
        definitions,
        names: HashMap::new(),
        pending: Vec::new(),
    };
    bundler.rewrite(&mut schema, path, true);
    if let Some(Value::Object(own)) = schema.get_mut(container) {
        bundler.definitions.extend(std::mem::take(own));
    }

    let (mut files, mut imports) = (HashMap::<PathBuf, (Arc<Source>, Value)>::new(), Vec::new());
    while let Some((file, pointer, name)) = bundler.pending.pop() {
        if !files.contains_key(&file) {
            ensure!(
                boundary.holds(&file.canonicalize()?),
                "a reference leads to {}, which is outside the project; --ref-dir allows a further folder",
                file.display()
            );
            let source = Source::read(&file)?;
            let value = schemalect::parse_value(source.json())
                .map_err(|error| anyhow!("{}: {error}", source.name()))?;
            files.insert(file.clone(), (Arc::new(source), value));
        }
        let (source, value) = &files[&file];
        let mut part = value
            .pointer(&pointer)
            .with_context(|| format!("{} has nothing at #{pointer}", source.name()))?
            .clone();
        // A string or a table of settings would be copied into every report.
        ensure_schema(Json::from_value(&Arena::new(), &part)).map_err(|cause| {
            let error = DocumentError::NotASchema {
                location: pointer.clone(),
                cause,
            };
            anyhow!("a reference leads to {}{error}", source.name())
        })?;
        if let Value::Object(keywords) = &mut part {
            keywords.retain(|key, value| {
                !(["$schema", "$id", "id"].contains(&key.as_str()) && value.is_string())
                    && key != "$defs"
                    && key != "definitions"
            });
        }
        bundler.rewrite(&mut part, &file, false);
        imports.push(Import {
            placed_at: format!("{}/{container}/{name}", subject.pointer),
            source: source.clone(),
            pointer,
        });
        bundler.definitions.insert(name, part);
    }
    if let Some(root) = schema
        .as_object_mut()
        .filter(|_| !bundler.definitions.is_empty())
    {
        root.insert(container.to_owned(), bundler.definitions.into());
    }
    subject.spec.schema = schema.to_string();
    Ok(imports)
}

struct Bundler {
    /// The file that is the schema itself.
    home: Option<PathBuf>,
    container: &'static str,
    definitions: Map<String, Value>,
    names: HashMap<(PathBuf, String), String>,
    pending: Vec<(PathBuf, String, String)>,
}

impl Bundler {
    fn rewrite(&mut self, schema: &mut Value, file: &Path, is_home: bool) {
        let Value::Object(keywords) = schema else {
            return schema
                .as_array_mut()
                .into_iter()
                .flatten()
                .for_each(|item| self.rewrite(item, file, is_home));
        };
        for (keyword, value) in keywords {
            match (keyword.as_str(), value) {
                ("enum" | "const" | "default" | "examples" | "example", _) => {}
                ("$ref", Value::String(reference)) => self
                    .localized(reference, file, is_home)
                    .into_iter()
                    .for_each(|local| *reference = local),
                ("properties" | "$defs" | "definitions", Value::Object(table)) => table
                    .values_mut()
                    .for_each(|own| self.rewrite(own, file, is_home)),
                (_, inner) => self.rewrite(inner, file, is_home),
            }
        }
    }

    /// The reference as one into the bundle. What names no file is left for the normalizer.
    fn localized(&mut self, reference: &str, from: &Path, is_home: bool) -> Option<String> {
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let [address, pointer] = [address, fragment]
            .map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned());
        if address.is_empty() && is_home || address.contains(':') || Path::new(&address).has_root()
        {
            return None;
        }
        let file = if address.is_empty() {
            from.to_owned()
        } else {
            from.parent()?.join(address)
        };
        let identity = file
            .canonicalize()
            .ok()
            .filter(|file| file.is_file() && has_schema_extension(file))?;
        if Some(&identity) == self.home.as_ref() {
            return Some(format!("#{fragment}"));
        }
        let name = self
            .names
            .entry((identity, pointer.clone()))
            .or_insert_with(|| {
                let stem = file.file_stem().unwrap_or_default().to_string_lossy();
                let wish = pointer_steps(&pointer)
                    .last()
                    .unwrap_or(stem)
                    .replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
                let mut numbered = std::iter::once(wish.clone())
                    .chain((2..).map(|count| format!("{wish}_{count}")));
                let name = numbered
                    .find(|name| !self.definitions.contains_key(name))
                    .unwrap_or(wish);
                self.definitions.insert(name.clone(), Value::Null);
                self.pending.push((file, pointer, name.clone()));
                name
            });
        Some(format!("#/{}/{name}", self.container))
    }
}
