//! JSON text to a `serde_json` value, with nothing lost.

use serde_json::Value;

use crate::arena::with_arena;
use crate::error::FieldError;
use crate::json::Json;

/// Parses JSON with no loss: a repeated key, or a number that would be rounded, is an error.
///
/// ```
/// use schemalect_normalizer::parse_value;
///
/// assert_eq!(parse_value("[1, 2]")?, serde_json::json!([1, 2]));
/// assert!(parse_value(r#"{"id": 1, "id": 2}"#).is_err());
/// # Ok::<(), schemalect_normalizer::FieldError>(())
/// ```
pub fn parse_value(text: &str) -> Result<Value, FieldError> {
    with_arena(|arena| match Json::parse(arena, text) {
        Ok(json) => Ok(json.to_value()?),
        Err(error) => Err(FieldError::new("", error.to_string())),
    })
}
