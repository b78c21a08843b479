"""Times work that once grew too fast, at two sizes, and prints a Markdown table.

Usage: growth.py BINARY. Ten times the input should take at most 15 times as long.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

PAGED_SERVER = Path(__file__).resolve().parent / "peers" / "paged_server.py"
STRING = {"type": "string"}

# The command's arguments and its input, for a size and an empty folder.
Job = Callable[[int, Path], tuple[list[str], str]]


def write(path: Path, value: Any) -> str:
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(value, separators=(",", ":")), encoding="utf-8")
    return str(path)


def closed(properties: dict[str, Any]) -> dict[str, Any]:
    rest = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **rest}


def equal_folders(size: int, folder: Path) -> tuple[list[str], str]:
    for side in ("old", "new"):
        for index in range(size):
            write(folder / side / f"{index}.json", closed({f"name{index}": STRING}))
    return ["diff", str(folder / "old"), str(folder / "new")], ""


def minified(*options: str) -> Job:
    def job(size: int, folder: Path) -> tuple[list[str], str]:
        properties = {f"name{index}": {"type": "string", "minLength": 1} for index in range(size)}
        return ["check", write(folder / "a.json", {"type": "object", "properties": properties}), *options], ""

    return job


def changed(schema_of: Callable[[int, str], Any]) -> Job:
    def job(size: int, folder: Path) -> tuple[list[str], str]:
        return [
            "diff",
            *(write(folder / f"{side}.json", schema_of(size, side)) for side in ("old", "new")),
        ], ""

    return job


def union(size: int, side: str) -> Any:
    value = STRING if side == "old" else {"type": "integer"}
    return {"anyOf": [closed({"kind": {"const": f"kind{index}"}, "value": value}) for index in range(size)]}


def enum(size: int, side: str) -> Any:
    return {"enum": [f"{side if index % 2 else 'both'}{index}" for index in range(size)]}


def pages_of_one_tool(size: int, _: Path) -> tuple[list[str], str]:
    asked = [
        {
            "jsonrpc": "2.0",
            "id": page,
            "method": "tools/list",
            "params": {"cursor": str(page)} if page else {},
        }
        for page in range(size)
    ]
    command = ["proxy", "--target", "gemini", "--", sys.executable, str(PAGED_SERVER), str(size)]
    return command, "".join(f"{json.dumps(request)}\n" for request in asked)


def null_repairs(size: int, folder: Path) -> tuple[list[str], str]:
    schema = write(
        folder / "a.json", {"type": "array", "items": {"type": "object", "properties": {"a": STRING}}}
    )
    return ["decode", "--schema", schema, "--target", "gemini"], json.dumps([{"a": None}] * size)


def brackets_in_prose(size: int, folder: Path) -> tuple[list[str], str]:
    schema = write(folder / "a.json", closed({"a": STRING}))
    return ["decode", "--schema", schema, "--target", "openai"], "See [a] " * size + '{"a": "b"}'


def with_conditions(size: int) -> Any:
    parts = [
        {"if": {"properties": {"kind": {"const": index}}}, "then": {"properties": {f"name{index}": STRING}}}
        for index in range(size)
    ]
    return {"type": "object", "properties": {"kind": {"type": "integer"}}, "allOf": parts}


def conditions(size: int, folder: Path) -> tuple[list[str], str]:
    return ["normalize", write(folder / "a.json", with_conditions(size)), "--target", "openai"], ""


def wide_reply(schema_of: Callable[[int], Any]) -> Job:
    def job(size: int, folder: Path) -> tuple[list[str], str]:
        reply = {f"name{index}": "a" for index in reversed(range(size))} | {"kind": 0}
        schema = write(folder / "a.json", schema_of(size))
        return ["decode", "--schema", schema, "--target", "openai-compatible"], json.dumps(reply)

    return job


def with_required_keys(size: int) -> Any:
    return {"type": "object", "required": [f"name{index}" for index in range(size)]}


ROWS: list[tuple[str, int, Job]] = [
    ("`diff` of two equal folders, by files", 500, equal_folders),
    ("`check --all` on minified JSON, by properties", 300, minified("--all")),
    ("The same as HTML", 300, minified("--format", "html")),
    ("`diff` of a union with every branch changed", 40, changed(union)),
    ("`diff` of an enum with half its values changed", 1_000, changed(enum)),
    ("The proxy, by pages of one tool", 100, pages_of_one_tool),
    ("`decode`, by repairs of `null`", 5_000, null_repairs),
    ("`decode`, by `[a]` in the prose before the value", 10_000, brackets_in_prose),
    ("`normalize`, by `if` and `then` in an `allOf`", 200, conditions),
    ("`decode`, by those and keys of the reply", 1_000, wide_reply(with_conditions)),
    ("`decode`, by required keys in reverse order", 3_000, wide_reply(with_required_keys)),
]


def seconds(binary: str, job: Job, size: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        arguments, given = job(size, Path(folder))
        times = []
        for _ in range(3):
            start = time.perf_counter()
            done = subprocess.run(
                [binary, *arguments], input=given, capture_output=True, text=True, check=False
            )
            times.append(time.perf_counter() - start)
            # Findings and breaks exit with 1.
            if done.returncode > int(arguments[0] in ("check", "diff")):
                sys.exit(f"{arguments[0]} failed: {done.stderr[:500]}")
        return min(times)


if __name__ == "__main__":
    print("| Work | Size | Time | At ten times the size | Ratio |\n|---|--:|--:|--:|--:|")
    for work, size, job in ROWS:
        small, large = seconds(sys.argv[1], job, size), seconds(sys.argv[1], job, 10 * size)
        print(f"| {work} | {size:,} | {small * 1e3:,.0f} ms | {large * 1e3:,.0f} ms | {large / small:.1f} |")
