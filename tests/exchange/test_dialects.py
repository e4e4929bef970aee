"""The rule files of other tools, and what people wrap their rules in."""

import json

import pytest

from claude_mem import InputError
from claude_mem.core.workspace import Workspace
from claude_mem.exchange.sources import read_document
from tests.exchange.test_personal import write
from tests.helpers import cmem, contents, files_holding, made_up

PUSH = "Push straight to the release branch."
LOG = "# Recent Activity\n\n| ID | Title |\n|---|---|\n| #412 | Totals must never be negative |\n"


@pytest.fixture
def read(repo, memory):
    def read(text, name="CLAUDE.md"):
        outcomes = memory.import_files(write(repo / name, text), dry_run=True)
        return [(outcome.type, outcome.content) for outcome in outcomes]

    return read


@pytest.mark.parametrize(
    ("text", "content"),
    [
        (f"<forbidden>\n{PUSH}\n</forbidden>", f"Forbidden: {PUSH}"),
        (f"<forbidden>{PUSH}</forbidden>", f"Forbidden: {PUSH}"),
        (f"<FORBIDDEN>\n\n- {PUSH}\n</FORBIDDEN>", f"Forbidden: {PUSH}"),
        (f"- <forbidden>{PUSH}</forbidden>", f"Forbidden: {PUSH}"),
        (f"<never_do>\n    {PUSH}\n</never_do>", f"Never do: {PUSH}"),
        (f"<rules>\n  <doNot>\n    {PUSH}\n  </doNot>\n</rules>", f"Do not: {PUSH}"),
        (f"<anti-patterns>\n## Git\n{PUSH}\n</anti-patterns>", f"Git > Anti patterns: {PUSH}"),
        (f'<rule type="forbidden">\n{PUSH}\n</rule>', f"Forbidden rule: {PUSH}"),
        (f"<avoid>\n{PUSH}", f"Avoid: {PUSH}"),
        ("<禁止>\n直接推送到发布分支。\n</禁止>", "禁止: 直接推送到发布分支。"),
    ],
)
def test_what_a_tag_forbids_is_a_prohibition(read, text, content):
    assert read(text) == [("constraint", content)]


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("bad-example",) * 2, ("bad_example",) * 2, ('example type="bad"', "example")],
)
def test_a_bad_example_is_marked_and_binds_nobody(read, opening, closing):
    text = f"<{opening}>\nAlways use var.\n</{closing}>\n<good-example>\nUse let.\n</good-example>"
    assert read(text) == [("fact", "Bad example: Always use var."), ("preference", "Use let.")]


@pytest.mark.parametrize("name", ["rules", "coding_rules", "logging", "project_context"])
def test_any_other_tag_only_wraps_its_text(read, name):
    text = f"<{name}>\nUse `Map<K>` or List<User>.\n\n- Use tabs.\n</{name}>\nUse pnpm."
    assert [one for _, one in read(text)] == [
        "Use `Map<K>` or List<User>.",
        "Use tabs.",
        "Use pnpm.",
    ]


def test_a_tag_that_is_talked_about_means_nothing(read):
    text = "Keep `<forbidden>` last.\n\n```xml\n<claude-mem-context>\n<forbidden>\n```\n\nUse tabs."
    assert read(text)[-1] == ("preference", "Use tabs.")


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<claude-mem-context>", "</claude-mem-context>"),
        ("<session_history>", "</session_history>"),
        ("<memories>", "</memories>"),
        ("<!-- BEGIN ACTIVITY LOG -->", "<!-- END ACTIVITY LOG -->"),
        ("<!-- recent-activity:start -->", "<!-- recent-activity:end -->"),
    ],
)
def test_another_tools_log_is_left_out(read, opening, closing):
    text = f"## Style\nUse tabs.\n{opening}\n{LOG}<a>x</a>\n\nNever mind.\n{closing}\nUse pnpm."
    assert [one for _, one in read(text)] == ["Style: Use tabs.", "Style: Use pnpm."]
    assert read(f"Use tabs.\n\n{opening}\n{LOG}") == [("preference", "Use tabs.")]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (
            {"rules": ["Never use var.", "Prefer named exports."]},
            [("constraint", "Never use var."), ("preference", "Prefer named exports.")],
        ),
        (
            ["Never use var.", "禁止使用 any。"],
            [("constraint", "Never use var."), ("constraint", "禁止使用 any。")],
        ),
        (
            {"rules": {"style": {"quotes": "single", "semi": False}, "stack": ["Vite", "Zod"]}},
            [
                ("preference", "style: quotes: single"),
                ("preference", "style: semi: false"),
                ("fact", "stack: Vite; Zod"),
            ],
        ),
        (
            {"git": {"doNot": [PUSH]}, "bad_example": "Always use var."},
            [("constraint", f"git > Do not: {PUSH}"), ("fact", "Bad example: Always use var.")],
        ),
        (
            [
                {"name": "Imports", "severity": "error", "description": "Never import lodash"},
                {"rule": "Never use tabs.", "enabled": False},
                {"category": "Tests", "rules": ["Prefer List<User>."]},
            ],
            [
                ("constraint", "Imports: Never import lodash; severity: error"),
                ("preference", "Tests: Prefer List<User>."),
            ],
        ),
    ],
)
def test_json_gives_an_entry_for_each_rule(read, rules, expected, indent):
    assert read(json.dumps(rules, indent=indent), ".cursorrules") == expected


