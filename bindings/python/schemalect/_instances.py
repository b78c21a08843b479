"""Refusing an instance of the wrong class. Pydantic dumps one without complaint, and leaves out its fields."""

import dataclasses
from collections.abc import Mapping, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel

from ._errors import EncodeError, FieldError
from ._pointer import child

# The type arguments of any other generic, such as a `TypedDict`, need not be those of its members.
_MAPPINGS = (dict, Mapping)
_COLLECTIONS = (list, tuple, set, frozenset, Sequence)


def ensure_classes(value: object, annotation: Any, path: str = "") -> None:
    """Checks the outermost instances. Pydantic validated what they hold when they were made."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        ensure_classes(value, arguments[0], path)
    elif origin in (Union, UnionType):
        # Between several choices, Pydantic does look at the class.
        choices = [choice for choice in arguments if choice is not NoneType]
        if len(choices) == 1:
            ensure_classes(value, choices[0], path)
    elif origin in _MAPPINGS and arguments and isinstance(value, Mapping):
        for key, member in value.items():
            ensure_classes(member, arguments[1], child(path, key))
    elif origin in _COLLECTIONS and arguments and isinstance(value, _COLLECTIONS):
        is_positional = origin is tuple and Ellipsis not in arguments
        expected = arguments if is_positional else [arguments[0]] * len(value)
        for index, (element, of_element) in enumerate(zip(value, expected, strict=False)):
            ensure_classes(element, of_element, child(path, index))
    elif _has_fields(origin or annotation) and (_has_fields(type(value)) or _has_fields(value)):
        _ensure_instance(value, origin or annotation, path)


def _has_fields(cls: object) -> bool:
    return isinstance(cls, type) and (BaseModel in cls.__mro__ or dataclasses.is_dataclass(cls))


def _ensure_instance(value: object, cls: type, path: str) -> None:
    # `Box(item=1)` is no instance of `Box[int]`, but is a value of it.
    generic = getattr(cls, "__pydantic_generic_metadata__", {}).get("origin")
    if not isinstance(value, generic or cls):
        found = f"the class {value.__name__}" if isinstance(value, type) else type(value).__name__
        error = FieldError(path, f"expected an instance of {cls.__name__}, and got {found}")
        raise EncodeError(f"the value cannot be encoded: {error}", [error])
