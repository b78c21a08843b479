//! Findings for programs: JSON, SARIF 2.1.0 and GitHub's workflow commands.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use schemalect::check::Severity;
use serde_json::{Map, Value, json};

use super::{Located, Report, grouped, verdicts};

pub(super) fn json(report: &Report) -> Value {
    let finding = |own: &Located| {
        let ((line, column), mut finding) =
            (own.source.position(own.span.start), json!(own.finding));
        (finding["file"], finding["line"], finding["column"]) =
            (own.source.name().into(), line.into(), column.into());
        finding
    };
    let schema = |(&(input, subject), cells): (&(&super::Input, usize), Vec<Option<Severity>>)| {
        let names = report
            .profiles
            .iter()
            .map(|profile| profile.name().to_owned());
        let targets: Map<_, _> = names
            .zip(
                cells
                    .into_iter()
                    .map(|cell| cell.map_or("ok", <&str>::from).into()),
            )
            .collect();
        let subject = &input.document.subjects[subject];
        json!({"file": input.name(), "tool": subject.is_tool().then_some(&subject.spec.name), "targets": targets})
    };
    json!({
        "basis": "profile",
        "errors": report.count(Severity::Error),
        "warnings": report.count(Severity::Warning),
        "findings": report.findings.iter().map(finding).collect::<Value>(),
        "schemas": report.rows.iter().zip(report.matrix()).map(schema).collect::<Value>(),
        "unreadable": report.inputs.failures,
    })
}

fn sentence(own: &Located) -> String {
    let finding = &own.finding;
    let tool = finding
        .tool
        .as_ref()
        .map(|tool| format!("In the tool `{tool}`: "))
        .unwrap_or_default();
    let fixes = grouped(finding, |concern| concern.fix.clone());
    let fixes: String = fixes
        .iter()
        .map(|(fix, targets)| format!("\nnormalize for {targets}: {fix}"))
        .collect();
    format!("{tool}{}: {}{fixes}", finding.message, verdicts(finding))
}

pub(super) fn sarif(report: &Report) -> Value {
    const NOT_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_');
    let result = |own: &Located| {
        let ((line, column), (end_line, end_column)) = (
            own.source.position(own.span.start),
            own.source.position(own.span.end),
        );
        let uri =
            utf8_percent_encode(&own.source.name().replace('\\', "/"), NOT_IN_PATH).to_string();
        let region = json!({"startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column});
        json!({
            "ruleId": own.finding.rule,
            "level": own.finding.severity,
            "message": {"text": sentence(own)},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
            "properties": {"targets": own.finding.targets},
        })
    };
    let rules: BTreeSet<&str> = report.findings.iter().map(|own| own.finding.rule).collect();
    let rules: Value = rules.into_iter().map(|id| json!({"id": id})).collect();
    let failures: Value = report
        .inputs
        .failures
        .iter()
        .map(|text| json!({"level": "error", "message": {"text": text}}))
        .collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "schemalect", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": report.inputs.failures.is_empty(), "toolExecutionNotifications": failures}],
            "columnKind": "unicodeCodePoints",
            "results": report.findings.iter().map(result).collect::<Value>(),
        }],
    })
}

pub(super) fn github(report: &Report) -> impl Iterator<Item = String> {
    let data = |text: &str| {
        crate::cli::io::inert(
            &text
                .replace('%', "%25")
                .replace('\r', "%0D")
                .replace('\n', "%0A"),
        )
    };
    let property = move |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    report.findings.iter().map(move |own| {
        let ((line, column), file) = (
            own.source.position(own.span.start),
            property(&own.source.name()),
        );
        format!(
            "::{} file={file},line={line},col={column},title={}::{}",
            own.finding.severity,
            property(own.finding.rule),
            data(&sentence(own))
        )
    })
}
