//! The files that one input refers to, each read once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use schemalect_normalizer::{Arena, Json, Reference, push_step};

use super::boundary::Boundary;
use super::source::{Source, has_schema_extension};
use crate::error::{Error, InFile, Result};
use crate::file::name_of;

/// A longer chain of references is a loop.
const MAX_HOPS: usize = 32;

/// Where something was written.
#[derive(Clone, Debug)]
pub(super) struct Origin {
    /// `None` for the input's own file.
    pub source: Option<Arc<Source>>,
    pub pointer: String,
}

/// A value of a file, and its place.
#[derive(Clone)]
pub(super) struct Part<'a> {
    pub file: PathBuf,
    pub pointer: String,
    pub json: Json<'a>,
}

impl<'a> Part<'a> {
    pub fn get(&self, key: &str) -> Option<Part<'a>> {
        Some(self.below(key, self.json.get(key).filter(|value| !value.is_null())?))
    }

    pub fn text(&self, key: &str) -> Option<&'a str> {
        self.json.get(key)?.as_str()
    }

    pub fn members(&self) -> impl Iterator<Item = (&'a str, Part<'a>)> {
        self.json
            .members()
            .iter()
            .map(|&(key, value)| (key, self.below(key, value)))
    }

    pub fn items(&self) -> impl Iterator<Item = Part<'a>> {
        self.json
            .items()
            .iter()
            .enumerate()
            .map(|(index, &item)| self.below(&index.to_string(), item))
    }

    fn below(&self, step: &str, json: Json<'a>) -> Part<'a> {
        let mut pointer = self.pointer.clone();
        push_step(&mut pointer, step);
        Part {
            file: self.file.clone(),
            pointer,
            json,
        }
    }
}

pub(super) struct Files<'a> {
    pub arena: &'a Arena,
    boundary: &'a Boundary,
    /// `None` for a path that is no file of schemas.
    real_paths: HashMap<PathBuf, Option<PathBuf>>,
    /// By real path.
    read: HashMap<PathBuf, (Option<Arc<Source>>, Json<'a>)>,
    /// What stands in for what is written, by real path and JSON Pointer.
    replaced: HashMap<(PathBuf, String), Json<'a>>,
    /// The files behind the addresses that [`reference_to`](Self::reference_to) has made up.
    addresses: HashMap<String, PathBuf>,
}

impl<'a> Files<'a> {
    pub fn new(arena: &'a Arena, boundary: &'a Boundary) -> Self {
        Files {
            arena,
            boundary,
            real_paths: HashMap::new(),
            read: HashMap::new(),
            replaced: HashMap::new(),
            addresses: HashMap::new(),
        }
    }

    /// Takes `json` for what the input's own file holds, and gives the file's real path.
    pub fn add_own(&mut self, path: &Path, json: Json<'a>) -> PathBuf {
        // Standard input has none.
        let real_path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        self.real_paths
            .insert(path.to_owned(), Some(real_path.clone()));
        self.read.insert(real_path.clone(), (None, json));
        real_path
    }

    fn real_path(&mut self, file: &Path) -> Option<PathBuf> {
        let find = || {
            file.canonicalize()
                .ok()
                .filter(|real| real.is_file() && has_schema_extension(real))
        };
        self.real_paths
            .entry(file.to_owned())
            .or_insert_with(find)
            .clone()
    }

    /// The path and the real path of the file that an address in `from` names. A URL or an absolute
    /// path names none.
    pub fn named_by(&mut self, address: &str, from: &Path) -> Option<(PathBuf, PathBuf)> {
        let relative = percent_decode_str(address).decode_utf8_lossy();
        let file = match &*relative {
            "" => from.to_owned(),
            _ if self.addresses.contains_key(address) => self.addresses[address].clone(),
            _ if relative.contains(':') || Path::new(&*relative).has_root() => return None,
            relative => from.parent()?.join(relative),
        };
        let real_path = self.real_path(&file)?;
        Some((file, real_path))
    }

