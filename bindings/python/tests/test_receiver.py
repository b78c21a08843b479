"""Pydantic has the last word on a reply, and gets the class that the model named. Replies are synthetic."""

import json
import unittest
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Annotated, Any, Generic, Literal, TypeVar

import schemalect
from pydantic import (
    AliasPath,
    AnyUrl,
    BaseModel,
    BeforeValidator,
    Field,
    NaiveDatetime,
    SecretStr,
    TypeAdapter,
    model_validator,
)
from typing_extensions import NamedTuple, TypedDict


class Approve(BaseModel):
    kind: Literal["approve"] = "approve"
    why: str


class Reject(BaseModel):
    kind: Literal["reject"] = "reject"
    why: str


class Decision(BaseModel):
    plain: Approve | Reject
    discriminated: Annotated[Approve | Reject, Field(discriminator="kind")]


class Delete(BaseModel):
    path: str


class Read(BaseModel):
    path: str


@dataclass
class Touch:
    path: str


class Plan(BaseModel):
    steps: list[Delete | Read | Touch]


class Meeting(BaseModel):
    start: NaiveDatetime
    at: time
    length: timedelta
    link: AnyUrl
    seats: Annotated[int, BeforeValidator(lambda text: 0 if text == "none" else text)]


MEETING = {
    "start": "2027-01-02T09:30:00",
    "at": "09:30:00",
    "length": "PT1H5S",
    "link": "https://example.com/ö",
    "seats": "none",
}


class Branches(unittest.TestCase):
    def test_a_defaulted_tag_is_required(self) -> None:
        compiled = schemalect.compile(Decision, "openai")
        self.assertEqual(compiled.wire_schema["$defs"]["Reject"]["properties"]["kind"]["type"], "string")
        rejection = {"kind": "reject", "why": "no"}
        decision = compiled.decode({"plain": rejection, "discriminated": rejection}).value
        self.assertEqual([decision.plain, decision.discriminated], [Reject(why="no")] * 2)

    def test_a_branch_without_a_tag_gives_its_class(self) -> None:
        steps = [{name: {"path": "a"}} for name in ("Read", "Touch", "Delete")]
        expected = [Read(path="a"), Touch(path="a"), Delete(path="a")]
        self.assertEqual(schemalect.compile(Plan, "openai").decode({"steps": steps}).value.steps, expected)
        [tool] = schemalect.compile_tools([{"name": "plan", "parameters": Plan}], "openai").tools
        self.assertEqual(tool.schema.decode({"steps": steps}).value.steps, expected)

        stream = schemalect.compile_list(Plan, "openai").stream()
        stream.push(json.dumps({"value": [{"steps": steps}] * 2}))
        self.assertEqual([plan.steps for plan in stream.elements()], [expected] * 2)
        self.assertEqual([plan.steps for plan in stream.finish().value], [expected] * 2)

    def test_encode_does_not_name_another_class(self) -> None:
        with self.assertRaisesRegex(schemalect.EncodeError, "/steps/0: .* needs a tag"):
            schemalect.compile(Plan, "openai").encode(Plan(steps=[Read(path="a")]))


class LastWord(unittest.TestCase):
    def test_what_pydantic_takes_is_not_refused(self) -> None:
        compiled = schemalect.compile(Meeting, "openai")
        decoded = compiled.decode(MEETING)
        self.assertEqual((decoded.value.start, decoded.value.seats), (datetime(2027, 1, 2, 9, 30), 0))
        self.assertIn(("/start", "format"), [(error.path, error.keyword) for error in decoded.overruled])
        self.assertEqual(compiled.encode(decoded.value)["start"], MEETING["start"])

    def test_only_what_pydantic_refuses_is_reported(self) -> None:
        with self.assertRaises(schemalect.DecodeError) as caught:
            schemalect.compile(Meeting, "openai").decode(MEETING | {"seats": "many"})
        [error] = caught.exception.errors
        self.assertEqual(
            (error.path, error.keyword, error.schema_path), ("/seats", "type", "/properties/seats/type")
        )

    def test_a_validator_may_want_what_the_model_wrote(self) -> None:
        class Tags(BaseModel):
            tags: Annotated[list[str], BeforeValidator(json.loads)]

        compiled = schemalect.compile(Tags, "openai")
        decoded = compiled.decode({"tags": '["a"]'})
        self.assertEqual((decoded.value.tags, decoded.repairs), (["a"], []))
        self.assertRaises(schemalect.DecodeError, compiled.decode, {"tags": 1})

    def test_an_echo_of_the_schema_is_no_answer(self) -> None:
        class Note(BaseModel):
            title: str = ""

        compiled = schemalect.compile(Note, "gemini")
        self.assertRaises(schemalect.DecodeError, compiled.decode, compiled.wire_schema)


