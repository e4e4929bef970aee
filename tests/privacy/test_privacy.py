"""Secrets, contact details and private text reach no file, log or request."""

import json
import string

import pytest

from claude_mem import InputError, Memory
from claude_mem.privacy.redaction import redact
from tests.helpers import assistant, cmem, contents, files_holding, made_up, user
from tests.messages_server import found, items

UPPER = string.ascii_uppercase + "234567"
SHAPES = {
    "anthropic": ("the key is sk-ant-api03-{}", lambda: made_up(60)),
    "openai": ("use sk-proj-{} there", lambda: made_up(48)),
    "github": ("ghp_{}", lambda: made_up(36)),
    "github, in Chinese": ("令牌是ghp_{}别外传", lambda: made_up(36)),
    "aws": ("id AKIA{}", lambda: made_up(16, UPPER)),
    "slack": ("xoxb-1234567890-1234567890-{}", lambda: made_up(24)),
    "stripe": ("sk_live_{}", lambda: made_up(24)),
    "url": ("the DB is postgres://app:{}@db.example.com/main", lambda: made_up(12)),
    "bearer": ("send Authorization: Bearer {}", lambda: made_up(32)),
    "assignment": ("set DB_PASSWORD={}", lambda: made_up(12)),
    "in words": ("the admin password is {}", lambda: made_up(10)),
    "in Chinese": ("数据库密码是{}", lambda: made_up(10)),
    "private key": (
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
        lambda: made_up(64),
    ),
}


@pytest.fixture(params=SHAPES.values(), ids=SHAPES.keys())
def secret(request):
    """A sentence with a secret, and the secret."""
    shape, make = request.param
    return shape.format(value := make()), value


def test_adding_a_secret_is_refused_by_kind(memory, tmp_path, secret):
    text, value = secret
    kept = memory.add("The office is in Leeds.")
    attempts = [
        lambda: memory.add(text),
        lambda: memory.add(text, scope="session"),
        lambda: memory.add("Fine.", cues=[text]),
        lambda: memory.add("Fine.", metadata={"deep": [text]}),
        lambda: memory.edit(kept.id, content=text),
        lambda: memory.accept(kept.id, content=text),
    ]
    for attempt in attempts:
        with pytest.raises(InputError, match=r"holds a secret \(\w") as refusal:
            attempt()
        assert value not in str(refusal.value)
    assert files_holding(tmp_path, value) == []


def test_a_secret_is_neither_captured_nor_imported(memory, repo, tmp_path, caplog, secret):
    text, value = secret
    outcomes = memory.capture([user(f"Remember that for the staging cluster's nightly job {text}")])
    (repo / "CLAUDE.md").write_text(f"- Use tabs.\n- For staging {text}\n", encoding="utf-8")
    outcomes += memory.import_files(repo / "CLAUDE.md")
    assert "Use tabs." in contents(outcomes)
    assert files_holding(tmp_path, value) == [repo / "CLAUDE.md"]
    assert value not in caplog.text + repr(outcomes)


def test_a_secret_is_not_sent_or_queued_or_taken_from_claude(
    claude, encoder, memory, tmp_path, secret
):
    text, value = secret
    memory.add("The office is in Leeds.")
    memory.capture([user(f"We deploy nightly.\n{text}"), assistant(text)], "s1", final=False)
    assert files_holding(tmp_path, value) == []
    claude.script.append(
        items(found(f"The nightly deploy job of staging needs {text}", "We deploy nightly"))
    )
    assert len(memory.end_session("s1")) == 1
    memory.recall(text)
    assert "We deploy nightly" in claude.sent
    assert value not in claude.sent + json.dumps(encoder.texts)
    assert files_holding(tmp_path, value) == []


@pytest.mark.parametrize(
    "text",
    [
        "the key is in env API_KEY",
        "The password is stored in 1Password.",
        "Set DATABASE_URL=postgres://user:${DB_PASSWORD}@localhost/app",
        "API_KEY=<your-key-here>",
        "The token limit is 200000.",
        "Passwords are hashed with argon2id.",
        "密码是从环境变量 DB_PASSWORD 读取的",
        "The fix is in commit 3f786850e387550fdab836ed7e6dc881de23001b.",
        "Clone git@github.com:acme/app.git at 10.0.12.34:8080 on 2026-12-01, build 1234567890.",
        "Text in `<private>` tags is dropped.",
    ],
)
def test_talk_about_secrets_is_kept(memory, text):
    assert memory.add(text).content == redact(text, contacts=True) == text


@pytest.mark.parametrize(
    "contact", ["sam@mail.example", "+44 20 7946 0958", "(415) 555-2671", "13812345678"]
)
def test_contact_details_are_taken_out_of_captured_text_by_default(
    repo, home, monkeypatch, contact
):
    said = f"Remember that billing outages get escalated to the finance rota on {contact}"
    with Memory.open(repo) as memory:
        assert "[removed: " in memory.capture(said)[0].content
        assert files_holding(home, contact) == []
        assert contact in memory.add(f"Call {contact}.").content
    monkeypatch.setenv("CMEM_REDACT_CONTACTS", "no")
    with Memory.open(repo) as memory:
        assert contact in memory.capture(said)[0].content


def test_private_text_is_dropped_on_every_way_in(memory, repo, tmp_path):
    memory.add("Builds are cached. <private>zebra</private>", cues=["<PRIVATE>zebra"])
    memory.capture("Remember that the office is in Leeds<private>, near\n\nthe zebra</private>.")
    (repo / "CLAUDE.md").write_text("- Use tabs.\n\n<private>\n\n- Feed the zebra.\n\n</private>\n")
    memory.import_files(repo / "CLAUDE.md")
    assert sorted(contents(memory.list())) == [
        "Builds are cached.",
        "The office is in Leeds.",
        "Use tabs.",
    ]
    assert files_holding(tmp_path, "zebra") == [repo / "CLAUDE.md"]
    assert "private" in cmem(repo, "add", "<private>zebra</private>", status=1).stderr


def test_an_import_refuses_a_private_tag_that_is_never_closed(memory, repo):
    (repo / "CLAUDE.md").write_text("- Use tabs.\n- <private>Feed the zebra.\n- Use pnpm.\n")
    with pytest.raises(InputError, match=r"CLAUDE\.md: has a <private> with no"):
        memory.import_files(repo / "CLAUDE.md")


@pytest.mark.parametrize(
    "label", ["Passwort", "Contraseña", "пароль", "パスワード", "비밀번호", "密碼"]
)
def test_a_password_under_a_label_of_another_language_reaches_no_file(memory, repo, home, label):
    secret = made_up(14)
    with pytest.raises(InputError, match="holds a secret"):
        memory.add(f"{label}: {secret}")
    rules = f"- The staging database runs on the heron host behind the VPN, {label}: {secret}\n"
    (repo / "CLAUDE.md").write_text(rules, encoding="utf-8")
    cmem(repo, "import", "CLAUDE.md")
    memory.capture([user(f"Remember for the team: {label}: {secret}")])
    assert len(memory.list()) == 1
    assert files_holding(repo / ".claude-mem", secret) == files_holding(home, secret) == []
