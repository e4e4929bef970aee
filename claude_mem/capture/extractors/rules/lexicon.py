"""The grammar of English and Chinese, around the trigger words of core/languages.py.

core/phrases.py gives the notation. A phrase belongs here if many people would say it. What the
rules miss is still kept as an episode.
"""

import re

from claude_mem.core.languages import CHINESE, ENGLISH, OTHERS, phrases
from claude_mem.core.phrases import FLAGS, Phrases

_REPO = "repo/repository/monorepo/project/codebase/code_base"
_REPOS = "project(s)/repo(s)/repository/repositories/codebase(s)"
_HERE = f"in/on/for/across this/our/the_whole {_REPO}/team"
_TEAM = "this/our/the/my [whole/entire] team"
_TEAM_ZH = "团队/我们组/咱们组/咱组/本组/整个组/全组"
_DONT = "don't/do_not"
_CAN_YOU = "can_you/could_you/would_you/will_you"
_MUST_ZH = "禁止/严禁/不得/不允许/不准/不许/绝不/一律/必须/务必/切勿"
_NO_NEED_ZH = "不用/不必/不要/不需要/无需/没必要/别"
_PARTICLES_ZH = "[了/的/啦/吧/哈/啊/呢]"

# Requests to remember

_POLITE = (
    f"[please/pls/just/also/and/then/now/btw/{_CAN_YOU}/i_want_you_to/i_need_you_to"
    "/i'd_like_you_to]"
)
_THIS = (
    "this/that/these/it/the_following/what_i_said/what_i_just_said [one/rule(s)/thing(s)/fact(s)]"
)
_OPENS = Phrases(f"; {_POLITE}, and/also/so/but/ok/oh {_POLITE}")
_REMEMBER = Phrases(
    ENGLISH.remember,
    re.compile(r"re(?:mm?[ea])?mm?e?be?r"),  # Its misspellings.
)
_LATER = Phrases(
    """for [the] future/later/next [reference/on/time/week/work/session(s)/chat(s)/conversation(s)],
    for good, going forward, from now on, permanently, long-term, long term, somewhere, globally,
    everywhere, privately, in/to/into [your/long-term/long_term] memory/notes, about me,
    for/in/across/about [all/any/every/this/the/our/of/my/whole] project(s)/repo(s)/team/session(s),
    [just/only] for me/myself [only], between us, [and/but] not for the/my/our team/repo/project"""
)
_SAVE = Phrases(f"save/store/note/record/log/jot/write/put/keep/add/commit/file/pin/bear {_THIS}")
_NOTE = Phrases(
    """make/take/keep (a) (*) note [of/this/that/these/it/the_following],
    note/jot down, note to self, for future reference, for the record, for your notes/memory,
    for next time, for the future, for future/later session(s)/chat(s)/conversation(s),
    * (*) (*) to remember/keep_in_mind, worth remembering,
    new/standing/permanent/house/ground/hard/general rule(s)/order(s)/instruction(s)"""
)
_TAKES_LATER = Phrases(
    "add/save/write/put/commit, [a/one/quick] note/reminder/memo/something/rule(s)/convention(s)"
)
_IS_FOR_LATER = Phrases(
    "^ (*) (*) note(s)/memo/reminder/something/one/thing(s) to/for [*] "
    "future/later/next/yourself/memory/notes/keep [*] :"
)
_EVERY_TIME = Phrases(
    "always, never, whenever, every, each/any time, before [you] *ing, from now on, going forward",
    "in [the] future, 每次, 以后, 今后, 一律, 所有, 任何, 永远",
)
_PAST = Phrases("asked, told, said, talked, discussed, was, were, had, did")
_RECALLS = Phrases(
    """to, me, i, we, what(s)(d)/when(s)(d)/where(s)(d)/who(s)(d)/why(s)(d)/which/whom/whose,
    whatever/wherever/whoever/whichever, whether, while, how, if, about, earlier, yesterday, last"""
)
HAS_A_VERB = Phrases(
    "is/are/was/were/has/have/had/do/does/can/must/should/will/use/need/live/go/run",
    "always, never, only",
    re.compile(r"n't\b|\w[^s\W]s \w"),
)
_OPENS_ZH = Phrases(
    "; [另外/还有/对了/然后/顺便/那/请/麻烦/你/帮我/给我/替我/帮忙/一定/务必/要/先/也/长期/永久"
    "/全局/私下/只/给团队/替团队/帮团队/为团队/这条/这点/这个/规则/规矩/把/它/这一点/刚才说的/刚才的]"
)
_REMEMBER_ZH = Phrases(CHINESE.remember)
_A_FEATURE_ZH = Phrases("""我 :, 我”, 我", 密码, 登录, 用户, 上次, 了吗, 的""")
"""After 记住, these name a feature ("remember password") or ask a question."""
_THIS_ZH = Phrases(
    "这/这一/这几/一 条/点/个/件 [事/规则/规矩] [啊/哈] ;, 我的 习惯/偏好 [啊/哈] ;",
    "[我] 刚才/刚刚/上面 [说] 的 [话] ;",
)
_DONT_FORGET_ZH = Phrases("别忘了, 不要忘了, 不要忘记, 记得")
_ENDS = r"\s?(?:, that\b|[:,;—–，：]|\s-|[.!?]?$|that\b)"
_FOR_WHAT = r" (?:only )?(?:for|on|in|during) [^:,]{1,40}:"
_THAT_ABROAD = phrases(lambda language: language.that)

