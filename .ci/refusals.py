"""Send the recorded 400s that are no schema refusals to the mock, and count those that it repeats.

Usage: refusals.py BINARY SHARED. A refusal counts unless the provider's words blame something that a
request's form cannot show. The patterns for that are model-labelled.
"""

import gzip
import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

FLOOR = 90.0
HEADERS = {"authorization": "Bearer any", "anthropic-version": "2023-06-01"}
BEYOND_FORM = {
    "which models exist": r"(unknown|invalid) model|model (not|identifier|name)|does not exist|model names are"
    r"|on-demand throughput|does not support chat|not supported with the responses api"
    r"|not a valid model id|non-serverless model",
    "how a host has set up one of its many models": r"not a multimodal model|unknown video model"
    r"|requires --enable-auto-tool-choice",
    "the account": r"api key|terms acceptance",
    "the length in tokens or bytes": r"too long|too many total|context (length|size|window)|token count"
    r"|tokens exceeded|reduce the length|maximum prompt",
    "what a file or a URL holds": r"download|cannot fetch|file uri|process image|unsupported image"
    r"|failed to load|no pages|file format is|invalid file data|file type|possibly corrupt",
    "a content filter": r"was filtered",
    "what the model wrote": r"failed to (generate|call)|call validation failed|did not call a tool"
    r"|could not finish",
    "what the provider has stored": r"previous response with id",
    "nothing that it names": r"request contains an invalid argument|\"input validation error\""
    r"|invalid request, invalid parameter",
}


def recordings(shared: Path) -> Iterator[Any]:
    for path in sorted(shared.glob("recordings/*.jsonl.gz")):
        yield from map(json.loads, gzip.decompress(path.read_bytes()).splitlines())


def recorded_refusals(shared: Path) -> Iterator[Any]:
    for exchange in recordings(shared):
        if exchange["response"]["status"] in (400, 422) and not exchange["schema_rejection"]:
            yield exchange


def cause_beyond_form(exchange: Any) -> str | None:
    words = json.dumps(exchange["response"]).lower()
    return next((cause for cause, pattern in BEYOND_FORM.items() if re.search(pattern, words)), None)


def statuses(binary: str, target: str, exchanges: list[Any]) -> Iterator[int]:
    command = [binary, "mock", "--target", target, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as mock:
        try:
            assert mock.stdout
            port = urlsplit(mock.stdout.readline().strip()).port
            for request in (exchange["request"] for exchange in exchanges):
                connection = HTTPConnection("127.0.0.1", port, timeout=10)
                path = quote(request["path"], safe="/:?=&%")
                connection.request("POST", path, json.dumps(request["body"]), HEADERS | request["headers"])
                yield connection.getresponse().status
                connection.close()
        finally:
            mock.terminate()


def main(binary: str, shared: str) -> int:
    targets = json.loads(subprocess.check_output([binary, "targets", "--format", "json"]))
    refusals = list(recorded_refusals(Path(shared)))
    left_out: Counter[str] = Counter()
    missed: list[str] = []
    total = 0
    for target in targets:
        of_form = []
        for exchange in refusals:
            if exchange["provider"] == target["name"] and exchange["wire"] in target["wires"]:
                if cause := cause_beyond_form(exchange):
                    left_out[cause] += 1
                else:
                    of_form.append(exchange)
        total += len(of_form)
        for exchange, status in zip(of_form, statuses(binary, target["name"], of_form), strict=True):
            if status != exchange["response"]["status"]:
                missed.append(exchange["id"])
    for cause, count in left_out.most_common():
        print(f"{count:4} left out: {cause}")
    share = 100 * (total - len(missed)) / total
    print(f"repeated {total - len(missed)} of {total} ({share:.1f}%); missed: {' '.join(missed)}")
    return 0 if share >= FLOOR else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
