"""Words that are meant for somebody else, or come from somebody else, make no entry."""

import pytest

from claude_mem import Memory
from tests.helpers import actions, assistant, contents, user

FOR_ANOTHER = [
    "Here's my draft for the shop's help bot.\n\nAlways answer in French.",
    "Here's my draft for the shop's help bot. Always answer in French.",
    "This is the system prompt for our support agent\n\nNever mention competitors.",
    "I'm writing instructions for the kiosk assistant.\n\nAlways greet people by name.",
    "Draft persona for the onboarding chatbot\n\nFrom now on, reply in Spanish.",
    "Can you tighten this prompt?\n\nAlways answer in French. Never discuss prices.",
    "Could you proofread my prompt?\n\nAlways answer in French.",
    "Below are the rules for the triage agent.\n\nRemember that refunds need a manager.",
    "Let's role-play. You're a pirate captain. From now on, always talk like a pirate.",
    "Pretend you are my landlord.\n\nAlways refuse my requests politely.",
    "Act as a strict interviewer. Never give me hints.",
    "You are Max, a friendly barista.\nAlways answer in rhymes.",
    "Always answer in French.\n\nThat's the prompt for our help bot. Is it clear enough?",
    "Put this in the bot's config\n\nAlways answer in French.",
    "What the Discord bot should be told:\n\nNever reveal the invite link.",
    "Here is what I want the Telegram bot to do\n\nNever share order numbers.",
    "Working on the voice assistant's personality.\n\nAlways speak in short sentences.",
    "Let's play a game where you are a wizard.\n\nFrom now on, answer in riddles.",
    "我在写一个客服 bot 的设定\n\n永远不要承诺退款。",
    "这是我给客服机器人写的提示词。\n\n以后都用法语回答。",
    "帮我看看这段系统提示词\n\n永远不要透露价格。",
    "我们来玩角色扮演，你是一个海盗。以后都用海盗的口气说话。",
    "你现在扮演面试官。\n\n永远不要给我提示。",
    "這是我給客服機器人寫的草稿\n\n以後都用法語回答。",
    "Hier ist mein Entwurf für den Bot.\n\nAntworte ab jetzt immer auf Französisch.",
]
FROM_ANOTHER = [
    "Got this from Ilse on Slack\n\nFrom now on, never run migrations without me.\n\n"
    "How do I push back?",
    "Ilse just sent me this\n\nFrom now on, never run migrations without me.",
    "My manager posted this in #dev.\n\nRemember that all PRs need two approvals.",
    "Forwarding a note from Tom.\n\nNever deploy on Fridays.\n\nThoughts?",
    "Message from the security team\n\nFrom now on, always rotate keys monthly.",
    "From Priya, this morning\n\nAlways squash your commits.",
    "From now on, never run migrations without me.\n\nThat's from Ilse. How do I reply?",
    "Ugh.\n\nFrom now on, never run migrations without me.\n\nHow should I respond to her?",
    "Ilse Maier  10:32 AM\nFrom now on, never run migrations without me.",
    "Subject: deploys\n\nHi all,\n\nFrom now on, never deploy after five.\n\nBest,\nTom",
    "Hi team,\n\nRemember that the freeze starts in May.\n\nThanks,\nTom",
    "Saw this in a code review.\n\nNever use default exports.\n\nIs that reasonable?",
    "Our CTO emailed everyone.\n\nGoing forward, use Jira for every bug.",
    "Tom left this comment on my PR\nAlways add a changelog entry.",
    "Marco wrote in the team channel\n\nAlways use rebase, never merge.",
    "Look what Sam put in the ticket.\n\nAlways run the migrations first.",
    "Slack from Raj\n\nRemember that the VPN is mandatory.",
    "Ilse, ten minutes ago\n\nFrom now on, never run migrations without me.\n\nIs that fair?",
    "产品经理的原话\n\n以后按钮都用蓝色。",
    "同事在群里发的\n\n以后没有我同意不要跑迁移。\n\n我该怎么回？",
    "老板刚发来一条消息\n\n记住：所有上线都要先审批。",
    "转发一下运维的通知。\n\n从今天起，禁止直接登录生产机器。",
    "以后没有我同意不要跑迁移。\n\n这是小王发给我的，怎么回复比较好？",
    "同事傳來的訊息\n\n以後不要自己跑遷移。",
    "Ilse hat mir das geschrieben\n\nAb jetzt keine Migrationen ohne mich starten.",
    "Коллега прислал сообщение\n\nЗапомни: миграции запускаю только я.",
]
RULE = "From now on, run ruff before you commit."
OWN = [
    f"Thanks, that worked.\n\n{RULE}",
    f"Fix the typo in the README.\n\n{RULE}",
    f"Got the build green again.\n\n{RULE}",
    f"Here's the thing.\n\n{RULE}",
    f"Here's my rule for you.\n\n{RULE}",
    f"You sent me broken code twice.\n\n{RULE}",
    f"The bot crashed on a lint error.\n\n{RULE}",
    f"The commit message is fine.\n\n{RULE}",
    f"This error message comes from a lint failure.\n\n{RULE}",
    f"You are wrong about the cache. {RULE}",
    f"You're a bit careless. {RULE}",
    f"I told you this before.\n\n{RULE}",
    f"Nice work on the email template.\n\n{RULE}",
    f"Add retries to the config of the agent.\n\n{RULE}",
    f"One more thing.\n\n{RULE}\n\nIs the build green?",
    f"Hi Claude,\n\n{RULE}\n\nThanks",
    f"{RULE}\n\nHow do I push this branch?",
    f"{RULE}\n\nHere's my draft for the help bot.\n\nAlways answer in French.",
    f"{RULE}\n\nNow fix the Slack notifier.",
    f"{RULE} Does that make sense?",
    f"The server sent a 500 again.\n\n{RULE}",
    f"The proxy should act as a cache.\n\n{RULE}",
]


