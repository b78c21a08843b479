"""Times the installed Python package, and OpenAI's helper, on a file with a schema a line."""

import copy
import json
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import schemalect
from openai.lib._pydantic import _ensure_strict_json_schema

ROW = {
    "type": "object",
    "properties": {
        "name": {"type": "string"},
        "note": {"type": "string"},
        "seats": {"type": "object", "additionalProperties": {"type": "integer"}},
    },
    "required": ["name", "seats"],
}
ROWS = schemalect.compile_list(ROW, "openai")
REPLY = json.dumps(ROWS.encode([{"name": f"row {n}", "seats": {"hall": n}} for n in range(100)]))
PIECES = [REPLY[start : start + 16] for start in range(0, len(REPLY), 16)]


def helper(schema: Any) -> None:
    own = copy.deepcopy(schema)  # The helper changes its argument.
    # It gives up on some schemas, which only saves it time.
    with suppress(TypeError, ValueError, KeyError, AssertionError, RecursionError):
        _ensure_strict_json_schema(own, path=(), root=own)


def normalize(schema: Any) -> None:
    with suppress(schemalect.SchemaError):
        schemalect.normalize(schema, "openai")


def compile_schema(schema: Any) -> None:
    with suppress(schemalect.SchemaError):
        _ = schemalect.compile(schema, "openai").wire_schema


def stream(pieces: list[str]) -> None:
    decoder = ROWS.stream()
    for piece in pieces:
        decoder.push(piece)
    decoder.finish()


def report(label: str, work: Callable[[Any], object], inputs: Sequence[object]) -> None:
    def seconds() -> float:
        start = time.perf_counter()
        for own in inputs:
            work(own)
        return time.perf_counter() - start

    best = min(seconds() for _ in range(3))
    print(f"{label:<36}{best:8.3f} s{best / len(inputs) * 1e6:10.1f} µs each")


if __name__ == "__main__":
    schemas = [json.loads(line) for line in Path(sys.argv[1]).read_bytes().splitlines()]
    report("OpenAI's helper, with a deep copy", helper, schemas)
    report("normalize", normalize, schemas)
    report("compile", compile_schema, schemas)
    report(f"decode {len(REPLY)} bytes", ROWS.decode, [REPLY] * 200)
    report(f"stream them in {len(PIECES)} pieces", stream, [PIECES] * 200)
