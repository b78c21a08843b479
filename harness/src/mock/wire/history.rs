//! The tool calls and results of a conversation, as a provider checks them.

/// What a request's messages show of tool calls. It is built by adding each message in order.
#[derive(Clone, Debug, Default)]
pub(crate) struct History<'a> {
    /// The ids of the calls that have no result yet.
    open: Vec<&'a str>,
    /// The ids of the calls that had no result when the next message came.
    passed_over: Vec<&'a str>,
    /// The ids of the calls since the user last spoke that came back without their reasoning or
    /// signature.
    pub unsigned: Vec<&'a str>,
    /// Whether the last thing in it is a tool's result.
    pub ends_with_results: bool,
    /// Whether the user or the model has said anything.
    pub has_messages: bool,
}

impl<'a> History<'a> {
    /// The ids of the calls that lack a result.
    pub fn unanswered(&self) -> Vec<&'a str> {
        [&self.passed_over[..], &self.open].concat()
    }

    pub(super) fn add_call(&mut self, id: &'a str, is_signed: bool) {
        self.open.push(id);
        if !is_signed {
            self.unsigned.push(id);
        }
        self.ends_with_results = false;
        self.has_messages = true;
    }

    /// Without an id, as on Gemini's wire, a result answers the oldest open call.
    pub(super) fn add_result(&mut self, id: Option<&str>) {
        let is_answered = |open: &&str| id.is_none_or(|id| id == *open);
        if let Some(position) = self.open.iter().position(is_answered) {
            self.open.remove(position);
        }
        self.ends_with_results = true;
        self.has_messages = true;
    }

    /// Adds a message that is no result. Any call that is still open stays unanswered.
    pub(super) fn add_message(&mut self) {
        self.passed_over.append(&mut self.open);
        self.ends_with_results = false;
        self.has_messages = true;
    }

    /// The user starts a new turn, and earlier calls no longer need their signatures.
    pub(super) fn add_user_message(&mut self) {
        self.add_message();
        self.unsigned.clear();
    }
}
