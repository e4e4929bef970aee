"""Takes out of a statement how it was decided, which is no part of what it claims.

"We settled on Kafka", "Kafka was chosen" and "最后选了 Kafka" all become "use Kafka".
"""

import re

_AT_LAST = (
    r"(?:(?:all|also|just|now|finally|officially|definitely|eventually|ultimately|already|still"
    r"|unanimously|formally) )*"
)
_WE = (
    r"(?:we|i|(?:the |our )?team|everyone|everybody|let's|let us)"
    rf"(?:'(?:re|ve|ll|m)| (?:are|am|is|have|has|had|will))? {_AT_LAST}(?:be )?"
)
_OPENING = r"(?:^|(?<=[,:;] ))"
_DECIDED = (
    r"(?:decided|agreed|resolved|concluded|voted|opted|elected|chosen?|determined|settled"
    r"|made (?:the|a) (?:decision|call)|made up (?:our|my) minds?)"
)
_PICKED = (
    r"(?:(?:go|going|gone|went)(?: ahead| forward)? with|(?:going|gone|went|go) for"
    r"|(?:mov(?:e|ed|ing) (?:forward|ahead)|proceed(?:ed|ing)?|roll(?:ing)?) with"
    r"|(?:stick|sticking|stuck) (?:with|to)|stay(?:ed|ing)? (?:with|on)"
    r"|(?:settl|standardi[sz]|decid|agre|land|converg|align)\w+ (?:up)?on|(?:opt|vot|settl)\w* for"
    r"|committ(?:ed|ing) to(?: using)?|signed off on|locked in|(?:ended|wound) up (?:with|using)"
    r"|choose|choosing|chosen?|pick(?:ed|ing)?|selected|adopt(?:ed|ing)?"
    r"|(?:going to|gonna) use|using)"
)
_REFUSED = (
    r"(?:(?:decided|voted|opted) against(?: using)?|ruled out|passed on|said no to"
    rf"|(?:not|won't(?: be)?) {_PICKED})"
)
_VERDICT = r"(?:final )?(?:decision|call|verdict|conclusion|outcome|consensus|choice)"
_SETTLED = r"(?:decided|settled|agreed|official|final|locked in)"

_WE_IN_CHINESE = "(?:我们|咱们|团队|大家|我)?"
_AT_LAST_IN_CHINESE = "(?:最终|最后|已经|已|正式|一致|还是|开会|会上|就)*"
_VERDICT_IN_CHINESE = "(?:最终|最后)?的?(?:结论|决定|决议|方案|选型)"
_DECIDED_IN_CHINESE = "(?:决定|敲定|拍板|定下来?|商定|[说谈]定|(?:商量|讨论|说)好|同意)"

REWRITES = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in {
        r"^(?:(?:ok(?:ay)?|so|alright|well|in the end|after (?:\w+ ){0,2}(?:discussion|debate)"
        r"|as (?:agreed|decided|discussed)|from now on|going forward|(?:remember|note) that)"
        r",? )+": "",
        rf"^(?:(?:the |our )?{_VERDICT}(?: made)?|(?:it's |it is )?{_SETTLED})\s?[:,] ": "",
        rf"^(?:the|our) {_VERDICT} (?:is|was)(?: made)? (?:that|to) ": "",
        rf"^it(?:'s| is| was| has been|'s been) {_SETTLED} (?:that|to) ": "",
        rf"[,;.] (?:and )?(?:that|it)(?:'s| is) {_SETTLED}\W*$": "",
        rf"{_OPENING}(?:{_WE})?{_DECIDED} (?:not to|to not) ": "do not ",
        rf"{_OPENING}(?:{_WE})?{_DECIDED} (?:that |to |(?=we\b))": "",
        rf"(?:^|\b{_WE}){_REFUSED} ": "do not use ",
        rf"\b{_WE}{_PICKED} ": "use ",
        r"^(?:go(?:ing)? with|went with|stick(?:ing)? with|(?:settled|decided|agreed) on) ": "use ",
        rf"^(.+?) (?:is|was|were|has been|have been) {_AT_LAST}(?:chosen|picked|selected|adopted)"
        r"(?= for\b| as\b|\W*$)": r"use \1",
        r"^(.+?) (?:it is|is (?:our|the) (?:final )?(?:choice|pick))(?= for\b|\W*$)": r"use \1",
        r"^(?:our|the) (?:final )?(?:choice|pick) (for .+?) is (.+?)\W*$": r"use \2 \1",
        r"^let's ": "",
        rf"^(?:经过?(?:讨论|评估|商量)后?,?|{_VERDICT_IN_CHINESE}(?:就?是|:))\s?": "",
        r",?(?:就这么定了?|不再?改了)\W*$": "",
        rf"^{_WE_IN_CHINESE}{_AT_LAST_IN_CHINESE}{_DECIDED_IN_CHINESE}了?[,:]?"
        r"(?=\s?[a-z])": "用",
        rf"^{_WE_IN_CHINESE}{_AT_LAST_IN_CHINESE}{_DECIDED_IN_CHINESE}了?[,:]?": "",
        rf"{_AT_LAST_IN_CHINESE}(?:{_DECIDED_IN_CHINESE}了?|确定了?|(?<![指固锁绑设规约])定了?)"
        r"(?=[使采选]?用|选)": "",
        # 选 is also part of 可选, 筛选 and the like.
        rf"{_AT_LAST_IN_CHINESE}(?:(?<![可必筛勾首候多单全备])选[择定型]?|敲定|(?<=[终后就])定)"
        r"(?:(?:了|的是|为)?(?=\s?[a-z])|了(?=\w))": "用",
        r"(?:最终|最后|还是)+(?=[使采选]?用)": "",
    }.items()
]


def without_deciding(text: str) -> str:
    for pattern, plain in REWRITES:
        text = pattern.sub(plain, text)
    return text
