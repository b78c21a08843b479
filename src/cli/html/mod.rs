//! One self-contained page: a matrix of schemas by providers, and for each cell the original
//! beside the wire form. The template escapes what it prints, and the script sets only text.

use anyhow::Result;
use schemalect::{Compiled, Profile, Purpose, Subject};
use serde::Serialize;

use super::table::Mark;

#[derive(Serialize)]
pub struct Page {
    title: &'static str,
    summary: String,
    columns: Vec<String>,
    pub rows: Vec<Row>,
}

/// One schema. Many of its cells say the same, so texts are kept once and named by index.
#[derive(Serialize)]
pub struct Row {
    label: String,
    /// The schema as written, and then those shown beside it.
    texts: Vec<String>,
    notes: Vec<Note>,
    cells: Vec<StoredCell>,
}

pub struct Cell {
    pub mark: Mark,
    pub notes: Vec<Note>,
    /// The heading and the JSON text of the schema to show beside the original.
    pub beside: Option<(&'static str, String)>,
}

#[derive(Serialize)]
struct StoredCell {
    mark: Mark,
    notes: Vec<usize>,
    beside: Option<(&'static str, usize)>,
}

#[derive(PartialEq, Serialize)]
pub struct Note {
    /// A JSON Pointer into the original.
    at: Option<String>,
    kind: &'static str,
    text: String,
}

impl Note {
    pub fn new(at: Option<&str>, kind: &'static str, text: String) -> Self {
        Note {
            at: at.map(str::to_owned),
            kind,
            text,
        }
    }
}

impl Cell {
    /// A cell that also shows the wire form, and explains each change.
    pub fn of_wire_form(
        mark: Mark,
        mut notes: Vec<Note>,
        subject: &Subject,
        profile: &Profile,
        purpose: Purpose,
    ) -> Self {
        let compiled = Compiled::from_text(
            &subject.spec.schema,
            profile.dialect(subject.purpose_given(purpose)),
        )
        .ok();
        let changes = compiled.iter().flat_map(Compiled::changes);
        notes.extend(changes.map(|change| {
            Note::new(
                Some(&change.location),
                change.effect.name(),
                change.message.clone(),
            )
        }));
        Cell {
            mark,
            notes,
            beside: compiled.map(|own| ("Wire form", own.wire_text().to_owned())),
        }
    }
}

fn intern<T: PartialEq>(all: &mut Vec<T>, item: T) -> usize {
    all.iter().position(|own| *own == item).unwrap_or_else(|| {
        all.push(item);
        all.len() - 1
    })
}

impl Row {
    pub fn new(label: String, schema: &str) -> Self {
        Row {
            label,
            texts: vec![schema.to_owned()],
            notes: Vec::new(),
            cells: Vec::new(),
        }
    }

    pub fn push(&mut self, cell: Cell) {
        let notes = cell
            .notes
            .into_iter()
            .map(|note| intern(&mut self.notes, note))
            .collect();
        let beside = cell
            .beside
            .map(|(heading, text)| (heading, intern(&mut self.texts, text)));
        self.cells.push(StoredCell {
            mark: cell.mark,
            notes,
            beside,
        });
    }
}

impl Page {
    pub fn new<'c>(
        title: &'static str,
        summary: String,
        columns: impl Iterator<Item = &'c str>,
    ) -> Self {
        Page {
            title,
            summary,
            columns: columns.map(str::to_owned).collect(),
            rows: Vec::new(),
        }
    }

    pub fn render(&self) -> Result<String> {
        // Without `<`, nothing in the data can end its element.
        let data = serde_json::to_string(self)?.replace('<', "\\u003c");
        let own = |text: &str| minijinja::Value::from_safe_string(text.to_owned());
        let page = minijinja::Value::from(minijinja::value::Serde(self));
        let context = minijinja::context! { page, data => own(&data), style => own(include_str!("page.css")), script => own(include_str!("page.js")) };
        Ok(minijinja::Environment::new().render_named_str(
            "page.html",
            include_str!("page.html"),
            context,
        )?)
    }
}
