"""What guards make of a shell line."""

import pytest

from claude_mem.core.guard import ShellLine
from claude_mem.frontends.claude_code.commands import files_in, is_worth_watching
from claude_mem.frontends.claude_code.guard_files import may_be_guarded
from tests.enforce.conftest import guard


def judge(memory, repo, line):
    changed = [repo / file for file in files_in(line, str(repo))[1]]
    verdict = memory.judge(ShellLine(line, repo, changed))
    request = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "cwd": str(repo)}
    if verdict.breaches or verdict.question:  # The short cut must never hide one.
        assert changed or may_be_guarded(request | {"input": {"command": line}})
    assert verdict.faults == []
    return verdict


def broken_by(memory, repo, line):
    return sorted({breach.id for breach in judge(memory, repo, line).breaches})


@pytest.mark.parametrize(
    "line",
    [
        "npm install",
        "a && npm install left-pad",
        "a; b || npm ci &",
        "cd web\nnpm   install",
        "yes | npm install > log 2>&1",
        "npm >log install",
        "(cd web && npm ci)",
        "echo $(npm install)",
        'echo "done: `npm ci`"',
        "diff <(npm ci) x",
        "if true; then npm install; fi",
        "for d in a b; do (cd $d; npm ci); done",
        "case $x in a) npm ci;; esac",
        "! npm ci",
        "CI=1 NODE_ENV='a b' npm ci",
        "sudo -u app env CI=1 timeout 5m nice -n 5 npm ci",
        "ls | xargs -n 1 npm install",
        r"find . -name package.json -execdir npm install \;",
        "/usr/local/bin/npm install",
        "npm.cmd install",
        "npm --prefix web --dir=a install",
        "cat <<-EOF\n\tEOFX\n\tEOF\nEOFS=1 npm ci",
        r"""\npm 'ins'"tall" """,
        "npm \\\n  install",
        "bash -lc 'cd web && npm install'",
        """sh -c "eval 'npm ci'" """,
        "bash <<'EOF'\nset -e\nnpm install\nEOF",
        "echo 'npm ci' | sh",
        "cat <<EOF > notes && npm ci\nx\nEOF",
        "cat <<EOF\n$(npm ci)\nEOF",
        "echo 安装依赖 && npm install",
        "cmem list && npm install",
        "echo 'cmem: allow' && npm install",
        "ls # cmem: allow\nnpm install",
        " && ".join(["true"] * 1_500 + ["npm ci"]),
    ],
    ids=lambda line: line[:50],
)
def test_a_forbidden_command_is_found_wherever_it_stands(guarded, memory, line):
    assert broken_by(memory, guarded, line) == ["pnpm"]


@pytest.mark.parametrize(
    "line",
    [
        'echo "npm install"',
        "echo npm install",
        "echo '$(npm install)'",
        "pnpm install",
        "npm install-test",
        "npm run ci",
        "npm",
        "ls # then && npm install",
        "grep -r 'a && npm install' docs",
        "cat > README.md <<'EOF'\nnpm install\n$(npm ci)\nEOF",
        "git commit -m \"$(cat <<'EOF'\nDrop it; npm install isn't used\n\nnpm ci\nEOF\n)\"",
        "command -v npm install",
        "cat > setup.sh <<'SH'\nSHELL=/bin/bash\nnpm ci\nSH",
        "cat > ci.yml <<EOF\nrun: |\n  cat <<EOF\n  EOF\n  npm ci\nEOF\n",
        "npm --prefix install",
        "bash setup.sh npm install",
        "python -c 'npm install'",
        "echo 'never closed && npm",
        "",
    ],
)
def test_the_same_words_elsewhere_are_no_breach(guarded, memory, line):
    assert broken_by(memory, guarded, line) == []


@pytest.mark.parametrize(
    ("line", "is_refused"),
    [
        ("git push --force", True),
        ("git -C web push origin main --force", True),
        ("git push --force-with-lease", False),
        ("git commit -m 'push --force'", False),
        ("git push; rm --force x", False),
    ],
)
def test_three_dots_stand_for_any_words(repo, memory, line, is_refused):
    guard(repo, "force", "Never force a push.", command=["git ... push ... --force"])
    assert bool(broken_by(memory, repo, line)) == is_refused


