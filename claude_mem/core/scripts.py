"""Reads Traditional Chinese as Simplified, so that one list of words serves both."""

from collections.abc import Callable
from functools import cache

from claude_mem.core.patterns import regex

HAN = regex("[\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0002fa1f]")
TRADITIONAL_IN_GB2312 = "乾吒夥後徵拚捱摺於榘菸薹袷醣麴麽"
"""All other characters of that mainland set are Simplified, and need no dictionary."""
LATIN_WORD = regex(r"[A-Za-z][!-~]*")
KANA = regex("[\u3041-\u3096\u30a1-\u30fa]")
IN_TAIWAN = {
    "专案": "项目",
    "回覆": "回复",
    "储存": "保存",
    "纪录": "记录",
    "讯息": "消息",
    "甚么": "什么",
    "记著": "记着",
    "预设": "默认",
    "资料库": "数据库",
}
"""The words of cmem's lists that differ in more than their script. Each pair has one length."""
_IN_TAIWAN = regex("|".join(IN_TAIWAN))


class _Forms(dict[int, str]):
    """A table for `str.translate` that looks each character up once."""

    def __missing__(self, code: int) -> str:
        form = chr(code)
        if HAN.match(form) and (
            form in TRADITIONAL_IN_GB2312 or not form.encode("gb2312", "ignore")
        ):
            form = _converter()(form)
        self[code] = form
        return form


_FORMS = _Forms()


def simplified(text: str) -> str:
    """For comparing, and not for showing. It goes character by character, so positions hold."""
    return text if text.isascii() or not HAN.search(text) else text.translate(_FORMS)


def is_chinese(text: str) -> bool:
    """Mostly. Chinese about code is full of English names, and English may quote a Chinese one."""
    return not text.isascii() and len(HAN.findall(text)) > len(LATIN_WORD.findall(text))


def as_listed(text: str) -> str:
    """As the word lists spell it. Positions hold, and Japanese stays as it is."""
    if text.isascii() or KANA.search(text):
        return text
    return _IN_TAIWAN.sub(lambda word: IN_TAIWAN[word[0]], simplified(text))


@cache
def _converter() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert
