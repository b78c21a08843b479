//! `diff` of whole tools, of folders, and against a commit.

use std::process::Command;

use rstest::rstest;
use serde_json::{Value, json};

use crate::folder::{Folder, Run};

fn tool(name: &str, fields: Value) -> Value {
    let mut tool = json!({"name": name, "description": "Finds a page.", "inputSchema": {"type": "object", "properties": {"query": {"type": "string"}}}});
    tool.as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    tool
}

fn compare(old: Value, new: Value, options: &str) -> Run {
    Folder::with(&[
        ("old.json", &old.to_string()),
        ("new.json", &new.to_string()),
    ])
    .run(format!("diff old.json new.json {options}").trim())
}

fn returning(count: Value) -> Value {
    json!({"outputSchema": {"type": "object", "properties": {"count": count}, "required": ["count"]}})
}

#[rstest]
#[case::wider_result(returning(json!({"type": "integer"})), returning(json!({"type": ["integer", "null"]})), 1, r#"old readers: breaking, as with {"count":null}"#)]
#[case::narrower_result(returning(json!({"type": "number"})), returning(json!({"type": "integer"})), 0, "old readers: compatible")]
#[case::mended_result(returning(json!({"$ref": "#/gone"})), returning(json!({})), 0, "the old `outputSchema` cannot be read")]
#[case::no_result(returning(json!({})), json!({}), 1, "`outputSchema` was removed")]
#[case::new_result(json!({}), returning(json!({})), 0, "`outputSchema` was added")]
#[case::writes(json!({"annotations": {"readOnlyHint": true}}), json!({"annotations": {"readOnlyHint": false}}), 1, "`readOnlyHint` went from true to false")]
#[case::may_destroy(json!({"annotations": {"destructiveHint": false}}), json!({}), 1, "`destructiveHint` went from false to none")]
#[case::only_reads(json!({"annotations": {"destructiveHint": false}}), json!({"annotations": {"readOnlyHint": true}}), 0, "`readOnlyHint` went from none to true")]
#[case::not_strict(json!({"strict": true}), json!({"strict": false}), 1, "`strict` went from true to false")]
#[case::description(json!({}), json!({"description": "Finds a book."}), 0, r#"from "Finds a page." to "Finds a book.""#)]
#[case::stated_type(json!({"inputSchema": {"properties": {"query": {"type": "string"}}}}), json!({}), 0, "0 breaking")]
#[case::other_field(json!({}), json!({"title": "Find"}), 0, r#"`title` went from none to "Find""#)]
fn the_whole_contract_is_compared(
    #[case] old: Value,
    #[case] new: Value,
    #[case] status: i32,
    #[case] says: &str,
) {
    compare(json!([tool("find", old)]), json!([tool("find", new)]), "").assert(status, &[says]);
}

#[test]
fn hosted_tools_are_compared() {
    let search =
        |uses: u8| json!({"type": "web_search_20250305", "name": "web_search", "max_uses": uses});
    let find = tool("find", json!({}));
    compare(
        json!([find, search(5)]),
        json!([find, search(1)]),
        "--deny unknown",
    )
    .assert(1, &["web_search: `max_uses` went from 5 to 1"]);
    compare(json!([find, search(5)]), json!([find]), "").assert(1, &["web_search: removed"]);
}

#[test]
fn a_renamed_tool_is_called_so() {
    let other = json!({"name": "ping", "inputSchema": {"type": "object"}});
    let run = compare(
        json!([tool("find", json!({})), other]),
        json!([tool("search", json!({})), {"name": "quit", "inputSchema": {"type": "object"}}]),
        "",
    );
    run.assert(
        1,
        &[
            "search: renamed from `find`",
            "ping: removed",
            "1 added, 1 removed, 1 renamed",
        ],
    );
}

#[test]
fn breaks_come_first_and_a_shared_change_is_told_once() {
    let tools = |limit: u8, words: &str| -> Value {
        let described = (0..30).map(|index| {
            tool(
                &format!("t{index}"),
                json!({"description": format!("{words} {index}")}),
            )
        });
        let limited = ["a", "b"].map(|name| json!({"name": name, "inputSchema": {"properties": {"n": {"type": "integer", "maximum": limit}}}}));
        described.chain(limited).collect()
    };
    let run = compare(tools(9, "Old"), tools(5, "New"), "");
    let start = "Breaks\n  new.json: a, b#/properties/n: `maximum` went from 9 to 5\n    old values: breaking, as with {\"n\":6}; keep `maximum` as before\nWording\n";
    assert!(
        run.stdout.starts_with(start) && run.stdout.contains("22 more; --all"),
        "{}",
        run.stdout
    );
    assert!(
        compare(tools(9, "Old"), tools(5, "New"), "--all")
            .stdout
            .contains("New 29")
    );
}

