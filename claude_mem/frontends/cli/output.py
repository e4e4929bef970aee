"""Printing: JSON on request, tables on a terminal, and tab-separated lines in a pipe."""

import json
import logging
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click
import msgspec

from claude_mem.core import shell
from claude_mem.core.results import Hit, Item, Outcome
from claude_mem.core.text import one_line, printable, printable_json, shorten
from claude_mem.frontends.cli.app import wants_json

if TYPE_CHECKING:
    from claude_mem.memory import Memory

SHORT_ID = 6
GENERATED_ID = re.compile(rf"\d{{8}}-.+-[a-z0-9]{{{SHORT_ID}}}")


class NoticeHandler(logging.Handler):
    """Prints the library's warnings on standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        complain(record.getMessage())


def complain(message: str) -> None:
    click.echo(f"cmem: {one_line(message)}", err=True)


def say(text: str = "") -> None:
    click.echo(printable(text))


def print_json(value: object, *, on_one_line: bool = False) -> None:
    """Always UTF-8, whatever the console's encoding, and with nothing that a terminal acts on."""
    text = json.dumps(
        msgspec.to_builtins(value), ensure_ascii=False, indent=None if on_one_line else 2
    )
    click.echo(printable_json(text))


def report(value: object, *lines: str) -> None:
    """`value` for a program, or `lines` for a person."""
    if wants_json():
        print_json(value)
    else:
        for line in lines:  # A break in a name would make its rest look like a line of ours.
            say(" ↵ ".join(line.splitlines()))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The last column takes the room that is left."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        for row in cells:
            say("\t".join(row))
        return
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, header_style="bold", show_header=any(headers))
    for header in headers[:-1]:
        table.add_column(header, style="dim" if header != "id" else "cyan", no_wrap=True)
    table.add_column(headers[-1], overflow="fold")
    for row in cells:
        table.add_row(*map(Text, row))
    Console().print(table)


def print_items(items: Sequence[Item], *, explain: bool = False) -> None:
    has_scores = any(isinstance(item, Hit) for item in items)
    has_statuses = any(item.status != "live" for item in items)

    def row(item: Item) -> list[str]:
        score = [f"{item.score:z.2f}"] if isinstance(item, Hit) else []
        content = (
            "[disputed] " * bool(item.disputed_with) + "[stale] " * bool(item.stale) + item.content
        )
        if explain and isinstance(item, Hit):
            content = f"{shorten(content, 200)}  [{why(item.parts, item.routes)}]"
        return [
            short_id(item.id),
            *score,
            item.type,
            item.scope,
            *[item.status] * has_statuses,
            content,
        ]

    headers = ["id", *["score"] * has_scores, "type", "scope", *["status"] * has_statuses, "memory"]
    print_table(headers, map(row, items))


def outcome_lines(outcome: Outcome) -> list[str]:
    verb = {"duplicate": "Already known as", "pending": "Waiting for review as"}.get(outcome.action)
    line = f"{verb or 'Added'} {outcome.id} ({outcome.type}, {outcome.scope})"
    return [line, *consequences(outcome)]


def consequences(outcome: Outcome) -> list[str]:
    lines = [
        f"It may repeat or contradict {id}" for id in outcome.similar if id not in outcome.spared
    ]
    return lines + undo_lines(outcome) + _question(outcome)


def announce(outcomes: Iterable[Outcome]) -> None:
    """On standard error, beside a conversation."""
    for outcome in outcomes:
        if outcome.is_withdrawal:
            complain(f"{outcome.reason}.")
        elif outcome.action not in ("duplicate", "rejected"):
            verb = "noted for review" if outcome.action == "pending" else "remembered"
            for line in (f"{verb}: {outcome.content}", *undo_lines(outcome)):
                complain(line)
        for line in _question(outcome):
            complain(line)


def _question(outcome: Outcome) -> list[str]:
    return [one_line(outcome.reason)] if outcome.spared and outcome.reason else []


def undo_lines(outcome: Outcome) -> list[str]:
    return [f"Retired {old}. To undo: {shell.command('restore', old)}" for old in outcome.retired]


def print_captured(outcomes: Sequence[Outcome], *, dry_run: bool) -> None:
    if wants_json():
        print_json(outcomes)
        return
    for withdrawal in (one for one in outcomes if one.is_withdrawal):
        say(f"cmem {withdrawal.reason}.")
    if outcomes := [one for one in outcomes if not one.is_withdrawal]:
        rows = ([one.action, one.type, one.scope, _annotated(one)] for one in outcomes)
        print_table(["action", "type", "scope", "memory"], rows)
    _sum_up(outcomes, [one.action for one in outcomes], dry_run=dry_run)
    if not dry_run and any(one.action == "pending" for one in outcomes):
        say("`cmem review` goes through what is pending.")


def print_imported(outcomes: Sequence[Outcome], *, dry_run: bool) -> None:
    if wants_json():
        print_json(outcomes)
        return

    def action(outcome: Outcome) -> str:
        names = {"duplicate": "unchanged", "rejected": "skipped", "superseded": "updated"}
        is_removal = outcome.id is not None and outcome.retired == [outcome.id]
        return "archived" if is_removal else names.get(outcome.action, outcome.action)

    rows = [
        [action(one), one.type, _annotated(one)] for one in outcomes if one.action != "duplicate"
    ]
    if rows:
        print_table(["action", "type", "memory"], rows)
    _sum_up(outcomes, list(map(action, outcomes)), dry_run=dry_run)


def _annotated(outcome: Outcome) -> str:
    similar = f"may repeat or contradict {', '.join(outcome.similar)}" if outcome.similar else None
    return outcome.content + "".join(f"  [{note}]" for note in (outcome.reason, similar) if note)


def _sum_up(outcomes: Sequence[Outcome], actions: Sequence[str], *, dry_run: bool) -> None:
    for line in [] if dry_run else [line for one in outcomes for line in undo_lines(one)]:
        say(line)
    counts = ", ".join(f"{n:,} {name}" for name, n in Counter(actions).items())
    say(f"{counts or 'No new memories'}.{' Nothing was written.' if dry_run else ''}")


@contextmanager
def showing_spend(memory: "Memory") -> Iterator[None]:
    before = memory.spending()
    try:
        yield
    finally:
        after = memory.spending()
        if spent := after.tokens - (before.tokens if before.day == after.day else 0):
            complain(f"Claude used {spent:,} tokens for memory. Today: {after}")


def short_id(id: str) -> str:
    """A terminal gets the random end of a generated id, which commands accept for the whole."""
    return id[-SHORT_ID:] if sys.stdout.isatty() and GENERATED_ID.fullmatch(id) else id


def why(parts: Mapping[str, float], routes: Sequence[str]) -> str:
    terms = " + ".join(f"{name} {part:z.3f}" for name, part in parts.items() if part)
    return f"{terms}; found by {', '.join(routes)}"
