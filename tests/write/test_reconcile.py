"""What a new memory does to the ones like it."""

import pytest

from benchmarks import reconcile as benchmark
from benchmarks.stores import FIXTURES, read_json_lines
from tests.helpers import actions, contents, ids, read_json, user, write_entry
from tests.talks import ROOT_CAUSE, dated


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The timeout is 30 seconds.", "the timeout is 30s"),
        ("Don't commit lock files.", "Do not commit lock files"),
        ("Tokens expire after 60 minutes.", "Tokens expire after one hour."),
        ("超时时间是30秒。", "超时时间是 30 秒"),
    ],
)
def test_a_duplicate_reinforces_the_entry_and_records_its_source(memory, old, new):
    first = memory.add(old, cues=["one"])
    again = memory.add(new, cues=["two"], source={"ticket": 7})
    assert (again.action, again.id) == ("duplicate", first.id)
    assert [(item.content, item.cues) for item in memory.list()] == [(old, ["one", "two"])]
    assert [one.source for one in memory.sources(first.id)] == [{"ticket": 7}]


def test_hearing_a_team_memory_again_changes_no_file_and_makes_no_copy(memory, repo):
    file = write_entry(repo, "db", "The ledger DB is read-only.")
    before = file.read_bytes()
    (outcome,) = memory.capture([user("Remember that the ledger DB is read-only")], "s1")
    assert (outcome.action, outcome.id, file.read_bytes()) == ("duplicate", "db", before)
    assert [one.session for one in memory.sources("db")] == ["s1"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Telemetry is enabled.", "Telemetry is not enabled."),
        ("Use npm for installing packages.", "Use pnpm instead of npm for installing packages."),
        ("Sessions are stored in Redis.", "We moved sessions from Redis to Postgres."),
        ("日志保留 7 天。", "日志保留 30 天。"),
    ],
)
def test_a_change_of_mind_supersedes_and_can_be_undone(memory, old, new):
    first, second = memory.add(old), memory.add(new)
    assert (second.action, second.retired) == ("superseded", [first.id])
    memory.restore(first.id)
    assert contents(memory.list()) == [old]


def test_only_the_last_value_is_recalled_and_history_has_all(memory):
    added = [memory.add(f"The timeout is {seconds} s.") for seconds in (30, 60, 90)]
    assert ids(memory.recall("what is the timeout").relevant) == [added[-1].id]
    assert ids(memory.history(added[-1].id)) == ids(added)


@pytest.mark.parametrize(
    "facts",
    [
        ["API uses Postgres", "API tests use SQLite", "API caches in Redis"],
        ["The timeout in staging is 30 s.", "The timeout in production is 60 s."],
        ["Never log tokens.", "Never log passwords."],
        ["Worker 1 wrote note 3.", "Worker 1 wrote note 4.", "Worker 2 wrote note 4."],
        ["Feature flag 4 controls checkout.", "Feature flag 5 controls checkout."],
        ["测试环境超时是 30 秒。", "生产环境超时是 60 秒。"],
        ["服务4的负责人是小王", "服务5的负责人是小王"],
        ["第4条规则：不要提交密钥", "第5条规则：不要提交密钥"],
        ["Use tabs in Makefiles", "Use spaces instead of tabs"],
        ["The app is available in French", "The app is available in German"],
        ["Only admins can delete users", "Admins can only delete users"],
        ["Clean up with rm -r", "Clean up with rm -R"],
    ],
)
def test_facts_that_can_all_hold_all_stay(memory, facts):
    assert {memory.add(fact).action for fact in facts} == {"added"}
    assert len(memory.list()) == len(facts)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Use npm for installing packages.", "Use pnpm for installing packages."),
        ("Run lint before tests.", "Run tests before lint."),
        ("日志保留 7 天。", "我们决定日志保留 30 天。"),
        ("We agreed that the timeout is 30 s.", "From now on, the timeout is 60 s."),
    ],
)
def test_a_change_that_the_words_do_not_prove_keeps_both_and_is_told_first(memory, old, new):
    first, second = memory.add(old), memory.add(new)
    assert (second.action, second.similar) == ("added", [first.id])
    assert ids(memory.recall(old).relevant) == [second.id, first.id]


@pytest.mark.model
@pytest.mark.parametrize(
    "facts",
    [
        ["The CLI runs on Linux", "The CLI runs on Windows"],
        ["只有管理员能删除用户", "管理员只能删除用户"],
        ["Never log passwords", "Never log password resets"],
        ["订单需要审核", "退款订单需要审核"],
    ],
)
def test_closeness_in_meaning_retires_nothing(memory, facts):
    memory.add(facts[0])
    memory.reindex()
    assert memory.add(facts[1]).action == "added"


def test_an_import_keeps_rules_that_differ_in_the_case_of_a_flag(memory, repo):
    (repo / "CLAUDE.md").write_text("- Never run git branch -d.\n- Never run git branch -D.\n")
    assert actions(memory.import_files(repo / "CLAUDE.md")) == ["added", "added"]


def test_entries_for_other_files_are_no_rivals(memory):
    memory.add("The indent is 2 spaces.", paths=["web/"])
    outcome = memory.add("The indent is 4 spaces.", paths=["api/"])
    assert (outcome.action, outcome.similar) == ("added", [])


def test_what_is_unclear_is_kept_and_reported(memory):
    old = memory.add("Releases are cut on Tuesday by the release captain.")
    memory.add("The office is in Leeds.")
    new = memory.add("The release captain announces releases in the channel.")
    assert (new.action, new.similar) == ("added", [old.id])


