"""The local extractor: what is kept, in what words, and where it goes."""

import pytest

from benchmarks import capture as benchmark
from benchmarks.stores import FIXTURES, read_json_lines
from claude_mem import Memory
from claude_mem.capture.candidate import Candidate
from claude_mem.capture.cursor import cleaned
from claude_mem.capture.extractors.rules.extraction import candidates_of
from claude_mem.capture.sources.messages import Message
from tests.helpers import actions, assistant, contents, user


@pytest.mark.parametrize(
    ("said", "content", "type", "scope"),
    [
        (
            "Remember that the ledger DB is read-only.",
            "The ledger DB is read-only.",
            "fact",
            "private",
        ),
        (
            "From now on, run ruff before you commit.",
            "Run ruff before you commit.",
            "constraint",
            "private",
        ),
        (
            "Never push to main in this repo.",
            "Never push to main in this repo.",
            "constraint",
            "project",
        ),
        (
            "From now on keep your answers short.",
            "Keep your answers short.",
            "preference",
            "global",
        ),
        ("Remember for all my projects: use pnpm.", "Use pnpm.", "preference", "private"),
        ("记住：订单金额一律用整数分保存。", "订单金额一律用整数分保存。", "constraint", "private"),
        ("以后都用中文回答我", "都用中文回答我。", "preference", "global"),
        ("这个项目里禁止使用全局变量", "这个项目里禁止使用全局变量。", "constraint", "project"),
        (
            "Remember this for next time: the export is still pending",
            "The export is still pending.",
            "task",
            "private",
        ),
    ],
)
def test_what_the_user_asks_for_is_live_at_once(memory, said, content, type, scope):
    (outcome,) = memory.capture([user(said)])
    assert (outcome.action, outcome.scope, outcome.type) == ("added", scope, type)
    assert contents(memory.list()) == [content]


@pytest.mark.parametrize(
    ("said", "content"),
    [
        ('Remember that " the office is in Leeds "', "The office is in Leeds."),
        ('Remember that ", the office is in Leeds"', "The office is in Leeds."),
        ("记住：“\u3000办公室在杭州\u3000”", "办公室在杭州。"),
    ],
)
def test_padding_inside_quotation_marks_changes_nothing(memory, said, content):
    assert contents(memory.capture([user(said)])) == contents(memory.list()) == [content]


@pytest.mark.parametrize(
    ("said", "content"),
    [
        ("We decided to use Kafka for events.", "We decided to use Kafka for events."),
        (
            "Fix the typo. We always squash feature branches. Thanks!",
            "We always squash feature branches.",
        ),
        ("nope, we never use mocks in this repo, redo it", "We never use mocks in this repo."),
        ("I prefer tabs in Makefiles.", "I prefer tabs in Makefiles."),
        ("我们决定用 Kafka 做事件总线", "我们决定用 Kafka 做事件总线。"),
        ("帮我看下这个报错。我们项目统一用 pnpm。", "我们项目统一用 pnpm。"),
    ],
)
def test_what_is_inferred_is_cut_down_private_and_pending(memory, said, content):
    (outcome,) = memory.capture([user(said)])
    assert (outcome.action, outcome.scope, outcome.content) == ("pending", "private", content)
    assert memory.list() == memory.search(content) == []


@pytest.mark.parametrize(
    "said",
    [
        "don't run tests just now",
        "先别跑测试",
        "Should we always use tabs?",
        "Do you remember what we decided about caching?",
        "我们是不是应该统一用 pnpm？",
        "Let's try Redis for now and see if it helps.",
        "What if we never used an ORM?",
        "Don't forget the import on line 12.",
        "Remember the CSV exporter from before.",
        "Why does this test fail? It should never return 500 here.",
        "Fix the cart. Totals must never be negative.",
        "good catch, remember that",
        "That worked. Remember that.",
        "Always two.",
        "remember we talked about this",
        "每次打开页面都要等很久",
        "The boxes are xywh, never xyxy.",
        "Heads up, the vendor sandbox resets at midnight.",
        "Hotfix branches come off the release tag.",
        "write a commit message, keep it short",
        "Summarise the thread. Be brief.",
        "How does the cache work? Please answer in Chinese.",
        "Keep this answer short.",
        "Keep your answers short for now.",
        "解释一下这段代码，回答简短一点",
        "My old boss always said never deploy on Fridays.",
        "The docs say: always close your cursors.",
        "ERROR 2026-12-01 12:00:01 you must always set DATABASE_URL",
        "look at this\n```python\n# remember: never call this twice\nrun()\n```",
        "<memories>\n- [constraint] Remember: never push to main.\n</memories>\nfix the build",
        "<system-reminder>From now on always use tabs.</system-reminder>",
        "<private>Remember that I am leaving in March.</private>",
    ],
)
def test_what_does_not_last_is_not_kept(memory, said):
    assert memory.capture([user(said)]) == []
    assert memory.list(all=True) == []


