//! The steps of reading a reply, in order.

use bumpalo::Bump;
use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::Compiled;
use crate::arena::with_arena;
use crate::dialect::Role;
use crate::error::FieldError;
use crate::json::{Inexact, Json, text_of};
use crate::place::Place;
use crate::read::Resolver;
use crate::repair::{Branch, Repair, RepairKind};
use crate::reply::{
    DecodeError, Decoded, Explainer, Extracted, Inspector, Layer, MAX_ERRORS, MAX_REPLY_BYTES,
    NotExtracted, exhaustive_cost, extract, repair,
};

/// The validator is asked for an error only if it would try no more schemas than this.
const MAX_EXHAUSTIVE_COST: u64 = 200_000;

/// A value in the user's shape, with what mapping it found.
#[derive(Default)]
pub(crate) struct Mapped<V = Value> {
    pub value: V,
    /// The parts that could not be mapped. `null` stands in for each.
    pub faults: Vec<FieldError>,
    pub repairs: Vec<Repair>,
    pub branches: Vec<Branch>,
    /// Whether it is known to be valid already.
    pub is_valid: bool,
}

/// A decoded reply, for a caller who will parse its value again.
#[doc(hidden)]
#[derive(Debug)]
pub enum DecodedText {
    /// The reply itself is the JSON of a valid value, and there is nothing to say of it.
    AsWritten,
    /// The JSON of a valid value of which there is nothing to say.
    Rewritten(String),
    /// Anything else.
    WithNotes(Result<Decoded, DecodeError>),
}

