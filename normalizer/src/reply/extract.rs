//! Finding the JSON values of a text, and what each counts for. Nothing is completed by guessing,
//! and no part of a broken value is taken for the whole.

use bumpalo::Bump;

use super::answer::Expected;
use super::choose::{Candidate, NotExtracted, Standing, choose};
use super::scan::{Landmark, Scanner, Setting, Text, last_end_of_reasoning};
use super::surroundings::{Surroundings, is_citation};
use crate::json::{Json, OffsetError, SyntaxFault};
use crate::lenient::{Departure, Parsed, Unparsed, parse_at};
use crate::options::Options;
use crate::repair::Repair;
use crate::types::Types;

/// The longest text that a repair quotes, in bytes.
const MAX_QUOTED: usize = 40;

pub(crate) struct Extracted<'a> {
    pub value: Json<'a>,
    pub repairs: Vec<Repair>,
    /// Whether the text is JSON as it stands.
    pub is_whole_text: bool,
}

/// The one answer that a text holds.
pub(crate) fn extract<'a>(
    arena: &'a Bump,
    text: &'a str,
    expected: &Expected,
    options: Options,
) -> Result<Extracted<'a>, NotExtracted> {
    if let Ok((value, end)) = Json::parse_prefix(arena, text)
        && text[end..].trim().is_empty()
    {
        return Ok(Extracted {
            value,
            repairs: Vec::new(),
            is_whole_text: text[end..].bytes().all(|byte| b" \t\r\n".contains(&byte)),
        });
    }
    let mut search = Search {
        arena,
        text,
        expected,
        options,
        scanner: Scanner::default(),
        candidates: Vec::new(),
        has_broken: false,
    };
    search
        .run()
        .map_err(|error| NotExtracted::malformed(error, text))?;
    let answer = choose(search.candidates, expected, text)?;
    Ok(Extracted {
        value: answer.value,
        repairs: repairs_for(text, &answer.departures),
        is_whole_text: false,
    })
}

/// Collects the candidates of a text.
struct Search<'a, 'e> {
    arena: &'a Bump,
    text: &'a str,
    expected: &'e Expected,
    options: Options,
    scanner: Scanner,
    candidates: Vec<Candidate<'a>>,
    /// Whether a candidate that could be the answer is broken.
    has_broken: bool,
}

/// Where a value that parses stands in the text.
#[derive(Clone, Copy)]
struct Placed<'t> {
    around: Surroundings<'t>,
    setting: Setting,
    /// Whether nothing follows it in the reply, or in its fenced block.
    is_alone: bool,
}

