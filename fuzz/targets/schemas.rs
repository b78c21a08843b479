//! A schema with each way of carrying a value, compiled for dialects that carry it differently.

use std::sync::LazyLock;

use schemalect::{Compiled, Profile, Purpose};

pub const SCHEMA: &str = r##"{"type": "object", "properties": {
    "a": {"type": ["string", "null"]},
    "m": {"additionalProperties": {"type": "integer"}},
    "t": {"prefixItems": [{"type": "number"}, {"enum": ["x", "\"", 1]}]},
    "u": {"anyOf": [{"items": {"$ref": "#"}}, {"type": "object"}, {"type": "string"}]}
}}"##;

pub static COMPILED: LazyLock<[Compiled; 3]> = LazyLock::new(|| {
    ["openai", "anthropic", "gemini"].map(|name| {
        Compiled::from_text(
            SCHEMA,
            Profile::built_in(name).unwrap().dialect(Purpose::Output),
        )
        .unwrap()
    })
});
