//! Which of a profile's facts on whole requests a request runs into.

use std::collections::HashMap;

use schemalect_normalizer::Json;

use super::RequestBody;
use super::observe::observe;
use crate::path::dotted;
use crate::{Profile, RequestFact, RequestRule};

/// What a server knows of a request besides its body. The default is to know nothing.
#[derive(Clone, Copy)]
pub struct Circumstances<'c> {
    /// The headers as an object with keys in lower case, or `null` if they are not known.
    pub headers: Json<'c>,
    /// Whether the call with this id was made with reasoning, which then has to come back.
    pub was_signed: &'c dyn Fn(&str) -> bool,
}

impl Default for Circumstances<'_> {
    fn default() -> Self {
        Circumstances {
            headers: Json::Null,
            was_signed: &|_| false,
        }
    }
}

/// The headers may hold a key, and are left out.
impl std::fmt::Debug for Circumstances<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Circumstances")
            .finish_non_exhaustive()
    }
}

/// Something in a request that a provider refuses, ignores, or is not known to take.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Breach<'p> {
    /// The rule.
    pub rule: RequestRule,
    /// What is known of it.
    pub fact: &'p RequestFact,
    /// The JSON Pointer of the fault in the body, or `/NAME` for a header.
    pub location: String,
    /// The name, id or value concerned, if there is one.
    pub word: String,
    /// What was found, in a line that is the same for every provider.
    pub message: String,
}

impl RequestBody<'_> {
    /// What the provider has against the request, apart from its [schemas](Self::schemas).
    pub fn breaches<'p>(
        &self,
        profile: &'p Profile,
        circumstances: Circumstances,
    ) -> Vec<Breach<'p>> {
        let observations = observe(self, profile.api(), circumstances);
        let mut breaches = Vec::new();
        for fact in profile
            .request_facts()
            .filter(|fact| fact.holds_on(self.wire))
        {
            let count_before = breaches.len();
            for observed in observations
                .iter()
                .filter(|observed| fact.about.contains(&observed.rule))
            {
                breaches.push(Breach {
                    rule: observed.rule,
                    fact,
                    location: observed.location.clone(),
                    word: observed.word.to_owned(),
                    message: observed.message(),
                });
            }
            for &rule in fact.about.iter().filter(|rule| rule.has_fields()) {
                let root = if rule == RequestRule::RequestHeader {
                    circumstances.headers
                } else {
                    self.json
                };
                add_fields(rule, fact, root, &mut breaches);
            }
            if breaches.len() > count_before && !fact.applies_to(self.json, circumstances.headers) {
                breaches.truncate(count_before);
            }
        }
        let mut deciding = last_at_each_place(breaches);
        deciding.retain(|breach| !breach.fact.verdict.is_safe());
        for breach in &mut deciding {
            breach.message += &circumstance(breach.fact);
        }
        deciding
    }
}

fn add_fields<'p>(
    rule: RequestRule,
    fact: &'p RequestFact,
    root: Json,
    breaches: &mut Vec<Breach<'p>>,
) {
    for condition in &fact.fields {
        for place in condition.places(root) {
            let word = match place.value {
                // A header's value may be a key.
                _ if rule == RequestRule::RequestHeader => String::new(),
                Json::String(text) => text.to_owned(),
                Json::Bool(_) | Json::Number(_) => place.value.to_string(),
                Json::Null | Json::Array(_) | Json::Object(_) => String::new(),
            };
            let message = format!(
                "`{}` {}",
                dotted(&place.pointer),
                condition.complaint(place.value)
            );
            breaches.push(Breach {
                rule,
                fact,
                location: place.pointer,
                word,
                message,
            });
        }
    }
}

/// Keeps the order of first mention, so that a request's gravest faults of form stay first.
fn last_at_each_place(breaches: Vec<Breach<'_>>) -> Vec<Breach<'_>> {
    let mut deciding: Vec<Breach> = Vec::new();
    let mut positions = HashMap::new();
    for breach in breaches {
        let key = (breach.rule, breach.location.clone(), breach.word.clone());
        let position = *positions.entry(key).or_insert(deciding.len());
        match deciding.get_mut(position) {
            Some(earlier) => *earlier = breach,
            None => deciding.push(breach),
        }
    }
    deciding
}

/// The fields that a fact's conditions name, as words to follow a breach's message.
fn circumstance(fact: &RequestFact) -> String {
    let conditions = fact.when.iter().chain(&fact.when_headers);
    let names = conditions.map(|condition| {
        let relation = if condition.missing {
            "without"
        } else {
            "beside"
        };
        format!(
            ", {relation} `{}`",
            condition.at.to_string().replace('/', ".")
        )
    });
    names.collect()
}
