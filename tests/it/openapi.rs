//! OpenAPI documents, and parts of files, as inputs.

use rstest::rstest;
use serde_json::{Value, json};

use crate::folder::Folder;

const PETS: &str = include_str!("../../examples/pets.yaml");

fn pets() -> Folder {
    Folder::with(&[("api.yaml", PETS)])
}

#[test]
fn each_operation_is_a_tool() {
    let tools = pets().feed("tools -", PETS).json();
    assert_eq!(
        [
            &tools["tools"][0]["description"],
            &tools["tools"][1]["name"]
        ],
        ["Takes a pet in.", "put_gifts"]
    );
    let schema = &tools["tools"][0]["inputSchema"];
    let arguments = json!({
        "id": {"type": "string"},
        "id_query": {"type": "integer", "exclusiveMinimum": 0},
        "X-Trace": {"type": ["string", "null"], "description": "For the log."},
        "body": {"$ref": "#/$defs/Pet"},
    });
    assert_eq!(
        (&schema["properties"], &schema["required"]),
        (&arguments, &json!(["id", "body"]))
    );
    assert!(!schema["$defs"].to_string().contains(r#""id""#), "{schema}");
    pets().run("verify api.yaml").assert(0, &[" 0 failed"]);
}

#[rstest]
#[case("addPet", json!({"petType": "Cat", "lives": 9}), true)]
#[case("addPet", json!({"petType": "Cat", "lives": 10}), false)]
#[case("addPet", json!({"petType": "dog", "friend": {"petType": "Cat"}}), true)]
#[case("addPet", json!({"petType": "Dog"}), false)]
#[case("put_gifts", json!({"kind": "Bone", "weight": 1}), true)]
#[case("put_gifts", json!({"kind": "Stick"}), false)]
#[case("put_gifts", json!({"weight": 1}), false)]
fn a_discriminator_makes_tags(#[case] name: &str, #[case] body: Value, #[case] is_valid: bool) {
    let tools = pets()
        .run(&format!("tools api.yaml --operation {name}"))
        .json();
    let arguments = if name == "addPet" {
        json!({"id": "a", "body": body})
    } else {
        json!({"body": body})
    };
    assert_eq!(
        jsonschema::is_valid(&tools["tools"][0]["inputSchema"], &arguments),
        is_valid
    );
}

#[test]
fn a_call_is_split_into_a_request() {
    let folder = pets();
    let split = |id: &str| {
        let arguments =
            json!({"id": id, "id_query": 3, "X-Trace": "t", "body": {"petType": "Cat"}});
        let wire = folder.feed(
            "encode --tools api.yaml --name addPet -t openai",
            &arguments.to_string(),
        );
        folder.feed(
            "decode --tools api.yaml --name addPet -t openai --split",
            &wire.stdout,
        )
    };
    let call = json!({
        "method": "POST", "path": "/shelters/a%2F..%3Fb/pets", "query": {"id": 3}, "headers": {"X-Trace": "t"}, "cookies": {},
        "content_type": "application/json", "body": {"petType": "Cat"},
    });
    assert_eq!(split("a/..?b").json(), call);
    split("..").assert(1, &["`id` is part of the path"]);
}

#[test]
fn operations_are_picked_by_tag_or_name() {
    let folder = pets();
    let tools_of = |options: &str| {
        Vec::from_iter(
            folder
                .run(&format!("check . -t gemini --format json {options}"))
                .json()["schemas"]
                .as_array()
                .unwrap()
                .iter()
                .map(|row| row["tool"].clone()),
        )
    };
    assert_eq!(tools_of("--tag gifts"), ["put_gifts"]);
    assert_eq!(
        tools_of("--tag gifts --operation addPet"),
        ["addPet", "put_gifts"]
    );
    folder.write("schemalect.toml", "tags = [\"pets\"]");
    assert_eq!(tools_of("--all"), ["addPet"]);
    for command in [
        "check api.yaml",
        "normalize api.yaml -t openai",
        "diff api.yaml api.yaml",
    ] {
        folder
            .run(&format!("{command} --tag pest"))
            .assert(2, &["no OpenAPI operation has the tag `pest`"]);
    }
}

#[test]
fn findings_and_changes_point_into_the_document() {
    let folder = pets();
    let run = folder.run("check api.yaml -t anthropic --strict --format json");
    let line = PETS
        .lines()
        .position(|line| line.contains("maximum: 9"))
        .unwrap()
        + 1;
    let finding = run.json()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|finding| finding["rule"] == "maximum")
        .cloned()
        .unwrap();
    assert_eq!(
        (&finding["line"], &finding["location"]),
        (
            &json!(line),
            &json!("/components/schemas/Cat/allOf/1/properties/lives/maximum")
        )
    );

    folder.write(
        "new.yaml",
        PETS.replace("maximum: 9", "maximum: 7")
            .replace("/gifts:", "/gifts/:"),
    );
    folder.run("diff api.yaml new.yaml").assert(
        1,
        &[
            "addPet#/$defs/Cat/allOf/1/properties/lives",
            r#""PUT /gifts" to "PUT /gifts/""#,
        ],
    );
}

#[test]
fn a_document_may_have_more_operations_than_a_request_takes() {
    let paths: Value = (0..130)
        .map(|index| (format!("/p{index}"), json!({"get": {}})))
        .collect();
    let folder = Folder::with(&[(
        "api.json",
        &json!({"openapi": "3.1.0", "paths": paths}).to_string(),
    )]);
    folder
        .run("normalize api.json -t openai")
        .assert(0, &["get_p129", "at most 128"]);
    folder
        .run("verify api.json -t openai --flow tool")
        .assert(0, &["130 passed"]);
    assert_eq!(
        [
            "snapshot api.json -t openai --update",
            "snapshot api.json -t openai"
        ]
        .map(|command| folder.run(command).status),
        [0, 0]
    );
}

#[test]
fn a_document_may_be_in_several_files() {
    let folder = Folder::with(&[
        (
            "api.yaml",
            "openapi: 3.1.0\npaths: {/a: {$ref: paths/a.yaml}}",
        ),
        (
            "paths/a.yaml",
            "get: {parameters: [{$ref: '../shared.yaml#/Size'}]}",
        ),
        (
            "shared.yaml",
            "Size: {name: size, in: query, schema: {$ref: '#/Count'}}\nCount: {type: integer}",
        ),
    ]);
    assert_eq!(
        folder.run("tools api.yaml").json()["tools"][0]["inputSchema"]["$defs"],
        json!({"Count": {"type": "integer"}})
    );
}

#[rstest]
#[case("swagger: '2.0'\npaths: {}", "Swagger 2.0")]
#[case("openapi: 3.1.0\ncomponents: {}", "has no operation")]
#[case(
    "openapi: 3.1.0\npaths: {/a: {get: {parameters: [{name: x, in: body}]}}}",
    "GET /a: #/paths/~1a/get/parameters/0"
)]
#[case(
    "openapi: 3.1.0\npaths: {/a: {get: {parameters: [{$ref: '#/gone'}]}}}",
    "has nothing at #/gone"
)]
#[case(
    "openapi: 3.1.0\npaths: {/a: {$ref: '#/paths/~1a'}}",
    "cannot be followed"
)]
fn a_faulty_document_is_refused_with_its_place(#[case] text: &str, #[case] says: &str) {
    Folder::with(&[("api.yaml", text)])
        .run("check api.yaml")
        .assert(2, &["api.yaml", says]);
}

