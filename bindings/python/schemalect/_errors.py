"""The exceptions."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Layer = Literal["extract", "parse", "validate", "business-rule"]


@dataclass(frozen=True)
class FieldError:
    """One fault, at a JSON Pointer. `schema_path` points at the `keyword` that it breaks, if any."""

    path: str
    message: str
    keyword: str | None = None
    schema_path: str | None = None

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message


class SchemalectError(ValueError):
    """Any error of this package. An unknown target or option is no more than this."""

    def __init__(self, message: str, errors: Iterable[FieldError] = ()) -> None:
        super().__init__(message)
        self.errors = list(errors)


class SchemaError(SchemalectError):
    """A schema or a list of tools cannot be compiled."""


class EncodeError(SchemalectError):
    """A value has no wire form."""


class DecodeError(SchemalectError):
    """A reply gave no value. `layer` is the step that failed, and `raw` the reply as it came."""

    def __init__(
        self, message: str, errors: Iterable[FieldError] = (), layer: Layer = "validate", raw: str = ""
    ) -> None:
        super().__init__(message, errors)
        self.layer = layer
        self.raw = raw


def from_json(text: str) -> SchemalectError:
    """Called by the native module for each of its failures."""
    failure = json.loads(text)
    message, errors = failure["message"], [FieldError(**error) for error in failure["errors"]]
    if failure["kind"] == "decode":
        return DecodeError(message, errors, failure["layer"], failure["raw"])
    kinds = {"schema": SchemaError, "encode": EncodeError}
    return kinds.get(failure["kind"], SchemalectError)(message, errors)
