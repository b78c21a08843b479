//! The server's tools as the client knows them, across all pages of the list.

use std::collections::HashMap;

use schemalect_normalizer::{CompiledTool, DecodeError, ToolSpec, ToolsetError};
use schemalect_providers::Profile;
use schemalect_providers::rewrite::edit_mcp_tool;
use serde_json::Value;

use super::event::{Event, Listener};

pub(super) struct Catalogue {
    profile: Profile,
    strict: bool,
    listener: Listener,
    /// The tools of the pages so far, in order, under their wire names.
    served: Vec<ToolSpec>,
    by_wire_name: HashMap<String, CompiledTool>,
}

/// A call as the server knows it.
pub(super) struct ServerCall {
    pub name: String,
    pub arguments: Value,
}

/// Why a call must not reach the server.
pub(super) enum CallFault {
    UnknownTool,
    InvalidArguments(DecodeError),
}

impl Catalogue {
    pub fn new(profile: Profile, strict: bool, listener: Listener) -> Self {
        Catalogue {
            profile,
            strict,
            listener,
            served: Vec::new(),
            by_wire_name: HashMap::new(),
        }
    }

    pub fn clear(&mut self) {
        self.served.clear();
        self.by_wire_name.clear();
    }

    /// Takes in a page of the server's tools, and gives it back as the client is to see it.
    pub fn add_page(&mut self, page: Vec<Value>) -> Vec<Value> {
        let mut entries = Vec::new();
        let mut specs = Vec::new();
        for entry in page {
            let Some(name) = entry["name"].as_str() else {
                (self.listener)(Event::NamelessTool);
                continue;
            };
            specs.push(ToolSpec {
                name: name.to_owned(),
                description: None,
                schema: entry["inputSchema"].to_string(),
                strict: self.strict,
            });
            entries.push(entry);
        }
        // A page that is asked for again takes the place of its earlier copy.
        self.served.retain(|served| {
            let server_name = &self.by_wire_name[&served.name].name;
            specs.iter().all(|spec| spec.name != *server_name)
        });

        let earlier_count = self.served.len();
        let mut page = Vec::new();
        for tool in self.compile(&specs) {
            let index = tool.position - earlier_count;
            let mut entry = entries[index].take();
            edit_mcp_tool(&mut entry, &tool);
            page.push(entry);
            self.remember(tool, &specs[index]);
        }
        page
    }

    /// Compiles a page after the earlier ones, so that names stay unique and budgets are kept
    /// across all pages. The tools' positions count the earlier ones too.
    fn compile(&self, page: &[ToolSpec]) -> Vec<CompiledTool> {
        let all = [&self.served, page].concat();
        let mut toolset = self.profile.toolset(&all, None);
        toolset
            .tools
            .retain(|tool| tool.position >= self.served.len());
        let toolset = toolset.for_decoding();
        for error in &toolset.errors {
            (self.listener)(match error {
                ToolsetError::Broken { .. } => Event::ToolLeftOut(error),
                _ => Event::ListUnfit(error),
            });
        }
        toolset.tools
    }

    fn remember(&mut self, tool: CompiledTool, spec: &ToolSpec) {
        for change in &tool.changes {
            (self.listener)(Event::ToolChanged {
                tool: &tool.name,
                change,
            });
        }
        self.served.push(ToolSpec {
            name: tool.wire_name.clone(),
            ..spec.clone()
        });
        self.by_wire_name.insert(tool.wire_name.clone(), tool);
    }

    /// Checks the `params` of a call, and maps them back to what the server expects.
    pub fn map_call(&self, params: &Value) -> Result<ServerCall, CallFault> {
        let wire_name = params["name"].as_str();
        let tool = wire_name
            .and_then(|name| self.by_wire_name.get(name))
            .ok_or(CallFault::UnknownTool)?;
        let decoded = match &params["arguments"] {
            Value::Null => tool.schema.decode("{}"),
            arguments => tool.schema.decode_value(arguments),
        };
        let decoded = decoded.map_err(CallFault::InvalidArguments)?;
        (self.listener)(Event::CallPassed {
            tool: &tool.name,
            repairs: &decoded.repairs,
            unchecked: &decoded.unchecked,
        });
        Ok(ServerCall {
            name: tool.name.clone(),
            arguments: decoded.value,
        })
    }
}