impl Compiled {
    /// Reads a model's reply, which may hold fences, prose and reasoning around its JSON.
    ///
    /// The value meets the user's schema, formats included. Otherwise every fault is returned.
    ///
    /// ```
    /// # use schemalect_normalizer::{Compiled, Dialect, Fact, Role, Treatment};
    /// # use serde_json::json;
    /// # let facts: Vec<Fact> = serde_json::from_value(json!([{"verdict": "rejected",
    /// #     "about": ["optional-property"], "evidence": "example", "date": "2027-01"}]))?;
    /// # let dialect = Dialect::new(Role::Output, Treatment::Enforced, [&facts[..]]);
    /// // This dialect takes no optional properties.
    /// let schema = json!({"type": "object", "properties": {"note": {"type": "string"}}});
    /// let compiled = Compiled::new(&schema, &dialect)?;
    /// assert_eq!(compiled.decode(r#"Here it is: {"note": null}"#)?.value, json!({}));
    /// assert!(compiled.decode(r#"{"note": 7}"#).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn decode(&self, reply: &str) -> Result<Decoded, DecodeError> {
        with_arena(|arena| {
            let (mapped, _) = self.map_back(arena, reply)?;
            self.conclude_reply(mapped, reply)
        })
    }

    /// Like [`decode`](Self::decode), but a flawless reply is never built as a [`Value`]. Its numbers
    /// keep their spelling.
    #[doc(hidden)]
    pub fn decode_to_text(&self, reply: &str) -> DecodedText {
        with_arena(|arena| {
            let (mapped, is_as_written) = match self.map_back(arena, reply) {
                Ok(found) => found,
                Err(error) => return DecodedText::WithNotes(Err(error)),
            };
            // Without this feature a long number is validated as rounded, and only a `Value` refuses it.
            let is_flawless = cfg!(feature = "arbitrary-precision")
                && mapped.is_valid
                && mapped.faults.is_empty()
                && mapped.repairs.is_empty()
                && mapped.branches.is_empty()
                && self.unchecked().is_empty();
            if !is_flawless {
                DecodedText::WithNotes(self.conclude_reply(mapped, reply))
            } else if is_as_written {
                DecodedText::AsWritten
            } else {
                let mut text = String::with_capacity(reply.len());
                mapped.value.print(&mut text);
                DecodedText::Rewritten(text)
            }
        })
    }

    /// Reads a reply that is already parsed, such as the arguments of a tool call.
    pub fn decode_value(&self, reply: &Value) -> Result<Decoded, DecodeError> {
        let text = text_of(reply).map_err(|too_deep| {
            DecodeError::of_whole(Layer::Parse, FieldError::from(too_deep), "")
        })?;
        self.decode(&text)
    }

    /// Whether a value in the user's shape meets the user's schema.
    pub fn is_valid(&self, value: &Value) -> bool {
        self.schema().is_valid(value)
    }

    /// Every way in which a value in the user's shape breaks the user's schema.
    ///
    /// ```
    /// # use schemalect_normalizer::{Compiled, Dialect, Role, Treatment};
    /// # use serde_json::json;
    /// # let dialect = Dialect::new(Role::Output, Treatment::Enforced, []);
    /// let schema = json!({"type": "object", "properties": {"age": {"type": "integer"}}});
    /// let compiled = Compiled::new(&schema, &dialect)?;
    /// let errors = compiled.validate(&json!({"age": "old"}));
    /// assert_eq!(errors[0].path, "/age");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn validate(&self, value: &Value) -> Vec<FieldError> {
        with_arena(|arena| self.faults_of(arena, Json::from_value(arena, value)))
    }

    fn faults_of<'v>(&'v self, arena: &'v Bump, value: Json<'v>) -> Vec<FieldError> {
        if self.schema().allows(value) {
            return Vec::new();
        }
        self.errors(arena, &mut self.inspector(), value)
    }

    /// Finds the JSON in a reply, and maps it to the user's shape. Also says whether the reply's text
    /// is the JSON of that value, and nothing more.
    fn map_back<'a>(
        &'a self,
        arena: &'a Bump,
        reply: &'a str,
    ) -> Result<(Mapped<Json<'a>>, bool), DecodeError> {
        if reply.len() > MAX_REPLY_BYTES {
            return Err(DecodeError::too_long());
        }
        let extracted = self
            .extract(arena, reply)
            .map_err(|failure| DecodeError::of_whole(failure.layer, failure.message, reply))?;
        let mut wire = extracted.value;
        let mut repairs = extracted.repairs;
        if self.dialect().options.repairs {
            wire = self.expected().unwrap(arena, wire, &mut repairs);
        }
        let mut decoder = self.decoder(arena);
        decoder.repairs = repairs;
        let value = decoder.value(self.program().wire.root, wire, Place::default());
        if let Some(refusal) = self.expected().refusal(value) {
            let mut errors = vec![FieldError::new("", refusal)];
            errors.extend(self.faults_of(arena, value));
            return Err(DecodeError::new(Layer::Validate, errors, reply));
        }
        let mapped = Mapped {
            value,
            faults: decoder.faults.into_iter().map(FieldError::from).collect(),
            repairs: decoder.repairs,
            branches: decoder.branches,
            is_valid: self.schema().allows(value),
        };
        let is_unchanged = value.identity() == extracted.value.identity();
        Ok((mapped, extracted.is_whole_text && is_unchanged))
    }

    fn conclude_reply(&self, mapped: Mapped<Json>, reply: &str) -> Result<Decoded, DecodeError> {
        let refused =
            |inexact: Inexact| DecodeError::new(Layer::Validate, vec![inexact.into()], reply);
        let mapped = Mapped {
            value: mapped.value.to_value().map_err(refused)?,
            faults: mapped.faults,
            repairs: mapped.repairs,
            branches: mapped.branches,
            is_valid: mapped.is_valid,
        };
        self.conclude(mapped, reply)
    }

    fn extract<'a>(&self, arena: &'a Bump, reply: &'a str) -> Result<Extracted<'a>, NotExtracted> {
        let options = self.dialect().options;
        let says_nothing = match reply.trim() {
            "" => true,
            "null" | "\"\"" => !self.expected().takes_scalars(),
            _ => false,
        };
        if options.repairs && says_nothing && self.dialect().role == Role::Tool {
            let value = Json::Object(&[]);
            let repair = Repair::between(
                String::new(),
                RepairKind::EmptyArguments,
                Json::String(reply),
                value,
            );
            return Ok(Extracted {
                value,
                repairs: vec![repair],
                is_whole_text: false,
            });
        }
        extract(arena, reply, self.expected(), options)
    }

    /// Validates a value that has been mapped back, and repairs it if need be.
    pub(crate) fn conclude(&self, mapped: Mapped, raw: &str) -> Result<Decoded, DecodeError> {
        let Mapped {
            value,
            mut faults,
            repairs,
            branches,
            is_valid,
        } = mapped;
        let mut decoded = Decoded {
            value,
            repairs,
            unchecked: self.unchecked(),
            branches,
            raw: raw.to_owned(),
        };
        let errors = if is_valid || self.is_valid(&decoded.value) {
            Vec::new()
        } else {
            self.repair(&mut decoded)
        };
        if !faults.is_empty() {
            // The `null` that stands in for an unmapped part is no further error.
            let unmapped: HashSet<String> = faults.iter().map(|fault| fault.path.clone()).collect();
            let is_elsewhere = |error: &FieldError| !unmapped.contains(&error.path);
            faults.extend(errors.into_iter().filter(is_elsewhere));
            return Err(DecodeError::new(Layer::Validate, faults, raw));
        }
        if errors.is_empty() {
            return Ok(decoded);
        }
        Err(DecodeError {
            invalid: Some(Box::new(decoded)),
            ..DecodeError::new(Layer::Validate, errors, raw)
        })
    }

    /// Repairs an invalid value, and gives the errors that remain.
    fn repair(&self, decoded: &mut Decoded) -> Vec<FieldError> {
        let written = std::mem::take(&mut decoded.value);
        with_arena(|arena| {
            let mut inspector = self.inspector();
            let mut json = Json::from_value(arena, &written);
            if self.dialect().options.repairs {
                let root = self.program().source.root;
                json = repair(arena, &mut inspector, root, json, &mut decoded.repairs);
            }
            decoded.value = match json.to_value() {
                Ok(value) => value,
                Err(inexact) => return vec![inexact.into()],
            };
            if self.schema().allows(json) {
                return Vec::new();
            }
            self.errors(arena, &mut inspector, json)
        })
    }

    fn inspector(&self) -> Inspector<'_> {
        Inspector::new(&self.program().tree, self.dialect().options)
    }

    /// The errors of a value that is known to be invalid. There is at least one.
    fn errors<'v>(
        &'v self,
        arena: &'v Bump,
        inspector: &mut Inspector<'v>,
        json: Json<'v>,
    ) -> Vec<FieldError> {
        let validators = match self.schema().validators() {
            Ok(validators) => validators,
            Err(unusable) => return vec![FieldError::new("", unusable.to_string())],
        };
        let program = self.program();
        let root = program.source.root;
        let resolver = Resolver::new(arena, program.json, program.source.draft);
        let mut explainer = Explainer {
            arena,
            inspector,
            resolver,
            errors: Vec::new(),
        };
        explainer.explain(root, json, Place::default());
        let mut errors = explainer.errors;
        let mut seen = HashSet::default();
        errors.retain(|error| seen.insert((error.path.clone(), error.message.clone())));
        errors.truncate(MAX_ERRORS);
        // The fault lies in what only the validator follows, such as `unevaluatedProperties`.
        if errors.is_empty()
            && exhaustive_cost(inspector, &mut HashMap::default(), root, json)
                <= MAX_EXHAUSTIVE_COST
        {
            errors.extend(validators.first_error(json));
        }
        if errors.is_empty() {
            errors.push(FieldError::new(
                "",
                "the value breaks the schema in a place that is too costly to find",
            ));
        }
        errors
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dialect::{Dialect, Treatment};

    /// Validation comes before a number is known to fit into a `Value`.
    #[test]
    fn a_number_of_any_size_is_judged_without_a_panic() {
        let dialect = Dialect::new(Role::Output, Treatment::Verbatim, []);
        for keyword in [
            r#""maximum": 1.5"#,
            r#""maximum": 1"#,
            r#""enum": [0]"#,
            r#""multipleOf": 0.3, "maximum": 1"#,
        ] {
            let compiled =
                Compiled::from_text(&format!(r#"{{"type": "number", {keyword}}}"#), &dialect)
                    .unwrap();
            for number in ["1e400", "123456789012345678901234567891"] {
                assert!(compiled.decode(number).is_err(), "{keyword}: {number}");
            }
        }
    }
}
