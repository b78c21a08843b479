"""Plain data, with the keys that the command prints as JSON."""

from typing import Any, Literal, TypedDict

Use = Literal["output", "plain-output", "tool", "plain-tool"]
Nulls = Literal["auto", "merge", "distinct"]
Wire = Literal[
    "openai-chat",
    "openai-responses",
    "anthropic-messages",
    "gemini",
    "bedrock-converse",
    "ollama-chat",
    "gemini-interactions",
]


class Change(TypedDict):
    """One thing that was changed, at a JSON Pointer into the schema as written."""

    location: str
    rule: str
    effect: str
    warning: bool
    message: str


# One repaired field of a reply. `from` is a keyword, which rules out the class syntax.
Repair = TypedDict("Repair", {"path": str, "kind": str, "from": Any, "to": Any})


class Patch(TypedDict):
    """One JSON Patch operation."""

    op: Literal["add", "replace"]
    path: str
    value: Any


class Concern(TypedDict):
    """What one provider does about a finding."""

    target: str
    verdict: str
    evidence: str
    date: str
    fix: str | None


class Finding(TypedDict):
    """One fault of a schema, with every provider that it concerns."""

    rule: str
    severity: Literal["warning", "error"]
    tool: str | None
    location: str
    message: str
    targets: list[Concern]
