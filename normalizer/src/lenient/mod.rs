//! JSON as models write it: with comments, trailing commas, bare keys, or as a Python literal.
//!
//! Only what has one reading is forgiven, and each departure from JSON is reported. A missing
//! comma, quote or bracket is always an error. The JSON5 and JSONC crates read no Python and do not
//! say what they forgave, and the "repair" crates complete cut text.

mod string;

use std::ops::Range;

use bumpalo::Bump;

use crate::json::{Json, MAX_NESTING, OffsetError, SyntaxFault, repeated_key};
use crate::repair::RepairKind;

/// A piece of text that is not JSON, and was read all the same.
pub(crate) struct Departure {
    pub kind: RepairKind,
    pub span: Range<usize>,
}

impl Departure {
    /// Whether it is a comment that stands for data.
    pub fn leaves_out_data(&self, text: &str) -> bool {
        self.kind == RepairKind::Comment && is_omission(&text[self.span.clone()])
    }
}

/// Whether a comment says that there is more data, as in `// and 40 more`.
pub(crate) fn is_omission(comment: &str) -> bool {
    const WORDS_OF_OMISSION: [&str; 10] = [
        "omitted",
        "truncated",
        "elided",
        "snip",
        "remaining",
        "rest",
        "etc",
        "continued",
        "continues",
        "brevity",
    ];
    let comment = comment.to_lowercase();
    let words: Vec<&str> = comment
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let is_quantity =
        |word: &str| word.parse::<u32>().is_ok() || ["add", "and", "many"].contains(&word);
    let counts_more = |pair: &[&str]| matches!(pair, [word, "more"] if is_quantity(word));
    comment.contains("...")
        || comment.contains('…')
        || comment.contains("and so on")
        || words.first() == Some(&"more")
        || words.iter().any(|word| WORDS_OF_OMISSION.contains(word))
        || words.windows(2).any(counts_more)
}

pub(crate) struct Parsed<'a> {
    pub value: Json<'a>,
    pub end: usize,
    pub departures: Vec<Departure>,
}

/// Text that has no one reading.
pub(crate) struct Unparsed {
    pub error: OffsetError,
    /// How far the parser got.
    pub end: usize,
    /// The arrays and objects that are open there.
    pub open_brackets: usize,
}

/// Parses the value that starts at `start`, and says where it ends.
pub(crate) fn parse_at<'a>(
    arena: &'a Bump,
    text: &'a str,
    start: usize,
) -> Result<Parsed<'a>, Unparsed> {
    if let Ok((value, length)) = Json::parse_prefix(arena, &text[start..]) {
        return Ok(Parsed {
            value,
            end: start + length,
            departures: Vec::new(),
        });
    }
    let mut parser = Parser::new(arena, text, start);
    match parser.value() {
        Ok(value) => Ok(Parsed {
            value,
            end: parser.at,
            departures: parser.departures,
        }),
        Err(error) => Err(Unparsed {
            error,
            end: parser.at,
            open_brackets: parser.depth,
        }),
    }
}

/// The array or object that is the whole of a string, as in `"[1, 2]"`.
pub(crate) fn container_in<'a>(arena: &'a Bump, text: &'a str) -> Option<Json<'a>> {
    let text = text.trim();
    if !text.starts_with(['{', '[']) {
        return None;
    }
    let parsed = parse_at(arena, text, 0).ok()?;
    let leaves_out_data = |departure: &Departure| departure.leaves_out_data(text);
    if parsed.end < text.len() || parsed.departures.iter().any(leaves_out_data) {
        return None;
    }
    Some(parsed.value)
}

