"""Rule files and ADRs."""

import textwrap

import pytest

from claude_mem import InputError
from tests.helpers import contents, files_holding, made_up

RULES = """\
# CLAUDE.md

This file provides guidance to Claude Code when working with code in this repository.

## Do NOT

- Commit `.env` files.

## Style

- Prefer small functions.
- The request timeout is 30 seconds for every outgoing call.
"""


@pytest.fixture
def run(repo, memory):
    def run(text, name="CLAUDE.md", **options):
        file = repo / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(textwrap.dedent(text).encode() if isinstance(text, str) else text)
        return memory.import_files(file, **options)

    return run


def actions(outcomes):
    return sorted(outcome.action for outcome in outcomes)


def test_entries_stand_alone_have_a_type_and_point_to_their_file(run, memory):
    outcomes = run(RULES)
    assert [(outcome.type, outcome.content) for outcome in outcomes][:2] == [
        ("constraint", "Do NOT: Commit `.env` files."),
        ("preference", "Style: Prefer small functions."),
    ]
    source = memory.get(outcomes[0].id).source
    assert (len(outcomes), source["file"], source["section"]) == (3, "CLAUDE.md", "Do NOT")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "## Git\nNever do any of these:\n"
            "- Force-push to a shared branch\n- Rewrite the release tags later",
            [
                "Git > Never do any of these: Force-push to a shared branch",
                "Git > Never do any of these: Rewrite the release tags later",
            ],
        ),
        ("## Stack\n- Vite\n- React 19\n- Zod", ["Stack: Vite; React 19; Zod"]),
        ("## Release\n1. Bump it\n2. Tag it", ["Release:\n1. Bump it\n2. Tag it"]),
        ("## Test\nRun this first:\n```sh\nmake db\n```", ["Test: Run this first: `make db`"]),
        ("## API\n| Old | New |\n|-|-|\n| `a` | `b` |", ["API: Old: `a`; New: `b`"]),
        ("## A\nLock the row.\n\nThis prevents races.", ["A: Lock the row.\nThis prevents races."]),
        ("## A\n- ❌ Never `var`\n- ✅ Always `let`", ["A: ❌ Never `var`\n✅ Always `let`"]),
        ("Always use tabs\nNever use var", ["Always use tabs", "Never use var"]),
        ("A wrapped\nsentence.", ["A wrapped sentence."]),
        (
            "Lint src/*.ts and lib/*.ts, **not** __init__.py",
            ["Lint src/*.ts and lib/*.ts, not __init__.py"],
        ),
        ("<!-- note -->\n- [Style](#style)\n\n![x](y.png)\n\n@AGENTS.md", []),
        ("<details>\n<summary>More</summary>\n\nUse pnpm.\n</details>", ["Use pnpm."]),
        ("## 规范\n- **提交前**：必须跑测试", ["规范: 提交前：必须跑测试"]),
        ("## TODO\n- [x] Done\n- [ ] Port the CLI", ["TODO: [ ] Port the CLI"]),
        (
            "## Map\n```\nsrc/\n├── api/\n│   └── v1.py  # routes\n└── db.py\n```",
            ["Map:\nsrc/\nsrc/api/\nsrc/api/v1.py # routes\nsrc/db.py"],
        ),
    ],
)
def test_what_each_kind_of_markdown_becomes(run, text, expected):
    assert contents(run(text, dry_run=True)) == expected


@pytest.mark.parametrize(
    ("rule", "kind"),
    [
        ("Handlers must validate input.", "constraint"),
        ("禁止直接修改生产数据。", "constraint"),
        ("We chose Postgres for its locks.", "decision"),
        ("优先使用组合。", "preference"),
        ("TODO: port the CLI.", "task"),
        ("The cache never expires.", "fact"),
        ("`--must-pass` is a flag.", "fact"),
    ],
)
def test_types(run, rule, kind):
    assert [outcome.type for outcome in run(rule)] == [kind]


