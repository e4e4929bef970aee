"""Tells a statement's type from its wording, in English and Chinese."""

import re

from claude_mem.core.entry import Kind

_CLAUSE_START = r"(?:^|[.!?:;,(—–-]\s*|\b(?:and|but|so|please|we|you|should)\s+)[\W_]{0,4}"
CODE_SPAN = re.compile(r"`[^`]*`")
HARD = re.compile(
    r"\b(?:must|mustn't|shall|forbidden|prohibited|banned|mandatory|not allowed|not permitted"
    r"|no exceptions|(?:is|are) required|ha(?:s|ve) to|may not|should not|shouldn't)\b"
    rf"|{_CLAUSE_START}(?:never|always|do not|don['’]?t|only (?:use|run|ever)|use only)\b|^\W*no "
    r"(?!need|longer|[\w ]+: it$)\w|(?-i:\b(?:NEVER|ALWAYS|ONLY|NOT|REQUIRED|IMPORTANT"
    r"|CRITICAL)\b)|必须|禁止|严禁|不得|不要|不允许|不准|不许|不可以|务必|一律|始终|切勿|请勿|绝不"
    r"|永远|只能|强制|不能|一定要|(?:^|[，,；;。])别",
    re.IGNORECASE,
)
DECIDED = re.compile(
    r"\b(?:decided|we(?:'ve| have)? (?:chose|chosen|picked|agreed|settled|switched|moved|migrated"
    r"|went with|adopted|dropped)|(?:was|were) chosen|(?:we're|we are) going with|decision:)|"
    r"(?:我们|咱们|团队|已经?|最[终后]|^)(?:决定|选用|选择了?|改用|弃用|迁移到)|决定(?:用|采用"
    r"|使用|不|改|把)|敲定|定下来|换成了",
    re.IGNORECASE,
)
SOFT = re.compile(
    r"\b(?:prefers?|preferred|preferably|favou?r|should|recommended|ideally|i (?:like|want|hate))\b"
    r"|(?:^|[.:;] |, )\W{0,20}(?:use(?! cases?\b)|avoid|keep|follow|write|try|make sure|ensure|put"
    r"|add|name|run|include|update|check|read|treat"
    r"|leave|stick|place|export|document|handle|verify|ask|remove|wrap)\s"
    r"|^(?:if|when|before|after)\b[^.,]*, (?!the|an?\b|it|th[ie]|we\b|\w+s\b)[a-z]+ "
    r"|优先|尽量|建议|推荐|最好|偏好|喜欢|避免|遵循|保持|应该|应当|习惯|统一|^使用",
    re.IGNORECASE,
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