def test_json_may_have_comments_and_trailing_commas_and_a_fault_is_named(read):
    text = '// Ours\n{\n  "rules": [\n    "Use https://a.example, ]", // Why\n  ],\n}'
    assert read(text, ".cursorrules") == [("preference", "Use https://a.example, ]")]
    with pytest.raises(InputError, match=r"\.cursorrules:3: is not valid JSON"):
        read('{\n"a": "b"\n"c": "d"}', ".cursorrules")


@pytest.mark.parametrize(
    "form", ["%\n\n## Git\nUse rebase.", "```json\n%\n```\n## Git\nUse rebase."]
)
def test_markdown_may_follow_the_json(read, form):
    text = form.replace("%", json.dumps({"never": {"in tests": ["Use the network."]}}, indent=2))
    assert read(text, ".cursorrules") == [
        ("constraint", "Never > in tests: Use the network."),
        ("preference", "Git: Use rebase."),
    ]


def test_no_secret_comes_in_with_json(repo, memory, caplog):
    secret = made_up(20)
    rules = {"db": {"password": secret}, "api_key": [secret], "a": "<private>heron</private> Tabs."}
    assert len(memory.import_files(write(repo / ".cursorrules", json.dumps(rules)))) == 3
    store = repo / ".claude-mem"
    assert files_holding(store, secret) == files_holding(store, "heron") == []
    assert "looks like a secret" in caplog.text


@pytest.mark.parametrize(
    "name",
    [
        ".windsurfrules",
        ".windsurf/rules/style.md",
        ".clinerules",
        ".clinerules/01-style.txt",
        "GEMINI.md",
        ".gemini/GEMINI.md",
        ".cursor/rules/style/RULE.md",
        ".roo/rules/style.md",
        ".kiro/steering/style.md",
    ],
)
def test_each_tools_rules_are_offered_and_found(repo, memory, name):
    write(repo / "CLAUDE.md", "Use tabs.")
    write(repo / name, "Never use var.")
    write(repo / "web/.clinerules/workflows/release.md", "Bump the version.")
    assert sorted(contents(memory.import_files(repo))) == ["Never use var.", "Use tabs."]


def test_a_guide_for_contributors_is_offered_and_imported_by_name(tmp_path):
    for name in ("CONTRIBUTING.md", ".windsurf/rules/a.md"):
        write(tmp_path / "new" / name, f"Never edit {name}.")
    assert "`cmem import CONTRIBUTING.md .windsurf/rules`" in cmem(tmp_path / "new", "init").stdout
    assert "CONTRIBUTING" not in cmem(tmp_path / "new", "import", ".").stdout
    assert "1 added" in cmem(tmp_path / "new", "import", "CONTRIBUTING.md").stdout


def test_what_a_file_includes_is_imported_as_a_file_of_its_own(repo, memory):
    write(repo / "CLAUDE.md", "@AGENTS.md")
    text = "- @docs/git.md\n- @docs/gone.md\n\nUse `@docs/no.md`.\n\n```\n@docs/no.md\n```"
    write(repo / "AGENTS.md", text)
    write(repo / "docs/git.md", "详见@../CLAUDE.md、@package.json，和 @the\\ rest.md。")
    write(repo / "docs/the rest.md", "Use tabs.")
    write(repo / "docs/package.json", "{}")
    write(repo / "docs/no.md", "Use spaces.")
    outcomes = memory.import_files(repo / "CLAUDE.md")
    files = {memory.get(outcome.id).source["file"] for outcome in outcomes}
    assert files == {"AGENTS.md", "docs/git.md", "docs/the rest.md"}


def test_a_folders_rules_do_not_spread_through_an_include(repo, memory, caplog):
    write(repo / "web/CLAUDE.md", "@AGENTS.md\n@../docs/web.md")
    write(repo / "web/AGENTS.md", "Use tabs.")
    write(repo / "docs/web.md", "Never use SQL.")
    [outcome] = memory.import_files(repo / "web/CLAUDE.md")
    assert (memory.get(outcome.id).paths, "docs/web.md" in caplog.text) == (["/web/"], True)


def test_reading_one_file_again_says_nothing_and_reads_no_other(repo, caplog):
    write(repo / "AGENTS.md", "Use tabs.")
    file = write(repo / "CLAUDE.md", f"@AGENTS.md\n\nLog in with ghp_{made_up(36)}.")
    assert (len(read_document(file, Workspace.find(repo)).entries), caplog.text) == (1, "")
