"""What the tests share: a schema, a question, and the SDKs' clients with strict validation on."""

import json
from typing import Any, Protocol

import anthropic
import boto3
import botocore.config
import jsonschema_rs
import openai
from google import genai
from google.genai import types

SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        "city": {"type": "string"},
        "unit": {"type": "string", "enum": ["celsius", "fahrenheit"]},
        "days": {"type": "array", "items": {"type": "integer"}},
    },
    "required": ["city", "unit", "days"],
    "additionalProperties": False,
}
OPEN_OBJECT = {**SCHEMA, "additionalProperties": True}
QUESTION = "What is the weather?"
USER: Any = {"role": "user", "content": QUESTION}


class Serve(Protocol):
    def __call__(self, target: str, *options: str, command: str = "mock") -> str: ...


def assert_conforms(value: object) -> None:
    """Takes a value or its JSON text."""
    jsonschema_rs.validate(SCHEMA, json.loads(value) if isinstance(value, str) else value)


def assert_streamed(pieces: list[str]) -> None:
    assert len(pieces) > 1
    assert_conforms("".join(pieces))


def openai_at(origin: str) -> openai.OpenAI:
    return openai.OpenAI(
        base_url=f"{origin}/v1", api_key="test", max_retries=0, timeout=10, _strict_response_validation=True
    )


def anthropic_at(origin: str) -> anthropic.Anthropic:
    return anthropic.Anthropic(
        base_url=origin, api_key="test", max_retries=0, timeout=10, _strict_response_validation=True
    )


def gemini_at(origin: str) -> genai.Client:
    options = types.HttpOptions(base_url=origin, timeout=10_000)
    return genai.Client(vertexai=False, api_key="test", http_options=options)


def bedrock_at(origin: str, service: str = "bedrock-runtime") -> Any:
    session = boto3.Session(aws_access_key_id="test", aws_secret_access_key="test", region_name="us-east-1")
    config = botocore.config.Config(retries={"total_max_attempts": 1}, read_timeout=10)
    return session.client(service, endpoint_url=origin, config=config)
