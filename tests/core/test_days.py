"""A day is the user's own, wherever one is given or shown."""

import time
from datetime import UTC, datetime

import pytest

from tests.helpers import ids, write_entry


@pytest.fixture
def zone(monkeypatch):
    def move_to(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    if not hasattr(time, "tzset"):
        pytest.skip("the zone cannot be changed here")
    yield move_to
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("name", "made", "day"),
    [
        ("PST8", "2026-03-03T02:30:00Z", "2026-03-02"),
        ("CST-8", "2026-03-02T17:30:00Z", "2026-03-03"),
        ("PST8", "2026-03-03", "2026-03-03"),
        ("PST8", "0001-01-01T00:00:01Z", "0001-01-01"),
    ],
)
def test_an_entry_is_listed_and_told_under_the_users_day(repo, memory, zone, name, made, day):
    zone(name)
    write_entry(repo, "backups", "Backups run at night.", created_at=made)
    assert ids(memory.list(since=day, until=day)) == ["backups"]
    assert memory.list(since="2026-03-04") == []
    assert f", {day}, " in memory.recall("When do the backups run?").text


def test_a_time_that_a_caller_gives_without_a_zone_is_their_own(repo, memory, zone):
    zone("CST-8")
    write_entry(repo, "late", "Late.", created_at="2026-03-02T17:30:00Z")
    assert ids(memory.list(since="2026-03-03 01:00", until="2026-03-03 02:00")) == ["late"]
    assert memory.forget_all(before="2026-03-03", scope="project", dry_run=True) == []
    id = memory.add("The freeze holds.", expires_at="2099-05-02").id
    assert memory.get(id).expires_at == datetime(2099, 5, 2, 15, 59, 59, tzinfo=UTC)
    assert memory.edit(id, expires_at="9999-12-31").expires_at.year == 9999
