"""Between Python objects and JSON text. Pydantic is imported only once a class is given."""

import json
from collections.abc import Mapping
from functools import reduce
from typing import Any, get_origin

from ._errors import DecodeError, FieldError


def is_class(schema: object) -> bool:
    return isinstance(schema, type) or get_origin(schema) is not None


def _as_json(part: object) -> object:
    if is_class(part):
        return Model(part).adapter.json_schema()
    if isinstance(part, Mapping):
        return dict(part)
    raise TypeError(f"{type(part).__name__} is neither JSON nor a class that Pydantic can describe")


# A cycle still ends in RecursionError, and looking for one costs time on every call.
dumps = json.JSONEncoder(
    separators=(",", ":"), allow_nan=False, check_circular=False, default=_as_json
).encode


class Plain:
    """Values as `json` gives them."""

    def read(self, text: str, raw: str, at: str = "") -> Any:
        return json.loads(text)

    def write(self, value: object) -> str:
        return dumps(value)

    def of_list(self) -> "Plain":
        return self


class Model(Plain):
    """Instances of a class, which Pydantic validates."""

    def __init__(self, annotation: Any) -> None:
        from pydantic import TypeAdapter

        self.annotation = annotation
        self.adapter: TypeAdapter[Any] = TypeAdapter(annotation)

    def read(self, text: str, raw: str, at: str = "") -> Any:
        from pydantic import ValidationError

        try:
            return self.adapter.validate_json(text)
        except ValidationError as cause:
            value = json.loads(text)
            errors = [FieldError(at + _pointer(value, own["loc"]), own["msg"]) for own in cause.errors()]
            message = f"the value breaks one of the caller's rules: {'; '.join(map(str, errors))}"
            raise DecodeError(message, errors, "business-rule", raw) from cause

    def write(self, value: object) -> str:
        return self.adapter.dump_json(value, by_alias=True, round_trip=True).decode()

    def of_list(self) -> "Model":
        return Model(list[self.annotation])  # type: ignore[name-defined]


def values_of(schema: object) -> Plain:
    return Model(schema) if is_class(schema) else Plain()


def _pointer(value: Any, location: tuple[int | str, ...]) -> str:
    """Pydantic's location without the steps that are not in the value, such as a union's tags."""
    pointer = ""
    for step in location:
        try:
            value = value[step]
        except (LookupError, TypeError):
            continue
        pointer += "/" + str(step).replace("~", "~0").replace("/", "~1")
    return pointer


def steps_of(pointer: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]


def descend(value: Any, steps: list[str]) -> Any:
    return reduce(lambda own, step: own[int(step) if isinstance(own, list | tuple) else step], steps, value)
