//! Finding the answer in a reply's text, whole and streamed. All replies here are synthetic.

use rstest::rstest;
use schemalect::{Compiled, DecodeError, Decoded, Layer, Profile, Purpose};
use serde_json::{Value, json};

fn compile(schema: Value) -> Compiled {
    schemalect::compile(&schema, "openai-compatible").unwrap()
}

fn vote() -> Compiled {
    compile(
        json!({"type": "object", "properties": {"yes": {"type": "boolean"}, "title": {"type": "string"}}}),
    )
}

fn numbers() -> Compiled {
    compile(json!({"type": "array", "items": {"type": "integer"}}))
}

/// Decodes a reply, and asserts that a stream in pieces of any size comes to the same.
#[track_caller]
pub fn decode_both_ways(compiled: &Compiled, reply: &str) -> Result<Decoded, DecodeError> {
    let whole = compiled.decode(reply);
    for size in [1, 2, 7, 1000] {
        let mut stream = compiled.stream();
        stream.collect_patches();
        for piece in reply.as_bytes().chunks(size) {
            stream.push(piece).unwrap();
        }
        assert_eq!(stream.finish(), whole, "in pieces of {size}");
        if let Ok(decoded) = &whole {
            assert_eq!(stream.partial(), Some(&decoded.value));
        }
    }
    whole
}

#[rstest]
#[case::capitals(r#"<THINK>{"yes": true}</Think>{"yes": false}"#)]
#[case::brackets("[THINK]```json\n{\"yes\": true}\n```[/THINK]{\"yes\": false}")]
#[case::only_the_closing_marker("Say {\"yes\": true}? No.\n</think>\n{\"yes\": false}")]
#[case::draft_that_lacks_a_quote("Say {\"title\": \"Ga\n</think>\n{\"yes\": false}")]
#[case::channels(
    r#"<|channel|>analysis<|message|>{"yes": true}<|end|><|start|>assistant<|channel|>final<|message|>{"yes": false}<|return|>"#
)]
#[case::channels_without_their_tokens(
    r#"analysisMaybe {"yes": true}.assistantfinal{"yes": false}"#
)]
#[case::fence_of_another_language("Such as {\"yes\": true}. So:\n```ts\n{yes: false};\n```")]
#[case::fence_opened_by_the_prompt("{\"yes\": false}\n```")]
#[case::code_after_the_fence("```json\n{\"yes\": false}\n```\n```js\nlet other = {yes: true}\n```")]
#[case::given_twice("{\"yes\": false}\n{\"yes\": false}")]
#[case::tildes("~~~json\n{\"yes\": false}\n~~~")]
#[case::comment_above_the_value("```js\n// the vote\n{\"yes\": false}\n```")]
#[case::closing_fence_cut("```json\n{\"yes\": false}\n``")]
#[case::remark_after_the_fence(
    "```json\n{\"yes\": false}\n```\nNo key such as {\"why\": ...} or {\"x\": 1} is needed."
)]
#[case::schema_then_answer(
    "```json\n{\"type\": \"object\", \"properties\": {\"yes\": {\"type\": \"boolean\"}}}\n```\n```json\n{\"yes\": false}\n```"
)]
#[case::placeholders("For {name} and [3 items], use {} or [0, 1): {\"yes\": false}")]
#[case::sentence_that_starts_with_a_number("2 of us said no: {\"yes\": false}")]
#[case::sentence_that_starts_with_analysis("Analysis: {\"yes\": false}")]
#[case::corrected_in_a_fence("{\"yes\" false}\nSorry:\n```json\n{\"yes\": false}\n```")]
fn the_answer_is_found(#[case] reply: &str) {
    assert_eq!(
        decode_both_ways(&vote(), reply).unwrap().value,
        json!({"yes": false})
    );
}

#[test]
fn markers_and_fences_within_strings_are_text() {
    let title = "</think> assistantfinal ```json\n{}\n``` [THINK]";
    let reply = format!("Here:\n```json\n{}\n```", json!({"title": title}));
    assert_eq!(
        decode_both_ways(&vote(), &reply).unwrap().value["title"],
        title
    );
}

