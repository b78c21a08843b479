"""An instance as the input that would make it. Pydantic dumps its output, which may differ."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

from pydantic import AliasChoices, AliasPath, RootModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python


def as_input(value: Any, dumped: Any) -> Any:
    """`dumped`, with the names that validation reads, and with secrets in place of their asterisks."""
    if hasattr(value, "get_secret_value"):
        return to_jsonable_python(value.get_secret_value())
    # Pydantic may write `null` for NaN. It is put back, so that it is refused and not lost.
    if dumped is None and isinstance(value, float) and not math.isfinite(value):
        return value
    if isinstance(value, RootModel):
        return as_input(value.root, dumped)
    if isinstance(dumped, list) and isinstance(value, list | tuple | set | frozenset):
        return list(map(as_input, value, dumped)) if len(value) == len(dumped) else dumped
    if not isinstance(dumped, dict):
        return dumped
    if isinstance(value, Mapping) and len(value) == len(dumped):
        return dict(zip(dumped, map(as_input, value.values(), dumped.values()), strict=True))
    by_dumped_name = {
        field.serialization_alias or field.alias or name: (name, field)
        for name, field in _fields_of(value).items()
    }
    members = {}
    for key, part in dumped.items():
        if key in by_dumped_name:
            name, field = by_dumped_name[key]
            # To a tool, a `None` that nobody set must not say "clear this".
            if part is not None or name in getattr(value, "model_fields_set", [name]):
                members[_input_name(name, field)] = as_input(getattr(value, name), part)
        else:
            members[key] = part
    return members


def part_at(value: Any, steps: list[str]) -> Any:
    """What became of a place in the input; `None` if the way there was reshaped."""
    for step in steps:
        value = value.root if isinstance(value, RootModel) else value
        if isinstance(value, list | tuple):
            value = value[int(step)] if step.isdigit() and int(step) < len(value) else None
        elif isinstance(value, Mapping):
            value = value.get(step)
        else:
            names = (name for name, field in _fields_of(value).items() if _input_name(name, field) == step)
            value = getattr(value, next(names, ""), None)
    return value.root if isinstance(value, RootModel) else value


def _fields_of(value: object) -> dict[str, FieldInfo]:
    cls = type(value)
    fields: dict[str, FieldInfo] = getattr(cls, "model_fields", None) or getattr(
        cls, "__pydantic_fields__", {}
    )
    if not fields and dataclasses.is_dataclass(value):
        return {field.name: FieldInfo() for field in dataclasses.fields(value)}
    return fields


def _input_name(name: str, field: FieldInfo) -> str:
    """The name that the JSON Schema has for a field."""
    alias = field.validation_alias or field.alias
    for choice in alias.choices if isinstance(alias, AliasChoices) else [alias]:
        steps = choice.path if isinstance(choice, AliasPath) else [choice]
        if len(steps) == 1 and isinstance(steps[0], str):
            return steps[0]
    return name
