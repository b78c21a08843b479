//! Choosing the answer among the JSON values of a text. Nothing is completed by guessing, and no
//! part of a broken value is taken for the whole.

use bumpalo::Bump;

use super::answer::Expected;
use super::scan::{Found, Scanner, Setting, last_end_of_reasoning};
use crate::json::{Json, OffsetError, SyntaxFault};
use crate::lenient::{Departure, Parsed, Unparsed, is_omission, parse_at};
use crate::repair::Repair;
use crate::reply::Layer;
use crate::types::Types;

/// The longest text that a repair quotes, in bytes.
const MAX_QUOTED: usize = 40;

pub(crate) struct Extracted<'a> {
    pub value: Json<'a>,
    pub repairs: Vec<Repair>,
}

pub(crate) struct NotExtracted {
    pub layer: Layer,
    pub message: String,
}

/// The one answer that a text holds.
pub(crate) fn extract<'a>(
    arena: &'a Bump,
    text: &'a str,
    expected: &Expected,
    may_repair: bool,
) -> Result<Extracted<'a>, NotExtracted> {
    if let Ok((value, end)) = Json::parse_prefix(arena, text)
        && text[end..].trim().is_empty()
    {
        return Ok(Extracted {
            value,
            repairs: Vec::new(),
        });
    }
    let mut search = Search {
        arena,
        text,
        expected,
        may_repair,
        scanner: Scanner::default(),
        candidates: Vec::new(),
        has_broken: false,
    };
    search.run().map_err(|error| search.malformed(error))?;
    let answer = search.choose()?;
    Ok(Extracted {
        value: answer.value,
        repairs: listed(text, &answer.departures),
    })
}

/// Something in the text that is JSON, or looks like it.
struct Candidate<'a> {
    setting: Setting,
    standing: Standing,
    reading: Result<Parsed<'a>, OffsetError>,
}

/// What a candidate counts for.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// It could be the answer.
    Answer,
    /// It could be the answer, or a citation such as `[1, 2]`. It is not taken, and not overruled.
    Doubtful,
    /// It stands in a block of code. It is not taken, but an earlier answer in prose has to agree with it.
    InCode,
    /// It is about something else. It serves only to say what is wrong if there is nothing better.
    Aside,
}

struct Search<'a, 'e> {
    arena: &'a Bump,
    text: &'a str,
    expected: &'e Expected,
    may_repair: bool,
    scanner: Scanner,
    candidates: Vec<Candidate<'a>>,
    /// Whether a candidate that could be the answer is broken.
    has_broken: bool,
}

