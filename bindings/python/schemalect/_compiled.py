"""Compiled schemas and tools, and the replies that they read."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from . import _native
from ._errors import DecodeError, EncodeError, FieldError
from ._pointer import descend, steps_of
from ._records import Change, Patch
from ._reply import Decoded, Reply
from ._values import Plain

T = TypeVar("T")


class Stream(Generic[T]):
    """Reads one reply in pieces."""

    def __init__(self, native: _native.Stream, values: Plain) -> None:
        self._native = native
        self._values = values
        self._partial: Any = None
        # The path of the open string that `_partial` has the start of, and that start.
        self._open = ("", "")

    @property
    def partial(self) -> Any:
        """The plain value so far, open strings included. It is not validated."""
        # To add to a string copies it, so that is done only for a caller who looks.
        if growth := self._native.take_growth():
            path, piece = growth
            self._open = (path, self._open[1] + piece if self._open[0] == path else piece)
            self._put(*self._open)
        return self._partial

    def push(self, piece: str | bytes) -> list[Patch]:
        """Takes the next piece, and gives the operations that build the value, a string once it closes."""
        self._native.push(piece.encode() if isinstance(piece, str) else piece)
        return self._catch_up()

    def finish(self) -> Decoded[T]:
        """Ends the reply, and validates it. A reply that was cut is an error."""
        reply = self._native.finish()
        self._catch_up()
        return self._values.read(Reply(*reply))

    def _catch_up(self) -> list[Patch]:
        text = self._native.take_patches()
        patches: list[Patch] = _native.loads(text) if text else []
        for patch in patches:
            # Later operations fill a container, which must not show in this one.
            value = patch["value"].copy() if isinstance(patch["value"], list | dict) else patch["value"]
            self._put(patch["path"], value)
            self._open = ("", "")
        return patches

    def _put(self, path: str, value: object) -> None:
        if not (steps := steps_of(path)):
            self._partial = value
        elif isinstance(parent := descend(self._partial, steps[:-1]), list):
            parent[int(steps[-1]) :] = [value]
        else:
            parent[steps[-1]] = value


class ListStream(Stream[list[T]]):
    """Reads a list in pieces, and gives each element once it closes."""

    def __init__(self, native: _native.Stream, element: Plain, values: Plain) -> None:
        super().__init__(native, values)
        self._element = element
        self._taken = 0

    def elements(self) -> Iterator[T]:
        """The elements that have closed since the last call, validated. More may follow `finish`."""
        while (element := self._native.next_element()) is not None:
            self._taken += 1  # An element that fails is taken too.
            text, notes, _ = element
            yield self._element.read(Reply(text, notes, text), f"/{self._taken - 1}").value


class Compiled(Generic[T]):
    """A schema compiled for one target. It serves many threads at once."""

    def __init__(self, native: _native.Schema, values: Plain) -> None:
        self._native = native
        self._values = values

    @cached_property
    def wire_schema(self) -> dict[str, Any]:
        """The schema to send to the provider."""
        schema: dict[str, Any] = json.loads(self._native.wire())
        return schema

    @cached_property
    def changes(self) -> list[Change]:
        """What was changed, in the order in which it was done."""
        changes: list[Change] = json.loads(self._native.changes())
        return changes

    def encode(self, value: T) -> Any:
        """A valid value in the form in which the model would give it."""
        wire = self._native.encode(self._values.write(value), self._values.has_receiver)
        if self._values.has_receiver:
            read = self._native.decode(wire)
            if not isinstance(read, str):
                self._ensure_same_classes(value, Reply(*read))
        return json.loads(wire)

    def _ensure_same_classes(self, value: T, reply: Reply) -> None:
        """JSON does not say which of two classes with one shape it came from."""
        if reply.branches and self._values.read(reply).value != value:
            message = "the branches of this union have one shape, so each needs a tag"
            errors = [FieldError(branch["path"], message) for branch in reply.branches]
            raise EncodeError(f"the value cannot be encoded: {'; '.join(map(str, errors))}", errors)

    def decode(self, reply: str | dict[str, Any]) -> Decoded[T]:
        """Reads a reply's text, or a tool call's parsed arguments."""
        text = reply if isinstance(reply, str) else json.dumps(reply)
        read = self._native.decode(text)
        if not isinstance(read, str):
            return self._values.read(Reply(*read))
        try:
            return Decoded(self._values.load(read), [], text, [], [])
        except ValueError as cause:
            self._values.refuse(cause, Reply(read, "", text))

    def stream(self) -> Stream[T]:
        """Starts to read a reply in pieces."""
        return Stream(self._native.stream(), self._values)


class CompiledList(Compiled[list[T]]):
    """The compiled schema of a list."""

    def __init__(self, native: _native.Schema, element: Plain) -> None:
        super().__init__(native, element.of_list())
        self._element = element

    def stream(self) -> ListStream[T]:
        """Starts to read a reply in pieces."""
        return ListStream(self._native.stream(), self._element, self._values)


@dataclass(frozen=True)
class Tool:
    """A tool as the provider gets it. `changes` are those of its name and strictness."""

    name: str
    wire_name: str
    strict: bool
    changes: list[Change]
    schema: Compiled[Any]


@dataclass(frozen=True)
class Toolset:
    """The tools of one request. `wire_tools` is the value of the request's `tools`."""

    wire_tools: list[Any]
    tools: list[Tool]

    def by_wire_name(self, wire_name: str) -> Tool:
        """The tool that the model called."""
        for tool in self.tools:
            if tool.wire_name == wire_name:
                return tool
        message = f"there is no tool `{wire_name}`"
        raise DecodeError(message, [FieldError("", message)])
