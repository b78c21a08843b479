//! How replies and errors read. Every response here is synthetic.

use rstest::rstest;
use schemalect::client::CallErrorKind::{self, *};
use schemalect::wire::{CallError, Ending, Framing, Message, Reply, ReplyReader, Request};
use schemalect::{Profile, Wire};
use serde_json::{Value, json};

use crate::support::profile;

fn whole(wire: Wire, body: &Value) -> Result<Reply, CallError> {
    let mut reader = ReplyReader::new(wire, Framing::Whole);
    reader.push(body.to_string().as_bytes())?;
    reader.finish()
}

/// Reads a stream, and checks that text and arguments only grow.
fn streamed(wire: Wire, events: &[Value]) -> Result<Reply, CallError> {
    let assert_grows = |before: &Reply, after: &Reply| {
        assert!(after.text.starts_with(&before.text));
        for (position, call) in before.calls.iter().enumerate() {
            assert!(after.calls[position].arguments.starts_with(&call.arguments));
        }
    };
    let mut reader = ReplyReader::new(wire, Framing::Events);
    for data in events
        .iter()
        .map(Value::to_string)
        .chain(["[DONE]".to_owned()])
    {
        let before = reader.reply().clone();
        reader.push(format!("data: {data}\n\n").as_bytes())?;
        assert_grows(&before, reader.reply());
    }
    let before = reader.reply().clone();
    reader
        .finish()
        .inspect(|reply| assert_grows(&before, reply))
}

fn delta(delta: Value) -> Value {
    json!({"choices": [{"delta": delta}]})
}

/// The names and arguments of the calls that pieces of `(index, id, name, arguments)` join into.
fn joined(pieces: &[(u64, &str, &str, &str)]) -> Vec<String> {
    let event = |(index, id, name, arguments): &(u64, &str, &str, &str)| {
        let function = json!({"name": name, "arguments": arguments});
        delta(json!({"tool_calls": [{"index": index, "id": id, "function": function}]}))
    };
    let events: Vec<Value> = pieces.iter().map(event).collect();
    let calls = streamed(Wire::OpenaiChat, &events).unwrap().calls;
    calls
        .iter()
        .map(|call| format!("{}{}", call.name, call.arguments))
        .collect()
}

#[rstest]
#[case(r#"{"n":{"n":{"n":1}}}"#)]
#[case(r#"{"kids":[{"kids":[]},{"kids":[]}]}"#)]
#[case(r#"{"{":"{\"{\":{}}","é":{}}"#)]
#[case(r#"{"n":{"n":-1.5e3,"t":true,"u":"\u00e9"}}"#)]
#[case("{}")]
fn arguments_join_however_they_are_cut_and_labelled(#[case] arguments: &str) {
    let expected = [format!("f{arguments}")];
    let cuts: Vec<usize> = arguments.char_indices().map(|(at, _)| at).skip(1).collect();
    for (position, &first) in cuts.iter().enumerate() {
        for &second in &cuts[position..] {
            let parts = [
                &arguments[..first],
                &arguments[first..second],
                &arguments[second..],
            ];
            let totals = [&arguments[..first], &arguments[..second], arguments];
            for texts in [
                &parts[..],
                &totals,
                &[parts, parts].concat(),
                &[&parts[..], &[arguments]].concat(),
            ] {
                let mut pieces = vec![(0, "a", "f", "")];
                pieces.extend(texts.iter().map(|&text| (0, "", "", text)));
                assert_eq!(joined(&pieces), expected, "{pieces:?}");
            }
            for (ids, name) in [
                (["a", "b", "c"], ""),
                (["a", "b", "c"], "f"),
                (["a"; 3], "f"),
                ([""; 3], "f"),
            ] {
                let mut pieces: Vec<_> = ids
                    .into_iter()
                    .zip(parts)
                    .map(|(id, text)| (0, id, name, text))
                    .collect();
                pieces[0].2 = "f";
                pieces.retain(|piece| !piece.3.is_empty());
                assert_eq!(joined(&pieces), expected, "{pieces:?}");
            }
        }
    }
}

