"""Separates what a person wrote from what they pasted, and from what a program put there."""

import re

from claude_mem.privacy.redaction import redact, without_private

PASTED = "[pasted]"
LONGEST_TURN = 20_000
LONGEST_LINE = 4_000

_TAGS = (
    r"memories|system[-_]\w+|command-\w+|local-command-\w+|bash-\w+|ide_\w+|task-notification"
    r"|tool[-_]\w+|function_\w+|user-prompt-submit-hook|pasted[-_]\w+|documents?|attachment|details"
    r"|environment_\w+|search_results?|teammate-message"
)
INJECTED = re.compile(
    rf"<({_TAGS})(?:\s[^<>]{{0,500}})?>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE
)
FENCE = re.compile(r'(```+|~~~+|""")(?:.*?\1|.*)', re.DOTALL)
LOG_LINE = re.compile(
    r"^\s*(?:[>|│┃⎿●⏺✗✖×✓]|\$ |%\s|\[(?:\d|[A-Z]{3,}|[^\]]{1,12}\] )|\d{1,4}[-/:]\d\d?[-/:]\d"
    r"|at \S+[.(]|File \"|Traceback|Caused by|-->|\+\+\+|---|@@|npm (?:warn|err)|remote:|E\s{3}|\^"
    r"|[\w.-]+: \[[a-z]+\]|(?:error|warning|warn|fatal|panic|hint|failed|fail"
    r"|exception)\b(?:\[\w+\]"
    r"|\s[A-Z]+\d+)?[:\s]\s?[\s\[`'\"]|(?:error|warning|fatal|panic|hint|exception)(?:\[\w+\])?:)|"
    r"(?-i:\b[A-Z]\w*(?:Error|Exception|Warning)\b:|^\W*(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL"
    r"|FAIL(?:ED)?)\b)|\.\w{1,4}(?::\d+:\d+|\(\d+,\d+\)|:\d+: )|\S\s{3,}\S.*\S\s{2,}\S",
    re.IGNORECASE,
)
CODE_LINE = re.compile(
    r"^\s*(?://|/\*|\*/|\* @|#|--\s|<[/!?]?[a-zA-Z-]|@[A-Z]\w+(?:\(|$)|[{}\])]|\"[^\"]*\":\s"
    r"|(?:def|class|func|fn|function) [\w(][^ ]*\s?[(:{]|(?:const|let|var) \w+\s?[=:]"
    r"|(?:from \S+ )?import [\w{*.\"']\S*(?: from | as |;|$)|(?:public|private|static) \w+ \w"
    r"|(?:SELECT|INSERT|UPDATE|CREATE|ALTER|DELETE) |[\w.\[\]]+\s[-+:]?=\s\S|[\w.]+\(.*[,)]$"
    r"|[a-z_]+ :\w+,)"
    r"|(?:[{}]|\);|=>|\w;)\s*$|^(?:\t| {2,})(?![-*•]\s|\d+[.)]\s)"
)
NAMES_A_SOURCE = re.compile(
    r"\b(?:says?|said|writes|wrote|reads|suggests?|suggested|states|feedback|comments?|review\w*"
    r"|errors?|logs?|output|warnings?|docs?|documentation|readme|rfc|spec|manual|guide|tutorial"
    r"|article|blog|email|message|ticket|issue|snippet|text|prompt|criteria|translate|summari[sz]e"
    r"|proofread|rewrite|reword|rephrase|got this|getting this|see this|following|copied|pasted"
    r"|page|changelog|excerpt|section|datasheet|address|fix|consider|example|e\.g)\b[^:：\n]{0,40}"
    r"(?:[:：](?!/)| - )|^(?:tip|q|a|best practices)(?::|$)|^(?:from|per) (?:the|their) [^:]{3,40}:"
    r"|^their [^:]{3,50}:|\b(?:faq|announcement|contributing)\b[^:]{0,30}:"
    r"|(?:摘自|手册|指南|原话|控制台|README)[^:：，。\n]{0,12}[:：]|(?:写着|写的是|写道|说的是|原文"
    r"|文档|教程|文章|博客|官网|报错|错误|日志"
    r"|输出|提示|翻译|润色|如下|这段|需求|是这样)[^:：，。\n]{0,10}[:：]",
    re.IGNORECASE,
)


def said(text: str, *, contacts: bool) -> str:
    """A turn without injected blocks, code blocks and secrets, at a length worth reading."""
    text = INJECTED.sub("", without_private(text.replace("\r\n", "\n").replace("\\\n", "\n")))
    lines = FENCE.sub(f"\n{PASTED}\n", text).split("\n")
    lines = [PASTED if len(line) > LONGEST_LINE else line for line in lines]
    return redact("\n".join(_both_ends(lines)), contacts=contacts).strip()


def own_words(text: str) -> str:
    """What `said` left, with each run of log or code lines reduced to one mark."""
    lines: list[str] = []
    for line in text.split("\n"):
        prose = re.sub(r"`[^`]*`|\[removed: [^\]]*\]", "x", line)
        is_pasted = line.strip() and (LOG_LINE.search(prose) or CODE_LINE.search(prose))
        if not (is_pasted or line == PASTED):
            lines.append(line.strip())
        elif lines[-1:] != [PASTED]:
            lines.append(PASTED)
    return "\n".join(lines).strip()


def _both_ends(lines: list[str]) -> list[str]:
    """Whole lines, so that no secret is cut into a shape that nothing recognises."""
    if sum(map(len, lines)) + len(lines) <= LONGEST_TURN:
        return lines
    ends: list[list[str]] = [[], []]
    for end, run in zip(ends, (lines, lines[::-1]), strict=True):
        room = LONGEST_TURN // 2
        for line in run:
            if (room := room - len(line) - 1) < 0:
                break
            end.append(line)
    return [*ends[0], PASTED, *ends[1][::-1]]
