//! Annotations that the wire schema cannot hold.

use super::tell;
use crate::change::Rule;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::tree::{Node, Note, TreeBuilder};

/// Removes the annotations that `keeps` refuses. Those that guide the model go into the description.
pub(crate) fn shed_notes<'a>(
    builder: &mut TreeBuilder<'a>,
    node: &mut Node<'a>,
    keeps: impl Fn(Keyword) -> bool,
) {
    shed(builder, node, |note| keeps(note.keyword));
}

/// The same, but annotations that show a shape wait until the wire's shape is known.
pub(crate) fn shed_simple_notes<'a>(
    builder: &mut TreeBuilder<'a>,
    node: &mut Node<'a>,
    keeps: impl Fn(Keyword) -> bool,
) {
    shed(builder, node, |note| {
        keeps(note.keyword) || shows_shape(note)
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

fn shed<'a>(builder: &mut TreeBuilder<'a>, node: &mut Node<'a>, keeps: impl Fn(&Note) -> bool) {
    let notes = node.notes;
    if notes.iter().all(&keeps) {
        return;
    }
    node.notes = builder.collect(notes.iter().filter(|note| keeps(note)).copied());
    let mut sentences = Vec::new();
    for note in notes.iter().filter(|note| !keeps(note)) {
        let sentence = in_words(note);
        builder.record(
            if sentence.is_some() {
                Rule::DescribedNote
            } else {
                Rule::DroppedKeyword
            },
            node.at,
            note.name,
        );
        sentences.extend(sentence);
    }
    tell(builder, node, &sentences.join(" "));
}

/// Whether an annotation shows values in the user's shape, which would mislead on another shape.
pub(super) fn shows_values(keyword: Keyword) -> bool {
    matches!(
        keyword,
        Keyword::Default | Keyword::Examples | Keyword::Example
    )
}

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
