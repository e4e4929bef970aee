"""Puts Claude's calls to the guards, and words what they say for Claude and for the user."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING, Any

from claude_mem.core.block import as_data
from claude_mem.core.errors import Problem, StoreError
from claude_mem.core.guard import MARKER, Breach, ShellLine, Verdict
from claude_mem.core.shell_hints import may_add_a_guard
from claude_mem.core.text import counted, one_line, shorten, within_tokens
from claude_mem.core.workspace import Workspace
from claude_mem.frontends.claude_code import traces
from claude_mem.frontends.claude_code.commands import is_worth_watching
from claude_mem.frontends.claude_code.edits import rewrite_of
from claude_mem.frontends.claude_code.event import Event, workspace_of
from claude_mem.frontends.claude_code.hook import EDITORS, OWN_TOOLS, allowance, decision
from claude_mem.service.pool import Borrow

if TYPE_CHECKING:
    from claude_mem.memory import Memory

RULES_SHOWN, PLACES_SHOWN, RULE_TOKENS, PLACE_TOKENS = 4, 4, 350, 80
"""With these, a reply stays under the 10,000 characters that Claude is shown."""
REFUSED = "cmem refused this call, and nothing was changed. It breaks {rules}:"
PUT_IT_RIGHT = "Change the call so that it keeps to the rule. Do not get around it another way."
TO_MAKE_AN_EXCEPTION = (
    f"Only if the user wants an exception, put the comment `{MARKER}` on that line."
)
CHANGED = "cmem: while your command ran, guarded files changed. This concerns {rules}:"
UNDO_IT = (
    "Undo that, or put it right, unless it is the user's own edit or was done in the way that the "
    "rule asks for, such as by a generator."
)


@dataclass
class Ruling:
    """The guards' part of one hook's reply."""

    workspace: Workspace
    reply: dict[str, Any] = field(default_factory=dict)
    stopped: Sequence[Breach] = ()


def rule_on(event: Event, borrow: Borrow) -> Ruling:
    if event.name == "UserPromptSubmit":
        _baselines(event).clear()  # Those of a turn that was interrupted.
    elif event.name == "PreToolUse":
        return _before(event, borrow)
    elif event.name == "PostToolBatch" or event.is_command:
        return Ruling(event.workspace, _after_commands(event, borrow))
    return Ruling(event.workspace)


def ended_guards(event: Event, memory: "Memory") -> list[str]:
    """A pull, a branch or a reworded rule file can end one, and nobody may have meant that."""
    project = event.workspace.project
    trace = traces.Trace(event.workspace.base_home, "guards", str(project and project.store))
    live, ended = memory.guards_ended(known := trace.read())
    if live != set(known):
        trace.clear()
        trace.add(*live)
    if not ended:
        return []
    names = ", ".join(dict.fromkeys(one_line(id or "one whose entry is gone") for id in ended))
    return [
        f"{counted(len(ended), 'guard')} ended since you last worked here: {shorten(names, 300)}"
    ]


def _before(event: Event, borrow: Borrow) -> Ruling:
    workspace, given = event.workspace, event.tool_input
    if event.tool.startswith(OWN_TOOLS):
        return Ruling(workspace, _before_own_tool(event, borrow))
    if event.tool in EDITORS and event.files:
        # The file may be in a worktree that Claude has not moved to.
        folder = next(filter(os.path.isdir, event.files[0].parents), event.cwd)
        own = workspace_of(folder, event.start or event.cwd)
        workspace = own if own.in_repo(event.files[0]) else workspace
    elif not event.is_command:
        return Ruling(workspace)
    line = str(given.get("command", ""))
    if not (workspace.may_have_memories or may_add_a_guard(line)):
        return Ruling(workspace)
    with borrow(workspace, event.config) as memory:
        if not event.is_command:
            verdict = memory.judge(rewrite_of(event.tool, given, event.files[0]))
        else:
            verdict = memory.judge(ShellLine(line, event.cwd, event.changed))
            if not verdict.breaches and is_worth_watching(line):
                verdict.faults += _begin_watching(event, memory)
    is_first = bool(verdict.breaches or verdict.faults) and _speaks_first(event)
    reply = _ask(event, verdict.question)
    if verdict.breaches:
        advice = [PUT_IT_RIGHT, *[TO_MAKE_AN_EXCEPTION] * any(one.text for one in verdict.breaches)]
        reply = decision("deny", _for_claude(REFUSED, verdict.breaches, " ".join(advice)))
    if not is_first:
        return Ruling(workspace, reply)
    return Ruling(workspace, reply | _for_the_user("stopped", verdict), verdict.breaches)


def _begin_watching(event: Event, memory: "Memory") -> list[Problem]:
    """A failure here must not cost the rest of the verdict."""
    try:
        if baseline := memory.before_command():
            _baselines(event).add(f"{event.tool_use} {baseline}")
    except StoreError as error:
        return [Problem(str(event.cwd), None, str(error).rstrip("."))]
    return []


def _before_own_tool(event: Event, borrow: Borrow) -> dict[str, Any]:
    given, question = event.tool_input, None
    replaced = given.get("supersedes")
    ids = [given.get("id"), *(replaced if isinstance(replaced, list) else [replaced])]
    if event.workspace.may_have_memories:
        with borrow(event.workspace, event.config) as memory:
            question = memory.question_about(id for id in ids if isinstance(id, str))
    if given.get("guard") and not question:
        question = "This adds a guard, which will refuse what breaks its rule."
    return _ask(event, question) or allowance(event.tool, given)


def _ask(event: Event, question: str | None) -> dict[str, Any]:
    if question and event.tool_use:
        traces.questions(event.workspace.base_home, event.tool_use).add("asked")
    return decision("ask", f"cmem: {question}") if question else {}


def _after_commands(event: Event, borrow: Borrow) -> dict[str, Any]:
    """Claude Code calls us after each batch of tools anyway, so no command costs another hook."""
    trace = _baselines(event)
    waiting = dict(one.partition(" ")[::2] for one in trace.read())
    own = waiting.get(event.tool_use) if event.name == "PostToolUse" else None
    if not (baseline := own or next(iter(waiting.values()), None)):
        return {}
    with borrow(event.workspace, event.config) as memory:
        verdict = memory.after_command(baseline)
    if not trace.clear():  # Another installation of the hook has got there first.
        return {}
    reply = _for_the_user("told Claude that a command changed", verdict)
    if verdict.breaches:
        context = _for_claude(CHANGED, verdict.breaches, UNDO_IT)
        reply["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": context}
    return reply


def _baselines(event: Event) -> traces.Trace:
    return traces.baselines(event.workspace.base_home, event.session, event.agent)


def _speaks_first(event: Event) -> bool:
    """Claude Code runs the hook once for each way in which it was installed."""
    if not event.tool_use:
        return True
    judges = traces.judges(event.workspace.base_home, event.tool_use)
    judges.add(event.origin)
    return judges.read()[:1] in ([], [event.origin])


def _for_claude(opening: str, breaches: Sequence[Breach], advice: str) -> str:
    def rule_of(breach: Breach) -> tuple[str, str]:
        return breach.id, breach.rule

    groups = [(rule, [*its]) for rule, its in groupby(sorted(breaches, key=rule_of), rule_of)]
    lines = [opening.format(rules=counted(len(groups), "guarded rule"))]
    for (id, rule), its in groups[:RULES_SHOWN]:
        lines.append(within_tokens(as_data(f"- [{id}] {rule}"), RULE_TOKENS))
        for one in its[:PLACES_SHOWN]:
            what = as_data(f"{one.place}: {one.text or 'not to be changed by hand'}")
            lines.append(f"  {within_tokens(what, PLACE_TOKENS)}")
        lines += ["  and more"] * (len(its) > PLACES_SHOWN)
    return "\n".join([*lines, advice])


def _for_the_user(verb: str, verdict: Verdict) -> dict[str, Any]:
    lines = []
    for one in verdict.breaches[:1]:
        what = one.file or f"`{shorten(one.text, 60)}`"
        change = "a change to " * (verb == "stopped" and bool(one.file))
        lines.append(f"{verb} {change}{what}: {shorten(one_line(one.rule), 120)} [{one.id}]")
    for fault in verdict.faults[:1]:
        more = f", and {len(verdict.faults) - 1:,} more failed" * (len(verdict.faults) > 1)
        lines.append(
            f"{fault.message}{more}. It let the call pass. See `cmem check` and `cmem guards`."
        )
    return {"systemMessage": "cmem: " + "\n".join(map(one_line, lines))} if lines else {}
