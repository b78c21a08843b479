"""What the SDKs call besides generation, and the paths that they use for the clouds."""

from typing import Any

import openai
import pytest
from google import genai
from google.genai import types
from google.oauth2.credentials import Credentials
from support import QUESTION, USER, Serve, anthropic_at, bedrock_at, gemini_at, openai_at


def vertex_at(origin: str) -> Any:
    credentials: Any = Credentials
    options = types.HttpOptions(base_url=origin, timeout=10_000)
    return genai.Client(
        vertexai=True,
        project="p",
        location="us-central1",
        credentials=credentials("test"),
        http_options=options,
    )


def test_openai(serve: Serve) -> None:
    client = openai_at(serve("openai"))
    assert [model.id for model in client.models.list()] == ["mock"]
    assert client.models.retrieve("org/name:1").id == "org/name:1"
    reply = client.responses.create(model="gpt-5", input=QUESTION)
    assert reply.usage and reply._request_id
    assert (
        client.responses.input_tokens.count(model="gpt-5", input=QUESTION).input_tokens
        == reply.usage.input_tokens
    )


@pytest.mark.parametrize("beta", [False, True])
def test_anthropic(serve: Serve, beta: bool) -> None:
    client: Any = anthropic_at(serve("anthropic"))
    client = client.beta if beta else client
    request = {"model": "claude-sonnet-4-5", "messages": [USER]}
    assert [model.id for model in client.models.list()] == ["mock"]
    assert client.models.retrieve("claude-sonnet-4-5").id == "claude-sonnet-4-5"
    reply = client.messages.create(**request, max_tokens=64)
    assert reply._request_id
    assert client.messages.count_tokens(**request).input_tokens == reply.usage.input_tokens


@pytest.mark.parametrize("target, folder", [("gemini", "models"), ("vertex", "publishers/google/models")])
def test_google(serve: Serve, target: str, folder: str) -> None:
    client: Any = (gemini_at if target == "gemini" else vertex_at)(serve(target))
    assert [model.name for model in client.models.list()] == [f"{folder}/mock"]
    assert len(client.models.list(config={"query_base": False})) == 1
    assert client.models.get(model="gemini-2.5-pro").name.endswith(f"{folder}/gemini-2.5-pro")
    request = {"model": "gemini-2.5-pro", "contents": QUESTION}
    reply = client.models.generate_content(**request, config={"candidate_count": 2})
    assert len(reply.candidates) == 2
    assert client.models.count_tokens(**request).total_tokens == reply.usage_metadata.prompt_token_count


def test_bedrock(serve: Serve) -> None:
    origin = serve("bedrock")
    catalogue, runtime = bedrock_at(origin, "bedrock"), bedrock_at(origin)
    assert [model["modelId"] for model in catalogue.list_foundation_models()["modelSummaries"]] == ["mock"]
    assert catalogue.get_foundation_model(modelIdentifier="a.b:0")["modelDetails"]["modelId"] == "a.b:0"
    arn = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc"
    prompt = {"messages": [{"role": "user", "content": [{"text": QUESTION}]}]}
    counted = runtime.count_tokens(modelId=arn, input={"converse": prompt})
    assert counted["inputTokens"] == runtime.converse(modelId=arn, **prompt)["usage"]["inputTokens"]


@pytest.mark.parametrize(
    "model", ["meta/llama", "publishers/meta/models/llama", "models/1", "projects/q/locations/l/endpoints/1"]
)
def test_vertex_models(serve: Serve, model: str) -> None:
    client = vertex_at(serve("vertex"))
    assert client.models.generate_content(model=model, contents=QUESTION).text
    assert any(chunk.text for chunk in client.models.generate_content_stream(model=model, contents=QUESTION))
    assert client.models.count_tokens(model=model, contents=QUESTION).total_tokens
    assert client.models.get(model=model).name.endswith(model.rpartition("/")[2])


@pytest.mark.parametrize("deployment", [None, "mine"])
def test_azure(serve: Serve, deployment: str | None) -> None:
    client = openai.AzureOpenAI(
        azure_endpoint=serve("azure"),
        azure_deployment=deployment,
        api_version="2025-04-01-preview",
        api_key="test",
        max_retries=0,
        _strict_response_validation=True,
    )
    assert client.chat.completions.create(model="mine", messages=[USER]).model == "mine"
    first, *rest = client.chat.completions.create(model="mine", messages=[USER], stream=True)
    assert not first.choices and all(chunk.choices for chunk in rest)
    assert client.responses.create(model="mine", input=QUESTION).output_text
    assert [model.id for model in client.models.list()] == ["mock"]
