"""The words that mark a request or a standing order, and those that show that it is none."""

import re


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{one})" for one in patterns), re.IGNORECASE | re.ASCII)


_ASK = (
    r"(?:^|(?<=[,;:—，；：])\s?|(?<= - )|\b(?:and|also|so|but|ok|oh) )(?:(?:please|pls|just|also"
    r"|and|then|now|btw|(?:can|could|would|will) you|i(?: want| need|'d like) you to) ){0,5}"
)
_ASK_ZH = (
    r"(?:^|(?<=[，,；;：: ]))(?:另外|还有|对了|然后|顺便|那)?"
    r"(?:请|麻烦|你|[帮给替]我|帮忙|一定|务必|要|先|也|长期|永久|全局|私下|只|[给替帮为]团队){0,6}"
)
_LATER = (
    r"(?:for (?:the )?(?:future|later|next)(?: (?:reference|on|time|week|session|chat|conversation"
    r"|work)s?)?|for good|going forward|from now on|permanently|long[- ]term|somewhere|globally"
    r"|everywhere|privately|(?:in|to|into) (?:your |long[- ]term )*(?:memory|notes)|about me"
    r"|(?:for|in|across|about) (?:(?:all|any|every|this|the|our|of|my|whole) )*"
    r"(?:project|repo|team|session)s?|(?:just |only )?for (?:me|myself)(?: only)?|between us"
    r"|(?:and |but )?not for (?:the|my|our) (?:team|repo|project))"
)
_THIS = r"(?:this|that|these|it|the following)(?: one| rules?| things?| facts?)?"
_ENDS = r"\s?(?:, that\b|[:,;—–，：]|\s-|[.!]?$|that\b)"
_SETTING = r" (?:only )?(?:for|on|in|during) [^:,]{1,40}:"
_HERE = r"(?:in|on|for|across) (?:this|our|the whole) (?:mono)?(?:repo\w*|project|code ?base|team)"
_VERB = (
    r"(?!(?:mind|again|been|was|had|have i|seen|heard|knew|thought|did|got|gonna|the|an?|so|too|in"
    r"|on|at|for|with|to|and|or|this|that|it|my|one|two|three|both|true|false|null|good|nice|happy"
    r"|great|glad|ready|full|done|up|here|there|say never"
    r"|forget(?! to)|\w+[^s\W]s|\w+[^e\W]ed|\w{2,}(?<!br)(?<!str)ing)\b)[a-z]"
)
_FORBIDS = r"(?:禁止|严禁|不得|不允许|不准|不许|绝不|一律|必须|务必|切勿)"
HAS_A_VERB = (
    r"(?:\b(?:is|are|was|were|has|have|had|do|does|can|must|should|will|use|need|live|go|run|always"
    r"|never|only)\b|n't\b|\w[^s\W]s \w)"
)

