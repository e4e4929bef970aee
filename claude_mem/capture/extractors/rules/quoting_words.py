"""The phrases which show that some words are not the user's own, or are not meant for Claude."""

import re

from claude_mem.capture.extractors.rules.lexicon import PRAISES
from claude_mem.core.languages import phrases
from claude_mem.core.phrases import FLAGS, Phrases

_WRITING = (
    "poem(s)/song(s)/story/essay(s)/joke(s)/tweet(s)/slogan(s)/letter(s)/post(s)/sentence(s)"
    "/paragraph(s)/quote(s)"
)
_WRITING_ZH = "诗/歌/故事/小说/笑话/文案/标语/句子/台词/邮件"
_A_TEXT = Phrases(
    f"""say(s), said, writes, wrote, reads, suggests, suggested, states, told me, feedback,
    comment(s), review*, doc(s), documentation, readme, rfc, spec, manual, guide, tutorial, article,
    blog, email, ticket, snippet, message, text, prompt, draft, criteria, translate, summarise,
    summarize, proofread, rewrite, rephrase, following, copied, pasted, page, excerpt, section,
    example, {_WRITING}"""
)
_A_TEXT_ZH = Phrases(
    f"""摘自, 手册, 指南, 原话, 原文, 写着, 写道, 写的是, 说的是, 文档, 文章, 教程, 博客, 官网,
    翻译, 润色, 这段, 这句, 需求, 开头, 结尾, 标题, 搜索, README, {_WRITING_ZH}"""
)
_A_WORDING = Phrases(
    """start(s)/started/starting/begin(s)/beginning/end(s)/ended/ending with, saying, titled,
    called, word(s), search/grep/look for, print, echo, display,
    title/label/banner/heading/tooltip/string/copy [to], ^ tip/q/a/best_practices""",
    re.compile("^(?:from|per|their) [^:]{3,40}"),
)
_A_FAULT = Phrases("error(s), exception, log(s), output, warning(s), issue, address, fix")
_A_FAULT_ZH = Phrases("控制台, 报错, 错误, 异常, 日志, 输出, 提示, 是这样")
_UP_TO_A_COLON = r"[^:：\n]{0,40}(?:[:：](?!/)| - )"
_UP_TO_A_COLON_ZH = r"[^:：，。\n]{0,12}[:：]"
_PLEASE = "^ [please/now/can_you/could_you]"
NAMES_A_TEXT = Phrases(
    re.compile(rf"{_A_TEXT}{_UP_TO_A_COLON}|{_A_TEXT_ZH}{_UP_TO_A_COLON_ZH}|{_A_WORDING}\s?:(?!/)"),
    "^ best practices $",
    unless="error message",
)
_A_PIECE_OF_MAIL = (
    "draft(s)/prompt(s)/persona/message/msg/email/e-mail/mail/dm/memo/announcement/reply/post"
    "/excerpt/quote/template/feedback/transcript/wording"
)
_ANY_TEXT = f"{_A_PIECE_OF_MAIL}/note(s)/comment/text/instruction(s)/rule(s)/guidelines/config/this"
_A_BOT = "bot(s)/chatbot(s)/assistant(s)/agent(s)/gpt/llm/npc/character"
_SENT = (
    "sent/wrote/posted/said/says/emailed/messaged/texted/shared/forwarded/replied/commented/left"
    "/dropped/pinged/told/announced/dm'd/dmed/gave/writes/put"
)
_A_PIECE_OF_MAIL_ZH = "提示词/提示语/人设/草稿/文案/消息/邮件/通知/留言/评论/公告/私信/话术/prompt"
PLAYS_A_ROLE = Phrases(
    """role-play*, roleplay*, role play*, in character, play/take_on/assume the role/part of,
    ; [please/now/let's/lets/i_want_you_to/can_you/on] pretend/act_as/act_like/imagine_you*,
    ; [now/on] you_are/you're/youre [now/playing] a/an/my * *,
    ^ you_are/you're/youre * (*) : a/an/the/my, break character, let's/lets play""",
    "角色扮演, 扮演, 假装, 假设你是, ; [从现在开始/现在/以后] 你 [现在] 是 一个/一名/一位/我的",
    unless="a bit/little/lot, you're/you_are a (*) genius/star/lifesaver/legend",
)
HANDS_OVER = Phrases(
    # It shows a text.
    f"""here's/heres/here_is/here_are/this_is/that's/that_is/below_is/below_are/attached_is
        (*) (*) (*) {_A_PIECE_OF_MAIL}, this/the_following (*) {_A_PIECE_OF_MAIL} [below/:] $,
    ^ (*) (*) draft/persona/system_prompt [for_*/:] $, ^ [my/a/rough/first] draft *""",
    f"""这是/这段/这条/这封/下面/以下 ... {_A_PIECE_OF_MAIL_ZH},
    ^ * * 草稿/提示词/人设 $""",
    # It is for another addressee.
    f"""{_ANY_TEXT} (*) (*) for/to/in/into the/our/a/an/my (*) (*) (*) {_A_BOT},
    {_A_BOT} ['s] (*) prompt/instructions/persona/rules, {_A_BOT} ... be told,
    tell the (*) {_A_BOT}""",
    "给 * 机器人/助手/客服/智能体/bot * 写/用/设, 机器人/助手/智能体 [的] 提示词/人设/规则/指令",
    # It is from another sender.
    f"""{_SENT} [me/us/everyone] this/the_following ;,
    {_SENT} [me/us/everyone] this/the_following in/on/to/at/today/yesterday/earlier/{_ANY_TEXT},
    {_SENT} me/us/everyone/the_team [:] $, sent/forwarded me/us a/an (*) {_A_PIECE_OF_MAIL}/note,
    ^ (*) (*) (*) wrote/writes/says/said/replied/posted [in_*/on_*] $,
    ^ [i/we/just] got/received/saw/found/copied/pasted this/the_following ;,
    ^ [i/we/just] got/received/saw/found/copied/pasted this/a/an [{_ANY_TEXT}] from/in/on,
    ^ (*) (*) {_A_PIECE_OF_MAIL}/note/comment from, ^ this_is/that's/that_is/that_was from,
    ^ forwarding/forwarded/fwd/fw/pasting/quoting, what (*) * {_SENT} [me/us] ;,
    ^ subject/cc :, ^ hi/hello/hey/dear all/team/everyone/folks/guys/colleagues $""",
    re.compile(
        r"^(?-i:From (?:[A-Z]|my |our )|(?:[A-Z]\w+ ){1,3}\W{0,2}\d\d?:\d\d(?: ?[AP]M)?\W?$)"
    ),
    f"""发/传 来/给我/过来, 群里 * 发/说, 转发 一下/给你, 收到 * {_A_PIECE_OF_MAIL_ZH},
    同事/老板/领导/经理/客户 * 发的/说的/写的/留言, ^ 各位/大家好""",
    phrases(lambda language: language.hands_over),
    unless=f"""error/commit/log/warning message, you/i [just/already] {_SENT}, for you ;,
    from now/today/here, 你/我 [刚/刚才] 发/传, 消息 队列/推送/服务, 报错/错误 消息""",
)
"""What follows is a draft, or somebody else's message, even without a colon."""
NAMES_A_SOURCE = Phrases(
    f"""{_A_PIECE_OF_MAIL}, {_A_BOT}, {_SENT}, ai, from, according to, words, ticket, channel,
    thread, slack, teams, discord, whatsapp, game, story, scene, colleague*, coworker*, teammate*,
    boss, manager, lead, client, customer""",
    f"""{_A_PIECE_OF_MAIL_ZH}, 机器人, 助手, 智能体, 客服, 设定, 原话, 说, 发的, 写的, 群里, 钉钉,
    飞书, 微信, 游戏, 故事, 同事, 老板, 领导, 经理, 客户""",
    unless="from * to, from today/yesterday/last/scratch/main/master/the_start, 说明, 来说",
)
"""In a line that leads in to more lines, any of these is doubt enough."""
IS_TO_CLAUDE = Phrases(
    "you, your, claude, ^ the * * *, ^ this/that error/bug/test/one/worked/works",
    "你, 了 $",
    PRAISES,
    unless="^ the following/text/message/prompt, 发了/说了/写了",
)
"""The line is feedback, or tells how the work stands."""
POINTS_BELOW = Phrases(
    "this, below, the following, what, draft, prompt, persona, review, proofread, translate",
    "这段, 这条, 下面, 以下, 草稿, 提示词, 润色, 翻译",
)
"""A task with one of these may be about the lines that follow it."""
POINTS_ABOVE = Phrases("^ that/this/the_above, ^ 这/那/上面/以上")
ASKS_HOW_TO_ANSWER = Phrases(
    """how/what do/should/can/would/could/shall i/we [*ly/best] reply/respond/answer/push_back/say,
    help me reply/respond/answer/push_back, draft/write [me] a (*) reply/response,
    too harsh/rude/blunt/bossy""",
    "怎么/如何/怎样/帮我 回复/答复/反驳/拒绝/回应, 怎么回 $, 怎么回 他/她/比较",
    unless="reply/respond/response to the/a/an/my/our",
)
NAMES_A_FAULT = Phrases(
    re.compile(
        rf"(?:{_A_FAULT}|{Phrases('got/getting/see this')}){_UP_TO_A_COLON}"
        rf"|{_A_FAULT_ZH}{_UP_TO_A_COLON_ZH}"
    )
)
_FIX = Phrases(
    f"{_PLEASE} fix the following, {_PLEASE} fix [*] bug(s)/crash/issue(s)/problem(s)/test(s)/build"
)
DESCRIBES_A_FAULT = re.compile(rf"{_FIX}\s?(?::| - )", FLAGS)
"""What follows is the user's own account, whatever else the words in between name."""
ANNOUNCES = re.compile(f"如下{_UP_TO_A_COLON_ZH}")
_WRITE = Phrases(f"{_PLEASE} write/compose/draft/make_up/tell/give/generate [me/us]")
_A_PIECE = Phrases(
    f"{_WRITING} ;, {_WRITING} that/which/about/with/where/on/for/called/titled/*ing",
    after="(*) (*)",
)
ASKS_FOR_WRITING = Phrases(
    re.compile(rf"{_WRITE} (?:an?|some|\d+|two|three) {_A_PIECE}"),
    f"^ [请/帮我/给我] 写/编/讲/作/造 [一] 首/个/篇/段/句/封 * * {_WRITING_ZH}",
)
ADDS_A_REQUEST = Phrases("and, also, btw, 另外, 还有", re.compile("[-—] "))
