//! What is noted while a reply is read: each repair, and each branch that the model named.

use serde::Serialize;
use serde_json::Value;

use crate::json::Json;
use crate::place::pointer_steps;

/// How many times JSON may be wrapped in a string. Each level may nest as deeply as a whole reply.
pub(crate) const MAX_TEXT_LEVELS: usize = 3;

/// The kinds of repair.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    serde::Serialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::EnumMessage,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(into = "&str")]
#[non_exhaustive]
pub enum RepairKind {
    /// outer spaces are removed
    Trimmed,
    /// the one enum value that differs only in letter case is taken
    EnumCase,
    /// a number, a boolean or `null` in quotes is taken for itself
    Unquoted,
    /// plain words where JSON text was due are taken for a string
    BareString,
    /// `null` for a declared optional property that cannot be null is taken for absence
    NullAsAbsent,
    /// an array or object that came as JSON text is parsed
    JsonText,
    /// one undeclared key around the answer is removed
    WrapperKey,
    /// a tool call with nothing for its arguments has none
    EmptyArguments,
    /// a comma before a closing bracket is ignored
    TrailingComma,
    /// a comment is ignored
    Comment,
    /// a string in single quotes is read
    SingleQuotes,
    /// a key without quotes is read
    BareKey,
    /// `True`, `False` and `None` are read as in Python
    PythonLiteral,
    /// a line break or tab within a string is kept
    RawLineBreak,
    /// a backslash that starts no JSON escape is read as meant
    StrayBackslash,
}

impl RepairKind {
    /// The stable name.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// What it means, in a line.
    pub fn summary(self) -> &'static str {
        strum::EnumMessage::get_documentation(&self).expect("each variant has a comment")
    }
}

/// One repair of a field, or one kind of repair to the reply's text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Repair {
    /// Where, as a JSON Pointer into the value in the user's shape; empty for the text as a whole.
    pub path: String,
    /// What was done.
    pub kind: RepairKind,
    /// What the model wrote. A number too long for a `Value` is kept as a string.
    pub from: Value,
    /// What it became; `null` if it was removed, or was a matter of syntax.
    pub to: Value,
}

impl Repair {
    pub(crate) fn new(
        path: impl Into<String>,
        kind: RepairKind,
        from: impl Into<Value>,
        to: impl Into<Value>,
    ) -> Self {
        Repair {
            path: path.into(),
            kind,
            from: from.into(),
            to: to.into(),
        }
    }

    pub(crate) fn between(path: String, kind: RepairKind, from: Json, to: Json) -> Self {
        Repair::new(path, kind, from.to_shown_value(), to.to_shown_value())
    }

    /// Puts back what the model wrote in a field. `None` if the value has no such place.
    pub(crate) fn undo(&self, value: &mut Value) -> Option<()> {
        let (parent, _) = self.path.rsplit_once('/')?;
        let step = pointer_steps(&self.path).last()?;
        match value.pointer_mut(parent)? {
            Value::Object(members) => {
                members.insert(step.into_owned(), self.from.clone());
            }
            list => *list.get_mut(step.parse::<usize>().ok()?)? = self.from.clone(),
        }
        Some(())
    }
}

/// The branch of a union that the model chose. The decoded value alone may fit several.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Branch {
    /// A JSON Pointer into the value in the user's shape.
    pub path: String,
    /// A JSON Pointer to the branch, or to its definition, in the schema as written.
    pub schema_path: String,
}
