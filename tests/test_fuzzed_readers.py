"""Whatever a file holds, reading it gives a result or one of our own errors."""

import itertools
import json
import warnings
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from claude_mem import InputError, Memory, StoreError
from claude_mem.backends.files.entry_files import parse_file
from claude_mem.capture.sources.recent import recent_turns
from claude_mem.core import jsonfile
from claude_mem.core.fields import READERS, compile_patterns, parse_entry
from claude_mem.core.settings import SETTING_FIELDS, load_config
from claude_mem.core.workspace import GLOBAL_FILE
from claude_mem.privacy.redaction import redact
from claude_mem.recall.filters import applies_to
from claude_mem.write.compare import Relation, relate
from tests.helpers import PATIENCE, SOAK, write_raw

pytestmark = pytest.mark.soak


def fuzzed(examples, *strategies):
    options = settings(
        max_examples=examples * SOAK,
        derandomize=True,
        database=None,
        deadline=PATIENCE * 1_000,
        suppress_health_check=list(HealthCheck),
    )
    return lambda test: seed(SOAK)(options(given(*strategies)(test)))


def joined(pieces, joints=("", " "), most=12):
    """Random characters seldom get past a reader's first check, so most pieces mean something."""
    piece = st.one_of(*[st.sampled_from(pieces)] * 4, st.text(max_size=3))
    return st.builds(str.join, st.sampled_from(joints), st.lists(piece, max_size=most))


def objects(usual, odd_keys=()):
    """A well-formed object, with up to two fields set to anything at all."""
    keys = st.sampled_from([*usual, *odd_keys]) | st.text(max_size=3)
    return st.builds(
        dict.__or__, st.fixed_dictionaries(usual), st.dictionaries(keys, VALUES, max_size=2)
    )


@st.composite
def saved(draw, texts):
    """As bytes, and now and then damaged."""
    data = draw(texts).encode(errors="replace")
    if draw(st.integers(0, 4)) < 4:
        return data
    at = draw(st.integers(0, len(data)))
    return data[:at] + draw(st.binary(max_size=3)) + data[at + draw(st.sampled_from([0, 1, 99])) :]


def as_lines(rows):
    return st.lists(rows.map(json.dumps), max_size=4).map("\n".join)