#[rstest]
#[case::one_index(&[(0, "a", "f", r#"{"n":1}"#), (0, "b", "f", r#"{"n":1}"#)], &[r#"f{"n":1}"#, r#"f{"n":1}"#])]
#[case::one_id(&[(0, "a", "f", r#"{"n":1}"#), (1, "a", "f", r#"{"n":2}"#)], &[r#"f{"n":1}"#, r#"f{"n":2}"#])]
#[case::one_id_and_index(
    &[(0, "a", "f", r#"{"n":1}"#), (0, "a", "f", ""), (0, "", "", r#"{"n":"#), (0, "", "", "2"), (0, "", "", "}")],
    &[r#"f{"n":1}"#, r#"f{"n":2}"#],
)]
#[case::interleaved(
    &[(0, "a", "f", r#"{"n":"#), (1, "b", "g", "{"), (0, "", "", "1}"), (1, "", "", "}")],
    &[r#"f{"n":1}"#, "g{}"],
)]
#[case::no_arguments(&[(0, "a", "f", ""), (0, "b", "f", "{}"), (0, "c", "f", "{}")], &["f", "f{}", "f{}"])]
#[case::placeholder(&[(0, "a", "f", "{}"), (0, "", "", r#"{"n":1}"#), (0, "", "", "{}")], &[r#"f{"n":1}"#])]
#[case::respaced(&[(0, "a", "f", r#"{"n":1}"#), (0, "a", "f", r#"{"n": 1}"#)], &[r#"f{"n":1}"#])]
#[case::resent_with_name(&[(0, "a", "f", r#"{"n":1}"#), (0, "", "f", r#"{"n":1}"#)], &[r#"f{"n":1}"#])]
#[case::name_in_pieces(&[(0, "a", "fo", ""), (0, "", "ld", "{}")], &["fold{}"])]
#[case::no_guess(&[(0, "a", "f", r#"{"n":1}"#), (0, "", "", r#"{"n":2}"#)], &[r#"f{"n":1}{"n":2}"#])]
fn calls_are_told_apart(#[case] pieces: &[(u64, &str, &str, &str)], #[case] calls: &[&str]) {
    assert_eq!(joined(pieces), calls);
}

fn ending_in(wire: Wire, reason: &str, text: &str) -> Value {
    match wire {
        Wire::OpenaiChat => {
            json!({"choices": [{"message": {"content": text}, "finish_reason": reason}]})
        }
        Wire::OpenaiResponses => json!({"status": reason, "output": [message(Value::Null, text)]}),
        Wire::AnthropicMessages => {
            json!({"content": [{"type": "text", "text": text}], "stop_reason": reason})
        }
        Wire::Gemini => {
            json!({"candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": reason}]})
        }
        Wire::OllamaChat => {
            json!({"message": {"content": text}, "done": true, "done_reason": reason})
        }
        Wire::GeminiInteractions => {
            json!({"status": reason, "steps": [{"type": "model_output", "content": [{"type": "text", "text": text}]}]})
        }
        Wire::BedrockConverse => {
            json!({"output": {"message": {"content": [{"text": text}]}}, "stopReason": reason})
        }
    }
}

#[test]
fn an_empty_reply_with_an_unknown_ending_is_a_failure() {
    for &wire in Wire::ALL {
        for reason in ["sunspots", ""] {
            let body = ending_in(wire, reason, " ");
            for reply in [whole(wire, &body), streamed(wire, &[body])] {
                assert!(reply.unwrap().failure().is_some(), "{wire} {reason}");
            }
        }
    }
}

#[rstest]
#[case(Wire::Gemini, "CONTINUATION", Ending::Truncated)]
#[case(Wire::Gemini, "LANGUAGE", Ending::Refused)]
#[case(Wire::Gemini, "ESCALATION", Ending::Refused)]
#[case(Wire::Gemini, "PUP_LIMITED_DISABLED", Ending::Refused)]
#[case(Wire::Gemini, "OTHER", Ending::Malformed)]
#[case(Wire::OpenaiChat, "content_filter: RECITATION", Ending::Refused)]
#[case(
    Wire::OpenaiChat,
    "function_call_filter: MALFORMED_FUNCTION_CALL",
    Ending::Malformed
)]
#[case(Wire::OpenaiChat, "MAX_TOKENS", Ending::Truncated)]
#[case(Wire::OpenaiChat, "sunspots", Ending::Complete)]
#[case(Wire::OpenaiResponses, "in_progress", Ending::Truncated)]
#[case(Wire::AnthropicMessages, "server_timeout", Ending::Truncated)]
#[case(Wire::AnthropicMessages, "compaction", Ending::Paused)]
#[case(Wire::BedrockConverse, "guardrail_intervened", Ending::Refused)]
#[case(Wire::OllamaChat, "length", Ending::Truncated)]
#[case(Wire::GeminiInteractions, "requires_action", Ending::Complete)]
#[case(Wire::GeminiInteractions, "incomplete", Ending::Truncated)]
#[case(Wire::GeminiInteractions, "in_progress", Ending::Truncated)]
#[case(Wire::GeminiInteractions, "failed", Ending::Malformed)]
fn a_reason_has_its_ending(#[case] wire: Wire, #[case] reason: &str, #[case] ending: Ending) {
    let body = ending_in(wire, reason, "7");
    for reply in [whole(wire, &body), streamed(wire, &[body])] {
        assert_eq!(reply.unwrap().ending, Some(ending));
    }
}