impl<'a> Search<'a, '_> {
    fn run(&mut self) -> Result<(), OffsetError> {
        while let Some(found) = self.scanner.next(self.text, true) {
            match found {
                Found::ReasoningEnded => {
                    self.candidates.clear();
                    self.has_broken = false;
                }
                Found::StrayCloser(at) => self.break_last_in_prose(at),
                Found::BraceInCode(at) => self.add_from_code(at),
                Found::Value { start, setting } => match parse_at(self.arena, self.text, start) {
                    Ok(parsed) => self.add_value(start, setting, parsed),
                    Err(Unparsed {
                        error: error @ OffsetError(SyntaxFault::TooDeep, _),
                        ..
                    }) => {
                        return Err(error);
                    }
                    Err(unparsed) => self.add_broken(start, setting, unparsed),
                },
            }
        }
        match self.scanner.open_reasoning() {
            Some(opener) => Err(fault(
                &format!("the reply ends inside its reasoning ({opener})"),
                self.text.len(),
            )),
            None if self.ends_with_new_fence() => {
                Err(OffsetError(SyntaxFault::Truncated, self.text.len()))
            }
            None => Ok(()),
        }
    }

    /// Whether the reply stops where its answer was to start. Marks alone, right after a value, close
    /// a fence that the prompt opened.
    fn ends_with_new_fence(&self) -> bool {
        let unmarked = self
            .text
            .trim_end_matches(|letter: char| letter.is_whitespace() || "`~".contains(letter));
        self.scanner.is_in_empty_fence() && !unmarked.ends_with(['}', ']'])
    }

    fn add_from_code(&mut self, start: usize) {
        if let Ok(parsed) = parse_at(self.arena, self.text, start) {
            self.scanner.resume(parsed.end, 0);
            if self.expected.could_be(parsed.value) && !is_citation(parsed.value) {
                self.add(Candidate {
                    setting: Setting::Prose,
                    standing: Standing::InCode,
                    reading: Ok(parsed),
                });
            }
        }
    }

    /// A bracket that closes nothing shows that the value before it ended too early.
    fn break_last_in_prose(&mut self, at: usize) {
        if let Some(last) = self.candidates.last_mut()
            && last.setting != Setting::Fenced
            && last.standing != Standing::InCode
            && last.reading.is_ok()
        {
            last.reading = Err(fault("trailing characters", at));
            last.standing = Standing::Answer;
            self.has_broken = true;
        }
    }

    fn add(&mut self, candidate: Candidate<'a>) {
        self.has_broken |= candidate.standing == Standing::Answer && candidate.reading.is_err();
        self.candidates.push(candidate);
    }

    fn add_value(&mut self, start: usize, setting: Setting, parsed: Parsed<'a>) {
        let before = &self.text[..start];
        let after = &self.text[parsed.end..];
        let is_container = Types::CONTAINERS.contains(Types::of(parsed.value));
        let is_alone = ends_block(after, setting);
        if !is_container && !is_alone {
            // A sentence may start with a number or a quotation.
            return self.scanner.resume(start + 1, 0);
        }
        // A fence within broken JSON is part of one of its strings.
        let is_in_broken = self.scanner.is_in_brackets() && self.has_broken;
        let setting = if is_in_broken {
            Setting::Prose
        } else {
            setting
        };
        self.scanner.resume(parsed.end, 0);

        let is_repeated = after
            .trim_start()
            .starts_with(&self.text[start..parsed.end]);
        let is_enclosed = setting == Setting::Fenced || before.trim_end().ends_with("<answer>");
        let is_member =
            || key_before(before).is_some_and(|key| self.expected.has_container_named(key));
        let error = if is_enclosed && after.is_empty() && matches!(parsed.value, Json::Number(_)) {
            Some(OffsetError(SyntaxFault::Truncated, parsed.end))
        } else if !is_alone
            && (setting == Setting::Fenced || !is_repeated && data_follows(parsed.value, after))
        {
            Some(fault(
                "trailing characters",
                self.text.len() - after.trim_start().len(),
            ))
        } else if setting == Setting::Prose && (data_precedes(before) || is_member()) {
            Some(fault("this is a part of a larger value", start))
        } else {
            parsed
                .departures
                .iter()
                .find_map(|departure| self.objection(departure))
        };
        let standing = match setting {
            Setting::Fenced if self.expected.is_echo(parsed.value) => Standing::Aside,
            Setting::Fenced if is_container => Standing::Answer,
            _ if !self.expected.could_be(parsed.value) => Standing::Aside,
            _ if is_alone && setting != Setting::Prose => Standing::Answer,
            _ => standing_in_prose(parsed.value, &self.text[start..parsed.end], before, after),
        };
        self.add(Candidate {
            setting,
            standing,
            reading: error.map_or(Ok(parsed), Err),
        });
    }

    /// Why a departure from JSON is not forgiven.
    fn objection(&self, departure: &Departure) -> Option<OffsetError> {
        let Departure { kind, span } = departure;
        if !self.may_repair {
            Some(fault(
                &format!("repairs are off, and the JSON needs `{kind}`"),
                span.start,
            ))
        } else if departure.leaves_out_data(self.text) {
            Some(fault(
                "a comment stands for data that was left out",
                span.start,
            ))
        } else {
            None
        }
    }

    fn add_broken(&mut self, start: usize, setting: Setting, unparsed: Unparsed) {
        let Unparsed {
            error,
            end,
            open_brackets,
        } = unparsed;
        let span = &self.text[start..end];
        let is_cut = error.0 == SyntaxFault::Truncated;
        let is_container = span.starts_with(['{', '[']);
        let is_cut_string = is_cut && span.starts_with('"');
        if !is_container && !is_cut_string {
            return self.scanner.resume(start + 1, 0);
        }
        // Prose has brackets too, as in "[3 items]" and "[0, 1)".
        let is_prose = span.starts_with('[')
            && !span.contains('{')
            && !(self.expected.takes(Types::ARRAY) && span.contains([',', '"', '\'']));
        let follows_fence = self
            .candidates
            .last()
            .is_some_and(|last| last.setting == Setting::Fenced);
        let is_remark = follows_fence && !is_cut && !self.expected.could_be_part_of(span);
        let is_aside = setting != Setting::Fenced && (is_prose || is_remark);
        let standing = if is_aside {
            Standing::Aside
        } else {
            Standing::Answer
        };
        self.add(Candidate {
            setting,
            standing,
            reading: Err(error),
        });
        let end = last_end_of_reasoning(span).map_or(end, |offset| start + offset);
        self.scanner.resume(end, open_brackets);
    }

    fn choose(&mut self) -> Result<Parsed<'a>, NotExtracted> {
        let (mut rivals, asides): (Vec<_>, Vec<_>) = self
            .candidates
            .drain(..)
            .partition(|candidate| candidate.standing != Standing::Aside);
        // What prose shows before a fenced block is an example. What it says after may be a correction.
        let first_fenced = rivals
            .iter()
            .position(|candidate| candidate.setting == Setting::Fenced);
        let opens_reply = |candidate: &Candidate| {
            candidate.setting == Setting::Opening
                && candidate.standing == Standing::Answer
                && candidate.reading.is_ok()
        };
        let kept = usize::from(rivals.first().is_some_and(opens_reply));
        rivals.drain(kept..first_fenced.unwrap_or(0).max(kept));
        let is_in_prose = rivals
            .iter()
            .all(|candidate| candidate.setting == Setting::Prose);

        let mut answers = Vec::new();
        let mut in_code = Vec::new();
        let mut has_doubtful = false;
        for Candidate {
            standing, reading, ..
        } in rivals
        {
            match (standing, reading) {
                (_, Err(error)) => return Err(self.malformed(error)),
                (Standing::Answer, Ok(parsed)) => answers.push(parsed),
                (Standing::InCode, Ok(parsed)) if is_in_prose && !answers.is_empty() => {
                    in_code.push(parsed)
                }
                (Standing::InCode, _) => {}
                _ => has_doubtful |= first_fenced.is_none(),
            }
        }
        let answer = match answers.pop() {
            Some(answer) => answer,
            None if has_doubtful => {
                return Err(not_found(
                    "a list of numbers within a sentence may be a citation, and is not taken",
                ));
            }
            None => return self.only_aside(asides),
        };
        if answers
            .iter()
            .chain(&in_code)
            .any(|other| other.value != answer.value)
            || has_doubtful && is_citation(answer.value)
        {
            return Err(not_found("the reply holds several different JSON values"));
        }
        Ok(answer)
    }

    /// With no likely answer, JSON that is all the reply has to offer goes on to be unwrapped or refused.
    fn only_aside(&self, mut asides: Vec<Candidate<'a>>) -> Result<Parsed<'a>, NotExtracted> {
        let Some(last) = asides.pop() else {
            return Err(not_found("the reply holds no JSON"));
        };
        let is_offered = |value| {
            let is_object = matches!(value, Json::Object([_, ..]));
            asides.is_empty()
                && (is_object || last.setting != Setting::Prose && !is_citation(value))
        };
        match last.reading {
            Ok(parsed) if is_offered(parsed.value) && !self.expected.could_be(parsed.value) => {
                Ok(parsed)
            }
            Err(error) if last.setting != Setting::Prose => Err(self.malformed(error)),
            _ => Err(not_found(
                "the reply holds no JSON of the kind that was asked for",
            )),
        }
    }

    fn malformed(&self, error: OffsetError) -> NotExtracted {
        NotExtracted {
            layer: Layer::Parse,
            message: error.in_text(self.text).to_string(),
        }
    }
}