REQUEST = any_of(
    rf"{_ASK}(?:always )?(?:re(?:mm?[ea])?mm?e?be?r|memori[sz]e|(?:keep|bear) in mind"
    rf"|(?:don'?t|do not|never) forget)(?: {_THIS}(?= {_LATER}|{_SETTING}|\s?[:,—–.!-]|$))?"
    rf"(?:,? {_LATER})*+(?:{_ENDS}|(?={_SETTING}| not to| what not)"
    r"|(?= (?:i|i'?m|we)\b\S* (?!(?:asked|told|said|talked|discussed|was|were|had|did)\b)\w)"
    r"| to(?= (?:avoid|stop \w+ing)| (?:.* )?(?:always|never|whenever|every|(?:each|any) time"
    r"|before (?:you )?\w+ing|from now on|going forward|in (?:the )?future)\b)"
    rf"|(?= (?!(?:to|me|i|we|wh\w+|how|if|about|earlier|yesterday|last)\b)\S+ .*?{HAS_A_VERB}))",
    rf"{_ASK}(?:save|store|note|record|log|jot|write|put|keep|add|commit|file|pin|bear) {_THIS} "
    rf"(?:down|away|in mind|{_LATER})(?:,? {_LATER})*{_ENDS}",
    rf"{_ASK}(?:(?:save|note|record|pin|store) this(?=\s?:)|(?:add|save|write|put|commit) {_LATER}"
    rf"|(?:make|take|keep) (?:a )?(?:\w+ )?note(?: of {_THIS})?|(?:note|jot) down|note to self"
    rf"|(?:a |one |quick )?(?:note|reminder|memo|something|rules?|conventions?) {_LATER}"
    r"|for (?:future reference|the record|your (?:notes|memory)|next time|the future|(?:future"
    r"|later) (?:session|chat|conversation)s?)|(?:(?:\w+ ){1,3}to|worth) (?:remember(?:ing)?|keep"
    r" in mind)|(?:new|standing|permanent|house|ground|hard|general) (?:rule|order|instruction)s?)"
    rf"(?: {_LATER})*(?:{_ENDS}|(?<=reference)|(?<=record))",
    r"^(?:\w+ ){0,2}(?:note|memo|reminder|something|one|thing)s? (?:to|for) [\w' ]{0,25}"
    r"\b(?:future|later|next|yourself|memory|notes|keep)\b[\w' ]{0,25}[,:]",
    rf"{_ASK_ZH}(?:这[条点个](?:规[则矩])?你?(?:给我|要)?)?(?:记住|[牢谨切]记|记一[下笔]|记下来?"
    r"|记[着好牢]|记个事儿?|备忘一?下?|[存记加留写]个(?:备忘|记忆)|[存记写加][到进入在](?:你的)?"
    r"(?:长期)?(?:记忆|备忘录?|笔记|偏好)[里中]?|(?:存一下|记录一?下|记|[立定]个?条?规矩"
    r"|新规[矩则定]|长期(?:规则|有效))(?=[，,：:]))(?!我[，,”\"]|密码|登录|用户|上次|了吗|的)了?"
    r"(?:(?:这[一几]?[条点个件](?:事|规[则矩])?|一[点条件]事?|我的(?:习惯"
    r"|偏好))(?=[啊哈，,：:！!。 ]|$))?[啊哈哦呀吧]?[，,：:！!。 ]*",
    rf"{_ASK_ZH}(?:别忘了|不要忘[了记]|记得)(?:[，,：:]|(?=.*(?:每次|以后|今后|一律|所有|任何"
    r"|永远)))",
)
"""It is no part of what is kept."""
FROM_NOW_ON = any_of(
    r",? ?\b(?:from (?:now|today|this point) on(?:wards?)?|from here on(?: out)?(?! in the)"
    r"|(?:going|moving) forwards?|henceforth|make it a (?:habit|rule) to|(?:starting|as of) (?:now"
    r"|today)|as a general rule|in (?:all )?future (?:sessions|conversations)|in (?:the )?future"
    r"(?= ?,| (?!we\b|i\b|it\b|th)\w|[.!]?$)|this goes(?= for (?:any|all|every)))\b[,:]? ?",
    r"(?:^|(?<=[，,；;：: 你请们])|(?<=另外|还有|项目|仓库)|(?<=项目里)|(?<=我)(?=..[的都]))"
    r"(?:从(?:现在|今天|今)(?:开始|起|[往以]后)|即日起|[今往以]后)"
    r"(?!再[也说看改弄做加优考补]|有空|有时间|有机会|会|就不会"
    r"|要是|如果|万一|的事|还[得要会想]|想|打算|怎么|谁)[，,]?",
)
"""Opens a standing order, and is no part of it either."""
ORDER = any_of(
    r"^(?:(?:(?:only )?(?:on|in|for|during|outside|except)(?: [\w./-]+){1,3}|(?:if|unless|before"
    r"|after|when) .{3,60}|then)(?<! we)(?<! i)(?<! it)(?<! they)(?<!should)(?<!must)(?<!will) )?"
    r"(?:you (?:should|must|need to) |i(?: want|'?d like) you to |make sure (?:to|you) )?"
    rf"(?:always|never(?: ever)?|(?:do not|don'?t) ever) {_VERB}",
    r"^(?:whenever|(?:every|each|any) ?time) (?:you|we|i (?:ask|say|paste|give))\b"
    r"(?!.*\b(?:it \w+s|i get)\b)",
    rf"^{_HERE},? (?:please )?(?:always|never|only|don'?t|do not|use|prefer|avoid)\b",
    rf"^(?:use|prefer|avoid|don'?t|do not|no|only use)\b.*\b(?:{_HERE}|in (?:any|all|every)(?: of)?"
    r"(?: my)? (?:repo|project)s?)\b",
    r"^(?:by default|if you(?:'?re| are)? ever)\b.*\b(?:me|i)\b|^i (?:never|always) want\b",
    rf"^(?=.*\b{_HERE}).*\b(?:must|should) (?:always|never)\b",
    r"^你?(?:永远|始终|任何时候|无论何时|任何情况下)都?(?:不[要能许准]|别|要|用|先|保持)"
    r"|永远(?:不[要许准]|别)",
    r"^你?(?:每次|每当|凡是|但凡)(?!我?(?:点|打开|刷新|启动|登录|运行|请求|调用))"
    r".*(?:都要|都得|都先|必须|一律|记得|要先)",
    rf"^在?(?:这个|本)(?:项目|仓库)[里中]?(?:{_FORBIDS}|不要|别|只[用能准])",
    r"^(?:所有|任何|每个|不管哪个)(?:项目|仓库).*(?:都|一律)|[之以往]后都(?:照|按|这样|这么)",
)
"""At the start of a clause."""
RULE_OR_RESULT = any_of(
    r"^(?!(?:it|this|that|they|these|those|if|when|after)\b)(?:(?!the )(?:\S+ ){1,5}must "
    r"(?:always|never)|(?:\S+ ){1,5}must (?:always|never) be \w+(?:ed|en))\b",
    r"^(?!.*(?:用户|按钮|页面))(?=.*(?:[a-z]{2}|测|合并|上线|发[布版]|部署|分支|代码|环境|线上"
    rf"|生产))(?:(?:如果|要是)[^,]{{2,16}}|[^,]{{0,16}}(?:环境|分支|期间|线上"
    rf"|情况)[上下里中]?)(?:, )?{_FORBIDS}",
)
"""A whole sentence. Next to a task or a question, it says how that work should come out."""
_SHORT = r"(?:(?:more|less|very) )?(?:short|brief|concise|terse|succinct|verbose|to the point)\w*"
_ANSWERS = r"(?:answers|replies|responses|explanations)"
_LANGUAGE = r"(?-i:[A-Z][a-z]+(?:ese|ish|an|ch|ic)|chinese|english)\b"
OF_EVERY_ANSWER = any_of(
    rf"^(?:keep|make) (?:(?:all )?your {_ANSWERS} \w|(?:all |the )?{_ANSWERS} {_SHORT})",
    rf"^(?:give me|i want) (?:only )?{_SHORT} {_ANSWERS}|^{_SHORT} {_ANSWERS}(?: only)?$",
    rf"^your {_ANSWERS} (?:should|must) ",
    rf"^(?:no|don'?t|do not|stop|avoid|use|skip)\b.* in (?:all )?your {_ANSWERS}$",
    r"^你?(?:所有的?|每次|每个)(?:回答|回复)(?:都|要|请|尽量)",
)
OF_AN_ANSWER = any_of(
    rf"^(?:keep (?:it|things)|be|(?:answer|reply|respond)) {_SHORT}(?: and \w+)?$",
    rf"^(?:answer|reply|respond|talk|speak)(?: (?:to |with )?me)?(?: only)? in (?:\w+ )?{_LANGUAGE}"
    r"(?: only)?$|^stop apologi[sz]ing$",
    r"^你?(?:回答|回复|说话|说)(?:得|请|要|尽量|再|都)*(?:简[短洁]|精简|短|直接|详细)(?:一?点儿?"
    r"|一?些)?$",
    r"^(?:都?用|说).{1,3}[文语](?:[跟和]我)?(?:回答|回复|交流)我?$|^(?:回答"
    r"|回复)[请都]?用.{1,3}[文语]$|^(?:别|不要|少)说?(?:那么|太)?(?:啰嗦|废话)$",
)
"""It holds for every answer only if the message asks for nothing else."""
GIVES_A_REASON = any_of(
    r"^(?:because|since|as|i|i'?m|my|your|you'?re|too)\b(?!.*\b(?:need|want|like)\b)",
    r"^(?:因为|我(?![要想需])|你的|太)",
)
DECISION = any_of(
    r"^we(?:'ve| have| all| finally)* (?:decided|chose|settled on|agreed (?:on|to|that)) "
    r"(?!that (?:in|on|at|already|earlier|yesterday)\b)",
    r"^(?:我们|咱们|团队)(?:已经?|最[终后]|还是)*(?:决定|敲定|选[定了])",
)
CUSTOM = any_of(
    rf"^(?:{_HERE} )?we (?:always|never) (?!(?:need|want|have|get|see|saw|said|seem|end|forget"
    rf"|hit)\b){_VERB}",
    r"^(?:我们|咱们|团队).{0,12}(?:统一|一律)",
)
TASTE = any_of(
    r"^i (?:(?:really|much|strongly|generally|usually|always|personally) )*prefer "
    r"(?!(?:th\w+|it|option|your?|how|my)\b)",
    r"^我(?:个人|一般|一直|平时|通常|比较|更)*(?:喜欢|偏好)(?![这那你第上])",
)

