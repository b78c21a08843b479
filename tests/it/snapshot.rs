//! `snapshot`: stable files, what moved, and what it may delete.

use serde_json::json;

use crate::folder::Folder;

const SCHEMA: &str = r#"{"type":"object","properties":{"size":{"enum":["s","m"]}}}"#;
const SNAPSHOT: &str = "schema-snapshots/schemas/shirt.json.snap.json";

fn project() -> Folder {
    let folder = Folder::with(&[
        ("schemas/shirt.json", SCHEMA),
        ("mine.toml", "extends = \"openai\""),
        (
            "schemalect.toml",
            "paths = [\"schemas\"]\ntargets = [\"mine.toml\", \"anthropic\"]",
        ),
    ]);
    assert_eq!(
        ["snapshot", "snapshot --update", "snapshot"].map(|command| folder.run(command).status),
        [1, 0, 0]
    );
    folder
}

fn assert_mismatch(folder: &Folder, says: &[&str]) {
    let run = folder.run("snapshot");
    assert!(
        run.status == 1 && says.iter().all(|words| run.stdout.contains(words)),
        "{}{}",
        run.stdout,
        run.stderr
    );
}

#[test]
fn snapshots_are_the_same_bytes_again_and_match_with_crlf() {
    let folder = project();
    let first = folder.read(SNAPSHOT);
    std::fs::remove_file(folder.path(SNAPSHOT)).unwrap();
    folder.run("snapshot --update");
    assert_eq!(folder.read(SNAPSHOT), first);
    folder.write(SNAPSHOT, first.replace('\n', "\r\n"));
    assert_eq!(folder.run("snapshot").status, 0);
}

