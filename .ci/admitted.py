"""Send recorded requests that got a 200 to the mock, for the providers and wires that the judge leaves out.

Usage: admitted.py BINARY SHARED.
"""

import sys
from pathlib import Path

from refusals import recordings, statuses

FLOOR = 99.5
WIRES = {
    "openrouter": ("openai-chat", "openai-responses"),
    "together": ("openai-chat",),
    "vertex": ("anthropic-messages",),
}


def main(binary: str, shared: str) -> int:
    taken = [exchange for exchange in recordings(Path(shared)) if exchange["response"]["status"] == 200]
    shares = []
    for target, wires in WIRES.items():
        sent = [each for each in taken if each["provider"] == target and each["wire"] in wires]
        admitted = list(statuses(binary, target, sent)).count(200)
        print(f"{target}: the mock admits {admitted} of {len(sent)}")
        shares.append(100 * admitted / len(sent))
    return int(min(shares) < FLOOR)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
