"""What a caller asks of a search or a recall."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass

from claude_mem.core.entry import Record
from claude_mem.core.lineage import Name
from claude_mem.core.results import Episode, Item, Skip
from claude_mem.core.session import Session
from claude_mem.core.wait import Wait
from claude_mem.recall.episodes import Recipient
from claude_mem.recall.filters import Filter
from claude_mem.recall.rerank import Scored
from claude_mem.recall.routes import STANDING_GROUPS


@dataclass(frozen=True)
class Request:
    """One search or recall, as it was asked for."""

    text: str
    wanted: Filter
    session: Session
    files: Sequence[str] = ()
    explain: bool = False
    limit: int | None = None
    skip: Skip | None = None
    is_shown: Callable[[Item], bool] | None = None
    standing: Sequence[str] = STANDING_GROUPS
    briefed: Container[str] = ()
    """The marks of the standing memories that its reader has."""
    dry_run: bool = False
    session_id: str | None = None
    is_quoted: Callable[[Episode], bool] | None = None
    wait: Wait = Wait.ALWAYS
    confirmed: Container[Name] | None = None
    """If Claude has been asked, the memories that it found relevant."""
    learned_cues: Sequence[tuple[Record, tuple[str, ...]]] = ()

    @property
    def recipient(self) -> Recipient:
        return Recipient(self.session_id, self.is_quoted, self.wait)

    def allowed(self, ranked: list[Scored]) -> list[Scored]:
        return [
            one for one in ranked if self.confirmed is None or one.record.name in self.confirmed
        ]
