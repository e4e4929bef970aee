"""Tells by its words whether a sentence contradicts the statement of an entry."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from claude_mem.capture.extractors.rules import lexicon
from claude_mem.capture.extractors.rules.clauses import (
    clauses_of,
    extent_of,
    masked,
    split,
    statement_of,
)
from claude_mem.capture.stack import TECHNOLOGY, identify
from claude_mem.core.languages import phrases
from claude_mem.core.phrases import Phrases, any_of
from claude_mem.core.scripts import as_listed
from claude_mem.core.terms import terms_of
from claude_mem.core.text import HAS_UNSPACED
from claude_mem.write.compare import SETTINGS, Relation, relate

LONGEST_CORRECTION = 300
LEAST_SHARE = 1 / 3
"""Of the other words in the entry's clause. With fewer, the two only have a word in common."""

CHANGE = phrases(lambda language: language.changed)
DROPS = any_of(
    r"^we(?:'ve| have|'re| are)? (?:no longer us(?:e|ing)|stopped using|dropped|(?:switched|moved"
    r"|migrated) (?:away )?(?:from|off)) (.+?)(?: (?:to|and|in favou?r of) .*)?$",
    r"^we (?:don'?t|do not) use (.+?) any ?more\b",
    r"^(?:我们|咱们)?(?:现在|已经?)*(?:不再使?用(.+?)了?$|不用(.+?)了$|从(.+?)(?:换|改"
    r"|迁移?)[成到为用])",
)
APOLOGISES = Phrases("oops, i was wrong, my mistake/bad, [我] 说/记 错了")
IS = any_of(r" (?:is|are|uses?|runs?|lives?|goes|go) |是|为|用")
NO_STATEMENT = any_of(
    r"^(?:i|you|it|they|he|she|there|now)\b(?! (?:the|we|our|live)\b)|^[我你](?![们的搬住])",
    r"\b(?:also|too|as well|another|if|when|unless|should|will|needs? to|want|let'?s|still|but)\b"
    r"|也|还|如果|应该|[需想]要|打算|[吧下]$",
    r"^(?!.*(?:了|已|现在|决定)).*[改换调升降][成为到用]",
)
"""It adds a second value, supposes, wishes or complains. Without 了, 改成 is an order."""
WAS_SET = any_of(r"we(?:'ve| have)? \w+ed (?P<subject>the \w+(?: \w+){0,3}) to (?P<value>\S+)\.")
"""It says what the thing is now."""
PLACED = re.compile(
    r"(?P<subject>.+?)(?:(?: is| are| was| has)? (?:(?P<name>called|named|renamed(?: to)?)"
    r"|(?:(?<=is )|(?<=are )|lives? |runs? )(?:in|on|at)|moved to) "
    r"|(?P<name_zh>(?:改名?)?叫)|住?在|[改搬挪]到) ?(?P<value>\S+(?: \S+)?)"
)
"""A thing has one name and one place or time, whatever word that is."""
FIGURE = r"(?P<figure>(?<![A-Za-z])\d(?:[\d.,:]*\d)?(?: ?(?:[KMGT]i?B|ms|s|[ap]m|%)(?![A-Za-z]))?)"
VALUE = re.compile(
    rf"{FIGURE}|(?P<name>`[^`]+`|(?<=\w )[A-Z][\w.+#-]*\w|[A-Za-z]\w*(?:[./_-]\w+)+"
    r"|^[A-Z][a-z]+(?= is (?:the|our) )|(?:周|星期)[一二三四五六日天])",
    re.ASCII,
)
GIVES_A_FIGURE = any_of(
    r"(?P<objects>(?:actually|no|nope|sorry|correction|that['’]?s (?:wrong|outdated)"
    r"|不对|其实|更正)[,:，： ]*)*"
    r"(?:(?:it|that)(?:['’]?s| is) (?:actually |now )*|(?:现在|已经?|是|改[成为到]了?)* ?)"
    rf"{FIGURE} ?(?P<unit>(?!now)[a-z]+|(?!了)[一-鿿]{{1,2}}?)?(?: now|了)?"
    r"(?:[,，] ?(?:not|we|since|不是|我们)(?![a-z])[^?？]*)?[.!。！]*"
)
"""It does not say what it is the figure of: "actually, it's 50 MB now"."""
SCALE = re.compile(r"[kmgt]i?(?=b)|m(?=s)|[ap](?=m)")
"""What is left of a unit without this says what it measures: bytes, time or a share."""


