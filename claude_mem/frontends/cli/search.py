"""Commands that only read: search, recall, list and show."""

from typing import Any, Literal

import click
import msgspec

from claude_mem.core.age import day_of
from claude_mem.core.guard import describe
from claude_mem.core.results import Hit, Recall, Revision, Sighting
from claude_mem.core.text import one_line
from claude_mem.frontends.cli import output
from claude_mem.frontends.cli.app import (
    filter_options,
    id_argument,
    is_own_memory,
    memory_options,
    open_memory,
    wants_json,
)
from claude_mem.frontends.cli.episodes import episode_named, print_episode
from claude_mem.service import lookups

explain_option = click.option("--explain", is_flag=True, help="Show the parts of each score.")


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option(
    "-n", "--limit", type=click.IntRange(min=1), default=5, help="How many; 5 by default."
)
@filter_options
@click.option("--archived", is_flag=True, help="Also archived, superseded and expired entries.")
@explain_option
@memory_options
def search(query: tuple[str, ...], explain: bool, **options: Any) -> None:
    """Show the best matches for QUERY, however poor."""
    hits = _ask_the_service("search", text := " ".join(query), options, list[Hit])
    if hits is None:
        hits = open_memory().search(text, **options)
    if wants_json():
        output.print_json(hits)
    elif hits:
        output.print_items(hits, explain=explain)
    else:
        output.complain("nothing matches")


@click.command()
@click.argument("prompt", nargs=-1)
@click.option("--briefing", is_flag=True, help="Instead, show what opens a session.")
@click.option(
    "--file",
    "files",
    type=click.Path(resolve_path=True),
    multiple=True,
    help="A file being worked on.",
)
@filter_options
@click.option("--archived", is_flag=True, help="Also archived entries.")
@explain_option
@memory_options
def recall(prompt: tuple[str, ...], briefing: bool, **options: Any) -> None:
    """Show what Claude would be told for PROMPT, which may be nothing."""
    if briefing == bool(prompt):
        raise click.UsageError("Give either a PROMPT or --briefing.")
    text = " ".join(prompt)
    answer = (
        open_memory().briefing() if briefing else _ask_the_service("recall", text, options, Recall)
    )
    if answer is None:
        answer = open_memory().recall(text, **options)
    if wants_json():
        output.print_json(answer)
    elif options["explain"]:
        _explain(answer)
    elif answer.text:
        output.say(answer.text)
    else:
        output.complain("nothing to recall")
    if briefing and not wants_json():
        from claude_mem.service.notices import of_the_team

        for line in of_the_team(answer):
            output.complain(line)


def _ask_the_service(
    method: Literal["search", "recall"], text: str, options: Any, kind: type[lookups.Result]
) -> lookups.Result | None:
    return lookups.ask(method, text, options, kind) if is_own_memory() else None


def _explain(answer: Recall) -> None:
    if answer.gate is not None:
        output.say(
            f"For any to be relevant, meaning + keywords + path must reach {answer.gate:.2f}."
        )
    groups = {
        "Relevant": answer.relevant,
        "Standing": answer.standing,
        "Not relevant": answer.near_misses,
    }
    for title, hits in groups.items():
        output.say(f"\n{title}:{'' if hits else ' none'}")
        if hits:
            output.print_items(hits, explain=True)
    for hit in answer.near_misses:
        if answer.gate is not None and (hit.needed or 0) > answer.gate:
            output.say(f"{hit.id} needed {hit.needed:.2f}, to be close to the best match.")
    if answer.episodes:
        output.say("\nEpisodes, for which 1 is the gate:")
        rows = ([e.id, f"{e.score or 0:.2f}", str(e.told_as), e.title] for e in answer.episodes)
        output.print_table(["id", "score", "told as", "episode"], rows)


@click.command("list")
@click.option("--all", is_flag=True, help="Every status, not only live entries.")
@filter_options
@memory_options
def list_entries(**options: Any) -> None:
    """List the memories, newest first."""
    items = open_memory().list(**options)
    if wants_json():
        output.print_json(items)
    elif items:
        output.print_items(items)
    else:
        output.complain("no memories here; `cmem add TEXT` or `cmem import CLAUDE.md` makes some")


@click.command()
@id_argument
@click.option("--source", is_flag=True, help="Also the words that it came from.")
@memory_options
def show(id: str, scope: str | None, source: bool) -> None:
    """Show one memory in full, with what it replaced and what replaced it. Or one episode."""
    memory = open_memory()
    if episode := episode_named(memory, id, scope):
        print_episode(episode)
        return
    item, history = memory.get(id, scope=scope), memory.history(id, scope=scope)
    fields = msgspec.to_builtins(item)
    sources = {"sources": memory.sources(id, scope=scope)} if source else {}
    if wants_json():
        output.print_json(fields | {"history": history} | sources)
        return
    output.say(f"{fields.pop('content')}\n")
    fields["guard"] = item.guard and describe(item.guard)
    for name, value in fields.items():
        if (value or name == "importance") and name != "revision":
            output.say(f"{name:<14}{one_line(_spelled(value))}")
    if len(history) > 1 or history[0].author:
        output.say("\nHistory, oldest first:")
        output.print_table(["id", "status", "date", "by", "memory"], map(_history_row, history))
    if source:
        _print_sources(sources["sources"])


def _history_row(link: Revision) -> list[str]:
    when = link.committed_at or link.created_at
    by = link.author or ("not committed" if link.scope == "project" else "you")
    edit = f"  [edited by {link.edited_by} on {day_of(link.edited_at)}]" if link.edited_at else ""
    day = str(day_of(when)) if when else "undated"
    return [output.short_id(link.id), link.status, day, by, link.content + edit]


def _print_sources(sightings: list[Sighting]) -> None:
    output.say("\nSaid:" if sightings else "\nIt came from no conversation on this machine.")
    for one in sightings:
        place = (
            f"in session {one.session}" if one.session else f"added again {_spelled(one.source)}"
        )
        output.say(one_line(f"{one.at.astimezone():%Y-%m-%d %H:%M %Z}, {place}"))
        if one.quote:
            output.say(f"  > {one_line(one.quote)}")


def _spelled(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_spelled(part)}" for key, part in value.items())
    return "; ".join(map(_spelled, value)) if isinstance(value, list) else str(value)


COMMANDS = [search, recall, list_entries, show]
