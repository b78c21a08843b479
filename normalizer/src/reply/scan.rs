//! Finding where JSON may start, among reasoning, fences and prose.
//!
//! The scanner reads a whole text and a growing one alike. It parses nothing: its caller reads each
//! value, and tells it where to go on.

use super::markers::{ANSWER_MARKS, BARE_CHANNELS, REASONING, Reasoning, lone_closers};

/// How far the scanner looks to tell what it has come to, in bytes.
const LOOKAHEAD: usize = 200;

/// The characters that the end of reasoning may start with. The `a` is for `assistantfinal`.
const CLOSER_STARTS: [char; 4] = ['<', '[', '◁', 'a'];
/// The characters that a bracket, a fence or a mark may start with.
const LANDMARK_STARTS: [char; 9] = ['{', '}', '[', ']', '<', '`', '~', '◁', 'a'];

/// Where a value stands.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Setting {
    /// First in the reply, or first after its reasoning.
    Opening,
    /// First in a fenced block.
    Fenced,
    Prose,
}

/// The text to scan.
#[derive(Clone, Copy)]
pub(crate) enum Text<'t> {
    Whole(&'t str),
    /// What a stream has brought so far.
    Growing(&'t str),
}

/// What the scanner stops at.
pub(crate) enum Landmark {
    /// JSON seems to start here. The scanner waits for [`Scanner::resume`].
    Value { start: usize, setting: Setting },
    /// Everything so far was reasoning.
    ReasoningEnded,
    /// A bracket closes here that nothing opened.
    StrayCloser(usize),
    /// An object may start here, in a fenced block that holds code.
    BraceInCode(usize),
}

#[derive(Default)]
pub(crate) struct Scanner {
    at: usize,
    reasoning: Option<&'static Reasoning>,
    /// The character of the open fence.
    fence: Option<char>,
    fence_has_text: bool,
    has_text: bool,
    open_brackets: usize,
}

/// The text so far does not settle what the scanner has come to.
struct NeedsMore;

/// The text from the scanner's position, as far as it looks.
#[derive(Clone, Copy)]
struct Ahead<'t> {
    text: &'t str,
    may_grow: bool,
}

impl Scanner {
    /// Goes on to the next landmark. `None` at the end, or where it takes more text to tell.
    pub fn next(&mut self, text: Text) -> Option<Landmark> {
        let is_growing = matches!(text, Text::Growing(_));
        let (Text::Whole(text) | Text::Growing(text)) = text;
        while self.at < text.len() {
            let rest = &text[self.at..];
            let ahead = Ahead {
                text: &rest[..rest.ceil_char_boundary(LOOKAHEAD)],
                may_grow: is_growing && rest.len() < LOOKAHEAD,
            };
            let landmark = match self.reasoning {
                Some(reasoning) => self.step_in_reasoning(reasoning, ahead).map(|()| None),
                None => self.step(ahead),
            };
            match landmark {
                Ok(Some(landmark)) => return Some(landmark),
                Ok(None) => {}
                Err(NeedsMore) => return None,
            }
        }
        None
    }

    /// Goes on after a value, or after broken JSON that leaves brackets open.
    pub fn resume(&mut self, at: usize, open_brackets: usize) {
        self.at = at;
        self.open_brackets += open_brackets;
        self.has_text = true;
        self.fence_has_text = true;
    }

    /// Whether anything but reasoning and a fence's first line has been passed.
    pub fn has_text(&self) -> bool {
        self.has_text
    }

    /// Whether a bracket that was passed has not closed.
    pub fn is_in_brackets(&self) -> bool {
        self.open_brackets > 0
    }

    /// Whether a fence has opened, and holds nothing yet.
    pub fn is_in_empty_fence(&self) -> bool {
        self.fence.is_some() && !self.fence_has_text
    }

