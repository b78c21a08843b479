//! The result of a live run: by cause, as a page, as JUnit XML, and as JSON.

use std::fmt::Write;

use anyhow::Result;
use schemalect::conform::{Blame, CaseResult, Cause, Check, Finding, Run, Status};
use schemalect_project::escape::inert;
use serde_json::{Value, json};
use strum::VariantArray;

use super::exchange_lines;
use super::junit::{self, Ending};
use super::live::Origin;
use crate::cli::html::{Cell, Note, Page, Row};
use crate::cli::io;
use crate::cli::table::{Mark, matrix};

pub(super) struct Report<'r> {
    pub run: &'r Run,
    /// Of each of the run's cells.
    pub origins: &'r [Origin<'r>],
    /// What a command needs to send and judge as this run did.
    pub options: String,
}

/// One check with one blame, and the cases that failed it.
struct Group<'r> {
    /// Each with its cell's index.
    causes: Vec<(usize, &'r Cause)>,
}

impl Group<'_> {
    fn first(&self) -> &Cause {
        self.causes[0].1
    }

    /// The cells come in order, so only the last can be this one.
    fn has_cell(&self, index: usize) -> bool {
        self.causes.last().is_some_and(|&(last, _)| last == index)
    }
}

impl Report<'_> {
    /// Those that fail the run come first.
    fn groups(&self) -> Vec<Group<'_>> {
        let kind = |cause: &Cause| {
            (
                cause.finding.check,
                cause.finding.blame,
                cause.finding.allowed,
                cause.fails,
                cause.worse,
            )
        };
        let mut groups: Vec<Group> = Vec::new();
        for (index, cell) in self.run.cells.iter().enumerate() {
            for cause in &cell.causes {
                match groups
                    .iter_mut()
                    .find(|group| kind(group.first()) == kind(cause))
                {
                    Some(group) if group.has_cell(index) => {}
                    Some(group) => group.causes.push((index, cause)),
                    None => groups.push(Group {
                        causes: vec![(index, cause)],
                    }),
                }
            }
        }
        groups.sort_by_key(|group| (!group.first().fails, group.first().finding.allowed));
        groups
    }

    fn repeat(&self, index: usize) -> String {
        format!(
            "schemalect verify {} {}",
            self.origins[index].arguments(),
            self.options
        )
    }

    /// A finding, with the exchange that it is in.
    fn in_full(&self, index: usize, cause: &Cause) -> String {
        let Finding {
            check,
            at,
            expected,
            got,
            ..
        } = &cause.finding;
        let mut text = format!("{check} ({}): {}", whose(&cause.finding), check.reason());
        _ = write!(text, "\n  case:     {}", self.run.cells[index].name);
        if !at.is_empty() {
            _ = write!(text, "\n  at:       {at}");
        }
        _ = write!(text, "\n  expected: {expected}\n  got:      {got}");
        text + &exchange_lines(&cause.exchange.recording) + "\n  repeat:   " + &self.repeat(index)
    }

    pub fn text(&self) -> String {
        let groups = self.groups();
        let mut text = String::new();
        // A case that is run alone shows all its findings, so that each `repeat` leads to its exchange.
        for group in groups
            .iter()
            .filter(|group| group.first().fails || self.run.cells.len() == 1)
        {
            let (index, cause) = group.causes[0];
            let word = if cause.fails { "failed" } else { "noted" };
            text += &inert(&format!("{word}: {}\n\n", self.in_full(index, cause)));
        }
        let rows = self
            .run
            .cells
            .iter()
            .map(|cell| (row_label(cell), vec![mark(cell.status)]));
        text += &matrix(std::iter::empty(), rows);
        text += "\n. passed   x failed   ! something to note   - not offered or not run\n\n";
        for group in &groups {
            let first = group.first();
            let word = if first.fails { "failed" } else { "noted" };
            let cases = io::counted(group.causes.len(), "case");
            let (check, whose) = (first.finding.check.to_string(), whose(&first.finding));
            let worse = if first.worse {
                ", worse than in the baseline"
            } else {
                ""
            };
            _ = writeln!(text, "{word:<7}{check:<19}{cases:<10}{whose}{worse}");
        }
        text + &inert(&self.summary())
    }

    fn summary(&self) -> String {
        let run = self.run;
        let mut counts = format!(
            "{} passed, {} failed",
            run.count(Status::Passed),
            run.count(Status::Failed)
        );
        let others = [
            (Status::Known, "no worse than in the baseline"),
            (Status::Doubtful, "with something to note"),
            (Status::NotOffered, "not offered"),
            (Status::NotRun, "not run"),
        ];
        for (status, words) in others
            .into_iter()
            .filter(|&(status, _)| run.count(status) > 0)
        {
            _ = write!(counts, ", {} {words}", run.count(status));
        }
        let latencies = self.latencies();
        let mut text = format!(
            "{counts}, by {} to {} on {}",
            io::counted(latencies.len(), "live call"),
            run.model,
            run.wire
        );
        if let Some(slowest) = latencies.last() {
            _ = write!(
                text,
                "; median {} ms, slowest {slowest} ms",
                latencies[latencies.len() / 2]
            );
        }
        text
    }

    /// In rising order.
    fn latencies(&self) -> Vec<u64> {
        let mut latencies: Vec<u64> = self
            .run
            .cells
            .iter()
            .flat_map(|cell| cell.latencies_ms.clone())
            .collect();
        latencies.sort_unstable();
        latencies
    }

    pub fn page(&self) -> Page {
        let mut page = Page::new(
            "Conformance",
            self.summary(),
            [&*self.run.target].into_iter(),
        );
        page.tally_heading = "Cases by check";
        page.listed_faults = Check::VARIANTS.iter().map(Into::into).collect();
        page.describe_fault = |name| Some(name.parse::<Check>().ok()?.reason().to_owned());
        for (index, cell) in self.run.cells.iter().enumerate() {
            let schema = self.origins[index]
                .schema
                .as_ref()
                .map(|schema| &schema.input.document.subjects[schema.subject].spec.schema);
            let mut row = Row::new(cell.name.clone(), schema.map_or("{}", |schema| schema));
            let note = |cause: &Cause| {
                Note::new(
                    None,
                    if cause.fails { "failed" } else { "noted" },
                    self.in_full(index, cause),
                )
                .counted_as(cause.finding.check.into())
            };
            let error = cell
                .error
                .clone()
                .map(|error| Note::new(None, "failed", error));
            let notes = cell.causes.iter().map(note).chain(error).collect();
            row.push(Cell {
                mark: mark(cell.status),
                notes,
                beside: None,
            });
            page.rows.push(row);
        }
        page
    }

    pub fn junit(&self) -> Result<String> {
        let case = |(index, cell): (usize, &CaseResult)| {
            let failing = cell.causes.iter().filter(|cause| cause.fails);
            let failures: Vec<String> = failing.map(|cause| self.in_full(index, cause)).collect();
            let ending = match cell.status {
                _ if !failures.is_empty() => Ending::Failed(failures.join("\n\n")),
                Status::Passed => Ending::Passed,
                Status::NotRun => Ending::Broken(row_label(cell)),
                _ => Ending::Skipped(row_label(cell)),
            };
            junit::Case {
                name: cell.name.clone(),
                target: self.run.target.clone(),
                ending,
            }
        };
        junit::document("live", self.run.cells.iter().enumerate().map(case))
    }

    pub fn json(&self) -> Value {
        let run = self.run;
        let mut report = json!({
            "basis": "live",
            "date": chrono::Utc::now().format("%FT%TZ").to_string(),
            "verdict": run.verdict(),
            "passed": run.count(Status::Passed),
            "failed": run.count(Status::Failed),
            "known": run.count(Status::Known),
        "doubtful": run.count(Status::Doubtful),
            "not_offered": run.count(Status::NotOffered),
            "not_run": run.count(Status::NotRun),
        });
        for (key, value) in json!(run).as_object_mut().into_iter().flatten() {
            report[key] = value.take();
        }
        for (index, result) in run.cells.iter().enumerate() {
            let cell = &mut report["cells"][index];
            cell["repeat"] = json!((!result.causes.is_empty()).then(|| self.repeat(index)));
            if let Some(schema) = &self.origins[index].schema {
                let subject = &schema.input.document.subjects[schema.subject];
                cell["file"] = schema.input.name().into();
                cell["tool"] = json!(subject.is_tool().then_some(&subject.spec.name));
                cell["flow"] = json!(schema.flow);
            }
        }
        report
    }
}

