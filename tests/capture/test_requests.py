"""Requests that name a time, point back, or only look like one."""

import time
from datetime import UTC, datetime

import pytest

from claude_mem.core.entry import utc_now
from tests.helpers import actions, assistant, contents, user

MONDAY = "2026-03-02T09:00:00Z"


@pytest.fixture
def zone(monkeypatch):
    def set_to(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    set_to("UTC")
    yield set_to
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    "said",
    [
        "Remember: the nightly job loads yesterday's orders.",
        "Remember that the dashboard shows only today's sales.",
        "Remember that the report covers orders placed today.",
        "Remember that the date picker defaults to tomorrow.",
        "Remember that the forecast job predicts tomorrow's demand.",
        "Remember that we never deploy on the eve of a holiday, like today.",
        "Remember that every invoice is due in 30 days.",
        "Remember that tokens expire in 7 days.",
        "Remember that uploads are stored temporarily in /var/spool.",
        "Remember that the row is locked until we commit.",
        "Remember that prices are frozen at the moment of purchase.",
        "Remember that releases go out on Friday.",
        "Remember that the USA Today feed needs a key.",
        "Remember that the widget highlights today in red.",
        "Remember that we support only Python 3.11 today.",
        "Remember that the exporter skips this month.",
        "Remember that the start date must not be before today.",
        "Remember that users can't book a slot for today.",
        "Remember that today is highlighted in blue in the calendar.",
        "Remember that invoices due today count as overdue.",
        "Remember that the export skips orders that were created today.",
        "Remember that the standup bot posts what we did yesterday.",
        "记住：开始日期不能早于今天。",
        "记住：日期选择器不能选今天。",
        "记住：日历会把今天标成红色。",
        "覚えておいて：カレンダーは今日を赤くします。",
        "기억해 줘: 달력은 오늘을 빨간색으로 칠해.",
        "记住：夜间任务加载的是昨天的订单。",
        "记住：看板只显示今天的销售额。",
        "记住：临时密码的有效期是一天。",
        "记住：每天的报表统计本周数据。",
        "记住：周五不发版。",
        "记住：备份脚本周一运行。",
        "记住：线下周会在三楼。",
        "Merk dir: Das Backup läuft jeden Morgen.",
        "Recuerda que el backup corre por la mañana.",
    ],
)
def test_a_lasting_fact_with_a_time_word_lasts(memory, said):
    memory.capture([user(said) | {"timestamp": MONDAY}])
    (item,) = memory.list()
    assert item.expires_at is None
    assert item.content[1:] in said


@pytest.mark.parametrize(
    ("said", "dated", "last_day"),
    [
        ("Remember that the vendor demo is tomorrow.", "tomorrow (2026-03-03).", "03-03"),
        ("Remember that tomorrow's demo starts at ten.", "tomorrow's (2026-03-03)", "03-03"),
        ("Remember I'm out of office today.", "today (2026-03-02)", "03-02"),
        ("Remember that the office is closed today.", "today (2026-03-02)", "03-02"),
        ("Remember that we switched to Postgres today.", "today (2026-03-02)", None),
        ("Remember that the freeze starts tonight.", "tonight (2026-03-02)", "03-02"),
        ("Remember that the trial ends today.", "today (2026-03-02)", "03-02"),
        ("Remember that Sam works from home today.", "today (2026-03-02)", "03-02"),
        ("Remember that we have no staging today.", "today (2026-03-02)", "03-02"),
        ("Remember that Sam reviews the plan this afternoon.", "noon (2026-03-02)", "03-02"),
        ("Remember that Sam presents the plan tomorrow.", "tomorrow (2026-03-03)", "03-03"),
        ("Remember that the migration runs today at 5pm.", "today (2026-03-02)", "03-02"),
        ("Remember that Ben flies to Berlin today.", "today (2026-03-02)", "03-02"),
        ("Remember that Chris handles support this week.", "(2026-03-02 to 2026-03-08)", "03-08"),
        ("remember the client call is tmrw at 10", "tmrw (2026-03-03)", "03-03"),
        ("记住：把明天定为封版日。", "明天（2026-03-03）", "03-03"),
        ("Remember: the audit is the day after tomorrow.", "(2026-03-04)", "03-04"),
        ("Remember that the audit is in three days.", "days (2026-03-05)", "03-05"),
        ("Remember that the review is this Friday.", "Friday (2026-03-06)", "03-06"),
        ("Remember that the review is next Friday.", "(2026-03-06 or 2026-03-13)", "03-13"),
        ("Remember that Sam is away next week.", "(2026-03-09 to 2026-03-15)", "03-15"),
        ("Remember that we move office next month.", "(2026-04-01 to 2026-04-30)", "04-30"),
        ("Remember that staging is down until tomorrow.", "(2026-03-03)", "03-03"),
        ("记住：供应商演示在明天。", "明天（2026-03-03）", "03-03"),
        ("记住，后天下午三点开评审会", "后天（2026-03-04）", "03-04"),
        ("记住：下周五发布新版本", "下周五（2026-03-13）", "03-13"),
        ("記住：三天後要交報告", "三天後（2026-03-05）", "03-05"),
        ("Merk dir, dass die Demo morgen ist.", "morgen (2026-03-03)", "03-03"),
        ("Recuerda que la demo es pasado mañana.", "mañana (2026-03-04)", "03-04"),
        ("Запомни, что демо будет завтра.", "завтра (2026-03-03)", "03-03"),
        ("覚えておいて：デモは来週の金曜日です。", "金曜日（2026-03-13）", "03-13"),
        ("기억해 줘: 데모는 내일이야.", "내일 (2026-03-03)", "03-03"),
        ("Remember that we moved to Postgres yesterday.", "yesterday (2026-03-01)", None),
        ("Remember that starting tomorrow, the API needs a key.", "tomorrow (2026-03-03)", None),
        ("记住：从明天起接口要带签名", "明天（2026-03-03）", None),
    ],
)
def test_a_relative_date_is_dated_by_its_turn(memory, zone, said, dated, last_day):
    memory.capture([user(said) | {"timestamp": MONDAY}])
    (item,) = memory.list(all=True)
    assert dated in item.content
    if last_day:
        end = datetime.fromisoformat(f"2026-{last_day}T23:59:59Z")
        assert (item.status, 0 <= (item.expires_at - end).total_seconds() <= 1) == ("expired", True)
    else:
        assert (item.status, item.expires_at) == ("live", None)


