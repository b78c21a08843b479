"""A reply that has been mapped back, and the result that is made of it."""

from dataclasses import dataclass, field
from typing import Generic, TypedDict, TypeVar

from . import _native
from ._errors import DecodeError, FieldError, Layer
from ._records import Change, Repair

T = TypeVar("T")


@dataclass(slots=True)
class Decoded(Generic[T]):
    """A value, what had to be repaired, and the reply as it came.

    `unchecked` lists the mends of a faulty schema that leave one of its constraints unchecked.
    `overruled` lists how the reply breaks the JSON Schema, where the class took it all the same.
    """

    value: T
    repairs: list[Repair]
    raw: str
    unchecked: list[Change] = field(default_factory=list)
    overruled: list[FieldError] = field(default_factory=list)


class Branch(TypedDict):
    """The branch of a union that the model named, at a place in the value."""

    path: str
    schema_path: str


class Reply:
    """What the native module gives. A reply with `errors` breaks the JSON Schema."""

    __slots__ = ("branches", "errors", "raw", "repairs", "text", "unchecked", "unrepaired")

    def __init__(self, text: str, notes_text: str, raw: str) -> None:
        notes = _native.loads(notes_text) if notes_text else {}
        self.text = text
        self.raw = raw
        self.repairs: list[Repair] = notes.get("repairs", [])
        self.unchecked: list[Change] = notes.get("unchecked", [])
        self.branches: list[Branch] = notes.get("branches", [])
        self.errors = [FieldError(**error) for error in notes["errors"]] if notes else []
        self.unrepaired: str | None = notes.get("unrepaired")


def refusal(errors: list[FieldError], layer: Layer, raw: str) -> DecodeError:
    broken = "breaks one of the caller's rules" if layer == "business-rule" else "does not meet the schema"
    return DecodeError(f"the value {broken}: {'; '.join(map(str, errors))}", errors, layer, raw)