fn fault(cause: &str, at: usize) -> OffsetError {
    OffsetError(SyntaxFault::Malformed(cause.to_owned()), at)
}

fn not_found(message: &str) -> NotExtracted {
    NotExtracted {
        layer: Layer::Extract,
        message: message.to_owned(),
    }
}

/// Whether nothing more follows in the reply, or in the fenced block.
fn ends_block(after: &str, setting: Setting) -> bool {
    let mut rest = after.trim_start();
    if setting != Setting::Fenced {
        return rest.is_empty() || rest.starts_with("<|") || rest.starts_with("</answer>");
    }
    rest = rest.strip_prefix(';').unwrap_or(rest).trim_start();
    while rest.starts_with("//") || rest.starts_with('#') {
        let (comment, below) = rest.split_once('\n').unwrap_or((rest, ""));
        if is_omission(comment) {
            return false;
        }
        rest = below.trim_start();
    }
    // The reply may stop within the closing fence.
    rest.starts_with("```") || rest.starts_with("~~~") || ["", "`", "``"].contains(&rest)
}

/// Whether the text after a value is more of that value, whose bracket closed too early.
fn data_follows(value: Json, after: &str) -> bool {
    let is_in_key = |letter: char| letter.is_alphanumeric() || letter == '_';
    if let Some(more) = after.trim_start().strip_prefix(',').map(str::trim_start) {
        let after_word = more.trim_start_matches(is_in_key);
        let word = &more[..more.len() - after_word.len()];
        return more
            .starts_with(|letter: char| letter.is_ascii_digit() || "\"'{[-".contains(letter))
            || ["true", "false", "null", "True", "False", "None"].contains(&word)
            || after_word.is_empty()
            || after_word.starts_with(':');
    }
    let next = after.trim_start();
    let after_string = next
        .strip_prefix(['"', '\''])
        .and_then(|open| open.split_once(['"', '\'']))
        .map(|(_, rest)| rest);
    let after_number = Some(
        next.trim_start_matches(|letter: char| letter.is_ascii_digit() || "-.".contains(letter)),
    )
    .filter(|rest| rest.len() < next.len() && !next.starts_with('.'));
    let goes_on = match value {
        Json::Array(_) => after_string
            .or(after_number)
            .is_some_and(|rest| rest.starts_with(',')),
        _ => after_string.is_some_and(|rest| rest.starts_with(':')),
    };
    // In `{"a": "use "} to close", "b": 2`, the next quote ends a string.
    let next_mark = after
        .find(['"', '{', '[', '\n'])
        .map_or("", |offset| &after[offset..]);
    goes_on || next_mark.starts_with("\",") || next.starts_with("{\"") && !after.starts_with("\n\n")
}

