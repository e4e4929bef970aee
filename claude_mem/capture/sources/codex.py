"""Codex's rollout files, which hold each message twice.

An event has it as it was shown to the person. A response item has it as it was sent to the model,
and there the user's role also carries all that Codex adds.
"""

import re
from collections.abc import Mapping
from typing import Any

from claude_mem.capture.sources.blocks import NO_MESSAGE, each_of, fields_of, texts_in
from claude_mem.core.patterns import regex
from claude_mem.core.text import digest_of

ENVELOPES = ("session_meta", "event_msg", "response_item", "turn_context", "compacted")
SPEAKERS = {"usermessage": "user", "agentmessage": "assistant"}
INJECTED = regex(r"\s*(?:<\w[^<>]*+>.*</[\w-]++>\s*+\Z|# AGENTS\.md instructions)", re.DOTALL)
# The editor's extension and the app put open files and selections in front of what was typed.
BEFORE_THE_REQUEST = regex(r"\A\s*#.*?^## My request(?: for Codex)?:", re.DOTALL | re.M)


class Rollout:
    """Takes a speaker's words from events, or from response items until there has been one."""

    def __init__(self, *, is_resumed: bool) -> None:
        self._has_events = set(SPEAKERS.values()) if is_resumed else set[str]()
        self._from_items: list[tuple[str, str]] = []
        self._id: object = None
        self._is_rollout = self._is_subagent = False

    @property
    def is_settled(self) -> bool:
        """Later rows can be read without the earlier ones."""
        has_both = len(self._has_events) == len(SPEAKERS) and not self._from_items
        return not self._is_rollout or (has_both and not self._is_subagent)

    def as_row(self, row: Mapping[str, Any]) -> Mapping[str, Any]:
        if "payload" not in row or (kind := row.get("type")) not in ENVELOPES:
            return row
        self._is_rollout, payload = True, fields_of(row["payload"])
        if kind == "session_meta":
            self._begin(payload)
        role, text = _of_event(payload) if kind == "event_msg" else _of_item(payload)
        text = (BEFORE_THE_REQUEST.sub("", text) if role == "user" else text).strip()
        if not text or self._is_subagent or self._is_repeat(role, text, kind == "event_msg"):
            return NO_MESSAGE
        at = row.get("timestamp")
        name = digest_of(f"{role} {at} {text}", 20) if at else None
        return {"role": role, "content": text, "timestamp": at, "uuid": name, "sessionId": self._id}

    def _begin(self, meta: Mapping[str, Any]) -> None:
        """A subagent's user is another agent."""
        self._is_subagent |= "subagent" in fields_of(meta.get("source"))
        self._id = self._id or meta.get("id")

    def _is_repeat(self, role: str, text: str, is_event: bool) -> bool:
        if not is_event:
            if role not in self._has_events:
                self._from_items.append((role, text))
            return role in self._has_events
        self._has_events.add(role)
        is_repeat = (role, text) in self._from_items
        if is_repeat:
            self._from_items.remove((role, text))
        return is_repeat


def _of_event(event: Mapping[str, Any]) -> tuple[str, str]:
    said = fields_of(event.get("item")) if event.get("type") == "item_completed" else event
    role = SPEAKERS.get(str(said.get("type")).replace("_", "").lower())
    parts = [said.get("message"), *(part.get("text") for part in each_of(said.get("content")))]
    return (role, "\n".join(texts_in(parts))) if role else ("", "")


def _of_item(item: Mapping[str, Any]) -> tuple[str, str]:
    if item.get("type", "message") != "message" or item.get("role") not in ("user", "assistant"):
        return "", ""
    texts = texts_in(item.get("content"))
    if item["role"] == "user":
        texts = [text for text in texts if not INJECTED.match(text)]
    return item["role"], "\n".join(texts)
