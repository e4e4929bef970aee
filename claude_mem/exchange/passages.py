"""Cuts a document into passages that each stand alone, by carrying headings and lead-ins along."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from claude_mem.capture.kinds import is_hard, kind_of
from claude_mem.core.phrases import Phrases
from claude_mem.core.text import HAS_UNSPACED, estimate_tokens, sentences_of, shorten
from claude_mem.exchange import markdown
from claude_mem.exchange.markdown import (
    CODE,
    LABEL_CHARACTERS,
    LISTS,
    WRAPPED_IN,
    Node,
    packed,
    pieces_of,
    text_of,
)
from claude_mem.exchange.size import refuse_more_rules

MOST_TOKENS = 260
UNCUT_TOKENS = 400
"""Cutting a paragraph costs its later pieces their subject, so it may run longer than a piece."""
NESTED_TOKENS = 130
FRAGMENT_TOKENS = 10
HEADINGS_KEPT = 3
INTRODUCED = (*LISTS, *CODE, "table")
COLONS = (":", "：")
FULL_STOPS = (".", "。", "!", "！")

BOILERPLATE = re.compile(
    r"^(?:this (?:file|document) (?:provides|contains|gives) (?:guidance|instructions|context)"
    r"|[本此该]文[件档].{0,12}(?:为|给|是).{0,80}(?:指导|指引|指南))[^。]{0,160}[.。]?$|^@\S+$",
    re.IGNORECASE,
)
ONLY_INCLUDES = re.compile(r"(?:@\S+\.md\s*+)++")
LEANS_ON_PREVIOUS = Phrases(
    Phrases(
        """is, are, was, means, make(s), keep(s), prevent(s), ensure(s), allow(s), avoid(s), let(s),
        give(s), will, way, also, *s the/a/an""",
        after="this/that/these/those",
    ),
    "it, they, otherwise, instead, however, but, for example/instance, e.g, eg, in this/that case",
    "why:, how to apply:, reason:, rationale:, exception:, example:, where:",
    "这样, 这是, 否则, 例如, 比如, 因此, 所以, 但是, 原因:, 原因：, 它",
)
DECORATION = re.compile(r"^(?:[^\w`(\[.@/<❌✅🚫]|\d+(?:\.\d+)*[.、)]\s*)+|(?<![\s:：])[\s:：]++$")
FILE_TITLES = ("claude.md", "agents.md")
WRONG, RIGHT = "❌", "✅"


@dataclass(frozen=True)
class Passage:
    """A piece of a document, with the headings and lead-ins that it stands under."""

    headings: tuple[str, ...] = ()
    lead_ins: tuple[str, ...] = ()
    prose: str = ""
    code: str = ""
    wrapped_in: str = ""
    """The label of the tag around it, which says what kind of statement it is."""

    @property
    def body(self) -> str:
        return ("\n" if "\n" in self.code else " ").join(filter(None, (self.prose, self.code)))

    @property
    def content(self) -> str:
        labels = [*self.headings[-HEADINGS_KEPT:], *self.lead_ins]
        telling = (label for label in labels if label and label.lower() not in FILE_TITLES)
        context = " > ".join(dict.fromkeys(telling))
        gap = (
            "\n"
            if self.body.startswith(("- ", "1. ")) or ("\n" in self.code and not self.prose)
            else " "
        )
        return f"{context}:{gap}{self.body}" if context else self.body

    def led_by(self, lead_in: str) -> "Passage":
        label = shorten(DECORATION.sub("", lead_in).rstrip(".。"), LABEL_CHARACTERS)
        return replace(self, lead_ins=(*self.lead_ins, label))


class Cutter:
    """Cuts Markdown blocks into passages, and counts what it leaves out."""

    def __init__(self) -> None:
        self.left_out = 0
        """How many diagrams and long code samples were passed over."""

    def cut(self, blocks: Sequence[Node], above: tuple[str, ...] = ()) -> list[Passage]:
        passages: list[Passage] = []
        trail: list[tuple[int, str]] = []
        above = tuple(shorten(text, LABEL_CHARACTERS) for text in above)
        for (heading, section), (following, _) in pairwise([*sections_of(blocks), (None, [])]):
            if heading is not None:
                level = int(heading.tag[1:])
                trail = [(depth, text) for depth, text in trail if depth < level]
                context = Passage((*above, *(text for _, text in trail)))
                title = DECORATION.sub("", text_of(heading))
                trail.append((level, shorten(title, LABEL_CHARACTERS)))
                if not section and _is_rule_by_itself(heading, following):
                    passages += passages_of(title, _wrapped(context, _label_of(heading)))
            headings = (*above, *(text for _, text in trail))
            passages += _rejoined(self._section(section, Passage(headings)))
            refuse_more_rules(len(passages))
        return passages

    def _section(self, blocks: Sequence[Node], context: Passage) -> Iterator[Passage]:
        for label, group in groupby(blocks, _label_of):
            yield from self._blocks(list(group), _wrapped(context, label))

    def _blocks(self, blocks: Sequence[Node], context: Passage) -> Iterator[Passage]:
        at = 0
        while at < len(blocks):
            block, following = blocks[at], blocks[at + 1 : at + 2]
            at += 1
            if block.type != "paragraph":
                yield from self._block(block, context)
            elif following and _introduces(block, following[0]):
                end = at + 1
                while end < len(blocks) and blocks[end].type in CODE:
                    end += 1
                yield from self._introduced(text_of(block), blocks[at:end], context)
                at = end
            else:
                yield from _paragraph(block, context)

    def _introduced(self, lead: str, blocks: Sequence[Node], context: Passage) -> Iterator[Passage]:
        if blocks[0].type in CODE:
            pieces = [piece for block in blocks for piece in self._pieces(block)]
            if len(pieces) == 1 and estimate_tokens(lead) <= MOST_TOKENS:
                yield replace(context, prose=lead, code=pieces[0])
                return
            introduced = [replace(context, code=piece) for piece in pieces]
        else:
            introduced = list(self._blocks(blocks, context))
        *earlier, last = sentences_of(lead) or [""]
        is_statement = last.endswith(FULL_STOPS)
        if not introduced or is_statement:
            earlier += [last] if is_statement or kind_of(last) != "fact" else []
        elif estimate_tokens(lead) <= 30:
            earlier, last = [], lead
        yield from passages_of(" ".join(earlier), context)
        led = context.led_by(last).lead_ins
        for passage in introduced:
            yield replace(passage, lead_ins=led + passage.lead_ins[len(context.lead_ins) :])

    def _block(self, block: Node, context: Passage) -> Iterator[Passage]:
        if block.type in CODE:
            yield from (replace(context, code=piece) for piece in self._pieces(block))
        elif block.type == "table":
            yield from (p for row in markdown.rows_of(block) for p in passages_of(row, context))
        elif block.type in LISTS:
            yield from self._list(block, context)
        elif block.type == "blockquote":
            yield from self._blocks(block.children, context)
        else:
            yield from passages_of(text_of(block), context)

    def _pieces(self, code: Node) -> list[str]:
        pieces = pieces_of(code)
        self.left_out += bool(code.content.strip()) and not pieces
        return pieces

    def _list(self, block: Node, context: Passage) -> Iterator[Passage]:
        if markdown.is_navigation(block) and all(
            link.startswith("#") for link in markdown.links_in(block)
        ):
            return
        texts = [text_of(item) for item in block.children]
        if all(map(ONLY_INCLUDES.fullmatch, texts)):
            return
        if _belong_together(block, texts):
            lines = map(" ".join, zip(markdown.markers(block), texts, strict=True))
            if block.type == "bullet_list":
                pieces = packed(filter(None, texts), 400, "; ")
            else:
                pieces = packed(lines, 700)
            yield from (replace(context, prose=piece) for piece in pieces)
            return
        for item, text in zip(block.children, texts, strict=True):
            if not text.startswith(("[x]", "[X]")):
                yield from self._item(item, text, context)

    def _item(self, item: Node, text: str, context: Passage) -> Iterator[Passage]:
        first, *rest = item.children or [item]
        if not rest or estimate_tokens(text) <= NESTED_TOKENS:
            yield from passages_of(text, context)
        elif first.type == "paragraph":
            has_only_code = all(block.type in CODE for block in rest)
            if has_only_code or rest[0].type not in CODE:
                yield from self._introduced(text_of(first), rest, context)
            else:
                yield from self._introduced(text_of(first), rest[:1], context)
                yield from self._blocks(
                    rest[1:], context.led_by(sentences_of(text)[0].split("\n")[0])
                )
        else:
            yield from self._blocks(item.children, context)


def _label_of(block: Node) -> str:
    return str(block.meta.get(WRAPPED_IN, ""))


def _wrapped(context: Passage, label: str) -> Passage:
    return replace(context.led_by(label), wrapped_in=label) if label else context


def sections_of(blocks: Sequence[Node]) -> Iterator[tuple[Node | None, list[Node]]]:
    heading: Node | None = None
    section: list[Node] = []
    for block in blocks:
        if block.type == "heading":
            yield heading, section
            heading, section = block, []
        else:
            section.append(block)
    yield heading, section


def _is_rule_by_itself(heading: Node, following: Node | None) -> bool:
    """Plain rule files use # for comments, which reads as headings with nothing under them."""
    text = text_of(heading)
    has_subsections = following is not None and following.tag > heading.tag
    return not has_subsections and estimate_tokens(text) > 5 and kind_of(text) != "fact"


