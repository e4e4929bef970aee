"""Numbers with their units, in one spelling: half an hour, 30 min and 三十分钟 are equal."""

import re
from decimal import Decimal
from typing import NamedTuple

_DAY = 86_400
_UNITS: dict[str, dict[str, float]] = {
    "time": {
        "ms msec millis millisecond 毫秒": 0.001,
        "s sec second 秒 秒钟": 1,
        "min minute 分钟": 60,
        "h hr hour 小时 钟头": 3_600,
        "d day 天 日": _DAY,
        "wk week 周 星期": 7 * _DAY,
        "month 个月": 30 * _DAY,
        "yr year 年": 360 * _DAY,
    },
    "size": {"byte 字节": 1, "kb kib": 2**10, "mb mib 兆": 2**20, "gb gib": 2**30, "tb": 2**40},
    "share": {"% percent": 1},
    "times": {"x time 次 遍 倍": 1},
    "frequency": {"hz": 1, "khz": 10**3, "mhz": 10**6, "ghz": 10**9},
    "length": {"mm 毫米": 0.001, "cm 厘米": 0.01, "meter metre 米": 1, "km 公里": 1_000},
    "heat": {"°c degree 度": 1},
    "pixels": {"px pixel 像素": 1},
    "money": {"$ usd dollar": 1},
    "yuan": {"¥ 元 块 rmb cny": 1},
    "euros": {"€ eur euro": 1},
    "count": {"个 条 件 位 名 台 张 份 项 种 层 级": 1},
}
UNITS = {
    name: (dimension, Decimal(str(size)))
    for dimension, units in _UNITS.items()
    for names, size in units.items()
    for name in names.split()
}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
WORDS = {word: value for value, word in enumerate(_SMALL.split())}
WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2}
POWERS = {"十": 10, "百": 100, "千": 1_000, "万": 10_000, "亿": 10**8}
SCALES = POWERS | {"k": 1_000, "w": 10_000, "hundred": 100, "thousand": 1_000, "million": 10**6}
SPELLED_OUT = [
    (re.compile(pattern, re.IGNORECASE | re.ASCII), figure)
    for pattern, figure in {
        r"\bhalf an? (?=hour|day|second|minute|year)"
        r"|(?<!一个)半个?(?=小时|钟头|天|年|秒|分钟)": "0.5 ",
        r"\b(?:a|an|one) (?:full |whole |single )?(?=(?:second|minute|hour|day|week|month|year)\b"
        r"(?<!a second))|\ba (?=hundred|thousand|million)": "1 ",
        r"\bonce\b(?! (?:the|it|you|we|they))": "1 time",
        r"\btwice\b": "2 times",
        r"\b(times?) (?:an?|1) (?=second|minute|hour|day|week|month|year)"
        r"|\b(time)s? per (?!\d)": r"\1\2 per 1 ",
        r"\b1 time per\b": "per",
        r"(?<=\d)(?:st|nd|rd|th)\b": "",
        r"\ba quarter of an? (?=second|minute|hour)": "0.25 ",
        r"\ba quarter(?= of\b)": "25%",
        r"\bhalf(?= of\b)|一半": "50%",
        r"\ba dozen\b": "12",
        r"一刻钟": "15分钟",
        r"一个半(?=小时|钟头)": "1.5 ",
        r"百分之([\d零一二两三四五六七八九十百]+)": r"\1%",
        r"(?<=\d) per cent\b": "%",
        r"\bhourly\b|\bevery hour\b|每小时": "per 1 hour ",
        r"\bdaily\b|\bevery day\b|每[天日]": "per 1 day ",
        r"\bweekly\b|\bevery week\b|每周(?![一二三四五六日])": "per 1 week ",
        r"\bmonthly\b|\bevery month\b|每个?月": "per 1 month ",
        r"(?<=\d)\s?个(?=小时|钟头|星期)|(?<=[一二两三四五六七八九十])个(?=小时|钟头|星期)": "",
    }.items()
]
_UNIT = "|".join(sorted(map(re.escape, UNITS), key=len, reverse=True))
_WORD = "|".join(sorted(WORDS, key=len, reverse=True))
_HAN = "".join([*DIGITS, *POWERS])
QUANTITY = re.compile(
    r"(?P<clock>\d\d?(?::\d\d)?\s?[ap]m\b|\d\d?:\d\d(?!\d)|\d\d?\s?点|\d{4}-\d\d-\d\d)"
    r"|v?(?P<version>\d+(?:\.\d+){2,}|\d+(?:\.\d+)*\.x|(?<=v)\d+(?:\.\d+)?)(?![a-z\d])"
    r"|(?P<currency>[$€¥])?"
    r"(?:(?P<figure>-?(?:\d{1,3}(?:[,_]\d{3}){1,6}(?!\d)|\d{1,20})(?:\.\d{1,20})?(?:e-?\d\d?)?)"
    rf"|(?P<words>(?:{_WORD})(?:[ -](?:{_WORD}))?)(?![a-z])"
    rf"|(?P<han>(?<![统唯同第周这那])[{_HAN}]{{1,12}})(?=\s?(?:{_UNIT}|[人字行列页路核线])))"
    r"(?:\s?(?P<scale>[千万亿]|(?:k|w|hundred|thousand|million)(?![a-z])))?"
    rf"(?:[ -]?(?P<unit>{_UNIT})(?:(?<=[a-z]{{2}})s)?(?!(?<=[a-z])[a-z]))?"
    r"(?!(?<=[a-z\d])(?:[a-z\d_]|\.\d))",
    re.IGNORECASE,
)


class Quantity(NamedTuple):
    text: str
    dimension: str
    """Empty for a bare number, which may as well be a label."""


def with_figures(text: str) -> str:
    for pattern, figure in SPELLED_OUT:
        text = pattern.sub(figure, text)
    return text


def read_quantity(found: re.Match[str]) -> Quantity:
    if found["clock"]:
        return Quantity(found["clock"].replace(" ", "").lower(), "clock")
    if found["version"]:
        return Quantity(found["version"].lower(), "")
    unit = (found["unit"] or found["currency"] or "").lower()
    if found["figure"] and "e" not in found["figure"].lower() and not unit and not found["scale"]:
        # As a version, 3.10 is not 3.1.
        return Quantity(re.sub("[,_]", "", found["figure"]), "")
    dimension, size = UNITS.get(unit, ("count" if found["han"] else "", Decimal(1)))
    number = _number(found) * SCALES.get((found["scale"] or "").lower(), 1) * size
    label = "" if dimension in ("count", "times") else dimension
    return Quantity(f"{number.normalize():f} {label}".strip(), dimension)


def _number(found: re.Match[str]) -> Decimal:
    if found["figure"]:
        return Decimal(re.sub("[,_]", "", found["figure"]))
    if found["words"]:
        return Decimal(sum(WORDS[word] for word in re.split("[ -]", found["words"].lower())))
    total = section = digit = 0
    for character in found["han"]:
        power = POWERS.get(character)
        if power is None:
            digit = digit * 10 + DIGITS[character]
        elif power < POWERS["万"]:
            section, digit = section + (digit or 1) * power, 0
        else:
            total, section, digit = total + (section + digit or 1) * power, 0, 0
    return Decimal(total + section + digit)