fn whose(finding: &Finding) -> String {
    let whose = match finding.blame {
        Blame::Endpoint => "the endpoint's",
        Blame::Model => "the model's",
        Blame::Undecided => "undecided",
    };
    let allowed = if finding.allowed { ", allowed" } else { "" };
    format!("{whose}{allowed}")
}

/// The case's name, with its pass rate and what was found.
fn row_label(cell: &CaseResult) -> String {
    let mut label = cell.name.clone();
    if cell.runs > 1 {
        _ = write!(label, "  {}/{}", cell.passed, cell.runs);
    }
    let in_brief = |cause: &Cause| {
        let check = cause.finding.check;
        if cell.runs > 1 {
            format!("{check} {}x", cause.count)
        } else {
            check.to_string()
        }
    };
    let mut remarks: Vec<String> = cell
        .causes
        .iter()
        .map(in_brief)
        .chain(cell.error.clone())
        .collect();
    remarks.dedup();
    if matches!(
        cell.status,
        Status::Known | Status::NotOffered | Status::NotRun
    ) {
        remarks.insert(0, cell.status.to_string().replace('-', " "));
    }
    if !remarks.is_empty() {
        _ = write!(label, ": {}", remarks.join(", "));
    }
    label
}

fn mark(status: Status) -> Mark {
    match status {
        Status::Passed => Mark::Good,
        Status::Failed => Mark::Bad,
        Status::Doubtful | Status::Known => Mark::Doubtful,
        _ => Mark::Absent,
    }
}
