"""Runs TensorZero's gateway in front of a Chat endpoint on loopback, and prints its URL first."""

import os
import sys
import tempfile
import threading

from tensorzero import _start_http_gateway  # type: ignore[import-not-found, unused-ignore]

CONFIG = """
gateway.observability.enabled = false

[models.bench]
routing = ["upstream"]
providers.upstream = {{ type = "openai", model_name = "gpt-5", api_base = "{url}/v1/", api_key_location = "none" }}
"""

os.environ["TENSORZERO_DISABLE_PSEUDONYMOUS_USAGE_ANALYTICS"] = "1"
with tempfile.NamedTemporaryFile("w", suffix=".toml") as config:
    config.write(CONFIG.format(url=sys.argv[1]))
    config.flush()
    gateway = _start_http_gateway(
        config_file=config.name, clickhouse_url=None, postgres_url=None, valkey_url=None, async_setup=False
    )
    print(gateway.base_url, flush=True)
    threading.Event().wait()
