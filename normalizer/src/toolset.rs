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
#[non_exhaustive]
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
#[non_exhaustive]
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
    ///
    /// ```
    /// # use schemalect_normalizer::{Dialect, Fact, Role, ToolSpec, Toolset, Treatment};
    /// # let facts: Vec<Fact> = serde_json::from_value(serde_json::json!([{"about": ["tool-name"],
    /// #     "verdict": "rejected", "charset": "_-", "evidence": "example", "date": "2027-01"}]))?;
    /// # let strict = Dialect::new(Role::Tool, Treatment::Enforced, [&facts[..]]);
    /// # let plain = Dialect::new(Role::Tool, Treatment::Advice, [&facts[..]]);
    /// // These dialects take no dot in a tool's name.
    /// let spec = ToolSpec {
    ///     name: "files.read".into(),
    ///     description: None,
    ///     schema: r#"{"type": "object", "properties": {"path": {"type": "string"}}}"#.into(),
    ///     strict: true,
    /// };
    /// let toolset = Toolset::new(&[spec], None, &strict, &plain).whole()?;
    /// assert_eq!(toolset.by_wire_name("files_read").unwrap().name, "files.read");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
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
        let mut compiler = ToolCompiler {
            strict,
            plain,
            budget: Budget::new(strict),
        };
        if let Some(output) = output {
            // An output that is past a limit by itself takes nothing from the tools.
            let _no_room = compiler.budget.spend_on_schema(output);
        }
        let mut tools = Vec::new();
        let mut errors = Vec::new();
        let named = specs.iter().zip(wire_names(specs, strict));
        for (position, (spec, wire_name)) in named.enumerate() {
            match compiler.compile(spec, position, wire_name, nulls(position)) {
                Ok(tool) => tools.push(tool),
                Err(cause) => errors.push(ToolsetError::Broken {
                    name: spec.name.clone(),
                    cause,
                }),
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
        self.tools.retain(|tool| {
            let Err(cause) = tool.schema.clone().for_decoding() else {
                return true;
            };
            let name = tool.name.clone();
            self.errors.push(ToolsetError::Broken { name, cause });
            false
        });
        self
    }

    /// The set, if it has no faults.
    pub fn whole(self) -> Result<Self, ToolsetError> {
        match self.errors.first() {
            Some(error) => Err(error.clone()),
            None => Ok(self),
        }
    }

    /// The tool that the model called.
    pub fn by_wire_name(&self, wire_name: &str) -> Option<&CompiledTool> {
        self.tools.iter().find(|tool| tool.wire_name == wire_name)
    }
}

/// Compiles the tools of one request in turn.
struct ToolCompiler<'d> {
    strict: &'d Dialect,
    plain: &'d Dialect,
    budget: Budget,
}

impl ToolCompiler<'_> {
    /// A tool is strict if it asks for that and the budget has room.
    fn compile(
        &mut self,
        spec: &ToolSpec,
        position: usize,
        wire_name: String,
        nulls: Nulls,
    ) -> Result<CompiledTool, SchemaError> {
        let mut changes = Vec::new();
        if wire_name != spec.name {
            changes.push(Change::new(String::new(), Rule::AliasedName, &wire_name));
        }
        let compile_for = |dialect: &Dialect| {
            let mut dialect = dialect.clone();
            dialect.options.nulls = nulls;
            Compiled::from_text(&spec.schema, &dialect)
        };
        let mut schema = compile_for(if spec.strict { self.strict } else { self.plain })?;
        if is_strict(&schema)
            && let Err(limit) = self.budget.spend_on_tool(&schema)
        {
            changes.push(Change::new(String::new(), Rule::NotStrict, limit.name()));
            schema = compile_for(self.plain)?;
        }
        Ok(CompiledTool {
            position,
            name: spec.name.clone(),
            wire_name,
            description: spec.description.clone(),
            strict: is_strict(&schema),
            schema,
            changes,
        })
    }
}

fn is_strict(schema: &Compiled) -> bool {
    schema.dialect().treatment == Treatment::Enforced
}

/// A legal name keeps its first owner, so that adding a tool with a bad name renames no other.
fn wire_names(specs: &[ToolSpec], dialect: &Dialect) -> Vec<String> {
    let is_legal = |name: &&str| !name.is_empty() && dialect.takes_word(Shape::ToolName, name);
    let written = || specs.iter().map(|spec| spec.name.as_str());
    let arena = Bump::new();
    let mut names: Names = written().filter(is_legal).collect();
    let mut taken = foldhash::HashSet::default();
    let wire_name = |name| {
        if is_legal(&name) && taken.insert(name) {
            name
        } else {
            names.claim_legal(&arena, name, dialect, Shape::ToolName)
        }
    };
    written().map(wire_name).map(str::to_owned).collect()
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

    /// Takes the share of a strict tool, or names the limit that has no room for it.
    fn spend_on_tool(&mut self, schema: &Compiled) -> Result<(), Shape> {
        if self.strict_tools == 0 {
            return Err(Shape::StrictToolCount);
        }
        self.spend_on_schema(schema)?;
        self.strict_tools -= 1;
        Ok(())
    }

    /// Takes the share of a schema, or names the limit that has no room for it.
    fn spend_on_schema(&mut self, schema: &Compiled) -> Result<(), Shape> {
        if self.properties == Budget::NO_LIMIT {
            return Ok(());
        }
        let cost = Budgeted::expanded(&schema.program().tree, schema.program().wire.root);
        let tightest = if cost.optionals > self.properties.optionals {
            Shape::OptionalCount
        } else {
            Shape::UnionCount
        };
        self.properties = self.properties.minus(cost).ok_or(tightest)?;
        Ok(())
    }
}
