"""The values of a schema: plain ones, or those of Pydantic, which is imported only once a class is given."""

from collections.abc import Callable
from typing import Any, NoReturn

from . import _native
from ._reply import Decoded, Reply, refusal
from ._text import dumps, is_class


def plain_tool(tool: object) -> object:
    """A LangChain tool in the form of MCP, without the arguments that LangChain itself fills in."""
    schema = getattr(tool, "tool_call_schema", None)
    if schema is None:
        return tool
    return {
        "name": getattr(tool, "name", ""),
        "description": getattr(tool, "description", ""),
        "inputSchema": schema,
    }


class Plain:
    """Values as `json` gives them."""

    # Whether a library judges the values after the JSON Schema has.
    has_receiver = False
    # Makes a value of JSON text. It is no method, which saves a call for each reply.
    load: Callable[[str], Any] = _native.loads

    def read(self, reply: Reply, at: str = "") -> Decoded[Any]:
        """The value of a reply, which stands at the JSON Pointer `at`."""
        if reply.errors:
            raise refusal(reply.errors, "validate", reply.raw)
        return Decoded(self.load(reply.text), reply.repairs, reply.raw, reply.unchecked)

    def refuse(self, cause: Exception, reply: Reply, at: str = "") -> NoReturn:
        """Raises the error for a reply whose value could not be made."""
        raise cause

    def write(self, value: object) -> str:
        return dumps(value)

    def of_list(self) -> "Plain":
        return self


def values_of(schema: object) -> Plain:
    if is_class(schema):
        from ._model import Model

        return Model(schema)
    return Plain()
