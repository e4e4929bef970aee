"""Holds an agent's calls to the guards: before each runs, and after a shell command has."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from claude_mem.core import limits
from claude_mem.core.entry import utc_now
from claude_mem.core.guard import (
    HAS_MARKER,
    Breach,
    Guarded,
    Rewrite,
    ShellLine,
    Verdict,
    read_text,
)
from claude_mem.core.protocols import Store
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.text import digest_of, one_line, shorten
from claude_mem.core.workspace import Project
from claude_mem.enforce import checkout, consent, matches, sandbox
from claude_mem.enforce.commands import Command, arguments_of_cmem, begins_with, writes_of
from claude_mem.enforce.matches import Marks, Match
from claude_mem.enforce.rules import Rule, RuleNotes, rules_in

SECONDS = 1.0
"""For all the guards of one file, or for reading one shell line."""
MOST_BREACHES = 50


class _Seen(msgspec.Struct, array_like=True):
    """One uncommitted file. Digests keep its words out of HOME."""

    stamp: str
    marks: list[list[str]] | None = None
    """None if it was not looked into."""


class _Baseline(msgspec.Struct):
    """The guarded files before a command."""

    rules: list[str]
    files: dict[str, _Seen]


class Enforcer:
    """One user's guards in one project. Threads share it."""

    def __init__(self, store: Store, *, is_on: bool) -> None:
        self._store, self._workspace, self._is_on = store, store.workspace, is_on
        self.notes = RuleNotes(store)
        self._read: tuple[Snapshot | None, list[Rule]] = None, []
        self._last_baseline = _Baseline([], {})

    def rules(self, snapshot: Snapshot) -> list[Rule]:
        of, rules = self._read
        if of is not snapshot:
            self._read = snapshot, (rules := rules_in(snapshot))
        return rules

    def in_force(self, snapshot: Snapshot) -> list[Rule]:
        rules = self.rules(snapshot) if self._is_on else []
        off = self.notes.switched_off(rules)
        return [rule for rule in rules if rule.key not in off]

    def listing(self, snapshot: Snapshot) -> list[Guarded]:
        """Those that have stopped the most come first."""
        rules, on = self.rules(snapshot), set(self.in_force(snapshot))
        guarded = (
            Guarded(
                id=rule.record.id,
                scope=rule.record.scope,
                content=rule.record.entry.content,
                paths=list(rule.record.entry.paths),
                guard=snapshot.item(rule.record).guard,
                is_on=rule in on,
                stopped=count,
                last_stops=last,
            )
            for rule, (count, last) in zip(rules, self.notes.stops(rules), strict=True)
        )
        return sorted(guarded, key=lambda one: -one.stopped)

    def judge(self, snapshot: Snapshot, call: Rewrite | ShellLine | Sequence[str]) -> Verdict:
        """A call that changes entries is given as their ids."""
        verdict, rules = Verdict(), self.in_force(snapshot)
        if isinstance(call, Rewrite):
            self._judge_rewrite(call, rules, verdict)
            files, text = [Path(os.path.realpath(call.file))], call.after or ""
        elif isinstance(call, ShellLine):
            self._judge_line(call, rules, verdict, snapshot)
            files, text = [Path(os.path.realpath(file)) for file in call.may_change], call.line
        else:
            return Verdict(question=consent.for_entries(call, snapshot))
        of_files = consent.for_files(files, text, self.rules(snapshot), self._workspace)
        verdict.question = verdict.question or of_files
        verdict.faults = list(dict.fromkeys(verdict.faults))
        verdict.breaches = list(dict.fromkeys(verdict.breaches))
        return verdict

    def count(self, breaches: Iterable[Breach]) -> None:
        self.notes.count(breaches, utc_now().replace(microsecond=0))

    def _judge_rewrite(self, call: Rewrite, rules: Sequence[Rule], verdict: Verdict) -> None:
        for path in self._paths_of(call.file):
            covering = [rule for rule in rules if rule.covers(path)]
            verdict.faults += (rule.fault(rule.error) for rule in covering if rule.error)
            verdict.breaches += (rule.breach("edit", path) for rule in covering if rule.guard.edit)
            new = matches.scan(covering, path, call.after, SECONDS)
            old = matches.rescan(new, path, call.before, call.after, SECONDS)
            verdict.faults += (new.faults | old.faults).values()
            verdict.breaches += _breaches(matches.added([matches.comparable(new, old)]))

    def _judge_line(
        self, call: ShellLine, rules: Sequence[Rule], verdict: Verdict, snapshot: Snapshot
    ) -> None:
        unreadable = (r for r in rules if r.error and "command" in str(r.record.entry.guard))
        verdict.faults += (rule.fault(str(rule.error)) for rule in unreadable)
        # Quotes and backslashes are all that can stand inside a word.
        bare = call.line.translate(dict.fromkeys(b"'\"\\"))
        concerned = [
            rule
            for rule in rules
            if any(words[0] in bare for _, words in rule.commands)
            or (call.may_change and rule.is_about_files)
        ]
        if not (concerned or "cmem" in bare or "claude_mem" in bare):
            return
        commands = sandbox.commands_in(call.line, SECONDS)
        if isinstance(commands, sandbox.Failure):
            verdict.faults += (rule.fault(f"{commands.cause} on this line") for rule in concerned)
            return
        for command in commands:
            if (arguments := arguments_of_cmem(command)) is not None:
                verdict.question = verdict.question or consent.for_cmem(arguments, snapshot)
                continue
            found = Verdict()
            self._judge_command(command, call.cwd, concerned, found)
            verdict.faults += found.faults
            if not HAS_MARKER.search(command["comment"]):
                verdict.breaches += found.breaches
            elif found.breaches:  # No review will ever see this marker, but for the user's.
                rule = shorten(one_line(found.breaches[0].rule), 200)
                verdict.question = f'This makes an exception to a guarded rule: "{rule}"'
            if len(verdict.breaches) > MOST_BREACHES:
                break

    def _judge_command(
        self, command: Command, cwd: Path, rules: Sequence[Rule], verdict: Verdict
    ) -> None:
        for rule in rules:
            begun = (pattern for pattern, words in rule.commands if begins_with(command, words))
            if pattern := next(begun, None):
                verdict.breaches.append(
                    rule.breach("command", None, None, command["source"], pattern)
                )
        rules = [rule for rule in rules if rule.is_about_files]
        for write in writes_of(command, cwd) if rules else ():
            for file in self._files_at(write.file):
                before = read_text(file) if write.text else ""
                kept = before if write.is_appended else ""
                after = None if kept is None else kept + (write.text or "")
                self._judge_rewrite(Rewrite(file, before, after), rules, verdict)

    def _files_at(self, place: Path) -> Iterator[Path]:
        project, folder = self._workspace.project, self._workspace.in_repo(place)
        if project and folder and os.path.isdir(place):
            yield from (project.root / path for path in checkout.files_under(project, folder))
        else:
            yield place

    def _paths_of(self, file: Path) -> list[str]:
        """Where it really is and, if a link leads there, where it is said to be."""
        project, real = self._workspace.project, self._workspace.in_repo(file)
        said = Path(os.path.normpath(file))
        is_inside = project and said.is_relative_to(project.root)
        paths = [real, said.relative_to(project.root).as_posix() if project and is_inside else None]
        found = list(dict.fromkeys(filter(None, paths)))
        return found if all(map(checkout.is_guardable, found)) else []

    def baseline(self, snapshot: Snapshot) -> str | None:
        """What `changed_since` needs, from before a command. None if no guard is about files."""
        rules, project = self._watched(snapshot)
        if not project:
            return None
        names, last = list(map(_edition, rules)), self._last_baseline
        known = last.files if last.rules == names else {}
        files, deadline = {}, time.monotonic() + SECONDS
        for path, stamp, covering in _uncommitted(project, rules):
            seen = known.get(path, _Seen(stamp))
            if seen.stamp != stamp or seen.marks is None:
                seen = _Seen(stamp)
                if time.monotonic() < deadline:
                    found = matches.scan(covering, path, checkout.text_at(project, path), SECONDS)
                    seen.marks = None if found.faults else [list(m.marks) for m in found.matches]
            files[path] = seen
        self._last_baseline = _Baseline(names, files)
        return msgspec.json.encode(self._last_baseline).decode()

    def changed_since(self, snapshot: Snapshot, baseline: str) -> Verdict:
        """What a command has done that its words did not show."""
        before, verdict = msgspec.json.decode(baseline, type=_Baseline), Verdict()
        rules, project = self._watched(snapshot)
        rules = [rule for rule in rules if _edition(rule) in before.rules]
        if not (project and rules):
            return verdict
        now = {path: (stamp, covering) for path, stamp, covering in _uncommitted(project, rules)}
        for path in before.files.keys() - now.keys():
            if checkout.stamp_at(project, path) == "gone":
                now[path] = "gone", [rule for rule in rules if rule.covers(path)]
        changed = [p for p in now if p not in before.files or before.files[p].stamp != now[p][0]]
        committed = [b"HEAD:" + os.fsencode(path) if "\n" not in path else None for path in changed]
        texts = checkout.texts_of(project, committed) if project.git_dir else [""] * len(changed)
        changes: list[tuple[list[Match], list[Marks]]] = []
        deadline = time.monotonic() + 2 * SECONDS
        for path, text in zip(changed, texts, strict=True):
            covering, seen = now[path][1], before.files.get(path)
            verdict.breaches += (rule.breach("edit", path) for rule in covering if rule.guard.edit)
            if time.monotonic() > deadline:
                late = (rule for rule in covering if rule.guard.searches)
                verdict.faults += (r.fault("ran out of time on the command's files") for r in late)
            elif not seen or seen.marks is not None:
                new = matches.scan(covering, path, checkout.text_at(project, path), SECONDS)
                old = matches.scan(covering, path, "" if seen else text, SECONDS)
                verdict.faults += (new.faults | old.faults).values()
                found, marks = matches.comparable(new, old)
                changes.append((found, [*marks, *((seen and seen.marks) or ())]))
        verdict.breaches += _breaches(matches.added(changes))
        verdict.faults = list(dict.fromkeys(verdict.faults))
        return verdict

    def _watched(self, snapshot: Snapshot) -> tuple[list[Rule], Project | None]:
        rules = [rule for rule in self.in_force(snapshot) if rule.is_about_files]
        return rules, self._workspace.project if rules else None


def _uncommitted(project: Project, rules: Sequence[Rule]) -> Iterator[tuple[str, str, list[Rule]]]:
    """Each guarded one, with its stamp and its rules."""
    protecting = [rule for rule in rules if rule.guard.edit]
    paths = checkout.uncommitted(project, lambda path: any(r.covers(path) for r in protecting))
    for path in paths[: limits.WATCHED_FILES]:
        if covering := [rule for rule in rules if rule.covers(path)]:
            yield path, checkout.stamp_at(project, path), covering


def _edition(rule: Rule) -> str:
    return digest_of(repr((rule.key, rule.guard, rule.record.entry.paths)), 10)


def _breaches(found: Iterable[Match]) -> list[Breach]:
    return list(map(matches.as_breach, matches.one_a_line(found)[:MOST_BREACHES]))