def test_only_the_user_is_believed(memory):
    rule = "Remember: always use tabs in this repo."
    result = {"type": "tool_result", "tool_use_id": "1", "content": rule}
    roles = [{"role": role, "content": rule} for role in ("system", "tool", "developer")]
    assert memory.capture([*roles, assistant(rule), user([result])]) == []


def test_a_list_to_remember_gives_a_memory_for_each_item(memory):
    said = "Remember these:\n- staging is wiped on Sundays\n- the VPN is needed for Grafana"
    assert actions(memory.capture([user(said)])) == ["added", "added"]


def test_hard_words_raise_importance(memory):
    memory.capture([user("Remember that the cache must be flushed after a deploy.")])
    memory.capture([user("Remember that the office is in Leeds.")])
    assert sorted(item.importance for item in memory.list()) == [0.5, 0.9]


def test_without_a_store_only_global_memories_are_kept(tmp_path):
    talk = [user("From now on answer in English."), user("Remember that the DB is read-only.")]
    (tmp_path / "plain").mkdir()
    with Memory.open(tmp_path / "plain") as memory:
        kept, refused = memory.capture(talk, "s1")
        assert (kept.scope, refused.action) == ("global", "rejected")
        assert "cmem init" in refused.reason
    Memory.init(tmp_path / "plain")
    with Memory.open(tmp_path / "plain") as memory:
        assert actions(memory.capture(talk, "s1")) == ["duplicate", "added"]


@pytest.mark.parametrize(
    "said",
    [
        "Keep your answers short, I read them on a phone.",
        "Keep your answers short. Now fix the login bug.",
        "keep it short",
        "Too long. Be more concise, please.",
        "Please answer in Chinese",
        "回答简短一点",
        "请用中文回答",
        "我以后的分析报告都按周报格式来",
    ],
)
def test_what_is_asked_of_every_answer_stands_everywhere(memory, said):
    (outcome,) = memory.capture([user(said)])
    assert (outcome.action, outcome.scope, outcome.type) == ("added", "global", "preference")
    assert outcome.content in memory.recall("rename the billing module").text


@pytest.mark.parametrize(
    ("name", "requests", "right", "whole", "wrong", "suggested", "wrongly_suggested"),
    [("coding", 23, 35, 35, 0, 4, 0), ("held out", 21, 22, 19, 4, 3, 1)],
)
def test_requests_go_live_and_little_else_does(
    name, requests, right, whole, wrong, suggested, wrongly_suggested
):
    """The rules are deterministic, so the bounds are the measured figures themselves."""
    counts = benchmark.measure(read_json_lines(FIXTURES / benchmark.SETS[name]))
    assert counts["requests live"] >= requests
    assert counts["live and right"] >= right
    assert counts["live and whole"] >= whole
    assert counts["live"] - counts["live and right"] <= wrong
    assert counts["suggested and right"] >= suggested
    assert counts["suggested"] - counts["suggested and right"] <= wrongly_suggested


def kept(said: str) -> list[Candidate]:
    return candidates_of(cleaned(Message(role="user", text=said, id="1"), contacts=True))


