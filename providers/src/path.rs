//! Paths that name many places of a request at once, such as `messages/*[role=tool]/name`.
//!
//! A step is a key, or `*` for each item of a list. A filter such as `[role=tool|function]` keeps
//! the objects whose member is one of those strings. As in protobuf's JSON, a key in camel case
//! also names its snake case, and one object stands for a list of one.

use std::fmt;
use std::str::FromStr;

use schemalect_normalizer::{Json, push_step};
use serde::{Deserialize, Serialize};

/// A path with wildcards and filters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Path {
    text: String,
    steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
enum Step {
    Key(String),
    EachItem,
    Filter { key: String, values: Vec<String> },
}

/// A value that a path leads to.
#[derive(Clone, Debug)]
pub(crate) struct Place<'a> {
    pub pointer: String,
    /// `null` if the last key is missing.
    pub value: Json<'a>,
}

impl<'a> Place<'a> {
    pub fn root(value: Json<'a>) -> Self {
        Place {
            pointer: String::new(),
            value,
        }
    }

    /// The values that these paths lead to from here.
    pub fn below(&self, paths: &[&'static str]) -> Vec<Place<'a>> {
        let mut below = places(self.value, paths);
        for place in &mut below {
            place.pointer.insert_str(0, &self.pointer);
        }
        below
    }

    pub fn first_below(&self, paths: &[&'static str]) -> Option<Place<'a>> {
        self.below(paths).into_iter().next()
    }
}

/// The way to a value, kept on the stack so that only a match costs an allocation.
enum Trail<'t> {
    Root,
    Key(&'t Trail<'t>, &'t str),
    Index(&'t Trail<'t>, usize),
}

impl Trail<'_> {
    fn pointer(&self) -> String {
        match self {
            Trail::Root => String::new(),
            Trail::Index(parent, index) => format!("{}/{index}", parent.pointer()),
            Trail::Key(parent, key) => {
                let mut pointer = parent.pointer();
                push_step(&mut pointer, key);
                pointer
            }
        }
    }
}

impl Path {
    /// The places whose value `is_wanted`. It sees `null` where only the last key is missing.
    pub(crate) fn find<'a>(
        &self,
        root: Json<'a>,
        is_wanted: impl Fn(Json) -> bool,
    ) -> Vec<Place<'a>> {
        let mut places = Vec::new();
        walk(&self.steps, root, &Trail::Root, &mut |value, trail| {
            if is_wanted(value) {
                let pointer = trail.pointer();
                places.push(Place { pointer, value });
            }
        });
        places
    }
}

/// The values other than `null` that any of these paths lead to.
pub(crate) fn places<'a>(root: Json<'a>, paths: &[&'static str]) -> Vec<Place<'a>> {
    let mut places = Vec::new();
    for text in paths {
        // Most paths end at their first key, and need not be parsed.
        let first_key = text.split(['/', '[']).next().unwrap_or(text);
        if first_key.is_empty() || member(root, first_key).is_some() {
            let path: Path = text.parse().expect("the paths in the code are valid");
            places.extend(path.find(root, |value| !value.is_null()));
        }
    }
    places
}

fn walk<'a>(
    steps: &[Step],
    json: Json<'a>,
    trail: &Trail,
    visit: &mut impl FnMut(Json<'a>, &Trail),
) {
    let Some((step, rest)) = steps.split_first() else {
        return visit(json, trail);
    };
    match (step, json) {
        (Step::Key(name), Json::Object(_)) => {
            let (key, value) = member(json, name).unwrap_or((name, Json::Null));
            walk(rest, value, &Trail::Key(trail, key), visit);
        }
        (Step::EachItem, Json::Array(items)) => {
            for (index, &item) in items.iter().enumerate() {
                walk(rest, item, &Trail::Index(trail, index), visit);
            }
        }
        (Step::EachItem, Json::Object(_)) => walk(rest, json, trail, visit),
        (Step::Filter { key, values }, _) => {
            let written = field(json, key).as_str();
            if values.iter().any(|value| written == Some(value)) {
                walk(rest, json, trail, visit);
            }
        }
        _ => {}
    }
}

/// A member with its key as written, which is `name` or its snake case.
fn member<'a>(object: Json<'a>, name: &str) -> Option<(&'a str, Json<'a>)> {
    let snake_case = || {
        name.bytes().flat_map(|letter| {
            let underscore = letter.is_ascii_uppercase().then_some(b'_');
            underscore.into_iter().chain([letter.to_ascii_lowercase()])
        })
    };
    let mut members = object.members().iter().copied();
    members
        .find(|&(key, _)| key == name || (key.len() > name.len() && key.bytes().eq(snake_case())))
}

/// The value under keys joined by `/`, or `null`.
pub(crate) fn field<'a>(json: Json<'a>, keys: &str) -> Json<'a> {
    keys.split_terminator('/')
        .try_fold(json, |parent, key| Some(member(parent, key)?.1))
        .unwrap_or(Json::Null)
}

