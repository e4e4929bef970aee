"""Commands that change memories: from add and import to archive and forget."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from claude_mem.core import shell
from claude_mem.core.text import counted, one_line, printable_json, shorten
from claude_mem.core.workspace import NoStoreError, Workspace
from claude_mem.frontends.cli import output
from claude_mem.frontends.cli.app import (
    KIND,
    SCOPE,
    complete_id,
    id_argument,
    memory_options,
    open_memory,
    stacked,
    wants_json,
)
from claude_mem.frontends.cli.episodes import episode_named
from claude_mem.frontends.cli.guards import guard_option, report_with_trial


def _from_the_root(
    context: click.Context, option: click.Parameter, places: tuple[str, ...]
) -> tuple[str, ...]:
    here = Workspace.find(Path()).in_repo(Path.cwd()) if any(places) else None
    return places if here in (None, ".") else tuple(p and os.path.join(here, p) for p in places)


@contextmanager
def _advising_the_option() -> Iterator[None]:
    try:
        yield
    except NoStoreError as error:
        raise NoStoreError.advising("--scope global") from error


field_options = stacked(
    click.option("--type", type=KIND, help="What kind of memory it is."),
    click.option("--cue", "cues", multiple=True, help="A situation in which it matters."),
    click.option("--tag", "tags", multiple=True, help="An entity or topic."),
    click.option("--path", "paths", multiple=True, metavar="GLOB", help="Files it applies to."),
    guard_option,
    click.option(
        "--cite",
        "cites",
        multiple=True,
        metavar="FILE:LINES",
        callback=_from_the_root,
        help="Code that it rests on.",
    ),
    click.option("--related", multiple=True, metavar="ID", help="A memory to recall with it."),
    click.option("--importance", type=click.FloatRange(0, 1), help="By default, set by its type."),
    click.option("--expires", "expires_at", metavar="DATE", help="Not recalled after this."),
)


@click.command()
@click.argument("text")
@field_options
@click.option("--scope", type=SCOPE, help="Who it is for; the project by default.")
@click.option("--pin", "pinned", is_flag=True, help="Offer it for every prompt.")
@click.option("--supersedes", multiple=True, metavar="ID", help="A memory that it replaces.")
@memory_options
def add(text: str, **fields: Any) -> None:
    """Remember TEXT: as a fact or, with a guard, a constraint, unless --type says otherwise."""
    memory = open_memory()
    with _advising_the_option():
        outcome = memory.add(text, **fields)
    lines = output.outcome_lines(outcome)
    old = (memory.get(id, scope=outcome.scope) for id in outcome.retired)
    lines += (f"The guard of {one.id} no longer holds." for one in old if one.guard)
    if fields["guard"] and (item := memory.get(str(outcome.id), scope=outcome.scope)).guard:
        report_with_trial(memory, outcome, item, *lines)
    else:
        output.report(outcome, *lines)


@click.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@click.option("--scope", type=SCOPE, help="By default the project, or private for personal files.")
@click.option("--copy", is_flag=True, help="Keep the entries whatever becomes of their files.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing.")
@memory_options
def import_files(paths: tuple[str, ...], scope: str | None, copy: bool, dry_run: bool) -> None:
    """Import rule files and ADRs, other tools' memories, or an export.

    Reads the rule files of Claude Code, Codex, Cursor, Copilot, Gemini, Windsurf, Cline and others,
    and decision records, and finds them in a folder. Also Claude Code's memory folder, and an MCP
    memory.jsonl. When a rule in a file is changed or deleted, its entry follows by itself.
    """
    memory = open_memory()
    with _advising_the_option():
        outcomes = memory.import_files(*paths, scope=scope, copy=copy, dry_run=dry_run)
    output.print_imported(outcomes, dry_run=dry_run)
    added = {one.id for one in outcomes if one.action == "added" and not dry_run}
    if added and any(item.id in added for item in memory.lacking_cues()):
        output.complain(
            "these are found far better with cues. To have Claude write them, type /cmem-cues "
            "in Claude Code. `cmem install` adds that skill."
        )


@click.command()
@click.argument("to", default="-", type=click.Path(allow_dash=True))
@click.option("--scope", type=SCOPE, multiple=True, help="Only these scopes.")
@memory_options
def export(to: str, scope: tuple[str, ...]) -> None:
    """Write the memories to TO, or to standard output.

    \b
    FILE.jsonl, or -      every entry without loss, private and global ones too
    CLAUDE.md, AGENTS.md  the team's live memories, in a marked block of that file
    .claude/rules         the same, as Claude Code's rule files
    """
    lines = io.BytesIO()
    count = open_memory().export(lines if to == "-" else to, scope=scope)
    if to == "-":
        click.echo(printable_json(lines.getvalue().decode()), nl=False)
    else:
        what = counted(count, "memory", "memories")
        output.report({"exported": count, "to": to}, f"Exported {what} to {to}")


@click.command()
@id_argument
@click.option("--content", help="Its new wording.")
@field_options
@click.option("--pin/--unpin", "pinned", default=None, help="Offer it for every prompt, or stop.")
@click.option("--confirm", is_flag=True, help="It still holds for the code that it cites.")
@memory_options
def edit(id: str, scope: str | None, confirm: bool, **fields: Any) -> None:
    """Change a memory in place: with options, or else in your editor.

    A list option replaces the whole list, and an empty value ('') clears a field.
    For a change of mind, use `cmem add --supersedes`, which keeps the history.
    """
    memory = open_memory()
    before = memory.get(id, scope=scope)
    if changes := {name: value for name, value in fields.items() if value not in (None, ())}:
        item = memory.edit(id, scope=scope, **changes)
    elif not confirm:
        from claude_mem.frontends.cli.editor import edit_in_editor

        item = edit_in_editor(memory, id, scope)
    item = memory.confirm(id, scope=scope) if confirm else item
    cited = (f"  rests on {cite.get('path')}:{cite.get('lines')}" for cite in item.cites)
    lines = [f"Saved {item.id}", *map(one_line, cited)]
    if item.guard and (item.guard, item.paths) != (before.guard, before.paths):
        report_with_trial(memory, item, item, *lines)
    else:
        output.report(item, *lines)


@click.command()
@id_argument
@memory_options
def archive(id: str, scope: str | None) -> None:
    """Stop recalling a memory, but keep it."""
    item = open_memory().archive(id, scope=scope)
    output.report(item, f"Archived {item.id}. To undo: {shell.command('restore', item.id)}")


@click.command()
@id_argument
@memory_options
def restore(id: str, scope: str | None) -> None:
    """Make an archived, superseded or expired memory live again."""
    outcome = open_memory().restore(id, scope=scope)
    verb = "Already live:" if outcome.action == "duplicate" else "Restored as"
    output.report(outcome, f"{verb} {outcome.id}", *output.undo_lines(outcome))


@click.command()
@id_argument
@memory_options
def settle(id: str, scope: str | None) -> None:
    """End a dispute: this memory holds, and replaces the other sides."""
    outcome = open_memory().settle(id, scope=scope)
    output.report(outcome, f"Kept {outcome.id}", *output.undo_lines(outcome))


@click.command()
@click.argument("id", required=False, shell_complete=complete_id)
@click.option(
    "--session", "session_id", metavar="ID", help="This conversation, and all that came from it."
)
@click.option(
    "--before", metavar="DATE", help="Older conversations, and personal memories if unpinned."
)
@click.option("--scope", type=SCOPE, help="Only this scope. --before needs it to touch the team's.")
@click.option("--dry-run", is_flag=True, help="Show what would go, and destroy nothing.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
@memory_options
def forget(id: str | None, scope: str | None, dry_run: bool, yes: bool, **which: Any) -> None:
    """Destroy a memory or an episode, or many. Unlike archive, this cannot be undone."""
    if (id is not None) == any(which.values()):
        raise click.UsageError("Give either an ID, or --session or --before.")
    memory, must_ask = open_memory(), not (yes or dry_run) and sys.stdin.isatty()
    if id is None:
        items = memory.forget_all(**which, scope=scope, dry_run=True)
        what = counted(len(items), "memory", "memories")
        if not scope:
            talk = "that conversation" if which["session_id"] else "the conversations before then"
            what += f" and what was kept of {talk}"
        if items and (must_ask or dry_run) and not wants_json():
            output.print_items(items)
        if must_ask and (items or not scope):
            click.confirm(f"Forget {what} for good?", abort=True, err=True)
        items = memory.forget_all(**which, scope=scope, dry_run=dry_run)
    elif episode := episode_named(memory, id, scope):
        if must_ask:
            click.confirm(f'Forget "{one_line(episode.title)}" for good?', abort=True, err=True)
        if not dry_run:
            memory.forget_episode(episode.id)
        in_git = " The commit stays in git." * bool(episode.commit)
        output.report(episode, f"{'Would forget' if dry_run else 'Forgot'} {episode.id}.{in_git}")
        return
    else:
        items = [memory.get(id, scope=scope)]
        what = items[0].id
        if must_ask:
            content = shorten(one_line(items[0].content), 200)
            click.confirm(f'Forget "{content}" for good?', abort=True, err=True)
        if not dry_run:
            memory.forget(id, scope=scope)
    in_git = " Git's history still holds what was committed."
    done = f"Forgot {what}.{in_git * any(item.scope == 'project' for item in items)}"
    output.report(items if id is None else items[0], f"Would forget {what}." if dry_run else done)


COMMANDS = [add, import_files, export, edit, archive, restore, settle, forget]
