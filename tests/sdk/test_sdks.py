"""The providers' own Python packages, unmodified, against `schemalect mock`: helpers and tool loops."""

import json
from typing import Any

import anthropic
import openai
import pytest
from google import genai
from google.genai import errors, types
from support import (
    OPEN_OBJECT,
    QUESTION,
    SCHEMA,
    USER,
    Serve,
    anthropic_at,
    assert_conforms,
    assert_streamed,
    bedrock_at,
    gemini_at,
    openai_at,
)


@pytest.fixture
def openai_client(serve: Serve) -> openai.OpenAI:
    return openai_at(serve("openai"))


class TestOpenAIChat:
    @staticmethod
    def output(schema: Any) -> Any:
        spec = {"name": "weather", "strict": True, "schema": schema}
        return {
            "model": "gpt-5",
            "messages": [USER],
            "response_format": {"type": "json_schema", "json_schema": spec},
        }

    @staticmethod
    def tools(*history: Any) -> Any:
        tool = {"type": "function", "function": {"name": "weather", "strict": True, "parameters": SCHEMA}}
        return {"model": "gpt-5", "messages": [USER, *history], "tools": [tool]}

    def test_generate(self, openai_client: openai.OpenAI) -> None:
        reply = openai_client.chat.completions.create(**self.output(SCHEMA))
        assert_conforms(reply.choices[0].message.content)

    def test_stream(self, openai_client: openai.OpenAI) -> None:
        with openai_client.chat.completions.stream(**self.output(SCHEMA)) as stream:
            assert_streamed([event.delta for event in stream if event.type == "content.delta"])
            assert stream.get_final_completion().choices[0].finish_reason == "stop"

    @pytest.mark.parametrize("streamed", [False, True])
    def test_tool(self, openai_client: openai.OpenAI, streamed: bool) -> None:
        def ask(*history: Any) -> Any:
            if not streamed:
                return openai_client.chat.completions.create(**self.tools(*history)).choices[0]
            with openai_client.chat.completions.stream(**self.tools(*history)) as stream:
                return stream.get_final_completion().choices[0]

        message = ask().message
        (call,) = message.tool_calls
        assert call.function.name == "weather"
        assert_conforms(call.function.arguments)
        last = ask(message, {"role": "tool", "tool_call_id": call.id, "content": "Sunny"})
        assert last.finish_reason == "stop" and last.message.content

    def test_bad_schema(self, openai_client: openai.OpenAI) -> None:
        with pytest.raises(openai.BadRequestError, match="additionalProperties"):
            openai_client.chat.completions.create(**self.output(OPEN_OBJECT))


class TestOpenAIResponses:
    @staticmethod
    def output(schema: Any) -> Any:
        spec = {"type": "json_schema", "name": "weather", "strict": True, "schema": schema}
        return {"model": "gpt-5", "input": QUESTION, "text": {"format": spec}}

    @staticmethod
    def tools(*history: Any) -> Any:
        tool = {"type": "function", "name": "weather", "strict": True, "parameters": SCHEMA}
        return {"model": "gpt-5", "input": [USER, *history], "tools": [tool]}

    def test_generate(self, openai_client: openai.OpenAI) -> None:
        assert_conforms(openai_client.responses.create(**self.output(SCHEMA)).output_text)

    def test_stream(self, openai_client: openai.OpenAI) -> None:
        with openai_client.responses.stream(**self.output(SCHEMA)) as stream:
            assert_streamed([event.delta for event in stream if event.type == "response.output_text.delta"])
            assert_conforms(stream.get_final_response().output_text)

    @pytest.mark.parametrize("streamed", [False, True])
    def test_tool(self, openai_client: openai.OpenAI, streamed: bool) -> None:
        def ask(*history: Any) -> Any:
            if not streamed:
                return openai_client.responses.create(**self.tools(*history))
            with openai_client.responses.stream(**self.tools(*history)) as stream:
                return stream.get_final_response()

        output = ask().output
        (call,) = (item for item in output if item.type == "function_call")
        assert call.name == "weather"
        assert_conforms(call.arguments)
        last = ask(*output, {"type": "function_call_output", "call_id": call.call_id, "output": "Sunny"})
        assert last.status == "completed" and last.output_text

    def test_bad_schema(self, openai_client: openai.OpenAI) -> None:
        with pytest.raises(openai.BadRequestError, match="additionalProperties"):
            openai_client.responses.create(**self.output(OPEN_OBJECT))


