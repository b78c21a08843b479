//! The server's tools as the client knows them, across all pages of the list.

use std::collections::{BTreeSet, HashMap};

use schemalect_normalizer::{CompiledTool, DecodeError, Shape, ToolSpec, Toolset, ToolsetError};
use schemalect_providers::rewrite::edit_mcp_tool;
use schemalect_providers::{Profile, Purpose};
use serde_json::Value;

use super::event::{Event, Listener};

/// The limits that the strict tools of a request share.
const BUDGETS: [Shape; 3] = [
    Shape::StrictToolCount,
    Shape::OptionalCount,
    Shape::UnionCount,
];

pub(super) struct Catalogue {
    profile: Profile,
    strict: bool,
    listener: Listener,
    by_wire_name: HashMap<String, Served>,
    /// The wire names for each of the server's names, which it may have given to several tools.
    wire_names: HashMap<String, Vec<String>>,
    /// The wire names of the tools that count towards a limit on the strict tools of a request.
    budget_holders: BTreeSet<String>,
}

struct Served {
    tool: CompiledTool,
    /// The tool as the server gave it, but under its wire name.
    spec: ToolSpec,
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
            by_wire_name: HashMap::new(),
            wire_names: HashMap::new(),
            budget_holders: BTreeSet::new(),
        }
    }

    pub fn clear(&mut self) {
        self.wire_names.clear();
        self.budget_holders.clear();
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
        for wire_name in specs
            .iter()
            .filter_map(|spec| self.wire_names.remove(&spec.name))
            .flatten()
        {
            self.by_wire_name.remove(&wire_name);
            self.budget_holders.remove(&wire_name);
        }

        let mut page = Vec::new();
        for tool in self.compile(&specs) {
            let index = tool.position;
            let mut entry = entries[index].take();
            edit_mcp_tool(&mut entry, &tool);
            page.push(entry);
            self.remember(tool, &specs[index]);
        }
        page
    }

    /// Compiles a page after those of the earlier tools that bear on it: the ones that hold a share
    /// of a budget, or a name that the page would take. To take all would make the time quadratic.
    fn after_earlier_pages(&self, page: &[ToolSpec]) -> Toolset {
        let mut earlier: BTreeSet<&String> = self.budget_holders.iter().collect();
        loop {
            let earlier_specs = earlier.iter().map(|&name| &self.by_wire_name[name].spec);
            let specs: Vec<ToolSpec> = earlier_specs.chain(page).cloned().collect();
            let mut toolset = self.profile.toolset(&specs, None);
            let count = earlier.len();
            toolset.tools.retain(|tool| tool.position >= count);
            for tool in &mut toolset.tools {
                tool.position -= count;
                earlier.extend(
                    self.by_wire_name
                        .get_key_value(&tool.wire_name)
                        .map(|(name, _)| name),
                );
            }
            if earlier.len() == count {
                return toolset;
            }
        }
    }

    fn compile(&self, page: &[ToolSpec]) -> Vec<CompiledTool> {
        let mut toolset = self.after_earlier_pages(page).for_decoding();
        toolset
            .errors
            .retain(|error| !matches!(error, ToolsetError::TooMany { .. }));
        let count = self.by_wire_name.len() + toolset.tools.len();
        let limit = self.profile.dialect(Purpose::Tool).limit(Shape::ToolCount);
        if count as u64 > limit {
            toolset.errors.push(ToolsetError::TooMany { count, limit });
        }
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
        let wire_name = tool.wire_name.clone();
        let rules = self.profile.dialect(Purpose::Tool);
        if tool.strict && BUDGETS.iter().any(|&budget| rules.limit(budget) < u64::MAX) {
            self.budget_holders.insert(wire_name.clone());
        }
        self.wire_names
            .entry(spec.name.clone())
            .or_default()
            .push(wire_name.clone());
        let spec = ToolSpec {
            name: wire_name.clone(),
            ..spec.clone()
        };
        self.by_wire_name.insert(wire_name, Served { tool, spec });
    }

    /// Checks the `params` of a call, and maps them back to what the server expects.
    pub fn map_call(&self, params: &Value) -> Result<ServerCall, CallFault> {
        let wire_name = params["name"].as_str();
        let Served { tool, .. } = wire_name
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_limit_on_strict_tools_spans_the_pages() {
        let profile = Profile::built_in("anthropic").unwrap();
        let limit = profile.dialect(Purpose::Tool).limit(Shape::StrictToolCount);
        let mut catalogue = Catalogue::new(profile, true, Box::new(|_| {}));
        let schema =
            json!({"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]});
        for number in 0..limit + 5 {
            catalogue.add_page(vec![
                json!({"name": format!("tool{number}"), "inputSchema": schema}),
            ]);
        }
        let strict = catalogue
            .by_wire_name
            .values()
            .filter(|served| served.tool.strict);
        assert_eq!(strict.count() as u64, limit);
    }
}
