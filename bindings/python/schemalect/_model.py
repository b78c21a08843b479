"""Instances of a class. Pydantic has the last word on them."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NoReturn

from pydantic import TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import ErrorDetails, core_schema

from ._dump import as_input, part_at
from ._errors import DecodeError, FieldError, SchemaError
from ._instances import ensure_classes
from ._pointer import child, descend, key_in, overlap, steps_of
from ._reply import Branch, Decoded, Reply, refusal
from ._text import dumps
from ._values import Plain

# The key under which a class is noted in its schema, until the whole schema is made.
_CLASS = "x-schemalect-class"


class _BranchRefused(Exception):
    """The value cannot be made into the class that the model named."""

    def __init__(self, errors: list[FieldError]) -> None:
        self.errors = errors


class Model(Plain):
    has_receiver = True

    def __init__(self, annotation: Any) -> None:
        is_adapter = isinstance(annotation, TypeAdapter)
        # An adapter has no public way to give its type, which that of a list is made from.
        self.annotation = annotation._type if is_adapter else annotation
        self.adapter: TypeAdapter[Any] = annotation if is_adapter else TypeAdapter(annotation)
        # The adapter whose schema was compiled. For a list, it is that of one element.
        self.describing = self.adapter
        self._adapters: dict[type, TypeAdapter[Any]] = {}
        _refuse_alias_paths(self.adapter.core_schema)
        self.load = self.adapter.validator.validate_json

    @cached_property
    def _classes(self) -> dict[str, type]:
        """The class that each part of the schema describes or refers to, by its JSON Pointer."""
        return _classes_by_pointer(self.describing)

    def _class_at(self, schema_path: str) -> type | None:
        # The schema of a list has that of its element under `items`.
        return self._classes.get(schema_path) or self._classes.get(schema_path.removeprefix("/items"))

    def read(self, reply: Reply, at: str = "") -> Decoded[Any]:
        try:
            value = self._validate(reply.text, reply.branches)
        except Exception as cause:  # noqa: BLE001 (`refuse` raises it.)
            if reply.unrepaired is not None and (decoded := self._read_unrepaired(reply, reply.unrepaired)):
                return decoded
            self.refuse(cause, reply, at)
        return Decoded(value, reply.repairs, reply.raw, reply.unchecked, reply.errors)

    def refuse(self, cause: Exception, reply: Reply, at: str = "") -> NoReturn:
        if isinstance(cause, ValidationError):
            raise _refusal_of(reply, _errors_of(cause, json.loads(reply.text), at)) from cause
        if isinstance(cause, _BranchRefused):
            errors = [FieldError(at + error.path, error.message) for error in cause.errors]
            raise refusal(errors, "validate", reply.raw) from cause
        # A validator may crash on a value that the schema never promised it.
        if reply.errors:
            raise refusal(reply.errors, "validate", reply.raw) from cause
        raise cause

    def _read_unrepaired(self, reply: Reply, text: str) -> Decoded[Any] | None:
        """A validator of the class may expect what the model wrote, such as a list as JSON text."""
        try:
            value = self._validate(text, reply.branches)
        except Exception:  # noqa: BLE001 (The first reading's failure is the one to report.)
            return None
        of_text = [repair for repair in reply.repairs if not repair["path"]]
        return Decoded(value, of_text, reply.raw, reply.unchecked, reply.errors)

    def _validate(self, text: str, branches: list[Branch]) -> Any:
        named = [
            (steps_of(branch["path"]), cls)
            for branch in branches
            if (cls := self._class_at(branch["schema_path"]))
        ]
        try:
            value = self.adapter.validate_json(text)
        except ValidationError as refused:
            # A validator may have refused a class that the model did not name.
            if not named or any(error["type"] != "value_error" for error in refused.errors()):
                raise
        else:
            if all(type(part_at(value, steps)) is cls for steps, cls in named):
                return value
        return self._with_named_classes(text, named)

    def _with_named_classes(self, text: str, named: list[tuple[list[str], type]]) -> Any:
        """Of two classes that fit, Pydantic may take the other, but it keeps an instance as it is."""
        root = {"": json.loads(text)}
        # Inner branches come later in the list, and are made first.
        for steps, cls in reversed(named):
            *outer, last = ["", *steps]
            parent = descend(root, outer)
            key = key_in(parent, last)
            try:
                parent[key] = self._adapter_of(cls).validate_python(parent[key], strict=False)
            except ValidationError as refused:
                path = "".join(child("", step) for step in steps)
                raise _BranchRefused(_errors_of(refused, parent[key], path)) from refused
        try:
            return self.adapter.validate_python(root[""], strict=False)
        except (TypeError, AttributeError) as crash:
            message = (
                "a validator cannot take the class that the model named; give each class of the union a tag"
            )
            raise _BranchRefused([FieldError("", message)]) from crash

    def _adapter_of(self, cls: type) -> TypeAdapter[Any]:
        if cls not in self._adapters:
            self._adapters[cls] = TypeAdapter(cls)
        return self._adapters[cls]

    def write(self, value: object) -> str:
        ensure_classes(value, self.annotation)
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


def _refuse_alias_paths(schema: Mapping[str, Any]) -> None:
    """Pydantic describes a field with an `AliasPath` by its name, and then does not read that name."""
    pending: list[tuple[Any, bool]] = [(schema, False)]
    while pending:
        part, reads_names = pending.pop()
        if isinstance(part, dict):
            if part.get("type") in ("model", "dataclass"):
                config = part.get("config", {})
                reads_names = bool(config.get("validate_by_name") or config.get("populate_by_name"))
            alias = part.get("validation_alias")
            if isinstance(alias, list) and not reads_names:
                paths = alias if isinstance(alias[0], list) else [alias]
                if all(len(path) > 1 for path in paths):
                    message = f"the AliasPath {paths[0]} is not in the JSON Schema; set `validate_by_name`"
                    raise SchemaError(message, [FieldError("", message)])
            pending.extend((inner, reads_names) for key, inner in part.items() if key != "metadata")
        elif isinstance(part, list | tuple):
            pending.extend((inner, reads_names) for inner in part)


def _errors_of(refused: ValidationError, value: Any, at: str) -> list[FieldError]:
    return [FieldError(at + _pointer_of(value, error), error["msg"]) for error in refused.errors()]


def _refusal_of(reply: Reply, theirs: list[FieldError]) -> DecodeError:
    """Pydantic's errors. Where the JSON Schema has one at the same place, that says it better."""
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
