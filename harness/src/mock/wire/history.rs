//! The tool calls and results of a conversation, as a provider checks them.

/// What a request's messages show of tool calls.
#[derive(Clone, Debug, Default)]
pub struct History<'a> {
    /// Calls that have no result yet, by id.
    open: Vec<&'a str>,
    /// Calls that the conversation went on from without a result.
    unanswered: Vec<&'a str>,
    /// Calls since the user last spoke that came back without their reasoning or signature.
    pub unsigned: Vec<&'a str>,
    /// Whether the last thing in it is a tool's result.
    pub ends_with_results: bool,
    /// Whether the user or the model has said anything.
    pub has_messages: bool,
}

impl<'a> History<'a> {
    /// The ids of the calls that lack a result.
    pub fn unanswered(&self) -> Vec<&'a str> {
        [&self.unanswered[..], &self.open].concat()
    }

    pub(super) fn call(&mut self, id: &'a str, is_signed: bool) {
        self.open.push(id);
        self.unsigned.extend((!is_signed).then_some(id));
        (self.ends_with_results, self.has_messages) = (false, true);
    }

    /// `None` answers the oldest open call, on a wire that needs no ids.
    pub(super) fn result(&mut self, id: Option<&str>) {
        self.open
            .iter()
            .position(|open| id.is_none_or(|id| id == *open))
            .map(|answered| self.open.remove(answered));
        (self.ends_with_results, self.has_messages) = (true, true);
    }

    /// A message that is no result.
    pub(super) fn message(&mut self, is_from_user: bool) {
        self.unanswered.append(&mut self.open);
        if is_from_user {
            self.unsigned.clear();
        }
        (self.ends_with_results, self.has_messages) = (false, true);
    }
}
