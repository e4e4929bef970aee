"""What a prompt says beyond its words: the files it names, and whether it can stand alone."""

from collections.abc import Iterable, Sequence

from claude_mem.core import limits
from claude_mem.core.errors import InputError
from claude_mem.core.patterns import regex
from claude_mem.core.phrases import Phrases
from claude_mem.core.session import Turn
from claude_mem.core.terms import terms_of
from claude_mem.core.text import UNSPACED, both_ends, printable
from claude_mem.core.workspace import Workspace

MOST_FILES = 20
SHORT_TERMS = 2
BORROWED_TURNS = 3
BORROWED_CHARACTERS = 500

_NAME = rf"(?:[^\W{UNSPACED}]|[.@+:\\/\[\]-])"
PATH_CANDIDATE = regex(rf"{_NAME}+")
UNSPACED_PATH_CANDIDATE = regex(r"[\w.@+:\\/\[\]-]+")
LINE_AND_COLUMN = regex(r"(?::\d+){1,4}$")
LOOKS_LIKE_PATH = regex(r"[/\\]|\w?\.[A-Za-z]\w{0,9}$|^[A-Z][a-z]+file$")
FILLER = Phrases(
    """continue, proceed, resume, go, ahead, keep, going, carry, next, step, one, retry, try,
    finish, fix, ok, okay, yes, yep, yeah, yup, nope, sure, right, fine, good, great, nice, cool,
    perfect, done, now, pls, thanks, thank, thx, sounds, looks, lgtm, hi, hello, hey, hm+, rest""",
    """继续, 接着做, 接着来, 接着写, 接着说, 接着, 下一步, 下一个, 然后, 再来, 再试, 试试, 一次,
    重试, 好的, 好吧, 好了, 好, 可以, 没问题, 谢谢, 收到, 开始, 行, 嗯, 对, 请""",
    unless="*.*",
)
"""Words that carry a conversation on without giving it a subject, outside a name like retry.go."""
RESUMES = Phrases(
    """continue, resume, carry on, keep going, go on, pick(ing) [it/this/things/back] up,
    where were/was we/i, what were/was we/i doing/working_on, left/leave off/it""",
    "继续, 接着, 做/说/聊/进行 到哪",
)
LAST_TIME = Phrases(
    """left/leave off/it, stop, stopped, yesterday, last time/night/week/session/conversation/chat,
    previous/earlier [session/conversation/chat]""",
    "上次, 上回, 昨天, 之前, 停下",
)
WORK_IN_GENERAL = Phrases(
    "work(ing), task, job, thing(s)",
    "工作, 任务, 地方, 进度, 没做完, 没干完, 做, 干, 来, 从, 那, 里, 儿",
)
POINTS_BACK = Phrases(
    "it, that, this, them, those, these, same, other, 它, 这/那 个/些/样, 同样, 刚才, 上面"
)


def read_prompt(prompt: str) -> str:
    if not isinstance(prompt, str):
        raise InputError(f"A prompt must be text, not {type(prompt).__name__}.")
    if len(prompt) > limits.PROMPT_CHARACTERS:
        raise InputError(
            f"The prompt has {len(prompt):,} characters; the limit is {limits.PROMPT_CHARACTERS:,}."
        )
    return printable(prompt).strip()


def subject_terms(prompt: str) -> int:
    return len(set(terms_of(FILLER.sub(" ", prompt[:200]) + prompt[200:400])))


def is_short(prompt: str) -> bool:
    return len(prompt) < 200 and subject_terms(prompt) <= SHORT_TERMS


def is_vague(prompt: str) -> bool:
    return is_short(prompt) or (len(prompt) < 200 and bool(POINTS_BACK.search(prompt)))


def asks_to_carry_on(prompt: str, turns: Sequence[Turn]) -> bool:
    """With another conversation's work. Once this one has a subject, "continue" means that."""
    if len(prompt) > 200 or not (found := RESUMES.search(prompt)):
        return False
    if subject_beside_carrying_on(prompt[: found.start()]):  # As in "fix the resume button".
        return False
    has_begun = any(turn.role == "user" and subject_terms(turn.text) for turn in turns)
    return not has_begun or bool(LAST_TIME.search(prompt))


def subject_beside_carrying_on(prompt: str) -> list[str]:
    for words in (RESUMES, LAST_TIME, FILLER, WORK_IN_GENERAL):
        prompt = words.sub(" ", prompt)
    return terms_of(prompt)


def with_recent_turns(prompt: str, turns: Sequence[Turn]) -> list[str]:
    """Ways to give `prompt` a subject: the last thing the user asked, then the last few turns."""
    telling = [turn for turn in turns if subject_terms(turn.text)]
    asked = [turn for turn in telling if turn.role == "user"]
    own = [prompt] if subject_terms(prompt) else []
    return list(
        dict.fromkeys(
            "\n".join([*(both_ends(turn.text, BORROWED_CHARACTERS) for turn in context), *own])
            for context in (asked[-1:], telling[-BORROWED_TURNS:])
            if context
        )
    )


def files_named(prompt: str, given: Iterable[str], workspace: Workspace) -> list[str]:
    """As paths from the repo's root. Chinese may touch a path, or be part of one."""
    words = [*PATH_CANDIDATE.findall(prompt), *UNSPACED_PATH_CANDIDATE.findall(prompt)]
    trimmed = (LINE_AND_COLUMN.sub("", word[:260].rstrip(".:")).removeprefix("@") for word in words)
    paths = [w for w in dict.fromkeys(trimmed) if LOOKS_LIKE_PATH.search(w) and "://" not in w]
    in_repo = map(workspace.in_repo, [*given, *paths[:MOST_FILES]])
    return [path for path in dict.fromkeys(in_repo) if path and path != "."]
