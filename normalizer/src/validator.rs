//! The verdict on a value, from validators for the user's own schema.

use jsonschema::PatternOptions;
use serde_json::Value;

use crate::draft::Draft;
use crate::error::{FieldError, SchemaError, SchemaErrorKind};
use crate::format;
use crate::json::{InArena, Json, KeyIndex, Validated};
use crate::keyword::Keyword;
use crate::options::Options;
use crate::pattern::MAX_COMPILED_BYTES;

/// The schema as written, as mended, or both. A value has to meet each.
pub(crate) struct Validators {
    validators: Vec<jsonschema::Validator<InArena>>,
    asserts_formats: bool,
}

impl Validators {
    pub fn new(options: Options) -> Self {
        Validators {
            validators: Vec::new(),
            asserts_formats: options.asserts_formats,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.validators.is_empty()
    }

    /// Adds a schema that values have to meet. It is asked before those that were added earlier.
    pub fn add(&mut self, schema: &Value, draft: Draft) -> Result<(), SchemaError> {
        self.validators.insert(0, self.build(schema, draft)?);
        Ok(())
    }

    fn build(
        &self,
        schema: &Value,
        draft: Draft,
    ) -> Result<jsonschema::Validator<InArena>, SchemaError> {
        let asserts_formats = self.asserts_formats;
        let draft = match draft {
            Draft::V4 => jsonschema::Draft::Draft4,
            Draft::V6 => jsonschema::Draft::Draft6,
            Draft::V7 => jsonschema::Draft::Draft7,
            Draft::V2019 => jsonschema::Draft::Draft201909,
            Draft::V2020 => jsonschema::Draft::Draft202012,
        };
        let mut options = jsonschema::options_for::<InArena>()
            .with_draft(draft)
            .should_validate_formats(asserts_formats)
            .offline();
        // A format counts even if the draft lacks it: generators write `uuid` under draft 7.
        for name in format::FORMATS {
            if asserts_formats && !options.is_known_format(draft, name) {
                options = options.with_format(name, move |text: &str| format::holds(name, text));
            }
        }
        // Setting a size limit turns off the library's shortcuts for simple patterns, so it is
        // tried only after a failure.
        let with_room_for_patterns = |_| {
            let patterns = PatternOptions::fancy_regex().size_limit(MAX_COMPILED_BYTES);
            options.clone().with_pattern_options(patterns).build(schema)
        };
        options
            .build(schema)
            .or_else(with_room_for_patterns)
            .map_err(|error| {
                let location = error.instance_path().as_str().to_owned();
                let cause = match error.instance().as_str() {
                    Some(pattern) if location.ends_with("/pattern") => {
                        format!("the pattern {pattern} is too large to compile")
                    }
                    _ => error.masked_with("the value").to_string(),
                };
                SchemaErrorKind::Unusable { cause }.at(location)
            })
    }

    pub fn is_valid(&self, json: Json) -> bool {
        let index = &KeyIndex::default();
        self.validators
            .iter()
            .all(|validator| validator.is_valid(Validated { json, index }))
    }

    /// The first error in the library's own words. On nested unions this takes exponential time.
    pub fn first_error(&self, json: Json) -> Option<FieldError> {
        let index = &KeyIndex::default();
        let error = self
            .validators
            .iter()
            .find_map(|validator| validator.validate(Validated { json, index }).err())?;
        let keyword = Keyword::of(error.kind().keyword());
        let field = FieldError::new(
            error.instance_path().as_str(),
            error.masked_with("the value").to_string(),
        );
        Some(field.caused_by(keyword, error.schema_path().as_str().to_owned()))
    }
}
