"""What code and text guards make of a change to a file."""

import random
import re

import pytest

from claude_mem.core import limits
from claude_mem.core.guard import Rewrite
from claude_mem.frontends.claude_code.edits import rewrite_of
from tests.enforce.conftest import OLD, guard
from tests.helpers import made_up, write_entry


def lines_refused(memory, file, after, before=""):
    verdict = memory.judge(Rewrite(file, before, after))
    assert verdict.faults == []
    return [breach.line for breach in verdict.breaches]


@pytest.mark.parametrize(
    ("after", "lines"),
    [
        (OLD, []),
        (OLD + "x = 1\n", []),
        (OLD.replace("\n", "\r\n"), []),
        ("\ufeff" + OLD.replace("    ", "\t"), []),
        (OLD.replace('    print("old", a)', '    if a:\n        print("old", a)'), []),
        (OLD.replace('"old", a', '\n        "old",\n        a,\n    '), []),
        (OLD.replace('"old", a)', '"old", a)  # noqa'), []),
        (OLD + '# print(1)\ns = "print(2)"\nlog.print(3)\npprint(4)\n', []),
        (OLD + "print(1)  # cmem: allow\nprint(\n    2\n)  # CMEM：allow, for now\n", []),
        (OLD.replace('"old", a)', "'old', a,);"), []),
        (OLD.replace('print("old", a)', 'if a:\n        print(\n"old", a\n)'), []),
        (OLD + "print(1)\n", [7]),
        (OLD + "# cmem: allow\nprint(1)\n", [8]),
        (OLD + 'print("old", a)\n', [7]),
        ('print("old", a)\n' + OLD, [1]),
        (OLD.replace('"old", a', '"new"'), [5]),
        (OLD + 's = "é中😀\ud800"; print(\n  1)\n', [7]),
        (OLD + "def broken(:\nprint(1)\n", [8]),
    ],
)
def test_only_what_a_change_adds_counts(guarded, memory, after, lines):
    assert lines_refused(memory, guarded / "src/app.py", after, OLD) == lines


@pytest.mark.parametrize("filler", [0, 300])
def test_a_change_of_any_size_is_judged_alike(guarded, memory, filler):
    file, old = guarded / "src/app.py", OLD + "a = 1\n" * filler
    assert lines_refused(memory, file, f"b = 1\n{old}b = 2\n", old) == []
    assert lines_refused(memory, file, f"print(1)\n{old}b = 2\n", old) == [1]
    assert lines_refused(memory, file, old, f"'''\n{old}'''\n") == [5]


def test_taking_a_marker_away_adds_the_breach(guarded, memory):
    file = guarded / "src/new.py"
    assert lines_refused(memory, file, "print(1)\n", "print(1)  # cmem: allow\n") == [1]


def test_one_long_call_is_not_taken_for_another(guarded, memory):
    old = "def a():\n    print(\n        1\n    )\ndef b():\n    pass\n"
    new = "def a():\n    pass\ndef b():\n    print(\n        2\n    )\n"
    assert lines_refused(memory, guarded / "src/a.py", new, old) == [4]
    assert lines_refused(memory, guarded / "src/a.py", old.replace("1", "2"), old) == []


def test_the_body_of_an_old_breach_can_be_worked_on(repo, memory):
    guard(repo, "hooks", "No class components.", code=["class $A extends Component { $$$ }"])
    old = "class A extends Component {\n  a() {}\n}\n"
    assert lines_refused(memory, repo / "a.tsx", old.replace("a()", "b(x)"), old) == []
    assert lines_refused(memory, repo / "a.tsx", old + old.replace("A", "B"), old) == [4]


def test_a_text_match_that_stays_is_old_though_its_line_changes(guarded, memory):
    old, file = (
        "create table a (\n price float, n int\n);\nselect 1;\nselect 2;\n",
        guarded / "a.sql",
    )
    assert lines_refused(memory, file, old.replace("int", "bigint"), old) == []
    assert lines_refused(memory, file, old.replace("n int", "net_price float"), old) == [2]
    moved = old.replace("price float,", "") + "alter table b add price float;\n"
    assert lines_refused(memory, file, moved, old) == [6]
    assert lines_refused(memory, file, "-- 价格\nPRICE\n  FLOAT") == [2]


def test_a_text_guard_sees_lines_however_they_end(repo, memory):
    guard(repo, "todo", "No bare TODO.", ["!docs/"], text=[r"^\s*待办$"])
    assert lines_refused(memory, repo / "a.txt", "a\r\n\r\n\r\n  待办\r\n待办 b\r\n") == [4]
    assert lines_refused(memory, repo / "docs/a.txt", "待办") == []
    guard(repo, "todo", "No bare TODO.", ["docs/**", "!docs/old/"], text=["待办"])
    assert [lines_refused(memory, repo / f"docs/{one}/a", "待办") for one in ("new", "old")] == [
        [1],
        [],
    ]


