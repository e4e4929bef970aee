"""Quick tests of a shell line, which say whether it is worth parsing for the guards.

With the service down every command pays for these, so this imports nothing.
"""

NOT_IN_A_WORD = dict.fromkeys(b"'\"\\")


def unquoted(line: str) -> str:
    """Quotes and backslashes are all that can stand inside a word."""
    return line.translate(NOT_IN_A_WORD)


def may_run_cmem(line: str) -> bool:
    bare = unquoted(line)
    return "cmem" in bare or "claude_mem" in bare


def may_add_a_guard(line: str) -> bool:
    return may_run_cmem(line) and any(w in unquoted(line) for w in ("--guard", "import", "copy"))
