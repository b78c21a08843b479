//! One self-contained page: a matrix of schemas by providers, and for each cell the original
//! beside the wire form. The template escapes what it prints, and the script sets only text.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::Hash;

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
    unreadable: Vec<String>,
    pub tally_heading: &'static str,
    /// The faults that are listed even where no row has them.
    #[serde(skip)]
    pub listed_faults: Vec<&'static str>,
    #[serde(skip)]
    pub describe_fault: fn(&str) -> Option<String>,
}

/// How many rows have a fault.
#[derive(Serialize)]
struct Tally {
    name: &'static str,
    about: String,
    count: usize,
}

/// One schema. Many of its cells say the same, so texts are kept once and named by index.
#[derive(Serialize)]
pub struct Row {
    label: String,
    /// The schema as written, and then those shown beside it.
    texts: Vec<String>,
    notes: Vec<Note>,
    cells: Vec<StoredCell>,
    #[serde(skip)]
    note_indexes: HashMap<Note, usize>,
    #[serde(skip)]
    text_indexes: HashMap<String, usize>,
}

pub struct Cell {
    pub mark: Mark,
    pub notes: Vec<Note>,
    pub beside: Option<Beside>,
}

/// The JSON text of a schema to show beside the original.
pub enum Beside {
    WireForm(String),
    /// Its earlier version, which goes on the left.
    Before(String),
}

/// A cell as the page's script reads it, with indexes into its row's `notes` and `texts`.
#[derive(Serialize)]
struct StoredCell {
    mark: Mark,
    notes: Vec<usize>,
    /// The heading, and the index of the schema.
    beside: Option<(&'static str, usize)>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Note {
    /// A JSON Pointer into the original.
    at: Option<String>,
    kind: &'static str,
    text: String,
    /// What it is counted and filtered by, if it tells of a fault.
    fault: Option<&'static str>,
}

impl Note {
    pub fn new(at: Option<&str>, kind: &'static str, text: String) -> Self {
        Note {
            at: at.map(str::to_owned),
            kind,
            text,
            fault: None,
        }
    }

    pub fn counted_as(self, fault: &'static str) -> Self {
        Note {
            fault: Some(fault),
            ..self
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
        let beside = Some(Beside::WireForm(compiled.wire_text().to_owned()));
        Cell {
            mark,
            notes,
            beside,
        }
    }
}

/// The index of an item in a list, to which it is added unless it is there already.
fn intern<T: Clone + Eq + Hash>(
    list: &mut Vec<T>,
    indexes: &mut HashMap<T, usize>,
    item: T,
) -> usize {
    *indexes.entry(item).or_insert_with_key(|item| {
        list.push(item.clone());
        list.len() - 1
    })
}

impl Row {
    pub fn new(label: String, schema: &str) -> Self {
        Row {
            label,
            texts: vec![schema.to_owned()],
            notes: Vec::new(),
            cells: Vec::new(),
            note_indexes: HashMap::new(),
            text_indexes: HashMap::from([(schema.to_owned(), 0)]),
        }
    }

    pub fn fails(&self) -> bool {
        self.cells.iter().any(|cell| matches!(cell.mark, Mark::Bad))
    }

    pub fn push(&mut self, cell: Cell) {
        let notes = cell
            .notes
            .into_iter()
            .map(|note| intern(&mut self.notes, &mut self.note_indexes, note))
            .collect();
        let beside = cell.beside.map(|beside| {
            let (heading, schema) = match beside {
                Beside::WireForm(schema) => ("Wire form", schema),
                Beside::Before(schema) => ("Before", schema),
            };
            (
                heading,
                intern(&mut self.texts, &mut self.text_indexes, schema),
            )
        });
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
            unreadable: Vec::new(),
            tally_heading: "Rows by fault",
            listed_faults: Vec::new(),
            describe_fault: |_| None,
        }
    }

    /// The page with the causes of the inputs that it cannot show.
    pub fn with_unreadable(self, unreadable: Vec<String>) -> Self {
        Page { unreadable, ..self }
    }

    /// The commonest fault comes first.
    fn tallies(&self) -> Vec<Tally> {
        let mut counts: BTreeMap<&str, usize> =
            self.listed_faults.iter().map(|&fault| (fault, 0)).collect();
        for row in &self.rows {
            for fault in HashSet::<&str>::from_iter(row.notes.iter().filter_map(|note| note.fault))
            {
                *counts.entry(fault).or_default() += 1;
            }
        }
        let tally = |(name, count)| Tally {
            name,
            about: (self.describe_fault)(name).unwrap_or_default(),
            count,
        };
        let mut tallies = Vec::from_iter(counts.into_iter().map(tally));
        tallies.sort_by_key(|tally| std::cmp::Reverse(tally.count));
        tallies
    }

    pub fn render(&self) -> Result<String> {
        // Without `<`, no `</script>` in the data can end its element.
        let data = serde_json::to_string(self)?.replace('<', "\\u003c");
        let unescaped = |text: &str| minijinja::Value::from_safe_string(text.to_owned());
        let page = minijinja::Value::from(minijinja::value::Serde(self));
        let context = minijinja::context! {
            page,
            tallies => minijinja::Value::from(minijinja::value::Serde(self.tallies())),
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