#[rstest]
#[case::cut_in_reasoning(r#"[THINK]{"yes": true} but"#, Layer::Parse)]
#[case::cut_in_a_channel(r#"analysisSo {"yes": true}"#, Layer::Parse)]
#[case::example_then_another_answer(
    "```json\n{\"yes\": true}\n```\nMine: {\"yes\": false}",
    Layer::Extract
)]
#[case::example_then_a_cut_answer("```json\n{\"yes\": true}\n```\nMine: {\"ye", Layer::Parse)]
#[case::example_then_a_broken_answer(
    "```json\n{\"yes\": true}\n```\nMine: {\"yes\": nope}",
    Layer::Parse
)]
#[case::run_together(r#"{"yes": true}{"why": "x"}"#, Layer::Parse)]
#[case::closed_early(r#"{"yes": true}, "title": "x"}"#, Layer::Parse)]
#[case::closed_early_and_cut(r#"{"yes": true}, title: "x"#, Layer::Parse)]
#[case::unescaped_quote(r#"{"title": "a "} b", "yes": true}"#, Layer::Parse)]
#[case::unescaped_quote_and_cut(r#"{"title": "a "} b", "yes": tr"#, Layer::Parse)]
#[case::no_opening_brace(r#""title": "x", "part": {"yes": true}"#, Layer::Parse)]
#[case::broken_around_a_whole_part(r#"{"title": "x" "part": {"yes": true}}"#, Layer::Parse)]
#[case::fence_in_a_broken_string(
    "{\"title\": \"a \"b\" ```json\n{\"yes\": true}\n```\"}",
    Layer::Parse
)]
#[case::data_left_out("{\"yes\": true, // ... and so on\n}", Layer::Parse)]
#[case::data_counted_out("{\"yes\": true, // and 40 more\n}", Layer::Parse)]
#[case::data_left_out_below("```json\n{\"yes\": true}\n// rest omitted\n```", Layer::Parse)]
#[case::member_after_the_end("{\"yes\": true}\n\"title\": \"Ga", Layer::Parse)]
#[case::cut_as_the_fence_opens("Such as {\"yes\": true}. Mine:\n```json\n", Layer::Parse)]
#[case::cut_correction("```json\n{\"yes\": true}\n```\nI meant:\n```", Layer::Parse)]
#[case::answer_then_an_example(
    "{\"yes\": true}\nOthers say:\n```json\n{\"yes\": false}\n```",
    Layer::Extract
)]
#[case::example_then_code(
    "Such as {\"yes\": true}:\n```js\nconst vote = {yes: false}\n```",
    Layer::Extract
)]
#[case::cut_in_a_tag_with_attributes(r#"<thinking level="high">maybe {"yes": true}"#, Layer::Parse)]
#[case::cut_in_an_analysis(r#"<analysis>maybe {"yes": true}"#, Layer::Parse)]
#[case::code("```python\nvote = {\"yes\": True}\n```", Layer::Extract)]
#[case::empty_braces_in_a_sentence("I would answer {} if I could.", Layer::Extract)]
#[case::echo(
    r#"{"title": "Vote", "type": "object", "properties": {"yes": {"type": "boolean"}}}"#,
    Layer::Validate
)]
#[case::other_keys(r#"{"answer": "no", "why": "x"}"#, Layer::Validate)]
#[case::complaint(r#"{"error": {"title": "Not found"}}"#, Layer::Validate)]
fn text_without_one_answer_is_refused(#[case] reply: &str, #[case] layer: Layer) {
    let error = decode_both_ways(&vote(), reply).unwrap_err();
    assert_eq!(error.layer, layer, "{error}");
    assert_eq!(error.invalid, None, "no receiver may be offered it");
}

#[rstest]
#[case::checkbox("- [ ] call Lin", None)]
#[case::checkbox_at_the_start("[ ] call Lin", None)]
#[case::citation("They are 2 and 3 [1].", None)]
#[case::citations("As shown in [1, 2].", None)]
#[case::sources("Source: [1]", None)]
#[case::bibliography("[1] Euclid, Elements", None)]
#[case::subscript("Take primes[0]", None)]
#[case::closed_early("[1, 2], 3, 4", None)]
#[case::items_after_the_end("[1, 2]\n3, 4", None)]
#[case::item_without_quotes("[12,\n#13,\n14\n]", None)]
#[case::items_left_out_of_json_text(r#""[1, 2, /* ... */]""#, None)]
#[case::wrapper_that_says_something(r#"{"rejected": [2]}"#, None)]
#[case::wrapper_that_says_nothing(r#"{"items": [2]}"#, Some(json!([2])))]
#[case::after_a_colon("By [1], they are: [2, 3].", Some(json!([2, 3])))]
#[case::on_its_own_line("It is:\n[2]\nby [1].", Some(json!([2])))]
#[case::fenced("See [1].\n```\n[2]\n```", Some(json!([2])))]
#[case::no_citation("They are [-2, 3] here.", Some(json!([-2, 3])))]
fn a_list_is_told_from_prose(#[case] reply: &str, #[case] expected: Option<Value>) {
    assert_eq!(
        decode_both_ways(&numbers(), reply)
            .ok()
            .map(|decoded| decoded.value),
        expected
    );
}

