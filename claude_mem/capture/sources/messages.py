"""Reads one message, in the shape that an API or an agent's transcript gives it."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import msgspec

from claude_mem.capture.sources import claude_code, codex, cursor, langchain
from claude_mem.capture.sources.blocks import FIELDS, plain, texts_in
from claude_mem.capture.sources.claude_code import LONGEST_PATH, Calls, Role
from claude_mem.core import limits
from claude_mem.core.errors import InputError
from claude_mem.core.fields import read_time
from claude_mem.core.patterns import regex
from claude_mem.core.text import digest_of, printable, shorten

ROLES: dict[str, Role] = dict.fromkeys(("user", "human", "me", "customer", "用户", "我"), "user")
ROLES |= dict.fromkeys(("assistant", "ai", "claude", "model", "bot", "agent"), "assistant")
ROLES |= dict.fromkeys(("gpt", "chatgpt", "copilot", "助手", "助理", "机器人", "客服"), "assistant")
OTHER_ROLES = ("system", "developer", "tool", "function")
SPEAKER = regex(
    rf"^[ \t*#]*({'|'.join((*ROLES, *OTHER_ROLES))})\**\s?[:：]\**", re.IGNORECASE | re.MULTILINE
)
ROW_FORMATS: tuple[Callable[[Mapping[str, Any]], Mapping[str, Any]], ...] = (
    claude_code.as_typed,
    cursor.as_row,
    langchain.as_row,
)
"""Each turns a row of its own format into one with `role` and `content`, and returns any other."""
TIME_FIELDS = ("timestamp", "created_at", "create_time", "created")
LATEST_SECONDS = 10**11
"""A larger number counts milliseconds."""
REPEATS_COUNTED = 50_000
LONGEST_ID = 200


class Message(msgspec.Struct, frozen=True, omit_defaults=True):
    """One turn as it was read, before anything is taken out of it."""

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
    fetched: tuple[str, ...] = ()
    """Those that it looked for and found."""
    follows_compaction: bool = False
    plain_id: str | None = None
    """What its id would be without its name and time, as it is in older notes of progress."""


class Rows:
    """Turns the rows of one conversation into messages, in order."""

    def __init__(self, earlier: Container[str] | None = None) -> None:
        """`earlier` holds the ids of messages that came before the first of these rows."""
        self.is_recognised = False
        """Some row had a known shape, though perhaps no text."""
        self.unknown_role: str | None = None
        self._earlier = () if earlier is None else earlier
        self._rollout = codex.Rollout(is_resumed=earlier is not None)
        self._repeats: Counter[str] = Counter()
        self._calls = Calls()
        self._is_compacted = False

    @property
    def is_settled(self) -> bool:
        """No later message depends on the rows so far."""
        return self._calls.is_settled and self._rollout.is_settled and not self._is_compacted

    def read(self, row: object) -> list[Message]:
        inner = row.get("messages") if isinstance(row, FIELDS) else row
        if not isinstance(inner, list):
            return self._messages(row) if isinstance(row, FIELDS) else []
        self.is_recognised |= not inner
        return [each for one in inner if isinstance(one, Mapping) for each in self._messages(one)]

    def _messages(self, row: Mapping[str, Any]) -> list[Message]:
        for translate in (*ROW_FORMATS, self._rollout.as_row):
            row = translate(row)
        body = row
        if "role" not in row and "type" in row:
            self.is_recognised |= not row.keys().isdisjoint(("message", "sessionId", "leafUuid"))
            if row["type"] not in ("user", "assistant"):
                return []
            if claude_code.is_hidden(row):
                if row.get("isCompactSummary") and not row.get("isSidechain"):
                    self._is_compacted = True
                return []
            if isinstance(row.get("message"), FIELDS):
                body = row["message"]
        speaker = str(row.get("role") or row.get("type")).strip().lower()
        self.is_recognised |= (speaker in ROLES and "content" in body) or speaker in OTHER_ROLES
        content = body.get("content")
        texts = texts_in(content)
        if speaker not in ROLES:
            if "role" in row and speaker not in OTHER_ROLES and _joined(texts):
                self.unknown_role = shorten(printable(speaker), 40)
            return []
        if body.get("model") == "<synthetic>":  # The client's own filler, after an interruption.
            return []
        through_tools = self._follow_calls(content, row) if isinstance(content, list) else []
        if not (texts or through_tools):
            return []
        return list(self._turns(row, speaker, texts, through_tools))

    def _follow_calls(self, blocks: list[Any], row: Mapping[str, Any]) -> list[tuple[Role, str]]:
        turns = []
        for block in blocks:
            kind = block.get("type") if isinstance(block, dict) else None
            if kind == "tool_use":
                self._calls.begin(block)
            elif kind == "tool_result":
                turns += self._calls.end(block, row)
        return turns

    def _turns(
        self,
        row: Mapping[str, Any],
        speaker: str,
        texts: list[str],
        through_tools: list[tuple[Role, str]],
    ) -> Iterator[Message]:
        given = _name(row.get("uuid"))
        for number, (role, words) in enumerate(through_tools):
            if text := _joined([words]):
                name = given and digest_of(f"{given} {number}", 20)
                yield self._message(row, role, text, name, f"{role}\n{text}")
        whole = _joined(text for text in texts if not claude_code.is_clients(text))
        role = ROLES[speaker]
        if text := _joined(map(claude_code.typed_part, texts)) if role == "user" else whole:
            yield self._message(row, role, text, given, f"{speaker}\n{whole or text}")

    def _message(
        self, row: Mapping[str, Any], role: Role, text: str, given: str | None, words: str
    ) -> Message:
        at = _time(next(filter(None, map(row.get, TIME_FIELDS)), None))
        name, branch = _name(row.get("name")), _name(row.get("gitBranch"))
        is_stamped = not given and bool(name or at)
        # A prompt ends the calls that a killed client left open. And a message without an id
        # would be a new turn if its row were read again for the sake of a call.
        if not given or (role == "user" and "toolUseResult" not in row):
            self._calls.abandon()
        is_compacted, self._is_compacted = self._is_compacted, False
        return Message(
            given or self._id_of(f"{name}\n{at}\n{words}" if is_stamped else words),
            role,
            text,
            _name(row.get("sessionId")),
            at,
            name,
            None if branch == "HEAD" else branch,
            _name(row.get("cwd"), LONGEST_PATH),
            follows_compaction=is_compacted,
            plain_id=self._id_of(words) if is_stamped else None,
            **self._calls.take_facts(),
        )

    def _id_of(self, words: str) -> str:
        """The second "yes" of a conversation is another turn than the first."""
        if len(self._repeats) >= REPEATS_COUNTED:
            self._repeats.clear()
        words = digest_of(words)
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
        row, rows.is_recognised = plain(given), False
        messages += rows.read(row)
        if not (rows.is_recognised or (isinstance(row, Mapping) and _has_no_words(row))):
            raise InputError(
                f'Message {position} is not like {{"role": "user", "content": "..."}}. '
                "Nothing was captured."
            )
    return messages


def _has_no_words(row: Mapping[str, Any]) -> bool:
    """A call to a tool, its result, or some other item of a known list."""
    return "tool_calls" in row or ("type" in row and "role" not in row)


def _dialogue(text: str) -> list[dict[str, str]]:
    """Text without speakers is the user's."""
    opening, *parts = SPEAKER.split(text)
    spoken = zip(["user", *parts[::2]], [opening, *parts[1::2]], strict=True)
    return [{"role": role, "content": words} for role, words in spoken]


def _joined(texts: Iterable[str]) -> str:
    text = "\n".join(texts)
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
