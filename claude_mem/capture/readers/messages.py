"""Reads one message, in the shape that Anthropic, OpenAI or Claude Code gives it."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal, TypeAlias

import msgspec

from claude_mem import limits
from claude_mem.capture.readers.tools import LONGEST_PATH, Calls
from claude_mem.errors import InputError
from claude_mem.fields import read_time
from claude_mem.text import digest_of, printable, shorten

Role: TypeAlias = Literal["user", "assistant"]

ROLES: dict[str, Role] = dict.fromkeys(("user", "human", "me", "customer", "用户", "我"), "user")
ROLES |= dict.fromkeys(("assistant", "ai", "claude", "model", "bot", "agent"), "assistant")
ROLES |= dict.fromkeys(("gpt", "chatgpt", "copilot", "助手", "助理", "机器人", "客服"), "assistant")
OTHER_ROLES = ("system", "developer", "tool", "function")
TEXT_BLOCKS = ("text", "input_text", "output_text")
NOT_CONVERSATION = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
MACHINE_OPENINGS = (
    "<command-name>",
    "<command-message>",
    "<local-command-",
    "<task-notification>",
    "Caveat: The messages below",
    "[Request interrupted",
    "This session is being continued from",
)
SPEAKER = re.compile(
    rf"^[ \t*#]*({'|'.join((*ROLES, *OTHER_ROLES))})\**\s?[:：]\**", re.IGNORECASE | re.MULTILINE
)
TIME_FIELDS = ("timestamp", "created_at", "create_time", "created")
LATEST_SECONDS = 10**11
"""A larger number counts milliseconds."""
REPEATS_COUNTED = 50_000
LONGEST_ID = 200


class Message(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    """The same whenever this message is read."""
    role: Role
    text: str
    session: str | None = None
    at: datetime | None = None
    name: str | None = None
    """Of its speaker."""
    branch: str | None = None
    cwd: str | None = None
    edited: tuple[str, ...] = ()
    """The files that Claude changed since the message before."""
    failures: tuple[str, ...] = ()
    """What the commands that failed since then printed. It is not redacted."""
    saved: tuple[str, ...] = ()
    """The ids of the entries that Claude saved since then."""
    follows_compaction: bool = False


class Rows:
    """Turns the rows of one conversation into messages, in order."""

    def __init__(self, earlier: Container[str] = ()) -> None:
        """`earlier` holds the ids of messages that came before the first of these rows."""
        self.is_recognised = False
        """Some row had a known shape, though perhaps no text."""
        self.unknown_role: str | None = None
        self._earlier = earlier
        self._repeats: Counter[str] = Counter()
        self._calls = Calls()
        self._is_compacted = False

    @property
    def is_settled(self) -> bool:
        """No later message depends on the rows so far."""
        return self._calls.is_settled and not self._is_compacted

    def read(self, row: object) -> Iterator[Message]:
        inner = row.get("messages") if isinstance(row, Mapping) else row
        if isinstance(inner, list):
            self.is_recognised |= not inner
        for one in inner if isinstance(inner, list) else [row]:
            if isinstance(one, Mapping) and (message := self._message(one)):
                yield message

    def _message(self, row: Mapping[str, Any]) -> Message | None:
        body = row = _as_typed(row)
        if "role" not in row and "type" in row:
            self.is_recognised |= not row.keys().isdisjoint(("message", "sessionId", "leafUuid"))
            if row.get("isCompactSummary") and not row.get("isSidechain"):
                self._is_compacted = True
            is_hidden = any(map(row.get, NOT_CONVERSATION)) or row.get("promptSource") == "system"
            if is_hidden or row["type"] not in ("user", "assistant"):
                return None
            if isinstance(row.get("message"), Mapping):
                body = row["message"]
        role = str(row.get("role") or row.get("type")).strip().lower()
        self.is_recognised |= (role in ROLES and "content" in body) or role in OTHER_ROLES
        text = _text_of(body.get("content"))
        if text and "role" in row and role not in (*ROLES, *OTHER_ROLES):
            self.unknown_role = shorten(printable(role), 40)
        given = _name(row.get("uuid"))
        # A row without an id would be a new turn if it were read again for the sake of its calls.
        if given and isinstance(blocks := body.get("content"), list):
            self._follow_calls(blocks)
        if role not in ROLES or not text:
            return None
        if ROLES[role] == "user" or not given:
            self._calls.abandon()
        is_compacted, self._is_compacted = self._is_compacted, False
        branch = _name(row.get("gitBranch"))
        return Message(
            given or self._id_of(role, text),
            ROLES[role],
            text,
            _name(row.get("sessionId")),
            _time(next(filter(None, map(row.get, TIME_FIELDS)), None)),
            _name(row.get("name")),
            None if branch == "HEAD" else branch,
            _name(row.get("cwd"), LONGEST_PATH),
            follows_compaction=is_compacted,
            **self._calls.take_facts(),
        )

    def _follow_calls(self, blocks: list[object]) -> None:
        for block in blocks:
            if isinstance(block, Mapping) and block.get("type") == "tool_use":
                self._calls.begin(block)
            elif isinstance(block, Mapping) and block.get("type") == "tool_result":
                self._calls.end(block, _text_of(block.get("content")))

    def _id_of(self, role: str, text: str) -> str:
        """The second "yes" of a conversation is another turn than the first."""
        if len(self._repeats) >= REPEATS_COUNTED:
            self._repeats.clear()
        words = digest_of(f"{role}\n{text}")
        while True:
            self._repeats[words] += 1
            if (name := digest_of(f"{words} {self._repeats[words]}", 12)) not in self._earlier:
                return name


def read_messages(conversation: object) -> list[Message]:
    """What a program hands over: a list of messages, one message, or a dialogue as text."""
    if isinstance(conversation, str):
        conversation = _dialogue(conversation)
    elif isinstance(conversation, Mapping):
        conversation = conversation.get("messages", [conversation])
    if isinstance(conversation, bytes | str) or not isinstance(conversation, Iterable):
        raise InputError(
            f"A conversation is a list of messages, not {type(conversation).__name__}."
        )
    rows, messages = Rows(), list[Message]()
    for position, given in enumerate(conversation, 1):
        row, rows.is_recognised = _plain(given), False
        messages += rows.read(row)
        if not (rows.is_recognised or (isinstance(row, Mapping) and _has_no_words(row))):
            raise InputError(
                f'Message {position} is not like {{"role": "user", "content": "..."}}. '
                "Nothing was captured."
            )
    return messages


def _as_typed(row: Mapping[str, Any]) -> Mapping[str, Any]:
    """What the user sends while Claude is working is in the transcript as an attachment."""
    sent = row.get("attachment")
    if not isinstance(sent, Mapping) or sent.get("type") != "queued_command":
        return row
    origin = sent.get("origin")
    is_machines = sent.get("isMeta") or (
        isinstance(origin, Mapping) and origin.get("kind") != "human"
    )
    if sent.get("commandMode") != "prompt" or is_machines:
        return row
    return {**row, "type": "user", "message": {"content": sent.get("prompt")}}


def _has_no_words(row: Mapping[str, Any]) -> bool:
    """A call to a tool, its result, or some other item of a known list."""
    return "tool_calls" in row or ("type" in row and "role" not in row)


def _dialogue(text: str) -> list[dict[str, str]]:
    """Text without speakers is the user's."""
    opening, *parts = SPEAKER.split(text)
    spoken = zip(["user", *parts[::2]], [opening, *parts[1::2]], strict=True)
    return [{"role": role, "content": words} for role, words in spoken]


def _plain(value: Any) -> Any:
    """The SDKs' own messages and blocks are pydantic models."""
    return value.model_dump() if hasattr(value, "model_dump") else value


def _text_of(content: object) -> str:
    blocks = map(_plain, content if isinstance(content, list | tuple) else [content])
    texts = (
        block.get("text")
        if isinstance(block, Mapping) and block.get("type", "text") in TEXT_BLOCKS
        else block
        for block in blocks
    )
    text = "\n".join(
        text
        for text in texts
        if isinstance(text, str) and not text.lstrip().startswith(MACHINE_OPENINGS)
    )
    if len(text) > limits.MESSAGE_BYTES:
        raise InputError(f"A message may have {limits.MESSAGE_BYTES:,} characters at most.")
    return printable(text).strip()


def _name(value: object, longest: int = LONGEST_ID) -> str | None:
    return shorten(printable(value), longest) or None if isinstance(value, str) else None


def _time(value: object) -> datetime | None:
    with suppress(InputError, OverflowError, OSError, ValueError):
        if isinstance(value, int | float):
            return datetime.fromtimestamp(value if value < LATEST_SECONDS else value / 1_000, UTC)
        return read_time(value) if isinstance(value, str | datetime) else None
    return None
