"""Guards outside a conversation: on a diff, on the repo as it is, and on themselves."""

from collections import Counter
from collections.abc import Iterable, Sequence

from claude_mem.core.entry import Entry, Record
from claude_mem.core.errors import InputError, Problem
from claude_mem.core.fields import FieldError, read_argument
from claude_mem.core.guard import Guard, Trial, Verdict, read_guard
from claude_mem.core.workspace import Project
from claude_mem.enforce import checkout, matches, sandbox
from claude_mem.enforce.commands import begins_with
from claude_mem.enforce.languages import language_of
from claude_mem.enforce.matches import Match, Scan
from claude_mem.enforce.rules import Rule

SECONDS = 5.0
"""For all the guards of one file."""
MOST_FAILURES = 3
"""After failing on so many files, a guard is not tried on the rest."""
MATCHES_SHOWN = 10


def vetted(given: object, paths: tuple[str, ...]) -> Guard:
    """One that cannot work is refused."""
    guard: Guard = read_argument("guard", read_guard, given, paths)
    for _, cause in _invalid([_rule_for(guard, paths)]):
        raise FieldError("guard", cause)
    return guard


def faults(rules: Sequence[Rule]) -> list[Problem]:
    return [rule.fault(cause) for rule, cause in _invalid(rules)]


def check_diff(project: Project, rules: Sequence[Rule], ref: str | None) -> Verdict:
    """From `ref` to the working tree or, with none, what is staged."""
    bases = (
        checkout.parents_of_the_next_commit(project)
        if ref is None
        else [checkout.commit_named(project, ref)]
    )
    broken = _invalid(rules)
    unusable = {rule for rule, _ in broken}
    scanner = _Scanner(rule for rule in rules if rule not in unusable)
    found, *others = (
        matches.one_a_line(_added_since(base, project, scanner, staged=ref is None))
        for base in bases
    )
    for other in others:  # What either side of a merge had already is not the merge's doing.
        places = {(one.rule, one.path, one.line) for one in other}
        found = [one for one in found if (one.rule, one.path, one.line) in places]
    problems = [*(rule.fault(cause) for rule, cause in broken), *dict.fromkeys(scanner.faults)]
    return Verdict(breaches=list(map(matches.as_breach, found)), faults=problems)


def trial(
    project: Project | None, entry: Entry, examples: Sequence[str], file: str | None
) -> Trial:
    rule = _rule_for(vetted(entry.guard or {}, entry.paths), entry.paths)
    if rule.guard == Guard():
        raise FieldError("guard", "forbids nothing")
    scanner, found = _Scanner([rule]), list[Match]()
    has_files = project is not None and rule.is_about_files
    paths = list(filter(rule.covers, checkout.all_files(project))) if project and has_files else []
    for path in paths:
        if project and scanner.covering(path):
            found += scanner.scan(path, checkout.text_at(project, path)).matches
    found = matches.one_a_line(found)
    file = (file or _likely_file(rule, paths)) if examples and rule.guard.searches else None
    if file and not (rule.guard.text or language_of(file)):
        raise InputError("Name the file that the examples are in, since it decides their language.")
    refuses = [_refuses(rule, example, file) for example in examples]
    return Trial(
        files=len(paths) if has_files else None,
        count=len(found) if rule.guard.searches and paths else None,
        matches=list(map(matches.as_breach, found[:MATCHES_SHOWN])),
        unchecked=[fault.message for fault in scanner.faults[:MATCHES_SHOWN]],
        example_file=file,
        refuses=refuses,
    )


class _Scanner:
    """Scans file after file, and gathers what could not be checked."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules = [rule for rule in rules if rule.guard.searches]
        self._failures: Counter[Rule] = Counter()
        self.faults: list[Problem] = []

    def covering(self, path: str) -> list[Rule]:
        return [r for r in self._rules if self._failures[r] < MOST_FAILURES and r.covers(path)]

    def scan(self, path: str, text: str | None) -> Scan:
        found = matches.scan(self.covering(path), path, text, SECONDS)
        self.faults += found.faults.values()
        for rule in found.faults if text is not None else ():
            self._failures[rule] += 1
            if self._failures[rule] == MOST_FAILURES:
                self.faults.append(rule.fault("was not tried on the other files"))
        return found


def _added_since(base: str, project: Project, scanner: _Scanner, *, staged: bool) -> list[Match]:
    differences = checkout.differences(project, base, staged=staged)
    differences = [one for one in differences if scanner.covering(one.path)]
    olds = checkout.texts_of(project, [one.old for one in differences])
    news = (
        checkout.texts_of(project, [one.new for one in differences])
        if staged
        else (checkout.text_at(project, one.path) for one in differences)
    )
    return matches.added(
        matches.comparable(scanner.scan(one.path, new), scanner.scan(one.path, old))
        for one, new, old in zip(differences, news, olds, strict=True)
        if new != old or new is None
    )


def _invalid(rules: Sequence[Rule]) -> list[tuple[Rule, str]]:
    searches = [(rule, *search) for rule in rules for search in rule.guard.searches]
    steps = [(kind, pattern, rule.languages) for rule, kind, pattern in searches]
    answers = sandbox.run(("", None, None), steps, SECONDS)
    return [(rule, rule.error) for rule in rules if rule.error] + [
        (rule, matches.invalid(pattern, answer))
        for (rule, _, pattern), answer in zip(searches, answers, strict=True)
        if isinstance(answer, sandbox.Failure)
    ]


def _rule_for(guard: Guard, paths: tuple[str, ...]) -> Rule:
    """For a guard that is in no entry yet."""
    return Rule(Record("this entry", "session", "entries", "", Entry("", paths=paths)), "", guard)


def _likely_file(rule: Rule, paths: Sequence[str]) -> str:
    """The first one in the commonest language or, if there is none, what its paths would take."""
    made_up = (
        one.replace("**/", "").replace("*", "x").lstrip("/") for one in rule.record.entry.paths
    )
    paths = paths or [one for one in made_up if rule.covers(one)] or ["x"]
    languages = Counter(filter(None, map(language_of, paths)))
    return max(paths, key=lambda path: languages[language_of(path) or ""])


def _refuses(rule: Rule, example: str, file: str | None) -> bool:
    """It is taken for all that it could be: a path, a shell line and a file's text."""
    commands = sandbox.commands_in(example, SECONDS) if rule.commands else []
    return (
        (rule.guard.edit and example.split() == [example] and rule.covers(example))
        or any(
            begins_with(command, words)
            for command in (commands if isinstance(commands, list) else ())
            for _, words in rule.commands
        )
        or bool(file and _Scanner([rule]).scan(file, example).matches)
    )
