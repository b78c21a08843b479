"""Times the installed Python package beside its peers in one run, and prints a Markdown table of ratios.

Usage: python_package.py SCHEMAS [CHANGES...]. SCHEMAS is a file with a schema a line, and each of CHANGES
a .jsonl.gz with an `old` and a `new` schema a line. It needs python_requirements.txt.
"""

import contextlib
import copy
import gzip
import json
import sys
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import json_repair
import jsoncompat
import schemalect
from anthropic import transform_schema
from baml_py import BamlRuntime
from openai.lib._pydantic import _ensure_strict_json_schema
from pydantic import BaseModel
from schemalect.testing import assert_compatible

BAML = """
class Row {
  name string
  rank int
  state "open" | "done"
  tags string[]
  note string?
}
class Table {
  rows Row[]
}
function Read() -> Table {
  client "openai/never-called"
  prompt #""#
}
"""


class Row(BaseModel):
    name: str
    rank: int
    state: Literal["open", "done"]
    tags: list[str]
    note: str | None = None


class Table(BaseModel):
    rows: list[Row]


TABLE = schemalect.compile(Table, "openai")


def compare(
    work: str, ours: Callable[[], object], peer: str, theirs: Callable[[], object], each: int = 1
) -> None:
    """The two take turns, so that a busy moment of the machine hits both."""
    timers = [timeit.Timer(ours), timeit.Timer(theirs)]
    counts = [timer.autorange()[0] for timer in timers]
    turns = [
        [timer.timeit(count) / count for timer, count in zip(timers, counts, strict=True)] for _ in range(5)
    ]
    own, other = (min(times) / each * 1e6 for times in zip(*turns, strict=True))
    print(f"| {work} | {own:,.1f} µs | {peer}: {other:,.1f} µs | {other / own:.2f}x |", flush=True)


def openai_helper(schema: Any) -> object:
    own = copy.deepcopy(schema)  # The helper changes its argument.
    return _ensure_strict_json_schema(own, path=(), root=own)


def normalize(schemas: list[Any], target: str, peer: str, helper: Callable[[Any], object]) -> None:
    def is_taken_by_both(schema: Any) -> bool:
        try:
            helper(schema)
            schemalect.normalize(schema, target)
        except (TypeError, ValueError, LookupError, AssertionError, AttributeError, RecursionError):
            return False
        return True

    def each(work: Callable[[Any], object]) -> None:
        for schema in taken:
            work(schema)

    taken = list(filter(is_taken_by_both, schemas))
    work = f"`normalize` for `{target}`, mean of the {len(taken):,} that both take"
    compare(
        work,
        lambda: each(lambda own: schemalect.normalize(own, target)),
        peer,
        lambda: each(helper),
        len(taken),
    )


def reply_of(count: int) -> str:
    rows = [
        {
            "name": f"Row {n}",
            "rank": n,
            "state": "open",
            "tags": ["one", "two"],
            "note": "Soon" if n % 2 else None,
        }
        for n in range(1, count + 1)
    ]
    return json.dumps({"rows": rows})


def decode(count: int) -> None:
    reply = reply_of(count)
    assert TABLE.decode(reply).value == Table.model_validate_json(reply)
    work = f"`decode` to a model, rows: {count:,}"
    compare(
        work, lambda: TABLE.decode(reply), "`model_validate_json`", lambda: Table.model_validate_json(reply)
    )


def decode_faulty(count: int) -> None:
    """A synthetic reply with prose, a fence, single quotes and trailing commas."""
    sound = reply_of(count)
    reply = "Here it is:\n```json\n" + sound.replace('"', "'").replace("]", ",]") + "\n```"
    runtime = BamlRuntime.from_files("baml", {"main.baml": BAML}, {})
    context, types = runtime.create_context_manager(), sys.modules[__name__]
    peers: dict[str, Callable[[], object]] = {
        "BAML": lambda: runtime.parse_llm_response(
            "Read", reply, types, types, types, False, context, None, None, {}
        ),
        "`json_repair`": lambda: Table.model_validate(json_repair.loads(reply)),
    }
    for peer, theirs in peers.items():
        assert TABLE.decode(reply).value == theirs() == Table.model_validate_json(sound)
        compare(f"`decode` of a faulty reply, rows: {count:,}", lambda: TABLE.decode(reply), peer, theirs)


def without_draft(schema: Any) -> Any:
    """`jsoncompat` refuses a schema that names an older draft."""
    return (
        {key: part for key, part in schema.items() if key != "$schema"}
        if isinstance(schema, dict)
        else schema
    )


def diff(work: str, files: list[Path]) -> None:
    def ours(old: Any, new: Any) -> None:
        with contextlib.suppress(AssertionError):
            assert_compatible(old, new)

    def theirs(old: Any, new: Any) -> None:
        jsoncompat.check_compat(json.dumps(old), json.dumps(new), "both")

    def each(judge: Callable[[Any, Any], None]) -> None:
        for old, new in pairs:
            judge(old, new)

    pairs: list[tuple[Any, Any]] = []
    for file in files:
        for case in map(json.loads, gzip.decompress(file.read_bytes()).splitlines()):
            pair = without_draft(case["old"]), without_draft(case["new"])
            with contextlib.suppress(ValueError, schemalect.SchemalectError):
                theirs(*pair)
                ours(*pair)
                pairs.append(pair)
    compare(
        f"`assert_compatible` on {work}, mean of the {len(pairs):,} that both take",
        lambda: each(ours),
        "`jsoncompat`",
        lambda: each(theirs),
        len(pairs),
    )


if __name__ == "__main__":
    real = [json.loads(line) for line in Path(sys.argv[1]).read_bytes().splitlines()]
    print("| Python | Schemalect | Peer | Ratio |\n|---|--:|--:|--:|")
    normalize(real, "openai", "OpenAI's helper with its copy", openai_helper)
    normalize(real, "anthropic", "Anthropic's `transform_schema`", transform_schema)
    for size in (1, 100, 5_000):
        decode(size)
    for size in (1, 100):
        decode_faulty(size)
    if changes := list(map(Path, sys.argv[2:])):
        diff("all pairs", changes)
        for one in changes:
            diff(one.name, [one])
