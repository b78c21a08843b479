"""Times Schemalect beside its peers in one run, and prints a Markdown table of ratios.

Needs node, npm, cargo and the packages in .ci/requirements.txt. To add a row, add a function to ROWS.
"""

import argparse
import gzip
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

ROOT = Path(__file__).resolve().parent.parent
PEERS = ROOT / "target" / "peers"
TARGETS = ("openai", "anthropic", "gemini", "gemini-openapi")
FOLDER_SIZE = 200

CARD = {"title": "A card", "rank": 3, "tags": ["one", "two"], "done": False}
CARD_SCHEMA = {
    "type": "object",
    "properties": {
        "title": {"type": "string"},
        "rank": {"type": "integer", "minimum": 1, "maximum": 9},
        "tags": {"type": "array", "items": {"type": "string"}},
        "done": {"type": "boolean"},
    },
    "required": list(CARD),
    "additionalProperties": False,
}
CHAT_REQUEST = {
    "model": "gpt-5",
    "messages": [{"role": "user", "content": "Make a card."}],
    "response_format": {
        "type": "json_schema",
        "json_schema": {"name": "card", "strict": True, "schema": CARD_SCHEMA},
    },
}

Word = str | Path
Row = tuple[str, str, str, str]


@dataclass(frozen=True)
class Bench:
    binary: Path
    schemas: list[str]
    requests: int
    scratch: Path
    tools: Path | None
    changes: Path | None
    openapi: Path | None

    def lines(self) -> tuple[Path, int]:
        """A file with a schema a line. A small set is repeated, or our start would be most of the time."""
        schemas = self.schemas * max(1, 5_000 // len(self.schemas))
        return self.write("schemas.jsonl", "".join(f"{schema}\n" for schema in schemas)), len(schemas)

    def write(self, name: str, text: str) -> Path:
        path = self.scratch / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path


def timed(*command: Word, runs: int = 3, findings: bool = False) -> float:
    """The best seconds from start to exit. With `findings`, exit code 1 is a result and no failure."""
    best = float("inf")
    for _ in range(runs):
        start = time.perf_counter()
        done = subprocess.run(
            command, check=False, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )
        best = min(best, time.perf_counter() - start)
        if not (findings and done.returncode == 1):
            done.check_returncode()
    return best


def reported(*command: Word) -> float:
    """The number that a command prints on its last line."""
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    return float(done.stdout.strip().rpartition("\n")[2])


@contextmanager
def serving(*command: Word) -> Iterator[tuple[int, int]]:
    """The port and process id of a server that prints its URL first."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            port = urlsplit(server.stdout.readline().strip() if server.stdout else "").port
            if port is None:
                raise ValueError(f"{command[0]} printed no URL")
            yield port, server.pid
        finally:
            server.terminate()


def load(port: int, count: int) -> float:
    return reported("node", PEERS / "load.mjs", str(port), json.dumps(CHAT_REQUEST), str(count))


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.1f} ms"


def versus(work: str, ours: float, peer: str, theirs: float) -> Row:
    return work, ms(ours), f"{peer}: {ms(theirs)}", f"{theirs / ours:.2f}x"


def normalize(bench: Bench) -> Iterator[Row]:
    file, count = bench.lines()
    helper = reported(sys.executable, ROOT / "benches/peers/openai_helper.py", file)
    for target in TARGETS:
        ours = timed(bench.binary, "normalize", "--lines", "--input=schema", "--target", target, file)
        yield versus(f"Normalize {count:,} schemas for {target}", ours, "OpenAI's helper", helper)


def llmshim(bench: Bench) -> Iterator[Row]:
    file, count = bench.lines()
    theirs = reported("cargo", "run", "--release", "--manifest-path", PEERS / "llmshim/Cargo.toml", file)
    ours = timed(bench.binary, "normalize", "--lines", "--input=schema", "--target", "openai", file)
    yield versus(f"Normalize {count:,} schemas for openai", ours, "llmshim", theirs)


def stream(bench: Bench) -> Iterator[Row]:
    count = 1_000_000 // len(f"{json.dumps(CARD)}, ")
    file = bench.write("array.json", json.dumps([CARD] * count))
    theirs = reported("node", PEERS / "jsonriver.mjs", file)
    ours = reported("cargo", "bench", "--bench", "library", "--", "--stream-file", file)
    yield versus("Stream 1 MB in 16-byte chunks", ours, "jsonriver", theirs)


def mock(bench: Bench) -> Iterator[Row]:
    def rate(*command: Word, count: int = 10_000) -> float:
        with serving(*command) as (port, _):
            return count / min(load(port, count) for _ in range(3))

    ours = rate(bench.binary, "mock", "--target", "openai")
    theirs = rate("node", PEERS / "aimock.mjs", json.dumps(CARD))
    yield "Mock, requests a second", f"{ours:,.0f}", f"aimock: {theirs:,.0f}", f"{ours / theirs:.2f}x"

    rules = [{"when": {"says": f"topic {number}"}, "text": "No."} for number in range(99)]
    last = {"when": {"says": "card"}, "text": json.dumps(CARD)}
    scenario = bench.write("rules.json", json.dumps({"rules": [*rules, last]}))
    ours = rate(bench.binary, "mock", "--target", "openai", "--scenario", scenario)
    theirs = rate("node", PEERS / "aimock.mjs", json.dumps(CARD), str(len(rules)))
    yield "The same with 100 rules", f"{ours:,.0f}", f"aimock: {theirs:,.0f}", f"{ours / theirs:.2f}x"


def memory(bench: Bench) -> Iterator[Row]:
    with serving(bench.binary, "mock", "--target", "openai") as (port, pid):

        def resident_after(count: int) -> str:
            load(port, count)
            return f"{reported('ps', '-o', 'rss=', '-p', str(pid)) / 1024:.1f} MiB"

        before, after = resident_after(10_000), resident_after(bench.requests)
    yield f"Mock's memory, warm and {bench.requests:,} requests later", f"{before}, {after}", "", ""


def start(bench: Bench) -> Iterator[Row]:
    ours = timed(bench.binary, "normalize", ROOT / "examples/event.json", "--target", "openai", runs=50)
    empty = timed("true", runs=50)
    yield "One `normalize` call, start to exit", ms(ours), f"`true`: {ms(empty)}", f"{ms(ours - empty)} more"


def over_folder(bench: Bench, command: str) -> Row:
    sample = bench.schemas[:: max(1, len(bench.schemas) // FOLDER_SIZE)][:FOLDER_SIZE]
    files = [bench.write(f"folder/{index}.json", schema) for index, schema in enumerate(sample)]
    seconds = timed(bench.binary, command, files[0].parent, "--target", "openai", findings=True)
    return f"`{command}` a folder of {len(files)} schemas for openai", ms(seconds), "", ""


def check(bench: Bench) -> Iterator[Row]:
    yield over_folder(bench, "check")
    for command in ("check", "verify") if bench.tools else ():
        seconds = timed(bench.binary, command, str(bench.tools), findings=True)
        yield f"`{command}` the tool lists for all targets", ms(seconds), "", ""


def verify(bench: Bench) -> Iterator[Row]:
    yield over_folder(bench, "verify")


def diff(bench: Bench) -> Iterator[Row]:
    sample = bench.schemas[:: max(1, len(bench.schemas) // FOLDER_SIZE)][:FOLDER_SIZE]
    for index, schema in enumerate(sample):
        old = bench.write(f"old/{index}.json", schema)
        widened = schema.replace('"type":"string"', '"type":["string","null"]', 1)
        new = bench.write(f"new/{index}.json", widened)
    seconds = timed(bench.binary, "diff", old.parent, new.parent, findings=True)
    yield f"`diff` two folders of {len(sample)} schemas, with a wider type in most", ms(seconds), "", ""


def changes(bench: Bench) -> Iterator[Row]:
    for file in sorted(bench.changes.glob("*.jsonl.gz")) if bench.changes else ():
        times = []
        for case in map(json.loads, gzip.decompress(file.read_bytes()).splitlines()):
            pair = [bench.write(f"{side}.json", json.dumps(case[side])) for side in ("old", "new")]
            times.append(timed(bench.binary, "diff", *pair, "--input=schema", runs=1, findings=True))
        work = f"`diff` each of {len(times)} pairs of {file.name.partition('.')[0]}, median and slowest"
        yield work, f"{ms(sorted(times)[len(times) // 2])}, {ms(max(times))}", "", ""


def openapi(bench: Bench) -> Iterator[Row]:
    for target in TARGETS if bench.openapi else ():
        seconds = timed(bench.binary, "normalize", str(bench.openapi), "--target", target)
        yield f"`normalize` the OpenAPI document for {target}", ms(seconds), "", ""


def proxy(bench: Bench) -> Iterator[Row]:
    def per_call(*command: Word, count: int = 5_000) -> float:
        call = {
            "jsonrpc": "2.0",
            "method": "tools/call",
            "params": {"name": "find", "arguments": {"query": None}},
        }
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
        ) as server:
            assert server.stdin and server.stdout
            times = []
            for number in range(count):
                began = time.perf_counter()
                print(json.dumps({**call, "id": number}), file=server.stdin, flush=True)
                server.stdout.readline()
                times.append(time.perf_counter() - began)
        return sorted(times)[count // 2]

    echo = (sys.executable, PEERS / "echo_server.py")
    direct, through = per_call(*echo), per_call(bench.binary, "proxy", "--target", "openai", "--", *echo)
    us = "{:.0f} µs".format
    yield (
        "A tool call through the proxy, median",
        us(through * 1e6),
        f"direct: {us(direct * 1e6)}",
        f"{us((through - direct) * 1e6)} more",
    )


ROWS: list[Callable[[Bench], Iterator[Row]]] = [
    normalize,
    llmshim,
    stream,
    mock,
    memory,
    start,
    check,
    verify,
    diff,
    changes,
    openapi,
    proxy,
]


def read_schemas(path: Path | None) -> list[str]:
    """Each line is a schema, or a case that holds one under `schema`. The default is the sound corpus."""
    if path is None:
        files = sorted((ROOT / "corpus/schemas").glob("*/*.json"))
        texts = [file.read_bytes() for file in files if file.parent.name != "faulty"]
    else:
        texts = (
            gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        ).splitlines()
    cases = (json.loads(text) for text in texts if text.strip())
    schemas = (case.get("schema", case) if isinstance(case, dict) else case for case in cases)
    return [json.dumps(schema, separators=(",", ":")) for schema in schemas]


def install_peers() -> None:
    shutil.copytree(ROOT / "benches/peers", PEERS, dirs_exist_ok=True)
    command = ["npm", "install", "--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund"]
    subprocess.run(command, cwd=PEERS, stdout=subprocess.DEVNULL, check=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of schemalect")
    parser.add_argument(
        "schemas", type=Path, nargs="?", help=".jsonl or .jsonl.gz; the default is the corpus"
    )
    parser.add_argument("--tools", type=Path, help="a folder of tool lists to check and verify")
    parser.add_argument(
        "--changes", type=Path, help="a folder of .jsonl.gz files with `old` and `new` schemas"
    )
    parser.add_argument("--openapi", type=Path, help="an OpenAPI document to normalize")
    parser.add_argument("--million", action="store_true", help="watch memory over a million requests")
    parser.add_argument("--only", nargs="+", choices=[row.__name__ for row in ROWS], help="run these rows")
    options = parser.parse_args()
    install_peers()
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        requests = 1_000_000 if options.million else 50_000
        bench = Bench(
            options.binary.resolve(),
            read_schemas(options.schemas),
            requests,
            Path(scratch),
            options.tools,
            options.changes,
            options.openapi,
        )
        print("| Work | Schemalect | Peer | Ratio |\n|---|--:|--:|--:|")
        for row in ROWS:
            if options.only and row.__name__ not in options.only:
                continue
            try:
                for cells in row(bench):
                    print(f"| {' | '.join(cells)} |", flush=True)
            except (subprocess.CalledProcessError, OSError, ValueError) as error:
                failed = True
                print(f"| {row.__name__} | failed | | |", flush=True)
                print(error, getattr(error, "stderr", ""), sep="\n", file=sys.stderr)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
