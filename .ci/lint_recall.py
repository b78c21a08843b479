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


def read_schemas(shared: Path) -> Iterator[Any]:
    packed = [gzip.decompress(path.read_bytes()) for path in sorted(shared.glob("schemas/*.jsonl.gz"))]
    for text in packed + [path.read_bytes() for path in sorted(shared.glob("cases/**/*.jsonl"))]:
        yield from (json.loads(line)["schema"] for line in text.splitlines())
    for path in sorted(shared.glob("cases/mcp/*.json")):
        yield from (tool["inputSchema"] for tool in json.loads(path.read_bytes())["tools"])


def check(binary: str, folder: Path, target: str, usage: str) -> dict[str, str]:
    """The gravest finding in each file: `error`, `warning` or `ok`."""
    options = ["--input", "schema", "--format", "json", "--target", target, "--for", usage]
    done = subprocess.run([binary, "check", folder, *options], stdout=subprocess.PIPE, check=False)
    return {Path(row["file"]).name: row["targets"][target] for row in json.loads(done.stdout)["schemas"]}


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
                faults = {name: own for name in schemas if (own := dialect.faults(schemas[name], usage))}
                misses = Counter(
                    (found.get(name, "unread"), re.sub(r"^#\S*: ", "", own[0]))
                    for name, own in faults.items()
                    if found.get(name) != "error"
                )
                caught = len(faults) - misses.total()
                percent = 100 * caught / len(faults)
                print(f"{target}, {usage}: {percent:.2f}%  {caught}/{len(faults)}")
                for (severity, fault), count in misses.most_common():
                    print(f"  {count:4} {severity:8}{fault}")
                is_short |= percent < FLOOR
    return is_short


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
