//! The one repair: changes to an invalid value that cannot alter what the model meant.
//!
//! Repairs are read off the validator's errors, so a valid part is never touched.

use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use jsonschema::{JsonType, ValidationError};
use serde::Serialize;
use serde_json::Value;

use crate::feature::named;
use crate::json::exact_number;

named! {
    /// The kinds of repair.
    RepairKind {
        Trimmed "trimmed" "outer spaces are removed",
        EnumCase "enum-case" "the one enum value that differs only in case or outer spaces is taken",
        Unquoted "unquoted" "a number or a boolean in quotes is taken for itself",
        BareString "bare-string" "plain words where JSON text was due are taken for a string",
        NullAsAbsent "null-as-absent" "`null` for an optional argument that cannot be null is taken for absence",
    }
}

/// One repaired field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Repair {
    /// Where, as a JSON Pointer into the value in the user's shape.
    pub path: String,
    /// What was done.
    pub kind: RepairKind,
    /// What the model wrote.
    pub from: Value,
    /// What it became; `null` if it was removed.
    pub to: Value,
}

impl Repair {
    pub(crate) fn new(
        path: impl Into<String>,
        kind: RepairKind,
        from: impl Into<Value>,
        to: impl Into<Value>,
    ) -> Self {
        Repair { path: path.into(), kind, from: from.into(), to: to.into() }
    }

    pub(super) fn apply(&self, value: &mut Value) {
        if self.kind != RepairKind::NullAsAbsent {
            value.pointer_mut(&self.path).into_iter().for_each(|field| *field = self.to.clone());
        } else if let Some((parent, _)) = self.path.rsplit_once('/')
            && let Some(Value::Object(members)) = value.pointer_mut(parent)
        {
            crate::pointer_steps(&self.path).last().and_then(|key| members.shift_remove(&*key));
        }
    }
}

/// Whether two strings differ at most in letter case and outer spaces.
pub(crate) fn is_alike(a: &str, b: &str) -> bool {
    a.trim().chars().flat_map(char::to_lowercase).eq(b.trim().chars().flat_map(char::to_lowercase))
}

/// The one option that is like `text`. One that differs only in outer spaces wins.
pub(crate) fn only_alike<'o>(options: impl Iterator<Item = &'o str>, text: &str) -> Option<&'o str> {
    let alike: Vec<&str> = options.filter(|option| is_alike(option, text)).collect();
    match alike[..] {
        [only] => Some(only),
        _ => alike.into_iter().find(|option| *option == text.trim()),
    }
}

/// Finds repairs for the errors of one value.
pub(super) struct Mender<'v> {
    pub value: &'v Value,
    /// Whether a refused `null` in an object may be taken for absence.
    pub drops_nulls: bool,
}

impl Mender<'_> {
    /// The repairs for an error, or `None` if it has none or several that disagree.
    pub fn repairs(&self, error: &ValidationError) -> Option<Vec<Repair>> {
        let path = error.instance_path().as_str();
        if error.instance().is_null() {
            let is_member = path
                .rsplit_once('/')
                .and_then(|(parent, _)| self.value.pointer(parent))
                .is_some_and(Value::is_object);
            return (self.drops_nulls && is_member)
                .then(|| vec![Repair::new(path, RepairKind::NullAsAbsent, Value::Null, Value::Null)]);
        }
        if let Kind::AnyOf { context } | Kind::OneOfNotValid { context } = error.kind() {
            let all_of = |errors: &Vec<ValidationError>| {
                let mut repairs =
                    errors.iter().map(|error| self.repairs(error)).collect::<Option<Vec<_>>>()?.concat();
                repairs.dedup_by(|a, b| a.path == b.path);
                Some(repairs)
            };
            let mut options = context.iter().filter_map(all_of);
            let first = options.next()?;
            return options.all(|other| other == first).then_some(first);
        }
        let text = error.instance().as_str()?;
        let (kind, to) = match error.kind() {
            Kind::Enum { options } => among(options.as_array()?, text)?,
            Kind::Constant { expected_value } => among(std::slice::from_ref(expected_value), text)?,
            Kind::Type { kind } => {
                (RepairKind::Unquoted, unquoted(text).filter(|value| has_type(kind, value))?)
            }
            Kind::Format { .. } | Kind::Pattern { .. } | Kind::MaxLength { .. } if text.trim() != text => {
                (RepairKind::Trimmed, text.trim().into())
            }
            _ => return None,
        };
        Some(vec![Repair::new(path, kind, text, to)])
    }
}

fn among(options: &[Value], text: &str) -> Option<(RepairKind, Value)> {
    let alike = only_alike(options.iter().filter_map(Value::as_str), text);
    match (alike, unquoted(text).filter(|value| options.contains(value))) {
        (Some(option), None) => Some((RepairKind::EnumCase, option.into())),
        (None, Some(value)) => Some((RepairKind::Unquoted, value)),
        _ => None,
    }
}

fn unquoted(text: &str) -> Option<Value> {
    let text = text.trim();
    text.parse::<bool>().ok().map(Value::Bool).or_else(|| {
        let arena = bumpalo::Bump::new();
        let is_number = matches!(crate::Json::parse(&arena, text), Ok(crate::Json::Number(_)));
        is_number.then(|| exact_number(text).map(Value::Number))?
    })
}

fn has_type(wanted: &TypeKind, value: &Value) -> bool {
    let allows = |one: JsonType| match wanted {
        TypeKind::Single(only) => *only == one,
        TypeKind::Multiple(set) => set.contains(one),
    };
    match value {
        Value::Number(number) => allows(JsonType::Number) || allows(JsonType::Integer) && !number.is_f64(),
        _ => allows(JsonType::Boolean),
    }
}
