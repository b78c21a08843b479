import pytest
from pydantic import BaseModel
from schemalect.testing import assert_compatible, assert_snapshot


class Released(BaseModel):
    title: str


class Ticket(BaseModel):
    title: str
    rank: int


def test_a_break_fails():
    assert_compatible(Ticket, Released)
    with pytest.raises(AssertionError, match="the required property `rank` was added"):
        assert_compatible(
            [{"name": "file", "parameters": Released}], [{"name": "file", "parameters": Ticket}]
        )


def test_a_snapshot_is_written_only_when_asked(tmp_path, monkeypatch):
    file = tmp_path / "ticket.snap.json"
    with pytest.raises(AssertionError, match="SCHEMALECT_UPDATE=1"):
        assert_snapshot(file, Released, "openai")
    with monkeypatch.context() as updating:
        updating.setenv("SCHEMALECT_UPDATE", "1")
        assert_snapshot(file, Released, "openai")
    assert_snapshot(file, Released, "openai")
    with pytest.raises(AssertionError, match="rank"):
        assert_snapshot(file, Ticket, "openai")
