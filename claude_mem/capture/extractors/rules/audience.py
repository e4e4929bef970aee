"""Whom a statement is for: the team, the user in every project, or neither.

A word alone proves nothing: "the team lead" is a person, and "the answers table" is a table.
"""

from claude_mem.capture.extractors.rules.signs import OF_AN_ANSWER, OF_EVERY_ANSWER, any_of

_TEAM = r"(?:this|our|the|my) (?:whole |entire )?team"
_TEAM_ZH = r"(?:团队|(?:我们|咱们?|本|整个|全)组)"

NAMES_THE_TEAM = any_of(
    r"\b(?:this|our|the|whole|entire) (?:mono)?(?:repo|repository|project|code ?base)\b"
    r"(?!(?:'s)? (?:manager|lead|owner|maintainer)s?\b)",
    r"\b(?:repo|project|team)(?:'s)?[- ](?:wide|rule|convention|policy|standard|decision)",
    rf"\b(?:remember|save|note|keep|rules?|applies|share)(?: this| that| it)?,? (?:for|to|with) "
    rf"{_TEAM}\b(?! (?:lead|manager|member))|(?:^|[,:;.] )(?:for|on|in|as) (?:{_TEAM}|a team)"
    rf"(?:[,:]| (?:we|always|never)\b)|\b(?:we|always|never)\b[^,.;]{{1,80}} (?:on|in) {_TEAM}\W*$",
    rf"\b{_TEAM} (?:(?:always|never|only|has|must|should) )*(?:use|prefer|follow|require|deploy"
    r"|release|ship|review|write|run|merge|own|agreed|decided|chose|switched)s?\b",
    r"(?:(?:这个?|本|该|我们的?|咱们的?|整个|当前)(?:项目|仓库|代码库|工程)"
    r"|(?:项目|仓库)(?:[里中内]|规范|约定|统一))(?![里中]?的?(?:经理|负责人|师|同事))",
    rf"{_TEAM_ZH}[里内中]?的?(?:[，,：:]|规[范定矩则]|约定|决定|统一|一律|禁止|必须|不允许"
    rf"|(?:所有人|以后|都|只|不)*(?:使?用|采用|遵[循守]|要))|[给替为帮]{_TEAM_ZH}记",
)
IS_CONFIDENTIAL = any_of(
    r"\b(?:don'?t|do not|never|not to|without) (?:tell|shar|mention|show|let)\w*\b[^.]{0,30}"
    r"\b(?:team|teammates|anyone|anybody|others|colleagues)\b",
    r"\b(?:(?:don'?t|do not) share (?:this|that|it)|(?:just|only) for (?:me|myself)|for (?:me"
    r"|myself|my eyes) (?:only|alone)|between (?:us|you and me)|not (?:for|with) (?:the|my"
    r"|our) (?:team|repo|project)|privately|personally|confidential\w*|(?:private|personal) (?:note"
    r"|memory|preference)|keep (?:this|that|it) (?:private|secret|quiet|to yourself|from)"
    r"|team \w+(?: not|n'?t) (?:\w+ ){0,2}know)\b",
    r"(?:别|不[要用能许])(?:告诉|让|跟|和|给|同步|[共分]享).{0,5}(?:团队|别人|同事|其他人|大家|他们"
    r"|组里)|私下|保密|[只仅](?:给|对|针对|限|是)?我(?!们)|我个人|我自己",
)
IS_PERSONAL = any_of(
    r"\b(?:he|she|his|her|my (?:salary|pay|boss|manager|health)|to (?:work|deal) with|incompetent"
    r"|useless|rude|toxic|fired|laid off|resigning|interviewing|team (?:\w+ ){1,3}(?:me|my)"
    r"|i(?:'?m| am)? (?:hate|dislike|can'?t stand|don'?t (?:like|trust)|leaving|quitting))\b",
    r"相处|不靠谱|讨厌|离职|跳槽|辞职|被裁|工资|绩效|[他她](?!们)(?<!其他)",
)
SAYS_EVERY_PROJECT = any_of(
    r"\b(?:(?:for|in|across|on|to) (?:all|any|every)(?: of)?(?: my| other| future)*|(?:all|any"
    r"|every)(?: of)? my|whatever|whichever|across(?: my)?|(?:no matter|regardless of)(?: the"
    r"| which| what)?) (?:project|repo|repositorie|repository|codebase)s?\b(?! (?:in|of) (?:this"
    r"|the|our))",
    r"(?<![下的])(?:所有|任何|每个|全部)的?(?:项目|仓库)(?!都?有|的?(?:成员|列表|页|表))|所有对话里"
    r"|(?:不管|无论|不论)[是在做写]*(?:什么|哪一?个|啥)(?:项目|仓库|代码库|工程|语言)",
)
SAYS_EVERYWHERE = any_of(
    r"\b(?:remember|save|note|applies|holds)(?: this| that| it)? (?:globally|everywhere)\b(?! in\b)"
    r"|(?:^|[,:;] )(?:globally|everywhere)(?:[,:]|\W*$)|\b(?:any|all) code you write"
    r"|全局(?:记|偏好|生效|适用)"
)
_BIDDEN = r"(?:^|[,:;.—-] ?|\b(?:always|never|don'?t|not|please|just|only|and|on|forward|to|stop) )"
_ANSWERS = r"(?:answers?|repl(?:y|ies)|responses?|explanations?|summar(?:y|ies))"
_TALK_ZH = r"(?:回答|回复|解释|讲解|总结|交流|沟通|说话)"
ABOUT_TALKING = any_of(
    OF_AN_ANSWER.pattern,
    OF_EVERY_ANSWER.pattern,
    rf"{_BIDDEN}(?:(?:answer|reply|respond|speak)(?:\W*$|,| (?:me|my|to|in|with|like|only|\w+ly)\b)"
    r"|explain(?:ing)? |summari[sz](?:e|ing) |apologi[sz](?:e|ing)|keep (?:it|things) (?:short"
    r"|brief|concise)|be (?:more |less )?(?:brief|concise|terse|blunt|direct|verbose|succinct))",
    rf"\byour (?:\w+ )?{_ANSWERS}\b|\b(?:talk|speak|write) (?:to|with) me\b|\b(?:call"
    r"|address) me\b",
    rf"\b(?:keep|give me|prefer|want|like|end|start|no|skip|in) (?:[\w-]+ ){{0,2}}{_ANSWERS}"
    r"(?=\W*$|[,;:.]| (?:with|at|and|unless|under|short|brief|concise)\b)|\bpreambles?\b",
    rf"[用以说].{{0,4}}[文语话](?:来|[跟和]我)?{_TALK_ZH}|(?:^"
    rf"|[，,：:；; 后始住次你的都请]){_TALK_ZH}"
    r"(?:问题|代码)?(?:时(?![间长])|的时候|之?前|要|尽量|简[洁短单]|别|不[要用]|都|一律|请|先|用|短"
    r"|详细|直接|默认)|(?:回答|回复|叫|称呼)我(?!们)|[跟和给对向]我(?:说|讲|解释|交流|沟通|汇报)"
    r"|(?:别|不[要用]|少)[再老总说]*(?:道歉|客套|废话|啰嗦|.{0,4}总结)|讲.{0,4}(?:概念|原理)"
    r"|先[讲说]结论|我(?:[以今]后)?的.{0,6}(?:报告|总结|摘要)都",
)
ORDERS_EVERYWHERE = any_of(
    r"\b(?:always|never|use|prefer|avoid|write)\b[^,;:]{1,100} everywhere(?! (?:in|on|that|where))"
)
ABOUT_A_PROGRAM = any_of(
    r"\b(?:we|our|api|endpoints?|server|service|bot|handlers?|prs?|commits?|comments?|docstrings?"
    r"|[45]\d\d|customers?|users?|clients?|tickets?|e-?mails?|readme|changelog|database|json|http"
    r"|app|requests?)\b|[a-z]_[a-z]|我们|咱们|接口|服务|机器人|注释|提交|客[户服]|用户|邮件|数据库"
)


def is_for_the_team(words: str) -> bool:
    """A remark about a teammate is not."""
    is_private = IS_CONFIDENTIAL.search(words) or IS_PERSONAL.search(words)
    return bool(NAMES_THE_TEAM.search(words)) and not is_private


def is_for_everywhere(words: str) -> bool:
    """Where the words name this project, it takes plain words about the others to outweigh it."""
    here = NAMES_THE_TEAM.search(words)
    if every := SAYS_EVERY_PROJECT.search(words):
        return not (here and here.end() <= every.start())
    is_implied = ORDERS_EVERYWHERE.search(words) or ABOUT_TALKING.search(words)
    is_said = SAYS_EVERYWHERE.search(words) or (is_implied and not ABOUT_A_PROGRAM.search(words))
    return bool(is_said) and not here
