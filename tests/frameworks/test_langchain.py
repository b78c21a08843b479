import httpx2
import pytest
import schemalect
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import HumanMessage
from langchain_core.tools import StructuredTool
from langchain_openai import ChatOpenAI
from plans import PLANS, Plan, asking_for, assert_history_encoded, assert_long_field_streamed
from schemalect.transport import Transport

MODELS = {"openai": (ChatOpenAI, "gpt-4.1", "/v1"), "anthropic": (ChatAnthropic, "claude-sonnet-4-6", "")}


def planner(plans):
    def plan(**fields):
        plans.append(Plan(**fields))
        return "Done."

    return StructuredTool.from_function(plan, description="Plans.", args_schema=Plan)


def converse(target, mocks, transport, strict):
    model_class, model, path = MODELS[target]
    plans, pieces, messages = [], [], []
    http_client = httpx2.Client(transport=transport)
    chat = model_class(model=model, api_key="any", base_url=mocks[target] + path, http_client=http_client)
    tool = planner(plans)

    def reply():
        first, *rest = chunks = list(chat.bind_tools([tool], strict=strict).stream(messages))
        pieces.extend(call["args"] or "" for chunk in chunks for call in chunk.tool_call_chunks)
        messages.append(sum(rest, first))
        return messages[-1]

    for wanted in PLANS:
        messages.append(HumanMessage(asking_for(wanted, target)))
        messages.extend([tool.invoke(call) for call in reply().tool_calls])
        reply()
    assert plans == PLANS
    return pieces


@pytest.mark.parametrize("target", MODELS)
def test_two_tool_turns(target, mocks):
    with pytest.raises(Exception, match="400"):
        converse(target, mocks, None, strict=True)
    assert_long_field_streamed(converse(target, mocks, Transport(target, strict=True), strict=None))
    assert_history_encoded(mocks[target], target)


def test_compile_tools_takes_its_tools():
    schema = schemalect.compile_tools([planner([])], "openai").by_wire_name("plan").schema
    assert schema.decode(asking_for(PLANS[0], "openai")).value.seats == PLANS[0].seats
