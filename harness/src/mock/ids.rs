//! Ids that differ from reply to reply, and are the same for the same seed and requests.

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use foldhash::HashMap;
use schemalect_providers::{ReplyForm, Wire};

/// How many different requests are counted before the counts start over.
const MAX_COUNTED_REQUESTS: usize = 50_000;

pub(super) fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// How often each request has come. One count for them all would make a reply's ids depend on the
/// order in which concurrent requests arrive.
#[derive(Default)]
pub(super) struct Repeats {
    by_request: HashMap<u64, u64>,
    /// How often the counts have started over. It keeps later ids from repeating earlier ones.
    round: u64,
}

impl Repeats {
    /// Counts a request, by its hash, and gives the ids of its reply.
    pub fn next_ids(&mut self, request: u64) -> Ids {
        if self.by_request.len() == MAX_COUNTED_REQUESTS {
            self.by_request.clear();
            self.round += 1;
        }
        let count = self.by_request.entry(request).or_default();
        *count += 1;
        Ids(hash_of((request, self.round, *count)))
    }
}

/// The source of one reply's ids.
#[derive(Clone, Copy)]
pub(super) struct Ids(u64);

impl Ids {
    pub fn request(self, wire: Wire, form: &ReplyForm) -> String {
        let usual = match wire {
            Wire::OpenaiChat | Wire::OpenaiResponses => "req_<hex:32>",
            Wire::AnthropicMessages => "req_011<alnum:21>",
            Wire::Gemini | Wire::GeminiInteractions | Wire::OllamaChat => "",
            Wire::BedrockConverse => "<uuid>",
        };
        self.draw("request", &form.request_id, usual)
    }

    pub fn reply(self, wire: Wire, form: &ReplyForm) -> String {
        let usual = match wire {
            Wire::OpenaiChat => "chatcmpl-<alnum:29>",
            Wire::OpenaiResponses => "resp_<hex:50>",
            Wire::AnthropicMessages => "msg_01<alnum:22>",
            Wire::Gemini => "<alnum:23>",
            Wire::GeminiInteractions => "v1_<alnum:40>",
            Wire::BedrockConverse | Wire::OllamaChat => "",
        };
        self.draw("reply", &form.id, usual)
    }

    pub fn call(self, wire: Wire, form: &ReplyForm, choice: usize, position: usize) -> String {
        let usual = match wire {
            Wire::OpenaiChat | Wire::OpenaiResponses => "call_<alnum:24>",
            Wire::AnthropicMessages => "toolu_01<alnum:22>",
            Wire::Gemini => "",
            Wire::GeminiInteractions => "<lower:8>",
            Wire::OllamaChat => "call_<lower:8>",
            Wire::BedrockConverse => "tooluse_<alnum:22>",
        };
        self.draw(("call", choice, position), &form.call_id, usual)
    }

    /// The id of an item of Responses, without the prefix that tells its kind.
    pub fn item(self, form: &ReplyForm, position: usize) -> String {
        self.draw(("item", position), &form.item_id, "<hex:50>")
    }

    fn draw(self, purpose: impl Hash, own_form: &str, usual_form: &str) -> String {
        let form = if own_form.is_empty() {
            usual_form
        } else {
            own_form
        };
        filled(form, &mut Rng::with_seed(hash_of((self.0, purpose))))
    }
}

/// The header in which a wire's SDK looks for the request's id.
pub(super) fn request_id_header(wire: Wire) -> Option<&'static str> {
    match wire {
        Wire::OpenaiChat | Wire::OpenaiResponses => Some("x-request-id"),
        Wire::AnthropicMessages => Some("request-id"),
        Wire::Gemini | Wire::GeminiInteractions | Wire::OllamaChat => None,
        Wire::BedrockConverse => Some("x-amzn-requestid"),
    }
}

/// A form with random characters for its placeholders. Unknown ones stay as they are.
fn filled(form: &str, rng: &mut Rng) -> String {
    let mut id = String::new();
    for piece in form.split_inclusive('>') {
        if let Some((text, placeholder)) = piece.rsplit_once('<')
            && let Some(drawn) = characters(placeholder.trim_end_matches('>'), rng)
        {
            id += text;
            id += &drawn;
        } else {
            id += piece;
        }
    }
    id
}

fn characters(placeholder: &str, rng: &mut Rng) -> Option<String> {
    if placeholder == "uuid" {
        return Some(filled("<hex:8>-<hex:4>-4<hex:3>-a<hex:3>-<hex:12>", rng));
    }
    let (class, count) = placeholder.split_once(':')?;
    let draw: fn(&mut Rng) -> char = match class {
        "alnum" => Rng::alphanumeric,
        "lower" => |rng| rng.digit(36),
        "hex" => |rng| rng.digit(16),
        "digits" => |rng| rng.digit(10),
        _ => return None,
    };
    let count: u8 = count.parse().ok()?;
    Some((0..count).map(|_| draw(rng)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_counts_are_bounded_and_no_id_comes_again() {
        let mut repeats = Repeats::default();
        let first = repeats.next_ids(0).0;
        for request in 1..=MAX_COUNTED_REQUESTS as u64 {
            repeats.next_ids(request);
        }
        assert_eq!(repeats.by_request.len(), 1);
        assert_ne!(repeats.next_ids(0).0, first);
    }
}