    /// The marker that opened the reasoning, if that has not ended.
    pub fn open_reasoning(&self) -> Option<&'static str> {
        self.reasoning.map(|reasoning| reasoning.opener)
    }

    fn step_in_reasoning(&mut self, reasoning: &Reasoning, ahead: Ahead) -> Result<(), NeedsMore> {
        match ahead.first_of(reasoning.closers.iter().copied())? {
            Some(closer) => {
                self.reasoning = None;
                self.at += closer.len();
            }
            None => self.at += ahead.length_before_next(&CLOSER_STARTS),
        }
        Ok(())
    }

    /// Passes one thing outside reasoning, and gives it if it is a landmark.
    fn step(&mut self, ahead: Ahead) -> Result<Option<Landmark>, NeedsMore> {
        let letter = ahead.text.chars().next().expect("the text has not ended");
        if letter.is_whitespace() {
            self.at += letter.len_utf8();
            return Ok(None);
        }
        if let Some(reasoning) = self.reasoning_opened(ahead)? {
            self.reasoning = Some(reasoning);
            self.at += reasoning.opener.len();
            return Ok(None);
        }
        if let Some(closer) = ahead.first_of(lone_closers())? {
            *self = Scanner {
                at: self.at + closer.len(),
                ..Scanner::default()
            };
            return Ok(Some(Landmark::ReasoningEnded));
        }
        if let Some(mark) = ahead.first_of(ANSWER_MARKS)? {
            self.at += mark.len();
            return Ok(None);
        }
        if self.fence.is_none_or(|open| open == letter) && ahead.first_of(["```", "~~~"])?.is_some()
        {
            return self.pass_fence(letter, ahead).map(|()| None);
        }
        self.step_in_content(letter, ahead)
    }

    /// Passes what is no mark: the start of a value, or else text.
    fn step_in_content(
        &mut self,
        letter: char,
        ahead: Ahead,
    ) -> Result<Option<Landmark>, NeedsMore> {
        let setting = match self.fence {
            Some(_) if self.fence_has_text => None,
            Some(_) => Some(Setting::Fenced),
            None if self.has_text => Some(Setting::Prose),
            None => Some(Setting::Opening),
        };
        let is_value = match letter {
            '{' => ahead.opens_object()?,
            '[' => ahead.opens_array()?,
            _ => setting != Some(Setting::Prose) && ahead.opens_scalar()?,
        };
        match setting {
            Some(setting) if is_value => Ok(Some(Landmark::Value {
                start: self.at,
                setting,
            })),
            // A comment may come before the value. A fence that starts with anything else holds
            // code, whose values are no answer.
            Some(Setting::Fenced) if ahead.first_of(["//", "# "])?.is_some() => {
                self.pass_line(ahead)
            }
            _ => Ok(self.pass_text(letter, ahead)),
        }
    }

    fn reasoning_opened(&self, ahead: Ahead) -> Result<Option<&'static Reasoning>, NeedsMore> {
        if self.at == 0 && ahead.starts_with(BARE_CHANNELS.opener)? && ahead.text.starts_with('a') {
            let next = ahead.text[BARE_CHANNELS.opener.len()..].chars().next();
            let is_channel =
                ahead.settled(next.map(|next| !next.is_whitespace() && next != ':'), false)?;
            return Ok(if is_channel {
                Some(&BARE_CHANNELS)
            } else {
                None
            });
        }
        let opener = ahead.first_of(REASONING.iter().map(|reasoning| reasoning.opener))?;
        Ok(REASONING
            .iter()
            .find(|reasoning| Some(reasoning.opener) == opener))
    }

    /// Passes the marks of a fence, and the name of its language.
    fn pass_fence(&mut self, mark: char, ahead: Ahead) -> Result<(), NeedsMore> {
        let after_marks = ahead.text.trim_start_matches(mark);
        let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "+-_#".contains(letter);
        let body = if self.fence.is_some() {
            after_marks
        } else {
            after_marks.trim_start_matches(is_in_name)
        };
        if body.is_empty() && ahead.may_grow {
            return Err(NeedsMore);
        }
        // In ```true``` the word is the content.
        let body = if body.starts_with(mark) {
            after_marks
        } else {
            body
        };
        self.at += ahead.text.len() - body.len();
        self.fence = match self.fence {
            Some(_) => None,
            None => Some(mark),
        };
        self.fence_has_text = false;
        Ok(())
    }

    fn pass_line(&mut self, ahead: Ahead) -> Result<Option<Landmark>, NeedsMore> {
        self.at += ahead.settled(ahead.text.find(['\n', '`']), ahead.text.len())?;
        Ok(None)
    }

    fn pass_text(&mut self, letter: char, ahead: Ahead) -> Option<Landmark> {
        let at = self.at;
        let length = ahead.length_before_next(&LANDMARK_STARTS);
        self.resume(at + length, 0);
        match letter {
            '{' if self.fence.is_some() => return Some(Landmark::BraceInCode(at)),
            _ if self.fence.is_some() => {}
            '{' | '[' => self.open_brackets += 1,
            '}' | ']' if self.open_brackets == 0 => return Some(Landmark::StrayCloser(at)),
            '}' | ']' => self.open_brackets -= 1,
            _ => {}
        }
        None
    }
}

