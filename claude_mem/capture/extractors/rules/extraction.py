"""Finds the requests and standing orders in a user's message, and a few things to suggest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from claude_mem.capture.candidate import Candidate, new_candidate
from claude_mem.capture.extractors.rules import audience, retractions, signs
from claude_mem.capture.extractors.rules.clauses import (
    Clause,
    clauses_of,
    extent_of,
    finished,
    in_sequence,
    masked,
    split,
    statement_of,
)
from claude_mem.capture.extractors.rules.quoting import lays_down_a_rule
from claude_mem.capture.extractors.rules.sentences import Sentence, sentences_in, under
from claude_mem.capture.kinds import kind_of
from claude_mem.capture.sources.messages import Message
from claude_mem.core.entry import Entry, Kind
from claude_mem.core.terms import terms_of

LONGEST_CHAT = 1_500
"""A longer message is mostly pasted or a task's brief, so only a request to remember counts."""
LONGEST_BARE = 250
"""In a longer one, a bare "never" is mostly about the job at hand, whose episode keeps it."""
LONGEST_ORDER = 300
LONGEST_STATEMENT = 1_000
MOST_CLAUSES = 60

SUGGESTED: dict[re.Pattern[str], Kind | None] = {
    signs.DECISION: "decision",
    signs.CUSTOM: None,
    signs.TASTE: "preference",
}
REMINDS = signs.any_of(r"\b(?:forget|in mind)\b(?!\s?:| that| this)|别忘|不要忘|记得")
"""Said as often of the task at hand as of something to keep."""
CONTRASTS = signs.any_of(r"never \S+(?: \S+)?\W*$")
"""As in "the boxes are xywh, never xyxy", which is no order."""
POLITELY = signs.any_of(r"(?:can|could|would) you (?:please )?([^,?]*)\??")
LASTS = signs.any_of(r"future|later|next|memory|以后|下次|每次")


@dataclass(frozen=True)
class Found:
    statement: str
    quote: str
    kind: Kind | None = None
    is_asked: bool = True


def candidates_of(turn: Message) -> list[Candidate]:
    """`turn` has been cleaned. The assistant's yields none."""
    if turn.role != "user":
        return []
    found = _found_in(standing_sentences(turn.text), turn.text)
    may_share = bool(found) and not audience.IS_CONFIDENTIAL.search(masked(turn.text))
    return [_candidate(one, may_share=may_share).said_in(turn) for one in found]


def standing_sentences(text: str) -> list[Sentence]:
    """The user's own, but for those that the message takes back, disowns or declines."""
    kept: list[Sentence] = []
    is_declined = False
    for sentence in sentences_in(text):
        words = sentence.text
        if kept and retractions.takes_back_the_last(words):
            del kept[0 if retractions.takes_back_all(words) else _start_of_last(kept, sentence) :]
        is_void = is_declined and not signs.request_in(masked(words))
        is_declined = retractions.declines_outright(words)
        if not (is_void or retractions.is_void(words, is_asked=bool(sentence.request))):
            kept.append(sentence)
    return kept


def _start_of_last(kept: Sequence[Sentence], retraction: Sentence) -> int:
    """It reaches back over remarks, to the last rule, task or question, or to a whole list."""
    at = len(kept) - 1
    while at and not (
        kept[at].request or _is_work(kept[at].text) or lays_down_a_rule(kept[at].text)
    ):
        at -= 1
    while at and not retraction.is_item and "" != kept[at].request == kept[at - 1].request:
        at -= 1
    return at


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
            ask = signs.REQUEST.match(masked(text))
            found = _asked(text[ask.end() :] if ask else text, f"{sentence.request} {text}")
        elif ask := signs.REQUEST.search(masked(text)):
            found = _requested(text, ask, previous, following)
        elif is_chat and (len(message) <= LONGEST_BARE or sentence.is_item or _lasts(text)):
            found = _ordered(text, previous, is_on_answers=is_on_answers)
        if found and latest and latest[-1].quote in found.quote:
            latest.pop()
        is_same_list = at and "" != sentence.request == sentences[at - 1].request
        if latest and not is_same_list and (found or _is_work(text)):
            settled, latest = settled + latest, []
        if found:
            latest.append(_in_its_setting(found, sentence, previous))
    return [one for one in settled + latest if len(one.statement) <= LONGEST_STATEMENT]