/// Whether the text before a value is the key of a member, whose object lacks its opening brace.
fn data_precedes(before: &str) -> bool {
    let key = before
        .trim_end()
        .strip_suffix("\":")
        .and_then(|before| before.rsplit_once('"'));
    key.is_some_and(|(earlier, _)| {
        let earlier = earlier.trim_end_matches([' ', '\t']);
        earlier.is_empty() || earlier.ends_with([',', '\n'])
    })
}

/// The name that a value is given in YAML, Python or broken JSON: `parent: `, `, parent=`.
fn key_before(before: &str) -> Option<&str> {
    let key = before
        .trim_end()
        .strip_suffix([':', '='])?
        .trim_end()
        .trim_end_matches(['"', '\'', '*', '`']);
    let earlier = key.trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
    let lead = earlier.trim_end_matches([' ', '\t', '"', '\'', '*', '`', '-']);
    (lead.is_empty() || lead.ends_with([',', '\n', '(', '{'])).then_some(&key[earlier.len()..])
}

/// Whether a value is also how prose writes a citation, a checkbox or an empty placeholder.
fn is_citation(value: Json) -> bool {
    let is_index = |item: &Json| matches!(item, Json::Number(text) if text.parse::<u16>().is_ok());
    matches!(value, Json::Array(items) if items.iter().all(is_index))
        || matches!(value, Json::Object([]))
}

fn standing_in_prose(value: Json, span: &str, before: &str, after: &str) -> Standing {
    let is_subscript =
        before.ends_with(|letter: char| letter.is_alphanumeric() || "_)]".contains(letter));
    let is_link = after.starts_with('(');
    let is_checkbox = span == "[ ]";
    if span.starts_with('[') && (is_subscript || is_link || is_checkbox) {
        return Standing::Aside;
    }
    let before = before.trim_end_matches([' ', '\t']);
    let after = after.trim_start_matches([' ', '\t', '.']);
    let ends_line = after.is_empty() || after.starts_with(['\r', '\n']);
    let starts_line = before.is_empty() || before.ends_with('\n');
    let count = value.items().len();
    if !is_citation(value) || ends_line && (starts_line || before.ends_with(':') && count != 1) {
        Standing::Answer
    } else if count > 1 {
        Standing::Doubtful
    } else {
        Standing::Aside
    }
}

/// One repair for each kind of departure, which quotes the first.
fn listed(text: &str, departures: &[Departure]) -> Vec<Repair> {
    let mut repairs: Vec<Repair> = Vec::new();
    for Departure { kind, span } in departures {
        if repairs.iter().all(|repair| repair.kind != *kind) {
            let written = &text[span.clone()];
            repairs.push(Repair::new(
                "",
                *kind,
                &written[..written.floor_char_boundary(MAX_QUOTED)],
                (),
            ));
        }
    }
    repairs
}
