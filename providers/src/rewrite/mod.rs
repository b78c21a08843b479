//! Rewriting a request in place, and taking the reply back.
//!
//! Only the slots change: schemas with their `strict` flags, the names of tools, and values of
//! those schemas. All else passes as it came, in its order.
//!
//! ```
//! use schemalect_providers::rewrite::rewrite_request;
//! use schemalect_providers::{Profile, Strictness, Wire};
//! use serde_json::json;
//!
//! let body = json!({"model": "gpt-5.4-mini", "input": "Find it", "tools": [{
//!     "type": "function", "name": "web search", "strict": true, "defer_loading": true,
//!     "parameters": {"type": "object", "properties": {"site": {"type": "string"}}},
//! }]});
//! let profile = Profile::load("openai")?;
//! let rewritten = rewrite_request(&body.to_string(), Wire::OpenaiResponses, &profile, Strictness::AsWritten)?;
//! assert_eq!(rewritten.body["tools"][0]["name"], "web_search");
//! assert_eq!(rewritten.body["tools"][0]["defer_loading"], true);
//!
//! let mut reply = json!({"output": [
//!     {"type": "function_call", "name": "web_search", "arguments": r#"{"site": null}"#},
//! ]});
//! let readings = rewritten.mapping.restore(&mut reply);
//! assert!(readings[0].result.is_ok());
//! assert_eq!(reply["output"][0]["name"], "web search");
//! assert_eq!(reply["output"][0]["arguments"], "{}");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod body;
#[cfg(feature = "wire")]
mod events;
mod list;
mod mapping;
mod tool;

use schemalect_normalizer::{Arena, Change, CompiledTool, Json, parse_value};
use serde_json::Value;

#[cfg(feature = "wire")]
pub use events::{Event, EventMapper, StreamEnd};
pub use list::{ToolList, tool_list};
pub use mapping::{Mapping, Reading};
pub use tool::edit_mcp_tool;

use crate::request::{Slot, SlotKind};
use crate::{Assumptions, CompiledDocument, Document, DocumentError, Profile, Strictness, Wire};

/// A request that a provider takes, and the way back for its reply.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rewritten {
    /// The body to send.
    pub body: Value,
    /// The way back.
    pub mapping: Mapping,
    /// The schemas and tools, each with the account of its changes.
    pub compiled: CompiledDocument,
    /// The other changes.
    pub changes: Vec<ToolChange>,
}

/// A change to a tool's fields, or to the output's name.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ToolChange {
    /// The tool's name as written; `None` for the output.
    pub tool: Option<String>,
    /// The change.
    pub change: Change,
}

/// Rewrites the JSON text of a request's body.
///
/// The model is the profile's, if it has [one](Profile::for_model), and else the body's. The
/// profile keeps what it compiles, within a bound, so use one profile for many requests.
pub fn rewrite_request(
    body: &str,
    wire: Wire,
    profile: &Profile,
    strictness: Strictness,
) -> Result<Rewritten, DocumentError> {
    rewrite_document(
        &Document::of_request(body, wire)?,
        wire,
        profile,
        strictness,
    )
}

pub(crate) fn rewrite_document(
    document: &Document,
    wire: Wire,
    profile: &Profile,
    strictness: Strictness,
) -> Result<Rewritten, DocumentError> {
    let mut compiled = document.compile(profile, Assumptions::default().with(strictness))?;
    compiled.toolset = compiled.toolset.whole()?;
    let edited = document.rewrite(&compiled)?;
    Ok(Rewritten {
        body: edited.json,
        mapping: Mapping::new(document, &compiled, wire),
        compiled,
        changes: edited.changes,
    })
}

/// A document with its slots rewritten.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Edited {
    /// The whole document.
    pub json: Value,
    /// What was changed besides what the [`CompiledDocument`] accounts for.
    pub changes: Vec<ToolChange>,
}

/// A document, parsed for reading and for editing.
struct Parsed<'a, 'c> {
    json: Json<'a>,
    value: Value,
    /// Each slot with its tool, unless it is no function or could not be compiled.
    slots: Vec<(Slot<'a>, Option<&'c CompiledTool>)>,
}

impl<'a, 'c> Parsed<'a, 'c> {
    fn new(
        arena: &'a Arena,
        document: &'a Document,
        compiled: &'c CompiledDocument,
    ) -> Result<Self, DocumentError> {
        let json = Json::parse(arena, &document.text)?;
        let mut tools = compiled.toolset.tools.iter().peekable();
        let mut position = 0;
        let mut slots = Vec::new();
        for slot in document.slots(arena, json)? {
            let mut tool = None;
            if slot.kind == SlotKind::Tool {
                tool = tools.next_if(|tool| tool.position == position);
                position += 1;
            }
            slots.push((slot, tool));
        }
        Ok(Parsed {
            json,
            value: parse_value(&document.text)?,
            slots,
        })
    }
}

/// The part of a value that a pointer names, where that pointer was found in the same JSON.
fn part_at<'v>(value: &'v mut Value, pointer: &str) -> &'v mut Value {
    value
        .pointer_mut(pointer)
        .expect("the pointer was found in this JSON")
}