#[test]
fn a_pointer_names_any_schema_in_any_file() {
    let tools = json!([{"name": "t", "inputSchema": {"type": "object", "properties": {"next": {"$ref": "#"}}}}]).to_string();
    let folder = Folder::with(&[
        ("api.yaml", PETS),
        ("tools.json", &tools),
        (
            "tree.json",
            r##"{"items": {"$ref": "#/$defs/a"}, "$defs": {"a": {"anyOf": [{"$ref": "#"}, {"type": "null"}]}}}"##,
        ),
    ]);
    let decodes = |part: &str, value: Value| {
        folder
            .feed(
                &format!("decode --schema {part} -t openai-compatible --no-repairs"),
                &value.to_string(),
            )
            .status
            == 0
    };
    // Outside a request's body, what is read-only stays.
    assert!(decodes(
        "api.yaml#/components/schemas/Pet",
        json!({"id": 1, "petType": "Cat"})
    ));
    assert!(!decodes(
        "api.yaml#/components/schemas/Pet",
        json!({"petType": "Cat"})
    ));
    assert!(!decodes(
        "tools.json#/0/inputSchema",
        json!({"next": {"next": 1}})
    ));
    assert!(decodes(
        "tools.json#/0/inputSchema",
        json!({"next": {"next": {}}})
    ));
    assert!(
        folder
            .run("normalize tree.json#/$defs/a -t openai-compatible")
            .stdout
            .contains("items")
    );
    folder
        .run("check api.yaml#/components/schemas/Cow")
        .assert(2, &["has nothing at #/components/schemas/Cow"]);

    for name in ["Cat", "Dog"] {
        folder.run(&format!(
            "snapshot api.yaml#/components/schemas/{name} -t openai --update"
        ));
    }
    folder
        .run("snapshot api.yaml#/components/schemas/Cat -t openai")
        .assert(0, &["1 snapshot up to date"]);
}

