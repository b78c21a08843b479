//! A dialect: the facts on what one provider takes for one use. It is data, and has no name.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::feature::Feature;
use crate::json::amount;
use crate::keyword::Keyword;
use crate::options::Options;
use crate::shape::Shape;

/// What a provider does with a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// Replies obey it.
    Enforced,
    /// Requests with it succeed.
    Accepted,
    /// Requests with it succeed, and it has no effect.
    Ignored,
    /// Requests with it succeed, and some valid replies cannot be written.
    TooTight,
    /// Nobody knows.
    Unknown,
    /// The sources disagree.
    Conflict,
    /// Requests with it succeed, and nothing of the whole schema is enforced.
    DropsGrammar,
    /// Requests with it fail.
    Rejected,
}

impl Verdict {
    /// The name in profiles and reports.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether a schema can rely on the feature.
    pub fn is_safe(self) -> bool {
        matches!(self, Verdict::Enforced | Verdict::Accepted)
    }

    /// Whether it undoes the whole schema, so that `check` calls it an error.
    pub fn is_error(self) -> bool {
        matches!(self, Verdict::DropsGrammar | Verdict::Rejected)
    }

    /// How bad it is for a schema. Where several facts cover one use, the gravest counts.
    pub fn gravity(self) -> u8 {
        match self {
            Verdict::Enforced => 0,
            Verdict::Accepted => 1,
            Verdict::Ignored => 2,
            Verdict::TooTight => 3,
            Verdict::Unknown => 4,
            Verdict::Conflict => 5,
            Verdict::DropsGrammar => 6,
            Verdict::Rejected => 7,
        }
    }
}

/// What a fact rests on.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Basis {
    /// A run of the code that the provider runs.
    Engine,
    /// Requests to the provider, with its responses.
    Recordings,
    /// Guides, source code, the types of SDKs, or public reports.
    Documents,
    /// A guess, or a basis that the profile does not state.
    #[default]
    Nothing,
}

impl Basis {
    /// Every variant, the strongest first.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// The name in profiles and reports.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// One statement about a provider, with its evidence.
///
/// Without `above`, `except`, `only`, `containing` or `charset` it covers every use of its features.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fact {
    /// The keywords and shapes that it is about.
    pub about: Vec<Feature>,
    /// What the provider does.
    pub verdict: Verdict,
    /// It covers only a count, a bound or the length of a name above this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub above: Option<u64>,
    /// It does not cover these formats, names or keywords.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<String>,
    /// It covers only these formats, names or keywords.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<String>,
    /// It covers only names with one of these characters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub containing: Option<String>,
    /// It covers only names with a character other than ASCII letters, digits and these.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub charset: Option<String>,
    /// With `charset`: it also covers names that start with anything but a letter or `_`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub letter_first: bool,
    /// How this is known.
    pub evidence: String,
    /// The kind of that evidence.
    #[serde(default)]
    pub basis: Basis,
    /// The date of the evidence, as `YYYY-MM-DD`, `YYYY-MM` or `YYYY`; empty if it has none.
    #[serde(default)]
    pub date: String,
    /// The provider's words when it refuses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

impl Fact {
    /// Whether the fact covers a use with this word (a format, name or keyword) and this amount.
    pub fn covers(&self, word: &str, amount: u64) -> bool {
        let lists = |words: &[String]| words.iter().any(|listed| listed == word);
        self.above.is_none_or(|limit| amount > limit)
            && !lists(&self.except)
            && (self.only.is_empty() || lists(&self.only))
            && ((self.charset.is_none() && self.containing.is_none()) || !self.can_spell(word))
    }

    /// Which uses it covers, as words to follow the features' names; empty if it covers all.
    pub fn scope(&self) -> String {
        let mut scope = String::new();
        if let Some(limit) = self.above {
            scope += &format!(" above {limit}");
        }
        if !self.except.is_empty() {
            scope += &format!(" except {}", self.except.join(", "));
        }
        if !self.only.is_empty() {
            scope += &format!(" only for {}", self.only.join(", "));
        }
        if let Some(letters) = &self.containing {
            scope += &format!(" with any of {letters}");
        }
        if let Some(charset) = &self.charset {
            scope += &format!(" with characters other than letters, digits and {charset}");
            if self.letter_first {
                scope += ", or a first character other than a letter or _";
            }
        }
        scope
    }

    fn can_spell(&self, name: &str) -> bool {
        let starts_well =
            |first: char| !self.letter_first || first.is_ascii_alphabetic() || first == '_';
        name.starts_with(starts_well) && name.chars().all(|letter| self.allows(letter))
    }

    /// Whether a name may hold this character.
    pub(crate) fn allows(&self, letter: char) -> bool {
        let is_in_charset = letter.is_ascii_alphanumeric()
            || self.charset.as_ref().is_none_or(|set| set.contains(letter));
        is_in_charset
            && self
                .containing
                .as_ref()
                .is_none_or(|set| !set.contains(letter))
    }
}

/// What a schema describes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The model's answer.
    #[default]
    Output,
    /// The model's answer where it has to be an object, as in JSON mode or a forced tool.
    ObjectOutput,
    /// A tool's arguments. These are always an object, and `{}` means that there are none.
    Tool,
}