/// The start of the last line that begins with a mark such as `</think>`. If JSON within the
/// reasoning lacks a closing quote, that line would otherwise be read as part of its string.
pub(super) fn last_end_of_reasoning(text: &str) -> Option<usize> {
    let ends_reasoning = |&start: &usize| {
        let line = Ahead {
            text: &text[start..],
            may_grow: false,
        };
        matches!(line.first_of(lone_closers()), Ok(Some(_)))
    };
    text.rmatch_indices('\n')
        .map(|(newline, _)| newline + 1)
        .find(ends_reasoning)
}

impl Ahead<'_> {
    /// An answer, or `otherwise` if there is none and no further text will give one.
    fn settled<T>(self, answer: Option<T>, otherwise: T) -> Result<T, NeedsMore> {
        match answer {
            Some(answer) => Ok(answer),
            None if self.may_grow => Err(NeedsMore),
            None => Ok(otherwise),
        }
    }

    fn starts_with(self, marker: &str) -> Result<bool, NeedsMore> {
        let agrees = self
            .text
            .bytes()
            .zip(marker.bytes())
            .all(|(written, wanted)| written.eq_ignore_ascii_case(&wanted));
        let is_cut = agrees && self.text.len() < marker.len();
        if is_cut {
            self.settled(None, false)
        } else {
            Ok(agrees)
        }
    }

    fn first_of(
        self,
        markers: impl IntoIterator<Item = &'static str>,
    ) -> Result<Option<&'static str>, NeedsMore> {
        for marker in markers {
            if self.starts_with(marker)? {
                return Ok(Some(marker));
            }
        }
        Ok(None)
    }

    /// The length of the first character, and of what follows it up to one of `stops`.
    fn length_before_next(self, stops: &[char]) -> usize {
        let first = self.text.ceil_char_boundary(1);
        self.text[first..]
            .find(stops)
            .map_or(self.text.len(), |offset| first + offset)
    }

    /// Whether `{` opens JSON, and not `{name}`.
    fn opens_object(self) -> Result<bool, NeedsMore> {
        let inside = self.text[1..].trim_start();
        if inside.starts_with(['"', '\'', '}', '/', '#']) {
            return Ok(true);
        }
        let is_key = inside
            .find([':', '{', '}', '\n'])
            .map(|stop| inside[stop..].starts_with(':'));
        self.settled(is_key, !inside.contains(' '))
    }

    /// Whether `[` opens JSON, and not `[see above]`.
    fn opens_array(self) -> Result<bool, NeedsMore> {
        let inside = Ahead {
            text: self.text[1..].trim_start(),
            ..self
        };
        if inside.text.is_empty() {
            return self.settled(None, true);
        }
        Ok(inside.text.starts_with(['{', '[', ']', '/', '#']) || inside.opens_scalar()?)
    }

    fn opens_scalar(self) -> Result<bool, NeedsMore> {
        let is_mark = |letter: char| letter.is_ascii_digit() || "\"'-".contains(letter);
        Ok(self.text.starts_with(is_mark)
            || self.first_of(["true", "false", "null", "None"])?.is_some())
    }
}
