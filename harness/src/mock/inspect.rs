//! Whether a provider would refuse a request's schemas and tools.

use schemalect_normalizer::lint::{Finding, Part, Written, lint_request};
use schemalect_normalizer::{Arena, Dialect, Json};
use schemalect_providers::{
    Found, FoundKind, Profile, Purpose, StrictTools, Wire, find_in_request,
};

use super::refusal::refusal;
use super::wire::{self, Asked, Problem};

/// A request whose schemas and tools the provider takes.
pub(crate) struct Inspected<'a> {
    pub wire: Wire,
    pub asked: Asked<'a>,
    /// The output schema and the function tools.
    pub found: Vec<Found<'a>>,
    /// The dialect of each of `found`.
    pub dialects: Vec<Dialect>,
}

impl<'a> Inspected<'a> {
    /// Reads a request, or gives the provider's refusal of its schemas and tools.
    pub fn new(
        arena: &'a Arena,
        body: Json<'a>,
        wire: Wire,
        profile: &Profile,
    ) -> Result<Self, Problem> {
        let mut found = find_in_request(arena, body)
            .map_err(|error| Problem::new(400, format!("Invalid 'tools': {error}")))?;
        found.retain(|found| found.kind != FoundKind::Hosted);
        if profile.api().strict_tools == StrictTools::Flag && lacks_promised_schema(body, &found) {
            return Err(Problem {
                param: Some("response_format".to_owned()),
                ..Problem::new(400, "json schema is required")
            });
        }
        let inspected = Inspected {
            wire,
            asked: wire::asked(wire, body),
            dialects: found
                .iter()
                .map(|found| dialect(found, wire, profile))
                .collect(),
            found,
        };
        inspected.check_schemas(arena, profile)?;
        Ok(inspected)
    }

    fn check_schemas(&self, arena: &'a Arena, profile: &Profile) -> Result<(), Problem> {
        let schemas: Vec<Option<Written>> = self
            .found
            .iter()
            .map(|found| found.schema.map(|schema| Written::new(arena, schema)))
            .collect();
        let mut parts = Vec::new();
        for (index, found) in self.found.iter().enumerate() {
            parts.push(Part {
                tool: match found.kind {
                    FoundKind::Tool => Some(found.name),
                    _ => None,
                },
                schema: schemas[index].as_ref(),
                dialect: &self.dialects[index],
            });
        }
        for (index, finding) in lint_request(arena, &parts) {
            if finding.is_refusal() && !self.is_waived(index, &finding, profile) {
                return Err(refusal(&finding, &self.found, index, self.wire, profile));
            }
        }
        Ok(())
    }

    fn is_waived(&self, index: usize, finding: &Finding, profile: &Profile) -> bool {
        is_in_other_fields(&self.found[index], self.wire, profile)
            && profile.api().other_fields_waived.contains(&finding.rule)
    }
}

/// Whether `response_format` has the type `json_schema`, and yet no schema.
fn lacks_promised_schema(body: Json, found: &[Found]) -> bool {
    let format_type = body
        .get("response_format")
        .and_then(|format| format.get("type"));
    format_type == Some(Json::String("json_schema"))
        && found.iter().all(|found| found.kind != FoundKind::Output)
}

/// Gemini has two sets of fields for schemas: OpenAPI's, such as `responseSchema`, and JSON
/// Schema's, such as `responseJsonSchema`. A profile describes one set, and this is the other.
fn is_in_other_fields(found: &Found, wire: Wire, profile: &Profile) -> bool {
    let is_json_schema =
        found.pointer.ends_with("JsonSchema") || found.pointer.ends_with("json_schema");
    wire == Wire::Gemini && found.schema.is_some() && is_json_schema == profile.api().openapi_fields
}

/// The dialect that the provider holds a schema to.
fn dialect(found: &Found, wire: Wire, profile: &Profile) -> Dialect {
    let purpose = purpose(found, wire, profile);
    if is_in_other_fields(found, wire, profile)
        && let Ok(other) = Profile::built_in(&profile.api().other_fields)
    {
        return other.for_model(profile.model()).dialect(purpose).clone();
    }
    profile.dialect(purpose).clone()
}

fn purpose(found: &Found, wire: Wire, profile: &Profile) -> Purpose {
    let lacks_strict_flag =
        profile.api().strict_tools == StrictTools::Flag && found.strict != Some(true);
    // Only on OpenAI's wires does an output schema have a `strict` flag too.
    let has_output_flag =
        matches!(wire, Wire::OpenaiChat | Wire::OpenaiResponses) && profile.api().strict_output;
    match found.kind {
        FoundKind::Output if lacks_strict_flag && has_output_flag => Purpose::PlainTool,
        FoundKind::Output => Purpose::Output,
        _ if lacks_strict_flag => Purpose::PlainTool,
        _ => Purpose::Tool,
    }
}
