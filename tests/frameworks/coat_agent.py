"""The app that test_coat_agent.py tests."""

import httpx2
from pydantic import BaseModel
from pydantic_ai import Agent
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.google import GoogleProvider
from pydantic_ai.providers.openai import OpenAIProvider
from schemalect.transport import AsyncTransport

MODELS = {
    "openai": (OpenAIResponsesModel, "gpt-4.1", OpenAIProvider),
    "anthropic": (AnthropicModel, "claude-sonnet-4-6", AnthropicProvider),
    "gemini": (GoogleModel, "gemini-3.5-flash-lite", GoogleProvider),
}


class Forecast(BaseModel):
    days: dict[str, int]


def weather(forecast: Forecast) -> str:
    return ", ".join(f"{city}: rain" for city in forecast.days)


def model_at(target, base_url, transport=None):
    model_class, name, provider_class = MODELS[target]
    http_client = httpx2.AsyncClient(transport=transport, timeout=600)
    return model_class(
        name, provider=provider_class(api_key="any", base_url=base_url, http_client=http_client)
    )


def ask(question, target, base_url):
    model = model_at(target, base_url, AsyncTransport(target, strict=True))
    return Agent(model, tools=[weather]).run_sync(question).output
