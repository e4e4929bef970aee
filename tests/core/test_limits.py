"""At each limit it works. Past it, the refusal names the limit and nothing is written."""

import json
import tracemalloc

import pytest

from claude_mem import InputError
from claude_mem.core import jsonfile, limits
from claude_mem.exchange import markdown
from claude_mem.exchange.json_lines import read_rows
from claude_mem.recall.filters import applies_to
from tests.helpers import contents, user, write_raw, write_rows
from tests.hooks import served_api

RULE = "Deploys are on Tuesdays."
ENTRY = json.dumps({"content": RULE})


def nested(depth):
    return {"in": nested(depth - 1)} if depth else 1


def deep_list(depth):
    return "".join(f"{'  ' * level}- Step {level}\n" for level in range(depth))


@pytest.mark.parametrize(
    ("limit", "fields"),
    [
        (limits.CONTENT_CHARACTERS, lambda size: {"content": "字" * size}),
        (limits.LABEL_CHARACTERS, lambda size: {"cues": ["a" * size]}),
        (limits.LABELS_PER_FIELD, lambda size: {"tags": [f"tag{n}" for n in range(size)]}),
        (limits.NESTING, lambda size: {"metadata": nested(size)}),
        (limits.WILDCARDS_PER_PATTERN, lambda size: {"paths": ["*a" * size]}),
    ],
)
def test_a_field(memory, limit, fields):
    with pytest.raises(InputError, match=f" {limit:,}"):
        memory.add(**{"content": RULE} | fields(limit + 1))
    assert memory.list(all=True) == []
    added = memory.add(**{"content": RULE} | fields(limit))
    memory.reindex(from_scratch=True)
    assert contents(memory.list()) == [added.content]


def test_a_value_that_holds_itself_is_too_deep(memory):
    loop = {}
    loop.update(left=loop, right=loop)
    with pytest.raises(InputError, match="nested deeper"):
        memory.add(RULE, metadata=loop)


def test_an_entrys_file(repo, memory):
    write_raw(repo, "at", ENTRY.ljust(limits.ENTRY_BYTES))
    write_raw(repo, "past", ENTRY.ljust(limits.ENTRY_BYTES + 1))
    assert [item.id for item in memory.list()] == ["at"]
    assert [one.message for one in memory.check()] == ["is larger than the limit of 256 KB"]


def test_the_global_file(home, memory):
    home.mkdir(exist_ok=True)
    (home / "global.json").write_text(f"[{ENTRY}]".ljust(limits.GLOBAL_BYTES))
    assert contents(memory.list()) == [RULE]
    (home / "global.json").write_text(f"[{ENTRY}]".ljust(limits.GLOBAL_BYTES + 1))
    assert [one.message for one in memory.check()] == ["is larger than the limit of 16 MB"]


@pytest.mark.parametrize("method", ["recall", "search"])
def test_a_prompt(memory, method):
    memory.add(RULE, type="constraint")
    prompt = "When are deploys? Tuesdays?".rjust(limits.PROMPT_CHARACTERS, ".")
    assert RULE in str(getattr(memory, method)(prompt))
    with pytest.raises(InputError, match="limit is 1,000,000"):
        getattr(memory, method)(prompt + "?")


def test_a_requests_body(repo, memory):
    body = ENTRY.encode().ljust(limits.REQUEST_BYTES)
    with served_api(repo) as api:
        api.headers["Content-Type"] = "application/json"
        assert api.post("/memories", content=body + b" ").status_code == 413
        assert memory.list() == []
        assert api.post("/memories", content=body).status_code == 201


def test_a_conversation_in_plain_json(tmp_path, memory):
    talk, file = json.dumps([user(f"Remember: {RULE}")], indent=2), tmp_path / "talk.json"
    file.write_bytes(talk.ljust(limits.MESSAGE_BYTES + 1).encode())
    with pytest.raises(InputError, match="32 MB"):
        memory.capture(file)
    assert memory.list(all=True) == []
    file.write_bytes(talk.ljust(limits.MESSAGE_BYTES).encode())
    assert contents(memory.capture(file)) == [RULE]


def test_a_message(memory, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 1_000)
    with pytest.raises(InputError, match="1,000 characters"):
        memory.capture([user("Never push to main."), user("a" * 1_001)])
    assert memory.list(all=True) == []
    assert contents(memory.capture([user(f"Remember: {RULE}".ljust(1_000))])) == [RULE]


@pytest.mark.parametrize(
    ("limit", "text", "cause"),
    [
        (limits.IMPORT_BYTES, lambda size: RULE.ljust(size), "limit of 2 MB"),
        (limits.NESTING, lambda size: f"{deep_list(size)}\n{RULE}", ":33: .* 32 levels"),
        (limits.NESTING, lambda size: f"{'**' * size}a{'**' * size}.\n\n{RULE}", "32 levels"),
        (limits.IMPORT_RULES, lambda size: f"{RULE}\n\n" * size, "limit of 5,000 rules"),
        (limits.IMPORT_GLOBS, lambda size: f"---\nglobs: a, {{2..{size}}}\n---\n{RULE}", "of 200"),
        (8, lambda size: f"---\nglobs: a{'{' * size}\n---\n{RULE}", "8 pairs of braces"),
    ],
)
def test_a_rule_file(repo, memory, limit, text, cause):
    good, file = repo / "AGENTS.md", repo / "CLAUDE.md"
    good.write_text("Use tabs.")
    file.write_bytes(text(limit + 1).encode())
    with pytest.raises(InputError, match=cause):
        memory.import_files(good, file)
    assert memory.list(all=True) == []
    file.write_bytes(text(limit).encode())
    assert contents(memory.import_files(file))[-1] == RULE