/// The string under keys joined by `/`, or an empty one.
pub(crate) fn text<'a>(json: Json<'a>, keys: &str) -> &'a str {
    field(json, keys).as_str().unwrap_or_default()
}

/// Whether there is a value other than `null` under keys joined by `/`.
pub(crate) fn has(json: Json, keys: &str) -> bool {
    !field(json, keys).is_null()
}

/// A JSON Pointer as people write it: `/tools/0/name` is `tools[0].name`.
pub fn dotted(pointer: &str) -> String {
    let mut path = String::new();
    for step in schemalect_normalizer::pointer_steps(pointer) {
        path += &if step.parse::<usize>().is_ok() {
            format!("[{step}]")
        } else {
            format!(".{step}")
        };
    }
    path.trim_start_matches('.').to_owned()
}

impl FromStr for Path {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut steps = Vec::new();
        for segment in text.split_terminator('/') {
            let mut pieces = segment.split('[');
            steps.push(match pieces.next() {
                Some("*") => Step::EachItem,
                Some("") | None => return Err(format!("a step of the path `{text}` has no key")),
                Some(key) if key.contains('.') || key.parse::<usize>().is_ok() => {
                    return Err(format!("in the path `{text}`, join keys with `/`, and write `*` for the items of a list"));
                }
                Some(key) => Step::Key(key.to_owned()),
            });
            for filter in pieces {
                let (key, values) = filter
                    .strip_suffix(']')
                    .and_then(|filter| filter.split_once('='))
                    .ok_or_else(|| format!("a filter in the path `{text}` is not `[key=value]`"))?;
                steps.push(Step::Filter {
                    key: key.to_owned(),
                    values: values.split('|').map(str::to_owned).collect(),
                });
            }
        }
        let text = text.to_owned();
        Ok(Path { text, steps })
    }
}

impl TryFrom<String> for Path {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Path> for String {
    fn from(path: Path) -> String {
        path.text
    }
}

impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use schemalect_normalizer::Arena;

    use super::*;

    fn pointers(path: &str, json: &str, is_wanted: fn(Json) -> bool) -> Vec<String> {
        let arena = Arena::new();
        let json = Json::parse(&arena, json).unwrap();
        let places = path.parse::<Path>().unwrap().find(json, is_wanted);
        places.into_iter().map(|place| place.pointer).collect()
    }

    #[test]
    fn filters_and_missing_keys() {
        let json = r#"{"m": [{"role": "a", "x": 1}, {"role": "b"}, {"role": "c"}, 7]}"#;
        assert_eq!(
            pointers("m/*[role=a|b]/x", json, |_| true),
            ["/m/0/x", "/m/1/x"]
        );
        assert_eq!(
            pointers("m/*/x", json, |x| x.is_null()),
            ["/m/1/x", "/m/2/x"]
        );
        assert!(pointers("absent/x", json, |_| true).is_empty());
    }

    #[test]
    fn protobufs_other_spellings() {
        let json = r#"{"tool_list": {"the_name": 1}}"#;
        assert_eq!(
            pointers("toolList/*/theName", json, |_| true),
            ["/tool_list/the_name"]
        );
    }

    #[test]
    fn a_faulty_path_is_an_error() {
        for path in ["a//b", "a[b]", "a[b=c", "a.b", "a/0"] {
            assert!(path.parse::<Path>().is_err(), "{path}");
        }
    }
}
