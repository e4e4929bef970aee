"""Commands for guards: list them, switch one, and try one out. Also the option that gives one."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click
import msgspec

from claude_mem.core.guard import GUARD_KINDS, Guarded, describe
from claude_mem.core.results import Item
from claude_mem.core.text import as_given, one_line, shorten
from claude_mem.frontends.cli import output
from claude_mem.frontends.cli.app import SCOPE, complete_id, memory_options, open_memory, wants_json

if TYPE_CHECKING:
    from claude_mem.memory import Memory

FORMS = "edit, command:WORDS, code:PATTERN or text:REGEX"


def _read_guard(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, Any] | None:
    guard: dict[str, Any] = {}
    for one in filter(str.strip, given):
        kind, _, pattern = one.replace("：", ":", ":" not in one[:8]).partition(":")
        kind = kind.strip().lower()
        if kind.startswith("{"):  # As an entry's file has it.
            try:
                guard |= json.loads(one)
            except (ValueError, RecursionError) as error:
                raise click.BadParameter(f"it is not valid JSON: {error}.") from error
        elif kind not in GUARD_KINDS or (kind == "edit") == bool(pattern.strip()):
            raise click.BadParameter(f"give {FORMS}, not {as_given(one)}.")
        else:
            earlier = guard.get(kind, [])
            earlier = earlier if isinstance(earlier, list) else [earlier]
            guard[kind] = kind == "edit" or [*earlier, pattern.lstrip()]
    return guard if given else None


guard_option = click.option(
    "--guard", multiple=True, metavar="CHECK", callback=_read_guard, help=f"Refuse: {FORMS}."
)


def report_with_trial(memory: "Memory", value: object, item: Item, *lines: str) -> None:
    """For a command that has just given `item` its guard."""
    trial = memory.try_guard(item.guard, item.paths)
    output.report(msgspec.to_builtins(value) | {"trial": trial}, *lines, *trial.lines())


def print_guards(guards: Sequence[Guarded]) -> None:
    def row(one: Guarded) -> list[str]:
        paths = f" in {' '.join(one.paths)}" * bool(one.paths)
        stops = ", ".join(dict.fromkeys(stop.what for stop in one.last_stops))
        last = f"  Last stopped: {stops}" * bool(stops)
        about = f"{shorten(one.content, 200)}  [{', '.join(describe(one.guard))}{paths}]{last}"
        return [output.short_id(one.id), "on" if one.is_on else "off", f"{one.stopped:,}", about]

    output.print_table(["id", "guard", "stopped", "rule"], map(row, guards))


@click.command()
@click.argument("id", required=False, shell_complete=complete_id)
@click.option("--on/--off", default=None, help="Switch this guard, for you alone.")
@click.option("--scope", type=SCOPE, help="Where to look, if two scopes have this id.")
@memory_options
def guards(id: str | None, on: bool | None, scope: str | None) -> None:
    """List the guards and what each has stopped, or show what one matches today.

    To switch all of them off for yourself, run `cmem config guards false`.
    """
    if on is not None and id is None:
        raise click.UsageError(f"Give an ID. For all, run `cmem config guards {str(on).lower()}`.")
    memory = open_memory()
    if id is not None and on is not None:
        item = memory.switch_guard(id, on=on, scope=scope)
        is_on = any(one.is_on for one in memory.guards() if one.id == item.id)
        held_off = (
            "" if is_on == on else " It holds once it is live and the setting `guards` is on."
        )
        output.report(item, f"Switched {'on' if on else 'off'} {item.id}, for you.{held_off}")
    elif id is not None:
        item = memory.get(id, scope=scope)
        if not item.guard:
            raise click.ClickException(f"{one_line(item.id)} has no guard.")
        report_with_trial(memory, item, item, item.content, *describe(item.guard))
    elif wants_json():
        output.print_json(memory.guards())
    elif found := memory.guards():
        print_guards(found)
    else:
        output.complain("no memory here has a guard. `cmem add TEXT --guard CHECK` makes one")


@click.command("try-guard")
@click.argument("guard", metavar="CHECK...", nargs=-1, required=True, callback=_read_guard)
@click.option("--path", "paths", multiple=True, metavar="GLOB", help="Files it applies to.")
@click.option("--breaks", multiple=True, metavar="EXAMPLE", help="It must refuse this.")
@click.option("--keeps", multiple=True, metavar="EXAMPLE", help="It must let this pass.")
@click.option("--file", metavar="PATH", help="The file that each example is the text of.")
@memory_options
def try_guard(
    guard: dict[str, Any],
    paths: tuple[str, ...],
    breaks: tuple[str, ...],
    keeps: tuple[str, ...],
    file: str | None,
) -> None:
    """Show what a guard would match in the repo today, and test it on examples. Nothing is saved.

    A CHECK is edit, command:WORDS, code:PATTERN or text:REGEX. An EXAMPLE is a path, a shell line
    or a piece of code. It exits with 1 if an example is judged wrongly.
    """
    examples, wanted = [*breaks, *keeps], [True] * len(breaks) + [False] * len(keeps)
    trial = open_memory().try_guard(guard, paths, examples=examples, file=file)
    within = f" (in {trial.example_file})" * bool(trial.example_file)
    judged = (
        f"{'Right' if did == must else 'WRONG'}: it {'refuses' if did else 'passes'} {one}{within}"
        for one, did, must in zip(examples, trial.refuses, wanted, strict=True)
    )
    output.report(trial, *([*trial.lines(), *judged] or ["The guard is valid."]))
    if trial.refuses != wanted:
        raise SystemExit(1)


COMMANDS = [guards, try_guard]
