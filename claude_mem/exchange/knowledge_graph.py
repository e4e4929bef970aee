"""Reads the memory.jsonl of the MCP reference server: entities, their observations, relations."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from claude_mem.capture.kinds import kind_of
from claude_mem.core import limits
from claude_mem.core.entry import Entry
from claude_mem.core.errors import InputError, Problem
from claude_mem.core.fields import read_entry
from claude_mem.core.text import printable
from claude_mem.exchange.document import Document
from claude_mem.exchange.passages import LEANS_ON_PREVIOUS
from claude_mem.privacy.redaction import redact


class _Entity(msgspec.Struct, tag="entity", rename="camel"):
    """A thing, and what was observed of it."""

    name: str
    entity_type: str = ""
    observations: list[str] = []


class _Relation(msgspec.Struct, tag="relation", rename="camel"):
    """A link from one entity to another."""

    start: str = msgspec.field(name="from")
    to: str
    relation_type: str


def read_graph(path: Path, rows: Iterable[tuple[int, Any]]) -> Document:
    document = Document(path.resolve())
    for number, row in rows:
        try:
            node = msgspec.convert(row, _Entity | _Relation)
            document.entries += _entries(node) if isinstance(node, _Entity) else [_relation(node)]
        except InputError as error:
            raise InputError(f"{Problem(str(path), number, str(error))}.") from error
        except (msgspec.ValidationError, UnicodeError) as error:
            fault = f"is neither from `cmem export` nor an MCP entity or relation: {error}"
            raise InputError(f"{Problem(str(path), number, fault)}.") from error
    return document


def _entries(entity: _Entity) -> Iterator[Entry]:
    name, kind = _name(entity.name), _clean(entity.entity_type)
    said: list[str] = []
    for observation in filter(None, map(_clean, entity.observations)):
        if (
            said
            and len(said[-1]) < limits.LABEL_CHARACTERS
            and LEANS_ON_PREVIOUS.match(observation)
        ):
            said[-1] = f"{said[-1].rstrip('.')}. {observation}"
        else:
            said.append(observation)
    for text in said or filter(None, [kind]):
        fields = {"content": _clean(f"{name}: {text}" if name else text), "type": kind_of(text)}
        yield read_entry(fields | {"tags": [name, kind], "source": {"section": name}})


def _relation(relation: _Relation) -> Entry:
    start, end = _name(relation.start), _name(relation.to)
    verb = _clean(relation.relation_type.replace("_", " "))
    return read_entry({"content": _clean(f"{start} {verb} {end}."), "tags": [start, end]})


def _name(name: str) -> str:
    """John_Smith is two words, but max_retries and MAX_RETRIES are spelled so in the code."""
    return _clean(name if name.islower() or name.isupper() else name.replace("_", " "))


def _clean(text: str) -> str:
    return redact(printable(text)).strip()
