"""Claude Code's rows: what a person typed, what the client added, and what tools did."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, TypeAlias

from claude_mem.capture.sources.blocks import each_of, fields_of, texts_in
from claude_mem.core.patterns import regex
from claude_mem.core.text import both_ends, printable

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
RELAYED = regex(
    r"Base directory for this skill:|# AGENTS\.md instructions"
    r"|Contents of [^\n]{1,1000}\.md \([^\n()]{0,80}instructions[^\n()]{0,80}\):\n"
    r"|(?:Stop|(?:Session|User|Pre|Post|Subagent)[A-Z][\w:-]{2,80}) hook "
    r"(?:feedback|additional context|success|blocking error(?: from command)?):"
    r"|(?:Another Claude|A peer) session sent a message(?: while you were working)?:\n"
)
TAGS = (
    # Claude Code's
    r"system[-_](?:reminder|notification|instructions?)|ide_\w+|bash-(?:input|std\w+)",
    r"[\w-]{1,30}-hook|task-notification|(?:teammate|cross-session)-message|channel(?= source=)",
    # Other harnesses', and skills'
    r"environment_(?:context|details)|user_instructions|turn_aborted|user_shell_command",
    r"skill(?:[-_](?:content|instructions?))?|(?:available|agent)_skills|attached_files",
    r"additional_data|user_info|EXTREMELY[-_]IMPORTANT",
    # Other memories'
    r"(?:[\w-]{1,30}[-_])?memories|[\w-]{0,30}mem(?:0|ory)?[-_](?:context|blocks?|recall)",
    r"(?:relevant|recalled|retrieved|injected)[-_](?:memory|context)",
)
BLOCK = regex(
    rf"^[ \t]*<({'|'.join(TAGS)})(?:\s[^<>]{{0,1000}})?>"
    r".*?(?:</\1>(?!<bash-stderr>)|</bash-stderr>|\Z)",
    re.DOTALL | re.MULTILINE,
)
# A built-in command's row gives its name first. Only /plan passes its arguments on to Claude.
ARGUMENTS = regex(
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
    if is_clients(opening):
        return ""
    rest = BLOCK.sub("", text) if "<" in text else text
    return "" if RELAYED.match(rest.lstrip()) else rest


Role: TypeAlias = Literal["user", "assistant"]

EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
REMEMBERING = ("mcp__cmem__remember", "mcp__plugin_cmem_cmem__remember")
RECALLING = ("mcp__cmem__recall", "mcp__plugin_cmem_cmem__recall")
SHELLS = ("Bash", "PowerShell")
FOLLOWED = (*SHELLS, "AskUserQuestion", "ExitPlanMode", *EDITORS, *REMEMBERING, *RECALLING)
REMEMBERED = regex(r"Remembered as (\S{1,200}) \(")
FETCHED = regex(r"(?:Already known as|The best match is) (\S{1,200}) \(")
FAILED = regex(r"Exit code \d")
INTERRUPTED = "[Request interrupted by user"
DENIED = "The user doesn't want to proceed with this tool use."
BEFORE_THE_REASON = regex(r"the user said:\n|reason for the rejection:")
LONGEST_FAILURE = 2_000
LONGEST_PATH = 4_096
MOST_FACTS = 200


class Calls:
    """Pairs each of Claude's calls to a tool with its result, which comes in a later row."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[str, Mapping[str, Any]]] = {}
        self._facts: dict[str, dict[str, None]] = {}

    @property
    def is_settled(self) -> bool:
        return not (self._open or self._facts)

    def begin(self, call: Mapping[str, Any]) -> None:
        if (name := call.get("name")) in FOLLOWED:
            self._open[str(call.get("id"))] = str(name), fields_of(call.get("input"))
            if len(self._open) > MOST_FACTS:
                del self._open[next(iter(self._open))]

    def end(self, result: Mapping[str, Any], row: Mapping[str, Any]) -> list[tuple[Role, str]]:
        """The turns that the result holds."""
        name, given = self._open.pop(str(result.get("tool_use_id")), ("", {}))
        if result.get("is_error"):
            output = _output(result)
            if reason := _reason_for_denial(output, row):
                return [("user", reason)]
            if name in SHELLS and FAILED.match(output) and INTERRUPTED not in output:
                self._note("failures", both_ends(output, LONGEST_FAILURE - 1))
        elif name in EDITORS:
            path = _text(given.get("file_path") or given.get("notebook_path"))
            if 0 < len(path) <= LONGEST_PATH:
                self._note("edited", printable(path))
        elif name in REMEMBERING and (found := REMEMBERED.match(_output(result))):
            self._note("saved", found[1])
        elif name in (*REMEMBERING, *RECALLING) and (found := FETCHED.match(_output(result))):
            self._note("fetched", found[1])
        elif name == "ExitPlanMode":
            # The result has the plan as the user may have edited it.
            plan = fields_of(row.get("toolUseResult")).get("plan") or given.get("plan")
            return [("assistant", _text(plan))]
        elif name == "AskUserQuestion" and _decider(row) != "hook":
            return list(_interview(fields_of(row.get("toolUseResult"))))
        return []

    def abandon(self) -> None:
        self._open.clear()

    def take_facts(self) -> dict[str, Any]:
        facts, self._facts = self._facts, {}
        return {field: tuple(values) for field, values in facts.items()}

    def _note(self, field: str, value: str) -> None:
        if len(values := self._facts.setdefault(field, {})) < MOST_FACTS:
            values[value] = None


def _reason_for_denial(output: str, row: Mapping[str, Any]) -> str:
    """A tool can print the words of a denial, but then its row says that it was allowed to run."""
    if _decider(row) not in (None, "user_reject"):
        return ""
    if feedback := _text(row.get("userFeedback")):
        return feedback
    if output.startswith(DENIED):
        return "".join(BEFORE_THE_REASON.split(output, maxsplit=1)[1:])
    return output if _decider(row) and row.get("holdsPersonsWords") else ""


def _decider(row: Mapping[str, Any]) -> object:
    """Who allowed or denied the call. Older clients do not say."""
    return fields_of(row.get("permissionDecision")).get("source")


def _interview(result: Mapping[str, Any]) -> Iterator[tuple[Role, str]]:
    answers, notes = fields_of(result.get("answers")), fields_of(result.get("annotations"))
    for asked in each_of(result.get("questions")):
        question = _text(asked.get("question"))
        if answer := _text(answers.get(question)):
            options = (
                f"- {_text(one.get('label'))}: {_text(one.get('description'))}".removesuffix(": ")
                for one in each_of(asked.get("options"))
            )
            yield "assistant", "\n".join([question, *options])
            yield "user", f"{answer}\n{_text(fields_of(notes.get(question)).get('notes'))}"


def _output(result: Mapping[str, Any]) -> str:
    return "\n".join(texts_in(result.get("content")))


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
