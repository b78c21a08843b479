//! The tool flows: the mock is made to call tools, and their handlers have to get the arguments.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use schemalect_normalizer::{CompiledTool, ToolSpec};
use schemalect_providers::client::{Finished, Tools, raw_tool};
use schemalect_providers::{Document, Subject};
use serde_json::Value;

use super::compare::compare;
use super::flows::{Meaning, parse_schema};
use super::{Checked, Flow, TOOL_FLOW_CALLS, Verifier};
use crate::locked;
use crate::mock::Step;

/// The arguments that each tool's handler got, by the tool's position.
type Received = Arc<Mutex<Vec<Option<Value>>>>;

/// A tool that is to be called.
struct Planned<'t> {
    tool: &'t CompiledTool,
    /// The arguments that the mock means, or why it has none.
    meant: Result<Meaning, String>,
}

impl Verifier {
    /// Offers the subjects `offered` as tools, and gives a result for each of `called`.
    pub(super) async fn tool_flow(
        &self,
        document: &Document,
        offered: &[usize],
        called: &[usize],
        flow: Flow,
    ) -> Vec<Checked> {
        match self.call_tools(document, offered, called, flow).await {
            Ok(results) => results,
            Err(reason) => vec![Err(reason); called.len()],
        }
    }

    /// This fails as a whole if the tools cannot even be offered.
    async fn call_tools(
        &self,
        document: &Document,
        offered: &[usize],
        called: &[usize],
        flow: Flow,
    ) -> Result<Vec<Checked>, String> {
        let spec_of = |&subject: &usize| tool_spec(&document.subjects[subject], self.strict);
        let specs: Vec<ToolSpec> = offered.iter().map(spec_of).collect();
        let toolset = self.client.profile().toolset(&specs, None).whole();
        let toolset = toolset.map_err(|error| error.to_string())?;
        let plan: Vec<Planned> = toolset
            .tools
            .iter()
            .filter(|tool| called.contains(&offered[tool.position]))
            .map(|tool| self.plan(tool, &specs[tool.position]))
            .collect();

        let received = Arc::new(Mutex::new(vec![None; specs.len()]));
        let tools = recording_tools(&specs, &received)?;
        self.mock.play([calling_step(&plan)]);
        let request = "Call the tools with short example arguments.";
        let finished = match flow {
            Flow::Tool => self.client.run_tools(&tools, request).await,
            _ => self.client.stream_tools(&tools, request, |_| {}).await,
        };

        let finished = finished.map_err(|error| error.to_string());
        let received = locked(&received);
        let results = plan
            .into_iter()
            .map(|planned| planned.check(&finished, &received));
        Ok(results.collect())
    }

    fn plan<'t>(&self, tool: &'t CompiledTool, spec: &ToolSpec) -> Planned<'t> {
        let meant = self.meaning(&spec.schema, &tool.schema, Flow::Tool);
        Planned { tool, meant }
    }
}

/// Tools whose handlers only note what they get.
fn recording_tools(specs: &[ToolSpec], received: &Received) -> Result<Tools, String> {
    let mut tools = Vec::new();
    for (position, spec) in specs.iter().enumerate() {
        let received = Arc::clone(received);
        let handler = move |arguments, _| {
            locked(&received)[position] = Some(arguments);
            std::future::ready(Ok::<_, Infallible>("Done."))
        };
        let description = spec.description.as_deref().unwrap_or_default();
        let schema = parse_schema(&spec.schema)?;
        tools.push(raw_tool(&spec.name, description, &schema, handler).strict(spec.strict));
    }
    Ok(Tools::new(tools).max_steps(TOOL_FLOW_CALLS))
}

/// One reply that calls every tool for which there are arguments.
fn calling_step(plan: &[Planned]) -> Step {
    let mut step = Step::default();
    for planned in plan {
        if let Ok(meaning) = &planned.meant {
            step = step.call(&planned.tool.wire_name, meaning.wire.clone());
        }
    }
    step
}

impl Planned<'_> {
    fn check(self, finished: &Result<Finished, String>, received: &[Option<Value>]) -> Checked {
        let meant = self.meant?.value;
        let finished = finished.as_ref()?;
        if let Some(got) = &received[self.tool.position] {
            return compare(got, &meant, &self.tool.schema);
        }
        let step = finished
            .steps
            .iter()
            .find(|step| step.tool == self.tool.name);
        match step.map(|step| &step.result) {
            Some(Err(reason)) => Err(reason.clone()),
            _ => Err("the tool was not called".to_owned()),
        }
    }
}

/// A bare schema has no name, and a tool needs one.
pub(crate) fn tool_spec(subject: &Subject, strict: bool) -> ToolSpec {
    let mut spec = subject.spec.clone();
    if spec.name.is_empty() {
        spec.name = "submit".to_owned();
    }
    spec.strict &= strict;
    spec
}