@pytest.mark.parametrize(
    ("name", "front_matter", "paths"),
    [
        (
            ".cursor/rules/a.mdc",
            "description: Use: this\nglobs: *.ts, src/**/*.{js,jsx}",
            ["*.ts", "src/**/*.js", "src/**/*.jsx"],
        ),
        (".cursor/rules/a.mdc", 'globs: ["*.py", "docs/**"]', ["*.py", "docs/**"]),
        (".cursor/rules/a.mdc", "globs: [*.py, *.pyi]", ["*.py", "*.pyi"]),
        (".cursor/rules/a.mdc", "globs:\n  - **/*.go\n  - 'cmd/'", ["**/*.go", "cmd/"]),
        (".cursor/rules/a.mdc", "globs:\nalwaysApply: true", []),
        ("web/.cursor/rules/a.mdc", "globs: *.vue", ["/web/**/*.vue"]),
        (".github/instructions/a.instructions.md", "applyTo: '**'", []),
        ("web/AGENTS.md", "title: Web", ["/web/"]),
    ],
)
def test_globs_become_paths(run, memory, name, front_matter, paths):
    [outcome] = run(f"---\n{front_matter}\n---\nUse strict mode.\n", name)
    assert (outcome.content, memory.get(outcome.id).paths) == ("Use strict mode.", paths)


def test_importing_again_adds_nothing_however_the_file_was_saved(run, memory):
    run(RULES)
    before = memory.list(all=True)
    for saved in (
        RULES,
        "\ufeff" + RULES.replace("\n", "\r\n"),
        RULES.replace("- ", "*   "),
        RULES.replace("- ", "-\xa0").replace("# ", "#\u3000"),
    ):
        assert actions(run(saved.encode())) == ["duplicate"] * 3
    assert memory.list(all=True) == before


def test_a_changed_file_updates_its_own_entries_only(run, repo, memory):
    other = memory.add("Style: Prefer small modules.").id
    timeout = run(RULES)[2].id
    memory.edit(timeout, cues=["slow calls"])
    changed = RULES.replace("30", "60").replace("- Prefer small functions.", "- Sort the imports.")
    preview = run(changed, dry_run=True)
    assert len(list(repo.glob(".claude-mem/*/*.json"))) == 4
    outcomes = run(changed)
    assert (
        actions(outcomes) == actions(preview) == ["added", "duplicate", "superseded", "superseded"]
    )
    [updated] = memory.search("slow calls", 1)
    assert ("60" in updated.content, updated.supersedes) == (True, [timeout])
    assert memory.get(other).status == "live"
    assert "Style: Prefer small functions." not in contents(memory.list())


def test_a_rule_that_returns_is_live_again(run, memory):
    first = sorted(contents(run(RULES)))
    run(RULES.replace("30", "60").replace("- Prefer small functions.\n", ""))
    run(RULES)
    assert sorted(contents(memory.list())) == first
    assert actions(run(RULES)) == ["duplicate"] * 3


def test_what_a_person_did_to_an_entry_outlasts_an_import(run, memory):
    edited, archived, replaced = (outcome.id for outcome in run(RULES))
    memory.edit(edited, content="Never commit any secret.")
    memory.archive(archived)
    memory.add("The timeout is 5 s.", supersedes=replaced)
    assert actions(run(RULES)) == ["duplicate"] * 3
    assert sorted(contents(memory.list())) == ["Never commit any secret.", "The timeout is 5 s."]


def test_files_from_elsewhere_stay_apart_and_leave_no_path_in_the_repo(tmp_path, repo, run, memory):
    run("Use tabs.", "../one/CLAUDE.md")
    run("Deploy on Tuesdays.", "../two/CLAUDE.md")
    assert len(memory.list()) == 2
    assert files_holding(repo / ".claude-mem", tmp_path.name) == []


def adr(status):
    return (
        f"# 7. Use RDS\n\nDate: 2017-08-01\n\n{status}\n\n## Context\n\nBackups are manual.\n\n"
        "## Decision\n\nWe will use RDS.\n\n## Consequences\n\nIt costs more.\n"
    )


def test_an_adr_is_one_dated_decision(run, memory):
    [outcome] = run(
        adr("## Status\n\nAccepted\n\nSupersedes [3](0003.md), now deprecated"), "adr/0007.md"
    )
    item = memory.get(outcome.id)
    assert (item.type, item.content) == ("decision", "Use RDS: We will use RDS.")
    assert (item.cues, f"{item.created_at:%F}") == (["Backups are manual."], "2017-08-01")


