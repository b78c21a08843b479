//! Keeping a key out of errors and recordings. Providers quote a key that they refuse.

use aws_smithy_eventstream::frame::{read_message_from, write_message_to};
use aws_smithy_types::event_stream::{Header, HeaderValue, Message};

use crate::wire::{Framing, RecordedResponse, Recording};

const REDACTED: &str = "REDACTED";
/// A shorter key is no secret, and to replace it would garble the text.
const MIN_KEY_LENGTH: usize = 8;

/// A header or a query parameter with one of these in its name may hold a secret.
const SECRET_WORDS: [&str; 8] = [
    "auth",
    "key",
    "token",
    "secret",
    "cookie",
    "password",
    "signature",
    "credential",
];

/// The keys of one request, to keep out of whatever is written down.
#[derive(Clone, Default)]
pub struct Secrets(Vec<String>);

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Secrets").finish_non_exhaustive()
    }
}

impl Secrets {
    /// Adds a key.
    pub fn add(&mut self, key: &str) {
        self.0.push(key.to_owned());
    }

    /// Adds each word of a header or the like, if its name speaks of a secret.
    pub fn add_named(&mut self, name: &str, value: &str) {
        let name = name.to_lowercase();
        if SECRET_WORDS.iter().any(|word| name.contains(word)) {
            // A cookie may be a plain word, which a schema or a prompt has too.
            let is_plain = |word: &&str| {
                name.contains("cookie") && word.bytes().all(|byte| byte.is_ascii_lowercase())
            };
            let words = value.split([' ', ';', ',', '=']);
            words
                .filter(|word| !is_plain(word))
                .for_each(|word| self.add(word));
        }
    }

    /// A text with each of them replaced.
    pub fn hide(&self, text: String) -> String {
        self.0
            .iter()
            .fold(text, |text, key| redact_text(&text, key))
    }

    /// An exchange with each of them replaced. `body` is that of the response, which is yet to be filled in.
    pub fn record(
        &self,
        mut recording: Recording,
        mut body: Vec<u8>,
    ) -> serde_json::Result<Recording> {
        let RecordedResponse {
            status,
            content_type,
            ..
        } = recording.response;
        let framing = Framing::of(content_type.as_deref().unwrap_or_default());
        // Frames are stored in base64, where a key could no longer be found.
        if framing == Framing::Frames {
            body = self
                .0
                .iter()
                .fold(body, |frames, key| redact_frames(&frames, key));
        }
        recording.response = RecordedResponse {
            content_type,
            ..RecordedResponse::new(status, framing, &body)
        };
        serde_json::from_str(&self.hide(serde_json::to_string(&recording)?))
    }
}

/// Replaces a key, also where JSON or a URL has escaped some of its characters.
fn redact(bytes: &[u8], key: &str) -> Vec<u8> {
    if key.len() < MIN_KEY_LENGTH {
        return bytes.to_vec();
    }
    let mut redacted = Vec::with_capacity(bytes.len());
    let mut rest = bytes;
    while let [first, after_first @ ..] = rest {
        match key.bytes().try_fold(rest, strip_spelling) {
            Some(after_key) => {
                redacted.extend_from_slice(REDACTED.as_bytes());
                rest = after_key;
            }
            None => {
                redacted.push(*first);
                rest = after_first;
            }
        }
    }
    redacted
}

fn redact_text(text: &str, key: &str) -> String {
    String::from_utf8_lossy(&redact(text.as_bytes(), key)).into_owned()
}

/// The text after `letter`, if it starts with any spelling of it: `/`, `\/`, `\u002f` or `%2F`.
fn strip_spelling(text: &[u8], letter: u8) -> Option<&[u8]> {
    /// Each level of JSON within a JSON string doubles the backslashes. This allows for four.
    const MAX_BACKSLASHES: usize = 8;
    let backslashes = text
        .iter()
        .take(MAX_BACKSLASHES)
        .take_while(|&&byte| byte == b'\\')
        .count();
    let escaped = &text[backslashes..];
    let after_hex_code = |prefix: &[u8]| {
        let (digits, after) = escaped.strip_prefix(prefix)?.split_at_checked(2)?;
        let code = u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
        if code == letter { Some(after) } else { None }
    };
    match backslashes {
        0 => after_hex_code(b"%").or_else(|| text.strip_prefix(&[letter])),
        _ if letter.is_ascii_alphanumeric() => after_hex_code(b"u00"),
        _ => after_hex_code(b"u00").or_else(|| escaped.strip_prefix(&[letter])),
    }
}

/// Replaces a key in AWS's frames. Each is written anew, since it holds its length and checksums.
fn redact_frames(mut bytes: &[u8], key: &str) -> Vec<u8> {
    let mut redacted = Vec::with_capacity(bytes.len());
    let mut reader = bytes;
    while let Ok(frame) = read_message_from(&mut reader) {
        let redact_header = |header: &Header| match header.value().as_string() {
            Ok(text) => Header::new(
                header.name().clone(),
                HeaderValue::String(redact_text(text.as_str(), key).into()),
            ),
            Err(_) => header.clone(),
        };
        let frame = Message::new_from_parts(
            frame.headers().iter().map(redact_header).collect(),
            redact(frame.payload(), key),
        );
        // Only a length that overflows can fail. The recording then ends here, without the key.
        if write_message_to(&frame, &mut redacted).is_err() {
            return redacted;
        }
        bytes = reader;
    }
    // A frame that was cut, or a body that is no frame.
    redacted.extend(redact(bytes, key));
    redacted
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = "ab/cd+ef/gh=";

    #[test]
    fn finds_a_key_however_it_is_escaped() {
        for spelling in [
            KEY,
            r"ab\/cd+ef\/gh=",
            r"ab\\/cd\\u002Bef/gh\u003d",
            "ab%2Fcd%2bef%2Fgh%3D",
        ] {
            assert_eq!(redact_text(&format!("é {spelling}."), KEY), "é REDACTED.");
        }
    }

    #[test]
    fn frames_stay_readable() {
        let header = Header::new(":error-message", HeaderValue::String(KEY.into()));
        let mut stream = Vec::new();
        write_message_to(
            &Message::new_from_parts(vec![header], format!("bad {KEY}")),
            &mut stream,
        )
        .unwrap();
        stream.extend_from_within(..stream.len() - 1);

        let redacted = redact_frames(&stream, KEY);
        assert_eq!(
            read_message_from(&redacted[..]).unwrap().payload(),
            "bad REDACTED"
        );
        assert!(!String::from_utf8_lossy(&redacted).contains(KEY));
    }
}