QUESTION = any_of(
    r"\?\W*$|\?\s|？|\b(?:right|isn'?t it|don'?t we|or not)$",
    r"^(?:(?:so|and|but|also|ok|hey|wait|hm+|btw)[,:]? )*(?:what'?s?|why|how|which|who|where'?s?"
    r"|when (?:do|did|should|is|are)|(?:do|did|have|can|could|must|will) (?:we|i|they)|(?:do|did"
    r"|have) you|does|is|isn'?t|are|aren'?t|was|were|should|shouldn'?t|shall|would(?! you))\b",
    r"[吗么呢]\W*$|吗[，,]|(.)不\1(?<![^\u4e00-\u9fff])|有没有|为什么|为啥|怎么(?!都)|如何"
    r"|[对是]吧",
)
SUPPOSES = any_of(
    r"\b(?:what if|suppos(?:e|ing)|imagine|assuming|hypothetical\w*|in theory|ideally|maybe|perhaps"
    r"|some ?day|eventually|might|probably|not sure|i (?:wonder|wish|guess|think|hope|heard)"
    r"|thinking|considering|seems?|looks like|used to|apparently|according to|if (?:we|i) (?:ever"
    r"|were|had)|(?:we|i|it|that)(?:'d| would| could)(?! like you| rather| prefer)|we'll need"
    r"|(?<!\bi )(?<!we )(?<!you )(?<!t )(?<!never )(?:says?|said|claims?|insists?|suggests?|thinks)"
    r"|(?:old|last|previous|their) (?:job|team|company|boss))\b",
    r"假如|假设|如果(?:我们|当初|以后|将来)|要是(?:我们|当初|以后|能)|也许|或许|说不定|可能|大概"
    r"|估计|在考虑|还没(?:定|想好)|不确定|哪天|感觉|好像|[听据]说|(?:人|友|事|板|师)说|别人|人家"
    r"|他们|主张",
)
"""A supposition, or somebody else's opinion."""
PASSES = any_of(
    r"\b(?:for (?:now|the (?:moment|time being|rest of|next)|a (?:sec|second|minute|moment|bit"
    r"|while))|(?:right|just) now|at the moment|temporarily|(?:today|tonight)(?!'s)|this (?:time"
    r"|once|morning|afternoon|week|session|conversation|chat|run|round|reply|answer|task)"
    r"|(?:until|till) (?:i|we|tomorrow)|while (?:i|we)(?:'m|'re)? \w+ing)\b(?<!not just this time)",
    r"暂时|暂且|临时(?!文件|目录|表)|先(?:别|不|这样)|今[天晚]|[这本][周次回轮]|等会|一会|待会"
    r"|眼下",
)
AT_HAND = any_of(
    r"\b(?:this|these|those)\b(?! (?:mono)?(?:repo|project|code ?base|team|app))|\bthat (?:one|file"
    r"|test|function|line)\b|\byou just\b|\b(?:here|there|above|below)$|\b(?:option|line"
    r"|step) #?\d",
    r"刚才|刚刚|上面|[这那][个些段行里块](?!项目|仓库|工程|代码库|团队)",
)
"""Points at something that only this conversation can identify."""
REFERS_BACK = any_of(
    r"^(?:it|its|that|this(?! (?:repo|project|codebase|team))|they|those|these)\b",
    r"^(?!(?:if|unless|when\w*|once|after|before) )(?:(?:we|i|never|always|do not|don'?t|ever"
    r"|decided|to) )*\w+ (?:it|them|this|that|so)\b"
    r"(?! (?:repo|project|codebase))(?<!decided that)(?<!agreed that)",
    r"^(?:它|[这那][样种是])|[这那][样么][做写干改]?了?$",
)
TASK = any_of(
    r"^(?:(?:and|then|so|now|but|also|just|please|pls|ok|anyway|first|next) )*(?:(?:can|could"
    r"|would) you|let'?s|(?:add|fix|write|make|create|update|change|remove|delete|rename|move|run"
    r"|check|look|see|show|open|send|tell|start|try|bump|set|clean|refactor|implement|build|test"
    r"|find|give|go ahead|push|commit|deploy|redo|revert|switch|finish|continue|explain|review"
    r"|do(?! not))(?! (?:is|are)\b))\b|^(?:thanks|thank you|anyway|(?:i|we) (?:need|want) (?:an?"
    r"|the|to))\b",
    r"^(?:然后|再|顺便|接着|那|先|现在|另外)?(?:你|请|麻烦|帮|给我|把|[写加]个|[改看查跑修]一?下"
    r"|继续|开始)|谢谢|[改换]一下$",
)
CONDITION = any_of(
    r"^(?:(?:and|but|only|even) )*(?:if|when|whenever|unless|once|while|until|before(?! i forget)"
    r"|after|where|wherever|whatever|as long as|provided|(?:every|each|any) ?time)\b",
    r"^(?:但是?|不过)?(?:如果|若|要是|万一|一旦|只[要有]|当|每[当次]|除非|[遇碰]到|凡|不[管论]"
    r"|无论)|(?:时|的时候|的话|前|后|情况下)$",
)
SETTING = any_of(
    r"^(?!in (?:short|fact|general|any case|other words)|on (?:second|that|another|a side)"
    r"|for (?:the last|example|context|what))(?:(?:and|but|only|just|not) )*(?:in|on|at|for|with"
    r"|without|within|inside|outside|under|during|across|by default|except|apart from|other than"
    r"|regarding|as for|locally)(?![\w-])|\bonly$",
    r"^(?:在|对于|针对|关于|除了?|仅|只[在对限]|涉及)|(?:(?<![不一])[上下里中内外端]|方面|分支|环境"
    r"|期间)$",
)
EXCEPTION = any_of(
    r"^\W*(?:(?:oh|ok|well|and|but),? )*(?:unless|except|excluding|apart from|other than(?! that)"
    r"|as long as|provided|otherwise|(?:only|not|just) (?:if|when|for|on|in|during|after"
    r"|before))\b",
    r"(?<!\bno )\bexceptions?(?: (?:is|are|for|to)\b|:|\W*$)|\b(?:is|are) (?:exempt|excluded)\b",
    r"^\W*(?:but )?(?:this|that|it)(?: rule)? (?:only applies|applies only|does(?: not"
    r"|n'?t) apply)",
    r"^\W*(?:but|however)\b(?! (?:first|now|i)\b).*\b(?:if|when|for|on|in|can|may)\b",
    r"\b(?:is|are) (?:fine|ok|okay|allowed),? (?:though|however)\W*$|^(?:[\w./-]+ ){1,3}only\W*$",
    r"除外|(?<!没有)(?<!无)例外|不适用|^\W*(?:但是?|不过|否则)(?![先我])|^\W*(?:除非|除了|[仅只]限"
    r"|前提是)",
)
REMEDY = any_of(
    r"\binstead\b|^(?:use|prefer)(?: \S+){1,3}$", r"^(?:要改|改用|改成|请?用|而是|应该)"
)
"""What to do in place of the thing that was forbidden."""
FORBIDS = any_of(r"\b(?:never|not|no|avoid|stop)\b|n'?t\b", rf"别|不要|不能|不用|{_FORBIDS}")
LIMITS_WHAT_FOLLOWS = any_of(
    r"^(?:this|the following)(?: one| rule)? (?:is|applies) (?:only (?:for|to|on|in)\b"
    r"|.* only\W*$)",
    r"^(?:以下|下面|这条).{0,4}[只仅](?:针对|适用|限)",
)
OPEN_TASK = any_of(
    r"\b(?:to-?do|still (?:pending|needs?|ha(?:ve|s) to|open)|not (?:yet )?done|unfinished)\b",
    r"待办|还没[做写改完弄处迁跑]|没做完|还[差剩]|未完成|下次(?:继续|接着)",
)


def request_in(bare: str) -> re.Match[str] | None:
    """The words that ask for something to be kept, or to hold from now on."""
    return REQUEST.search(bare) or FROM_NOW_ON.search(bare)
