//! Finding JSON among fences, prose and reasoning. Nothing is ever completed by guessing, and a
//! part of a broken value is never taken for the answer.

use bumpalo::Bump;

use crate::error::Layer;
use crate::json::{Json, Stumble, SyntaxFault};
use crate::schema::Types;

pub(crate) const REASONING_TAGS: [&str; 5] = ["think", "thinking", "reasoning", "thought", "scratchpad"];

type Failure = (Layer, String);

/// The one JSON value of a text. Fenced blocks go before values in prose, and of those only the
/// `expected` types count, since prose has footnotes such as `[1]`.
pub(crate) fn extract<'a>(
    arena: &'a Bump,
    text: &'a str,
    expected: impl FnOnce() -> Types,
) -> Result<Json<'a>, Failure> {
    let text = text.trim_start_matches('\u{feff}');
    if let Ok(whole) = Json::parse(arena, text) {
        return Ok(whole);
    }
    let mut scan =
        Scan { arena, text, fenced: Vec::new(), loose: Vec::new(), broken: None, may_balance: true };
    scan.run().map_err(|stumble| (Layer::Parse, stumble.in_text(text).to_string()))?;
    if scan.fenced.is_empty() {
        if let Some(stumble) = scan.broken {
            return Err((Layer::Parse, stumble.in_text(text).to_string()));
        }
        let expected = expected();
        scan.fenced.extend(scan.loose.iter().filter(|&&value| expected.contains(Types::of(value))));
    }
    match scan.fenced.split_first() {
        Some((first, rest)) if rest.iter().all(|other| other == first) => Ok(*first),
        Some(_) => Err((Layer::Extract, "the reply holds several different JSON values".to_owned())),
        None if scan.loose.is_empty() => Err((Layer::Extract, "the reply holds no JSON".to_owned())),
        None => Err((Layer::Extract, "the reply holds no JSON of the type that was asked for".to_owned())),
    }
}

struct Scan<'a> {
    arena: &'a Bump,
    text: &'a str,
    fenced: Vec<Json<'a>>,
    loose: Vec<Json<'a>>,
    /// The first thing outside a fence that looked like JSON and was not.
    broken: Option<Stumble>,
    /// Unset once a bracket had no partner, so that no text is searched twice.
    may_balance: bool,
}

impl<'a> Scan<'a> {
    fn run(&mut self) -> Result<(), Stumble> {
        let mut at = self.scalar_at(0)?;
        while let Some(offset) = self.text[at..].find(['{', '[', '<', '`']) {
            at += offset;
            at = match self.text.as_bytes()[at] {
                b'<' => self.tag(at)?,
                b'`' => self.fence(at)?,
                _ => self.bracket(at)?,
            };
        }
        Ok(())
    }

    fn parse_at(&self, at: usize) -> Result<(Json<'a>, usize), Stumble> {
        match Json::parse_prefix(self.arena, &self.text[at..]) {
            Ok((value, length)) => Ok((value, at + length)),
            Err(Stumble(fault, offset)) => Err(Stumble(fault, at + offset)),
        }
    }

    /// Takes a string, number or literal that is all that is left. Returns where to go on.
    fn scalar_at(&mut self, at: usize) -> Result<usize, Stumble> {
        let rest = self.text[at..].trim_start();
        match self.parse_at(at) {
            _ if rest.is_empty() || rest.starts_with(['{', '[']) => Ok(at),
            Ok((value, end)) if self.text[end..].trim().is_empty() => {
                self.loose.push(value);
                Ok(end)
            }
            Err(cut @ Stumble(SyntaxFault::Truncated, _)) if rest.starts_with('"') => Err(cut),
            _ => Ok(at),
        }
    }

