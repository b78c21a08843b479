//! A request's tools as a whole, since names and budgets span them.

use bumpalo::Bump;

use crate::change::{Change, Rule};
use crate::compiled::Compiled;
use crate::dialect::{Dialect, Treatment};
use crate::error::SchemaError;
use crate::limits::Budgeted;
use crate::names::Names;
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

/// A tool, and how its request would send it.
#[derive(Clone, Debug)]
pub struct ToolPlan<'p> {
    /// The tool.
    pub spec: &'p ToolSpec,
    /// The dialect that it asks for.
    pub dialect: Dialect,
    /// The dialect that it gets if the request has no room for it as a strict tool.
    pub fallback: Dialect,
    /// What its name has to be unique in, such as a namespace. A name has one alias in all scopes.
    pub scope: &'p str,
}

/// What a request has besides its tools.
#[derive(Clone, Copy, Debug)]
pub struct ToolContext<'c> {
    /// The dialect of strict tools, which has the rules for names and the limits.
    pub rules: &'c Dialect,
    /// The output schema, which shares those limits.
    pub output: Option<&'c Compiled>,
    /// Names that no alias may take, such as those of a provider's own tools.
    pub reserved: &'c [&'c str],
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
        let plans = specs.iter().map(|spec| ToolPlan {
            spec,
            dialect: if spec.strict { strict } else { plain }.clone(),
            fallback: plain.clone(),
            scope: "",
        });
        let plans: Vec<ToolPlan> = plans.collect();
        let context = ToolContext {
            rules: strict,
            output,
            reserved: &[],
        };
        Toolset::of_plans(&plans, context, Compiled::from_text)
    }

    /// The same for tools with a dialect each. `compile` may take its schemas from a cache.
    pub fn of_plans(
        plans: &[ToolPlan],
        context: ToolContext,
        compile: impl Fn(&str, &Dialect) -> Result<Compiled, SchemaError>,
    ) -> Self {
        let mut budget = Budget::new(context.rules);
        if let Some(output) = context.output.filter(|output| is_strict(output)) {
            // An output that is past a limit by itself takes nothing from the tools.
            let _no_room = budget.spend_on_schema(output);
        }
        let mut tools = Vec::new();
        let mut errors = Vec::new();
        let named = plans.iter().zip(wire_names(plans, context));
        for (position, (plan, wire_name)) in named.enumerate() {
            match plan.compile(position, wire_name, &mut budget, &compile) {
                Ok(tool) => tools.push(tool),
                Err(cause) => errors.push(ToolsetError::Broken {
                    name: plan.spec.name.clone(),
                    cause,
                }),
            }
        }
        let limit = context.rules.limit(Shape::ToolCount);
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

impl ToolPlan<'_> {
    /// A tool is strict if it asks for that and the budget has room.
    fn compile(
        &self,
        position: usize,
        wire_name: String,
        budget: &mut Budget,
        compile: impl Fn(&str, &Dialect) -> Result<Compiled, SchemaError>,
    ) -> Result<CompiledTool, SchemaError> {
        let spec = self.spec;
        let mut changes = Vec::new();
        if wire_name != spec.name {
            changes.push(Change::new(String::new(), Rule::AliasedName, &wire_name));
        }
        let mut schema = compile(&spec.schema, &self.dialect)?;
        if is_strict(&schema)
            && let Err(limit) = budget.spend_on_tool(&schema)
        {
            changes.push(Change::new(String::new(), Rule::NotStrict, limit.name()));
            schema = compile(&spec.schema, &self.fallback)?;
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
fn wire_names(plans: &[ToolPlan], context: ToolContext) -> Vec<String> {
    let is_legal =
        |name: &&str| !name.is_empty() && context.rules.takes_word(Shape::ToolName, name);
    let written = plans.iter().map(|plan| plan.spec.name.as_str());
    let reserved = context.reserved.iter().copied();
    let arena = Bump::new();
    let mut names: Names = written.filter(is_legal).chain(reserved.clone()).collect();
    let mut claim = |name| names.claim_legal(&arena, name, context.rules, Shape::ToolName);

    let mut taken: foldhash::HashSet<(&str, &str)> = reserved.map(|name| ("", name)).collect();
    let mut aliases = foldhash::HashMap::default();
    let mut wire_names = Vec::with_capacity(plans.len());
    for plan in plans {
        let name = plan.spec.name.as_str();
        let wire_name = if !taken.insert((plan.scope, name)) {
            claim(name)
        } else if is_legal(&name) {
            name
        } else {
            aliases.entry(name).or_insert_with(|| claim(name))
        };
        wire_names.push(wire_name.to_owned());
    }
    wire_names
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
