"""Notes each recall: the use of its memories, its tokens, and why each was given."""

from collections.abc import Sequence
from typing import Literal

from claude_mem.core.entry import Record, utc_now
from claude_mem.core.protocols import UsageStore
from claude_mem.core.results import Logged, Reason, Recall
from claude_mem.core.settings import Settings
from claude_mem.core.text import estimate_tokens, one_line, shorten
from claude_mem.episodes.withdrawals import is_withheld
from claude_mem.privacy.redaction import redact, without_private

REDACTED_CHARACTERS = 1_000
"""Far more than is kept, so that no secret is cut out of its shape before it is looked for."""
KEPT_CHARACTERS = 200
MOST_REASONS = 20


class RecallLog:
    """Writes one user's log of recalls."""

    def __init__(self, usage: UsageStore, settings: Settings) -> None:
        self._usage = usage
        self._settings = settings

    def note(
        self,
        kind: Literal["prompt", "briefing", "file", "error"],
        subject: str,
        recall: Recall,
        used: Sequence[Record],
        session: str | None,
    ) -> None:
        """A prompt that brought nothing is only counted: its words are of no use to anyone.

        Session notes never reach the disk, and neither does a prompt that was about one.
        """
        if kind != "prompt" and not recall.text:
            return
        groups = [(hit, True) for hit in recall.relevant] + [
            (hit, False) for hit in recall.standing
        ]
        reasons = [
            Reason(hit.id, hit.scope, is_relevant, hit.score, hit.parts, hit.routes)
            for hit, is_relevant in groups[:MOST_REASONS]
            if hit.scope != "session"
        ]
        may_keep = kind != "prompt" or (self._settings.episode_days and not is_withheld(subject))
        is_quoted = used and may_keep and all(record.scope != "session" for record in used)
        logged = Logged(
            at=utc_now().replace(microsecond=0),
            kind=kind,
            subject=self._redacted(subject) if is_quoted and self._settings.log_size else "",
            session=session,
            gate=recall.gate,
            tokens=estimate_tokens(recall.text),
            memories=reasons,
            episodes=[episode.id for episode in recall.episodes],
        )
        self._usage.note(logged, used, self._settings.log_size)

    def _redacted(self, text: str) -> str:
        opening = without_private(text)[:REDACTED_CHARACTERS]
        clean = redact(opening, contacts=self._settings.redact_contacts)
        return shorten(one_line(clean), KEPT_CHARACTERS)
