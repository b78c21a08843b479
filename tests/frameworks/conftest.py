"""The mocks."""

import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def mocks():
    """The URL of each target's mock."""
    command = [sys.executable, "-m", "schemalect", "mock", "--pause", "0", "--target"]
    processes = {
        target: subprocess.Popen([*command, target], stdout=subprocess.PIPE, text=True)
        for target in ("openai", "anthropic", "gemini")
    }
    yield {target: process.stdout.readline().strip() for target, process in processes.items()}
    for process in processes.values():
        process.kill()
        process.communicate()
