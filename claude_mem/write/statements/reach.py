"""Whether a switch reaches an old statement, or that has a place or a condition of its own.

"Use spaces instead of tabs" ends "use tabs for indentation", and leaves "use tabs in Makefiles".
"""

from collections.abc import Sequence

from claude_mem.write.statements import lexicon, slots
from claude_mem.write.statements.parsing import Statement, Token, words_of

PARTS = words_of(f"{lexicon.PARTS} {lexicon.ENVIRONMENTS}")
WORK_OF = {job: words_of(words) for job, words in lexicon.WORK_OF.items()}
VERBS = slots.ONE_PLACE | words_of(lexicon.WEAK)
UNREMARKABLE = slots.JOBS | words_of("prefer primary main default everything everywhere")
LEADS_TO_A_CONDITION = frozenset({"before", "after", "from", "until"})
FOLLOWS_A_CONDITION = frozenset({"inside", "upon", "ago", "later"})
FOLDERS = frozenset({"folder", "dir", "directory", "目录", "文件夹"})


def is_narrower(old: Statement, new: Statement, dropped: Sequence[Token], *, is_rule: bool) -> bool:
    """A rule leaves every exception standing. News of a move covers what the old thing did."""
    said = {token.text for token in new.tokens}
    covered = said | UNREMARKABLE
    for token in dropped:
        covered |= {token.text} | words_of(token.family) | WORK_OF.get(token.family, frozenset())
    own = [
        token
        for token in old.core
        if token.part in ("word", "name") and not is_among(token.text, covered)
        if not _is_the_verb(old, token)
    ]
    is_a_style = any(token.part == "word" and token.family for token in dropped)
    if is_rule or is_a_style or old.has("only") or _opens_with(old, dropped):
        return bool(own)
    return any(_names_a_part(old, t, said) or _is_in_a_phrase(old, t) for t in own)


def is_among(text: str, texts: set[str]) -> bool:
    """A stemmer leaves bundler and bundled apart."""
    alike = (min(len(text), len(other)) > 4 and text[:5] == other[:5] for other in texts)
    return text in texts or (text.isalpha() and any(alike))


def _is_the_verb(old: Statement, token: Token) -> bool:
    """As in "is deployed with" and "deploy with", but not in "for deploys" or "deploys use"."""
    if token.text not in VERBS or _is_in_a_phrase(old, token):
        return False
    is_an_order = token is old.tokens[0] and not old.has("use", "is")
    is_chinese = not token.spelling.isascii() and token is not old.tokens[0]
    return is_an_order or is_chinese or slots.token_before(old, token).text == "is"


def _opens_with(old: Statement, dropped: Sequence[Token]) -> bool:
    """Then the rest is a limit ("use npm offline") or stays true ("Redis is single-threaded")."""
    if old.core[0].text != dropped[0].text:
        return False
    is_at_work = old.position(old.core[0]) == 0 and old.has("use", "live")
    return not is_at_work


def _names_a_part(old: Statement, token: Token, said: set[str]) -> bool:
    """As "legacy" does, or "admin" in "admin sessions" when sessions have moved."""
    if token.text in PARTS or (token.part == "name" and not token.spelling.isupper()):
        return True
    following = old.tokens[old.position(token) + 1 :][:1]
    return any(
        after.spelling in FOLDERS or (after.part == "word" and after.text in said - VERBS)
        for after in following
    )


def _is_in_a_phrase(old: Statement, token: Token) -> bool:
    """True within "in …", "for …" or "…时", which say where, for what or when."""
    at = old.position(token)
    before, after = (
        next((t for t in tokens if t.part != "word" and t.text != "thing"), token)
        for tokens in (old.tokens[:at][::-1], old.tokens[at + 1 :])
    )
    is_led = before.part == "preposition" or before.text in LEADS_TO_A_CONDITION
    return (is_led and before.text != "inside") or after.text in FOLLOWS_A_CONDITION