#[test]
fn a_rule_can_be_allowed() {
    let with = |format: &str| {
        json!([tool(
            "find",
            json!({"inputSchema": {"type": "object", "properties": {"at": {"format": format}}}})
        )])
    };
    let status = |allow| {
        compare(
            with("x"),
            with("y"),
            &format!("-t openai --strict --format json {allow}"),
        )
        .json()["files"][0]["providers"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(
        [
            "",
            "--allow format@other",
            "--allow format@find",
            "--allow format"
        ]
        .map(status),
        [1, 1, 0, 0]
    );
}

#[test]
fn what_cannot_be_read_does_not_hide_the_rest() {
    let tools = |broken: Value, query: &str| {
        json!([{"name": "broken", "inputSchema": broken}, {"name": "find", "inputSchema": {"properties": {"q": {"type": query}}}}]).to_string()
    };
    let folder = Folder::with(&[
        ("old/tools.json", &tools(json!({}), "string")),
        (
            "new/tools.json",
            &tools(json!({"$ref": "#/gone"}), "integer"),
        ),
        ("old/cut.json", r#"{"type": "string"}"#),
        ("new/cut.json", r#"{"type": "#),
    ]);
    folder.run("diff old new").assert(
        2,
        &[
            "tools.json: find#/properties/q",
            "tools.json: broken",
            "cut.json",
            "0 removed",
            "2 inputs could not be compared",
        ],
    );
}

pub fn commit(folder: &Folder) {
    for arguments in [
        "init -q",
        "add -A",
        "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm schemas",
    ] {
        assert!(
            Command::new("git")
                .args(arguments.split(' '))
                .current_dir(folder.path(""))
                .status()
                .unwrap()
                .success()
        );
    }
}

#[test]
fn a_project_is_compared_with_an_earlier_commit() {
    let folder = Folder::with(&[
        (
            "app/schemalect.toml",
            r#"paths = ["schemas", "extra.json"]"#,
        ),
        (
            "app/schemas/shirt.yaml",
            "properties: {size: {$ref: ../../shared/size.json}}",
        ),
        ("app/extra.json", r#"{"type": "string"}"#),
        ("shared/size.json", r#"{"enum": ["s", "m"]}"#),
    ]);
    commit(&folder);
    let against =
        |reference: &str| folder.run_in("app/schemas", &format!("diff --against {reference}"), "");
    against("HEAD").assert(0, &["No change."]);
    against("nowhere").assert(2, &["git: ", "nowhere"]);
    folder
        .run("diff --against HEAD absent.json")
        .assert(2, &["absent.json"]);

    folder.write("shared/size.json", r#"{"enum": ["s"]}"#);
    folder.write("app/schemalect.toml", r#"paths = ["schemas"]"#);
    folder.write("app/schemas/hat.json", r#"{"type": "string"}"#);
    against("HEAD").assert(
        1,
        &[
            r#"app/schemas/shirt.yaml#/$defs/size: `enum` lost "m""#,
            "app/extra.json: removed",
            "app/schemas/hat.json: added",
        ],
    );
}

#[test]
fn a_file_that_git_ignores_is_compared_with_its_snapshot() {
    let folder = Folder::with(&[
        (".gitignore", "/made.json"),
        ("made.json", r#"{"enum": ["s", "m"]}"#),
    ]);
    commit(&folder);
    folder
        .run("diff made.json --against HEAD")
        .assert(2, &["no file or snapshot of `made.json`"]);
    folder.run("snapshot made.json -t openai --update");
    commit(&folder);
    folder.write("made.json", r#"{"enum": ["s"]}"#);
    folder
        .run("diff made.json --against HEAD")
        .assert(1, &[r#"`enum` lost "m""#]);
}

#[cfg(unix)]
#[test]
fn links_and_other_endings_have_an_earlier_version_too() {
    let folder = Folder::with(&[
        ("real/a.json", r#"{"type": "string"}"#),
        ("b.schema", r#"{"type": "string"}"#),
    ]);
    std::os::unix::fs::symlink("real", folder.path("link")).unwrap();
    std::os::unix::fs::symlink(folder.path("real"), folder.path("absolute")).unwrap();
    commit(&folder);
    for file in ["real/a.json", "b.schema"] {
        folder.write(file, r#"{"type": "integer"}"#);
    }
    let status = |path| folder.run(&format!("diff --against HEAD {path}")).status;
    assert_eq!(
        ["link", "link/a.json", "b.schema", "absolute"].map(status),
        [1, 1, 1, 2]
    );
}

#[test]
fn for_a_response_its_readers_count() {
    let (always, sometimes) = (
        json!({"type": "object", "required": ["id"]}),
        json!({"type": "object"}),
    );
    compare(always.clone(), sometimes.clone(), "--readers")
        .assert(1, &["old readers: breaking, as with {}"]);
    compare(sometimes, always, "--readers").assert(0, &[]);
}
