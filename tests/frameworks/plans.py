"""A class that every provider finds fault with, and what the frameworks' tests ask of it."""

import json
import re
from typing import Annotated, Literal

import httpx2
import schemalect
from pydantic import BaseModel, Field


class Circle(BaseModel):
    kind: Literal["circle"]
    radius: float


class Label(BaseModel):
    kind: Literal["label"]
    text: str


class Plan(BaseModel):
    seats: dict[str, int]
    corner: tuple[float, str]
    shape: Annotated[Circle | Label, Field(discriminator="kind")]
    note: str = "none"


PLANS = [
    Plan(seats={"hall": 80, "roof top": 12}, corner=(1.5, "north"), shape=Circle(kind="circle", radius=2.5)),
    Plan(seats={"cellar": 3}, corner=(0.5, "south"), shape=Label(kind="label", text="§" * 1000), note="Cold"),
]


def wire_text(plan, target, use="tool"):
    compiled = schemalect.compile(Plan.model_json_schema(), target, use=use)
    wire = compiled.encode(plan.model_dump(mode="json", exclude_unset=True))
    return json.dumps(wire, separators=(",", ":"), ensure_ascii=False)


def asking_for(plan, target):
    """The mock writes this value only if the schema that it was sent lets it."""
    return f"Call `plan` with <repeat>{wire_text(plan, target)}</repeat>"


def assert_history_encoded(url, target):
    body = httpx2.get(f"{url}/_mock/requests").json()[-1]["body"]
    text = json.dumps(body, separators=(",", ":"), ensure_ascii=False).replace("\\", "")
    assert wire_text(PLANS[0], target) in re.sub("<repeat>.*?</repeat>", "", text)


def assert_long_field_streamed(pieces):
    """The mock sends 12 characters at a time."""
    assert abs(sum("§" in piece for piece in pieces) - 1000 / 12) < 8