impl<'a> Search<'a, '_> {
    fn run(&mut self) -> Result<(), OffsetError> {
        while let Some(landmark) = self.scanner.next(Text::Whole(self.text)) {
            match landmark {
                Landmark::ReasoningEnded => {
                    self.candidates.clear();
                    self.has_broken = false;
                }
                Landmark::StrayCloser(at) => self.break_last_in_prose(at),
                Landmark::BraceInCode(at) => self.add_from_code(at),
                Landmark::Value { start, setting } => {
                    match parse_at(self.arena, self.text, start) {
                        Ok(parsed) => self.add_value(start, setting, parsed),
                        Err(Unparsed { error, .. }) if error.fault == SyntaxFault::TooDeep => {
                            return Err(error);
                        }
                        Err(unparsed) => self.add_broken(start, setting, unparsed),
                    }
                }
            }
        }
        if let Some(opener) = self.scanner.open_reasoning() {
            let cause = format!("the reply ends inside its reasoning ({opener})");
            return Err(OffsetError::malformed(&cause, self.text.len()));
        }
        if self.ends_with_new_fence() {
            return Err(SyntaxFault::Truncated.at(self.text.len()));
        }
        Ok(())
    }

    /// Whether the reply stops in a fence that it has just opened. Marks right after a value are no
    /// such fence: they close one that the prompt opened.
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
            last.reading = Err(OffsetError::malformed("trailing characters", at));
            last.standing = Standing::Answer;
            self.has_broken = true;
        }
    }

    fn add(&mut self, candidate: Candidate<'a>) {
        self.has_broken |= candidate.standing == Standing::Answer && candidate.reading.is_err();
        self.candidates.push(candidate);
    }

    fn add_value(&mut self, start: usize, mut setting: Setting, parsed: Parsed<'a>) {
        let around = Surroundings {
            before: &self.text[..start],
            span: &self.text[start..parsed.end],
            after: &self.text[parsed.end..],
        };
        let is_alone = around.ends_block(setting);
        if !is_container(parsed.value) && !is_alone {
            // A sentence may start with a number or a quotation.
            return self.scanner.resume(start + 1, 0);
        }
        // A fence within broken JSON is part of one of its strings.
        if self.scanner.is_in_brackets() && self.has_broken {
            setting = Setting::Prose;
        }
        self.scanner.resume(parsed.end, 0);
        let placed = Placed {
            around,
            setting,
            is_alone,
        };
        let standing = self.standing_of(parsed.value, placed);
        let reading = match self.fault_of(&parsed, placed) {
            Some(error) => Err(error),
            None => Ok(parsed),
        };
        self.add(Candidate {
            setting,
            standing,
            reading,
        });
    }

    fn standing_of(&self, value: Json, placed: Placed) -> Standing {
        match placed.setting {
            Setting::Fenced if self.expected.is_echo(value) => Standing::Aside,
            Setting::Fenced if is_container(value) => Standing::Answer,
            _ if !self.expected.could_be(value) => Standing::Aside,
            Setting::Fenced | Setting::Opening if placed.is_alone => Standing::Answer,
            _ => placed.around.standing_in_prose(value),
        }
    }

    /// Why a value that parses cannot be taken all the same.
    fn fault_of(&self, parsed: &Parsed, placed: Placed) -> Option<OffsetError> {
        let Placed {
            around,
            setting,
            is_alone,
        } = placed;
        let is_fenced = setting == Setting::Fenced;
        let is_enclosed = is_fenced || around.before.trim_end().ends_with("<answer>");
        // The closing mark is missing, so `12` may be the start of `125`.
        if is_enclosed && around.after.is_empty() && matches!(parsed.value, Json::Number(_)) {
            return Some(SyntaxFault::Truncated.at(parsed.end));
        }
        if !is_alone && (is_fenced || (!around.is_repeated() && around.data_follows(parsed.value)))
        {
            let next = self.text.len() - around.after.trim_start().len();
            return Some(OffsetError::malformed("trailing characters", next));
        }
        let names_container = |key| self.expected.has_container_named(key);
        if setting == Setting::Prose
            && (around.data_precedes() || around.key_before().is_some_and(names_container))
        {
            let start = around.before.len();
            return Some(OffsetError::malformed(
                "this is a part of a larger value",
                start,
            ));
        }
        parsed
            .departures
            .iter()
            .find_map(|departure| self.objection(departure))
    }

    /// Why a departure from JSON is not forgiven.
    fn objection(&self, departure: &Departure) -> Option<OffsetError> {
        let Departure { kind, span } = departure;
        if !self.options.repairs {
            Some(OffsetError::malformed(
                &format!("repairs are off, and the JSON needs `{kind}`"),
                span.start,
            ))
        } else if departure.leaves_out_data(self.text) {
            Some(OffsetError::malformed(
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
        let is_cut = error.fault == SyntaxFault::Truncated;
        let has_bracket = span.starts_with(['{', '[']);
        let is_cut_string = is_cut && span.starts_with('"');
        if !has_bracket && !is_cut_string {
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
}

fn is_container(value: Json) -> bool {
    matches!(value, Json::Array(_) | Json::Object(_))
}

/// One repair for each kind of departure, which quotes the first.
fn repairs_for(text: &str, departures: &[Departure]) -> Vec<Repair> {
    let mut repairs: Vec<Repair> = Vec::new();
    for Departure { kind, span } in departures {
        if repairs.iter().all(|repair| repair.kind != *kind) {
            let written = &text[span.clone()];
            let quoted = &written[..written.floor_char_boundary(MAX_QUOTED)];
            repairs.push(Repair::new("", *kind, quoted, ()));
        }
    }
    repairs
}
