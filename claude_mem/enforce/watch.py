"""Finds the guarded files that a shell command has changed, by a look before it and one after."""

import os
import time
from collections.abc import Iterator, Sequence

import msgspec

from claude_mem.core import limits
from claude_mem.core.guard import Verdict
from claude_mem.core.text import digest_of
from claude_mem.core.workspace import Project
from claude_mem.enforce import checkout, matches
from claude_mem.enforce.matches import HOOK_SECONDS, Marks, Match
from claude_mem.enforce.rules import Rule


class _Seen(msgspec.Struct, array_like=True):
    """One uncommitted file. Digests keep its words out of HOME."""

    stamp: int | None
    marks: list[list[str]] | None = None
    """None if it was not looked into."""
    digest: str = ""
    """Of its text, if it has any."""


class _Baseline(msgspec.Struct):
    """The guarded files before a command."""

    rules: list[str]
    files: dict[str, _Seen]


class CommandWatch:
    """It keeps the last baseline, so that the next one looks only into what has changed since."""

    def __init__(self, project: Project | None) -> None:
        self._project = project
        self._last = _Baseline([], {})

    def baseline(self, rules: Sequence[Rule]) -> str | None:
        """What `changed_since` needs, from before a command. None if no guard is about files."""
        rules, project = [rule for rule in rules if rule.is_about_files], self._project
        if not (project and rules):
            return None
        names, last = list(map(_edition, rules)), self._last
        known = last.files if last.rules == names else {}
        files, deadline = {}, time.monotonic() + HOOK_SECONDS
        for path, stamp, covering in _uncommitted(project, rules):
            seen = known.get(path, _Seen(stamp))
            if seen.stamp != stamp or seen.marks is None:
                seen = _Seen(stamp)
                if time.monotonic() < deadline:
                    text = checkout.text_at(project, path)
                    found = matches.scan(covering, path, text, HOOK_SECONDS)
                    seen.marks = None if found.faults else [list(m.marks) for m in found.matches]
                    seen.digest = digest_of(text) if text else ""
            files[path] = seen
        self._last = _Baseline(names, files)
        return msgspec.json.encode(self._last).decode()

    def changed_since(self, rules: Sequence[Rule], baseline: str) -> Verdict:
        """What a command has done that its words did not show."""
        before, verdict = msgspec.json.decode(baseline, type=_Baseline), Verdict()
        rules, project = [rule for rule in rules if _edition(rule) in before.rules], self._project
        if not (project and rules):
            return verdict
        now = {path: (stamp, covering) for path, stamp, covering in _uncommitted(project, rules)}
        for path in before.files.keys() - now.keys():
            if checkout.stamp_at(project, path) is None:
                # Its matches may have moved. Removing what was never committed is only an undoing.
                covering = [] if project.git_dir else [r for r in rules if r.covers(path)]
                now[path] = None, covering
        changed = [p for p in now if p not in before.files or before.files[p].stamp != now[p][0]]
        committed = [
            None if path in before.files or "\n" in path else b"HEAD:" + os.fsencode(path)
            for path in changed
        ]
        texts = checkout.texts_of(project, committed) if project.git_dir else [""] * len(changed)
        changes: list[tuple[list[Match], list[Marks]]] = []
        deadline = time.monotonic() + 2 * HOOK_SECONDS
        for path, text in zip(changed, texts, strict=True):
            covering, seen = now[path][1], before.files.get(path)
            is_late = time.monotonic() > deadline
            current = None if is_late else checkout.text_at(project, path)
            if current and digest_of(current) == (seen.digest if seen else digest_of(text or "")):
                continue
            verdict.breaches += (rule.breach("edit", path) for rule in covering if rule.guard.edit)
            if is_late:
                late = (rule for rule in covering if rule.guard.searches)
                verdict.faults += (r.fault("ran out of time on the command's files") for r in late)
            elif not seen or seen.marks is not None:
                new = matches.scan(covering, path, current, HOOK_SECONDS)
                old = matches.scan(covering, path, text, HOOK_SECONDS)
                verdict.faults += (new.faults | old.faults).values()
                found, marks = matches.comparable(new, old)
                changes.append((found, [*marks, *((seen and seen.marks) or ())]))
        verdict.breaches += matches.breaches(matches.added(changes))
        verdict.faults = list(dict.fromkeys(verdict.faults))
        return verdict


def _uncommitted(
    project: Project, rules: Sequence[Rule]
) -> Iterator[tuple[str, int | None, list[Rule]]]:
    """Each guarded one, with its stamp and its rules."""
    protecting = [rule for rule in rules if rule.guard.edit]
    paths = checkout.uncommitted(project, lambda path: any(r.covers(path) for r in protecting))
    for path in paths[: limits.WATCHED_FILES]:
        if covering := [rule for rule in rules if rule.covers(path)]:
            yield path, checkout.stamp_at(project, path), covering


def _edition(rule: Rule) -> str:
    return digest_of(repr((rule.key, rule.guard, rule.record.entry.paths)), 10)