class NewFigure(NamedTuple):
    """A figure that is given in place of another, with no word on what it is the figure of."""

    figure: str
    unit: str
    """If that is a word of its own, such as "seconds"."""

    @classmethod
    def of(cls, sentence: str) -> Self | None:
        found = GIVES_A_FIGURE.fullmatch(as_listed(sentence))
        if not (found and (found["objects"] or CHANGE.search(sentence))):
            return None
        return cls(found["figure"], found["unit"] or "")

    def in_place_of(self, old: str) -> str | None:
        """`old` with this figure, if it has just one of the kind."""
        peers = list(self._peers(old))
        if len(peers) != 1:
            return None
        is_new = _spelled(peers[0][0]) != _spelled(self.figure)
        return old[: peers[0].start()] + self.figure + old[peers[0].end() :] if is_new else old

    def answers(self, old: str, exchange: str) -> bool:
        """Whether the exchange said all that `old` says of its figure, and gave no other."""
        given = {_spelled(one[0]) for one in self._peers(exchange)}
        if not given or exchange.rstrip().endswith(("?", "？")):
            return False
        said = _other_words(as_listed(exchange), set())
        for part in _parts(as_listed(old)):
            subject = _other_words(re.sub(FIGURE, " ", part), set()) - set("是为的")
            if given == {_spelled(one[0]) for one in self._peers(part)}:
                return bool(subject) and subject <= said
        return False

    def _peers(self, text: str) -> Iterator[re.Match[str]]:
        """The figures that measure the same kind of thing."""
        unit = re.compile(rf" ?{re.escape(self.unit.rstrip('s'))}", re.IGNORECASE)
        for one in re.finditer(FIGURE, text := as_listed(text)):
            if _measure(one[0]) == _measure(self.figure) and unit.match(text, one.end()):
                yield one


def plain_statement(sentence: str) -> str:
    """Most sentences end here, before the index is asked."""
    bare = masked(sentence)
    if len(bare) > LONGEST_CORRECTION or not (CHANGE.search(bare) or IS.search(bare)):
        return ""
    if any(veto.search(bare) for veto in (lexicon.QUESTION, lexicon.SUPPOSES, lexicon.TEMPORARY)):
        return ""
    clauses = clauses_of(sentence)
    if clauses and APOLOGISES.fullmatch(clauses[0].core):
        del clauses[0]
    chosen = extent_of(clauses, 0) if clauses else ()
    if not chosen or lexicon.TASK.search(chosen[0].core) or NO_STATEMENT.search(chosen[0].core):
        return ""
    return "" if lexicon.AT_HAND.search(CHANGE.sub("", chosen[0].core)) else statement_of(chosen)


def is_contradicted(old: str, new: str, *, is_marked: bool) -> bool:
    """This only suggests, so a word like "now" is ground for more than `relate` finds."""
    if not is_marked:
        return relate(old, new) is Relation.REPLACES
    if dropped := dropped_in(new):
        mentions = (one for one in _parts(old) if dropped <= set(terms_of(one)))
        return any(not lexicon.FORBIDS.search(one) and not CHANGE.search(one) for one in mentions)
    if done := WAS_SET.fullmatch(new):
        new = f"{done['subject']} is {done['value']}."
    if Relation.REPLACES in (relate(old, new), relate(old, CHANGE.sub("", new).strip(" ,"))):
        return True
    if _sets_another_word(old, CHANGE.sub("", new)):
        return True
    tests = (_changes_a_value, _moves_it, _swaps_a_technology, _denies)
    return any(test(was, now) for was in _parts(old) for now in _parts(new) for test in tests)


