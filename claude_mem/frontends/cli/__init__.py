"""The cmem command. A hook runs before every prompt, so nothing is imported ahead of it."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import click

MODULES = (
    "capture",
    "clients",
    "entries",
    "episodes",
    "guards",
    "inbox",
    "search",
    "service",
    "store",
    "upkeep",
    "usage",
    "users",
)


def command_group() -> "click.Group":
    from importlib import import_module

    from claude_mem.frontends.cli.app import cmem

    for name in MODULES:
        for command in import_module(f"{__name__}.{name}").COMMANDS:
            cmem.add_command(command)
    return cmem


def main() -> None:
    # Or importing numpy starts a thread for each core, which spins for a tenth of a second.
    os.putenv("OPENBLAS_NUM_THREADS", "1")  # Not in os.environ, which is passed on to others.
    if _is_hook(sys.argv[1:]):
        from claude_mem.frontends.claude_code import hook

        hook.main()
    _run_command()


def _is_hook(arguments: list[str]) -> bool:
    """Whatever its flags: a parser would exit with 2, which erases the user's prompt."""
    words = (
        word
        for before, word in zip(["", *arguments], arguments, strict=False)
        if before != "-C" and not word.startswith("-")
    )
    return next(words, "") == "hook" and not {"-h", "--help"} & set(arguments)


def _run_command() -> None:
    import atexit
    import gc
    import io
    import logging

    from claude_mem.core.errors import MemError
    from claude_mem.frontends.cli.output import NoticeHandler, complain

    atexit.register(gc.freeze)  # Or Python's last act is to search all that was loaded for garbage.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("claude_mem")
    logger.addHandler(NoticeHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False  # The MCP SDK gives the root a handler of its own.
    try:
        command_group().main(prog_name="cmem", windows_expand_args=False)
    except (MemError, OSError) as error:
        complain(str(error))
        sys.exit(1)
    except Exception as error:
        if os.environ.get("CMEM_DEBUG"):
            raise
        complain(f"unexpected {type(error).__name__}: {error}. CMEM_DEBUG=1 shows where.")
        sys.exit(1)
