"""Second opinions from Claude. Each is optional, so a failure only means going without."""

import logging
from collections.abc import Sequence
from typing import Any, Literal

import msgspec

from claude_mem.core.errors import ModelError
from claude_mem.core.session import Turn
from claude_mem.core.text import both_ends, printable
from claude_mem.llm.call import INTEGER, TEXT, object_of, one_of
from claude_mem.llm.client import Claude, well_formed
from claude_mem.privacy.redaction import redact
from claude_mem.write.compare import Relation, figures_in

logger = logging.getLogger(__name__)

LONGEST_TEXT = 1_500
TURNS_SHOWN = 4
JUDGE = """\
You get a `new` statement and numbered `memories`. Give one item for each memory, with a verdict:
duplicate if both make the same claim and the memory says nothing more; update if they cannot both
be true, so that the new one replaces it; distinct if both can be true, such as for different
parts, environments or conditions, or if one adds detail. When in doubt, say unsure."""
REWRITE = """\
You get a user's `prompt` to an assistant, which is too vague to search notes with, and the `turns`
before it. Give one item: the prompt as a request that stands alone, in the user's language, with
its subject named. Add nothing that was not said. Give no item if it has no subject."""
CONFIRM = """\
You get a user's `prompt` to an assistant, and numbered `memories` that a search found for it. List
the numbers of those that the assistant should know in order to do this well. A shared word is not
enough."""


class _Verdict(msgspec.Struct):
    """How Claude finds a new statement to stand to one memory."""

    number: int
    verdict: Literal["duplicate", "update", "distinct", "unsure"]


class Adviser:
    """Asks Claude to compare statements, rewrite a prompt, or confirm a recall."""

    def __init__(self, claude: Claude) -> None:
        self._claude = claude

    def judge(self, new: str, olds: Sequence[str]) -> list[Relation]:
        schema = object_of(
            number=INTEGER, verdict=one_of("duplicate", "update", "distinct", "unsure")
        )
        items = self._ask(JUDGE, {"new": _cut(new), "memories": _numbered(olds)}, schema) or []
        verdicts = {one.number: one.verdict for one in well_formed(items, _Verdict)}
        return [_relation(verdicts.get(n), old, new) for n, old in enumerate(olds, 1)]

    def rewrite(self, prompt: str, turns: Sequence[Turn]) -> str | None:
        recent = [{"role": turn.role, "text": _cut(turn.text)} for turn in turns[-TURNS_SHOWN:]]
        items = self._ask(REWRITE, {"turns": recent, "prompt": _cut(prompt)}, TEXT) or []
        return _cut(printable(next(well_formed(items, str), ""))).strip() or None

    def confirm(self, prompt: str, memories: Sequence[str]) -> list[bool]:
        material = {"prompt": _cut(prompt), "memories": _numbered(memories)}
        items = self._ask(CONFIRM, material, INTEGER)
        return [items is None or number in items for number in range(1, len(memories) + 1)]

    def _ask(
        self, instructions: str, material: object, item: dict[str, Any]
    ) -> list[object] | None:
        try:
            return self._claude.ask(instructions, material, item)
        except ModelError as error:
            logger.warning("going on without Claude's opinion. %s", error)
            return None


def _relation(verdict: str | None, old: str, new: str) -> Relation:
    if verdict == "distinct":
        return Relation.APART
    if max(len(old), len(new)) > LONGEST_TEXT:  # It has not seen all of them.
        return Relation.ALIKE
    if verdict == "duplicate" and figures_in(old) == figures_in(new):
        return Relation.SAME
    return Relation.REPLACES if verdict == "update" else Relation.ALIKE


def _numbered(texts: Sequence[str]) -> list[dict[str, object]]:
    return [{"number": number, "content": _cut(text)} for number, text in enumerate(texts, 1)]


def _cut(text: str) -> str:
    """Redacted first: a cut could leave half a secret, or lose the tag that marks it private."""
    return both_ends(redact(text), LONGEST_TEXT)
