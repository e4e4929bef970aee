"""A statement that a channel found in a conversation, and where it belongs."""

import re

import msgspec

from claude_mem.capture.kinds import is_hard
from claude_mem.capture.readers.messages import Message
from claude_mem.capture.stack import names_a_stack
from claude_mem.entry import Entry, Scope
from claude_mem.index.terms import terms_of
from claude_mem.privacy.redaction import MARKER, kinds_removed
from claude_mem.text import shorten

LEAST_CONFIDENCE = 0.7
HARD_IMPORTANCE = 0.9
TERMS_BESIDE_A_SECRET = 5
LONGEST_QUOTE = 1_000

NAMES_THE_PROJECT = re.compile(
    r"\b(?:this|our|the|whole|entire) (?:mono)?(?:repo|repository|project|code ?base|team)\b|\b"
    r"(?:repo|project|team)[- ](?:wide|rule|convention|policy|standard)|\bteammates\b|(?:这个?|本"
    r"|该|此|我们的?|咱们的?|整个|当前)(?:项目|仓库|代码库|工程|组)|(?:项目|仓库)(?:里|中|内|规范"
    r"|约定|统一)|团队",
    re.IGNORECASE,
)
SAYS_EVERYWHERE = re.compile(
    r"\b(?:all|any|every|each|whatever|whichever)(?: of)?(?: my| the| other)? (?:projects?|repos?"
    r"|repositor\w+|codebases?)\b|\bacross (?:all |my )*(?:projects|repos)|\bglobally\b|\b"
    r"(?:no matter|regardless of) (?:the |which |what )?(?:project|repo)|\b(?:any"
    r"|all) code you write|\banything you \w+ for me|\bwherever (?:we|i)\b|^(?!.*\b(?:we"
    r"|our)\b).*\beverywhere\b|(?:所有|任何|每个|全部|各个)的?(?:项目|仓库)|(?:不管|无论|不论)"
    r"(?:是|在)?(?:做|写)?(?:什么|哪个|啥|哪)|全局(?:生效|适用|记住|记)|跨项目",
    re.IGNORECASE,
)
ABOUT_TALKING = re.compile(
    r"\b(?:answers?|repl(?:y|ies)|respond|your responses?|responses? (?:short|brief|concise)"
    r"|explain\w*|explanations?|(?:talk|speak|write) (?:to|with) me|(?:call|address) me|summar(?:y"
    r"|ies|i[sz]\w+)|apolog\w+|preambles?|flatter\w*|small talk|be (?:more |less )?(?:brief"
    r"|concise|terse|blunt|direct|verbose))\b|回复|回答|回我|解释|讲解?|总结|称呼|叫我|跟我说"
    r"|和我说|交流|沟通|对话|道歉|客套|废话|啰嗦",
    re.IGNORECASE,
)
ABOUT_A_PROGRAM = re.compile(
    r"\b(?:we|our|api|endpoints?|server|service|bot|handlers?|prs?|commits?|comments?|docstrings?"
    r"|[45]\d\d)\b|我们|咱们|接口|服务|机器人|注释|提交",
    re.IGNORECASE | re.ASCII,
)


class Candidate(msgspec.Struct, frozen=True):
    entry: Entry
    scope: Scope
    is_asked: bool
    """The user asked for it to be kept, or gave a standing order. Otherwise it is inferred."""
    confidence: float
    quote: str
    replaces: tuple[str, ...] = ()
    turn: Message | None = None
    """The one that holds the quote, without its text."""

    def said_in(self, turn: Message | None) -> "Candidate":
        return msgspec.structs.replace(self, turn=turn and msgspec.structs.replace(turn, text=""))

    def refusal(self, importance_floor: float) -> str | None:
        content = self.entry.content
        if self.turn is None:
            return "the user did not say the words that it quotes"
        rest = MARKER.sub(" ", content)
        if (kinds := kinds_removed(content)) and len(set(terms_of(rest))) < TERMS_BESIDE_A_SECRET:
            return f"it is about something that is never kept ({', '.join(kinds)})"
        if self.confidence < LEAST_CONFIDENCE:
            return f"its confidence of {self.confidence:g} is too low"
        if self.entry.weight < importance_floor and not self.is_asked:
            return f"its importance of {self.entry.weight:g} is below importance_floor"
        return None


def names_the_project(words: str) -> bool:
    return bool(NAMES_THE_PROJECT.search(words))


def holds_everywhere(words: str) -> bool:
    if SAYS_EVERYWHERE.search(words):
        return not re.search(r"\beverywhere in\b", words, re.IGNORECASE)
    is_talk = ABOUT_TALKING.search(words) and not ABOUT_A_PROGRAM.search(words)
    return bool(is_talk) and not names_the_project(words)


def new_candidate(
    entry: Entry,
    *,
    quote: str,
    confidence: float,
    is_asked: bool,
    is_shared: bool,
    is_general: bool,
) -> Candidate:
    """Nothing reaches the team unasked, and only preferences free of any stack go everywhere."""
    if (is_hard(entry.content) or is_hard(quote)) and entry.type != "task":
        entry = entry.replace(importance=max(entry.weight, HARD_IMPORTANCE))
    scope: Scope = "project" if is_asked and is_shared and not is_general else "private"
    if is_general and entry.type != "task" and not names_a_stack(entry.content):
        entry, scope = entry.replace(type="preference", importance=entry.weight), "global"
    return Candidate(entry, scope, is_asked, confidence, shorten(quote, LONGEST_QUOTE))
