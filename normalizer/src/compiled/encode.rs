//! From a value in the user's shape to the form in which the model would give it.

use serde_json::Value;

use super::Compiled;
use crate::arena::with_arena;
use crate::error::{EncodeError, FieldError};
use crate::json::{Json, text_of};
use crate::lower::Encoder;
use crate::place::Place;
use crate::tree::Strictness;

impl Compiled {
    /// Maps a valid value to the form in which the model would give it.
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
    /// assert_eq!(compiled.encode(&json!({}))?, json!({"note": null}));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn encode(&self, value: &Value) -> Result<Value, EncodeError> {
        self.encode_despite(value, |_| false)
    }

    /// The same for a value whose only errors are ones that the caller `forgives`.
    pub fn encode_despite(
        &self,
        value: &Value,
        forgives: impl Fn(&FieldError) -> bool,
    ) -> Result<Value, EncodeError> {
        // This refuses a value that nests too deeply to walk.
        text_of(value).map_err(FieldError::from)?;
        let mut errors = self.validate(value);
        errors.retain(|error| !forgives(error));
        if !errors.is_empty() {
            return Err(EncodeError { errors });
        }
        Ok(self.wire_form(value)?)
    }

    fn wire_form(&self, value: &Value) -> Result<Value, FieldError> {
        let tree = &self.program().tree;
        let root = self.program().wire.root;
        with_arena(|arena| {
            let value = Json::from_value(arena, value);
            if let Some(refusal) = self.expected().refusal(value) {
                return Err(FieldError::new(
                    "",
                    format!("as a reply it would be refused: {refusal}"),
                ));
            }
            let wire = Encoder::new(tree, arena).value(root, value, Place::default())?;
            if !tree.admits(root, wire, Strictness::Shape) {
                return Err(FieldError::new(
                    "",
                    "the wire schema has no place for this value",
                ));
            }
            Ok(wire.to_value()?)
        })
    }
}