def test_the_day_is_the_users_own(memory, zone):
    zone("America/Los_Angeles")
    said = user("Remember that the vendor demo is tomorrow.")
    memory.capture([said | {"timestamp": "2026-03-03T02:30:00Z"}])
    (item,) = memory.list(all=True)
    assert item.content == "The vendor demo is tomorrow (2026-03-03)."
    assert item.expires_at == datetime(2026, 3, 4, 8, tzinfo=UTC)


def test_it_is_live_until_that_day_is_past(memory):
    memory.capture([user("Remember that the vendor demo is tomorrow.")])
    (item,) = memory.list()
    assert 23 <= (item.expires_at - utc_now()).total_seconds() / 3_600 <= 49


FACT = "The staging database is called heron."


@pytest.mark.parametrize("is_one_capture", [True, False])
@pytest.mark.parametrize(
    ("fact", "request_"),
    [
        (FACT, "Please remember that."),
        (FACT, "ok, remember this"),
        (FACT, "Can you remember that for next time?"),
        (FACT, "can you remember this?"),
        (FACT, "Keep that in mind."),
        (FACT, "Make a note of that."),
        (FACT, "Remember what I just said."),
        (FACT, "Don't forget that."),
        (f"{FACT} It listens on port 5433.", "Save that to your memory."),
        ("We decided to use Kafka for events.", "Remember that."),
        ("预发数据库叫 heron。", "请记住这一点。"),
        ("预发数据库叫 heron。", "把这个记下来"),
        ("预发数据库叫 heron。", "记住我刚才说的"),
        ("預發資料庫叫 heron。", "幫我記住"),
        ("Die Testdatenbank heißt Reiher.", "Merk dir das bitte."),
        ("La base de pruebas se llama garza.", "Recuérdalo."),
        ("Тестовая база называется цапля.", "Запомни это."),
        ("検証用DBの名前はheronです。", "それを覚えておいて。"),
        ("스테이징 DB 이름은 heron이야.", "그거 기억해 줘."),
    ],
)
def test_a_request_may_point_at_the_turn_before(memory, fact, request_, is_one_capture):
    talk = [user(fact), assistant("Understood."), user(request_)]
    if not is_one_capture:
        memory.capture(talk[:2], "s1")
    memory.capture(talk if is_one_capture else talk[2:], "s1")
    assert contents(memory.list()) == [fact]


@pytest.mark.parametrize(
    ("before", "reply", "request_"),
    [
        ("What is the staging database called?", "It is called heron.", "Remember that."),
        ("The export hangs. Fix it.", "The gateway drops sockets.", "Remember that."),
        ("The export hangs at night.", "The gateway drops sockets.", "good catch, remember that"),
        ("The export hangs at night.", "The gateway drops sockets. " * 40, "Remember that."),
        ("The docs say: cursors must be closed.", "They do.", "Remember that."),
        ("thanks", "You're welcome.", "Remember that."),
        (f"Don't save this: {FACT}", "OK.", "Remember that."),
        (f"<private>{FACT}</private>", "OK.", "Remember that."),
        (FACT, "Understood.", "Do you remember that?"),
        (FACT, "Understood.", "Remember that?"),
        (FACT, "Understood.", "Remember this:\n```\nmake all\n```"),
    ],
)
def test_it_points_only_at_a_statement_of_the_users_own(memory, before, reply, request_):
    memory.capture([user(before), assistant(reply), user(request_)])
    assert memory.list(all=True) == []


