//! Ollama's stream, in which calls come whole and the text ends with the line that is `done`.

use serde_json::{Value, json};

use super::{Event, OpenValue, Outlet, Stream};
use crate::rewrite::mapping::Scope;

#[derive(Debug, Default)]
pub(super) struct Ollama {
    answer: Option<OpenValue>,
}

impl Stream for Ollama {
    fn edit(&mut self, event: &mut Event, outlet: &mut Outlet) {
        let readings = outlet.mapping.restore_with(&mut event.data, Scope::Calls);
        outlet.readings.extend(readings);
        let is_done = event.data["done"] == true;
        if outlet.has_output()
            && let Some(Value::String(piece)) = event.data.pointer_mut("/message/content")
        {
            *piece = self
                .answer
                .get_or_insert_with(|| outlet.open_answer())
                .push(piece);
            if let Some(answer) = self.answer.take_if(|_| is_done) {
                *piece += &outlet.finish(answer);
            }
        } else if is_done {
            self.close(outlet);
        }
    }

    fn close(&mut self, outlet: &mut Outlet) {
        let rest = self.answer.take().map(|answer| outlet.finish(answer));
        if let Some(rest) = rest.filter(|rest| !rest.is_empty()) {
            outlet.send(
                "",
                json!({"message": {"role": "assistant", "content": rest}, "done": false}),
            );
        }
    }
}
