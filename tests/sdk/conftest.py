"""Mocks on loopback. The variable SCHEMALECT holds the path of the binary."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack

import pytest
from support import Serve


@pytest.fixture(autouse=True)
def isolated(monkeypatch: pytest.MonkeyPatch) -> None:
    """Keeps the caller's accounts and proxies from the packages, so that they reach only the mock."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "AZURE_", "AWS_", "OLLAMA_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def serve() -> Iterator[Serve]:
    """Starts a target's mock, or its gateway, for the length of a test, and gives its origin."""
    with ExitStack() as stack:

        def start(target: str, *options: str, command: str = "mock") -> str:
            words = [os.environ["SCHEMALECT"], command, "--target", target, "--port", "0", *options]
            mock = stack.enter_context(subprocess.Popen(words, stdout=subprocess.PIPE, text=True))
            stack.callback(mock.terminate)
            assert mock.stdout
            url = mock.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            return "/".join(url.split("/")[:3])

        yield start
