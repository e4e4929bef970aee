"""Whom a statement is for: the team, the user in every project, or neither.

A word alone proves nothing: "the team lead" is a person, and "the answers table" is a table.
"""

from claude_mem.capture.rules.signs import any_of

_TEAM = r"(?:this|our|the|my) (?:whole |entire )?team"
_TEAM_WORKS = (
    r"(?:use|prefer|follow|require|deploy|release|ship|review|write|keep|run|squash|rebase|merge"
    r"|commit|push|meet|own|maintain|track|store|name|test|target|support|avoid|allow|pin|tag|ban"
    r"|work(?:s)? (?:in|on|from)|agreed?|decided?|chosen?|picked|adopted|settled|switched|moved to"
    r"|standardi[sz]ed?|went with)s?"
)
_CHINESE_TEAM = r"(?:团队|(?:我们|咱们?|本|整个|全)组)"

NAMES_THE_CODE = any_of(
    r"\b(?:this|our|the|whole|entire) (?:mono)?(?:repo|repository|project|code ?base)\b"
    r"(?!(?:'s)? (?:manager|lead|owner|sponsor|maintainer)s?\b)",
    r"\b(?:repo|project)[- ](?:wide|rule|convention|policy|standard)",
    r"(?:(?:这个?|本|该|此|我们的?|咱们的?|整个|当前)(?:项目|仓库|代码库|工程)"
    r"|(?:项目|仓库)(?:里|中|内|规范|约定|统一))(?![里中]?的?(?:经理|负责人|师|同事"
    r"|[老小][王李张刘陈]))",
)
SPEAKS_FOR_THE_TEAM = any_of(
    r"\bteam(?:'s)?[- ](?:\w+ )?(?:wide|rule|convention|policy|standard|practice|style|decision"
    r"|guideline|workflow|process|norm|agreement|memory)",
    rf"\b(?:remember|save|note|record|keep|store|rules?|conventions?|goes|applies|holds|share)"
    rf"(?: this| that| it| these| down)*,? (?:for|to|with) (?:{_TEAM}|(?:my |our |all )?teammates)"
    r"\b(?! (?:lead|manager|member))",
    rf"(?:^|[,:;.] )(?:for|on|in|across|as) (?:{_TEAM}|a team)(?:[,:]| (?:we|always|never|use)\b)",
    rf"\b(?:we|always|never)\b[^,.;]{{1,80}} (?:on|in|across) {_TEAM}\W*$",
    rf"\b(?:{_TEAM}|teammates) (?:(?:always|never|only|all|now|has|have|must|should|will"
    rf"|does not|doesn'?t) )*{_TEAM_WORKS}\b(?<!keeps)",
    rf"\b(?:everyone|everybody|nobody|no one) (?:on|in) {_TEAM} (?:must|should|has to|may)\b",
    rf"\b{_TEAM}(?:'s)? (?:stand-?up|retro|sprint|channel|wiki|board|calendar|on-?call)\b",
    rf"{_CHINESE_TEAM}(?:里|内部?|中)?的?(?:代码|开发|提交|命名)?(?:规范|约定|规定|规矩|惯例|规则"
    r"|要求|标准|流程|共享|记忆|决定|统一|一律|禁止|必须|不允许|[站周例]会"
    r"|(?:所有人|成员|以后|现在|都|只|不)*(?:使?用|采用|走|遵[循守]|必须|禁止|要))",
    rf"(?:给|替|为|帮)(?:整个|全)?{_CHINESE_TEAM}记|(?:同步|共享|分享)给(?:整个|全)?团队",
    rf"(?:^|[，,：:])[在对]?(?:我们|整个)?{_CHINESE_TEAM}[里内中]?[，,：:]",
)
IS_CONFIDENTIAL = any_of(
    r"\b(?:don'?t|do not|never|not to|without) (?:tell|shar|mention|show|let)\w*\b[^.]{0,30}"
    r"\b(?:team|teammates|anyone|anybody|others|colleagues)\b",
    r"\b(?:don'?t|do not) share (?:this|that|it)\b|\b(?:just|only) for (?:me|myself)\b"
    r"|\bfor (?:me|myself|my eyes) (?:only|alone)\b|\bbetween (?:us|you and me)\b"
    r"|\bnot (?:for|with) (?:the|my|our) (?:whole )?(?:team|repo|project)\b"
    r"|\b(?:privately|personally|confidentially|in private|in confidence)\b"
    r"|\b(?:private|personal) (?:note|memory|reminder|preference)\b"
    r"|\bkeep (?:this|that|it) (?:private|secret|quiet|confidential|to yourself|from)\b"
    r"|\bteam (?:doesn'?t|does not|must not|shouldn'?t|should not|mustn'?t) (?:\w+ ){0,2}know\b",
    r"(?:别|不要|不用|不能|不许)(?:告诉|让|跟|和|给|(?:同步|共享|分享)给?).{0,4}(?:团队|别人|同事"
    r"|其他人|大家|他们|组里)|私下|保密|(?:只|仅)(?:给|对|针对|限|是)?我(?:自己|个人|一个人)?(?!们)"
    r"|我个人|我自己",
)
IS_PERSONAL = any_of(
    r"\b(?:(?:hard|difficult|impossible|a pain|a nightmare) to (?:work|deal) with|incompetent"
    r"|useless|clueless|rude|toxic|annoying|idiots?|unreliable|sloppy|micromanag\w+"
    r"|burn(?:ed|t) out"
    r"|(?:my|his|her) (?:salary|pay|raise|boss|manager|health)|(?:being|getting|be) (?:fired"
    r"|laid off|let go)|performance review|be trusted|to blame|pregnant|resigning"
    r"|interviewing|he|she|his|her)\b",
    r"\bi(?:'?m| am| will be)? (?:hate|dislike|can'?t stand|(?:don'?t|do not) (?:like|trust)"
    r"|leaving|quitting|(?:sick|tired) of|(?:want|plan) to (?:leave|quit))\b",
    r"\bteam (?:\w+ ){1,3}(?:me|my)\b",
    r"难相处|不好相处|不好沟通|难沟通|不靠谱|甩锅|摸鱼|脾气|讨厌|看不惯|不喜欢我|针对我|离职|跳槽"
    r"|辞职|被裁|怀孕|(?:我|他|她)的?(?:工资|薪|绩效)|(?:水平|能力|态度)(?:很|太|比较)?(?:差|不行)",
)