ODD = [
    "\x00",
    "\x0b",
    "\x1c",
    "\x85",
    "\u2028",
    "\u200b",
    "\ufeff",
    "\xa0",
    "\x1b[1m",
    "İ",
    "²",
    "٣",
]
WORDS = [
    *["Remember that", "Never use", "Always", "we decided to", "From now on,", "I prefer", "not"],
    *["instead of", "but", "switched from", "to", "is", "and", "unless", "because", "Actually,"],
    *["forget that", "pnpm", "Redis", "the timeout", "30 s", "1,000", "v1.2", "3 pm", "password:"],
    *["记住", "不要", "我们决定用", "改成", "三十", "秒", "，", "。", "：", "+1 415 555"],
    *["<private>", "</private>", "<system-reminder>", "a@b.co", "://"],
    *["\n- ", "\n1. ", "\n  ", "\n\n", "```"],
    *".,:;?!\"'`()*\n",
    *ODD,
]
GLOB = joined([*"*/\\[]!{},?-^#. a", "**", "[z-a]", "{1..3}", "{a..", "[[:a:]]", "&&"], [""], 7)
PATHS = [
    "/".join(names) + end
    for depth in range(1, 5)
    for names in itertools.product(["a", "b", "abab"], repeat=depth)
    for end in ("", "/")
]
PROSE = joined(WORDS)
TIMES = ["2026-03-01", "9999-12-31T23:59:59Z", "0001-01-01", "0001-01-01T00:00+14:00", "2026/13/1"]
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from([*TIMES, *ODD, "\ud83c", "task", "..", "a" * 300, 2**64, -(10**400)])
    | PROSE
    | GLOB,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(PROSE, inner, max_size=2),
    max_leaves=4,
)
ENTRY = objects(
    {"content": PROSE, "paths": st.lists(GLOB, max_size=1)}, [*READERS, "id", "unknown"]
)
ROLE = st.sampled_from(["user", "user", "assistant", "system"])
CONTENT = PROSE | st.lists(objects({"type": st.just("text"), "text": PROSE}), max_size=2)
MESSAGE = objects({"role": ROLE, "content": CONTENT}, ["timestamp", "created", "messages"])
TRANSCRIPT_ROW = objects(
    {"type": ROLE, "message": MESSAGE, "timestamp": st.sampled_from(TIMES)},
    ["uuid", "sessionId", "attachment", "isMeta"],
)
MARKS = [
    *[
        "",
        "",
        "# ",
        "## ",
        "- ",
        "  - ",
        "    ",
        "1. ",
        "> ",
        "- [ ] ",
        "- - ",
        "```",
        "---",
        "===",
    ],
    *["<details>", "<!--", "|a|b|\n|-|-|\n|", "## Decision\n", "## Status\n", "Date: ", "├── "],
    *[
        "Supersedes [a](",
        "[a]: ",
        "![](a)",
        "~~a~~",
        "How to apply: ",
        "❌ ",
        "✅ ",
        "&#0;",
        "&#10;",
    ],
]
FRONT_MATTER = st.builds(
    "---\n{}: {}\n---\n".format,
    st.sampled_from(["globs", "paths", "status", "title", "type: user\ndescription"]),
    GLOB | joined([*"[]{}\"'|&*:", "\n  ", "\n- ", "!!set", '"\\ud83c"', '"\\U99999999"', "a"]),
)
LINE = st.builds(str.__add__, st.sampled_from(MARKS), joined([*WORDS, *MARKS], most=5))
MARKDOWN = st.builds(
    str.__add__,
    st.sampled_from(["", "## Context\n\n## Decision\n"]) | FRONT_MATTER,
    st.builds(str.join, st.sampled_from(["\n", "\n\n", "\r\n"]), st.lists(LINE, max_size=8)),
)
GRAPH_ROW = objects(
    {"type": st.just("entity"), "name": PROSE, "observations": st.lists(PROSE, max_size=3)}
) | objects({"type": st.just("relation"), "from": PROSE, "to": PROSE, "relationType": PROSE})
EXPORTED_ROW = objects(
    {
        "format": st.just(1),
        "id": joined(["a", "B", ".", "é", "a" * 100, "字" * 90], [""], 3),
        "scope": st.sampled_from(["project", "private", "global"]),
        "shelf": st.sampled_from(["entries", "archive", "inbox"]),
        "content": PROSE,
    },
    [*READERS, "folder", "extra", "use", "said"],
)


@pytest.fixture
def new_memory(tmp_path, monkeypatch):
    """Each example has a store of its own, so that a failure can be replayed alone."""
    numbers = itertools.count()

    def new_memory():
        folder = tmp_path / str(next(numbers))
        (folder / ".claude-mem").mkdir(parents=True)
        monkeypatch.setenv("CMEM_HOME", f"{folder}-home")
        return folder, Memory.open(folder)

    return new_memory


def assert_read_back(memory, outcomes):
    stored = {(item.id, item.content) for item in memory.list(all=True)}
    assert {(o.id, o.content) for o in outcomes if o.action in ("added", "pending")} <= stored
    assert [problem for problem in memory.check() if problem.kind == "broken"] == []


@fuzzed(150, saved(ENTRY.map(json.dumps)))
def test_an_entry_that_can_be_read_can_be_written_and_read_again(data):
    contents = parse_file("project/entries/a.json", data)
    assert len(contents.records) + len(contents.problems) == 1
    for record in contents.records:
        fields = record.entry.to_fields()
        assert parse_entry(jsonfile.dump(fields)).to_fields() == fields
        applies_to(record.entry.paths, "src/a.py")