REQUEST = Phrases(
    # "Remember" asks for something only if a statement follows: not so "remember the old parser".
    re.compile(
        rf"{_OPENS} ?\b{_REMEMBER}(?: {Phrases(_THIS)}(?= {_LATER}|{_FOR_WHAT}|\s?[:,—–.!?-]|$))?"
        rf"(?:,? {_LATER})*+(?:{_ENDS}|(?={_FOR_WHAT}| not to| what not)"
        rf"|(?= (?:i|im|we)\b\S* (?!{_PAST})\w)| to(?= avoid| stop \w+ing| .*{_EVERY_TIME})"
        rf"|(?= (?!{_RECALLS})\S+ .*?{HAS_A_VERB}))"
    ),
    re.compile(
        rf"{_OPENS} ?\b(?:(?:{_SAVE} (?:down|away|in mind|{_LATER})|{_TAKES_LATER} {_LATER}"
        rf"|{_NOTE})(?:,? {_LATER})*(?:{_ENDS}|(?<=reference)|(?<=record))"
        rf"|(?:save|note|record|pin|store) this\s?:)|{_IS_FOR_LATER}"
    ),
    re.compile(
        rf"{_OPENS_ZH}(?:{_REMEMBER_ZH}(?!(?<![，,：:]){_A_FEATURE_ZH})了?{_THIS_ZH}?[啊哈哦呀吧]?"
        rf"[，,：:！!。 ]*|{_DONT_FORGET_ZH}(?:[，,：:]|(?=.*{_EVERY_TIME})))"
    ),
    re.compile(
        rf"{phrases(lambda language: language.remember, OTHERS)}[,:.!、：。！ ]*{_THAT_ABROAD}?"
    ),
)
"""The words that ask for something to be kept. They are no part of what is kept."""
IS_POLITE = phrases(lambda language: language.can_you)
POINTS_BACK = Phrases("that, it, said, 刚才, 刚刚, 上面")
PRAISES = Phrases(
    "good, great, nice, cool, perfect, exactly, right, correct, 对 ;, 没错, 不错, 很好"
)
"""Beside a request, it shows that "that" is something which Claude said."""
_DID = Phrases(
    """*ed, had, did, wrote, made, built, broke, saw, found, ran, got, went, took, gave, sent, were,
    was, said, told, set, put, hit, left, lost, chose, came, became, began, won, quit"""
)
_OPENS_A_CLAUSE = Phrases(
    """i, im, we, you, he, she, they, it, there, and, but, if, when, because, since, after, before,
    once, in, on, at, for, last, next, yesterday, today, now, *ly, no, not, to, what"""
)
RECALLS_A_THING = Phrases(
    re.compile(
        rf"^(?:(?!{_OPENS_A_CLAUSE})\S+ ){{1,5}}(?:(?:i|we|you)(?:'ve| just| had)? {_DID}"
        rf"|{Phrases('from before/earlier/yesterday/last/the_other')})"
    )
)
"""Without a verb of its own it states nothing: "that script we wrote"."""
HAS_ITS_OWN_VERB = Phrases(
    HAS_A_VERB,
    unless="""*s (*) from/that/which/we/i/you, i/we/you had/did/were,
    with/in/on/about *s last/earlier/before/yesterday""",
)
MAY_BE_A_STATEMENT = Phrases(
    HAS_A_VERB,
    _DID,
    "*s, *ing, *ly, a, an, my, our, not, ^ the",
    re.compile(rf"^{_OPENS_A_CLAUSE}|[^ -~]|\d"),
)
"""If it is not, "remember that" goes with a noun: "remember that weird bug"."""
SAYS_I = phrases(lambda language: language.myself)
REMINDS = Phrases(
    "forget, in mind, 别忘, 不要忘, 记得", unless="forget/in_mind that/this, forget:, in mind:"
)
"""Said as often of the task at hand as of something to keep."""
LASTS = Phrases("future, later, next, memory, 以后, 下次, 每次")
OPEN_TASK = Phrases(
    "todo, to-do, still pending/need(s)/have_to/has_to/open, not [yet] done, unfinished",
    "待办, 还没 做/写/改/完/弄/处理/迁/跑, 没做完, 还差, 还剩, 未完成, 下次 继续/接着",
)

# Standing orders

