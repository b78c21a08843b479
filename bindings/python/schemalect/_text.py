"""Python objects as JSON text. Pydantic is imported only once a class is given."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import get_origin

from . import _native
from ._pointer import child

_Scalar = str | int | float | None


def is_class(schema: object) -> bool:
    """Whether Pydantic describes it: a class, a union or the like, or a `TypeAdapter`."""
    return isinstance(schema, type) or get_origin(schema) is not None or hasattr(schema, "core_schema")


def _as_json(part: object) -> object:
    if is_class(part):
        from ._model import Model

        return Model(part).adapter.json_schema()
    if isinstance(part, Mapping):
        return dict(part)
    raise TypeError(_not_json(part))


def _not_json(part: object) -> str:
    advice = "; for its schema, give the class itself" if hasattr(type(part), "model_fields") else ""
    return f"an instance of {type(part).__name__} is not JSON{advice}"


# A cycle still ends in RecursionError, and looking for one costs time on every call.
_encode = json.JSONEncoder(
    separators=(",", ":"), allow_nan=False, check_circular=False, default=_as_json
).encode


def dumps(value: object) -> str:
    """JSON text, or an error that says where the value is no JSON. The `json` module does not say."""
    try:
        return _encode(value)
    except (TypeError, ValueError, RecursionError):
        fault = next(_faults_in(value, "", ()), None)
        if fault is None:
            raise
    raise fault


def _faults_in(part: object, path: str, ancestors: tuple[int, ...]) -> Iterator[Exception]:
    place = f"{path}: " if path else ""
    if id(part) in ancestors:
        yield ValueError(f"{place}the value holds itself; in a schema, use `$ref` for that")
    elif len(ancestors) > _native.MAX_NESTING:
        yield ValueError(f"{place}the value nests deeper than the limit of {_native.MAX_NESTING} levels")
    elif isinstance(part, Mapping | list | tuple):
        for key, member in part.items() if isinstance(part, Mapping) else enumerate(part):
            if not isinstance(key, _Scalar):
                yield TypeError(f"{place}the key {key!r} is not JSON")
            yield from _faults_in(member, child(path, key), (*ancestors, id(part)))
    elif isinstance(part, float) and not math.isfinite(part):
        yield ValueError(f"{place}{part} is not JSON")
    elif not isinstance(part, _Scalar) and not is_class(part):
        yield TypeError(place + _not_json(part))
