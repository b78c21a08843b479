"""The fixture `llm_mock`, which pytest finds by an entry point."""

from collections.abc import Iterator
from contextlib import ExitStack

import pytest

from .mock import Mock, Scenario, StartMock


@pytest.fixture
def llm_mock() -> Iterator[StartMock]:
    """Starts a mock provider of this test's own: `llm_mock("openai", scenario).base_url`."""
    with ExitStack() as mocks:

        def start(target: str, scenario: Scenario | None = None, *, seed: int = 0) -> Mock:
            return mocks.enter_context(Mock(target, scenario, seed=seed))

        yield start
