//! The last word on a value: validators for the user's own schema.

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;

use super::repair::{Mender, Repair, RepairKind};
use crate::error::FieldError;
use crate::format;
use crate::place::push_step;
use crate::read::Edition;

/// The most errors reported for one value, and the longest value that a message quotes.
const MAX_ERRORS: usize = 100;
const MAX_QUOTED: usize = 80;

/// The schema as written, as mended, or both. A value has to meet each.
pub(crate) struct Seal(pub Vec<Validator>);

impl Seal {
    pub fn validator(schema: &Value, edition: Edition) -> Result<Validator, String> {
        let draft = match edition {
            Edition::Draft4 => jsonschema::Draft::Draft4,
            Edition::Draft6 => jsonschema::Draft::Draft6,
            Edition::Draft7 => jsonschema::Draft::Draft7,
            Edition::Draft2019 => jsonschema::Draft::Draft201909,
            Edition::Draft2020 => jsonschema::Draft::Draft202012,
        };
        let mut options = jsonschema::options().with_draft(draft).should_validate_formats(true).offline();
        // Generators write `uuid` under draft 7, and mean it.
        for name in format::FORMATS {
            if !options.is_known_format(draft, name) {
                options = options.with_format(name, move |text: &str| format::holds(name, text));
            }
        }
        options.build(schema).map_err(|error| error.to_string())
    }

    pub fn is_valid(&self, value: &Value) -> bool {
        self.0.iter().all(|validator| validator.is_valid(value))
    }

    fn raw_errors<'v>(&'v self, value: &'v Value) -> impl Iterator<Item = ValidationError<'v>> {
        self.0
            .iter()
            .filter(|validator| !validator.is_valid(value))
            .take(1)
            .flat_map(|own| own.iter_errors(value))
    }

    /// Repairs what can be repaired in an invalid value.
    pub fn repair(&self, value: &mut Value, drops_nulls: bool) -> Vec<Repair> {
        let mender = Mender { value, drops_nulls };
        let mut seen = foldhash::HashSet::default();
        let mut repairs: Vec<Repair> =
            self.raw_errors(value).filter_map(|error| mender.repairs(&error)).flatten().collect();
        repairs.retain(|repair| seen.insert(repair.path.clone()));
        let written =
            repairs.iter().any(|repair| repair.kind == RepairKind::NullAsAbsent).then(|| value.clone());
        repairs.iter().for_each(|repair| repair.apply(value));
        // "Cannot be null" tells the model more than "is required" would.
        if let Some(written) = written.filter(|_| !self.is_valid(value)) {
            let missing: foldhash::HashSet<String> =
                self.errors(value).into_iter().map(|error| error.path).collect();
            repairs
                .retain(|repair| repair.kind != RepairKind::NullAsAbsent || !missing.contains(&repair.path));
            *value = written;
            repairs.iter().for_each(|repair| repair.apply(value));
        }
        repairs
    }

    pub fn errors(&self, value: &Value) -> Vec<FieldError> {
        let mut errors = Vec::new();
        self.raw_errors(value).take(MAX_ERRORS).for_each(|error| explain(&error, &mut errors));
        errors.dedup();
        errors.truncate(MAX_ERRORS);
        errors
    }
}

fn explain(error: &ValidationError, errors: &mut Vec<FieldError>) {
    let path = error.instance_path().as_str();
    let member = |key: &str| {
        let mut path = path.to_owned();
        push_step(&mut path, key);
        path
    };
    match error.kind() {
        Kind::AnyOf { context } | Kind::OneOfNotValid { context }
            if let Some(branch) = intended(context, path) =>
        {
            branch.iter().for_each(|inner| explain(inner, errors));
        }
        Kind::Required { property: Value::String(name) } => {
            errors.push(FieldError::new(member(name), "this property is required"))
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            errors.extend(
                unexpected.iter().map(|name| FieldError::new(member(name), "this property is not allowed")),
            );
        }
        _ => {
            let is_long = error.instance().to_string().len() > MAX_QUOTED;
            let message =
                if is_long { error.masked_with("the value").to_string() } else { error.to_string() };
            errors.push(FieldError::new(path, message));
        }
    }
}

/// The one branch of a union whose type and tags the value has, if there is just one.
fn intended<'e>(
    branches: &'e [Vec<ValidationError<'static>>],
    path: &str,
) -> Option<&'e [ValidationError<'static>]> {
    let rules_out = |error: &ValidationError| {
        let depth = error.instance_path().as_str()[path.len()..].matches('/').count();
        match error.kind() {
            Kind::Type { .. } => depth == 0,
            Kind::Constant { .. } => depth <= 1,
            Kind::Enum { options } => {
                depth <= 1 && options.as_array().is_some_and(|options| options.len() == 1)
            }
            _ => false,
        }
    };
    let mut possible = branches.iter().filter(|errors| !errors.iter().any(rules_out));
    possible.next().filter(|_| possible.next().is_none()).map(Vec::as_slice)
}
