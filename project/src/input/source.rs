//! The text of one file, as written and as JSON.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use schemalect_normalizer::{Arena, Json, blank_comments};
use schemalect_providers::{Document, Wire};
use serde::de::DeserializeOwned;

use super::spans::{self, Spans};
use super::yaml;
use crate::error::{Error, InFile, Result};
use crate::file;

/// The text of a JSON or YAML file.
#[derive(Debug)]
pub struct Source {
    path: PathBuf,
    text: String,
    language: Language,
    /// The number of its line, if it is one line of a batch file.
    batch_line: Option<usize>,
    /// The JSON, if the text is YAML or has comments.
    converted: Option<String>,
    spans: OnceLock<Spans>,
    line_starts: OnceLock<Vec<usize>>,
    /// How many characters precede each block of bytes. In minified JSON, all is on one line.
    characters_by_block: OnceLock<Vec<usize>>,
}

/// One line of a source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Its number, from 1.
    pub number: usize,
    /// Its bytes in the text, without the line break.
    pub range: Range<usize>,
}

/// A place in a source, as an editor counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
}

#[derive(Clone, Copy, Debug)]
enum Language {
    Json,
    Yaml,
}

impl Language {
    fn by_extension(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "json" => Some(Language::Json),
            "yaml" | "yml" => Some(Language::Yaml),
            _ => None,
        }
    }

    /// JSON starts with a bracket, or with the slash of a comment.
    fn by_first_character(text: &str) -> Self {
        if text.trim_start().starts_with(['{', '[', '/']) {
            Language::Json
        } else {
            Language::Yaml
        }
    }
}

pub(super) fn has_schema_extension(path: &Path) -> bool {
    Language::by_extension(path).is_some()
}

/// Reads a file that is no schema, such as a scenario, from TOML, JSON or YAML.
pub fn read_data<T: DeserializeOwned>(path: &Path) -> Result<T> {
    if path
        .extension()
        .is_some_and(|extension| extension == "toml")
    {
        toml::from_str(&file::read(path)?).in_file(path)
    } else {
        serde_json::from_str(Source::read(path)?.json()).in_file(path)
    }
}

impl Source {
    pub(super) fn read(path: &Path) -> Result<Self> {
        Source::new(path.to_owned(), file::read(path)?).in_file(path)
    }

    /// The path's extension says whether the text is YAML. Failing that, its first character does.
    pub fn new(path: PathBuf, text: String) -> Result<Self> {
        if text.trim().is_empty() {
            return Err(Error::Empty);
        }
        let language =
            Language::by_extension(&path).unwrap_or_else(|| Language::by_first_character(&text));
        let converted = match language {
            Language::Yaml => Some(yaml::to_json(&text)?),
            Language::Json if Json::parse(&Arena::new(), &text).is_ok() => None,
            Language::Json => Some(blank_comments(&text)),
        };
        Ok(Source {
            path,
            text,
            language,
            batch_line: None,
            converted,
            spans: OnceLock::new(),
            line_starts: OnceLock::new(),
            characters_by_block: OnceLock::new(),
        })
    }

    /// A source for each line, if this is a batch file: it has several lines, and the first is a
    /// whole request.
    pub(super) fn batch_lines(&self, wire: Option<Wire>) -> Option<Vec<Source>> {
        let numbered = (1..).zip(self.text.lines());
        let lines = numbered.filter(|(_, line)| !line.trim().is_empty());
        let mut first_two = lines.clone();
        let ((_, first), _) = (first_two.next()?, first_two.next()?);
        if !first.trim_end().ends_with('}') || !Document::is_request(first, wire) {
            return None;
        }
        let of_line = |(number, line): (usize, &str)| Source {
            path: self.path.clone(),
            text: line.to_owned(),
            language: Language::Json,
            batch_line: Some(number),
            converted: None,
            spans: OnceLock::new(),
            line_starts: OnceLock::new(),
            characters_by_block: OnceLock::new(),
        };
        Some(lines.map(of_line).collect())
    }

    /// Its name, and its line if it is one of a batch file.
    pub(super) fn title(&self) -> String {
        match self.batch_line {
            Some(number) => format!("{}:{number}", self.name()),
            None => self.name(),
        }
    }

    /// The path as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The name by which messages call it.
    pub fn name(&self) -> String {
        file::name_of(&self.path)
    }

    /// The text as written.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn json(&self) -> &str {
        self.converted.as_deref().unwrap_or(&self.text)
    }

    /// The bytes of the key that a JSON Pointer leads to. If there is no such key, they are those
    /// of the nearest parent, or at last the first character of the text.
    pub fn span(&self, mut pointer: &str) -> Range<usize> {
        loop {
            if let Some(span) = self.key_span(pointer) {
                return span;
            }
            let Some((parent, _)) = pointer.rsplit_once('/') else {
                let start = self.text.len() - self.text.trim_start().len();
                return start..self.text.ceil_char_boundary(start + 1);
            };
            pointer = parent;
        }
    }

    pub(crate) fn key_span(&self, pointer: &str) -> Option<Range<usize>> {
        let spans = self.spans.get_or_init(|| match self.language {
            Language::Yaml => spans::of_yaml(&self.text),
            // Comments become spaces, so each offset in the JSON holds for the text too.
            Language::Json => spans::of_json(self.json()),
        });
        spans.get(pointer).cloned()
    }

    pub(crate) fn is_json(&self) -> bool {
        matches!(self.language, Language::Json)
    }

    pub(super) fn is_batch_line(&self) -> bool {
        self.batch_line.is_some()
    }

    /// The line that holds a byte.
    pub fn line(&self, offset: usize) -> Line {
        let starts = self.line_starts.get_or_init(|| {
            let after_breaks = self.text.match_indices('\n').map(|(index, _)| index + 1);
            std::iter::once(0).chain(after_breaks).collect()
        });
        let number = starts.partition_point(|&start| start <= offset);
        let start = starts[number - 1];
        let next_start = starts.get(number).copied().unwrap_or(self.text.len());
        let content = self.text[start..next_start].trim_end_matches(['\r', '\n']);
        Line {
            number: self.batch_line.unwrap_or(number),
            range: start..start + content.len(),
        }
    }

    /// The line and column of a byte.
    pub fn position(&self, offset: usize) -> Position {
        let line = self.line(offset);
        Position {
            line: line.number,
            column: self.characters_before(offset) - self.characters_before(line.range.start) + 1,
        }
    }

    fn characters_before(&self, offset: usize) -> usize {
        const BLOCK: usize = 1024;
        let between = |start, end| {
            let boundary = |offset| self.text.floor_char_boundary(offset);
            self.text[boundary(start)..boundary(end)].chars().count()
        };
        let counts = self.characters_by_block.get_or_init(|| {
            let mut counts = vec![0];
            for block in 0..self.text.len() / BLOCK {
                counts.push(counts[block] + between(block * BLOCK, (block + 1) * BLOCK));
            }
            counts
        });
        counts[offset / BLOCK] + between(offset - offset % BLOCK, offset)
    }
}
