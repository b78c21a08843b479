"""Times OpenAI's strict-schema helper, text in to text out, on a file with a schema a line."""

import json
import sys
import time
from pathlib import Path

from openai.lib._pydantic import _ensure_strict_json_schema


def convert(line: str) -> str:
    schema = json.loads(line)
    try:
        return json.dumps(_ensure_strict_json_schema(schema, path=(), root=schema))
    except (TypeError, ValueError, KeyError, AssertionError, RecursionError):
        return ""  # The helper gives up on some schemas, which only saves it time.


def seconds(lines: list[str]) -> float:
    start = time.perf_counter()
    for line in lines:
        convert(line)
    return time.perf_counter() - start


if __name__ == "__main__":
    schemas = Path(sys.argv[1]).read_text(encoding="utf-8").split("\n")[:-1]
    print(min(seconds(schemas) for _ in range(3)))
