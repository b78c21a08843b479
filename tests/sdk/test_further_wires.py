"""Ollama's own API, Gemini's Interactions API and Claude at the clouds, each by its official SDK.

Each test runs against the mock, and again through the gateway in front of it.
"""

import json
from collections.abc import Callable
from typing import Any

import anthropic
import jsonschema_rs
import ollama
import pytest
from support import (
    OPEN_OBJECT,
    QUESTION,
    SCHEMA,
    USER,
    Serve,
    assert_conforms,
    assert_streamed,
    bedrock_at,
    gemini_at,
)

Origin = Callable[[str], str]

# No provider here takes this as it is, so it travels in another shape.
PAIR = {
    "type": "array",
    "prefixItems": [{"type": "string"}, {"type": "integer"}],
    "items": False,
    "minItems": 2,
}
RICH = {
    "type": "object",
    "properties": {"pair": PAIR, "$ref": {"enum": [1, "one"]}},
    "required": ["pair", "$ref"],
    "additionalProperties": False,
}


@pytest.fixture(params=["mock", "gateway"])
def origin(request: pytest.FixtureRequest, serve: Serve) -> Origin:
    return (lambda target: gateway_of(serve, target)) if request.param == "gateway" else serve


def gateway_of(serve: Serve, target: str) -> str:
    return serve(target, "--upstream", serve(target), command="gateway")


def claude_at(target: str, origin: str) -> Any:
    if target == "vertex":
        return anthropic.AnthropicVertex(
            base_url=f"{origin}/v1", project_id="p", region="global", access_token="test", max_retries=0
        )
    return anthropic.AnthropicBedrock(base_url=origin, api_key="test", aws_region="us-east-1", max_retries=0)


def test_ollama_output(origin: Origin) -> None:
    client = ollama.Client(host=origin("ollama"))
    assert [model.model for model in client.list().models] == ["mock"]
    reply = client.chat("qwen3", [USER], format=SCHEMA, think=True)
    assert_conforms(reply.message.content)
    assert reply.done_reason == "stop" and reply.eval_count and reply.message.thinking
    lines = list(client.chat("qwen3", [USER], format=SCHEMA, stream=True))
    assert_streamed([line.message.content or "" for line in lines])
    assert lines[-1].done


def test_ollama_error(serve: Serve) -> None:
    with pytest.raises(ollama.ResponseError, match="^JSON schema error at #/items") as error:
        ollama.Client(host=serve("ollama")).chat("qwen3", [USER], format={"type": "array", "items": True})
    assert error.value.status_code == 400


@pytest.mark.parametrize("stream", [False, True])
def test_ollama_tools(origin: Origin, stream: Any) -> None:
    client = ollama.Client(host=origin("ollama"))
    tools = [{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}]
    reply = client.chat("qwen3", [USER], tools=tools, stream=stream)
    [message] = [line.message for line in (reply if stream else [reply]) if line.message.tool_calls]
    assert_conforms(dict(message.tool_calls[0].function.arguments))
    result = {"role": "tool", "tool_name": "weather", "content": "Rain."}
    last = client.chat("qwen3", [USER, message, result], tools=tools).message
    assert last.content and not last.tool_calls


def json_format(schema: Any) -> Any:
    return {"type": "text", "mime_type": "application/json", "schema": schema}


def test_interactions_output(origin: Origin) -> None:
    client: Any = gemini_at(origin("gemini"))
    request = {"model": "gemini-3-pro", "input": QUESTION, "response_format": json_format(SCHEMA)}
    interaction = client.interactions.create(**request)
    assert_conforms(interaction.output_text)
    assert interaction.status == "completed" and interaction.usage.total_tokens
    events = list(client.interactions.create(**request, stream=True))
    assert not [event for event in events if type(event).__name__.startswith("Unknown")]
    deltas = [event.delta for event in events if event.event_type == "step.delta"]
    assert_streamed([delta.text for delta in deltas if delta.type == "text"])
    assert events[-1].interaction.status == "completed"


