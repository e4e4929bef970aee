"""The prompts that led to an entry, or after which Claude fetched it, serve as its cues.

They are read from the kept conversations when they are needed. So they never reach git, and
whatever removes a conversation's words removes them too.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from claude_mem.core.entry import Record
from claude_mem.core.snapshot import Snapshot
from claude_mem.core.text import both_ends
from claude_mem.episodes.record import EpisodeRecord
from claude_mem.episodes.words import subject_size, term_set

MOST_ENTRIES = 6
"""For one prompt, since each may have to be embedded."""
MOST_CUES = 3
PROMPTS_BEFORE = 2
"""The last one is often a correction, and the one before it the request."""
CUE_CHARACTERS = 200
LEAST_SUBJECT = 1.5
"""A prompt that says less, such as "fix the tests", would bring its entry to many others."""


def cues_from(
    jobs: Iterable[EpisodeRecord], snapshot: Snapshot
) -> list[tuple[Record, tuple[str, ...]]]:
    """Live entries with their cues. One that was superseded leaves its cues to what replaced it."""
    found: dict[int, dict[str, None]] = {}
    for job in jobs:
        for old, prompt in _prompts_before_entries(job, snapshot):
            for record in (old, *snapshot.heads(old)):
                if snapshot.status(record) == "live":
                    found.setdefault(record.key, {})[prompt] = None
    cued = list(found.items())[:MOST_ENTRIES]
    return [(snapshot.records[key], tuple(sorted([*cues][:MOST_CUES]))) for key, cues in cued]


def _prompts_before_entries(job: EpisodeRecord, snapshot: Snapshot) -> Iterator[tuple[Record, str]]:
    prompts: list[str] = []
    for turn in job.turns:
        records = snapshot.made_from(job.session, {turn.id})
        if turn.saved or turn.fetched:
            records += snapshot.with_ids((*turn.saved, *turn.fetched))
        if records:
            telling = (one for one in reversed(prompts) if _has_a_subject(one))
            for prompt in islice(telling, PROMPTS_BEFORE):
                yield from ((record, prompt) for record in records)
        if turn.role == "user":
            prompts.append(both_ends(turn.text, CUE_CHARACTERS))


def _has_a_subject(prompt: str) -> bool:
    return subject_size(term_set(prompt)) >= LEAST_SUBJECT
