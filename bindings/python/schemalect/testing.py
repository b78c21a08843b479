"""The regression gate inside a test suite.

A document is a schema, a class that Pydantic can describe, a list of tools or a request.
"""

import os
from collections.abc import Sequence

from . import _native
from ._text import dumps
from ._values import plain_tool

__all__ = ["assert_compatible", "assert_snapshot"]


def assert_compatible(old: object, new: object, targets: str | Sequence[str] = ()) -> None:
    """Fails if the change breaks callers or readers, or if one of the targets newly refuses it."""
    __tracebackhide__ = True
    if report := _native.breaks(_text(old), _text(new), _names(targets)):
        raise AssertionError(report)


def assert_snapshot(file: str | os.PathLike[str], document: object, targets: str | Sequence[str]) -> None:
    """Fails unless the file holds the document's snapshot. With SCHEMALECT_UPDATE=1 it writes the file."""
    __tracebackhide__ = True
    if report := _native.snapshot_mismatch(os.fspath(file), _text(document), _names(targets)):
        raise AssertionError(report)


def _text(document: object) -> str:
    return dumps(list(map(plain_tool, document)) if isinstance(document, list | tuple) else document)


def _names(targets: str | Sequence[str]) -> list[str]:
    return [targets] if isinstance(targets, str) else list(targets)
