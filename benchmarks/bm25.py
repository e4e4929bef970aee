"""Plain stemmed BM25, sharing no code with claude_mem: SQLite's, without stop words."""

import re
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

CHINESE = "[\u4e00-\u9fff]"


def rankings(texts: Mapping[str, str], queries: Sequence[str], limit: int) -> list[list[str]]:
    best = "SELECT key FROM texts WHERE words MATCH ? ORDER BY rank LIMIT ?"
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE texts USING fts5(key UNINDEXED, words, tokenize = porter)")
        rows = [(key, " ".join(_words(text))) for key, text in texts.items()]
        db.executemany("INSERT INTO texts VALUES (?, ?)", rows)
        asked = [" OR ".join(f'"{word}"' for word in _words(query)) or '""' for query in queries]
        return [[key for (key,) in db.execute(best, (one, limit))] for one in asked]


def _words(text: str) -> list[str]:
    words = re.findall(r"[a-z0-9]+", text.lower()) + re.findall(f"(?=({CHINESE}{{2}}))", text)
    return [word for word in words if word not in ENGLISH_STOP_WORDS]
