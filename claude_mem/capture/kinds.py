"""Tells a statement's type from its wording."""

import re

from claude_mem.core.entry import Kind
from claude_mem.core.languages import OTHERS, phrases
from claude_mem.core.phrases import Phrases

CODE_SPAN = re.compile(r"`[^`]*`")
_MARKS = r"(?u:[\W_])"
_FORBIDS = Phrases("never, always, do not, don't, only use/run/ever, use only")
HARD = Phrases(
    phrases(lambda language: language.must),
    phrases(lambda language: language.order, OTHERS),
    re.compile(  # At the start of a clause, or in capitals.
        rf"(?:^|[.!?:;,(—–-]\s*|{Phrases('and, but, so, please, we, you, should')}\s+)"
        rf"{_MARKS}{{0,4}}{_FORBIDS}|^{_MARKS}*no (?!need|longer|[\w ]+: it$)(?u:\w)"
        r"|(?-i:\b(?:NEVER|ALWAYS|ONLY|NOT|REQUIRED|IMPORTANT|CRITICAL)\b)"
    ),
)
DECIDED = Phrases(
    """decided, decision:, was/were chosen, we're/we_are going with,
    we ['ve/have] chose/chosen/picked/agreed/settled/switched/moved/migrated/went_with/adopted,
    we ['ve/have] dropped""",
    Phrases("决定, 选用, 选择, 改用, 弃用, 迁移到", after="^, 我们/咱们/团队/已(经)/最终/最后"),
    "决定 用/采用/使用/不/改/把, 敲定, 定下来, 换成了",
)
_ADVISES = Phrases(
    """use, avoid, keep, follow, write, try, make sure, ensure, put, add, name, run, include,
    update, check, read, treat, leave, stick, place, export, document, handle, verify, ask,
    remove, wrap"""
)
SOFT = Phrases(
    "prefer(s), preferred, preferably, favo(u)r, should, recommended, ideally, i like/want/hate",
    "优先, 尽量, 建议, 推荐, 最好, 偏好, 喜欢, 避免, 遵循, 保持, 应该, 应当, 习惯, 统一, ^ 使用",
    re.compile(  # An imperative.
        rf"(?:^|[.:;,] )(?u:\W){{0,20}}{_ADVISES}\s"
        r"|^(?:if|when|before|after)\b[^.,]*, (?!the|an?\b|it|th[ie]|we\b|\w+s\b)[a-z]+ "
    ),
    unless="use case(s)",
)
OPEN_TASK = re.compile(r"^\W*(?:\[ \]|(?:TODO|FIXME|WIP)\b[:：]|待办[:：])")


def is_hard(text: str) -> bool:
    return bool(HARD.search(CODE_SPAN.sub("it", text)))


def kind_of(statement: str) -> Kind:
    prose = CODE_SPAN.sub("it", statement)
    if OPEN_TASK.search(prose):
        return "task"
    if DECIDED.search(prose):
        return "decision"
    if HARD.search(prose):
        return "constraint"
    return "preference" if SOFT.search(prose) else "fact"
