"""Takes a shell line apart into its simple commands. It runs only in the worker."""

import os
import re
from collections.abc import Iterator

from ast_grep_py import SgNode, SgRoot

from claude_mem.enforce.commands import UNKNOWN, Command, program_of

WRAPPERS = {
    # Each runs the command in its arguments. These options of its own take a value.
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "xargs": "-I -n -P -L -d -a -E -s",
    "timeout": "-k -s --signal --kill-after",
    "nice": "-n",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "time": "-f -o",
    "watch": "-n",
    "exec": "-a",
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "coproc"), ""),
}
SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
COMMANDS = ("command", "declaration_command", "unset_command")
SUBSHELLS = ("subshell", "command_substitution", "process_substitution", "function_definition")
REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
HERE_DOCUMENT = re.compile(
    r"""(?<!<)<<(-)?[ \t]*['"\\]?(?P<end>\w++)[^\n]*+\n"""
    r"(?P<body>(?s:.*?))(?=^(?(1)\t*)(?P=end)$)",
    re.MULTILINE,
)
NOT_THE_END = "\ue000"
LONGEST_SOURCE = 2_000


def commands_in(line: str, folder: str = "") -> list[Command]:
    root = SgRoot(HERE_DOCUMENT.sub(_kept_whole, line), "bash").root()
    reader = _Reader(root, folder)
    reader.read(root, [])
    return reader.commands


def _kept_whole(document: re.Match[str]) -> str:
    """The grammar ends one at any line that only begins like its last, so those are marked."""
    marked = re.sub(rf"(?m)^(?=[ \t]*{document['end']})", NOT_THE_END, document["body"])
    return document[0][: document.start("body") - document.start()] + marked


class _Reader:
    """Walks the tree in the order in which the shell would run it."""

    def __init__(self, root: SgNode, folder: str) -> None:
        self.commands: list[Command] = []
        self._folder = folder
        self._comments = {
            one.range().start.line: one.text() for one in root.find_all(kind="comment")
        }
        self._piped: str | None = None
        self._printed: str | None = None

    def read(self, node: SgNode, redirects: list[SgNode]) -> None:
        """The grammar hangs a command's `redirects` on the whole list or pipeline that it ends."""
        # A long chain of && is as deep as it is long, so this does not recurse into it.
        later: list[tuple[SgNode, list[SgNode]]] = [(node, redirects)]
        while later:
            node, redirects = later.pop()
            kind, children = node.kind(), node.children()
            if kind in COMMANDS:
                self._command(node, redirects)
                later += ((child, []) for child in reversed(children))
            elif kind in SUBSHELLS:
                folder = self._folder
                for child in children:
                    self.read(child, [])
                self._folder = folder
            elif kind == "redirected_statement":
                own = [child for child in children if child.kind() in REDIRECTS]
                if len(own) == len(children):
                    self._command(node, redirects)
                later += ((one, [] if one in own else own + redirects) for one in children[::-1])
            elif kind in ("|", "|&"):
                self._piped = self._printed
            else:
                is_group = kind == "compound_statement"
                later += (
                    (child, redirects if is_group or not n else [])
                    for n, child in enumerate(reversed(children))
                )

    def _command(self, node: SgNode, redirects: list[SgNode]) -> None:
        span = node.range()
        lines = range(span.start.line, span.end.line + 1) if self._comments else ()
        command = Command(
            words=[],
            source=node.text()[:LONGEST_SOURCE],
            folder=self._folder,
            outputs=[],
            input=self._piped,
            printed=None,
            comment=" ".join(self._comments.get(line, "") for line in lines).strip(),
        )
        for part in (*node.children(), *redirects):
            if part.kind() in REDIRECTS:
                _redirect(part, command)
            elif command["words"] or part.kind() != "variable_assignment":
                command["words"].append(_word(part))
        self._piped = self._printed = None
        for words in _unwrapped(command["words"]):
            self._run(command | {"words": words})

    def _run(self, command: Command) -> None:
        name, *arguments = command["words"] or [":"]
        program = program_of(name)
        self._printed = command["printed"] = _printed(program, arguments, command["input"])
        self.commands.append(command)
        if program in ("cd", "pushd", "popd"):
            target = UNKNOWN if program == "popd" or arguments == ["-"] else ["~", *arguments][-1]
            self._folder = os.path.join(self._folder, os.path.expanduser(target))
        elif script := _script(program, arguments, command["input"]):
            for inner in commands_in(script.replace(UNKNOWN, ""), self._folder):
                self.commands.append(inner | {"comment": inner["comment"] + command["comment"]})


