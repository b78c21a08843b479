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
            "- carried #/properties/size",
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
        .replace("\"schemalect_snapshot\": 1", "\"schemalect_snapshot\": 99");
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
