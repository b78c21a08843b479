//! What a request asks for, whatever its wire.

use schemalect_normalizer::Json;

use super::history::History;

/// What a request asks for, apart from its schemas.
#[derive(Clone, Debug)]
pub(crate) struct Asked<'a> {
    pub demand: Demand<'a>,
    /// Whether any JSON object is asked for.
    pub json_mode: bool,
    /// Whether the request turns reasoning on.
    pub reasons: bool,
    pub history: History<'a>,
}

/// What a request lets or makes the model do with its tools.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Demand<'a> {
    /// It may call any, or none.
    Free,
    /// It must call none.
    Nothing,
    /// It must call one.
    Any,
    /// It must call this one.
    Tool(&'a str),
}

/// The value under a path of keys, or `null`.
pub(super) fn value_at<'a>(json: Json<'a>, path: &[&str]) -> Json<'a> {
    path.iter()
        .try_fold(json, |parent, key| parent.get(key))
        .unwrap_or(Json::Null)
}

/// The string under a path of keys, or an empty one.
pub(super) fn text_at<'a>(json: Json<'a>, path: &[&str]) -> &'a str {
    value_at(json, path).as_str().unwrap_or_default()
}