def _redirect(node: SgNode, command: Command) -> None:
    parts = [part for part in node.children() if part.kind() != "file_descriptor"]
    if node.kind() == "heredoc_redirect":
        for part in parts:
            if part.kind() == "heredoc_body":
                command["input"] = part.text().replace(NOT_THE_END, "")
            elif part.kind() == "file_redirect":
                _redirect(part, command)
            elif part.kind() in ("word", "string", "raw_string", "concatenation"):
                command["words"].append(_word(part))
    elif len(parts) > 1:
        operator, target, *arguments = parts[0].kind(), *map(_word, parts[1:])
        command["words"] += arguments  # The grammar takes them for more targets.
        if operator == "<<<":
            command["input"] = f"{target}\n"
        elif operator in (">", ">>", ">|", "&>", "&>>") and not node.text().startswith("2"):
            command["outputs"].append((target, operator.endswith(">>")))


def _word(node: SgNode) -> str:
    """Without its quoting."""
    kind, text = node.kind(), node.text()
    if kind in ("command_name", "concatenation", "variable_assignment"):
        return "".join(map(_word, node.children()))
    if kind == "raw_string":
        return text[1:-1]
    if kind == "ansi_c_string":
        return _unescaped(text[2:-1])
    if kind == "string":
        is_plain = all(part.kind() == "string_content" for part in node.named_children())
        return UNKNOWN * (not is_plain) + re.sub(r'\\(["\\$`])|\\\n', r"\1", text[1:-1])
    return re.sub(r"\\(.)", r"\1", text) if node.is_leaf() else UNKNOWN + text


def _unwrapped(words: list[str]) -> Iterator[list[str]]:
    yield words
    program = program_of(words[0]) if words else ""
    if program == "find":
        starts = (n + 1 for n, word in enumerate(words) if word in ("-exec", "-execdir", "-ok"))
        for start in starts:
            end = next((n for n in range(start, len(words)) if words[n] in (";", "+")), None)
            yield from _unwrapped(words[start:end])
    elif program in WRAPPERS and words[1:2] not in (["-v"], ["-V"]):  # `command -v` only looks.
        start = 1
        while start < len(words) and re.fullmatch(r"(?s)-.*|\w+=.*|[\d.]+[smhd]?", words[start]):
            start += 1 + (words[start] in WRAPPERS[program].split())
        if words[start:]:
            yield from _unwrapped(words[start:])


def _script(program: str, arguments: list[str], fed: str | None) -> str | None:
    """The shell line that this command runs in turn."""
    if program == "eval":
        return " ".join(arguments)
    if program not in SHELLS:
        return None
    flag = next((n for n, word in enumerate(arguments) if re.fullmatch(r"-\w*c\w*", word)), None)
    operands = [word for word in arguments[flag or 0 :] if not word.startswith("-")]
    if flag is not None:
        return next(iter(operands), None)
    return None if operands else fed


def _printed(program: str, arguments: list[str], fed: str | None) -> str | None:
    if program == "tee" or (program == "cat" and arguments in ([], ["-"])):
        return fed
    if program == "echo":
        flags = arguments[0] if arguments and re.fullmatch("-[neE]+", arguments[0]) else ""
        text = " ".join(arguments[bool(flags) :]) + "\n" * ("n" not in flags)
        return _unescaped(text) if "e" in flags else text
    if program == "printf" and arguments:
        form, values = _unescaped(arguments[0]), iter(arguments[1:])
        rounds = -((1 - len(arguments)) // max(1, form.count("%s"))) if "%s" in form else 1
        return re.sub("%s", lambda _: next(values, ""), form * max(1, rounds))
    return "" if program in (":", "true") else None


def _unescaped(text: str) -> str:
    return re.sub(r"\\([nt\\'\"])", lambda one: {"n": "\n", "t": "\t"}.get(one[1], one[1]), text)