_SOME_DAY_ZH = Phrases(
    """再 也/说/看/改/弄/做/加/优化/考虑/补, 有 空/时间/机会, 会, 就不会, 要是, 如果, 万一, 的事,
    还 得/要/会/想, 想, 打算, 怎么, 谁"""
)
FROM_NOW_ON = Phrases(
    phrases(lambda language: language.from_now_on, (ENGLISH, *OTHERS)),
    re.compile(r"\bthis goes(?= for (?:any|all|every))"),
    # After a verb, 以后 means "after".
    re.compile(
        r"(?:^|(?<=[，,；;：: 你请们])|(?<=另外|还有|项目|仓库)|(?<=项目里)|(?<=我)(?=..[的都]))"
        rf"{Phrases(CHINESE.from_now_on)}(?!{_SOME_DAY_ZH})[，,]?"
    ),
    unless="""from here on in the, in [the] future-*,
    in [the] future we/i/it/the/this/that(s)/these/those/their/there(s)/they/things/though/'s,
    in the future *s will/might/may/could, in the future * *s will""",
)
"""Opens a standing order, and is no part of it."""
_NO_VERB = Phrases(
    """mind, again, been, was, had, have i, seen, heard, knew, thought, did, got, gonna, the, a, an,
    so, too, in, on, at, for, with, to, and, or, this, that, it, my, one, two, three, both, true,
    false, null, good, nice, happy, great, glad, ready, full, done, up, here, there, say never"""
)
_VERB = (
    rf"(?!{_NO_VERB}|(?:forget(?! to)|\w+[^s\W]s|\w+[^e\W]ed|\w{{2,}}(?<!br)(?<!str)ing)\b)[a-z]"
)
_WHERE = Phrases(
    "[only] on/in/for/during/outside/except * (*) (*), if/unless/before/after/when * ..., then"
)
_ALWAYS = Phrases(
    "[you_should/you_must/you_need_to/i_want_you_to/i'd_like_you_to/make_sure_to/make_sure_you] "
    "always/never_ever/never/don't_ever/do_not_ever"
)
_NO_SUBJECT = "".join(f"(?<! {one})" for one in ("we", "i", "it", "they", "should", "must", "will"))
_EACH_TIME = "whenever/every_time/everytime/each_time/any_time/anytime"
ORDER = Phrases(
    re.compile(rf"^(?:{_WHERE}{_NO_SUBJECT} )?{_ALWAYS} {_VERB}"),
    f"""^ {_EACH_TIME} you/we/i_ask/i_say/i_paste/i_give, ^ i never/always want,
    ^ {_HERE} [:/please] always/never/only/{_DONT}/use/prefer/avoid,
    ^ use/prefer/avoid/{_DONT}/no/only_use ... {_HERE},
    ^ use/prefer/avoid/{_DONT}/no/only_use ... in any/all/every [of/my] {_REPOS},
    ^ ... {_HERE} ... must/should always/never, ^ ... must/should always/never ... {_HERE}""",
    f"""^ [你] 永远/始终/任何时候/无论何时/任何情况下 [都] 不要/不能/不许/不准/别/要/用/先/保持,
    永远 不要/不许/不准/别, ^ [你] 每次/每当/凡是/但凡 ... 都要/都得/都先/必须/一律/记得/要先,
    ^ [在] 这个/本 项目/仓库 [里/中] {_MUST_ZH}/不要/别/只用/只能/只准,
    ^ 所有/任何/每个/不管哪个 项目/仓库 ... 都/一律""",
    phrases(lambda language: language.order, OTHERS),
    # These tell what happens.
    unless=f"""^ {_EACH_TIME} ... it_*s/it_is/i_get,
    每次/每当 [我] 点/打开/刷新/启动/登录/运行/请求/调用""",
)
"""At the start of a clause."""
RULE_OR_RESULT = Phrases(
    "^ * (*) (*) (*) (*) must always/never be *ed/*en",
    re.compile(r"^(?!the )(?:\S+ ){1,5}must (?:always|never)\b"),
    re.compile(
        r"^(?!.*(?:用户|按钮|页面))(?=.*(?:[a-z]{2}|测|合并|上线|发[布版]|部署|分支|代码|环境|线上"
        r"|生产|数据库|备份))(?:禁止|严禁|切勿|千万(?:不要|别)"
        r"|(?:(?:如果|要是)[^,]{2,16}|[^,]{0,16}(?:环境|分支|期间|线上|情况)[上下里中]?)"
        rf"(?:, )?{Phrases(_MUST_ZH)})"
    ),
    unless="^ it/this/that/they/these/those/if/when/after ... must",
)
"""A whole sentence. Next to a task or a question, it says how that work should come out."""
CONTRASTS = Phrases("^ never * (*) $")
"""After a statement it is no order: "the boxes are xywh, never xyxy"."""

# How to answer

