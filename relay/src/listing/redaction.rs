//! Keeps the tokens in a server's URL or command out of error messages.

use std::cmp::Reverse;

use percent_encoding::percent_decode_str;

use super::McpServer;

/// A shorter word is no secret, and is likely to be part of an ordinary one.
const MIN_SECRET_LENGTH: usize = 5;

/// `text` without the words of the server's URL, command, variables and headers.
///
/// Libraries quote the URL in their errors, and servers quote their arguments. Any of those words
/// may be a token, so only the host or the program stays.
pub(super) fn redacted(text: &str, server: &McpServer) -> String {
    let values = server
        .variables
        .iter()
        .chain(&server.headers)
        .map(|(_, value)| value);
    let given = Vec::from_iter(
        [&server.address]
            .into_iter()
            .chain(&server.arguments)
            .chain(values)
            .map(String::as_str),
    )
    .join(" ");
    let decoded = percent_decode_str(&given).decode_utf8_lossy();
    let mut public = vec!["https"];
    if let Some(name) = host_or_program(server.address.trim_start()) {
        public.extend(words(name));
    }
    // A value is taken out whole too, or its short words would stay.
    let mut secrets: Vec<&str> = given
        .split_whitespace()
        .filter(|piece| !server.address.contains(piece))
        .chain(words(&given))
        .chain(words(&decoded))
        .filter(|word| word.len() >= MIN_SECRET_LENGTH && !public.contains(word))
        .collect();
    // Longest first, since one secret may contain another.
    secrets.sort_by_key(|word| Reverse(word.len()));

    let mut text = text.to_owned();
    for secret in secrets {
        text = text.replace(secret, "REDACTED");
    }
    text
}

/// `host:8080` of `https://user:key@host:8080/mcp`, or `npx` of `npx server`. A command that
/// starts with `KEY=value` has neither.
fn host_or_program(server: &str) -> Option<&str> {
    match server.split_once("://") {
        Some((scheme, rest)) if !scheme.contains(' ') => {
            let authority = rest.split(['/', '?', '#']).next()?;
            authority.rsplit('@').next()
        }
        _ => {
            let first_word = server.split_whitespace().next();
            first_word.filter(|word| !word.contains('='))
        }
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| letter.is_whitespace() || "/?&=#:@,;'\"".contains(letter))
}
