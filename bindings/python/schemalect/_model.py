"""Instances of a class. Pydantic has the last word on them."""

import json
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import ErrorDetails, core_schema

from ._dump import as_input
from ._errors import DecodeError, FieldError
from ._pointer import child, descend, key_in, overlap, steps_of
from ._reply import Branch, Decoded, Reply, refusal
from ._values import Plain, dumps

# The key under which a class is noted in its schema, until the whole schema is made.
_CLASS = "x-schemalect-class"


class Model(Plain):
    has_receiver = True

    def __init__(self, annotation: Any) -> None:
        self.annotation = annotation
        self.adapter: TypeAdapter[Any] = TypeAdapter(annotation)
        # The adapter whose schema was compiled. For a list, it is that of one element.
        self.describing = self.adapter

    @cached_property
    def _classes(self) -> dict[str, TypeAdapter[Any]]:
        """The class that each part of the schema describes or refers to, by its JSON Pointer."""
        return {pointer: TypeAdapter(cls) for pointer, cls in _classes_by_pointer(self.describing).items()}

    def _class_at(self, schema_path: str) -> TypeAdapter[Any] | None:
        # The schema of a list has that of its element under `items`.
        return self._classes.get(schema_path) or self._classes.get(schema_path.removeprefix("/items"))

    def read(self, reply: Reply, at: str = "") -> Decoded[Any]:
        try:
            value = self._validate(reply.text, reply.branches)
        except Exception as cause:
            if reply.unrepaired is not None and (decoded := self._read_unrepaired(reply, reply.unrepaired)):
                return decoded
            if isinstance(cause, ValidationError):
                raise _refusal_of(reply, cause, at) from cause
            # A validator may crash on a value that the schema never promised it.
            if reply.errors:
                raise refusal(reply.errors, "validate", reply.raw) from cause
            raise
        return Decoded(value, reply.repairs, reply.raw, reply.unchecked, reply.errors)

    def _read_unrepaired(self, reply: Reply, text: str) -> Decoded[Any] | None:
        """A validator of the class may expect what the model wrote, such as a list as JSON text."""
        try:
            value = self._validate(text, reply.branches)
        except Exception:  # noqa: BLE001 (The first reading's failure is the one to report.)
            return None
        of_text = [repair for repair in reply.repairs if not repair["path"]]
        return Decoded(value, of_text, reply.raw, reply.unchecked, reply.errors)

    def _validate(self, text: str, branches: list[Branch]) -> Any:
        value = self.adapter.validate_json(text)
        return self._with_named_classes(text, branches) if branches else value

    def _with_named_classes(self, text: str, branches: list[Branch]) -> Any:
        """Of two classes with one shape Pydantic takes the first, but it keeps an instance as it is."""
        root = {"": json.loads(text)}
        # Inner branches come later in the list, and are made first.
        for branch in reversed(branches):
            *steps, last = ["", *steps_of(branch["path"])]
            parent = descend(root, steps)
            key = key_in(parent, last)
            named = self._class_at(branch["schema_path"])
            if named and isinstance(parent[key], dict):
                parent[key] = named.validate_python(parent[key], strict=False)
        return self.adapter.validate_python(root[""], strict=False)

    def write(self, value: object) -> str:
        dumped = self.adapter.dump_python(value, mode="json", by_alias=True, round_trip=True)
        return dumps(as_input(value, dumped))

    def of_list(self) -> "Model":
        whole = Model(list[self.annotation])  # type: ignore[name-defined]
        whole.describing = self.describing
        return whole


def _classes_by_pointer(adapter: TypeAdapter[Any]) -> dict[str, type]:
    noted: list[type] = []

    class Noting(GenerateJsonSchema):
        def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
            return self.note(super().model_schema(schema), schema["cls"])

        def dataclass_schema(self, schema: core_schema.DataclassSchema) -> JsonSchemaValue:
            return self.note(super().dataclass_schema(schema), schema["cls"])

        def note(self, schema: JsonSchemaValue, cls: type) -> JsonSchemaValue:
            if cls not in noted:
                noted.append(cls)
            return {**schema, _CLASS: noted.index(cls)}

    root = adapter.json_schema(schema_generator=Noting)
    classes: dict[str, type] = {}
    pending: list[tuple[str, Any]] = [("", root)]
    while pending:
        pointer, part = pending.pop()
        if isinstance(part, list):
            pending.extend((child(pointer, index), item) for index, item in enumerate(part))
        elif isinstance(part, dict):
            reference = str(part.get("$ref")).removeprefix("#/$defs/")
            index = part.get(_CLASS, root.get("$defs", {}).get(reference, {}).get(_CLASS))
            if index is not None:
                classes[pointer] = noted[index]
            pending.extend((child(pointer, key), inner) for key, inner in part.items())
    return classes


def _refusal_of(reply: Reply, cause: ValidationError, at: str) -> DecodeError:
    """Pydantic's errors. Where the JSON Schema has one at the same place, that says it better."""
    value = json.loads(reply.text)
    theirs = [FieldError(at + _pointer_of(value, error), error["msg"]) for error in cause.errors()]
    ours = [error for error in reply.errors if any(overlap(error.path, other.path) for other in theirs)]
    further = [error for error in theirs if not any(overlap(error.path, other.path) for other in ours)]
    return refusal(ours + further, "validate" if ours else "business-rule", reply.raw)


def _pointer_of(value: Any, error: ErrorDetails) -> str:
    """Pydantic's location without the steps that are not in the value, such as a union's tags."""
    pointer = ""
    for step in error["loc"]:
        try:
            value = value[step]
        except (LookupError, TypeError):
            continue
        pointer = child(pointer, step)
    return child(pointer, error["loc"][-1]) if error["type"] == "missing" and error["loc"] else pointer
