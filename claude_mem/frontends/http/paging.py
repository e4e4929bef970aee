"""Cuts a search into pages that neither repeat nor skip a hit."""

from collections.abc import Callable

from claude_mem.core.results import Hit

FIRST_DEPTH = 50


def page_of(search: Callable[[int], list[Hit]], offset: int, limit: int) -> list[Hit]:
    """A search reranks only as many as it is asked for, so a deeper one has another order.

    Every page therefore comes from the same series of searches, each twice as deep as the last,
    and a hit keeps the place where it first appeared.
    """
    hits: dict[tuple[str, str, str | None], Hit] = {}
    depth = FIRST_DEPTH
    while True:
        found = search(depth)
        hits |= {(hit.scope, hit.id, hit.file): hit for hit in found}
        if len(found) < depth or len(hits) >= offset + limit:
            return list(hits.values())[offset : offset + limit]
        depth *= 2