def _lasts(text: str) -> bool:
    """It says for how long, or for whom, it holds."""
    bare = masked(text)
    is_marked = signs.FROM_NOW_ON.search(bare) or signs.OF_EVERY_ANSWER.search(bare)
    return bool(is_marked) or audience.is_for_the_team(bare) or audience.is_for_everywhere(bare)


def _requested(text: str, ask: re.Match[str], previous: str, following: str) -> Found | None:
    """What is to be kept comes after the request or, failing that, stands next to it."""
    before, after = clauses_of(text[: ask.start()]), text[ask.end() :]
    is_polite = re.search(r"\b(?:can|could|would|will) you\b", ask[0], re.IGNORECASE)
    is_question = text.endswith(("?", "？")) and not is_polite
    if is_question or any(signs.SUPPOSES.search(one.core) for one in before):
        return None
    if any(terms_of(one.core) for one in clauses_of(after)):
        limits = extent_of([*before, Clause("", 0, "")], len(before))[:-1]
        # In English, a name before a comma is whom it addresses: "Sam, remember ...".
        limit = "".join(c.whole for c in limits if c.is_a_setting or c.whole.strip()[-1] != ",")
        return _asked(f"{limit.strip()}{' ' * limit.isascii()}{after.strip(' ?')}", text)
    nearby = [(previous, f"{previous} {text}"), (following, f"{text} {following}")]
    points_back = re.search(r"\b(?:that|it)\b", ask[0], re.IGNORECASE)
    places = [(text[: ask.start()], text), *(nearby[:1] if points_back else nearby[::-1])]
    return next((_asked(*place) for place in places if _stands_alone(place[0])), None)


def _stands_alone(text: str) -> bool:
    """Unlike "good catch" or "that worked"."""
    words = masked(statement_of(clauses_of(text)))
    is_talk = re.match(r"(?:that|this|it|you)\b|[这那你]", words, re.IGNORECASE)
    return len(set(terms_of(words))) > 1 and not (is_talk or signs.QUESTION.search(masked(text)))


def _asked(text: str, quote: str) -> Found | None:
    if not 0 < len(clauses := clauses_of(text)) <= MOST_CLAUSES:
        return None
    chosen = extent_of(clauses, 0)
    words, is_open = " ".join(one.core for one in chosen), signs.OPEN_TASK.search(masked(quote))
    is_reminder = REMINDS.search(quote) and signs.AT_HAND.search(words)
    is_passing = (is_reminder or signs.PASSES.search(words)) and not LASTS.search(quote)
    if (is_passing and not is_open) or re.search(r"[?？]|you just|刚才", words):
        return None
    statement = statement_of(chosen)
    return Found(statement, quote, "task" if is_open else None) if terms_of(statement) else None


