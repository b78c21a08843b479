"""Rewrites any JSON Schema into an LLM provider's dialect, and maps replies back.

A schema is a dict, a class or a union that Pydantic can describe, or a `TypeAdapter`. A target is a
built-in name, such as `openai`, or the path of a .toml profile. `schemalect.transport` fixes a whole app.
"""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from types import UnionType
from typing import Any, Literal, Protocol, TypeVar, overload

from . import _native
from ._compiled import Compiled, CompiledList, ListStream, Stream, Tool, Toolset
from ._errors import DecodeError, EncodeError, FieldError, Layer, SchemaError, SchemalectError
from ._pointer import descend, steps_of
from ._records import Change, Concern, Finding, Nulls, Patch, Repair, Use, Wire
from ._reply import Decoded
from ._text import dumps, is_class
from ._values import plain_tool, values_of

__all__ = [
    "Change",
    "Compiled",
    "CompiledList",
    "Concern",
    "DecodeError",
    "Decoded",
    "EncodeError",
    "FieldError",
    "Finding",
    "Layer",
    "ListStream",
    "Nulls",
    "Patch",
    "Repair",
    "SchemaError",
    "SchemalectError",
    "Stream",
    "Tool",
    "Toolset",
    "Use",
    "Wire",
    "check",
    "compile",
    "compile_list",
    "compile_tools",
    "normalize",
]

_T = TypeVar("_T")
_T_co = TypeVar("_T_co", covariant=True)
_Json = Mapping[str, Any] | bool


class _Adapter(Protocol[_T_co]):
    """Pydantic's `TypeAdapter`, which may not be installed."""

    def validate_json(self, data: str, /) -> _T_co: ...


class _LangChainTool(Protocol):
    @property
    def tool_call_schema(self) -> object: ...


# A user's profile is not kept, since its file may change.
_built_in_target = lru_cache(maxsize=64)(_native.Target)


def normalize(
    schema: _Json | type | UnionType | _Adapter[Any],
    target: str,
    *,
    use: Use = "output",
    model: str | None = None,
    nulls: Nulls = "auto",
) -> dict[str, Any]:
    """The wire schema alone, which is the fastest way in. To read replies, use `compile`."""
    make = _native.Target if target.endswith(".toml") else _built_in_target
    native = make(target, use, model, nulls, True)
    wire = native.normalize_plain(schema)
    return json.loads(native.normalize(dumps(schema))) if wire is None else wire


@overload
def compile(
    schema: type[_T] | _Adapter[_T],
    target: str,
    *,
    use: Use = ...,
    model: str | None = ...,
    nulls: Nulls = ...,
    repairs: bool = ...,
) -> Compiled[_T]: ...
@overload
def compile(
    schema: _Json | UnionType | type,
    target: str,
    *,
    use: Use = ...,
    model: str | None = ...,
    nulls: Nulls = ...,
    repairs: bool = ...,
) -> Compiled[Any]: ...
def compile(
    schema: object,
    target: str,
    *,
    use: Use = "output",
    model: str | None = None,
    nulls: Nulls = "auto",
    repairs: bool = True,
) -> Compiled[Any]:
    """Compiles a schema for a target. Given a class, it reads replies as instances."""
    native = _native.Target(target, use, model, nulls, repairs)
    native = native.naming_branches() if is_class(schema) else native
    return Compiled(native.compile(dumps(schema)), values_of(schema))


@overload
def compile_list(
    element: type[_T] | _Adapter[_T],
    target: str,
    *,
    model: str | None = ...,
    nulls: Nulls = ...,
    repairs: bool = ...,
) -> CompiledList[_T]: ...
@overload
def compile_list(
    element: _Json | UnionType | type,
    target: str,
    *,
    model: str | None = ...,
    nulls: Nulls = ...,
    repairs: bool = ...,
) -> CompiledList[Any]: ...
def compile_list(
    element: object, target: str, *, model: str | None = None, nulls: Nulls = "auto", repairs: bool = True
) -> CompiledList[Any]:
    """Compiles the schema of a list from that of one element, so that elements can be streamed."""
    native = _native.Target(target, "output", model, nulls, repairs)
    native = native.naming_branches() if is_class(element) else native
    return CompiledList(native.compile_array(dumps(element)), values_of(element))


def compile_tools(
    tools: Sequence[Mapping[str, Any] | _LangChainTool],
    target: str,
    *,
    strict: bool = True,
    model: str | None = None,
    wire: Wire | Literal["mcp"] | None = None,
    nulls: Nulls = "auto",
    repairs: bool = True,
) -> Toolset:
    """Compiles tools in any provider's form, MCP's or LangChain's. A class may stand in the place of a schema.

    They come out in the form of `wire`. Without one they keep their own form and every field, if the target
    takes that form, and else get that of its first wire.
    """
    native = _native.Target(
        target, "tool" if strict else "plain-tool", model, nulls, repairs
    ).naming_branches()
    specs = list(map(plain_tool, tools)) if isinstance(tools, list | tuple) else tools
    text, schemas = native.compile_tools(dumps(specs), wire)
    summary, compiled = json.loads(text), []
    for entry, schema in zip(summary["tools"], schemas, strict=True):
        try:
            source = descend(specs, steps_of(entry.pop("pointer")))
        except LookupError:
            source = None  # The tool takes no arguments.
        compiled.append(Tool(**entry, schema=Compiled(schema, values_of(source))))
    return Toolset(summary["wire_tools"], compiled)


def check(
    document: _Json | type | UnionType | _Adapter[Any] | Sequence[Mapping[str, Any]],
    targets: str | Sequence[str],
    *,
    use: Use = "output",
    model: str | None = None,
    input: Literal["schema", "tools"] | None = None,
    wire: Wire | None = None,
    strict: bool | None = None,
) -> list[Finding]:
    """What each target would do with a schema, tools or a request body, as written.

    `strict` takes every tool for a strict one, or for a plain one. `wire` says what a request is on.
    """
    names = [targets] if isinstance(targets, str) else list(targets)
    kind = "schema" if is_class(document) else input
    text = _native.check(dumps(document), names, use, model, kind, wire, strict)
    findings: list[Finding] = json.loads(text)
    return findings