def test_tables_whose_cells_are_left_for_the_parser_to_fill_in(repo, memory, monkeypatch):
    monkeypatch.setattr(limits, "MARKDOWN_TOKENS", 1_000)
    (repo / "CLAUDE.md").write_text(("|a" * 20 + "\n" + "|-" * 20 + "\n" + "b\n" * 20 + "\n") * 2)
    with pytest.raises(InputError, match="1,000 Markdown tokens"):
        memory.import_files(repo / "CLAUDE.md")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("|a|b|\n|-|-|\n" + "|1|2|\n" * 50_000, "5,000 rules"),
        ("a|b\n-|-\n" + "1|2\n" * 5_001, "5,000 rules"),
        ("- Use tabs\n" * 5_001, "5,000 rules"),
        ("- Top\n" + "  1. Never use tabs.\n" * 5_001, "5,000 rules"),
        ("> 禁止使用制表符。\n" * 5_001, "5,000 rules"),
        ("```\nmake\n```\n" * 5_001, "5,000 rules"),
        ("# a\n" * 70_000, "200,000 Markdown tokens"),
        ("*a " * 200_001, "200,000 Markdown tokens"),
        (f"{RULE}\n\n{deep_list(33)}", ":35: .* 32 levels"),
        ("---\nglobs:\n" + "  - a/*.py\n" * 50_000 + "---\n", "100,000 characters"),
        (f"---\na:\n {'- ' * 20_000}a\n---\n", "32 levels"),
        (json.dumps({"rules": [RULE] * 5_001}), "5,000 rules"),
        (json.dumps(nested(33)), "32 levels"),
    ],
    ids=range(13),
)
def test_a_rule_file_past_a_limit_is_refused_unparsed(repo, memory, monkeypatch, text, cause):
    monkeypatch.delattr(markdown, "_blocks")
    (repo / ".cursorrules").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        memory.import_files(repo / ".cursorrules")


@pytest.mark.parametrize(
    "text",
    [
        "## Rules\n\nThese hold:\n\n" + f"- {RULE} Always.\n" * 20,
        "|a|b|\n|-|-|\n" + "|1|2|\n" * 20,
        "A wrapped\nsentence.\n\n" * 19 + "<!--\n\nA\n\nB\n-->\n```\n\nA\n\nB\n```",
        "Run:\n```\nmake\n```\n\n" * 20,
        "- Vite\n" * 100,
    ],
    ids=range(5),
)
def test_the_look_before_parsing_refuses_nothing_at_the_limit(repo, memory, monkeypatch, text):
    monkeypatch.setattr(limits, "IMPORT_RULES", 20)
    (repo / "CLAUDE.md").write_text(text)
    assert memory.import_files(repo / "CLAUDE.md", dry_run=True)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"content": "a" * 10_001}, "10,000"),
        ({"tags": ["a"] * 1_001}, "1,000"),
        ({"paths": ["*a" * 9]}, "8 wildcards"),
        ({"metadata": nested(33)}, "32 levels"),
        ({"extra": {"own": nested(33)}}, "32 levels"),
        ({"note": "a" * limits.ROW_BYTES}, "8 MB"),
    ],
    ids=range(6),
)
def test_a_backups_last_line_is_refused_before_the_rest_is_kept(tmp_path, fields, cause):
    row = {"format": 1, "id": "a", "scope": "project", "shelf": "entries", "content": RULE}
    with pytest.raises(InputError, match=f"a.jsonl:3: .*{cause}"):
        read_rows(write_rows(tmp_path / "a.jsonl", row, row, row | fields))


def test_json_lines(tmp_path, memory, monkeypatch):
    monkeypatch.setattr(limits, "EXPORT_BYTES", 1024)
    row, file = (
        json.dumps({"type": "entity", "name": "", "observations": [RULE]}),
        tmp_path / "a.jsonl",
    )
    file.write_text(row.ljust(1025))
    with pytest.raises(InputError, match="limit of 1 KB"):
        memory.import_files(file)
    file.write_text(row.ljust(1024))
    assert contents(memory.import_files(file)) == [RULE]


def test_a_small_file_takes_little_memory_however_high_its_limit(tmp_path):
    (tmp_path / "small").write_text("{}")
    tracemalloc.start()
    jsonfile.read_limited(tmp_path / "small", limits.EXPORT_BYTES)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20


@pytest.mark.parametrize(
    ("pattern", "start"), [("*a" * 7 + "*b", "a" * 250), ("**/a/" * 8 + "b", "a/" * 125)]
)
def test_a_pattern_with_every_wildcard_allowed_comes_to_an_answer(pattern, start):
    assert applies_to((pattern,), f"{start}b")
    assert not applies_to((pattern,), f"{start}c")
