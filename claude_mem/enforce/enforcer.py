"""Holds an agent's calls to the guards: before each runs, and after a shell command has."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from claude_mem.core.entry import utc_now
from claude_mem.core.errors import Problem
from claude_mem.core.guard import (
    HAS_MARKER,
    Breach,
    Guarded,
    Rewrite,
    ShellLine,
    Verdict,
    read_text,
)
from claude_mem.core.jsonfile import UNMERGED_FILE
from claude_mem.core.protocols import Store
from claude_mem.core.shell_hints import may_run_cmem, unquoted
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.text import one_line, shorten
from claude_mem.enforce import checkout, consent, matches, sandbox
from claude_mem.enforce.commands import Command, Write, arguments_of_cmem, begins_with, writes_of
from claude_mem.enforce.matches import HOOK_SECONDS, MOST_BREACHES
from claude_mem.enforce.rules import Rule, RuleNotes, rules_in
from claude_mem.enforce.watch import CommandWatch


class Enforcer:
    """One user's guards in one project. Threads share it."""

    def __init__(self, store: Store, *, is_on: bool) -> None:
        self._store, self._workspace, self._is_on = store, store.workspace, is_on
        self.notes = RuleNotes(store)
        self._read: tuple[Snapshot | None, list[Rule]] = None, []
        self._watch = CommandWatch(store.workspace.project)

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

    def judge(self, snapshot: Snapshot, call: Rewrite | ShellLine) -> Verdict:
        verdict, rules = Verdict(), self.in_force(snapshot)
        if isinstance(call, Rewrite):
            self._judge_rewrite(call, rules, verdict)
        else:
            self._judge_line(call, rules, verdict, snapshot)
        verdict.faults += (
            Problem(one.file, one.line, f"a guard is in a file that cannot be read ({one})")
            for one in (self._store.problems() if self._is_on else ())
            if one.message != UNMERGED_FILE
            and consent.GUARD_KEY.search(read_text(Path(one.file)) or "")
        )
        verdict.question = verdict.question or consent.for_files(
            call, self.rules(snapshot), self._workspace
        )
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
            new, old = matches.scan_both(covering, path, call.before, call.after)
            verdict.faults += (new.faults | old.faults).values()
            verdict.breaches += matches.breaches(matches.added([matches.comparable(new, old)]))

    def _judge_line(
        self, call: ShellLine, rules: Sequence[Rule], verdict: Verdict, snapshot: Snapshot
    ) -> None:
        unreadable = (r for r in rules if r.error and "command" in str(r.record.entry.guard))
        verdict.faults += (rule.fault(str(rule.error)) for rule in unreadable)
        bare = unquoted(call.text)
        concerned = [
            rule
            for rule in rules
            if any(words[0] in bare for _, words in rule.commands)
            or (call.may_change and rule.is_about_files)
        ]
        if not (concerned or may_run_cmem(bare)):
            return
        commands = sandbox.commands_in(call.text, HOOK_SECONDS)
        if isinstance(commands, sandbox.Failure):
            verdict.faults += (rule.fault(f"{commands.cause} on this line") for rule in concerned)
            return
        for command in commands:
            if (arguments := arguments_of_cmem(command)) is not None:
                verdict.question = verdict.question or consent.for_cmem(arguments, snapshot)
                continue
            found = Verdict()
            self._judge_command(
                command,
                call.cwd,
                concerned,
                found,
                is_last=command["source"] == commands[-1]["source"],
            )
            verdict.faults += found.faults
            if not HAS_MARKER.search(command["comment"]):
                verdict.breaches += found.breaches
            elif found.breaches:  # No review will ever see this marker, but for the user's.
                rule = shorten(one_line(found.breaches[0].rule), 200)
                verdict.question = f'This makes an exception to a guarded rule: "{rule}"'
            if len(verdict.breaches) > MOST_BREACHES:
                break

    def _judge_command(
        self, command: Command, cwd: Path, rules: Sequence[Rule], verdict: Verdict, *, is_last: bool
    ) -> None:
        for rule in rules:
            begun = (pattern for pattern, words in rule.commands if begins_with(command, words))
            if pattern := next(begun, None):
                verdict.breaches.append(
                    rule.breach("command", None, None, command["source"], pattern)
                )
        rules = [rule for rule in rules if rule.is_about_files]
        for write in writes_of(command, cwd) if rules else ():
            # A folder is cleared before it is generated afresh, so the outcome has to tell.
            is_clearing = write.is_removal and not is_last and os.path.isdir(write.file)
            for file in () if is_clearing else self._files_of(write):
                before = read_text(file) if write.text else ""
                kept = before if write.is_appended else ""
                after = None if kept is None else kept + (write.text or "")
                self._judge_rewrite(Rewrite(file, before, after), rules, verdict)

    def _files_of(self, write: Write) -> list[Path]:
        """Removing what was never committed only undoes or cleans up."""
        project, path = self._workspace.project, self._workspace.in_repo(write.file)
        if not (project and path):
            return [write.file]
        paths = checkout.committed_under(project, path) if write.is_removal else None
        if paths is None and not os.path.isdir(write.file):
            return [write.file]
        inside = checkout.files_under(project, path) if paths is None else paths
        return [project.root / one for one in inside]

    def _paths_of(self, file: Path) -> list[str]:
        """Where it really is and, if a link leads there, where it is said to be."""
        project, real = self._workspace.project, self._workspace.in_repo(file)
        said = Path(os.path.normpath(file))
        is_inside = project and said.is_relative_to(project.root)
        paths = [real, said.relative_to(project.root).as_posix() if project and is_inside else None]
        found = list(dict.fromkeys(filter(None, paths)))
        return found if all(map(checkout.is_guardable, found)) else []

    def baseline(self, snapshot: Snapshot) -> str | None:
        return self._watch.baseline(self.in_force(snapshot))

    def changed_since(self, snapshot: Snapshot, baseline: str) -> Verdict:
        return self._watch.changed_since(self.in_force(snapshot), baseline)