@pytest.mark.parametrize("is_stored", [False, True])
def test_interactions_tools(origin: Origin, is_stored: bool) -> None:
    client: Any = gemini_at(origin("gemini"))
    request = {
        "model": "gemini-3-pro",
        "tools": [{"type": "function", "name": "weather", "parameters": SCHEMA}],
    }
    question = {"type": "user_input", "content": [{"type": "text", "text": QUESTION}]}
    first = client.interactions.create(**request, input=[question])
    call = first.steps[-1]
    assert (first.status, call.name) == ("requires_action", "weather")
    assert_conforms(call.arguments)
    result = {"type": "function_result", "call_id": call.id, "name": call.name, "result": "Rain."}
    if is_stored:
        last = client.interactions.create(**request, previous_interaction_id=first.id, input=[result])
    else:
        last = client.interactions.create(**request, input=[question, *first.steps, result])
    assert last.status == "completed" and last.output_text


def test_interactions_error(serve: Serve) -> None:
    client: Any = gemini_at(serve("gemini"))
    with pytest.raises(Exception, match="invalid_request"):
        client.interactions.create(model="m", input=QUESTION, tools=[{"type": "function", "name": "a b"}])


def claude_request(schema: Any) -> Any:
    output = {"format": {"type": "json_schema", "schema": schema}}
    return {"model": "claude-sonnet-4-5", "max_tokens": 999, "messages": [USER], "output_config": output}


@pytest.mark.parametrize("target", ["vertex", "bedrock"])
def test_claude(origin: Origin, target: str) -> None:
    client = claude_at(target, origin(target))
    assert_conforms(client.messages.create(**claude_request(SCHEMA)).content[0].text)
    with client.messages.stream(**claude_request(SCHEMA)) as stream:
        assert_streamed(list(stream.text_stream))
        assert stream.get_final_message().stop_reason == "end_turn"


@pytest.mark.parametrize("target", ["vertex", "bedrock"])
def test_claude_refuses(serve: Serve, target: str) -> None:
    with pytest.raises(anthropic.BadRequestError, match="additionalProperties"):
        claude_at(target, serve(target)).messages.create(**claude_request(OPEN_OBJECT))


def test_invoke_model_by_boto3(serve: Serve) -> None:
    client = bedrock_at(serve("bedrock"))
    body = claude_request(SCHEMA)
    model = body.pop("model")
    with pytest.raises(client.exceptions.ValidationException, match="anthropic_version"):
        client.invoke_model(modelId=model, body=json.dumps(body))
    request = {"modelId": model, "body": json.dumps(body | {"anthropic_version": "bedrock-2023-05-31"})}
    assert_conforms(json.load(client.invoke_model(**request)["body"])["content"][0]["text"])
    frames = client.invoke_model_with_response_stream(**request)["body"]
    events = [json.loads(frame["chunk"]["bytes"]) for frame in frames]
    assert_streamed([event["delta"]["text"] for event in events if event["type"] == "content_block_delta"])


def test_the_gateway_carries_a_rich_schema_on_each(serve: Serve) -> None:
    local = ollama.Client(host=gateway_of(serve, "ollama"))
    google: Any = gemini_at(gateway_of(serve, "gemini"))
    asked = {"model": "m", "input": QUESTION, "response_format": json_format(RICH)}
    events = google.interactions.create(**asked, stream=True)
    texts = [
        local.chat("m", [USER], format=RICH).message.content,
        "".join(line.message.content or "" for line in local.chat("m", [USER], format=RICH, stream=True)),
        google.interactions.create(**asked).output_text,
        "".join(getattr(event.delta, "text", "") for event in events if event.event_type == "step.delta"),
    ]
    for target in ("vertex", "bedrock"):
        claude = claude_at(target, gateway_of(serve, target))
        texts.append(claude.messages.create(**claude_request(RICH)).content[0].text)
        with claude.messages.stream(**claude_request(RICH)) as stream:
            texts.append("".join(stream.text_stream))
    for text in texts:
        jsonschema_rs.validate(RICH, json.loads(text or ""))
