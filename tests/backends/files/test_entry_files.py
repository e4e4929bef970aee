"""Entry files as people and editors save them."""

import json
import os
import re
from datetime import UTC, datetime, timedelta

import pytest

from claude_mem import InputError
from tests.helpers import contents, ids, read_json, write_entry, write_raw

CLEAN = {
    "content": "Money is stored as integer cents.",
    "type": "constraint",
    "tags": ["billing"],
    "paths": ["src/billing/"],
    "importance": 0.8,
    "pinned": True,
    "created_at": "2026-03-01T00:00:00Z",
}
CLEAN_TEXT = json.dumps(CLEAN, indent=2)


def changed(**fields):
    return json.dumps(CLEAN | fields)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN_TEXT,
        CLEAN_TEXT.replace("\n", "\r\n"),
        f"\n\n{CLEAN_TEXT}\n\n",
        changed(type="Constraint"),
        changed(type=" CONSTRAINT\t", content="  Money is stored as integer cents.\n"),
        changed(tags="billing"),
        changed(tags=[" billing ", "", None, "billing"]),
        changed(paths="src\\billing\\"),
        changed(created_at="2026-03-01"),
        changed(created_at=" 2026/3/1 "),
        changed(created_at="2026年3月1日"),
        changed(created_at="2026-03-01 08:00:00+08:00"),
        changed(cues=None, expires_at=None, source=None, related=""),
        changed(importance=" 0.8 ", pinned="Yes"),
        changed(importance="0,8"),
        CLEAN_TEXT.replace('"type"', '"Type"').replace("created_at", "createdAt"),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(repo, memory, saved):
    (repo / "src" / "billing").mkdir(parents=True)
    (repo / "src" / "billing" / "fees.py").touch()
    write_raw(repo, "money", CLEAN_TEXT)
    clean = memory.get("money")
    assert (clean.type, clean.created_at) == ("constraint", datetime(2026, 3, 1, tzinfo=UTC))
    write_raw(repo, "money", saved)
    assert memory.get("money") == clean
    assert memory.check() == []


def test_a_pattern_with_double_brackets_raises_no_warning(repo, memory):
    write_entry(repo, "routes", "Routes are static.", paths=["app/[[...slug]]/", "app/*.tsx"])
    assert ids(memory.search("routes", path="app/page.tsx")) == ["routes"]


def test_content_alone_is_a_whole_entry(repo, memory):
    write_raw(repo, "team/任何 name", '{"content": "Deploys are on Tuesdays."}')
    [item] = memory.list()
    assert (item.id, item.type, item.scope, item.status) == ("任何 name", "fact", "project", "live")
    assert (item.importance, item.created_at) == (0.5, None)


@pytest.mark.parametrize(
    ("saved", "line", "cause"),
    [
        ('{\n"content": "a",\n}', 3, "trailing comma on line 2"),
        ('{\n<<<<<<< HEAD\n"content": "a"\n=======\n"content": "b"\n>>>>>>> b\n}', 2, "conflict"),
        ('{\n// why\n"content": "a"}', 2, "no comments"),
        ("{\n“content”: “a”}", 2, "straight double quotes"),
        ('{\n"content": "C:\\Users"}', 2, "backslash"),
        ('```json\n{"content": "a"}\n```', 1, "Markdown fence"),
        ('{\n\xa0\xa0"content": "a"}', 2, "no-break space"),
        ('{"content": "a\nb",\n"type": "rule"}', 3, "must be one of"),
        ("", 1, "empty"),
        ('["a"]', 1, "not an entry"),
        ('{\n"text": "a"}', 1, '"content" is missing'),
        ('{\n"content": 5}', 2, "must be text"),
        ('{"content": "a",\n"metadata": {"type": 1},\n"type": "rule"}', 3, "must be one of"),
        ('{"content": "a",\n"importance": 7}', 2, "from 0 to 1"),
        ('{"content": "a",\n"importance": NaN}', 2, "from 0 to 1"),
        ('{"content": "a",\n"pinned": "maybe"}', 2, "true or false"),
        ('{"content": "a",\n\n"created_at": "01/02/2026"}', 3, "must be a date"),
        ('{"content": "a",\n"content": "b"}', 2, "given twice"),
        ('{\n"content": "\\ud83c"}', 2, "not valid Unicode"),
        ('{\n"content": "金额"}'.encode("gbk"), 2, "not UTF-8"),
        ('{"content": "a"}'.encode("utf-16"), 1, "not UTF-8"),
        pytest.param('{"content": "a", "x": ' + "[" * 40 + "]" * 40 + "}", 1, "nested", id="deep"),
        pytest.param("[" * 100_000, 1, "nested", id="bottomless"),
        pytest.param(json.dumps({"content": "a" * 10_001}), 1, "limit is 10,000", id="long"),
        pytest.param(" " * 300_000, None, "larger than the limit", id="huge"),
    ],
)
def test_a_broken_file_is_named_left_alone_and_hides_nothing(
    repo, memory, caplog, saved, line, cause
):
    write_entry(repo, "good", "Deploys are on Tuesdays.")
    file = write_raw(repo, "bad", saved)
    before = file.read_bytes()
    assert ids(memory.search("deploys")) == ["good"]
    memory.add("Writes still work.")
    [problem] = memory.check()
    assert (problem.file, problem.line) == (str(file), line)
    assert cause in problem.message
    assert caplog.text.count("bad.json") == 1
    assert file.read_bytes() == before