def _ordered(text: str, previous: str, *, is_on_answers: bool) -> Found | None:
    """A standing order or, failing that, something to suggest."""
    if (wish := POLITELY.fullmatch(text)) and signs.OF_EVERY_ANSWER.match(wish[1]):
        return Found(finished(wish[1]), text, "constraint")
    bare, clauses = masked(text), clauses_of(text)
    if len(clauses) > MOST_CLAUSES or signs.QUESTION.search(bare):
        return None
    cores = [clause.core for clause in clauses]
    orders = [signs.FROM_NOW_ON, signs.ORDER, signs.OF_EVERY_ANSWER]
    orders += [signs.OF_AN_ANSWER] if is_on_answers else []
    marks = (
        (at, sign) for at, c in enumerate(cores) for sign in (*orders, *SUGGESTED) if sign.search(c)
    )
    at, sign = next(marks, (0, signs.RULE_OR_RESULT))
    if sign is signs.RULE_OR_RESULT:
        if not sign.search(", ".join(cores)) or _is_work(text) or _is_work(previous):
            return None
    elif at and not clauses[at - 1].is_a_limit and CONTRASTS.match(clauses[at].whole):
        return None
    chosen = extent_of(clauses, at)
    if at and len(chosen) == 1 and len(terms_of(statement_of(chosen))) < 2:
        chosen = clauses[at - 1 : at + 1]  # "Use tabs, from now on."
    context = [core for core in cores[:at] if not signs.TASK.search(core)]
    words = signs.FROM_NOW_ON.sub(" ", " ".join([*context, *(one.core for one in chosen)]))
    is_at_hand = sign is not signs.FROM_NOW_ON and any(
        signs.AT_HAND.search(one.core) for one in chosen if one.is_a_limit or one is clauses[at]
    )
    if is_at_hand or signs.SUPPOSES.search(words) or signs.PASSES.search(words):
        return None
    statement, quote = statement_of(chosen), text
    is_on_talking = audience.ABOUT_TALKING.search(masked(statement))
    if signs.REFERS_BACK.search(masked(statement[:-1])) and not is_on_talking:
        if sign in SUGGESTED or len(terms_of(previous)) < 2 or _is_work(previous):
            return None
        statement, quote = in_sequence(finished(previous), statement), f"{previous} {text}"
    if len(statement) > LONGEST_ORDER or not (is_on_talking or len(set(terms_of(statement))) > 1):
        return None
    if sign in SUGGESTED:
        return Found(statement, quote, SUGGESTED[sign], is_asked=False)
    # A standing order must open every conversation, however mildly it was put.
    return Found(statement, quote, "decision" if kind_of(statement) == "decision" else "constraint")


def _asks_for_nothing_else(message: str) -> bool:
    allowed = (signs.OF_AN_ANSWER, signs.OF_EVERY_ANSWER, signs.GIVES_A_REASON)
    cores = (
        clause.core
        for line in message.split("\n")
        for one in split(line)
        for clause in clauses_of(one)
    )
    return all(any(sign.search(core) for sign in allowed) for core in cores)


def _is_work(text: str) -> bool:
    is_a_task = any(signs.TASK.search(clause.core) for clause in clauses_of(text))
    return is_a_task or bool(signs.QUESTION.search(masked(text)))


def _narrows(sentence: Sentence, rule: Found) -> bool:
    """Whether it is the rule's exception or remedy. Without it, the rule would be another."""
    bare, clauses = masked(sentence.text.strip("()（）")), clauses_of(sentence.text)
    is_a_rule = sentence.is_item or any(signs.ORDER.search(one.core) for one in clauses)
    vetoes = (signs.QUESTION, signs.REQUEST, signs.PASSES)
    if (is_a_rule and len(clauses) > 1) or any(veto.search(bare) for veto in vetoes):
        return False
    is_remedy = signs.REMEDY.search(bare) and signs.FORBIDS.search(rule.statement)
    is_own = sentence.is_item or signs.AT_HAND.search(bare)
    return bool(signs.EXCEPTION.search(bare) or (is_remedy and not is_own))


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
    elif signs.LIMITS_WHAT_FOLLOWS.search(previous) and previous not in quote:
        statement, quote = in_sequence(finished(previous), statement), f"{previous} {quote}"
    return replace(found, statement=statement, quote=quote)


def _candidate(found: Found, *, may_share: bool) -> Candidate:
    words, kind = masked(found.quote), found.kind or kind_of(found.statement)
    return new_candidate(
        Entry(found.statement, kind),
        quote=found.quote,
        confidence=None,
        is_asked=found.is_asked,
        is_shared=may_share and audience.is_for_the_team(words),
        is_general=(found.is_asked or found.kind == "preference")
        and audience.is_for_everywhere(words),
    )
