"""Picks out the turns of a conversation that have not been taken in yet, and cleans them."""

import itertools
from collections.abc import Iterator

import msgspec

from claude_mem.capture import prose
from claude_mem.capture.progress import MOST_SEEN, Progress
from claude_mem.capture.sources.conversation import Conversation, Row
from claude_mem.capture.sources.messages import Message
from claude_mem.core.text import both_ends, digest_of
from claude_mem.privacy.redaction import redact

ROWS_LOOKED_AHEAD = 50
LONGEST_REPLY = 1_500
"""The assistant's words only tell what the user's refer to."""


class TurnCursor:
    def __init__(self, conversation: Conversation, progress: Progress, *, is_free: bool) -> None:
        """`is_free` says that taking a turn twice costs nothing."""
        self._conversation = conversation
        self._progress = progress
        self._is_free = is_free
        self._seen = set(progress.seen)
        self.is_paused = False
        """Set it to stop at the end of the row. The next capture carries on from there."""

    def new_turns(self) -> Iterator[Message]:
        """A turn counts as taken in once the next one is asked for."""
        conversation, progress = self._conversation, self._progress
        start = progress.bookmarks.get(conversation.place)
        rows = conversation.rows(start, frozenset(self._seen))
        ahead = list(itertools.islice(rows, ROWS_LOOKED_AHEAD))
        again = self._said_again(ahead)
        for messages, bookmark in itertools.chain(ahead, rows):
            for message in messages:
                if self._was_seen_unstamped(message):
                    self._note(message.id, message)
                elif message is again or message.id not in self._seen:
                    name = self._unused(message.id) if message is again else message.id
                    yield msgspec.structs.replace(message, id=name, session=conversation.session)
                    self._note(name, message)
            if bookmark:
                progress.bookmarks[conversation.place] = bookmark
            if self.is_paused:
                return

    def _said_again(self, ahead: list[Row]) -> Message | None:
        """A caller that hands over only the latest turns gives no way to count repeats.

        Its "30 s" after "30 s" and "60 s" is a third turn, and not the first one again.
        """
        by_user = [one for messages, _ in ahead for one in messages if one.role == "user"]
        if len(ahead) == ROWS_LOOKED_AHEAD or not by_user or by_user[-1].id not in self._seen:
            return None
        *earlier, last = by_user
        if last.at:  # Said again, it would have another time and so another id.
            return None
        if not earlier and self._is_free and not self._conversation.is_named:
            return last
        latest = self._progress.latest
        comes_next = not earlier or digest_of(earlier[-1].text) == latest
        return last if comes_next and not last.session and digest_of(last.text) != latest else None

    def _was_seen_unstamped(self, message: Message) -> bool:
        """An id from words alone stands for one named or dated message: the first that asks."""
        if message.id in self._seen or message.plain_id not in self._seen:
            return False
        if (claim := f"{message.plain_id} claimed") in self._seen:
            return False
        self._progress.seen.append(claim)
        self._seen.add(claim)
        return True

    def _unused(self, name: str) -> str:
        while name in self._seen:
            name = digest_of(name, 12)
        return name

    def _note(self, name: str, message: Message) -> None:
        progress = self._progress
        progress.seen.append(name)
        self._seen.add(name)
        if message.role == "user":
            progress.latest = digest_of(message.text)
        if len(progress.seen) > 2 * MOST_SEEN:
            del progress.seen[:-MOST_SEEN]
            self._seen = set(progress.seen)


def cleaned(turn: Message, *, contacts: bool) -> Message:
    """Only what its writer said: no secrets, and nothing pasted or injected."""
    text = prose.own_words(prose.said(turn.text, contacts=contacts))
    text = both_ends(text, LONGEST_REPLY) if turn.role == "assistant" else text
    name = turn.name and redact(turn.name, contacts=contacts)
    text = "" if text == prose.PASTED else text
    return Message(turn.id, turn.role, text, turn.session, turn.at, name or None)