SAYS_EVERY_PROJECT = any_of(
    r"\b(?:(?:for|in|across|on|to) (?:all|any|every)(?: of)?(?: my| other| future)*"
    r"|(?:all|any|every|each)(?: one)?(?: of)? my(?: other)?|whatever|whichever|across(?: my)?"
    r"|(?:no matter|regardless of)(?: the| which| what)?) (?:projects?|repos?|repositor\w+"
    r"|codebases?)\b(?! (?:in|of|under|within|inside) (?:this|the|our)\b| (?:page|table|row|record"
    r"|file|folder|class|method|id|member|setting)s?\b)",
    r"(?:^|[,:;] )(?:all|any|every) (?:projects?|repos?)(?:[,:]|\W*$| (?:i|we|you)\b)",
    r"\bnot (?:just|only) (?:in |for )?(?:this|here)(?: one| project| repo)?\W*(?:$|[,:;])"
    r"(?<!this$)",
    r"(?<!下)(?<![里中内下]的)(?:所有|任何|每个|全部|各个)的?(?:项目|仓库)(?!都?有|的?(?:成员|列表"
    r"|页|表|记录|经理|字段))|所有对话(?!记录|框)|(?:不管|无论)做(?:什么|啥)[，,都]"
    r"|跨项目(?:都|通用|生效|适用|记|[，,：:])",
    r"(?:不管|无论|不论)(?:是|在|做|写)*(?:什么|哪一?个|啥)(?:项目|仓库|代码库|工程|语言)",
)
SAYS_EVERYWHERE = any_of(
    r"\b(?:remember|save|note|store|keep in mind|(?:this|that|it)(?: rule)? (?:applies|holds|goes)"
    r"|apply)(?: this| that| it)? (?:globally|everywhere)\b(?! in\b)",
    r"(?:^|[,:;] )(?:globally|everywhere)(?:[,:]|\W*$)|\bglobal (?:preference|memory)\b",
    r"\b(?:any|all) code you write|\banything you \w+ for me|\bwherever (?:we|i)(?:'re|'m| are| am"
    r"| work)\b",
    r"全局(?:记住|记一下|记忆|偏好)|(?:^|[，,：:]|这条|这个)全局(?:生效|适用)"
    r"|(?:不管|无论|不论)在哪[里儿]?[，,都]",
)
ORDERS_EVERYWHERE = any_of(
    r"(?:^|[,:;] |\b(?:on|forward|to|that) )(?:please )?(?:always|never|use|prefer|avoid|write"
    r"|keep|i)\b[^,;:]{1,100} everywhere\b(?! (?:in|on|across|within|inside|that|where)\b)"
)