#[test]
fn a_later_stop_does_not_hide_a_failure() {
    let events = ["length", "stop"].map(|reason| ending_in(Wire::OpenaiChat, reason, "7"));
    assert_eq!(
        streamed(Wire::OpenaiChat, &events).unwrap().ending,
        Some(Ending::Truncated)
    );
}

#[rstest]
#[case("bio_policy", Refusal)]
#[case("cyber_policy", Refusal)]
#[case("misalignment_policy_violation", Refusal)]
#[case("invalid_prompt", BadRequest)]
#[case("data_residency_mismatch", BadRequest)]
#[case("image_too_large", BadRequest)]
#[case("server_error", Server)]
fn a_failed_response_is_retried_only_for_the_servers_fault(
    #[case] code: &str,
    #[case] kind: CallErrorKind,
) {
    let response = json!({"status": "failed", "error": {"code": code, "message": "No."}});
    let event = json!({"type": "response.failed", "response": response});
    for read in [
        whole(Wire::OpenaiResponses, &response),
        streamed(Wire::OpenaiResponses, &[event]),
    ] {
        let error = read.unwrap_err();
        assert_eq!((error.kind, error.is_transient()), (kind, kind == Server));
    }
}

#[test]
fn groqs_own_error_field_is_seen() {
    let events = [
        delta(json!({"content": "["})),
        json!({"choices": [], "x_groq": {"error": "no room"}}),
    ];
    let error = streamed(Wire::OpenaiChat, &events).unwrap_err();
    assert_eq!(
        (error.kind, &*error.message, &*error.raw),
        (Server, "no room", "[")
    );
}

fn message(phase: Value, text: &str) -> Value {
    json!({"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]})
}

#[rstest]
#[case(vec![message("commentary".into(), "Hm. "), message("final_answer".into(), "7")], "7")]
#[case(vec![message(Value::Null, "7"), message("afterthought".into(), "Or 8.")], "7")]
#[case(vec![message(Value::Null, "7"), message(Value::Null, "7")], "77")]
#[case(vec![message("commentary".into(), "Hm.")], "")]
#[case(vec![message("commentary".into(), "Hm."), json!({"type": "function_call", "call_id": "c", "name": "f"})], "Hm.")]
fn commentary_is_no_part_of_an_answer(#[case] output: Vec<Value>, #[case] text: &str) {
    let response = json!({"status": "completed", "output": output});
    let mut replies = vec![whole(Wire::OpenaiResponses, &response)];
    for has_done_events in [true, false] {
        let mut events = Vec::new();
        for (index, item) in output.iter().enumerate() {
            let words = &item["content"][0]["text"];
            events.push(
                json!({"type": "response.output_item.added", "output_index": index, "item": item}),
            );
            events.push(json!({"type": "response.output_text.delta", "output_index": index, "delta": words}));
            if has_done_events {
                events.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
            }
        }
        events.push(json!({"type": "response.completed", "response": response}));
        replies.push(streamed(Wire::OpenaiResponses, &events));
    }
    for reply in replies.into_iter().map(Result::unwrap) {
        assert_eq!((&*reply.text, &reply.blocks), (text, &output));
    }
}

#[test]
fn thinking_chunks_go_back_with_a_call() {
    let thinking =
        |text: &str| json!({"type": "thinking", "thinking": [{"type": "text", "text": text}]});
    let mut last = thinking("it up.");
    last["signature"] = "s".into();
    let events = [
        delta(json!({"content": [thinking("Look ")]})),
        delta(json!({"content": [last, {"type": "text", "text": "Wait."}]})),
        delta(json!({"tool_calls": [{"id": "a", "function": {"name": "f"}}]})),
    ];
    let request = Request {
        messages: vec![Message::Assistant(
            streamed(Wire::OpenaiChat, &events).unwrap(),
        )],
        ..Request::default()
    };
    let body = Wire::OpenaiChat
        .request(&request, profile("mistral").api())
        .body;
    let mut joined = thinking("Look it up.");
    joined["signature"] = "s".into();
    assert_eq!(
        body["messages"][0]["content"],
        json!([joined, {"type": "text", "text": "Wait."}])
    );
}

#[rstest]
#[case("stop", BadGeneration)]
#[case("length", Truncated)]
fn an_answer_among_the_reasoning_is_named(#[case] reason: &str, #[case] kind: CallErrorKind) {
    let message = json!({"content": null, "reasoning_content": "[7]"});
    let body = json!({"choices": [{"message": message, "finish_reason": reason}]});
    let error = whole(Wire::OpenaiChat, &body).unwrap().failure().unwrap();
    assert_eq!((error.kind, &*error.raw), (kind, "[7]"));
    assert!(error.message.contains("`reasoning_content`"), "{error}");
}

#[rstest]
#[case::included(Wire::OpenaiChat, json!({"prompt_tokens": 30, "completion_tokens": 12, "total_tokens": 42,
    "prompt_tokens_details": {"cached_tokens": 20}, "completion_tokens_details": {"reasoning_tokens": 9}}))]
