//! The faults and repairs of a reply, for a log and for a header.

use std::fmt::{self, Write};

use serde::Serialize;

use crate::CompiledDocument;
use crate::rewrite::Reading;

/// The header of a whole reply that has notes. Its value is their JSON list.
pub const NOTES_HEADER: &str = "x-schemalect-notes";
/// Clients refuse large headers.
const MAX_HEADER_BYTES: usize = 4096;
const MAX_MESSAGE_BYTES: usize = 300;

/// One thing that was wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Note {
    /// What was done about it.
    pub kind: NoteKind,
    /// The tool's name as written; `None` for anything but a call.
    pub tool: Option<String>,
    /// A JSON Pointer into the value in the user's shape.
    pub path: String,
    /// The fault, or the name of the repair.
    pub message: String,
}

/// What was done about a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum NoteKind {
    /// It went on to the app, or to the provider.
    Fault,
    /// It was repaired.
    Repair,
}

impl Note {
    pub(super) fn unread(cause: impl fmt::Display) -> Self {
        Note {
            kind: NoteKind::Fault,
            tool: None,
            path: String::new(),
            message: format!("a body passed as it is, since it cannot be read: {cause}"),
        }
    }

    /// The objects that allow no key. Frameworks make those of maps, which then come back empty.
    pub(super) fn of_closed_maps(compiled: &CompiledDocument) -> Vec<Note> {
        let tools = compiled
            .toolset
            .tools
            .iter()
            .map(|tool| (Some(&tool.name), &tool.schema));
        let mut notes = Vec::new();
        for (tool, schema) in tools.chain(compiled.schema.iter().map(|output| (None, output))) {
            let closed = schema.schema().subschemas().filter(|object| {
                object.properties().len() + object.pattern_properties().len() == 0
                    && object
                        .additional_properties()
                        .is_some_and(|others| others.allows_nothing())
            });
            // At the root, that is a tool with no arguments.
            let places = closed
                .map(|object| object.location())
                .filter(|place| !place.is_empty());
            notes.extend(places.map(|place| Note {
                kind: NoteKind::Fault,
                tool: tool.cloned(),
                path: String::new(),
                message: format!(
                    "the object at #{place} allows no key, so it will be empty; if you wrote a map, \
                     your framework has closed it before sending it"
                ),
            }));
        }
        notes
    }

    pub(super) fn of_readings(readings: Vec<Reading>) -> Vec<Note> {
        let mut notes = Vec::new();
        for Reading { tool, result } in readings {
            let (decoded, errors) = match result {
                Ok(decoded) => (Some(decoded), Vec::new()),
                Err(error) => (error.invalid.map(|invalid| *invalid), error.errors),
            };
            let mut add = |kind, path, mut message: String| {
                message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
                notes.push(Note {
                    kind,
                    tool: tool.clone(),
                    path,
                    message,
                });
            };
            for error in errors {
                add(NoteKind::Fault, error.path, error.message);
            }
            for repair in decoded.into_iter().flat_map(|decoded| decoded.repairs) {
                add(NoteKind::Repair, repair.path, repair.kind.to_string());
            }
        }
        notes
    }
}

impl fmt::Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.kind)?;
        if let Some(tool) = &self.tool {
            write!(formatter, " in `{tool}`")?;
        }
        if !self.path.is_empty() {
            write!(formatter, " at {}", self.path)?;
        }
        write!(formatter, ": {}", self.message)
    }
}

/// The value of [`NOTES_HEADER`]: as many of the notes as fit, in ASCII. `None` if there are none.
pub fn notes_header(notes: &[Note]) -> Option<String> {
    let mut bytes = 0;
    let fitting = notes.iter().map(ascii_json).take_while(|note| {
        bytes += note.len() + 1;
        bytes < MAX_HEADER_BYTES
    });
    let list = fitting.collect::<Vec<_>>().join(",");
    (!notes.is_empty()).then(|| format!("[{list}]"))
}

fn ascii_json(note: &Note) -> String {
    let json = serde_json::to_string(note).expect("a note has only strings");
    let mut ascii = String::with_capacity(json.len());
    for unit in json.encode_utf16() {
        match u8::try_from(unit) {
            Ok(printable @ b' '..=b'~') => ascii.push(printable.into()),
            _ => _ = write!(ascii, "\\u{unit:04x}"),
        }
    }
    ascii
}
