"""Finds the requests and standing orders in a user's message, and a few things to suggest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from claude_mem.capture.candidate import (
    Candidate,
    is_for_everywhere,
    is_for_the_team,
    new_candidate,
)
from claude_mem.capture.extractors.rules import lexicon
from claude_mem.capture.extractors.rules.clauses import (
    COLONS,
    Clause,
    clauses_of,
    extent_of,
    finished,
    in_sequence,
    is_its_remedy,
    is_work,
    masked,
    split,
    statement_of,
)
from claude_mem.capture.extractors.rules.sentences import Sentence, standing_sentences, under
from claude_mem.capture.kinds import kind_of
from claude_mem.capture.sources.messages import Message
from claude_mem.core.entry import Entry, Kind
from claude_mem.core.phrases import Phrases
from claude_mem.core.terms import terms_of

LONGEST_CHAT = 1_500
"""A longer message is mostly pasted or a task's brief, so only a request to remember counts."""
LONGEST_BARE = 250
"""In a longer one, a bare "never" is mostly about the job at hand, whose episode keeps it."""
LONGEST_ORDER = 300
LONGEST_STATEMENT = 1_000
MOST_CLAUSES = 60

SUGGESTED: dict[Phrases, Kind | None] = {
    lexicon.DECISION: "decision",
    lexicon.CUSTOM: None,
    lexicon.TASTE: "preference",
}


@dataclass(frozen=True)
class Found:
    """A statement to keep, and the words that it came from."""

    statement: str
    quote: str
    kind: Kind | None = None
    is_asked: bool = True


def candidates_of(turn: Message) -> list[Candidate]:
    """`turn` has been cleaned. The assistant's yields none."""
    if turn.role != "user":
        return []
    found = _found_in(standing_sentences(turn.text), turn.text)
    may_share = bool(found) and not lexicon.IS_CONFIDENTIAL.search(masked(turn.text))
    return [_candidate(one, may_share=may_share).said_in(turn) for one in found]


def _found_in(sentences: Sequence[Sentence], message: str) -> list[Found]:
    settled: list[Found] = []
    latest: list[Found] = []  # What "Except ..." would narrow: one rule, or a whole list.
    texts = ["", *(sentence.text for sentence in sentences), ""]
    is_chat = len(message) <= LONGEST_CHAT
    is_on_answers = is_chat and _asks_for_nothing_else(message)
    for at, sentence in enumerate(sentences):
        previous, text, following = texts[at : at + 3]
        if following and sentences[at + 1].request:
            following = ""
        if latest and not sentence.request and text in latest[-1].quote:
            continue
        if latest and _narrows(sentence, latest[-1]):
            reach = len(latest) - 1 if sentence.is_item else 0
            latest[reach:] = [_narrowed(one, text) for one in latest[reach:]]
            continue
        found = None
        if sentence.request:
            ask = lexicon.REQUEST.match(masked(text))
            found = _asked(text[ask.end() :] if ask else text, f"{sentence.request} {text}")
        elif ask := lexicon.REQUEST.search(masked(text)):
            found = _requested(text, ask, previous, following)
        elif is_chat and (len(message) <= LONGEST_BARE or sentence.is_item or _lasts(text)):
            found = _ordered(text, previous, is_on_answers=is_on_answers)
        if found and latest and latest[-1].quote in found.quote:
            latest.pop()
        is_same_list = at and "" != sentence.request == sentences[at - 1].request
        if latest and not is_same_list and (found or is_work(text)):
            settled, latest = settled + latest, []
        if found:
            latest.append(_in_its_setting(found, sentence, previous))
    return [one for one in settled + latest if len(one.statement) <= LONGEST_STATEMENT]


def _lasts(text: str) -> bool:
    """It says for how long, or for whom, it holds."""
    bare = masked(text)
    is_marked = lexicon.FROM_NOW_ON.search(bare) or lexicon.OF_EVERY_ANSWER.search(bare)
    return bool(is_marked) or is_for_the_team(bare) or is_for_everywhere(bare)


