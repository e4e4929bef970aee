"""Takes conversations in whatever form they come, to capture now or in the background."""

import io
import os
import re
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias, cast

from claude_mem.capture.sources.conversation import of_file, of_messages, read_session_id
from claude_mem.capture.sources.messages import read_messages
from claude_mem.core.errors import InputError
from claude_mem.core.results import Outcome
from claude_mem.core.session import RECENT_TURNS, Sessions
from claude_mem.core.wait import Wait

if TYPE_CHECKING:
    from claude_mem.capture.background import Background, LaterOutcomes
    from claude_mem.capture.capturer import Capturer

Talk: TypeAlias = "Iterable[Any] | Mapping[str, Any] | str | os.PathLike[str] | BinaryIO"
Job: TypeAlias = Callable[[], list[Outcome]]

IS_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"(?=.*"(?:role|message)"\s*:).*[}\]]\s*\Z', re.DOTALL)
IS_FILE_NAME = re.compile(r"\S+\.jsonl?")


class CaptureQueue:
    """Its parts are loaded on first use, since most commands capture nothing."""

    def __init__(self, make_capturer: Callable[[], "Capturer"], sessions: Sessions) -> None:
        self._make_capturer = make_capturer
        self._sessions = sessions
        self._lock = threading.Lock()
        self._capturer: Capturer | None = None
        self._background: Background | None = None

    def prepare(
        self,
        talk: Talk,
        session_id: str | None,
        *,
        final: bool,
        dry_run: bool = False,
        wait: Wait = Wait.ALWAYS,
    ) -> Job:
        """Messages are read at once: bad ones are refused now, and the list may change later."""
        if isinstance(talk, io.TextIOBase):
            raise InputError('Open the file in binary mode ("rb"), or pass its Path.')
        if isinstance(talk, str) and IS_FILE_NAME.fullmatch(talk):
            raise InputError("Text is read as a dialogue. For a file, pass its Path.")
        if isinstance(talk, str) and IS_JSON.match(talk):
            talk = io.BytesIO(talk.encode(errors="replace"))
        if isinstance(talk, os.PathLike) or hasattr(talk, "readline"):

            def capture_file() -> list[Outcome]:
                with of_file(cast("BinaryIO", talk), session_id) as conversation:
                    return self._get_capturer().capture(
                        conversation, final=final, dry_run=dry_run, wait=wait
                    )

            return capture_file
        messages = read_messages(talk)
        conversation = of_messages(messages, session_id)
        if session_id is not None and not dry_run:
            recent = ((message.role, message.text) for message in messages[-RECENT_TURNS:])
            self._sessions.get(session_id).catch_up(recent)
        return lambda: self._get_capturer().capture(
            conversation, final=final, dry_run=dry_run, wait=wait
        )

    def now(self, job: Job) -> list[Outcome]:
        """After what is queued, or an earlier turn could overrule a later one."""
        if self._background:
            self._background.wait()
        return job()

    def later(self, job: Job) -> "LaterOutcomes":
        from claude_mem.capture.background import Background

        with self._lock:
            self._background = self._background or Background()
        return self._background.submit(job)

    def flush(self, *, retry: bool = False) -> list[Outcome]:
        if self._background:
            self._background.flush()
        return self._get_capturer().retry() if retry else []

    def end(self, session_id: str) -> list[Outcome]:
        self._sessions.end(read_session_id(session_id))
        return self.now(lambda: self._get_capturer().finish([session_id]))

    def close(self, *, final: bool) -> None:
        if self._background:
            self._background.close()
        if self._capturer and final:
            self._capturer.finish_own()
        self.flush()

    def _get_capturer(self) -> "Capturer":
        with self._lock:
            self._capturer = self._capturer or self._make_capturer()
            return self._capturer