#[test]
fn a_moved_schema_is_explained_as_diff_does() {
    let folder = project();
    folder.write("schemas/shirt.json", SCHEMA.replace(r#","m""#, ""));
    assert_mismatch(
        &folder,
        &[
            "[schema]",
            "`enum` lost \"m\"",
            r#"breaking, as with {"size":"m"}"#,
        ],
    );
}

#[test]
fn a_moved_profile_is_named() {
    let folder = project();
    let fact = "[[output]]\nabout = [\"optional-property\"]\nverdict = \"accepted\"\nevidence = \"a test\"\ndate = \"2027-01\"";
    folder.write("mine.toml", format!("extends = \"openai\"\n{fact}"));
    assert_mismatch(
        &folder,
        &[
            "[profile]",
            "the profile `mine`",
            "- [optional-as-null]",
            "- set #/required: [\"size\"]",
        ],
    );
}

#[test]
fn only_its_own_left_over_files_are_deleted() {
    let folder = project();
    folder.write("schema-snapshots/notes.snap.json", "{}");
    std::fs::rename(
        folder.path("schemas/shirt.json"),
        folder.path("schemas/vest.json"),
    )
    .unwrap();
    assert_mismatch(&folder, &["[missing]", "[left-over]"]);
    folder.run("snapshot --update");
    assert_eq!(
        [SNAPSHOT, "schema-snapshots/notes.snap.json"].map(|name| folder.path(name).exists()),
        [false, true]
    );
}

#[test]
fn a_newer_format_is_neither_read_nor_replaced() {
    let folder = project();
    let newer = folder
        .read(SNAPSHOT)
        .replace("\"schemalect_snapshot\": 2", "\"schemalect_snapshot\": 99");
    folder.write(SNAPSHOT, &newer);
    assert_eq!(
        (
            folder.run("snapshot --update").status,
            folder.read(SNAPSHOT)
        ),
        (2, newer)
    );
}

#[test]
fn a_recorded_reply_that_no_longer_decodes_is_reported() {
    let folder = project();
    let wire = folder
        .run("normalize schemas/shirt.json -t anthropic")
        .json();
    let recording = json!({
        "id": "first", "provider": "anthropic", "wire": "anthropic-messages", "synthetic": true,
        "request": {"body": {"output_config": {"format": {"schema": wire}}}},
        "response": {"status": 200, "body": {"content": [{"type": "text", "text": r#"{"size":"m"}"#}], "stop_reason": "end_turn"}},
    });
    folder.write("replies.jsonl", recording.to_string());
    folder.run("snapshot --update --recordings replies.jsonl");
    // The reply outlives an update for another target.
    folder.run("snapshot --update -t gemini");
    folder.write("schemas/shirt.json", SCHEMA.replace(r#","m""#, ""));
    assert_mismatch(
        &folder,
        &[r#"the recorded reply first from anthropic gave {"size":"m"}, and now gives an error"#],
    );
}

#[test]
fn snapshots_of_other_folders_stay() {
    let folder = Folder::with(&[
        ("x/a.json", SCHEMA),
        ("y/a.json", "{}"),
        ("home/notes.txt", ""),
    ]);
    for command in [
        "snapshot ../x -t openai --update",
        "snapshot ../y -t openai --update",
        "snapshot ../x -t openai",
    ] {
        assert_eq!(folder.run_in("home", command, "").status, 0, "{command}");
    }
}

#[test]
fn snapshots_taken_from_another_folder_stay() {
    let folder = Folder::with(&[("svc/a.json", SCHEMA), ("svc/b.json", SCHEMA)]);
    folder
        .run_in("svc", "snapshot a.json b.json -t openai --update", "")
        .assert(0, &[]);
    for named in ["svc/a.json", "."] {
        folder
            .run(&format!(
                "snapshot {named} --dir svc/schema-snapshots -t openai --update"
            ))
            .assert(0, &[]);
    }
    folder
        .run_in("svc", "snapshot a.json b.json -t openai", "")
        .assert(0, &["2 snapshots up to date"]);
}

#[test]
fn a_failed_write_is_not_up_to_date() {
    let folder = Folder::with(&[("a.json", SCHEMA), ("in-the-way", "")]);
    let run = folder.run("snapshot a.json --dir in-the-way -t openai --update");
    run.assert(2, &["cannot be written"]);
    assert_eq!(run.stdout, "1 input failed\n");
}

#[test]
fn a_wire_form_is_stored_once_and_as_its_difference() {
    let strict = r#"{"type":"object","properties":{"a":{"type":"string"}},"required":["a"],"additionalProperties":false}"#;
    let folder = Folder::with(&[("strict.json", strict), ("loose.json", SCHEMA)]);
    folder.run("snapshot . -t openai,azure --update");
    let stored = |name: &str| {
        folder
            .read(&format!("schema-snapshots/{name}.json.snap.json"))
            .parse::<serde_json::Value>()
            .unwrap()
    };
    assert_eq!(stored("strict")["schemas"][0].get("wire"), None);
    let wire = &stored("loose")["schemas"][0]["wire"];
    assert_eq!(
        (
            &wire[0]["targets"],
            &wire[0]["set"]["/required"],
            wire.get(1)
        ),
        (&json!(["azure", "openai"]), &json!(["size"]), None)
    );
}

#[test]
fn every_wire_form_of_the_corpus_is_read_back_as_it_was_taken() {
    let folder = Folder::with(&[]);
    for entry in std::fs::read_dir(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/corpus/schemas/constructs"
    ))
    .unwrap()
    .map(Result::unwrap)
    {
        folder.write(
            &format!("schemas/{}", entry.file_name().display()),
            std::fs::read(entry.path()).unwrap(),
        );
    }
    folder.run("snapshot schemas --update").assert(0, &[]);
    folder
        .run("snapshot schemas")
        .assert(0, &["snapshots up to date"]);
}

#[test]
fn only_breaks_lets_other_changes_pass() {
    let folder = project();
    let status_with = |schema: String, options: &str| {
        folder.write("schemas/shirt.json", schema);
        folder
            .run(&format!("snapshot --only-breaks{options}"))
            .status
    };
    let with_colour = SCHEMA.replace("}}}", r#"},"colour":{"type":"string"}}}"#);
    assert_eq!(status_with(with_colour.clone(), ""), 0);
    assert_eq!(status_with(with_colour, " --deny additive"), 1);
    assert_eq!(status_with(SCHEMA.replace(r#","m""#, ""), ""), 1);
    folder.run("snapshot --format markdown").assert(
        1,
        &[
            "#### Breaks",
            "| `schemas/shirt.json` | `#/properties/size` |",
        ],
    );
}

#[test]
fn each_tool_with_the_same_new_refusal_is_named() {
    let tools = |format: &str| {
        let schema = json!({"type": "object", "properties": {"at": {"type": "string", "format": format}}, "required": ["at"], "additionalProperties": false});
        json!(["a", "b", "c"].map(
            |name| json!({"type": "function", "name": name, "strict": true, "parameters": schema})
        ))
        .to_string()
    };
    let folder = Folder::with(&[("tools.json", &tools("email"))]);
    folder.run("snapshot tools.json -t openai --update");
    folder.write("tools.json", tools("uri"));
    folder.run("snapshot tools.json -t openai").assert(
        1,
        &[
            "tools.json: a, b, c#/properties/at/format",
            "newly-refused at openai",
        ],
    );
}

#[test]
fn recordings_that_match_nothing_are_told_of() {
    let folder = project();
    folder.write("replies.jsonl", "");
    folder
        .run("snapshot --recordings replies.jsonl")
        .assert(0, &["no reply was checked"]);
}

const FIRST_FORMAT: &str = include_str!("../stored/tools.json.snap.json");

fn project_of_the_first_format(snapshot: &str) -> Folder {
    Folder::with(&[
        ("tools.json", include_str!("../stored/tools.json")),
        (
            "schemalect.toml",
            "paths = [\"tools.json\"]\ntargets = [\"openai\", \"gemini\"]",
        ),
        ("schema-snapshots/tools.json.snap.json", snapshot),
    ])
}

#[test]
fn the_first_format_opens_whole() {
    let folder = project_of_the_first_format(FIRST_FORMAT);
    folder
        .run("snapshot")
        .assert(0, &["1 snapshot up to date", "is in format 1"]);
    folder.run("snapshot --update").assert(0, &[]);
    let converted: serde_json::Value = folder
        .read("schema-snapshots/tools.json.snap.json")
        .parse()
        .unwrap();
    let first: serde_json::Value = FIRST_FORMAT.parse().unwrap();
    assert_eq!(
        (&converted["schemalect_snapshot"], &converted["replies"]),
        (&json!(2), &first["replies"])
    );
    assert_eq!(
        first["replies"][0]["decoded"],
        json!({"value": {"size": "m"}})
    );

    let folder = project_of_the_first_format(FIRST_FORMAT);
    folder.write(
        "tools.json",
        folder.read("tools.json").replace(r#", "m""#, ""),
    );
    assert_mismatch(&folder, &["`enum` lost \"m\"", "now gives an error"]);
}

#[test]
fn an_update_mends_a_merge_conflict_and_keeps_the_replies_of_both_sides() {
    let conflict = "<<<<<<< HEAD\n\"id\": \"first\",\n||||||| base\n\"id\": \"base\",\n=======\n\"id\": \"second\",\n>>>>>>> other\n";
    let folder =
        project_of_the_first_format(&FIRST_FORMAT.replace("      \"id\": \"first\",\n", conflict));
    assert_mismatch(&folder, &["[conflict]"]);
    assert_eq!(
        ["snapshot --update", "snapshot"].map(|command| folder.run(command).status),
        [0, 0]
    );
    let mended = folder.read("schema-snapshots/tools.json.snap.json");
    assert_eq!(
        ["first", "second", "base"].map(|id| mended.contains(id)),
        [true, true, false]
    );
}

#[test]
fn a_test_can_assert_a_snapshot_or_a_diff() {
    use schemalect::testing::{assert_compatible, assert_snapshot, breaks, mismatch};
    let folder = Folder::with(&[]);
    let file = folder.path("schema-snapshots/_live/shirt.snap.json");
    assert!(
        mismatch(&file, SCHEMA, &["openai"])
            .unwrap()
            .unwrap()
            .contains("SCHEMALECT_UPDATE=1")
    );
    folder.feed("snapshot - -t openai --update", SCHEMA);
    let taken = folder
        .read("schema-snapshots/_live/-.snap.json")
        .replace("_live/-", "_live/shirt");
    std::fs::write(&file, taken).unwrap();
    assert_snapshot(&file, SCHEMA, &["openai"]);

    let narrowed = SCHEMA.replace(r#","m""#, "");
    assert_compatible(&narrowed, SCHEMA, &[]);
    assert!(
        breaks(SCHEMA, &narrowed, &[])
            .unwrap()
            .unwrap()
            .contains(r#"{"size":"m"}"#)
    );
    assert!(std::panic::catch_unwind(|| assert_snapshot(&file, &narrowed, &["openai"])).is_err());
}

#[test]
fn a_failed_export_does_not_cost_the_snapshot() {
    let folder = project();
    folder.write("schemas/hat.json", SCHEMA);
    folder.write("schemas/shirt.json", r#"{"error": "no such module"}"#);
    folder
        .run("snapshot --update")
        .assert(2, &["holds no schema now"]);
    assert!(folder.path(SNAPSHOT).exists());
}
