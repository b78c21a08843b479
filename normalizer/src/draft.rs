//! The drafts of the JSON Schema standard.

use crate::json::Json;

/// The draft that a schema declares with `$schema`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Draft {
    V4,
    V6,
    V7,
    V2019,
    V2020,
}

impl Draft {
    pub const LATEST_URI: &str = "https://json-schema.org/draft/2020-12/schema";

    /// A schema that declares no draft, or an unknown one, is read by the latest.
    pub fn of(schema: Json) -> Self {
        let marks = [
            ("draft-03", Draft::V4),
            ("draft-04", Draft::V4),
            ("draft-06", Draft::V6),
            ("draft-07", Draft::V7),
            ("2019-09", Draft::V2019),
        ];
        let Some(uri) = schema.get("$schema").and_then(Json::as_str) else {
            return Draft::V2020;
        };
        let declared = marks.into_iter().find(|(mark, _)| uri.contains(mark));
        declared.map_or(Draft::V2020, |(_, draft)| draft)
    }

    pub fn is_older_than(self, other: Draft) -> bool {
        self.year() < other.year()
    }

    fn year(self) -> u16 {
        match self {
            Draft::V4 => 2013,
            Draft::V6 => 2017,
            Draft::V7 => 2018,
            Draft::V2019 => 2019,
            Draft::V2020 => 2020,
        }
    }

    /// Whether the keywords beside a `$ref` count for nothing.
    pub fn ignores_ref_siblings(self) -> bool {
        self.is_older_than(Draft::V2019)
    }

    /// The `$id` that a schema gives itself, if it counts.
    pub fn id_of(self, schema: Json<'_>) -> Option<&str> {
        let keyword = if self == Draft::V4 { "id" } else { "$id" };
        let id = schema.get(keyword)?.as_str()?;
        let is_ignored = self.ignores_ref_siblings() && schema.get("$ref").is_some();
        (!is_ignored).then_some(id)
    }

    /// The `$id` of a schema, if the JSON Pointers of the references under it start there.
    pub fn base_of(self, schema: Json<'_>) -> Option<&str> {
        self.id_of(schema)
            .filter(|id| !id.is_empty() && !id.starts_with('#'))
    }
}
