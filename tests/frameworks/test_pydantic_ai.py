import asyncio

import httpx2
import pytest
from plans import PLANS, Plan, asking_for, assert_history_encoded, assert_long_field_streamed
from pydantic_ai import Agent, Tool
from pydantic_ai.messages import PartDeltaEvent, ToolCallPartDelta
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.google import GoogleProvider
from pydantic_ai.providers.openai import OpenAIProvider
from schemalect.transport import AsyncTransport

MODELS = {
    "chat": ("openai", OpenAIChatModel, "gpt-4.1", OpenAIProvider, "/v1"),
    "responses": ("openai", OpenAIResponsesModel, "gpt-4.1", OpenAIProvider, "/v1"),
    "anthropic": ("anthropic", AnthropicModel, "claude-sonnet-4-6", AnthropicProvider, ""),
    "gemini": ("gemini", GoogleModel, "gemini-3.5-flash-lite", GoogleProvider, ""),
}


async def converse(name, mocks, transport, strict):
    target, model_class, model, provider_class, path = MODELS[name]
    plans, pieces, history = [], [], []

    def plan(plan: Plan) -> str:
        plans.append(plan)
        return "Done."

    async def listen(_, events):
        async for event in events:
            if isinstance(event, PartDeltaEvent) and isinstance(event.delta, ToolCallPartDelta):
                pieces.append(event.delta.args_delta or "")

    http_client = httpx2.AsyncClient(transport=transport, timeout=600)
    provider = provider_class(api_key="any", base_url=mocks[target] + path, http_client=http_client)
    agent = Agent(model_class(model, provider=provider), tools=[Tool(plan, strict=strict)], retries=0)
    for wanted in PLANS:
        result = await agent.run(
            asking_for(wanted, target), message_history=history, event_stream_handler=listen
        )
        history = result.all_messages()
    assert plans == PLANS
    return pieces


@pytest.mark.parametrize("name", MODELS)
def test_two_tool_turns(name, mocks):
    target = MODELS[name][0]
    pieces = asyncio.run(converse(name, mocks, AsyncTransport(target, strict=True), strict=False))
    assert_history_encoded(mocks[target], target)
    # Gemini sends a call whole.
    if target != "gemini":
        assert_long_field_streamed(pieces)


@pytest.mark.filterwarnings("ignore::Warning")
@pytest.mark.parametrize(
    ("name", "cause"),
    [("chat", "cannot use this tuple"), ("responses", "cannot use this tuple"), ("anthropic", "max retries")],
)
def test_it_fails_without_us(name, cause, mocks):
    """On Gemini it does not, since the mock takes all that this class has."""
    with pytest.raises(Exception, match=cause):
        asyncio.run(converse(name, mocks, None, strict=True))
