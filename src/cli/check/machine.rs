//! Findings for programs: JSON, SARIF 2.1.0 and GitHub's workflow commands.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use schemalect::Subject;
use schemalect::check::{Finding, Severity, advice, rule_summary};
use schemalect_project::check::{Located, Report, Row};
use schemalect_project::escape::inert;
use schemalect_project::{Error, Position};
use serde_json::{Map, Value, json};

use super::words::{Group, fixes, verdicts};
use crate::cli::io::{describe, describe_all};

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub(super) fn json(report: &Report, failures: &[Error]) -> Value {
    let rows = report.rows.iter().zip(report.matrix());
    let schemas: Value = rows
        .map(|(row, cells)| json_row(report, row, cells))
        .collect();
    json!({
        "basis": "profile",
        "strictness": report.otherwise,
        "schemas_only": report.on_other_wires().iter().map(|profile| profile.name()).collect::<Value>(),
        "errors": report.count(Severity::Error),
        "warnings": report.count(Severity::Warning),
        "known": report.known,
        "findings": report.findings.iter().map(|located| json_finding(report, located)).collect::<Value>(),
        "schemas": schemas,
        "unreadable": describe_all(failures),
    })
}

fn json_finding(report: &Report, located: &Located) -> Value {
    let start = located.source.position(located.span.start);
    let input = report.rows[located.row].input;
    let mut finding = json!(located.finding);
    finding["input"] = input.name().into();
    finding["file"] = located.source.name().into();
    finding["line"] = json!((!input.is_server()).then_some(start.line));
    finding["column"] = json!((!input.is_server()).then_some(start.column));
    finding
}

fn json_row(report: &Report, row: &Row, cells: Vec<Option<Severity>>) -> Value {
    let mut targets = Map::new();
    for (profile, gravest) in report.profiles().iter().zip(cells) {
        let state = gravest.map_or("ok", <&str>::from);
        targets.insert(profile.name().to_owned(), state.into());
    }
    let tool = row.subject.and_then(Subject::tool_name);
    json!({"file": row.input.name(), "tool": tool, "targets": targets})
}

/// All that there is to say of a finding, for formats that have only one text.
fn full_message(finding: &Finding) -> String {
    let mut message = match &finding.tool {
        Some(tool) => format!("In the tool `{tool}`: "),
        None => String::new(),
    };
    message += &format!(
        "{}: {}\nhelp: {}",
        finding.message,
        verdicts(finding),
        finding.advice
    );
    for Group { said: fix, targets } in fixes(finding) {
        message += &format!("\nnormalize for {targets}: {fix}");
    }
    message
}

pub(super) fn sarif(report: &Report, failures: &[Error]) -> Value {
    let findings = report.findings.iter();
    let rules: BTreeSet<&str> = findings.map(|located| located.finding.rule).collect();
    let rules: Value = rules.into_iter().map(sarif_rule).collect();
    let notifications: Value = failures
        .iter()
        .map(|failure| json!({"level": "error", "message": {"text": describe(failure)}}))
        .collect();
    let driver =
        json!({"name": "schemalect", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": driver},
            "invocations": [{
                "executionSuccessful": failures.is_empty(),
                "toolExecutionNotifications": notifications,
            }],
            "columnKind": "unicodeCodePoints",
            "results": report.findings.iter().map(|located| sarif_result(report, located)).collect::<Value>(),
        }],
    })
}

fn sarif_rule(id: &str) -> Value {
    let summary = rule_summary(id).unwrap_or_default();
    json!({
        "id": id,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": format!("Some providers refuse or ignore this: {summary}.")},
        "help": {"text": advice(id)},
    })
}

fn sarif_result(report: &Report, located: &Located) -> Value {
    let Located {
        finding,
        source,
        span,
        ..
    } = located;
    let start = source.position(span.start);
    let end = source.position(span.end);
    let uri = utf8_percent_encode(&source.name().replace('\\', "/"), ESCAPED_IN_URI).to_string();
    let region = json!({
        "startLine": start.line,
        "startColumn": start.column,
        "endLine": end.line,
        "endColumn": end.column,
    });
    let location = match report.place_on_server(located) {
        Some(place) => json!({"logicalLocations": [{"fullyQualifiedName": place}]}),
        None => json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}),
    };
    json!({
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": full_message(finding)},
        "locations": [location],
        "properties": {"targets": finding.targets},
    })
}

pub(super) fn github_command(report: &Report, located: &Located) -> String {
    let Position { line, column } = located.source.position(located.span.start);
    let severity = located.finding.severity;
    let file = github_property(&located.source.name());
    let title = github_property(located.finding.rule);
    let message = github_text(&full_message(&located.finding));
    match report.place_on_server(located) {
        Some(place) => format!(
            "::{severity} title={title}::{}: {message}",
            github_text(&place)
        ),
        None => {
            format!("::{severity} file={file},line={line},col={column},title={title}::{message}")
        }
    }
}

fn github_text(text: &str) -> String {
    let encoded = text
        .replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A");
    inert(&encoded)
}

fn github_property(text: &str) -> String {
    github_text(text).replace(':', "%3A").replace(',', "%2C")
}