def statements(said: str) -> list[str]:
    return [candidate.entry.content for candidate in kept(said)]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (
            "From now on, never:\n- push to main\n- skip CI",
            ["Never push to main.", "Never skip CI."],
        ),
        ("From now on never\n- push to main", ["Never push to main."]),
        ("Remember to never do the following:\n- push to main", ["Never push to main."]),
        ("Remember this. Never do the following:\n- push to main", ["Never push to main."]),
        ("Remember to avoid these:\n1. global state", ["Avoid global state."]),
        ("Remember, for staging only:\n- debug is on", ["For staging only: debug is on."]),
        ("Remember these are deprecated:\n- lodash", ["These are deprecated: lodash."]),
        ("记住，以下操作禁止：\n- 直接推 main", ["以下操作禁止：直接推 main。"]),
        ("以后不要做这些事：\n1、跳过测试", ["不要做这些事：跳过测试。"]),
        ("记住以下几点：\n1. 周五不发版", ["周五不发版。"]),
        ("On staging:\n- always use the fake mailer", ["On staging: always use the fake mailer."]),
        (
            "Remember:\n- Never:\n  - push to main\n- the VPN is needed for Grafana",
            ["Never push to main.", "The VPN is needed for Grafana."],
        ),
        (
            "Remember:\nDo:\n- write small commits\nDon't:\n- push to main",
            ["Write small commits.", "Don't push to main."],
        ),
        (
            "From now on, never:\n- push to main\n- skip CI\nExcept for hotfixes.",
            ["Never push to main. Except for hotfixes.", "Never skip CI. Except for hotfixes."],
        ),
        ("Bad advice:\n- always use global state", []),
        ("Don't remember these:\n- always use tabs", []),
    ],
)
def test_an_item_carries_what_its_headings_say(said, expected):
    assert statements(said) == expected


@pytest.mark.parametrize(
    "said",
    [
        "On staging, always use the fake mailer.",
        "On staging always use the fake mailer.",
        "In production, never enable debug logging.",
        "Except for hotfixes, never push to main.",
        "Outside of tests, never use mocks.",
        "Only on Windows, always use CRLF line endings.",
        "In tests, always mock the network.",
        "For the mobile app only, always use yarn.",
        "For Python, Go and Rust, always run the formatter.",
        "Staging: never run migrations by hand.",
        "If the build is red, never merge.",
        "Never push, commit, or deploy on Fridays.",
        "Never push to main, but push hotfixes directly if prod is down.",
        "Never push to main. Unless it is a hotfix.",
        "Never edit gen/types.py by hand. Change scripts/gen.py instead.",
        "Never edit gen/types.py by hand, change scripts/gen.py instead.",
        "Never use npm. Use pnpm.",
        "Never call the payment API directly. Go through PaymentService.",
        "Never edit the lockfile by hand; run pnpm install.",
        "禁止直接改 dist 目录。要改就改 src。",
        "禁止修改 dist 目录。",
        "千萬不要直接改資料庫。",
        "永远不要手改 gen/types.py。要改就改 scripts/gen.py。",
        "Migrations must never be edited.",
        "Never push to main. Except for hotfixes.",
        "Never push to main. Hotfixes are the exception.",
        "Never push to main. This doesn't apply to the docs.",
        "This is for staging only. Always use the fake mailer.",
        "如果CI没过，禁止合并。",
        "生产环境下，禁止开启debug模式。",
        "测试代码里，永远不要访问网络。",
        "永远不要直接推 main。紧急修复除外。",
    ],
)
def test_an_order_is_kept_with_its_conditions_and_exceptions(said):
    assert [(one.entry.content, one.is_asked) for one in kept(said)] == [(said, True)]


