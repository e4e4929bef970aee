"""Commands that keep a memory sound: check, tidy and feedback."""

import os
from collections.abc import Sequence

import click

from claude_mem.core.errors import Problem
from claude_mem.core.guard import MARKER, Breach
from claude_mem.core.results import Proposal
from claude_mem.core.text import counted, one_line, shorten
from claude_mem.core.workspace import Workspace
from claude_mem.frontends.cli import output
from claude_mem.frontends.cli.app import (
    SCOPE,
    chosen_place,
    id_argument,
    memory_options,
    open_memory,
    wants_json,
)

scopes_option = click.option("--scope", type=SCOPE, multiple=True, help="Only these scopes.")


@click.command()
@click.option("--deep", is_flag=True, help="Also likely duplicates and contradictions.")
@click.option("--diff", metavar="REF", help="Hold the changes since that commit to the guards.")
@click.option("--staged", is_flag=True, help="Hold what is staged to the guards.")
@click.option("--store", is_flag=True, help="With --diff or --staged, check the store too.")
@scopes_option
@memory_options
def check(deep: bool, diff: str | None, staged: bool, store: bool, scope: Sequence[str]) -> None:
    """Find what is wrong in the store, or in a change, and exit with 1 if anything is.

    In the store: broken files and guards, conflict markers, secrets, disputes, cycles, edits that a
    merge buried, paths that match nothing, and stale citations. In a change: the lines that it adds
    and that a guard forbids. It needs no model.
    """
    if staged and diff is not None:
        raise click.UsageError("Give --diff or --staged, not both.")
    memory, has_change = open_memory(), staged or diff is not None
    problems = memory.check(deep=deep, scope=scope) if store or deep or not has_change else []
    is_annotated = os.environ.get("GITHUB_ACTIONS") == "true" and not wants_json()
    workspace, hints = Workspace.find(chosen_place()), []
    if has_change:
        verdict = memory.check_diff(diff, scope=scope)
        for fault in (one for one in verdict.faults if one not in problems):
            if is_annotated:
                output.say(_annotation("warning", fault, workspace))
            else:
                output.complain(f"not checked: {fault.message}")
        if off := sum(not one.is_on for one in memory.guards()):
            output.complain(f"not checked: {counted(off, 'guard')} that you have switched off")
        problems += (_as_problem(one, workspace) for one in verdict.breaches)
        hints = [f"To let a line through, put the comment `{MARKER}` on it."] * bool(
            verdict.breaches
        )
    lines = [line for one in problems for line in _problem_lines(one)]
    summary = f"{counted(len(problems), 'problem')}." if problems else "No problems."
    shown = [_annotation("error", one, workspace) for one in problems] if is_annotated else lines
    output.report(problems, *shown, *hints, summary)
    if problems:
        raise SystemExit(1)


@click.command()
@click.option("--apply", is_flag=True, help="Do it, and not only propose it.")
@click.option("--undo", is_flag=True, help="Bring back what the last tidying put away.")
@scopes_option
@memory_options
def tidy(apply: bool, undo: bool, scope: Sequence[str]) -> None:
    """Propose to archive what is cold or expired, to merge fragments, and what to look at."""
    if undo and (apply or scope):
        raise click.UsageError("Give --undo alone.")
    memory = open_memory()
    if undo:
        items = memory.undo_tidy()
        if items and not wants_json():
            output.print_items(items)
        done = f"Brought back {counted(len(items), 'memory', 'memories')}."
        left = "Brought back nothing: what the last tidying left has been changed since."
        output.report(items, done if items else left)
        return
    with output.showing_spend(memory):
        proposals = memory.tidy(apply=apply, scope=scope)
        lines = [line for proposal in proposals for line in _proposal_lines(proposal)]
        output.report(proposals, *lines, _summary(proposals, is_applied=apply))


@click.command()
@id_argument
@click.option("--useful/--not-useful", default=True, help="Useful, unless you say otherwise.")
@memory_options
def feedback(id: str, scope: str | None, useful: bool) -> None:
    """Say whether a memory helped, which moves it in your own ranking."""
    memory = open_memory()
    item, use = memory.get(id, scope=scope), memory.feedback(id, useful=useful, scope=scope)
    verb = "up" if useful else "down"
    output.report(use, f"Moved {item.id} {verb}. Its feedback now stands at {use.feedback:+}.")


def _as_problem(breach: Breach, workspace: Workspace) -> Problem:
    file = str(workspace.require_project().root / str(breach.file))
    message = f"{one_line(breach.rule)} [{breach.id}] Broken by: {breach.text}"
    return Problem(file, breach.line, message, "breach")


def _annotation(level: str, problem: Problem, workspace: Workspace) -> str:
    """GitHub Actions shows it at its line. All that it would read as syntax is escaped."""
    file = workspace.in_repo(problem.file) or problem.file
    place = {"file": file, "line": problem.line, "title": f"cmem {problem.kind}"}
    escapes = str.maketrans({one: f"%{ord(one):02X}" for one in "%\r\n:,"})
    options = ",".join(f"{k}={str(one).translate(escapes)}" for k, one in place.items() if one)
    text = " ".join(_problem_lines(problem)).replace("%", "%25")
    return f"::{level} {options}::{text}"


def _problem_lines(problem: Problem) -> list[str]:
    """From the working folder, which is how editors and CI link to a file."""
    line = one_line(str(problem).removeprefix(os.getcwd() + os.sep))
    return [f"{line}:", f"  {problem.fix}"] if problem.fix else [line]


def _proposal_lines(proposal: Proposal) -> list[str]:
    done = {"archive": "Archived", "merge": "Merged"}.get(proposal.action)
    verb = done if proposal.is_done else proposal.action.replace("flag", "look at").capitalize()
    lines = [f"{verb} ({proposal.memories[0].scope}), because {proposal.reason}:"]
    lines += [
        f"  {output.short_id(item.id)}  {shorten(one_line(item.content), 200)}"
        for item in proposal.memories
    ]
    if proposal.content:
        lines.append(f"  into: {one_line(proposal.content)}")
    return [*lines, f"  to settle it: {proposal.fix}"] if proposal.fix else lines


def _summary(proposals: Sequence[Proposal], *, is_applied: bool) -> str:
    changes = sum(one.is_done if is_applied else one.action != "flag" for one in proposals)
    if not changes:
        return "Nothing to archive or merge."
    if is_applied:
        return f"Made {counted(changes, 'change')}. To undo: cmem tidy --undo"
    return f"Nothing was changed. `cmem tidy --apply` makes {counted(changes, 'change')}."


COMMANDS = [check, tidy, feedback]