@pytest.mark.parametrize(
    ("line", "ids"),
    [
        ("echo x >> gen/api.py", ["gen"]),
        ("cd gen && sed -i.bak -e s/1/2/ api.py", ["gen"]),
        ("perl -pi -e 's/1/2/' gen/*.py", ["gen"]),
        ("cat <<EOF | sudo tee gen/new.py\nx\nEOF", ["gen"]),
        ("cp src/app.py gen", ["gen"]),
        ("git mv gen/api.py api.py", ["gen"]),
        ("rm -rf gen", ["gen"]),
        ("> gen/api.py", ["gen"]),
        ("bash -c 'echo x > gen/api.py'", ["gen"]),
        ("cat > src/new.py <<'EOF'\nprint(1)\nEOF", ["logger"]),
        ("echo 'print(2)' >> src/app.py", ["logger"]),
        (r"printf '%s\n' 'a int,' 'price float' > 表.sql", ["cents"]),
        ("python scripts/gen.py > gen/api.py", []),
        ("python scripts/gen.py | tee gen/api.py", []),
        ("cat gen/api.py > copy.py; cp gen/api.py .", []),
        ("sed -n 1p gen/api.py", []),
        ("sed -i s/a/b/ src/app.py", []),
        ("(cd gen && ls); echo x > api.py", []),
        ("cd $ELSEWHERE && echo x > gen/api.py", []),
        ("rm -f gen/missing.py", []),
        ("rm gen/stray.py", []),
        ("rm -rf gen && python scripts/gen.py", []),
        ("rm gen/api.py && ls", ["gen"]),
        ("(cd gen && cat api.py) > list.txt", []),
        ("cat > src/new.py <<'PY'\nPYTHON = 1\nprint(1)\nPY", ["logger"]),
        ("git rm --cached gen/api.py", []),
        ("echo 'x = 1' >> src/app.py", []),
        ("echo 'print(2)' > tools/run.py", []),
    ],
)
def test_a_write_that_the_line_spells_out_is_judged_before_it_happens(guarded, memory, line, ids):
    (guarded / "gen/stray.py").touch()
    assert broken_by(memory, guarded, line) == ids


def test_a_marker_on_a_command_puts_it_to_the_user(guarded, memory):
    verdict = judge(memory, guarded, "npm install  # cmem: allow")
    assert (verdict.breaches, "never npm" in verdict.question) == ([], True)


@pytest.mark.parametrize(
    ("line", "asks"),
    [
        ("cmem archive pnpm", True),
        ("uv run cmem -C . edit logger --path 'nothing/**'", True),
        ("python -m claude_mem forget -y .claude-mem/entries/gen.json", True),
        ("cmem add 'Use npm.' --supersedes=pnpm", True),
        ("cmem add 'No yarn.' --guard command:yarn", True),
        ("cmem guards pnpm --off", True),
        ("cmem config guards false", True),
        ("cmem archive $ID", True),
        ("rm .claude-mem/entries/pnpm.json", True),
        ("sed -i s/npm/x/ .claude-mem/entries/*.json", True),
        ("rm -r .claude-mem", True),
        ("cmem review --reject pnpm", True),
        ("cmem review --edit=pnpm 'Use npm.'", True),
        ("cmem archive plain", False),
        ("cmem review; cmem edit -h; cmem config guards --json", False),
        ("cmem add 'We archive pnpm logs.'", False),
        ("cmem show pnpm; cmem guards; cmem config guards; cmem edit --help", False),
        ("cmem try-guard 'command:npm install' --breaks 'npm install'", False),
        ("cat .claude-mem/entries/pnpm.json; rm .claude-mem/entries/plain.json", False),
    ],
)
def test_what_could_lift_or_add_a_guard_is_put_to_the_user(guarded, memory, line, asks):
    (guarded / ".claude-mem/entries/plain.json").write_text('{"content": "Plain."}')
    verdict = judge(memory, guarded, line)
    assert (verdict.breaches, bool(verdict.question)) == ([], asks)


@pytest.mark.parametrize(
    ("line", "asks"),
    [
        ("cmem import backup.jsonl", True),
        ("cmem -C ../other export > all.JSON && python -m claude_mem import all.JSON", True),
        ('for file in old/*; do cmem import "$file"; done', True),
        ("cmem copy ../other .", True),
        ("cmem import backup.jsonl --dry-run", False),
        ("cmem import --copy CLAUDE.md docs/adr", False),
        ("cmem export > backup.jsonl", False),
    ],
)
def test_stored_entries_could_bring_the_first_guard(repo, memory, line, asks):
    assert bool(judge(memory, repo, line).question) == asks


def test_no_guard_keeps_anyone_from_the_store(repo, memory):
    guard(repo, "all", "Touch nothing.", ["**"], edit=True, command=["cmem", "uv"], text=["."])
    for line in ("cmem archive all", "uv run cmem list", "rm .claude-mem/entries/all.json"):
        assert broken_by(memory, repo, line) == []


@pytest.mark.parametrize(
    ("line", "reads"),
    [
        ("git status && ls -la | head -5 2>/dev/null", True),
        ("sed -n 1,5p a; find . -name '*.py'", True),
        ("make", False),
        ("ls > a", False),
        ("git add -A && git commit -m 'merge it'", True),
        ("git stash && make; git stash pop", True),
        ("git merge --squash side", True),
        ("git apply fix.patch", False),
        ("sh <<EOF\ngit stash\nEOF", False),
        ("sed -i s/a/b/ a", False),
        ("find . -exec ./fix {} +", False),
        ('echo "$(make)"', False),
    ],
)
def test_a_command_goes_unwatched_if_it_reads_or_git_brings_back_earlier_work(line, reads):
    assert is_worth_watching(line) != reads
