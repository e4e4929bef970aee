"""Finds the entries whose ids a query gives."""

from claude_mem.core.entry import ID_ALPHABET, Record, new_id
from claude_mem.core.patterns import regex
from claude_mem.core.provenance import hash_of
from claude_mem.core.snapshot import Records
from claude_mem.core.text import UNSPACED

WORD = regex(rf"[^\W{UNSPACED}]++(?:[.-][^\W{UNSPACED}]++)*+")
NO_PLAIN_WORD = regex(r"(?=.*[^\W\d_]).*[\d_.-]")
RANDOM_END = regex(rf"[{ID_ALPHABET}]{{6}}")
GENERATED = regex(rf"\d{{8}}-.+-({RANDOM_END.pattern})")
BEGUN = regex(rf"\d{{8}}-[\w-]+|(?=.*\d)(?=.*\D)[{ID_ALPHABET}]{{3,5}}")


def named_in(query: str, records: Records) -> list[Record]:
    """An id such as "staging" or "7" is also a word, so it counts only as the whole query."""
    query = query.casefold().strip("`'\"#[] ").removesuffix(".json")
    words = {word.removesuffix(".json") for word in WORD.findall(query)}
    names = {query, *(w for w in words if NO_PLAIN_WORD.match(w) or RANDOM_END.fullmatch(w))}
    by_end = records.grouped(_end)
    found = [
        record
        for name in sorted(names)
        for record in by_end.get(name[-2:], ())
        if _is_called(record, name, is_all=name == query)
    ]
    if found or not BEGUN.fullmatch(query):
        return found
    return [record for record in records.values() if _begins_with(record, query)]


def _end(record: Record) -> str:
    """Coarse, since a group for each record would take long to make in a large store."""
    return record.id.casefold()[-2:]


def _is_called(record: Record, name: str, *, is_all: bool) -> bool:
    id = record.id.casefold()
    if id == name:
        return is_all or bool(NO_PLAIN_WORD.match(name))
    return id.endswith(f"-{name}") and bool(GENERATED.fullmatch(id) or _is_of_a_rule(record, name))


def _is_of_a_rule(record: Record, end: str) -> bool:
    """One that was followed from its file has no day in its id, only its words and the end."""
    entry = record.entry
    return bool(hash_of(entry)) and record.id == new_id(entry.content, "")[:-6] + end


def _begins_with(record: Record, start: str) -> bool:
    found = GENERATED.fullmatch(record.id) if start in record.id else None
    return found is not None and any(one.startswith(start) for one in found.group(0, 1))