def _requested(text: str, ask: re.Match[str], previous: str, following: str) -> Found | None:
    """What is to be kept comes after the request or, failing that, stands next to it."""
    before, after = clauses_of(text[: ask.start()]), text[ask.end() :]
    is_question = text.endswith(("?", "？")) and not lexicon.IS_POLITE.search(ask[0])
    if is_question or any(lexicon.SUPPOSES.search(one.core) for one in before):
        return None
    if any(terms_of(one.core) for one in clauses_of(after)):
        limits = extent_of([*before, Clause("", 0, "")], len(before))[:-1]
        # In English, a name before a comma is whom it addresses: "Sam, remember ...".
        limit = "".join(c.whole for c in limits if c.is_a_setting or c.whole.strip()[-1] != ",")
        if _only_reminds(ask[0], after):
            return None
        return _asked(f"{limit.strip()}{' ' * limit.isascii()}{after.strip(' ?')}", text)
    nearby = [(previous, f"{previous} {text}"), (following, f"{text} {following}")]
    points_back = lexicon.POINTS_BACK.search(ask[0])
    places = [(text[: ask.start()], text), *(nearby[:1] if points_back else nearby[::-1])]
    return next((_asked(*place) for place in places if stands_alone(place[0])), None)


def _only_reminds(request: str, rest: str) -> bool:
    """As in "remember that script we wrote", which names a thing and states nothing."""
    if request.rstrip().endswith(COLONS):
        return False
    words = clauses_of(rest)[0].core
    if lexicon.RECALLS_A_THING.match(words):
        return not lexicon.HAS_ITS_OWN_VERB.search(words)
    is_a_name = words.split()[0].istitle()
    return request.endswith("that") and not (
        is_a_name or lexicon.MAY_BE_A_STATEMENT.search(rest.strip())
    )


def stands_alone(text: str) -> bool:
    """Unlike "good catch" or "that worked"."""
    words = masked(statement_of(clauses_of(text)))
    is_talk = lexicon.IS_A_REMARK.match(words)
    return len(set(terms_of(words))) > 1 and not (is_talk or lexicon.QUESTION.search(masked(text)))


def _asked(text: str, quote: str) -> Found | None:
    if not 0 < len(clauses := clauses_of(text)) <= MOST_CLAUSES:
        return None
    chosen = extent_of(clauses, 0)
    words, is_open = " ".join(one.core for one in chosen), lexicon.OPEN_TASK.search(masked(quote))
    is_reminder = lexicon.REMINDS.search(quote) and lexicon.AT_HAND.search(words)
    is_for_now = (
        lexicon.FOR_NOW if lexicon.REQUEST.search(masked(quote)) else lexicon.TEMPORARY
    ).search(words)
    is_passing = (is_reminder or is_for_now) and not lexicon.LASTS.search(quote)
    if (is_passing and not is_open) or lexicon.JUST_NOW.search(words):
        return None
    statement = statement_of(chosen)
    return Found(statement, quote, "task" if is_open else None) if terms_of(statement) else None


