//! A value that grows in place, and the JSON Patch operations that build it.

use serde::Serialize;
use serde_json::Value;
use serde_json::map::Entry;

use super::printer::Printer;
use crate::place::push_step;

/// One JSON Patch (RFC 6902) operation.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Patch {
    /// `add`, or `replace` where the final value differs from what was streamed. Only
    /// [`take_growth`](super::StreamDecoder::take_growth) gives `append`.
    pub op: &'static str,
    /// A JSON Pointer into the value in the user's shape.
    pub path: String,
    /// The value.
    pub value: Value,
}

/// The stream holds something that only the whole reply can settle: a repeated key, a value that
/// needs repair, one that does not fit the wire schema. The value is then no longer followed.
pub(super) struct Surprise;

/// The value so far. What is open is always the last child of its parent, so a depth locates it.
#[derive(Default)]
pub(super) struct Partial {
    pub root: Option<Value>,
    /// The number of open containers and strings.
    pub depth: usize,
    /// `None` unless operations are wanted.
    pub patches: Option<Vec<Patch>>,
    /// `None` unless the value is wanted as text.
    pub printer: Option<Printer>,
    /// Set while the open array is a tuple with a position left out, which no item may follow.
    pub has_gap: bool,
    /// How many bytes of the open string have been [taken](Self::take_growth); `None` before the first time.
    growth_taken: Option<usize>,
}

impl Partial {
    /// The innermost open container or string.
    fn innermost(&mut self) -> Option<&mut Value> {
        (1..self.depth).try_fold(self.root.as_mut()?, |value, _| match value {
            Value::Array(items) => items.last_mut(),
            Value::Object(members) => members.values_mut().next_back(),
            _ => None,
        })
    }

    /// Adds a value to the open container, or makes it the root.
    fn attach(&mut self, key: Option<String>, value: Value) -> Result<(), Surprise> {
        if self.depth == 0 {
            return self.root.replace(value).map_or(Ok(()), |_| Err(Surprise));
        }
        let has_gap = self.has_gap;
        match (self.innermost(), key) {
            (Some(Value::Array(items)), None) if !has_gap => items.push(value),
            (Some(Value::Object(members)), Some(key)) => match members.entry(key) {
                Entry::Vacant(place) => _ = place.insert(value),
                Entry::Occupied(_) => return Err(Surprise),
            },
            _ => return Err(Surprise),
        }
        Ok(())
    }

    /// Prints the value that was just attached.
    fn print_last(&mut self, print: fn(&mut Printer, Option<&str>, &Value)) {
        let Some(mut printer) = self.printer.take() else {
            return;
        };
        let is_root = self.depth == 0;
        let last = match self.innermost() {
            Some(root) if is_root => Some((None, &*root)),
            Some(Value::Array(items)) => items.last().map(|item| (None, item)),
            Some(Value::Object(members)) => members
                .iter()
                .next_back()
                .map(|(key, member)| (Some(&**key), member)),
            _ => None,
        };
        if let Some((key, value)) = last {
            print(&mut printer, key, value);
        }
        self.printer = Some(printer);
    }

    /// The number of items in the open array.
    pub fn item_count(&mut self) -> usize {
        let items = self.innermost().and_then(|array| array.as_array());
        items.map_or(0, Vec::len)
    }

    /// Adds a value that is complete.
    pub fn put(&mut self, key: Option<String>, value: Value) -> Result<(), Surprise> {
        self.attach(key, value)?;
        self.print_last(Printer::put);
        self.add_patch(self.depth + 1)
    }

    /// Adds an empty container or string, which what follows will fill.
    pub fn open(&mut self, key: Option<String>, empty: Value) -> Result<(), Surprise> {
        let is_string = empty.is_string();
        self.attach(key, empty)?;
        self.print_last(Printer::open);
        self.growth_taken = None;
        self.depth += 1;
        // A string gets its patch when it closes.
        if is_string {
            Ok(())
        } else {
            self.add_patch(self.depth)
        }
    }

    pub fn append(&mut self, piece: &str) -> Result<(), Surprise> {
        let Some(Value::String(text)) = self.innermost() else {
            return Err(Surprise);
        };
        text.push_str(piece);
        if let Some(printer) = &mut self.printer {
            printer.append(piece);
        }
        Ok(())
    }

    /// What the open string has gained since the last call.
    pub fn take_growth(&mut self) -> Option<Patch> {
        let (path, last) = self.last_at(self.depth).filter(|_| self.depth > 0)?;
        let text = last
            .as_str()
            .filter(|text| self.growth_taken != Some(text.len()))?;
        let value = text[self.growth_taken.unwrap_or(0)..].into();
        self.growth_taken = Some(text.len());
        Some(Patch {
            op: "append",
            path,
            value,
        })
    }

    pub fn close_string(&mut self) -> Result<(), Surprise> {
        self.add_patch(self.depth)?;
        self.close()
    }

    pub fn close(&mut self) -> Result<(), Surprise> {
        self.depth = self.depth.checked_sub(1).ok_or(Surprise)?;
        self.has_gap = false;
        if let Some(printer) = &mut self.printer {
            printer.close();
        }
        Ok(())
    }

    /// Makes this the whole value, whatever was streamed before.
    pub fn settle(&mut self, value: &Value) {
        if let Some(patches) = &mut self.patches
            && (self.depth > 0 || self.root.as_ref() != Some(value))
        {
            let op = if self.root.is_some() {
                "replace"
            } else {
                "add"
            };
            patches.push(Patch {
                op,
                path: String::new(),
                value: value.clone(),
            });
        }
        self.root = Some(value.clone());
        self.depth = 0;
    }

    /// Notes the addition of the last value at a depth, if patches are wanted.
    fn add_patch(&mut self, depth: usize) -> Result<(), Surprise> {
        if self.patches.is_none() {
            return Ok(());
        }
        let (path, value) = self.last_at(depth).ok_or(Surprise)?;
        let patch = Patch {
            op: "add",
            path,
            value: value.clone(),
        };
        self.patches.get_or_insert_default().push(patch);
        Ok(())
    }

    /// The last value at a depth, and its JSON Pointer.
    pub fn last_at(&self, depth: usize) -> Option<(String, &Value)> {
        let mut path = String::new();
        let mut value = self.root.as_ref()?;
        for _ in 1..depth {
            if let Value::Array(items) = value {
                value = items.last()?;
                push_step(&mut path, &(items.len() - 1).to_string());
            } else {
                let (key, last) = value.as_object()?.iter().next_back()?;
                value = last;
                push_step(&mut path, key);
            }
        }
        Some((path, value))
    }
}
