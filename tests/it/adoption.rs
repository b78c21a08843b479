//! What lets a team take `check` on: advice, places that are allowed, a baseline, and `--fix`.

use rstest::rstest;
use serde_json::json;

use crate::folder::Folder;

fn tools(names: &[&str]) -> String {
    let schema = json!({"type": "object", "properties": {"low": {"type": "integer", "minimum": 1}, "high": {"type": "integer", "minimum": 9}}, "additionalProperties": false});
    json!(Vec::from_iter(names.iter().map(
        |name| json!({"name": name, "strict": true, "input_schema": schema})
    )))
    .to_string()
}

#[rstest]
#[case("minimum@a", 2)]
#[case("minimum@a#/properties/low", 3)]
#[case("minimum@#/properties/low", 2)]
#[case("minimum@#/properties/lo", 4)]
#[case("minimum@./api/tools.json", 0)]
#[case("minimum@api", 0)]
#[case("minimum@ap", 4)]
fn a_rule_is_allowed_in_one_place(#[case] allow: &str, #[case] left: usize) {
    let folder = Folder::with(&[("api/tools.json", &tools(&["a", "b"]))]);
    assert_eq!(
        folder
            .run(&format!(
                "check api -t anthropic --format json --allow {allow}"
            ))
            .findings("rule")
            .len(),
        left
    );
    folder.write(
        "schemalect.toml",
        format!("paths = [\"api\"]\nallow = [\"{allow}\"]"),
    );
    assert_eq!(
        folder
            .run_in("api", "check -t anthropic --format json", "")
            .findings("rule")
            .len(),
        left
    );
}

#[test]
fn a_baseline_leaves_only_new_findings() {
    let folder = Folder::with(&[("tools.json", &tools(&["a"]))]);
    folder.write(
        "known.json",
        folder
            .run("check tools.json -t anthropic --format json")
            .stdout,
    );
    let check = |options: &str| {
        folder.run(&format!(
            "check ./tools.json --baseline known.json -t anthropic{options}"
        ))
    };
    check("").assert(0, &["Left out: 2 findings"]);
    check(",bedrock").assert(1, &[]);
    folder.write("tools.json", tools(&["new", "a"]));
    assert_eq!(check(" --format json").findings("tool"), ["new", "new"]);
    folder
        .run("check tools.json --baseline tools.json")
        .assert(2, &["no report of `check"]);
}

#[test]
fn a_finding_says_what_to_change_and_gives_its_limit() {
    let names = Vec::from_iter((0..21).map(|index| format!("t{index}")));
    let folder = Folder::with(&[(
        "tools.json",
        &tools(&Vec::from_iter(names.iter().map(String::as_str))),
    )]);
    folder.run("check tools.json -t anthropic").assert(
        1,
        &["(the limit is 20)", "help: mark fewer tools as strict"],
    );
}

#[rstest]
#[case::constant(
    "a.json",
    "gemini",
    "\u{feff}{\r\n\t// The kind.\r\n\t\"type\" : \"object\",\r\n\t\"properties\": {\"kind\": {\"type\": \"string\", \"const\": \"é\"}}\r\n}",
    "\u{feff}{\r\n\t// The kind.\r\n\t\"type\" : \"object\",\r\n\t\"properties\": {\"kind\": {\"type\": \"string\", \"enum\": [\"é\"]}}\r\n}"
)]
#[case::yaml(
    "a.yaml",
    "openai",
    "type: object\nadditionalProperties: false\nrequired: [a, b]\nproperties:\n  a:\n    oneOf: # either\n      - enum: [x, y]\n      - type: integer\n  b:\n    nullable: true\n    type: string # a name\n",
    "type: object\nadditionalProperties: false\nrequired: [a, b]\nproperties:\n  a:\n    anyOf: # either\n      - type: string\n        enum: [x, y]\n      - type: integer\n  b:\n    type: [string, \"null\"] # a name\n"
)]
#[case::overlapping_branches_stay(
    "a.json", "openai",
    r#"{"properties":{"a":{"oneOf":[{"type":"number"},{"type":"integer"}]},"b":{"oneOf":[{"type":"string"},{"type":"integer"}]}}}"#,
    r#"{"properties":{"a":{"oneOf":[{"type":"number"},{"type":"integer"}]},"b":{"anyOf":[{"type":"string"},{"type":"integer"}]}}}"#
)]
#[case::tool(
    "a.json",
    "gemini-openapi",
    "[{\"name\": \"t\", \"inputSchema\": {\n  \"type\": \"object\",\n  \"properties\": {\"a\": {\n    \"enum\": [\"x\"]\n  }},\n  \"$schema\": \"http://json-schema.org/draft-07/schema#\"\n}}]",
    "[{\"name\": \"t\", \"inputSchema\": {\n  \"type\": \"object\",\n  \"properties\": {\"a\": {\n    \"type\": \"string\",\n    \"enum\": [\"x\"]\n  }}\n}}]"
)]
fn fix_keeps_the_meaning_and_the_layout(
    #[case] name: &str,
    #[case] target: &str,
    #[case] before: &str,
    #[case] after: &str,
) {
    let folder = Folder::with(&[(name, before)]);
    for _ in 0..2 {
        folder.run(&format!("check {name} -t {target} --fix"));
        assert_eq!(folder.read(name), after);
    }
}

#[test]
fn fix_leaves_what_another_file_refers_to() {
    let shared =
        r#"{"type":"object","properties":{"c":{"oneOf":[{"type":"string"},{"type":"integer"}]}}}"#;
    let folder = Folder::with(&[
        ("c.json", shared),
        (
            "d.json",
            r#"{"properties":{"x":{"$ref":"c.json#/properties/c/oneOf/0"}}}"#,
        ),
    ]);
    folder.run("check . --fix -t openai");
    assert_eq!(folder.read("c.json"), shared);
}
