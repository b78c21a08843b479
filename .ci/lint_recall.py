"""Shows that `check` reports an error on the raw schemas that the outside judge faults.

Usage: lint_recall.py BINARY SHARED
"""

import gzip
import importlib
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

FLOOR = 99.0
# Faults by the judge that the evidence leaves open, so that `check` only warns of them.
UNCERTAIN = {
    "gemini": r"`\$ref` leads nowhere",
    "gemini-openapi": r"format is refused|`(oneOf|allOf|not|prefixItems)` is refused|object without properties",
}


def read_schemas(shared: Path) -> Iterator[Any]:
    packed = [gzip.decompress(path.read_bytes()) for path in sorted(shared.glob("schemas/*.jsonl.gz"))]
    for text in packed + [path.read_bytes() for path in sorted(shared.glob("cases/**/*.jsonl"))]:
        # Some files of cases hold streams or lists of tools instead.
        cases = map(json.loads, text.splitlines())
        yield from (case["schema"] for case in cases if "schema" in case)
    for path in sorted(shared.glob("cases/mcp/*.json")):
        yield from (tool["inputSchema"] for tool in json.loads(path.read_bytes())["tools"])


def check(binary: str, folder: Path, target: str, usage: str) -> dict[str, str]:
    """The gravest finding in each file: `error`, `warning` or `ok`."""
    options = ["--input", "schema", "--format", "json", "--target", target, "--for", usage]
    done = subprocess.run([binary, "check", folder, *options], stdout=subprocess.PIPE, check=False)
    return {Path(row["file"]).name: row["targets"][target] for row in json.loads(done.stdout)["schemas"]}


def recall(target: str, usage: str, faults: dict[str, list[str]], found: dict[str, str]) -> float:
    """Prints the misses, and gives the percentage of faulted schemas that got an error or are uncertain."""
    caught, misses, excused = 0, Counter[str](), 0
    for name, located in faults.items():
        kinds = sorted({re.sub(r"^#.*?: ", "", fault) for fault in located})
        if kinds and found.get(name) == "error":
            caught += 1
        elif kinds:
            is_uncertain = all(re.fullmatch(UNCERTAIN.get(target, ""), kind) for kind in kinds)
            excused += is_uncertain
            misses[f"{found.get(name, 'unread')}{', uncertain' * is_uncertain}: {'; '.join(kinds)}"] += 1
    faulted = caught + misses.total()
    print(f"{target}, {usage}: an error on {caught} of {faulted}, and {excused} more are uncertain")
    for miss, count in misses.most_common():
        print(f"  {count:4} {miss}")
    return 100 * (caught + excused) / faulted


def main(binary: str, shared: str) -> int:
    sys.path.insert(0, f"{shared}/judge")
    dialects = importlib.import_module("dialects").DIALECTS
    schemas = {f"{number}.json": schema for number, schema in enumerate(read_schemas(Path(shared)))}
    is_short = False
    with tempfile.TemporaryDirectory() as folder:
        for name, schema in schemas.items():
            Path(folder, name).write_text(json.dumps(schema))
        for target, dialect in dialects.items():
            for usage in ("output", "tool"):
                found = check(binary, Path(folder), target, usage)
                faults = {name: dialect.faults(schema, usage) for name, schema in schemas.items()}
                is_short |= recall(target, usage, faults, found) < FLOOR
    return is_short


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
