"""Tells what a person gave Claude Code from what the client, a skill or a peer put beside it."""

import re
from collections.abc import Mapping
from typing import Any

NOT_CONVERSATION = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
CLIENT_OPENINGS = (
    "<command-name>",
    "<command-message>",
    "<local-command-",
    "<task-notification>",
    "Caveat: The messages below",
    "[Request interrupted",
    "This session is being continued from",
)
# A teammate's row has no field that marks it, and other programs drop the fields that do.
RELAYED = re.compile(
    r"Base directory for this skill:|Stop hook feedback:"
    r"|(?:Another Claude|A peer) session sent a message(?: while you were working)?:\n"
)
BLOCK = re.compile(
    r"^<(system[-_]reminder|ide_\w+|bash-(?:input|std\w+)|[\w-]{1,30}-hook|task-notification"
    r"|(?:teammate|cross-session)-message|channel(?= source=)|(?:\w{1,30}[-_])?memories"
    r"|[\w-]{0,30}mem(?:ory)?[-_]context)(?:\s[^<>]{0,1000})?>"
    r".*?(?:</\1>(?!<bash-stderr>)|</bash-stderr>|\Z)",
    re.DOTALL | re.MULTILINE,
)
# A built-in command's row gives its name first. Only /plan passes its arguments on to Claude.
ARGUMENTS = re.compile(
    r"(?:<command-message>|<command-name>/plan<)(?>.*?<command-args>)(.*)</command-args>", re.DOTALL
)


def is_hidden(row: Mapping[str, Any]) -> bool:
    origin = row.get("origin")
    is_relayed = isinstance(origin, dict) and origin.get("kind") != "human"
    return is_relayed or any(map(row.get, NOT_CONVERSATION)) or row.get("promptSource") == "system"


def as_typed(row: Mapping[str, Any]) -> Mapping[str, Any]:
    """What the user sends while Claude is working is in the transcript as an attachment."""
    sent = row.get("attachment")
    if not isinstance(sent, dict) or sent.get("type") != "queued_command":
        return row
    if sent.get("commandMode") != "prompt" or is_hidden(sent):
        return row
    return {**row, "type": "user", "message": {"content": sent.get("prompt")}}


def is_clients(text: str) -> bool:
    return text.lstrip().startswith(CLIENT_OPENINGS)


def typed_part(text: str) -> str:
    """Of one block of text in the user's role."""
    opening = text.lstrip()
    if command := ARGUMENTS.match(opening):
        return command[1]
    if is_clients(opening) or RELAYED.match(opening):
        return ""
    return BLOCK.sub("", text) if opening.startswith("<") or "\n<" in text else text
