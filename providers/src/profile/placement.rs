//! Which dialect applies to a schema. `check`, `normalize`, the mock and the client all ask here.

use schemalect_normalizer::{Dialect, Feature};
use serde::Deserialize;

use super::{Profile, Purpose};

/// What a schema describes.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Deserialize,
    serde::Serialize,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum SchemaUse {
    /// A model's answer.
    #[default]
    Output,
    /// A tool's arguments.
    Tool,
}

/// Gemini has two sets of fields for schemas, with a dialect each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SchemaField {
    /// `parameters` or `responseSchema`.
    OpenApi,
    /// `parametersJsonSchema`, `responseJsonSchema` or `responseFormat`.
    JsonSchema,
}

/// What the place of a schema says about its dialect. The default is a bare schema's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placement {
    /// What the schema describes; `None` for a bare schema, which does not say.
    pub describes: Option<SchemaUse>,
    /// Whether enforcement is asked for, if anything says: a `strict` flag, a setting of the
    /// request, or a field that is always enforced.
    pub strict: Option<bool>,
    /// The field that holds it, if that is one of Gemini's.
    pub field: Option<SchemaField>,
}

impl Placement {
    /// A schema in a request or in a tool.
    pub fn new(describes: SchemaUse, strict: Option<bool>) -> Self {
        Placement {
            describes: Some(describes),
            strict,
            field: None,
        }
    }

    /// What the schema is for.
    pub fn purpose(self, assumptions: Assumptions) -> Purpose {
        let is_strict = match (assumptions.strictness, self.describes) {
            (Strictness::Strict, _) | (Strictness::AsWritten, None) => true,
            (Strictness::Preferred, _) => self.strict != Some(false),
            (Strictness::AsWritten, _) | (Strictness::Plain, Some(SchemaUse::Output)) => {
                self.strict == Some(true)
            }
            (Strictness::Plain, _) => false,
        };
        match self.describes.unwrap_or(assumptions.bare) {
            SchemaUse::Output if is_strict => Purpose::Output,
            SchemaUse::Output => Purpose::PlainOutput,
            SchemaUse::Tool if is_strict => Purpose::Tool,
            SchemaUse::Tool => Purpose::PlainTool,
        }
    }
}

/// Which schemas are taken to be strict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Strictness {
    /// Those that the provider would enforce as they stand, and bare schemas.
    #[default]
    AsWritten,
    /// All but those that say `strict: false`.
    Preferred,
    /// All.
    Strict,
    /// No tool and no bare schema. A request's output stays as written.
    Plain,
}

/// What a caller assumes of a document, where that does not say or is to be overruled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Assumptions {
    /// What a bare schema describes.
    pub bare: SchemaUse,
    /// Which schemas are strict.
    pub strictness: Strictness,
}

impl Assumptions {
    /// What a bare schema is for.
    pub fn purpose(self) -> Purpose {
        Placement::default().purpose(self)
    }

    /// The same for `normalize`, which makes strict all that does not say otherwise.
    pub fn preferring_strict(self) -> Self {
        match self.strictness {
            Strictness::AsWritten => self.with(Strictness::Preferred),
            _ => self,
        }
    }

    /// The same with another strictness.
    pub fn with(self, strictness: Strictness) -> Self {
        Assumptions { strictness, ..self }
    }
}

/// A bare schema has this purpose. If that is a plain one, so are all tools.
impl From<Purpose> for Assumptions {
    fn from(purpose: Purpose) -> Self {
        let (bare, strictness) = match purpose {
            Purpose::Output => (SchemaUse::Output, Strictness::AsWritten),
            Purpose::Tool => (SchemaUse::Tool, Strictness::AsWritten),
            Purpose::PlainOutput => (SchemaUse::Output, Strictness::Plain),
            Purpose::PlainTool => (SchemaUse::Tool, Strictness::Plain),
        };
        Assumptions { bare, strictness }
    }
}

impl Profile {
    /// The dialect that the provider holds a schema to.
    pub fn dialect_at(&self, placement: Placement, assumptions: Assumptions) -> &Dialect {
        let profile = self.of_other_fields(placement).unwrap_or(self);
        profile.dialect(placement.purpose(assumptions))
    }

    /// Whether the provider is known not to apply a rule of [`dialect_at`](Self::dialect_at).
    pub(crate) fn waives(&self, placement: Placement, rule: Feature) -> bool {
        self.api().other_fields_waived.contains(&rule) && self.of_other_fields(placement).is_some()
    }

    /// The profile of Gemini's other set of fields, if the schema is in one of those.
    fn of_other_fields(&self, placement: Placement) -> Option<&Profile> {
        let is_openapi = placement.field? == SchemaField::OpenApi;
        if is_openapi == self.api().openapi_fields {
            return None;
        }
        let load = || {
            let other = Profile::built_in(&self.api().other_fields).ok()?;
            Some(other.for_model(self.model()).with_options(self.options()))
        };
        self.resolved.other_fields.get_or_init(load).as_ref()
    }
}
