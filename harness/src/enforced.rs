//! What is left of a schema under a provider's enforcement.

use schemalect_normalizer::lint::{Part, Written, lint_request};
use schemalect_normalizer::{Arena, Dialect, Json, Schema, Verdict, parse_value};
use serde_json::Value;

/// Whether a dialect that enforces schemas would let a model write a value, by what its profile says.
pub(crate) fn lets_through(dialect: &Dialect, schema: Json, value: &Value) -> bool {
    let arena = Arena::new();
    let Ok(mut left) = parse_value(&schema.to_string()) else {
        return false;
    };
    let written = Written::new(&arena, Json::from_value(&arena, &left));
    let part = Part {
        tool: None,
        schema: Some(&written),
        dialect,
    };
    for (_, finding) in lint_request(&arena, &[part]) {
        if finding.fact.verdict == Verdict::DropsGrammar {
            return true;
        }
        if finding.fact.verdict == Verdict::Ignored
            && let Some((finding_node, keyword)) = finding.location.rsplit_once('/')
            && finding_node == finding.node
            && let Some(Value::Object(node)) = left.pointer_mut(finding_node)
        {
            node.shift_remove(keyword);
        }
    }
    let enforced = Schema::new(&left).and_then(|schema| schema.as_enforced_by(dialect));
    enforced.is_ok_and(|schema| schema.is_valid(value))
}
