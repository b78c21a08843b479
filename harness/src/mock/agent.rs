//! What the model does with its tools and instructions where no script says, so that an agent ends.

use schemalect_normalizer::Keyword;
use schemalect_providers::request::{RequestBody, SlotKind, Speaker, ToolChoice};
use serde_json::Value;

use super::situation::Situation;

/// Frameworks give up after ten turns or more.
const MAX_CALLS_IN_A_ROW: usize = 8;
/// The most calls that a prompt can ask for in one reply.
const MAX_PARALLEL_CALLS: usize = 16;
/// How the names of the tools start by which frameworks take the final answer.
const OUTPUT_TOOLS: [&str; 2] = ["final_result", "final_answer"];
/// How many places of a text are tried for the start of a schema.
const MAX_SCHEMA_STARTS: usize = 64;

/// The tools to call, as the indexes of their slots.
pub(super) enum Plan {
    /// All of these at once, which may be none.
    All(Vec<usize>),
    /// One of these, the likeliest first.
    OneOf(Vec<usize>),
}

/// It calls the tools that the prompt names in backticks, or else each tool in turn. Then it ends with
/// the output tool, or in words. With `has_answer`, it goes straight to the end, by any tool that may take that.
pub(super) fn plan(request: &RequestBody, situation: &Situation, has_answer: bool) -> Plan {
    if request.choice() == ToolChoice::Nothing {
        return Plan::All(Vec::new());
    }
    let offer = Offer::of(request);
    let output_tool = offer.output_tool();
    let ending = Plan::All(Vec::from_iter(output_tool));
    let named = offer.named_in(&situation.user_words);
    if has_answer {
        return match output_tool {
            Some(_) => Plan::OneOf(offer.takers_of_an_answer(named)),
            None => ending,
        };
    }
    let has_results = situation.results().next().is_some();
    if !named.is_empty() {
        return if has_results {
            ending
        } else {
            Plan::All(named)
        };
    }
    let fresh = offer.not_among(&situation.called);
    // A result with no call before it leaves unknown what has been called.
    let is_done = situation.called.len() >= MAX_CALLS_IN_A_ROW
        || (has_results && situation.called.is_empty());
    let wants_words = !offer.is_forced && text_to_repeat(situation).is_some();
    if fresh.is_empty() || is_done || wants_words {
        ending
    } else {
        Plan::OneOf(fresh)
    }
}

/// The tools that the model may call, each with the index of its slot.
struct Offer<'a> {
    tools: Vec<(usize, &'a str)>,
    is_forced: bool,
    calls_per_reply: usize,
}

impl<'a> Offer<'a> {
    fn of(request: &'a RequestBody) -> Self {
        let chosen = request.chosen_tools();
        let slots = request.slots().iter().enumerate();
        let tools = slots
            .filter(|(_, slot)| slot.kind == SlotKind::Tool)
            .filter(|(_, slot)| chosen.is_empty() || chosen.contains(&slot.name))
            .map(|(index, slot)| (index, slot.name));
        Self {
            tools: tools.collect(),
            is_forced: request.choice() != ToolChoice::Free,
            calls_per_reply: if request.allows_parallel_calls() {
                MAX_PARALLEL_CALLS
            } else {
                1
            },
        }
    }

    fn whose_name(&self, fits: impl Fn(&str) -> bool) -> impl Iterator<Item = usize> {
        let tools = self.tools.iter().filter(move |(_, name)| fits(name));
        tools.map(|(index, _)| *index)
    }

    /// A framework that forces a call has put its output tool last, whatever that is named.
    fn output_tool(&self) -> Option<usize> {
        let last = self.tools.last().filter(|_| self.is_forced);
        let by_name = self.whose_name(is_output_tool).next();
        by_name.or(last.map(|(index, _)| *index))
    }

    fn named_in(&self, words: &str) -> Vec<usize> {
        let in_backticks = words.split('`').skip(1).step_by(2);
        let named = in_backticks.filter_map(|word| self.whose_name(|name| name == word).next());
        named.take(self.calls_per_reply).collect()
    }

    /// The output tools first. Where a call is forced, the `named` tools and all others follow.
    fn takers_of_an_answer(&self, named: Vec<usize>) -> Vec<usize> {
        let mut takers: Vec<usize> = self.whose_name(is_output_tool).collect();
        if self.is_forced {
            takers.extend(named);
            takers.extend(self.whose_name(|_| true));
        }
        takers
    }

    /// The working tools that have not been `called`.
    fn not_among(&self, called: &[String]) -> Vec<usize> {
        let output_tool = self.output_tool();
        self.whose_name(|name| !is_output_tool(name) && !called.iter().any(|other| other == name))
            .filter(|index| Some(*index) != output_tool)
            .collect()
    }
}

pub(super) fn is_output_tool(name: &str) -> bool {
    OUTPUT_TOOLS.iter().any(|start| name.starts_with(start))
}

/// What the user's last message has between `<repeat>` and `</repeat>`.
pub(super) fn text_to_repeat(situation: &Situation) -> Option<&str> {
    let (before_end, _) = situation.user_words.rsplit_once("</repeat>")?;
    Some(before_end.rsplit_once("<repeat>")?.1)
}

/// The last JSON Schema in the instructions or the user's last message. An earlier one is an example.
pub(super) fn schema_in_instructions(situation: &Situation) -> Option<Value> {
    let instructions = situation
        .messages
        .iter()
        .filter(|message| message.role == Speaker::System);
    let texts = instructions
        .map(|message| &message.text)
        .chain([&situation.user_words]);
    texts.rev().find_map(|text| last_schema_in(text))
}

fn last_schema_in(mut text: &str) -> Option<Value> {
    let mut last = None;
    for _ in 0..MAX_SCHEMA_STARTS {
        let Some(start) = text.find('{') else { break };
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
        let value = values.next().and_then(Result::ok);
        text = &text[start
            + if value.is_some() {
                values.byte_offset()
            } else {
                1
            }..];
        last = value.filter(is_schema).or(last);
    }
    last
}

fn is_schema(value: &Value) -> bool {
    let has_properties = value["properties"].as_object().is_some_and(|properties| {
        !properties.is_empty()
            && properties
                .values()
                .all(|schema| schema.is_object() || schema.is_boolean())
    });
    // Data may have a `type` too, but then also keys that no schema has.
    let has_only_keywords = value
        .as_object()
        .is_some_and(|members| members.keys().all(|key| key.parse::<Keyword>().is_ok()));
    let names_a_type = has_only_keywords
        && ["object", "array", "string", "integer", "number", "boolean"]
            .iter()
            .any(|name| value["type"] == *name);
    has_properties
        || names_a_type
        || ["$schema", "$ref", "anyOf", "oneOf"]
            .iter()
            .any(|key| value.get(key).is_some())
}