def _introduces(paragraph: Node, following: Node) -> bool:
    text = text_of(paragraph)
    is_label = estimate_tokens(text) <= 20 and not text.endswith(FULL_STOPS)
    if following.type == "paragraph":
        is_title = is_label and markdown.is_bold(paragraph) and kind_of(text) == "fact"
        return (is_title or text.endswith(COLONS)) and not text_of(following).endswith(COLONS)
    if not text or following.type not in INTRODUCED:
        return False
    return is_label or text.endswith(COLONS) or following.type in CODE


def _belong_together(block: Node, texts: list[str]) -> bool:
    """Steps make sense only in order, and a list of bare names only as a whole."""
    sizes = sorted(map(estimate_tokens, texts))
    kinds = [kind_of(text) for text in texts]
    if "task" in kinds or any(text.startswith("[") and text[2:3] == "]" for text in texts):
        return False
    if block.type == "ordered_list":
        return sizes[-1] <= NESTED_TOKENS // 2 and 2 * kinds.count("constraint") < len(texts)
    is_bare = sizes[len(sizes) // 2] < FRAGMENT_TOKENS and sizes[-1] < 4 * FRAGMENT_TOKENS
    return is_bare and set(kinds) == {"fact"} and not any("\n" in text for text in texts)


def _paragraph(block: Node, context: Passage) -> Iterator[Passage]:
    if markdown.is_navigation(block):
        return
    lines = markdown.lines_of(block)
    if len(lines) == 1 and lines[0].endswith(COLONS):
        # What it introduces is under the next heading, so its last sentence says nothing here.
        *earlier, last = sentences_of(lines[0])
        yield from passages_of(" ".join([*earlier, *[last] * is_hard(last)]), context)
        return
    if len(lines) <= 1 or not _is_one_per_line(lines):
        yield from passages_of(text_of(block), context)
        return
    led = context
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if line.endswith(COLONS) and following:
            led = context.led_by(line)
        else:
            yield from passages_of(line.lstrip("•·–— "), led)


def _is_one_per_line(lines: list[str]) -> bool:
    """True for rules typed a line each without list marks, and false for wrapped prose."""
    starts_anew = (
        line[0].isupper() or line[0] in "•·–" or HAS_UNSPACED.match(line) for line in lines
    )
    ends = (line[-1] in ".!?:。！？：；" or estimate_tokens(line) < 22 for line in lines[:-1])
    return all(starts_anew) and all(ends)


def passages_of(text: str, context: Passage) -> Iterator[Passage]:
    if not any(map(str.isalnum, text)) or BOILERPLATE.match(text) or ONLY_INCLUDES.fullmatch(text):
        return
    if estimate_tokens(text) <= UNCUT_TOKENS:
        yield replace(context, prose=text)
        return
    most = len(text) * MOST_TOKENS // estimate_tokens(text)
    clauses = (
        part
        for sentence in sentences_of(text)
        for clause in (re.split(r"(?<=[;；])\s*", sentence) if len(sentence) > most else [sentence])
        for part in (textwrap.wrap(clause, 2 * most) if len(clause) > 2 * most else [clause])
    )
    first, *rest = packed(clauses, most, " ")
    yield replace(context, prose=first)
    subject = re.match(r"[^:：.。]{2,60}(?=[:：.。])|.{0,60}", text)
    led = context.led_by(f"{subject[0]} (continued)") if subject else context
    yield from (replace(led, prose=piece) for piece in rest)


def _rejoined(passages: Iterator[Passage]) -> list[Passage]:
    """Join what cannot be read apart: a pronoun and its subject, a don't and its do."""
    joined: list[Passage] = []
    for passage in passages:
        previous = joined[-1] if joined else None
        if previous is not None and _continues(previous, passage):
            own_lead_ins = passage.lead_ins[len(previous.lead_ins) :]
            text = replace(passage, headings=(), lead_ins=own_lead_ins).content
            joined[-1] = replace(previous, prose=f"{previous.body}\n{text}", code="")
        else:
            joined.append(passage)
    return joined


def _continues(previous: Passage, passage: Passage) -> bool:
    is_too_long = estimate_tokens(previous.body + passage.body) > UNCUT_TOKENS
    if is_too_long or previous.wrapped_in != passage.wrapped_in:
        return False
    is_pair = previous.prose.startswith(WRONG) and RIGHT not in previous.prose
    return bool(LEANS_ON_PREVIOUS.match(passage.prose)) or (
        is_pair and passage.prose.startswith(RIGHT) and passage.lead_ins == previous.lead_ins
    )