    fn tag(&mut self, at: usize) -> Result<usize, Stumble> {
        let rest = &self.text[at + 1..];
        let is_tag =
            |name: &&str, rest: &str| rest.strip_prefix(name).is_some_and(|after| after.starts_with('>'));
        if let Some(name) = REASONING_TAGS.iter().find(|name| is_tag(name, rest)) {
            let closing = format!("</{name}>");
            let end = rest.find(&closing).ok_or_else(|| {
                Stumble(SyntaxFault::Malformed(format!("the reply ends inside <{name}>")), self.text.len())
            })?;
            return self.scalar_at(at + 1 + end + closing.len());
        }
        // Some chat templates hold the opening tag, so that the reply has only the closing one.
        match REASONING_TAGS.iter().find(|name| rest.strip_prefix('/').is_some_and(|rest| is_tag(name, rest)))
        {
            Some(name) => {
                (self.fenced, self.loose, self.broken) = (Vec::new(), Vec::new(), None);
                self.scalar_at(at + name.len() + 3)
            }
            None => Ok(at + 1),
        }
    }

    fn fence(&mut self, at: usize) -> Result<usize, Stumble> {
        let after_ticks = self.text[at..].trim_start_matches('`');
        let body = after_ticks.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric());
        let (language, start) =
            (&after_ticks[..after_ticks.len() - body.len()], self.text.len() - body.len());
        if !self.text[at..].starts_with("```") {
            return Ok(self.text.len() - after_ticks.len());
        }
        let says_json = language.to_ascii_lowercase().starts_with("json");
        let past_fence =
            |from: usize| self.text[from..].find("```").map_or(self.text.len(), |offset| from + offset + 3);
        match self.parse_at(start) {
            _ if !says_json && !language.is_empty() => Ok(past_fence(start)),
            Ok((value, end)) => {
                let after = self.text[end..].trim_start();
                if after.is_empty() || after.starts_with("```") {
                    self.fenced.push(value);
                } else if says_json {
                    return Err(Stumble(
                        SyntaxFault::Malformed("trailing characters".into()),
                        self.text.len() - after.len(),
                    ));
                }
                Ok(past_fence(end))
            }
            Err(stumble) if says_json || body.trim_start().starts_with(['{', '[']) => Err(stumble),
            Err(_) => Ok(past_fence(start)),
        }
    }

    fn bracket(&mut self, at: usize) -> Result<usize, Stumble> {
        let stumble = match self.parse_at(at) {
            Ok((value, end)) => {
                // A bracket that closes too early leaves the rest of the value behind it.
                let after = self.text[end..].trim_start();
                let goes_on = after
                    .strip_prefix(',')
                    .is_some_and(|more| more.trim_start().starts_with(['"', '{', '[']));
                if goes_on || after.starts_with(['}', ']']) {
                    let fault = SyntaxFault::Malformed("trailing characters".into());
                    self.broken.get_or_insert(Stumble(fault, self.text.len() - after.len()));
                }
                self.loose.push(value);
                return Ok(end);
            }
            Err(_) if self.text[at..].trim_end() == "[" && at > 0 => return Ok(self.text.len()),
            Err(stumble @ Stumble(SyntaxFault::Truncated | SyntaxFault::TooDeep, _)) => return Err(stumble),
            Err(stumble) => stumble,
        };
        let end = if self.may_balance { balanced_end(self.text, at) } else { None };
        self.may_balance = end.is_some();
        let resume = end.unwrap_or_else(|| self.text.ceil_char_boundary(stumble.1).max(at + 1));
        // Prose has brackets too, as in "[see above]" and "{name}".
        let (span, after) = (&self.text[at..resume], &self.text[resume..]);
        let sequel = if end.is_some() { "" } else { &after[..after.floor_char_boundary(40)] };
        let looks_like_json = span.starts_with('{') && (span.contains(':') || sequel.contains(':'))
            || span.contains(['"', '\'']) && span.contains([':', ','])
            || self.text[..at].trim_end().is_empty() && after.trim_start().is_empty();
        if looks_like_json && self.broken.is_none() {
            self.broken = Some(stumble);
        }
        Ok(resume)
    }
}

/// Where the bracket at `start` closes, with brackets in strings left aside.
fn balanced_end(text: &str, start: usize) -> Option<usize> {
    let (mut depth, mut in_string, mut is_escaped) = (0_usize, false, false);
    for (offset, byte) in text[start..].bytes().enumerate() {
        match byte {
            _ if std::mem::take(&mut is_escaped) => {}
            b'\\' => is_escaped = in_string,
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string && depth == 1 => return Some(start + offset + 1),
            b'}' | b']' if !in_string => depth -= 1,
            _ => {}
        }
    }
    None
}
