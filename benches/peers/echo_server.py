"""An MCP server on stdio that does nothing, so that what the proxy adds to a call can be timed."""

import json
import sys

TOOL = {"name": "find", "inputSchema": {"type": "object", "properties": {"query": {"type": "string"}}}}

for line in sys.stdin:
    request = json.loads(line)
    result = {"tools": [TOOL]} if request["method"] == "tools/list" else {"content": []}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
