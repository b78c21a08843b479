"""An MCP server that lists as many tools as its argument says, one on each page."""

import json
import sys

for line in sys.stdin:
    request = json.loads(line)
    page = int(request["params"].get("cursor", 0))
    schema = {"type": "object", "properties": {f"query{page}": {"type": "string"}}}
    result: dict[str, object] = {"tools": [{"name": f"find{page}", "inputSchema": schema}]}
    if page + 1 < int(sys.argv[1]):
        result["nextCursor"] = str(page + 1)
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
