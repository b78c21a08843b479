//! One self-contained page: a matrix of schemas by providers, and for each cell the original
//! beside the wire form. The template escapes what it prints, and the script sets only text.

use anyhow::Result;
use schemalect::{Compiled, Dialect, Subject};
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
    pub beside: Option<Beside>,
}

/// A schema to show beside the original.
pub struct Beside {
    pub heading: &'static str,
    /// Its JSON text.
    pub schema: String,
}

/// A cell as the page's script reads it, with indexes into its row's `notes` and `texts`.
#[derive(Serialize)]
struct StoredCell {
    mark: Mark,
    notes: Vec<usize>,
    /// The heading, and the index of the schema.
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
        dialect: &Dialect,
    ) -> Self {
        let Ok(compiled) = Compiled::from_text(&subject.spec.schema, dialect) else {
            // There is no wire form to show, and the notes say why.
            return Cell {
                mark,
                notes,
                beside: None,
            };
        };
        for change in compiled.changes() {
            let message = change.message.clone();
            notes.push(Note::new(
                Some(&change.location),
                change.effect.name(),
                message,
            ));
        }
        let beside = Some(Beside {
            heading: "Wire form",
            schema: compiled.wire_text().to_owned(),
        });
        Cell {
            mark,
            notes,
            beside,
        }
    }
}

/// The index of an item in a list, to which it is added unless it is there already.
fn intern<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    if let Some(index) = list.iter().position(|known| *known == item) {
        return index;
    }
    list.push(item);
    list.len() - 1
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
            .map(|beside| (beside.heading, intern(&mut self.texts, beside.schema)));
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
        // Without `<`, no `</script>` in the data can end its element.
        let data = serde_json::to_string(self)?.replace('<', "\\u003c");
        let unescaped = |text: &str| minijinja::Value::from_safe_string(text.to_owned());
        let page = minijinja::Value::from(minijinja::value::Serde(self));
        let context = minijinja::context! {
            page,
            data => unescaped(&data),
            style => unescaped(include_str!("page.css")),
            script => unescaped(include_str!("page.js")),
        };
        Ok(minijinja::Environment::new().render_named_str(
            "page.html",
            include_str!("page.html"),
            context,
        )?)
    }
}
