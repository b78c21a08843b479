//! Compiling schemas and tools for one provider.

use schemalect_normalizer::{
    Arena, Compiled, CompiledTool, Dialect, Json, Options, normalize_into, normalize_json,
};
use schemalect_providers::rewrite::ToolChange;
use schemalect_providers::{Assumptions, Document, InputKind, Profile, Purpose};
use serde_json::{Value, json};

use super::{Result, Schema, json_text, load_profile, parse_option};

/// The options of a [`Target`], as Python and JavaScript pass them.
#[derive(Clone, Copy, Debug)]
pub struct TargetOptions<'a> {
    /// `output`, `tool` or `plain-tool`.
    pub purpose: &'a str,
    /// The model to narrow the profile to.
    pub model: Option<&'a str>,
    /// `auto`, `merge` or `distinct`.
    pub nulls: &'a str,
    /// Whether small faults of a reply are repaired.
    pub repairs: bool,
}

/// A provider, perhaps narrowed to one model, and what the schemas are for.
#[derive(Debug)]
pub struct Target {
    profile: Profile,
    purpose: Purpose,
}

/// The tools of one request.
#[derive(Debug)]
pub struct CompiledTools {
    /// `{"wire_tools", "tools": [{"name", "wire_name", "strict", "changes", "pointer"}]}`.
    ///
    /// `pointer` is where the tool's schema stood, so that the package can find the user's class.
    pub summary: String,
    /// The schema of each entry of `tools`.
    pub schemas: Vec<Schema>,
}

impl Target {
    /// `target` is the name of a built-in profile, or the path of a user's.
    pub fn new(target: &str, given: TargetOptions) -> Result<Self> {
        let options = Options {
            nulls: parse_option("nulls", given.nulls)?,
            repairs: given.repairs,
            ..Options::default()
        };
        Ok(Target {
            profile: load_profile(target, given.model)?.with_options(options),
            purpose: parse_option("use", given.purpose)?,
        })
    }

    /// The same target, whose replies name the branches that the model chose.
    pub fn naming_branches(&self) -> Self {
        let options = Options {
            names_branches: true,
            ..self.profile.options()
        };
        Target {
            profile: self.profile.with_options(options),
            purpose: self.purpose,
        }
    }

    fn dialect(&self) -> &Dialect {
        self.profile.dialect(self.purpose)
    }

    /// The wire schema alone.
    pub fn normalize(&self, schema: &str) -> Result<String> {
        let mut wire = String::with_capacity(schema.len());
        normalize_into(schema, self.dialect(), &mut wire)?;
        Ok(wire)
    }

    /// The same with no text, for a schema that is within the limits of size and nesting.
    pub fn normalize_json<'a>(&self, arena: &'a Arena, schema: Json<'a>) -> Result<Json<'a>> {
        Ok(normalize_json(arena, schema, self.dialect())?)
    }

    /// Compiles a schema.
    pub fn compile(&self, schema: &str) -> Result<Schema> {
        let compiled = Compiled::from_text(schema, self.dialect())?.for_decoding()?;
        Ok(Schema { compiled })
    }

    /// Compiles the schema of a list, from that of one element.
    pub fn compile_array(&self, element: &str) -> Result<Schema> {
        let compiled = Compiled::array_of(element, self.dialect())?;
        Ok(Schema { compiled })
    }

    /// Compiles tools in any provider's form. They come out in the form of `wire`, or else in their
    /// own if the provider takes that, or else in that of its first wire.
    pub fn compile_tools(&self, tools: &str, wire: Option<&str>) -> Result<CompiledTools> {
        let form = wire.map(|name| parse_option("wire", name)).transpose()?;
        let document = Document::parse(tools, Some(InputKind::Tools))?;
        let assumptions = Assumptions::from(self.purpose).preferring_strict();
        let mut compiled = document.compile(&self.profile, assumptions)?;
        compiled.toolset = compiled.toolset.for_decoding().whole()?;
        let list = document.tool_list(&compiled, form)?;

        let tools = compiled.toolset.tools;
        let entries = tool_entries(&document, &tools, &list.changes);
        let summary = json!({"wire_tools": list.entries, "tools": entries});
        let schemas = tools.into_iter().map(|tool| Schema {
            compiled: tool.schema,
        });
        Ok(CompiledTools {
            summary: json_text(&summary),
            schemas: schemas.collect(),
        })
    }
}

/// The summary's entry for each of a document's tools.
fn tool_entries(
    document: &Document,
    tools: &[CompiledTool],
    of_fields: &[ToolChange],
) -> Vec<Value> {
    let subjects = document.subjects.iter().enumerate();
    let tool_subjects = subjects.filter(|(_, subject)| subject.is_tool());
    let mut entries = Vec::with_capacity(tools.len());
    for (tool, (index, subject)) in tools.iter().zip(tool_subjects) {
        let slips = document.slips.iter().filter(|slip| slip.subject == index);
        let of_its_fields = of_fields
            .iter()
            .filter(|entry| entry.tool.as_ref() == Some(&tool.name));
        let changes = tool
            .changes
            .iter()
            .chain(of_its_fields.map(|entry| &entry.change))
            .chain(slips.map(|slip| &slip.change));
        entries.push(json!({
            "name": tool.name,
            "wire_name": tool.wire_name,
            "strict": tool.strict,
            "changes": changes.collect::<Vec<_>>(),
            "pointer": subject.pointer,
        }));
    }
    entries
}
