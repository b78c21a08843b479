//! The result of a run against the mock: as a matrix, as a page, and as JSON.

use std::collections::BTreeMap;

use schemalect::verify::{Flow, Status};
use schemalect::{Assumptions, Profile, SchemaUse, Strictness};
use schemalect_project::Project;
use schemalect_project::escape::inert;
use serde_json::{Value, json};

use super::junit::{self, Ending};
use super::mock::Placed;
use super::{Verify, exchange_lines, shortened};
use crate::cli::html::{Cell, Note, Page, Row};
use crate::cli::table::{Mark, matrix};

/// How many failures the text shows in full.
const MAX_SHOWN: usize = 5;

pub(super) struct Report<'r> {
    pub command: &'r Verify,
    pub project: &'r Project,
    pub cells: &'r [Placed<'r>],
}

impl Report<'_> {
    fn with_status(&self, status: Status) -> impl Iterator<Item = &Placed<'_>> {
        self.cells
            .iter()
            .filter(move |placed| placed.cell.status == status)
    }

    pub fn count(&self, status: Status) -> usize {
        self.with_status(status).count()
    }

    fn columns(&self) -> impl Iterator<Item = &str> {
        self.project.profiles().iter().map(Profile::name)
    }

    /// A command that runs one cell again.
    fn repeat(&self, placed: &Placed) -> String {
        let command = self.command;
        let input_name = placed.input.name();
        let is_built_in = placed.input.arguments.is_empty();
        let only = match placed.subject().spec.name.as_str() {
            "" if is_built_in => &input_name,
            tool => tool,
        };
        let seed = command.seed.unwrap_or(0).to_string();
        let options = [
            ("--only", only),
            ("--target", placed.target),
            ("--flow", placed.cell.flow.into()),
            ("--model", placed.profile.model()),
            ("--wire", command.endpoint.wire.map_or("", Into::into)),
            ("--seed", &seed),
        ];

        let mut words = vec!["schemalect", "verify"];
        words.extend(placed.input.arguments.iter().map(String::as_str));
        for (option, value) in options {
            if !value.is_empty() {
                words.extend([option, value]);
            }
        }
        if self.project.assumptions().strictness == Strictness::Plain {
            words.push("--no-strict");
        }
        shell_words::join(words)
    }

    /// Why a cell failed, with its last request and reply.
    pub fn failure(&self, placed: &Placed) -> String {
        let mut text = shortened(placed.cell.message.as_deref().unwrap_or_default());
        if let Some(last) = placed.cell.exchanges.last() {
            text += &exchange_lines(last);
        }
        format!("{text}\n  repeat:   {}", self.repeat(placed))
    }

    /// A row for each schema and flow, which holds its cell of each target.
    fn rows(&self) -> impl Iterator<Item = Vec<&Placed<'_>>> {
        let mut rows: BTreeMap<_, Vec<&Placed>> = BTreeMap::new();
        for placed in self.cells {
            let flow_index = Flow::ALL.iter().position(|&flow| flow == placed.cell.flow);
            let key = (placed.input_index, placed.cell.subject, flow_index);
            rows.entry(key).or_default().push(placed);
        }
        rows.into_values()
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        for placed in self.with_status(Status::Failed).take(MAX_SHOWN) {
            text += &inert(&format!(
                "failed: {}, {}, {}: {}\n\n",
                placed.label(),
                placed.profile.name(),
                placed.cell.flow,
                self.failure(placed)
            ));
        }
        let hidden = self.count(Status::Failed).saturating_sub(MAX_SHOWN);
        if hidden > 0 {
            text += &format!("{hidden} more failed; --format json has each\n\n");
        }
        let rows = self.rows().map(|row| {
            let label = format!("{:<13} {}", row[0].cell.flow, row[0].label());
            (label, row.into_iter().map(mark).collect())
        });
        text += &matrix(self.columns(), rows);
        text + "\n. passed   x failed   - not offered\n" + &self.summary()
    }

    fn summary(&self) -> String {
        let against = "against the mock, which rests on the profiles";
        let passed = self.count(Status::Passed);
        let failed = self.count(Status::Failed);
        let not_offered = self.count(Status::NotOffered);
        format!("{passed} passed, {failed} failed, {not_offered} not offered, {against}")
    }

    pub fn page(&self) -> Page {
        let mut page = Page::new("Flows", self.summary(), self.columns());
        for cells in self.rows() {
            let first = cells[0];
            let label = format!("{} [{}]", first.label(), first.cell.flow);
            let mut row = Row::new(label, &first.subject().spec.schema);
            for placed in cells {
                row.push(self.page_cell(placed));
            }
            page.rows.push(row);
        }
        page
    }

    fn page_cell(&self, placed: &Placed) -> Cell {
        let subject = placed.subject();
        let assumptions = if placed.cell.flow.calls_tools() {
            Assumptions {
                bare: SchemaUse::Tool,
                ..self.project.assumptions()
            }
        } else {
            Assumptions::default().with(Strictness::Strict)
        };
        let dialect = subject.dialect(placed.profile, assumptions.preferring_strict());
        let mut notes = Vec::new();
        if placed.cell.message.is_some() {
            notes.push(
                Note::new(None, "failed", self.failure(placed)).counted_as(placed.cell.flow.into()),
            );
        }
        Cell::of_wire_form(mark(placed), notes, subject, &dialect)
    }

    pub fn junit(&self) -> anyhow::Result<String> {
        let case = |placed: &Placed| junit::Case {
            name: format!("{} [{}]", placed.label(), placed.cell.flow),
            target: placed.profile.name().to_owned(),
            ending: match placed.cell.status {
                Status::Passed => Ending::Passed,
                Status::NotOffered => Ending::Skipped("not offered".to_owned()),
                Status::Failed => Ending::Failed(self.failure(placed)),
            },
        };
        junit::document("profile", self.cells.iter().map(case))
    }

    pub fn json(&self) -> Value {
        json!({
            "basis": "profile",
            "passed": self.count(Status::Passed),
            "failed": self.count(Status::Failed),
            "not_offered": self.count(Status::NotOffered),
            "cells": self.cells.iter().map(|placed| self.json_cell(placed)).collect::<Value>(),
        })
    }

    fn json_cell(&self, placed: &Placed) -> Value {
        let subject = placed.subject();
        let mut cell = json!(placed.cell);
        cell["file"] = placed.input.name().into();
        cell["target"] = placed.profile.name().into();
        cell["tool"] = json!(subject.is_tool().then_some(&subject.spec.name));
        cell["repeat"] = match placed.cell.status {
            Status::Failed => self.repeat(placed).into(),
            Status::Passed | Status::NotOffered => Value::Null,
        };
        cell
    }
}

fn mark(placed: &Placed) -> Mark {
    match placed.cell.status {
        Status::Passed => Mark::Good,
        Status::NotOffered => Mark::Absent,
        Status::Failed => Mark::Bad,
    }
}
