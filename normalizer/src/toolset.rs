//! A request's tools as a whole, since names and budgets span them.

use bumpalo::Bump;

use crate::change::{Change, Rule};
use crate::compiled::Compiled;
use crate::dialect::{Dialect, Treatment};
use crate::error::SchemaError;
use crate::limits::Budgeted;
use crate::names::Names;
use crate::options::Nulls;
use crate::shape::Shape;

/// A tool as its author wrote it.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolSpec {
    /// Its name, which need not be legal or unique.
    pub name: String,
    /// What it does.
    pub description: Option<String>,
    /// The JSON text of its arguments' schema.
    pub schema: String,
    /// Whether the provider should enforce the schema, where it can.
    pub strict: bool,
}

/// A tool as the provider gets it.
#[derive(Clone, Debug)]
pub struct CompiledTool {
    /// Its position among the tools as written.
    pub position: usize,
    /// The name as written.
    pub name: String,
    /// The name that the model calls it by.
    pub wire_name: String,
    /// What it does.
    pub description: Option<String>,
    /// Whether it goes out as a strict tool.
    pub strict: bool,
    /// Its arguments.
    pub schema: Compiled,
    /// What was changed of its name and strictness. The schema has its own account.
    pub changes: Vec<Change>,
}

/// Why a list of tools cannot be sent.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ToolsetError {
    /// A tool's schema cannot be read.
    #[error("the tool `{name}` cannot be read: {cause}")]
    Broken {
        /// The tool's name as written.
        name: String,
        /// What is wrong with its schema.
        cause: SchemaError,
    },
    /// No rewrite makes room for so many.
    #[error("there are {count} tools, and the target takes at most {limit} in one request")]
    TooMany {
        /// How many there are.
        count: usize,
        /// How many the target takes.
        limit: u64,
    },
}

/// The tools of one request, with legal and unique names, within the limits that span them.
#[derive(Clone, Debug)]
pub struct Toolset {
    /// The tools that could be read, in the order written.
    pub tools: Vec<CompiledTool>,
    /// The faults. Each broken tool is missing from `tools`.
    pub errors: Vec<ToolsetError>,
}

impl Toolset {
    /// Compiles tools that share a request with an `output` schema, if there is one.
    ///
    /// Budgets go to the output and then to the tools in order. A tool that no longer fits is
    /// compiled for the `plain` dialect.
    pub fn new(
        specs: &[ToolSpec],
        output: Option<&Compiled>,
        strict: &Dialect,
        plain: &Dialect,
    ) -> Self {
        Toolset::with_nulls(specs, output, strict, plain, |_| strict.options.nulls)
    }

    /// The same, where `nulls` says how the tool at each position reads `null`.
    pub fn with_nulls(
        specs: &[ToolSpec],
        output: Option<&Compiled>,
        strict: &Dialect,
        plain: &Dialect,
        nulls: impl Fn(usize) -> Nulls,
    ) -> Self {
        let mut budget = Budget::new(strict);
        output
            .into_iter()
            .for_each(|output| _ = budget.spend(output, 0));
        let (mut tools, mut errors) = (Vec::new(), Vec::new());
        for (position, (spec, wire_name)) in specs.iter().zip(wire_names(specs, strict)).enumerate()
        {
            let mut changes = Vec::new();
            if wire_name != spec.name {
                changes.push(Change::new(String::new(), Rule::AliasedName, &wire_name));
            }
            let compile = |dialect: &Dialect| {
                let mut dialect = dialect.clone();
                dialect.options.nulls = nulls(position);
                Compiled::from_text(&spec.schema, &dialect)
            };
            let mut schema = compile(if spec.strict { strict } else { plain });
            if let Some(Err(limit)) = schema
                .as_ref()
                .ok()
                .filter(|own| is_strict(own))
                .map(|own| budget.spend(own, 1))
            {
                changes.push(Change::new(String::new(), Rule::NotStrict, limit.name()));
                schema = compile(plain);
            }
            let (name, description) = (spec.name.clone(), spec.description.clone());
            match schema {
                Ok(schema) => tools.push(CompiledTool {
                    position,
                    name,
                    wire_name,
                    description,
                    strict: is_strict(&schema),
                    schema,
                    changes,
                }),
                Err(cause) => errors.push(ToolsetError::Broken { name, cause }),
            }
        }
        let limit = strict.limit(Shape::ToolCount);
        if tools.len() as u64 > limit {
            errors.push(ToolsetError::TooMany {
                count: tools.len(),
                limit,
            });
        }
        Toolset { tools, errors }
    }

    /// Builds each tool's validator now. A tool that cannot have one is moved to `errors`.
    pub fn for_decoding(mut self) -> Self {
        self.tools
            .retain(|tool| match tool.schema.clone().for_decoding() {
                Ok(_) => true,
                Err(cause) => {
                    self.errors.push(ToolsetError::Broken {
                        name: tool.name.clone(),
                        cause,
                    });
                    false
                }
            });
        self
    }

    /// The set, if it has no faults.
    pub fn whole(self) -> Result<Self, ToolsetError> {
        self.errors.first().cloned().map_or(Ok(self), Err)
    }

    /// The tool that the model called.
    pub fn by_wire_name(&self, wire_name: &str) -> Option<&CompiledTool> {
        self.tools.iter().find(|tool| tool.wire_name == wire_name)
    }
}

fn is_strict(schema: &Compiled) -> bool {
    schema.dialect().treatment == Treatment::Enforced
}

/// A legal name keeps its first owner, so that adding a tool with a bad name renames no other.
fn wire_names(specs: &[ToolSpec], dialect: &Dialect) -> Vec<String> {
    let is_legal = |name: &&str| !name.is_empty() && dialect.takes_word(Shape::ToolName, name);
    let (arena, mut owned) = (Bump::new(), foldhash::HashSet::default());
    let mut names: Names = specs
        .iter()
        .map(|spec| spec.name.as_str())
        .filter(is_legal)
        .collect();
    let wire_name = |name| match is_legal(&name) && owned.insert(name) {
        true => name.to_owned(),
        false => names
            .claim_legal(&arena, name, dialect, Shape::ToolName)
            .to_owned(),
    };
    specs
        .iter()
        .map(|spec| spec.name.as_str())
        .map(wire_name)
        .collect()
}

/// What is left of the limits that span a request.
struct Budget {
    strict_tools: u64,
    properties: Budgeted,
}

impl Budget {
    const NO_LIMIT: Budgeted = Budgeted {
        optionals: u64::MAX,
        unions: u64::MAX,
    };

    fn new(dialect: &Dialect) -> Self {
        Budget {
            strict_tools: dialect.limit(Shape::StrictToolCount),
            properties: Budgeted {
                optionals: dialect.limit(Shape::OptionalCount),
                unions: dialect.limit(Shape::UnionCount),
            },
        }
    }

    /// Takes the share of a schema that so many tools have, or names the limit that has no room for it.
    fn spend(&mut self, schema: &Compiled, tools: u64) -> Result<(), Shape> {
        let strict_tools = self
            .strict_tools
            .checked_sub(tools)
            .ok_or(Shape::StrictToolCount)?;
        if self.properties != Budget::NO_LIMIT {
            let cost = Budgeted::expanded(&schema.program().tree, schema.program().wire.root);
            let too_short = if cost.optionals > self.properties.optionals {
                Shape::OptionalCount
            } else {
                Shape::UnionCount
            };
            self.properties = self.properties.minus(cost).ok_or(too_short)?;
        }
        self.strict_tools = strict_tools;
        Ok(())
    }
}