#[rstest]
#[case::place(
    "in: header, description",
    "in: cookie, description",
    "`place of X-Trace` went from"
)]
#[case::media_type(
    "application/json: {schema: {$ref",
    "application/vnd.pet+json: {schema: {$ref",
    "`body` went from"
)]
#[case::method("    post:", "    delete:", "`route` went from")]
fn a_call_that_would_go_elsewhere_is_a_break(
    #[case] old: &str,
    #[case] new: &str,
    #[case] says: &str,
) {
    let folder = pets();
    folder.run("snapshot api.yaml -t openai --update");
    folder.write("old.yaml", PETS);
    folder.write("api.yaml", PETS.replace(old, new));
    folder.run("diff old.yaml api.yaml").assert(1, &[says]);
    folder
        .run("snapshot api.yaml -t openai --only-breaks")
        .assert(1, &[says]);
}

#[test]
fn heirs_are_found_in_other_files() {
    let folder = Folder::with(&[
        (
            "api.yaml",
            "openapi: 3.1.0\npaths: {'/a/{id}': {put: {requestBody: {content: {application/json: {schema: {$ref: s/Pet.yaml}}}}}}}",
        ),
        (
            "s/Pet.yaml",
            "{type: object, discriminator: {propertyName: t, mapping: {cat: Cat.yaml}}, properties: {t: {type: string}, born: {}}, required: [born]}",
        ),
        (
            "s/Cat.yaml",
            "allOf: [{$ref: Pet.yaml}, {properties: {lives: {maximum: 9}}}]",
        ),
    ]);
    let tools = folder.run("tools api.yaml").json();
    let takes = |tag: &str, lives: u8| {
        jsonschema::is_valid(
            &tools["tools"][0]["inputSchema"],
            &json!({"id": "1", "body": {"t": tag, "born": 1, "lives": lives}}),
        )
    };
    assert_eq!(
        [takes("cat", 9), takes("cat", 10), takes("Pet", 9)],
        [true, false, false]
    );
}

#[test]
fn a_property_that_only_a_neighbour_marks_as_read_only_is_not_asked_for() {
    let body = json!({"allOf": [{"$ref": "#/components/schemas/B"}, {"properties": {"id": {"readOnly": true}}}]});
    let api = json!({
        "openapi": "3.1.0",
        "paths": {"/a": {"put": {"requestBody": {"content": {"application/json": {"schema": body}}}}}},
        "components": {"schemas": {"B": {"properties": {"id": {}, "size": {}}, "required": ["id", "size"]}}},
    });
    let tools = Folder::with(&[]).feed("tools -", &api.to_string()).stdout;
    assert!(
        tools.contains("size") && !tools.contains(r#""id""#),
        "{tools}"
    );
}
