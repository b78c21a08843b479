import pytest
from coat_agent import Forecast, ask

SCRIPT = {
    "tools": [{"name": "weather", "parameters": Forecast}],
    "rules": [
        {"when": {"result": "rain"}, "text": "Take a coat."},
        {"when": {"says": "Oslo"}, "calls": [{"name": "weather", "arguments": {"days": {"Oslo": 2}}}]},
    ],
}


@pytest.mark.parametrize("target", ["openai", "anthropic", "gemini"])
def test_it_advises_a_coat(llm_mock, target):
    mock = llm_mock(target, SCRIPT)
    assert ask("What shall I wear in Oslo?", target, mock.base_url) == "Take a coat."
    assert mock.requests[-1]["messages"][-1] == {"role": "tool", "tool": "weather", "text": "Oslo: rain"}
    mock.assert_done()
