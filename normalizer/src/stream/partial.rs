//! A value that grows in place, and the JSON Patch operations that build it.

use serde::Serialize;
use serde_json::Value;

use crate::place::push_step;

/// One JSON Patch (RFC 6902) operation.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Patch {
    /// `add`, or `replace` where the final value differs from what was streamed.
    pub op: &'static str,
    /// A JSON Pointer into the value in the user's shape.
    pub path: String,
    /// The value.
    pub value: Value,
}

/// What is open is always the last child of its parent, so a depth is all the cursor needed.
#[derive(Default)]
pub(super) struct Partial {
    pub root: Option<Value>,
    /// The number of open containers and strings.
    pub depth: usize,
    /// `None` unless operations are wanted.
    pub patches: Option<Vec<Patch>>,
}

impl Partial {
    fn open_at(&mut self, depth: usize) -> Option<&mut Value> {
        (1..depth).try_fold(self.root.as_mut()?, |value, _| match value {
            Value::Array(items) => items.last_mut(),
            Value::Object(members) => members.values_mut().next_back(),
            _ => None,
        })
    }

    /// Adds a value to the open container. `None` is a repeated key.
    fn attach(&mut self, key: Option<String>, value: Value) -> Option<()> {
        if self.depth == 0 {
            return self.root.replace(value).is_none().then_some(());
        }
        match (self.open_at(self.depth)?, key) {
            (Value::Array(items), None) => items.push(value),
            (Value::Object(members), Some(key)) => {
                members.insert(key, value).is_none().then_some(())?
            }
            _ => return None,
        }
        Some(())
    }

    pub fn put(&mut self, key: Option<String>, value: Value) -> Option<()> {
        self.attach(key, value)?;
        self.note(self.depth + 1)
    }

    /// Adds an empty container or string, which what follows will fill.
    pub fn open(&mut self, key: Option<String>, empty: Value) -> Option<()> {
        let is_string = empty.is_string();
        self.attach(key, empty)?;
        self.depth += 1;
        if is_string {
            Some(())
        } else {
            self.note(self.depth)
        }
    }

    pub fn append(&mut self, piece: &str) -> Option<()> {
        match self.open_at(self.depth)? {
            Value::String(text) => text.push_str(piece),
            _ => return None,
        }
        Some(())
    }

    pub fn close_string(&mut self) -> Option<()> {
        self.note(self.depth)?;
        self.close()
    }

    pub fn close(&mut self) -> Option<()> {
        self.depth = self.depth.checked_sub(1)?;
        Some(())
    }

    /// Notes the addition of the last value at a depth.
    fn note(&mut self, depth: usize) -> Option<()> {
        if self.patches.is_some() {
            let (path, value) = self.last_at(depth)?;
            let patch = Patch {
                op: "add",
                path,
                value: value.clone(),
            };
            self.patches.as_mut()?.push(patch);
        }
        Some(())
    }

    /// The last value at a depth, and its JSON Pointer.
    pub fn last_at(&self, depth: usize) -> Option<(String, &Value)> {
        let (mut path, mut value) = (String::new(), self.root.as_ref()?);
        for _ in 1..depth {
            let (step, inner) = match value {
                Value::Array(items) => ((items.len().checked_sub(1)?).to_string(), items.last()?),
                _ => value
                    .as_object()?
                    .iter()
                    .next_back()
                    .map(|(key, inner)| (key.clone(), inner))?,
            };
            push_step(&mut path, &step);
            value = inner;
        }
        Some((path, value))
    }
}