/// How far the normalizer goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Treatment {
    /// The provider constrains its model with the schema.
    #[default]
    Enforced,
    /// The provider only shows the schema to its model.
    Advice,
    /// Nothing is known: the schema is simplified, and otherwise left as written.
    Verbatim,
}

/// What one provider takes for one use. Cloning is cheap.
///
/// A shape with no fact is taken. A keyword with no fact shares those of `other-keyword`.
#[derive(Clone, Debug)]
pub struct Dialect {
    /// What its schemas describe.
    pub role: Role,
    /// How far the normalizer goes.
    pub treatment: Treatment,
    /// The user's choices.
    pub options: Options,
    table: Arc<Table>,
}

/// Two dialects are equal if they are clones of one, with the same settings.
impl PartialEq for Dialect {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.table, &other.table)
            && self.role == other.role
            && self.treatment == other.treatment
            && self.options == other.options
    }
}

impl Eq for Dialect {}

impl std::hash::Hash for Dialect {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.table).hash(state);
    }
}

#[derive(Debug)]
struct Table {
    facts: Vec<Fact>,
    /// For each feature, the indexes of the facts that hold.
    holding: Vec<Vec<usize>>,
    /// For each feature, whether no fact speaks against it.
    safe: [bool; Feature::COUNT],
}

impl Table {
    fn new<'f>(layers: impl IntoIterator<Item = &'f [Fact]>) -> Self {
        let mut facts = Vec::new();
        let mut holding = vec![Vec::new(); Feature::COUNT];
        for layer in layers {
            for feature in layer.iter().flat_map(|fact| &fact.about) {
                holding[feature.index()].clear();
            }
            for fact in layer {
                for feature in &fact.about {
                    holding[feature.index()].push(facts.len());
                }
                facts.push(fact.clone());
            }
        }
        let of_other_keyword = holding[Feature::from(Keyword::Other).index()].clone();
        for &keyword in Keyword::ALL {
            let of_keyword = &mut holding[Feature::from(keyword).index()];
            if of_keyword.is_empty() {
                of_keyword.clone_from(&of_other_keyword);
            }
        }
        let is_safe = |&fact: &usize| facts[fact].verdict.is_safe();
        let safe = std::array::from_fn(|feature| holding[feature].iter().all(is_safe));
        Table {
            facts,
            holding,
            safe,
        }
    }
}

impl Dialect {
    /// Builds a dialect from layers of facts. A layer replaces what earlier ones say of a feature.
    pub fn new<'f>(
        role: Role,
        treatment: Treatment,
        layers: impl IntoIterator<Item = &'f [Fact]>,
    ) -> Self {
        Dialect {
            role,
            treatment,
            options: Options::default(),
            table: Arc::new(Table::new(layers)),
        }
    }

    /// The facts that hold for a feature.
    pub fn facts(&self, feature: impl Into<Feature>) -> impl Iterator<Item = &Fact> {
        self.table.holding[feature.into().index()]
            .iter()
            .map(|&fact| &self.table.facts[fact])
    }

    /// The gravest fact against one use of a feature. The normalizer, the lint and the mock all
    /// ask this.
    pub fn objection(&self, feature: impl Into<Feature>, word: &str, amount: u64) -> Option<&Fact> {
        let feature = feature.into();
        if self.takes(feature) {
            return None;
        }
        let against = self
            .facts(feature)
            .filter(|fact| !fact.verdict.is_safe() && fact.covers(word, amount));
        against.max_by_key(|fact| fact.verdict.gravity())
    }

    /// Whether every use of a feature is safe.
    pub fn takes(&self, feature: impl Into<Feature>) -> bool {
        self.table.safe[feature.into().index()]
    }

    /// Whether a feature is safe with this format, name or keyword.
    pub fn takes_word(&self, feature: impl Into<Feature>, word: &str) -> bool {
        let feature = feature.into();
        self.takes(feature)
            || self
                .objection(feature, word, word.chars().count() as u64)
                .is_none()
    }

    /// Whether a keyword is safe with this number as its value.
    pub(crate) fn takes_bound(&self, keyword: Keyword, limit: &str) -> bool {
        self.takes(keyword) || self.objection(keyword, "", amount(limit)).is_none()
    }

    pub(crate) fn takes_property(&self, name: &str) -> bool {
        self.takes_word(Shape::PropertyName, name) && self.takes_word(Shape::ReservedName, name)
    }

    /// The greatest safe count, bound or length of a name.
    pub fn limit(&self, feature: impl Into<Feature>) -> u64 {
        let against = self.facts(feature).filter(|fact| !fact.verdict.is_safe());
        against
            .filter_map(|fact| fact.above)
            .min()
            .unwrap_or(u64::MAX)
    }
}