#[rstest]
#[case("{'title': 'it\\'s', yes: True, /* why */ }")]
#[case("Here:\n```json\n{\"title\": \"a\\u00e9\", \"yes\": false}")]
#[case("[THINK]{\"yes\": true}[/THINK] {\"output\": {\"yes\": false}}")]
fn no_cut_of_a_reply_is_completed(#[case] reply: &str) {
    assert!(vote().decode(reply).is_ok());
    for end in 0..reply.len() {
        assert!(vote().decode(&reply[..end]).is_err(), "{}", &reply[..end]);
    }
}

#[rstest]
#[case::draft_in_reasoning("[THINK][7, 8][/THINK][1, 2, 3]", 3)]
#[case::fenced("```json\n[1, 2, 3]\n```", 3)]
#[case::citation_first("By [7]:\n[1, 2, 3]", 0)]
#[case::draft_before_a_closing_marker("Maybe\n[7, 8]\n</think>[1, 2, 3]", 3)]
#[case::example_first("Like\n[7, 8]\n```json\n[1, 2, 3]\n```", 0)]
fn only_the_answers_elements_are_streamed(#[case] reply: &str, #[case] before_the_end: usize) {
    let dialect = Profile::load("gemini")
        .unwrap()
        .dialect(Purpose::Output)
        .clone();
    let mut stream = Compiled::array_of(r#"{"type": "integer"}"#, &dialect)
        .unwrap()
        .stream();
    let mut elements = Vec::new();
    for byte in reply.bytes() {
        stream.push([byte]).unwrap();
        elements.extend(
            std::iter::from_fn(|| stream.next_element()).map(|element| element.unwrap().value),
        );
    }
    assert_eq!(elements.len(), before_the_end);
    stream.finish().unwrap();
    elements
        .extend(std::iter::from_fn(|| stream.next_element()).map(|element| element.unwrap().value));
    assert_eq!(elements, [1, 2, 3]);
}

fn person() -> Compiled {
    let name = json!({"type": "string"});
    let parent = json!({"type": "object", "properties": {"name": name}});
    compile(
        json!({"type": "object", "properties": {"name": name, "parent": parent}, "required": ["name"]}),
    )
}

#[rstest]
#[case::yaml("name: Bo\nparent: {\"name\": \"Al\"}", false)]
#[case::constructor("Person(name='Bo', parent={'name': 'Al'})", false)]
#[case::no_braces("'name': 'Bo', 'parent': {'name': 'Al'}", false)]
#[case::key_in_another_case(r#"{"Parent": {"name": "Al"}}"#, false)]
#[case::misspelt_key(r#"{"parnet": {"name": "Al"}}"#, false)]
#[case::word_in_a_sentence(r#"Here is the parent: {"name": "Al"}"#, true)]
#[case::stray_key(r#"{"person": {"name": "Al"}}"#, true)]
fn a_part_is_not_taken_for_the_whole(#[case] reply: &str, #[case] is_answer: bool) {
    let decoded = decode_both_ways(&person(), reply).ok();
    assert_eq!(
        decoded.map(|decoded| decoded.value),
        is_answer.then(|| json!({"name": "Al"}))
    );
}

#[test]
fn a_key_that_names_a_branch_is_no_wrapper() {
    let branch = |title| json!({"title": title, "type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]});
    let action = compile(json!({"anyOf": [branch("Delete"), branch("Read")]}));
    assert!(decode_both_ways(&action, r#"{"Read": {"path": "a"}}"#).is_err());
}

#[rstest]
#[case("```json\n12", None)]
#[case("<answer>12", None)]
#[case("```json\n12\n", Some(json!(12)))]
fn a_number_that_may_go_on_is_cut(#[case] reply: &str, #[case] expected: Option<Value>) {
    let decoded = decode_both_ways(&compile(json!({"type": "integer"})), reply).ok();
    assert_eq!(decoded.map(|decoded| decoded.value), expected);
}