def _ordered(text: str, previous: str, *, is_on_answers: bool) -> Found | None:
    """A standing order or, failing that, something to suggest."""
    bare, clauses = masked(text), clauses_of(text)
    if len(clauses) > MOST_CLAUSES or lexicon.QUESTION.search(bare):
        return None
    cores = [clause.core for clause in clauses]
    orders = [lexicon.FROM_NOW_ON, lexicon.ORDER, lexicon.OF_EVERY_ANSWER]
    orders += [lexicon.OF_AN_ANSWER] if is_on_answers else []
    marks = (
        (at, sign) for at, c in enumerate(cores) for sign in (*orders, *SUGGESTED) if sign.search(c)
    )
    at, sign = next(marks, (0, lexicon.RULE_OR_RESULT))
    if sign is lexicon.RULE_OR_RESULT:
        if not sign.search(", ".join(cores)) or is_work(text) or is_work(previous):
            return None
    elif at and not clauses[at - 1].is_a_limit and lexicon.CONTRASTS.match(clauses[at].whole):
        return None
    chosen = extent_of(clauses, at)
    if at and len(chosen) == 1 and len(terms_of(statement_of(chosen))) < 2:
        chosen = clauses[at - 1 : at + 1]  # "Use tabs, from now on."
    context = [core for core in cores[:at] if not lexicon.TASK.search(core)]
    words = lexicon.FROM_NOW_ON.sub(" ", " ".join([*context, *(one.core for one in chosen)]))
    is_at_hand = sign is not lexicon.FROM_NOW_ON and any(
        lexicon.AT_HAND.search(one.core) for one in chosen if one.is_a_limit or one is clauses[at]
    )
    if is_at_hand or lexicon.SUPPOSES.search(words) or lexicon.TEMPORARY.search(words):
        return None
    statement, quote = statement_of(chosen), text
    is_on_talking = lexicon.ABOUT_TALKING.search(masked(statement))
    if lexicon.REFERS_BACK.search(masked(statement[:-1])) and not is_on_talking:
        if sign in SUGGESTED or len(terms_of(previous)) < 2 or is_work(previous):
            return None
        statement, quote = in_sequence(finished(previous), statement), f"{previous} {text}"
    if len(statement) > LONGEST_ORDER or not (is_on_talking or len(set(terms_of(statement))) > 1):
        return None
    if sign in SUGGESTED:
        return Found(statement, quote, SUGGESTED[sign], is_asked=False)
    # A standing order must open every conversation, however mildly it was put.
    return Found(statement, quote, "decision" if kind_of(statement) == "decision" else "constraint")


def _asks_for_nothing_else(message: str) -> bool:
    allowed = (lexicon.OF_AN_ANSWER, lexicon.OF_EVERY_ANSWER, lexicon.GIVES_A_REASON)
    cores = (
        clause.core
        for line in message.split("\n")
        for one in split(line)
        for clause in clauses_of(one)
    )
    return all(any(sign.search(core) for sign in allowed) for core in cores)


def _narrows(sentence: Sentence, rule: Found) -> bool:
    """Whether it is the rule's exception or remedy. Without it, the rule would be another."""
    bare, clauses = masked(sentence.text.strip("()（）")), clauses_of(sentence.text)
    is_a_rule = sentence.is_item or any(lexicon.ORDER.search(one.core) for one in clauses)
    vetoes = (lexicon.QUESTION, lexicon.REQUEST, lexicon.TEMPORARY)
    if (is_a_rule and len(clauses) > 1) or any(veto.search(bare) for veto in vetoes):
        return False
    is_remedy = is_its_remedy(bare, rule.statement)
    is_own = sentence.is_item or lexicon.AT_HAND.search(bare)
    return bool(lexicon.EXCEPTION.search(bare) or (is_remedy and not is_own))


def _narrowed(found: Found, text: str) -> Found:
    words = text[1:].rstrip(").。）") if text[0] in "(（" else text
    statement = in_sequence(found.statement, finished(words))[: LONGEST_STATEMENT + 1]
    return replace(found, statement=statement, quote=f"{found.quote} {text}")


def _in_its_setting(found: Found, sentence: Sentence, previous: str) -> Found:
    statement, quote = found.statement, found.quote
    if sentence.lead:
        if sentence.text.lower().startswith(statement[:-1][:12].lower()):
            statement = sentence.text[0] + statement[1:]
        statement = finished(under(sentence.lead, statement))
        quote = quote if sentence.request else under(sentence.lead, quote)
    elif lexicon.LIMITS_WHAT_FOLLOWS.search(previous) and previous not in quote:
        statement, quote = in_sequence(finished(previous), statement), f"{previous} {quote}"
    return replace(found, statement=statement, quote=quote)


def _candidate(found: Found, *, may_share: bool) -> Candidate:
    words, kind = masked(found.quote), found.kind or kind_of(found.statement)
    return new_candidate(
        Entry(found.statement, kind),
        quote=found.quote,
        confidence=None,
        is_asked=found.is_asked,
        is_shared=may_share and is_for_the_team(words),
        is_general=(found.is_asked or found.kind == "preference") and is_for_everywhere(words),
    )