class Options(unittest.TestCase):
    def test_null_clears_a_tools_argument_unless_merged(self) -> None:
        class Update(BaseModel):
            assignee: str | None = None

        for nulls, fields_set in (("auto", {"assignee"}), ("merge", set())):
            choice: Any = nulls
            compiled = schemalect.compile(Update, "openai", use="tool", nulls=choice)
            cleared = compiled.decode(compiled.encode(Update(assignee=None))).value
            self.assertEqual(cleared.model_fields_set, fields_set)
            self.assertEqual(compiled.encode(Update()), {"assignee": None})

    def test_repairs_can_be_turned_off(self) -> None:
        self.assertEqual(
            schemalect.compile(Read, "openai").decode("{path: 'a'}").repairs[0]["kind"], "bare-key"
        )
        self.assertRaises(
            schemalect.DecodeError, schemalect.compile(Read, "openai", repairs=False).decode, "{path: 'a'}"
        )

    def test_what_is_no_schema_is_refused(self) -> None:
        with self.assertRaisesRegex(schemalect.SchemaError, "a table of properties"):
            schemalect.compile({"step": Read}, "openai")

    def test_encode_writes_what_validation_reads(self) -> None:
        class Login(BaseModel):
            user: str = Field(validation_alias="userName", serialization_alias="u")
            keys: dict[str, list[SecretStr]]

        given = {"userName": "lin", "keys": {"a": ["s3cret"]}}
        self.assertEqual(schemalect.compile(Login, "gemini").encode(Login.model_validate(given)), given)

    def test_encode_refuses_an_instance_of_another_class(self) -> None:
        Item = TypeVar("Item")

        class Box(BaseModel, Generic[Item]):
            content: Item | None = None

        class Crate(Box[int]):
            pass

        box: Any = schemalect.compile(Box[int], "openai")
        boxes: Any = schemalect.compile_list(Box[int], "openai")
        for right in [Box[int](content=1), Box(content=1), Crate(content=1)]:
            self.assertEqual(box.encode(right), {"content": 1})
        for wrong in [Read(path="a"), Box]:
            self.assertRaisesRegex(schemalect.EncodeError, "expected an instance of Box", box.encode, wrong)
            self.assertRaisesRegex(schemalect.EncodeError, "/1: expected", boxes.encode, [Crate(), wrong])
        shelves: Any = TypeAdapter(dict[str, tuple[int, Annotated[Crate | None, "Top"]]])
        with self.assertRaisesRegex(schemalect.EncodeError, "/a/1: expected an instance of Crate"):
            schemalect.compile(shelves, "openai").encode({"a": (1, Read(path="a"))})

    def test_encode_takes_a_generic_whose_members_differ(self) -> None:
        First = TypeVar("First")
        Second = TypeVar("Second")

        class Named(TypedDict, Generic[First, Second]):
            first: First
            second: Second

        class Placed(NamedTuple, Generic[First, Second]):
            first: First
            second: Second

        @dataclass
        class Held(Generic[First, Second]):
            first: First
            second: Second

        read, approve = Read(path="a"), Approve(why="b")
        pairs: list[tuple[Any, Any]] = [
            (Named[Read, Approve], {"first": read, "second": approve}),
            (Placed[Read, Approve], Placed(read, approve)),
            (Held[Read, Approve], Held(read, approve)),
        ]
        for annotation, pair in pairs:
            compiled = schemalect.compile(annotation, "openai")
            self.assertEqual(compiled.decode(json.dumps(compiled.encode(pair))).value, pair)
        held: Any = schemalect.compile(Held[Read, Approve], "openai")
        self.assertRaisesRegex(schemalect.EncodeError, "expected an instance of Held", held.encode, read)

    def test_encode_does_not_turn_nan_into_null(self) -> None:
        class Reading(BaseModel):
            extras: dict[str, Any]

        with self.assertRaisesRegex(ValueError, "^/extras/depth: nan is not JSON"):
            schemalect.compile(Reading, "openai").encode(Reading(extras={"depth": float("nan")}))


class Search(BaseModel):
    path: str
    limit: int = Field(le=100)


class Lookup(BaseModel):
    action: Delete | Search


class Harmless(BaseModel):
    action: Delete | Read

    @model_validator(mode="after")
    def deletes_nothing(self) -> "Harmless":
        if isinstance(self.action, Delete):
            raise ValueError("no deletes")  # noqa: TRY004 (Pydantic reports a ValueError.)
        return self


class Nested(BaseModel):
    first: int = Field(default=0, validation_alias=AliasPath("sizes", 0))


class NoOtherBranch(unittest.TestCase):
    def test_a_faulty_branch_does_not_become_another(self) -> None:
        search = {"path": "a", "limit": 500}
        for target, action in [("openai", {"Search": search}), ("anthropic", search)]:
            with self.subTest(target), self.assertRaises(schemalect.DecodeError) as caught:
                schemalect.compile(Lookup, target).decode(json.dumps({"action": action}))
            self.assertEqual([error.path for error in caught.exception.errors], ["/action/limit"])

    def test_a_missing_tag_is_not_guessed(self) -> None:
        told = {"kind": "reject", "why": "no"}
        for target in ["openai", "anthropic"]:
            for untold in [{"why": "no"}, {"kind": None, "why": "no"}, {"type": "reject", "why": "no"}]:
                with self.subTest(target), self.assertRaisesRegex(schemalect.DecodeError, "which"):
                    reply = json.dumps({"plain": untold, "discriminated": told})
                    schemalect.compile(Decision, target).decode(reply)

    def test_a_validator_judges_the_named_class(self) -> None:
        compiled = schemalect.compile(Harmless, "openai")
        self.assertIsInstance(compiled.decode('{"action": {"Read": {"path": "a"}}}').value.action, Read)
        with self.assertRaisesRegex(schemalect.DecodeError, "no deletes"):
            compiled.decode('{"action": {"Delete": {"path": "a"}}}')

    def test_a_field_that_the_schema_misnames_is_refused(self) -> None:
        with self.assertRaisesRegex(schemalect.SchemaError, "AliasPath"):
            schemalect.compile(Nested, "openai")
