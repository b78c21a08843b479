//! One cell: the mock is made to mean a value, and that value has to come out of the client.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, PoisonError};

use schemalect_normalizer::{Arena, Compiled, CompiledTool, Json, Rule, ToolSpec};
use schemalect_providers::client::{CallError, Method, Output, Prompt, Tools, raw_tool};
use schemalect_providers::{Document, Mode, Subject};
use serde_json::Value;

use super::{Flow, Verifier};
use crate::mock::{Scenario, Step};
use schemalect_normalizer::{Sampler, Schema};

/// Enough for any of the built-in schemas, and a bound on what a live run can cost.
const MAX_TOKENS: u32 = 1024;

type Checked = Result<(), String>;
/// A value in the user's shape, and its wire form.
type Meaning = (Value, Value);

fn prompt(text: &str) -> Prompt {
    Prompt::new(text).max_tokens(MAX_TOKENS)
}

impl Verifier {
    pub(super) async fn value_flow(&self, subject: &Subject, flow: Flow) -> Checked {
        let schema: Value = subject
            .spec
            .schema
            .parse()
            .map_err(|error| format!("the schema cannot be read: {error}"))?;
        let output = Output::raw(&schema).strict(self.strict).corrections(0);
        let method = match flow {
            Flow::Generate => Method::GenerateObject,
            Flow::Elements => Method::StreamArray,
            _ => Method::StreamObject,
        };
        let compiled = self
            .client
            .compiled(&output, method)
            .map_err(|error| error.to_string())?;
        let mut meant = None;
        if let Some((mock, _)) = &self.mock {
            let (value, wire) =
                self.meaning(&subject.spec.schema, &compiled, flow == Flow::Elements)?;
            mock.play([Step::value(wire)]);
            meant = Some(value);
        }
        let got = self
            .get(&output, flow)
            .await
            .map_err(|error| error.to_string())?;
        compare(&got, meant.as_ref(), &compiled)
    }

    async fn get(&self, output: &Output<Value>, flow: Flow) -> Result<Value, CallError> {
        let one = prompt("Give one short, realistic example.");
        match flow {
            Flow::Elements => {
                let mut stream = self
                    .client
                    .stream_array(
                        output,
                        prompt("Give exactly two short, realistic examples."),
                    )
                    .await?;
                let mut elements = Vec::new();
                while let Some(element) = stream.next().await? {
                    elements.push(element);
                }
                Ok(elements.into())
            }
            Flow::Stream => {
                let mut stream = self.client.stream_object(output, one).await?;
                while stream.next().await?.is_some() {}
                Ok(stream.finish().await?.value)
            }
            _ => Ok(self.client.generate_object(output, one).await?.value),
        }
    }

    fn meaning(
        &self,
        schema: &str,
        compiled: &Compiled,
        is_array: bool,
    ) -> Result<Meaning, String> {
        let sampler = Sampler::new(Schema::from_text(schema).map_err(|error| error.to_string())?);
        let mut why = "no value that meets the schema was found".to_owned();
        for sample in sampler.samples(self.seed) {
            let value = if is_array {
                Value::Array(vec![sample.clone(), sample])
            } else {
                sample
            };
            match (self.encode)(compiled, &value) {
                Ok(wire) => return Ok((value, wire)),
                Err(error) => why = error.to_string(),
            }
        }
        Err(why)
    }

