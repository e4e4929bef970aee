"""Gathers what a message's sentences yield, and lets a later one narrow it or take it back."""

from claude_mem.capture.rules import limits
from claude_mem.capture.rules.clauses import finished, in_sequence
from claude_mem.capture.rules.found import Found
from claude_mem.capture.rules.retractions import RETRACTS_ALL, takes_back_the_last
from claude_mem.capture.rules.sentences import Sentence

LONGEST_REVISED = 2_000


class Findings:
    def __init__(self) -> None:
        self._settled: list[Found] = []
        self._latest: list[Found] = []
        """What "except ..." or "scratch that" would refer to: one finding, or a whole list."""
        self._heading = ""

    def all(self) -> list[Found]:
        return [*self._settled, *self._latest]

    def revise_by(self, sentence: Sentence) -> bool:
        """True if the sentence is used up by that."""
        is_retraction = takes_back_the_last(sentence.text)
        if is_retraction and RETRACTS_ALL.search(sentence.clauses[0].bare):
            self._settled = []
        if not self._latest or not (is_retraction or self._is_narrowed_by(sentence)):
            return False
        if sentence.is_item:  # Within a list, it concerns the item above.
            self._settled += self._latest[:-1]
            del self._latest[:-1]
        narrowed = () if is_retraction else (_narrowed(one, sentence) for one in self._latest)
        self._latest = [one for one in narrowed if len(one.statement) <= LONGEST_REVISED]
        return not is_retraction

    def add(self, sentence: Sentence, found: Found | None) -> None:
        # A sentence that its neighbour took along is not kept a second time.
        if found and self._latest and self._latest[-1].quote in found.quote:
            self._latest.pop()
        if self._latest and not sentence.heading and sentence.text in self._latest[-1].quote:
            return
        is_same_list = bool(sentence.heading) and sentence.heading == self._heading
        if not is_same_list and (found or _moves_on(sentence)):
            self._settled += self._latest
            self._latest = []
        self._heading = sentence.heading
        if found:
            self._latest.append(found)

    def _is_narrowed_by(self, sentence: Sentence) -> bool:
        """An item such as "Only on Windows, use ..." is a rule of its own."""
        is_a_rule = sentence.is_item or sentence.signs.orders.search(sentence.clauses[-1].core)
        if is_a_rule and len(sentence.clauses) > 1:
            return False
        is_taken_along = sentence.text in self._latest[-1].quote
        words = sentence.text if sentence.text.startswith("(") else sentence.bare
        return not is_taken_along and limits.is_an_exception(words, sentence.signs)


def _narrowed(found: Found, exception: Sentence) -> Found:
    text = exception.text[1:].rstrip(").。）") if exception.text[0] in "(（" else exception.text
    statement = in_sequence(found.statement, finished(text, exception.signs))
    return Found(statement, found.sign, f"{found.quote} {exception.text}")


def _moves_on(sentence: Sentence) -> bool:
    signs = sentence.signs
    is_a_task = any(signs.requests.search(clause.core) for clause in sentence.clauses)
    return is_a_task or bool(signs.asks_a_question.search(sentence.bare))
