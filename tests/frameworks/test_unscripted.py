"""Default agents end against a mock that has no script."""

import agents
import pytest
from coat_agent import model_at
from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from openai import AsyncOpenAI, OpenAI
from pydantic import BaseModel
from pydantic_ai import Agent, PromptedOutput
from schemalect.mock import Mock


class Advice(BaseModel):
    city: str
    needs_coat: bool


@pytest.fixture
def called():
    return []


@pytest.fixture
def tools(called):
    def weather(city: str) -> str:
        """Gives the weather."""
        called.append("weather")
        return "Rain."

    def clock(timezone: str) -> str:
        """Tells the time."""
        called.append("clock")
        return "Noon."

    return [weather, clock]


@pytest.mark.parametrize("target", ["openai", "anthropic", "gemini"])
@pytest.mark.parametrize(
    "output_type", [str, Advice, PromptedOutput(Advice)], ids=["text", "tool", "prompted"]
)
def test_pydantic_ai(llm_mock, target, output_type, tools, called):
    agent = Agent(model_at(target, llm_mock(target).base_url), tools=tools, output_type=output_type)
    assert isinstance(agent.run_sync("Advise me.").output, str if output_type is str else Advice)
    assert called == ["weather", "clock"]


@pytest.mark.parametrize("target", ["openai", "anthropic"])
@pytest.mark.parametrize(
    "response_format", [None, Advice, ToolStrategy(Advice)], ids=["text", "default", "tool"]
)
def test_langchain(llm_mock, target, response_format, tools, called):
    model_class, name = {
        "openai": (ChatOpenAI, "gpt-4.1"),
        "anthropic": (ChatAnthropic, "claude-sonnet-4-6"),
    }[target]
    model = model_class(model=name, api_key="any", base_url=llm_mock(target).base_url)
    result = create_agent(model, tools, response_format=response_format).invoke({"messages": ["Advise me."]})
    assert isinstance(result.get("structured_response"), Advice) == (response_format is not None)
    assert called == ["weather", "clock"]


@pytest.mark.parametrize("output_type", [str, Advice])
@pytest.mark.parametrize("is_stored", [False, True])
def test_openai_agents(llm_mock, output_type, is_stored, tools, called):
    agents.set_tracing_disabled(True)
    model = agents.OpenAIResponsesModel(
        "gpt-4.1", AsyncOpenAI(api_key="any", base_url=llm_mock("openai").base_url)
    )
    agent = agents.Agent(
        "adviser", model=model, tools=list(map(agents.function_tool, tools)), output_type=output_type
    )
    result = agents.Runner.run_sync(agent, "Advise me.", auto_previous_response_id=is_stored)
    assert isinstance(result.final_output, output_type)
    assert called == ["weather", "clock"]


def test_a_script_that_no_provider_could_follow_fails_even_if_the_app_hides_it():
    mock = Mock("openai", {"steps": [{"calls": [{"name": "nothing"}]}]})
    with pytest.raises(Exception, match="the script calls `nothing`"):
        OpenAI(api_key=mock.api_key, base_url=mock.base_url).responses.create(model="any", input="Go")
    with pytest.raises(AssertionError, match="step 1"):
        mock.close()
