"""Times the gateway beside TensorZero's in one run, and prints a Markdown table.

Needs node, and the Python package `tensorzero`. Both stand in front of one upstream on loopback.
"""

import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from compare import ROOT, Word, reported, serving

PEERS = ROOT / "benches" / "peers"
CHAT = "/v1/chat/completions"
TOOL_COUNT = 20
TRIES = 3


def tool(number: int, note: str = "A remark") -> dict[str, Any]:
    properties = {
        f"name_{number}": {"type": "string", "description": "What the order is called", "maxLength": 80},
        "count": {"type": "integer", "minimum": 1},
        "size": {"enum": ["small", "medium", "large"]},
        "labels": {"type": "object", "additionalProperties": {"type": "string"}},
        "note": {"type": "string", "description": note},
    }
    parameters = {"type": "object", "properties": properties, "required": [f"name_{number}", "count"]}
    function = {"name": f"order_{number}", "description": "Places an order.", "parameters": parameters}
    return {"type": "function", "function": function | {"strict": True}}


def request(model: str, tools: list[dict[str, Any]], **more: Any) -> str:
    return json.dumps(
        {"model": model, "messages": [{"role": "user", "content": "Order."}], "tools": tools} | more
    )


def reply() -> str:
    arguments = {
        "name_0": "Tea",
        "count": 2,
        "size": None,
        "labels": [{"key": "a", "value": "b"}],
        "note": None,
    }
    call = {
        "id": "call_1",
        "type": "function",
        "function": {"name": "order_0", "arguments": json.dumps(arguments)},
    }
    message = {"role": "assistant", "content": None, "tool_calls": [call]}
    return json.dumps(
        {
            "id": "synthetic",
            "object": "chat.completion",
            "created": 1,
            "model": "gpt-5",
            "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        }
    )


def load(port: int, body: str, count: int, connections: int, path: str = CHAT) -> float:
    return reported("node", PEERS / "load.mjs", str(port), body, str(count), str(connections), path)


def resident(pid: int) -> str:
    return f"{reported('ps', '-o', 'rss=', '-p', str(pid)) / 1024:.1f} MiB"


def main(binary: Path) -> None:
    os.environ["RUST_LOG"] = "off"
    tools = [tool(number) for number in range(TOOL_COUNT)]
    with ExitStack() as servers:

        def start(*command: Word) -> tuple[int, int]:
            return servers.enter_context(serving(*command))

        def gateway_to(port: int) -> tuple[int, int]:
            return start(binary, "gateway", "--target", "openai", "--upstream", f"http://127.0.0.1:{port}")

        upstream, _ = start("node", PEERS / "fixed_upstream.mjs", reply())
        ours, pid = gateway_to(upstream)
        theirs, _ = start(sys.executable, PEERS / "tensorzero_gateway.py", f"http://127.0.0.1:{upstream}")
        ways = [
            (upstream, request("gpt-5", tools), CHAT),
            (ours, request("gpt-5", tools), CHAT),
            (theirs, request("tensorzero::model_name::bench", tools), "/openai" + CHAT),
        ]

        def seconds_each(count: int, connections: int) -> list[float]:
            return [
                min(load(port, body, count, connections, path) for _ in range(TRIES)) / count
                for port, body, path in ways
            ]

        print("| Work | Schemalect | TensorZero | Ratio |\n|---|--:|--:|--:|")
        direct, *through = seconds_each(3_000, 1)
        our_time, their_time = ((each - direct) * 1e6 for each in through)
        print(f"| Added latency | {our_time:,.0f} µs | {their_time:,.0f} µs | {their_time / our_time:.1f}x |")
        our_rate, their_rate = (1 / each for each in seconds_each(6_000, 16)[1:])
        print(f"| Requests a second | {our_rate:,.0f} | {their_rate:,.0f} | {our_rate / their_rate:.1f}x |")

        distinct = request("gpt-5", [tool(0, "@SERIAL@")])
        load(ours, distinct, 10_000, 16)
        warm = resident(pid)
        load(ours, distinct, 100_000, 16)
        print(f"| Memory, warm and 100,000 distinct schemas later | {warm}, {resident(pid)} | | |")

        mock, _ = start(binary, "mock", "--target", "openai", "--pause", "500")
        streaming, _ = gateway_to(mock)
        body = request("gpt-5", tools, stream=True)
        together, alone = (load(streaming, body, count, count) for count in (500, 1))
        print(f"| 500 slow streams at once, and one alone | {together:.1f} s, {alone:.1f} s | | |")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
