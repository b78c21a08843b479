//! Whether a reply's answer and arguments meet the schemas that its request sent.

use schemalect_normalizer::lint::{Part, Written, lint_request};
use schemalect_normalizer::{Compiled, Dialect, Feature, FieldError, Role, Treatment, parse_value};
use schemalect_providers::Assumptions;
use schemalect_providers::request::{Slot, SlotKind};
use schemalect_providers::wire::{Call, Reply};
use serde_json::Value;

use super::Asked;
use super::part::Log;
use crate::conform::{Blame, Check, Finding};
use crate::enforced::lets_through;

pub(super) fn answer(reply: &Reply, asked: &Asked, log: &Log) {
    let slot = asked
        .request
        .slots()
        .iter()
        .find(|slot| slot.kind == SlotKind::Output);
    // Beside calls, a model speaks in words.
    if (slot.is_none() && !asked.request.is_json_mode()) || !reply.calls.is_empty() {
        return;
    }
    match (parse_value(&reply.text), slot) {
        (Ok(value), Some(slot)) => meets_schema(Check::WireSchema, &value, slot, asked, log),
        (Ok(_), None) => {}
        (Err(_), _) => {
            let blame = match slot {
                _ if asked.has_hosted_tools() => Blame::Undecided,
                Some(slot) => blame_for_syntax(slot, asked),
                None => Blame::Endpoint,
            };
            let got = format!("{:?}{}", reply.text, repairs_needed(&reply.text));
            log.add(Finding::new(Check::BareJson, "JSON alone", got).blaming(blame));
        }
    }
}

pub(super) fn arguments(call: &Call, asked: &Asked, log: &Log) {
    let slots = asked.request.slots();
    let Some(slot) = slots
        .iter()
        .find(|slot| slot.kind == SlotKind::Tool && slot.name == call.name)
    else {
        // A tool may be hosted, or be part of a conversation that the provider keeps.
        if !slots.is_empty() && !asked.has_hosted_tools() {
            let is_enforced = |slot| asked.dialect(slot).is_some_and(is_enforcing);
            let blame = if slots.iter().all(is_enforced) {
                Blame::Endpoint
            } else {
                Blame::Undecided
            };
            let finding = Finding::new(
                Check::CallName,
                "a tool of the request",
                format!("{:?}", call.name),
            );
            log.add(finding.blaming(blame));
        }
        return;
    };
    // Only OpenAI's wires give `{}` as text. On the others, no arguments are no text.
    let text = if asked.request.has_text_arguments() {
        &call.arguments
    } else {
        call.arguments_text()
    };
    match parse_value(text) {
        Ok(value) if value.is_object() => {
            meets_schema(Check::ArgumentsSchema, &value, slot, asked, log)
        }
        _ => {
            let blame = if text.is_empty() {
                Blame::Endpoint
            } else {
                blame_for_syntax(slot, asked)
            };
            let got = format!("{text:?}{}", repairs_needed(text));
            log.add(Finding::new(Check::ArgumentsForm, "a JSON object", got).blaming(blame));
        }
    }
}

fn is_enforcing(dialect: &Dialect) -> bool {
    dialect.treatment == Treatment::Enforced
}

/// An endpoint of which nothing is known promises enforcement by taking `strict: true` for output.
fn is_taken_at_its_word(slot: &Slot, dialect: &Dialect) -> bool {
    dialect.treatment == Treatment::Verbatim
        && slot.kind == SlotKind::Output
        && slot.placement.strict == Some(true)
}

/// Without enforcement a model may write anything, but a server may have garbled it too.
fn blame_for_syntax(slot: &Slot, asked: &Asked) -> Blame {
    match asked.dialect(slot) {
        Some(dialect) if is_enforcing(dialect) || is_taken_at_its_word(slot, dialect) => {
            Blame::Endpoint
        }
        _ => Blame::Undecided,
    }
}

/// A schema that is sent and read as it stands.
fn as_written(schema: &str) -> Option<Compiled> {
    Compiled::from_text(schema, &Dialect::new(Role::Output, Treatment::Verbatim, [])).ok()
}

/// What the client's lenient reading would forgive in a text, as words to follow it.
fn repairs_needed(text: &str) -> String {
    let decoded = as_written("{}").and_then(|anything| anything.decode(text).ok());
    let repairs = decoded.iter().flat_map(|decoded| &decoded.repairs);
    let kinds: Vec<String> = repairs.map(|repair| repair.kind.to_string()).collect();
    if kinds.is_empty() {
        String::new()
    } else {
        format!(", which the client repairs ({})", kinds.join(", "))
    }
}

fn meets_schema(check: Check, value: &Value, slot: &Slot, asked: &Asked, log: &Log) {
    let Some(compiled) = slot
        .schema
        .and_then(|schema| as_written(&schema.to_string()))
    else {
        return;
    };
    let errors = compiled.validate(value);
    let Some(error) = errors.first() else {
        return;
    };
    let blame = blame_for_value(value, &errors, slot, asked);
    let finding = Finding::new(
        check,
        "a value of the schema",
        format!("{error}, in {value}"),
    );
    log.add(finding.blaming(blame));
}

fn blame_for_value(value: &Value, errors: &[FieldError], slot: &Slot, asked: &Asked) -> Blame {
    let (Some(dialect), Some(json)) = (asked.dialect(slot), slot.schema) else {
        return Blame::Undecided;
    };
    match dialect.treatment {
        _ if is_taken_at_its_word(slot, dialect) => return Blame::Endpoint,
        Treatment::Verbatim => return Blame::Undecided,
        Treatment::Advice => return Blame::Model,
        Treatment::Enforced => {}
    }
    if lets_through(dialect, json, value) {
        return Blame::Model;
    }
    // The value is the endpoint's fault if it breaks a keyword that the profile has no doubt of.
    // A doubtful shape, such as too great a depth, may loosen any keyword.
    let written = Written::new(asked.arena, json);
    let part = Part {
        tool: None,
        schema: Some(&written),
        dialect,
    };
    let findings = lint_request(asked.arena, &[part]);
    let is_doubted = |error: &FieldError| {
        findings.iter().any(|(_, finding)| match finding.rule {
            Feature::Keyword(keyword) => error.keyword == Some(keyword),
            Feature::Shape(_) => true,
        })
    };
    if errors.iter().all(is_doubted) {
        Blame::Undecided
    } else {
        Blame::Endpoint
    }
}

impl Asked<'_> {
    fn dialect(&self, slot: &Slot) -> Option<&Dialect> {
        Some(
            self.profile?
                .dialect_at(slot.placement, Assumptions::default()),
        )
    }
}