_BRIEF = "short(er)/shortest/shortly/brief(er)/briefly/concise*/terse*/succinct*/verbose*"
_SHORT = f"[more/less/very] {_BRIEF}/to_the_point"
_ANSWERS = "answers/replies/responses/explanations"
_AN_ANSWER = "answer(s)/reply/replies/response(s)/explanation(s)/summary/summaries"
_LANGUAGE_ZH = "中文/汉语/普通话/英文/英语/日文/日语/韩语/法语/德语"
_TALK_ZH = "回答/回复/解释/讲解/总结/交流/沟通/说话"
OF_EVERY_ANSWER = Phrases(
    f"""^ keep/make [all] your {_ANSWERS} *, ^ keep/make [all/the] {_ANSWERS} {_SHORT},
    ^ give_me/i_want [only] {_SHORT} {_ANSWERS}, ^ {_SHORT} {_ANSWERS} [only] $,
    ^ your {_ANSWERS} should/must,
    ^ no/{_DONT}/stop/avoid/use/skip ... in [all] your {_ANSWERS} $""",
    "^ [你] 所有(的)/每次/每个 回答/回复 都/要/请/尽量",
)
_ANSWER_IN = Phrases("^ answer/reply/respond/talk/speak [to/with/me/only] in")
OF_AN_ANSWER = Phrases(
    f"^ keep_it/keep_things/be/answer/reply/respond {_SHORT} [and_*] $",
    re.compile(  # The name of a language.
        rf"{_ANSWER_IN} (?:\w+ )?(?-i:[A-Z][a-z]+(?:ese|ish|an|ch|ic)|chinese|english)(?: only)?$"
    ),
    f"""^ [你] 回答/回复/说话/说 [得/请/要/尽量/再/都] 简短/简洁/精简/短/直接/详细 [一/点/儿/些] $,
    ^ [都] 用/说 [简体/繁体] {_LANGUAGE_ZH} [跟我/和我] 回答/回复/交流 [我] $,
    ^ 回答/回复 [请/都] 用 [简体/繁体] {_LANGUAGE_ZH} $,
    ^ 别/不要/少 [说/那么/太] 啰嗦/废话 $""",
)
"""It holds for every answer only if the message asks for nothing else."""
GIVES_A_REASON = Phrases(
    "^ because/since/as/i/im/my/your/you're/youre/too, ^ 因为/我/你的/太",
    unless="^ ... need/want/like, 我 要/想/需",
)
ABOUT_TALKING = Phrases(
    OF_AN_ANSWER,
    OF_EVERY_ANSWER,
    Phrases(
        f"""answer/reply/respond/speak ;, answer/reply/respond/speak me/my/to/in/with/like/only/*ly,
        explain(ing)/summarise/summarize *, apologi*, keep_it/keep_things/be {_SHORT},
        be [more/less] blunt/direct""",
        after=";, always/never/don't/not/please/just/only/and/on/forward/to/stop",
    ),
    f"your (*) {_AN_ANSWER}, talk/speak/write to/with me, call/address me, preamble(s)",
    Phrases(
        f"{_AN_ANSWER} ;, {_AN_ANSWER} with/at/and/unless/under/short/brief/concise",
        after="keep/give_me/prefer/want/like/end/start/no/skip/in (*) (*)",
    ),
    f"""用/以/说 * 文/语/话 [来/跟我/和我] {_TALK_ZH}, 回答/回复/叫/称呼 我, 先 讲/说 结论,
    跟/和/给/对/向 我 说/讲/解释/交流/沟通/汇报, 别/不要/不用/少 [再/老/总/说] 道歉/客套/废话/啰嗦,
    讲 * 概念/原理, 别/不要/不用/少 * 总结, 我 [以后/今后] 的 * 报告/总结/摘要 都""",
    Phrases(
        "时, 的时候, (之)前, 要, 尽量, 简 洁/短/单, 别, 不要, 不用, 都, 一律, 请, 先, 用, 短, 详细",
        "直接, 默认",
        after=f"; {_TALK_ZH} [问题/代码], 后/始/住/次/你/的/都/请 {_TALK_ZH} [问题/代码]",
    ),
    unless="我们, 时间, 时长",
)
ABOUT_A_PROGRAM = Phrases(
    """we, our, api, endpoint(s), server, service, bot, handler(s), pr(s), commit(s), comment(s),
    docstring(s), customer(s), user(s), client(s), ticket(s), email(s), e-mail(s), readme,
    changelog, database, json, http, app, request(s)""",
    "我们, 咱们, 接口, 服务, 机器人, 注释, 提交, 客户, 客服, 用户, 邮件, 数据库",
    re.compile(r"\b[45]\d\d\b|[a-z]_[a-z]"),  # An HTTP status, or a name in code.
)

# What is only suggested

DECISION = Phrases(
    "^ we ['ve/have/all/finally] decided/chose/settled_on/agreed_on/agreed_to/agreed_that *",
    "^ 我们/咱们/团队 [已/经/最终/最后/还是] 决定/敲定/选定/选了",
    unless="decided that in/on/at/already/earlier/yesterday",
)
CUSTOM = Phrases(
    re.compile(rf"^(?:{Phrases(_HERE)} )?we (?:always|never) {_VERB}"),
    "^ 我们/咱们/团队 * * 统一/一律",
    unless="always/never need/want/have/get/see/saw/said/seem/end/forget/hit",
)
TASTE = Phrases(
    "^ i [really/much/strongly/generally/usually/always/personally] prefer *",
    "^ 我 [个人/一般/一直/平时/通常/比较/更] 喜欢/偏好",
    unless="""prefer the/this/that(s)/these/those/their(s)/them/it/option/you(r)/how/my,
    喜欢/偏好 这/那/你/第/上""",
)

# What does not last

