//! The one schema of an input by which values are encoded and decoded.

use schemalect_normalizer::{Compiled, CompiledTool, Toolset};
use schemalect_providers::{Assumptions, Profile, Subject};

use crate::error::{Error, InFile, Result};
use crate::input::{Input, Operation};

/// Which schema of an input is meant.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Pick<'n> {
    /// Its schema, or else that of its only tool.
    Schema,
    /// An array whose elements have its schema, or else the schema of its only tool.
    Array,
    /// The schema of the tool that a model calls by this name.
    Tool(&'n str),
}

/// A schema that is ready to encode and decode.
#[derive(Debug)]
#[non_exhaustive]
pub struct Picked {
    /// The schema.
    pub schema: Compiled,
    /// The tool's name as written, if the schema is a tool's.
    pub tool: Option<String>,
    /// The OpenAPI operation that the tool stands for, if any.
    pub operation: Option<Operation>,
}

impl Input {
    /// Compiles the input for a provider, and picks one schema of it.
    pub fn pick(&self, pick: Pick, profile: &Profile, assumptions: Assumptions) -> Result<Picked> {
        let path = self.source.path();
        let compiled = self.document.compile(profile, assumptions).in_file(path)?;
        let schema = match (pick, compiled.schema) {
            (Pick::Schema, Some(schema)) => schema.for_decoding(),
            (Pick::Array, Some(element)) => {
                Compiled::array_of(element.schema().source_text(), element.dialect())
            }
            (Pick::Tool(_), _) | (_, None) => {
                let tool = self.pick_tool(pick, &compiled.toolset)?;
                return Ok(Picked {
                    schema: tool.schema.clone().for_decoding().in_file(path)?,
                    tool: Some(tool.name.clone()),
                    operation: self.operations.get(tool.position).cloned(),
                });
            }
        };
        Ok(Picked {
            schema: schema.in_file(path)?,
            tool: None,
            operation: None,
        })
    }

    fn pick_tool<'t>(&self, pick: Pick, toolset: &'t Toolset) -> Result<&'t CompiledTool> {
        match (pick, &toolset.tools[..]) {
            (Pick::Tool(name), tools) => self.tool_called(name, tools),
            (_, [only]) => Ok(only),
            _ => Err(Error::NoToolNamed { file: self.name() }),
        }
    }

    /// A name that several namespaces have needs its namespace before it, as in `files.read`.
    fn tool_called<'t>(&self, name: &str, tools: &'t [CompiledTool]) -> Result<&'t CompiledTool> {
        let subjects = self.document.subjects.iter();
        let namespaces: Vec<&str> = subjects
            .filter(|subject| subject.is_tool())
            .map(Subject::namespace)
            .collect();
        let full_name = |tool: &CompiledTool| match namespaces[tool.position] {
            "" => tool.wire_name.clone(),
            namespace => format!("{namespace}.{}", tool.wire_name),
        };
        let mut namesakes = tools.iter().filter(|tool| tool.wire_name == name);
        let only_namesake = namesakes.next().filter(|_| namesakes.next().is_none());
        let by_full_name = tools.iter().find(|tool| full_name(tool) == name);
        by_full_name
            .or(only_namesake)
            .ok_or_else(|| Error::UnknownTool {
                file: self.name(),
                name: name.to_owned(),
                known: tools.iter().map(full_name).collect(),
            })
    }
}
