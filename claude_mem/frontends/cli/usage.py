"""Commands that show the memory as a whole: stats, log and topics."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import click

from claude_mem.core.results import Logged, Topic
from claude_mem.core.text import counted, one_line, shorten
from claude_mem.frontends.cli import output
from claude_mem.frontends.cli.app import filter_options, memory_options, open_memory, wants_json
from claude_mem.frontends.cli.guards import print_guards

ON_A_CARD = 4
CARD_WIDTH = 48


@click.command()
@memory_options
def stats() -> None:
    """Count the memories and episodes, their use and cost, and what guards have stopped."""
    figures = open_memory().stats()
    if wants_json():
        output.print_json(figures)
        return
    recalls, answered = (sum(getattr(d, n) for d in figures.days) for n in ("recalls", "answered"))
    output.print_table(
        ["", ""],
        [
            ["status", _counts(figures.by_status)],
            ["live by type", _counts(figures.by_type)],
            ["live by scope", _counts(figures.by_scope)],
            ["episodes", str(figures.episodes)],
            ["recalls", f"{recalls:,}, of which {answered:,} found something relevant"],
            ["tokens injected", f"{figures.tokens_injected:,}"],
            ["tokens spent", f"{figures.tokens_spent:,}, on Claude's help in all projects"],
        ],
    )
    if figures.guards:
        output.say("\nGuards:")
        print_guards(figures.guards)
    if figures.most_used:
        output.say("\nMost used:")
        rows = ([output.short_id(i.id), f"{i.use.count:,}", i.content] for i in figures.most_used)
        output.print_table(["id", "uses", "memory"], rows)
    if figures.never_used:
        output.say(f"\nNever used: {figures.never_used_count:,}. The oldest:")
        output.print_items(figures.never_used)


@click.command()
@click.option(
    "-n", "--limit", type=click.IntRange(min=1), default=20, help="How many; 20 by default."
)
@memory_options
def log(limit: int) -> None:
    """Show what was recalled lately in this project, and why. The newest is last."""
    recalls = open_memory().log(limit)[::-1]
    output.report(recalls, *(line for recall in recalls for line in _log_lines(recall)))
    if not (recalls or wants_json()):
        output.complain("nothing has been recalled here yet")


@click.command()
@click.option(
    "-n", "--count", type=click.IntRange(min=1), help="How many; by default, by the size."
)
@filter_options
@memory_options
def topics(**options: Any) -> None:
    """Group the live memories by what they are about."""
    found = open_memory().topics(**options)
    if wants_json():
        output.print_json(found)
    elif not found:
        output.complain("no memories here to group")
    elif sys.stdout.isatty():
        _print_cards(found)
    else:
        for topic in found:
            output.say("\n".join([_title(topic), *_card_lines(topic), ""]))


def _counts(counts: Mapping[Any, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "none"


def _log_lines(recall: Logged) -> list[str]:
    is_unanswered = recall.kind == "prompt" and not recall.episodes
    subject = f'"{recall.subject}"' if recall.subject else "nothing relevant" * is_unanswered
    heading = [f"{recall.at.astimezone():%Y-%m-%d %H:%M}", recall.kind, subject]
    lines = ["  ".join(filter(None, [*heading, counted(recall.tokens, "token")]))]
    for one in recall.memories:
        words = shorten(one_line(one.content or "(gone)"), 100)
        lines.append(f"  {output.short_id(one.id)}  {words}")
        if one.is_relevant and recall.gate is not None:
            lines.append(
                f"      {output.why(one.parts, one.routes)}; the gate was {recall.gate:.2f}"
            )
        else:
            lines[-1] += f"  [{', '.join(one.routes)}]"
    return lines + [f"  {id}  [episode]" for id in recall.episodes]


def _title(topic: Topic) -> str:
    return f"{one_line(topic.label)} ({len(topic.memories):,})"


def _card_lines(topic: Topic) -> list[str]:
    lines = [f"- {shorten(one_line(item.content), 120)}" for item in topic.memories[:ON_A_CARD]]
    more = len(topic.memories) - ON_A_CARD
    return [*lines, f"  and {more:,} more"] if more > 0 else lines


def _print_cards(found: Sequence[Topic]) -> None:
    from rich.console import Console
    from rich.panel import Panel
    from rich.table import Table
    from rich.text import Text

    console = Console()
    across = max(1, console.width // CARD_WIDTH)
    cards = [
        Panel(Text("\n".join(_card_lines(t))), title=Text(_title(t), "bold"), title_align="left")
        for t in found
    ]
    grid = Table.grid(expand=True)
    for _ in range(across):
        grid.add_column(ratio=1)
    for start in range(0, len(cards), across):
        grid.add_row(*cards[start : start + across])
    console.print(grid)


COMMANDS = [stats, log, topics]