QUESTION = Phrases(
    "?, ？, right/isn't_it/don't_we/or_not $",
    Phrases(
        """what(s), why, how, which, who, where(s), does, is, isn't, are, aren't, was, were, should,
        shouldn't, shall, would, when do/did/should/is/are, do/did/have you,
        do/did/have/can/could/must/will we/i/they""",
        after="^ [so/and/but/also/ok/hey/wait/hm+/btw/:]",
    ),
    "吗, 么, 呢 ;, 有没有, 为啥, 如何, 对吧, 是吧",
    re.compile(r"(?P<verb>[一-鿿])不(?P=verb)"),
    phrases(lambda language: language.question),
    unless="?*, would you, the/is right, 怎么都, 这么, 那么, 要么, 不管/无论/不论 * 什么",
)
SUPPOSES = Phrases(
    """what if, suppose, supposing, imagine, assuming, hypothetical*, in theory, ideally, maybe,
    perhaps, someday, some day, eventually, might, probably, not sure, thinking, considering,
    i wonder/wish/guess/think/hope/heard, seem(s), looks like, used to, apparently, according to,
    if we/i ever/were/had, we/i/it/that 'd/would/could, we'll need, say(s), said, claim(s),
    insist(s), suggest(s), thinks, old/last/previous/their job/team/company/boss""",
    """假如, 假设, 如果 我们/当初/以后/将来, 要是 我们/当初/以后/能, 也许, 或许, 说不定, 可能, 大概,
    估计, 在考虑, 还没 定/想好, 不确定, 哪天, 感觉, 好像, 听/据/人/友/事/板/师 说, 别人, 人家, 他们,
    主张""",
    phrases(lambda language: language.maybe),
    unless="""'d/would/could like_you/rather/prefer,
    i/we/you/not/don't/never/just say(s)/said/claim/insist/suggest""",
)
"""A supposition, or somebody else's opinion."""
FOR_NOW = Phrases(
    phrases(lambda language: language.for_now),
    "is/are temporarily",
    unless="not just this time, temporarily stored/kept/held/cached/saved, 会/被 暂时",
)
"""Even a request does not outlast this."""
TEMPORARY = Phrases(
    FOR_NOW,
    """for the rest_of/next, for a sec/second/minute/moment/bit/while,
    at the moment, temporarily, today, tonight, until/till i/we/tomorrow,
    this time/once/morning/afternoon/week/session/conversation/chat/run/round/reply/answer/task,
    while i/we ['m/'re] *ing""",
    "临时, 今天, 今晚, 这/本 周",
    unless="today's, tonight's, 今天的, 临时 文件/目录/表",
)
AT_HAND = Phrases(
    "this, these, those, that one/file/test/function/line, you just, here/there/above/below $",
    "刚才, 刚刚, 上面, 这/那 个/些/段/行/里/块",
    re.compile(r"\b(?:option|line|step) #?\d"),
    unless=f"this {_REPO}/team/app, 这个 项目/仓库/工程/代码库/团队",
)
"""Points at something that only this conversation can identify."""
JUST_NOW = Phrases("?, ？, you just, 刚才")
IS_A_REMARK = Phrases("^ that/this/it/you, ^ 这/那/你")
REFERS_BACK = Phrases(
    f"""^ it/its/that/this/they/those/these,
    ^ [we/i/never/always/{_DONT}/ever/decided/to] * it/them/this/that/so""",
    "^ 它, ^ 这/那 样/种/是, 这/那 样/么 [做/写/干/改/了] $",
    unless=f"""this/that {_REPO}/team, decided/agreed that,
    ^ if/unless/when(ever)/once/after/before it/them/this/that/so""",
)
_THEN = "^ [and/then/so/now/but/also/just/please/pls/ok/anyway/first/next]"
TASK = Phrases(
    Phrases(
        """can/could/would you, let's, lets, go ahead, add, fix, write, make, create, update,
        change, remove, delete, rename, move, run, check, look, see, show, open, send, tell, start,
        try, bump, set, clean, refactor, implement, build, test, find, give, push, commit, deploy,
        redo, revert, switch, finish, continue, explain, review, do""",
        after=_THEN,
    ),
    "^ thanks/thank_you/anyway, ^ i/we need/want a/an/the/to",
    Phrases(
        "你, 请, 麻烦, 帮, 给我, 把, 写个, 加个, 继续, 开始, 改/看/查/跑/修 (一)下",
        after="^ [然后/再/顺便/接着/那/先/现在/另外]",
    ),
    "谢谢, 改/换 一下 $",
    unless=f"do not, {_THEN} * is/are",
)

# What limits a rule

