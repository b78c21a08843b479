//! The keywords that only inform, and unknown keys.

use super::{OpenNode, Reading};
use crate::change::Rule;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::read::Reader;
use crate::read::lookalike::misspelt_keyword;
use crate::tree::Note;

impl<'a> Reader<'a, '_> {
    pub(super) fn annotation(
        &mut self,
        open: &mut OpenNode<'a>,
        keyword: Keyword,
        name: &'a str,
        mut value: Json<'a>,
    ) -> Reading {
        match keyword {
            Keyword::Description => return self.description(open, value),
            // A definition is read when a reference names it.
            Keyword::Defs | Keyword::Definitions => return Reading::Understood,
            // References are written anew, so nothing needs inner ids and anchors any more.
            Keyword::Schema | Keyword::Id | Keyword::LegacyId
                if value.as_str().is_some() && !open.node.at.is_root() =>
            {
                return self.leave_out(open, name);
            }
            Keyword::Anchor | Keyword::DynamicAnchor | Keyword::RecursiveAnchor => {
                return self.leave_out(open, name);
            }
            // One example without a list around it.
            Keyword::Examples if !matches!(value, Json::Array(_) | Json::Null) => {
                self.note_misspelt(open, keyword);
                value = Json::Array(self.builder.slice(&[value]));
            }
            Keyword::Other => self.warn_if_misspelt(open, name),
            _ if has_proper_type(keyword, value) => {}
            _ => return Reading::Senseless,
        }
        open.notes.push(Note {
            keyword,
            name,
            value,
        });
        Reading::Understood
    }

    /// Reads a description, which may be a list of lines.
    fn description(&mut self, open: &mut OpenNode<'a>, value: Json<'a>) -> Reading {
        let text = match value {
            Json::String(text) => text,
            Json::Array(lines @ [_, ..]) => {
                let lines: Option<Vec<&str>> = lines.iter().map(|line| line.as_str()).collect();
                let Some(lines) = lines else {
                    return Reading::Senseless;
                };
                self.note_misspelt(open, Keyword::Description);
                self.builder.text(&lines.join("\n"))
            }
            _ => return Reading::Senseless,
        };
        open.node.description = Some(text);
        Reading::Understood
    }

    /// Warns of an unknown key that is one slip from a keyword.
    fn warn_if_misspelt(&mut self, open: &OpenNode<'a>, key: &str) {
        let Some(meant) = misspelt_keyword(open.json, key) else {
            return;
        };
        let rule = if meant.is_annotation() {
            Rule::MisspeltAnnotation
        } else {
            Rule::MisspeltKeyword
        };
        let subject = format!("`{key}` (did you mean `{meant}`?)");
        self.builder
            .record(rule, open.node.at, self.builder.text(&subject));
    }
}

/// Whether an annotation's value has the JSON type that its keyword asks for.
fn has_proper_type(keyword: Keyword, value: Json) -> bool {
    match keyword {
        Keyword::Examples => matches!(value, Json::Array(_)),
        Keyword::Deprecated | Keyword::ReadOnly | Keyword::WriteOnly => {
            matches!(value, Json::Bool(_))
        }
        Keyword::Schema
        | Keyword::Id
        | Keyword::Title
        | Keyword::Comment
        | Keyword::ContentEncoding
        | Keyword::ContentMediaType => matches!(value, Json::String(_)),
        Keyword::Default
        | Keyword::Example
        | Keyword::LegacyId
        | Keyword::ContentSchema
        | Keyword::Discriminator
        | Keyword::PropertyOrdering => true,
        _ => false,
    }
}