    /// What a file that [`named_by`](Self::named_by) gave has at a JSON Pointer.
    pub fn part(&mut self, file: &Path, pointer: &str) -> Result<Part<'a>> {
        let real_path = self
            .real_path(file)
            .expect("the file has been found before");
        if !self.read.contains_key(&real_path) {
            if !self.boundary.holds(&real_path) {
                return Err(Error::ReferenceOutside(file.to_owned()));
            }
            let source = Source::read(file)?;
            let json =
                Json::parse(self.arena, self.arena.alloc_str(source.json())).in_file(file)?;
            self.read
                .insert(real_path.clone(), (Some(Arc::new(source)), json));
        }
        let written = self.read[&real_path].1.pointer(pointer);
        match self
            .replaced
            .get(&(real_path, pointer.to_owned()))
            .copied()
            .or(written)
        {
            Some(json) => Ok(Part {
                file: file.to_owned(),
                pointer: pointer.to_owned(),
                json,
            }),
            None => Err(Error::ReferenceToNothing {
                file: name_of(file),
                pointer: pointer.to_owned(),
            }),
        }
    }

    /// What a reference in `from` names.
    pub fn target(&mut self, reference: &str, from: &Path) -> Result<Part<'a>> {
        let unfollowed = || Error::ReferenceUnfollowed(reference.to_owned());
        let Reference { address, fragment } = Reference::parse(reference).ok_or_else(unfollowed)?;
        let (file, _) = self.named_by(address, from).ok_or_else(unfollowed)?;
        self.part(&file, &fragment)
    }

    /// The part, or what it leads to if it is a reference.
    pub fn resolved(&mut self, mut part: Part<'a>) -> Result<Part<'a>> {
        for _ in 0..MAX_HOPS {
            match part.text("$ref") {
                Some(reference) => part = self.target(reference, &part.file)?,
                None => return Ok(part),
            }
        }
        Err(Error::ReferenceUnfollowed(format!("#{}", part.pointer)))
    }

    pub fn real_path_of(&self, part: &Part) -> PathBuf {
        self.real_paths[&part.file]
            .clone()
            .expect("a part's file has been found")
    }

    pub fn is_same(&self, part: &Part, other: &Part) -> bool {
        part.pointer == other.pointer && self.real_paths[&part.file] == self.real_paths[&other.file]
    }

    /// From now on, this is what stands in the part's place.
    pub fn replace(&mut self, part: Part<'a>) {
        self.replaced
            .insert((self.real_path_of(&part), part.pointer), part.json);
    }

    /// Adds a value to a part's file, under the part's name with an ending, and gives a reference to it.
    pub fn add_beside(&mut self, part: &Part<'a>, ending: &str, json: Json<'a>) -> &'a str {
        let mut pointer = match &*part.pointer {
            "" => format!(
                "/{}{ending}",
                part.file.file_stem().unwrap_or_default().display()
            ),
            pointer => format!("{pointer}{ending}"),
        };
        while self.part(&part.file, &pointer).is_ok() {
            pointer.push('_');
        }
        let added = Part {
            file: part.file.clone(),
            pointer,
            json,
        };
        self.replace(added.clone());
        self.reference_to(&added)
    }

    /// A reference that leads to the part from any file. It ends as the part's own would.
    pub fn reference_to(&mut self, part: &Part) -> &'a str {
        let file_name = part
            .file
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .replace('#', "_");
        let address = format!("file:{}/{file_name}", self.addresses.len());
        let reference = format!("{address}#{}", part.pointer.replace('%', "%25"));
        self.addresses.insert(address, part.file.clone());
        self.arena.alloc_str(&reference)
    }

    /// For a file that has been read.
    pub fn origin(&self, file: &Path, pointer: &str) -> Origin {
        let real_path = self.real_paths[file]
            .as_ref()
            .expect("the file has been found before");
        Origin {
            source: self.read[real_path].0.clone(),
            pointer: pointer.to_owned(),
        }
    }
}
