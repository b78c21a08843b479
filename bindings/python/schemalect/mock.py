"""A mock provider within this process. With pytest, the fixture `llm_mock` starts and closes it."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypedDict

from . import _native
from ._text import dumps
from ._values import plain_tool

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = [
    "Call",
    "Message",
    "Mock",
    "Report",
    "Rule",
    "Scenario",
    "SeenRequest",
    "StartMock",
    "Step",
    "When",
]


class _Named(TypedDict):
    name: str


class Call(_Named, total=False):
    arguments: Any
    invalid: bool


class Step(TypedDict, total=False):
    """One answer. What is left out, the mock makes up."""

    text: str
    value: Any
    calls: Sequence[Call]
    fault: Literal[
        "refusal", "truncation", "cut", "stall", "error-in-success", "rate-limit", "server-error",
        "fenced", "wrong-case", "unenforced",
    ]  # fmt: skip
    quirks: Sequence[str]
    response: Mapping[str, Any]


class When(TypedDict, total=False):
    says: str
    pattern: str
    model: str
    tool: str
    result_of: str
    result: str
    turn: int


class Rule(Step, total=False):
    """A step for the requests that have all of `when`."""

    when: When
    times: int


class Scenario(TypedDict, total=False):
    """With your `tools` and `schema`, calls and values are written in your shape."""

    rules: Sequence[Rule]
    recordings: Sequence[Mapping[str, Any]]
    steps: Sequence[Step]
    otherwise: Step
    tools: Sequence[object]
    schema: object


class _Said(TypedDict):
    role: Literal["system", "user", "assistant", "tool"]
    text: str


class Message(_Said, total=False):
    """A message, in the same form on every wire."""

    calls: list[Call]
    tool: str


class SeenRequest(TypedDict):
    path: str
    body: Any
    status: int
    model: str | None
    messages: list[Message]
    tools: list[str]
    reply: Message | None
    refusal: str | None
    answered_by: str | None


class Report(TypedDict):
    """How a scenario and the requests so far fall short of each other."""

    unused: list[str]
    unmatched: list[str]
    failures: list[str]


class Mock:
    """It serves on a free port of loopback until it is closed. `base_url` is for the provider's SDK."""

    api_key = "unused"

    def __init__(self, target: str, scenario: Scenario | None = None, *, seed: int = 0) -> None:
        self._native = _native.Mock(target, seed)
        self.base_url = self._native.base_url()
        self.play(scenario or {})

    def play(self, scenario: Scenario) -> None:
        """Plays a scenario, in place of what is left of the last."""
        tools = {"tools": list(map(plain_tool, scenario["tools"]))} if "tools" in scenario else {}
        self._native.control("PUT", "scenario", dumps({**scenario, **tools}))

    @property
    def requests(self) -> list[SeenRequest]:
        """The latest requests, oldest first."""
        requests: list[SeenRequest] = json.loads(self._native.control("GET", "requests", ""))
        return requests

    @property
    def report(self) -> Report:
        report: Report = json.loads(self._native.control("GET", "report", ""))
        return report

    def assert_done(self) -> None:
        """Fails unless the whole scenario was used, and it answered every request."""
        self._needs_none("failures", "unused", "unmatched")

    def close(self) -> None:
        """Stops it. It fails if the scenario asked for what no provider could have sent."""
        self._native.close()
        self._needs_none("failures")

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _needs_none(self, *kinds: Literal["failures", "unused", "unmatched"]) -> None:
        report = self.report
        if lines := [f"{kind}: {line}" for kind in kinds for line in report[kind]]:
            raise AssertionError("the mock's scenario did not play out:\n" + "\n".join(lines))


class StartMock(Protocol):
    """The type of the fixture `llm_mock`."""

    def __call__(self, target: str, scenario: Scenario | None = None, *, seed: int = 0) -> Mock: ...