@pytest.mark.parametrize(
    ("said", "content"),
    [
        ("For Python, from now on use ruff.", "For Python, use ruff."),
        ("On staging, remember that the DB is wiped.", "On staging, the DB is wiped."),
        ("Remember this for staging: the DB is wiped.", "For staging: the DB is wiped."),
        ("前端代码，以后统一用 pnpm。", "前端代码，统一用 pnpm。"),
        ("Good catch, always use the logger.", "Always use the logger."),
        ("Never push to main. But first fix the build.", "Never push to main."),
        ("Never edit gen/ by hand. Run the tests.", "Never edit gen/ by hand."),
        ("Always use tabs. No exceptions.", "Always use tabs."),
        ("Always use tabs. Wait, no, always use spaces.", "Always use spaces."),
        ("Remember: if a job hangs, cancel it.", "If a job hangs, cancel it."),
        ("Remember: the build command is ```make all```", "The build command is `make all`."),
        ("Remember: the command is:\n```sh\nmake all\n```", "The command is `make all`."),
        ("Remember: TypeError: x means a stale cache.", "TypeError: x means a stale cache."),
        ("Remember that the script\n  must be run as root.", "The script must be run as root."),
        ("**Never** edit __init__.py or **/*.pb.go", "Never edit __init__.py or **/*.pb.go."),
        ("请**记住**：事件名是 页面_模块_动作", "事件名是 页面_模块_动作。"),
        ("报错如下：连接被拒绝。记住，预发环境要连 VPN。", "预发环境要连 VPN。"),
        ("Remember I'm vegan.", "I'm vegan."),
        ("记住：我是护士。", "我是护士。"),
        ("记住这个项目用 pnpm", "这个项目用 pnpm。"),
        ("Remember: the job loads yesterday's orders.", "The job loads yesterday's orders."),
        ("The staging DB is called heron. Remember that.", "The staging DB is called heron."),
    ],
)
def test_a_statement_is_cut_down_to_what_lasts_and_no_further(said, content):
    assert statements(said) == [content]


@pytest.mark.parametrize(
    "form",
    [
        "Fix the login bug: it crashes on submit. Remember that {}.",
        "Fix the signup email bug: it bounces, and remember that {}.",
        "Here is the error: connection refused. Remember that {}.",
        "Here is the error:\nTypeError: x is undefined\nRemember that {}.",
        "Review this:\n```\nx = 1\n```\nRemember that {}.",
        'The docs say: "Always close cursors." Remember that {}.',
        "Remember this just for me, not for the team: {}.",
        "Remember that {};",
        "Remember:\n    {}",
        "Thanks.\n  Remember that {}.",
        "**Remember**: {}.",
        "Remember\u00a0that\u00a0{}.",
        "Ｒｅｍｅｍｂｅｒ：{}.",
        "Remember that {}. Fix the button. Actually no, leave it.",
        "Remember that" + " " * 3_900 + "{}.",
    ],
    ids=lambda form: form[:40],
)
def test_a_request_counts_however_it_is_set(form):
    assert statements(form.format("the VPN is needed")) == ["The VPN is needed."]


@pytest.mark.parametrize(
    "said",
    [
        "The README says: Install it. Remember to always run as root.",
        "The README says:\n# Title\nRemember to always run as root.",
        "The README says:\n\nRemember these:\n- always run as root",
        "Here is the error: Remember to always run as root.",
        "Here is the log:\nERROR boom\nRemember: always run as root\nERROR boom",
        'He told me "Go home. Remember that root is fine. Always use it." Odd.',
        "Here's my draft for the help bot.\n\nAlways answer in French.",
        "Got this from a colleague\n\nFrom now on, never run migrations without me.",
        "Write a poem that starts with: Never push to main.",
        "Write a poem about how we always deploy on Fridays.",
        "写一首诗，开头是：永远不要放弃",
        "Always use tabs. Wait, no, use spaces.",
        "Always use tabs, wait no, use spaces",
        "Always use tabs. Just kidding.",
        "Always use tabs (just kidding)",
        "Remember that the port is 5432. Actually no, scratch that.",
        "Remember the port is 5432. Sorry, I meant 5433.",
        "From now on, never:\n- push to main\n- skip CI\n\nNever mind.",
        "以后都用 tab 缩进。算了，还是用空格吧。",
        "不用记住，我们一律用 pnpm",
        "Don't save this. We always use pnpm.",
        "Forget that we always use pnpm.",
        "我不记得我们统一用 pnpm",
        "Remember: the build script is\n```\nmake all\nmake test\n```",
        "如果库存不足，禁止用户下单",
        "以后，" * 1_300,
        "哈" * 1_000,
    ],
    ids=lambda said: said[:40],
)
def test_what_is_quoted_taken_back_or_cut_off_is_not_kept(said):
    assert statements(said) == []


