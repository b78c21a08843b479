//! Joining the pieces of a Chat stream's tool calls.
//!
//! Servers leave out, reuse and renew ids and indexes, and some repeat arguments that they have
//! already sent. A stream that follows OpenAI's rules is always read as plain concatenation.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde_json::Value;

use super::Call;
use super::json::text;

/// After this many pieces that fit both styles, a stream is taken to follow OpenAI's rules.
const MAX_HELD_PIECES: usize = 8;

/// Joins the pieces of one choice's calls. A call's arguments are only ever appended to.
#[derive(Debug, Default)]
pub(crate) struct CallJoiner {
    /// One for each call, in the same order.
    states: Vec<CallState>,
}

#[derive(Debug, Default)]
struct CallState {
    /// The `index` of its latest piece that had one.
    index: Option<u64>,
    style: Style,
    /// Pieces whose meaning depends on what follows them.
    held: Vec<String>,
    /// Whether `{}` came first, which some servers send ahead of the real arguments.
    has_placeholder: bool,
    /// How many bytes of its whole arguments have come a second time.
    repeated_bytes: usize,
    /// Whether its name came again after its arguments were whole.
    is_named_again: bool,
}

/// What each piece of a call's arguments holds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Style {
    #[default]
    Unknown,
    /// Only new text, as at OpenAI.
    Incremental,
    /// All the text so far.
    Cumulative,
}

/// One element of `delta.tool_calls`. Any of it may be missing.
struct Piece<'p> {
    id: &'p str,
    index: Option<u64>,
    name: &'p str,
    arguments: Cow<'p, str>,
}

impl<'p> Piece<'p> {
    fn new(piece: &'p Value) -> Self {
        Piece {
            id: text(&piece["id"]),
            index: piece["index"].as_u64(),
            name: text(&piece["function"]["name"]),
            arguments: match &piece["function"]["arguments"] {
                Value::Null => "".into(),
                Value::String(arguments) => arguments.into(),
                whole => whole.to_string().into(),
            },
        }
    }
}

impl CallJoiner {
    /// Adds one element of `delta.tool_calls` to `calls`, and gives the position of its call.
    pub(crate) fn add(&mut self, piece: &Value, calls: &mut Vec<Call>) -> usize {
        self.states.resize_with(calls.len(), CallState::default);
        let piece = Piece::new(piece);
        let position = self
            .likeliest_call(&piece, calls)
            .filter(|&position| self.states[position].is_continued_by(&piece, &calls[position]))
            .unwrap_or_else(|| self.start(Call::default(), None, calls));

        let (state, call) = (&mut self.states[position], &mut calls[position]);
        state.index = piece.index.or(state.index);
        if call.id.is_empty() {
            call.id += piece.id;
        }
        if call.name != piece.name {
            call.name += piece.name;
        } else if !piece.name.is_empty() && state.is_whole(call) {
            state.is_named_again = true;
        }
        let Some(arguments) = state.grow(call, &piece.arguments) else {
            return position;
        };
        let second_call = Call {
            id: call.id.clone(),
            name: call.name.clone(),
            arguments,
        };
        let index = state.index;
        self.start(second_call, index, calls)
    }

    /// Ends the stream. Without this, arguments of `{}` stay empty, and a cumulative stream of
    /// just `{"a":` and `{"a":1}` stays at its first piece, since a `}` might still follow.
    pub(crate) fn finish(&mut self, calls: &mut [Call]) {
        for (state, call) in self.states.iter_mut().zip(calls) {
            if let Some(last) = state.held.pop() {
                append_rest(call, &last);
            } else if state.has_placeholder && call.arguments.is_empty() {
                call.arguments += "{}";
            }
            state.held.clear();
        }
    }

    fn start(&mut self, call: Call, index: Option<u64>, calls: &mut Vec<Call>) -> usize {
        self.states.push(CallState {
            index,
            ..CallState::default()
        });
        calls.push(call);
        calls.len() - 1
    }

    /// The only call that a piece could continue.
    fn likeliest_call(&self, piece: &Piece, calls: &[Call]) -> Option<usize> {
        let has_same_id = |call: &Call| !piece.id.is_empty() && call.id == piece.id;
        let by_id = calls.iter().rposition(has_same_id);
        let by_index = self
            .states
            .iter()
            .rposition(|state| state.has_index_of(piece));
        let by_both = by_index.filter(|&position| has_same_id(&calls[position]));
        let by_being_last = || {
            let (state, call) = (self.states.last()?, calls.last()?);
            let is_shifted = piece.name.is_empty()
                && (piece.id.is_empty() || call.id.is_empty())
                && !state.is_whole(call);
            (piece.index.is_none() || is_shifted).then_some(calls.len() - 1)
        };
        by_both.or(by_id).or(by_index).or_else(by_being_last)
    }
}

impl CallState {
    fn has_index_of(&self, piece: &Piece) -> bool {
        piece.index.is_some() && piece.index == self.index
    }