def test_a_private_entry_is_shown_with_the_teams_that_it_contradicts(memory):
    team = memory.add("The timeout is 30 s.", pinned=True)
    own = memory.add("The timeout is 60 s.", scope="private")
    assert (own.action, own.similar, own.reason) == ("added", [team.id], None)
    assert ids(memory.recall("write a poem").standing) == [own.id, team.id]


def test_an_import_repeats_nothing_and_retires_nothing_from_elsewhere(memory, repo):
    same, other = memory.add("Don't commit lock files."), memory.add("The timeout is 30 s.")
    (repo / "CLAUDE.md").write_text("- Do not commit lock files.\n- The timeout is 60 s.\n")
    outcomes = memory.import_files(repo / "CLAUDE.md")
    assert (actions(outcomes), outcomes[0].id) == (["duplicate", "added"], same.id)
    assert outcomes[1].similar == [other.id]
    assert "supersedes" not in read_json(memory.get(outcomes[1].id).file)


@pytest.mark.parametrize("store", benchmark.stores())
@pytest.mark.parametrize(("name", "least_superseded"), [("coding", 15), ("held out", 6)])
def test_no_update_is_dropped_and_the_new_one_is_told_first(name, least_superseded, store):
    pairs = [
        p for p in read_json_lines(FIXTURES / benchmark.SETS[name]) if p["relation"] == "update"
    ]
    results = benchmark.measure(pairs, benchmark.stores()[store])["update"]
    assert results["lost"] == 0
    assert results["new first"] >= len(pairs) - 1
    assert results["superseded"] >= least_superseded


@pytest.mark.parametrize("name", benchmark.SETS)
def test_no_distinct_memory_is_lost(name):
    pairs = read_json_lines(FIXTURES / benchmark.SETS[name])
    results = benchmark.measure([p for p in pairs if p["relation"] == "distinct"], {})["distinct"]
    assert (results["pairs"], results["lost"]) == (50, 0)


def test_going_back_to_an_entry_makes_it_the_newer_however_little_they_share(memory):
    jira = "Bugs are tracked in Jira under the PLATFORM project."
    for text in (jira, "We left Jira; file everything in Linear.", jira):
        memory.add(text, type="constraint")
    assert contents(memory.briefing().standing)[0] == jira


def test_sharing_old_words_does_not_make_them_the_newer(memory):
    own = memory.add("Bugs are tracked in Jira.", scope="private")
    team = memory.add("Bugs are tracked in Linear.")
    shared = memory.share(own.id)
    assert ids(memory.recall("Bugs are tracked in Jira.").relevant) == [team.id, shared.id]


def test_an_episode_that_is_shared_is_as_old_as_its_words(memory):
    memory.capture(dated(ROOT_CAUSE, "2026-03-02"))
    later = memory.add("The invoice export hangs when the gateway drops sockets after 30 seconds.")
    shared = memory.share_episode(memory.episodes()[0].id)
    recall = memory.recall(shared.content)
    assert ids(recall.relevant) == [later.id, shared.id]
    assert f"2026-03-02, {shared.id}" in recall.text


@pytest.mark.parametrize(("again", "kept"), [("constraint", "constraint"), (None, "task")])
def test_a_task_that_is_said_again_as_a_rule_no_longer_lapses(memory, again, kept):
    task = memory.add("Run the migrations before deploying.", type="task")
    assert memory.add(task.content, type=again).action == "duplicate"
    item = memory.get(task.id)
    assert (item.type, item.expires_at is None) == (kept, kept != "task")


def test_a_standing_rule_comes_with_its_withdrawal_whatever_the_prompt_is(memory):
    rule = "Run the linter before you push to any shared branch of the monorepo."
    old = memory.add(rule, type="constraint")
    new = memory.add("We dropped the linter, since CI formats the code by itself.")
    for recall in (memory.briefing(), memory.recall("write a poem")):
        assert ids(recall.standing) == [new.id, old.id]


def test_a_spared_entry_does_not_stop_later_updates(memory):
    pinned = memory.add("The API timeout is 30 s.", pinned=True)
    second, third = (memory.add(f"The API timeout is {seconds} s.") for seconds in (60, 90))
    assert (third.retired, third.spared) == ([second.id], [pinned.id])


@pytest.mark.parametrize(
    ("old", "new", "prompt"),
    [
        ("记住：连接池大小是 20。", "记住：连接池大小改成 30。", "连接池大小是多少？"),
        ("记住：重试次数是 3。", "记住：重试次数调到 5。", "重试次数是多少？"),
        ("記住：連接池大小是 20。", "記住：連接池大小改為 30。", "連接池大小是多少？"),
        (
            "Remember that Priya is the lead.",
            "Remember that Omar is the lead now.",
            "Who is the lead?",
        ),
        (
            "Remember that standup is at 9.",
            "Remember that standup moved to 10:30.",
            "When is standup?",
        ),
        ("Remember that I love Vim.", "Remember that I hate Vim now.", "Do I love or hate Vim?"),
    ],
)
def test_a_change_of_mind_in_a_later_conversation_is_told_first(memory, old, new, prompt):
    memory.capture([{"role": "user", "content": old}], "first")
    (later,) = memory.capture([{"role": "user", "content": new}], "second")
    told = memory.recall(prompt)
    assert [*told.relevant, *told.standing][0].id == later.id


@pytest.mark.parametrize(
    "pair",
    [
        ("提交前必须跑 ruff。", "提交前必须跑 mypy。"),
        ("Port 22 must stay closed.", "Port 3389 must stay closed."),
        ("The offsite is on 2027-03-02.", "The audit is on 2027-03-09."),
        ("There is a release on March 2.", "There is a release on March 9."),
    ],
)
def test_two_things_of_one_kind_both_stay(memory, pair):
    assert [memory.add(content).action for content in pair] == ["added", "added"]