def test_pointing_at_a_request_makes_no_second_entry(memory):
    talk = [user("Remember that the office is in Leeds."), assistant("OK."), user("Remember that!")]
    assert actions(memory.capture(talk)) == ["added"]


@pytest.mark.parametrize(
    "said",
    [
        "Remember the CSV exporter from before.",
        "Remember that CSV exporter from before.",
        "Remember that flaky test from yesterday. It's back.",
        "Remember the tests we wrote last week.",
        "Remember the bug that we fixed in the parser.",
        "Remember that script you wrote for the backups.",
        "Remember that time we broke prod.",
        "Remember that outage we had.",
        "Remember the bug we had with timezones last month",
        "Remember that weird bug in the parser.",
        "Remember when the deploy failed.",
        "Remember how we handled retries in the importer.",
        "Remember our discussion about caching.",
        "Remember the orders table from earlier, add an index to it.",
        "Remember, the exporter from the other day.",
        "记得之前那个 CSV 导出器吧",
        "记住上次那个导出脚本",
        "还记得我们昨天修的那个 bug",
    ],
)
def test_a_reminder_of_something_is_no_request(memory, said):
    assert memory.capture([user(said)]) == []


@pytest.mark.parametrize(
    "said",
    [
        "Remember the exporter needs a keepalive.",
        "Remember that the script we wrote needs root.",
        "Remember that the exporter from before is deprecated.",
        "Remember that we moved to Postgres.",
        "Remember that in March we moved to Postgres.",
        "Remember that orders from Canada go to the Toronto depot.",
        "Remember: tabs, not spaces.",
        "Remember I'm vegan.",
        "Remember my name is Al.",
        "记住：我是护士。",
        "记住：之前的导出器已经废弃了。",
    ],
)
def test_a_request_with_a_statement_is_one_however_short(memory, said):
    assert actions(memory.capture([user(said)])) == ["added"]


@pytest.mark.parametrize(
    "statement",
    [
        "HMAC keys rotate every month.",
        "HMM training runs at night.",
        "AH headers are dropped by the firewall.",
        "well-known URLs are served by nginx.",
        "oh-my-zsh is not allowed on servers.",
        "ok.py holds the health check.",
        "yes/no flags are stored as booleans.",
        "其实例必须是单例。",
        "还有效的令牌必须续期。",
        "另外一个库只能读。",
    ],
)
def test_a_subject_that_begins_like_a_filler_is_kept_whole(memory, statement):
    memory.capture([user(f"Remember: {statement}")])
    assert contents(memory.list()) == [statement]


@pytest.mark.parametrize(
    ("filler", "order"),
    [
        *((one, "Always use pnpm.") for one in ("Hmmm, ", "hm ", "Ummm, ", "Ohh, ", "OK so ")),
        ("记住：另外", "一律用 pnpm。"),
    ],
)
def test_a_filler_is_no_part_of_an_order(memory, filler, order):
    memory.capture([user(filler + order)])
    assert contents(memory.list()) == [order]


@pytest.mark.parametrize(
    ("opening", "statement", "scope"),
    [
        ("Remember", "whitespace is significant in the config.", "private"),
        ("Remember", "wheels are built in CI.", "private"),
        ("In future", "throw errors instead of returning null.", "private"),
        ("In the future", "thoroughly test migrations on a copy.", "private"),
        ("In the future", "think about rollbacks when you write a migration.", "private"),
        ("In the future", "assume requests may time out.", "private"),
        ("Remember for this repo:", "Never shard by team.", "project"),
    ],
)
def test_a_word_is_not_taken_for_another_that_begins_alike(memory, opening, statement, scope):
    memory.capture([user(f"{opening} {statement}")])
    assert [(item.content, item.scope) for item in memory.list()] == [(statement, scope)]


@pytest.mark.parametrize(
    "said",
    [
        "In the future though the cache moves to Redis.",
        "In the future thats going to break.",
        "In the future third parties will call this API.",
        "In the future customers will call this API.",
        "Remember whoever was on call had the key.",
        "Remember whos on call is in the wiki.",
    ],
)
def test_a_forecast_or_a_recollection_is_no_request(memory, said):
    memory.capture([user(said)])
    assert memory.list() == []