/// Writes spaces over the comments and trailing commas of a JSON text. Everything else keeps its
/// line and its offset, and any other fault stays for [`Json::parse`] to report.
pub fn blank_comments(text: &str) -> String {
    let arena = Bump::new();
    let mut parser = Parser::new(&arena, text, 0);
    // Only the departures up to the first fault are wanted here.
    let _fault = parser.value().and_then(|_| parser.skip_blanks());
    let mut bytes = text.as_bytes().to_vec();
    for Departure { kind, span } in parser.departures {
        if matches!(kind, RepairKind::Comment | RepairKind::TrailingComma) {
            for byte in bytes[span].iter_mut().filter(|byte| **byte != b'\n') {
                *byte = b' ';
            }
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

struct Parser<'a> {
    arena: &'a Bump,
    text: &'a str,
    at: usize,
    depth: usize,
    departures: Vec<Departure>,
}

impl<'a> Parser<'a> {
    fn new(arena: &'a Bump, text: &'a str, at: usize) -> Self {
        Parser {
            arena,
            text,
            at,
            depth: 0,
            departures: Vec::new(),
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn forgive(&mut self, kind: RepairKind, span: Range<usize>) {
        self.departures.push(Departure { kind, span });
    }

    fn malformed(&self, cause: &str) -> OffsetError {
        OffsetError::malformed(cause, self.at)
    }

    fn truncated(&mut self) -> OffsetError {
        self.at = self.text.len();
        SyntaxFault::Truncated.at(self.at)
    }

    /// Passes white space and comments.
    fn skip_blanks(&mut self) -> Result<(), OffsetError> {
        loop {
            let rest = self.rest().trim_start();
            self.at = self.text.len() - rest.len();
            // Without the space, `#13` or `#rust` may be a value that lacks its quotes.
            let length = if rest.starts_with("//") || rest.starts_with("# ") {
                rest.find('\n').unwrap_or(rest.len())
            } else if let Some(body) = rest.strip_prefix("/*") {
                body.find("*/").ok_or_else(|| self.truncated())? + "/**/".len()
            } else {
                return Ok(());
            };
            self.forgive(RepairKind::Comment, self.at..self.at + length);
            self.at += length;
        }
    }

    /// The first character of the next token.
    fn peek(&mut self) -> Result<char, OffsetError> {
        self.skip_blanks()?;
        self.rest().chars().next().ok_or_else(|| self.truncated())
    }

    fn value(&mut self) -> Result<Json<'a>, OffsetError> {
        match self.peek()? {
            '{' => self.object(),
            '[' => {
                let items = self.sequence(']', Self::value)?;
                Ok(Json::Array(self.arena.alloc_slice_copy(&items)))
            }
            quote @ ('"' | '\'') => self.string(quote).map(Json::String),
            _ => self.literal(),
        }
    }

    fn object(&mut self) -> Result<Json<'a>, OffsetError> {
        let placed = self.sequence('}', |parser| {
            let key = parser.key()?;
            if parser.peek()? != ':' {
                return Err(parser.malformed("expected `:`"));
            }
            parser.at += 1;
            parser.peek()?;
            Ok((parser.at, (key, parser.value()?)))
        })?;
        let members = placed.iter().map(|&(_, member)| member);
        let members = self.arena.alloc_slice_fill_iter(members);
        let Some(key) = repeated_key(members) else {
            return Ok(Json::Object(members));
        };
        let second = placed.iter().filter(|(_, (name, _))| *name == key).nth(1);
        let offset = second.map_or(self.at, |&(value_start, _)| value_start);
        Err(SyntaxFault::RepeatedKey(key.to_owned()).at(offset))
    }

    /// Reads from an opening bracket to its `closer`.
    fn sequence<T>(
        &mut self,
        closer: char,
        mut element: impl FnMut(&mut Self) -> Result<T, OffsetError>,
    ) -> Result<Vec<T>, OffsetError> {
        if self.depth == MAX_NESTING {
            return Err(SyntaxFault::TooDeep.at(self.at));
        }
        self.at += 1;
        self.depth += 1;
        let mut elements = Vec::new();
        while self.peek()? != closer {
            elements.push(element(self)?);
            match self.peek()? {
                ',' => {
                    let comma = self.at;
                    self.at += 1;
                    if self.peek()? == closer {
                        self.forgive(RepairKind::TrailingComma, comma..comma + 1);
                    }
                }
                next if next == closer => {}
                _ => return Err(self.malformed(&format!("expected `,` or `{closer}`"))),
            }
        }
        self.at += 1;
        self.depth -= 1;
        Ok(elements)
    }

    fn key(&mut self) -> Result<&'a str, OffsetError> {
        if let quote @ ('"' | '\'') = self.peek()? {
            return self.string(quote);
        }
        let word = self.word()?;
        if !word.contains(char::is_alphanumeric) {
            return Err(self.malformed("expected a key"));
        }
        self.forgive(RepairKind::BareKey, self.at..self.at + word.len());
        self.at += word.len();
        Ok(word)
    }

    /// The number or name that comes next. If the text ends in it, it may have been cut.
    fn word(&mut self) -> Result<&'a str, OffsetError> {
        let rest = self.rest();
        match rest.find(|letter: char| !letter.is_alphanumeric() && !"_$-+.".contains(letter)) {
            Some(end) => Ok(&rest[..end]),
            None if self.depth == 0 => Ok(rest),
            None => Err(self.truncated()),
        }
    }

    fn literal(&mut self) -> Result<Json<'a>, OffsetError> {
        let word = self.word()?;
        let value = match word {
            "True" => Json::Bool(true),
            "False" => Json::Bool(false),
            "None" => Json::Null,
            _ => Json::parse(self.arena, word).map_err(|_| self.malformed("expected a value"))?,
        };
        if matches!(word, "True" | "False" | "None") {
            self.forgive(RepairKind::PythonLiteral, self.at..self.at + word.len());
        }
        self.at += word.len();
        Ok(value)
    }
}
