"""When an imported rule is told, and how often."""

import pytest

from tests.exchange.test_personal import write
from tests.helpers import contents

UNRELATED = "make the header blue"
SOFT, HARD = "Write comments in British English.", "You must bump the major version."
RULE = "Never commit generated files."


def told(memory, prompt=UNRELATED):
    recall = memory.recall(prompt)
    return sorted(contents([*recall.relevant, *recall.standing]))


@pytest.mark.parametrize(
    ("folder", "always", "manual"),
    [
        (".cursor/rules/%.mdc", "alwaysApply: true", "alwaysApply: false"),
        (".cursor/rules/%.mdc", "globs: *.go\nalwaysApply: True # Yes", "description:\nglobs:"),
        (".windsurf/rules/%.md", "trigger: always_on", "trigger: manual\nglobs: *.go"),
        (".kiro/steering/%.md", "inclusion: always", "inclusion: manual"),
    ],
)
def test_a_files_kind_decides_whether_its_rules_stand(repo, memory, folder, always, manual):
    write(repo / folder.replace("%", "style"), f"---\n{always}\n---\n{SOFT}")
    write(repo / folder.replace("%", "release"), f"---\n{manual}\n---\n{HARD}")
    memory.import_files(repo)
    assert told(memory) == told(memory, "fix main.go") == [SOFT]
    assert HARD in told(memory, "follow @release")


@pytest.mark.parametrize("scope", ["project", "global"])
def test_a_rule_with_a_description_comes_when_that_fits(repo, memory, scope):
    text = f"---\ndescription: Breaking changes to the public API\n---\n{HARD}\n\n{SOFT}"
    memory.import_files(write(repo / "a.mdc", text), scope=scope)
    assert told(memory) == []
    assert HARD in told(memory, "make breaking changes to the public API")


def test_a_rule_changes_its_kind_with_its_file(repo, memory):
    memory.import_files(file := write(repo / "a.mdc", f"---\nalwaysApply: true\n---\n{SOFT}"))
    write(file, f"---\nalwaysApply: false\n---\n{SOFT}")
    assert told(memory) == []


@pytest.mark.parametrize(
    ("headings", "rule"),
    [
        (("## Git", "## Workflow", ""), RULE),
        (("## Rules", "## Don'ts", "## Generated files"), RULE),
        (("", "", ""), RULE),
        (("## 版本控制", "## 开发规范", ""), "禁止提交生成的文件。"),
    ],
)
def test_a_rule_in_three_files_is_told_once_while_any_has_it(repo, memory, headings, rule):
    files = [repo / name for name in (".cursorrules", "AGENTS.md", "CLAUDE.md")]
    for file, heading in zip(files, reversed(headings), strict=True):
        write(file, f"{heading}\n\n- {rule}\n")
    memory.import_files(repo)
    for file in files:
        assert [memory.recall(prompt).text.count(rule) for prompt in (UNRELATED, rule)] == [1, 1]
        assert memory.check(deep=True) == []
        write(file, "Tabs are wide.")
    assert told(memory, rule) == []


@pytest.mark.parametrize(
    "headings",
    [("Never", "Always"), ("Frontend", "Backend"), ("前端规范", "后端规范"), ("Avoid", "Style")],
)
def test_the_same_words_under_headings_that_change_them_are_both_told(repo, memory, headings):
    for name, heading in zip(("CLAUDE.md", "AGENTS.md"), headings, strict=True):
        write(repo / name, f"## {heading}\n\n- Use default exports.\n")
    memory.import_files(repo)
    assert told(memory, "default exports") == sorted(f"{h}: Use default exports." for h in headings)


@pytest.mark.parametrize(
    "text",
    [
        "Niemals direkt auf main pushen.",
        "## Verboten\n- Direkt auf den Hauptzweig pushen.",
        "Nunca subas secretos al repositorio.",
        "No hagas push a main.",
        "Нельзя пушить в main.",
        "## Запрещено\n- Пушить напрямую в основную ветку.",
        "mainに直接プッシュしないでください。",
        "## 禁止事項\n- mainへの直接プッシュ",
        "main에 직접 푸시하지 마세요.",
        "## 금지 사항\n- main에 직접 푸시",
        "嚴禁直接推送到 main。",
    ],
)
def test_a_prohibition_in_another_language_stands(repo, memory, text):
    [outcome] = memory.import_files(write(repo / "CLAUDE.md", text))
    assert (outcome.type, told(memory)) == ("constraint", [outcome.content])


def test_a_rule_stands_if_any_of_its_files_says_so(repo, memory):
    for name, always in (("a", "false"), ("b", "true")):
        write(repo / f"{name}.mdc", f"---\nalwaysApply: {always}\n---\n{RULE}")
    memory.import_files(repo)
    assert (told(memory), memory.check(deep=True)) == ([RULE], [])
