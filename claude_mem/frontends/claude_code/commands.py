"""Finds the files that a shell command names, and those of them that it may change.

Nothing is refused on this, so a guess is enough. It runs for every command, and so must cost less
than loading the parser that guards use.
"""

import os
import re
from itertools import pairwise

WORD = r"""(?:[^\s;&|()<>'"\\`]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")++"""
TOKEN = re.compile(rf"#[^\n]*|(&?\d?>[>|]?&?)|([;&|()`\n])|({WORD})", re.DOTALL)
QUOTING = re.compile(r"""'([^']*)'|"([^"]*)"|\\([\s'"()$&;])""")
HERE_DOCUMENT = re.compile(
    r"""(?<!<)<<-?[ \t]*['"\\]?(\w++)['"]?([^\n]*+)\n?(.*?)(?:^\t*\1$|\Z)""",
    re.DOTALL | re.MULTILINE,
)
IN_CODE = re.compile(r"[\w@~+./\\-]+")
PREFIX = re.compile(r"\w+=.*|-.*|[{!]|sudo|env|time|command|xargs|git|do|then|else|if", re.DOTALL)
CHANGES_ALL = re.compile(
    r"tee|mv|rm|rmdir|touch|mkdir|truncate|sponge|(?:set|add|clear)-content|out-file"
    r"|(?:new|remove|move|rename)-item"
)
CHANGES_LAST = re.compile(r"cp|ln|install|rsync|copy-item")
EDITS = re.compile(r"patch|apply|restore|ed|dd")
EDITS_WITH_I = re.compile(r"g?sed|perl|ruby|g?awk|yq|clang-format")
EDITING_FLAG = re.compile(r"--(?:write|fix|in-?place|output)\b.*|-delete")
INTERPRETER = re.compile(r"python[\d.]*|py|node|ruby|perl|php|(?:ba|z)?sh|pwsh|powershell")
READERS = (
    *("cat", "cd", "cut", "date", "df", "diff", "du", "echo", "egrep", "file", "find", "grep"),
    *("head", "jq", "ls", "nl", "printf", "ps", "pwd", "rg", "sed", "sleep", "stat", "tail"),
    *("test", "tr", "tree", "true", "wc", "which"),
)
GIT_WRITES = {"apply", "rm", "mv", "checkout", "restore"}
GIT_BRINGS_BACK = {"stash", "merge", "rebase", "cherry-pick", "pull", "reset", "revert", "am"}
"""What these put into the working tree was written earlier, or by someone else."""
MOST_WORDS = 400
MOST_FILES = 50


def files_in(line: str, cwd: str) -> "tuple[list[str], list[str]]":
    """All that it names, and those that it may change, as full paths."""
    documents: list[str] = []

    def set_aside(found: "re.Match[str]") -> str:
        documents.append(found[3])
        return f" \0{len(documents) - 1} {found[2]}"

    named: list[str] = []
    changed: list[str] = []
    changes_unknown = False
    for words, targets in _commands(HERE_DOCUMENT.sub(set_aside, line.replace("\0", ""))):
        fed = [documents[int(word[1:])] for word in words if word.startswith("\0")]
        words = [word for word in words if not word.startswith("\0")]
        start = next((n for n, word in enumerate(words) if not PREFIX.fullmatch(word)), len(words))
        program, arguments = _program("".join(words[start : start + 1])), words[start + 1 :]
        if program in ("cd", "pushd", "set-location") and arguments:
            cwd = _full(arguments[-1], cwd)
            continue
        operands = [word for word in arguments if not word.startswith("-")]
        values = [word.rpartition("=")[2] for word in words if "=" in word or word[:1] != "-"]
        maybe: list[str] = []
        if CHANGES_ALL.fullmatch(program):
            targets += operands
        elif CHANGES_LAST.fullmatch(program) and operands:
            inside = (os.path.join(operands[-1], os.path.basename(one)) for one in operands[:-1])
            targets += inside if os.path.isdir(_full(operands[-1], cwd)) else operands[-1:]
        elif _edits(program, arguments):
            maybe = values + [re.sub("^[ab]/", "", one) for one in IN_CODE.findall("\n".join(fed))]
        elif any(INTERPRETER.fullmatch(_program(word)) for word in words):
            inline = [code for flag, code in pairwise(words) if _runs(flag)]
            maybe = IN_CODE.findall("\n".join(fed + inline))
        is_piped = "xargs" in words and (bool(maybe) or bool(CHANGES_ALL.fullmatch(program)))
        changes_unknown |= is_piped or any(word.startswith("$") for word in targets + maybe)
        changed += (_full(word, cwd) for word in targets if word[:1] not in ("", "$"))
        changed += _files(maybe, cwd, may_be_new=True)
        named += _files(values, cwd, may_be_new=False)
    changed = _distinct(changed + named * changes_unknown)
    return _distinct(changed + named), changed


