//! Annotations that the wire schema cannot hold.

use crate::change::Rule;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::tree::{Node, Note, TreeBuilder};

/// Adds a line to a node's description.
pub(crate) fn add_to_description<'a>(builder: &TreeBuilder<'a>, node: &mut Node<'a>, line: &str) {
    if line.is_empty() {
        return;
    }
    node.description = Some(match node.description {
        None | Some("") => builder.text(line),
        Some(description) => builder.text(&[description, line].join("\n")),
    });
}

/// Keeps only the annotations that `keeps` accepts. Of the others, those that would help the model
/// go into the description.
///
/// ```text
/// before: {"type": "string", "contentEncoding": "base64"}
/// openai: {"type": "string", "description": "Encoded as base64."}
/// ```
pub(crate) fn retain_notes<'a>(
    builder: &mut TreeBuilder<'a>,
    node: &mut Node<'a>,
    keeps: impl Fn(Keyword) -> bool,
) {
    retain_or_describe(builder, node, |note| keeps(note.keyword));
}

/// Like [`retain_notes`], but it also keeps each annotation that [`shows_shape`]. The next stage
/// deals with those, once the wire's shape is known.
pub(crate) fn retain_simple_notes<'a>(
    builder: &mut TreeBuilder<'a>,
    node: &mut Node<'a>,
    keeps: impl Fn(Keyword) -> bool,
) {
    retain_or_describe(builder, node, |note| {
        keeps(note.keyword) || shows_shape(note)
    });
}

/// For a node whose values change type on the wire. There a `default` or an example would no
/// longer meet the schema, so it goes into the description.
pub(super) fn describe_value_notes<'a>(builder: &mut TreeBuilder<'a>, node: &mut Node<'a>) {
    retain_simple_notes(builder, node, |keyword| {
        !matches!(
            keyword,
            Keyword::Default | Keyword::Examples | Keyword::Example
        )
    });
}

/// Whether an annotation holds an object, items or names, which may differ on the wire.
pub(crate) fn shows_shape(note: &Note) -> bool {
    let has_shape = |value: &Json| matches!(value, Json::Object(_) | Json::Array([_, ..]));
    match note.keyword {
        Keyword::Default | Keyword::Example | Keyword::PropertyOrdering => has_shape(&note.value),
        Keyword::Examples => note.value.items().iter().any(has_shape),
        _ => false,
    }
}

fn retain_or_describe<'a>(
    builder: &mut TreeBuilder<'a>,
    node: &mut Node<'a>,
    keeps: impl Fn(&Note) -> bool,
) {
    let notes = node.notes;
    if notes.iter().all(&keeps) {
        return;
    }
    node.notes = builder.collect(notes.iter().filter(|note| keeps(note)).copied());
    let mut sentences = Vec::new();
    for note in notes.iter().filter(|note| !keeps(note)) {
        if let Some(sentence) = in_words(note) {
            builder.record(Rule::DescribedNote, node.at, note.name);
            sentences.push(sentence);
        } else {
            builder.record(Rule::DroppedKeyword, node.at, note.name);
        }
    }
    add_to_description(builder, node, &sentences.join(" "));
}

/// A sentence for an annotation, or `None` if it would tell the model nothing.
fn in_words(note: &Note) -> Option<String> {
    Some(match (note.keyword, note.value) {
        (Keyword::Default, Json::Null) => return None,
        (Keyword::Default, value) => format!("Default: {value}."),
        (Keyword::Example, value) | (Keyword::Examples, Json::Array(&[value])) => {
            format!("Example: {value}.")
        }
        (Keyword::Examples, Json::Array(values @ [_, ..])) => {
            format!("Examples: {}.", crate::sentences::list(values))
        }
        (Keyword::Deprecated, Json::Bool(true)) => "Deprecated.".to_owned(),
        (Keyword::ContentEncoding, Json::String(encoding)) => format!("Encoded as {encoding}."),
        (Keyword::ContentMediaType, Json::String(media)) => format!("Holds {media}."),
        _ => return None,
    })
}
