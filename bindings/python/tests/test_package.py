"""Uses the installed package, with the official OpenAI SDK against the package's own mock."""

import json
import os
import pickle
import re
import signal
import subprocess
import sys
import unittest
from datetime import date
from importlib.metadata import metadata
from typing import Any

import schemalect
from openai import BadRequestError, OpenAI
from openai.types.chat import ChatCompletionUserMessageParam
from openai.types.shared_params import ResponseFormatJSONSchema
from pydantic import BaseModel, field_validator
from typing_extensions import assert_type

MESSAGES: list[ChatCompletionUserMessageParam] = [{"role": "user", "content": "Plan a launch."}]


class Event(BaseModel, strict=True):
    title: str
    day: date
    seats: dict[str, int]

    @field_validator("title")
    @classmethod
    def is_named(cls, title: str) -> str:
        if title == "TBD":
            raise ValueError("name it")
        return title


def wire_event(title: str, seats: object = 80) -> dict[str, Any]:
    return {"title": title, "day": "2027-03-01", "seats": [{"key": "a/b", "value": seats}]}


def format_of(schema: dict[str, Any]) -> ResponseFormatJSONSchema:
    return {"type": "json_schema", "json_schema": {"name": "event", "strict": True, "schema": schema}}


def start_mock() -> tuple[subprocess.Popen[str], str]:
    mock = subprocess.Popen(["schemalect", "mock", "--target", "openai"], stdout=subprocess.PIPE, text=True)
    assert mock.stdout
    with mock.stdout:
        return mock, mock.stdout.readline().strip().removesuffix("/v1") + "/v1"