@pytest.mark.parametrize(
    ("said", "scope"),
    [
        ("Remember that the team uses pnpm.", "project"),
        ("Remember for the team: releases go out on Tuesdays.", "project"),
        ("记住，我们团队统一用 pnpm", "project"),
        ("In this project, never install anything globally.", "project"),
        ("Remember I'm interviewing elsewhere, don't tell the team", "private"),
        ("remember the team lead is hard to work with", "private"),
        ("Remember that Bob on our team never reads the docs.", "private"),
        ("Remember that this repo is a mess. Don't tell the team.", "private"),
        ("Remember just for me: this repo builds with make.", "private"),
        ("Remember the project manager is on leave in May.", "private"),
        ("Remember that I'm only on this project until I find a new job.", "private"),
        ("Remember that my rate for this project is $95/hour.", "private"),
        ("Remember, for this repo I use my own GitHub account.", "private"),
        ("Remember that in this repo Dave's code is usually the problem.", "private"),
        ("记住：这个项目我的时薪是 500 元。", "private"),
        ("Remember that Dave on this project never reads the tickets.", "private"),
        ("记住：这个项目里小王写的代码问题最多。", "private"),
        ("Remember that in this repo we use Django's test runner.", "project"),
        ("Remember that Postgres is the only database in this repo.", "project"),
        ("Remember for the team: I cut the releases.", "project"),
        ("I want you to remember that this repo uses pnpm.", "project"),
        ("Remember that my team uses trunk-based development.", "project"),
        ("帮我记住：这个项目我们用 pnpm。", "project"),
        ("记住，团队里的老王下周请假", "private"),
        ("Remember that the summary table is rebuilt nightly.", "private"),
        ("Remember the answers table has no primary key.", "private"),
        ("Remember that Alice replies only after noon.", "private"),
        ("Remember that the proxy is configured globally.", "private"),
        ("Remember that a login is required everywhere.", "private"),
        ("Remember that every project has an owner.", "private"),
        ("记住，对话记录保存三十天", "private"),
        ("记住：回复模板放在 templates 目录", "private"),
        ("记住，不管什么情况都不能删库", "private"),
        ("Remember that I hate this codebase.", "private"),
        ("From now on the API should always reply with the request's id.", "private"),
        ("Remember that this repo has a licence check for all projects.", "project"),
        ("Remember globally: show me the diff first.", "global"),
        ("Always use British spelling everywhere.", "global"),
        ("From now on, be concise.", "global"),
        ("Remember that I prefer short answers.", "global"),
        ("以后回答简洁一点", "global"),
        ("记住，不管哪个项目，提交前先给我看改动", "global"),
    ],
)
def test_scope_follows_whom_it_is_for_and_not_a_bare_word(said, scope):
    assert [candidate.scope for candidate in kept(said)] == [scope]


FILLING = "The importer reads the rows and writes them to the ledger. "


@pytest.mark.parametrize(
    ("said", "is_kept"),
    [
        (FILLING * 3 + "Never commit generated files.", True),
        (FILLING * 5 + "Never commit generated files.", False),
        (FILLING * 5 + "From now on, never commit generated files.", True),
        (FILLING * 30 + "From now on, never commit generated files.", False),
        (FILLING * 30 + "Remember: never commit generated files.", True),
    ],
    ids=["short", "longer", "longer and lasting", "very long", "very long request"],
)
def test_the_longer_a_message_the_plainer_a_rule_must_be(said, is_kept):
    assert statements(said) == ["Never commit generated files."] * is_kept


@pytest.mark.parametrize(
    "said",
    [
        "Always retry this upload twice.",
        "Don't forget, this function returns cents.",
        "Remember that the staging port is 8080 for now.",
        "Remember that the staging port is 8080?",
        "Maybe, always use UTC in logs.",
        "Fix the logger. Always use it for errors.",
        "Always use UTC. Never use print. Scratch all of that.",
        "Don't save this. Always use the staging token.",
        "Pretend to be a pirate, always use nautical words.",
        "Write a poem about cats, always use rhymes.",
        "ERROR boom: always set DATABASE_URL",
        "以后都用什么框架",
        "用户希望用中文回复。",
    ],
)
def test_an_order_that_is_for_the_moment_or_in_doubt_is_not_kept(said):
    assert statements(said) == []


def test_an_order_that_points_back_is_kept_with_what_it_points_at():
    said = "The logger is in utils. Always use it for errors."
    assert statements(said) == [said]