CONDITION = Phrases(
    Phrases(
        "if, when, unless, once, while, until, before, after, where, wherever, whatever",
        f"as long as, provided, {_EACH_TIME}",
        after="^ [and/but/only/even]",
    ),
    """^ [但/是/不过] 如果/若/要是/万一/一旦/只要/只有/当/每当/每次/除非/遇到/碰到/凡,
    ^ [但/是/不过] 不管/不论/无论, 时/的时候/的话/前/后/情况下 $""",
    unless="before i forget",
)
SETTING = Phrases(
    Phrases(
        "in, on, at, for, with, without, within, inside, outside, under, during, across, locally",
        "by default, except, apart from, other than, regarding, as for",
        after="^ [and/but/only/just/not]",
    ),
    "only $",
    "^ 在/对于/针对/关于/除/仅/只在/只对/只限/涉及, 上/下/里/中/内/外/端/方面/分支/环境/期间 $",
    unless="""^ in short/fact/general/any_case/other_words, ^ on second/that/another/a_side,
    ^ for the_last/example/context/what, ^ in-*/on-*, 不/一 上/下""",
)
EXCEPTION = Phrases(
    Phrases(
        "unless, except, excluding, apart from, other than, as long as, provided, otherwise",
        "only/not/just if/when/for/on/in/during/after/before",
        after="^ [oh/ok/well/and/but/:]",
    ),
    """exception(s) is/are/for/to, exception(s) $, ^ (*) (*) exception(s) :, is/are exempt/excluded,
    ^ [but] this/that/it [rule] only_applies/applies_only/does_not_apply/doesn't_apply,
    ^ but/however ... if/when/for/on/in/can/may, is/are fine/ok/okay/allowed [:] though/however $,
    ^ * (*) (*) only $""",
    "除外, 例外, 不适用, 除非, 除了, 仅限, 只限, 前提是, ^ 但/不过/否则",
    unless="""other than that, no exception(s), ^ but/however first/now/i, 没有/无 例外,
    但(是)/不过/否则 先/我""",
)
REMEDY = Phrases(
    "instead, ^ use/prefer * (*) (*) $, ^ go through/via *",
    "^ 要改/改用/改成/请用/用/而是/应该/走/通过",
)
"""What to do in place of the thing that was forbidden."""
ONE_WAY = Phrases("directly, by hand, manually, yourself, 直接, 手动, 手工")
"""Only a way of doing it is forbidden, so an order that follows gives the right way."""
ANOTHER_WAY = Phrases(
    "^ [just] use/run/call/change/edit/update/regenerate/ask *, ^ 改/跑/运行/调用",
    unless="run/update [the/all] tests/docs, 跑/运行 (一下) 测试",
)
FORBIDS = Phrases("never, not, no, avoid, stop, don't, *n't", f"别/不要/不能/不用/{_MUST_ZH}")
LIMITS_WHAT_FOLLOWS = Phrases(
    """^ this/the_following [one/rule] is/applies only for/to/on/in,
    ^ this/the_following [one/rule] is/applies ... only $""",
    "^ 以下/下面/这条 * 只/仅 针对/适用/限",
)

# Whom it is for

ASKS_TO_SHARE = Phrases(
    f"""remember/save/note/keep/rule(s)/applies/share [this/that/it/:] for/to/with {_TEAM},
    ; for {_TEAM} :, 给/替/为/帮 {_TEAM_ZH} 记"""
)
NAMES_THE_TEAM = Phrases(
    ASKS_TO_SHARE,
    f"""this/our/the/whole/entire {_REPO},
    repo/project/team ['s/-] wide/rule(s)/convention(s)/policy/standard(s)/decision(s),
    ; for/on/in/as {_TEAM} :/we/always/never, ; as a team :/we/always/never,
    we/always/never [*] on/in {_TEAM} $""",
    Phrases(
        """use(s), prefer(s), follow(s), require(s), deploy(s), release(s), ship(s), review(s),
        write(s), run(s), merge(s), own(s), agreed, decided, chose, switched""",
        after=f"{_TEAM} [always/never/only/has/must/should]",
    ),
    f"""这(个)/本/该/我们(的)/咱(们)(的)/整个/当前 项目/仓库/代码库/工程,
    项目/仓库 里/中/内/规范/约定/统一,
    {_TEAM_ZH} [里/内/中/的] :/规范/规定/规矩/规则/约定/决定/统一/一律/禁止/必须/不允许,
    {_TEAM_ZH} [里/内/中/的/所有人/以后/都/只/不] 使用/用/采用/遵循/遵守/要""",
    unless=f"""{_REPO} ['s] manager(s)/lead(s)/owner(s)/maintainer(s), team lead*/manager*/member*,
    项目/仓库/代码库/工程 [里/中/内/的] 经理/负责人/师/同事""",
)
IS_CONFIDENTIAL = Phrases(
    f"""{_DONT}/never/not_to/without tell*/share*/sharing/mention*/show*/let(s)/letting [*/:]
        team/teammates/anyone/anybody/others/colleagues,
    {_DONT} share this/that/it, just/only for me/myself, for me/myself/my_eyes only/alone,
    between us/you_and_me, not for/with the/my/our team/repo/project, privately, personally,
    confidential*, private/personal note/memory/preference,
    keep this/that/it private/secret/quiet/to_yourself/from, team *_not/*n't [*] know""",
    """别/不要/不用/不能/不许 告诉/让/跟/和/给/同步/共享/分享 *
        团队/别人/同事/其他人/大家/他们/组里,
    私下, 保密, 只/仅 [给/对/针对/限/是] 我, 我个人, 我自己""",
    unless="我们",
)
IS_PERSONAL = Phrases(
    """he, she, his, her, my salary/pay/boss/manager/health, to work/deal with, incompetent,
    useless, rude, toxic, fired, laid off, resigning, interviewing, team * (*) (*) me/my,
    i/im ['m/am] hate/dislike/can't_stand/don't_like/don't_trust/leaving/quitting""",
    "相处, 不靠谱, 讨厌, 离职, 跳槽, 辞职, 被裁, 工资, 绩效, 他, 她",
    unless="他们, 她们, 其他",
)
IS_OF_A_PERSON = Phrases(
    SAYS_I,
    re.compile(r"(?<=\w )(?-i:[A-Z][a-z]+)'s\b|(?<=\bthat )(?-i:[A-Z][a-z]+)\b"),
    "小/老 王/李/张/刘/陈/杨/黄/赵/吴/周/徐/孙/朱/胡/郭, 同事, 老板, 领导",
    unless="""my team, i want/need/'d_like/would_like you, i said/told_you, remember for me,
    帮/给/替 我, 我 要/希望/想让 你""",
)
"""It is about the speaker or a colleague, though it may mention the project: "my rate here"."""
SAYS_EVERY_PROJECT = Phrases(
    f"""for/in/across/on/to all/any/every [of/my/other/future] {_REPOS},
    all/any/every [of] my {_REPOS}, whatever/whichever/across/across_my {_REPOS},
    no_matter/regardless_of [the/which/what] {_REPOS}""",
    """所有/任何/每个/全部 [的] 项目/仓库,
    不管/无论/不论 [是/在/做/写] 什么/哪(一)个/啥 项目/仓库/代码库/工程/语言""",
    unless=f"""{_REPOS} in/of this/the/our, 下/的 所有/任何/每个/全部,
    项目/仓库 [都] 有, 项目/仓库 [的] 成员/列表/页/表""",
)
SAYS_EVERYWHERE = Phrases(
    """remember/save/note/applies/holds [this/that/it] globally/everywhere, ; globally/everywhere ;,
    any/all code you write""",
    "全局 记/偏好/生效/适用",
    unless="globally/everywhere in",
)
ORDERS_EVERYWHERE = Phrases(
    "always/never/use/prefer/avoid/write * [*] everywhere", unless="everywhere in/on/that/where"
)

