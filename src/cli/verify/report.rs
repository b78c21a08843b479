//! The result of a run: as a matrix, as JSON, and as JUnit XML.

use std::collections::BTreeMap;

use schemalect::Purpose;
use schemalect::verify::{Flow, Status};
use serde_json::{Value, json};

use super::{Placed, Verify};
use crate::cli::html::{Cell, Note, Page, Row};
use crate::cli::io::inert;
use crate::cli::project::Project;
use crate::cli::table::{Mark, matrix};

/// The failures shown in full, and the characters shown of each request and reply.
const MAX_SHOWN: usize = 5;
const MAX_QUOTED: usize = 1500;

pub(super) struct Report<'r> {
    pub command: &'r Verify,
    pub project: &'r Project,
    pub cells: &'r [Placed<'r>],
}

impl Report<'_> {
    fn basis(&self) -> &'static str {
        if self.command.live { "live" } else { "profile" }
    }

    fn count(&self, status: Status) -> usize {
        self.cells
            .iter()
            .filter(|own| own.cell.status == status)
            .count()
    }

    fn target(&self, own: &Placed) -> &str {
        self.project.profiles[own.target].name()
    }

    /// A command that runs one cell again.
    fn repeat(&self, own: &Placed) -> String {
        let (command, name, seed) = (
            self.command,
            own.input.name(),
            self.command.seed.to_string(),
        );
        let (tool, model) = (
            own.input.document.subjects[own.cell.subject]
                .spec
                .name
                .as_str(),
            self.project.profiles[own.target].model(),
        );
        let mut words = vec!["schemalect", "verify"];
        words.extend(own.input.arguments.iter().map(String::as_str));
        let only = if tool.is_empty() && own.input.arguments.is_empty() {
            &name
        } else {
            tool
        };
        // A URL can hold a secret, so its place is only marked.
        let url = if command.endpoint.base_url.is_some() {
            "URL"
        } else {
            ""
        };
        let wire = command.endpoint.wire.map_or("", |wire| wire.into());
        let options = [
            ("--only", only),
            ("--target", &self.project.targets[own.target]),
            ("--flow", own.cell.flow.into()),
            ("--model", model),
            ("--wire", wire),
            ("--base-url", url),
        ];
        words.extend(
            options
                .into_iter()
                .filter(|own| !own.1.is_empty())
                .flat_map(|(option, value)| [option, value]),
        );
        words.extend(if command.live {
            vec!["--live"]
        } else {
            vec!["--seed", &seed]
        });
        words.extend((self.project.purpose == Purpose::PlainTool).then_some("--no-strict"));
        shell_words::join(words)
    }

    /// Why a cell failed, with its last request and reply.
    fn failure(&self, own: &Placed) -> String {
        let short = |text: &str| {
            if text.len() > MAX_QUOTED {
                format!("{} ...", &text[..text.floor_char_boundary(MAX_QUOTED)])
            } else {
                text.to_owned()
            }
        };
        let mut text = short(own.cell.message.as_deref().unwrap_or_default());
        if let Some(last) = own.cell.exchanges.last() {
            text += &format!(
                "\n  request: POST {} {}",
                last.request.path,
                short(&last.request.body.to_string())
            );
            text += &format!(
                "\n  reply:   {} {}",
                last.response.status,
                short(String::from_utf8_lossy(&last.response.bytes().1).trim_end())
            );
        }
        format!("{text}\n  repeat:  {}", self.repeat(own))
    }

    /// The cells of each schema and flow, by target.
    fn rows(&self) -> Vec<(String, Flow, Vec<&Placed<'_>>)> {
        let mut rows = BTreeMap::<_, Vec<&Placed>>::new();
        for own in self.cells {
            rows.entry((
                std::ptr::from_ref(own.input),
                own.cell.subject,
                Flow::ALL.iter().position(|&flow| flow == own.cell.flow),
            ))
            .or_default()
            .push(own);
        }
        rows.into_values()
            .map(|cells| {
                (
                    cells[0].input.label(cells[0].cell.subject),
                    cells[0].cell.flow,
                    cells,
                )
            })
            .collect()
    }

    pub fn text(&self) -> String {
        let failed = self
            .cells
            .iter()
            .filter(|own| own.cell.status == Status::Failed);
        let shown = |own: &Placed| {
            inert(&format!(
                "failed: {}, {}, {}: {}\n\n",
                own.input.label(own.cell.subject),
                self.target(own),
                own.cell.flow,
                self.failure(own)
            ))
        };
        let mut out: String = failed.take(MAX_SHOWN).map(shown).collect();
        if let Some(more @ 1..) = self.count(Status::Failed).checked_sub(MAX_SHOWN) {
            out += &format!("{more} more failed; --format json has each\n\n");
        }
        let rows = self.rows().into_iter().map(|(label, flow, cells)| {
            (
                format!("{flow:<13} {label}"),
                cells.iter().map(|own| mark(own.cell.status)).collect(),
            )
        });
        out += &matrix(
            self.project.profiles.iter().map(|profile| profile.name()),
            rows,
        );
        out + "\n. passed   x failed   - not offered\n" + &self.summary()
    }

    fn summary(&self) -> String {
        let against = if self.command.live {
            "by live calls"
        } else {
            "against the mock, which rests on the profiles"
        };
        let [passed, not_offered, failed] =
            [Status::Passed, Status::NotOffered, Status::Failed].map(|status| self.count(status));
        format!("{passed} passed, {failed} failed, {not_offered} not offered, {against}")
    }

    pub fn page(&self) -> Page {
        let mut page = Page::new(
            "Flows",
            self.summary(),
            self.project.profiles.iter().map(|profile| profile.name()),
        );
        for (label, flow, cells) in self.rows() {
            let subject = &cells[0].input.document.subjects[cells[0].cell.subject];
            let purpose = if flow.calls_tools() {
                if self.project.purpose == Purpose::PlainTool {
                    Purpose::PlainTool
                } else {
                    Purpose::Tool
                }
            } else {
                Purpose::Output
            };
            let mut row = Row::new(format!("{label} [{flow}]"), &subject.spec.schema);
            for own in cells {
                let notes = own
                    .cell
                    .message
                    .iter()
                    .map(|_| Note::new(None, "failed", self.failure(own)))
                    .collect();
                row.push(Cell::of_wire_form(
                    mark(own.cell.status),
                    notes,
                    subject,
                    &self.project.profiles[own.target],
                    purpose,
                ));
            }
            page.rows.push(row);
        }
        page
    }

    pub fn json(&self) -> Value {
        let cell = |own: &Placed| {
            let subject = &own.input.document.subjects[own.cell.subject];
            let mut cell = json!(own.cell);
            (cell["file"], cell["target"]) = (own.input.name().into(), self.target(own).into());
            cell["tool"] = json!(subject.is_tool().then_some(&subject.spec.name));
            cell["repeat"] = json!((own.cell.status == Status::Failed).then(|| self.repeat(own)));
            cell
        };
        json!({
            "basis": self.basis(),
            "passed": self.count(Status::Passed),
            "failed": self.count(Status::Failed),
            "not_offered": self.count(Status::NotOffered),
            "cells": self.cells.iter().map(cell).collect::<Value>(),
        })
    }

    pub fn junit(&self) -> String {
        let escaped = |text: &str| {
            minijinja::HtmlEscape(&inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
                .to_string()
        };
        let (tests, failures, skipped) = (
            self.cells.len(),
            self.count(Status::Failed),
            self.count(Status::NotOffered),
        );
        let counts = format!(
            r#"name="schemalect verify ({})" tests="{tests}" failures="{failures}" skipped="{skipped}""#,
            self.basis()
        );
        let mut out = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite {counts}>\n"
        );
        for own in self.cells {
            let inner = match own.cell.status {
                Status::Passed => String::new(),
                Status::NotOffered => r#"<skipped message="not offered"/>"#.to_owned(),
                Status::Failed => format!("<failure>{}</failure>", escaped(&self.failure(own))),
            };
            let name = escaped(&format!(
                "{} [{}]",
                own.input.label(own.cell.subject),
                own.cell.flow
            ));
            out += &format!(
                "<testcase classname=\"{}\" name=\"{name}\">{inner}</testcase>\n",
                escaped(self.target(own))
            );
        }
        out + "</testsuite>\n</testsuites>"
    }
}

fn mark(status: Status) -> Mark {
    match status {
        Status::Passed => Mark::Good,
        Status::NotOffered => Mark::Absent,
        Status::Failed => Mark::Bad,
    }
}