def _denies(old: str, new: str) -> bool:
    return bool(lexicon.FORBIDS.search(new)) and relate(old, new) is Relation.REPLACES


def _moves_it(old: str, new: str) -> bool:
    """The same thing has another name, place or time."""
    was, now = PLACED.fullmatch(old), PLACED.match(new.replace("现在", "").replace(" now ", " "))
    if not (was and now) or lexicon.FORBIDS.search(f"{old} {new}"):
        return False
    is_one_kind = bool(was["name"] or was["name_zh"]) == bool(now["name"] or now["name_zh"])
    before, after = (_other_words(one["subject"], set()) for one in (was, now))
    is_one_thing = after <= before if after else was["subject"].lower() == now["subject"].lower()
    values = [_other_words(one["value"].rstrip("了"), set()) for one in (was, now)]
    are_alike = len({any(map(str.isdigit, one["value"])) for one in (was, now)}) == 1
    return is_one_kind and is_one_thing and are_alike and bool(values[1] - values[0])


def _swaps_a_technology(old: str, new: str) -> bool:
    """For another that does the same job, as pnpm does npm's."""
    was, now = ({identify(one[0]) for one in TECHNOLOGY.finditer(text)} for text in (old, new))
    if {job for _, job in was - now}.isdisjoint(job for _, job in now - was):
        return False
    before, after = (_other_words(TECHNOLOGY.sub(" ", text), set()) for text in (old, new))
    return bool(after) and after <= before and not lexicon.FORBIDS.search(f"{old} {new}")


def _sets_another_word(old: str, new: str) -> bool:
    """A setting whose values no spelling marks as names, such as "master" and "main"."""
    (subject, _, was), (again, _, now) = (
        text.strip(" .,").partition(" is ") for text in (old, new)
    )
    is_setting = not (SETTINGS | {"default"}).isdisjoint(subject.lower().split())
    are_words = all(value.isalpha() and value.islower() for value in (was, now))
    return is_setting and are_words and was != now and terms_of(subject) == terms_of(again)


def dropped_in(statement: str) -> set[str]:
    found = (DROPS.match(part) for part in _parts(statement))
    return {term for one in found if one for term in terms_of(one[one.lastindex or 0])}


def _changes_a_value(old: str, new: str) -> bool:
    """Whether `new` says nothing but what `old` does, with another figure or another name."""
    was, now = _values(old), _values(new)
    kinds = {kind for kind, _ in now - was}
    if len(kinds) != 1 or not any(kind in kinds for kind, _ in was - now):
        return False
    before, after = _other_words(old, was - now), _other_words(new, now - was)
    is_alike = bool(lexicon.FORBIDS.search(old)) == bool(lexicon.FORBIDS.search(new))
    return is_alike and after <= before and len(after) >= max(1, LEAST_SHARE * len(before))


def _parts(text: str) -> Sequence[str]:
    clauses = (clause for sentence in split(text) for clause in clauses_of(sentence))
    return [clause.whole[clause.start :].rstrip(" ,;:.!，；：。！") for clause in clauses]


def _values(text: str) -> set[tuple[str | None, str]]:
    return {(found.lastgroup, found[0].casefold()) for found in VALUE.finditer(text)}


def _other_words(text: str, values: set[tuple[str | None, str]]) -> set[str]:
    """Chinese by the character, since a particle more or less changes the pairs."""
    rest = VALUE.sub(
        lambda one: " " if (one.lastgroup, one[0].casefold()) in values else one[0], text
    )
    terms = terms_of(CHANGE.sub(" ", rest))
    return {part for term in terms for part in (term if HAS_UNSPACED.match(term) else [term])}


def _spelled(figure: str) -> str:
    return figure.lower().replace(" ", "")


def _measure(figure: str) -> str:
    return SCALE.sub("", _spelled(figure).lstrip("0123456789.,:"))
