//! The codes and words by which a provider's error is told to be of a kind.
#![cfg_attr(
    not(feature = "wire"),
    expect(dead_code, reason = "only the wire formats read errors")
)]

use std::sync::LazyLock;

use schemalect_normalizer::Verdict;
use serde::Deserialize;

use super::{Layer, Profile, Purpose, Resolved};

/// A fact's message with fewer letters than this outside its placeholders would match anything.
const MIN_LITERAL_LETTERS: usize = 4;
/// The placeholders for a path from the root of a request, in the protobuf style.
const REQUEST_PATHS: [&str; 2] = ["proto", "keyed"];
/// Such a path leads to a schema only through a field whose name has one of these. Gemini has the
/// same sentences for any other field.
const SCHEMA_FIELDS: [&str; 2] = ["schema", "parameters"];

/// What every profile starts with.
static COMMON: LazyLock<ErrorPhrases> = LazyLock::new(|| {
    toml::from_str(include_str!("../../profiles/wires/errors.toml"))
        .expect("the built-in phrases are valid")
});

/// The `[errors]` table of a profile.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ErrorPhrases {
    /// Whether any provider may be behind the URL, so that all built-in profiles' phrases count.
    any_provider: Option<bool>,
    pub schema: Phrases,
    /// What shows a message to be about something else, even if it has words of `schema`.
    pub not_schema: Phrases,
    pub refusal: Phrases,
    pub bad_generation: Phrases,
    pub truncated: Phrases,
    pub unauthorized: Phrases,
    pub rate_limit: Phrases,
    /// What shows that waiting will not help.
    pub no_quota: Phrases,
    pub bad_request: Phrases,
}

/// The signs of one kind of error. Each may be a part of the text, in any case.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Phrases {
    /// In the error's code, type or status.
    codes: Vec<String>,
    /// In its message.
    words: Vec<String>,
}

/// What an error says, in lower case.
pub(crate) struct ErrorText {
    codes: String,
    message: String,
}

impl ErrorText {
    pub fn new(codes: &str, message: &str) -> Self {
        ErrorText {
            codes: codes.to_lowercase(),
            message: message.to_lowercase(),
        }
    }
}

impl Phrases {
    pub fn has_code(&self, error: &ErrorText) -> bool {
        contains_any(&error.codes, &self.codes)
    }

    pub fn matches(&self, error: &ErrorText) -> bool {
        self.has_code(error) || contains_any(&error.message, &self.words)
    }

    fn add(&mut self, more: &Phrases) {
        self.codes.extend_from_slice(&more.codes);
        self.words.extend_from_slice(&more.words);
    }
}

fn contains_any(text: &str, phrases: &[String]) -> bool {
    phrases
        .iter()
        .any(|phrase| !phrase.is_empty() && text.contains(&phrase.to_lowercase()))
}

impl ErrorPhrases {
    fn add(&mut self, more: &ErrorPhrases) {
        self.schema.add(&more.schema);
        self.not_schema.add(&more.not_schema);
        self.refusal.add(&more.refusal);
        self.bad_generation.add(&more.bad_generation);
        self.truncated.add(&more.truncated);
        self.unauthorized.add(&more.unauthorized);
        self.rate_limit.add(&more.rate_limit);
        self.no_quota.add(&more.no_quota);
        self.bad_request.add(&more.bad_request);
    }
}

/// All that a profile knows of its provider's errors.
#[derive(Clone, Debug)]
pub(crate) struct ErrorSigns {
    pub phrases: ErrorPhrases,
    /// The messages of its rejected facts.
    rejections: Vec<Template>,
}

impl ErrorSigns {
    /// Those of a profile, or else of all built-in ones.
    pub fn of(profile: Option<&Profile>) -> &ErrorSigns {
        static OF_ALL: LazyLock<ErrorSigns> = LazyLock::new(|| {
            let mut signs = ErrorSigns::common();
            for profile in Profile::all() {
                signs.add(&profile.resolved);
            }
            signs
        });
        let Some(Profile { resolved }) = profile else {
            return &OF_ALL;
        };
        resolved.error_signs.get_or_init(|| {
            let choices = resolved
                .layers()
                .filter_map(|layer| layer.errors.any_provider);
            let mut signs = match choices.last() {
                Some(true) => OF_ALL.clone(),
                _ => ErrorSigns::common(),
            };
            signs.add(resolved);
            signs
        })
    }

    /// Whether the message is that of a rejected fact.
    pub fn is_known_rejection(&self, error: &ErrorText) -> bool {
        self.rejections
            .iter()
            .any(|template| template.matches(&error.message))
    }

    fn common() -> Self {
        ErrorSigns {
            phrases: COMMON.clone(),
            rejections: Vec::new(),
        }
    }

    fn add(&mut self, profile: &Resolved) {
        for layer in profile.layers() {
            self.phrases.add(&layer.errors);
        }
        // A refusal that is known for one model is still a refusal when another gives it.
        for file in &profile.files {
            let layers = std::iter::once(&**file).chain(&file.models);
            for template in layers
                .flat_map(rejection_messages)
                .filter_map(Template::new)
            {
                if !self.rejections.contains(&template) {
                    self.rejections.push(template);
                }
            }
        }
    }
}

fn rejection_messages(layer: &Layer) -> impl Iterator<Item = &str> {
    [Purpose::Output, Purpose::Tool, Purpose::PlainTool]
        .into_iter()
        .flat_map(|purpose| layer.facts(purpose))
        .flatten()
        .filter(|fact| fact.verdict == Verdict::Rejected)
        .filter_map(|fact| fact.message.as_deref())
}

/// A fact's message as the parts that a real one has, in order and in lower case.
#[derive(Clone, Debug, PartialEq)]
struct Template(Vec<Part>);

#[derive(Clone, Debug, PartialEq)]
enum Part {
    Literal(String),
    /// One of `SCHEMA_FIELDS`.
    SchemaField,
}

impl Template {
    fn new(message: &str) -> Option<Self> {
        let message = message.to_lowercase();
        let mut pieces = message.split('<');
        let mut literal = pieces.next()?.to_owned();
        let mut parts = Vec::new();
        for piece in pieces {
            match piece.split_once('>') {
                Some((name, rest)) if name.chars().all(|letter| letter.is_ascii_lowercase()) => {
                    parts.push(Part::Literal(std::mem::replace(
                        &mut literal,
                        rest.to_owned(),
                    )));
                    if REQUEST_PATHS.contains(&name) {
                        parts.push(Part::SchemaField);
                    }
                }
                _ => literal.extend(["<", piece]),
            }
        }
        parts.push(Part::Literal(literal));
        let letters = parts.iter().map(|part| match part {
            Part::Literal(text) => text.matches(char::is_alphanumeric).count(),
            Part::SchemaField => 0,
        });
        (letters.sum::<usize>() >= MIN_LITERAL_LETTERS).then_some(Template(parts))
    }

    fn matches(&self, message: &str) -> bool {
        let rest = self.0.iter().try_fold(message, |rest, part| match part {
            Part::Literal(literal) => after(rest, literal),
            Part::SchemaField => SCHEMA_FIELDS
                .iter()
                .filter_map(|field| after(rest, field))
                .max_by_key(|rest| rest.len()),
        });
        rest.is_some()
    }
}

/// What follows the first `part` in a text.
fn after<'t>(text: &'t str, part: &str) -> Option<&'t str> {
    text.split_once(part).map(|(_, rest)| rest)
}