#[case::apart(Wire::OpenaiChat, json!({"prompt_tokens": 30, "completion_tokens": 8, "total_tokens": 42,
    "completion_tokens_details": {"reasoning_tokens": 4}}))]
#[case(Wire::OpenaiResponses, json!({"input_tokens": 30, "output_tokens": 3,
    "output_tokens_details": {"reasoning_tokens": 9}}))]
#[case(Wire::AnthropicMessages, json!({"input_tokens": 4, "cache_read_input_tokens": 20,
    "cache_creation_input_tokens": 6, "output_tokens": 12}))]
#[case(Wire::Gemini, json!({"promptTokenCount": 25, "cachedContentTokenCount": 20, "toolUsePromptTokenCount": 5,
    "candidatesTokenCount": 3, "thoughtsTokenCount": 9}))]
#[case(Wire::BedrockConverse, json!({"inputTokens": 4, "cacheReadInputTokens": 20, "cacheWriteInputTokens": 6,
    "outputTokens": 12}))]
fn usage_counts_each_token_once(#[case] wire: Wire, #[case] usage: Value) {
    let body = json!({"usage": usage, "usageMetadata": usage});
    for reply in [whole(wire, &body), streamed(wire, &[body.clone(), body])] {
        let tokens = reply.unwrap().tokens;
        assert_eq!((tokens.input, tokens.output), (30, 12));
    }
}

#[test]
fn cache_tokens_outlast_a_delta_without_them() {
    let events = [
        json!({"type": "message_start", "message": {"usage": {"input_tokens": 1, "cache_read_input_tokens": 20}}}),
        json!({"type": "message_delta", "usage": {"input_tokens": 4, "output_tokens": 12}}),
    ];
    let tokens = streamed(Wire::AnthropicMessages, &events).unwrap().tokens;
    assert_eq!((tokens.input, tokens.output), (24, 12));
}

fn kind_of(profile: &Profile, status: u16, code: &str, message: &str) -> CallErrorKind {
    let body = json!({"error": {"code": code, "message": message}}).to_string();
    CallError::from_response(Some(profile), status, body.as_bytes()).kind
}

#[test]
fn a_profile_adds_phrases_and_its_facts_need_none() {
    let mine = Profile::from_toml(
        r#"
        extends = "groq"
        errors.refusal = { codes = ["E_NOPE"], words = ["House Rules"] }
        errors.not_schema.words = ["database schema"]

        [[all]]
        about = ["pattern"]
        verdict = "rejected"
        message = "<prefix>Cannot digest <word> at <pointer>!"
        evidence = "none: it is made up"
        date = "2027-01"
        "#,
    )
    .unwrap();
    for (code, message, by_mine, by_openai) in [
        ("e_nope", "No.", Refusal, BadRequest),
        ("", "Against the house rules", Refusal, BadRequest),
        ("json_validate_failed", "No.", BadGeneration, BadRequest),
        (
            "",
            "Cannot digest pattern at /a!",
            RefusedSchema,
            BadRequest,
        ),
        ("", "Cannot digest that much", BadRequest, BadRequest),
        ("", "The database schema is old", BadRequest, RefusedSchema),
    ] {
        let kinds = [&mine, &profile("openai")].map(|profile| kind_of(profile, 400, code, message));
        assert_eq!(kinds, [by_mine, by_openai], "{message}");
    }
    assert_eq!(
        kind_of(&mine, 500, "", "Cannot digest a at b!"),
        RefusedSchema
    );
    assert_eq!(
        kind_of(
            &profile("openai-compatible"),
            400,
            "json_validate_failed",
            "No."
        ),
        BadGeneration
    );
    assert!(Profile::from_toml("extends = 'groq'\nerrors.refusals.words = []").is_err());
}

#[rstest]
#[case("generation_config", BadRequest)]
#[case("tools[0].function_declarations[0].parameters", RefusedSchema)]
fn an_unknown_field_is_about_a_schema_only_inside_one(
    #[case] path: &str,
    #[case] kind: CallErrorKind,
) {
    let message = format!(
        r#"Invalid JSON payload received. Unknown name "x" at '{path}': Cannot find field."#
    );
    assert_eq!(kind_of(&profile("gemini-openapi"), 400, "", &message), kind);
}