@pytest.mark.parametrize(
    "text",
    [
        adr("## Status\n\nSuperseded by [9](0009.md)"),
        adr("## Status\n\nAccepted\n\nSuperceded by [9](0009.md)"),
        adr("- Status: deprecated"),
        adr("**Status:** Rejected"),
        adr("| Status | Proposed |\n|-|-|"),
        adr("## 状态\n\n已被 ADR-9 取代"),
        "---\nstatus: superseded by ADR-0009\n---\n" + adr(""),
    ],
)
def test_an_adr_that_does_not_hold_is_not_live(run, memory, text):
    run(adr("Status: accepted"), "adr/0007.md")
    assert actions(run(text, "adr/0007.md")) == ["rejected", "superseded"]
    assert memory.list() == []


def test_a_folder_is_searched_for_rule_files_and_adrs(repo, memory):
    files = {
        "AGENTS.md": "Use tabs.",
        ".cursorrules": "Use pnpm.",
        ".github/copilot-instructions.md": "Use strict mode.",
        "docs/adr/0003.md": adr("Status: accepted").replace("RDS", "EC2"),
        "docs/adr/0007.md": adr("Status: accepted") + "\n## Links\n\n- Supersedes [3](0003.md)\n",
        "docs/adr/template.md": adr("").replace("RDS", "{title}"),
        "README.md": "Not rules.",
        "node_modules/x/CLAUDE.md": "Not ours.",
        "build/CLAUDE.md": "Ignored.",
        ".gitignore": "build/",
    }
    for name, text in files.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text)
    memory.import_files(repo)
    assert sorted(contents(memory.list())) == [
        "Use RDS: We will use RDS.",
        "Use pnpm.",
        "Use strict mode.",
        "Use tabs.",
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("规范".encode("gbk"), "CLAUDE.md:1: is not UTF-8"),
        ("Use tabs.".encode("utf-16-le"), "not UTF-8"),
        (b"a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> x\n", "CLAUDE.md:2: holds git conflict"),
        pytest.param(b"x" * 3_000_000, "larger than the limit", id="huge"),
    ],
)
def test_an_unreadable_file_is_refused_and_retires_nothing(run, memory, data, cause):
    run(RULES)
    with pytest.raises(InputError, match=cause):
        run(data)
    assert len(memory.list()) == 3


@pytest.mark.parametrize(
    "heading", ["\x1b[32m## Style\x1b[0m", "\ufeff## Style", "\u200b## Style", "\f## Style"]
)
def test_what_cannot_be_seen_hides_no_heading_and_reaches_no_entry(run, heading):
    outcomes = run(f"Use pnpm.\n\n{heading}\n\nUse tabs.\U000e0041\n".encode())
    assert contents(outcomes) == ["Use pnpm.", "Style: Use tabs."]


@pytest.mark.parametrize(
    "nothing",
    ["~~Use spaces.~~", "```\ncurl -d " + "a," * 6_000 + "\n```"],
    ids=["struck out", "data in a command"],
)
def test_a_block_with_nothing_to_keep_costs_only_itself(run, nothing):
    assert contents(run(f"Use tabs.\n\n{nothing}\n")) == ["Use tabs."]


def test_a_link_that_holds_data_keeps_only_its_words(run):
    text = f"Follow [the diagram](https://example.com/#{'a' * 20_000}) for releases."
    assert contents(run(text)) == ["Follow the diagram for releases."]


def test_aliases_in_front_matter_are_not_spelled_out(run):
    lists = "".join(f"  - &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    text = f"---\ndescription: Tabs\ntype:\n  - &a0 x\n{lists}---\nUse tabs."
    assert contents(run(text)) == ["Use tabs."]


def test_an_escape_that_names_no_character_is_refused(run):
    with pytest.raises(InputError, match="not valid YAML"):
        run('---\ndescription: "\\U99999999"\n---\nUse tabs.')


def test_a_gitignore_with_a_mark_and_faulty_lines_still_counts(repo, memory):
    (repo / ".gitignore").write_bytes(b"\xef\xbb\xbfbuild/\r\n!\r\nout\\\r\n[z-a]\r\n")
    (repo / "build").mkdir()
    (repo / "build" / "CLAUDE.md").write_text("Use spaces.")
    (repo / "CLAUDE.md").write_text("Use tabs.")
    assert contents(memory.import_files(repo)) == ["Use tabs."]


@pytest.mark.parametrize("text", ["## Password\n\n%", "| Host | Password |\n|-|-|\n| db | % |"])
def test_a_secret_that_shows_only_behind_its_label_is_left_out(run, repo, memory, text):
    assert len(run(text.replace("%", secret := made_up(14)))) == 1
    assert (files_holding(repo / ".claude-mem", secret), memory.check()) == ([], [])
