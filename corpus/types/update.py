"""Puts what each library emits today into its cases in corpus/schemas/. Their values and replies stay.

It needs `npm install` in this folder, and Pydantic.
"""

import json
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
COMMANDS = {
    **{library: ["node", "emit.js", library] for library in ("zod", "valibot", "arktype", "effect")},
    "pydantic": [sys.executable, "models.py"],
    "schemars": ["cargo", "run", "--quiet", "--example", "corpus_types"],
}

for library, command in COMMANDS.items():
    emitted = subprocess.run(command, cwd=HERE, stdout=subprocess.PIPE, check=True).stdout
    for name, schema in json.loads(emitted).items():
        path = HERE.parent / "schemas" / library / f"{name}.json"
        case = json.loads(path.read_bytes())
        if case["schema"] != schema:
            path.write_text(
                json.dumps(case | {"schema": schema}, indent=2, ensure_ascii=False) + "\n", "utf-8"
            )
            print(f"updated {library}/{name}")
