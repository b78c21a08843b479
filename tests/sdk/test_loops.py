"""The plain loops of the SDKs' own examples, with every reply and chunk checked against their types."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import anthropic
import botocore.exceptions
import botocore.validate
import openai
import pytest
from google.genai import errors, types
from support import (
    QUESTION,
    SCHEMA,
    USER,
    Serve,
    anthropic_at,
    assert_conforms,
    bedrock_at,
    gemini_at,
    openai_at,
)

# google-genai only warns of a value that its enums lack.
pytestmark = pytest.mark.filterwarnings("error:.*is not a valid")


@dataclass
class Heard:
    """What a loop gathered."""

    text: str = ""
    arguments: str = ""
    reasoning: str = ""
    refusal: str = ""
    ending: str | None = None


class FailedResponse(Exception):
    """Responses reports an error inside a 200 as data."""


def chat(origin: str, feature: str, streamed: bool) -> Heard:
    spec = {"name": "weather", "strict": True}
    features: dict[str, Any] = {
        "output": {"response_format": {"type": "json_schema", "json_schema": {**spec, "schema": SCHEMA}}},
        "tool": {"tools": [{"type": "function", "function": {**spec, "parameters": SCHEMA}}]},
        "reasoning": {"model": "deepseek-reasoner"},
    }
    request = {"model": "gpt-5", "messages": [USER], "stream": streamed, **features.get(feature, {})}
    reply = openai_at(origin).chat.completions.create(**request)
    heard = Heard()
    for chunk in reply if streamed else [reply]:
        choice = chunk.choices[0]
        delta = choice.delta if streamed else choice.message
        heard.text += delta.content or ""
        heard.refusal += delta.refusal or ""
        heard.reasoning += getattr(delta, "reasoning_content", "")
        heard.arguments += "".join(call.function.arguments for call in delta.tool_calls or [])
        heard.ending = choice.finish_reason
    return heard


def responses(origin: str, feature: str, streamed: bool) -> Heard:
    spec = {"name": "weather", "strict": True}
    features: dict[str, Any] = {
        "output": {"text": {"format": {"type": "json_schema", **spec, "schema": SCHEMA}}},
        "tool": {"tools": [{"type": "function", **spec, "parameters": SCHEMA}]},
        "reasoning": {"reasoning": {"effort": "low", "summary": "auto"}},
    }
    request = {"model": "gpt-5", "input": QUESTION, "stream": streamed, **features.get(feature, {})}
    reply = openai_at(origin).responses.create(**request)
    if not streamed:
        return whole_response(reply)
    deltas: dict[str, str] = {}
    for number, event in enumerate(reply):
        assert event.sequence_number == number
        if event.type == "error":
            raise FailedResponse(event.message)
        if event.type.endswith(".delta"):
            deltas[event.type] = deltas.get(event.type, "") + event.delta
    kinds = ["output_text", "function_call_arguments", "reasoning_summary_text", "refusal"]
    heard = whole_response(event.response)
    joined = [deltas.get(f"response.{kind}.delta", "") for kind in kinds]
    assert joined == [heard.text, heard.arguments, heard.reasoning, heard.refusal]
    return heard


def whole_response(response: Any) -> Heard:
    if response.error:
        raise FailedResponse(response.error.message)
    heard = Heard(text=response.output_text, ending=response.status)
    for item in response.output:
        if item.type == "function_call":
            heard.arguments += item.arguments
        elif item.type == "reasoning":
            heard.reasoning += item.summary[0].text
        elif item.content[0].type == "refusal":
            heard.refusal += item.content[0].refusal
    return heard


def messages(origin: str, feature: str, streamed: bool) -> Heard:
    features: dict[str, Any] = {
        "output": {"output_config": {"format": {"type": "json_schema", "schema": SCHEMA}}},
        "tool": {"tools": [{"name": "weather", "input_schema": SCHEMA}]},
        "reasoning": {"thinking": {"type": "enabled", "budget_tokens": 1024}},
    }
    request = {
        "model": "claude-sonnet-4-5",
        "max_tokens": 2048,
        "messages": [USER],
        "stream": streamed,
        **features.get(feature, {}),
    }
    reply = anthropic_at(origin).messages.create(**request)
    heard = Heard()
    parts = (
        [event.delta for event in reply if event.type.endswith("_delta")]
        if streamed
        else [*reply.content, reply]
    )
    for part in parts:
        heard.text += getattr(part, "text", "")
        heard.reasoning += getattr(part, "thinking", "")
        heard.arguments += (
            json.dumps(part.input) if hasattr(part, "input") else getattr(part, "partial_json", "")
        )
    heard.ending = parts[-1].stop_reason
    return heard


def gemini(origin: str, feature: str, streamed: bool) -> Heard:
    features: dict[str, Any] = {
        "output": {"response_mime_type": "application/json", "response_json_schema": SCHEMA},
        "tool": {
            "tools": [{"function_declarations": [{"name": "weather", "parameters_json_schema": SCHEMA}]}]
        },
        "reasoning": {"thinking_config": {"include_thoughts": True}},
    }
    request: Any = {"model": "gemini-3-flash-preview", "contents": QUESTION, "config": features.get(feature)}
    client = gemini_at(origin)
    chunks: Any = (
        client.models.generate_content_stream(**request)
        if streamed
        else [client.models.generate_content(**request)]
    )
    heard = Heard()
    for chunk in chunks:
        assert (
            chunk.response_id
            and chunk.usage_metadata.prompt_tokens_details[0].modality == types.MediaModality.TEXT
        )
        heard.text += chunk.text or ""
        heard.reasoning += "".join(part.text for part in chunk.parts or [] if part.thought)
        heard.arguments += "".join(json.dumps(call.args) for call in chunk.function_calls or [])
        heard.ending = chunk.candidates[0].finish_reason
    return heard


def converse(origin: str, feature: str, streamed: bool) -> Heard:
    structure = {"jsonSchema": {"name": "weather", "schema": json.dumps(SCHEMA)}}
    features: dict[str, Any] = {
        "output": {"outputConfig": {"textFormat": {"type": "json_schema", "structure": structure}}},
        "tool": {
            "toolConfig": {"tools": [{"toolSpec": {"name": "weather", "inputSchema": {"json": SCHEMA}}}]}
        },
        "reasoning": {
            "additionalModelRequestFields": {"thinking": {"type": "enabled", "budget_tokens": 1024}}
        },
    }
    request = {
        "modelId": "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "messages": [{"role": "user", "content": [{"text": QUESTION}]}],
        **features.get(feature, {}),
    }
    client = bedrock_at(origin)

    def checked(value: Any, shape: str) -> Any:
        botocore.validate.validate_parameters(value, client.meta.service_model.shape_for(shape))
        return value

    heard = Heard()
    if streamed:
        for event in client.converse_stream(**request)["stream"]:
            delta = checked(event, "ConverseStreamOutput").get("contentBlockDelta", {}).get("delta", {})
            heard.text += delta.get("text", "")
            heard.reasoning += delta.get("reasoningContent", {}).get("text", "")
            heard.arguments += delta.get("toolUse", {}).get("input", "")
            heard.ending = event.get("messageStop", {}).get("stopReason", heard.ending)
        return heard
    reply = client.converse(**request)
    assert reply.pop("ResponseMetadata")["RequestId"]
    for block in checked(reply, "ConverseResponse")["output"]["message"]["content"]:
        heard.text += block.get("text", "")
        heard.reasoning += block.get("reasoningContent", {}).get("reasoningText", {}).get("text", "")
        heard.arguments += json.dumps(block["toolUse"]["input"]) if "toolUse" in block else ""
    heard.ending = reply["stopReason"]
    return heard


@dataclass
class Sdk:
    target: str
    ask: Callable[[str, str, bool], Heard]
    finished: str
    called: str
    truncated: str
    refused: str
    errors: tuple[type[Exception], ...]


SDKS = [
    Sdk("openai", chat, "stop", "tool_calls", "length", "stop", (openai.APIError,)),
    Sdk(
        "openai",
        responses,
        "completed",
        "completed",
        "incomplete",
        "completed",
        (openai.APIError, FailedResponse),
    ),
    Sdk("anthropic", messages, "end_turn", "tool_use", "max_tokens", "refusal", (anthropic.APIStatusError,)),
    Sdk("gemini", gemini, "STOP", "STOP", "MAX_TOKENS", "SAFETY", (errors.APIError,)),
    Sdk(
        "bedrock",
        converse,
        "end_turn",
        "tool_use",
        "max_tokens",
        "content_filtered",
        (botocore.exceptions.ClientError,),
    ),
]
on_each_wire = pytest.mark.parametrize("sdk", SDKS, ids=lambda sdk: sdk.ask.__name__)


@on_each_wire
@pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])
class TestLoop:
    def test_text(self, serve: Serve, sdk: Sdk, streamed: bool) -> None:
        heard = sdk.ask(serve(sdk.target), "text", streamed)
        assert heard == Heard(text="This is the mock's answer.", ending=sdk.finished)

    def test_structured_output(self, serve: Serve, sdk: Sdk, streamed: bool) -> None:
        assert_conforms(sdk.ask(serve(sdk.target), "output", streamed).text)

    def test_tool_call(self, serve: Serve, sdk: Sdk, streamed: bool) -> None:
        heard = sdk.ask(serve(sdk.target), "tool", streamed)
        assert_conforms(heard.arguments)
        assert (heard.text, heard.ending) == ("", sdk.called)

    def test_reasoning(self, serve: Serve, sdk: Sdk, streamed: bool) -> None:
        # OpenAI shows no reasoning on Chat.
        heard = sdk.ask(serve("deepseek" if sdk.ask is chat else sdk.target), "reasoning", streamed)
        assert (heard.reasoning, heard.text) == ("Working out the answer.", "This is the mock's answer.")

    def test_refusal(self, serve: Serve, sdk: Sdk, streamed: bool) -> None:
        heard = sdk.ask(serve(sdk.target, "--fault", "refusal"), "output", streamed)
        assert heard.ending == sdk.refused
        assert bool(heard.refusal) == (sdk.refused == sdk.finished)

    @pytest.mark.parametrize("feature", ["output", "tool"])
    def test_truncation(self, serve: Serve, sdk: Sdk, streamed: bool, feature: str) -> None:
        assert sdk.ask(serve(sdk.target, "--fault", "truncation"), feature, streamed).ending == sdk.truncated

    @pytest.mark.parametrize(
        "fault, words", [("rate-limit", "Rate limit"), ("server-error", "Internal server")]
    )
    def test_error(self, serve: Serve, sdk: Sdk, streamed: bool, fault: str, words: str) -> None:
        with pytest.raises(sdk.errors, match=words):
            sdk.ask(serve(sdk.target, "--fault", fault), "text", streamed)


@on_each_wire
def test_error_in_a_stream(serve: Serve, sdk: Sdk) -> None:
    with pytest.raises(sdk.errors, match="Overloaded"):
        sdk.ask(serve(sdk.target, "--fault", "error-in-success"), "text", True)


def test_failed_response(serve: Serve) -> None:
    with pytest.raises(FailedResponse, match="Overloaded"):
        responses(serve("openai", "--fault", "error-in-success"), "text", False)


@pytest.mark.parametrize("target", ["cerebras", "deepseek", "llamacpp", "mistral", "ollama", "vllm", "xai"])
def test_other_providers_of_chat(serve: Serve, target: str) -> None:
    origin = serve(target)
    for streamed in (False, True):
        assert chat(origin, "text", streamed).text
        assert_conforms(chat(origin, "tool", streamed).arguments)


@pytest.mark.parametrize("target", ["azure", "xai"])
def test_other_providers_of_responses(serve: Serve, target: str) -> None:
    origin = serve(target)
    for streamed in (False, True):
        assert responses(origin, "reasoning", streamed).reasoning
        assert_conforms(responses(origin, "tool", streamed).arguments)


def test_two_choices_with_usage_and_logprobs(serve: Serve) -> None:
    client = openai_at(serve("openai"))
    request: Any = {"model": "gpt-4.1", "messages": [USER], "n": 2, "logprobs": True}
    whole = client.chat.completions.create(**request)
    with client.chat.completions.stream(**request, stream_options={"include_usage": True}) as stream:
        streamed: Any = stream.get_final_completion()
    assert streamed.usage == whole.usage and streamed.id != whole.id
    for reply in (whole, streamed):
        assert [choice.index for choice in reply.choices] == [0, 1]
        for choice in reply.choices:
            assert "".join(token.token for token in choice.logprobs.content) == choice.message.content