class AgainstTheMock(unittest.TestCase):
    def setUp(self) -> None:
        self.mock, self.url = start_mock()
        self.addCleanup(self.mock.wait)
        self.addCleanup(self.mock.kill)
        client = OpenAI(base_url=self.url, api_key="unused")
        self.addCleanup(client.close)
        self.create = client.chat.completions.create

    def test_the_readme_example_runs(self) -> None:
        [example] = re.findall(
            r"```python\n(.*?)```", str(metadata("schemalect").json["description"]), re.DOTALL
        )
        environment = os.environ | {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": "unused"}
        subprocess.run([sys.executable, "-c", example], env=environment, check=True)

    def test_the_schema_as_written_is_refused(self) -> None:
        self.assertIn("error", [finding["severity"] for finding in schemalect.check(Event, "openai")])
        with self.assertRaises(BadRequestError):
            self.create(
                model="gpt-5", messages=MESSAGES, response_format=format_of(Event.model_json_schema())
            )

    def test_a_stream_builds_the_value(self) -> None:
        compiled = schemalect.compile(Event, "openai")
        stream, wanted = compiled.stream(), format_of(compiled.wire_schema)
        for chunk in self.create(model="gpt-5", messages=MESSAGES, response_format=wanted, stream=True):
            for choice in chunk.choices:
                stream.push(choice.delta.content or "")
        event = assert_type(stream.finish().value, Event)
        self.assertEqual(stream.partial, event.model_dump(mode="json"))

    def test_a_tool_call_maps_back(self) -> None:
        toolset = schemalect.compile_tools(
            [{"name": "events.plan", "parameters": Event}], "openai", wire="openai-chat"
        )
        reply = self.create(
            model="gpt-5", messages=MESSAGES, tools=toolset.wire_tools, tool_choice="required"
        )
        call = (reply.choices[0].message.tool_calls or [])[0]
        assert call.type == "function"
        tool = toolset.by_wire_name(call.function.name)
        self.assertEqual(tool.name, "events.plan")
        self.assertIsInstance(tool.schema.decode(call.function.arguments).value, Event)

    def test_ctrl_c_ends_the_command(self) -> None:
        self.mock.send_signal(signal.SIGINT)
        self.assertEqual(self.mock.wait(10), -signal.SIGINT)


class OnItsOwn(unittest.TestCase):
    def test_dicts_and_large_integers(self) -> None:
        schema = {"type": "object", "properties": {"id": {"type": "integer"}, "note": {"type": "string"}}}
        compiled = schemalect.compile(schema, "openai")
        self.assertEqual(schemalect.normalize(schema, "openai"), compiled.wire_schema)
        self.assertTrue(compiled.changes)
        value = {"id": 2**80 + 1}
        self.assertEqual(compiled.encode(value), value | {"note": None})
        self.assertEqual(compiled.decode(compiled.encode(value)).value, value)

    def test_normalize_reads_a_dict_as_its_text(self) -> None:
        values: list[object] = [1, -(2**63), 2**80, 1.0, 1e300, True, None, "", 'é"\n\0', (1, 2), {1: [{}]}]
        for value in values:
            schema = {"properties": {"ü": {"enum": [value, "b"]}, "n": {"default": value, "minimum": 0.5}}}
            for target in ["openai", "anthropic", "gemini", "gemini-openapi", "openai-compatible"]:
                with self.subTest(value=value, target=target):
                    expected = schemalect.compile(json.loads(json.dumps(schema)), target).wire_schema
                    # Unlike `==`, this tells 1 from 1.0 and True, and sees the order of keys.
                    self.assertEqual(repr(schemalect.normalize(schema, target)), repr(expected))

    def test_normalize_shares_no_container(self) -> None:
        word = {"type": "string", "enum": ["a", "b"]}
        wire = schemalect.normalize({"properties": {"x": word, "y": word}}, "openai-compatible")
        wire["properties"]["x"]["enum"].clear()
        self.assertEqual([word["enum"], wire["properties"]["y"]["enum"]], [["a", "b"]] * 2)

    def test_normalize_holds_a_dict_to_the_limits(self) -> None:
        deep: dict[str, Any] = {}
        for _ in range(120):
            deep = {"items": deep}
        for schema, limit in [(deep, "120 levels"), ({"description": "a" * 2**25}, str(2**25))]:
            self.assertRaisesRegex(schemalect.SchemaError, limit, schemalect.normalize, schema, "openai")

    def test_a_part_that_is_no_json_is_named_by_its_place(self) -> None:
        cycle: dict[str, Any] = {}
        cycle["anyOf"] = [cycle, cycle]
        deep: dict[str, Any] = {}
        for _ in range(100_000):
            deep = {"not": deep}
        faults: list[tuple[dict[str, Any], type[Exception], str]] = [
            (
                {"properties": {"a/b": {"minimum": float("nan")}}},
                ValueError,
                "^/properties/a~1b/minimum: nan",
            ),
            ({"enum": [1, date(2026, 1, 1)]}, TypeError, "^/enum/1: an instance of date"),
            ({"default": {(1, 2): 3}}, TypeError, r"^/default: the key \(1, 2\)"),
            (cycle, ValueError, "^/anyOf/0: the value holds itself"),
            (deep, ValueError, "120 levels"),
        ]
        for schema, kind, message in faults:
            self.assertRaisesRegex(kind, message, schemalect.normalize, schema, "openai")

    def test_a_wire_schema_may_nest_more_deeply_than_its_source(self) -> None:
        schema: dict[str, Any] = {"type": "string"}
        for _ in range(70):
            schema = {"type": "object", "additionalProperties": schema}
        wire = schemalect.compile(schema, "anthropic").wire_schema
        self.assertEqual(schemalect.normalize(schema, "anthropic"), wire)

    def test_instances_go_both_ways(self) -> None:
        compiled, wire = schemalect.compile(Event, "openai"), wire_event("Launch", 2**80 + 1)
        self.assertEqual(compiled.encode(compiled.decode(wire).value), wire)

    def test_each_layer_names_its_fields(self) -> None:
        for reply, layer, path in [
            ("no", "extract", ""),
            (json.dumps(wire_event("Launch", "many")), "validate", "/seats/a~1b"),
            (json.dumps(wire_event("TBD")), "business-rule", "/title"),
        ]:
            with self.subTest(layer), self.assertRaises(schemalect.DecodeError) as caught:
                schemalect.compile(Event, "openai").decode(reply)
            error = pickle.loads(pickle.dumps(caught.exception))
            self.assertEqual((error.layer, error.errors[0].path, error.raw), (layer, path, reply))

    def test_other_errors(self) -> None:
        self.assertRaisesRegex(schemalect.SchemalectError, "unknown target", schemalect.compile, {}, "nobody")
        self.assertRaises(schemalect.SchemaError, schemalect.normalize, {"$ref": "#/nowhere"}, "openai")
        self.assertRaises(schemalect.EncodeError, schemalect.compile({"type": "string"}, "openai").encode, 1)

    def test_elements_come_as_they_close(self) -> None:
        stream = schemalect.compile_list(Event, "gemini").stream()
        first = {"title": "Café", "day": "2027-03-01", "seats": {"a/b": 1}}
        for byte in f"[{json.dumps(first, ensure_ascii=False)},".encode():
            stream.push(bytes([byte]))
        self.assertEqual([event.title for event in stream.elements()], ["Café"])
        self.assertEqual(stream.partial, [first])
        stream.push(json.dumps(first | {"title": "TBD"}) + "]")
        with self.assertRaises(schemalect.DecodeError) as caught:
            list(stream.elements())
        self.assertEqual(caught.exception.errors[0].path, "/1/title")

    def test_a_tool_without_arguments(self) -> None:
        toolset = schemalect.compile_tools([{"type": "function", "function": {"name": "ping"}}], "openai")
        self.assertEqual(toolset.by_wire_name("ping").schema.decode("{}").value, {})
        self.assertRaises(schemalect.DecodeError, toolset.by_wire_name, "pong")
