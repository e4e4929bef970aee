"""Claude through the user's own claude command, which needs no key."""

import json
import os
import shutil
import subprocess
import tempfile
from typing import Any

import msgspec

from claude_mem.core.settings import Settings
from claude_mem.core.text import one_line, shorten
from claude_mem.llm.call import (
    ANSWER_TOKENS,
    BAD_REQUEST_STATUSES,
    BadRequestError,
    NoReplyError,
    Question,
    Reply,
    tokens_in,
)
from claude_mem.privacy.redaction import redact

SMALL_MODEL = "haiku"
OWN_TOKENS = 1_000
"""What the command adds to a question."""
ONE_REQUEST = {
    "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(ANSWER_TOKENS),
    "CLAUDE_CODE_MAX_TURNS": "1",
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "MAX_STRUCTURED_OUTPUT_RETRIES": "1",
}
"""Left to itself, it may ask five times, each for 128,000 tokens."""
HOW_TO_ANSWER = "Answer only by calling your tool for structured output."


class _Result(msgspec.Struct):
    """What the command prints."""

    is_error: bool = False
    result: Any = None
    structured_output: Any = None
    errors: Any = None
    api_error_status: Any = None
    usage: dict[str, Any] | None = None
    by_model: dict[str, dict[str, Any]] | None = msgspec.field(default=None, name="modelUsage")

    @property
    def tokens(self) -> int:
        """`usage` leaves out the last request of a run that failed."""
        return max(tokens_in(self.usage), sum(map(tokens_in, (self.by_model or {}).values())))


def ask(question: Question, settings: Settings) -> Reply:
    finished = _run(question, settings)
    try:
        result = msgspec.json.decode(finished.stdout, type=_Result)
    except msgspec.DecodeError:
        result = _Result(True, (finished.stdout or finished.stderr).decode(errors="replace"))
    tokens = result.tokens
    # It can exit with 0 and print only an apology, which must never be taken for an answer.
    if not (finished.returncode or result.is_error or result.structured_output is None):
        return Reply(result.structured_output, tokens)
    said = shorten(one_line(redact(str(result.result or result.errors or "nothing"))), 200)
    if tokens:
        return Reply(None, tokens, f"{settings.claude_command} said: {said}")
    kind = BadRequestError if result.api_error_status in BAD_REQUEST_STATUSES else NoReplyError
    raise kind(f"{settings.claude_command} gave no answer, and said: {said}")


def _run(question: Question, settings: Settings) -> subprocess.CompletedProcess[bytes]:
    command = [
        _locate(settings.claude_command),
        "-p",
        "--safe-mode",  # No hooks run, so this call is not captured in its turn.
        *("--model", settings.claude_model or SMALL_MODEL),
        *("--tools", ""),
        *("--system-prompt", " ".join([*question.instructions.split(), HOW_TO_ANSWER])),
        "--no-session-persistence",
        *("--output-format", "json"),
        *("--json-schema", json.dumps(question.schema)),
    ]
    variables = {name: os.environ[name] for name in os.environ if name != "CLAUDE_PROJECT_DIR"}
    try:
        # In an empty folder, a cloned repo's settings have no say.
        with tempfile.TemporaryDirectory(prefix="cmem-") as folder:
            return subprocess.run(
                command,
                input=question.text.encode(),
                capture_output=True,
                cwd=folder,
                env=variables | ONE_REQUEST | {"CMEM_EXTRACTOR": "rules"},
                timeout=settings.claude_timeout,
            )
    except subprocess.TimeoutExpired as error:
        raise NoReplyError("Claude did not answer in time", may_be_billed=True) from error
    except OSError as error:
        raise NoReplyError(f"{command[0]} could not be run: {error.strerror}") from error


def _locate(name: str) -> str:
    """Never a relative path, which would be a file of the repo's."""
    found = shutil.which(os.path.expanduser(name))
    if found is None or not os.path.isabs(found):
        raise NoReplyError(f"{name} is not on PATH; claude_command may hold its full path")
    return found