_BIDDEN = (
    r"(?:^|[,:;.—-] ?|\b(?:always|never|ever|don'?t|not|please|pls|just|only|and|but|so|now on"
    r"|forward|future|remember to|you|you to|you should|you must|stop|quit|when|before) )"
)
_WHAT_IS_SAID = r"(?:answers?|repl(?:y|ies)|responses?|explanations?|summar(?:y|ies)|recaps?)"
_MANNER = r"(?:short|brief|concise|terse|blunt|direct|verbose|detailed|long|plain|simple)(?:er|r)?"
_NO_NOUN_FOLLOWS = (
    r"(?=\W*$|[,;:.]| (?:with|at|after|before|when|unless|and|or|over|please|to me|to (?:a|the) "
    rf"(?:minimum|point)|under|in (?!the\b|an?\b)|of what|{_MANNER})\b)"
)
_CHINESE_TALK = r"(?:回答|回复|解释|讲解|总结|交流|沟通|对话|说话)"
ABOUT_TALKING = any_of(
    rf"{_BIDDEN}(?:answer|reply|respond)(?:ing)?(?:\W*$|,| (?:me|my|to (?:me|my)|in|with|like|as"
    r"|using|only|first|questions|\w+ly)\b)",
    rf"{_BIDDEN}(?:(?:over-?)?explain|summari[sz]e?)(?:ing)?(?:\W*$|,| (?:things|stuff|your|what"
    r"|why|how|it|concepts?|code|the|an?|every\w*|any\w*|basic\w*|before|after|at|in|like|with"
    r"|to me|changes|trade-?offs|\w+ly)\b)",
    rf"{_BIDDEN}(?:apologi[sz](?:e|ing)|flatter(?:ing)?|be (?:more |less )?{_MANNER})\b",
    rf"\byour (?:\w+ )?{_WHAT_IS_SAID}\b|\b(?:talk|speak|write|explain)\w* (?:\w+ )?(?:to"
    r"|with) me\b"
    r"|\b(?:call|address) me\b",
    rf"(?:{_BIDDEN}|\bi )(?:keep|make|give(?: me)?|prefer|want|like|hate|end|start|begin|no|skip"
    rf"|add|ending|starting|adding|giving) (?:[\w-]+ ){{0,2}}{_WHAT_IS_SAID}{_NO_NOUN_FOLLOWS}",
    rf"\b(?:emojis?|markdown|bullets?|jargon|\w+ points) in {_WHAT_IS_SAID}\W*$",
    rf"\b(?:answers|replies|explanations) (?:should|must) be (?:{_MANNER}|in (?-i:[A-Z][a-z]+))\b",
    r"\b(?:no|skip|drop|cut|without|avoid|hate)(?: the| any)? (?:preambles?|flattery|small talk"
    r"|apologies|pleasantries)\b",
    rf"(?:[用以说讲].{{0,4}}[文语话]|简[短洁单]地?|直接|详细地?)(?:来|[跟和]我)?{_CHINESE_TALK}"
    r"(?:我|问题|就行|即可|[，,。！!；;]|$)",
    r"(?:^|[，,：:；; ]|以后|今后|往后|开始|记住|每次|你的?|给我的?)(?:都|请|在"
    rf"|所有)?{_CHINESE_TALK}"
    r"(?:问题|代码|概念|东西|内容)?(?:时(?![间长])|的时候|之?前|要|尽量|简[洁短单]|别|不要|不用|都"
    r"|一律|请|先|用.{1,2}[文语]|短|详细|直接|少|控制在|[里中]?(?:不要|别)|结尾|最后|开头)",
    r"(?:回答|回复|回|叫|称呼)我(?!们)|[跟和给对向]我(?:说|讲|解释|交流|沟通|对话|汇报)"
    r"|(?:别|不要|不用|少|不必)(?:再|老|总|说|跟我|那么|太|在最后|给我)*(?:道歉|客套|废话|啰嗦"
    r"|(?:总结|解释)(?:太多|了|[，,。]|$))|讲.{0,4}(?:概念|原理)|先[讲说](?:结论|根因|原因|思路)",
)
ABOUT_A_PROGRAM = any_of(
    r"\b(?:we|our|api|endpoints?|server|service|bot|handlers?|prs?|commits?|comments?|docstrings?"
    r"|[45]\d\d|webhooks?|customers?|users?|clients?|tickets?|e-?mails?|readme|changelog|database"
    r"|schema|columns?|json|http|app|requests?)\b|[a-z]_[a-z]",
    r"我们|咱们|接口|服务|机器人|注释|提交|客户|用户|客服|工单|邮件|数据库|字段|模板|缓存",
)


def is_for_the_team(words: str) -> bool:
    is_named = NAMES_THE_CODE.search(words) or SPEAKS_FOR_THE_TEAM.search(words)
    return bool(is_named) and not (IS_CONFIDENTIAL.search(words) or IS_PERSONAL.search(words))


def is_for_everywhere(words: str) -> bool:
    """Where the words name this project, it takes plain words about the others to outweigh it."""
    if every := SAYS_EVERY_PROJECT.search(words):
        here = NAMES_THE_CODE.search(words)
        return not (here and here.end() <= every.start())
    if NAMES_THE_CODE.search(words) or SPEAKS_FOR_THE_TEAM.search(words):
        return False
    if SAYS_EVERYWHERE.search(words):
        return True
    is_implied = ORDERS_EVERYWHERE.search(words) or ABOUT_TALKING.search(words)
    return bool(is_implied) and not ABOUT_A_PROGRAM.search(words)
