//! Compiling schemas and tools by a profile.

use schemalect_normalizer::{
    Compiled, Dialect, SchemaError, ToolContext, ToolPlan, ToolSpec, Toolset,
};
use serde_json::Value;

use super::{Assumptions, Placement, Profile, Purpose, RequestRule, SchemaUse};

impl Profile {
    /// Compiles a schema's text, or takes it from the profile's bounded cache.
    pub(crate) fn compile_cached(
        &self,
        schema: &str,
        dialect: &Dialect,
    ) -> Result<Compiled, SchemaError> {
        let compile = || Compiled::from_text(schema, dialect);
        self.resolved
            .schemas
            .get_or_make(dialect.clone(), schema, compile)
    }

    /// Compiles a schema for one use.
    ///
    /// ```
    /// use schemalect_providers::{Profile, Purpose};
    /// use serde_json::json;
    ///
    /// let schema = json!({"type": "object", "properties": {"note": {"type": "string"}}});
    /// let compiled = Profile::load("openai")?.compile(&schema, Purpose::Output)?;
    /// // OpenAI wants every property required, so `null` stands for a missing one.
    /// assert_eq!(compiled.wire_schema()["required"], json!(["note"]));
    /// assert_eq!(compiled.decode(r#"{"note": null}"#)?.value, json!({}));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn compile(&self, schema: &Value, purpose: Purpose) -> Result<Compiled, SchemaError> {
        Compiled::new(schema, self.dialect(purpose))
    }

    /// Compiles the tools of one request, which may also have an `output` schema.
    ///
    /// ```
    /// use schemalect_normalizer::ToolSpec;
    /// use schemalect_providers::Profile;
    ///
    /// let search = ToolSpec {
    ///     name: "web search".to_owned(),
    ///     description: None,
    ///     schema: r#"{"properties": {"query": {"type": "string"}}}"#.to_owned(),
    ///     strict: true,
    /// };
    /// let toolset = Profile::load("openai")?.toolset(&[search], None);
    /// assert_eq!(toolset.by_wire_name("web_search").unwrap().name, "web search");
    /// # Ok::<(), schemalect_providers::ProfileError>(())
    /// ```
    pub fn toolset(&self, tools: &[ToolSpec], output: Option<&Compiled>) -> Toolset {
        let plans: Vec<ToolPlan> = tools.iter().map(|spec| self.plan(spec)).collect();
        self.toolset_of(&plans, output, &[])
    }

    /// How a tool is sent if only its own `strict` has a say.
    pub(crate) fn plan<'s>(&self, spec: &'s ToolSpec) -> ToolPlan<'s> {
        let placement = Placement::new(SchemaUse::Tool, Some(spec.strict));
        ToolPlan {
            spec,
            dialect: self.dialect_at(placement, Assumptions::default()).clone(),
            fallback: self.dialect(Purpose::PlainTool).clone(),
            scope: "",
        }
    }

    /// Compiles a request's tools. No alias takes one of the `reserved` names.
    pub(crate) fn toolset_of(
        &self,
        plans: &[ToolPlan],
        output: Option<&Compiled>,
        reserved: &[&str],
    ) -> Toolset {
        let context = ToolContext {
            rules: self.dialect(Purpose::Tool),
            output,
            reserved,
        };
        let compile = |schema: &str, dialect: &Dialect| self.compile_cached(schema, dialect);
        let toolset = Toolset::of_plans(plans, context, compile);
        // Where strict and plain tools may not be mixed, all become strict.
        let strict_count = toolset.tools.iter().filter(|tool| tool.strict).count();
        let is_mixed = 0 < strict_count && strict_count < toolset.tools.len();
        if !is_mixed || !self.objects_to(RequestRule::MixedStrictness, self.api().wires[0]) {
            return toolset;
        }
        let made_strict = |plan: &ToolPlan<'_>| -> Dialect {
            let mut dialect = context.rules.clone();
            dialect.options = plan.dialect.options;
            dialect
        };
        let plans = plans.iter().map(|plan| ToolPlan {
            dialect: made_strict(plan),
            ..plan.clone()
        });
        Toolset::of_plans(&plans.collect::<Vec<_>>(), context, compile)
    }
}