def test_editors_side_files_are_not_entries(repo, memory):
    write_raw(repo, ".#note", "lock")
    write_entry(repo, "note", "Kept.").with_suffix(".json~").write_text("backup")
    assert ids(memory.list()) == ["note"]
    assert memory.check() == []


def test_check_notices_files_that_look_like_entries_but_are_not_read(repo, memory):
    write_entry(repo, "note", "Kept.").with_name("other.json.txt").write_text("{}")
    (repo / ".claude-mem" / "stray.json").write_text("{}")
    assert sorted(os.path.basename(p.file) for p in memory.check()) == [
        "other.json.txt",
        "stray.json",
    ]


def test_a_written_file_is_tidy_and_holds_no_defaults(memory):
    outcome = memory.add("金额用整数分存储 🎉", type="constraint", tags="billing", importance=0.9)
    assert re.fullmatch(r"\d{8}-jin-e-yong-[a-z-]+-[a-z0-9]{6}", outcome.id)
    with open(memory.get(outcome.id).file, encoding="utf-8", newline="") as file:
        text = file.read()
    assert re.fullmatch(
        r'{\n  "content": "金额用整数分存储 🎉",\n  "type": "constraint",\n'
        r'  "tags": \[\n    "billing"\n  \],\n  "created_at": "[\d-]{10}T[\d:]{8}Z"\n}\n',
        text,
    )


def test_unknown_fields_survive_a_rewrite_and_reading_changes_no_byte(repo, memory):
    file = write_entry(repo, "note", "Deploys are on Tuesdays.", owner={"team": "ops"}, empty=None)
    before = file.read_bytes()
    memory.reindex()
    memory.reindex(from_scratch=True)
    assert contents(memory.search("deploys")) == ["Deploys are on Tuesdays."]
    assert file.read_bytes() == before
    memory.edit("note", tags=["release"])
    assert read_json(file) == json.loads(before) | {"tags": ["release"]}


def test_a_task_gets_fourteen_days(memory):
    task = memory.get(memory.add("Finish the export.", type="task").id)
    assert task.expires_at - task.created_at == timedelta(days=14)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"content": "  "}, "content"),
        ({"content": "a", "type": "rule"}, "type"),
        ({"content": "a", "scope": "team"}, "scope"),
        ({"content": "a", "importance": 2}, "importance"),
        ({"content": "a", "expires_at": "soon"}, "expires_at"),
        ({"content": "a", "metadata": {"when": object()}}, "metadata"),
        ({"content": "a", "metadata": {"big": "x" * 300_000}}, "256 KB"),
        ({"content": "a", "paths": ["*a" * 20]}, "wildcards"),
    ],
)
def test_a_bad_argument_is_named_and_nothing_is_written(memory, arguments, cause):
    with pytest.raises(InputError, match=cause):
        memory.add(**arguments)
    assert memory.list(all=True) == []


def test_clashing_ids_are_reported_and_both_stay_recallable(repo, memory):
    write_entry(repo, "a/Note", "Deploys are on Tuesdays.")
    second = write_entry(repo, "b/note", "Deploys need two approvals.")
    assert len(memory.search("deploys")) == 2
    [problem] = memory.check()
    assert "Note.json" in str(problem)
    assert "note.json" in str(problem)
    with pytest.raises(InputError, match="any of 2"):
        memory.archive("note")
    memory.archive(str(second))
    assert ids(memory.list()) == ["Note"]
