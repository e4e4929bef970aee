"""The cmem command."""

import io
import logging
import os
import sys
from typing import TYPE_CHECKING

from claude_mem.errors import MemError

if TYPE_CHECKING:
    import click


def command_group() -> "click.Group":
    from claude_mem.frontends.cli import capturing, changing, maintaining, reading, reviewing
    from claude_mem.frontends.cli.app import cmem

    for module in (capturing, changing, maintaining, reading, reviewing):
        for command in module.COMMANDS:
            cmem.add_command(command)
    return cmem


def main() -> None:
    from claude_mem.frontends.cli.output import NoticeHandler, complain

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("claude_mem")
    logger.addHandler(NoticeHandler())
    logger.setLevel(logging.INFO)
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
