"""JSON Pointers."""

from functools import reduce
from typing import Any


def child(pointer: str, step: str | int) -> str:
    return pointer + "/" + str(step).replace("~", "~0").replace("/", "~1")


def steps_of(pointer: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]


def key_in(container: object, step: str) -> int | str:
    return int(step) if isinstance(container, list | tuple) else step


def descend(value: Any, steps: list[str]) -> Any:
    return reduce(lambda container, step: container[key_in(container, step)], steps, value)


def overlap(first: str, second: str) -> bool:
    """Whether one of two places is the other, or holds it."""
    return f"{first}/".startswith(f"{second}/") or f"{second}/".startswith(f"{first}/")
