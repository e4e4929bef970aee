"""The extractor that needs no Claude: the rules, and statements that contradict an entry."""

import re
from collections.abc import Iterator, Sequence

import msgspec

from claude_mem.capture.candidate import Candidate, new_candidate
from claude_mem.capture.extractors import Extractor
from claude_mem.capture.extractors.rules import lexicon
from claude_mem.capture.extractors.rules.clauses import (
    clauses_of,
    extent_of,
    masked,
    split,
    statement_of,
)
from claude_mem.capture.extractors.rules.extraction import (
    LONGEST_CHAT,
    candidates_of,
)
from claude_mem.capture.extractors.rules.sentences import standing_sentences
from claude_mem.capture.sources.messages import Message
from claude_mem.capture.stack import TECHNOLOGY, identify
from claude_mem.core.age import is_old_news
from claude_mem.core.entry import SPEAKER, Entry, Record
from claude_mem.core.languages import phrases
from claude_mem.core.phrases import Phrases, any_of
from claude_mem.core.protocols import Store
from claude_mem.core.scripts import as_listed
from claude_mem.core.terms import terms_of
from claude_mem.core.text import HAS_UNSPACED, speaker_of
from claude_mem.index.index import Index
from claude_mem.write.compare import SETTINGS, Relation, relate

LONGEST_CORRECTION = 300
NEIGHBOURS = 8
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
PLACED = re.compile(
    r"(?P<subject>.+?)(?:(?: is| are| was| has)? (?:(?P<name>called|named|renamed(?: to)?)"
    r"|(?:(?<=is )|(?<=are )|lives? |runs? )(?:in|on|at)|moved to) "
    r"|(?P<name_zh>(?:改名?)?叫)|住?在|[改搬挪]到) ?(?P<value>\S+(?: \S+)?)"
)
"""A thing has one name and one place or time, whatever word that is."""
VALUE = re.compile(
    r"(?P<figure>(?<![A-Za-z])\d(?:[\d.,:]*\d)?(?: ?(?:[KMGT]i?B|ms|s|[ap]m|%)(?![A-Za-z]))?)"
    r"|(?P<name>`[^`]+`|(?<=\w )[A-Z][\w.+#-]*\w|[A-Za-z]\w*(?:[./_-]\w+)+"
    r"|^[A-Z][a-z]+(?= is (?:the|our) )|(?:周|星期)[一二三四五六日天])",
    re.ASCII,
)


class LocalExtractor(Extractor):
    """What the rules find in each of the user's turns, and then what that turn corrects."""

    def __init__(self, store: Store, index: Index) -> None:
        self._store = store
        self._index = index

    def extract(self, turns: Sequence[Message]) -> Iterator[Candidate]:
        for turn in turns:
            yield from _with_corrections(turn, self._store, self._index)


def _with_corrections(turn: Message, store: Store, index: Index) -> Iterator[Candidate]:
    """What the rules find in a cleaned turn, and then what it corrects."""
    found = candidates_of(turn)
    yield from (one for one in found if one.is_asked)
    corrections = []
    if turn.role == "user" and len(turn.text) <= LONGEST_CHAT:
        for sentence in standing_sentences(turn.text):
            is_kept = any(one.is_asked and sentence.text in one.quote for one in found)
            if not (is_kept or sentence.is_item) and (
                one := _correction(sentence.text, turn, store, index)
            ):
                corrections.append(one)
    quotes = {one.quote for one in corrections}
    yield from (one for one in found if not one.is_asked and one.quote not in quotes)
    yield from corrections


def _correction(sentence: str, turn: Message, store: Store, index: Index) -> Candidate | None:
    if not (statement := _plain_statement(sentence)):
        return None
    is_marked = bool(CHANGE.search(masked(sentence)))
    snapshot = store.snapshot(may_lag=True)
    near = [one.record for one in index.neighbours(snapshot, statement, NEIGHBOURS)]
    pending = (one for one in snapshot.inbox if snapshot.status(one) == "pending")
    waiting = {str(one.entry.source.get("corrects")): one for one in pending}
    live = (one for one in near if snapshot.status(one) == "live" and one.entry.type != "task")
    speaker, new = speaker_of(turn.role, turn.name), as_listed(statement)
    corrected = [
        one
        for one in live
        if one.entry.source.get(SPEAKER, speaker) == speaker
        for old in [as_listed(one.entry.content.removeprefix(f"{speaker}: "))]
        if _is_contradicted(old, new, is_marked=is_marked)
        # To say an entry again is to take back the correction that waits for it.
        or (_name(one) in waiting and relate(old, new) is Relation.SAME)
    ]
    # A new value that fits several entries says of none that it is the one.
    if not corrected or (len(corrected) > 1 and not _dropped_in(new)):
        return None
    name = _name(corrected[0])
    older = [waiting[name]] if name in waiting else []
    said = Entry(statement, created_at=turn.at)
    if any(is_old_news(said, one, snapshot.now) for one in (corrected[0], *older)):
        return None
    candidate = new_candidate(
        Entry(statement, corrected[0].entry.type),
        quote=sentence,
        confidence=None,
        is_asked=False,
        is_shared=False,
        is_general=False,
    )
    replaces = tuple(one.id for one in older)
    return msgspec.structs.replace(candidate, corrects=name, replaces=replaces).said_in(turn)


def _name(record: Record) -> str:
    return f"{record.scope}/{record.id}"


def _plain_statement(sentence: str) -> str:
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


def _is_contradicted(old: str, new: str, *, is_marked: bool) -> bool:
    """This only suggests, so a word like "now" is ground for more than `relate` finds."""
    if not is_marked:
        return relate(old, new) is Relation.REPLACES
    if dropped := _dropped_in(new):
        mentions = (one for one in _parts(old) if dropped <= set(terms_of(one)))
        return any(not lexicon.FORBIDS.search(one) and not CHANGE.search(one) for one in mentions)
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


def _dropped_in(statement: str) -> set[str]:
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
