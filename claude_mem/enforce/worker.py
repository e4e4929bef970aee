"""The process in which the parsers run. It reads a job as a line of JSON, and answers each step."""

import faulthandler
import json
import sys
from collections.abc import Callable
from typing import Any

from claude_mem.enforce.search import PatternError, Source
from claude_mem.enforce.shell import commands_in


def main() -> None:
    for line in sys.stdin.buffer:
        job = json.loads(line)
        # This timer needs no interpreter lock, which the parsers never give up.
        faulthandler.dump_traceback_later(job["seconds"], exit=True)
        work: Callable[..., Any] = Source(*job["source"]).find if job["source"] else commands_in
        for step in job["steps"]:
            try:
                answer = work(*step)
            except PatternError as error:
                answer = str(error)
            sys.stdout.buffer.write(json.dumps(answer).encode() + b"\n")
            sys.stdout.buffer.flush()
        faulthandler.cancel_dump_traceback_later()
