"""Prints the schema that Pydantic emits for each type, as one object."""

import json
from datetime import date
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, RootModel


class Contact(BaseModel):
    name: str
    email: str | None = Field(None, json_schema_extra={"format": "email"})


class Patch(BaseModel):
    title: str | None
    note: str | None = None


class Ticket(BaseModel):
    priority: Literal["low", "high"] = "low"


class Rating(BaseModel):
    stars: int = Field(ge=1, le=5)
    weight: float = Field(gt=0, le=1)


class Voucher(BaseModel):
    code: str = Field(pattern=r"^[A-Z]{2}\-\d+$")
    text: str = Field(min_length=1, max_length=80)


class Event(BaseModel):
    id: UUID
    day: date


class Tags(BaseModel):
    tags: set[str] = Field(min_length=1, max_length=3)


class Point(BaseModel):
    at: tuple[float, str]


class Stock(BaseModel):
    stock: dict[str, int]


class Switches(BaseModel):
    on: dict[Literal["fan", "lamp"], bool]


class Circle(BaseModel):
    kind: Literal["circle"]
    radius: float


class Square(BaseModel):
    kind: Literal["square"]
    side: float


class Shape(BaseModel):
    shape: Annotated[Circle | Square, Field(discriminator="kind")]


class Key(BaseModel):
    key: str | int


class Tree(BaseModel):
    name: str
    children: list["Tree"]


class Place(BaseModel):
    city: str


class Trip(BaseModel):
    start: Place
    end: Place


class Envelope(BaseModel):
    payload: Any


class Places(RootModel[list[Place]]):
    pass


class Level(BaseModel):
    level: Literal[1, 2, 3]


class Stamped(Place):
    year: int


class Closed(BaseModel):
    model_config = ConfigDict(extra="forbid")
    sku: str = Field(description="The stock number.")


class One(BaseModel):
    field: str


class All(BaseModel):
    all: list["One | All"]


class Filter(BaseModel):
    where: One | All


TYPES: list[type[BaseModel]] = [
    *(Contact, Patch, Ticket, Rating, Voucher, Event, Tags, Point, Stock, Switches),
    *(Shape, Key, Tree, Trip, Envelope, Places, Level, Stamped, Closed, Filter),
]
print(json.dumps({model.__name__.lower(): model.model_json_schema() for model in TYPES}))
