"""The transports, open strings, and the forms that a schema may have. The responses here are synthetic."""

import asyncio
import gzip
import json
import unittest
from collections.abc import Iterator
from typing import Any

import httpx2
import schemalect
from pydantic import BaseModel, TypeAdapter
from schemalect.transport import AsyncTransport, Transport
from typing_extensions import assert_type

URL = "http://127.0.0.1/v1/chat/completions"
SCHEMA = {
    "type": "object",
    "properties": {"seats": {"type": "object", "additionalProperties": {"type": "integer"}}},
}
MAPPED = {"choices": [{"message": {"content": '{"seats":{"hall":[]}}'}}]}


def asking(schema: object) -> dict[str, Any]:
    return {
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "a", "strict": True, "schema": schema},
        }
    }


def compressed_reply(request: httpx2.Request) -> httpx2.Response:
    assert b'"key"' in request.content and int(request.headers["content-length"]) == len(request.content)
    body = json.dumps({"choices": [{"message": {"content": '{"seats": [{"key": "hall", "value": []}]}'}}]})
    return httpx2.Response(
        200, headers={"content-encoding": "gzip"}, stream=httpx2.ByteStream(gzip.compress(body.encode()))
    )


class Endless(httpx2.SyncByteStream):
    is_closed = False

    def __iter__(self) -> Iterator[bytes]:
        while True:
            yield b": more\n\n"

    def close(self) -> None:
        self.is_closed = True


class Transports(unittest.TestCase):
    def client(self, handler: Any) -> httpx2.Client:
        return httpx2.Client(transport=Transport("openai", transport=httpx2.MockTransport(handler)))

    def test_a_whole_reply_comes_back_with_its_faults(self) -> None:
        with self.assertLogs("schemalect") as log:
            response = self.client(compressed_reply).post(URL, json=asking(SCHEMA))
        self.assertEqual(response.json(), MAPPED)
        self.assertIn("fault at /seats/hall", log.output[0])
        self.assertEqual(json.loads(response.headers["x-schemalect-notes"])[0]["path"], "/seats/hall")

    def test_the_same_asynchronously(self) -> None:
        client = httpx2.AsyncClient(
            transport=AsyncTransport("openai", transport=httpx2.MockTransport(compressed_reply))
        )
        with self.assertLogs("schemalect"):
            self.assertEqual(asyncio.run(client.post(URL, json=asking(SCHEMA))).json(), MAPPED)

    def test_any_other_request_passes_and_an_unreadable_schema_is_not_sent(self) -> None:
        client = self.client(lambda request: httpx2.Response(418, stream=httpx2.ByteStream(request.content)))
        self.assertEqual(
            client.post("http://127.0.0.1/v1/embeddings", json=asking(SCHEMA)).json(), asking(SCHEMA)
        )
        refused = client.post(URL, json=asking({"$ref": "#/gone"}))
        self.assertEqual(refused.status_code, 400)
        self.assertIn("leads nowhere", refused.json()["error"]["message"])

    def test_a_reader_that_leaves_closes_the_stream(self) -> None:
        source = Endless()
        client = self.client(
            lambda _: httpx2.Response(200, headers={"content-type": "text/event-stream"}, stream=source)
        )
        with client.stream("POST", URL, json=asking(SCHEMA)) as response:
            self.assertEqual(next(response.iter_bytes()), b": more\n\n")
        self.assertTrue(source.is_closed)


class Cat(BaseModel):
    lives: int


class Dog(BaseModel):
    tricks: list[str]


class Schemas(unittest.TestCase):
    def test_a_type_adapter(self) -> None:
        compiled = schemalect.compile(TypeAdapter(dict[str, int]), "openai")
        value = compiled.decode(compiled.encode({"hall": 80})).value
        self.assertEqual(assert_type(value, dict[str, int]), {"hall": 80})
        cats = schemalect.compile_list(TypeAdapter(Cat), "gemini")
        self.assertEqual(cats.decode('[{"lives": 9}]').value, [Cat(lives=9)])

    def test_a_union(self) -> None:
        compiled = schemalect.compile(Cat | Dog, "openai")
        self.assertEqual(compiled.decode(compiled.encode(Dog(tricks=[]))).value, Dog(tricks=[]))

    def test_an_open_string_grows_and_its_operation_comes_when_it_closes(self) -> None:
        stream = schemalect.compile(Dog, "openai").stream()
        stream.push('{"tricks": ["si')
        self.assertEqual(stream.partial, {"tricks": ["si"]})
        self.assertEqual(stream.push("t"), [])
        self.assertEqual(stream.partial, {"tricks": ["sit"]})
        self.assertEqual(stream.push('", "r'), [{"op": "add", "path": "/tricks/0", "value": "sit"}])
        self.assertEqual(stream.partial, {"tricks": ["sit", "r"]})
