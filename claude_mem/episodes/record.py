"""One episode with its words, as read from its conversation's file or from git."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from claude_mem.core.conversation import Header, Turn
from claude_mem.core.results import Episode, Utterance
from claude_mem.core.text import shorten, speaker_of
from claude_mem.episodes.documents import Document
from claude_mem.repo.commits import Commit

LONGEST_TITLE = 100
MOST_PATHS = 40


@dataclass(frozen=True)
class EpisodeRecord:
    """An indexed episode with its turns."""

    document: Document
    turns: Sequence[Turn]
    """A commit's message is its one turn."""
    header: Header | None = None
    commit: Commit | None = None
    reverted_by: Commit | None = None
    reply: Turn | None = None
    """What followed a job that ends on a proposal. It may overrule it in quite other words."""

    @property
    def session(self) -> str | None:
        return self.header.session if self.header else None

    @property
    def title(self) -> str:
        opening = self.commit.subject if self.commit else self.turns[0].text[: 10 * LONGEST_TITLE]
        return shorten(" ".join(opening.split()), LONGEST_TITLE)

    def episode(self, text: str, turn: Turn | None = None, **details: Any) -> Episode:
        paths = dict.fromkeys(path for one in self.turns for path in one.edited)
        if turn and not self.commit:
            details |= {"turn": turn.id, "role": turn.role, "name": turn.name}
        return Episode(
            id=self.document.id,
            kind="commit" if self.commit else "conversation",
            at=turn.at if turn else datetime.fromtimestamp(self.document.at, UTC),
            text=text,
            title=self.title,
            session=self.session,
            commit=self.commit.hash if self.commit else None,
            branch=self.document.branch,
            paths=list(paths)[:MOST_PATHS],
            reverted_by=self.reverted_by.hash if self.reverted_by else None,
            resume=self._resume(),
            **details,
        )

    def whole(self) -> Episode:
        if self.commit:
            return self.episode(self.commit.text)
        turns = [
            Utterance(id=turn.id, role=turn.role, name=turn.name, at=turn.at, text=turn.text)
            for turn in self.turns
        ]
        text = "\n\n".join(
            f"{speaker_of(turn.role, turn.name)}: {turn.text}" for turn in self.turns
        )
        return self.episode(text, turns=turns)

    def _resume(self) -> str | None:
        """Claude Code finds a conversation only from the folder that it began in."""
        if not (self.header and self.header.folder) or self.header.session.startswith("-"):
            return None
        resume = shlex.join(["claude", "--resume", self.header.session])
        return f"cd {shlex.quote(self.header.folder)} && {resume}"