# Taking back

_THAT = (
    "[all/of] that/everything/the_above/what_i_said/what_i_just_said/i_said_that/i_said_anything"
    "/that_last_*/the_last_*/my_last_*/the_previous_*/my_previous_* [rule/one/part/bit]"
)
RETRACTS = Phrases(
    Phrases(
        f"""scratch/strike/forget/ignore/disregard/cancel/undo/scrap/never_mind/nevermind {_THAT} ;,
        scratch/strike/forget/never_mind [all/of] it/this/those ;, never_mind/nevermind ;, nvm, jk,
        [i'm/im/i_was] just/only kidding/joking, [i'm/im/i_was] kidding/joking ;, not really ;,
        that/it was a joke, on second thought(s), i take that/it back, i ['ve] changed my mind,
        wrong chat/window/repo/project ;, i meant, i mean [:] * $, no [:] wait,
        my_mistake/correction/i_was_wrong ;, (the) other way around/round,
        wait/actually/hm+/oh/oops/hold_on/hang_on [:] no/nope/nah/don't/maybe_not ;,
        wait/actually/hm+/oh/oops/hold_on/hang_on [:] no/nope/nah use/make/it's/its/scratch,
        actually/wait/sorry [:] use/make_it/make_that/it's/its/i_mean,
        actually/wait/sorry [:] ignore/cancel it/this,
        actually/wait/sorry [:] let's/lets/that's/thats use/not/go/wrong/backwards""",
        re.compile(r"j/k\b"),
        after="; [oh/ok/ah/hm+/um+/uh/er/lol/haha/oops/sorry/no/nah/wait/actually/but/or/:]",
    ),
    Phrases(
        re.compile(rf"{phrases(lambda row: row.forget_that)}(?=[,.!。、！]|$)"),
        re.compile(rf"{phrases(lambda row: row.never_mind, OTHERS)}(?=[,.!。、！]|$)"),
        after="^",
    ),
    "^ no/nope/nah/or_not/not ;, ^ actually ... instead, ^ [hm+/oh/um+/:] actually [:] * (*) $",
    Phrases(
        f"""算了/不对/开(个)玩笑/当我没说(过)/撤回/改主意/作废 {_PARTICLES_ZH} ;,
        * 说/写/记/搞/弄 错了/反了 {_PARTICLES_ZH} ;,
        收回 [刚才/这句/那句/上面/的/话] {_PARTICLES_ZH} ;,
        * 这条/那条/上面/的 不算/作废/取消 {_PARTICLES_ZH} ;""",
        after="; [哦/啊/呃/额/哈/等等/还是/我/刚才/刚刚/那/就/好像/跟你]",
    ),
    "^ 等等/等一下/不/哦不/啊不/呃不 : 不/是/还是/改/用/应该, ^ [算了] 还是 用/改/别/不",
)
RETRACTS_ALL = Phrases("all [of] that/this/those/it, everything, the above, 都, 全部")
DECLINES = Phrases(
    Phrases(
        """remember, memorise, memorize, save/store/record/note/keep this/that/it/these/any_of_this
        [down/in_memory/to_memory/in_your_memory/to_your_memory/as_memory/as_a_memory] ;""",
        after=f"{_DONT}/no_need_to/needn't/shouldn't [need_to/have_to]",
    ),
    "off the record, this_is/that's/thats/it's/its not a (*) rule",
    Phrases(
        f"记住, 记下, 记/记录/存/保存 [这个/这条/这些] {_PARTICLES_ZH} ;, 记/存/写 到/进/入 * 记忆",
        after=f"{_NO_NEED_ZH} [帮我/给我/去], {_NO_NEED_ZH} 把 *",
    ),
    re.compile(rf"{phrases(lambda language: language.dont_save)}(?=[,.:!。：、！]|$)"),
    unless="记住 密码/登录/用户",
)
DISOWNS = Phrases(
    Phrases(
        """forget, unlearn, ignore/disregard/drop/delete/remove that_we/that_i/what,
        ignore/disregard/drop/delete/remove the/my/our (*) rule/memory/note""",
        after="; [please/and/so/now/just/ok/you_can]",
    ),
    f"""stop remembering/assuming/thinking/saying_that, i forget/forgot that/if/whether,
    can't/cannot/{_DONT} recall, can't/cannot remember, i'm/im not saying, i doubt,
    i never/didn't/did_not say/said/mean/ask/tell/told, not/*n't/no_longer true/the_case that,
    ^ pretend/roleplay/role-play/act_as_if""",
    """不记得, 记不 得/清/起, 想不起, 忘掉, 忘了吧, ; [请] 忘记/忘了, 没说, 不是说, 并非,
    谁说, 假装, 删掉/删除/去掉/忽略/取消 ... 这条/那条/的记忆/的规则/的规矩/的规定""",
    unless="别/不要/不能 忘掉/忘了吧",
)
"""Mentions a rule without laying it down."""