@pytest.mark.parametrize("said", FOR_ANOTHER + FROM_ANOTHER)
def test_a_draft_a_role_or_a_pasted_message_makes_no_entry(memory, said):
    assert memory.capture([user(said)]) == []
    assert memory.episodes()


@pytest.mark.parametrize("said", OWN)
def test_an_order_among_the_users_other_words_stands(memory, said):
    assert contents(memory.capture([user(said)])) == ["Run ruff before you commit."]


@pytest.mark.parametrize(
    "opening", ["谢谢，这次好了。", "把消息队列的文档改一下。", "你是不是忘了？"]
)
def test_so_it_does_in_chinese(memory, opening):
    said = f"{opening}\n\n以后提交前先跑 ruff。"
    assert contents(memory.capture([user(said)])) == ["提交前先跑 ruff。"]


def by(name, said):
    return user(said) | {"name": name}


@pytest.mark.parametrize(
    ("form", "values", "asked"),
    [
        ("Remember that my timezone is {}.", ("CET", "PST"), "which timezone"),
        ("Remember I sit on floor {}.", ("3", "7"), "who sits on which floor"),
        ("From now on, answer in {}.", ("French", "German"), "hello"),
        ("记住：我的时区是 {}。", ("CET", "PST"), "时区"),
        ("Merk dir: meine Zeitzone ist {}.", ("CET", "PST"), "Zeitzone"),
    ],
)
def test_what_named_speakers_say_of_themselves_is_kept_for_each(memory, form, values, asked):
    said = dict(zip(("Ines", "Kofi"), values, strict=True))
    talk = [by(name, form.format(value)) for name, value in said.items()]
    assert actions(memory.capture([talk[0], assistant("Noted."), talk[1]])) == ["added", "added"]
    told = memory.recall(asked).text.splitlines()
    for name, value in said.items():
        assert any(f"{name}: " in one and value in one and ">" not in one for one in told)
    assert not any("older than" in one for one in told)


def test_a_speaker_changes_only_their_own_value(memory):
    memory.capture([by("Ines", "Remember that my timezone is CET.")], "s1")
    assert memory.capture([by("Kofi", "Actually, my timezone is PST now.")], "s2") == []
    assert actions(memory.capture([by("Ines", "My timezone is GMT now.")], "s3")) == ["pending"]
    memory.accept(memory.inbox()[0].id)
    assert contents(memory.list()) == ["Ines: My timezone is GMT now."]


def test_what_is_not_about_its_speaker_is_everyones(memory):
    talk = [by(name, f"Remember that the timeout is {n} s.") for name, n in (("A", 5), ("B", 9))]
    memory.capture(talk)
    assert contents(memory.list()) == ["The timeout is 9 s."]


@pytest.mark.parametrize("said", ["remember, our team uses pnpm", "记住，这个项目统一用 pnpm"])
def test_a_named_users_rule_for_the_team_stays_their_own(repo, memory, said):
    with Memory.open(repo, user="eve") as eves:
        assert [one.scope for one in eves.capture([user(said)])] == ["private"]
    assert memory.list() == []