class TestAnthropic:
    @pytest.fixture
    def client(self, serve: Serve) -> anthropic.Anthropic:
        return anthropic_at(serve("anthropic"))

    @staticmethod
    def request(*history: Any, **fields: Any) -> Any:
        return {"model": "claude-sonnet-4-5", "max_tokens": 1024, "messages": [USER, *history], **fields}

    def output(self, schema: Any) -> Any:
        return self.request(output_config={"format": {"type": "json_schema", "schema": schema}})

    def test_generate(self, client: anthropic.Anthropic) -> None:
        assert_conforms(client.messages.create(**self.output(SCHEMA)).content[-1].text)

    def test_stream(self, client: anthropic.Anthropic) -> None:
        with client.messages.stream(**self.output(SCHEMA)) as stream:
            assert_streamed(list(stream.text_stream))
            assert stream.get_final_message().stop_reason == "end_turn"

    @pytest.mark.parametrize("streamed", [False, True])
    def test_tool(self, client: anthropic.Anthropic, streamed: bool) -> None:
        def ask(*history: Any) -> Any:
            tool = {"name": "weather", "strict": True, "input_schema": SCHEMA}
            request = self.request(*history, tools=[tool])
            if not streamed:
                return client.messages.create(**request)
            with client.messages.stream(**request) as stream:
                return stream.get_final_message()

        content = ask().content
        (call,) = (block for block in content if block.type == "tool_use")
        assert call.name == "weather"
        assert_conforms(call.input)
        result = {"type": "tool_result", "tool_use_id": call.id, "content": "Sunny"}
        last = ask({"role": "assistant", "content": content}, {"role": "user", "content": [result]})
        assert last.stop_reason == "end_turn" and last.content[-1].text

    def test_bad_schema(self, client: anthropic.Anthropic) -> None:
        with pytest.raises(anthropic.BadRequestError, match="additionalProperties"):
            client.messages.create(**self.output(OPEN_OBJECT))


class TestGemini:
    MODEL = "gemini-3-flash-preview"

    @pytest.fixture
    def client(self, serve: Serve) -> genai.Client:
        return gemini_at(serve("gemini"))

    def output(self, **schema: Any) -> Any:
        config = {"response_mime_type": "application/json", **schema}
        return {"model": self.MODEL, "contents": QUESTION, "config": config}

    def test_generate(self, client: genai.Client) -> None:
        assert_conforms(client.models.generate_content(**self.output(response_json_schema=SCHEMA)).parsed)

    def test_stream(self, client: genai.Client) -> None:
        stream = client.models.generate_content_stream(**self.output(response_json_schema=SCHEMA))
        assert_streamed([chunk.text for chunk in stream if chunk.text])

    @pytest.mark.parametrize("streamed", [False, True])
    def test_tool(self, client: genai.Client, streamed: bool) -> None:
        tool = types.FunctionDeclaration(name="weather", parameters_json_schema=SCHEMA)
        config = types.GenerateContentConfig(tools=[types.Tool(function_declarations=[tool])])
        chat = client.chats.create(model=self.MODEL, config=config)

        def ask(message: Any) -> list[types.GenerateContentResponse]:
            return list(chat.send_message_stream(message)) if streamed else [chat.send_message(message)]

        (call,) = (call for chunk in ask(QUESTION) for call in chunk.function_calls or [])
        assert call.name == "weather"
        assert_conforms(call.args)
        last = ask(types.Part.from_function_response(name="weather", response={"sky": "Sunny"}))
        assert any(chunk.text for chunk in last) and not any(chunk.function_calls for chunk in last)

    def test_bad_schema(self, client: genai.Client) -> None:
        with pytest.raises(errors.ClientError, match="items") as refusal:
            client.models.generate_content(**self.output(response_schema={"type": "ARRAY"}))
        assert (refusal.value.code, refusal.value.status) == (400, "INVALID_ARGUMENT")


class TestBedrock:
    @pytest.fixture
    def client(self, serve: Serve) -> Any:
        return bedrock_at(serve("bedrock"))

    @staticmethod
    def request(*history: Any, **fields: Any) -> Any:
        messages = [{"role": "user", "content": [{"text": QUESTION}]}, *history]
        return {"modelId": "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "messages": messages, **fields}

    def output(self, schema: Any) -> Any:
        structure = {"jsonSchema": {"name": "weather", "schema": json.dumps(schema)}}
        return self.request(outputConfig={"textFormat": {"type": "json_schema", "structure": structure}})

    def tools(self, *history: Any) -> Any:
        spec = {"name": "weather", "strict": True, "inputSchema": {"json": SCHEMA}}
        return self.request(*history, toolConfig={"tools": [{"toolSpec": spec}]})

    @staticmethod
    def deltas(reply: Any, kind: str) -> list[Any]:
        deltas = (event.get("contentBlockDelta", {}).get("delta", {}) for event in reply["stream"])
        return [delta[kind] for delta in deltas if kind in delta]

    def test_generate(self, client: Any) -> None:
        assert_conforms(client.converse(**self.output(SCHEMA))["output"]["message"]["content"][-1]["text"])

    def test_stream(self, client: Any) -> None:
        assert_streamed(self.deltas(client.converse_stream(**self.output(SCHEMA)), "text"))

    def test_tool(self, client: Any) -> None:
        message = client.converse(**self.tools())["output"]["message"]
        (call,) = (block["toolUse"] for block in message["content"] if "toolUse" in block)
        assert call["name"] == "weather"
        assert_conforms(call["input"])
        result = {"toolResult": {"toolUseId": call["toolUseId"], "content": [{"text": "Sunny"}]}}
        last = client.converse(**self.tools(message, {"role": "user", "content": [result]}))
        assert last["stopReason"] == "end_turn"

    def test_streamed_tool(self, client: Any) -> None:
        deltas = self.deltas(client.converse_stream(**self.tools()), "toolUse")
        assert_streamed([delta["input"] for delta in deltas])

    def test_bad_schema(self, client: Any) -> None:
        with pytest.raises(client.exceptions.ValidationException, match="additionalProperties"):
            client.converse(**self.output(OPEN_OBJECT))