    fn is_whole(&self, call: &Call) -> bool {
        let arguments = self.held.last().unwrap_or(&call.arguments).trim_end();
        if arguments.is_empty() {
            return self.has_placeholder;
        }
        arguments.ends_with('}') && is_json(arguments)
    }

    fn is_continued_by(&self, piece: &Piece, call: &Call) -> bool {
        let has_fresh_id = !piece.id.is_empty() && !call.id.is_empty() && piece.id != call.id;
        let opens_object = piece.arguments.trim_start().starts_with('{');
        if piece.name.is_empty() {
            return !(has_fresh_id && opens_object && self.is_whole(call));
        }
        if call.name.is_empty() {
            return !has_fresh_id;
        }
        // Under one index and no id of its own, it can only be more of a call that has an id.
        let is_sequel = piece.id.is_empty() && self.has_index_of(piece);
        let has_no_arguments = call.arguments.is_empty() && !self.has_placeholder;
        if piece.name != call.name {
            return is_sequel && has_no_arguments && !call.id.is_empty();
        }
        // Some servers repeat the name in every piece.
        if piece.index.is_some() && !self.has_index_of(piece) {
            false
        } else if !call.id.is_empty() && (piece.id == call.id || is_sequel) {
            true
        } else if piece.arguments.is_empty() {
            false
        } else if has_no_arguments {
            is_sequel
        } else {
            !opens_object || !self.is_whole(call)
        }
    }

    /// Adds a piece to the arguments. If it turns out to be part of a second call under the same
    /// id, index and name, the arguments of that call are given instead.
    fn grow(&mut self, call: &mut Call, piece: &str) -> Option<String> {
        if piece.is_empty() {
            return None;
        }
        let may_start_over = self.repeated_bytes > 0 || piece.trim_start().starts_with('{');
        if call.arguments.is_empty() && piece == "{}" {
            self.has_placeholder = true;
        } else if call.arguments.is_empty() {
            call.arguments += piece;
        } else if may_start_over && self.held.is_empty() && self.is_whole(call) {
            return self.follow_whole(call, piece);
        } else if self.style == Style::Unknown {
            self.learn_style(call, piece);
        } else if piece.starts_with(&call.arguments)
            && (self.style == Style::Cumulative || !can_go_on(&[&call.arguments, piece].concat()))
        {
            append_rest(call, piece);
        } else {
            call.arguments += piece;
        }
        None
    }

    /// `{"a":` and then `{"a":1}` may be one object that is repeated, or two that are nested. Such
    /// pieces are held until only one reading is left.
    fn learn_style(&mut self, call: &mut Call, piece: &str) {
        let previous = self.held.last().unwrap_or(&call.arguments);
        let may_be_cumulative = piece.starts_with(previous.as_str())
            && previous.trim_start().starts_with('{')
            && self.held.len() < MAX_HELD_PIECES;
        self.held.push(piece.to_owned());
        let concatenated = call.arguments.clone() + &self.held.concat();
        if !may_be_cumulative
            || is_json(&concatenated)
            || (can_go_on(&concatenated) && !can_go_on(piece))
        {
            self.style = Style::Incremental;
            call.arguments.extend(self.held.drain(..));
        } else if !can_go_on(&concatenated) {
            self.style = Style::Cumulative;
            self.held.clear();
            append_rest(call, piece);
        }
    }

    /// Takes a piece that follows whole arguments, which is mostly those arguments again.
    fn follow_whole(&mut self, call: &mut Call, piece: &str) -> Option<String> {
        let (repeated, rest) = call.arguments.split_at(self.repeated_bytes);
        if rest.starts_with(piece) {
            self.repeated_bytes = (self.repeated_bytes + piece.len()) % call.arguments.len();
            return None;
        }
        let surplus = if piece.starts_with(repeated) {
            piece.to_owned()
        } else {
            [repeated, piece].concat()
        };
        self.repeated_bytes = 0;
        if surplus == "{}" || surplus.parse::<Value>().ok() == call.arguments.parse().ok() {
            None
        } else if self.is_named_again {
            Some(surplus)
        } else {
            // Which of the two is meant would be a guess, so the call fails when it is decoded.
            call.arguments += &surplus;
            None
        }
    }
}

/// Appends what `all` has beyond the arguments so far, with which it starts.
fn append_rest(call: &mut Call, all: &str) {
    call.arguments += all.strip_prefix(call.arguments.as_str()).unwrap_or(all);
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Whether a text is JSON, or the start of some.
fn can_go_on(text: &str) -> bool {
    let is_start = |text: &str| {
        serde_json::from_str::<IgnoredAny>(text).map_or_else(|error| error.is_eof(), |_| true)
    };
    // A number that is cut after `-`, `.` or `e` is reported as invalid, and not as unfinished.
    is_start(text) || is_start(&format!("{text}0"))
}