def is_worth_watching(line: str) -> bool:
    """Whether it may change a file, in a way that would be its author's doing."""
    may_write = len(line) > MOST_WORDS or "$(" in line or "`" in line
    for words, targets in _commands(HERE_DOCUMENT.sub(r"\2", line) if "<<" in line else line):
        program, *arguments = words or ["true"]
        if program == "git" and not GIT_BRINGS_BACK.isdisjoint(arguments):
            return False
        reads = program in READERS or (program == "git" and GIT_WRITES.isdisjoint(arguments))
        runs = any(word.startswith(("-exec", "-ok")) for word in arguments)
        may_write |= (
            not reads or runs or _edits(program, arguments) or bool({*targets} - {os.devnull})
        )
    return may_write


def _commands(line: str) -> "list[tuple[list[str], list[str]]]":
    """The words of each simple command, and the files that its output goes to."""
    commands: list[tuple[list[str], list[str]]] = [([], [])]
    redirect = ""
    for operator, separator, word in TOKEN.findall(line.replace("\\\n", " "))[:MOST_WORDS]:
        if separator:
            commands.append(([], []))
        elif word and not redirect.endswith("&"):
            plain = QUOTING.sub(lambda found: "".join(found.groups("")), word)
            commands[-1][bool(redirect)].append(plain)
        redirect = operator
    return commands


def _program(word: str) -> str:
    return os.path.basename(word).lower().removesuffix(".exe")


def _runs(flag: str) -> bool:
    return flag.lower() in ("-c", "-e", "-lc", "--eval", "-command")


def _edits(program: str, arguments: "list[str]") -> bool:
    if EDITS.fullmatch(program) or any(map(EDITING_FLAG.fullmatch, arguments)):
        return True
    if EDITS_WITH_I.fullmatch(program):
        return any(re.match(r"-[a-zA-Z\d]{0,4}i", word) for word in arguments)
    run = next((arguments[n + 1 :] for n, word in enumerate(arguments) if word == "-exec"), None)
    return bool(run and (CHANGES_ALL.fullmatch(run[0]) or _edits(run[0], run[1:])))


def _files(words: "list[str]", cwd: str, *, may_be_new: bool) -> "list[str]":
    """Any word could be a file's name, so it must exist, or look like one in a folder that does."""
    found = []
    for word in list(dict.fromkeys(filter(None, words)))[:MOST_WORDS]:
        path = _full(word, cwd)
        has_suffix = os.path.splitext(word)[1][1:].isalnum()
        is_likely = has_suffix and (may_be_new or "*" in word)
        if path != cwd and os.path.exists(os.path.dirname(path) if is_likely else path):
            found.append(path)
    return found


def _full(word: str, cwd: str) -> str:
    return os.path.normpath(os.path.join(cwd, os.path.expanduser(word)))


def _distinct(paths: "list[str]") -> "list[str]":
    return [path for path in dict.fromkeys(paths) if path != os.devnull][:MOST_FILES]