    /// Offers the tools `all`, and has those of `called` called.
    pub(super) async fn tool_flow(
        &self,
        document: &Document,
        all: &[usize],
        called: &[usize],
        flow: Flow,
    ) -> Vec<Checked> {
        let spec = |&index: &usize| {
            let own = &document.subjects[index].spec;
            let name = if own.name.is_empty() {
                "submit".to_owned()
            } else {
                own.name.clone()
            };
            ToolSpec {
                name,
                strict: own.strict && self.strict,
                ..own.clone()
            }
        };
        let specs: Vec<ToolSpec> = all.iter().map(spec).collect();
        let toolset = match self.client.profile().toolset(&specs, None).whole() {
            Ok(toolset) => toolset,
            Err(error) => return vec![Err(error.to_string()); called.len()],
        };
        let called: Vec<&CompiledTool> = toolset
            .tools
            .iter()
            .filter(|tool| called.contains(&all[tool.position]))
            .collect();
        let meant: Vec<_> = called
            .iter()
            .map(|tool| {
                self.mock
                    .as_ref()
                    .map(|_| self.meaning(&specs[tool.position].schema, &tool.schema, false))
                    .transpose()
            })
            .collect();

        let received = Arc::new(Mutex::new(vec![None; specs.len()]));
        let offer = |(position, spec): (usize, &ToolSpec)| {
            let received = received.clone();
            let handler = move |arguments, _| {
                received.lock().unwrap_or_else(PoisonError::into_inner)[position] = Some(arguments);
                std::future::ready(Ok::<_, Infallible>("Done."))
            };
            raw_tool(
                &spec.name,
                spec.description.as_deref().unwrap_or_default(),
                &spec.schema.parse().unwrap_or_default(),
                handler,
            )
            .strict(spec.strict)
        };
        let mut tools = Tools::new(specs.iter().enumerate().map(offer)).max_steps(2);
        if let Some((mock, _)) = &self.mock {
            let wires = called
                .iter()
                .zip(&meant)
                .filter_map(|(tool, meant)| Some((tool, meant.clone().ok()??.1)));
            mock.play(Scenario::from([wires
                .fold(Step::default(), |step, (tool, wire)| {
                    step.call(&tool.wire_name, wire)
                })]));
        } else if self.client.profile().api().modes.contains(&Mode::Tool) {
            tools = tools.start_with(&called[0].name);
        }
        let request = prompt(&format!(
            "Call `{}` once with short example arguments, and then say that you are done.",
            called[0].wire_name
        ));
        let finished = match flow {
            Flow::Tool => self.client.run_tools(&tools, request).await,
            _ => self.client.stream_tools(&tools, request, |_| {}).await,
        };

        let received = received.lock().unwrap_or_else(PoisonError::into_inner);
        let check = |(tool, meant): (&&CompiledTool, Result<Option<Meaning>, String>)| {
            let (meant, finished) = (meant?, finished.as_ref().map_err(ToString::to_string)?);
            let step = finished
                .steps
                .iter()
                .find(|step| step.tool == tool.name)
                .and_then(|step| step.result.clone().err());
            let got = received[tool.position]
                .as_ref()
                .ok_or_else(|| step.unwrap_or_else(|| "the tool was not called".to_owned()))?;
            compare(got, meant.as_ref().map(|own| &own.0), &tool.schema)
        };
        called.iter().zip(meant).map(check).collect()
    }
}

fn compare(got: &Value, meant: Option<&Value>, compiled: &Compiled) -> Checked {
    if let Some(error) = compiled.validate(got).first() {
        return Err(format!(
            "the value that came out breaks the schema: {error}"
        ));
    }
    let Some(meant) = meant else { return Ok(()) };
    let has_rule = |rule| compiled.changes().iter().any(|change| change.rule == rule);
    let leeway = Leeway {
        drops_nulls: has_rule(Rule::NullDefault) || has_rule(Rule::MergedNull),
        // What was filled in is a tag if the wire form is still the same.
        fills_tags: has_rule(Rule::RequiredTag) && compiled.encode(got) == compiled.encode(meant),
    };
    let arena = Arena::new();
    if leeway.is_same(
        Json::from_value(&arena, meant),
        Json::from_value(&arena, got),
    ) {
        Ok(())
    } else {
        Err(format!("the mock meant {meant}, and {got} came out"))
    }
}

/// How a value may differ after the trip there and back.
#[derive(Clone, Copy)]
struct Leeway {
    /// Set where `null` and absence are merged.
    drops_nulls: bool,
    /// Set where the wire requires a tag that the schema leaves optional.
    fills_tags: bool,
}

impl Leeway {
    fn is_same(self, meant: Json, got: Json) -> bool {
        match (meant, got) {
            (Json::Array(ours), Json::Array(theirs)) => {
                ours.len() == theirs.len()
                    && ours.iter().zip(theirs).all(|(&a, &b)| self.is_same(a, b))
            }
            (Json::Object(ours), Json::Object(theirs)) => {
                let is_kept = |&(key, value): &(&str, Json)| match got.get(key) {
                    Some(twin) => self.is_same(value, twin) || self.fills_tags && value.is_null(),
                    None => self.drops_nulls && value.is_null(),
                };
                ours.iter().all(is_kept)
                    && (self.fills_tags || theirs.iter().all(|(key, _)| meant.get(key).is_some()))
            }
            _ => meant == got,
        }
    }
}