@fuzzed(
    200,
    st.lists(joined([*"ab*/?!", "*", "/**/", "**/", "[ab]", "[]a]", "[*]"], [""], 8), max_size=2),
)
def test_patterns_match_what_they_do_in_pathspec(patterns):
    with suppress(InputError), warnings.catch_warnings(action="ignore"):
        ours, theirs = (
            compile_patterns(tuple(patterns)),
            GitIgnoreSpec.from_lines(patterns, backend="simple"),
        )
        assert list(ours.match_files(PATHS)) == list(theirs.match_files(PATHS))


@fuzzed(80, saved(st.lists(ENTRY | VALUES, max_size=3).map(json.dumps)))
def test_each_item_of_the_global_file_is_read_or_reported(data):
    contents = parse_file(GLOBAL_FILE, data)
    if contents.records:
        assert len(contents.records) + len(contents.problems) == len(json.loads(data, strict=False))


@fuzzed(20, ENTRY)
def test_no_entry_file_stops_the_store(new_memory, fields):
    folder, memory = new_memory()
    write_raw(folder, "odd", json.dumps(fields))
    with memory:
        kept = memory.add("Deploys are on Tuesdays.")
        assert kept.id in [hit.id for hit in memory.search("deploys")]
        memory.recall("deploy src/a.py with pnpm")
        memory.check()


@fuzzed(100, saved(objects({}, [*SETTING_FIELDS, "format"]).map(json.dumps)))
def test_settings_are_read_or_refused(tmp_path, data):
    file = tmp_path / "config.json"
    file.write_bytes(data)
    for home_files, repo_file in (([file], None), ([], file)):
        with suppress(InputError, StoreError):
            json.dumps(load_config(home_files, repo_file, {}).shown(), ensure_ascii=False).encode()


@fuzzed(
    60, saved(as_lines(MESSAGE | TRANSCRIPT_ROW) | st.lists(MESSAGE, max_size=3).map(json.dumps))
)
def test_a_conversation_is_captured_or_refused(new_memory, data):
    folder, memory = new_memory()
    (folder / "talk").write_bytes(data)
    recent_turns(folder / "talk")
    with memory, suppress(InputError):
        assert_read_back(memory, memory.capture(folder / "talk"))


@fuzzed(40, st.lists(joined(WORDS, [" "], 25), min_size=1, max_size=8))
def test_no_words_stop_a_capture(new_memory, turns):
    _, memory = new_memory()
    with memory:
        assert_read_back(memory, memory.capture([{"role": "user", "content": t} for t in turns]))


@fuzzed(150, PROSE, PROSE, PROSE)
def test_any_statements_can_be_redacted_and_compared(shared, old, new):
    redact(shared + old + new, contacts=True)
    one, other = f"{shared} {old}", f"{shared} {new}"
    assert relate(one, one) is Relation.SAME
    assert (relate(one, other) is Relation.SAME) == (relate(other, one) is Relation.SAME)
    assert relate(f"{one} port 22", f"{one} port 3389") is not Relation.SAME


@fuzzed(
    120,
    st.tuples(st.sampled_from(["CLAUDE.md", "a.mdc", "notes.md"]), saved(MARKDOWN))
    | st.tuples(st.just("a.jsonl"), saved(as_lines(GRAPH_ROW) | as_lines(EXPORTED_ROW))),
)
def test_an_import_is_refused_whole_or_can_be_read_back(new_memory, case):
    (folder, memory), (name, data) = new_memory(), case
    (folder / name).write_bytes(data)
    with memory:
        try:
            outcomes = memory.import_files(folder / name)
        except InputError:
            assert memory.list(all=True) == []
        else:
            assert_read_back(memory, outcomes)
            assert "added" not in [outcome.action for outcome in memory.import_files(folder / name)]