# Lines that go on

_OPEN_ENDS = Phrases(
    """is, are, be, the, a, an, of, to, with, via, using, by, as, like, run, use, call, and, or,
    must, should, always, never, not, than, that, if, when, unless, except""",
    "是, 为, 用, 和, 或, 把, 运行, 执行, 如下",
)
AWAITS_MORE = re.compile(rf"(?:{_OPEN_ENDS}|[,，、])$", FLAGS)
"""A line that ends so goes on in the next."""

# The headings of lists

POINTS_AHEAD = Phrases("these, the following, below, things, 以下, 下面, 下列, 如下, 这些, 这几")
EMPTY_WORDS = Phrases(
    """these, this, the, following, below, a, few, some, two, three, all, thing(s), point(s),
    fact(s), note(s), rule(s), convention(s), follow, here, are, my, our, to, do, too""",
    """以下, 下面, 下列, 如下, 这(些), [一/两/三/四/五/几] 点/条/个/件/项, 规则, 规矩, 规范, 约定,
    事(项)(情), 内容, 遵守, 的, 都, 要""",
)
GOVERNS_THE_ITEM = Phrases(
    f"never/always/ever/{_DONT}/not/not_to/must/should/avoid/use $",
    unless="^ [the] things/what ... $",
)
"""The item goes on from it: "never" and "push to main"."""
STANDS_FOR_THE_ITEM = Phrases("[do] [any_of] these/the_following [things] $, do $")
HEADS_ORDERS = Phrases("; [please/you_must] never/always, 禁止, 严禁, 永远, 一律")
DISAPPROVES = Phrases(
    """not, no, don't(s), avoid, bad, wrong, old, outdated, deprecated, rejected, myth(s),
    mistake(s), antipattern(s), anti-pattern(s), idea(s), option(s), proposal(s)""",
    "不, 别, 避免, 错误, 反例, 废弃, 过时, 旧, 备选",
)
"""Short of a request, the items under it are examples and not the user's rules."""

# Small words

OPENING_FILLERS = Phrases(
    """ok, okay, so, and, also, oh+, ah+, hey, well, yeah, yep, yes, alright, ugh, um+, hm+, btw,
    by the way, fyi, heads up, heads-up, actually, nope, nah, please, pls, anyway, but,
    one more thing, no/wait/sorry/thanks/wrong/right/exactly/important/note $,
    good/great/nice/cool/perfect (*) $""",
    "对了, 哦, 嗯, 啊, 好(的)/行/对/不对/算了/注意 $, [搞/弄] 错了/反了 $",
    # Each is also the start of other words, as in 其实例 ("its instance").
    re.compile("请(?![求假])|还有(?!效|用的)|其实(?![例体际质]|现(?!在))"),
    re.compile("另外(?!的|[一两几][个台条套种份些])"),
)
GOES_ON = re.compile(r"(?<=[a-z])[-./]\w", FLAGS)
"""After a filler, this makes it a part of a longer word, such as "well-known" or "ok.py"."""
CLOSING_FILLER = re.compile(
    rf"(?: {Phrases('btw, by the way, please, pls, thanks, lol')}|[哈啊呀哦啦嘛])$", FLAGS
)
CONCLUDES = Phrases("^ so *, ^ 所以/因此")
CHATTER = Phrases(
    "i, you, we, it, he, she, they, that, this, there, again, now, then, claude, *ed, *ly",
    "我/你/了/吧/是/有/没/不/很/太/又/都/会/要/谢/记",
)
_COMMON_WORDS = Phrases(
    """the, a, an, we, our, i, my, you, all, any, every, each, no, nothing, always, never, don't,
    do, use, keep, put, run, write, show, ask, prefer, avoid, stop, only, in, on, for, if, when,
    whenever, except, unless, these, before, after, this, there, add, make, answer, reply, explain,
    give, be, call, tell, *ing, *ed, *tion(s), *ment(s)"""
)
SURELY_NO_NAME = re.compile(rf"(?=[a-z]+[ '’:]){_COMMON_WORDS}", FLAGS)
"""A first word that may be given a capital: pnpm is not Pnpm."""
