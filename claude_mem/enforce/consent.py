"""Says when an agent's call could add, change or lift a guard, which is for the user to allow."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from claude_mem.core.entry import Entry
from claude_mem.core.errors import MemError
from claude_mem.core.guard import Rewrite, ShellLine
from claude_mem.core.provenance import SourceFile, own_words, ties_of
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.terms import terms_of
from claude_mem.core.text import one_line, shorten
from claude_mem.core.workspace import CONFIG_FILE, Workspace
from claude_mem.enforce.commands import UNKNOWN
from claude_mem.enforce.rules import OFF, Rule

ADDS = "This adds or changes a guard, which will refuse what breaks its rule."
RESTORES = "This brings in stored entries, which may add guards or replace guarded rules."
SWITCHES = "This can switch guards off."
GUARD_KEY = re.compile(r"""(?i)\bguard\\?["']\]?\s*[:=]""")
CHANGE_AN_ENTRY = (
    *("edit", "archive", "forget", "restore", "settle"),
    *("share", "accept", "reject", "supersedes"),
)
"""As commands, or as options."""


def for_entries(ids: Iterable[str], snapshot: Snapshot) -> str | None:
    """Restoring one entry retires another, so all of its history counts."""
    for id in ids:
        with suppress(MemError):  # The call itself will fail.
            record = snapshot.find(Path(id).name if id.endswith(".json") else id)
            rivals = snapshot.rivals.get(record.name, ())
            for other in (record, *snapshot.heads(record), *rivals):
                if other.entry.guard is not None:
                    return _changes(other.entry.content)
    return None


def for_files(call: Rewrite | ShellLine, rules: Sequence[Rule], workspace: Workspace) -> str | None:
    named = [call.file] if isinstance(call, Rewrite) else call.may_change
    files, text = [Path(os.path.realpath(file)) for file in named], call.text
    in_repo = {SourceFile(path) for path in map(workspace.in_repo, files) if path}
    for entry in (rule.record.entry for rule in rules):
        # An imported entry follows its file, and its guard goes with it.
        if not in_repo.isdisjoint(ties_of(entry)) and _may_reword(call, entry):
            return _changes(entry.content)
    own = [workspace.base_home, *([workspace.project.store] if workspace.project else [])]
    for file in (file for file in files if any(map(file.is_relative_to, own))):
        for rule in rules:
            is_its_file = Path(rule.place).is_relative_to(file) or fnmatchcase(
                rule.place, str(file)
            )
            is_replaced = "supersedes" in text and rule.record.id.casefold() in text.casefold()
            if is_its_file or is_replaced:
                return _changes(rule.record.entry.content)
        if GUARD_KEY.search(text):
            return ADDS
        if rules and file.name in (CONFIG_FILE, f"{OFF}.json"):
            return SWITCHES
    return None


def for_cmem(arguments: Sequence[str], snapshot: Snapshot) -> str | None:
    words = [one for word in arguments for one in word.split("=", int(word[:2] == "--"))]
    options, operands = {*words}, [word for word in words if word[:1] != "-"]
    if options & {"--help", "-h"}:
        return None
    if "--guard" in options:
        return ADDS
    # The file is not read, since the same line may be about to write it.
    has_export = any("json" in Path(word).suffix.lower() or UNKNOWN in word for word in operands)
    if "copy" in operands or ("import" in operands and has_export and "--dry-run" not in options):
        return RESTORES
    is_switch = {"guards", "--off"} <= options or {"config", "guards"} <= {*operands[:-1]}
    if is_switch or "uninstall" in options:
        return SWITCHES if snapshot.guarded else None
    if {word.removeprefix("--") for word in words}.isdisjoint(CHANGE_AN_ENTRY):
        return None
    ids = [word for word in operands if word not in (*CHANGE_AN_ENTRY, "add", "review")]
    if (not ids or any(UNKNOWN in id for id in ids)) and snapshot.guarded:
        return "This may change a guarded rule."
    return for_entries(ids, snapshot)


def _may_reword(call: Rewrite | ShellLine, entry: Entry) -> bool:
    if not isinstance(call, Rewrite):
        return True
    gone = {*(call.before or "").splitlines()} - {*call.text.splitlines()}
    own = set(terms_of(own_words(entry)))
    lines = (set(terms_of(line)) for line in gone)
    return any(2 * len(own & terms) > min(len(own), len(terms)) for terms in lines)


def _changes(content: str) -> str:
    return (
        f'This changes a guarded rule, and may end its guard: "{shorten(one_line(content), 200)}"'
    )
