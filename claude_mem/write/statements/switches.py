"""Recognises a statement that says what it replaces: "we moved from X to Y", "改用 Y，不再用 X"."""

import re
from dataclasses import dataclass
from functools import lru_cache

from claude_mem.write.statements import changes, reach
from claude_mem.write.statements.parsing import Token, claim_and_reason, parse, tokens_of, words_of

_THING = r"[^,;()。]+?"
_END = r"(?=\s(?:as|for|in|on|last|this|across|and|but)\s|[,;()。]|\.?$|\.\s)"
_OLD, _NEW = rf"(?P<old>{_THING})", rf"(?P<new>{_THING})"
_MOVE = (
    r"\b(?:switch|mov|migrat|chang|upgrad|downgrad|port|renam|went|bump|rais|lower|rewr[io]t)\w*"
)
_DROP = r"\b(?:dropp?|ditch|abandon|retir|remov|deprecat)(?:ed|ing)"
_CHANGE_TO = "(?:迁移|切换|升级|降级|[迁换改切搬]|替换|更换|调整)[到至成为用]了?"
_START = r"(?:^|(?<=[,;]))"
SWITCHES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_MOVE}(?P<about>[^,;]*?) (?:away from|from|off of|off) {_OLD} (?:over to|to"
        rf"|onto) {_NEW}{_END}",
        rf"{_MOVE}(?P<about>[^,;]*?) to {_NEW} from {_OLD}{_END}",
        rf"\b(?:replac|swapp)(?:ed|ing) (?:out )?(?!by|with){_OLD} (?:out )?(?:with|by"
        rf"|for) {_NEW}{_END}",
        rf"{_DROP} {_OLD} (?:in favor of|for) {_NEW}{_END}",
        rf"{_START}{_OLD} (?:is|was|are|were) (?:now )?(?:replaced|superseded) (?:by"
        rf"|with) {_NEW}{_END}",
        rf"{_START}{_NEW} (?:now |has |have )?(?:replace[sd]|supersede[sd]|t\w+ over from"
        rf"|t\w+ the place of) {_OLD}{_END}",
        rf"\b(?:uses?|using|with|on|in|is|to|prefer) {_NEW}(?: now)?,? (?:instead of|rather than"
        rf"|not) {_OLD}{_END}",
        rf"{_START}{_OLD} (?:is|was|are|were) (?:now )?(?:removed|retired|deprecated|dropped|gone"
        r"|dead|shut down)\b",
        r"(?:\bno longer (?:uses?|using|on)|\bmoved (?:off|away from)|\bstopped using"
        rf"|\bg[ai]ven? up on|{_DROP}) {_OLD}{_END}",
        rf"(?:从|由|把|将){_OLD}{_CHANGE_TO}{_NEW}{_END}",
        rf"[用以]{_NEW}(?:替换|替代|取代|代替)[了掉]?{_OLD}{_END}",
        rf"{_START}{_NEW}(?:已经?)?(?:替代|取代)了?{_OLD}(?:(?=[来做作成])|{_END})",
        rf"\bleft {_OLD} for {_NEW}{_END}",
        rf"(?:不再使?用|弃用|停用|废弃|放弃|下线)了?(?=[^,;。]){_OLD}{_END}",
        rf"{_START}{_OLD}(?:已经?)?(?:被?(?:废弃|弃用|下线|停用|移除|拆掉)|不再使?用|不用了)",
        rf"不用(?=[^,;。]){_OLD}了",
    )
]
RULE = re.compile(r"\b(?:instead of|rather than|not)\b|^[用以].+(?:替代|代替)(?!了)", re.IGNORECASE)
WHEN = words_of(
    "last sprint week month quarter year yesterday recently ago new entirely completely fully "
    "instead decided team finally 本 上 周 月 个 全 面 正 式 决 定 新 旧 原 最 近"
)


@dataclass(frozen=True)
class Switch:
    dropped: list[Token]
    subject: list[Token]
    """What it is dropped for. Empty if that is everything."""
    is_rule: bool
    """It says what to use, and not that anything has moved or gone."""


def replaces(old: str, new: str) -> bool:
    switch, statement = _switch_in(new), parse(old)
    if switch is None or not mentions_dropped(old, new):
        return False
    if (earlier := _switch_in(old)) and _texts(earlier.dropped) & _texts(switch.dropped):
        return False
    if statement.has("not", "if", "unless", "and", "or", "、") and not earlier:
        return False
    texts, dropped = _texts(statement.core), _texts(switch.dropped)
    rest = [token for token in statement.core if token.text not in dropped]
    # An entry with figures or an environment of its own says more than which tool is used.
    if any(t.part == "number" or t.text in changes.ENVIRONMENTS - {"test", "ci"} for t in rest):
        is_named = _texts(rest) & changes.ENVIRONMENTS & _texts(switch.subject)
        if not is_named or any(token.part == "number" for token in rest):
            return False
    given_up = earlier.dropped if earlier else []
    if reach.is_narrower(statement, parse(new), switch.dropped + given_up, is_rule=switch.is_rule):
        return False
    known = [token for token in switch.subject if reach.is_among(token.text, texts)]
    if not switch.subject:
        return (
            statement.core[-1].text in dropped
            or statement.core[0].text in dropped
            or statement.has("use", "live")
        )
    unknown = [token for token in switch.subject if token not in known]
    return not unknown or (
        len(known) > len(unknown) and switch.subject[0] in known and rest[0].text in _texts(known)
    )


def mentions_dropped(old: str, new: str) -> bool:
    switch = _switch_in(new)
    return switch is not None and _texts(switch.dropped) <= _texts(parse(old).core)


@lru_cache(maxsize=1_024)
def _switch_in(content: str) -> Switch | None:
    text = claim_and_reason(content)[0]
    for pattern in SWITCHES:
        if (found := pattern.search(text)) and (dropped := _things(found["old"])):
            about = found.groupdict().get("about") or ""
            # Other clauses tell the story of the change, and only this one says what it is for.
            before = re.split("[,;]", text[: found.start()])[-1]
            after = re.split("[,;。]", text[found.end() :])[0]
            around = f"{before}, {about}, {after}"
            subject = [token for token in _things(around) if token.text not in WHEN]
            return Switch(dropped, subject, bool(RULE.search(found[0])))
    return None


def _things(text: str) -> list[Token]:
    return [token for token in tokens_of(text) if token.part in ("word", "name", "number")]


def _texts(tokens: list[Token]) -> set[str]:
    return {token.text for token in tokens}