@pytest.mark.parametrize(
    ("name", "pattern", "code"),
    [
        ("a.go", "fmt.Println($$$)", "package a\nfunc f() { fmt.Println(1) }"),
        ("a.go", "interface{}", "package a\nfunc f(a interface{}) {}"),
        ("a.py", "Optional[$A]", "a = 1\ndef f(a: Optional[int]): pass"),
        ("a.ts", "any", "let a = b.any\nfunction f(a: any) {}"),
        ("a.tsx", "React.FC<$A>", "let a\nconst B: React.FC<P> = c"),
        ("a.tsx", "style={$A}", "let a\nlet b = <p id='a' style={{ a: 1 }} />"),
        ("a.js", "eval", "a.eval()\neval(a)"),
        ("a.css", "color: $A", "a {\n  color: red;\n}"),
        (
            "A.java",
            "catch (Exception $E) { $$$ }",
            "class A { void f() { try {}\ncatch (Exception e) { a(); } } }",
        ),
        ("a.c", "printf($$$)", 'int x;\nint f() { return printf("a"); }'),
        ("a.rs", "$A.unwrap()", "// a.unwrap()\nfn f() { a.unwrap(); }"),
        ("a.ts", "$A as any", "let a = b as string\nlet c = d as any"),
        ("a.JSX", "console.log($$$)", "let a = <b>console.log(1)</b>\nconsole.log(a)"),
        ("a.js", "import $A from $B", "import 'a'\nimport b from 'c'"),
        ("a.java", "System.exit($A)", "class A {\nvoid f() { System.exit(1); } }"),
        ("a.py", "except Exception: $$$", "try: a\nexcept Exception: pass"),
        ("a.py", "@pytest.mark.skip", "a = 1\n@pytest.mark.skip\ndef f(): pass"),
    ],
)
def test_a_pattern_means_what_it_seems_to_in_each_language(repo, memory, name, pattern, code):
    memory.add("Not this.", guard={"code": pattern})
    assert lines_refused(memory, repo / name, code) == [2]
    for other in ("a.sql", "a.md", "Makefile"):
        assert lines_refused(memory, repo / other, code) == []


def test_harmless_changes_around_old_breaches_are_never_refused(guarded, memory):
    dice, file = random.Random(15), guarded / "src/app.py"
    for _ in range(100):
        old = [dice.choice(["print(a)", "print(b)", "a = 1", "", "f(print(a))"]) for _ in range(12)]
        new = [line for line in old if dice.random() < 0.8] + ["b = 2"] * dice.randrange(3)
        dice.shuffle(new)
        assert lines_refused(memory, file, "\n".join(new), "\n".join(old)) == []
        new.insert(at := dice.randrange(len(new) + 1), "print(c)")
        assert lines_refused(memory, file, "\n".join(new), "\n".join(old)) == [at + 1]


def test_a_link_is_no_way_around_and_a_file_elsewhere_is_not_the_repos(guarded, memory, tmp_path):
    (guarded / "out").symlink_to("gen")
    for path in ("out/api.py", "src/../gen/new.py"):
        assert memory.judge(Rewrite(guarded / path, "", "x")).breaches
    assert memory.judge(Rewrite(tmp_path / "gen/a.sql", "", "price float")).breaches == []


def test_only_a_live_entrys_guard_holds(repo, memory):
    fields = {"guard": {"text": "x"}}
    write_entry(repo, "away", "Archived.", shelf="archive", **fields)
    write_entry(repo, "over", "Expired.", expires_at="2020-01-01", **fields)
    write_entry(repo, "old", "Replaced.", **fields)
    write_entry(repo, "new", "Its successor.", supersedes="old")
    assert lines_refused(memory, repo / "a", "x") == []
    memory.add("Mine.", scope="private", **fields)
    assert lines_refused(memory, repo / "a", "x") == [1]


def test_a_secret_that_a_guard_stops_is_not_repeated(repo, memory):
    memory.add("No tokens in code.", guard={"text": r"ghp_\w+"})
    token = f"ghp_{made_up(36)}"
    (breach,) = memory.judge(Rewrite(repo / "a.py", "", f't = "{token}"')).breaches
    assert (breach.text.startswith("t = "), token in breach.text) == (True, False)


DEEP = "[" * 200_000 + "]" * 200_000


@pytest.mark.parametrize(
    ("hostile", "name", "text", "cause"),
    [
        ({"code": "$A == $A"}, "a.js", f"{DEEP} == {DEEP}", "crashed|ran out of time"),
        ({"text": "a[ab]*c|a"}, "a.txt", "a" * 1_000_000, "ran out of time"),
        ({"text": "(a"}, "a.txt", "a", "missing \\)"),
        ({"code": "print("}, "a.py", "print(1)", "not one whole piece"),
        ({"regex": "a"}, "a.txt", "a", "not edit, command, code or text"),
        ("no prints", "a.txt", "a", "must be an object"),
    ],
    ids=["crash", "hang", "expression", "pattern", "key", "form"],
)
def test_a_guard_that_fails_says_so_and_spares_the_others(repo, memory, hostile, name, text, cause):
    write_entry(repo, "a-hostile", "Hostile.", guard=hostile)
    guard(repo, "sound", "Sound.", text=["TODO"])
    verdict = memory.judge(Rewrite(repo / name, "", f"{text}\n// TODO"))
    assert [breach.id for breach in verdict.breaches] == ["sound"]
    assert [bool(re.search(f"a-hostile .*({cause})", one.message)) for one in verdict.faults] == [
        True
    ]
    assert memory.get("a-hostile").guard == hostile


def test_an_expression_that_would_backtrack_is_simply_answered(repo, memory):
    guard(repo, "slow", "Slow.", text=["^(a+)+$", "(x+x+)+y"])
    assert lines_refused(memory, repo / "a", "a" * 5_000 + "!" + "x" * 5_000) == []


def test_a_file_past_the_limit_passes_with_a_word(guarded, memory):
    given = {"content": "print(1)\n" * (limits.GUARDED_BYTES // 9 + 1)}
    verdict = memory.judge(rewrite_of("Write", given, guarded / "src/big.py"))
    assert (verdict.breaches, "larger than 2 MB" in verdict.faults[0].message) == ([], True)
